"""The checks' own descriptions, for the terminal and for docs/checks.md."""

from collections.abc import Iterable
from itertools import groupby

import click

from seqleak.checks import Check
from seqleak.report.render.digest import sentence
from seqleak.report.render.markdown import markup_table, page
from seqleak.report.render.terminal import wrapped

_INTRODUCTION = """\
Each check measures one statistic and compares it with its `warn` and `fail` levels. The task's verdict is the worst
status of its checks. A check is skipped when the input lacks what it needs, and the report says why.
`--thresholds FILE` changes any of the values below, with JSON such as `{"overlap.near": {"warn": 0.02}}`.

The text below is the checks' docstrings, which `seqleak explain CHECK` also prints. After changing one, run
`seqleak explain --format md > docs/checks.md`."""


def check_list(checks: Iterable[Check]) -> str:
    rows = [("Check", "Warn", "Fail", "Finds"), *((check.id, *_levels(check), check.title) for check in checks)]
    width = max(len(row[0]) for row in rows)
    lines = [f"{name:<{width}}  {warn:>5}  {fail:>5}  {title}" for name, warn, fail, title in rows]
    return "\n".join([*lines, "", "For one check in full: seqleak explain CHECK"]) + "\n"


def check_manuals(checks: Iterable[Check]) -> str:
    blocks = []
    for check in checks:
        blocks.append(click.style(f"{check.id}: {check.title}", bold=True))
        blocks += map(wrapped, check.measures.split("\n\n"))
        blocks += [wrapped(f"{name}: {text}") for name, text in _points(check).items()]
    return page(blocks)


def checks_page(checks: Iterable[Check]) -> str:
    """Docstrings are our own Markdown, so they are not escaped."""
    chosen = list(checks)
    rows = [(f"[{check.id}](#{check.id.replace('.', '')})", check.title, *_levels(check)) for check in chosen]
    blocks = ["# Checks", _INTRODUCTION, markup_table(("Check", "Finds", "Warn", "Fail"), rows)]
    for family, members in groupby(chosen, lambda check: check.family):
        blocks.append(f"## {family.capitalize()}")
        for check in members:
            blocks += [f"### {check.id}", f"**{check.title}.** {check.measures}"]
            blocks.append("\n".join(f"- **{name}:** {text}" for name, text in _points(check).items()))
    return page(blocks)


def _levels(check: Check) -> list[str]:
    levels = (check.thresholds.get(name) for name in ("warn", "fail"))
    return ["-" if level is None else f"{level:g}" if level else "any" for level in levels]


def _points(check: Check) -> dict[str, str]:
    thresholds = [f"`{name}` {'never' if value is None else f'{value:g}'}" for name, value in check.thresholds.items()]
    return {
        "Thresholds": f"{', '.join(thresholds) or 'none'}. In rule sets from {check.since}.",
        "Why it matters": sentence(check.why),
        "What to do": sentence(check.advice),
    }
