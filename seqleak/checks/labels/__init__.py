"""Labels that no model could get right."""

HEADLINE = "the labels do not agree across the data"
