"""The records of a corpus that comes in rows: JSON Lines, Parquet and the other tables.

Rows need not be alike, so each batch of them is asked anew which of its columns hold DNA.
"""

import json
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from seqleak.core.errors import InputError
from seqleak.corpus.records import Piece
from seqleak.dna.sequences import offsets_of
from seqleak.inputs.cells import as_string
from seqleak.inputs.files import InputPath, open_bytes
from seqleak.inputs.names import columns_named, listed
from seqleak.inputs.sequences import holds_dna, join_words
from seqleak.inputs.table import Table

MOST_KEYS = 100  # with DNA; each takes a column of all rows
# K-mers or lines, from the start or after a tag. The space in a tag such as |S__E COLI| is no sign of them.
_WORDS = r"^\s*[A-Za-z]+\s+[A-Za-z]|(?:\s+[ACGTUNacgtun]+){2}\s"
_SPECIAL_TOKEN = r"<[^<>\s]*>|\[[A-Z]+\]"  # such as <s> or [CLS]
_ROW_START = 1000  # letters that tell what a row's text is


def json_pieces(path: InputPath, size: int) -> Iterator[Piece]:
    """Each line must have one of the keys with DNA, if only as null."""
    keys, at_first, first, line = list[str](), list[str](), 0, 1
    with open_bytes(path) as file:
        while lines := file.readlines(size):
            lines[0] = lines[0].removeprefix(BOM_UTF8)
            rows, line = _json_objects(path, lines, line), line + len(lines)
            if not rows:
                continue
            texts = _texts(rows)
            filled = [_series(key, list(values.values())) for key, values in texts.items()]
            at_first = at_first or sequence_columns(filled, path)
            keys = _with_dna(keys or at_first, filled)
            if len(keys) > MOST_KEYS:
                raise InputError(f"{path} has DNA under more than {MOST_KEYS} keys. Give each sequence a line.")
            if without := set(rows).difference(*(texts[key] for key in keys)):
                raise InputError(f"{path}, line {min(without):,}: expected a sequence under {listed(map(repr, keys))}.")
            name_key = _name_column(sorted(set().union(*rows.values())))
            names = [None if (name := row.get(name_key)) is None else str(name) for row in rows.values()]
            columns = [_series(key, list(map(texts[key].get, rows))) for key in keys]
            yield from _column_pieces(columns, _series("", names), first, at_first)
            first += len(rows)


def _json_objects(path: InputPath, lines: list[bytes], first_line: int) -> dict[int, dict]:
    """By the number of their line."""
    rows = {}
    for number, line in enumerate(lines, first_line):
        if not line or line.isspace():
            continue
        try:
            rows[number] = json.loads(line.decode())
        except ValueError:
            rows[number] = None
        if not isinstance(rows[number], dict):
            raise InputError(f"{path}, line {number:,}: JSON Lines needs one whole JSON object on each line.")
    return rows


def _texts(rows: dict[int, dict]) -> dict[str, dict[int, str]]:
    """By key, then by line. A key within another is named as in `read.sequence`, and a list of words is one text."""
    texts = defaultdict[str, dict[int, str]](dict)

    def add(fields: dict, prefix: str, line: int) -> None:
        for key, value in fields.items():
            if isinstance(value, str) or value is None:
                texts[prefix + key][line] = value or ""
            elif isinstance(value, dict):
                add(value, f"{prefix}{key}.", line)
            elif isinstance(value, list) and value and isinstance(value[0], str):
                texts[prefix + key][line] = " ".join(map(str, value))
            elif isinstance(value, list) and value and isinstance(value[0], dict):
                add({str(place): entry for place, entry in enumerate(value)}, f"{prefix}{key}.", line)

    for line, row in rows.items():
        add(row, "", line)
    return texts


def _series(name: str, texts: list[Any]) -> pl.Series:
    try:
        return pl.Series(name, texts, pl.String)
    except UnicodeEncodeError:  # JSON allows half of a surrogate pair, as in a description that was cut short
        name, *texts = (text and text.encode(errors="replace").decode() for text in (name, *texts))
        return pl.Series(name, texts, pl.String)


def table_pieces(table: Table, at_first: Sequence[str], texts: Sequence[str], size: int) -> Iterator[Piece]:
    """Any column of text may hold DNA further down. A table's own reader chooses the size of its batches."""
    keys, name_column, first = list(at_first), _name_column(table.columns), table.first_row - 1
    for frame in table.frames([*at_first, *texts, *filter(None, [name_column])]):
        names = as_string(frame[name_column]) if name_column else pl.Series(dtype=pl.String).clear(len(frame))
        keys = _with_dna(keys, [frame[name] for name in texts])
        yield from _column_pieces([as_string(frame[key], " ") for key in keys], names, first, at_first)
        first += len(frame)


def _with_dna(known: list[str], columns: list[pl.Series]) -> list[str]:
    return known + [column.name for column in columns if column.name not in known and holds_dna(column)]


def _column_pieces(columns: list[pl.Series], names: pl.Series, first: int, at_first: Sequence[str]) -> Iterator[Piece]:
    """A row without a name goes by its number. Names end in their column, unless the file began with it alone."""
    names = names.fill_null(pl.int_range(first, first + len(names), eager=True).cast(pl.String))
    for column in columns:
        texts = column.fill_null("")
        text = _joined(texts)
        has_blanks = any(blank in text for blank in (b" ", b"\n", b"\r", b"\t"))
        if has_blanks and len(spaced := texts.str.head(_ROW_START).str.contains(_WORDS).arg_true()):
            without_tokens = texts.gather(spaced).str.replace_all(_SPECIAL_TOKEN, " ")
            texts = texts.scatter(spaced, [join_words(words) for words in without_tokens])
            text = _joined(texts)
        bounds = offsets_of(texts.str.len_bytes().to_numpy())
        yield Piece(text, bounds, names if [column.name] == list(at_first) else names + f":{column.name}", first)


def _joined(texts: pl.Series) -> bytes:
    return texts.str.join("").cast(pl.Binary).item()


def sequence_columns(sample: list[pl.Series], name: object) -> list[str]:
    """Those with DNA. Text with tags or separators may not look like it, so a column's name is the next best sign."""
    found = _with_dna([], sample) or columns_named("sequence", [column.name for column in sample])[:1]
    if not found:
        raise InputError(f"{name} has no column of DNA. If it is no part of the corpus, name the shards by a pattern.")
    return found


def _name_column(columns: Sequence[str]) -> str | None:
    return next(iter(columns_named("id", columns) or [name for name in columns if name in ("header", "record")]), None)
