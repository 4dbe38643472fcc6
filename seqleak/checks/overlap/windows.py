"""Test windows that overlap training windows.

With coordinates, the share of test items that have a base in common with an item of train or dev; intervals whose
sequences disagree there, as those of two species do, have none. Without coordinates, the share
that have at least a fifth (`collinear`) of their 21-mers on one diagonal of a sequence in train or dev, on either
strand, as two windows cut from one place do.

Since v3.0, guides, siRNAs and probes of up to 30 nt also count when they overlap another such sequence by 14 bases or
more. A large task asks for more, so that chance links stay rare. The evidence gives that length (`short_overlap`), the
length for shared bases that do not reach the ends (`short_run`), and the share of test items that chance would link
(`expected_by_chance`) if bases were drawn independently. Items from a genome's repeats are linked more often.

Shared coordinates count by their share. From v3.0 the other links are judged: they pass when the partners' labels say
no more than composition does.

Why it matters: windows tiled over a region and then split at random show the model most of the test set, shifted by a
few bases and usually with the same label.

What to do: split by locus or chromosome, with `seqleak clean --mode resplit`. Add `--drop-bridges` when the windows
form long chains.
"""

from seqleak.checks._judged import kind_finding
from seqleak.checks._links import count_lacking, held_out
from seqleak.checks._shares import comparable
from seqleak.core.findings import Finding, Levels
from seqleak.core.kinds import COORDS, OVERLAP_KINDS, WINDOW
from seqleak.core.thresholds import LINK_CRITERION, SHARE
from seqleak.engine.workspace import Workspace
from seqleak.items.counts import population
from seqleak.items.sequences import distinct_sequences
from seqleak.links.crossings import Crossing, carried_by
from seqleak.search.tiles import IS_TILE, tile_plan

SINCE = "v1.2.1"
FINDS = "overlapping windows"
UNIT = SHARE
THRESHOLDS = {"warn": 0.01, "fail": 0.25, "collinear": SHARE(LINK_CRITERION)}
LINKS = OVERLAP_KINDS
LEAK = WINDOW


def run(workspace: Workspace, levels: Levels) -> Finding:
    by_coordinates = workspace.task.has_coords and not workspace.settings.by_sequence_alone
    across = held_out(workspace, sequences=not by_coordinates)
    if by_coordinates:
        reason, evidence = "overlap the coordinates of an item in train or dev", {}
    else:
        reason = (
            f"share a stretch of at least {levels['collinear']:.0%} of their k-mers with a sequence in train or dev"
        )
        if evidence := _short_items(workspace, across):
            reason += f", or are short and overlap one by {evidence['short_overlap']} bases or more"
    return kind_finding(
        workspace,
        levels,
        across,
        COORDS if by_coordinates else WINDOW,
        across.owners if by_coordinates else comparable(workspace, across.owners),
        statistic="share of test items that overlap a window in train or dev",
        reason=reason,
        evidence={"method": "coordinates" if by_coordinates else "k-mers", **evidence},
    )


def _short_items(workspace: Workspace, across: Crossing) -> dict[str, float]:
    if (plan := tile_plan(workspace)) is None:
        return {}
    among = comparable(workspace, across.owners)
    if not (short := 1 - count_lacking(workspace, among, IS_TILE) / len(population(workspace, among))):
        return {}
    partners = carried_by(workspace, across.others) & distinct_sequences(workspace).where(IS_TILE)
    expected = short * (1 - (1 - plan.chance) ** partners.count(workspace.engine))
    return {"short_overlap": plan.overlap, "short_run": plan.run, "expected_by_chance": expected}
