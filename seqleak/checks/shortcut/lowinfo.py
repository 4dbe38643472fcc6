"""Test items with hardly any sequence.

The share of test items with a sequence that is empty or less than half A, C, G and T. Such sequences take no part in
the overlap checks. Fewer than three items pass.

Why it matters: A window of N holds nothing to learn. It is either noise in the score or, when one class has most of
them, a free answer.

What to do: Drop these items from every split; the lowinfo column of the items table marks them.
"""

import numpy as np

from seqleak.checks._shares import share_finding
from seqleak.core.findings import Finding, Levels, Skip
from seqleak.core.thresholds import COUNT, LINK_CRITERION, SHARE
from seqleak.engine.workspace import Workspace
from seqleak.items.table import low_information, sequence_items

SINCE = "v1.2.1"
UNIT = SHARE
THRESHOLDS = {"warn": 0.005, "fail": 0.05, "min_items": COUNT(3), "min_acgt": SHARE(LINK_CRITERION)}
HEADLINE = "some test items have hardly any sequence"


def run(workspace: Workspace, levels: Levels) -> Finding:
    found = sequence_items(workspace)
    if not found.test.any():
        raise Skip("The task has no test items.")
    flagged = np.logical_or.reduce(low_information(workspace), axis=1)
    numbers = np.flatnonzero(flagged & found.test)
    examples = [
        {
            "test_item": found.ids[number],
            "test_label": found.labels.text[number],
            "length": int(found.lengths[number].sum()),
            "acgt": int(found.acgt[number].sum()),
        }
        for number in numbers[np.argsort(found.key[numbers])][: workspace.settings.examples].tolist()
    ]
    return share_finding(
        workspace,
        levels,
        flagged,
        found.test,
        statistic="share of test items that are mostly N, gaps or ambiguity codes",
        reason=f"are empty or less than {levels['min_acgt']:.0%} A, C, G and T",
        evidence={"min_acgt_fraction": levels["min_acgt"], "share_all_items": float(flagged.mean())},
        examples=examples,
    )
