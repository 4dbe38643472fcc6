"""The terms of the position model. A term's columns are never written out: it is a small table, and a code per item."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from seqleak.position.arguments import require_names
from seqleak.position.columns import numbers_of
from seqleak.position.pieces import Column

GRID_STEPS = 2048  # a spline is tabulated at this many points from one knot to the next
FEW_VALUES, MAX_CATEGORIES = 10, 200
LONG_TAIL = 10  # times the median distance from the smallest magnitude


@dataclass(frozen=True)
class Term:
    values: Column  # codes, which rise with the feature; without a table, numbers that enter linearly
    table: np.ndarray | None = None  # coefficients x codes

    @cached_property
    def width(self) -> int:
        return 1 if self.table is None else len(self.table)

    @cached_property
    def _by_code(self) -> np.ndarray | None:
        """The table with each code's entries side by side, so that looking one up touches memory once."""
        return None if self.table is None else self.table.T.copy()

    def columns(self, values: np.ndarray) -> np.ndarray:
        """Coefficients x items."""
        return values[None] if self._by_code is None else self._by_code.take(values, axis=0).T


def any_term(column: Column, name: str) -> Term:
    """Indicators of a few values, else a spline. Missing values, where they are allowed, get an indicator."""
    subject = f"The position column {name!r}"
    if not column.dtype.is_numeric() and column.dtype != pl.Boolean:
        require_names(column.dtype, subject)
        as_text = column.missing or column.dtype in (pl.Categorical, pl.Enum)
        words = column.map(lambda piece: piece.cast(pl.String).fill_null("")) if as_text else column
        names = words.distinct(MAX_CATEGORIES + 1).sort()
        if len(names) <= FEW_VALUES or (len(names) <= MAX_CATEGORIES and not _mostly_numbers(names)):
            codes = words.map(lambda piece: names.search_sorted(piece).cast(pl.UInt16))
            return Term(codes.stored(), np.eye(len(names)))
    values = numbers_of(column, subject).map_arrays(lambda numbers: np.where(np.isfinite(numbers), numbers, np.nan))
    distinct = values.distinct(FEW_VALUES + 2).drop_nans().sort().to_numpy()
    if len(distinct) <= FEW_VALUES:
        codes = values.map_arrays(lambda numbers: np.digitize(numbers, distinct, True).astype(np.uint16))  # NaN is last
        return Term(codes.stored(), np.eye(len(distinct) + bool(values.missing)))
    return spline(_shorten_tail(values), 8)


def _mostly_numbers(names: pl.Series) -> bool:
    """Whether text is a measurement with a slip in it, rather than names such as those of chromosomes."""
    return names.cast(pl.Float64, strict=False).count() > 0.95 * len(names)


def _shorten_tail(values: Column) -> Column:
    """Long-tailed values on a log scale that keeps their sign and does not depend on their unit."""
    magnitudes = values.map_arrays(lambda numbers: np.where(numbers == 0, np.nan, np.abs(numbers)))
    unit, median, largest = magnitudes.quantiles([0.01, 0.5, 1])
    if largest - unit <= LONG_TAIL * (median - unit):
        return values
    return values.map_arrays(lambda numbers: np.sign(numbers) * np.log1p(np.abs(numbers) / unit))


def spline(values: Column, knot_count: int) -> Term:
    """Cubic B-splines on quantile knots, and an indicator of NaN if there is any."""
    from sklearn.preprocessing import SplineTransformer

    knots = np.unique(values.quantiles(np.linspace(0, 1, knot_count)))
    steps, table = np.arange(len(knots)) * GRID_STEPS, np.zeros((1, 1))
    if len(knots) > 1:
        grid = np.interp(np.arange(steps[-1] + 1), steps, knots)[:, None]
        table = SplineTransformer(knots=knots[:, None]).fit_transform(grid).T.copy()

    def encode(numbers: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(numbers), steps[-1] + 1, np.rint(np.interp(numbers, knots, steps))).astype(np.uint16)

    codes = values.map_arrays(encode).stored()
    if any(codes.each(lambda piece: (piece > steps[-1]).any())):
        table = np.pad(table, (0, 1))
        table[-1, -1] = 1
    return Term(codes, table)


def standardised(score: Column, known: Column) -> Column:
    """With mean 0 and variance 1 over the items marked `known`. The values of the others mean nothing."""
    own = score.where(known)
    # Scaled first, so that squares neither overflow nor vanish.
    scale = max(own.each(lambda piece: np.abs(piece.to_numpy()).max(initial=0))) or 1
    mean = sum(own.each(lambda piece: (piece.to_numpy() / scale).sum())) / len(own)
    variance = sum(own.each(lambda piece: ((piece.to_numpy() / scale - mean) ** 2).sum())) / len(own)
    deviation = np.sqrt(variance) or 1
    return score.map_arrays(lambda values, kept: (np.where(kept, values, 0) / scale - mean) / deviation, known).stored()
