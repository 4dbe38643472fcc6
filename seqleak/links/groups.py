"""Near-duplicate groups of items."""

import numpy as np
import polars as pl

from seqleak.core.kinds import NEAR
from seqleak.dna.hashing import combine
from seqleak.engine.tables import Frame, Table
from seqleak.engine.workspace import Workspace, table_by
from seqleak.items.sequences import distinct_sequences, sequences_of
from seqleak.items.table import items
from seqleak.links.crossings import held_out_crossings, kmer_matches
from seqleak.links.table import is_linked
from seqleak.search.spanning import spanning_matches


@table_by("near")
def sequence_groups(workspace: Workspace) -> Table:
    """Per sequence: the `group` of its exact and near copies, named by its lowest sequence."""
    known = [kmer_matches(workspace, across) for across in held_out_crossings(workspace)]
    return spanning_matches(workspace, is_linked(workspace, NEAR), workspace.criteria.near, known)[1]


def families_of(families: Table, sequences: np.ndarray) -> np.ndarray:
    """The family of each of some sequences. The -1 of a low-information one stays."""
    named = np.full(sequences.shape, -1, np.int32)
    named[sequences >= 0] = families.column("group", sequences[sequences >= 0])
    return named


@table_by("near")
def item_groups(workspace: Workspace) -> Table:
    """Per item: a `group` from 0. Items share one when their elements, in any order, are in the same families."""
    engine, task_items = workspace.engine, items(workspace)
    if not task_items.width:
        return task_items.table.select(group="rank")
    distinct, families = distinct_sequences(workspace), sequence_groups(workspace)

    def keys(rows: pl.DataFrame) -> Frame:
        own = np.sort(families_of(families, sequences_of(distinct, task_items, rows["item"].to_numpy())), axis=1)
        return {"item": rows["item"], "key": combine(*own.T, np.where(own[:, -1] < 0, rows["rank"], -1))}

    keyed = engine.transform(keys, task_items.table.select("item", "rank"))
    return engine.scatter(engine.query("item_groups", family_keys=keyed), "item", len(task_items))
