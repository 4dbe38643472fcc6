"""--keep: reading an earlier result, and finding its items among those of the task."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from seqleak.cleaning.folder import earlier_result
from seqleak.cleaning.layout import Layout
from seqleak.cleaning.plan import Plan
from seqleak.cleaning.repeats import interval_keys
from seqleak.cleaning.strata import DROPPED
from seqleak.core.errors import InputError
from seqleak.core.settings import SPLITS
from seqleak.dna.hashing import combine, hash_text
from seqleak.engine.tables import Frame, Table
from seqleak.engine.workspace import Workspace
from seqleak.inputs import Task, load_task
from seqleak.inputs.formats import open_table
from seqleak.items.table import Items, items


@dataclass(frozen=True)
class Earlier:
    folder: str  # as the user gave it
    paths: list[Path]
    folds: bool
    sizes: np.ndarray  # of its parts
    part_of: Table  # per item of the task: the `part` that it had, or DROPPED for a new one
    absent: int  # its items that the task lacks

    @classmethod
    def of(cls, workspace: Workspace, layout: Layout, folder: str) -> "Earlier":
        engine, ours = workspace.engine, items(workspace)
        files = _part_files(Path(folder).expanduser())
        folds = not set(files) <= set(SPLITS)
        names = [f"fold{number}" for number in range(len(files))] if folds else SPLITS
        if set(files) - set(names):
            raise InputError(f"--keep {folder} lacks some of its folds.")
        by_sequence = bool(ours.width) and not workspace.task.sequences_from_genome
        if not (by_sequence or workspace.task.has_coords):
            raise InputError("--keep knows items by their sequences or intervals, and these have neither.")
        read = {
            names.index(name): items(replace(workspace, task=_opened(path, layout, by_sequence), identity=object()))
            for name, path in files.items()
        }
        if any(theirs.width != ours.width if by_sequence else "start" not in theirs.table for theirs in read.values()):
            raise InputError(f"--keep {folder} has other {'sequence' if by_sequence else 'interval'} columns.")
        shared = [name for name in ("id", "chromosome") if all(name in one.table for one in (ours, *read.values()))]
        keyed = partial(_keyed, workspace, by_sequence, shared)
        current, before = keyed(ours, 0), Table.concat([keyed(theirs, part) for part, theirs in read.items()])
        if not (found := engine.query("earlier_parts", current_items=current, earlier_items=before)):
            raise InputError(f"The input has no item of --keep {folder}. Give the old and the new items together.")
        absent = len(before) - len(engine.query("earlier_parts", current_items=before, earlier_items=current))
        sizes = np.array([len(read[part]) if part in read else 0 for part in range(len(names))])
        part_of = engine.scatter(found, "item", len(ours), part=DROPPED)
        return cls(folder, list(files.values()), folds, sizes, part_of, absent)

    def continued(self, plan: Plan) -> Plan:
        """The plan with the same parts, and the same shares unless it has its own."""
        folds = len(self.sizes) if self.folds else None
        if plan.k_folds not in (None, folds) or (folds and plan.fractions):
            raise InputError(f"--keep {self.folder} holds {folds or 'no'} folds, and that cannot change.")
        if plan.fractions and (emptied := np.flatnonzero((self.sizes > 0) & (np.array(plan.fractions) == 0))).size:
            raise InputError(f"--fractions leaves out {SPLITS[emptied[0]]}, which --keep {self.folder} has.")
        shares = tuple((self.sizes / self.sizes.sum()).tolist())
        return replace(plan, k_folds=folds, fractions=None if folds else plan.fractions or shares)


def _part_files(folder: Path) -> dict[str, Path]:
    """By the name of each split or fold."""
    files = {name.partition(".")[0]: folder / name for name in sorted(earlier_result(folder)) if "/" not in name}
    if not (parts := {name: path for name, path in files.items() if name in SPLITS or name.startswith("fold")}):
        raise InputError(
            f"--keep needs a folder that clean or split wrote, and {folder} has no clean.json that lists splits. "
            "To keep a split from elsewhere, pass it through `seqleak clean` first."
        )
    return parts


def _opened(path: Path, layout: Layout, by_sequence: bool) -> Task:
    """With the columns that the new files will have, as far as this one has them."""
    given, columns = layout.reading_options(), set(open_table(path).columns)
    options: dict[str, Any] = {"label_col": "none", "split_col": "none", "coords": given["coords"]}
    if not by_sequence:
        options |= {name: given[name] for name in ("flank", "window", "assembly_col")} | {"seq_col": "none"}
    elif set(given["seq_col"]) <= columns:
        options["seq_col"] = given["seq_col"]
    return load_task(path, unsplit=True, id_col=given["id_col"] if given["id_col"] in columns else None, **options)


def _keyed(workspace: Workspace, by_sequence: bool, shared: list[str], some: Items, part: int) -> Table:
    """`key` is what an item is known by. `full_key` tells apart those that share one and lie in several parts."""

    def keys(rows: pl.DataFrame) -> Frame:
        key = rows["copy_key"].to_numpy() if by_sequence else interval_keys(rows)
        details = [hash_text(rows["id"]) if name == "id" else interval_keys(rows) for name in shared]
        full_key = combine(rows["strand_key"].to_numpy() if by_sequence else key, *details)
        return {"item": rows["item"], "part": np.full(len(rows), part, np.int8), "key": key, "full_key": full_key}

    return workspace.engine.transform(keys, some.table)
