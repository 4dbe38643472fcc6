"""What every format is read into: a table that can be streamed any number of times."""

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from seqleak.core.errors import InputError, RunError
from seqleak.inputs.files import reading, sha256

PLACE = "__seqleak_place__"  # the column that numbers rows for messages
# The column with each row as its file spells it, without the line end. Delimited text and JSON Lines have it on
# request, and a sheet with mixed columns gives JSON. Null where there is no such text.
VERBATIM = "__seqleak_verbatim__"
SAMPLE_ROWS = 2000
_WITH_VERBATIM = ("csv", "tsv", "bed", "list", "jsonl", "xlsx", "vcf")
Reader = Callable[[Sequence[str]], Iterator[pl.DataFrame]]


@dataclass(frozen=True, eq=False)
class Table:
    path: Path | None  # None for a frame
    format: str  # one of --format's, or files (one per item) or frame
    columns: tuple[str, ...]
    reader: Reader = field(repr=False)  # bounded frames with at least the columns asked for
    separator: str | None = None  # of csv, tsv and bed
    header: tuple[str, ...] | None = None  # the names as written, where a format may leave some empty
    has_header: bool = True  # if not, the names in `columns` are ours
    preamble: tuple[str, ...] = field(default=(), repr=False)  # the lines above the first row, header included
    unit: str = "row"  # what PLACE counts
    members: tuple[str, ...] = field(default=(), repr=False)  # the files, when the path is a folder of items
    notes: tuple[str, ...] = ()
    label_columns: tuple[str, ...] = ()  # those that the input itself declares to be labels
    label_file: "Table | None" = None  # where they come from, if not from this table's own file
    alphabet: str | None = None  # of sequences that were one-hot
    constants: Mapping[str, str | None] = field(default_factory=dict)  # columns that the reader does not give
    # Runs of rows that can be read by themselves: the number of the first row, and the reader.
    runs: tuple[tuple[int, Reader], ...] = field(default=(), repr=False)
    first_row: int = 1
    _working_directory: str = field(default="", repr=False)
    _stamp: int | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        for name in self.columns:
            if name == "*" or (name.startswith("^") and name.endswith("$")):  # Polars takes these for patterns
                raise InputError(f"{self.name} has a column named {name!r}, which cannot be read. Rename it.")
        if self._stamp is None:
            object.__setattr__(
                self, "_working_directory", os.getcwd() if self.path and not self.path.is_absolute() else ""
            )
            object.__setattr__(self, "_stamp", self._current_stamp())

    @property
    def location(self) -> Path:
        """The absolute path."""
        return Path(self._working_directory, self.path or os.sep).absolute()

    def parts(self) -> list["Table"]:
        """The table in pieces that can be read at the same time."""
        return [replace(self, reader=reader, first_row=first, runs=()) for first, reader in self.runs] or [self]

    @property
    def name(self) -> str:
        return "The data frame" if self.path is None else str(self.path)

    @property
    def is_text(self) -> bool:
        """Whether every column is a string, whatever it holds."""
        return self.format not in ("parquet", "arrow", "jsonl", "xlsx", "frame", "npy", "hdf5")

    @property
    def own_columns(self) -> tuple[str, ...]:
        """Those that the file itself has. The others come after them."""
        added = len(self.constants) + (len(self.label_columns) if self.label_file else 0)
        return self.columns[: len(self.columns) - added]

    @property
    def is_records(self) -> bool:
        """Whether the columns are `header`, `sequence`, and what the headers hold."""
        return self.format in ("fasta", "fastq")

    def files(self, absolute: bool = False) -> list[str]:
        if self.path is None:
            return []
        folder = str(self.location if absolute else self.path)
        return [f"{folder}{os.sep}{member}" for member in self.members] or [folder]

    def frames(self, columns: Sequence[str] | None = None) -> Iterator[pl.DataFrame]:
        """The rows in order, in frames that are never empty, each with the column PLACE."""
        asked = set(self.columns if columns is None else columns)
        wanted = [name for name in self.columns if name in asked] or list(self.columns[:1])
        wanted += [VERBATIM] * (VERBATIM in asked and self.format in _WITH_VERBATIM)
        if not self.members:  # for many small files, one look at the end must do
            self.check_unchanged()
        first = self.first_row
        try:
            with reading(self.name):
                for frame in self._read(wanted):
                    if PLACE not in frame:
                        frame = frame.with_row_index(PLACE, first)
                    first += len(frame)
                    if len(frame):
                        yield frame[[*wanted, PLACE]]
        except InputError:
            self.check_unchanged()
            raise
        self.check_unchanged()

    def sample(self) -> pl.DataFrame:
        """Rows spread over the start of the table; none if it is empty."""
        with reading(self.name):
            frame = next((frame for frame in self._read(self.columns) if len(frame)), pl.DataFrame())
        if frame.is_empty():
            return frame
        # By indexing, as expressions take seconds on thousands of columns.
        return frame[list(self.columns)][list(range(0, len(frame), len(frame) // SAMPLE_ROWS + 1))]

    def _read(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        constants = {name: pl.lit(value, pl.String) for name, value in self.constants.items()}
        for frame in self.reader([name for name in columns if name not in constants] or self.columns[:1]):
            yield frame.with_columns(**constants) if constants else frame

    def locate(self, place: int) -> str:
        return self.files()[place - 1] if self.members else f"{self.name}, {self.unit} {place:,}"

    def record(self, place: int) -> dict[str, str | int | None]:
        """The file of a row, and its line there or, in a format without lines, its number. Both count from 1."""
        if self.members:
            return {"file": f"{self.path}{os.sep}{self.members[place - 1]}", "record": 1}
        has_lines = self.unit == "line" or self.format == "xlsx"
        return {"file": None if self.path is None else str(self.path), "line" if has_lines else "record": place}

    def sha256(self) -> str | None:
        """For a folder of items, the hash of a line `<sha256>  <name>` for each file."""
        if self.path is None or not self.members:
            return None if self.path is None else sha256(self.path)
        digest = hashlib.sha256()
        with reading(self.name):
            for member, path in zip(self.members, self.files(), strict=True):
                with open(path, "rb", buffering=0) as file:
                    digest.update(os.fsencode(f"{hashlib.sha256(file.read()).hexdigest()}  {member}\n"))
        return digest.hexdigest()

    def _current_stamp(self) -> int:
        with reading(self.name):
            return hash(
                tuple((status.st_size, status.st_mtime_ns) for status in map(os.stat, self.files(absolute=True)))
            )

    def check_unchanged(self) -> None:
        try:
            unchanged = self._current_stamp() == self._stamp
        except InputError:
            unchanged = False
        if not unchanged:
            raise RunError(f"{self.name} changed after it was opened. Run again when nothing is writing to it.")
