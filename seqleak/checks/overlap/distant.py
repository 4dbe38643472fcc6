"""Test items that share a stretch with train or dev, short of being homologs.

The share of test items with a local alignment to a sequence of train or dev, on either strand, that has an E-value of
about 1e-4 or less but misses the identity (`homolog_id`) or the cover (`homolog_cov`) of a homolog. An item counts
whatever other links it has. Adapters and simple repeats earn no score, and a stretch of uneven composition earns less.

These links are judged: they pass when the partners' labels say no more than composition does.

Why it matters: a shared core in long windows, a transposon or the conserved part of an RNA family is enough to
recognise an item by. Where such relatives share their label, a model scores by remembering them.

What to do: keep each family in one split with `seqleak clean --mode resplit`, or report scores on the unrelated items
with `seqleak impact`.
"""

from seqleak.checks._judged import kind_finding
from seqleak.checks._links import held_out
from seqleak.checks._shares import comparable
from seqleak.core.findings import Finding, Levels, Skip
from seqleak.core.kinds import DISTANT
from seqleak.core.thresholds import OWN_CRITERION, PERCENT, SHARE
from seqleak.engine.workspace import Workspace

SINCE = DISTANT.since
FINDS = "distant relatives"
UNIT = SHARE
THRESHOLDS = {"warn": 0.05, "fail": 0.25, "homolog_id": PERCENT(OWN_CRITERION), "homolog_cov": SHARE(OWN_CRITERION)}
LINKS = (DISTANT,)
LEAK = DISTANT


def run(workspace: Workspace, levels: Levels) -> Finding:
    if workspace.settings.aligner == "off":
        raise Skip("The search is turned off by --homology off.")
    across = held_out(workspace)
    return kind_finding(
        workspace,
        levels,
        across,
        DISTANT,
        comparable(workspace, across.aligned or across.owners),
        statistic="share of test items with a distant relative in train or dev",
        reason="align significantly to a sequence in train or dev that is not their homolog",
        evidence={"method": workspace.settings.aligner},
        noun="sampled test items" if across.aligned else "test items",
    )
