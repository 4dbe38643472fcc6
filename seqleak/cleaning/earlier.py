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
from seqleak.core.settings import SPLITS, comma_list
from seqleak.dna.hashing import combine, hash_text
from seqleak.engine.engine import Engine
from seqleak.engine.selection import Selection
from seqleak.engine.tables import Frame, Table
from seqleak.engine.workspace import Workspace
from seqleak.inputs import Task, load_task
from seqleak.inputs.formats import open_table
from seqleak.items.table import items

# Columns of the items that tell copies apart. The later ones are more likely to change between releases.
_DETAILS = ("strand_key", "chromosome", "group", "label", "id")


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
        files = part_files(folder)
        folds = not set(files) <= set(SPLITS)
        names = [f"fold{number}" for number in range(len(files))] if folds else SPLITS
        if set(files) - set(names):
            raise InputError(f"--keep {folder} lacks some of its folds.")
        by_sequence = bool(ours.width) and not workspace.task.sequences_from_genome
        if not (by_sequence or workspace.task.has_coords):
            raise InputError("--keep knows items by their sequences or intervals, and these have neither.")
        tasks = {name: _opened(path, layout, by_sequence, ours.labels.kind) for name, path in files.items()}
        read = {names.index(name): items(replace(workspace, task=tasks[name], identity=object())) for name in files}
        if any(theirs.width != ours.width if by_sequence else "start" not in theirs.table for theirs in read.values()):
            raise InputError(f"--keep {folder} has other {'sequence' if by_sequence else 'interval'} columns.")
        details = [name for name in _DETAILS if all(name in one.table for one in (ours, *read.values()))]
        details = [name for name in details if by_sequence or name != "strand_key"]
        hashed = partial(_hashed, by_sequence, details)
        current = ours.table.select("item", "rank").beside(engine.transform(hashed, ours.table))
        before = Table.concat([engine.transform(partial(hashed, part=part), read[part].table) for part in sorted(read)])
        if not (found := _paired(engine, current, before.numbered("item"), details)):
            raise InputError(f"The input has no item of --keep {folder}. Give the old and the new items together.")
        sizes = np.array([len(read[part]) if part in read else 0 for part in range(len(names))])
        part_of = engine.scatter(found.select("item", "part"), "item", len(ours), part=DROPPED)
        return cls(folder, list(files.values()), folds, sizes, part_of, len(before) - len(found))

    def continued(self, plan: Plan) -> Plan:
        """The plan with the same parts, and the same shares unless it has its own."""
        folds = len(self.sizes) if self.folds else None
        if plan.k_folds not in (None, folds) or (folds and plan.fractions):
            raise InputError(f"--keep {self.folder} holds {folds or 'no'} folds, and that cannot change.")
        if plan.fractions and (emptied := np.flatnonzero((self.sizes > 0) & (np.array(plan.fractions) == 0))).size:
            raise InputError(f"--fractions leaves out {SPLITS[emptied[0]]}, which --keep {self.folder} has.")
        shares = tuple((self.sizes / self.sizes.sum()).tolist())
        return replace(plan, k_folds=folds, fractions=None if folds else plan.fractions or shares)


def part_files(given: str) -> dict[str, Path]:
    """By the name of each split or fold."""
    folder = Path(given).expanduser()
    files = {name.partition(".")[0]: folder / name for name in sorted(earlier_result(folder)) if "/" not in name}
    if not (parts := {name: path for name, path in files.items() if name in SPLITS or name.startswith("fold")}):
        raise InputError(
            f"--keep needs a folder that clean or split wrote, and {folder} has no clean.json that lists splits. "
            "To keep a split from elsewhere, pass it through `seqleak clean` first."
        )
    return parts


def _opened(path: Path, layout: Layout, by_sequence: bool, label_kind: str) -> Task:
    """With the columns that the new files will have, as far as this one has them."""
    given, columns = layout.reading_options(), set(open_table(path).columns)
    options: dict[str, Any] = {"label_col": "none", "split_col": "none", "coords": given["coords"]}
    options |= {name: given[name] for name in ("id_col", "group_col") if given[name] in columns}
    if label_kind != "none" and (labels := set(comma_list(given["label_col"] or ()))) and labels <= columns:
        options |= {"label_col": given["label_col"], "task_type": label_kind}
    if not by_sequence:
        options |= {name: given[name] for name in ("flank", "window", "assembly_col")} | {"seq_col": "none"}
    elif set(given["seq_col"]) <= columns:
        options["seq_col"] = given["seq_col"]
    return load_task(path, unsplit=True, **options)


def _hashed(by_sequence: bool, details: list[str], rows: pl.DataFrame, part: int = DROPPED) -> Frame:
    """A hash of what each item is `known_by`, and one of each detail."""
    hashes = {name: interval_keys(rows) if name == "chromosome" else hash_text(rows[name]) for name in details}
    known_by = rows["copy_key"].to_numpy() if by_sequence else interval_keys(rows)
    return {"known_by": known_by, "part": np.full(len(rows), part, np.int8), **hashes}


def _paired(engine: Engine, current: Table, before: Table, details: list[str]) -> Table:
    """(item, earlier_item, part). Copies that agree in every detail are paired first, then those with the same id."""
    fewer = [details[:count] for count in reversed(range(len(details)))]
    found, counts = [], (len(current), len(before))
    for agreeing in [details, *([["id"]] if "id" in details else []), *fewer]:
        keyed = partial(_with_key, ["known_by", *agreeing])
        sides = {"current_items": engine.transform(keyed, current), "earlier_items": engine.transform(keyed, before)}
        found.append(pairs := engine.query("earlier_parts", **sides))
        if len(pairs) in (len(current), len(before)):
            break
        current = _without(engine, current, Selection.named_by(engine, pairs, "item", counts[0]))
        before = _without(engine, before, Selection.named_by(engine, pairs, "earlier_item", counts[1]))
    return Table.concat(found)


def _with_key(columns: list[str], rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(key=combine(*(rows[name].to_numpy() for name in columns)))


def _without(engine: Engine, some: Table, paired: Selection) -> Table:
    return engine.transform(lambda rows: rows.filter(~paired.flags(rows["item"].to_numpy())), some)
