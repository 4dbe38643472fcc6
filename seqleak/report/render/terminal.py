"""What an audit or a suite shows in the terminal: progress while it runs, and a summary at the end."""

import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import click

from seqleak.core.findings import FAIL, PASS, WARN
from seqleak.report.render import digest
from seqleak.report.render.baselines import baselines
from seqleak.report.render.results import findings
from seqleak.report.render.text import terminal_text
from seqleak.report.schema import Report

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


def print_summary(report: Report, files: Sequence[Path], next_command: str | None = None) -> None:
    lines = [wrapped(f"{digest.task_name(report)}: {digest.task_size(report)}"), *map(wrapped, digest.remarks(report))]
    verdict = wrapped(f"{digest.headline(report)} {digest.tally(report)}", 6).lstrip()
    lines += ["", f"{status_word(report['verdict']['status'])}  {verdict}", ""]
    raised = findings(report)
    width = max((len(finding.id) for finding in raised), default=0)
    for finding in raised:
        name = click.style(terminal_text(finding.id).ljust(width), bold=True)
        lines.append(f"{status_word(finding.status)}  {name}  {finding.value:>6}  {finding.thresholds}")
        lines.append(wrapped(finding.reason, 6))
    if raised:
        lines.append("")
    lines += [wrapped(f"{baseline.name}: {baseline.summary}") for baseline in baselines(report)]
    if files:
        lines.append(_wrote(files))
    if next_command:
        lines.append(f"Next: {terminal_text(next_command)}")
    click.echo("\n".join(lines).rstrip())


def print_task(report: Report, reused: bool) -> None:
    """One task of a suite, in a line."""
    raised = [f"{finding.id} {finding.value}" for finding in findings(report)]
    line = digest.task_name(report) + " (unchanged)" * reused
    if raised:
        line += f": {raised[0]}" + f" and {len(raised) - 1} more" * (len(raised) > 1)
    _print_above_spinner(report["verdict"]["status"], line, sys.stdout)


def print_broken_task(name: str, cause: str) -> None:
    _print_above_spinner(digest.ERROR, f"{name}: {cause}", sys.stderr)


def _print_above_spinner(status: str, text: str, stream: TextIO) -> None:
    """Rich swaps the streams in `sys` while it draws; left to itself, click would write past them."""
    click.echo(status_word(status) + wrapped(text, 7)[len(status) :], file=stream)


def print_suite_summary(status: str, headline: str, copies: Sequence[Sequence[str]], files: Sequence[Path]) -> None:
    lines = ["", f"{status_word(status)}  {headline}"]
    if copies:
        lines.append("Most copies between tasks:")
    for task, other, share, _ in copies[:_COPIES_SHOWN]:
        lines.append(wrapped(f"{share:>6} of the test items of {task} are in train or dev of {other}", 2))
    click.echo("\n".join([*lines, _wrote(files)]))


def _wrote(files: Sequence[Path]) -> str:
    return wrapped(f"Wrote {', '.join(map(str, files))}")
