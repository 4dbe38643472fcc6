"""Reading the records of a corpus, which may have any length, in pieces of a bounded size."""

import io
import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.dna.sequences import offsets_of
from seqleak.inputs.cells import as_string
from seqleak.inputs.files import InputPath, open_bytes
from seqleak.inputs.names import columns_named, listed
from seqleak.inputs.sequences import holds_dna, join_words
from seqleak.inputs.table import PLACE, Table

_HEADER = re.compile(rb">[ \t]*([^ \t\r\n]*)[^\r\n]*")
# K-mers or lines, from the start or after a tag. The space in a tag such as |S__E COLI| is no sign of them.
_WORDS = r"^\s*[A-Za-z]+\s+[A-Za-z]|(?:\s+[ACGTUNacgtun]+){2}\s"
_SPECIAL_TOKEN = r"<[^<>\s]*>|\[[A-Z]+\]"  # such as <s> or [CLS]
_SAMPLE_LETTERS = 1 << 16
_SAMPLE_LINES = 100
_ROW_START = 1000  # letters that tell what a row's text is


@dataclass(frozen=True)
class Piece:
    """Consecutive records, end to end. The first and the last may be only partly here."""

    text: bytes
    bounds: np.ndarray  # of each record in the text
    names: pl.Series
    first: int  # the number of the first record in its file, from 0
    origin: int = 0  # the position in that record at which the text begins

    def part(self, start: int, stop: int) -> "Piece":
        first = int(np.searchsorted(self.bounds, start, "right")) - 1
        last = min(int(np.searchsorted(self.bounds, stop)), len(self.names))
        origin = start - int(self.bounds[first]) + (0 if first else self.origin)
        bounds = self.bounds[first : last + 1].clip(start, stop) - start
        return Piece(self.text[start:stop], bounds, self.names[first:last], self.first + first, origin)


def overlapping(pieces: Iterable[Piece], size: int, overlap: int) -> Iterator[Piece]:
    """Pieces of about the size at most. One that goes on with a record begins with some of the bases before it."""
    tail = b""
    for whole in pieces:
        count = -(-len(whole.text) // (size + size // 4))
        step = -(-len(whole.text) // max(count, 1))
        for piece in (whole.part(number * step, (number + 1) * step) for number in range(count)):
            if piece.origin:
                bounds = np.append(0, piece.bounds[1:] + len(tail))
                piece = replace(piece, text=tail + piece.text, bounds=bounds, origin=piece.origin - len(tail))
            tail = piece.text[max(piece.bounds[-2], len(piece.text) - overlap) :]
            yield piece


def require_dna(pieces: Iterator[Piece], name: object) -> Iterator[Piece]:
    """Nothing would be found in proteins or token ids, and that would pass for a result."""
    for piece in islice(pieces, 1):
        sample = piece.text[:: len(piece.text) // _SAMPLE_LETTERS + 1]
        if 2 * len(sample.translate(None, b"ACGTUNacgtun-")) > len(sample):
            raise InputError(
                f"{name} does not hold DNA: its first record begins {piece.text[:30].decode('latin-1')!r}."
            )
        yield piece
    yield from pieces


def fasta_pieces(path: InputPath, size: int) -> Iterator[Piece]:
    name, number, origin = "", -1, 0  # of the record that the last block ended in
    has_bases = False
    with open_bytes(path) as file:
        while block := file.read(size):
            if b"\0" in block:
                raise InputError(f"{path} is damaged: it has zero bytes, as a download that was cut off leaves them.")
            has_header = b">" in block
            if has_header and block.rfind(b">") > block.rfind(b"\n"):
                block += file.readline()
            parts = _HEADER.split(block) if has_header else [block]
            text, bounds = _without_whitespace(parts[::2])
            names = pl.Series([name, *(word.decode(errors="replace") for word in parts[1::2])])
            piece = Piece(text, bounds, names, number, origin)
            piece = piece if number >= 0 else piece.part(int(bounds[1]), len(text))  # without a byte order mark
            has_bases |= bool(piece.text)
            yield piece
            name, number = names[-1], number + len(names) - 1
            origin = int(bounds[-1] - bounds[-2]) + (0 if has_header else origin)
    if not has_bases:
        raise InputError(f"{path} has a header, but no sequence. It may be cut off.")


def _without_whitespace(records: list[bytes]) -> tuple[bytes, np.ndarray]:
    """All records are cleaned at once, with a mark between them."""
    text = b">".join(records)
    for blank in b"\n\r \t0123456789":  # GenBank numbers its lines
        text = text.replace(bytes([blank]), b"") if blank in text else text
    marks = np.flatnonzero(np.frombuffer(text, np.uint8) == ord(">")) if len(records) > 1 else np.zeros(0, int)
    text = text.replace(b">", b"") if len(marks) else text
    return text, np.concatenate([[0], marks - np.arange(len(marks)), [len(text)]])


def json_pieces(path: InputPath, size: int) -> Iterator[Piece]:
    """The first lines tell which keys hold DNA. Every line must have those."""
    keys, name_key, first, line = list[str](), PLACE, 0, 1
    with open_bytes(path) as file:
        while block := file.read(size) + file.readline():
            block = block.removeprefix(BOM_UTF8)
            if not keys and (rows := [row for _, row in islice(_json_objects(path, block, line), _SAMPLE_LINES)]):
                keys, name_key = sequence_columns(_text_sample(rows), path), _name_column(list(rows[0])) or PLACE
            if keys:
                names, *columns = _json_columns(path, block, line, name_key, keys)
                yield from _column_pieces(columns, names, first)
                first += len(names)
            line += block.count(b"\n")


def _text_sample(rows: list[dict]) -> pl.DataFrame:
    """The start of each text, under the keys that have text or null in the first row."""
    keys = [key for key, value in rows[0].items() if isinstance(value, str | None)]
    return pl.DataFrame(
        {key: [row[key][:_ROW_START] if isinstance(row.get(key), str) else "" for row in rows] for key in keys}
    )


def _json_columns(path: InputPath, block: bytes, line: int, name_key: str, keys: list[str]) -> pl.DataFrame:
    """Polars is fast, but names no bad line, refuses Python's NaN, and takes a missing key for null."""
    schema = dict.fromkeys([name_key, *keys], pl.String)
    with suppress(pl.exceptions.PolarsError):
        frame = pl.read_ndjson(block, schema=schema)
        if not any(frame[key].has_nulls() for key in keys):
            return frame
    rows = []
    for number, row in _json_objects(path, block, line):
        texts = [row.get(key, False) for key in keys]
        if not all(text is None or isinstance(text, str) for text in texts):
            raise InputError(f"{path}, line {number:,}: expected a sequence under {listed(map(repr, keys))}.")
        rows.append((None if row.get(name_key) is None else str(row[name_key]), *texts))
    return pl.DataFrame(rows, schema, orient="row")


def _json_objects(path: InputPath, block: bytes, first_line: int) -> Iterator[tuple[int, dict]]:
    for number, line in enumerate(io.BytesIO(block), first_line):
        if line.isspace():
            continue
        try:
            row = json.loads(line)
        except ValueError:
            row = None
        if not isinstance(row, dict):
            raise InputError(f"{path}, line {number:,}: JSON Lines needs one whole JSON object on each line.")
        yield number, row


def table_pieces(table: Table, columns: Sequence[str], size: int) -> Iterator[Piece]:
    """A table's own reader chooses the size of its batches."""
    name_column, first = _name_column(table.columns), table.first_row - 1
    for frame in table.frames([*columns, *filter(None, [name_column])]):
        names = as_string(frame[name_column]) if name_column else pl.Series(dtype=pl.String).clear(len(frame))
        yield from _column_pieces([as_string(frame[column], " ") for column in columns], names, first)
        first += len(frame)


def _column_pieces(columns: list[pl.Series], names: pl.Series, first: int) -> Iterator[Piece]:
    """A row without a name goes by its number. Where it has several sequences, each name ends in its column."""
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
        yield Piece(text, bounds, names + f":{column.name}" if len(columns) > 1 else names, first)


def _joined(texts: pl.Series) -> bytes:
    return texts.str.join("").cast(pl.Binary).item()


def sequence_columns(sample: pl.DataFrame, name: object) -> list[str]:
    """Those with DNA. Text with tags or separators may not look like it, so a column's name is the next best sign."""
    found = [column.name for column in sample if holds_dna(column)] or columns_named("sequence", sample.columns)[:1]
    if not found:
        raise InputError(f"{name} has no column of DNA. If it is no part of the corpus, name the shards by a pattern.")
    return found


def _name_column(columns: Sequence[str]) -> str | None:
    return next(iter(columns_named("id", columns) or [name for name in columns if name in ("header", "record")]), None)
