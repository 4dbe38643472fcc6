"""Finding the pairs of sequences that are related."""
