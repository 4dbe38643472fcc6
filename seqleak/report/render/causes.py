"""The grades and causes of a verdict, put into words."""

from dataclasses import dataclass

from seqleak.core.findings import GRAVE_WORTH, NEEDLESS, SEVERITY, SKIP
from seqleak.report.render.baselines import metric_name
from seqleak.report.render.results import Result, findings, results
from seqleak.report.render.text import brief, describe, sentence, shorten
from seqleak.report.schema import Report

MAX_COMMAND = 3000  # letters; a longer one is left to the JSON, since a shortened one would not run


@dataclass(frozen=True)
class Cause:
    title: str
    status: str
    checks: list[Result]  # the one that says most comes first
    worth: str  # with the metric's name; empty where it was not measured
    remedy: str
    command: str | None

    @property
    def reason(self) -> str:
        """Of the check that says most. In a task of pairs, it may hold for one sequence of each alone."""
        first = self.checks[0]
        column, *others = {example.get("column") for example in first.entry.get("examples") or []} or {None}
        alone = f" In the examples, only the {shorten(describe(column), 48)} matches." * bool(column and not others)
        return shorten(first.reason, 400) + alone


def causes(report: Report) -> list[Cause]:
    """The most harmful first. In a report from before there were causes, each finding stands for itself."""
    if "causes" not in report["verdict"]:
        return [Cause(check.title, check.status, [check], "", check.advice, None) for check in findings(report)]
    metric, raised, found = metric_name(report["task"].get("metric")), {one.id: one for one in findings(report)}, []
    for entry in report["verdict"]["causes"]:
        checks = _most_telling_first([raised[name] for name in entry["checks"]])
        worth = "" if entry["worth"] is None else f"{metric} {brief(entry['worth'])}"
        remedy, command = sentence(shorten(entry.get("remedy") or checks[0].advice, 400)), entry.get("command")
        if command and len(command) > MAX_COMMAND:
            remedy, command = f"{remedy} The command is too long to show; the JSON report has it.", None
        found.append(Cause(shorten(entry["title"], 160), checks[0].status, checks, worth, remedy, command))
    return found


def _most_telling_first(checks: list[Result]) -> list[Result]:
    """The worst first, and the cause's own family before its symptoms.

    Of kinds of link the strongest says most, unless a weaker one has most of a grave worth.
    """
    worths = {check.id: check.evidence.get("worth") or 0 for check in checks if check.entry["leak"]}
    most = max(worths.values(), default=0)

    def order(check: Result) -> tuple[int, bool, bool, int]:
        is_symptom = check.entry["family"] != checks[0].entry["family"]
        is_minor = most >= GRAVE_WORTH and worths.get(check.id, 0) < most / 2
        return -SEVERITY[check.status], is_symptom, is_minor, check.kind_of_leak

    return sorted(checks, key=order)


def grades(report: Report) -> dict[str, str]:
    return {shorten(name): shorten(status) for name, status in (report["verdict"].get("grades") or {}).items()}


def not_examined(report: Report) -> list[Result]:
    """The skipped checks that could have found something."""
    return [check for check in results(report, SKIP) if not check.evidence.get(NEEDLESS)]
