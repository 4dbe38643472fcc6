"""Test items that the fit splits already show."""

from seqleak.core import causes

GRADE = "overlap"
CAUSE = causes.RELATIVES
HEADLINE = "held-out items overlap the training data"
CURE = "filter"
