"""A suite on one page: its tasks by the checks that found something, and the copies between tasks."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

from seqleak.core.findings import FAIL, PASS, SKIP, WARN
from seqleak.report.render.baselines import baselines
from seqleak.report.render.digest import ERROR
from seqleak.report.render.markdown import markup_table, page, table
from seqleak.report.render.pages import html_page
from seqleak.report.render.results import Result, findings
from seqleak.report.render.text import counted, markdown_text, percent, shorten
from seqleak.report.schema import Report

MAX_COPIES = 100


@dataclass(frozen=True)
class Row:
    name: str
    status: str
    card: str  # a relative URL
    test_items: str
    best_rule: str
    results: Mapping[str, Result]


@dataclass(frozen=True)
class Index:
    suite: Mapping[str, Any]
    reports: Mapping[str, Report]

    @cached_property
    def rows(self) -> list[Row]:
        return [
            Row(
                name=shorten(name, 120),
                status=report["verdict"]["status"],
                card=quote(str(PurePosixPath(self.suite["tasks"][name]["report"]).with_suffix(".html"))),
                test_items=f"{report['task']['n'].get('test', 0):,}",
                best_rule=next((f"{best.metric} {best.value}" for best in baselines(report)), ""),
                results={check: Result(check, entry) for check, entry in report["checks"].items()},
            )
            for name, report in self.reports.items()
        ]

    @cached_property
    def errors(self) -> list[tuple[str, str]]:
        tasks = self.suite["tasks"].items()
        return [(shorten(name, 120), shorten(task["error"], 1200)) for name, task in tasks if task["error"]]

    @cached_property
    def _statuses(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for row in self.rows:
            for check, result in row.results.items():
                found.setdefault(check, set()).add(result.status)
        return found

    @cached_property
    def columns(self) -> dict[str, Result]:
        """The checks that warn or fail somewhere, each with one such result. Those that fail come first."""
        flagged = {check.id: check for report in self.reports.values() for check in findings(report)}
        order = sorted(self._statuses, key=lambda check: FAIL not in self._statuses[check])
        return {check: flagged[check] for check in order if check in flagged}

    @property
    def other_checks(self) -> dict[str, str]:
        passed = [check for check, found in self._statuses.items() if PASS in found and check not in self.columns]
        skipped = [check for check, found in self._statuses.items() if found == {SKIP}]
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
    def copies(self) -> list[tuple[str, str, str, str]]:
        """The largest shares, each as task, other task, share and counts."""
        return [
            (shorten(row["task"]), shorten(row["other"]), percent(row["share"]), f"{row['count']:,} of {row['n']:,}")
            for row in self.suite["cross_task"][:MAX_COPIES]
        ]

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
    header = ["Task", "Verdict", "Test items", "Best rule without a model", *map(markdown_text, index.columns)]
    rows = [
        [
            f"[{markdown_text(row.name)}]({row.card})",
            _marked(row.status, row.status),
            row.test_items,
            markdown_text(row.best_rule),
            *(_cell(row.results.get(check)) for check in index.columns),
        ]
        for row in index.rows
    ]
    blocks = [f"# Leakage audit: {markdown_text(index.suite['name'])}", f"**{index.status}.** {index.headline}"]
    blocks += [markup_table(header, rows), *(f"{name}: {checks}." for name, checks in index.other_checks.items())]
    if index.errors:
        blocks += ["## Tasks that could not be audited", table(("Task", "Cause"), index.errors)]
    if len(index.rows) > 1:
        copies = table(("Test items of", "Copied in", "Share", "Items"), index.copies)
        blocks += ["## Copies between tasks", index.about_copies, copies]
    return page(blocks)


def _cell(result: Result | None) -> str:
    if result is None or result.status == SKIP:
        return "skipped"
    value = markdown_text(result.value)
    return value if result.status == PASS else _marked(f"{result.status} {value}", result.status)


def _marked(text: str, status: str) -> str:
    return f"**{text}**" if status == FAIL else text
