"""Test intervals that lie close to training intervals.

The share of test items whose interval lies within 10 kb of one in train or dev, without overlapping any, as abutting
windows do. These links are judged: they pass when a neighbour's label says no more than composition does.

Why it matters: chromatin state, replication timing and expression run on for kilobases. A model that recognises the
region, or that reads some context around its window, can take the label from next door.

What to do: keep each locus in one split with `seqleak clean --mode resplit`, or hold out whole chromosomes with
`seqleak split --group-by chromosome`.
"""

from seqleak.checks._judged import kind_finding
from seqleak.checks._links import held_out
from seqleak.core.findings import Finding, Levels, Needless
from seqleak.core.kinds import LOCUS_GAP, NEIGHBOUR
from seqleak.core.thresholds import SHARE
from seqleak.engine.workspace import Workspace
from seqleak.links.table import can_link

SINCE = NEIGHBOUR.since
FINDS = "neighbouring intervals"
UNIT = SHARE
THRESHOLDS = {"warn": 0.05, "fail": 0.25}
LINKS = (NEIGHBOUR,)
LEAK = NEIGHBOUR
CURE = "resplit"


def run(workspace: Workspace, levels: Levels) -> Finding:
    if not can_link(workspace, NEIGHBOUR):
        raise Needless("The items are not compared by coordinates.")
    across = held_out(workspace, sequences=False)
    return kind_finding(
        workspace,
        levels,
        across,
        NEIGHBOUR,
        across.owners,
        statistic="share of test items with a neighbour in train or dev",
        reason=f"lie within {LOCUS_GAP // 1000} kb of an item in train or dev, without overlapping one",
    )
