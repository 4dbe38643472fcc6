"""Saying what was read: the task's name, and the line on what was taken for what."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from seqleak.inputs.formats.fasta_headers import LAST_FIELD
from seqleak.inputs.genome.files import Genome
from seqleak.inputs.layout.gather import path_and_label
from seqleak.inputs.names import listed, split_in_name, stem_and_extension
from seqleak.inputs.source import Source


def default_name(values: Sequence[Any]) -> str:
    """The name of a lone file or folder; for several, what their names share besides the split, else their folder's."""
    paths = [
        Path(os.path.abspath(path_and_label(value)[0])) for value in values if isinstance(value, str | os.PathLike)
    ]
    if not paths:
        return "task"
    stems = [path.name if path.is_dir() else stem_and_extension(path.name)[0] for path in paths]
    rests = {split_in_name(stem)[1] for stem in stems}
    name = (stems[0] if len(paths) == 1 else rests.copy().pop()) if len(rests) == 1 and "" not in rests else ""
    place = paths[0].with_name(name) if name else Path(os.path.commonpath([path.parent for path in paths]))
    return f"{place.parent.name}_{place.name}" if place.name.isdigit() else place.name or "task"  # mouse/0 is mouse_0


def took_line(sources: Sequence[Source], genomes: Sequence[Genome]) -> str:
    def taken(describe: Callable[[Source], str | None]) -> str:
        return " or ".join(dict.fromkeys(filter(None, map(describe, sources)))) or "none"

    classes = listed(dict.fromkeys(repr(source.label) for source in sources if source.label is not None), 4)
    roles = {
        "sequence": f"cut from {listed(genome.path.name for genome in genomes)}" if genomes else taken(_sequences),
        "label": taken(lambda s: _labels(s) if s.label is None else f"by file ({classes})"),
        "split": taken(lambda s: _column(s, s.roles.split) if s.split is None else "by file"),
        "id": taken(lambda s: _column(s, s.roles.id)),
        "coordinates": taken(_coordinates),
    }
    first = sources[0]
    if first.folds:
        roles["split"] += f" ({first.folds})"
    if first.context.flank is not None:
        roles["coordinates"] += f", with {first.context.flank:,} bases more on each side"
    if first.context.window is not None:
        centre = "variant" if first.roles.variant else "summit" if first.roles.summit else "centre"
        roles["coordinates"] += f", as {first.context.window:,} bases about the {centre}"
    if first.roles.assembly is not None:
        roles["assembly"] = taken(lambda s: _column(s, s.roles.assembly))
    return re.sub(r"\s", " ", "; ".join(f"{role}: {origin}" for role, origin in roles.items()))


def _column(source: Source, name: str | None) -> str | None:
    if name is None:
        return None
    if source.table.is_records:
        fixed = {"header": "the whole header", "id": "the header", LAST_FIELD: "the header after its last pipe"}
        return fixed.get(name, f"{name!r} in the header")
    if source.table.format == "files":
        return "the file name"
    return repr(name) if source.table.has_header else f"column {source.table.columns.index(name) + 1}"


def _labels(source: Source) -> str | None:
    table, columns = source.table, source.roles.label_columns
    if table.label_file and set(columns) <= set(table.label_columns):
        return table.label_file.path.name if table.label_file.path else "the labels given"
    if len(columns) > 3:
        return f"{len(columns):,} columns from {_column(source, columns[0])} to {_column(source, columns[-1])}"
    return ", ".join(str(_column(source, name)) for name in columns)


def _sequences(source: Source) -> str | None:
    if source.table.alphabet:
        return f"one-hot arrays ({source.table.alphabet})"
    fixed = {"fasta": "FASTA records", "fastq": "FASTQ records", "list": "one per line", "files": "one per file"}
    return (source.roles.sequences and fixed.get(source.table.format)) or " and ".join(
        str(_column(source, name)) for name in source.roles.sequences
    )


def _coordinates(source: Source) -> str | None:
    if source.coords is None:
        return None
    if not isinstance(source.coords, str):
        return source.coords.table.name
    columns = [*source.roles.coordinates, *filter(None, [source.roles.strand])]
    origin = "the ids" if source.coords == "ids" else ", ".join(map(repr, columns))
    return origin + " (closed)" * (source.closed_from is not None)
