"""Constant segments split the items into libraries that predict the label.

Looks for runs of at least five 21-mers that 5% of the sequences carry together at one distance from their start or
end. Items with the same segments form a library. The statistic is the test MCC of predicting the label from the
library's training labels, or the square root of R2 for regression.

Why it matters: In pooled assays each sub-library has its own backbone and its own range of values. A model can read
the backbone and ignore the insert.

What to do: Trim the constant segments from every item, and report scores within each library.
"""

from dataclasses import replace
from functools import cache

from seqleak.checks._rules import Method, rule_finding
from seqleak.core import causes
from seqleak.core.findings import Finding, Levels
from seqleak.core.thresholds import COUNT, MCC, SHARE
from seqleak.engine.workspace import Workspace
from seqleak.items.libraries import find_libraries
from seqleak.items.sample import rule_sample
from seqleak.rules.categories import Categories, fit_categories, screen_categories
from seqleak.rules.fits import Fit
from seqleak.rules.measures import measure_explained
from seqleak.rules.problems import Problem

SINCE = "v1.2.1"
CAUSE = causes.LIBRARIES
UNIT = MCC
THRESHOLDS = {
    "warn": 0.1,
    "fail": 0.3,
    "min_df": SHARE(0.05),
    "min_kmers": COUNT(5),
    "pos_consistency": SHARE(0.8),
    "min_group_share": SHARE(0.01),
}


def run(workspace: Workspace, levels: Levels) -> Finding:
    libraries = find_libraries(workspace, levels)
    count = len(libraries.sizes) + (sum(libraries.sizes) < len(libraries.library))
    rule = f"Constant segments divide the items into {count} libraries, and the library alone"
    table = libraries.library.select(category="library")

    @cache
    def categories() -> Categories:
        return Categories.of(workspace, table, "library", rule, lambda number: f"library {number + 1}")

    def learn(problem: Problem) -> list[Fit]:
        if table.take(rule_sample(workspace).numbers[problem.train]).n_unique() < 2:
            return []
        return fit_categories(problem, "library", categories(), by_majority=False)

    nothing = f"No constant segment lies at one place in {levels['min_df']:.0%} of the sequences."
    if libraries.segments:
        nothing = "All training items carry the same constant segments, so those say nothing about the label."
    method = Method(
        "the item's library",
        learn,
        nothing,
        measure_explained,
        gated=False,
        screen=lambda train: screen_categories(workspace, train, categories()),
    )
    finding = rule_finding(workspace, levels, method)
    backbones = [
        {
            "begins_with": segment.first_kmer,
            "place": segment.probes[0][0].describe(workspace.task.elements),
            "offset": segment.probes[0][0].offset,
            "n_kmers": segment.kmers,
            "share": share,
        }
        for segment, share in zip(libraries.segments, libraries.shares, strict=True)
    ]
    evidence = {"n_backbones": len(backbones), "backbones": backbones, "group_sizes_top": libraries.sizes[:10]}
    return replace(finding, evidence={**evidence, "n_groups": len(libraries.sizes), **finding.evidence})
