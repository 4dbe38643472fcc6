"""Differences between the splits."""

from seqleak.core import causes

CAUSE = causes.SHIFT
HEADLINE = "the test items differ from the training items"
