"""From labels as they were written to classes, sets of classes or numbers.

Every decision is made on the distinct values and their counts, so row order plays no part.
"""

import math
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.core.settings import DEV, SPLITS, TEST, TRAIN
from seqleak.inputs.cells import NO_NUMBER

TASK_TYPES = ("auto", "classification", "multilabel", "regression")
MAX_CLASSES = 10_000
FEW_FRACTIONS, FEW_INTEGERS = 10, 20  # up to this many distinct numbers are classes
ITEMS_PER_CODE = 10  # more integers than that are classes when they count from 0 or 1 and each has this many items
_TOO_MANY = (
    f"there are more classes than the limit of {MAX_CLASSES:,}. "
    "Name another column with --label-col, or give --task-type regression if the labels are measurements."
)
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")


class _Labelled(Protocol):
    @property
    def task_type(self) -> str: ...

    @property
    def label_origin(self) -> str: ...


@dataclass(frozen=True)
class Labels:
    kind: str  # "classification", "multilabel", "regression" or "none"
    classes: tuple[str, ...]
    codes: np.ndarray  # int32 index into classes; -1 where unknown, and for every kind but classification
    values: np.ndarray | None  # float64, NaN where unknown; regression only
    known: np.ndarray
    text: pl.Series  # one spelling per label, null where unknown
    hidden: bool = False  # whether the test labels are withheld
    notes: tuple[str, ...] = ()
    # Multi-label only: per item, its set's number; per class, the numbers of the sets that hold it.
    _sets: np.ndarray | None = field(default=None, repr=False)
    _holders: tuple[list[int], ...] = field(default=(), repr=False)

    def membership(self, class_index: int) -> np.ndarray:
        """Per item: whether it has this class."""
        return self.codes == class_index if self._sets is None else np.isin(self._sets, self._holders[class_index])


def read_labels(raw: pl.Series, split: np.ndarray, task: _Labelled) -> Labels:
    """Interpret the label column of a task's batches."""
    try:
        return _interpret(raw, split, task.task_type)
    except InputError as error:
        raise InputError(f"{task.label_origin}: {error}") from None


class ClassCounter:
    """Counts the labels that can only be class names as they stream past, to refuse too many before the end."""

    def __init__(self, task: _Labelled) -> None:
        self._task = task
        self._names: set[str] = set()

    def add(self, raw: pl.Series) -> None:
        if self._task.task_type in ("auto", "classification"):
            words = raw.filter(raw.str.contains(r"^[^0-9+.\[-][^;,]*$")).unique()
            self._names.update(words.str.to_lowercase())
            if len(self._names) > MAX_CLASSES:
                raise InputError(f"{self._task.label_origin}: {_TOO_MANY}")


def _interpret(raw: pl.Series, split: np.ndarray, task_type: str) -> Labels:
    notes: list[str] = []
    text, hidden = _without_placeholders(raw.cast(pl.String).str.strip_chars().alias("label"), split, notes)
    if not (text.str.len_bytes() > 0).any():
        return _without_classes("none", None, text.clear(len(text)), hidden, notes)
    if (values := _regression_values(text, task_type, notes)) is not None:
        return _without_classes("regression", values.to_numpy(), values.cast(pl.String), hidden, notes)
    listed = text.str.contains("[;,]").any() or text.str.contains(r"^\[.*\]$").all()
    if task_type == "multilabel" or (task_type == "auto" and listed):
        return _multilabel(text, task_type, hidden, notes)
    return _classification(text, hidden, notes)


def _without_placeholders(text: pl.Series, split: np.ndarray, notes: list[str]) -> tuple[pl.Series, bool]:
    """Blank the labels of a held-out split that only has a stand-in for them."""
    minus_one = (text.cast(pl.Float64, strict=False) == -1).fill_null(False).to_numpy()
    empty = (text.fill_null("") == "").to_numpy()
    if empty.all():
        return text, False
    blank = empty if minus_one[split == TRAIN].any() else empty | minus_one
    withheld = [part for part in (DEV, TEST) if (split == part).any() and blank[split == part].all()]
    notes += [f"The {SPLITS[part]} labels are hidden: all are empty or -1." for part in withheld]
    unknown = np.isin(split, withheld)
    if missing := int((text.is_null().to_numpy() & ~unknown).sum()):
        notes.append(f"{missing:,} of {len(text):,} items have no label.")
    return text.set(pl.Series(unknown), None), TEST in withheld


def _without_classes(kind: str, values: np.ndarray | None, text: pl.Series, hidden: bool, notes: list[str]) -> Labels:
    codes = np.full(len(text), -1, np.int32)
    return Labels(kind, (), codes, values, text.is_not_null().to_numpy(), text, hidden, tuple(notes))


def _regression_values(text: pl.Series, task_type: str, notes: list[str]) -> pl.Series | None:
    """The labels as numbers, if that is what they are."""
    if task_type in ("classification", "multilabel"):
        return None
    spelled = text.str.replace(",", ".", literal=True) if task_type == "regression" else text
    numbers = spelled.cast(pl.Float64, strict=False)
    unreadable = text.filter(numbers.is_null()).drop_nulls()
    words = unreadable.filter(~unreadable.str.to_lowercase().is_in(NO_NUMBER))
    numbers = numbers.set(~numbers.is_finite().fill_null(True), None)
    if task_type == "auto" and (len(words) > numbers.count() or not _measured(numbers.drop_nulls(), notes)):
        return None
    if len(words):
        raise InputError(
            f"the labels are read as numbers, but {words.min()!r} is not one. "
            "Correct it, or give --task-type classification if the labels are classes."
        )
    if lost := text.count() - numbers.count():
        notes.append(f"{lost:,} labels are no finite number and count as unknown.")
    return numbers


def _measured(numbers: pl.Series, notes: list[str]) -> bool:
    """Whether numbers are measurements rather than the codes of classes."""
    distinct = numbers.unique().sort()
    if (distinct != distinct.floor()).any():
        return len(distinct) > FEW_FRACTIONS
    if len(distinct) <= FEW_INTEGERS:
        return False
    counted = distinct[0] in (0, 1) and distinct[-1] - distinct[0] == len(distinct) - 1
    codes = counted and len(numbers) >= ITEMS_PER_CODE * len(distinct)
    reading, other = ("classes", "regression") if codes else ("measurements", "classification")
    notes.append(f"The {len(distinct):,} distinct integer labels are read as {reading}; see --task-type {other}.")
    return not codes


def _classification(text: pl.Series, hidden: bool, notes: list[str]) -> Labels:
    text = text.replace("", None)
    _check_class_count(text.drop_nulls().n_unique() // 4)  # before any Python loop; a class has few spellings
    names = _class_names(Counter(dict(text.drop_nulls().value_counts().iter_rows())), notes)
    classes = _in_order(set(names.values()))
    text = text.replace_strict(names, default=None, return_dtype=pl.String)
    codes = text.cast(pl.Enum(classes)).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
    _note_words_among_numbers(classes, codes[codes >= 0], notes)
    return Labels("classification", classes, codes, None, codes >= 0, text, hidden, tuple(notes))


def _note_words_among_numbers(classes: tuple[str, ...], codes: np.ndarray, notes: list[str]) -> None:
    """A cell such as NaN or #DIV/0! is more often a slip than a class."""
    names = pl.Series(classes, dtype=pl.String)
    is_word = ~names.cast(pl.Float64, strict=False).is_finite().fill_null(False).to_numpy()
    if 0 < (count := np.count_nonzero(is_word[codes])) < len(codes) / 10:
        words = ", ".join(repr(word[:30]) for word in names.filter(is_word)[:3])
        notes.append(f"Most labels are numbers, but {count:,} of them, such as {words}, are read as class names.")


def _multilabel(text: pl.Series, task_type: str, hidden: bool, notes: list[str]) -> Labels:
    counts: dict[str, int] = dict(text.drop_nulls().value_counts().sort("label").iter_rows())
    decimal = all(re.fullmatch(r"-?[0-9]+(,[0-9]+([eE][+-]?[0-9]+)?)?", label) for label in counts)
    if task_type == "auto" and decimal and len(counts) > FEW_FRACTIONS:
        raise InputError(
            f"a label such as {max(counts, key=len)!r} may be a number with a decimal comma or a list of classes. "
            "Give --task-type regression or --task-type multilabel."
        )
    lists = {label: _entries(label) for label in counts}
    if _are_indicators(list(lists.values())):
        notes.append("Each label is a row of 0 and 1; the classes are its positions, from 0.")
        lists = {label: [str(i) for i, bit in enumerate(bits) if float(bit)] for label, bits in lists.items()}
    if task_type == "auto" and all(len(entries) == 1 for entries in lists.values()):
        single = {label: entries[0] for label, entries in lists.items()}
        return _classification(text.replace_strict(single, default=None, return_dtype=pl.String), hidden, notes)

    if task_type == "auto":
        notes.append(f"Labels such as {max(counts, key=len)[:60]!r} are read as lists of classes; see --task-type.")
    spellings: Counter[str] = Counter()
    for label, entries in lists.items():
        spellings.update(dict.fromkeys(entries, counts[label]))
    if sum("." in entry and bool(_NUMBER.fullmatch(entry)) for entry in spellings) > FEW_INTEGERS:
        raise InputError(
            "each label is a list of measurements. Give one of them with --label-col, or --label-col none."
        )
    names = _class_names(spellings, notes)
    classes = _in_order(set(names.values()))
    index = {name: number for number, name in enumerate(classes)}
    holders: tuple[list[int], ...] = tuple([] for _ in classes)
    joined = []
    for number, entries in enumerate(lists.values()):
        members = sorted({index[names[entry]] for entry in entries})
        joined.append(";".join(classes[member] for member in members))
        for member in members:
            holders[member].append(number)
    sets = text.replace_strict(list(lists), range(len(lists)), default=None, return_dtype=pl.Int32)
    numbers, codes = sets.fill_null(-1).to_numpy(), np.full(len(text), -1, np.int32)
    text = pl.Series("label", joined).gather(sets)
    return Labels("multilabel", classes, codes, None, numbers >= 0, text, hidden, tuple(notes), numbers, holders)


def _entries(label: str) -> list[str]:
    """The entries of `a;b`, `a, b`, or a list as Python or NumPy prints it."""
    bracketed = label.startswith("[") and label.endswith("]")
    inner = label[1:-1] if bracketed else label
    parts = inner.split() if bracketed and re.fullmatch(r"[-0-9.\s]*", inner) else re.split("[;,]", inner)
    return [entry for part in parts if (entry := part.strip(" \t'\""))]


def _are_indicators(lists: list[list[str]]) -> bool:
    bits = {entry for entries in lists for entry in entries} <= {"0", "1", "0.0", "1.0", "0.", "1."}
    return bits and len({len(entries) for entries in lists}) == 1 and len(lists[0]) > 1


def _class_names(spellings: Counter[str], notes: list[str]) -> dict[str, str]:
    """Each spelling's class: numbers by value, words whatever their case, under the commonest spelling."""
    alike = defaultdict(list)
    for spelling in sorted(spellings, key=lambda spelling: (-spellings[spelling], spelling)):
        alike[_plain_number(spelling) or spelling.casefold()].append(spelling)
    _check_class_count(len(alike))
    names: dict[str, str] = {}
    for first, *others in sorted(alike.values()):
        number = _plain_number(first)
        names |= dict.fromkeys([first, *others], number or first)
        if others and not number:
            notes.append(f"The labels {', '.join(map(repr, [first, *others]))} are read as one class.")
    return names


def _plain_number(spelling: str) -> str | None:
    if re.fullmatch(r"[+-]?[0-9]{1,30}", spelling):
        return str(int(spelling))
    if not _NUMBER.fullmatch(spelling) or not math.isfinite(value := float(spelling)):
        return None
    return str(int(value)) if value.is_integer() and abs(value) < 1e15 else repr(value)


def _in_order(names: set[str]) -> tuple[str, ...]:
    return tuple(sorted(sorted(names), key=float) if all(map(_plain_number, names)) else sorted(names))


def _check_class_count(count: int) -> None:
    if count > MAX_CLASSES:
        raise InputError(_TOO_MANY)
