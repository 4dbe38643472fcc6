"""Simulated genomes and gene pairs, whose true position share is known.

This module is public: every name in `__all__` stays importable from here in later releases.
"""

from seqleak.position.genes.synthetic import simulate_genomes, simulate_pairs, simulate_pairs_consequence

__all__ = ["simulate_genomes", "simulate_pairs", "simulate_pairs_consequence"]
