"""One task's benchmark: fit on train, predict the test items under each condition, and score."""

from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from seqleak.baseline.split import all_items, baseline_split
from seqleak.baseline.stress import CONDITIONS, MAIN
from seqleak.core.errors import InputError
from seqleak.core.settings import TEST, TRAIN, Settings
from seqleak.dna.sequences import Sequences, batch_bounds
from seqleak.engine.workspace import Workspace
from seqleak.items.reading import BATCH_BASES
from seqleak.items.sample import scan
from seqleak.rules.naive_bayes import ALPHABET, NaiveBayes, best_class, count_cells
from seqleak.stats.ratios import ratio_or_zero
from seqleak.stats.scores import Margins, Metric, bootstrap

MAX_K = 10
MAX_CELLS = 50_000_000  # k-mers times classes: 400 MB
MAX_LISTED_CLASSES = 100  # beyond this, the confusion matrix has no zeros and the predictions no logits
DECIMALS = 4


@dataclass(frozen=True)
class Benchmark:
    metrics: dict[str, Any]  # the task's entry in metrics.json
    intervals: dict[str, Any]  # and in intervals.json
    predictions: pl.DataFrame


def check_task(name: str, workspace: Workspace, k: int) -> None:
    """Refuse a task that the benchmark cannot run on."""
    if not workspace.task.elements:
        raise InputError(f"{name} has no sequences. Give --genome to cut them from its coordinates.")
    labels = all_items(workspace).labels
    if labels.kind != "classification":
        has = {"none": "no labels", "regression": "measurements as labels", "multilabel": "several labels per item"}
        raise InputError(
            f"The baseline needs one class per item, but {name} has {has[labels.kind]}. "
            "If that is misread, give --label-col or --task-type classification."
        )
    if ALPHABET**k * len(labels.classes) > MAX_CELLS:
        raise InputError(
            f"--k {k} is too large for the {len(labels.classes):,} classes of {name}: "
            f"the limit of 5^k times the classes is {MAX_CELLS:,}."
        )
    split = baseline_split(workspace)
    if not labels.known[split == TRAIN].any():
        raise InputError(f"{name} has no labelled training items to fit. Data without a split is split here.")
    if not labels.known[split == TEST].any():
        raise InputError(f"{name} has no labelled test items to score. To score on dev, give its files as --test.")


def run_benchmark(workspace: Workspace, k: int) -> Benchmark:
    every, split = all_items(workspace), baseline_split(workspace)
    classes = sorted(every.labels.classes)
    codes = every.labels.text.cast(pl.Enum(classes)).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
    fitted, tested = (split == TRAIN) & (codes >= 0), np.flatnonzero(split == TEST)
    class_sizes = np.bincount(codes[fitted], minlength=len(classes))

    def cells(numbers: np.ndarray, sequences: Sequences) -> np.ndarray:
        return count_cells(sequences, codes[numbers], len(classes), k)

    with workspace.step("counting k-mers"):
        batches = (scan(workspace, spans, cells, fitted) for spans in every.spans)
        model = NaiveBayes.fit(chain.from_iterable(batches), class_sizes, k)
    with workspace.step("predicting"):
        answers, logits = _predict(workspace, model, tested)

    predictions = pl.DataFrame(
        {
            **({"id": every.columns("id")["id"].gather(tested)} if workspace.task.has_ids else {}),
            "label": every.labels.text.gather(tested),
            "prediction": pl.Series(classes).gather(answers[MAIN]),
            **{f"logit_{name}": column for name, column in zip(classes, logits.T, strict=False)},
        }
    )
    scored = codes[tested] >= 0
    truth = codes[tested][scored]
    answers = {condition: predicted[scored] for condition, predicted in answers.items()}
    majority = np.full(len(truth), class_sizes.argmax())
    metrics: dict[str, Any] = {condition: _scores(truth, predicted) for condition, predicted in answers.items()}
    metrics[MAIN] = {
        "n_total": len(every),
        "n_train": int(fitted.sum()),
        "n_test": len(truth),
        **metrics[MAIN],
        **{f"baseline_{name}": value for name, value in _scores(truth, majority).items()},
        "confusion_matrix": _confusion(truth, answers[MAIN], classes),
    }
    intervals = {
        condition: _intervals(truth, predicted, workspace.settings)
        for condition, predicted in (answers | {"majority": majority}).items()
    }
    return Benchmark(metrics, intervals, predictions)


def _predict(workspace: Workspace, model: NaiveBayes, tested: np.ndarray) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The predicted classes under each condition, and the logits of the unchanged sequences.

    Probabilities would round to 0 and 1 on long sequences, and lose their ranking.
    """
    every, n_classes = all_items(workspace), len(model.log_priors)
    listed = n_classes if n_classes <= MAX_LISTED_CLASSES else 0

    def predict(part: slice) -> tuple[list[np.ndarray], np.ndarray]:
        elements = [spans[tested[part]].read() for spans in every.spans]
        scores = {condition: model.scores(map(change, elements)) for condition, change in CONDITIONS.items()}
        logits = scores[MAIN][:, :listed] - scores[MAIN].max(1, keepdims=True)
        return [best_class(table) for table in scores.values()], logits

    parts = batch_bounds(every.lengths[tested].sum(1) + n_classes, BATCH_BASES)
    answers, logits = zip(*workspace.engine.executor.map(predict, parts), strict=True)
    return dict(zip(CONDITIONS, np.concatenate(answers, axis=1), strict=True)), np.concatenate(logits)


def _macro_f1(margins: Margins) -> np.ndarray:
    """The mean over the labels of the test set: one that is only predicted does not count."""
    return ratio_or_zero(
        ratio_or_zero(2 * margins.correct, margins.true + margins.predicted).sum(-1), (margins.true > 0).sum(-1)
    )


_PUBLISHED: dict[str, Metric] = {"accuracy": Margins.accuracy, "macro_f1": _macro_f1}


def _scores(truth: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    margins = Margins.of(truth, predicted)
    return {name: round(float(metric(margins)), DECIMALS) for name, metric in _PUBLISHED.items()}


def _intervals(truth: np.ndarray, predicted: np.ndarray, settings: Settings) -> dict[str, Any]:
    estimates = {}
    for name, metric in (_PUBLISHED | {"mcc": Margins.mcc}).items():
        interval = bootstrap(truth, predicted, settings.n_boot, settings.seed, metric)
        estimates[name] = {
            "value": round(float(metric(Margins.of(truth, predicted))), DECIMALS),
            "ci": interval and [round(end, DECIMALS) for end in interval],
        }
    return estimates


def _confusion(truth: np.ndarray, predicted: np.ndarray, classes: list[str]) -> dict[str, dict[str, int]]:
    """True label -> predicted label -> items."""
    columns = [classes[code] for code in np.union1d(truth, predicted)] if len(classes) <= MAX_LISTED_CLASSES else []
    matrix = {classes[code]: dict.fromkeys(columns, 0) for code in np.unique(truth)}
    cells, counts = np.unique(truth.astype(np.int64) * len(classes) + predicted, return_counts=True)
    for cell, count in zip(cells.tolist(), counts.tolist(), strict=True):
        matrix[classes[cell // len(classes)]][classes[cell % len(classes)]] = count
    return matrix
