"""Filter mode: every item stays in its split or is dropped."""

import polars as pl

from seqleak.cleaning.assignment import Assignment
from seqleak.cleaning.relations import Relations
from seqleak.core.settings import TEST


def filter_splits(relations: Relations) -> Assignment:
    """Drop the items that are themselves linked across splits. Being in a group with such an item is not enough."""
    assignment, comparisons = Assignment.of_input(relations), relations.plan.comparisons
    is_test = pl.col("split") == TEST
    if relations.plan.drop_from == "train":
        assignment = assignment.without_copies(pl.col("in_test") & ~is_test).without_seen()
        # Test goes first, because a dev item that it removes need not cost any training items.
        return assignment.without_crossing(comparisons[::-1], from_earlier=True)
    assignment = assignment.without_copies(pl.col("in_test") | (pl.col("in_fit") & is_test)).without_seen()
    return assignment.without_crossing(comparisons)
