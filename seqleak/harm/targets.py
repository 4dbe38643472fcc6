"""Labels of any kind as columns of numbers: one for each class or label, or one of measurements."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from seqleak.inputs import LabelScheme

MOST_COLUMNS = 128  # rarer classes share columns, and rarer labels are left out
FENCE = 3  # interquartile ranges beyond the quartiles, at which measurements are cut off: Tukey's "far out"


@dataclass(frozen=True)
class Targets:
    scheme: LabelScheme
    commonest: np.ndarray  # class codes, the commonest first
    fences: tuple[float, float] = (-np.inf, np.inf)  # of measurements, or a few large ones would decide everything

    @classmethod
    def of(cls, scheme: LabelScheme, sample: pl.Series) -> "Targets":
        labels = scheme.of(sample)
        if labels.values is not None:
            return cls(scheme, np.zeros(0, int), _fences(labels.values))
        if scheme.kind == "multilabel":
            sizes = np.array([labels.membership(code).sum() for code in range(len(scheme.classes))])
        else:
            sizes = np.bincount(labels.codes[labels.codes >= 0], minlength=len(scheme.classes))
        return cls(scheme, np.argsort(-sizes, kind="stable"))

    @property
    def kind(self) -> str:
        return self.scheme.kind

    @property
    def names(self) -> list[str]:
        """Of the columns; none for measurements."""
        return [self.scheme.classes[code] for code in self.commonest[:MOST_COLUMNS]]

    def __call__(self, known_labels: pl.Series) -> np.ndarray:
        labels = self.scheme.of(known_labels)
        if labels.values is not None:
            return labels.values.clip(*self.fences)[:, None]
        if self.kind == "multilabel":
            return np.stack([labels.membership(code) for code in self.commonest[:MOST_COLUMNS]], axis=1).astype(float)
        column = np.argsort(self.commonest)[labels.codes] % MOST_COLUMNS
        return (column[:, None] == np.arange(len(self.names))).astype(float)


def _fences(values: np.ndarray) -> tuple[float, float]:
    """Where most values are zero their quartiles coincide, so those of the distinct values count too."""
    lower, upper = np.transpose([np.quantile(some, (0.25, 0.75)) for some in (values, np.unique(values))])
    reach = FENCE * (upper - lower)
    return float((lower - reach).min()), float((upper + reach).max())
