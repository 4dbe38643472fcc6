"""Auditing every task under a folder, and comparing the tasks with each other."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from seqleak import __version__
from seqleak.audit import sections
from seqleak.audit.files import AuditFiles, files_read
from seqleak.audit.run import audit, open_workspace
from seqleak.checks import reads_corpora, resolve_thresholds, selected_checks, task_copy_criteria
from seqleak.core.errors import InputError, SeqleakError
from seqleak.core.files import check_outputs, staged, to_json
from seqleak.core.settings import Settings
from seqleak.corpus.corpora import Corpora
from seqleak.corpus.files import corpus_files, stamp
from seqleak.engine.steps import Progress
from seqleak.inputs import Task, find_tasks, load_task
from seqleak.inputs.files import sha256
from seqleak.inputs.genome import resolve_genomes
from seqleak.links.copies import copies_between
from seqleak.report.render.suite_index import Index, html_index, markdown_index
from seqleak.report.schema import Report
from seqleak.report.stored import SUITE_FILE, SUITE_SCHEMA, read_document, read_report
from seqleak.search.aligners import require_programs
from seqleak.suite.corpora import corpora_of_tasks

REPORT_FILE = "report.json"
INDEX_FILES = ("index.html", "index.md", SUITE_FILE)
_OUR_FILES = {*INDEX_FILES, *(path.name for path in AuditFiles.beside(Path(REPORT_FILE)).paths)}
_WITHOUT_EFFECT = ("threads", "memory_limit", "workdir", "scheduler")  # settings that change no result


@dataclass(frozen=True)
class Outcome:
    """A task with its report, or the error that stopped it."""

    name: str
    task: Task | None = None
    report: Report | None = None
    error: SeqleakError | None = None
    reused: bool = False


@dataclass(frozen=True)
class Suite:
    root: Path
    out_dir: Path
    settings: Settings
    input_options: Mapping[str, Any]  # keywords of load_task that hold for every task
    references: Sequence[Task]

    def run(self, progress: Progress, finished: Callable[[Outcome], None]) -> tuple[Index, list[Outcome]]:
        """Write each task's files as it finishes, and the index at the end."""
        require_programs(self.settings)
        progress("finding tasks")
        method, found = self._method(), self._find_tasks()
        outcomes = []
        with self._corpora(found, method, progress) as corpora:
            for number, (name, keywords) in enumerate(found.items(), 1):
                place = f"[{number}/{len(found)}] {name}"
                progress(place)
                try:
                    outcome = self._audit(name, self._load(name, keywords), method, corpora, _prefixed(place, progress))
                except SeqleakError as error:
                    outcome = Outcome(name, error=error)
                outcomes.append(outcome)
                finished(outcome)
        progress("copies between tasks")
        return self._write_index(outcomes), outcomes

    @property
    def index_files(self) -> list[Path]:
        return [self.out_dir / name for name in INDEX_FILES]

    def _find_tasks(self) -> dict[str, dict[str, Any]]:
        found = find_tasks(self.root)
        if not found:
            raise InputError(f"No task was found in {self.root}. A task is a folder or table with a test split.")
        written = {(self.out_dir / folder).resolve() for folder in ("", *map(task_folder, found))}
        if written & {keywords.get("path", self.root).resolve() for keywords in found.values()}:
            raise InputError(f"--out-dir {self.out_dir} would put reports among the tasks. Give a folder of its own.")
        check_outputs(self.index_files, [self.root])
        return dict(sorted(found.items()))

    def _method(self) -> str:
        """A fingerprint of all that decides a report, other than the task. Wrong options are refused here, once."""
        settings = self.settings
        return _fingerprint(
            __version__,
            {name: value for name, value in asdict(settings).items() if name not in _WITHOUT_EFFECT},
            sorted(selected_checks(settings)),
            resolve_thresholds(settings),
            [sha256(genome) for genome in resolve_genomes(settings.genome, settings.genome_registry)],
            [(reference.name, reference.describe_inputs()) for reference in self.references],
            self.input_options,
            *(list(map(stamp, paths)) for paths in corpus_files(settings).values()),
        )

    def _load(self, name: str, keywords: dict[str, Any]) -> Task:
        options = {**self.input_options, **keywords, "task_name": name}
        if "where" in self.input_options and "where" in keywords:
            options["where"] = f"({keywords['where']}) and ({self.input_options['where']})"
        return load_task(**options)

    def _earlier(self, name: str, task: Task, method: str) -> tuple[AuditFiles, str, Report | None]:
        """A task's files and fingerprint, and its report if that is still good."""
        files = AuditFiles.beside(self.out_dir / task_folder(name) / REPORT_FILE).under(self.settings)
        check_outputs([*files.paths, *self.index_files], files_read(task, self.settings, self.references))
        inputs = [entry | {"path": os.path.relpath(entry["path"], self.root)} for entry in task.describe_inputs()]
        fingerprint = _fingerprint(method, name, task.where, inputs)
        # The fingerprint is kept in the report itself, so an interrupted run loses only the task that it was on.
        with suppress(InputError):
            stored = read_report(files.json)
            if stored.get("fingerprint") == fingerprint and all(path.is_file() for path in files.paths):
                return files, fingerprint, stored
        return files, fingerprint, None

    @contextmanager
    def _corpora(
        self, found: Mapping[str, dict[str, Any]], method: str, progress: Progress
    ) -> Iterator[Corpora | None]:
        """Read once for all tasks, if any needs an audit. A broken task is left for its own audit to report."""
        tasks, outdated = [], False
        for name, keywords in found.items() if reads_corpora(self.settings) else ():
            with suppress(SeqleakError):
                tasks.append(self._load(name, keywords))
                outdated = outdated or self._earlier(name, tasks[-1], method)[2] is None
        with corpora_of_tasks(tasks, self.settings, progress) if outdated else nullcontext() as corpora:
            yield corpora

    def _audit(self, name: str, task: Task, method: str, corpora: Corpora | None, progress: Progress) -> Outcome:
        files, fingerprint, stored = self._earlier(name, task, method)
        if stored:
            return Outcome(name, task, stored, reused=True)
        result = audit(task, self.settings, self.references, progress, corpora)
        result.report["fingerprint"] = fingerprint
        result.report["suite_index"] = os.path.relpath(self.index_files[0], files.json.parent)
        files.write(result)
        return Outcome(name, task, result.report)

    def _write_index(self, outcomes: Sequence[Outcome]) -> Index:
        reports = {outcome.name: outcome.report for outcome in outcomes if outcome.report}
        fingerprint = _fingerprint([report["fingerprint"] for report in reports.values()])
        document = {
            "schema": SUITE_SCHEMA,
            "tool": sections.tool(),
            "name": Path(os.path.abspath(self.root)).name,
            "fingerprint": fingerprint,
            "tasks": {outcome.name: _entry(outcome) for outcome in outcomes},
            "cross_task": self._cross_task({one.name: one.task for one in outcomes if one.task}, fingerprint),
        }
        index = Index(document, reports)
        texts = (html_index(index), markdown_index(index), to_json(document))
        with staged(*self.index_files) as drafts:
            for draft, text in zip(drafts, texts, strict=True):
                draft.write_text(text, encoding="utf-8")
        return index

    def _cross_task(self, tasks: Mapping[str, Task], fingerprint: str) -> list[dict[str, Any]]:
        with suppress(InputError, KeyError):
            stored = read_document(self.out_dir / SUITE_FILE, (SUITE_SCHEMA,))
            if stored["fingerprint"] == fingerprint:
                return list(stored["cross_task"])
        names = list(tasks)
        if len(names) < 2:
            return []
        with open_workspace(tasks[names[0]], self.settings) as workspace:
            criteria = task_copy_criteria(resolve_thresholds(self.settings), self.settings.rules)
            copies = copies_between(replace(workspace, criteria=criteria), list(tasks.values()))
        rows: list[dict[str, Any]] = [
            {"task": names[i], "other": names[j], "share": count / n, "count": count, "n": n, "example": example}
            for (i, j), (count, n, example) in copies.items()
        ]
        return sorted(rows, key=lambda row: (-row["share"], row["task"], row["other"]))


def task_folder(name: str) -> str:
    """A task's place under the output folder: its name, unless a part of that is no safe name for a folder."""

    def safe(part: str) -> str:
        cleaned = re.sub(r"[^\w.+ =,()-]|^\.|[. ]$", "_", part)[:60]
        fits = cleaned == part and part.lower() not in _OUR_FILES
        return part if fits else f"{cleaned}-{_fingerprint(part)[:8]}"

    return "/".join(map(safe, name.split("/")))


def _entry(outcome: Outcome) -> dict[str, Any]:
    if outcome.report is None:
        return {"verdict": None, "report": None, "error": str(outcome.error)}
    return {"verdict": outcome.report["verdict"], "report": f"{task_folder(outcome.name)}/{REPORT_FILE}", "error": None}


def _prefixed(prefix: str, progress: Progress) -> Progress:
    return lambda step: progress(f"{prefix}: {step}")


def _fingerprint(*parts: Any) -> str:
    return hashlib.sha256(to_json(parts).encode()).hexdigest()
