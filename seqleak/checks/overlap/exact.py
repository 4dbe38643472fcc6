"""Exact copies of test items in train or dev.

The share of test items whose sequence, or its reverse complement, is also in train or dev. Letter case and the N or
gaps that pad the ends are ignored, and U is read as T. An item of several sequences counts when all of them are copies.
Fewer than three copies pass.

Why it matters: a model that memorises gets these items right without learning anything that carries over.

What to do: drop the copies with `seqleak clean`, or report scores without them with `seqleak impact`.
"""

import polars as pl

from seqleak.checks._judged import kind_finding
from seqleak.checks._links import held_out
from seqleak.checks._shares import comparable
from seqleak.core.findings import Finding, Levels
from seqleak.core.kinds import EXACT
from seqleak.core.thresholds import COUNT, SHARE
from seqleak.engine.workspace import Workspace
from seqleak.links.table import links

SINCE = "v1.2.1"
FINDS = "exact copies"
UNIT = SHARE
THRESHOLDS = {"warn": 0.005, "fail": 0.05, "min_items": COUNT(3)}
LEAK = EXACT


def run(workspace: Workspace, levels: Levels) -> Finding:
    across = held_out(workspace)
    copies = links(workspace, across, EXACT)
    return kind_finding(
        workspace,
        levels,
        across,
        EXACT,
        comparable(workspace, across.owners),
        statistic="share of test items with an exact copy in train or dev",
        reason="have an exact copy in train or dev",
        evidence=workspace.engine.totals(copies, reverse_complement=pl.col("reverse")),
    )
