"""From the cells of a column, of any type, to text and numbers."""

from collections.abc import Callable

import polars as pl

from seqleak.core.errors import InputError

NO_NUMBER = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", ".", "?")
DECIMAL_COMMA = r"^([+-]?[0-9]+),([0-9]+(?:[eE][+-]?[0-9]+)?)$"


class BadCell(Exception):
    """A cell that cannot be used. Whoever knows the file turns this into a message."""

    def __init__(self, column: str, row: int, problem: str) -> None:
        self.column, self.row, self.problem = column, row, problem


def refuse(cells: pl.Series, bad: pl.Series, problem: Callable[[str], str]) -> None:
    """Raise for the first bad cell, if any. `problem` words it from the cell's value."""
    if bad.any():
        row = bad.arg_true()[0]
        value = cells[row]
        shown = "an empty cell" if value in (None, "") else repr(str(value)[:60])
        raise BadCell(cells.name, row, problem(shown))


def as_string(cells: pl.Series, joiner: str = ";") -> pl.Series:
    """The cells as strings, with the entries of lists joined."""
    try:
        if isinstance(cells.dtype, pl.List | pl.Array):
            return cells.cast(pl.List(pl.String)).list.join(joiner)
        if cells.dtype.is_float():
            return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
        if cells.dtype != pl.Struct:
            return cells.cast(pl.String)
    except pl.exceptions.PolarsError:
        pass
    raise InputError(f"The column {cells.name!r} holds {cells.dtype}, which cannot be read as text. Name another one.")


def is_text(cells: pl.Series) -> bool:
    """Whether the cells can be read as text, unlike records, tensors and most bytes."""
    try:
        as_string(cells)
    except InputError:
        return False
    return True


def as_text(cells: pl.Series) -> pl.Series:
    """Trimmed strings, null where a cell is empty. An empty list is a value, and stays."""
    text = as_string(cells)
    return text if cells.dtype.is_nested() or cells.dtype.is_numeric() else text.str.strip_chars().replace("", None)


def with_decimal_points(text: pl.Series) -> pl.Series:
    return text.str.replace(DECIMAL_COMMA, "${1}.${2}")


def as_numbers(cells: pl.Series, decimal_comma: bool = False) -> pl.Series:
    """Floats, null where a cell says that it has no value."""
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        return cells.cast(pl.Float64).fill_nan(None)
    text = as_text(cells)
    numbers = (with_decimal_points(text) if decimal_comma else text).cast(pl.Float64, strict=False)
    if numbers.null_count() > text.null_count():
        unreadable = numbers.is_null() & ~text.str.to_lowercase().is_in(NO_NUMBER)
        refuse(text, unreadable, lambda value: f"{value} is not a plain number, such as 1234 or 0.5.")
    return numbers.fill_nan(None)


def as_integers(cells: pl.Series, decimal_comma: bool = False) -> pl.Series:
    if cells.dtype == pl.String and not decimal_comma and cells.str.contains(",", literal=True).any():
        grouped = cells.str.contains(r"^\s*-?[1-9][0-9]{0,2}(,[0-9]{3})+\s*$")  # as genome browsers show positions
        cells = cells.str.replace_all(",", "", literal=True).zip_with(grouped, cells)
    numbers = as_numbers(cells, decimal_comma)
    whole = (numbers == numbers.floor()) & (numbers.abs() < 2**53)
    refuse(cells, ~whole, lambda value: f"{value} is not a whole number.")
    return numbers.cast(pl.Int64)


def as_booleans(cells: pl.Series) -> pl.Series:
    text = as_text(cells).str.to_lowercase()
    refuse(cells, ~text.is_in(["true", "false", *NO_NUMBER]), lambda value: f"{value} is neither true nor false.")
    return text.replace_strict({"true": True, "false": False}, default=None, return_dtype=pl.Boolean)


def typed(cells: pl.Series, decimal_comma: bool = False) -> pl.Series:
    """A column of text as the integers, floats or booleans that all of it holds, else as trimmed text."""
    text = as_text(cells)
    if text.str.contains(r"^0[0-9]|^[0-9]{16,}$").any():  # 007 is a name, and so is a number too long for a float
        return text
    for convert in (lambda: as_numbers(text, decimal_comma), lambda: as_booleans(text)):
        try:
            values = convert()
        except BadCell:
            continue
        if values.count():
            whole = (
                values.dtype == pl.Float64
                and text.filter(values.is_not_null()).str.contains(r"^[+-]?[0-9]{1,15}$").all()
            )
            return values.cast(pl.Int64) if whole else values
    return text
