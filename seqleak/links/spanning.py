"""Links among all items, whatever their split: enough of them to connect each group."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from seqleak.core.kinds import KINDS, Kind
from seqleak.engine.components import single_groups
from seqleak.engine.selection import Selection
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace
from seqleak.items.sequences import distinct_sequences, occurrences
from seqleak.items.table import items
from seqleak.links.intervals import loci, overlapping
from seqleak.links.table import can_link, is_linked, level
from seqleak.links.ties import LOCUS, Tie
from seqleak.links.twins import linking_kinds, twin_items
from seqleak.search.spanning import Hopeless, Keep, spanning_homologs, spanning_matches, spanning_translated


class Sieve(NamedTuple):
    """For a kind of which only some links count."""

    counts: Callable[[pl.DataFrame], np.ndarray]  # per linked pair
    hopeless: Hopeless | None  # where that can be told before a pair is aligned


Sieves = Mapping[Kind, Sieve]


def spanning_links(
    workspace: Workspace, kinds: Collection[Kind], known: Table | None = None, sieves: Sieves | None = None
) -> list[tuple[Kind, Table]]:
    """Tables with `item` and `partner`, each with its kind. `known` has a `group` per sequence, to start from."""
    engine, task_items = workspace.engine, items(workspace)
    kinds = [kind for kind in KINDS if kind in kinds and can_link(workspace, kind)]
    everything, tables, sieves = Selection(len(task_items)), [], sieves or {}
    for kind in kinds:
        if kind.method == "hashes":
            keys = task_items.where(pl.col("comparable")).rows(
                engine, task_items.table.select("item", "rank", value="copy_key")
            )
            tables.append((kind, ties(workspace, keys, keys)))
        elif kind.method == "intervals":
            tables.append((kind, overlapping(workspace, everything, everything, earlier_only=True)))
        elif kind.method == "twins":
            keep = _keeping({kind: pl.lit(True)}, sieves)
            tables += [(kind, engine.transform(keep, twin_items(workspace, name))) for name in linking_kinds(workspace)]
    if by_sequence := [kind for kind in kinds if kind.method in ("kmers", "alignments", "proteins")]:
        tables += _by_sequence(workspace, by_sequence, known, sieves)
    return tables


def spanning_ties(workspace: Workspace, asked: list[Tie], gap: int) -> list[tuple[Tie, Table]]:
    """The same for ties. The `partner` of the first item of a locus is null."""
    tables = []
    for tie in asked:
        if tie is LOCUS:  # a chain rather than a star, which shows where a locus can be cut
            tables.append((tie, loci(workspace, gap).select("item", partner="previous")))
        else:
            values = tie_values(workspace, tie, gap)
            tables.append((tie, ties(workspace, values, values)))
    return tables


def tie_values(workspace: Workspace, tie: Tie, gap: int) -> Table:
    """(item, rank, value)."""
    return items(workspace).table.select("item", "rank").beside(tie.values(workspace, gap))


def ties(workspace: Workspace, owners: Table, others: Table) -> Table:
    """(item, partner): each of the owners with the first of the others that has its `value`. Null ties nothing."""
    return workspace.engine.query("ties", {"least": 2 if owners is others else 1}, owners=owners, others=others)


def _by_sequence(
    workspace: Workspace, kinds: list[Kind], known: Table | None, sieves: Sieves
) -> list[tuple[Kind, Table]]:
    engine, distinct = workspace.engine, distinct_sequences(workspace)
    carriers = occurrences(workspace, Selection(len(items(workspace)))).select("item", "rank", value="sequence")
    members = carriers
    if known:
        members = engine.transform(lambda rows: rows.with_columns(value=known.column("group", rows["value"])), carriers)
    tables, pairs = [(kinds[0], ties(workspace, members, members))], []
    if by_kmers := {kind: is_linked(workspace, kind) for kind in kinds if kind.method == "kmers"}:
        least = min(level(workspace, kind) for kind in by_kmers)
        matches, groups = spanning_matches(
            workspace, pl.any_horizontal(by_kmers.values()), least, start=known, keep=_keeping(by_kmers, sieves)
        )
        stronger = pl.lit(False)
        for kind, linked in by_kmers.items():
            pairs.append((kind, engine.select(matches, "query", "target", where=linked & ~stronger)))
            stronger |= linked
    else:
        groups = known or single_groups(engine, distinct.table)
    if aligned := {kind: is_linked(workspace, kind) for kind in kinds if kind.method == "alignments"}:
        forecasts = [sieves[kind].hopeless if kind in sieves else None for kind in aligned]
        hopeless = forecasts[0] if all(forecasts) else None
        alignments = spanning_homologs(workspace, groups, aligned, _keeping(aligned, sieves), hopeless)
        pairs += [(kind, engine.select(alignments, "query", "target", where=own)) for kind, own in aligned.items()]
    for kind in (kind for kind in kinds if kind.method == "proteins"):
        pairs.append((kind, spanning_translated(workspace, groups, _keeping({kind: pl.lit(True)}, sieves))))
    for kind, found in pairs:
        tables.append(
            (kind, engine.query("representative_pairs", pairs=found.select("query", "target"), carriers=carriers))
        )
    carriers.discard()
    return tables


def _keeping(linked: Mapping[Kind, pl.Expr], sieves: Sieves) -> Keep:
    """The pairs that make a link which counts, of any of these kinds."""

    def keep(pairs: pl.DataFrame) -> pl.DataFrame:
        kept = np.zeros(len(pairs), bool)
        for kind, is_of_kind in linked.items():
            undecided = np.flatnonzero(pairs.with_columns(own=is_of_kind)["own"].to_numpy() & ~kept)
            kept[undecided] = sieves[kind].counts(pairs[undecided]) if kind in sieves else True
        return pairs.filter(kept)

    return keep if linked.keys() & sieves.keys() else pl.DataFrame
