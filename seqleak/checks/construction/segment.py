"""Test items that keep segments of training items in place.

The share of test items with a positional twin in train or dev: another sequence of the same length, up to 2 kb, with at
least three 12-mers at the same offsets and at least 40% of its bases equal (`min_identity`), on either strand and
without padding. Adapters, and 12-mers that more than 20 sequences have at one offset, are no evidence.

The status follows the twins' labels as in `construction.shuffle`, including its `within_warn`.

Why it matters: negatives made by replacing parts of a positive keep the other parts. A model that recognises them from
training knows that the label is the opposite.

What to do: keep twins in one split with `seqleak clean --mode resplit`. Better, draw the negatives from the genome
with `seqleak negatives`.
"""

from seqleak.checks._twins import twin_finding
from seqleak.core.findings import Finding, Levels
from seqleak.core.kinds import TWIN
from seqleak.core.thresholds import LINK_CRITERION, SHARE
from seqleak.engine.workspace import Workspace

SINCE = "v1.2.1"
UNIT = SHARE
THRESHOLDS = {"warn": 0.01, "fail": 0.05, "within_warn": SHARE(0.05), "min_identity": SHARE(LINK_CRITERION)}
LINKS = (TWIN,)
CURE = "resplit"
HEADLINE = "test items have twins in the training data"


def run(workspace: Workspace, levels: Levels) -> Finding:
    return twin_finding(workspace, levels, "positional", "a twin with segments in place")
