"""A report as a Markdown page, and as a section for a dataset's README."""

from collections.abc import Iterable, Sequence

from seqleak.core.findings import INFO, PASS, SKIP
from seqleak.report.render import digest
from seqleak.report.render.baselines import baselines
from seqleak.report.render.pairs import captioned_pairs
from seqleak.report.render.results import Result, findings, results
from seqleak.report.render.text import code_spans, markdown_text, terminal_text
from seqleak.report.schema import Report


def markdown_report(report: Report) -> str:
    blocks = [
        f"# Leakage audit: {markdown_text(digest.task_name(report))}",
        _verdict(report),
        markdown_text(digest.task_size(report)),
        _baselines(report),
    ]
    if raised := findings(report):
        blocks += ["## Findings", *(block for finding in raised for block in _finding(finding))]
    if pairs := captioned_pairs(report):
        blocks.append("## Linked pairs, aligned")
    for kind, caption, pair in pairs:
        blocks += [f"**{kind}.** {markdown_text(caption)}", _alignment(pair["test_bases"], pair["fit_bases"])]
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
    raised = findings(report)
    rows = [(check.status, check.title, _measurement(check), check.reason) for check in raised]
    skipped = ", ".join(check.id for check in results(report, SKIP))
    audited = f"Audited with {digest.provenance(report)}: {digest.task_name(report)} ({digest.task_size(report)})."
    return page(
        [
            "## Leakage audit",
            _verdict(report),
            table(("Status", "Check", "Value", "Finding"), rows),
            _baselines(report),
            markdown_text(audited),
            skipped and f"Not checked: {markdown_text(skipped)}.",
        ]
    )


def _verdict(report: Report) -> str:
    return f"**{report['verdict']['status']}.** {digest.headline(report)} {digest.tally(report)}"


def _baselines(report: Report) -> str:
    return "\n".join(
        f"- **{baseline.name}:** {markdown_text(f'{baseline.summary}. {baseline.how}')}"
        for baseline in baselines(report)
    )


def _measurement(check: Result) -> str:
    context = "; ".join(filter(None, [check.interval and f"95% interval {check.interval}", check.thresholds]))
    return f"{check.value} ({context})" if context else check.value


def _finding(check: Result) -> list[str]:
    points = {
        markdown_text(check.statistic or "Value"): markdown_text(_measurement(check)),
        "Affected": markdown_text(check.by_class),
        "Why it matters": _with_commands(check.why),
        "What to do": _with_commands(check.advice),
    }
    header, *examples = check.examples or [[]]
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
