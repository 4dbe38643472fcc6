"""Genes from a GFF3 or GTF annotation."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from seqleak.core.errors import InputError
from seqleak.inputs.files import open_text, reading
from seqleak.position.arguments import listed

GENE_TYPES = ("gene", "ncRNA_gene")
# Each column of names, and the attributes that fill it. Their order is the order of trust when genes are looked up.
NAMES = {
    "locus_tag": ("locus_tag",),
    "id": ("ID", "gene_id"),
    "name": ("Name", "gene", "gene_name"),
    "old_locus_tag": ("old_locus_tag",),
}
_BATCH_LINES = 20_000
_SCHEMA = {"contig": pl.String, "start": pl.Int64, "end": pl.Int64, "strand": pl.String, "type": pl.String}


def read_gff(path: str | Path, types: str | Sequence[str] | None = None) -> pl.DataFrame:
    """One row per gene, in genome order: contig, start, end, strand, type, locus_tag, id, name and old_locus_tag.

    `types` are the feature types to read. By default they are the genes, or the CDS in a file that has no genes.
    """
    wanted = (*GENE_TYPES, "CDS") if types is None else (types,) if isinstance(types, str) else tuple(types)
    features = read_features(Path(path), wanted)
    return features if types is not None else without_spare_cds(features)


def without_spare_cds(features: pl.DataFrame) -> pl.DataFrame:
    has_genes = features["type"].is_in(GENE_TYPES).any()
    return features.filter(pl.col("type") != "CDS") if has_genes else features


def read_features(
    path: Path, types: tuple[str, ...], require_room: Callable[[int], None] = lambda count: None
) -> pl.DataFrame:
    """`require_room` is told how many features are held, as their number grows."""
    batches = []
    with reading(path), open_text(path) as lines:
        records = _records(lines, path, types)
        while batch := list(islice(records, _BATCH_LINES)):
            features = pl.DataFrame(batch, _SCHEMA | {"attributes": pl.String}, orient="row")
            names = (pl.coalesce(_attribute(key) for key in keys).alias(column) for column, keys in NAMES.items())
            batches.append(features.with_columns(names).drop("attributes"))
            require_room(sum(map(len, batches)))
    if not batches:
        raise InputError(f"{path} has no feature of type {listed(types)} on the + or - strand.")
    named = pl.concat(batches).with_row_index("line")
    # The lines that share an id are the parts of one feature.
    parts = ("contig", "type", "strand", "id", pl.when(pl.col("id").is_null()).then("line").alias("alone"))
    genes = named.group_by(parts).agg(
        pl.col("line", "start").min(), pl.col("end").max(), pl.col(name for name in NAMES if name != "id").first()
    )
    ordered = genes.sort(pl.col("line").min().over("contig"), "start", "end", "line")
    return ordered.select(*_SCHEMA, *NAMES).with_columns(_unescaped(ordered[name]) for name in ("contig", *NAMES))


def _records(lines: Iterator[str], path: Path, types: tuple[str, ...]) -> Iterator[tuple[object, ...]]:
    for number, line in enumerate(lines, 1):
        if line.startswith(("##FASTA", ">")):
            return
        if line.startswith(("#", "track ", "browser ")) or not line.strip():
            continue
        fields = [field.strip() for field in line.split("\t", 8)]
        if len(fields) < 9:
            raise InputError(f"{path}, line {number}: GFF has 9 tab-separated columns, but here are {len(fields)}.")
        contig, _, kind, start, end, _, strand, _, attributes = fields
        if kind not in types or strand in (".", "?"):
            continue
        if not all(text.isdecimal() and len(text) < 13 for text in (start, end)) or int(start) > int(end):
            raise InputError(f"{path}, line {number}: {start[:20]!r} to {end[:20]!r} is no valid start and end.")
        if strand not in ("+", "-"):
            raise InputError(f"{path}, line {number}: the strand must be + or -, not {strand[:20]!r}.")
        yield contig, int(start), int(end), strand, kind, attributes


def _attribute(key: str) -> pl.Expr:
    """The value of `key=value` (GFF3) or `key "value"` (GTF)."""
    value = pl.col("attributes").str.extract(rf'(?:^|;)\s*{key}[= ]\s*"?([^;"]*)').str.strip_chars()
    return pl.when(value != "").then(value)


def _unescaped(column: pl.Series) -> pl.Series:
    escaped = column.filter(column.str.contains("%", literal=True)).unique().to_list()
    return column.replace({text: unquote(text) for text in escaped}) if escaped else column
