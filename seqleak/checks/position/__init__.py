"""Labels that follow from where an item lies."""

from seqleak.core import causes

GRADE = "shortcuts"
CAUSE = causes.POSITION
HEADLINE = "genomic position predicts the label"
