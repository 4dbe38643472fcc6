"""Position features of gene pairs and of single genes.

`coords` is a table of genes in genome order, with `start` and `end` (1-based, inclusive) and `strand`, and with
`genome_id` and `contig` if there are several.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.position.arguments import as_labels, as_numbers
from seqleak.position.genes.coordinates import KEYS, Genes, read_genes

RULE_REACH = 500  # bp
DENSITY_WINDOW = 10_000
SINGLE, FIRST, INTERNAL, LAST = range(4)


def pair_features(coords: Any, i: Any, j: Any, genome_id: Any = None, contig: Any = None) -> pl.DataFrame:
    """The features of the pairs (i, j), which are 0-based gene indices within a contig, in either order."""
    genes = read_genes(coords)
    if np.size(i) != np.size(j):
        raise InputError(f"i has {np.size(i):,} values, but j has {np.size(j):,}.")
    contigs = genes.find_contigs(np.size(i), genome_id=genome_id, contig=contig)
    return features_between(genes, genes.locate(i, "i", contigs), genes.locate(j, "j", contigs))


def adjacent_pairs(coords: Any) -> pl.DataFrame:
    """Every pair of neighbours, with `genome_id`, `contig`, `i`, `j` and its features."""
    genes = read_genes(coords)
    first = np.flatnonzero(genes.contig[1:] == genes.contig[:-1])
    contig = genes.contig[first]
    keys = {name: genes.contigs[name][contig] if name in genes.contigs else np.zeros_like(first) for name in KEYS}
    i = first - genes.offsets[contig]
    return pl.DataFrame({**keys, "i": i, "j": i + 1}).hstack(features_between(genes, first, first + 1))


def features_between(genes: Genes, one: np.ndarray, other: np.ndarray) -> pl.DataFrame:
    first, last = np.minimum(one, other), np.maximum(one, other)
    switches = np.concatenate([[0], np.cumsum(genes.strand[1:] != genes.strand[:-1])])
    return pl.DataFrame(
        {
            "genes_apart": last - first,
            "same_strand": genes.strand[first] == genes.strand[last],
            "gap": genes.start[last] - genes.end[first],
            "max_intervening_gap": _largest(genes.start[1:] - genes.end[:-1], first, last),
            "strand_switches": switches[last] - switches[first],
        }
    )


def _largest(values: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """The largest of values[start:stop] and 0. Two windows whose width is a power of two cover any range."""
    largest, lengths, width = np.zeros(len(starts), np.int64), stops - starts, 1
    while width <= lengths.max(initial=0):
        fitting = np.flatnonzero((lengths >= width) & (lengths < 2 * width))
        largest[fitting] = np.maximum(values[starts[fitting]], values[stops[fitting] - width]).clip(0)
        values, width = np.maximum(values[:-width], values[width:]), 2 * width
    return largest


def rule_score(same_strand: Any, gap: Any) -> np.ndarray:
    """The distance rule: exp(-max(gap, -500) / 500) on one strand up to 500 bp, else 0."""
    same = as_labels(np.atleast_1d(same_strand), "same_strand")
    gaps = as_numbers(np.atleast_1d(gap), "gap", len(same))
    return np.exp(-np.maximum(gaps, -RULE_REACH) / RULE_REACH) * (same & (gaps <= RULE_REACH))


def gene_features(coords: Any, origin: Any = None) -> pl.DataFrame:
    """One row per gene. Up and down follow the gene's direction, and are null where a contig ends.

    `origin` is the origin of replication, or (origin, terminus), or a dict of these by genome_id, by contig or by
    (genome_id, contig). Without one, `dist_origin` and `replication_strand` are null.
    """
    genes = read_genes(coords)
    joined = genes.contig[1:] == genes.contig[:-1]
    same, gaps = joined & (genes.strand[1:] == genes.strand[:-1]), genes.start[1:] - genes.end[:-1]

    def around(between: np.ndarray, edge: float) -> np.ndarray:
        """A value between neighbours, as each gene's upstream and downstream one."""
        padded = np.concatenate([[edge], np.where(joined, between, edge), [edge]])
        return np.where(genes.strand > 0, [padded[:-1], padded[1:]], [padded[1:], padded[:-1]])

    gap, same_strand, rule = around(gaps, np.nan), around(same, np.nan), around(rule_score(same, gaps), 0)
    directon = np.concatenate([[0], np.cumsum(~same)])
    follows, leads = same_strand == 1
    middle = (genes.start + genes.end) / 2
    distance, leading = _replication(genes, middle, origin)
    columns = {
        "strand": genes.strand,
        "length": genes.end - genes.start + 1,
        "gap_up": gap[0],
        "gap_down": gap[1],
        "same_strand_up": same_strand[0],
        "same_strand_down": same_strand[1],
        "rule_up": rule[0],
        "rule_down": rule[1],
        "operon_rule": rule.max(axis=0),
        "directon_size": np.bincount(directon)[directon],
        "directon_pos": np.where(follows, np.where(leads, INTERNAL, LAST), np.where(leads, FIRST, SINGLE)),
        "density": _density(genes.contig, middle),
        "dist_origin": distance,
        "replication_strand": leading,
    }
    return pl.DataFrame(columns, nan_to_null=True)[np.argsort(genes.row)]


def _density(contig: np.ndarray, middle: np.ndarray) -> np.ndarray:
    """Genes per kb in the window around each gene's middle."""
    position = middle + contig * (np.ptp(middle) + DENSITY_WINDOW)
    ordered, reach = np.sort(position), DENSITY_WINDOW / 2
    count = np.searchsorted(ordered, position + reach, side="right") - np.searchsorted(ordered, position - reach)
    return count / (DENSITY_WINDOW / 1000)


def _replication(genes: Genes, middle: np.ndarray, origin: Any) -> tuple[np.ndarray, np.ndarray]:
    """The way from origin (0) to terminus (1), and whether a gene is on the leading strand. Contigs are circles."""
    lengths = np.maximum.reduceat(genes.end, genes.offsets[:-1])
    start, terminus = _origins(genes, origin, lengths)[genes.contig].T
    length = lengths[genes.contig]
    turn = np.where(np.isnan(terminus), length / 2, (terminus - start) % length)
    if (turn == 0).any():
        raise InputError("The origin and the terminus are at the same position.")
    travelled = (middle - start) % length
    clockwise = travelled < turn
    distance = np.where(clockwise, travelled / turn, (length - travelled) / (length - turn))
    return distance, np.where(np.isnan(start), np.nan, clockwise == (genes.strand > 0))


def _origins(genes: Genes, origin: Any, lengths: np.ndarray) -> np.ndarray:
    """Per contig, its origin and terminus, or NaN. A genome's origin is taken to lie on its longest contig."""
    origins = np.full((len(lengths), 2), np.nan)
    if origin is None:
        return origins
    keys = genes.contigs.rows() or [()]
    owners: dict[Any, int] = {}
    for number in np.argsort(lengths, kind="stable").tolist():
        owners |= dict.fromkeys([*keys[number], keys[number], None], number)
    if not isinstance(origin, Mapping) and "genome_id" in genes.contigs and genes.contigs["genome_id"].n_unique() > 1:
        raise InputError("The genes are of several genomes: give origin as a dict by genome_id.")
    for key, given in (origin if isinstance(origin, Mapping) else {None: origin}).items():
        if key not in owners:
            raise InputError(f"origin names {key!r}, which is no genome or contig of the genes.")
        ends = as_numbers(np.atleast_1d(given), "origin")
        if len(ends) > 2:
            raise InputError("An origin is one position, or the pair (origin, terminus).")
        origins[owners[key], : len(ends)] = ends
    return origins


def origin_from_gc_skew(sequence: str | bytes) -> tuple[int, int]:
    """(origin, terminus): the 0-based positions where the running count of G minus C is lowest and highest."""
    letters = np.frombuffer((sequence if isinstance(sequence, bytes) else str(sequence).encode()).upper(), np.uint8)
    steps = (letters == ord("G")).astype(np.int8) - (letters == ord("C"))
    if not steps.any():
        raise InputError("The sequence has no G or C, so it has no GC skew.")
    skew = np.cumsum(steps, dtype=np.int32)
    return int(skew.argmin()), int(skew.argmax())
