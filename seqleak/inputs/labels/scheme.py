"""What a task's labels mean, and any batch of them in that meaning."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl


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
    # Multi-label only: per item, its set's number; per class, the numbers of the sets that have it.
    _sets: np.ndarray | None = field(default=None, repr=False)
    _sets_of_class: tuple[np.ndarray, ...] = field(default=(), repr=False)

    def membership(self, class_index: int, among: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Per item, or for some of them: whether it has this class."""
        if self._sets is None:
            return self.codes[among] == class_index
        has_class = np.zeros(len(self._sets) + 1, bool)  # the last is for -1, no label
        has_class[self._sets_of_class[class_index]] = True
        return has_class[self._sets[among]]


@dataclass(frozen=True)
class LabelScheme:
    """Its size depends on the classes alone, never on the items."""

    kind: str
    classes: tuple[str, ...] = ()
    hidden: bool = False
    notes: tuple[str, ...] = ()
    withheld_splits: tuple[int, ...] = ()  # their labels are placeholders
    class_of_spelling: Mapping[str, str] = field(default_factory=dict, repr=False)
    written_as: str = "value"  # or "list" of classes, or "indicators": a 0 or 1 for each class
    decimal_commas: bool = False

    def apply(self, raw: pl.Series, split: np.ndarray) -> Labels:
        """The labels of a batch, from its columns `label` and `split`."""
        text = raw.cast(pl.String).str.strip_chars().alias("label")
        if self.withheld_splits:
            text = text.set(pl.Series(np.isin(split, self.withheld_splits)), None)
        if self.kind == "none":
            return self.of(text.clear(len(text)))
        if self.kind == "regression":
            numbers = as_floats(text, self.decimal_commas)
            numbers = numbers.set(~numbers.is_finite().fill_null(True), None)
            return self._labels(numbers.cast(pl.String), values=numbers.to_numpy())
        if self.written_as == "value":
            return self.of(text.replace_strict(self.class_of_spelling, default=None, return_dtype=pl.String))
        distinct = text.drop_nulls().unique()
        return self.of(text.replace_strict(distinct, self._joined(distinct), default=None, return_dtype=pl.String))

    def of(self, text: pl.Series) -> Labels:
        """The labels of any items, from their `Labels.text`."""
        text = text.cast(pl.String).alias("label")
        if self.kind == "regression":
            return self._labels(text, values=text.cast(pl.Float64).to_numpy())
        if self.kind == "classification":
            return self._labels(text, codes=self._codes(text))
        if self.kind == "none":
            return self._labels(text)
        distinct = text.drop_nulls().unique()
        numbers = pl.int_range(len(distinct), dtype=pl.Int32, eager=True)
        sets = text.replace_strict(distinct, numbers, default=None, return_dtype=pl.Int32).fill_null(-1).to_numpy()
        members = pl.DataFrame({"set": numbers, "name": distinct.str.split(";")}).explode("name")
        members = members.filter(pl.col("name") != "")
        codes = self._codes(members["name"])
        ends = np.cumsum(np.bincount(codes, minlength=len(self.classes)))
        by_class = tuple(np.split(members["set"].to_numpy()[np.argsort(codes, kind="stable")], ends[:-1]))
        codes, known = np.full(len(text), -1, np.int32), sets >= 0
        return Labels(self.kind, self.classes, codes, None, known, text, self.hidden, self.notes, sets, by_class)

    def _labels(self, text: pl.Series, codes: np.ndarray | None = None, values: np.ndarray | None = None) -> Labels:
        codes = np.full(len(text), -1, np.int32) if codes is None else codes
        known = text.is_not_null().to_numpy()
        return Labels(self.kind, self.classes, codes, values, known, text, self.hidden, self.notes)

    def _codes(self, names: pl.Series) -> np.ndarray:
        return names.cast(pl.Enum(self.classes)).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()

    def _joined(self, lists: pl.Series) -> pl.Series:
        """Each list as its classes in their order, with semicolons between."""
        entries = list_entries(lists, self.written_as == "indicators")
        names = pl.element().replace_strict(self.class_of_spelling, return_dtype=pl.Enum(self.classes))
        return entries.list.eval(names).list.unique().list.sort().cast(pl.List(pl.String)).list.join(";")


def as_floats(text: pl.Series, decimal_commas: bool = False) -> pl.Series:
    """12.3% is 0.123, as in the spreadsheet that wrote it."""
    text = text.str.replace(",", ".", literal=True) if decimal_commas else text
    return text.str.replace(r"\s*%$", "e-2").cast(pl.Float64, strict=False)


def list_entries(labels: pl.Series, indicators: bool = False) -> pl.Series:
    """The entries of `a;b`, `a, b`, or a list as Python or NumPy prints it. Of indicators, the positions of the 1s."""
    spaced = labels.str.contains(r"^\[[-0-9.\s]*\]$")
    if spaced.any():
        labels = labels.str.replace_all(r"\s", ";").zip_with(spaced, labels)
    inner = labels.str.replace(r"(?s)^\[(.*)\]$", "${1}")
    entries = inner.str.extract_all(r"""[^;, \t'"](?:[^;,]*[^;, \t'"])?""")
    return entries.list.eval(pl.element().str.starts_with("1").arg_true().cast(pl.String)) if indicators else entries
