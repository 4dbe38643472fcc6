"""Which test item each row of predictions belongs to: by id, else by sequence or interval, else by index."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.impact.audited import AuditedTest
from seqleak.impact.cells import parsed
from seqleak.impact.originals import POSITION, Originals
from seqleak.inputs.cells import as_string, as_text
from seqleak.inputs.columns.roles import find_column
from seqleak.inputs.names import columns_named, listed, plain_name
from seqleak.inputs.sequences import holds_dna, join_words

_INDEX = re.compile(r"|index|idx|row|level_0|unnamed:_0|__index_level_0__|\.\.\.1")
_IN_TEST_ORDER = "If its rows are in test order, give --id-col none."
_LOST = (
    "The audited files are needed to match them, but are changed, gone or were data frames. "
    "Run this from the folder that the audit ran in, or audit the files again."
)


@dataclass(frozen=True)
class Order:
    rows: np.ndarray | None = None  # for each test item, its row; None for test order
    notes: tuple[str, ...] = ()
    is_interchangeable: np.ndarray | None = None  # test items that share their key, so that their rows may be swapped


@dataclass(frozen=True)
class RowMatcher:
    table: pl.DataFrame
    test: AuditedTest
    originals: Originals
    id_col: str | None

    def key_columns(self) -> list[str]:
        """Those that say which item a row is, and so hold no predictions."""
        own = [find_column(self.table.columns, name) for name in self.originals.column_names("id")]
        named = [name for role in ("id", "chrom", "start", "end") for name in columns_named(role, self.table.columns)]
        return list(
            filter(None, [self._flagged(), *own, *named, self._ids_by_content(), *self._dna(), *self._indexes()])
        )

    def order(self) -> Order:
        """The first kind of key that the table has decides. Ids that cannot do so leave it to the next."""
        if (flagged := self._flagged()) is not None:
            return self._by_flag(flagged)
        if self.id_col is not None:
            return Order()
        ids = self._id_column()
        by_id = self._join([ids], [self.test.frame["item_id"]]) if ids is not None else None
        if by_id and (by_id.rows is None or by_id.is_interchangeable is None):
            return by_id
        if order := self._by_sequence() or self._by_interval():
            return order
        if ids is not None and self.test.has_ids:
            return self._despite_ids(ids, are_shuffled=by_id is not None)
        if order := self._by_index([*self._indexes(), *filter(None, [ids])]):
            return order
        return Order(notes=("The audited task has no ids, so the rows are taken in test order.",) * (ids is not None))

    def _flagged(self) -> str | None:
        if self.id_col is None or self.id_col.lower() == "none":
            return None
        if (name := find_column(self.table.columns, self.id_col)) is None:
            raise InputError(f"It has no column {self.id_col!r} for --id-col. It has: {listed(self.table.columns)}.")
        return name

    def _by_flag(self, name: str) -> Order:
        for ours in self._keys_like(name):
            if (order := self._join([name], [ours])) and (order.rows is None or order.is_interchangeable is None):
                return order
        if name in self._dna() and (order := self._by_sequence()):
            return order
        raise InputError(f"Its column {name!r} does not name each test item once, by id or by row number.")

    def _id_column(self) -> str | None:
        own = [find_column(self.table.columns, name) for name in self.originals.column_names("id")]
        if declared := next(filter(None, own), None):
            return declared
        named = [*columns_named("id", self.table.columns), *filter(None, [self._ids_by_content()])]
        fitting = (name for name in named if self._join([name], [self.test.frame["item_id"]]))
        return next(fitting, named[0] if named else None)

    def _ids_by_content(self) -> str | None:
        """A column of any name that holds the test ids. Numbers might be predictions, unless they come first."""
        ours = as_text(self.test.frame["item_id"])
        columns = self.table.get_columns()[: None if self.test.has_ids and parsed(ours).null_count() else 1]
        holding = (cells for cells in columns if cells.dtype.is_integer() or cells.dtype == pl.String)
        fitting = (cells.name for cells in holding if self.table.width > 1 and self._join([cells.name], [ours]))
        return next(fitting, None) if self.test.has_ids else None

    def _despite_ids(self, name: str, are_shuffled: bool) -> Order:
        ours, theirs = as_text(self.test.frame["item_id"]), as_text(self.table[name])
        if are_shuffled:
            raise InputError(
                "Its ids repeat and are not in test order. Add the sequences, or name a key with --id-col."
            )
        if ours.is_duplicated().any() or theirs.is_duplicated().any():
            return Order(notes=("Ids repeat, so the rows are taken in test order, although their ids differ.",))
        missing, unknown = (
            a.filter(~a.is_in(b.implode()).fill_null(False)) for a, b in ((ours, theirs), (theirs, ours))
        )
        raise InputError(
            f"It lacks {len(missing):,} of the test ids, such as {missing[0]!r}, and has others, such as "
            f"{unknown[0]!r}. {_IN_TEST_ORDER}"
        )

    def _dna(self) -> list[str]:
        return [cells.name for cells in self.table if holds_dna(cells)]

    def _by_sequence(self) -> Order | None:
        elements, dna = self.originals.report["task"].get("elements") or [], self._dna()
        names = [name for element in elements if (name := find_column(dna, element))]
        if len(names) < len(elements):
            names = (columns_named("sequence", dna)[:1] or dna) if len(elements) == 1 else dna
        if not names or len(names) != len(elements):
            return None
        theirs = [_bases(self.table[name]) for name in names]
        if (items := self.originals.test_items) is None:
            return self._by_composition(theirs)
        ours = [_bases(items[f"sequence_{i}"]) for i in range(len(names))]
        if order := _joined(ours, theirs, "sequence"):
            return order
        pairs = list(zip(ours, theirs, strict=True))
        contained = (pl.lit(own).str.contains(pl.lit(given).str.strip_chars("N"), literal=True) for own, given in pairs)
        if pl.select(pl.all_horizontal(contained).all()).item():
            return Order()  # cropped or padded for the model
        foreign = sum(int((~given.is_in(own.implode())).sum()) for own, given in pairs)
        raise InputError(f"Its sequences are not those of the test items ({foreign:,} unknown). {_IN_TEST_ORDER}")

    def _by_composition(self, sequences: list[pl.Series]) -> Order:
        """Without the test sequences, their GC content in the items table still shows whether rows are in order."""
        ours = self.test.frame["f_gc"]
        if len(sequences) > 1 or ours.null_count() == len(ours):
            return Order(notes=("The audited files cannot be read again, so the rows are taken in test order.",))
        theirs = sequences[0].str.count_matches("[GC]") / sequences[0].str.count_matches("[ACGT]")
        if ((ours - theirs).abs().fill_nan(0) > 1e-3).any():
            raise InputError(f"Its sequences are not the test items' in test order. {_LOST} {_IN_TEST_ORDER}")
        return Order()

    def _by_interval(self) -> Order | None:
        names = [next(iter(columns_named(role, self.table.columns)), "") for role in ("chrom", "start", "end")]
        if not (all(names) and self.originals.report["task"].get("has_coords")):
            return None
        if (items := self.originals.test_items) is not None and "chrom" in items:
            ours, theirs = (
                [as_text(chrom).str.replace("^(?i:chr)", ""), as_text(start), as_text(end)]
                for chrom, start, end in (items[["chrom", "start", "end"]], self.table[names])
            )
            if order := _joined(ours, theirs, "interval"):
                return order
        return self._by_own_columns(names) or Order(
            notes=("Its intervals could not be matched with the test items, so the rows are taken in test order.",)
        )

    def _by_own_columns(self, names: list[str]) -> Order | None:
        own = [cells for name in names if (cells := self.originals.test_column(name)) is not None]
        return self._join(names, own) if len(own) == len(names) else None

    def _indexes(self) -> list[str]:
        """The index of a data frame: by its name, or as a first column that numbers the rows."""
        if self.table.width == 1:
            return []
        named = [name for name in self.table.columns if _INDEX.fullmatch(plain_name(name))]
        first = self.table.to_series()
        numbers = parsed(first).sort().to_numpy() if first.dtype.is_integer() or first.dtype == pl.String else [-1]
        return named or [first.name] * bool(numbers[0] in (0, 1) and len(numbers) > 2 and (np.diff(numbers) == 1).all())

    def _by_index(self, names: list[str]) -> Order | None:
        orders = []
        for name in names:
            numbers = parsed(self.table[name])
            if numbers.null_count() or numbers.is_duplicated().any() or numbers.is_sorted():
                continue
            order = next(filter(None, (self._join([name], [ours]) for ours in self._keys_like(name))), None)
            if order is None and _INDEX.fullmatch(plain_name(name)):
                order = self._despite_index(name)
            orders += [order] if order else []
        if len({None if order.rows is None else order.rows.tobytes() for order in orders}) > 1:
            raise InputError(f"Its columns {listed(map(repr, names))} give different orders. Name one with --id-col.")
        return orders[0] if orders else None

    def _despite_index(self, name: str) -> Order:
        """It may come from a frame that the test set was drawn from, as train_test_split leaves it."""
        if self.originals.test_items is None or not self.originals.is_whole_table:
            raise InputError(f"Its index {name!r} is out of order, and cannot be matched with rows. {_IN_TEST_ORDER}")
        return Order(notes=("Its index does not number the task's rows, so the rows are taken in test order.",))

    def _keys_like(self, name: str) -> Iterator[pl.Series]:
        """What a column of ids or row numbers may refer to, from the most to the least explicit."""
        if (own := self.originals.test_column(name)) is not None:
            yield own
        if self.test.has_ids:
            yield self.test.frame["item_id"]
        yield from (self.test.frame["row"], self.test.frame["row"] + 1)
        if (items := self.originals.test_items) is not None:
            yield from (items[POSITION], items[POSITION] + 1)
        yield self.test.frame["item_id"]

    def _join(self, names: list[str], ours: list[pl.Series]) -> Order | None:
        theirs = [as_text(self.table[name]) for name in names]
        return _joined(list(map(as_text, ours)), theirs, listed(repr(name) if name else "index" for name in names))


def _joined(ours: list[pl.Series], theirs: list[pl.Series], key: str) -> Order | None:
    """None unless both sides have the same keys equally often. Equal keys are paired in the order they come in."""
    if not (ours[0] == theirs[0].first()).any() and theirs[0].first() is not None:
        return None
    left, right = (pl.DataFrame({str(i): cells for i, cells in enumerate(side)}) for side in (ours, theirs))
    if left.equals(right):
        return Order()
    left, right = (side.with_row_index().sort(*side.columns, "index") for side in (left, right))
    if not left.drop("index").equals(right.drop("index")):
        return None
    by_item = left["index"].arg_sort()
    repeats = left.drop("index").is_duplicated().gather(by_item).to_numpy()
    rows = right["index"].gather(by_item).to_numpy()
    return Order(rows, (f"The rows are matched with the test items by {key}.",), repeats if repeats.any() else None)


def _bases(cells: pl.Series) -> pl.Series:
    text = as_string(cells, " ").fill_null("").str.strip_chars()
    if len(spaced := text.str.contains(r"\s").arg_true()):
        text = text.scatter(spaced, [join_words(words) for words in text.gather(spaced)])
    return text.str.to_uppercase().str.replace_all("U", "T", literal=True)
