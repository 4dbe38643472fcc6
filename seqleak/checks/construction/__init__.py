"""Traces of how the negatives were made."""

from seqleak.core.kinds import TWIN

HEADLINE = "the way the classes were built gives the label away"
ILLUSTRATED_BY = TWIN
