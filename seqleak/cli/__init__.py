"""The command line: one file per command, and the one place where errors become exit statuses."""

import gc
import logging
import os
import signal
import sys
import warnings
from functools import cache
from importlib import import_module
from types import FrameType
from typing import Any, NoReturn

import click

from seqleak import __version__
from seqleak.core.errors import SeqleakError, SeqleakWarning

COMMANDS = ("audit", "clean", "split", "negatives", "suite", "card", "sql", "explain", "baseline", "impact", "row-zero")
INTERRUPTED = 130


class _Commands(click.Group):
    """Finds each command as `command` in the file of its name. Those files import the library only when they run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name.replace('-', '_')}").command if cmd_name in COMMANDS else None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(__version__, message="seqleak %(version)s")
def seqleak() -> None:
    """Find and remove the leaks in DNA sequence benchmarks."""


def _interrupt(number: int, frame: FrameType | None) -> None:
    for name in (signal.SIGINT, signal.SIGTERM):  # a second signal must not cut the clean-up short
        signal.signal(name, signal.SIG_IGN)
    raise KeyboardInterrupt


@cache  # each message once, though a command may run several audits
def _say(message: str) -> None:
    visible = "".join(letter if letter.isprintable() or letter == "\n" else repr(letter)[1:-1] for letter in message)
    click.echo(f"seqleak: {visible}", err=True)


def _fail(message: str, status: int) -> NoReturn:
    _say(message)
    sys.exit(status)


def _show_warnings_plainly() -> None:
    """Print our own warnings as one line each, whatever PYTHONWARNINGS says. Other libraries' stay as they are."""
    show_others = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *where: Any, **more: Any) -> None:
        if issubclass(category, SeqleakWarning):
            _say(f"warning: {message}")
        else:
            show_others(message, category, *where, **more)

    warnings.showwarning = show
    warnings.simplefilter("always", SeqleakWarning)


def main() -> NoReturn:
    for name in (signal.SIGINT, signal.SIGTERM):
        signal.signal(name, _interrupt)
    logging.disable(logging.ERROR)  # Dask logs tracebacks of the failures that are reported below
    _show_warnings_plainly()
    gc.set_threshold(100_000)  # at the usual 700 objects, collecting takes a twelfth of a small audit
    try:
        sys.exit(seqleak.main(prog_name="seqleak", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(2)
    except (click.Abort, KeyboardInterrupt):
        _say("interrupted.")
        sys.stdout.flush()
        os._exit(INTERRUPTED)  # scratch and drafts are gone by now, and Python would wait for running tasks
    except SeqleakError as error:
        _fail(str(error), error.exit_status)
    except MemoryError:
        _fail("the run could not finish: out of memory.", 3)
    except OSError as error:
        _fail(f"the run could not finish: {error}", 3)


def posbench() -> NoReturn:
    click.echo("posbench is now called seqleak; running seqleak.", err=True)
    main()
