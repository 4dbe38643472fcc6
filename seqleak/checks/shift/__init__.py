"""Differences between the splits."""

from seqleak.core import causes

GRADE = "shortcuts"
CAUSE = causes.SHIFT
HEADLINE = "the test items differ from the training items"
