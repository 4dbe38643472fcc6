"""Settling where a task's coordinates come from, and how they count."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from seqleak.core.errors import InputError
from seqleak.inputs.cells import NO_NUMBER, BadCell, as_text
from seqleak.inputs.columns.intervals import Context, has_interval, read_interval_file
from seqleak.inputs.columns.roles import find_column
from seqleak.inputs.formats import open_table
from seqleak.inputs.names import columns_named, listed
from seqleak.inputs.sequences import clean_sequences
from seqleak.inputs.source import Source


def with_coordinates(sources: list[Source], coords: str | Path, context: Context, notes: list[str]) -> list[Source]:
    sources = _with_origin(sources, coords, notes)
    if sources[0].coords is None:
        if context:
            raise InputError(f"{context.flag} needs coordinates or variants, and {sources[0].table.name} has none.")
        return [replace(source, roles=replace(source.roles, assembly=None)) for source in sources]
    lacking = [source.table.name for source in sources if source.roles.assembly is None]
    if 0 < len(lacking) < len(sources):
        notes.append(f"Assemblies are not told apart, since {listed(lacking, 3)} has no column for them.")
        sources = [replace(source, roles=replace(source.roles, assembly=None)) for source in sources]
    if context and sources[0].roles.sequences:
        notes.append(f"{context.flag} moves only the coordinates. To cut new sequences, add --seq-col none --genome.")
    if not context and sources[0].roles.variant and not sources[0].roles.sequences:
        notes.append("Each variant covers only its reference allele. --window N gives it what the model reads.")
    return [replace(source, context=context) for source in _half_open(sources, notes)]


def _with_origin(sources: list[Source], coords: str | Path, notes: list[str]) -> list[Source]:
    """Beside sequences, coordinates are used only when every item has them."""
    if coords == "none":
        return sources
    if coords != "auto":
        file = read_interval_file(open_table(Path(coords).expanduser()))
        if lacking := [source.table.name for source in sources if source.roles.id is None]:
            raise InputError(f"--coords joins by id, and {lacking[0]} has no id column. Name it with --id-col.")
        return [replace(source, coords=file) for source in sources]
    located = [replace(source, coords="columns" if source.roles.coordinates else "ids") for source in sources]
    coverage = [_coverage(source) for source in located]
    if set(coverage) == {"all"}:
        return located
    if set(coverage) != {"none"}:
        lacking = [source.table.name for source, share in zip(sources, coverage, strict=True) if share != "all"]
        if not sources[0].roles.sequences:
            raise InputError(f"Items of {listed(lacking, 3)} have neither a sequence nor coordinates.")
        notes.append(f"Coordinates are not used, since items of {listed(lacking, 3)} have none.")
    elif _lacks_an_end(sources[0]):
        notes.append(f"Coordinates are not used, since {sources[0].table.name} has a start but no column 'end'.")
    return sources


def _lacks_an_end(source: Source) -> bool:
    chrom, start, end = (columns_named(role, source.table.columns) for role in ("chrom", "start", "end"))
    return bool(chrom and start and not end)


def _coverage(source: Source) -> str:
    """Whether "all", "some" or "none" of the items have coordinates. The search ends at the first gap."""
    roles = source.roles
    if roles.coordinates and not roles.sequences:
        return "all"  # a gap is an error when it is read
    if not roles.coordinates and (roles.id is None or source.table.format == "files"):
        return "none"
    columns = roles.interval or roles.variant[:2] or (roles.id or "",)
    for number, frame in enumerate(source.frames(columns)):
        cells = as_text(frame[columns[0]])
        found = cells.is_not_null() if roles.coordinates else has_interval(cells)
        for name in columns[1:]:
            found &= ~as_text(frame[name]).fill_null("").str.to_lowercase().is_in([*NO_NUMBER, "-1"])
        if not found.all():
            return "some" if number or found.any() else "none"
    return "all"


def _half_open(sources: list[Source], notes: list[str]) -> list[Source]:
    """Closed intervals count from 1, as in GFF and R, unless one starts at 0."""
    closed = [source for source in sources if _is_closed(source)]
    if not closed:
        return sources
    from_zero = any((frame["start"] == 0).any() for source in closed for frame in source.intervals())
    notes.append(
        f"The items of {listed((source.table.name for source in closed), 3)} are one base longer than end minus start, "
        f"so their intervals are read as closed, counting from {0 if from_zero else 1}."
    )
    return [replace(source, closed_from=int(not from_zero)) if source in closed else source for source in sources]


def _is_closed(source: Source) -> bool:
    """By the length of the sequences, or by the width that R writes."""
    width, sequences = find_column(source.table.columns, "width"), source.roles.sequences
    if source.roles.variant or (len(sequences) != 1 and width is None):
        return False
    sample = source.table.sample()
    try:
        intervals = source.listed_intervals(sample)
        if len(sequences) == 1:
            lengths = clean_sequences(sample[sequences[0]]).str.len_bytes()
        else:
            lengths = as_text(sample[width or ""]).cast(pl.Int64, strict=False).fill_null(0)
    except BadCell:  # reading will name its place
        return False
    fits = (lengths == intervals["end"] - intervals["start"] + 1).filter(lengths > 0)
    return len(fits) > 0 and bool(fits.all())
