"""From tasks to the benchmark's files."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from seqleak.baseline.benchmark import DECIMALS, MAX_K, check_task, run_benchmark
from seqleak.baseline.expectations import Expectations
from seqleak.baseline.split import needs_split, write_split
from seqleak.core.errors import InputError
from seqleak.core.files import check_outputs, staged, to_json
from seqleak.core.settings import Settings
from seqleak.engine.engine import open_engine
from seqleak.engine.steps import Progress, Steps
from seqleak.engine.workspace import Workspace
from seqleak.inputs import Task, load_task
from seqleak.items.table import items

SUMMARY_SCORES = ("accuracy", "macro_f1", "baseline_accuracy", "baseline_macro_f1")
# A name becomes part of file names and a cell of summary.tsv, and must be harmless in both.
_NAME = re.compile(r"\w[\w .+-]{0,99}(?<![ .])")


@dataclass(frozen=True)
class BaselineResult:
    """All but `checks` and `files` are keyed by task name."""

    metrics: dict[str, Any]
    intervals: dict[str, Any]
    predictions: dict[str, pl.DataFrame]
    notes: dict[str, tuple[str, ...]]  # how the input was read
    checks: dict[str, list[str]]  # each self-check that was asked for -> its mismatches
    files: list[Path]


def run_baseline(
    tasks: Any,
    out_dir: str | Path | None = None,
    *,
    k: int = 3,
    expect: str | Path | Mapping[str, Any] | None = None,
    n_boot: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    workdir: str | Path | None = None,
    progress: Progress | None = None,
) -> BaselineResult:
    """Run the benchmark on a task, a path or a frame, or on a mapping of names to them.

    Files are written only with `out_dir`. Data that differs from `expect` raises InputError; results that differ are
    listed in `checks`.
    """
    if not 1 <= k <= MAX_K:
        raise InputError(f"--k must be between 1 and {MAX_K}, not {k}.")
    settings = Settings.of(n_boot=n_boot, seed=seed, threads=threads, workdir=workdir)
    named = name_tasks(tasks.items() if isinstance(tasks, Mapping) else [(None, tasks)])
    expectations = Expectations.read(expect, named)
    with ExitStack() as stack:
        engine = stack.enter_context(open_engine(settings))
        workspaces = {name: Workspace(engine, task, settings, step=Steps(progress)) for name, task in named.items()}
        for name, workspace in workspaces.items():
            check_task(name, workspace, k)
            expectations.check_data(name, workspace)
        files = {name: Path(out_dir, name) for name in _file_names(workspaces)} if out_dir is not None else {}
        inputs = [path for task in named.values() for path in task.paths]
        check_outputs(files.values(), inputs + ([Path(expect)] if isinstance(expect, str | Path) else []))

        benchmarks = {name: run_benchmark(workspace, k) for name, workspace in workspaces.items()}
        metrics = {name: benchmark.metrics for name, benchmark in benchmarks.items()}
        result = BaselineResult(
            metrics=metrics,
            intervals={name: benchmark.intervals for name, benchmark in benchmarks.items()},
            predictions={name: benchmark.predictions for name, benchmark in benchmarks.items()},
            notes={name: _notes(workspace) for name, workspace in workspaces.items()},
            checks=expectations.verdicts(metrics, _metrics_json(metrics)),
            files=list(files.values()),
        )
        if files:
            with staged(*files.values()) as drafts:
                _write(result, workspaces, dict(zip(files, drafts, strict=True)))
    return result


def name_tasks(given: Iterable[tuple[str | None, Any]]) -> dict[str, Task]:
    """Each task under the name that it was given, or else under its own."""
    tasks: dict[str, Task] = {}
    for name, source in given:
        task = source if isinstance(source, Task) else load_task(source, unsplit=True)
        if name is None:
            name = re.sub(r"[^\w.+-]+", "_", task.name)[:100].strip(".+-") or "task"
        if not _NAME.fullmatch(name):
            raise InputError(
                f"{name!r} cannot name a task, since files are named after it. Use up to 100 letters, digits, blanks "
                "and _ . + -, with a letter or digit first."
            )
        if name.casefold() in map(str.casefold, tasks):
            raise InputError(f"Two tasks are named {name}. Give each its own name, as NAME=PATH.")
        tasks[name] = task
    if not tasks:
        raise InputError("There is no task to run.")
    return tasks


def _notes(workspace: Workspace) -> tuple[str, ...]:
    return workspace.task.took, *workspace.task.notes, *items(workspace).labels.notes


def _file_names(workspaces: Mapping[str, Workspace]) -> list[str]:
    names = ["metrics.json", "summary.tsv", "intervals.json", *(f"{name}.predictions.csv" for name in workspaces)]
    split_here = [name for name, workspace in workspaces.items() if needs_split(workspace)]
    if taken := [name for name in split_here if name in names]:
        raise InputError(f"A task cannot be named {taken[0]}, like one of the outputs. Name it as NAME=PATH.")
    return names + [f"{name}/{split}.csv" for name in split_here for split in ("train", "test")]


def _metrics_json(metrics: Mapping[str, Any]) -> bytes:
    return json.dumps(metrics, indent=2).encode()  # the published file ends without a newline


def _summary(metrics: Mapping[str, Any]) -> bytes:
    rows = [["dataset", "condition", *SUMMARY_SCORES]]
    for name, conditions in metrics.items():
        for condition, scores in conditions.items():
            cells = [f"{scores[key]:.{DECIMALS}f}" if key in scores else "NA" for key in SUMMARY_SCORES]
            rows.append([name, condition, *cells])
    return "".join("\t".join(row) + "\n" for row in rows).encode()


def _write(result: BaselineResult, workspaces: Mapping[str, Workspace], drafts: Mapping[str, Path]) -> None:
    drafts["metrics.json"].write_bytes(_metrics_json(result.metrics))
    drafts["summary.tsv"].write_bytes(_summary(result.metrics))
    drafts["intervals.json"].write_text(to_json(result.intervals), encoding="utf-8")
    for name, workspace in workspaces.items():
        result.predictions[name].write_csv(drafts[f"{name}.predictions.csv"])
        if needs_split(workspace):
            with workspace.step("writing the split"):
                write_split(workspace, drafts[f"{name}/train.csv"], drafts[f"{name}/test.csv"])
