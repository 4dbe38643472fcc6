"""Test items that are shuffles of training items.

The share of test items with a composition twin in train or dev: another sequence of at least 20 nt with the same
length, dinucleotide counts and end bases, that is less than 60% identical base for base (`max_identity`). Either
strand counts, and padding is left out.

The value raises the status only when the twins' labels differ beyond chance, by the `kappa` and `min_pairs` of
`construction.synthetic_negatives`. Twins that share their label are relatives, which the overlap checks judge: they do
not count towards the status, and before rule set v3.0 they warn at most. The check also warns when 5% of all items
(`within_warn`) have a twin with another label, even if no pair crosses the splits.

Why it matters: if each negative is a shuffled positive and the two land in different splits, counting dinucleotides
finds the twin, and the answer is the opposite of its label.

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
THRESHOLDS = {"warn": 0.01, "fail": 0.05, "within_warn": SHARE(0.05), "max_identity": SHARE(LINK_CRITERION)}
LINKS = (TWIN,)
CURE = "resplit"
HEADLINE = "test items have twins in the training data"


def run(workspace: Workspace, levels: Levels) -> Finding:
    return twin_finding(workspace, levels, "composition", "a shuffled twin")
