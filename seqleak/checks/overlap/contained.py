"""Training items inside longer test items.

The share of test items that hold at least half (`contained`) of the 21-mers of a shorter sequence in train or dev,
without being near copies themselves.

From v3.0 these links are judged: they pass when the partners' labels say no more than composition does.

Why it matters: the part that decides the label may be exactly what was trained on, while the flanks hide it from a
check that asks how much of the test item is shared.

What to do: run `seqleak clean`, which treats these items as overlapping.
"""

from seqleak.checks._judged import kind_finding
from seqleak.checks._links import held_out
from seqleak.checks._shares import comparable
from seqleak.core.findings import Finding, Levels
from seqleak.core.kinds import CONTAINED, NEAR, OVERLAP_KINDS
from seqleak.core.thresholds import LINK_CRITERION, SHARE
from seqleak.engine.workspace import Workspace
from seqleak.links.table import links

SINCE = "v2.0"
FINDS = "contained items"
UNIT = SHARE
THRESHOLDS = {"warn": 0.01, "fail": 0.25, "contained": SHARE(LINK_CRITERION)}
LINKS = OVERLAP_KINDS


def run(workspace: Workspace, levels: Levels) -> Finding:
    across = held_out(workspace)
    return kind_finding(
        workspace,
        levels,
        across,
        CONTAINED,
        comparable(workspace, across.owners),
        without=links(workspace, across, NEAR),
        statistic="share of test items that contain a shorter item of train or dev",
        reason="contain most of a shorter sequence from train or dev",
    )
