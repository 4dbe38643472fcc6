"""Test windows that overlap training windows.

With coordinates, the share of test items that have a base in common with an item of train or dev; intervals whose
sequences disagree there, as those of two species do, have none. Without coordinates, the share
that have at least a fifth (`collinear`) of their 21-mers on one diagonal of a sequence in train or dev, on either
strand, as two windows cut from one place do.

Why it matters: windows tiled over a region and then split at random show the model most of the test set, shifted by a
few bases and usually with the same label.

What to do: split by locus or chromosome, with `seqleak clean --mode resplit`. Add `--drop-bridges` when the windows
form long chains.
"""

from seqleak.checks._links import held_out, link_finding
from seqleak.checks._shares import comparable
from seqleak.core.findings import Finding, Levels
from seqleak.core.kinds import COORDS, OVERLAP_KINDS, WINDOW
from seqleak.core.thresholds import LINK_CRITERION, SHARE
from seqleak.engine.workspace import Workspace
from seqleak.links.table import links

SINCE = "v1.2.1"
UNIT = SHARE
THRESHOLDS = {"warn": 0.01, "fail": 0.25, "collinear": SHARE(LINK_CRITERION)}
LINKS = OVERLAP_KINDS
LEAK = WINDOW


def run(workspace: Workspace, levels: Levels) -> Finding:
    by_coordinates = workspace.task.has_coords
    across = held_out(workspace, sequences=not by_coordinates)
    shifted = f"share a stretch of at least {levels['collinear']:.0%} of their k-mers with a sequence in train or dev"
    return link_finding(
        workspace,
        levels,
        links(workspace, across, COORDS if by_coordinates else WINDOW),
        across.owners if by_coordinates else comparable(workspace, across.owners),
        statistic="share of test items that overlap a window in train or dev",
        reason="overlap the coordinates of an item in train or dev" if by_coordinates else shifted,
        evidence={"method": "coordinates" if by_coordinates else "k-mers"},
    )
