"""Cross-validation folds of the fitted items."""

from dataclasses import dataclass

import numpy as np

from seqleak.dna.hashing import combine, mix
from seqleak.engine.components import components, merged
from seqleak.engine.workspace import Workspace, table
from seqleak.items.table import items
from seqleak.links.twins import telling_kinds, twin_items


@dataclass(frozen=True)
class Folds:
    fold: np.ndarray  # int8 per item; -1 outside the fitted split
    together: str  # what the folds keep together


@table
def folds(workspace: Workspace) -> Folds:
    """Groups are dealt in turn, class by class, in an order that follows from their content and the seed."""
    found, count = items(workspace), workspace.settings.folds
    numbers = found.by_key[found.fitted[found.by_key]]
    group, together = _groups(workspace, numbers)
    sizes = np.bincount(group, minlength=len(numbers))
    heads = np.flatnonzero(sizes)
    shuffled = mix(found.key[numbers[heads]], workspace.settings.seed)
    heads = heads[np.lexsort((shuffled, found.labels.codes[numbers[heads]], -sizes[heads]))]
    dealt = np.zeros(len(numbers), np.int8)
    dealt[heads] = np.arange(len(heads)) % count
    fold = np.full(len(found), -1, np.int8)
    fold[numbers] = dealt[group]
    return Folds(fold, together)


def _groups(workspace: Workspace, numbers: np.ndarray) -> tuple[np.ndarray, str]:
    """For each of the given items, the first of them that it must share a fold with."""
    found, places = items(workspace), np.arange(len(numbers))
    if not (workspace.task.elements and len(numbers)):
        return places, "items"
    _, first, inverse = np.unique(combine(*found.canonical[numbers].T), return_index=True, return_inverse=True)
    copies = group = components(len(numbers), places, first[inverse])
    place = np.full(len(found), -1)
    place[numbers] = places
    for kind in telling_kinds(workspace):
        pairs = place[twin_items(workspace, kind).select("item", "partner").to_numpy()]
        group = merged(group, *pairs[(pairs >= 0).all(axis=1)].T)
    if np.bincount(group).max() > max(np.bincount(copies).max(), len(numbers) / workspace.settings.folds):
        return copies, "exact copies"  # twins chain into a group that is larger than a fold
    return group, "exact copies and twins"
