"""Drawing negatives again until the audit's own search has nothing against them."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from seqleak.cleaning.plan import Plan
from seqleak.core.kinds import CONTAINED, EXACT, NEAR, WINDOW, Criteria, Kind
from seqleak.core.settings import TEST, TRAIN
from seqleak.items.counts import in_split
from seqleak.links.crossings import Crossing, held_out_crossings
from seqleak.links.table import links
from seqleak.repair.drafts import IS_POSITIVE, Drafts
from seqleak.repair.regions import Regions
from seqleak.repair.sampler import NEGATIVE_COLUMNS, Sampler

_COPIES = (EXACT, NEAR, CONTAINED, WINDOW)
_WARY = Criteria(near=0.4, contained=0.4)  # a margin, since the search leaves out the k-mers of simple repeats
_MOST_ROUNDS = 12
_MOST_TRIES = 20_000  # of one round, unless there are more negatives to draw
_SPLIT_ROUNDS = 4


@dataclass(frozen=True)
class Vetting:
    drafts: Drafts
    sampler: Sampler
    placed: np.ndarray  # per positive: whether its own locus is known, and so closed to negatives

    def draw(self, owners: np.ndarray) -> pl.DataFrame:
        """As `Sampler.draw`, without copies of a positive.

        The windows most like a satellite are its copies, so an entry that keeps failing tries more of them at a time.
        """
        pending, settled = np.arange(len(owners)), []
        if not len(owners):
            return NEGATIVE_COLUMNS.to_frame()
        for turn in range(_MOST_ROUNDS):
            tries = max(1, min(4**turn, _MOST_TRIES // len(pending)))
            entries = np.repeat(pending, tries)
            drawn = self.sampler.draw(owners[entries]).with_columns(entry=entries)
            found = drawn.filter(pl.col("address") >= 0)
            fit = found.filter(~self._copies(found)).sort("matched", descending=True, maintain_order=True)
            is_first = fit["entry"].is_first_distinct()
            settled.append(fit.filter(is_first))
            self.sampler.release(fit.filter(~is_first))
            if not len(pending := np.setdiff1d(found["entry"], fit["entry"])):
                break
        asked = pl.DataFrame({"entry": np.arange(len(owners)), "owner": owners})
        drawn = asked.join(pl.concat(settled).drop("owner"), "entry", "left", maintain_order="left").drop("entry")
        return drawn.with_columns(pl.col("address").fill_null(-1), pl.col("matched").fill_null(False))

    def still_fit(self, earlier: pl.DataFrame, free: Regions, ratio: int) -> pl.DataFrame:
        """Those of some earlier negatives that could be drawn today: a new positive may overlap or copy one."""
        starts = earlier["address"].to_numpy()
        earlier = earlier.filter(free.contain(starts, starts + earlier["length"].to_numpy()))
        return earlier.filter(~self._copies(earlier)).filter(pl.int_range(pl.len()).over("owner") < ratio)

    def within_splits(self, kept: np.ndarray, negatives: pl.DataFrame, plan: Plan) -> pl.DataFrame:
        """Each negative goes to its positive's split. One with a copy in another is exchanged, and so not lost."""
        kinds = [kind for kind in plan.kinds if kind in _COPIES]
        for _ in range(_SPLIT_ROUNDS * bool(kinds)):
            if not len(linked := self._crossing(kept, negatives, kinds)):
                break
            redrawn = self.draw(negatives["owner"].to_numpy()[linked])
            better = (
                (redrawn["address"] >= 0) & (redrawn["matched"] | ~negatives["matched"].gather(linked))
            ).to_numpy()
            staying = np.setdiff1d(np.arange(len(negatives)), linked[better])
            negatives = pl.concat([negatives[staying], redrawn.filter(better).select(negatives.columns)])
        return negatives

    def _copies(self, negatives: pl.DataFrame) -> np.ndarray:
        """Per negative. A shifted window of a positive counts too, where coordinates could not rule that out."""
        copies, count = np.zeros(len(negatives), bool), len(self.placed)
        if negatives.is_empty():
            return copies
        members = self.drafts.members(np.arange(count), negatives)
        members = members.with_columns(split=pl.when(IS_POSITIVE).then(TRAIN).otherwise(TEST))
        with self.drafts.examined(members) as draft:
            workspace = replace(draft, criteria=_WARY)
            across = Crossing(in_split(workspace, TEST), in_split(workspace, TRAIN))
            for kind in _COPIES:
                item, partner = links(workspace, across, kind).select("item", "partner").read().to_numpy().T
                copies[item[~self.placed[partner] | (kind is not WINDOW)] - count] = True
        return copies

    def _crossing(self, kept: np.ndarray, negatives: pl.DataFrame, kinds: list[Kind]) -> np.ndarray:
        """The rows of the negatives to draw again. Of two that are linked, it is the one in the later split."""
        members = self.drafts.members(kept, negatives.with_row_index("negative")).sort("split", maintain_order=True)
        with self.drafts.examined(members) as workspace:
            found = [links(workspace, across, kind) for across in held_out_crossings(workspace) for kind in kinds]
            ends = pl.concat(table.select("item", "partner").read() for table in found)
        later, earlier = (members["negative"].gather(ends[end]) for end in ("item", "partner"))
        return later.fill_null(earlier).drop_nulls().unique().sort().to_numpy()
