"""The columns of the position model, never held for all items: a term is a small table and a code per item."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.position.arguments import as_codes, as_numbers, require_choice
from seqleak.position.columns import GENE_COLUMNS, filled, position_column, position_values, task_kind

SPECS = ("auto", "adjacent", "pair", "gene", "operon_v1", "ppi_v1")
GRID_STEPS = 2048  # a spline is tabulated at this many points from one knot to the next
FEW_VALUES, MAX_CATEGORIES = 10, 200
LONG_TAIL = 10  # times the median distance from the smallest magnitude

Spec = str | Sequence[str]  # a name from SPECS, or the names of columns


@dataclass(frozen=True)
class Term:
    codes: np.ndarray  # one per item; they rise with the value
    table: np.ndarray  # coefficients x codes


@dataclass(frozen=True)
class Design:
    """Coefficients are in this order: intercept, shared terms, scores, then `by_strand` once per strand state."""

    name: str
    shared: tuple[Term, ...]
    by_strand: tuple[Term, ...]
    state: np.ndarray  # uint8: 1 for a pair on one strand; all 0 where no term depends on it
    inverse_penalty: float = 1.0  # scikit-learn's C
    score_by_strand: bool = False
    scores: tuple[np.ndarray, ...] = ()

    def with_scores(self, scores: Sequence[np.ndarray], known: np.ndarray) -> Self:
        """The design with standardised model scores added. Only the items marked `known` may be used with it."""
        columns: list[np.ndarray] = []
        for score in scores:
            column = np.where(known, score, 0)
            column /= np.abs(column).max() or 1  # so that squares neither overflow nor vanish
            column -= column.mean(where=known)
            column /= column.std(where=known) or 1
            columns += [column, column * self.state] if self.score_by_strand else [column]
        return replace(self, scores=tuple(columns))

    @property
    def _parts(self) -> list[Term | np.ndarray]:
        return [*self.shared, *self.scores, *self.by_strand]

    @cached_property
    def _common(self) -> int:
        return 1 + sum(len(term.table) for term in self.shared) + len(self.scores)

    @cached_property
    def _stranded(self) -> int:
        return sum(len(term.table) for term in self.by_strand)

    @property
    def width(self) -> int:
        return self._common + 2 * self._stranded

    @cached_property
    def active(self) -> np.ndarray:
        """Per strand state, the coefficients that bear on its items."""
        own = self._common + np.arange(2 * self._stranded).reshape(2, -1)
        return np.hstack([np.tile(np.arange(self._common), (2, 1)), own])

    def block(self, items: np.ndarray) -> np.ndarray:
        """The active columns of some items, each as a row."""
        block, row = np.empty((self.active.shape[1], len(items))), 1
        block[0] = 1
        for part in self._parts:
            if isinstance(part, Term):  # in any mode but "raise", NumPy writes to `out` without a buffer
                part.table.take(part.codes[items], axis=1, out=block[row : row + len(part.table)], mode="clip")
                row += len(part.table)
            else:
                block[row], row = part[items], row + 1
        return block

    def matrix(self, items: np.ndarray) -> np.ndarray:
        """All columns of some items, without the intercept's."""
        matrix = np.zeros((len(items), self.width))
        for state in (0, 1):
            rows = np.flatnonzero(self.state[items] == state)
            matrix[np.ix_(rows, self.active[state])] = self.block(items[rows]).T
        return matrix[:, 1:]

    def ordinal(self, items: np.ndarray) -> np.ndarray:
        """One column per feature, in the order of its values, which is all that trees need."""
        columns = [*(term.codes for term in self.shared + self.by_strand), *self.scores]
        return np.column_stack([column[items] for column in columns]).astype(np.float64)

    def log_odds(self, items: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """Summed term by term, since a matrix product rounds equal rows differently and would break their ties."""
        odds = np.empty(len(items))
        for state in (0, 1):
            own = self.state[items] == state
            rows, weights = items[own], coefficients[self.active[state]]
            total, weights = np.full(len(rows), weights[0]), weights[1:]
            for part in self._parts:
                if isinstance(part, Term):
                    used, weights = np.split(weights, [len(part.table)])
                    total += (used @ part.table)[part.codes[rows]]
                else:
                    total, weights = total + weights[0] * part[rows], weights[1:]
            odds[own] = total
        return odds


def make_design(features: pl.DataFrame, spec: Spec) -> Design:
    if not isinstance(spec, str):
        if not len(spec):
            raise InputError("The list of position columns is empty.")
        return _unstranded("columns", [_any_column(position_column(features, name)) for name in dict.fromkeys(spec)])
    require_choice("spec", spec, SPECS)
    name = task_kind(features) if spec == "auto" else spec
    if name == "gene":
        present = filled(features, GENE_COLUMNS) or [position_column(features, "directon_pos").name]
        return _unstranded(name, [_any_column(features[column]) for column in present])

    state = position_values(features, "same_strand").astype(np.uint8)
    same_strand = Term(state, np.array([[0.0, 1.0]]))
    gap = position_values(features, "gap").astype(np.float64)
    if name in ("adjacent", "operon_v1"):
        return Design(name, (same_strand,), (_spline(gap.clip(-150, 1500), 12),), state, 10, score_by_strand=True)
    switches = Term(np.digitize(position_values(features, "strand_switches"), (1, 2, 3, 4)).astype(np.uint8), np.eye(5))
    splines = (
        _spline(np.log1p(position_values(features, "genes_apart").clip(0), dtype=np.float64), 10),
        _spline(np.log1p(gap.clip(0, 1e6)), 8),
        _spline(np.log1p(position_values(features, "max_intervening_gap").clip(0), dtype=np.float64), 8),
    )
    return Design(name, (same_strand, switches), splines, state)


def _unstranded(name: str, terms: list[Term]) -> Design:
    return Design(name, tuple(terms), (), np.zeros(len(terms[0].codes), np.uint8))


def _any_column(column: pl.Series) -> Term:
    """Indicators of a few values, else a spline. Missing values, where they are allowed, get an indicator."""
    name = f"The position column {column.name!r}"
    if not column.dtype.is_numeric() and column.dtype != pl.Boolean:
        codes, names = as_codes(column.cast(pl.String).fill_null("") if column.null_count() else column, name)
        if len(names) > MAX_CATEGORIES or (len(names) > FEW_VALUES and _mostly_numbers(names)):
            return _any_column(pl.Series(column.name, as_numbers(column, name)))
        return Term(codes.astype(np.uint16), np.eye(len(names)))
    values = as_numbers(column, name)
    known = np.isfinite(values)
    distinct = np.unique(values[known])
    if len(distinct) <= FEW_VALUES:
        term = Term(np.searchsorted(distinct, values[known]).astype(np.uint16), np.eye(len(distinct)))
    else:
        term = _spline(_shorten_tail(values[known]), 8)
    if known.all():
        return term
    codes = np.full(len(values), term.table.shape[1], np.uint16)
    codes[known] = term.codes
    table = np.pad(term.table, (0, 1))
    table[-1, -1] = 1
    return Term(codes, table)


def _mostly_numbers(names: pl.Series) -> bool:
    """Whether text is a measurement with a slip in it, rather than names such as those of chromosomes."""
    return names.cast(pl.Float64, strict=False).count() > 0.95 * len(names)


def _shorten_tail(values: np.ndarray) -> np.ndarray:
    """Long-tailed values on a log scale that keeps their sign and does not depend on their unit."""
    sizes = np.abs(values)
    unit, median, largest = np.quantile(sizes[sizes > 0], [0.01, 0.5, 1])
    return np.sign(values) * np.log1p(sizes / unit) if largest - unit > LONG_TAIL * (median - unit) else values


def _spline(values: np.ndarray, knot_count: int) -> Term:
    """Cubic B-splines on quantile knots."""
    from sklearn.preprocessing import SplineTransformer

    knots = np.unique(np.quantile(np.sort(values), np.linspace(0, 1, knot_count), overwrite_input=True))
    if len(knots) < 2:
        return Term(np.zeros(len(values), np.uint16), np.zeros((1, 1)))
    steps = np.arange(len(knots)) * GRID_STEPS
    grid = np.interp(np.arange(steps[-1] + 1), steps, knots)[:, None]
    table = SplineTransformer(knots=knots[:, None]).fit_transform(grid)
    return Term(np.rint(np.interp(values, knots, steps)).astype(np.uint16), table.T.copy())
