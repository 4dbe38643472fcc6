"""Test items with hardly any sequence.

The share of test items with a sequence that is empty or less than half A, C, G and T. Such sequences take no part in
the overlap checks, unless it is only the padding at their ends that makes them so. Fewer than three items pass.

Why it matters: A window of N holds nothing to learn. It is either noise in the score or, when one class has most of
them, a free answer.

What to do: Drop these items from every split; the lowinfo column of the items table marks them.
"""

import polars as pl

from seqleak.checks._shares import share_finding
from seqleak.core import causes
from seqleak.core.findings import Finding, Levels, Skip
from seqleak.core.settings import TEST
from seqleak.core.thresholds import COUNT, LINK_CRITERION, SHARE
from seqleak.engine.workspace import Workspace
from seqleak.items.counts import count_distinct, first_by_rank, in_split
from seqleak.items.reading import is_informative
from seqleak.items.records import records
from seqleak.items.table import sequence_items

SINCE = "v1.2.1"
CAUSE = causes.EMPTY_ITEMS
UNIT = SHARE
THRESHOLDS = {"warn": 0.005, "fail": 0.05, "min_items": COUNT(3), "min_acgt": SHARE(LINK_CRITERION)}
HEADLINE = "some test items have hardly any sequence"


def run(workspace: Workspace, levels: Levels) -> Finding:
    task_items, test = sequence_items(workspace), in_split(workspace, TEST)
    if not task_items.count(split=TEST):
        raise Skip("The task has no test items.")
    item = pl.col("slot") // task_items.width
    flagged = workspace.engine.select(task_items.elements, item=item, where=~is_informative(levels["min_acgt"]))
    numbers = first_by_rank(workspace, flagged, workspace.settings.examples, test)["item"].to_numpy()
    slots = task_items.slots(numbers)
    sizes = {
        name: task_items.elements.column(name, slots.ravel()).reshape(slots.shape).sum(1) for name in ("length", "acgt")
    }
    examples = task_items.describe(numbers).select(test_item="item_id", test_label="label", **sizes).to_dicts()
    share_of_all = count_distinct(workspace, flagged, "item") / len(task_items)
    return share_finding(
        workspace,
        levels,
        flagged,
        test,
        statistic="share of test items that are mostly N, gaps or ambiguity codes",
        reason=f"are empty or less than {levels['min_acgt']:.0%} A, C, G and T",
        evidence={"min_acgt_fraction": levels["min_acgt"], "share_all_items": share_of_all},
        examples=[example | record for example, record in zip(examples, records(workspace, numbers), strict=True)],
    )
