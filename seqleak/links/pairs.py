"""Items of several sequences that copy one earlier item in every element."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from seqleak.dna.hashing import combine
from seqleak.engine.tables import Frame, Table
from seqleak.engine.workspace import Workspace
from seqleak.items.sequences import sequences_of
from seqleak.items.table import Items, items
from seqleak.links.crossings import Crossing, item_matches, occurrences_in
from seqleak.links.groups import families_of, sequence_groups
from seqleak.search.matches import Matcher

MOST_PARTNERS = 32  # earlier items that are tried per sequence


def copied_items(workspace: Workspace, across: Crossing) -> Table:
    """(item, partner, score): the score is the containment of the element that is copied least."""
    engine, near = workspace.engine, workspace.criteria.near
    comparer = _Comparer(items(workspace), Matcher.of(workspace), sequence_groups(workspace))
    described = comparer.items.table.select("item", "rank")
    owners, others = (
        engine.transform(comparer.keys, side.rows(engine, described)) for side in (across.owners, across.others)
    )
    candidates = engine.query(
        "pair_candidates",
        {"near": near, "most": MOST_PARTNERS},
        item_matches=item_matches(workspace, across).select("item", "target", "containment"),
        other_occurrences=occurrences_in(workspace, across.others),
        owners=owners,
        others=others,
    )
    return engine.query(
        "copied_items", {"near": near}, scored_pairs=engine.transform(comparer.score, candidates, 1 << 15)
    )


@dataclass(frozen=True)
class _Comparer:
    items: Items
    matcher: Matcher
    families: Table

    def keys(self, rows: pl.DataFrame) -> Frame:
        """Hashes of an item's sequences and of their families, in any order."""
        numbers = rows["item"].to_numpy()
        families = families_of(self.families, sequences_of(self.matcher.distinct, self.items, numbers))
        by_sequences, by_families = (combine(*np.sort(parts, axis=1).T) for parts in (self._hashes(numbers), families))
        return rows.with_columns(sequences_key=by_sequences, families_key=by_families)

    def score(self, pairs: pl.DataFrame) -> Frame:
        item, partner = pairs["item"].to_numpy(), pairs["partner"].to_numpy()
        ours, theirs = (sequences_of(self.matcher.distinct, self.items, numbers) for numbers in (item, partner))
        # Axes: pair, element of the item, element of the partner.
        query, target = np.broadcast_arrays(ours[:, :, None], theirs[:, None, :])
        usable = (query >= 0) & (target >= 0)
        containment = (usable & (self._hashes(item)[:, :, None] == self._hashes(partner)[:, None, :])).astype(float)
        related = usable & (
            families_of(self.families, ours)[:, :, None] == families_of(self.families, theirs)[:, None, :]
        )
        unknown = related & (containment < 1) & related.any(axis=2).all(axis=1)[:, None, None]
        wanted = pl.DataFrame({"query": query[unknown], "target": target[unknown]})
        measured = wanted.join(self.matcher.measure(wanted.unique()), on=["query", "target"], maintain_order="left")
        containment[unknown] = measured["containment"].to_numpy()
        return pairs.with_columns(score=containment.max(axis=2).min(axis=1))

    def _hashes(self, numbers: np.ndarray) -> np.ndarray:
        slots = self.items.slots(numbers)
        return self.items.elements.column("trimmed_canonical", slots.ravel()).reshape(slots.shape)
