"""clean and split, from a task to a folder."""

import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from seqleak.audit import sections
from seqleak.audit.files import files_read
from seqleak.audit.run import References, open_workspace
from seqleak.cleaning import record
from seqleak.cleaning.class_matching import check_balance
from seqleak.cleaning.control import control
from seqleak.cleaning.earlier import Earlier
from seqleak.cleaning.folder import AUDIT_FILES, CONTROL, MANIFEST, RECORD, check_folder, other_splits, replacing
from seqleak.cleaning.guards import ruins, weaknesses
from seqleak.cleaning.layout import Layout
from seqleak.cleaning.manifest import Manifest
from seqleak.cleaning.methods import assign
from seqleak.cleaning.origin import Origin
from seqleak.cleaning.plan import Plan
from seqleak.cleaning.reaudit import reaudit
from seqleak.cleaning.refusal import refusal
from seqleak.cleaning.settling import check_items, relations_for, settled
from seqleak.cleaning.strata import Strata
from seqleak.cleaning.writers import rehearse, write_parts
from seqleak.core.errors import InputError
from seqleak.core.files import plain, to_json, writing
from seqleak.core.settings import DEV, SPLITS, TEST, TRAIN, Settings
from seqleak.engine.steps import Progress
from seqleak.engine.workspace import Workspace
from seqleak.inputs import Task, load_task
from seqleak.inputs.files import sha256
from seqleak.items.table import Items, items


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
        plan = settled(plan, workspace)
        layout = Layout(task, plan.out_format)
        rehearse(layout)
        if not (settings.corpus and items(workspace).test_only and not plan.allocates):  # a corpus needs no train
            check_items(items(workspace), plan)
        earlier = Earlier.of(workspace, layout, plan.keep) if plan.keep else None
        plan = earlier.continued(plan) if earlier else plan
        decision = _decide(workspace, plan, layout, folder, origin, earlier)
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
    control: Manifest | None
    description: dict[str, Any]
    warnings: list[str]


def _decide(
    workspace: Workspace, plan: Plan, layout: Layout, folder: Path, origin: Origin, earlier: Earlier | None
) -> _Decision:
    task_items = items(workspace)
    files = {number: f"{plan.parts[number]}.{layout.suffix}" for number in _written_parts(task_items, plan)}
    names = [*files.values(), MANIFEST, RECORD, *(AUDIT_FILES if plan.reaudit else ())]
    names += [f"{CONTROL}/{name}" for name in files.values() if plan.control]
    read = files_read(workspace.task, workspace.settings, workspace.references.values())
    check_folder(folder, names, [*read, *origin.paths, *(earlier.paths if earlier else ())])

    strata = Strata.of(workspace.engine, task_items)
    if plan.balance:
        check_balance(workspace, plan.balance)
    assignment = assign(relations_for(workspace, plan), strata, earlier)
    if not plan.force and ruins(assignment, strata):
        raise refusal(assignment, strata, earlier, origin.has_modes)
    warnings = weaknesses(assignment, strata)
    if others := other_splits(folder, names):
        warnings.append(f"{folder} also holds {', '.join(others)}: no part of this result, but easily taken for one.")
    manifest = Manifest.of(assignment)
    drawn = control(assignment, strata, manifest) if plan.control else None
    return _Decision(files, manifest, drawn, record.describe(assignment, strata, manifest), warnings)


def _written_parts(task_items: Items, plan: Plan) -> list[int]:
    if plan.k_folds:
        return list(range(plan.k_folds))
    if plan.test_chroms:
        return [TRAIN, DEV, TEST] if plan.dev_chroms else [TRAIN, TEST]
    sizes = plan.fractions or [task_items.count(split=number) for number in range(len(SPLITS))]
    return np.flatnonzero(sizes).tolist()


def _write(
    workspace: Workspace, plan: Plan, layout: Layout, decision: _Decision, draft: Path, folder: Path
) -> dict[str, Any]:
    """Write and audit the new files in the draft, and return what clean.json says of them."""
    workspace.step.show("writing")
    paths = {number: draft / name for number, name in decision.files.items()}
    write_parts(layout, paths, plan.parts, decision.manifest.assigned, plan.mode != "filter")
    decision.manifest.write(workspace.engine, draft / MANIFEST)
    outputs = {plan.parts[number]: name for number, name in decision.files.items()} | {"manifest": MANIFEST}
    controls = {number: f"{CONTROL}/{name}" for number, name in decision.files.items() if decision.control}
    if decision.control:
        (draft / CONTROL).mkdir()
        drafts = {number: draft / name for number, name in controls.items()}
        write_parts(layout, drafts, plan.parts, decision.control.assigned, plan.mode != "filter")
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
        "outputs": _described(outputs, draft, folder),
        CONTROL: _described({plan.parts[number]: name for number, name in controls.items()}, draft, folder) or None,
        "audit_after": audited,
        "warnings": warnings,
    }


def _described(names: dict[str, str], draft: Path, folder: Path) -> dict[str, dict[str, Any]]:
    return {key: {"path": folder / name, "sha256": sha256(draft / name)} for key, name in names.items()}


def _audited(files: dict[int, Path], plan: Plan) -> dict[str, list[Path]]:
    """The files of each split for the re-audit, or nothing without a test set. Of folds, the first is the test set."""
    if plan.k_folds:
        paths = list(files.values())
        return {"train": paths[1:], "test": paths[:1]} if paths else {}
    return {SPLITS[number]: [path] for number, path in files.items()} if TEST in files else {}
