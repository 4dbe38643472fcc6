"""Positives and windows as a task in the scratch folder, which the rest of seqleak reads like any other."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from seqleak.core.settings import SPLITS
from seqleak.dna.sequences import Sequences, batch_bounds, decode
from seqleak.engine.workspace import Workspace
from seqleak.inputs import Task, load_task
from seqleak.items.reading import PART_BASES
from seqleak.repair.genome import StoredGenome
from seqleak.repair.positives import Positives

IS_POSITIVE = pl.col("address").is_null()


@dataclass(frozen=True)
class Drafts:
    """A draft is made from members. Each has an `owner`, and a negative has the columns of `Sampler.draw` as well."""

    workspace: Workspace
    positives: Positives
    genome: StoredGenome

    def members(self, owners: np.ndarray, negatives: pl.DataFrame) -> pl.DataFrame:
        """These positives, then the negatives, each with the `split` of its owner."""
        members = pl.concat([pl.DataFrame({"owner": owners}), negatives], how="diagonal_relaxed")
        return members.with_columns(self.positives.rows["split"].gather(members["owner"]))

    def task(self, members: pl.DataFrame, has_split: bool = True) -> Task:
        """The members must be in the order of their splits, which is then that of the items."""
        parts = members.partition_by("split", as_dict=True) if has_split else {(None,): members}
        files: dict[str, Any] = {
            "data" if split is None else SPLITS[split]: self.write(self.rows(some)) for (split,), some in parts.items()
        }
        carried = {f"{name}_col": name for name in ("group", "anchor") if name in self.positives.rows}
        coords = "auto" if self.positives.has_coords else "none"
        options: dict[str, Any] = {
            "task_name": self.workspace.task.name,
            "task_type": "classification",
            "coords": coords,
            **carried,
        }
        return load_task(**files, seq_col="sequence", label_col="label", id_col="none", unsplit=True, **options)

    @contextmanager
    def examined(self, members: pl.DataFrame) -> Iterator[Workspace]:
        """A workspace for a draft that is looked at once. Windows of a genome are no variants of one construct."""
        settings = replace(self.workspace.settings, min_edits=None)
        workspace = replace(self.workspace, task=self.task(members), settings=settings, identity=object())
        yield workspace
        workspace.forget()
        for path in workspace.task.paths:
            path.unlink()

    def write(self, frames: Iterable[pl.DataFrame]) -> Path:
        path, tables = self.workspace.engine.scratch.new_path("draft.parquet"), (frame.to_arrow() for frame in frames)
        first = next(tables)
        with pq.ParquetWriter(path, first.schema, compression="none", use_dictionary=False) as writer:
            writer.write_table(first)
            for table in tables:
                writer.write_table(table)
        return path

    def rows(self, members: pl.DataFrame) -> Iterable[pl.DataFrame]:
        lengths = self.positives.lengths[members["owner"].to_numpy()]
        return self.workspace.engine.executor.map(
            self._rows, (members[part] for part in batch_bounds(lengths, 4 * PART_BASES))
        )

    def _rows(self, members: pl.DataFrame) -> pl.DataFrame:
        members = members.with_row_index("place")
        positives, negatives = members.filter(IS_POSITIVE), members.filter(~IS_POSITIVE)
        rows = pl.concat([self._negative_rows(negatives), self._positive_rows(positives)], how="diagonal_relaxed")
        rows = rows.sort("place").drop("place")
        if "anchor" in self.positives.rows:
            rows = rows.with_columns(self.positives.rows["anchor"].gather(members["owner"]))
        are_numbers = all(label.isascii() and label.isdigit() and len(label) < 16 for label in self.positives.labels)
        return rows.cast({"label": pl.Int64}) if are_numbers else rows

    def _negative_rows(self, members: pl.DataFrame) -> pl.DataFrame:
        starts, lengths, reverse = (members[name].to_numpy() for name in ("address", "length", "reverse"))
        sequences = _text(self.genome.cut(starts, lengths, reverse))
        strand = members["reverse"].replace_strict({True: "-", False: "+"}, return_dtype=pl.String)
        rows = self.genome.intervals(starts, lengths).with_columns(strand=strand, place=members["place"])
        return rows.select(sequences, pl.lit(self.positives.labels[0]).alias("label"), pl.all())

    def _positive_rows(self, members: pl.DataFrame) -> pl.DataFrame:
        """Chromosomes are spelled as in the genome, and so as for the negatives."""
        owners = members["owner"].to_numpy()
        rows = self.positives.rows[owners].select(pl.col("^(chrom|start|end|strand|group)$"), "item")
        if self.positives.has_coords:
            chrom = self.genome.names.gather(self.genome.numbers(rows["chrom"]))
            rows = rows.with_columns(chrom, pl.col("strand").fill_null("+"))
        sequences = _text(self.positives.spans[owners].read())
        return rows.drop("item").with_columns(sequences, members["place"], label=pl.lit(self.positives.labels[1]))


def _text(sequences: Sequences) -> pl.Series:
    """In upper case, and with T for U, as the genome has it."""
    buffers = pa.py_buffer(sequences.offsets), pa.py_buffer(decode(sequences.raw).encode())
    return pl.Series("sequence", pa.LargeStringArray.from_buffers(len(sequences), *buffers))
