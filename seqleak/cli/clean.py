"""seqleak clean"""

from typing import Any

import click

from seqleak.cleaning.plan import BALANCES, CHOICES, Plan
from seqleak.cli.clean_options import clean_options, steering_options, write_split
from seqleak.cli.input_options import ManyValuesCommand


@click.command("clean", cls=ManyValuesCommand, common="--drop-from --drop-bridges --strict")
@click.argument("path", required=False)
@click.option(
    "--mode",
    type=click.Choice(CHOICES["mode"]),
    help="filter drops linked items; resplit assigns whole groups anew.  [default: filter]",
)
@click.option("--fractions", metavar="TRAIN,DEV,TEST", help="Sizes for resplit.  [default: those of the input]")
@click.option(
    "--balance",
    metavar="WORD[,WORD]",
    multiple=True,
    help=f"Also drop items until the classes match in some of {', '.join(BALANCES)}.",
)
@steering_options
@clean_options
def command(path: str | None, **options: Any) -> int:
    """Write a task's splits without the leaks between them. PATH is a file or a task folder.

    \b
    seqleak clean my_task/ --out-dir cleaned/
    seqleak clean my_task/ --mode resplit --out-dir cleaned/
    """
    options["balance"] = options["balance"] or None
    return write_split(() if path is None else (path,), Plan.take, False, options)
