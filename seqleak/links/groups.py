"""Near-duplicate groups of items."""

import numpy as np

from seqleak.dna.hashing import combine
from seqleak.engine.workspace import Workspace, table
from seqleak.items.sequences import distinct_sequences
from seqleak.items.table import items
from seqleak.links.crossings import criterion, held_out_crossings, min_cover
from seqleak.search.spanning import spanning_matches


@table
def element_groups(workspace: Workspace) -> np.ndarray:
    """Per item and element: its sequence's family of exact and near copies, or -1 when it is low-information."""
    known = [search.sequence_matches for search in held_out_crossings(workspace)]
    _, group = spanning_matches(workspace, [criterion(workspace, "near")], min_cover(workspace, ["near"]), known)
    return np.append(group, -1)[distinct_sequences(workspace).of]


@table
def item_groups(workspace: Workspace) -> np.ndarray:
    """Per item: a group number from 0. Items share one when their elements, in any order, are in the same families."""
    found = items(workspace)
    if not workspace.task.elements:
        return found.rank
    families = np.sort(element_groups(workspace), axis=1)
    alone = np.where(families[:, -1] < 0, found.rank, -1)
    return np.unique(combine(*families.T, alone), return_inverse=True)[1].astype(np.int32)
