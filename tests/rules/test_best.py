import numpy as np
import pytest
from helpers import clean_rows, workspace_of
from pytest import approx

from seqleak.core.findings import Rule
from seqleak.rules.best import best_rule
from seqleak.rules.scoring import score_rule

TRUTH = np.arange(100) % 2
FIRST_HALF = np.arange(100) < 50


@pytest.mark.parametrize(
    ("metric", "value", "chance"), [("auto", 0.6, 0), ("acc", 0.8, 0.5), ("f1", 0.8, 1 / 3), ("auroc", 1, 0.5)]
)
def test_a_rule_is_scored_in_the_metric_of_the_task(rng, metric, value, chance):
    rule = Rule("rule", np.where(np.arange(100) < 80, TRUTH, 1 - TRUTH), TRUTH * 1.0)
    with workspace_of(clean_rows(rng, 100, 0, 100), metric=metric) as workspace:
        scores = score_rule(workspace, rule)
    assert (scores["value"], scores["chance"], scores["mcc"], scores["acc"]) == approx((value, chance, 0.6, 0.8))
    assert scores["ci"][0] <= value <= scores["ci"][1]


def test_regression_is_scored_by_correlation_on_the_labelled_items(rng):
    rows = [{**row, "label": None if i == 150 else i / 7} for i, row in enumerate(clean_rows(rng, 100, 0, 100))]
    with workspace_of(rows) as workspace:
        scores = score_rule(workspace, Rule("rule", np.where(np.arange(100) == 50, -1e6, np.arange(100))))
    assert (scores["metric"], scores["value"], scores["mcc"]) == ("pearson", approx(1), None)


@pytest.mark.parametrize("metric", ["mcc", "auroc"])
def test_the_best_cross_validated_shortcut_backs_a_partial_rule(rng, metric):
    second_half = np.where(FIRST_HALF, 1 - TRUTH, TRUTH)
    rules = [
        Rule("lookup_if_near", TRUTH * FIRST_HALF, covered=FIRST_HALF),
        Rule("shortcut.length:length", second_half, second_half * 1.0, cv=0.5),
        Rule("shortcut.case:frac_lower", 0 * TRUTH, 0.0 * TRUTH, cv=0.1),
    ]
    with workspace_of(clean_rows(rng, 100, 0, 100), metric=metric) as workspace:
        best = best_rule(workspace, rules)
    assert (best["family"], best["value"], best["selected_on"]) == ("lookup_if_near_else:shortcut.length", 1, "test")
    assert len(best["all"]) == 4


def test_no_best_rule_without_test_labels(rng):
    rows = [{**row, "label": -1 if row["split"] == "test" else row["label"]} for row in clean_rows(rng, 100, 0, 100)]
    with workspace_of(rows) as workspace:
        assert best_rule(workspace, [Rule("lookup", TRUTH)]) is None
