"""From related sequences and intervals to linked items and their groups."""
