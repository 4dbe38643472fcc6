"""What twins say about labels: whether a kind of twin flips them, copies them or neither."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from seqleak.core.findings import Skip
from seqleak.engine.selection import Selection
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace, table, table_by
from seqleak.items.sequences import occurrences
from seqleak.items.table import items, sequence_items
from seqleak.links.crossings import Crossing
from seqleak.search.twins import TWIN_KINDS
from seqleak.stats.chance import ALPHA, binomial_p

CRITERIA = ("max_identity", "min_identity", "kappa", "min_pairs")
BOTH_LABELLED = (pl.col("code") >= 0) & (pl.col("partner_code") >= 0)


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


def agreement(workspace: Workspace, pairs: int, agreeing: int, independent: int, chance: float) -> Agreement:
    """Judge pairs of labels. Pairs that share an item say less, so the guard counts only `independent` of them."""
    criteria, plain = workspace.criteria, Agreement(pairs, agreeing / max(pairs, 1), chance, None)
    for direction, kappa, share, expected in (
        ("flip", plain.flip_kappa, 1 - plain.observed, 1 - chance),
        ("copy", plain.copy_kappa, plain.observed, chance),
    ):
        strong = pairs >= criteria.min_pairs and kappa >= criteria.kappa and kappa > 0
        if strong and not (
            workspace.settings.v2 and binomial_p(round(share * independent), independent, expected) >= ALPHA
        ):
            return Agreement(pairs, plain.observed, chance, direction)
    return plain


def class_shares(workspace: Workspace, condition: pl.Expr) -> np.ndarray:
    counts = items(workspace).class_sizes(condition)
    return counts / max(counts.sum(), 1)


def require_classes(workspace: Workspace) -> None:
    labels = sequence_items(workspace).labels
    if labels.kind != "classification" or len(labels.classes) < 2:
        raise Skip("Twins are judged by their classes, and this task does not give each item one of several classes.")


@table
def _labelled_occurrences(workspace: Workspace) -> Table:
    return occurrences(workspace, Selection(len(items(workspace))), "split", "code")


def twin_items(workspace: Workspace, kind: str) -> Table:
    """Matches between items, both ways, with the `code` of each. A twin's copies give a partner per split and label."""
    return _twin_items(workspace, TWIN_KINDS[kind](workspace))


@table
def _twin_items(workspace: Workspace, pairs: Table) -> Table:
    """Before v3.0, pairs on opposite strands count only where their labels show that one was made from the other.

    Otherwise they are relatives, such as inverted repeats, and to call those twins is a wider definition.
    """
    engine = workspace.engine
    twins = engine.query("twin_items", twins=pairs, occurrences=_labelled_occurrences(workspace))
    if workspace.settings.since("v3.0"):
        return twins
    inverted = engine.select(twins, *twins.columns, where=pl.col("reverse"))
    if not inverted or _agreement_of(workspace, inverted).direction == "flip":
        return twins
    return engine.select(twins, *twins.columns, where=~pl.col("reverse"))


def twins_across(workspace: Workspace, across: Crossing, kind: str) -> Table:
    def crossing(pairs: pl.DataFrame) -> pl.DataFrame:
        return pairs.filter(
            across.owners.flags(pairs["item"].to_numpy()) & across.others.flags(pairs["partner"].to_numpy())
        )

    return workspace.engine.transform(crossing, twin_items(workspace, kind))


@table_by(*CRITERIA)
def twin_agreement(workspace: Workspace, kind: str) -> Agreement:
    """Over all labelled pairs of the task. Copies of a sequence with the same label count once."""
    return _agreement_of(workspace, twin_items(workspace, kind))


def _agreement_of(workspace: Workspace, twins: Table) -> Agreement:
    pairs, agreeing, independent = workspace.engine.fetch("twin_agreement", twin_items=twins).row(0)
    shares = class_shares(workspace, pl.col("known"))
    return agreement(workspace, pairs, agreeing, independent, float(shares @ shares))


@table_by(*CRITERIA)
def opposite_twins(workspace: Workspace, kind: str) -> Table:
    """Each `item` that has a twin with another label."""
    return workspace.engine.query("opposite_twins", twin_items=twin_items(workspace, kind))


def linking_kinds(workspace: Workspace) -> list[str]:
    """The kinds of twin that flip or copy labels beyond chance. Only those link items."""
    if items(workspace).labels.kind != "classification":
        return []
    return [kind for kind in TWIN_KINDS if twin_agreement(workspace, kind).direction]


def flip_labels(workspace: Workspace) -> bool:
    """Whether the twins of some kind have opposite labels, as negatives that were made from positives do."""
    return any(twin_agreement(workspace, kind).direction == "flip" for kind in linking_kinds(workspace))
