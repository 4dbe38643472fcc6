"""Test items that repeat each other.

The share of test items that are exact copies, on either strand, of another test item. The first of each set is not
counted, so this is the share that removing duplicates would take away. From rule set v3.0, only copies on the
same strand can fail a task, since many benchmarks give both strands of each item on purpose.

Why it matters: a repeated item is scored several times, so a few sequences weigh heavily and the test set is smaller
than its intervals assume.

What to do: keep one item per sequence in the test split. The `group` column of the items table shows which belong
together.
"""

from dataclasses import replace

from seqleak.checks._shares import comparable, item_examples, percent, share_finding
from seqleak.core.findings import FAIL, WARN, Finding, Levels, Skip, grade
from seqleak.core.settings import TEST
from seqleak.core.thresholds import SHARE
from seqleak.dna.hashing import combine
from seqleak.engine.workspace import Workspace
from seqleak.items.counts import in_split
from seqleak.items.table import sequence_items

SINCE = "v2.0"
UNIT = SHARE
THRESHOLDS = {"warn": 0.01, "fail": 0.25}


def run(workspace: Workspace, levels: Levels) -> Finding:
    task_items = sequence_items(workspace)
    if not task_items.count(split=TEST):
        raise Skip("The task has no test items.")
    among = comparable(workspace, in_split(workspace, TEST))
    members = among.rows(workspace.engine, task_items.table.select("item", "copy_key", "rank"))
    repeats = workspace.engine.query("repeated_items", members=members)
    finding = share_finding(
        workspace,
        levels,
        repeats,
        among,
        statistic="share of test items that repeat another test item",
        reason="repeat another test item",
        examples=item_examples(workspace, repeats),
    )
    if finding.status != FAIL or not workspace.settings.since("v3.0"):
        return finding
    stranded = workspace.engine.transform(
        lambda rows: rows.select("item", "rank", copy_key=combine(*rows["copy_key", "first_forward"].to_numpy().T)),
        among.rows(workspace.engine, task_items.table.select("item", "rank", "copy_key", "first_forward")),
    )
    same_strand = len(workspace.engine.query("repeated_items", members=stranded)) / len(members)
    finding = replace(finding, evidence=finding.evidence | {"share_same_strand": same_strand})
    if grade(same_strand, levels) == FAIL:
        return finding
    why = f"That only warns, because both strands may be given on purpose: {percent(same_strand)} repeat on one strand."
    return replace(finding, status=WARN, reason=f"{finding.reason} {why}")
