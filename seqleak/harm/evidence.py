"""The links that a judgement rests on: those of a bounded sample of the held-out items, and then some within train."""

import numpy as np
import polars as pl

from seqleak.core.kinds import Criteria, Kind
from seqleak.engine.selection import Selection
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace, table, table_by
from seqleak.harm.smooth import drawn, training_items
from seqleak.harm.strata import Stratifier
from seqleak.items.table import items
from seqleak.links.crossings import Crossing, held_out_crossings
from seqleak.links.table import CRITERIA, link_candidates

MOST_OWNERS = 20_000  # of a crossing, whose links are looked at
MOST_SEARCHED = 3000  # training items that are searched against the others at a time
LEAST_COVER = Criteria.collinear / 2  # of their k-mer matches; the votes of a large family fall short of its cover
_COLUMNS = pl.Schema(
    {"item": pl.Int32(), "partner": pl.Int32(), "stratum": pl.Int8(), "score": pl.Float64(), "labelled": pl.Boolean()}
)


@table
def rounds_of_evidence(workspace: Workspace) -> list[list[Crossing]]:
    """The later rounds cost a search of their own, so they are only for what the earlier ones leave open."""
    task_items, training = items(workspace), training_items(workspace)
    share = min(MOST_SEARCHED / max(task_items.count(training), 1), 0.5)
    # Of a small task, the second half would find the pairs of the first again. So the two then overlap.
    searched = [drawn(start, start + share) for start in (0, min(share, 0.25))]
    within_train = [
        [Crossing(task_items.where(training & some), task_items.where(training & ~some), min_cover=LEAST_COVER)]
        for some in searched
    ]
    held_out = held_out_crossings(workspace)
    return [held_out, *within_train] if held_out else within_train


@table
def sampled_owners(workspace: Workspace, across: Crossing) -> pl.DataFrame:
    """`item`, `rank` and `known`, in the order of ranks."""
    task_items, owners = items(workspace), across.aligned or across.owners
    share = MOST_OWNERS / max(owners.count(workspace.engine), 1)
    chosen: Selection = owners & task_items.where(drawn(0, share))
    if not chosen.count(workspace.engine):  # all are copies of a few
        chosen = owners
    rows = chosen.rows(workspace.engine, task_items.table.select("item", "rank", "known"))
    return rows.read(slice(0, min(len(rows), 2 * MOST_OWNERS))).sort("rank")  # copies are drawn together


def comparisons(workspace: Workspace, rounds: list[list[Crossing]]) -> int:
    """The pairs of items that these rounds compare. Links with few relatives come in proportion to them."""
    return sum(_comparisons(workspace, across) for crossings in rounds for across in crossings)


@table
def _comparisons(workspace: Workspace, across: Crossing) -> int:
    return len(sampled_owners(workspace, across)) * across.others.count(workspace.engine)


@table
def labels_vary(workspace: Workspace, across: Crossing) -> bool:
    """One label on all the sampled owners is as a rule a placeholder, and would make any link look harmless."""
    labelled = sampled_owners(workspace, across).filter("known")["item"]
    return items(workspace).table.select("label").take(labelled)["label"].n_unique() > 1


@table_by(*CRITERIA)
def sampled_links(workspace: Workspace, across: Crossing, kind: Kind) -> pl.DataFrame:
    """The best link of each sampled owner in each stratum, an owner's best first. Both ends may be `labelled`."""
    owners, task_items = sampled_owners(workspace, across), items(workspace)
    if not len(owners) or not (candidates := link_candidates(workspace, across, kind)):
        return _COLUMNS.to_frame()
    stratifier, described = Stratifier.of(workspace, kind), task_items.table.select(order="rank", labelled="known")

    def stratified(rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.join(owners, on="item")
        rows = rows.hstack(described.take(rows["partner"])).with_columns(stratum=pl.Series(stratifier(rows)))
        return rows.select(
            *_COLUMNS.keys() - {"score"}, "rank", "order", "known", "preference", score=pl.col(kind.score)
        )

    found = pl.concat(workspace.engine.summarise(stratified, candidates), how="diagonal")
    best = found.sort("rank", -pl.col("preference"), "order", -pl.col("score"), "stratum")
    best = best.unique(["item", "stratum"], keep="first", maintain_order=True)
    labelled = pl.col("labelled") & pl.col("known") & labels_vary(workspace, across)
    return best.with_columns(labelled).select(*_COLUMNS).cast(_COLUMNS)


def labelled_pairs(workspace: Workspace, across: Crossing, pairs: Table) -> pl.DataFrame:
    """Those of some (item, partner) whose item is a sampled owner, and that have both labels."""
    owners, known = sampled_owners(workspace, across).filter("known"), items(workspace).table.select("known")

    def labelled(rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.join(owners, on="item")
        return rows.filter(known.column("known", rows["partner"]))

    return pl.concat(workspace.engine.summarise(labelled, pairs.select("item", "partner"))).sort("rank")


def each_pair_once(links: pl.DataFrame) -> pl.DataFrame:
    ends = [end("item", "partner").cast(pl.Int64) for end in (pl.min_horizontal, pl.max_horizontal)]
    return links.filter((ends[0] * 2**32 + ends[1]).is_first_distinct())


def ends(links: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    return links["item"].to_numpy(), links["partner"].to_numpy()
