"""Test classes that train lacks.

The share of test items whose class has no item in train. Any such item warns. When train has a single class, as in
tasks that ship only their positives, the check warns at most.

Why it matters: a supervised model cannot predict a class that it never saw. The usual causes are a label spelled in two
ways, or a split that was not stratified.

What to do: check the spelling of the classes, then resplit with `seqleak clean --mode resplit`. If train has only
positives, say how users are to make the negatives.
"""

from dataclasses import replace

import numpy as np

from seqleak.checks._links import item_examples
from seqleak.checks._shares import share_finding
from seqleak.core.findings import FAIL, WARN, Finding, Levels, Skip
from seqleak.core.thresholds import SHARE
from seqleak.engine.workspace import Workspace
from seqleak.items.table import items

SINCE = "v2.0"
UNIT = SHARE
THRESHOLDS = {"warn": 0.0, "fail": 0.05}


def run(workspace: Workspace, levels: Levels) -> Finding:
    found = items(workspace)
    labels = found.labels
    among = found.test & labels.known
    if labels.kind != "classification" or not among.any() or not (found.train & labels.known).any():
        raise Skip("It takes classes in both train and test.")
    unseen = among & ~np.isin(labels.codes, labels.codes[found.train], kind="table")
    finding = share_finding(
        workspace,
        levels,
        unseen,
        among,
        statistic="share of test items of a class that train lacks",
        reason="belong to a class that train lacks",
        evidence={"classes": [labels.classes[code] for code in np.unique(labels.codes[unseen])[:20]]},
        examples=item_examples(workspace, unseen),
    )
    if finding.status == FAIL and found.single_class_train:
        return replace(finding, status=WARN, reason=f"{finding.reason} Train has one class, so this is only a warning.")
    return finding
