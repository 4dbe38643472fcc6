"""Repeats within one split."""

from seqleak.core import causes

GRADE = "overlap"
CAUSE = causes.DUPLICATES
HEADLINE = "test items repeat"
