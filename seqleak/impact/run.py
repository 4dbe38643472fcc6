"""From a report and predictions to the document of schema seqleak.impact/1."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from seqleak import __version__
from seqleak.core.errors import InputError
from seqleak.core.files import check_outputs, to_json, write_text
from seqleak.core.kinds import KINDS
from seqleak.core.settings import Settings, comma_list
from seqleak.impact.answers import Answers, read_answers
from seqleak.impact.audited import AuditedTest
from seqleak.impact.classes import Classes
from seqleak.impact.columns import ColumnFinder
from seqleak.impact.estimates import Estimate, Subset, estimate
from seqleak.impact.order import RowMatcher
from seqleak.impact.originals import Originals
from seqleak.impact.outputs import Columns, array_columns
from seqleak.impact.sources import read_source
from seqleak.inputs.labels.columns import MEAN_NOTE
from seqleak.report.schema import Report
from seqleak.report.stored import IMPACT_SCHEMA, interpreting, items_path, read_report, upgraded

CLASS_METRICS = ("mcc", "acc", "f1", "auroc")
REASONS = tuple(dict.fromkeys(kind.leak_reason for kind in KINDS))
BAND_EDGES = (0.0, 0.2, 0.5, 0.8, 0.95, 1.0)
BANDS = tuple(pairwise(BAND_EDGES))  # each holds its lower edge, and the last also 1
MIN_DETAIL_ITEMS = 10
Json = dict[str, Any]


def run_impact(
    report: str | Path | tuple[Report, pl.DataFrame],
    predictions: Any,
    *,
    metric: str | None = None,
    positive: str | None = None,
    prediction_col: str | Iterable[str] | None = None,
    id_col: str | None = None,
    classes: str | Iterable[object] | None = None,
    n_boot: int | None = None,
    seed: int | None = None,
    out: str | Path | None = None,
) -> Json:
    """Score models on all, leaked and clean test items.

    `report` is the path of a report, or the pair that `run_audit` returns. `predictions` maps each model's name to a
    path, a frame or an array; a lone model needs no name.
    """
    settings = Settings.of(n_boot=n_boot, seed=seed)
    sources = dict(predictions) if isinstance(predictions, Mapping) else {"model": predictions}
    if not sources:
        raise InputError("There are no predictions to score.")
    originals, test, inputs = _read_audit(report)
    audit = originals.report
    if out is not None:
        check_outputs([Path(out)], inputs + [Path(path) for path in sources.values() if isinstance(path, str | Path)])
    metric = _choose_metric(metric, audit, test)
    names = comma_list(classes if isinstance(classes, str) else map(str, () if classes is None else classes))
    reader = _ModelReader(Classes(test, originals, names), comma_list(prediction_col or ()), id_col, positive)
    if positive is not None:
        reader.classes.positive(positive)

    answers = {name: reader.read(name, source, as_scores=metric == "auroc") for name, source in sources.items()}
    models = {name: _measure(metric, given, test, settings) for name, given in answers.items()}
    ranks = {part: _ranks({name: model[part]["value"] for name, model in models.items()}) for part in ("all", "clean")}
    comparable = None not in (*ranks["all"].values(), *ranks["clean"].values())
    best_rule: Mapping[str, Any] = audit.get("best_rule") or {}
    document = {
        "schema": IMPACT_SCHEMA,
        "tool": {"name": "seqleak", "version": __version__},
        "task": audit["task"]["name"],
        "rules": (audit.get("settings") or {}).get("rules"),
        "metric": metric,
        "settings": {"n_boot": settings.n_boot, "seed": settings.seed},
        "models": models,
        "ranks": ranks,
        "ranking_changes": ranks["all"] != ranks["clean"] if comparable else None,
        "best_rule": {key: best_rule.get(key) for key in ("family", "description", "metric", "value", "ci", "chance")},
        "overlap_worth": audit.get("overlap_worth"),
        "notes": _notes(test) + _notes_on_targets(test, originals),
    }
    if out is not None:
        write_text(Path(out), to_json(document))
    return document


def _read_audit(source: str | Path | tuple[Report, pl.DataFrame]) -> tuple[Originals, AuditedTest, list[Path]]:
    """The report, its test items, and the files that an output must not replace."""
    if isinstance(source, tuple):
        report = upgraded(source[0])
        return Originals(report), AuditedTest.of(report, source[1].lazy()), []
    path = Path(source)
    report = read_report(path)
    with interpreting(path):
        table = items_path(path, report)
        try:
            test = AuditedTest.of(report, pl.scan_parquet(table, glob=False, hive_partitioning=False))
        except pl.exceptions.PolarsError as error:
            raise InputError(f"{table} is damaged. Run the audit again.") from error
        originals = Originals(report, path.resolve().parent)
        data = [place for place, _ in originals.paths()]
    return originals, test, [path, table, *data]


def _notes_on_targets(test: AuditedTest, originals: Originals) -> list[str]:
    names = originals.column_names("label")
    if test.kind != "regression" or not any(
        note.startswith(MEAN_NOTE) for note in originals.report["task"].get("notes", ())
    ):
        return []
    return [f"The truth is the mean of {len(names):,} columns. To score one of them, audit it alone with --label-col."]


def _choose_metric(metric: str | None, report: Report, test: AuditedTest) -> str:
    choices = ("pearson",) if test.kind == "regression" else CLASS_METRICS
    if metric is None:
        return report["task"]["metric"] if report["task"].get("metric") in choices else choices[0]
    if metric not in choices:
        raise InputError(f"--metric {metric} does not suit a {test.kind} task. Choose from {', '.join(choices)}.")
    return metric


@dataclass(frozen=True)
class _ModelReader:
    classes: Classes
    prediction_col: tuple[str, ...]
    id_col: str | None
    positive: str | None

    def read(self, name: str, source: Any, as_scores: bool) -> Answers:
        try:
            rows = read_source(source, self.classes.test)
            columns = self._columns(rows) if isinstance(rows, pl.DataFrame) else array_columns(rows, self.classes)
            answers = read_answers(columns, self.classes, self.positive, as_scores)
        except InputError as error:
            origin = f" ({source})" if isinstance(source, str | Path) else ""
            raise InputError(f"The predictions of {name}{origin} cannot be used. {error}") from error
        return Answers(answers.values, columns.notes + answers.notes)

    def _columns(self, table: pl.DataFrame) -> Columns:
        matcher = RowMatcher(table, self.classes.test, self.classes.originals, self.id_col)
        order, keys = matcher.order(), matcher.key_columns()
        table = table.drop(name for name in table.columns if name in keys and name not in self.prediction_col)
        table = table if order.rows is None or not table.width else table[order.rows]
        columns = ColumnFinder(table, self.classes, order, self.prediction_col, self.positive).find()
        return replace(columns, notes=order.notes + columns.notes)


def _by_target(values: np.ndarray, test: AuditedTest, metric: str) -> np.ndarray:
    """The labelled items' values, with a column for each target that is scored. AUROC scores one of two classes."""
    if metric == "auroc":
        values = test.per_class(values)[:, int(test.kind == "classification" and len(test.classes) == 2) :]
    return values.reshape(len(test), -1)[test.labelled]


def _measure(metric: str, answers: Answers, test: AuditedTest, settings: Settings) -> Json:
    frame, similarity = test.frame.filter(test.labelled), test.similarity[test.labelled]
    # An item that an outside aligner was not given is neither: the searched ones, a random sample, stand for it.
    leaked, clean = (frame["leak"].eq_missing(flag).to_numpy() for flag in (True, False))
    band = np.where(np.isnan(similarity) | ~(leaked | clean), -1, np.digitize(similarity, BAND_EDGES[1:-1]))
    reasons = {reason: frame["leak_reason"].eq_missing(reason).to_numpy() for reason in REASONS}
    members = {"all": np.ones(len(frame), bool), "leaked": leaked, "clean": clean, **reasons}
    members |= {name: frame["seen"].eq_missing(name == "seen").to_numpy() for name in ("seen", "unseen")}
    subsets = {name: Subset(mask) for name, mask in members.items()}
    subsets |= {str(edges): Subset(band == number) for number, edges in enumerate(BANDS)}
    classes = test.truth[test.labelled]
    if test.kind == "classification" and np.isin(classes, classes[clean]).all():
        subsets["balanced"] = Subset(clean, balance_by=classes)

    if (smooth := test.smooth_answers(as_scores=metric == "auroc")) is not None:
        smooth = _by_target(smooth, test, metric)
        subsets |= {f"smooth {name}": Subset(members[name], answers=smooth) for name in ("all", "clean", "unseen")}

    truth, given = (_by_target(values, test, metric) for values in (test.truth, answers.values))
    scores = estimate(metric, truth, given, subsets, settings.n_boot, settings.seed)
    undefined = Estimate(np.array([np.nan]), 0)
    by_corpus = {part: scores[part].as_json() for part in ("seen", "unseen")} | _inflations(scores, "unseen")
    return {
        **{part: scores[part].as_json() for part in ("all", "leaked", "clean")},
        **_inflations(scores, "clean"),
        "inflation_balanced": (scores["all"] - scores.get("balanced", undefined)).as_json(),
        "bands": [{"low": low, "high": high, **_detail(scores[str((low, high))])} for low, high in BANDS],
        "by_reason": {reason: _detail(scores[reason]) for reason in REASONS if scores[reason].n},
        "by_corpus": by_corpus if frame["seen"].count() else None,
        "notes": list(answers.notes),
    }


def _inflations(scores: Mapping[str, Estimate], part: str) -> Json:
    """The score on all items less that on a part of them, and the same beyond the smooth model's gap."""
    inflation = scores["all"] - scores[part]
    control = scores["smooth all"] - scores[f"smooth {part}"] if "smooth all" in scores else None
    return {"inflation_adjusted": control and inflation.beyond(control).as_json(), "inflation": inflation.as_json()}


def _detail(score: Estimate) -> Json:
    """A handful of items often agree by chance, and their bootstrap would claim certainty."""
    return score.as_json() | ({"ci": None} if score.n < MIN_DETAIL_ITEMS else {})


def _ranks(values: Mapping[str, float | None]) -> dict[str, int | None]:
    """From 1; equal scores share the better rank."""
    known = [value for value in values.values() if value is not None]
    return {
        name: None if value is None else 1 + sum(other > value + 1e-12 for other in known)
        for name, value in values.items()
    }


def _notes(test: AuditedTest) -> list[str]:
    notes = []
    if not test.is_compared:
        notes.append("To score leaked and clean items too, audit with the training split and the overlap checks.")
    elif test.skipped_checks:
        notes.append(f"The audit skipped {', '.join(test.skipped_checks)}, so some leaks may count as clean.")
    if test.is_compared and (unsearched := test.frame["leak"].null_count()):
        notes.append(
            f"{unsearched:,} of the {len(test):,} test items were not searched for homologs, and count as neither "
            "leaked nor clean. Audit with a higher --homology-max-test, or with the built-in search."
        )
    if unlabelled := int((~test.labelled).sum()):
        notes.append(f"{unlabelled:,} of the {len(test):,} test items have no label and are not scored.")
    return notes
