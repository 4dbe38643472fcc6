"""The scores of a report that need no model, put into words."""

from dataclasses import dataclass

from seqleak.report.render.text import describe, score, shorten
from seqleak.report.schema import Report, Score, interval_of

_METRICS = {"mcc": "MCC", "acc": "accuracy", "f1": "F1", "auroc": "AUROC", "pearson": "Pearson r"}


@dataclass(frozen=True)
class Baseline:
    name: str
    entry: Score
    how: str

    @property
    def metric(self) -> str:
        return _METRICS.get(self.entry.get("metric", ""), describe(self.entry.get("metric")))

    @property
    def value(self) -> str:
        return score(self.entry["value"])

    @property
    def context(self) -> str:
        parts = []
        if interval := interval_of(self.entry):
            parts.append(f"95% interval {score(interval[0])} to {score(interval[1])}")
        if self.entry.get("chance") is not None:
            parts.append(f"chance is {self.entry['chance']:z.3g}")
        return "; ".join(parts)

    @property
    def summary(self) -> str:
        return f"{self.metric} {self.value}" + (f" ({self.context})" if self.context else "")


def baselines(report: Report) -> list[Baseline]:
    """The best rule without a model, then the lookup, where the report has them."""
    found = []
    if best := report.get("best_rule"):
        how = f"A model has to beat this. It is {shorten(best['description'], 300)}, chosen on the test set."
        found.append(Baseline("Best rule without a model", best, how))
    if lookup := report.get("lookup_baseline"):
        how = "Each test item gets the label of its most similar training item."
        found.append(Baseline("Nearest-training lookup", lookup, how))
    return [baseline for baseline in found if baseline.entry.get("value") is not None]
