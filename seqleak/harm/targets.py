"""Labels of any kind as columns of numbers: one for each class or label, or one of measurements."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from seqleak.inputs import LabelScheme

MOST_COLUMNS = 128  # rarer classes share columns, and rarer labels are left out


@dataclass(frozen=True)
class Targets:
    scheme: LabelScheme
    commonest: np.ndarray  # class codes, the commonest first

    @classmethod
    def of(cls, scheme: LabelScheme, sample: pl.Series) -> "Targets":
        labels = scheme.of(sample)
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
            return labels.values[:, None]
        if self.kind == "multilabel":
            return np.stack([labels.membership(code) for code in self.commonest[:MOST_COLUMNS]], axis=1).astype(float)
        column = np.argsort(self.commonest)[labels.codes] % MOST_COLUMNS
        return (column[:, None] == np.arange(len(self.names))).astype(float)
