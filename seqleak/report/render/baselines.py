"""The scores of a report that need no model, put into words."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from seqleak.report.render.text import brief, describe, shorten
from seqleak.report.schema import Score, interval_of

_METRICS = {"mcc": "MCC", "acc": "accuracy", "f1": "macro-F1", "auroc": "AUROC", "pearson": "Pearson r"}


def metric_name(metric: str | None) -> str:
    return _METRICS.get(metric or "", describe(metric))


@dataclass(frozen=True)
class Baseline:
    name: str
    entry: Score
    how: str
    zero: str = "chance"  # what the left end of its scale stands for

    @property
    def metric(self) -> str:
        return metric_name(self.entry.get("metric"))

    @property
    def value(self) -> str:
        return brief(self.entry["value"])

    @property
    def context(self) -> str:
        parts = []
        if interval := interval_of(self.entry):
            parts.append(f"95% interval {brief(interval[0])} to {brief(interval[1])}")
        if self.entry.get("chance") is not None:
            parts.append(f"chance is {self.entry['chance']:z.2g}")
        return "; ".join(parts)

    @property
    def summary(self) -> str:
        return f"{self.metric} {self.value}" + (f" ({self.context})" if self.context else "")


def baselines(document: Mapping[str, Any]) -> list[Baseline]:
    """The best rule, the worth of the overlap and the lookup, where a report or an impact has them."""
    return list(filter(None, (best_rule(document), overlap_worth(document), lookup(document))))


def best_rule(document: Mapping[str, Any]) -> Baseline | None:
    if not (best := _measured(document, "best_rule")):
        return None
    rule = shorten(best.get("description") or best["family"], 300)
    return Baseline(
        "Best rule without a model", best, f"A model has to beat this. It is {rule}, chosen on the test set."
    )


def overlap_worth(document: Mapping[str, Any]) -> Baseline | None:
    if not (worth := _measured(document, "overlap_worth")):
        return None
    how = "What the labels of relatives in the training data add to a smooth model, which cannot memorise"
    how += "." if worth.get("smooth") is None else f" and scores {brief(worth['smooth'])} alone."
    return Baseline("Worth of the overlap", worth, how, "nothing")


def lookup(document: Mapping[str, Any]) -> Baseline | None:
    entry = _measured(document, "lookup_baseline")
    how = "Each test item gets the label of its most similar training item. If it has none, it gets the usual label."
    return Baseline("Nearest-training lookup", entry, how) if entry else None


def _measured(document: Mapping[str, Any], key: str) -> Any:
    entry = document.get(key)
    return entry if entry and entry.get("value") is not None else None
