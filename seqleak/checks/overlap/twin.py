"""Test items that are rearranged training items with the same label.

The share of test items with a twin in train or dev, as `construction.shuffle` and `construction.segment` define one,
and with no stronger link. Twins are links only where they share their label beyond chance, in the task as a whole.
Those with opposite labels are constructed negatives, and are left to the construction checks.

These links are judged: they pass when the partners' labels say no more than composition does.

Why it matters: augmenting a task by shuffling or patching its items makes relatives that no alignment shows. If they
are made before the split, a model knows a test item by its dinucleotides, or by the pieces that stayed in place.

What to do: split first and augment only train, or keep twins in one split with `seqleak clean --mode resplit`.
"""

from seqleak.checks._judged import examined_kinds, kind_finding
from seqleak.checks._links import held_out
from seqleak.checks._shares import comparable
from seqleak.core.findings import NEEDLESS, SKIP, Finding, Levels
from seqleak.core.kinds import KINDS, TWIN
from seqleak.core.thresholds import SHARE
from seqleak.engine.workspace import Workspace
from seqleak.harm.counting import judged_links
from seqleak.links.table import stacked_links
from seqleak.links.twins import flip_labels, linking_kinds

SINCE = "v3.0"
FINDS = "twins"
UNIT = SHARE
THRESHOLDS = {"warn": 0.05, "fail": 0.25}
LINKS = (TWIN,)
CURE = "resplit"


def run(workspace: Workspace, levels: Levels) -> Finding:
    across = held_out(workspace)
    if not linking_kinds(workspace) or flip_labels(workspace):
        return Finding(SKIP, "The task has no twins that share their class beyond chance.", evidence={NEEDLESS: True})
    stronger = [kind for kind in examined_kinds(workspace.settings) if KINDS.index(kind) < KINDS.index(TWIN)]
    return kind_finding(
        workspace,
        levels,
        across,
        TWIN,
        comparable(workspace, across.owners),
        without=stacked_links(workspace, [(kind, judged_links(workspace, across, kind)) for kind in stronger]),
        statistic="share of test items with a twin in train or dev, and no stronger link",
        reason="are a shuffled or patched sequence of train or dev",
    )
