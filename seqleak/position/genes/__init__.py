"""Genes along their contigs: annotations, position features and simulations."""
