"""Labels that no model could get right."""

GRADE = "labels"
HEADLINE = "the labels do not agree across the data"
