"""N, padding or ambiguity codes give the label away.

Fits a rule on each of six numbers: the count and the share of N; the leading, trailing and longest run of N or gap
characters; and the count of all other letters that are not A, C, G or T. The best rule in cross-validation is scored
on test by MCC, or by the absolute Spearman correlation for regression.

From rule set v3.0, a rule that holds only within test counts too; it is cross-validated there.

Why it matters: These letters come from padding, masking and assembly gaps. When one class has more of them, a model
learns how the data was prepared.

What to do: Prepare all classes in the same way, and cut to one length instead of padding. `seqleak clean --balance
ambiguous` drops items until the classes match, and `seqleak negatives` draws negatives that match in N.
"""

from seqleak.checks._rules import feature_finding
from seqleak.core import causes
from seqleak.core.findings import Finding, Levels
from seqleak.core.thresholds import MCC, RATIO, SHARE
from seqleak.engine.workspace import Workspace
from seqleak.items.features import ambiguity_features, meanings, sampled_features

SINCE = "v1.2.1"
CAUSE = causes.PADDING
UNIT = MCC
THRESHOLDS = {"warn": 0.1, "fail": 0.3, "auroc_max_minority": SHARE(0.2), "relative_fail": RATIO(0.5)}


def run(workspace: Workspace, levels: Levels) -> Finding:
    features = sampled_features(workspace, ambiguity_features)
    nothing = "The training items do not differ in N, padding or ambiguity codes."
    return feature_finding(workspace, levels, features, meanings(workspace), nothing)
