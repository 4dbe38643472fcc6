"""Test items that repeat each other.

The share of test items that are exact copies, on either strand, of another test item. The first of each set is not
counted, so this is the share that removing duplicates would take away.

Why it matters: a repeated item is scored several times, so a few sequences weigh heavily and the test set is smaller
than its intervals assume.

What to do: keep one item per sequence in the test split. The `group` column of the items table shows which belong
together.
"""

import numpy as np

from seqleak.checks._links import comparable, item_examples
from seqleak.checks._shares import share_finding
from seqleak.core.findings import Finding, Levels, Skip
from seqleak.core.thresholds import SHARE
from seqleak.engine.workspace import Workspace
from seqleak.items.table import sequence_items
from seqleak.links.crossings import copy_keys

SINCE = "v2.0"
UNIT = SHARE
THRESHOLDS = {"warn": 0.01, "fail": 0.25}


def run(workspace: Workspace, levels: Levels) -> Finding:
    found = sequence_items(workspace)
    if not found.test.any():
        raise Skip("The task has no test items.")
    among = comparable(workspace, found.test)
    numbers = found.by_key[among[found.by_key]]
    repeats = among.copy()
    repeats[numbers[np.unique(copy_keys(workspace)[numbers], return_index=True)[1]]] = False
    return share_finding(
        workspace,
        levels,
        repeats,
        among,
        statistic="share of test items that repeat another test item",
        reason="repeat another test item",
        examples=item_examples(workspace, repeats),
    )
