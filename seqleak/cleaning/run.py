"""clean and split, from a task to a folder."""

import os
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from seqleak.audit import sections
from seqleak.audit.files import files_read
from seqleak.audit.run import References, open_workspace
from seqleak.cleaning import record
from seqleak.cleaning.filtering import filter_splits
from seqleak.cleaning.folder import AUDIT_FILES, MANIFEST, RECORD, check_folder, other_splits, replacing
from seqleak.cleaning.guards import check_split
from seqleak.cleaning.layout import Layout
from seqleak.cleaning.manifest import Manifest
from seqleak.cleaning.origin import Origin
from seqleak.cleaning.plan import Plan
from seqleak.cleaning.reaudit import reaudit
from seqleak.cleaning.relations import Relations
from seqleak.cleaning.resplitting import resplit
from seqleak.cleaning.strata import Strata
from seqleak.cleaning.writers import rehearse, write_parts
from seqleak.core.errors import InputError
from seqleak.core.files import plain, to_json, writing
from seqleak.core.settings import DEV, SPLITS, TEST, Settings
from seqleak.engine.steps import Progress
from seqleak.engine.workspace import Workspace
from seqleak.inputs import Task, load_task
from seqleak.inputs.files import sha256
from seqleak.items.table import Items, items
from seqleak.links.ties import BY_COORDINATES, default_grouping

_CRITERIA = {"near_threshold": "near", "overlap_threshold": "collinear"}  # the field of Criteria that each option sets


def clean(task: Any, out_dir: str | Path, **options: Any) -> dict[str, Any]:
    """Write a task's splits without their leaks to a folder, and return the content of clean.json.

    `task` comes from `load_task`, or is a path or frame to give to it. The options are the flags of `seqleak clean`,
    such as `mode="resplit"` or `reaudit=False`, with `references` and `progress` as for `run_audit`. Raises
    `SplitRefused`, and writes nothing, if the result would be useless.
    """
    if options.get("k_folds"):
        raise InputError("Folds are made by seqleak.split.")
    plan = Plan.take(options)
    return _with_options(task if isinstance(task, Task) else load_task(task), out_dir, plan, options)


def split(task: Any, out_dir: str | Path, **options: Any) -> dict[str, Any]:
    """Write a first split, or `k_folds` folds, that no link crosses. Otherwise like `clean`."""
    plan = Plan.take_first(options)
    return _with_options(task if isinstance(task, Task) else load_task(task, unsplit=True), out_dir, plan, options)


def _with_options(task: Task, out_dir: str | Path, plan: Plan, options: dict[str, Any]) -> dict[str, Any]:
    references = options.pop("references", None) or options.pop("reference", None) or ()
    progress = options.pop("progress", None)
    return run(task, out_dir, plan, Settings.of(**options), references, progress)


def run(
    task: Task,
    out_dir: str | Path,
    plan: Plan,
    settings: Settings,
    references: References,
    progress: Progress | None,
    origin: Origin | None = None,
) -> dict[str, Any]:
    origin = origin or Origin()
    folder = Path(os.path.abspath(os.path.expanduser(out_dir)))
    with open_workspace(task, settings, references, progress) as workspace:
        plan = _settled(plan, workspace)
        layout = Layout(task, plan.out_format)
        rehearse(layout)
        decision = _decide(workspace, plan, layout, folder, origin)
        with writing(folder), replacing(folder) as draft:
            document = origin.amend(_write(workspace, plan, layout, decision, draft, folder), draft)
            document["runtime"] = {"seconds": round(time.perf_counter() - origin.start, 3)}
            task.check_unchanged()
            (draft / RECORD).write_text(to_json(document), encoding="utf-8")
    return plain(document)


@dataclass(frozen=True)
class _Decision:
    """What is to be written."""

    files: dict[int, str]  # by part
    manifest: Manifest
    description: dict[str, Any]
    warnings: list[str]


def _decide(workspace: Workspace, plan: Plan, layout: Layout, folder: Path, origin: Origin) -> _Decision:
    task_items = items(workspace)
    _check_items(task_items, plan)
    before = [task_items.count(split=number) for number in range(len(SPLITS))]
    sizes = np.ones(plan.k_folds) if plan.k_folds else plan.fractions or before
    files = {number: f"{plan.parts[number]}.{layout.suffix}" for number in np.flatnonzero(sizes).tolist()}
    names = [*files.values(), MANIFEST, RECORD, *(AUDIT_FILES if plan.reaudit else ())]
    read = files_read(workspace.task, workspace.settings, workspace.references.values())
    check_folder(folder, names, [*read, *origin.paths])

    shares = {criterion: getattr(plan, option) for option, criterion in _CRITERIA.items()}
    relations = Relations(replace(workspace, criteria=replace(workspace.criteria, **shares)), plan)
    strata = Strata.of(workspace.engine, task_items)
    assignment = filter_splits(relations) if plan.mode == "filter" else resplit(relations, strata)
    warnings = check_split(assignment, strata)
    if others := other_splits(folder, names):
        warnings.append(f"{folder} also holds {', '.join(others)}: no part of this result, but easily taken for one.")
    manifest = Manifest.of(assignment)
    return _Decision(files, manifest, record.describe(assignment, strata, manifest), warnings)


def _write(
    workspace: Workspace, plan: Plan, layout: Layout, decision: _Decision, draft: Path, folder: Path
) -> dict[str, Any]:
    """Write and audit the new files in the draft, and return what clean.json says of them."""
    workspace.step.show("writing")
    paths = {number: draft / name for number, name in decision.files.items()}
    write_parts(layout, paths, plan.parts, decision.manifest.assigned, plan.mode != "filter")
    decision.manifest.write(workspace.engine, draft / MANIFEST)
    outputs = {plan.parts[number]: name for number, name in decision.files.items()} | {"manifest": MANIFEST}
    sizes = decision.description["counts"]["after"]
    filled = {number: path for number, path in paths.items() if sizes[plan.parts[number]]}
    warnings, audited, label_kind = list(decision.warnings), None, items(workspace).labels.kind
    workspace.forget()
    if plan.reaudit and (splits := _audited(filled, plan)):
        with writing(workspace.engine.scratch.folder.parent):
            audited = reaudit(workspace, layout, label_kind, splits, draft, folder)
    elif plan.reaudit:
        warnings.append("The result was not audited, since it has no test items.")
    return {
        "schema": record.SCHEMA,
        "tool": sections.tool(),
        **decision.description,
        "outputs": {key: {"path": folder / name, "sha256": sha256(draft / name)} for key, name in outputs.items()},
        "audit_after": audited,
        "warnings": warnings,
    }


def _settled(plan: Plan, workspace: Workspace) -> Plan:
    """The plan without `auto` and defaults, once it is known to suit the task."""
    task = workspace.task
    if not task.has_split and not (plan.fractions or plan.k_folds):
        raise InputError("The task has no split to clean. Make one with `seqleak split`.")
    if plan.group_by in [tie.name for tie in BY_COORDINATES] and not task.has_coords:
        raise InputError(
            f"--group-by {plan.group_by} needs coordinates: columns chrom, start and end, ids such as chr1:100-600, or "
            "--coords FILE. To keep the values of one column together, give --group-col."
        )
    if plan.drop_reference and not workspace.references:
        raise InputError("--drop-reference needs a --reference.")
    if not (task.elements or task.has_coords or task.group_column):
        raise InputError("Nothing can link these items: they have no sequences, no coordinates and no --group-col.")
    group_by = plan.group_by if plan.group_by != "auto" else default_grouping(task)
    shares = {option: getattr(plan, option) or getattr(workspace.criteria, name) for option, name in _CRITERIA.items()}
    return replace(plan, group_by=group_by, **shares)


def _check_items(task_items: Items, plan: Plan) -> None:
    present = [number for number in range(len(SPLITS)) if task_items.count(split=number)]
    if len(present) == 1 and not (plan.fractions or plan.k_folds):
        raise InputError(
            f"All items are in {SPLITS[present[0]]}, so no link can cross a split. "
            "Give the other splits too, or make them with `seqleak split`."
        )
    unlabelled = [
        SPLITS[number] for number in (DEV, TEST) if number in present and not task_items.count(split=number, known=True)
    ]
    if plan.mode == "resplit" and unlabelled and task_items.count(known=True):
        raise InputError(
            f"The {unlabelled[-1]} labels are hidden, and a new split would mix those items with the labelled ones. "
            "Use `seqleak clean --mode filter`, or give only the labelled files to `seqleak split`."
        )


def _audited(files: dict[int, Path], plan: Plan) -> dict[str, list[Path]]:
    """The files of each split for the re-audit, or nothing without a test set. Of folds, the first is the test set."""
    if plan.k_folds:
        paths = list(files.values())
        return {"train": paths[1:], "test": paths[:1]} if paths else {}
    return {SPLITS[number]: [path] for number, path in files.items()} if TEST in files else {}
