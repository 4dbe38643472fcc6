"""Negatives that were made from positives.

The share of test items that have a composition or positional twin with another label, in any split. Each kind of twin
counts only when its pairs disagree beyond chance: at least 10 pairs (`min_pairs`), with a kappa of at least 0.4
(`kappa`).

Why it matters: shuffled or patched sequences do not look like genomic DNA. A model can tell real from made without
knowing anything about the function that the task is named for, however the data is split.

What to do: Replace the negatives by matching windows of the genome with `seqleak negatives`, or say that the task
measures real against synthetic.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from seqleak.checks._shares import item_examples, share_finding
from seqleak.core.findings import Finding, Levels
from seqleak.core.kinds import TWIN
from seqleak.core.settings import TEST
from seqleak.core.thresholds import COUNT, KAPPA, LINK_CRITERION, SHARE
from seqleak.engine.tables import Table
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
    task_items = items(workspace)
    on_test = bool(task_items.count(split=TEST, known=True))
    counted_twins, kinds = [workspace.engine.write({"item": np.zeros(0, np.int32)})], {}
    for kind in TWIN_KINDS:
        judged, opposite = twin_agreement(workspace, kind), opposite_twins(workspace, kind)
        counted = judged.direction == "flip"
        counted_twins += [opposite] * counted
        kinds[kind] = {
            "n_pairs": judged.n,
            "flip_kappa": judged.flip_kappa,
            "share_items_opposite": len(opposite) / len(task_items),
            "counted": counted,
        }
    flagged = Table.concat(counted_twins)
    among = task_items.where(pl.col("known") & ((pl.col("split") == TEST) | (not on_test)))
    finding = share_finding(
        workspace,
        levels,
        flagged,
        among,
        statistic="share of test items in twin pairs with different labels",
        reason="have a shuffled or patched twin with another label",
        evidence={"kinds": kinds},
        examples=item_examples(workspace, flagged, among),
        noun="test items" if on_test else "labelled items",
    )
    if finding.value:
        return replace(finding, reason=f"{finding.reason} One class was made from the other.")
    return replace(finding, reason="No kind of twin differs in its labels beyond chance.")
