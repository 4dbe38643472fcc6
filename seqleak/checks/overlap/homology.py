"""Homologs of test items in train or dev.

The share of test items with a local alignment to a sequence of train or dev, on either strand, of at least 80% identity
(`homolog_id`, or `--min-identity`) over half of the item (`homolog_cov`, or `--min-cover`), with an E-value of about
1e-4 or less. From rule set v3.0, half of either item is enough. Adapters and simple repeats earn no score. The evidence
also gives the share at `near_id` over `near_cov`.

The built-in search covers every test item. BLASTN and MMseqs2 are given `--homology-max-test` of them; for the
rest, `homolog` is null in the items table.

From v3.0 these links are judged: they pass when the partners' labels say no more than composition does.

Why it matters: gene families, repeats and orthologues usually share their label, and at a tenth of their bases changed
they have hardly a 21-mer in common. A model can score by recognising the family.

What to do: keep each family in one split with `seqleak clean --mode resplit`, or report scores on the unrelated items
with `seqleak impact`.
"""

import polars as pl

from seqleak.checks._judged import kind_finding
from seqleak.checks._links import held_out
from seqleak.checks._shares import comparable
from seqleak.core.findings import Finding, Levels, Skip
from seqleak.core.kinds import HOMOLOGY
from seqleak.core.thresholds import LINK_CRITERION, PERCENT, SHARE
from seqleak.engine.workspace import Workspace
from seqleak.items.counts import count_distinct, population
from seqleak.links.crossings import item_alignments

SINCE = "v1.2.1"
FINDS = "homologs"
UNIT = SHARE
THRESHOLDS = {
    "warn": 0.05,
    "fail": 0.25,
    "homolog_id": PERCENT(LINK_CRITERION),
    "homolog_cov": SHARE(LINK_CRITERION),
    "near_id": PERCENT(95.0),
    "near_cov": SHARE(0.8),
}
LINKS = (HOMOLOGY,)
LEAK = HOMOLOGY


def run(workspace: Workspace, levels: Levels) -> Finding:
    if workspace.settings.aligner == "off":
        raise Skip("The search is turned off by --homology off.")
    across = held_out(workspace)
    among = comparable(workspace, across.aligned or across.owners)
    close = (
        pl.col("homolog") & (pl.col("identity") >= levels["near_id"] / 100) & (pl.col("cover") >= levels["near_cov"])
    )
    nearly_identical = count_distinct(
        workspace, workspace.engine.select(item_alignments(workspace, across), "item", where=close), "item"
    )
    return kind_finding(
        workspace,
        levels,
        across,
        HOMOLOGY,
        among,
        statistic="share of test items with a homologous hit in train or dev",
        reason=f"align to a sequence in train or dev at {levels['homolog_id']:g}% identity or more",
        evidence={
            "method": workspace.settings.aligner,
            "nearly_identical": nearly_identical / len(population(workspace, among)),
        },
        noun="sampled test items" if across.aligned else "test items",
    )
