"""Pairs of gene names, placed on an annotation."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.position.arguments import listed
from seqleak.position.genes.coordinates import read_genes
from seqleak.position.genes.features import features_between
from seqleak.position.genes.gff import GENE_TYPES, NAMES, read_features, without_spare_cds

AMBIGUOUS = -1


@dataclass(frozen=True)
class Placement:
    placed: np.ndarray  # marks the pairs that have a row in `features`
    features: pl.DataFrame  # contig, i, j and the pair features
    notes: list[str]


def place_pairs(one: pl.Series, other: pl.Series, gff: Path) -> Placement:
    names = pl.concat([one.cast(pl.String), other.cast(pl.String)]).str.strip_chars().fill_null("")
    annotation = without_spare_cds(read_features(gff, (*GENE_TYPES, "pseudogene", "CDS")))
    # A pseudogene takes a place in the gene order only if the benchmark counts it as a gene.
    named = np.isin(np.arange(len(annotation)), _look_up(names.unique(), annotation).drop_nulls())
    annotation = annotation.filter((annotation["type"] != "pseudogene") | pl.Series(named))
    rows = _look_up(names, annotation)
    notes = [
        *_unplaced(names, rows.is_null(), f"that {gff.name} lacks"),
        *_unplaced(names, rows.eq_missing(AMBIGUOUS), "whose name fits several genes"),
    ]
    first, second = rows.fill_null(AMBIGUOUS).to_numpy().reshape(2, -1)
    placed = (first >= 0) & (second >= 0)
    if not placed.any():
        raise InputError(
            " ".join([*notes, f"No pair is left. Genes in {gff.name} are named like {_sample(annotation)}."])
        )
    genes = read_genes(annotation)
    if apart := int((placed & (genes.contig[first] != genes.contig[second])).sum()):
        notes.append(f"Dropped {apart:,} of {len(one):,} pairs whose genes are on different contigs.")
        placed &= genes.contig[first] == genes.contig[second]
    first, second = np.sort([first[placed], second[placed]], axis=0)
    offsets = genes.offsets[genes.contig[first]]
    places = pl.DataFrame({"contig": annotation["contig"][first], "i": first - offsets, "j": second - offsets})
    return Placement(placed, places.hstack(features_between(genes, first, second)), notes)


def _look_up(names: pl.Series, annotation: pl.DataFrame) -> pl.Series:
    """Each name's row: by the most trusted kind of name that has it, as spelt, or else in any letter case."""
    kinds = [pl.col(column) for column in NAMES if column != "old_locus_tag"]
    kinds += [pl.col("id").str.replace("^gene[-:]", ""), pl.col("old_locus_tag").str.split(",")]
    rows = pl.Series([None], dtype=pl.Int64).new_from_index(0, len(names))
    for spelt in (lambda text: text, lambda text: text.str.to_lowercase()):
        for kind in kinds:
            index = annotation.select(key=pl.concat_list(kind), row=pl.int_range(pl.len())).explode("key").drop_nulls()
            index = index.group_by(spelt(pl.col("key"))).agg(
                pl.when(pl.col("row").n_unique() == 1).then(pl.col("row").first()).otherwise(AMBIGUOUS).alias("row")
            )
            if len(index) and rows.has_nulls():
                rows = rows.fill_null(spelt(names).replace_strict(index["key"], index["row"], default=None))
    return rows


def _unplaced(names: pl.Series, lost: pl.Series, why: str) -> list[str]:
    pairs = np.logical_or(*lost.to_numpy().reshape(2, -1))
    if not pairs.any():
        return []
    genes = names.filter(lost).unique().sort().to_list()
    return [f"Dropped {int(pairs.sum()):,} of {len(pairs):,} pairs with a gene {why}: {listed(genes)}."]


def _sample(annotation: pl.DataFrame) -> str:
    return listed([name for row in annotation.select(*NAMES).head(1).rows() for name in row if name])
