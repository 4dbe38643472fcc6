"""A task: where its items are and what their columns mean."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from seqleak.core.errors import InputError
from seqleak.core.settings import SPLITS
from seqleak.inputs.files import sha256
from seqleak.inputs.formats.fasta_headers import LAST_FIELD
from seqleak.inputs.genome.cutting import GenomeCuts
from seqleak.inputs.labels import ClassCounter
from seqleak.inputs.names import EVAL, listed
from seqleak.inputs.shards import EvalSplit, Shard
from seqleak.inputs.source import Source
from seqleak.inputs.table import PLACE, VERBATIM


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
    assembly_column: str | None = None
    _other_files: tuple[Path, ...] = field(default=(), repr=False)  # read too, but without items of their own
    _cuts: GenomeCuts | None = field(default=None, repr=False)
    _prefix_chroms: bool = field(default=False, repr=False)  # whether only some chromosome names start with chr
    keywords: dict[str, Any] | None = field(default=None, repr=False)  # of load_task; None if not all are paths or text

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

    def describe_columns(self) -> dict[str, list[str]]:
        """The names that the inputs have for the label and the id."""
        return {
            "label": list(dict.fromkeys(name for source in self.sources for name in source.roles.label_columns)),
            "id": list(dict.fromkeys(source.roles.id for source in self.sources if source.roles.id)),
        }

    def describe_inputs(self) -> list[dict[str, Any]]:
        """Path, hash, and the split and label of each input that has one throughout. A frame has no path or hash."""
        described = [
            {
                "path": source.table.path and str(source.table.path),
                "sha256": source.table.sha256(),
                "split": None if source.split is None else SPLITS[self.split_of(source.split)],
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
            for table in filter(None, (source.table, source.table.label_file)):
                table.check_unchanged()

    def batches(self) -> Iterator[pl.DataFrame]:
        """The items in input order, a few Mb of bases at a time.

        Columns: `split` (Int8, null without a split), `id`, `label` (as written), `sequence_0` and so on; then, where
        the task has them, `chrom`, `start`, `end`, `strand` (+, - or null), `assembly` (in lower case), `group`,
        `anchor`, `distance_0` and so on. The intervals are those after --flank or --window.
        """
        empty, classes = True, ClassCounter(self.task_type, self.label_origin)
        for shard in self.shards(None):
            for batch in shard.batches(classes):
                empty = False
                yield batch
        if empty:
            raise self.no_rows_error()

    def shards(self, scratch: Path | None) -> list[Shard]:
        """Pieces of the input whose batches, in this order, are those of the task.

        What is needed of a genome is copied under `scratch`, once for each folder; None stands for a temporary one.
        """
        excerpt = self._cuts.excerpt(scratch, self._intervals) if self._cuts else None
        common = self._eval_split, excerpt, self._prefix_chroms, self.task_type, self.label_origin
        return [
            Shard(replace(source, table=part), number, *common)
            for number, source in enumerate(self.sources)
            for part in source.table.parts()
        ]

    def no_rows_error(self) -> InputError:
        return InputError(f"No rows meet --where {self.where!r}." if self.where else "The input has no rows.")

    def split_of(self, split: int) -> int:
        """Train, dev or test, for a source's `split`."""
        return self._eval_split.code if split == EVAL else split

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
    def _eval_split(self) -> EvalSplit:
        return EvalSplit(self.sources)

    def _intervals(self) -> Iterator[pl.DataFrame]:
        return (frame for source in self.sources for frame in source.intervals())
