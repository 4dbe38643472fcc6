"""Copies of dev items in train.

The share of dev items with an exact or near copy in train, as `overlap.near` defines it.

Why it matters: the dev split chooses the model and when to stop. If it repeats train, it favours whatever memorises
most, and its score overstates the test score.

What to do: run `seqleak clean`, which cleans dev against train as well as test against both.
"""

from seqleak.checks._links import held_out, link_finding
from seqleak.checks._shares import comparable
from seqleak.core.findings import Finding, Levels
from seqleak.core.kinds import NEAR, OVERLAP_KINDS
from seqleak.core.settings import DEV
from seqleak.core.thresholds import SHARE
from seqleak.engine.workspace import Workspace
from seqleak.links.table import links

SINCE = "v2.0"
UNIT = SHARE
THRESHOLDS = {"warn": 0.01, "fail": 0.1}
LINKS = OVERLAP_KINDS


def run(workspace: Workspace, levels: Levels) -> Finding:
    across = held_out(workspace, DEV)
    return link_finding(
        workspace,
        levels,
        links(workspace, across, NEAR),
        comparable(workspace, across.owners),
        statistic="share of dev items with an exact or near copy in train",
        reason="have an exact or near copy in train",
        noun="dev items",
    )
