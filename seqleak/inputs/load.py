"""The calls that turn files, folders and frames into a task."""

import os
import re
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from seqleak.core.errors import InputError, SeqleakWarning
from seqleak.core.settings import TEST, comma_list
from seqleak.inputs.cells import as_string, typed
from seqleak.inputs.columns.coordinates import with_coordinates
from seqleak.inputs.columns.intervals import Context, IntervalFile
from seqleak.inputs.columns.resolve import resolve_sources
from seqleak.inputs.columns.roles import Flags, holds_splits
from seqleak.inputs.completeness import check_folds, check_has_items, check_splits
from seqleak.inputs.describe import default_name, took_line
from seqleak.inputs.files import GENOME_AS_REFERENCE, reading_reference
from seqleak.inputs.folds import Folds
from seqleak.inputs.formats import FORMATS, open_table
from seqleak.inputs.formats.one_hot import checked_alphabet
from seqleak.inputs.genome.cutting import GenomeCuts
from seqleak.inputs.genome.files import named_genomes
from seqleak.inputs.keywords import recording_keywords
from seqleak.inputs.labels import TASK_TYPES
from seqleak.inputs.layout.containers import as_list
from seqleak.inputs.layout.discovery import check_files_of_one_task, only_task
from seqleak.inputs.layout.folders import is_gene_pair_task
from seqleak.inputs.layout.gather import Gatherer, Input, with_labels_beside, with_named_labels
from seqleak.inputs.source import Source
from seqleak.inputs.table import PLACE
from seqleak.inputs.task import Task

Names = str | Iterable[str] | None

GENOME_BASES = 2_000_000  # a reference with a longer sequence is hardly a benchmark


@recording_keywords
def load_task(
    path: Any = None,
    *,
    data: Any = None,
    train: Any = None,
    dev: Any = None,
    test: Any = None,
    format: str | None = None,
    seq_col: Names = None,
    label_col: Names = None,
    split_col: str | None = None,
    id_col: str | None = None,
    coords: str | Path | None = None,
    distance_cols: Names = None,
    group_col: str | None = None,
    anchor_col: str | None = None,
    task_dir: str | Path | None = None,
    task_name: str | None = None,
    task_type: str | None = None,
    where: str | None = None,
    genome: str | Path | Iterable[str | Path] | Mapping[str, str | Path] | None = None,
    genome_registry: str | Path | None = None,
    unsplit: bool = False,
    test_split: str | int | Iterable[str | int] | None = None,
    dev_split: str | int | Iterable[str | int] | None = None,
    flank: int | str | None = None,
    window: int | str | None = None,
    assembly_col: str | None = None,
    labels: Any = None,
    alphabet: str | None = None,
) -> Task:
    """Open a task. The keywords mirror the flags of `seqleak audit`.

    `path`, `data`, `train`, `dev` and `test` each take one input or a list: a file or folder, as PATH or PATH@LABEL; a
    Polars frame, Hugging Face dataset or object with the Arrow stream interface; a dict of columns; a list of sequences
    or of rows; or a one-hot array. `path` also takes a dict of such inputs by split. `labels` takes what --labels does,
    or a dict of paths or of the labels themselves. `unsplit` admits data without a split.
    """
    format, task_type = _choice(format, "--format", FORMATS), _choice(task_type, "--task-type", TASK_TYPES)
    folds, context = Folds(_fold_names(test_split), _fold_names(dev_split)), _context(flank, window)
    label_cols = comma_list(label_col) if isinstance(label_col, str) else tuple(label_col or ())
    columns = (comma_list(seq_col or ()), label_cols, split_col, id_col, group_col, anchor_col)
    flags = Flags(*columns, comma_list(distance_cols or ()), assembly_col, folds)
    given = {None: as_list(path) + as_list(data), 0: as_list(train), 1: as_list(dev), 2: as_list(test)}
    values = [value for some in given.values() for value in some]
    if len(values) == 1 and given[None] and isinstance(values[0], str | Path) and is_gene_pair_task(Path(values[0])):
        task_dir, values = task_dir or values[0], []
    folder = None if task_dir is None else Path(task_dir).expanduser()
    if folder and not os.path.isfile(folder / "items.parquet"):
        raise InputError(f"--task-dir {folder} has no items.parquet.")

    notes: list[str] = []
    if values:
        gatherer = Gatherer(format, checked_alphabet(alphabet), folds, notes)
        inputs = [found for split, some in given.items() for found in gatherer.inputs(some, split)]
        if labels is not None:
            inputs = with_named_labels(inputs, labels)
        elif not label_cols:
            inputs = with_labels_beside(inputs, notes)
    elif folder:
        inputs, coords = [Input(open_table(folder / "items.parquet"), split_by_name=TEST)], coords or "none"
    else:
        raise InputError("There is nothing to read. Give a file or a task folder, or --train and --test.")
    if not inputs:
        folds.check_found([])
    check_files_of_one_task(inputs)
    sources = resolve_sources(inputs, flags, where, task_type, notes)
    sources = with_coordinates(sources, coords or "auto", context, notes)
    if not folder:
        check_has_items(sources[0], flags)
    check_folds(inputs, sources, unsplit, notes)
    check_splits(sources, unsplit)
    chosen = only_task(sources)
    name = task_name or (chosen if where else None) or default_name(values or [folder])
    cuts = GenomeCuts(named_genomes(genome, genome_registry)) if genome and _only_intervals(sources[0]) else None
    if cuts and sources[0].roles.variant and not context:
        raise InputError("To cut variants from --genome, give --window N: the number of bases that the model reads.")
    return _task(name, sources, notes, cuts, folder, task_type, where)


@reading_reference()
def load_reference(name: str, files: Any = None) -> Task:
    """Open another benchmark, from a name and its inputs or from "NAME=FILE[,FILE]". Its labels are not read."""
    if files is None:
        name, is_named, files = str(name).partition("=")
        if not (name.strip() and is_named and files):
            raise InputError(f"--reference needs NAME=FILE[,FILE], not {name + is_named + files!r}.")
    values = list(comma_list(files)) if isinstance(files, str) and not os.path.exists(files) else as_list(files)
    notes: list[str] = []
    inputs = list(Gatherer(notes=notes).inputs(values, None))
    if not inputs:
        raise InputError(f"The reference {name} has no files.")
    if len(inputs) == 1:
        inputs = [replace(inputs[0], split_by_name=None)]
    sources = resolve_sources(inputs, Flags(label_col=("none",)), None, "auto", notes)
    if not sources[0].roles.sequences:
        raise InputError(f"The reference {name} has no sequences: no column of {sources[0].table.name} holds DNA.")
    sample = sources[0].table.sample()
    if len(sample) and as_string(sample[sources[0].roles.sequences[0]], "").str.len_bytes().gt(GENOME_BASES).any():
        warnings.warn(f"The reference {name} looks like a genome. {GENOME_AS_REFERENCE}", SeqleakWarning, stacklevel=3)
    if not all(map(_names_splits, sources)):
        sources = [replace(source, split=None, roles=replace(source.roles, split=None)) for source in sources]
    are_paths = all(isinstance(value, str | os.PathLike) for value in values)
    keywords = {"path": list(map(os.fspath, values))} if are_paths else None
    return replace(_task(name.strip(), sources, notes), keywords=keywords)


def read_table(path: str | Path) -> pl.DataFrame:
    """A whole table in any format. Text columns become numbers or booleans where every cell is one.

    Without a header the columns are named column_1, column_2 and so on.
    """
    table = open_table(Path(path).expanduser())
    frames = [frame.drop(PLACE) for frame in table.frames()]
    if not frames:
        raise InputError(f"{table.name} has no rows.")
    rows, comma = pl.concat(frames), table.separator == ";"
    return pl.DataFrame({cells.name: typed(cells, comma) for cells in rows}) if table.is_text else rows


def _task(
    name: str,
    sources: list[Source],
    notes: list[str],
    cuts: GenomeCuts | None = None,
    task_dir: Path | None = None,
    task_type: str = "auto",
    where: str | None = None,
) -> Task:
    first = sources[0]
    others = list(dict.fromkeys(genome.path for genome in (cuts.genomes if cuts else ())))
    label_files = (source.table.label_file for source in sources)
    others += dict.fromkeys(table.path for table in label_files if table and table.path)
    if isinstance(first.coords, IntervalFile) and first.coords.table.path:
        others.append(first.coords.table.path)
    if task_dir:
        others += [task_dir / "items.parquet"] * (first.table.path != task_dir / "items.parquet")
        others += sorted((task_dir / "scores").glob("*.npy"))
    prefix_chroms = _chrom_names_differ(sources)
    notes = [*notes, *(note for source in sources for note in source.table.notes)]
    notes += ["Only some chromosome names start with chr; it is added to the others."] * prefix_chroms
    return Task(
        name=name,
        elements=("sequence",) if cuts else first.roles.sequences,
        has_coords=first.coords is not None,
        has_split=first.has_split,
        has_ids=any(source.roles.id is not None for source in sources),
        group_column=first.roles.group,
        anchor_column=first.roles.anchor,
        distance_columns=first.roles.distances,
        task_dir=task_dir,
        task_type=task_type,
        took=took_line(sources, cuts.genomes if cuts else ()),
        notes=tuple(dict.fromkeys(notes)),
        sources=tuple(sources),
        where=where,
        assembly_column=first.roles.assembly,
        _other_files=tuple(others),
        _cuts=cuts,
        _prefix_chroms=prefix_chroms,
    )


def _choice(value: str | None, flag: str, choices: tuple[str, ...]) -> str:
    if (chosen := (value or "auto").lower()) not in choices:
        raise InputError(f"{flag} must be one of {', '.join(choices)}, not {value!r}.")
    return chosen


def _fold_names(names: Any) -> tuple[str, ...]:
    return () if names is None else comma_list(names if isinstance(names, Iterable) else [names])


def _context(flank: int | str | None, window: int | str | None) -> Context:
    def bases(value: int | str | None, flag: str, least: int) -> int | None:
        digits = re.sub(r"[,_](?=[0-9]{3}(?![0-9]))", "", str(value).strip())
        if value is not None and not (re.fullmatch("[0-9]{1,10}", digits) and int(digits) >= least):
            raise InputError(f"{flag} needs a whole number of bases, at least {least}, not {value!r}.")
        return None if value is None else int(digits)

    if flank is not None and window is not None:
        raise InputError("Give --flank or --window, not both.")
    return Context(bases(flank, "--flank", 0), bases(window, "--window", 1))


def _names_splits(source: Source) -> bool:
    """No flag reaches a reference, so a column named `set` that holds other words is taken for no split."""
    column = source.roles.split
    return source.split is not None or (column is not None and holds_splits(source.table.sample()[column]))


def _only_intervals(source: Source) -> bool:
    return source.coords is not None and not source.roles.sequences


def _chrom_names_differ(sources: list[Source]) -> bool:
    """Whether one input says chr1 where another says 1, which would hide every overlap between them."""
    if sources[0].coords is None or len(sources) == 1:
        return False
    names = {name for source in sources for name in next(source.intervals(), {"chrom": pl.Series()})["chrom"].unique()}
    return len({re.sub("^(?i:chr)", "", name) for name in names}) < len(names)
