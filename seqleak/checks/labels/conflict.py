"""One sequence with different labels.

The share of all labelled items whose sequence also occurs with another class. The two strands count as different
sequences here, since a label may depend on the strand.

Why it matters: no model can get all of these items right, and a conflict between train and test punishes the model that
learned its training data. It often means that negatives were drawn without excluding the positives.

What to do: find out which label is true, or drop the sequence. If both are true, the task is multi-label.
"""

import polars as pl

from seqleak.checks._shares import comparable, item_examples, share_finding
from seqleak.core import causes
from seqleak.core.findings import Finding, Levels, Skip
from seqleak.core.thresholds import SHARE
from seqleak.engine.workspace import Workspace
from seqleak.items.table import sequence_items

SINCE = "v2.0"
CAUSE = causes.CONFLICTS
UNIT = SHARE
THRESHOLDS = {"warn": 0.005, "fail": 0.05}


def run(workspace: Workspace, levels: Levels) -> Finding:
    task_items = sequence_items(workspace)
    if task_items.labels.kind != "classification":
        raise Skip("The task does not give each item one class.")
    among = comparable(workspace, task_items.where(pl.col("known")))
    members = among.rows(workspace.engine, task_items.table.select("item", "strand_key", "code"))
    conflicting = workspace.engine.query("conflicting_items", members=members)
    members.discard()
    return share_finding(
        workspace,
        levels,
        conflicting,
        among,
        statistic="share of items whose sequence also has another label",
        reason="have a sequence that also occurs with another label",
        examples=item_examples(workspace, conflicting),
        noun="items",
    )
