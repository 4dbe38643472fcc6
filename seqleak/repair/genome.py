"""A genome in the scratch folder, where any window of it can be read."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from seqleak.core.chromosomes import chromosome_name
from seqleak.core.errors import InputError
from seqleak.dna.sequences import LOWER, Sequences, encode, offsets_of
from seqleak.engine.engine import Engine
from seqleak.engine.store import Spans, Store
from seqleak.inputs.genome import stream_genome
from seqleak.inputs.names import listed
from seqleak.repair.regions import Regions

BLOCK = 1 << 20  # the addresses that one task scans
_MASKED_SHARES = (0.001, 0.999)  # of lower case; outside them, case marks no repeats


@dataclass(frozen=True)
class StoredGenome:
    title: str  # its files, for messages
    store: Store
    names: pl.Series  # of the records
    offsets: np.ndarray  # the address of each record, then the size
    is_masked: bool

    @classmethod
    def copy(cls, engine: Engine, paths: Sequence[Path]) -> "StoredGenome":
        names, sizes, lower = [], [], 0
        with open(stored := engine.scratch.new_path("genome"), "wb") as file:
            for path in paths:
                for name, offset, bases in stream_genome(path):
                    if not offset:
                        names.append(name)
                        sizes.append(0)
                    sizes[-1] += len(bases)
                    lower += int(np.count_nonzero((raw := encode(bases)) >= LOWER))
                    file.write(raw.data)
        records, size = pl.Series("chrom", names), sum(sizes)
        if len(repeated := records.filter(_keys(records).is_duplicated())):
            raise InputError(f"--genome has two records for {repeated[0]}, so coordinates on it would be unclear.")
        is_masked = _MASKED_SHARES[0] < lower / size < _MASKED_SHARES[1]
        store = Store(stored, size, engine.budget.mapped)
        return cls(listed(paths, 3), store, records, offsets_of(np.array(sizes)), is_masked)

    @property
    def chromosomes(self) -> Regions:
        return Regions(self.offsets[:-1], self.offsets[1:])

    def numbers(self, chroms: pl.Series) -> np.ndarray:
        """The record that each name stands for, or -1."""
        numbers = pl.int_range(len(self.names), eager=True)
        return _keys(chroms).replace_strict(_keys(self.names), numbers, default=-1).to_numpy()

    def records_at(self, addresses: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.offsets, addresses, "right") - 1

    def addresses(self, intervals: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The starts and ends of intervals, clipped to their chromosomes. One on an unknown chromosome is empty."""
        numbers = self.numbers(intervals["chrom"])
        first, sizes = self.offsets[numbers], np.diff(self.offsets)[numbers] * (numbers >= 0)
        starts, ends = (first + intervals[edge].to_numpy().clip(0, sizes) for edge in ("start", "end"))
        return starts, ends

    def intervals(self, starts: np.ndarray, lengths: np.ndarray) -> pl.DataFrame:
        """The `chrom`, `start` and `end` of windows."""
        numbers = self.records_at(starts)
        within = starts - self.offsets[numbers]
        return pl.DataFrame({"chrom": self.names.gather(numbers), "start": within, "end": within + lengths})

    def cut(self, starts: np.ndarray, lengths: np.ndarray, reverse: np.ndarray | None = None) -> Sequences:
        return Spans(self.store, starts, lengths).cut(np.zeros_like(starts), lengths, reverse)


def read_block(store: Store, start: int, end: int) -> np.ndarray:
    return store.cut(np.array([start]), np.array([min(end, store.size) - start])).raw


def _keys(names: pl.Series) -> pl.Series:
    return pl.select(chromosome_name(pl.lit(names))).to_series()
