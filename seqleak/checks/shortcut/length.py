"""Length gives the label away.

Fits a rule on sequence length alone and scores it on test by MCC, or by the absolute Spearman correlation for
regression. Each sequence of a multi-sequence item is tried.

From rule set v3.0, a rule that holds only within test counts too; it is cross-validated there.

Why it matters: A model can tell the classes apart by where the sequence ends, without reading a base.

What to do: Cut all items to one length, draw negatives of the positives' lengths with `seqleak negatives`, or drop
items with `seqleak clean --balance length`.
"""

from seqleak.checks._rules import feature_finding
from seqleak.core import causes
from seqleak.core.findings import Finding, Levels
from seqleak.core.thresholds import MCC, RATIO, SHARE
from seqleak.engine.workspace import Workspace
from seqleak.items.features import length_features, meanings, sampled_features

SINCE = "v1.2.1"
CAUSE = causes.LENGTH
UNIT = MCC
THRESHOLDS = {"warn": 0.1, "fail": 0.3, "auroc_max_minority": SHARE(0.2), "relative_fail": RATIO(0.5)}


def run(workspace: Workspace, levels: Levels) -> Finding:
    features, nothing = sampled_features(workspace, length_features), "The training items do not differ in length."
    return feature_finding(workspace, levels, features, meanings(workspace), nothing)
