"""`seqleak negatives`: a task from positives and windows of a genome that resemble them.

`run` tells the story. A position in the genome is an *address*: an offset into its records, laid end to end.
"""
