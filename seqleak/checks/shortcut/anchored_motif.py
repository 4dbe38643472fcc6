"""A few bases near an end or a given site give the label away.

The table of shortcut.position_motif for sequences that vary in length or exceed 2 kb. Its sites lie in the first and
last 100 bases, and for long sequences of one length also in the middle 200. With --anchor-col they lie in the 200
bases around that position of the first sequence instead. The statistic is the test MCC. When one class is rare, the
table's AUROC gives a warning at most.

Why it matters: A start codon, a tail or a primer on the items of one class lets a model answer from a few bases.

What to do: Cut all classes by the same rule, so that their ends look alike. If nearly all positives carry one site,
`seqleak negatives` draws negatives that carry it too.
"""

from seqleak.checks._rules import Method, rule_finding
from seqleak.core import causes
from seqleak.core.findings import WARN, Finding, Levels
from seqleak.core.thresholds import BASES, MCC, RATIO, SHARE
from seqleak.engine.workspace import Workspace
from seqleak.items.regions import anchored_regions
from seqleak.rules.motifs import fit_motifs
from seqleak.rules.sites import screen_sites

SINCE = "v1.2.1"
CAUSE = causes.FIXED_MOTIF
UNIT = MCC
THRESHOLDS = {
    "warn": 0.4,
    "fail": 0.7,
    "auroc_max_minority": SHARE(0.2),
    "anchor": BASES(100, least=1),
    "relative_fail": RATIO(0.75),
}


def run(workspace: Workspace, levels: Levels) -> Finding:
    regions = anchored_regions(workspace, levels["anchor"])
    method = Method(
        "a table of up to four sites near the ends or the anchor",
        lambda problem: fit_motifs(problem, regions),
        auroc_limit=lambda problem: WARN,
        screen=lambda train: screen_sites(workspace, train, regions),
    )
    return rule_finding(workspace, levels, method)
