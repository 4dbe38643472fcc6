"""Simulated genomes and neighbouring gene pairs, whose true position share is known."""

import numpy as np
import polars as pl

from seqleak.position.arguments import require_integer
from seqleak.position.genes.features import adjacent_pairs


def simulate_genomes(n_genomes: int = 20, n_genes: int = 2000, seed: int = 0) -> pl.DataFrame:
    """Genes in operons, which are tightly spaced runs on one strand: genome_id, contig, start, end, strand, operon."""
    require_integer("n_genomes", n_genomes, 1, 10**6)
    require_integer("n_genes", n_genes, 2, 10**8)
    require_integer("seed", seed, 0, 2**32 - 1)
    rng, shape = np.random.default_rng(seed), (n_genomes, n_genes)
    continues = rng.random(shape) < 0.5
    flips = ~continues & (rng.random(shape) < 0.55)
    gap = np.where(continues, rng.lognormal(3.9, 0.9, shape), rng.lognormal(5.1, 0.8, shape)).astype(np.int64) - 25
    length = 3 * rng.lognormal(5.6, 0.55, shape).astype(np.int64) + 90
    end = np.cumsum(gap + length - 1, axis=1) + 1000
    return pl.DataFrame(
        {
            "genome_id": np.repeat([f"g{number:03}" for number in range(n_genomes)], n_genes),
            "contig": np.zeros(end.size, np.int64),
            "start": (end - length + 1).ravel(),
            "end": end.ravel(),
            "strand": 1 - 2 * (np.cumsum(flips, axis=1) % 2).ravel(),
            "operon": np.cumsum(~continues, axis=1).ravel(),
        }
    )


def simulate_pairs(n_genomes: int = 20, n_genes: int = 2000, seed: int = 0) -> pl.DataFrame:
    """Pairs whose position is a cause of the label.

    The label's log odds are a weighted sum of `position_only`, a function of strand and gap, and of `z`, which is drawn
    without regard to position. `oracle` is the label plus noise.
    """
    pairs = _pairs(simulate_genomes(n_genomes, n_genes, seed))
    rng = np.random.default_rng([seed, 1])
    z = rng.normal(size=len(pairs))
    label = rng.logistic(size=len(pairs)) < 1.6 * pairs["position_only"].to_numpy() + 0.8 * z - 0.4
    return _labelled(pairs, label, z, rng)


def simulate_pairs_consequence(n_genomes: int = 20, n_genes: int = 2000, seed: int = 0) -> pl.DataFrame:
    """Pairs whose position is a consequence of the label, which says whether they share an operon.

    `position_only` is a function of strand and gap. `z` and `oracle` are the label plus noise, so they are independent
    of position within each class.
    """
    genes = simulate_genomes(n_genomes, n_genes, seed)
    label = (np.diff(genes["operon"].to_numpy().reshape(n_genomes, n_genes)) == 0).ravel()
    rng = np.random.default_rng([seed, 1])
    return _labelled(_pairs(genes), label, label + rng.normal(size=len(label)), rng)


def _pairs(genes: pl.DataFrame) -> pl.DataFrame:
    closeness = pl.col("same_strand") * (0.5 + (-pl.col("gap").clip(0) / 100).exp())
    return adjacent_pairs(genes).with_columns(position_only=(closeness - closeness.mean()) / closeness.std())


def _labelled(pairs: pl.DataFrame, label: np.ndarray, z: np.ndarray, rng: np.random.Generator) -> pl.DataFrame:
    return pairs.with_columns(label=label.astype(np.int8), z=z, oracle=label + rng.normal(0, 1.4, len(label)))
