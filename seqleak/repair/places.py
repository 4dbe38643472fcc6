"""Where in the genome negatives may lie."""

from collections.abc import Sequence
from os import PathLike
from typing import Any

import numpy as np
import polars as pl

from seqleak.cleaning.plan import Plan
from seqleak.core.errors import InputError
from seqleak.core.settings import DEV, TEST, TRAIN
from seqleak.inputs import Task, load_task
from seqleak.inputs.completeness import NoItemsError
from seqleak.inputs.names import listed
from seqleak.repair.genome import StoredGenome
from seqleak.repair.positives import Positives
from seqleak.repair.regions import Regions


def open_regions(inputs: Sequence[Any], flag: str) -> list[Task]:
    return [_opened(given, flag) for given in inputs]


def _opened(given: Any, flag: str) -> Task:
    try:
        return load_task(given, unsplit=True, seq_col="none", label_col="none", split_col="none")
    except NoItemsError:
        name = given if isinstance(given, str | PathLike) else "the frame"
        raise InputError(
            f"{flag} takes regions of the genome, and {name} has no coordinates. "
            "Give a BED file, or a table with the columns chrom, start and end."
        ) from None


def allowed_regions(genome: StoredGenome, included: list[Task], excluded: list[Task]) -> Regions:
    allowed = genome.chromosomes
    if included:
        allowed &= _read_regions(genome, included, "--include")
    return allowed - _read_regions(genome, excluded, "--exclude") if excluded else allowed


def _read_regions(genome: StoredGenome, lists: list[Task], flag: str) -> Regions:
    """Lists of regions often name contigs that a genome lacks, so only one that names no other is refused."""
    edges = []
    for task in lists:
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
