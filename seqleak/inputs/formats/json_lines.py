"""JSON Lines, and JSON documents as if they were."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import polars as pl

from seqleak.core.errors import InputError
from seqleak.inputs.files import BLOCK, InputPath, open_text, read_line
from seqleak.inputs.formats.json_documents import Rows, document_rows
from seqleak.inputs.formats.json_types import common_schema, mixed_column
from seqleak.inputs.table import VERBATIM, Table

_ROWS_PER_BLOCK = 4096
# Python writes NaN and Infinity, which JSON lacks. Strings are matched too, so that these words stay in them.
_STRING_OR_NO_NUMBER = re.compile(r'("(?:[^"\\\n]++|\\.)*+")|NaN|-?Infinity')


def open_json_lines(path: InputPath) -> Table:
    rows = document_rows(path)
    blocks = partial(_blocks, path) if rows is None else partial(_as_lines, rows)
    with _naming_bad_line(path):
        schema = common_schema(map(_with_nulls, blocks()))
    if not schema:
        raise InputError(f"{path} has no rows.")

    def read(columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        mixed = [name for name in columns if schema.get(name) == pl.Binary]
        typed = {name: schema[name] for name in columns if name not in (VERBATIM, *mixed)}
        with _naming_bad_line(path):
            for text in blocks():
                cells = pl.read_ndjson(_with_nulls(text).encode(), schema=typed).get_columns() if typed else []
                lines = list(filter(str.strip, text.split("\n"))) if len(typed) < len(columns) else []
                objects = [json.loads(line, parse_constant=lambda _: None) for line in lines] if mixed else []
                cells += [mixed_column(name, objects) for name in mixed]
                cells += [pl.Series(VERBATIM, lines)] if VERBATIM in columns else []
                yield pl.DataFrame(cells)[list(columns)]

    return Table(path.typed, "jsonl", tuple(schema), read, unit="record")


def _blocks(path: InputPath) -> Iterator[str]:
    with open_text(path) as file:
        while text := file.read(BLOCK) + read_line(file, path):
            if not text.isspace():
                yield text


def _as_lines(rows: Rows) -> Iterator[str]:
    for first in range(0, len(rows), _ROWS_PER_BLOCK):
        yield "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows[first : first + _ROWS_PER_BLOCK])


def _with_nulls(text: str) -> str:
    if "NaN" not in text and "Infinity" not in text:
        return text
    return _STRING_OR_NO_NUMBER.sub(lambda match: match[1] or "null", text)


@contextmanager
def _naming_bad_line(path: InputPath) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, json.JSONDecodeError, AttributeError):
        with open_text(path) as file:
            _name_bad_line(path, file)
        raise


def _name_bad_line(path: InputPath, lines: Iterable[str]) -> None:
    for number, line in enumerate(lines, 1):
        try:
            sound = not line.strip() or isinstance(json.loads(line), dict)
        except ValueError:
            sound = False
        if not sound:
            raise InputError(f"{path}, line {number:,}: JSON Lines needs one valid JSON object on each line.")
