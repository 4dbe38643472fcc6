"""The labelled items of a whole task, scored one piece of whole genomes at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from seqleak.position.arguments import as_codes
from seqleak.position.items import SCORING_BYTES
from seqleak.position.options import Options
from seqleak.position.pieces import Column
from seqleak.position.scoring.resample import plan_draws
from seqleak.position.scoring.sample import Census, Sample
from seqleak.position.scoring.tallies import Tally

TALLY_BYTES = 400  # per genome and row of a tally, for all the tallies and results that are held at once


@dataclass(frozen=True)
class Genomes:
    census: Census
    firsts: np.ndarray  # each piece's first genome, and last the number of genomes
    group: Column  # index into the census
    positive: Column
    block: Column | None  # each item's unit, under a block bootstrap

    @classmethod
    def of(cls, positive: Column, genome: Column | None, options: Options) -> Self:
        """Without names of genomes, all items are of one."""
        named = positive.map(lambda labels: np.zeros(len(labels), np.int8)) if genome is None else genome
        per_piece = list(named.each(lambda piece: piece.unique().sort()))
        firsts = np.cumsum([0, *map(len, per_piece)])

        def numbered(number: int) -> np.ndarray:
            codes = as_codes(named.piece(number), "The genome")[0] if named.lengths[number] else np.empty(0, np.int32)
            return codes + np.int32(firsts[number])

        group = named.derived(numbered).stored()
        unknown = np.zeros(firsts[-1], np.int64)
        census = Census(names=pl.concat(per_piece), sizes=unknown, positives=unknown)
        sizes, positives = cls(census, firsts, group, positive, None)._counts()
        draws = plan_draws(sizes, options.method, options.n_boot, options.block_size, options.seed)
        blocks = draws.widths is not None
        shared = draws.units * draws.n_boot + len(sizes) * (1 + blocks * draws.n_boot) * TALLY_BYTES
        subject = f"The {draws.n_boot:,} bootstrap draws (--n-boot) for {len(sizes):,} genomes or groups"
        group.scratch.fit_pieces(max(group.lengths) * SCORING_BYTES, shared, subject)
        census = replace(
            census, sizes=sizes, positives=positives, draws=draws, aggregate=options.aggregate, level=options.level
        )
        return cls(census, firsts, group, positive, group.map_arrays(draws.unit).stored() if blocks else None)

    def _counts(self) -> tuple[np.ndarray, np.ndarray]:
        """The items and the positives of each genome."""

        def count(number: int) -> np.ndarray:
            sample = self.sample(number)
            return np.array([sample.sizes, sample.positives])

        sizes, positives = np.hstack(list(self.group.scratch.map(count, self.group.numbers)))
        return sizes, positives

    def keeping(self, kept: Column) -> Self:
        """Some of the items, with the genomes and the bootstrap plan of all."""
        if kept.true_count == len(kept):
            return self
        block = None if self.block is None else self.block.where(kept)
        some = replace(self, group=self.group.where(kept), positive=self.positive.where(kept), block=block)
        sizes, positives = some._counts()
        dropped = len(kept) - kept.true_count
        return replace(some, census=replace(self.census, sizes=sizes, positives=positives, dropped=dropped))

    def sample(self, number: int) -> Sample:
        first, stop = self.firsts[number : number + 2].tolist()
        return Sample(
            names=self.census.names[first:stop],
            positive=self.positive.array(number),
            group=self.group.array(number) - first,
            block=None if self.block is None else self.block.array(number),
            draws=self.census.draws,
            first_genome=first,
            database=self.group.scratch.database,
        )

    def tallies(self, count: Callable[..., Sequence[Tally]], *columns: Column | None) -> list[Tally]:
        """The tallies of all genomes, from a function of a piece's sample and of its values in each column."""

        def of_piece(number: int) -> Sequence[Tally]:
            return count(self.sample(number), *(None if column is None else column.array(number) for column in columns))

        with threadpool_limits(1):  # the pieces have the threads
            per_piece = list(self.group.scratch.map(of_piece, self.group.numbers))
        return [Tally.joined(parts) for parts in zip(*per_piece, strict=True)]
