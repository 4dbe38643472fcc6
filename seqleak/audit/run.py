"""Running the checks on a task."""

import resource
import sys
import time
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import polars as pl

from seqleak.audit import sections
from seqleak.audit.exhibits import aligned_pairs, similarity_plot
from seqleak.audit.tables import items_table, leak_links, linked_kinds, links_table
from seqleak.checks import Check, resolve_thresholds, rule_set, selected_checks
from seqleak.core.errors import InputError
from seqleak.core.files import plain
from seqleak.core.findings import SKIP, Finding, Skip
from seqleak.core.settings import Settings
from seqleak.engine.workspace import Progress, Searches, Workspace
from seqleak.inputs import Task, load_reference
from seqleak.inputs.genome import resolve_genomes
from seqleak.items.table import items
from seqleak.links.groups import item_groups
from seqleak.report.schema import Report
from seqleak.search.aligners import require_programs

SCHEMA = "seqleak.audit/1"
References = Iterable[Task | str] | Mapping[str, Task]


@dataclass(frozen=True)
class Audit:
    report: Report
    items: pl.DataFrame
    links: pl.DataFrame


def run_audit(
    task: Task, references: References | None = None, *, progress: Progress | None = None, **options: Any
) -> tuple[Report, pl.DataFrame]:
    """Audit a task from `load_task`. Returns the report as a dict, and a frame with one row per item.

    The options are the flags of `seqleak audit`, such as `homology="off"`. `references` are other benchmarks from
    `load_reference`; `reference` is another name for it. `progress` is called with the name of each step.
    """
    others = options.pop("reference", None) or references or ()
    result = audit(task, Settings.of(**options), others, progress)
    return result.report, result.items


def open_workspace(
    task: Task,
    settings: Settings,
    references: References = (),
    progress: Progress | None = None,
    searches: Searches | None = None,
) -> Workspace:
    """A workspace, after everything that can be refused without reading the task has been."""
    if not isinstance(task, Task):
        raise InputError("The task must come from load_task().")
    selected_checks(settings)
    resolve_genomes(settings.genome, settings.genome_registry)
    require_programs(settings)
    return Workspace(task, settings, resolve_thresholds(settings), _named(references), progress, searches)


def _named(references: References) -> Mapping[str, Task]:
    if isinstance(references, Mapping):
        named = dict(references)
    else:
        listed = [references] if isinstance(references, Task | str) else references
        tasks = [load_reference(reference) if isinstance(reference, str) else reference for reference in listed]
        named = {task.name: task for task in tasks}
        if len(named) < len(tasks):
            raise InputError("Two --reference options have the same name.")
    for name, task in named.items():
        if not task.elements:
            raise InputError(f"The reference {name} has no sequences to compare.")
    return named


def audit(task: Task, settings: Settings, references: References = (), progress: Progress | None = None) -> Audit:
    return audit_in(open_workspace(task, settings, references, progress))


def audit_in(workspace: Workspace, groups: bool = True) -> Audit:
    """Use up a new workspace. `groups` is for the items table alone, and takes a search among all items."""
    start, task, settings = time.perf_counter(), workspace.task, workspace.settings
    with workspace, ThreadPoolExecutor(1) as background:
        checksums = background.submit(task.describe_inputs)
        items(workspace)
        checks, selected = rule_set(settings.rules), selected_checks(settings)
        groups = groups and "near" in linked_kinds(selected)
        findings = _run_all(workspace, checks, selected, groups)
        _require_a_result(findings, selected)
        with workspace.step("report"):
            links = leak_links(workspace, linked_kinds(selected))
            table = items_table(workspace, selected, links, groups)
            report = {
                "schema": SCHEMA,
                "tool": sections.tool(),
                "task": sections.task(workspace, checksums.result()),
                "settings": sections.settings(workspace, selected),
                "checks": {name: sections.check(workspace, checks[name], findings[name]) for name in checks},
                "lookup_baseline": sections.lookup_baseline(checks, findings),
                "best_rule": sections.best_rule(workspace, checks, findings),
                "verdict": sections.verdict(findings),
                "similarity": similarity_plot(workspace, table),
                "pairs": aligned_pairs(workspace, links),
            }
            links = links_table(workspace, links)
        task.check_unchanged()
        report["runtime"] = _runtime(start, workspace.seconds)
    return Audit(plain(report), table, links)


def _run_all(workspace: Workspace, checks: Mapping[str, Check], selected: set[str], groups: bool) -> dict[str, Finding]:
    """Fitting the shortcut rules keeps one thread busy at best, so it goes on beside the searches."""

    def run(shortcuts: bool) -> dict[str, Finding]:
        some = [check for check in checks.values() if check.uses_features == shortcuts]
        return {check.id: _run(workspace, check, check.id in selected) for check in some}

    shortcuts = workspace.beside(lambda: run(shortcuts=True))
    if groups:
        item_groups(workspace)
    findings = run(shortcuts=False) | shortcuts()
    return {name: findings[name] for name in checks}


def _run(workspace: Workspace, check: Check, selected: bool) -> Finding:
    if not selected:
        return Finding(SKIP, "Left out by --checks or --skip.")
    try:
        with workspace.step(check.id):
            return check.run(workspace, workspace.thresholds[check.id])
    except Skip as skip:
        return Finding(SKIP, str(skip))


def _require_a_result(findings: Mapping[str, Finding], selected: set[str]) -> None:
    if all(finding.status == SKIP for finding in findings.values()):
        reasons = dict.fromkeys(finding.reason for name, finding in findings.items() if name in selected)
        raise InputError(" ".join(["No check could run.", *list(reasons or ["--skip leaves none."])[:3]]))


def _runtime(start: float, stages: Mapping[str, float]) -> dict[str, Any]:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return {
        "seconds": round(time.perf_counter() - start, 3),
        "peak_rss_mb": round(peak),
        "stages": {name: round(seconds, 3) for name, seconds in stages.items()},
    }
