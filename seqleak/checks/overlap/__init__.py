"""Test items that the fit splits already show."""

HEADLINE = "held-out items overlap the training data"
CURE = "filter"
