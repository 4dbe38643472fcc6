"""Letter case gives the label away.

Fits a rule on the share of lower-case letters and scores it on test by MCC, or by the absolute Spearman correlation
for regression. From rule set v3.0, sequences that were cut from --genome are skipped: their case is the genome file's,
and no part of the task.

From rule set v3.0, a rule that holds only within test counts too; it is cross-validated there.

Why it matters: Genome files mark repeats in lower case. A tokenizer that keeps case hands that annotation to the
model, along with which class was cut from which file.

What to do: Publish every sequence in upper case, as `seqleak negatives` does. If the case must stay, `seqleak clean
--balance case` drops items until the classes match in it.
"""

from seqleak.checks._rules import feature_finding
from seqleak.core import causes
from seqleak.core.findings import Finding, Levels, Skip
from seqleak.core.thresholds import MCC, RATIO, SHARE
from seqleak.engine.workspace import Workspace
from seqleak.items.features import case_features, meanings, sampled_features

SINCE = "v1.2.1"
CAUSE = causes.LETTER_CASE
UNIT = MCC
THRESHOLDS = {"warn": 0.1, "fail": 0.3, "auroc_max_minority": SHARE(0.2), "relative_fail": RATIO(0.5)}


def run(workspace: Workspace, levels: Levels) -> Finding:
    if workspace.task.sequences_from_genome and workspace.settings.since("v3.0"):
        raise Skip("The sequences were cut from --genome, so their letter case is not the task's.")
    features, nothing = sampled_features(workspace, case_features), "The training items do not differ in letter case."
    return feature_finding(workspace, levels, features, meanings(workspace), nothing)
