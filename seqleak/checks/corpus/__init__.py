"""Items that a model met in pretraining."""

from seqleak.core import causes

GRADE = "overlap"
CAUSE = causes.PRETRAINING
HEADLINE = "test items are in a model's pretraining data"
READS_CORPORA = True
