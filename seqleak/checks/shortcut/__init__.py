"""Simple features that give the label away."""

GRADE = "shortcuts"
HEADLINE = "a simple property of the items predicts the label"
USES_FEATURES = True
