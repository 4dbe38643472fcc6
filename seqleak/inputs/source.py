"""One table of a task, with all that is needed to turn its rows into items."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.inputs.cells import BadCell, as_integers, as_numbers, as_text, refuse, with_decimal_points
from seqleak.inputs.columns import intervals
from seqleak.inputs.columns.roles import Roles
from seqleak.inputs.columns.where import Condition
from seqleak.inputs.folds import Folds
from seqleak.inputs.formats.vcf import structural_ends
from seqleak.inputs.labels.columns import LabelColumns, measurements
from seqleak.inputs.names import EVAL, listed, plain_name
from seqleak.inputs.sequences import clean_sequences
from seqleak.inputs.table import PLACE, Table


@dataclass(frozen=True, eq=False)
class Source:
    table: Table  # has the path, format, separator and header
    roles: Roles  # names the columns
    split: int | None = None  # of the whole table, from a flag or a name; None when `roles.split` says it, or nothing
    label: str | None = None  # of the whole table, from PATH@LABEL or a name; then `roles.label` is None
    condition: Condition | None = None
    decimal_labels: bool = False  # whether a comma in a label is a decimal comma
    coords: str | intervals.IntervalFile | None = None  # "columns", "ids" or a file
    closed_from: int | None = None  # if the intervals hold their ends: whether they count from 0 or 1
    context: intervals.Context = field(default_factory=intervals.Context)
    folds: Folds = field(default_factory=Folds)
    label_columns: LabelColumns | None = None  # how `roles.labels` make one label

    @property
    def has_split(self) -> bool:
        return self.split is not None or self.roles.split is not None

    @property
    def is_labelled(self) -> bool:
        return self.label is not None or bool(self.roles.label_columns)

    def frames(self, columns: Sequence[str] | None = None) -> Iterator[pl.DataFrame]:
        """The rows that meet the condition."""
        if self.condition is None:
            yield from self.table.frames(columns)
            return
        for frame in self.table.frames(None if columns is None else [*columns, *self.condition.columns]):
            with self._locating(frame):
                kept = frame.filter(self.condition.holds(frame))
            if len(kept):
                yield kept

    def distinct(self, column: str) -> list[str]:
        """The values of a column, in order of appearance."""
        parts = [as_text(frame[column]).drop_nulls().unique(maintain_order=True) for frame in self.frames([column])]
        return pl.concat(parts).unique(maintain_order=True).to_list() if parts else []

    def intervals(self) -> Iterator[pl.DataFrame]:
        for frame in self.frames(self.roles.placing_columns()):
            with self._locating(frame):
                found = self._intervals(frame)
            yield found

    def measurements(self, names: Sequence[str]) -> Iterator[np.ndarray]:
        """Blocks of items by the named label columns, with NaN where there is no number or no such column."""
        own = {plain_name(name): name for name in self.roles.labels} | {name: name for name in self.roles.labels}
        found = {
            place: column for place, name in enumerate(names) if (column := own.get(name, own.get(plain_name(name))))
        }
        for frame in self.frames(list(found.values()) or self.table.columns[:1]):
            block = np.full((len(frame), len(names)), np.nan)
            if found:
                block[:, list(found)] = measurements(frame, list(found.values()), self.table.separator == ";")
            yield block

    def items(self, eval_split: Callable[[], int]) -> Iterator[pl.DataFrame]:
        """The columns that `Task.batches` promises, and each row's `place` in its table."""
        first = self.table.columns[:1] if self.table.format in ("csv", "tsv", "xlsx") else ()
        for frame in self.frames([*self.roles.columns(), *first]):
            with self._locating(frame):
                if first and self.roles.sequences:
                    _check_no_total(frame[first[0]], frame[self.roles.sequences[0]])
                found = pl.DataFrame(self._items(frame, eval_split))
            yield found

    def _items(self, frame: pl.DataFrame, eval_split: Callable[[], int]) -> list[pl.Series]:
        roles, comma = self.roles, self.table.separator == ";"

        def text(column: str | None, otherwise: str | None = None) -> pl.Series:
            return (
                pl.repeat(otherwise, len(frame), dtype=pl.String, eager=True)
                if column is None
                else as_text(frame[column])
            )

        labels = (
            self.label_columns.labels(frame, roles.labels, comma)
            if self.label_columns
            else text(roles.label, self.label)
        )
        columns = [
            self._splits(frame, eval_split).alias("split"),
            frame[PLACE].cast(pl.Int64).alias("place"),
            text(roles.id).alias("id"),
            (with_decimal_points(labels) if self.decimal_labels else labels).alias("label"),
            *(clean_sequences(frame[name]).alias(f"sequence_{i}") for i, name in enumerate(roles.sequences)),
            *(self._intervals(frame) if self.coords else ()),
        ]
        if roles.group is not None:
            columns.append(text(roles.group).alias("group"))
        if roles.anchor is not None:
            columns.append(as_integers(frame[roles.anchor], comma).alias("anchor"))
        return columns + [
            as_numbers(frame[name], comma).alias(f"distance_{i}") for i, name in enumerate(roles.distances)
        ]

    def _splits(self, frame: pl.DataFrame, eval_split: Callable[[], int]) -> pl.Series:
        if self.split is not None or self.roles.split is None:
            return pl.repeat(eval_split() if self.split == EVAL else self.split, len(frame), dtype=pl.Int8, eager=True)
        words = as_text(frame[self.roles.split]).fill_null("")
        codes = {word: self.folds.split_of(word) for word in words.unique()}
        if unknown := sorted(word for word, code in codes.items() if code is None):
            raise BadCell(
                self.roles.split,
                words.is_in(unknown).arg_true()[0],
                f"{listed(repr(word[:40]) if word else 'an empty cell' for word in unknown)} is not train, dev or "
                "test. Say which is held out with --test-split and --dev-split, leave its rows out with --where, or "
                "give another --split-col (or none).",
            )
        codes = {word: eval_split() if code == EVAL else code for word, code in codes.items()}
        return words.replace_strict(codes, return_dtype=pl.Int8)

    def listed_intervals(self, frame: pl.DataFrame) -> pl.DataFrame:
        """With the numbers that the input has, but for variants, whose positions count from 0 here."""
        roles = self.roles
        if self.coords == "columns":
            read = intervals.from_variants if roles.variant else intervals.from_columns
            return pl.DataFrame(read(frame, roles.coordinates, roles.strand))
        ids = as_text(frame[roles.id or ""])
        return pl.DataFrame(
            self.coords.look_up(ids) if isinstance(self.coords, intervals.IntervalFile) else intervals.from_ids(ids)
        )

    def _intervals(self, frame: pl.DataFrame) -> pl.DataFrame:
        found, roles = self.listed_intervals(frame), self.roles
        if self.closed_from is not None:
            found = found.with_columns(pl.col("start") - self.closed_from, pl.col("end") + 1 - self.closed_from)
        if roles.assembly is not None:
            found = found.with_columns(intervals.assembly_names(frame[roles.assembly]))
        centres = None
        if self.coords == "columns" and roles.variant:
            centres = found["start"]
            if roles.info is not None:
                ends = structural_ends(frame)
                found = found.with_columns(end=pl.max_horizontal("end", ends))
                centres = centres.zip_with(ends.is_null(), (centres + found["end"]) // 2)
        elif self.coords == "columns" and self.context.window is not None:
            centres = intervals.summits(frame[roles.summit], found) if roles.summit else None
        return self.context.around(found, centres)

    @contextmanager
    def _locating(self, frame: pl.DataFrame) -> Iterator[None]:
        try:
            yield
        except BadCell as bad:
            column = f", column {bad.column!r}" if self.table.format not in ("fasta", "fastq", "list", "files") else ""
            raise InputError(f"{self.table.locate(frame[PLACE][bad.row])}{column}: {bad.problem}") from None


def _check_no_total(first_cells: pl.Series, sequences: pl.Series) -> None:
    """A spreadsheet's row of totals would pass for an item with an empty sequence."""
    if sequences.has_nulls():
        is_total = as_text(first_cells).str.contains(r"(?i)^(total|sum|mean|average):?$") & sequences.is_null()
        refuse(first_cells, is_total, lambda value: f"{value} starts a row of totals, not an item. Remove it.")
