"""Drawing windows for positives, without replacement."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.engine.engine import Engine
from seqleak.repair.genome import StoredGenome
from seqleak.repair.matching import assign, batches, free_neighbours, without_overlaps
from seqleak.repair.pools import Demand, Pool, fill_pools
from seqleak.repair.regions import Regions
from seqleak.repair.strata import Strata

NEGATIVE_COLUMNS = pl.Schema(
    {"owner": pl.Int64(), "address": pl.Int64(), "length": pl.Int64(), "reverse": pl.Boolean(), "matched": pl.Boolean()}
)
_SCANS_PER_SEED = 1 << 12


class Sampler:
    """It remembers what it has drawn, and never draws a window that overlaps any of that."""

    def __init__(
        self,
        engine: Engine,
        genome: StoredGenome,
        strata: Strata,
        lengths: np.ndarray,
        profiles: np.ndarray,
        match: Sequence[str],
        seed: int,
    ) -> None:
        self._engine, self._genome, self._strata, self._match = engine, genome, strata, match
        self._lengths, self._profiles, self._seed = lengths, profiles, seed * _SCANS_PER_SEED
        self._taken = Regions()
        self._pools: dict[int, Pool] = {}

    def draw(self, owners: np.ndarray) -> pl.DataFrame:
        """NEGATIVE_COLUMNS: a window for each entry, which names a positive as its `owner`.

        All matches are made first, so that a positive without one takes no other's. Then the rest get the nearest
        window that is left. An entry that gets none has the address -1.
        """
        addresses, reverse, matched = np.full(len(owners), -1), np.zeros(len(owners), bool), np.zeros(len(owners), bool)
        drawn = addresses, reverse, matched
        self._scan(owners[~np.isin(self._strata.numbers[owners], list(self._pools))])
        self._serve(owners, drawn, only_matches=True)
        self._serve(owners, drawn, only_matches=False)
        while len(lacking := owners[addresses < 0]):
            self._scan(lacking)  # other strata have taken what the pool held
            self._serve(owners, drawn, only_matches=False)
            if (addresses < 0).sum() == len(lacking):
                break
        columns = {"address": addresses, "length": self._lengths[owners], "reverse": reverse, "matched": matched}
        return pl.DataFrame({"owner": owners, **columns})

    def reserve(self, windows: pl.DataFrame) -> None:
        """Draw nothing that overlaps these windows, which lie apart."""
        starts = windows["address"].to_numpy()
        self._taken = self._taken.with_disjoint(starts, starts + windows["length"].to_numpy())

    def release(self, unused: pl.DataFrame) -> None:
        """Let windows that were drawn be drawn again."""
        starts = unused["address"].to_numpy()
        self._taken -= Regions.covering(starts, starts + unused["length"].to_numpy())

    def too_few(self, lacking: np.ndarray, wanted: int) -> InputError:
        number = np.bincount(self._strata.numbers[lacking]).argmax()
        shape, free = self._strata.shapes[number], self._strata.free[number]
        site = f" with {shape.site}" if shape.site else ""
        ways = ", or --match without site" * bool(site)
        return InputError(
            f"{self._genome.title} has too few candidates: no window is left for {len(lacking):,} of the {wanted:,} "
            f"negatives. Most of those need up to {shape.length:,} bases{site}, apart from each other and no copy of a "
            f"positive, within the {free.size:,} bases that are open to them. "
            f"Try fewer positives, a lower --ratio, a larger genome or wider regions{ways}."
        )

    def _scan(self, owners: np.ndarray) -> None:
        """Fill the pools of these positives' strata anew."""
        strata, numbers = self._strata, self._strata.numbers[owners]
        demands = {
            number: Demand(
                strata.shapes[number], strata.free[number] - self._taken, self._profiles[owners[numbers == number]]
            )
            for number in np.unique(numbers).tolist()
        }
        if demands := {number: demand for number, demand in demands.items() if demand.free}:
            self._seed += 1
            pools = fill_pools(self._engine, self._genome.store, list(demands.values()), self._match, self._seed)
            self._pools.update(zip(demands, pools, strict=True))

    def _serve(self, owners: np.ndarray, drawn: tuple[np.ndarray, ...], only_matches: bool) -> None:
        addresses, reverse, matched = drawn
        for number, pool in sorted(self._pools.items()):
            entries = np.flatnonzero((self._strata.numbers[owners] == number) & (addresses < 0))
            if not len(entries) or not len(pool.starts):
                continue
            shape, targets = self._strata.shapes[number], pool.space.points(self._profiles[owners[entries]])
            for rows in batches(targets[:, : pool.tree.m]):
                for served, chosen, good in self._serve_batch(pool, targets, rows, shape.length, only_matches):
                    some = entries[served]
                    lead = shape.before - self._strata.before[owners[some]]  # what the window has more than its owner
                    trail = shape.length - lead - self._lengths[owners[some]]
                    reverse[some], matched[some] = pool.reverse[chosen], good
                    addresses[some] = pool.starts[chosen] + np.where(reverse[some], trail, lead)

    def _serve_batch(
        self, pool: Pool, targets: np.ndarray, rows: np.ndarray, length: int, only_matches: bool
    ) -> list[tuple[np.ndarray, ...]]:
        """Candidates overlap, so those who lose theirs to a closer pair try again."""
        rounds: list[tuple[np.ndarray, ...]] = []
        while len(rows) and len(candidates := free_neighbours(pool, targets[rows, : pool.tree.m], length, self._taken)):
            served, chosen, good = assign(pool, targets[rows], candidates, only_matches)
            if not len(served):
                break
            apart = without_overlaps(pool.starts[chosen], length)
            rounds.append((rows[served[apart]], chosen[apart], good[apart]))
            self._taken = self._taken.with_disjoint(pool.starts[chosen[apart]], pool.starts[chosen[apart]] + length)
            rows = np.delete(rows, served[apart])
        return rounds
