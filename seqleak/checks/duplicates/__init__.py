"""Repeats within one split."""

HEADLINE = "test items repeat"
