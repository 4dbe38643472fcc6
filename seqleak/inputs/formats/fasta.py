"""FASTA as a table: `header`, `sequence`, and what the headers hold."""

from collections.abc import Callable, Iterator, Sequence

import polars as pl

from seqleak.core.errors import InputError
from seqleak.inputs.files import BLOCK, MAX_BASES, TOO_LONG, InputPath, open_text, read_line
from seqleak.inputs.formats.fasta_headers import header_fields
from seqleak.inputs.table import Table


def is_fasta(lines: list[str]) -> bool:
    content = [line for line in lines if line.strip() and not line.startswith(("#", ";"))]
    one_line_each = all(line.startswith(">") and len(line.split()) > 1 for line in content)
    return bool(content) and content[0].startswith(">") and not one_line_each


def open_fasta(path: InputPath) -> Table:
    return table_of_records(path, "fasta", _records)


def table_of_records(path: InputPath, format: str, records: Callable[[InputPath], Iterator[pl.DataFrame]]) -> Table:
    first = next(records(path), None)
    if first is None:
        raise InputError(f"{path} has no records.")
    fields = header_fields(first["header"].str.strip_chars())

    def read(columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        for frame in records(path):
            yield frame.with_columns(**{name: field for name, field in fields.items() if name in columns})

    return Table(path.typed, format, (*first.columns, *fields), read, unit="record")


def _records(path: InputPath) -> Iterator[pl.DataFrame]:
    with open_text(path) as file:
        while (line := read_line(file, path)) and (not line.strip() or line.startswith(("#", ";"))):
            pass
        if line and not line.startswith(">"):
            raise InputError(f"{path} is not FASTA: its first record does not start with '>'. Try another --format.")
        rest = line[1:]
        while block := file.read(BLOCK):
            *whole, rest = (rest + block).split("\n>")
            if whole:
                yield _parsed(whole)
            if len(rest) > 2 * MAX_BASES and len("".join(rest.split())) > 2 * MAX_BASES:
                raise InputError(f"{path}: the record {rest[:40].split()[0]!r} is {TOO_LONG}.")
        if line:
            yield _parsed([rest])


def _parsed(records: list[str]) -> pl.DataFrame:
    parts = pl.Series(records).str.splitn("\n", 2).struct.rename_fields(["header", "sequence"]).struct.unnest()
    return parts.with_columns(pl.col("sequence").fill_null("").str.replace_all("\n", "", literal=True))
