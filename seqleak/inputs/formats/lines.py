"""Text in which every line stands for itself, and quotes mean nothing."""

from collections.abc import Iterator

import polars as pl

from seqleak.core.errors import InputError
from seqleak.inputs.files import BLOCK, InputPath, open_text, read_line
from seqleak.inputs.table import PLACE, VERBATIM


def numbered_lines(path: InputPath) -> Iterator[pl.DataFrame]:
    """Frames with each line as VERBATIM and its number as PLACE."""
    first = 1
    with open_text(path) as file:
        while text := file.read(BLOCK) + read_line(file, path):
            lines = pl.Series(VERBATIM, [text.removesuffix("\n")]).str.split("\n").explode()
            yield lines.to_frame().with_row_index(PLACE, first)
            first += len(lines)


def refuse_lines(path: InputPath, lines: pl.DataFrame, bad: pl.Series, problem: str) -> None:
    if bad.any():
        raise InputError(f"{path}, line {lines[PLACE].filter(bad)[0]:,}: {problem}")


def unquoted(cells: pl.Series) -> pl.Series:
    """Without the quotes that R and pandas put around a whole cell. Any other quote is part of the text."""
    quoted = cells.str.contains(r'^"(?:[^"]|"")*"$')
    if not quoted.any():
        return cells
    inner = cells.str.slice(1).str.head(-1).str.replace_all('""', '"', literal=True)
    return inner.zip_with(quoted, cells).replace("", None)
