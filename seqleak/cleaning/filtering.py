"""Filter mode and named chromosomes: every item stays in its split or is dropped."""

import polars as pl

from seqleak.cleaning.assignment import Assignment
from seqleak.core.settings import TEST


def filter_splits(assignment: Assignment) -> Assignment:
    """Drop the items that are themselves linked across splits. Being in a group with such an item is not enough."""
    plan, is_test = assignment.relations.plan, pl.col("part") == TEST
    if plan.drop_from == "train":
        assignment = assignment.without_copies(pl.col("in_test") & ~is_test).without_seen()
        # Test goes first, because a dev item that it removes need not cost any training items.
        return assignment.without_crossing(plan.comparisons[::-1], from_earlier=True)
    assignment = assignment.without_copies(pl.col("in_test") | (pl.col("in_fit") & is_test)).without_seen()
    return assignment.without_crossing(plan.comparisons)
