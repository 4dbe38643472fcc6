"""A task: where its items are and what their columns mean."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.core.settings import DEV, SPLITS, TEST
from seqleak.inputs.cutting import GenomeCuts
from seqleak.inputs.files import BLOCK, sha256
from seqleak.inputs.formats.fasta import LAST_FIELD
from seqleak.inputs.labels import ClassCounter
from seqleak.inputs.names import EVAL, SPLIT_WORDS, listed
from seqleak.inputs.source import Source
from seqleak.inputs.table import PLACE, VERBATIM

BATCH_BASES = 3 * BLOCK // 2


@dataclass(frozen=True, eq=False)
class Task:
    """What `load_task` found. It holds no rows: they are read from the inputs each time they are asked for."""

    name: str
    elements: tuple[str, ...]  # the sequence columns
    has_coords: bool
    has_split: bool
    has_ids: bool
    group_column: str | None
    anchor_column: str | None
    distance_columns: tuple[str, ...]
    task_dir: Path | None
    task_type: str
    took: str  # one line on what was taken for what
    notes: tuple[str, ...]
    sources: tuple[Source, ...] = field(repr=False)
    where: str | None = None
    _other_files: tuple[Path, ...] = field(default=(), repr=False)  # read too, but without items of their own
    _cuts: GenomeCuts | None = field(default=None, repr=False)
    _prefix_chroms: bool = field(default=False, repr=False)  # whether only some chromosome names start with chr

    @property
    def sequences_from_genome(self) -> bool:
        return self._cuts is not None

    @property
    def label_origin(self) -> str:
        """Where the labels are, for messages."""
        with_column = [source for source in self.sources if source.roles.label is not None]
        files = listed(dict.fromkeys(source.table.name for source in with_column or self.sources), 3)
        return f"{files}, column {with_column[0].roles.label!r}" if with_column else files

    @cached_property
    def paths(self) -> tuple[Path, ...]:
        """Every file that is read."""
        return (*(Path(file) for source in self.sources for file in source.table.files()), *self._other_files)

    def describe_inputs(self) -> list[dict[str, Any]]:
        """Path, hash, and the split and label of each input that has one throughout. A frame has no path or hash."""
        described = [
            {
                "path": source.table.path and str(source.table.path),
                "sha256": source.table.sha256(),
                "split": None if source.split is None else SPLITS[self._eval if source.split == EVAL else source.split],
                "label": source.label,
            }
            for source in self.sources
        ]
        return described + [
            {"path": str(p), "sha256": sha256(p), "split": None, "label": None} for p in self._other_files
        ]

    def check_unchanged(self) -> None:
        """Raise if an input was written to since it was opened, as results and checksums would then not match it."""
        for source in self.sources:
            source.table.check_unchanged()

    def batches(self) -> Iterator[pl.DataFrame]:
        """The items in input order, a few Mb of bases at a time.

        Columns: `split` (Int8, null without a split), `id`, `label` (as written), `sequence_0` and so on; then, where
        the task has them, `chrom`, `start`, `end`, `strand` (+, - or null), `group`, `anchor`, `distance_0` and so on.
        """
        count, classes = 0, ClassCounter(self.task_type, self.label_origin)
        for source in self.sources:
            for frame in source.items(lambda: self._eval):
                classes.add(frame["label"])
                for batch in self._bounded(frame):
                    if self._cuts:
                        cut = self._cuts.sequences(count, len(batch), self._intervals)
                        batch = batch.insert_column(3, cut.alias("sequence_0"))
                    if self._prefix_chroms:
                        batch = batch.with_columns(pl.col("chrom").str.replace("^(?i:chr)?", "chr"))
                    count += len(batch)
                    yield batch
        if not count:
            raise InputError(f"No rows meet --where {self.where!r}." if self.where else "The input has no rows.")

    def rows(self, verbatim: bool = False) -> Iterator[tuple[Source, pl.DataFrame]]:
        """The original rows, as (source, frame), one for each item of `batches()` and in the same order.

        The frames are cut at other places than the batches. They have every column with its type and values; in text
        tables those are strings, null for an empty cell. Sequences that were cut from a genome are not among them.

        `source.table` has `format`, `separator`, `has_header`, and `header`, the names as written (an unnamed column
        has a name of ours in the frame). `source.roles` names the columns: `sequences`, `label`, `split`, `id` and so
        on. `source.label` is the label that PATH@LABEL or a file name gave to all rows; no column holds it.

        FASTA has `header`, the line without its '>', and `sequence`, unwrapped. Its other columns repeat what the
        header says: `id`, one for each key=value, and the label if `roles.label` names it.

        `verbatim` adds the column VERBATIM, where the format has it.
        """
        for source in self.sources:
            unused = [PLACE] if source.roles.label == LAST_FIELD else [PLACE, LAST_FIELD]
            for frame in source.frames([*source.table.columns, VERBATIM] if verbatim else None):
                yield source, frame.drop(unused, strict=False)

    @cached_property
    def _eval(self) -> int:
        """The split that the word eval means. Finding out may take a pass, so it waits until the word turns up."""
        if any(source.split == TEST for source in self.sources):
            return DEV
        columns = [(source, source.roles.split) for source in self.sources if source.split is None]
        words = {word.lower() for source, column in columns if column is not None for word in source.distinct(column)}
        return DEV if TEST in map(SPLIT_WORDS.get, words) else TEST

    def _intervals(self) -> pl.DataFrame:
        return pl.concat(frame for source in self.sources for frame in source.intervals())

    def _bounded(self, frame: pl.DataFrame) -> Iterator[pl.DataFrame]:
        if self._cuts:
            sizes = (frame["end"] - frame["start"]).to_numpy()
        else:
            lengths = (frame[f"sequence_{i}"].str.len_bytes().to_numpy() for i in range(len(self.elements)))
            sizes = sum(lengths, np.zeros(len(frame), np.int64))
        cuts = [0, *(np.flatnonzero(np.diff((np.cumsum(sizes) - sizes) // BATCH_BASES)) + 1).tolist(), len(frame)]
        return (frame[cuts[i] : cuts[i + 1]] for i in range(len(cuts) - 1))
