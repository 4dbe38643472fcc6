"""Families and folds of sequences that are in memory. Nothing is written."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import polars as pl

from seqleak.audit.run import open_workspace
from seqleak.cleaning.guards import ruins
from seqleak.cleaning.methods import assign
from seqleak.cleaning.plan import LINK_OPTIONS, Plan
from seqleak.cleaning.refusal import refusal
from seqleak.cleaning.relations import Relations
from seqleak.cleaning.settling import relations_for, settled
from seqleak.cleaning.strata import Strata
from seqleak.core.errors import InputError
from seqleak.core.settings import Settings
from seqleak.inputs import load_task


def groups(sequences: Any, labels: Any = None, **options: Any) -> np.ndarray:
    """A family number for each sequence, in order. Relatives share one, and they count from 0 as they first occur.

    `sequences` is a list, array or series of texts, or a frame or array with a column for each sequence of a pair. With
    `labels`, links that say nothing about them are left alone. The options are those of `split` that say what is
    linked, such as `min_identity=70` or `links="exact,near"`.
    """
    if not (columns := _sequence_columns(sequences)).height:
        return np.zeros(0, np.int64)
    with _related(columns, labels, None, Plan.take_first(_link_options(options)), options) as relations:
        named = relations.groups(relations.spanning).read().to_series().to_numpy()
    _, firsts, numbers = np.unique(named, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[numbers]


def folds(sequences: Any, labels: Any, together: Any, count: int, options: dict[str, Any]) -> np.ndarray:
    """The fold of each sequence, as `split` would give it, or -1 for one that is dropped."""
    cutting: dict[str, Any] = {name: options.pop(name) for name in ("drop_bridges", "force") if name in options}
    plan = Plan.take_first({"k_folds": count, **cutting, **_link_options(options)})
    with _related(_sequence_columns(sequences), labels, together, plan, options) as relations:
        strata = Strata.of(relations.engine, relations.items)
        assignment = assign(relations, strata)
        if ruins(assignment, strata) and not plan.force:
            raise refusal(assignment, strata, None)
        return assignment.part_of.read().to_series().to_numpy().copy()


def _link_options(options: dict[str, Any]) -> dict[str, Any]:
    """They are removed from the options."""
    return {name: options.pop(name) for name in LINK_OPTIONS if name in options}


@contextmanager
def _related(
    columns: pl.DataFrame, labels: Any, together: Any, plan: Plan, options: dict[str, Any]
) -> Iterator[Relations]:
    given = {"_label": labels, "_group": together}
    beside = {name: _per_item(values, len(columns), name[1:]) for name, values in given.items() if values is not None}
    task = load_task(
        data=columns.with_columns(**beside),
        seq_col=columns.columns,
        label_col="_label" if "_label" in beside else "none",
        group_col="_group" if "_group" in beside else None,
        task_type=options.pop("task_type", None),
        split_col="none",
        coords="none",
        unsplit=True,
    )
    with open_workspace(task, Settings.of(**options)) as workspace:
        yield relations_for(workspace, settled(plan, workspace))


def _sequence_columns(sequences: Any) -> pl.DataFrame:
    if isinstance(sequences, str | bytes):
        raise InputError("Give a list of sequences, not one text. `seqleak.split` reads files.")
    if hasattr(sequences, "columns"):
        columns = {str(name): sequences[name] for name in sequences.columns}
    elif len(rows := list(sequences)) and isinstance(rows[0], tuple | list | np.ndarray):
        columns = {f"sequence_{number}": column for number, column in enumerate(zip(*rows, strict=True))}
    else:
        columns = {"sequence": rows}
    return pl.DataFrame([pl.Series(name, list(map(_text, column)), pl.String) for name, column in columns.items()])


def _text(sequence: Any) -> str:
    sequence = getattr(sequence, "seq", sequence)  # of a Biopython record
    if sequence is None or (isinstance(sequence, float) and np.isnan(sequence)):
        return ""
    if isinstance(sequence, int | float | np.number | np.ndarray | list):
        raise InputError("The sequences must be text. In a pipeline, let a first step turn them into features.")
    return sequence.decode() if isinstance(sequence, bytes) else str(sequence)


def _per_item(values: Any, count: int, name: str) -> pl.Series:
    array = np.asarray(values)
    if len(array) != count:
        raise InputError(f"There are {count:,} sequences, but {len(array):,} {name}s.")
    if array.ndim == 2 and array.shape[1] > 1 and np.isin(array, (0, 1)).all():  # a column for each label
        return pl.Series([";".join(f"label_{code}" for code in np.flatnonzero(row)) or "[]" for row in array])
    return pl.Series(array.reshape(count, -1)[:, 0].tolist(), strict=False)
