"""A model's outputs for the test items, and those among them that only their position identifies."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.impact.cells import parsed, vector_columns
from seqleak.impact.classes import Classes
from seqleak.inputs.names import listed


@dataclass(frozen=True)
class Columns:
    """At least one of the first three is given. Rows are in test order."""

    answer: pl.Series | None = None  # labels or numbers, as the values will tell
    score: pl.Series | None = None
    by_class: dict[int, pl.Series] = field(default_factory=dict)  # class number -> its probability or logit
    notes: tuple[str, ...] = ()
    is_assumed: bool = False  # whether `by_class` rests on an order that nothing states


def array_columns(array: np.ndarray, classes: Classes) -> Columns:
    if array.dtype.kind not in "biufUSO" or array.ndim > 2:
        raise InputError(f"It needs a value or a row per test item, but holds {array.dtype} of shape {array.shape}.")
    array = array.astype(float if array.dtype.kind in "bf" else int if array.dtype.kind in "iu" else str)
    columns = [pl.Series(column) for column in array.reshape(len(array), -1).T]
    return with_vectors(unnamed_columns(columns, classes), classes)


def unnamed_columns(columns: list[pl.Series], classes: Classes) -> Columns:
    """One column of answers, or one per class."""
    if len(columns) == 1:
        return Columns(answer=columns[0])
    test, order = classes.test, classes.in_order(len(columns)) if columns else None
    if not order or not (test.kind == "multilabel" or _are_scores(columns)):
        or_per_class = f", or a probability for each of the {len(test.classes):,} classes" if test.classes else ""
        raise InputError(
            f"It is unclear which of its {len(columns):,} columns holds the predictions. "
            f"Give one column{or_per_class}, or name the predictions with --prediction-col."
        )
    names = listed(test.classes[number] for number in order.values())
    note = f"The scores are taken as those of the classes {names}, in this order; see --classes."
    return Columns(by_class={number: columns[output] for output, number in order.items()}, notes=(note,))


def with_vectors(columns: Columns, classes: Classes) -> Columns:
    """Cells such as [0, 1, 1] or [0.2, 0.8] hold a value per class."""
    is_multilabel, vectors = classes.test.kind == "multilabel", []

    def unless_vector(cells: pl.Series | None) -> pl.Series | None:
        vector = None if cells is None else vector_columns(cells)
        if not vector or (is_multilabel and (len(vector) == 1 or _list_classes(vector, classes))):
            return cells
        if len(vector) == 1:
            return vector[0]
        vectors.append(vector)
        return None

    columns = replace(columns, score=unless_vector(columns.score), answer=unless_vector(columns.answer))
    if columns.by_class or not vectors:
        return columns
    scores = unnamed_columns(vectors[0], classes)
    return replace(columns, by_class=scores.by_class, notes=columns.notes + scores.notes)


def _list_classes(vector: list[pl.Series], classes: Classes) -> bool:
    """Whether lists of equal length name classes, as [2, 5] does, rather than hold a value for each."""
    table = np.column_stack(vector)
    are_distinct = (np.diff(np.sort(table), axis=1) > 0).all()
    are_indicators = len(vector) == len(classes.test.classes) and np.isin(table, (0, 1)).all()
    return bool((table == np.floor(table)).all() and are_distinct and not are_indicators)


def _are_scores(columns: list[pl.Series]) -> bool:
    """A column of whole numbers is an id or a label, unless the rows are probabilities."""
    table = np.column_stack([parsed(column).to_numpy() for column in columns])
    return not np.isnan(table).all(0).any() and bool(
        np.allclose(table.sum(1), 1, atol=0.02) or (table != np.floor(table)).any(0).all()
    )
