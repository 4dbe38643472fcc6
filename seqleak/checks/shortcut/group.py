"""The chromosome or group gives the label away.

Gives each test item the majority training label of its --group-col value, or of its chromosome when there is no such
column. The statistic is the test MCC; for regression, the correlation with the group's mean. A group that train lacks
gets the overall majority.

Why it matters: A model that recognises the species, batch or chromosome gets the label for free.

What to do: Draw every class from each group in the same proportions, or keep whole groups out of train.
"""

import polars as pl

from seqleak.checks._rules import Method, rule_finding
from seqleak.core import causes
from seqleak.core.findings import Finding, Levels, Skip
from seqleak.core.thresholds import MCC, SHARE
from seqleak.engine.workspace import Workspace
from seqleak.items.table import items
from seqleak.rules.categories import Categories, fit_categories, screen_categories
from seqleak.rules.measures import measure_correlation

SINCE = "v2.0"
CAUSE = causes.GROUPS
UNIT = MCC
THRESHOLDS = {"warn": 0.3, "fail": 0.7, "auroc_max_minority": SHARE(0.2)}
CURE = "split"


def run(workspace: Workspace, levels: Levels) -> Finding:
    task = workspace.task
    if not task.group_column and not task.has_coords:
        raise Skip("The task has neither chromosomes nor a --group-col.")
    noun, table = task.group_column or "chromosome", items(workspace).table
    rule = f"Answering the usual training label of each {noun}"
    if task.group_column:
        groups = Categories.of(workspace, table.select(category="group"), noun, rule, str)
    else:
        names = _chromosome_names(workspace)
        named = pl.col("chromosome").replace_strict(names["chromosome"], names["name"], default=None)
        groups = Categories.of(workspace, workspace.engine.select(table, category=named), noun, rule, str)
    method = Method(
        "the usual training label of the item's group",
        lambda problem: fit_categories(problem, "majority", groups, by_majority=True),
        regression=lambda truth, answers: measure_correlation(truth, answers, unsigned=False),
        gated=False,
        screen=lambda train: screen_categories(workspace, train, groups),
    )
    return rule_finding(workspace, levels, method)


def _chromosome_names(workspace: Workspace) -> pl.DataFrame:
    """One of the names that each chromosome goes by."""
    table = items(workspace).table
    parts = [name for name in ("assembly", "chrom") if name in table]
    names = workspace.engine.count(table, "chromosome", name=pl.concat_str(parts, separator=" ", ignore_nulls=True))
    return names.drop_nulls().unique("chromosome", keep="first")
