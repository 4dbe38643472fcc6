"""One sequence of a pair gives the label away.

For items of several sequences, counts the labels with which each sequence occurs in train, and predicts a test item
from the counts of its sequences. The statistic is the absolute test MCC, or correlation for regression: a rule that
is reliably wrong leaks as much as one that is right.

Why it matters: A model can remember which promoters, miRNAs or proteins are usually positive, and never learn what
makes a pair.

What to do: Give every sequence the same share of positive pairs in each split, or split so that no sequence of a
test pair occurs in train.
"""

import polars as pl

from seqleak.checks._rules import Method, rule_finding
from seqleak.core import causes
from seqleak.core.findings import Finding, Levels, Needless
from seqleak.core.thresholds import MCC, SHARE
from seqleak.engine.workspace import Workspace
from seqleak.items.reading import is_informative
from seqleak.items.table import items
from seqleak.rules.categories import Categories, fit_categories, screen_categories
from seqleak.rules.measures import measure_correlation

SINCE = "v2.0"
CAUSE = causes.RELATIVES
FINDS = "one sequence of a pair"
UNIT = MCC
THRESHOLDS = {"warn": 0.1, "fail": 0.3, "auroc_max_minority": SHARE(0.2)}


def run(workspace: Workspace, levels: Levels) -> Finding:
    if len(workspace.task.elements) < 2:
        raise Needless("The items are not made of several sequences.")
    task_items = items(workspace)
    hashes = workspace.engine.select(task_items.elements, category=pl.when(is_informative()).then("canonical"))
    noun, rule = "score from each sequence's training labels", "Counting the labels that each sequence has in train"
    sequences = Categories.of(workspace, hashes, noun, rule)
    method = Method(
        "each sequence's label counts in train",
        lambda problem: fit_categories(problem, "label_counts", sequences, by_majority=False),
        regression=lambda truth, answers: measure_correlation(truth, answers, unsigned=not task_items.within_test),
        gated=False,
        screen=lambda train: screen_categories(workspace, train, sequences),
        unsigned=True,
    )
    return rule_finding(workspace, levels, method)
