"""What a negative must have exactly: a length, the site, and a place among the allowed regions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from seqleak.cleaning.plan import Plan
from seqleak.core.errors import InputError
from seqleak.core.settings import DEV, TEST, TRAIN
from seqleak.inputs import load_task
from seqleak.inputs.names import listed
from seqleak.repair.genome import StoredGenome
from seqleak.repair.options import Request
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


def allowed_regions(genome: StoredGenome, request: Request) -> Regions:
    allowed = genome.chromosomes
    if request.include:
        allowed &= _read_regions(genome, request.include, "--include")
    return allowed - _read_regions(genome, request.exclude, "--exclude") if request.exclude else allowed


def _read_regions(genome: StoredGenome, inputs: Sequence[Any], flag: str) -> Regions:
    """Lists of regions often name contigs that a genome lacks, so only a file that names no other is refused."""
    edges = []
    for given in inputs:
        task = load_task(given, unsplit=True, seq_col="none", label_col="none", split_col="none")
        intervals = pl.concat(batch.select("chrom", "start", "end") for batch in task.batches())
        if (genome.numbers(intervals["chrom"]) < 0).all():
            raise InputError(
                f"{flag} {task.sources[0].table.name} names {listed(intervals['chrom'].unique().sort(), 5)}, and none "
                f"of that is in {genome.title}, whose records are {listed(genome.names, 5)}."
            )
        edges.append(genome.addresses(intervals))
    return Regions.covering(*np.concatenate(edges, axis=1))


def territories(
    genome: StoredGenome, free: Regions, positives: Positives, plan: Plan, keeps_split: bool
) -> tuple[list[Regions], np.ndarray]:
    """Regions, and those of each positive. Where chromosomes decide the split, a negative lies in its positive's."""
    if positives.has_coords and (keeps_split or plan.test_chroms):
        records, split_of = genome.numbers(positives.rows["chrom"]), np.full(len(genome.names), TRAIN)
        for split, names in ((DEV, plan.dev_chroms), (TEST, plan.test_chroms)):
            named = genome.numbers(pl.Series(names, dtype=pl.String))
            split_of[named[named >= 0]] = split
        splits = positives.rows["split"].to_numpy() if keeps_split else split_of[records]
        split_of[records] = splits
        if (split_of[records] == splits).all():
            return [free[split_of[genome.records_at(free.starts)] == split] for split in (TRAIN, DEV, TEST)], splits
    return [free], np.zeros(len(positives), int)
