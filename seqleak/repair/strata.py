"""What a negative must have exactly: a length, the site, and a place in its positive's territory."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from seqleak.repair.positives import Positives
from seqleak.repair.profiles import AMBIGUOUS
from seqleak.repair.regions import Regions
from seqleak.repair.sites import Site, find_site, origins_of
from seqleak.repair.windows import Shape

_LENGTH_STEP = 1.07  # the lengths of a stratum differ by less, so a window is much like any part that is cut from it
_ORIGIN_STEPS = 10
_SITE_SAMPLE = 2000
_SITES_PER_NEGATIVE = 16  # that a genome must be expected to have, for there to be a choice
_MORE_AMBIGUOUS = 0.1


@dataclass(frozen=True)
class Strata:
    shapes: list[Shape]  # the longest first, as they are the hardest to place
    free: list[Regions]  # per stratum
    numbers: np.ndarray  # per positive: its stratum
    before: np.ndarray  # per positive: its bases before the origin

    @classmethod
    def of(
        cls,
        positives: Positives,
        profiles: np.ndarray,
        site: Site | None,
        territories: list[Regions],
        territory_of: np.ndarray,
        match: Sequence[str],
    ) -> "Strata":
        """The few positives that lack the site get negatives that need not have it, or the lack would mark them."""
        lengths, before, carried = positives.lengths, np.zeros(len(positives), np.int64), np.zeros(len(positives), bool)
        if site:
            before = origins_of(site.origin, lengths, _anchors(positives))
            carried = np.concatenate(
                [site.carried_by(positives.spans[p].read(), before[p]) for p in positives.batches()]
            )
            before = before * carried
        length_class = np.log(lengths.max() / lengths) // np.log(_LENGTH_STEP)
        keys = np.column_stack([length_class, np.rint(_ORIGIN_STEPS * before / lengths), carried, territory_of])
        _, firsts, numbers = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        # Where no positive is on the minus strand, a negative there would be given away by that column.
        both_strands = not positives.has_coords or bool((positives.rows["strand"] == "-").any())
        shapes = []
        for number, first in enumerate(firsts):
            members = numbers == number
            lead, rest = int(before[members].max()), int((lengths - before)[members].max())
            ambiguous = float(profiles[members, AMBIGUOUS].max()) * ("ambiguous" in match)
            most_ambiguous = ambiguous and ambiguous + _MORE_AMBIGUOUS
            shapes.append(Shape(lead + rest, lead, site if carried[first] else None, both_strands, most_ambiguous))
        return cls(shapes, [territories[territory_of[first]] for first in firsts], numbers, before)


def site_of(positives: Positives, free: Regions, ratio: int) -> Site | None:
    """With no more bases than the genome can be expected to offer often enough."""
    most_bases = max(int(np.log(max(free.size, 1) / (_SITES_PER_NEGATIVE * ratio * len(positives))) / np.log(4)), 2)
    count = min(_SITE_SAMPLE, max(50, 20_000_000 // int(positives.lengths.mean())))
    anchors = _anchors(positives)
    return find_site(positives.spans[:count].read(), None if anchors is None else anchors[:count], most_bases)


def _anchors(positives: Positives) -> np.ndarray | None:
    if "anchor" not in positives.rows:
        return None
    return positives.rows["anchor"].cast(pl.Int64).fill_null(0).to_numpy().clip(0, positives.lengths)
