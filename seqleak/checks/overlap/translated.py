"""Relatives by protein.

The share of test items whose translation, on either strand and in any frame, aligns to that of a sequence of train or
dev: under BLOSUM62 with an E-value of about 1e-4 or less, at 45% amino-acid identity or more (`protein_id`), and over
50 codons or half of the shorter item. Masked bases, protein of low complexity and stop codons earn no score.

`--translate auto` searches the items with an open frame of 100 codons, when the task has more of those than chance
gives. `--translate on` searches those with one of 30 codons, in any task. The evidence says how many were `searched`.

These links are judged: they pass when the partners' labels say no more than composition does.

Why it matters: orthologues and recoded genes share their protein, and as a rule their label, while their bases may not
have a word in common. A model that has learnt the genetic code can score by recognising the protein.

What to do: keep each family in one split with `seqleak clean --mode resplit`, or report scores on the unrelated items
with `seqleak impact`.
"""

from seqleak.checks._judged import kind_finding
from seqleak.checks._links import held_out
from seqleak.checks._shares import comparable
from seqleak.core.findings import Finding, Levels, Needless, Skip
from seqleak.core.kinds import TRANSLATED
from seqleak.core.thresholds import LINK_CRITERION, PERCENT, SHARE
from seqleak.engine.workspace import Workspace
from seqleak.search.coding import coding_items, turned_off, why_not_translated

SINCE = "v3.0"
FINDS = "relatives by protein"
UNIT = SHARE
THRESHOLDS = {"warn": 0.05, "fail": 0.25, "protein_id": PERCENT(LINK_CRITERION)}
LINKS = (TRANSLATED,)
LEAK = TRANSLATED


def run(workspace: Workspace, levels: Levels) -> Finding:
    across = held_out(workspace)
    if reason := turned_off(workspace.settings):
        raise Skip(reason)
    if reason := why_not_translated(workspace):
        raise Needless(reason)
    if not (searched := (across.owners & coding_items(workspace)).count(workspace.engine)):
        raise Needless("No test item has an open frame that is long enough.")
    return kind_finding(
        workspace,
        levels,
        across,
        TRANSLATED,
        comparable(workspace, across.owners),
        statistic="share of test items with a relative by protein in train or dev",
        reason=f"align as protein to a sequence in train or dev at {levels['protein_id']:g}% identity or more",
        evidence={"searched": searched},
    )
