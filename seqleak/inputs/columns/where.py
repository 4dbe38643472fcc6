"""The SQL condition of --where, applied to one frame at a time."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import islice, product

import polars as pl

from seqleak.core.errors import InputError
from seqleak.inputs.cells import as_booleans, as_integers, as_numbers, as_text, typed
from seqleak.inputs.columns.roles import require_column
from seqleak.inputs.files import cause_of
from seqleak.inputs.table import Table

Reading = Callable[[pl.Series], pl.Series]
_QUOTED = r"'[^']*'|\"[^\"]*\""
_ACROSS_ROWS = r"(?i)\b(select|over)\b|\b(avg|count|first|last|max|median|min|quantile\w*|stddev\w*|sum|var\w*)\s*\("
_TOKEN = re.compile(rf"{_QUOTED}|<>|[<>!=]=?|\|\||[\w.]+|\S")
_COMPARISONS = {"<", ">", "=", "<=", ">=", "==", "!=", "<>", "like", "ilike", "in", "is", "between"}
_BETWEEN_CONDITIONS = {"and", "or", "when", "then", "else", ","}


@dataclass(frozen=True)
class Condition:
    expression: pl.Expr
    inputs: tuple[tuple[str, str, Reading], ...]  # the name in the condition, the column, and how to read it

    @property
    def columns(self) -> list[str]:
        return [column for _, column, _ in self.inputs]

    def holds(self, frame: pl.DataFrame) -> pl.Series:
        values = pl.DataFrame([read(frame[column]).alias(name) for name, column, read in self.inputs])
        try:
            result = values.select(self.expression).to_series()
        except pl.exceptions.PolarsError as error:
            raise InputError(f"--where cannot be applied: {cause_of(error)}") from None
        if result.dtype != pl.Boolean or len(result) != len(frame):
            raise InputError("--where must be true or false for each row, such as \"task = 'H3'\".")
        return result.fill_null(False)


def read_condition(where: str, table: Table, sample: pl.DataFrame) -> Condition:
    """Text has no types, so a column is read as whatever makes the condition valid: numbers first, then text."""
    unquoted = re.sub(_QUOTED, "", where)
    if not re.search(r"(?i)\bcase\b", unquoted):  # then END is the column of that name, not the keyword
        where = re.sub(rf"(?i){_QUOTED}|\b(end)\b", lambda found: f'"{found[1]}"' if found[1] else found[0], where)
    if re.search(_ACROSS_ROWS, unquoted):
        raise InputError("--where judges each row by itself, so it cannot hold a subquery, aggregate or window.")
    try:
        expression = pl.sql_expr(where)
    except pl.exceptions.PolarsError as error:
        raise InputError(f"--where is not a SQL condition: {cause_of(error)}") from None
    _check_as_meant(where, expression)
    names = list(dict.fromkeys(expression.meta.root_names()))
    if not names:
        raise InputError("--where must name a column, as in \"task = 'H3'\".")
    columns = [require_column(table, name, "--where (text goes in single quotes)") for name in names]
    failures = []
    for readings in islice(product(*(_readings(sample[column], table) for column in columns)), 256):
        condition = Condition(expression, tuple(zip(names, columns, readings, strict=True)))
        try:
            condition.holds(sample)
            return condition
        except InputError as error:
            failures.append(error)
    raise failures[0]


def _check_as_meant(where: str, expression: pl.Expr) -> None:
    """Refuse what is valid SQL, but means something else there than in Python, R or on paper."""
    has_compared = [False]  # for each open parenthesis
    for token in _TOKEN.findall(where.lower()):
        if token == "(":
            has_compared.append(False)
        elif token == ")" and len(has_compared) > 1:
            has_compared.pop()
        elif token in _BETWEEN_CONDITIONS:
            has_compared[-1] = False
        elif has_compared[-1] and (token in _COMPARISONS or token in ("&", "|")):
            raise InputError(
                f"--where has {token.upper()} straight after a comparison, which SQL would not read as it is meant. "
                'Join whole comparisons with AND or OR, as in "n > 100 AND n < 200".'
            )
        elif token in _COMPARISONS:
            has_compared[-1] = True
    if expression.meta.undo_aliases().meta.output_name() != (alias := expression.meta.output_name()):
        raise InputError(f"--where ends in {alias!r}, which is no part of the condition. Write numbers in digits.")


def _readings(cells: pl.Series, table: Table) -> list[Reading]:
    if cells.dtype != pl.String:
        return [pl.Series.clone] if cells.dtype.is_nested() else [pl.Series.clone, as_text]
    comma = table.separator == ";"
    numbers: list[Reading] = [partial(as_numbers, decimal_comma=comma), partial(as_integers, decimal_comma=comma)]
    kind = typed(cells, comma).dtype
    if kind == pl.Boolean:
        return [as_booleans, as_text]
    return [*numbers[: 1 + kind.is_integer()], as_text] if kind.is_numeric() else [as_text]
