"""FASTA as a table: `header`, `sequence`, and what the headers hold."""

import re
from collections.abc import Iterator, Sequence

import polars as pl

from seqleak.core.errors import InputError
from seqleak.inputs.files import BLOCK, MAX_BASES, TOO_LONG, InputPath, open_text, read_line
from seqleak.inputs.names import SPLIT_WORDS
from seqleak.inputs.table import Table

LAST_FIELD = "after the last pipe"  # a column that no key can be mistaken for, as keys have no spaces
_BEFORE_KEY = r"(?:^|[\s|;\[])"
_KEY = r"[A-Za-z_][A-Za-z0-9_.-]*"
_SPLIT_FIELD = rf"(?i)\|\s*({'|'.join(SPLIT_WORDS)})$"  # as in >name|1|training
_MOST_KEYS = 64


def is_fasta(lines: list[str]) -> bool:
    content = [line for line in lines if line.strip() and not line.startswith(("#", ";"))]
    one_line_each = all(line.startswith(">") and len(line.split()) > 1 for line in content)
    return bool(content) and content[0].startswith(">") and not one_line_each


def open_fasta(path: InputPath) -> Table:
    first = next(_records(path), None)
    if first is None:
        raise InputError(f"{path} has no records.")
    fields = _fields(first["header"].str.strip_chars())

    def read(columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        for frame in _records(path):
            yield frame.with_columns(**{name: field for name, field in fields.items() if name in columns})

    return Table(path.typed, "fasta", ("header", "sequence", *fields), read, unit="record")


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


def _fields(headers: pl.Series) -> dict[str, pl.Expr]:
    """The columns that headers like these hold."""
    header = pl.col("header").str.strip_chars()
    fields: dict[str, pl.Expr] = {"id": pl.when(~header.str.contains(f"^{_KEY}=")).then(header.str.extract(r"^(\S+)"))}
    tokens = headers.str.extract_all(f"{_BEFORE_KEY}{_KEY}=").explode().drop_nulls().unique(maintain_order=True)
    for key in list(dict.fromkeys(token.strip("=|;[ \t") for token in tokens))[:_MOST_KEYS]:
        value = header.str.extract(rf'{_BEFORE_KEY}{re.escape(key)}=("[^"]*"|[^\s|\]]*)')
        if key not in ("header", "sequence"):
            fields[key] = value.str.replace(rf'^"(.*)"$|;(?:{_KEY}=.*)?$', "${1}")
    if "split" not in fields and headers.str.contains(_SPLIT_FIELD).all():
        fields["split"] = header.str.extract(_SPLIT_FIELD)
        header = header.str.replace(_SPLIT_FIELD, "")
    if headers.str.contains("|", literal=True).all():
        fields[LAST_FIELD] = header.str.replace(rf"(?:\s+{_KEY}=\S*)+$", "").str.extract(r"\|([^|=]*)$")
    return fields
