"""What twins say about labels: whether a kind of twin flips them, copies them or neither."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from seqleak.core.findings import Skip
from seqleak.engine.workspace import Workspace, table
from seqleak.items.sequences import distinct_sequences
from seqleak.items.table import items, sequence_items
from seqleak.search.twins import TWIN_KINDS
from seqleak.stats.chance import ALPHA, binomial_p


@dataclass(frozen=True)
class Agreement:
    n: int
    observed: float  # the share of pairs whose labels agree
    chance: float
    direction: str | None  # "flip" or "copy" when that is beyond chance

    @property
    def flip_kappa(self) -> float:
        return (self.chance - self.observed) / self.chance if self.n and self.chance else 0.0

    @property
    def copy_kappa(self) -> float:
        return (self.observed - self.chance) / (1 - self.chance) if self.n and self.chance < 1 else 0.0


def agreement(workspace: Workspace, agree: np.ndarray, chance: float, independent: int) -> Agreement:
    """Judge pairs of labels. Pairs that share an item say less, so the guard counts only `independent` of them."""
    levels = workspace.thresholds["construction.synthetic_negatives"]
    plain = Agreement(len(agree), float(agree.mean()) if len(agree) else 0.0, chance, None)
    for direction, kappa, share, expected in (
        ("flip", plain.flip_kappa, 1 - plain.observed, 1 - chance),
        ("copy", plain.copy_kappa, plain.observed, chance),
    ):
        strong = plain.n >= levels["min_pairs"] and kappa >= levels["kappa"] and kappa > 0
        if strong and not (
            workspace.settings.v2 and binomial_p(round(share * independent), independent, expected) >= ALPHA
        ):
            return Agreement(plain.n, plain.observed, chance, direction)
    return plain


def class_shares(workspace: Workspace, chosen: np.ndarray) -> np.ndarray:
    labels = items(workspace).labels
    counts = np.bincount(labels.codes[chosen & labels.known], minlength=len(labels.classes))
    return counts / max(counts.sum(), 1)


def require_classes(workspace: Workspace) -> None:
    labels = sequence_items(workspace).labels
    if labels.kind != "classification" or len(labels.classes) < 2:
        raise Skip("Twins are judged by their classes, and this task does not give each item one of several classes.")


@table
def twin_items(workspace: Workspace, kind: str) -> pl.DataFrame:
    """(item, partner, identity), both ways. Of a twin's copies, one per split and label is a partner."""
    found, distinct = items(workspace), distinct_sequences(workspace)
    pairs = TWIN_KINDS[kind](workspace).select("query", "target", "identity")
    pairs = pl.concat([pairs, pairs.select(query="target", target="query", identity="identity")])
    involved = np.zeros(len(distinct) + 1, bool)
    involved[pairs["query"].to_numpy()] = True
    item, element = np.nonzero(involved[distinct.of])
    sequence = distinct.of[item, element]
    holders = pl.DataFrame(
        {
            "item": item.astype(np.int32),
            "sequence": sequence,
            "split": found.split[item],
            "code": found.labels.codes[item],
        }
    )[np.argsort(found.rank[item], kind="stable")]
    partners = holders.unique(["sequence", "split", "code"], keep="first").select(partner="item", target="sequence")
    linked = holders.join(pairs, left_on="sequence", right_on="query").join(partners, on="target")
    return linked.select("item", "partner", "identity", "sequence", "target").filter(
        pl.col("item") != pl.col("partner")
    )


@table
def twin_agreement(workspace: Workspace, kind: str) -> Agreement:
    """Over all labelled pairs of the task. Copies of a sequence with the same label count once."""
    codes, pairs = items(workspace).labels.codes, twin_items(workspace, kind)
    pairs = pairs.with_columns(code=codes[pairs["item"].to_numpy()], other=codes[pairs["partner"].to_numpy()])
    pairs = pairs.filter(pl.col("sequence") < pl.col("target"), pl.min_horizontal("code", "other") >= 0)
    pairs = pairs.unique(["sequence", "target", "code", "other"])
    shares = class_shares(workspace, codes >= 0)
    independent = min(pairs["sequence"].n_unique(), pairs["target"].n_unique())
    return agreement(workspace, (pairs["code"] == pairs["other"]).to_numpy(), float(shares @ shares), independent)


@table
def opposite_twins(workspace: Workspace, kind: str) -> np.ndarray:
    """Per item: whether it has a twin with another label."""
    codes, pairs = items(workspace).labels.codes, twin_items(workspace, kind)
    item, partner = pairs["item"].to_numpy(), pairs["partner"].to_numpy()
    flagged = np.zeros(len(codes), bool)
    flagged[item[(codes[item] != codes[partner]) & (codes[item] >= 0) & (codes[partner] >= 0)]] = True
    return flagged


def telling_kinds(workspace: Workspace) -> list[str]:
    """The kinds of twin that flip or copy labels beyond chance. Only those link items."""
    if items(workspace).labels.kind != "classification":
        return []
    return [kind for kind in TWIN_KINDS if twin_agreement(workspace, kind).direction]
