"""Relatives of dev items in train.

The share of dev items with a link of any kind to train. The links are judged as those of test items are, and only those
that count raise the status. `warn` and `fail` are for the share of copies, and `judged_warn` and `judged_fail` for that
of all links that count. Before v3.0, it is the share with an exact or near copy, as `overlap.near` defines it.

Why it matters: the dev split chooses the model and when to stop. If it repeats train, it favours whatever memorises
most, and its score overstates the test score.

What to do: run `seqleak clean`, which cleans dev against train as well as test against both.
"""

from dataclasses import replace

from seqleak.checks._judged import examined_kinds, judged_finding
from seqleak.checks._links import held_out, link_finding
from seqleak.checks._shares import comparable
from seqleak.core.findings import Finding, Levels
from seqleak.core.kinds import NEAR, OVERLAP_KINDS
from seqleak.core.settings import DEV, TEST
from seqleak.core.thresholds import SHARE
from seqleak.engine.workspace import Workspace
from seqleak.harm.counting import judged_links
from seqleak.items.table import items
from seqleak.links.table import links, stacked_links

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


def run_on_every_kind(workspace: Workspace, levels: Levels) -> Finding:
    across = held_out(workspace, TEST if items(workspace).dev_as_test else DEV, sequences=not workspace.task.has_coords)
    kinds = examined_kinds(replace(workspace.settings, checks=()))  # all that --skip leaves
    stacked = stacked_links(workspace, [(kind, judged_links(workspace, across, kind)) for kind in kinds])
    found = workspace.engine.query("deciding_links", links=stacked)
    finding = link_finding(
        workspace,
        levels,
        found,
        across.owners if workspace.task.has_coords else comparable(workspace, across.owners),
        statistic="share of dev items with a link to train",
        reason="have a copy or a relative in train",
        noun="dev items",
    )
    return judged_finding(workspace, levels, finding, across, found)


REVISIONS = {
    "v3.0": {
        "measure": run_on_every_kind,
        "declared": THRESHOLDS | {"judged_warn": SHARE(0.05), "judged_fail": SHARE(0.25)},
    }
}
