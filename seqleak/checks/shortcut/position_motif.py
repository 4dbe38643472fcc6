"""A few bases at fixed positions give the label away.

For sequences of one length up to 2 kb, picks up to four sites on train, each a word of 1 to 3 bases at one position,
and gives every combination of them an answer. The statistic is the test MCC of that table. When one class is rare,
the table's AUROC can fail the task only if construction.unmatched_site fails too.

Why it matters: When a handful of bases nearly solves the task, the scores of large models say little about what else
they have learnt.

What to do: `seqleak negatives` draws negatives that carry the bases which nearly all positives share. For a looser
consensus, report the table's score as a baseline. Give --published-best to see how close it comes to the best model.
"""

from seqleak.checks._rules import Method, rule_finding
from seqleak.core import causes
from seqleak.core.findings import FAIL, WARN, Finding, Levels
from seqleak.core.thresholds import MCC, RATIO, SHARE
from seqleak.engine.workspace import Workspace
from seqleak.items.regions import fixed_regions
from seqleak.rules.defining_site import defining_sites
from seqleak.rules.motifs import fit_motifs
from seqleak.rules.problems import Problem
from seqleak.rules.sites import screen_sites

SINCE = "v1.2.1"
CAUSE = causes.FIXED_MOTIF
UNIT = MCC
THRESHOLDS = {"warn": 0.4, "fail": 0.7, "auroc_max_minority": SHARE(0.2), "relative_fail": RATIO(0.75)}


def run(workspace: Workspace, levels: Levels) -> Finding:
    regions = fixed_regions(workspace)

    def auroc_limit(problem: Problem) -> str:
        # Where the negatives carry the defining site too, the table reads the real consensus around it.
        site = defining_sites(workspace).get(problem.label)
        return FAIL if site and site.status == FAIL else WARN

    method = Method(
        "a table of up to four sites at fixed positions",
        lambda problem: fit_motifs(problem, regions),
        auroc_limit=auroc_limit,
        screen=lambda train: screen_sites(workspace, train, regions),
    )
    return rule_finding(workspace, levels, method)
