"""A report as a Markdown page, and as a section for a dataset's README."""

from collections.abc import Iterable, Sequence

from seqleak.core.findings import INFO, PASS, SKIP
from seqleak.report.render import digest, impact
from seqleak.report.render.baselines import baselines
from seqleak.report.render.causes import Cause, causes, grades
from seqleak.report.render.examples import aligned_pairs, example_table
from seqleak.report.render.results import Result, results
from seqleak.report.render.text import code_spans, markdown_text, terminal_text
from seqleak.report.schema import Report


def markdown_report(report: Report) -> str:
    blocks = [
        f"# Leakage audit: {markdown_text(digest.task_name(report))}",
        _verdict(report),
        markdown_text(digest.task_size(report)),
        _baselines(report),
    ]
    if found := causes(report):
        blocks += ["## Causes, the most harmful first", *(block for cause in found for block in _cause(cause))]
        blocks += [
            "## Findings",
            *(block for one in found for check in one.checks for block in _finding(report, check)),
        ]
    if pairs := aligned_pairs(report):
        blocks.append("## Linked pairs, aligned")
    for pair in pairs:
        about = markdown_text(f"{'. '.join(pair.ends)}. {pair.caption}")
        blocks += [f"**{markdown_text(pair.title)}.** {about}", _alignment(*pair.lines)]
    if passed := results(report, PASS, INFO):
        rows = [(check.id, check.status, check.value, check.thresholds, check.reason) for check in passed]
        blocks += ["## Other checks", table(("Check", "Status", "Value", "Thresholds", "Result"), rows)]
    if skipped := results(report, SKIP):
        blocks += ["## Skipped checks", table(("Check", "Why"), [(check.id, check.reason) for check in skipped])]
    blocks += ["## Inputs and settings", *map(markdown_text, digest.remarks(report))]
    blocks += [
        table(("Input", "Details"), digest.inputs(report)),
        table(("Setting", "Value"), digest.settings(report).items()),
        f"Audited with {markdown_text(digest.provenance(report))}.",
    ]
    return page(blocks)


def dataset_card(report: Report) -> str:
    rows = [(cause.status, cause.title, cause.worth, cause.reason) for cause in causes(report)]
    skipped = ", ".join(check.id for check in results(report, SKIP))
    audited = f"Audited with {digest.provenance(report)}: {digest.task_name(report)} ({digest.task_size(report)})."
    return page(
        [
            "## Leakage audit",
            _verdict(report),
            table(("Status", "Cause", "Worth", "Finding"), rows),
            _baselines(report),
            markdown_text(audited),
            skipped and f"Not checked: {markdown_text(skipped)}.",
        ]
    )


def markdown_impact(document: impact.Json) -> str:
    header, *rows = impact.score_rows(document)
    opening = map(markdown_text, [impact.headline(document), *impact.verdicts(document)])
    closing = [_baselines(document), *map(markdown_text, impact.remarks(document))]
    return page(["# Impact of leaks", *opening, table(header, rows), *closing])


def _verdict(report: Report) -> str:
    graded = ", ".join(f"{name} {status}" for name, status in grades(report).items())
    words = [digest.headline(report), graded and f"Grades: {graded}.", digest.tally(report)]
    return f"**{report['verdict']['status']}.** {markdown_text(' '.join(filter(None, words)))}"


def _cause(cause: Cause) -> list[str]:
    worth = cause.worth and f"Worth {cause.worth}."
    return [
        f"### {cause.status}: {markdown_text(cause.title)}",
        markdown_text(f"{worth} {cause.reason}"),
        _with_commands(cause.remedy),
        f"    {terminal_text(cause.command)}" if cause.command else "",
    ]


def _baselines(document: impact.Json) -> str:
    return "\n".join(
        f"- **{baseline.name}:** {markdown_text(f'{baseline.summary}. {baseline.how}')}"
        for baseline in baselines(document)
    )


def _measurement(check: Result) -> str:
    context = "; ".join(filter(None, [check.interval and f"95% interval {check.interval}", check.thresholds]))
    return f"{check.value} ({context})" if context else check.value


def _finding(report: Report, check: Result) -> list[str]:
    points = {
        markdown_text(check.statistic or "Value"): markdown_text(_measurement(check)),
        "Affected": markdown_text(check.by_class),
        "Why it matters": _with_commands(check.why),
    }
    header, *examples = example_table(report, check) or [[]]
    return [
        f"### {check.status}: {markdown_text(f'{check.title} ({check.id})')}",
        markdown_text(check.reason),
        "\n".join(f"- **{name}:** {text}" for name, text in points.items() if text),
        table(header, examples),
    ]


def _alignment(top: str, bottom: str) -> str:
    bars = "".join("|" if a.upper() == b.upper() else " " for a, b in zip(top, bottom, strict=False))
    return "\n".join(f"    {terminal_text(line)}".rstrip() for line in (top, bars, bottom))


def _with_commands(text: str) -> str:
    pieces = code_spans(terminal_text(text))
    spaced = (f"`{piece}`" if code else " ".join(map(markdown_text, piece.split(" "))) for code, piece in pieces)
    return "".join(spaced)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table of plain text, or nothing if it has no rows."""
    return markup_table([*map(markdown_text, header)], [[*map(markdown_text, row)] for row in rows])


def markup_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """A table of cells that are Markdown already."""
    lines = [header, ["---"] * len(header), *rows] if rows else []
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def page(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"
