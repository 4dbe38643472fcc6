"""Items shared with another benchmark."""

HEADLINE = "items are shared with another benchmark"
CURE = "split"
