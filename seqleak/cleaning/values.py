"""Taking cells to another format. A value stays what it was, or the format is refused."""

from collections.abc import Iterable, Iterator

import polars as pl

from seqleak.core.errors import InputError

_INTEGER = r"(?:0|-?[1-9][0-9]{0,14})"
_FRACTION = r"-?(?:0|[1-9][0-9]*)\.[0-9]*[1-9]|-?[1-9](?:\.[0-9]*[1-9])?[eE][+-][0-9]{1,3}"
# The ways in which programs print a column of numbers. Within each, no two spellings have one value.
_SPELLINGS: dict[str, pl.DataType] = {
    _INTEGER: pl.Int64(),
    f"{_INTEGER}|{_FRACTION}": pl.Float64(),
    rf"(?:-0|{_INTEGER})\.0|{_FRACTION}": pl.Float64(),
}


def unwritable(cells: pl.Series, what: str) -> InputError:
    return InputError(f"The column {cells.name!r} holds {what}. Choose another --out-format.")


def number_types(columns: Iterable[pl.Series]) -> dict[str, pl.DataType]:
    """Of columns of text, each given in any number of pieces, those that lose nothing as numbers."""
    fitting: dict[str, list[str]] = {}
    for cells in columns:
        spellings = [s for s in fitting.get(cells.name, _SPELLINGS) if cells.str.contains(f"^(?:{s})$").all()]
        fitting[cells.name] = spellings if spellings and _keeps_digits(cells) else []
    return {name: _SPELLINGS[spellings[0]] for name, spellings in fitting.items() if spellings}


def _keeps_digits(text: pl.Series) -> bool:
    def digits(numbers: pl.Series) -> pl.Series:
        return numbers.str.replace_all(r"[eE].*|[-.]", "").str.strip_chars("0")

    doubtful = text.filter((text.str.len_bytes() > 15) | text.str.contains("[eE]"))
    return (digits(doubtful.cast(pl.Float64).cast(pl.String)) == digits(doubtful)).all()


def widened(cells: pl.Series, dtype: pl.DataType) -> pl.Series:
    """The cells in the type that their column has over all inputs."""
    if cells.dtype == dtype:
        return cells
    wide = cells.cast(dtype)
    if cells.dtype.is_integer() and dtype.is_float() and not wide.cast(cells.dtype, strict=False).equals(cells):
        raise unwritable(cells, "fractions in one input, and in another whole numbers that a float would round")
    return wide


def cell_text(cells: pl.Series) -> pl.Series:
    """Lists and records become JSON."""
    if cells.dtype.is_nested():
        check_json(cells)
        objects = cells.to_frame("v").to_struct().struct.json_encode()
        return objects.str.slice(len('{"v":')).str.head(-1).set(cells.is_null(), None).alias(cells.name)
    return cells.dt.to_string() if cells.dtype.is_temporal() else cells.cast(pl.String)


def check_json(cells: pl.Series) -> None:
    for values in _innermost(cells):
        if values.dtype == pl.Binary:
            raise unwritable(cells, "bytes, which JSON cannot")
        if values.dtype.is_float() and values.is_infinite().any():
            raise unwritable(cells, "an infinite number, which JSON cannot")


def _innermost(cells: pl.Series) -> Iterator[pl.Series]:
    if not cells.dtype.is_nested():
        yield cells
        return
    for inner in cells.struct.unnest() if cells.dtype == pl.Struct else [cells.explode()]:
        yield from _innermost(inner)
