"""Traces of how the negatives were made."""

from seqleak.core import causes
from seqleak.core.kinds import TWIN

GRADE = "construction"
CAUSE = causes.MADE_NEGATIVES
HEADLINE = "the way the classes were built gives the label away"
ILLUSTRATED_BY = TWIN
