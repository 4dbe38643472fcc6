"""One JSON object per line."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from seqleak.core.errors import InputError
from seqleak.inputs.files import BLOCK, open_text, read_line
from seqleak.inputs.table import Table


def open_json_lines(path: Path) -> Table:
    # Any line may bring a new key or a wider type, so the schema takes a pass of its own.
    shapes = [frame.clear() for frame in _blocks(path, None)]
    if not shapes:
        raise InputError(f"{path} has no rows.")
    schema = pl.concat(shapes, how="diagonal_relaxed").schema

    def read(columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        return _blocks(path, pl.Schema({name: schema[name] for name in columns}))

    return Table(path, "jsonl", tuple(schema), read, unit="record")


def _blocks(path: Path, schema: pl.Schema | None) -> Iterator[pl.DataFrame]:
    line = 1
    with open_text(path) as file:
        while text := file.read(BLOCK) + read_line(file, path):
            try:
                if not text.isspace():
                    yield pl.read_ndjson(text.encode(), schema=schema, infer_schema_length=None)
            except pl.exceptions.PolarsError:
                _name_bad_line(path, text, line)
                raise
            line += text.count("\n")


def _name_bad_line(path: Path, text: str, first: int) -> None:
    for number, line in enumerate(text.split("\n"), first):
        try:
            # NaN is Python's own addition to JSON, and Polars does not read it.
            sound = not line.strip() or isinstance(json.loads(line, parse_constant=int), dict)
        except ValueError:
            sound = False
        if not sound:
            raise InputError(f"{path}, line {number:,}: JSON Lines needs one valid JSON object on each line.")
