"""Items of several sequences that repeat a training item.

The share of test items in which every sequence is an exact or near copy (`near`) of a sequence of one and the same item
in train or dev. The order of the sequences does not matter.

Why it matters: the whole pair has been seen, with its label, so the model need not learn what makes two sequences
interact.

What to do: run `seqleak clean`, and split such tasks by their elements rather than by rows.
"""

from seqleak.checks._links import held_out, link_finding
from seqleak.checks._shares import comparable
from seqleak.core.findings import Finding, Levels, Needless
from seqleak.core.kinds import OVERLAP_KINDS
from seqleak.core.thresholds import OWN_CRITERION, SHARE
from seqleak.engine.workspace import Workspace
from seqleak.links.pairs import copied_items

SINCE = "v1.2.1"
FINDS = "whole pairs"
UNIT = SHARE
THRESHOLDS = {"warn": 0.01, "fail": 0.25, "near": SHARE(OWN_CRITERION)}
LINKS = OVERLAP_KINDS


def run(workspace: Workspace, levels: Levels) -> Finding:
    if len(workspace.task.elements) < 2:
        raise Needless("The items do not have several sequences.")
    across = held_out(workspace)
    return link_finding(
        workspace,
        levels,
        copied_items(workspace, across),
        comparable(workspace, across.owners),
        statistic="share of test items whose every sequence copies one item of train or dev",
        reason="copy one item of train or dev in all their sequences",
    )
