"""Negatives that were made from positives.

The share of test items that have a composition or positional twin with another label, in any split. Each kind of twin
counts only when its pairs disagree beyond chance: at least 10 pairs (`min_pairs`), with a kappa of at least 0.4
(`kappa`).

Why it matters: shuffled or patched sequences do not look like genomic DNA. A model can tell real from made without
knowing anything about the function that the task is named for, however the data is split.

What to do: no split cures this. Replace the negatives by genomic sequences that match the positives in length and GC
content, or say that the task measures real against synthetic.
"""

from dataclasses import replace

import numpy as np

from seqleak.checks._links import item_examples
from seqleak.checks._shares import share_finding
from seqleak.core.findings import Finding, Levels
from seqleak.core.kinds import TWIN
from seqleak.core.thresholds import COUNT, KAPPA, LINK_CRITERION, SHARE
from seqleak.engine.workspace import Workspace
from seqleak.items.table import items
from seqleak.links.twins import opposite_twins, require_classes, twin_agreement
from seqleak.search.twins import TWIN_KINDS

SINCE = "v1.2.1"
UNIT = SHARE
THRESHOLDS = {"warn": 0.05, "fail": 0.25, "kappa": KAPPA(LINK_CRITERION), "min_pairs": COUNT(LINK_CRITERION)}
LINKS = (TWIN,)


def run(workspace: Workspace, levels: Levels) -> Finding:
    require_classes(workspace)
    found = items(workspace)
    on_test = (found.test & found.labels.known).any()
    flagged, kinds = np.zeros(len(found), bool), {}
    for kind in TWIN_KINDS:
        judged, opposite = twin_agreement(workspace, kind), opposite_twins(workspace, kind)
        counted = judged.direction == "flip"
        flagged |= opposite & counted
        kinds[kind] = {
            "n_pairs": judged.n,
            "flip_kappa": judged.flip_kappa,
            "share_items_opposite": opposite.mean(),
            "counted": counted,
        }
    among = found.labels.known & (found.test | (not on_test))
    finding = share_finding(
        workspace,
        levels,
        flagged,
        among,
        statistic="share of test items in twin pairs with different labels",
        reason="have a shuffled or patched twin with another label",
        evidence={"kinds": kinds},
        examples=item_examples(workspace, flagged & among),
        noun="test items" if on_test else "labelled items",
    )
    if finding.value:
        return replace(finding, reason=f"{finding.reason} One class was made from the other.")
    return replace(finding, reason="No kind of twin differs in its labels beyond chance.")
