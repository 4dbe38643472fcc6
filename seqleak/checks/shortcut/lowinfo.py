"""Items with hardly any sequence.

The share of a split's items with a sequence that is empty or less than half A, C, G and T, in the split where it is
largest; before rule set v3.0, in test. Such sequences take no part in the overlap checks, unless it is only the padding
at their ends that makes them so. Fewer than three items in a split pass, and give way to a split that does not.

Why it matters: A window of N holds nothing to learn. It is either noise in the score or, when one class has most of
them, a free answer.

What to do: Drop these items from every split; the lowinfo column of the items table marks them.
"""

from dataclasses import replace

import polars as pl

from seqleak.checks._shares import share_finding
from seqleak.core import causes
from seqleak.core.findings import SEVERITY, Finding, Levels, Skip
from seqleak.core.settings import DEV, SPLITS, TEST, TRAIN
from seqleak.core.thresholds import COUNT, LINK_CRITERION, SHARE
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace, table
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
    if not sequence_items(workspace).count(split=TEST):
        raise Skip("The task has no test items.")
    return _of_split(workspace, levels, TEST)


def run_on_all_splits(workspace: Workspace, levels: Levels) -> Finding:
    splits = [split for split in (TEST, DEV, TRAIN) if sequence_items(workspace).count(split=split)]
    if not _flagged(workspace, levels["min_acgt"]):
        splits = splits[:1]  # there is nothing to count in the others
    findings = {SPLITS[split]: _of_split(workspace, levels, split) for split in splits}
    worst = max(findings.values(), key=lambda finding: (SEVERITY[finding.status], finding.value))
    return replace(
        worst,
        statistic="largest share of a split's items that are mostly N, gaps or ambiguity codes",
        evidence=worst.evidence
        | {"by_split": {name: finding.value for name, finding in findings.items() if finding.value}},
    )


@table
def _flagged(workspace: Workspace, min_acgt: float) -> Table:
    task_items = sequence_items(workspace)
    item = pl.col("slot") // task_items.width
    return workspace.engine.select(task_items.elements, item=item, where=~is_informative(min_acgt))


def _of_split(workspace: Workspace, levels: Levels, split: int) -> Finding:
    task_items, among = sequence_items(workspace), in_split(workspace, split)
    flagged = _flagged(workspace, levels["min_acgt"])
    numbers = first_by_rank(workspace, flagged, workspace.settings.examples, among)["item"].to_numpy()
    slots = task_items.slots(numbers)
    sizes = {
        name: task_items.elements.column(name, slots.ravel()).reshape(slots.shape).sum(1) for name in ("length", "acgt")
    }
    names = {"test_item": "item_id", "test_label": "label"} if split == TEST else {"item": "item_id", "label": "label"}
    examples = task_items.describe(numbers).select(**names, **sizes).to_dicts()
    share_of_all = count_distinct(workspace, flagged, "item") / len(task_items)
    return share_finding(
        workspace,
        levels,
        flagged,
        among,
        statistic="share of test items that are mostly N, gaps or ambiguity codes",
        reason=f"are empty or less than {levels['min_acgt']:.0%} A, C, G and T",
        evidence={"min_acgt_fraction": levels["min_acgt"], "share_all_items": share_of_all},
        examples=[example | record for example, record in zip(examples, records(workspace, numbers), strict=True)],
        noun=f"{SPLITS[split]} items",
    )


REVISIONS = {"v3.0": {"measure": run_on_all_splits, "headline": "some items have hardly any sequence"}}
