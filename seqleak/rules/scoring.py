"""A rule's score on the labelled test items, in the task's own metric."""

from typing import Any

import numpy as np
import polars as pl

from seqleak.core.findings import Rule, Skip
from seqleak.core.settings import TEST
from seqleak.engine.workspace import Workspace, table
from seqleak.items.sample import rule_sample
from seqleak.items.table import items
from seqleak.stats.intervals import Interval, correlation_interval
from seqleak.stats.scores import Margins, auroc, auroc_interval, bootstrap, pearson

_METRICS = {"mcc": Margins.mcc, "acc": Margins.accuracy, "f1": Margins.macro_f1, "auroc": Margins.macro_auroc}


def task_metric(workspace: Workspace) -> str:
    if items(workspace).labels.kind == "regression":
        return "pearson"
    return "mcc" if workspace.settings.metric == "auto" else workspace.settings.metric


def can_score(workspace: Workspace) -> bool:
    """Whether some test item has one class or one value to be compared with."""
    task_items = items(workspace)
    return task_items.labels.kind in ("classification", "regression") and bool(task_items.count(split=TEST, known=True))


@table
def default_answer(workspace: Workspace) -> float:
    """The majority class of the fitted items, or their mean for regression: the answer that knows nothing."""
    sample = rule_sample(workspace)
    fitted = sample.fitted & sample.labels.known
    if sample.labels.values is not None:
        return float(np.sort(sample.labels.values[fitted]).mean()) if fitted.any() else 0.0
    return int(sample.of.class_sizes(pl.col("split") == sample.of.fitted_split).argmax())


def metric_value(metric: str, truth: np.ndarray, predicted: np.ndarray, score: np.ndarray | None = None) -> float:
    if metric == "pearson":
        return pearson(truth, predicted)
    if metric == "auroc" and score is not None:
        return auroc(truth, score)
    return float(_METRICS[metric](Margins.of(truth, predicted)))


def chance_value(metric: str, truth: np.ndarray, default: float) -> float:
    """The score of giving every item the default answer."""
    return metric_value(metric, truth, np.full(len(truth), default))


def labelled_answers(workspace: Workspace, rule: Rule) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """The truth, the prediction and the score of the test items that have a label."""
    if not can_score(workspace):
        raise Skip("A rule is scored on test items with one class or one value each, and there are none.")
    sample = rule_sample(workspace)
    labels = sample.labels
    known = labels.known[sample.test]
    truth = (labels.codes if labels.values is None else labels.values)[sample.test][known]
    binary = labels.kind == "classification" and len(labels.classes) == 2
    return truth, rule.predicted[known], rule.score[known] if binary and rule.score is not None else None


def score_rule(workspace: Workspace, rule: Rule) -> dict[str, Any]:
    """The metric with its value, interval and chance level; for classes also MCC, accuracy and AUROC."""
    metric = task_metric(workspace)
    truth, predicted, score = labelled_answers(workspace, rule)
    value = metric_value(metric, truth, predicted, score)
    interval: Interval | None
    if metric == "pearson":
        interval = correlation_interval(value, len(truth))
    elif metric == "auroc" and score is not None:
        interval = auroc_interval(truth, score)
    else:
        interval = bootstrap(truth, predicted, workspace.settings.n_boot, workspace.settings.seed, _METRICS[metric])
    others = {
        name: None if metric == "pearson" else metric_value(name, truth, predicted, score)
        for name in ("mcc", "acc", "auroc")
    }
    chance = chance_value(metric, truth, default_answer(workspace))
    return {"metric": metric, "value": value, "ci": interval, "chance": chance, **others}
