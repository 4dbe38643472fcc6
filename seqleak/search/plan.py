"""How densely the sequences are indexed, which follows from their sizes alone."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from seqleak.core.kinds import Criteria
from seqleak.dna.kmers import Seed
from seqleak.dna.scoring import BLASTN, significant_nats
from seqleak.engine.workspace import Workspace, table, table_by
from seqleak.items.sequences import CORE_LENGTH, KMERS, LENGTH, distinct_sequences

KMERS_PER_SEQUENCE = 30  # in the sample, so that a fifth of a sequence still has about six
SEEDS_PER_SEQUENCE = 80
MIN_K = 8
EDGE = 24  # the last bases of a sequence, in which no significant alignment can begin
AMPLE_SEEDS = 400  # of a sequence; long sequences are sampled down to these even in a task of a few million bases
HALF_PATTERNS = ("1101110101110111", "1110100110110111")  # a seed is the start of one, a middle base and the mirror


@dataclass(frozen=True)
class KmerPlan:
    k: int
    scale: int  # one k-mer in this many is indexed
    short_k: int  # for sequences without a whole k-mer

    @property
    def short(self) -> pl.Expr:
        """Of a sequence: whether it uses short_k."""
        return (self.k > CORE_LENGTH) & (self.short_k <= CORE_LENGTH)

    @property
    def assessable(self) -> pl.Expr:
        """Of a sequence: whether it has room for either k."""
        return self.short | (KMERS > 0)


@table
def kmer_plan(workspace: Workspace) -> KmerPlan:
    distinct, settings, unsampled = (
        distinct_sequences(workspace),
        workspace.settings,
        workspace.switches.unsampled_kmers,
    )
    kmers, scale = distinct.total(KMERS), 1
    if kmers > unsampled:
        scale = int(
            max(1, min(distinct.quantile(KMERS, 0.05, KMERS > 0) // KMERS_PER_SEQUENCE, kmers // unsampled + 1))
        )
    # Long enough that a word is in the task by chance less than once in a thousand.
    short_k = int(np.clip(np.ceil(np.log2(2000 * max(distinct.total(LENGTH), 1)) / 2), MIN_K, settings.k))
    return KmerPlan(settings.k, min(settings.sketch_scale or scale, 10_000), short_k)


@dataclass(frozen=True)
class SeedPlan:
    seeds: tuple[Seed, ...]
    scale: int  # one seed in this many is indexed
    searched_bases: float
    shortest: int  # the least core length at which a perfect match is significant

    @property
    def searchable(self) -> pl.Expr:
        return self.shortest <= CORE_LENGTH


@table_by("homolog_id", "homolog_cov")
def seed_plan(workspace: Workspace) -> SeedPlan:
    """Lower levels get lighter seeds, two of them, and a denser sample."""
    distinct, switches, criteria = distinct_sequences(workspace), workspace.switches, workspace.criteria
    bases = max(distinct.total(CORE_LENGTH), 1)
    # A power of two, so that dropping a few items seldom changes what is a hit.
    searched = 2.0 ** np.floor(np.log2(max(distinct.total((CORE_LENGTH - EDGE).clip(1)), 1)))
    lengths = np.arange(1000)
    shortest = int(np.argmax(BLASTN.nats(BLASTN.match * lengths) >= significant_nats(lengths, searched)))
    small, identity = bases <= switches.two_seed_bases, max(criteria.homolog_id, 60) / 100
    # A seed then matches by chance less than once in two, however large the task; a small one can afford once.
    weight = int(np.clip(np.ceil(np.log2(bases * (2 if small else 4)) / 2), 10, 20))
    weight -= (identity < 0.75) + (identity < 0.7 and small)
    scale = 1
    if distinct.total(searchable := shortest <= CORE_LENGTH):
        usual = Criteria()
        conserved = (100 * identity / usual.homolog_id) ** weight * criteria.homolog_cov / usual.homolog_cov
        seeds = distinct.quantile(CORE_LENGTH, 0.05, searchable) * min(conserved, 1)  # of a short sequence, in effect
        for_task = min(seeds // SEEDS_PER_SEQUENCE, bases // switches.unsampled_seed_bases + 1)
        for_length = min(seeds // AMPLE_SEEDS, bases // 10**6 + 1)
        scale = int(np.clip(max(for_task, for_length), 1, 64))
        weight += scale >= 4  # with seeds to spare, a quarter of the chance hits is worth a sixth of the true ones
    patterns = HALF_PATTERNS[: 2 if small or identity < 0.75 else 1]
    return SeedPlan(tuple(spaced_seed(min(weight, 20), half) for half in patterns), scale, float(searched), shortest)


def spaced_seed(weight: int, half_pattern: str) -> Seed:
    end = [position for position, care in enumerate(half_pattern) if care == "1"][weight // 2 - 1] + 1
    return Seed(half_pattern[:end] + str(weight % 2) + half_pattern[:end][::-1])
