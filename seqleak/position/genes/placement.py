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
from seqleak.position.pieces import Column, Columns, stored_columns
from seqleak.position.scratch import Scratch

FEATURE_BYTES = 600  # per line of an annotation, at the peak of reading it
AMBIGUOUS, UNKNOWN = -1, -2


@dataclass(frozen=True)
class Placement:
    placed: Column  # marks the pairs that have a row in `features`
    features: Columns  # contig, i, j and the pair features
    notes: list[str]


def place_pairs(one: Column, other: Column, gff: Path) -> Placement:
    sides = [side.map(lambda cells: cells.cast(pl.String).str.strip_chars().fill_null("")) for side in (one, other)]
    names = pl.concat(side.value_counts("The names of the genes")["value"] for side in sides).unique().sort()
    annotation = _annotation(gff, names, one.scratch)
    rows = _look_up(names, annotation).fill_null(UNKNOWN)
    first, second = (side.map(lambda cells: rows.gather(names.search_sorted(cells))).stored() for side in sides)

    def unplaced(code: int, why: str) -> list[str]:
        pairs = first.map_arrays(lambda a, b: (a == code) | (b == code), second).true_count
        examples = listed(names.filter(rows == code))
        return [f"Dropped {pairs:,} of {len(one):,} pairs with a gene {why}: {examples}."] if pairs else []

    notes = [*unplaced(UNKNOWN, f"that {gff.name} lacks"), *unplaced(AMBIGUOUS, "whose name fits several genes")]
    known = first.map_arrays(lambda a, b: (a >= 0) & (b >= 0), second)
    if not known.true_count:
        raise InputError(
            " ".join([*notes, f"No pair is left. Genes in {gff.name} are named like {_sample(annotation)}."])
        )
    genes = read_genes(annotation)
    contig = np.append(genes.contig, [-1, -1])  # so that the negative codes are indices too
    placed = known.map_arrays(lambda both, a, b: both & (contig[a] == contig[b]), first, second).stored()
    if apart := known.true_count - placed.true_count:
        notes.append(f"Dropped {apart:,} of {len(one):,} pairs whose genes are on different contigs.")

    def features(number: int) -> pl.DataFrame:
        kept = placed.array(number)
        earlier, later = np.sort([first.array(number)[kept], second.array(number)[kept]], axis=0)
        offsets = genes.offsets[contig[earlier]]
        loci = pl.DataFrame({"contig": annotation["contig"][earlier], "i": earlier - offsets, "j": later - offsets})
        return loci.hstack(features_between(genes, earlier, later))

    return Placement(placed, stored_columns(one.scratch.map(features, one.numbers), one.scratch), notes)


def _annotation(gff: Path, names: pl.Series, scratch: Scratch) -> pl.DataFrame:
    """The genes of a file. A pseudogene counts in the gene order only if the benchmark names it."""

    def require_room(count: int) -> None:
        scratch.require(count * FEATURE_BYTES, f"The features of {gff.name}, of which {count:,} are read,")

    annotation = without_spare_cds(read_features(gff, (*GENE_TYPES, "pseudogene", "CDS"), require_room))
    named = np.isin(np.arange(len(annotation)), _look_up(names, annotation).drop_nulls())
    return annotation.filter((annotation["type"] != "pseudogene") | pl.Series(named))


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


def _sample(annotation: pl.DataFrame) -> str:
    return listed([name for row in annotation.select(*NAMES).head(1).rows() for name in row if name])
