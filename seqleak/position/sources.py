"""Benchmarks from a task folder or from a table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.core.settings import DEV, TEST, Settings
from seqleak.inputs import table as tables
from seqleak.inputs.cells import as_text
from seqleak.inputs.columns.roles import find_column, holds_splits, require_column
from seqleak.inputs.formats import open_table
from seqleak.inputs.names import EVAL, SPLIT_WORDS, columns_named, stem_and_extension
from seqleak.position.arguments import as_series, listed, named_scores
from seqleak.position.benchmark import Benchmark
from seqleak.position.columns import numbers_of
from seqleak.position.genes.placement import place_pairs
from seqleak.position.items import Items
from seqleak.position.model.folds import FEW_GENOMES
from seqleak.position.options import Options
from seqleak.position.pieces import Column, Columns, piece_rows
from seqleak.position.reading import read_columns, read_scores, read_selection
from seqleak.position.scratch import Scratch, scratch_on_disk
from seqleak.position.table import Table

_LOCUS = ("contig", "i", "j")
_SPLIT_SPELLINGS = 1000  # more than train, dev and test can have between them


@dataclass(frozen=True)
class Request:
    """Which rows and columns to read. Columns that are not named are found by their usual names."""

    where: str | None = None
    by: Sequence[str] = ()
    label: str | None = None
    group: str | None = None
    split: str | None = None  # or "none"
    scores: Sequence[str] = ()
    pair: Sequence[str] = ()  # two columns of gene names, which `gff` places
    gff: Path | None = None


def row_zero(
    task_dir: str | Path,
    models: Any = None,
    *,
    query: str | None = None,
    by: Any = None,
    memory_limit: int | str | None = None,
    workdir: str | Path | None = None,
    **options: Any,
) -> Table:
    """The table of `evaluate`, whose options it takes, for a folder with items.parquet and scores/<model>.npy.

    `models` names some of the score files, or maps names to scores. `query` is a SQL condition that selects items,
    and `by` names columns whose values each get a block of rows. `memory_limit` caps the whole process, in bytes or as
    a size such as "2GB". Scratch files go to `workdir`.
    """
    request = Request(where=query, by=[by] if isinstance(by, str) else list(by or ()))
    checked, limit = Options.of(**options), Settings.of(memory_limit=memory_limit).memory_limit
    with scratch_on_disk(checked.threads, limit, workdir) as scratch:
        return read_folder(Path(task_dir).expanduser(), models, checked, request, scratch).table()


def read_folder(folder: Path, models: Any, options: Options, request: Request, scratch: Scratch) -> Benchmark:
    if not (folder / "items.parquet").is_file():
        raise InputError(f"{folder} is not a task folder: it has no items.parquet.")
    scores = named_scores(models) if isinstance(models, Mapping) else _score_files(folder, models)
    return _read(open_table(folder / "items.parquet"), folder.resolve().name, scores, options, request, scratch)


def read_file(path: Path, options: Options, request: Request, scratch: Scratch) -> Benchmark:
    return _read(open_table(path), stem_and_extension(path.name)[0], {}, options, request, scratch)


def score_paths(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted((folder / "scores").glob("[!.]*.npy"))}


def _score_files(folder: Path, models: str | Iterable[str] | None) -> dict[str, Path]:
    paths = score_paths(folder)
    names = list(paths if models is None else [models] if isinstance(models, str) else models)
    if absent := [name for name in names if name not in paths]:
        raise InputError(f"{folder / 'scores'} has no {absent[0]}.npy. Its models are: {listed(paths, 40)}.")
    return {name: paths[name] for name in names}


def _read(
    table: tables.Table, name: str, scores: Mapping[str, Any], options: Options, request: Request, scratch: Scratch
) -> Benchmark:
    """`scores` holds each model's file or values."""

    def named(names: Iterable[str], flag: str) -> list[str]:
        return list(dict.fromkeys(require_column(table, name, flag) for name in names))

    label, group, split = _roles(table, request)
    by, pair = named(request.by, "--by"), named(request.pair, "--pair-cols")
    score_columns = named(request.scores, "--score-cols")
    if request.gff is None and options.columns is not None:
        options = replace(options, position_columns=named(options.columns, "--position-cols"))
    if label in options.model_columns:
        raise InputError(f"The label {label!r} cannot also be a position column.")
    roles = {
        role: column for role, column in (("label", label), ("group", group), ("split", split)) if column is not None
    }
    features = [column for column in table.columns if column in (*options.feature_columns, *by, *pair)]
    wanted = [*roles.values(), *features, *score_columns]
    rows = piece_rows(len(wanted) + len(scores))
    columns = read_columns(table, wanted, rows, scratch)
    scores = {**scores, **{column: columns[column] for column in score_columns}}
    items = _items(columns, features, roles, scores, options, rows)

    if request.where is not None:
        items = items.where(read_selection(table, request.where, rows, scratch))
    if split is not None:
        items = replace(items, roles={**items.roles, "split": _split_codes(items.roles["split"], split)})
    column_roles = f"label: {label}; genome: {group or 'one for all'}; split: {split or 'none'}"
    if request.gff is not None:
        items, notes = _placed(items, pair, request.gff)
        return Benchmark(name, items, options, True, by, column_roles, notes)
    if not features:
        raise InputError(
            f"{table.name} has no known position feature. Name its position columns with --position-cols "
            f"(position_columns=), or place gene names with --gff. It has: {listed(table.columns, 50)}."
        )
    # Order matters where folds or bootstrap blocks may be runs of consecutive items.
    if sort := bool(by) or options.method == "block" or _has_few_genomes(items.roles):
        items = replace(items, loci=_loci(table, items.roles["row"], rows))
    return Benchmark(name, items, options, sort, by, column_roles)


def _items(
    columns: Columns,
    features: Sequence[str],
    roles: Mapping[str, str],
    scores: Mapping[str, Any],
    options: Options,
    rows: int,
) -> Items:
    """The table's columns, beside the scores and the per-item options in pieces of the same rows."""
    count, scratch = len(columns[roles["label"]]), columns[roles["label"]].scratch

    def given(values: Any, subject: str) -> Column:
        return Column.sliced(as_series(values, subject, count).__getitem__, count, rows, scratch)

    def score(source: Any, subject: str) -> Column:
        if isinstance(source, Path):
            return read_scores(source, subject, count, rows, scratch)
        return numbers_of(source if isinstance(source, Column) else given(source, subject), subject)

    row = Column.sliced(lambda part: pl.Series(np.arange(part.start, part.stop)), count, rows, scratch)
    return Items(
        {name: columns[name] for name in features},
        {name: score(source, f"The score {name!r}") for name, source in scores.items()},
        {role: columns[name] for role, name in roles.items()}
        | {name: given(values, name) for name, values in options.per_item.items()}
        | {"row": row},
    )


def _roles(table: tables.Table, request: Request) -> tuple[str, str | None, str | None]:
    """The columns of the label, the genome and the split."""
    labels = [require_column(table, request.label, "--label-col")] if request.label else []
    labels += columns_named("label", table.columns)
    if not labels:
        raise InputError(f"Name the label of {table.name} with --label-col. It has: {listed(table.columns, 50)}.")
    group = find_column(table.columns, "genome_id")
    if request.group:
        group = require_column(table, request.group, "--group-col")
    if request.split:
        split = None if request.split.lower() == "none" else require_column(table, request.split, "--split-col")
    else:
        sample, names = table.sample(), columns_named("split", table.columns)
        split = next((name for name in names if name in sample and _may_be_split(sample[name])), None)
    return labels[0], group, split


def _may_be_split(cells: pl.Series) -> bool:
    return bool(as_text(cells).count()) if cells.name.lower() == "split" else holds_splits(cells)


def _split_codes(column: Column, name: str) -> Column:
    distinct = column.distinct(_SPLIT_SPELLINGS)
    words = as_text(distinct).fill_null("").str.to_lowercase().to_list()
    if unknown := sorted(set(words) - SPLIT_WORDS.keys()):
        raise InputError(
            f"The column {name!r} has {listed(unknown)}, which is not train, dev or test. "
            "Rename it, leave its rows out with --where, or give another --split-col (or none)."
        )
    codes = [SPLIT_WORDS[word] for word in words]
    codes = [(DEV if TEST in codes else TEST) if code == EVAL else code for code in codes]
    return column.map(lambda cells: cells.replace_strict(distinct, codes, return_dtype=pl.Int8)).stored()


def _has_few_genomes(roles: Columns) -> bool:
    """Among the test items, if there are any."""
    if (group := roles.get("group")) is None:
        return True
    if "split" in roles and (test := roles["split"].map(lambda split: split == TEST)).true_count:
        group = group.where(test)
    return len(group.distinct(FEW_GENOMES + 1)) <= FEW_GENOMES


def _loci(table: tables.Table, row: Column, rows: int) -> Columns:
    """What puts some rows of the table in genome order: gene indices, else coordinates, else nothing."""
    names = [name for name in _LOCUS if name in table.columns]
    if "i" not in names:
        names = [name for role in ("chrom", "start") for name in columns_named(role, table.columns)[:1]]

    def selected(column: Column) -> Column:
        return row.derived(lambda number: column.piece(number)[row.array(number) % rows])

    columns = read_columns(table, names, rows, row.scratch) if names else {}
    return {name: selected(columns[name]) for name in names}


def _placed(items: Items, pair: Sequence[str], gff: Path) -> tuple[Items, list[str]]:
    """The pairs that the annotation can place, with their features, and notes on the others."""
    if len(pair) != 2:
        raise InputError("--gff needs --pair-cols with the two columns that name the genes, such as gene_a,gene_b.")
    placement = place_pairs(items.features[pair[0]], items.features[pair[1]], gff)
    kept, loci = items.where(placement.placed), {name: placement.features[name] for name in _LOCUS}
    return replace(kept, features={**kept.features, **placement.features}, loci=loci), placement.notes
