"""What an audit or a suite shows in the terminal: progress while it runs, and a summary at the end."""

import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import click

from seqleak.core.findings import FAIL, PASS, WARN
from seqleak.report.render import digest
from seqleak.report.render.baselines import baselines
from seqleak.report.render.causes import Cause, causes, grades, not_examined
from seqleak.report.render.results import excused
from seqleak.report.render.text import terminal_text
from seqleak.report.schema import Report

if TYPE_CHECKING:
    from seqleak.report.render.suite_index import Copies

_COLOURS = {FAIL: "red", WARN: "yellow", PASS: "green", digest.ERROR: "magenta"}
_COPIES_SHOWN = 5


@contextmanager
def progress(quiet: bool = False) -> Iterator[Callable[[str], None]]:
    """Yield a function that shows the name of the current step beside a spinner, if stderr is a terminal."""
    if quiet or not sys.stderr.isatty():
        yield lambda step: None
        return
    from rich.console import Console
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.text import Text

    spinner = Spinner("dots")
    # Rich would send what is printed meanwhile to stderr, which is right only if both are the terminal.
    with Live(spinner, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()):
        yield lambda step: spinner.update(text=Text(terminal_text(step)))


def status_word(status: str) -> str:
    return click.style(status, fg=_COLOURS.get(status), bold=True)


def wrapped(text: str, indent: int = 0) -> str:
    """Safe text, folded to the terminal's width. Output to a pipe stays on one line, for grep."""
    width = min(shutil.get_terminal_size().columns, 120) if sys.stdout.isatty() else sys.maxsize
    margin = " " * indent
    return textwrap.fill(
        terminal_text(text),
        max(width, 40),
        initial_indent=margin,
        subsequent_indent=margin,
        break_long_words=False,
        break_on_hyphens=False,
    )


def print_summary(report: Report, files: Sequence[Path]) -> None:
    lines = [wrapped(f"{digest.task_name(report)}: {digest.task_size(report)}"), *map(wrapped, digest.remarks(report))]
    verdict = wrapped(f"{digest.headline(report)} {digest.tally(report)}", 6).lstrip()
    graded = "  ".join(f"{name} {status_word(status)}" for name, status in grades(report).items())
    lines += ["", f"{status_word(report['verdict']['status'])}  {verdict}", f"      {graded}", ""]
    for cause in causes(report):
        lines += [*cause_lines(cause), ""]
    if report["verdict"]["status"] == PASS:
        lines += [wrapped(f"Passes over its level: {check.reason}") for check in excused(report)]
        if skipped := not_examined(report):
            lines += [wrapped(f"Not examined: {', '.join(check.id for check in skipped)}."), ""]
    lines += [wrapped(f"{baseline.name}: {baseline.summary}") for baseline in baselines(report)]
    if files:
        lines.append(_wrote(files))
    click.echo("\n".join(lines).rstrip())


def cause_lines(cause: Cause) -> list[str]:
    """The command is never folded, so that it can be copied."""
    title = wrapped(cause.title + (f" (worth {cause.worth})" if cause.worth else ""), 6).lstrip()
    checks = f"({', '.join(check.id for check in cause.checks)})"
    lines = [f"{status_word(cause.status)}  {click.style(title, bold=True)}"]
    lines += [wrapped(text, 6) for text in (f"{cause.reason} {checks}", cause.remedy) if text]
    return lines + ([f"        {click.style(terminal_text(cause.command), fg='cyan')}"] if cause.command else [])


def print_task(report: Report, reused: bool) -> None:
    """One task of a suite, in a line."""
    titles = [cause.title for cause in causes(report)]
    line = digest.task_name(report) + " (unchanged)" * reused
    if titles:
        line += f". {titles[0]}" + f" (and {len(titles) - 1} more)" * (len(titles) > 1)
    _print_above_spinner(report["verdict"]["status"], line, sys.stdout)


def print_broken_task(name: str, cause: str) -> None:
    _print_above_spinner(digest.ERROR, f"{name}: {cause}", sys.stderr)


def _print_above_spinner(status: str, text: str, stream: TextIO) -> None:
    """Rich swaps the streams in `sys` while it draws; left to itself, click would write past them."""
    click.echo(status_word(status) + wrapped(text, 7)[len(status) :], file=stream)


def print_suite_summary(status: str, headline: str, copies: Sequence["Copies"], files: Sequence[Path]) -> None:
    lines = ["", f"{status_word(status)}  {headline}"]
    if copies:
        lines.append("Most copies between tasks:")
    for one in copies[:_COPIES_SHOWN]:
        lines.append(wrapped(f"{one.share:>6} of the test items of {one.task} are in train or dev of {one.other}", 2))
    click.echo("\n".join([*lines, _wrote(files)]))


def _wrote(files: Sequence[Path]) -> str:
    return wrapped(f"Wrote {', '.join(map(str, files))}")
