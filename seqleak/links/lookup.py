"""The nearest-training lookup: each held-out item takes the label of its most similar earlier item."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from seqleak.engine.workspace import Workspace, table
from seqleak.items.sequences import distinct_sequences
from seqleak.items.table import items
from seqleak.links.crossings import Crossing, crossing


@dataclass(frozen=True)
class Lookup:
    partners: pl.DataFrame  # (item, partner, weight): the best partners, with how many copies each stands for
    # The rest have one entry per item.
    covered: np.ndarray  # whether it has a labelled partner
    answer: np.ndarray  # the partners' majority class, or their mean value; meaningless where not covered
    similarity: np.ndarray


@table
def lookup(workspace: Workspace, split: int) -> Lookup:
    found, search = items(workspace), crossing(workspace, split)
    partners = _best_partners(workspace, search)
    partners = partners.filter(found.labels.known[partners["partner"].to_numpy()])
    covered, answer, similarity = np.zeros(len(found), bool), np.zeros(len(found)), np.zeros(len(found))
    covered[partners["item"].to_numpy()] = True
    similarity[partners["item"].to_numpy()] = partners["similarity"].to_numpy()
    partner = partners["partner"].to_numpy()
    if found.labels.values is not None:
        votes = partners.with_columns(value=pl.col("weight") * found.labels.values[partner]).sort("item", "value")
        votes = votes.group_by("item").agg(answer=pl.col("value").sum() / pl.col("weight").sum())
    else:
        votes = partners.with_columns(answer=found.labels.codes[partner], rank=found.rank[partner])
        votes = votes.group_by("item", "answer").agg(pl.col("weight").sum(), pl.col("rank").min())
        votes = votes.sort("weight", "rank", descending=[True, False]).unique("item", keep="first")
    answer[votes["item"].to_numpy()] = votes["answer"].to_numpy()
    return Lookup(partners, covered, answer if found.labels.values is not None else answer.astype(np.int32), similarity)


def _best_partners(workspace: Workspace, search: Crossing) -> pl.DataFrame:
    """By shared k-mers, else by homology, else by coordinates. A whole-item copy outranks a copy of one element."""
    columns = ("item", "partner", "weight", "similarity")
    by_place = search.links("coords").with_columns(weight=pl.lit(1, pl.UInt32), similarity="score").select(columns)
    if not workspace.task.elements:
        return by_place
    enough = search.matches.filter(pl.col("shared") >= workspace.thresholds["baseline.lookup"]["min_shared"])
    best = enough.filter(pl.col("containment") == pl.col("containment").max().over("item"))
    best = best.select("item", "target", similarity="containment")
    if workspace.settings.aligner != "off":
        related = search.best(search.homologs, "score").join(best, on="item", how="anti")
        best = pl.concat([best, related.select("item", "target", similarity=0.0)])
    partners = best.join(_holders(workspace, search.earlier, best["target"].to_numpy()), on="target").select(columns)
    if len(workspace.task.elements) > 1:
        whole = search.links("exact").with_columns(weight=pl.lit(1, pl.UInt32), similarity="score").select(columns)
        partners = pl.concat([whole, partners.join(whole, on="item", how="anti")])
    return pl.concat([partners, by_place.join(partners, on="item", how="anti")])


def _holders(workspace: Workspace, chosen: np.ndarray, wanted: np.ndarray) -> pl.DataFrame:
    """For each wanted sequence, one chosen item per label and how many it stands for: its commonest labels only."""
    found, of = items(workspace), distinct_sequences(workspace).of
    item, element = np.nonzero(np.isin(of, wanted, kind="table") & chosen[:, None])
    columns = {"partner": item.astype(np.int32), "target": of[item, element], "label": found.labels.text.gather(item)}
    holders = pl.DataFrame({**columns, "rank": found.rank[item]}).sort("rank")
    counted = holders.group_by("target", "label").agg(pl.col("partner", "rank").first(), weight=pl.len())
    return counted.sort("weight", "rank", descending=[True, False]).group_by("target").head(16)
