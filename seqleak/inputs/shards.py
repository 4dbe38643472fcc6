"""Pieces of a task that can be read at the same time, on threads or on other machines."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from seqleak.core.settings import DEV, TEST
from seqleak.dna.sequences import batch_bounds
from seqleak.inputs.columns.intervals import LISTED_END, LISTED_START, REFERENCE_ALLELE
from seqleak.inputs.files import BLOCK
from seqleak.inputs.genome.cutting import Excerpt
from seqleak.inputs.labels import ClassCounter
from seqleak.inputs.names import EVAL, SPLIT_WORDS
from seqleak.inputs.source import Source

BATCH_BASES = 3 * BLOCK // 2


class EvalSplit:
    """The split that the word eval means. Finding out may take a pass, so it waits until the word turns up."""

    def __init__(self, sources: tuple[Source, ...]) -> None:
        self._has_test = any(source.split == TEST for source in sources)
        self.sources = () if self._has_test else tuple(s for s in sources if s.split is None and s.roles.split)

    @cached_property
    def code(self) -> int:
        words = (word.lower() for source in self.sources for word in source.distinct(source.roles.split or ""))
        return DEV if self._has_test or TEST in map(SPLIT_WORDS.get, words) else TEST


@dataclass(frozen=True, eq=False)
class Shard:
    source: Source
    source_number: int  # among those of the task
    eval_split: EvalSplit
    excerpt: Excerpt | None  # of the genome that the sequences are cut from
    prefix_chroms: bool
    task_type: str
    label_origin: str

    @property
    def paths(self) -> tuple[Path, ...] | None:
        """What another process must see to read this shard; None if only this one can."""
        sources = [self.source, *(self.eval_split.sources if self.source.split in (None, EVAL) else ())]
        tables = [table for source in sources for table in (source.table, source.table.label_file) if table]
        if any(table.path is None for table in tables):
            return None
        paths = [table.location for table in tables]
        return tuple(dict.fromkeys(paths + ([self.excerpt.bases, self.excerpt.index] if self.excerpt else [])))

    def batches(self, classes: ClassCounter | None = None) -> Iterator[pl.DataFrame]:
        """As `Task.batches`, but there may be none."""
        return (batch.drop("source", "place") for batch in self.located_batches(classes))

    def located_batches(self, classes: ClassCounter | None = None) -> Iterator[pl.DataFrame]:
        """The same with the number of each item's `source`, and its `place` there."""
        classes = classes or ClassCounter(self.task_type, self.label_origin)
        for frame in self.source.items(lambda: self.eval_split.code):
            classes.add(frame["label"])
            for rows in batch_bounds(self._sizes(frame), BATCH_BASES):
                batch = frame[rows]
                if self.excerpt:
                    batch = self.excerpt.with_sequences(batch)
                batch = batch.drop(LISTED_START, LISTED_END, REFERENCE_ALLELE, strict=False)
                if self.prefix_chroms:
                    batch = batch.with_columns(pl.col("chrom").str.replace("^(?i:chr)?", "chr"))
                yield batch.with_columns(source=pl.lit(self.source_number, pl.Int32))

    def _sizes(self, frame: pl.DataFrame) -> np.ndarray:
        if self.excerpt:
            return (frame["end"] - frame["start"]).to_numpy()
        lengths = (frame[f"sequence_{i}"].str.len_bytes().to_numpy() for i in range(len(self.source.roles.sequences)))
        return sum(lengths, np.zeros(len(frame), np.int64))
