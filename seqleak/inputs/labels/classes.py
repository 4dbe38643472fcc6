"""Naming and ordering classes, and the limit on their number."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Protocol

import polars as pl

from seqleak.core.errors import InputError

MAX_CLASSES = 10_000
MAX_SPELLINGS = 4 * (MAX_CLASSES + 1)  # a class has few spellings
NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")
_TRUTHS = {"true": "1", "false": "0"}
TOO_MANY = (
    f"there are more classes than the limit of {MAX_CLASSES:,}. "
    "Name another column with --label-col, or give --task-type regression if the labels are measurements."
)


class Labelled(Protocol):
    @property
    def task_type(self) -> str: ...

    @property
    def label_origin(self) -> str: ...


class ClassCounter:
    """Counts the labels that can only be class names as they stream past, to refuse too many before the end."""

    def __init__(self, task_type: str, label_origin: str) -> None:
        self._counting, self._origin = task_type in ("auto", "classification"), label_origin
        self._names: set[str] = set()

    def add(self, raw: pl.Series) -> None:
        if self._counting:
            words = raw.filter(raw.str.contains(r"^[^0-9+.\[-][^;,]*$")).unique()
            self._names.update(words.str.to_lowercase())
            if len(self._names) > MAX_CLASSES:
                raise InputError(f"{self._origin}: {TOO_MANY}")


def class_names(spellings: Mapping[str, int], notes: list[str]) -> dict[str, str]:
    """Each spelling's class: numbers by value, words whatever their case, under the commonest spelling."""
    alike = defaultdict(list)
    for spelling in sorted(spellings, key=lambda spelling: (-spellings[spelling], spelling)):
        alike[_plain_number(spelling) or spelling.casefold()].append(spelling)
    if alike.keys() & _TRUTHS and alike.keys() & _TRUTHS.values():
        notes.append("The labels true and false are read as 1 and 0, which other items have.")
        for word in alike.keys() & _TRUTHS:
            alike[_TRUTHS[word]] = [_TRUTHS[word], *alike[_TRUTHS[word]], *alike.pop(word)]
    if len(alike) > MAX_CLASSES:
        raise InputError(TOO_MANY)
    names: dict[str, str] = {}
    for first, *others in sorted(alike.values()):
        number = _plain_number(first)
        names |= dict.fromkeys([first, *others], number or first)
        if others and not number:
            notes.append(f"The labels {', '.join(map(repr, [first, *others]))} are read as one class.")
    return names


def in_order(names: Iterable[str]) -> tuple[str, ...]:
    distinct = sorted(set(names))
    return tuple(sorted(distinct, key=float) if all(map(_plain_number, distinct)) else distinct)


def _plain_number(spelling: str) -> str | None:
    spelling = unicodedata.normalize("NFKC", spelling)  # full-width digits
    if re.fullmatch(r"[+-]?[0-9]{1,30}", spelling):
        return str(int(spelling))
    if not NUMBER.fullmatch(spelling) or not math.isfinite(value := float(spelling)):
        return None
    return str(int(value)) if value.is_integer() and abs(value) < 1e15 else repr(value)
