"""The design matrix of the position model: which terms a task gets, and their columns for a few items at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.position.arguments import require_choice
from seqleak.position.columns import GENE_COLUMNS, filled, position_column, position_values, task_kind
from seqleak.position.model.terms import Term, any_term, spline, standardised
from seqleak.position.pieces import Column, Columns, whole_columns
from seqleak.position.scratch import Scratch

SPECS = ("auto", "adjacent", "pair", "gene", "operon_v1", "ppi_v1")

Spec = str | Sequence[str]  # a name from SPECS, or the names of columns


@dataclass(frozen=True)
class Design:
    """Coefficients are in this order: intercept, shared terms, scores, then `by_strand` once per strand state."""

    name: str
    shared: tuple[Term, ...]
    by_strand: tuple[Term, ...]
    state: Column  # UInt8: 1 for a pair on one strand; all 0 where no term depends on it
    inverse_penalty: float = 1.0  # scikit-learn's C
    score_by_strand: bool = False
    scores: tuple[Term, ...] = ()

    def with_scores(self, scores: Sequence[Column], known: Column) -> Self:
        """The design with standardised model scores added. Only the items marked `known` may be used with it."""
        columns: list[Column] = []
        for column in (standardised(score, known) for score in scores):
            columns += [column, column.map_arrays(np.multiply, self.state)] if self.score_by_strand else [column]
        return replace(self, scores=tuple(map(Term, columns)))

    @property
    def terms(self) -> list[Term]:
        return [*self.shared, *self.scores, *self.by_strand]

    @cached_property
    def active(self) -> np.ndarray:
        """Per strand state, the coefficients that bear on its items."""
        stranded = sum(term.width for term in self.by_strand)
        common = self.width - 2 * stranded
        return np.hstack([np.tile(np.arange(common), (2, 1)), common + np.arange(2 * stranded).reshape(2, -1)])

    @cached_property
    def width(self) -> int:
        return 1 + sum(term.width for term in (*self.terms, *self.by_strand))

    def piece(self, number: int) -> "Matrix":
        return Matrix(self, self.state.array(number), [term.values.array(number) for term in self.terms])


@dataclass(frozen=True)
class Matrix:
    """The rows of a design for some items, in memory."""

    design: Design
    state: np.ndarray
    values: Sequence[np.ndarray]  # of each term

    def block(self, items: np.ndarray) -> np.ndarray:
        """The active columns of some items, each as a row."""
        block, row = np.empty((self.design.active.shape[1], len(items))), 1
        block[0] = 1
        for term, values in zip(self.design.terms, self.values, strict=True):
            block[row : row + term.width] = term.columns(values[items])
            row += term.width
        return block

    def dense(self, items: np.ndarray) -> np.ndarray:
        """All columns of some items, without the intercept's."""
        matrix = np.zeros((len(items), self.design.width))
        for state in (0, 1):
            rows = np.flatnonzero(self.state[items] == state)
            matrix[np.ix_(rows, self.design.active[state])] = self.block(items[rows]).T
        return matrix[:, 1:]

    def ordinal(self, items: np.ndarray) -> np.ndarray:
        """One column per feature, in the order of its values, which is all that trees need. Scores come last."""
        columns = sorted(zip(self.design.terms, self.values, strict=True), key=lambda pair: pair[0].table is None)
        return np.column_stack([values[items] for _, values in columns]).astype(np.float64)

    def log_odds(self, items: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """Summed term by term, since a matrix product rounds equal rows differently and would break their ties."""
        odds = np.empty(len(items))
        for state in (0, 1):
            own = self.state[items] == state
            rows, weights = items[own], coefficients[self.design.active[state]]
            total, weights = np.full(len(rows), weights[0]), weights[1:]
            for term, values in zip(self.design.terms, self.values, strict=True):
                used, weights = np.split(weights, [term.width])
                total += used[0] * values[rows] if term.table is None else (used @ term.table)[values[rows]]
            odds[own] = total
        return odds


def make_design(features: Columns | pl.DataFrame, spec: Spec) -> Design:
    """A frame becomes a design of one piece."""
    columns = whole_columns(features, Scratch()) if isinstance(features, pl.DataFrame) else features
    if not isinstance(spec, str):
        if not len(spec):
            raise InputError("The list of position columns is empty.")
        return _unstranded("columns", [any_term(position_column(columns, name), name) for name in dict.fromkeys(spec)])
    require_choice("spec", spec, SPECS)
    name = task_kind(columns) if spec == "auto" else spec
    if name != "gene":
        return _of_pairs(name, columns)
    if not (present := filled(columns, GENE_COLUMNS)):
        position_column(columns, "directon_pos")  # raises, with one of the features as an example
    return _unstranded(name, [any_term(columns[column], column) for column in present])


def _of_pairs(name: str, features: Columns) -> Design:
    def feature(column: str, transform: Callable[[np.ndarray], np.ndarray]) -> Column:
        return position_values(features, column).map_arrays(lambda values: transform(values.astype(np.float64)))

    def log_spline(column: str, knot_count: int, most: float = np.inf) -> Term:
        return spline(feature(column, lambda values: np.log1p(values.clip(0, most))), knot_count)

    state = position_values(features, "same_strand").map(lambda same: same.cast(pl.UInt8)).stored()
    same_strand = Term(state, np.array([[0.0, 1.0]]))
    if name in ("adjacent", "operon_v1"):
        gap = spline(feature("gap", lambda gaps: gaps.clip(-150, 1500)), 12)
        return Design(name, (same_strand,), (gap,), state, 10, score_by_strand=True)
    gap = log_spline("gap", 8, 1e6)
    switches = feature("strand_switches", lambda counts: np.digitize(counts, (1, 2, 3, 4)).astype(np.uint8))
    splines = (log_spline("genes_apart", 10), gap, log_spline("max_intervening_gap", 8))
    return Design(name, (same_strand, Term(switches.stored(), np.eye(5))), splines, state)


def _unstranded(name: str, terms: list[Term]) -> Design:
    lengths = terms[0].values.lengths
    return Design(name, tuple(terms), (), terms[0].values.derived(lambda number: np.zeros(lengths[number], np.uint8)))
