"""Benchmarks from a task folder or from a table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.core.settings import DEV, TEST
from seqleak.inputs import table as tables
from seqleak.inputs.cells import as_text, typed
from seqleak.inputs.columns.roles import find_column, holds_splits, require_column
from seqleak.inputs.columns.where import read_condition
from seqleak.inputs.files import reading
from seqleak.inputs.formats import open_table
from seqleak.inputs.names import EVAL, SPLIT_WORDS, columns_named, stem_and_extension
from seqleak.position.arguments import listed
from seqleak.position.benchmark import Benchmark
from seqleak.position.columns import GENE_COLUMNS, PAIR_COLUMNS
from seqleak.position.genes.placement import place_pairs
from seqleak.position.study import Options, as_scores
from seqleak.position.table import Table

_PLACE = ("contig", "i", "j")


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
    task_dir: str | Path, models: Any = None, *, query: str | None = None, by: Any = None, **options: Any
) -> Table:
    """The table of `evaluate`, whose options it takes, for a folder with items.parquet and scores/<model>.npy.

    `models` names some of the score files, or maps names to scores. `query` is a SQL condition that selects items,
    and `by` names columns whose values each get a block of rows.
    """
    request = Request(where=query, by=[by] if isinstance(by, str) else list(by or ()))
    return read_folder(Path(task_dir).expanduser(), models, Options.of(**options), request).table()


def read_folder(folder: Path, models: Any, options: Options, request: Request) -> Benchmark:
    if not (folder / "items.parquet").is_file():
        raise InputError(f"{folder} is not a task folder: it has no items.parquet.")
    scores = models if isinstance(models, Mapping) else _score_files(folder, models)
    return _read(open_table(folder / "items.parquet"), folder.resolve().name, scores, options, request)


def read_file(path: Path, options: Options, request: Request) -> Benchmark:
    return _read(open_table(path), stem_and_extension(path.name)[0], {}, options, request)


def score_paths(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted((folder / "scores").glob("[!.]*.npy"))}


def _score_files(folder: Path, models: str | Iterable[str] | None) -> dict[str, np.ndarray]:
    paths, scores = score_paths(folder), {}
    for name in paths if models is None else [models] if isinstance(models, str) else models:
        if name not in paths:
            raise InputError(f"{folder / 'scores'} has no {name}.npy. Its models are: {listed(paths, 40)}.")
        with reading(paths[name]):
            scores[name] = np.load(paths[name])
    return scores


def _read(table: tables.Table, name: str, scores: Mapping[str, Any], options: Options, request: Request) -> Benchmark:
    def named(names: Iterable[str], flag: str) -> list[str]:
        return list(dict.fromkeys(require_column(table, name, flag) for name in names))

    label, group, split = _roles(table, request)
    by, pair = named(request.by, "--by"), named(request.pair, "--pair-cols")
    score_columns = named(request.scores, "--score-cols")
    if request.gff is None and options.columns is not None:
        options = replace(options, position_columns=named(options.columns, "--position-cols"))
    own = [*(options.columns or ()), *(() if isinstance(options.spec, str) else options.spec)]
    if label in own:
        raise InputError(f"The label {label!r} cannot also be a position column.")
    features = [*PAIR_COLUMNS, *GENE_COLUMNS, *own, *(options.scheme if isinstance(options.scheme, Mapping) else ())]
    frame = _columns(table, [label, group, split, *by, *pair, *score_columns, *features])
    benchmark = Benchmark(
        name=name,
        frame=pl.DataFrame([column for column in frame if column.name in (*features, *by, *pair)]),
        label=frame[label],
        group=None if group is None else frame[group],
        split=None if split is None else frame[split],
        scores=as_scores({**scores, **{column: frame[column] for column in score_columns}}, len(frame)),
        options=options,
        by=by,
        took=f"label: {label}; genome: {group or 'one for all'}; split: {split or 'none'}",
        rows=np.arange(len(frame), dtype=np.uint32),
    )
    del frame
    if request.where is not None:
        benchmark = benchmark.take(_selected(table, request.where))
    if benchmark.split is not None:
        benchmark = replace(benchmark, split=_split_codes(benchmark.split))
    if request.gff is not None:
        return _placed(benchmark, pair, request.gff)
    if not benchmark.frame.width:
        raise InputError(
            f"{table.name} has no known position feature. Name its position columns with --position-cols "
            f"(position_columns=), or place gene names with --gff. It has: {listed(table.columns, 50)}."
        )
    return benchmark.sorted_by(_places(table, benchmark.rows)) if benchmark.order_matters else benchmark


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


def _columns(table: tables.Table, names: Sequence[str | None]) -> pl.DataFrame:
    """Those of the columns that the table has, in narrow types."""
    pieces = [
        pl.DataFrame(
            [cells.shrink_dtype() if cells.dtype.is_integer() else cells for cells in frame.drop(tables.PLACE)]
        )
        for frame in table.frames([name for name in names if name is not None])
    ]
    if not pieces:
        raise InputError(f"{table.name} has no rows.")
    frame = pl.concat(pieces, how="vertical_relaxed", rechunk=True)
    return pl.DataFrame([typed(cells, table.separator == ";") for cells in frame]) if table.is_text else frame


def _selected(table: tables.Table, where: str) -> np.ndarray:
    needed = read_condition(where, table, table.sample()).columns
    cells = pl.concat(table.frames(needed))
    rows = read_condition(where, table, cells).holds(cells).arg_true().to_numpy()
    if not len(rows):
        raise InputError(f"No row of {table.name} meets the condition {where}")
    return rows


def _split_codes(cells: pl.Series) -> pl.Series:
    distinct = cells.unique()
    words = as_text(distinct).fill_null("").str.to_lowercase().to_list()
    if unknown := sorted(set(words) - SPLIT_WORDS.keys()):
        raise InputError(
            f"The column {cells.name!r} has {listed(unknown)}, which is not train, dev or test. "
            "Rename it, leave its rows out with --where, or give another --split-col (or none)."
        )
    codes = [SPLIT_WORDS[word] for word in words]
    codes = [(DEV if TEST in codes else TEST) if code == EVAL else code for code in codes]
    return cells.replace_strict(distinct, codes, return_dtype=pl.Int8)


def _places(table: tables.Table, rows: np.ndarray) -> pl.DataFrame:
    """What puts the rows in genome order: gene indices, else coordinates, else nothing."""
    names = [name for name in _PLACE if name in table.columns]
    if "i" not in names:
        names = [name for role in ("chrom", "start") for name in columns_named(role, table.columns)[:1]]
    return _columns(table, names).select(pl.col(name) for name in names)[rows] if names else pl.DataFrame()


def _placed(benchmark: Benchmark, pair: Sequence[str], gff: Path) -> Benchmark:
    if len(pair) != 2:
        raise InputError("--gff needs --pair-cols with the two columns that name the genes, such as gene_a,gene_b.")
    found = place_pairs(benchmark.frame[pair[0]], benchmark.frame[pair[1]], gff)
    kept = benchmark.take(np.flatnonzero(found.placed))
    placed = replace(kept, frame=kept.frame.with_columns(found.features), notes=tuple(found.notes))
    return placed.sorted_by(found.features.select(_PLACE))
