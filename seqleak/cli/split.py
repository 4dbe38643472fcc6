"""seqleak split"""

from typing import Any

import click

from seqleak.cleaning.plan import Plan
from seqleak.cli.clean_options import clean_options, folds_option, steering_options, write_split
from seqleak.cli.input_options import ManyValuesCommand


@click.command("split", cls=ManyValuesCommand, common="--test-chroms --group-col --strict --seed")
@click.argument("paths", metavar="PATH[@LABEL]...", nargs=-1)
@click.option("--fractions", metavar="TRAIN,DEV,TEST", help="Sizes of the splits.  [default: 0.8,0.1,0.1]")
@folds_option
@steering_options
@clean_options
def command(paths: tuple[str, ...], **options: Any) -> int:
    """Make a first split, or folds, that no link between items crosses.

    \b
    seqleak split pos.fa@1 neg.fa@0 --out-dir task/
    seqleak split data.csv --k-folds 5 --out-dir folds/
    """
    return write_split(paths, Plan.take_first, True, options)
