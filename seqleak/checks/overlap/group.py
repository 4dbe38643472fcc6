"""Groups that lie in several splits.

Needs `--group-col`. The share of test items whose value in that column also occurs in train or dev, or that of dev
items if it is larger. Any such item warns. The check fails when the labels of a group's other items say more about an
item's own than its composition does.

Why it matters: items of one donor, species, gene or batch share more than their sequences show. A model that recognises
the group is scored on groups that it has seen, and will do worse on new ones.

What to do: run `seqleak clean --mode resplit` with the same `--group-col`, which keeps each group in one split.
"""

from dataclasses import replace

import polars as pl

from seqleak.checks._links import held_out, link_finding
from seqleak.core import causes
from seqleak.core.findings import FAIL, HARMFUL, HARMLESS, PASS, UNKNOWN, Finding, Levels, Skip
from seqleak.core.kinds import LOCUS_GAP
from seqleak.core.settings import TEST
from seqleak.core.thresholds import SHARE
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace
from seqleak.harm.judgement import judge_pairs
from seqleak.items.counts import population
from seqleak.links.crossings import Crossing, crossing, held_out_crossings
from seqleak.links.spanning import tie_values
from seqleak.links.ties import GROUP

SINCE = "v3.0"
CAUSE = causes.GROUPS
UNIT = SHARE
THRESHOLDS = {"warn": 0.0, "fail": None}
CURE = "resplit"
HEADLINE = "groups of items lie in several splits"
_WHY = {
    HARMFUL: "The labels of a group's other items say more than composition does.",
    HARMLESS: "The labels of a group's other items say no more than composition does.",
    UNKNOWN: "There is too little evidence to say what that gives away.",
}


def run(workspace: Workspace, levels: Levels) -> Finding:
    if not workspace.task.group_column:
        raise Skip("The check needs --group-col.")
    held_out(workspace, sequences=False)
    shared = {across: _group_partners(workspace, across) for across in held_out_crossings(workspace)[::-1]}
    across = max(shared, key=lambda one: len(shared[one]) / len(population(workspace, one.owners)))
    noun, where = ("test items", "train or dev") if across is crossing(workspace, TEST) else ("dev items", "train")
    finding = link_finding(
        workspace,
        levels,
        shared[across],
        across.owners,
        statistic=f"share of {noun} whose group is also in {where}",
        reason=f"have a value of {workspace.task.group_column} that is also in {where}",
        noun=noun,
    )
    if finding.status == PASS:
        return finding
    judgement = judge_pairs(workspace, across, shared[across])
    return replace(
        finding,
        status=FAIL if judgement == HARMFUL else finding.status,
        reason=f"{finding.reason} {_WHY[judgement]}",
        evidence=finding.evidence | {"judgement": judgement},
    )


def _group_partners(workspace: Workspace, across: Crossing) -> Table:
    engine, values = workspace.engine, tie_values(workspace, GROUP, LOCUS_GAP)
    owners, others = (side.rows(engine, values) for side in (across.owners, across.others))
    partners = engine.query("group_partners", owners=owners, others=others)
    return engine.select(partners, "item", "partner", score=pl.lit(1.0))
