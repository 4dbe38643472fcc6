"""The result of a user's query as a table, CSV or JSON, piece by piece."""

import json
from collections.abc import Iterator
from itertools import chain

import polars as pl
from rich.cells import cell_len

from seqleak.engine.user_sql import Answer
from seqleak.report.render.text import counted, shorten, spreadsheet_cell, spreadsheet_column, terminal_text

TABLE_ROWS = 1000
CELL_WIDTH = 200


def as_table(answer: Answer) -> Iterator[str]:
    kinds = list(answer.columns.values())
    first_rows = next(answer.text_batches(), pl.DataFrame()).head(TABLE_ROWS).rows()
    rows = [[_cell(name, str) for name in answer.columns], *(list(map(_cell, row, kinds)) for row in first_rows)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    for row in rows:
        yield "  ".join(map(_padded, row, widths, kinds)).rstrip() + "\n"
    if hidden := len(answer) - len(first_rows):
        yield f"... and {counted(hidden, 'more row')}; --format csv or json gives all.\n"


def _cell(text: str | None, kind: type) -> str:
    if text is None:
        return "NULL"
    if kind is float:
        return f"{float(text):.6g}" if abs(float(text)) < 1e5 else f"{float(text):.1f}"
    return terminal_text(shorten(text, CELL_WIDTH))


def _padded(text: str, width: int, kind: type) -> str:
    gap = " " * (width - cell_len(text))
    return text + gap if kind is str else gap + text


def as_csv(answer: Answer, to_terminal: bool) -> Iterator[str]:
    header = pl.DataFrame([list(map(spreadsheet_cell, answer.columns))], orient="row")
    # By position, because Polars reads names such as * and ^a$ as patterns.
    cells = [
        (spreadsheet_column(pl.nth(index)) if kind is str else pl.nth(index).replace("-nan", "nan")).alias(str(index))
        for index, kind in enumerate(answer.columns.values())
    ]
    for batch in chain([header], (batch.select(cells) for batch in answer.text_batches())):
        text = batch.write_csv(include_header=False)
        yield "\n".join(map(terminal_text, text.split("\n"))) if to_terminal else text


def as_json(answer: Answer) -> Iterator[str]:
    """One strict JSON array, with a row on each line. NaN and infinity become null."""
    decode = json.JSONDecoder(parse_constant=lambda name: None).decode
    yield "["
    for number, batch in enumerate(filter(len, answer.json_batches())):
        yield ",\n " * bool(number) + ",\n ".join(json.dumps(decode(row)) for row in batch)
    yield "]\n"
