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
import polars as pl

from seqleak.checks._shares import item_examples, share_finding
from seqleak.core import causes
from seqleak.core.findings import FAIL, WARN, Finding, Levels, Skip
from seqleak.core.settings import TEST, TRAIN
from seqleak.core.thresholds import SHARE
from seqleak.engine.workspace import Workspace
from seqleak.items.table import items

SINCE = "v2.0"
CAUSE = causes.UNSEEN_CLASSES
UNIT = SHARE
THRESHOLDS = {"warn": 0.0, "fail": 0.05}


def run(workspace: Workspace, levels: Levels) -> Finding:
    task_items = items(workspace)
    labels = task_items.labels
    on_train, on_test = (task_items.class_sizes(pl.col("split") == split) for split in (TRAIN, TEST))
    if not (on_train.any() and on_test.any()):
        raise Skip("It takes classes in both train and test.")
    lacking, is_test = np.flatnonzero((on_test > 0) & (on_train == 0)).tolist(), pl.col("split") == TEST
    among = task_items.where(is_test & pl.col("known"))
    unseen = workspace.engine.select(task_items.table, "item", where=is_test & pl.col("code").is_in(lacking))
    finding = share_finding(
        workspace,
        levels,
        unseen,
        among,
        statistic="share of test items of a class that train lacks",
        reason="belong to a class that train lacks",
        evidence={"classes": [labels.classes[code] for code in lacking[:20]]},
        examples=item_examples(workspace, unseen),
    )
    if finding.status == FAIL and task_items.single_class_train:
        return replace(finding, status=WARN, reason=f"{finding.reason} Train has one class, so this is only a warning.")
    return finding
