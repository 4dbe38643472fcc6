"""Base composition predicts the label.

Fits a rule on each of GC content, the CpG observed/expected ratio, CpG density and naturalness, which is how much
better an order-5 Markov chain of the training sequences explains an item than an order-1 chain does. The best rule
in cross-validation is scored on test by MCC, or by the absolute Spearman correlation for regression. Composition may
be real biology, so this check only warns.

From rule set v3.0, a rule that holds only within test counts too; it is cross-validated there.

Why it matters: A model that scores near this rule may have learnt nothing beyond counting letters.

What to do: Report the rule's score as a baseline. If composition is not what the task is about, draw matching
negatives from the genome with `seqleak negatives`, or drop items with `seqleak clean --balance composition`.
"""

from seqleak.checks._rules import feature_finding
from seqleak.core import causes
from seqleak.core.findings import Finding, Levels
from seqleak.core.thresholds import MCC, SHARE
from seqleak.engine.workspace import Workspace
from seqleak.items.features import composition_features, meanings, sampled_features

SINCE = "v1.2.1"
CAUSE = causes.COMPOSITION
UNIT = MCC
THRESHOLDS = {"warn": 0.5, "fail": None, "auroc_max_minority": SHARE(0.2)}


def run(workspace: Workspace, levels: Levels) -> Finding:
    features = sampled_features(workspace, composition_features)
    nothing = "The training items do not differ in composition."
    return feature_finding(workspace, levels, features, meanings(workspace), nothing)
