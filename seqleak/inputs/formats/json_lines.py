"""One JSON object per line."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import polars as pl

from seqleak.core.errors import InputError
from seqleak.inputs.files import BLOCK, InputPath, open_text, read_line
from seqleak.inputs.formats.json_types import common_schema, mixed_column
from seqleak.inputs.table import VERBATIM, Table


def open_json_lines(path: InputPath) -> Table:
    with _naming_bad_line(path):
        schema = common_schema(_blocks(path))
    if not schema:
        raise InputError(f"{path} has no rows.")

    def read(columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        mixed = [name for name in columns if schema.get(name) == pl.Binary]
        typed = {name: schema[name] for name in columns if name not in (VERBATIM, *mixed)}
        with _naming_bad_line(path):
            for text in _blocks(path):
                cells = pl.read_ndjson(text.encode(), schema=typed).get_columns() if typed else []
                lines = list(filter(str.strip, text.split("\n"))) if len(typed) < len(columns) else []
                objects = list(map(json.loads, lines)) if mixed else []
                cells += [mixed_column(name, objects) for name in mixed]
                cells += [pl.Series(VERBATIM, lines)] if VERBATIM in columns else []
                yield pl.DataFrame(cells)[list(columns)]

    return Table(path.typed, "jsonl", tuple(schema), read, unit="record")


def _blocks(path: InputPath) -> Iterator[str]:
    with open_text(path) as file:
        while text := file.read(BLOCK) + read_line(file, path):
            if not text.isspace():
                yield text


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
            # NaN is Python's own addition to JSON, and Polars does not read it.
            sound = not line.strip() or isinstance(json.loads(line, parse_constant=int), dict)
        except ValueError:
            sound = False
        if not sound:
            raise InputError(f"{path}, line {number:,}: JSON Lines needs one valid JSON object on each line.")
