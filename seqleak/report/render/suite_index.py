"""A suite on one page: its tasks in order of harm, what each check found, and the copies between tasks."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from seqleak.core.causes import GRADES
from seqleak.core.findings import FAIL, PASS, SEVERITY, SKIP, WARN
from seqleak.report.render.baselines import Baseline, best_rule, overlap_worth
from seqleak.report.render.causes import Cause, causes, grades
from seqleak.report.render.digest import ERROR
from seqleak.report.render.examples import place
from seqleak.report.render.markdown import markup_table, page, table
from seqleak.report.render.pages import html_page
from seqleak.report.render.results import Result, excused, findings
from seqleak.report.render.text import counted, markdown_text, percent, shorten
from seqleak.report.schema import Report

MAX_COPIES = 100


@dataclass(frozen=True)
class Row:
    name: str
    status: str
    card: str  # a relative URL
    test_items: str
    grades: Mapping[str, str]
    worth: str
    best_rule: str
    causes: list[Cause]
    notable: list[Result]  # the checks that warn or fail, and those that pass over their level


@dataclass(frozen=True)
class Copies:
    task: str
    other: str
    cards: tuple[str, str]
    share: str
    counts: str
    example: str


@dataclass(frozen=True)
class Index:
    suite: Mapping[str, Any]
    reports: Mapping[str, Report]

    @cached_property
    def rows(self) -> list[Row]:
        """The most harmed task first."""
        return [
            Row(
                name=shorten(name, 120),
                status=report["verdict"]["status"],
                card=self._card(name),
                test_items=f"{report['task']['n'].get('test', 0):,}",
                grades=dict.fromkeys(GRADES, SKIP) | grades(report),
                worth=_in_brief(overlap_worth(report)),
                best_rule=_in_brief(best_rule(report)),
                causes=causes(report),
                notable=findings(report) + excused(report),
            )
            for name, report in sorted(self.reports.items(), key=lambda task: _harm(task[1]), reverse=True)
        ]

    def _card(self, name: str) -> str:
        return quote(str(PurePosixPath(self.suite["tasks"][name]["report"]).with_suffix(".html")))

    @cached_property
    def errors(self) -> list[tuple[str, str]]:
        tasks = self.suite["tasks"].items()
        return [(shorten(name, 120), shorten(task["error"], 1200)) for name, task in tasks if task["error"]]

    @cached_property
    def by_check(self) -> list[list[tuple[Row, Result]]]:
        """For each check that is notable somewhere, those tasks with its result. The worst come first in both."""
        found: dict[str, list[tuple[Row, Result]]] = {}
        for row in self.rows:
            for result in row.notable:
                found.setdefault(result.id, []).append((row, result))
        for tasks in found.values():
            tasks.sort(key=lambda task: (SEVERITY[task[1].status], task[1].entry["value"] or 0), reverse=True)
        return sorted(found.values(), key=lambda tasks: [SEVERITY[result.status] for _, result in tasks], reverse=True)

    @property
    def other_checks(self) -> dict[str, str]:
        statuses: dict[str, set[str]] = {}
        for report in self.reports.values():
            for check, entry in report["checks"].items():
                statuses.setdefault(check, set()).add(entry["status"])
        notable = {result.id for row in self.rows for result in row.notable}
        passed = [check for check, found in statuses.items() if PASS in found and check not in notable]
        skipped = [check for check, found in statuses.items() if found == {SKIP}]
        named = {"Passed wherever they ran": passed, "Skipped for every task": skipped}
        return {name: ", ".join(checks) for name, checks in named.items() if checks}

    @property
    def status(self) -> str:
        """A suite with a task that could not be audited never shows as passed."""
        found = {row.status for row in self.rows} | ({ERROR} if self.errors else set())
        return next((status for status in (FAIL, ERROR, WARN, PASS) if status in found), SKIP)

    @property
    def headline(self) -> str:
        counts = Counter(row.status for row in self.rows) + Counter({ERROR: len(self.errors)})
        words = {FAIL: "failed", WARN: "warned", PASS: "passed", ERROR: "could not be audited"}
        outcomes = ", ".join(f"{counts[status]:,} {word}" for status, word in words.items() if counts[status])
        return f"{counted(len(self.suite['tasks']), 'task')}: {outcomes or 'no verdict'}."

    @property
    def copies(self) -> list[Copies]:
        """The largest shares."""
        return [
            Copies(
                task=shorten(row["task"]),
                other=shorten(row["other"]),
                cards=(self._card(row["task"]), self._card(row["other"])),
                share=percent(row["share"]),
                counts=f"{row['count']:,} of {row['n']:,}",
                example=self._example(row),
            )
            for row in self.suite["cross_task"][:MAX_COPIES]
        ]

    def _example(self, row: Mapping[str, Any]) -> str:
        if not (example := row.get("example")):
            return ""
        ours, theirs = place(self.reports[row["task"]], example), place(self.reports[row["other"]], example, "partner_")
        return f"{ours} is in {theirs}"

    @property
    def about_copies(self) -> str:
        found = len(self.suite["cross_task"])
        if not found:
            return "No test item was found to have an exact or near copy in the train or dev split of another task."
        return (
            "These test items have an exact or near copy in the train or dev split of another task. That leaks when "
            "one model is trained on both tasks, and it does not change the verdicts above."
        ) + (f" The largest {MAX_COPIES} of {found:,} shares are shown; suite.json has all." * (found > MAX_COPIES))


def html_index(index: Index) -> str:
    return html_page("index.html", index=index)


def markdown_index(index: Index) -> str:
    header = ["Task", "Verdict", *map(str.capitalize, GRADES), "Worth of the overlap", "Best rule", "First cause"]
    rows = [
        [
            _link(row.name, row.card),
            *map(_marked, (row.status, *row.grades.values())),
            *map(markdown_text, (row.worth, row.best_rule, row.causes[0].title if row.causes else "")),
        ]
        for row in index.rows
    ]
    blocks = [f"# Leakage audit: {markdown_text(index.suite['name'])}", f"**{index.status}.** {index.headline}"]
    blocks.append(markup_table(header, rows))
    if index.errors:
        blocks += ["## Tasks that could not be audited", table(("Task", "Cause"), index.errors)]
    results = [
        (result.id, row.name, result.value, result.status + f", over its level: {result.reason}" * result.excused)
        for tasks in index.by_check
        for row, result in tasks
    ]
    blocks += ["## Check by check", table(("Check", "Task", "Value", "Status"), results)]
    blocks += [f"{name}: {checks}." for name, checks in index.other_checks.items()]
    if len(index.rows) > 1:
        copies = [
            [*map(_link, (one.task, one.other), one.cards), *map(markdown_text, (one.share, one.counts, one.example))]
            for one in index.copies
        ]
        header = ["Test items of", "Copied in", "Share", "Items", "Example"]
        blocks += ["## Copies between tasks", index.about_copies, markup_table(header, copies)]
    return page(blocks)


def _harm(report: Report) -> tuple[int, float, int]:
    """The verdict, then the most that a cause of that status is worth, then how many checks fail."""
    verdict = report["verdict"]
    worths = [cause["worth"] or 0 for cause in verdict.get("causes", []) if cause["status"] == verdict["status"]]
    return SEVERITY[verdict["status"]], max(worths, default=0), len(verdict["fail"])


def _in_brief(baseline: Baseline | None) -> str:
    return f"{baseline.metric} {baseline.value}" if baseline else ""


def _link(name: str, url: str) -> str:
    return f"[{markdown_text(name)}]({url})"


def _marked(status: str) -> str:
    return f"**{status}**" if status == FAIL else markdown_text(status)
