"""The one rule for guesses: what is declared comes first, then a name that we know, and a tie is a refusal."""

from collections.abc import Sequence

import polars as pl

from seqleak.core.errors import InputError
from seqleak.inputs.cells import as_text, is_text
from seqleak.inputs.names import columns_named, listed, name_rank
from seqleak.inputs.table import Table

_ADVICE = {
    "sequence": "Name it with --seq-col, or several with commas between.",
    "label": "Name it with --label-col, or give --label-col none.",
    "split": "Name it with --split-col.",
    "fold": "Name it with --split-col.",
    "assembly": "Name it with --assembly-col, or give --assembly-col none.",
}


def best_named(table: Table, sample: pl.DataFrame, role: str, columns: Sequence[str]) -> str | None:
    """Of these columns, the one that has the role's best name."""
    named = columns_named(role, columns)
    return only_one(table, sample, role, [name for name in named if name_rank(role, name) == name_rank(role, named[0])])


def only_one(table: Table, sample: pl.DataFrame, role: str, candidates: Sequence[str]) -> str | None:
    """The one candidate of a rank. Columns with known names that hold the same values count as one."""
    first = next(iter(candidates), None)
    are_named = len(columns_named(role, candidates)) == len(candidates)
    if first is not None and not all(are_named and _same(sample[first], sample[name]) for name in candidates[1:]):
        raise InputError(
            f"{table.name}: any of the columns {listed(map(repr, candidates))} could be the {role}. "
            + _ADVICE.get(role, "Rename all but one, or give --coords none.")
        )
    return first


def _same(one: pl.Series, other: pl.Series) -> bool:
    return is_text(one) and is_text(other) and as_text(one).equals(as_text(other))
