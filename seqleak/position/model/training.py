"""What the fits of one position model learn from: a design, and each item's label and fold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from seqleak.position.model.design import Design, Matrix
from seqleak.position.model.folds import UNUSED, Folds
from seqleak.position.pieces import Column


class Examples(NamedTuple):
    """Some of the items, in memory."""

    matrix: Matrix
    positive: np.ndarray
    fold: np.ndarray

    def training(self, fit: int) -> np.ndarray:
        return np.flatnonzero((self.fold != fit) & (self.fold != UNUSED))


@dataclass(frozen=True)
class TrainingSet:
    """`fold` and `folds` mean what `fold` and `count` do in Folds."""

    design: Design
    positive: Column
    fold: Column
    folds: int
    row: Column | None = None  # the order of the items, where the pieces do not follow it

    @classmethod
    def whole(cls, design: Design, positive: np.ndarray, folds: Folds) -> Self:
        """For a design of one piece."""
        return cls(
            design, design.state.derived(lambda _: positive), design.state.derived(lambda _: folds.fold), folds.count
        )

    def keeping(self, kept: Column) -> Self:
        if kept.true_count == len(kept):
            return self
        return replace(self, fold=self.fold.map_arrays(lambda fold, keep: np.where(keep, fold, UNUSED), kept))

    def with_scores(self, scores: Sequence[Column], known: Column) -> Self:
        """With models' scores as features, and without the items that lack one."""
        return replace(self.keeping(known), design=self.design.with_scores(scores, known))

    @cached_property
    def class_counts(self) -> np.ndarray:
        """Folds x (negatives, positives). The last row is for the items that are only trained on."""
        cell = self.fold.map_arrays(lambda fold, label: 2 * (fold.astype(np.intp) - UNUSED) + label, self.positive)
        counts = np.sum(list(cell.each(lambda cells: np.bincount(cells, minlength=2 * self.folds + 4))), axis=0)
        return counts.reshape(-1, 2)[1:]

    def trained_on(self, fit: int) -> np.ndarray:
        """How many negatives and positives a fit learns from."""
        return self.class_counts.sum(axis=0) - self.class_counts[fit]

    def piece(self, number: int) -> Examples:
        return Examples(self.design.piece(number), self.positive.array(number), self.fold.array(number))

    def gather(self, choose: Callable[[Examples], np.ndarray | slice] = lambda _: slice(None)) -> Examples:
        """The items that are chosen from each piece in turn, in memory together and in their own order."""
        parts = []
        for number in self.fold.numbers:
            piece = self.piece(number)
            chosen = choose(piece)
            columns = (piece.positive, piece.fold, piece.matrix.state, *piece.matrix.values)
            parts.append(
                [column[chosen] for column in (*columns, *([self.row.array(number)] if self.row is not None else []))]
            )
        joined = [np.concatenate(column) for column in zip(*parts, strict=True)]
        order = np.argsort(joined.pop(), kind="stable") if self.row is not None else slice(None)
        positive, fold, state, *values = (column[order] for column in joined)
        return Examples(Matrix(self.design, state, values), positive, fold)
