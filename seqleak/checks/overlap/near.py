"""Near copies of test items in train or dev.

The share of test items that have at least half (`near`) of their distinct canonical 21-mers in one sequence of train or
dev. Exact copies count, and so does any one element of an item. Padding, adapters and simple repeats are left out
first. Masking never hides a whole copy: where it takes half of a sequence's k-mers, or a quarter up to 250 nt, a
sequence that differs from it in under 5% of all their bases is a near copy too.

Items too short for a 21-mer are compared by a smaller k. When half of the test items (`not_assessable_warn`) cannot be
compared at all, the check warns. The evidence counts the items with less than `min_informative` of their k-mers left.

From v3.0, while the share is under the fail level, near copies with many relatives, such as young transposons, are
judged as weaker links are. All others count by their share.

With `--min-edits N`, a near copy is a sequence that is fewer than N substitutions, insertions and deletions away.

Why it matters: a few changed bases do not make a new example. Alleles, paralogues and re-cut windows are answered from
memory as easily as exact copies are.

What to do: run `seqleak clean`. Its filter mode drops these test items, and its resplit mode keeps each family in one
split.
"""

from dataclasses import replace

from seqleak.checks._judged import kind_finding
from seqleak.checks._links import count_lacking, held_out
from seqleak.checks._shares import comparable, percent
from seqleak.core.findings import WARN, Finding, Levels, worst
from seqleak.core.kinds import NEAR, OVERLAP_KINDS
from seqleak.core.thresholds import LINK_CRITERION, SHARE
from seqleak.engine.workspace import Workspace
from seqleak.items.counts import population
from seqleak.items.sequences import KMERS, LENGTH
from seqleak.search.plan import kmer_plan

SINCE = "v1.2.1"
FINDS = "near copies"
UNIT = SHARE
THRESHOLDS = {
    "warn": 0.01,
    "fail": 0.1,
    "near": SHARE(LINK_CRITERION),
    "not_assessable_warn": SHARE(0.5),
    "min_informative": SHARE(0.2),
}
LINKS = OVERLAP_KINDS
LEAK = NEAR


def run(workspace: Workspace, levels: Levels) -> Finding:
    across = held_out(workspace)
    among = comparable(workspace, across.owners)
    unassessed = count_lacking(workspace, among, kmer_plan(workspace).assessable) / len(population(workspace, among))
    masked = count_lacking(workspace, among, levels["min_informative"] * (LENGTH - workspace.settings.k + 1) <= KMERS)
    reason = f"share at least {levels['near']:.0%} of their k-mers with one sequence in train or dev"
    if edits := workspace.settings.min_edits:
        reason, unassessed = f"are fewer than {edits} edits from a sequence in train or dev", 0
    finding = kind_finding(
        workspace,
        levels,
        across,
        NEAR,
        among,
        statistic="share of test items with a near copy in train or dev",
        reason=reason,
        evidence={"not_assessable": unassessed, "mostly_masked": masked},
    )
    if not unassessed or unassessed < levels["not_assessable_warn"]:
        return finding
    caution = f"But {percent(unassessed)} are too short or too repetitive to show anything but exact copies."
    return replace(finding, status=worst(finding.status, WARN), reason=f"{finding.reason} {caution}")
