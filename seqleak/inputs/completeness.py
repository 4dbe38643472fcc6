"""Refusing a task that lacks its items, its splits or a fold that was asked for."""

import polars as pl

from seqleak.core.errors import InputError
from seqleak.core.settings import DEV
from seqleak.inputs.columns.roles import Flags
from seqleak.inputs.folds import SPLIT_NAMES, choice_needed
from seqleak.inputs.layout.gather import Input
from seqleak.inputs.names import SPLIT_WORDS, listed
from seqleak.inputs.source import Source


class NoItemsError(InputError):
    """A table has neither sequences nor intervals."""


def check_has_items(source: Source, flags: Flags) -> None:
    if source.roles.sequences or source.coords or flags.distance_cols:
        return
    table, sample = source.table, source.table.sample()
    words = [cells.name for cells in sample if cells.dtype == pl.String and cells.str.contains(r"^[A-Z*]{20,}$").all()]
    hint = f" The column {words[0]!r} looks like protein; seqleak reads DNA and RNA." if words else ""
    raise NoItemsError(
        f"{table.name} has no sequences: no column holds DNA, and there are no coordinates.{hint} "
        f"Its columns are {listed((repr(name[:40]) for name in table.columns), 30)}; name one with --seq-col."
    )


def check_folds(inputs: list[Input], sources: list[Source], unsplit: bool, notes: list[str]) -> None:
    """Refuse folds that were named but are absent, and folds of which none was chosen."""
    if folds := sources[0].folds:
        by_column = [source for source in sources if source.split is None and source.roles.split]
        values = {value for source in by_column for value in source.distinct(source.roles.split or "")}
        by_file = {given.fold or SPLIT_NAMES[given.whole_split] for given in inputs if given.whole_split is not None}
        folds.check_found(values | by_file)
        if demoted := sorted(value for value in values if SPLIT_WORDS.get(value.lower()) and not folds.split_of(value)):
            notes.append(f"The rows of {listed(demoted)} count as train. --where can leave them out.")
    elif not unsplit and not any(source.has_split for source in sources):
        if names := [given.fold for given in inputs if given.fold]:
            raise choice_needed("The input", names)
        if values := {value for s in sources if s.roles.fold for value in s.distinct(s.roles.fold)}:
            raise choice_needed(sources[0].table.name, values)


def check_splits(sources: list[Source], unsplit: bool) -> None:
    lacking = [source.table.name for source in sources if not source.has_split]
    if lacking and len(lacking) < len(sources):
        raise InputError(
            f"{listed(lacking, 3)} has no split, unlike the other inputs. Give it with --train, --dev or --test."
        )
    if not unsplit and all(source.split == DEV for source in sources):
        raise InputError(f"There is only a dev split. To audit {sources[0].table.name} by itself, give it with --test.")
    if lacking and not unsplit:
        raise InputError(
            f"There is no split in {listed(lacking, 3)}. Name a split column with --split-col, give files with --train "
            "and --test (--test alone audits one set), or make a split with `seqleak split`."
        )
