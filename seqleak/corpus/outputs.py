"""What an audit writes about corpora: its links of the kind `corpus`, and the BED file of all places."""

from collections.abc import Iterator

import polars as pl

from seqleak.corpus.seen import Sightings
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace
from seqleak.items.table import items

KIND = "corpus"
LINK_COLUMNS = ("corpus", "file", "record")  # beside those that all links have


def link_rows(workspace: Workspace, found: Sightings) -> Iterator[pl.DataFrame]:
    """The record is the link's partner, so `partner_start` and `partner_end` are positions in it."""
    for rows in (rows for links in found.links for rows in links.frames()):
        item = items(workspace).describe(rows["item"]).select("split", "row", "item_id", "label")
        yield _with_names(rows, found).select(
            *item,
            *LINK_COLUMNS,
            start="query_start",
            end="query_end",
            kind=pl.lit(KIND),
            score="identity",
            strand=pl.when("reverse").then(pl.lit("-")).when(~pl.col("reverse")).then(pl.lit("+")),
            partner_row="number",
            partner_start="record_start",
            partner_end="record_end",
        )


def first_places(workspace: Workspace, found: Sightings, numbers: pl.Series) -> list[dict[str, str]]:
    """For each of a few seen items, where a reader finds it. Positions count from 1, as in a genome browser."""
    wanted, places = pl.col("item").is_in(numbers.to_list()), dict[int, dict[str, str]]()
    for links in found.links:
        for row in _with_names(workspace.engine.select(links, *links.columns, where=wanted).read(), found).to_dicts():
            place = f"{row['record']}:{row['record_start'] + 1}-{row['record_end']}"
            places.setdefault(row["item"], {"corpus": row["corpus"], "corpus_file": row["file"], "place": place})
    return [places[number] for number in numbers]


def bed_text(workspace: Workspace, found: Sightings) -> Iterator[bytes]:
    """BED6+2: the record, start and end, the corpus, no score, no strand, the file, and the record's number in it."""
    if not found.places:
        return
    for rows in workspace.engine.query("merged_places", places=Table.concat(found.places)).frames():
        fields = _with_names(rows, found).select(
            pl.col("record").str.replace_all(r"\s", "_").replace("", "."),
            "record_start",
            "record_end",
            pl.col("corpus").str.replace_all(r"\s", "_"),
            pl.lit(0).alias("score"),
            pl.lit(".").alias("strand"),
            pl.col("file").str.replace_all(r"[\t\r\n]", "_"),
            "number",
        )
        yield fields.write_csv(separator="\t", include_header=False, quote_style="never", null_value=".").encode()


def _with_names(rows: pl.DataFrame, found: Sightings) -> pl.DataFrame:
    names = [(file.corpus, str(file.path).encode(errors="backslashreplace").decode()) for file in found.files]
    return rows.with_columns(pl.DataFrame(names, ["corpus", "file"], orient="row")[rows["file"]])
