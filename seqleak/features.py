"""Position features of genes and gene pairs, from coordinates or an annotation.

This module is public: every name in `__all__` stays importable from here in later releases.
"""

from seqleak.position.genes.features import (
    adjacent_pairs,
    gene_features,
    origin_from_gc_skew,
    pair_features,
    rule_score,
)
from seqleak.position.genes.gff import read_gff

__all__ = ["adjacent_pairs", "gene_features", "origin_from_gc_skew", "pair_features", "read_gff", "rule_score"]
