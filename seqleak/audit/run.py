"""Running the checks on a task."""

import resource
import sys
import tempfile
import time
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any, BinaryIO

import polars as pl

from seqleak.audit import sections
from seqleak.audit.commands import add_commands
from seqleak.audit.corpus import audited_sightings, items_with_seen, links_with_corpora
from seqleak.audit.exhibits import aligned_pairs, similarity_plot
from seqleak.audit.overlap import agreement, overlap_worth
from seqleak.audit.tables import held_out_links, items_table, links_table
from seqleak.audit.verdict import verdict
from seqleak.checks import Check, link_criteria, linked_kinds, resolve_thresholds, rule_set, selected_checks
from seqleak.core.errors import InputError
from seqleak.core.files import plain, write_parquet, writing
from seqleak.core.findings import NEEDLESS, SKIP, Finding, Levels, Needless, Skip
from seqleak.core.kinds import EXACT, NEAR, Kind
from seqleak.core.settings import Settings
from seqleak.corpus.corpora import Corpora, remove_checkpoints, share_corpora
from seqleak.corpus.files import corpus_files
from seqleak.corpus.outputs import bed_text
from seqleak.engine.engine import open_engine
from seqleak.engine.steps import Progress, Steps
from seqleak.engine.workspace import Workspace
from seqleak.harm.families import has_families, item_families
from seqleak.inputs import Task, load_reference
from seqleak.inputs.genome import resolve_genomes
from seqleak.items.table import items, with_dev_as_test
from seqleak.items.unseen import unseen_element
from seqleak.links.crossings import held_out_crossings
from seqleak.links.groups import item_groups
from seqleak.links.table import link_candidates
from seqleak.report.schema import Report, Runtime
from seqleak.search.aligners import require_programs

SCHEMA = "seqleak.audit/1"
References = Iterable[Task | str] | Mapping[str, Task]


@dataclass(frozen=True)
class Audit:
    """The tables are Parquet files without a name, which last for as long as anything has them open."""

    report: Report
    items: BinaryIO
    links: BinaryIO
    corpus_bed: BinaryIO | None = None

    def __post_init__(self) -> None:
        for file in filter(None, (self.items, self.links, self.corpus_bed)):
            weakref.finalize(self, file.close)


def run_audit(
    task: Task,
    references: References | None = None,
    *,
    progress: Progress | None = None,
    lazy: bool = False,
    **options: Any,
) -> tuple[Report, Any]:
    """Audit a task from `load_task`. Returns the report as a dict, and a Polars frame with one row per item.

    The options are the flags of `seqleak audit`, such as `homology="off"`. `references` are other benchmarks from
    `load_reference`; `reference` is another name for it. `progress` is called with the name of each step. With `lazy`
    the frame is a LazyFrame, whose rows stay on disk for as long as it, or a frame made from it, is held.
    """
    others = options.pop("reference", None) or references or ()
    result = audit(task, Settings.of(**options), others, progress)
    rows = pl.scan_parquet(result.items)
    return result.report, rows if lazy else rows.collect()


@contextmanager
def open_workspace(
    task: Task, settings: Settings, references: References = (), progress: Progress | None = None
) -> Iterator[Workspace]:
    """A workspace on an engine of its own, after everything that can be refused without reading the task has been."""
    if not isinstance(task, Task):
        raise InputError("The task must come from load_task().")
    selected_checks(settings)
    unseen_element(task, settings)
    if settings.min_edits and not task.elements:
        raise InputError("--min-edits needs sequences; with --genome they are cut from the coordinates.")
    resolve_genomes(settings.genome, settings.genome_registry)
    corpus_files(settings)
    require_programs(settings)
    criteria, named = link_criteria(resolve_thresholds(settings), settings.rules), _named(references)
    with open_engine(settings) as engine:
        yield Workspace(engine, task, settings, named, criteria, step=Steps(progress))
        remove_checkpoints(engine)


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


def audit(
    task: Task,
    settings: Settings,
    references: References = (),
    progress: Progress | None = None,
    corpora: Corpora | None = None,
) -> Audit:
    """`corpora` are those of the settings, where they were already read for several tasks."""
    start = time.perf_counter()
    with open_workspace(task, settings, references, progress) as workspace:
        workspace = with_dev_as_test(workspace)
        if corpora:
            share_corpora(workspace.engine, corpora)
        checks = [check for name, check in rule_set(settings.rules).items() if name in selected_checks(settings)]
        report = audit_report(workspace, with_groups=NEAR in linked_kinds(checks))
        with workspace.step("tables"):
            links = held_out_links(workspace, checks)
            seen = audited_sightings(workspace)
            item_rows = items_with_seen(workspace, items_table(workspace, checks, links), seen)
            link_rows = links_with_corpora(workspace, links_table(workspace, links), seen)
            files = [_stored(workspace, partial(write_parquet, rows)) for rows in (item_rows, link_rows)]
            if seen:
                files.append(_stored(workspace, lambda file: file.writelines(bed_text(workspace, seen))))
    report["runtime"] = _runtime(start, workspace.step.seconds)
    return Audit(report, *files)


def _stored(workspace: Workspace, write: Callable[[BinaryIO], None]) -> BinaryIO:
    folder = workspace.engine.scratch.folder.parent
    with writing(folder):
        file = tempfile.TemporaryFile(prefix="seqleak-", dir=folder)  # noqa: SIM115
        write(file)
        file.flush()
    file.seek(0)
    return file


def audit_report(workspace: Workspace, with_groups: bool = False) -> Report:
    """`with_groups` also starts the search among all items that the items table needs, while there is other work."""
    start, task, settings = time.perf_counter(), workspace.task, workspace.settings
    checksums = workspace.engine.executor.beside(task.describe_inputs)
    items(workspace)
    checks, selected, thresholds = rule_set(settings.rules), selected_checks(settings), resolve_thresholds(settings)
    findings = _run_all(workspace, checks, selected, thresholds, with_groups)
    _require_a_result(findings, selected)
    with workspace.step("report"):
        kinds = linked_kinds(checks[name] for name in selected)
        best_rule = sections.best_rule(workspace, checks, findings)
        worth = overlap_worth(workspace, kinds)
        report = {
            "schema": SCHEMA,
            "tool": sections.tool(),
            "task": sections.task(workspace, checksums()),
            "settings": sections.settings(workspace, selected, thresholds),
            "checks": {
                name: sections.check(workspace, checks[name], thresholds[name], findings[name]) for name in checks
            },
            "lookup_baseline": sections.lookup_baseline(checks, findings),
            "best_rule": best_rule,
            "overlap_worth": worth,
            "verdict": verdict(checks, findings, best_rule, worth["smooth"] if worth else 0),
            "similarity": similarity_plot(workspace, kinds),
            "agreement": agreement(workspace, kinds),
            "pairs": aligned_pairs(workspace, kinds),
        }
    task.check_unchanged()
    finished: Report = plain(report | {"runtime": _runtime(start, workspace.step.seconds)})
    add_commands(workspace, finished)
    return finished


def _run_all(
    workspace: Workspace,
    checks: Mapping[str, Check],
    selected: set[str],
    thresholds: Mapping[str, Levels],
    with_groups: bool,
) -> dict[str, Finding]:
    """Fitting the shortcut rules keeps one thread busy at best, so where memory allows it runs beside the searches."""

    def run(shortcuts: bool) -> dict[str, Finding]:
        some = [check for check in checks.values() if check.uses_features == shortcuts and check.id in selected]
        return {check.id: _run(workspace, check, thresholds[check.id]) for check in some}

    engine, fitting = workspace.engine, partial(run, shortcuts=True)
    shortcuts = engine.executor.beside(fitting) if engine.budget.overlaps_steps else fitting
    if with_groups:
        if engine.budget.overlaps_steps:
            engine.executor.beside(partial(_search_ahead, workspace, linked_kinds(checks[name] for name in selected)))
        item_groups(workspace)
    findings = run(shortcuts=False) | shortcuts()
    return {name: findings.get(name, Finding(SKIP, "Left out by --checks or --skip.")) for name in checks}


def _search_ahead(workspace: Workspace, kinds: tuple[Kind, ...]) -> None:
    """The searches that will be asked for last. One that fails is made again by its check, which reports it."""
    for kind, across in product(kinds[::-1], held_out_crossings(workspace)[::-1]):
        link_candidates(workspace, across, kind)
    if has_families(workspace, kinds):
        item_families(workspace, kinds)


def _run(workspace: Workspace, check: Check, levels: Levels) -> Finding:
    if workspace.settings.min_edits and check.leak not in (None, EXACT, NEAR):
        return Finding(SKIP, "With --min-edits, only items a few edits apart are linked.")
    try:
        with workspace.step(check.id):
            criteria = replace(check.criteria(levels), **workspace.settings.given_criteria)
            return check.run(replace(workspace, criteria=criteria), levels)
    except Skip as skip:
        return Finding(SKIP, str(skip), evidence={NEEDLESS: True} if isinstance(skip, Needless) else {})


def _require_a_result(findings: Mapping[str, Finding], selected: set[str]) -> None:
    if all(finding.status == SKIP for finding in findings.values()):
        reasons = dict.fromkeys(finding.reason for name, finding in findings.items() if name in selected)
        raise InputError(" ".join(["No check could run.", *list(reasons or ["--skip leaves none."])[:3]]))


def _runtime(start: float, stages: Mapping[str, float]) -> Runtime:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return {
        "seconds": round(time.perf_counter() - start, 3),
        "peak_rss_mb": round(peak),
        "stages": {name: round(seconds, 3) for name, seconds in stages.items()},
    }
