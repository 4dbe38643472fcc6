"""Labels that follow from where an item lies."""

HEADLINE = "genomic position predicts the label"
