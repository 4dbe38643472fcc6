"""The checks' own descriptions, for the terminal and for docs/checks.md."""

from collections.abc import Iterable
from itertools import groupby

import click

from seqleak.checks import Check
from seqleak.core.thresholds import LEVELS
from seqleak.report.render.markdown import markup_table, page
from seqleak.report.render.terminal import wrapped
from seqleak.report.render.text import sentence

_INTRODUCTION = """\
Each check measures one statistic and compares it with its `warn` and `fail` levels. The task's verdict is the worst
status of its checks. A check is skipped when the input lacks what it needs, and the report says why.
`--thresholds FILE` changes any of the values below, with JSON such as `{"overlap.near": {"warn": 0.02}}`. A threshold
affects its own check only, and a `warn` or `fail` of null turns that level off. A value outside its range is refused
with status 2, and so is a `warn` above the `fail` of the same file. A percentage may also be 0, for any.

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
    levels = (check.thresholds.get(name) for name in LEVELS)
    return ["-" if level is None else f"{level:g}" if level else "any" for level in levels]


def _thresholds(check: Check) -> str:
    """The defaults, with one range for those that share it."""
    by_range: dict[str, list[str]] = {}
    for name, threshold in check.declarations.items():
        default = "never" if threshold.default is None else f"{threshold.default:g}"
        by_range.setdefault(threshold.unit.range, []).append(f"`{name}` {default}")
    return "; ".join(f"{', '.join(names)} ({'each ' * (len(names) > 1)}{span})" for span, names in by_range.items())


def _points(check: Check) -> dict[str, str]:
    return {
        "Thresholds": f"{_thresholds(check) or 'none'}. In rule sets from {check.since}.",
        "Why it matters": sentence(check.why),
        "What to do": sentence(check.advice),
    }
