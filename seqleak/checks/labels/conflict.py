"""One sequence with different labels.

The share of all labelled items whose sequence also occurs with another class. The two strands count as different
sequences here, since a label may depend on the strand.

Why it matters: no model can get all of these items right, and a conflict between train and test punishes the model that
learned its training data. It often means that negatives were drawn without excluding the positives.

What to do: find out which label is true, or drop the sequence. If both are true, the task is multi-label.
"""

import polars as pl

from seqleak.checks._links import comparable, item_examples
from seqleak.checks._shares import share_finding
from seqleak.core.findings import Finding, Levels, Skip
from seqleak.core.thresholds import SHARE
from seqleak.dna.hashing import combine
from seqleak.engine.workspace import Workspace
from seqleak.items.table import sequence_items

SINCE = "v2.0"
UNIT = SHARE
THRESHOLDS = {"warn": 0.005, "fail": 0.05}


def run(workspace: Workspace, levels: Levels) -> Finding:
    found = sequence_items(workspace)
    if found.labels.kind != "classification":
        raise Skip("The task does not give each item one class.")
    among = comparable(workspace, found.labels.known)
    labelled = pl.DataFrame({"sequence": combine(*found.forward[among].T), "code": found.labels.codes[among]})
    mixed = pl.col("code").min().over("sequence") != pl.col("code").max().over("sequence")
    conflicting = among.copy()
    conflicting[among] = labelled.select(mixed).to_series().to_numpy()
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
