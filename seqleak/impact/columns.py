"""Which columns of a model's predictions mean what, with their rows in test order."""

import re
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.impact.audited import AuditedTest, label_key
from seqleak.inputs.cells import as_text
from seqleak.inputs.names import listed

_ID = ("id", "item_id", "seq_id", "name")
_TRUTH = ("y_true", "true_label", "true", "truth", "actual", "label", "labels", "target", "class", "y")
_ANSWER = ("prediction", "predictions", "pred", "preds", "predicted", "predicted_label", "pred_label", "y_pred")
_SCORE = ("score", "scores", "probability", "probabilities", "prob", "probs", "proba", "logit", "logits", "y_score")
_OTHER = ("", "unnamed: 0", "index", "row", "split", "sequence", "seq", "chrom", "start", "end", "strand")
_CLASS_PREFIX = re.compile(r"^(probability|proba|prob|score|logit|pred|class|p)[_ ]?", re.IGNORECASE)


@dataclass(frozen=True)
class Columns:
    """At least one of the first three is given."""

    answer: pl.Series | None = None  # labels or numbers, as the values will tell
    score: pl.Series | None = None
    by_class: dict[int, pl.Series] = field(default_factory=dict)  # class number -> its probability or logit
    notes: tuple[str, ...] = ()


def find_columns(rows: pl.DataFrame | np.ndarray, test: AuditedTest) -> Columns:
    return _from_table(rows, test) if isinstance(rows, pl.DataFrame) else _from_array(rows, test)


def parsed(values: pl.Series) -> pl.Series:
    """Floats, and null for whatever is none."""
    return (values if values.dtype.is_numeric() else as_text(values)).cast(pl.Float64, strict=False)


def _from_array(array: np.ndarray, test: AuditedTest) -> Columns:
    if array.dtype.kind not in "biufUSO" or array.ndim > 2:
        raise InputError(f"It needs a value or a row per test item, but holds {array.dtype} of shape {array.shape}.")
    array = array.astype(float if array.dtype.kind in "bf" else int if array.dtype.kind in "iu" else str)
    return _from_unnamed([pl.Series(column) for column in array.reshape(len(array), -1).T], test, ())


def _from_unnamed(columns: list[pl.Series], test: AuditedTest, notes: tuple[str, ...]) -> Columns:
    """One column of answers, or one per class in the report's order."""
    if len(columns) == 1:
        return Columns(answer=columns[0], notes=notes)
    if not columns or len(columns) != len(test.classes) or not (test.kind == "multilabel" or _are_scores(columns)):
        or_per_class = f", or a probability for each of the {len(test.classes):,} classes" if test.classes else ""
        raise InputError(
            f"It is unclear which of its {len(columns):,} columns holds the predictions. "
            f"Give one column, named prediction if there are others{or_per_class}."
        )
    note = f"The columns are taken as the classes {listed(test.classes)}, in this order."
    return Columns(by_class=dict(enumerate(columns)), notes=(*notes, note))


def _are_scores(columns: list[pl.Series]) -> bool:
    """A column of whole numbers is an id or a label, unless the rows are probabilities."""
    table = np.column_stack([parsed(column).to_numpy() for column in columns])
    return bool(np.allclose(table.sum(1), 1, atol=0.02) or (table != np.floor(table)).any(0).all())


def _from_table(table: pl.DataFrame, test: AuditedTest) -> Columns:
    names = {name.strip().lower(): name for name in table.columns}

    def named(choices: tuple[str, ...]) -> str | None:
        return next((names[choice] for choice in choices if choice in names), None)

    truth, answer, score = map(named, (_TRUTH, _ANSWER, _SCORE))
    id_name = named(_ID) or _column_of_ids(table, test)
    rest = [name for key, name in names.items() if key not in _OTHER + _ID]
    rest = [name for name in rest if name not in (id_name, truth, answer, score) and not _counts_rows(table, name)]
    table, notes = _in_test_order(table, id_name, test)
    by_class = {number: table[name] for name in rest if (number := _class_of(name, test)) is not None}
    if not (answer or score or rest):
        answer, truth = truth, None
    if truth:
        _check_labels(table[truth], test)
    if score and not answer and table[score].dtype in (pl.List, pl.Array):
        lists = table[score].cast(pl.List(pl.String))
        width = table.select(lists.list.len().max()).item() or 0
        return _from_unnamed([lists.list.get(place, null_on_oob=True) for place in range(width)], test, notes)
    if answer or score or by_class:
        return Columns(table[answer] if answer else None, table[score] if score else None, by_class, notes)
    return _from_unnamed([table[name] for name in rest], test, notes)


def _column_of_ids(table: pl.DataFrame, test: AuditedTest) -> str | None:
    """The first column, under whatever name, if it holds the test ids."""
    is_ids = table.width > 1 and as_text(table.to_series()).sort().equals(test.frame["item_id"].sort())
    return table.columns[0] if is_ids else None


def _counts_rows(table: pl.DataFrame, name: str) -> bool:
    """Whether it is the index that data frames are often saved with."""
    if table.width == 1 or name != table.columns[0]:
        return False
    numbers = parsed(table[name]).to_numpy()
    return numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


def _class_of(column: str, test: AuditedTest) -> int | None:
    spellings = (column, _CLASS_PREFIX.sub("", column.strip()))
    return next((test.class_numbers[key] for key in map(label_key, spellings) if key in test.class_numbers), None)


def _in_test_order(table: pl.DataFrame, id_name: str | None, test: AuditedTest) -> tuple[pl.DataFrame, tuple[str, ...]]:
    if id_name is None:
        return table, ()
    ours, theirs = as_text(test.frame["item_id"]), as_text(table[id_name])
    if ours.equals(theirs):
        return table, ()
    if ours.is_duplicated().any() or theirs.is_duplicated().any():
        return table, ("Ids repeat, so the rows are taken in test order, although their ids differ from the test's.",)
    rows = ours.replace_strict(theirs, range(len(theirs)), default=None, return_dtype=pl.Int64)
    if not rows.null_count():
        return table[rows], ()
    if not test.has_ids:
        return table, ("The audited task has no ids, so the rows are taken in test order.",)
    missing, unknown = ours.filter(rows.is_null()), theirs.filter(~theirs.is_in(ours.implode()).fill_null(False))
    raise InputError(
        f"It lacks {len(missing):,} of the test ids, such as {missing[0]!r}, and has others, such as {unknown[0]!r}. "
        f"If its rows are in test order, remove the column {id_name}."
    )


def _check_labels(given: pl.Series, test: AuditedTest) -> None:
    """A column of true labels shows whether the rows line up with the test items."""
    if test.kind != "classification":
        return
    codes = test.codes(given)
    if (codes < 0).all():  # another coding of the labels says nothing about the order
        return
    if wrong := int(((codes != test.truth) & test.labelled).sum()):
        raise InputError(
            f"Its column {given.name} differs from the test labels in {wrong:,} of {len(test):,} rows. Put the rows in "
            "test order or give them ids; if that column holds the predictions, name it prediction."
        )
