"""The flags that say what to read, shared by every command that takes a task."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from seqleak.cli.help import GroupedCommand

Function = TypeVar("Function", bound=Callable[..., Any])

_FILE_FLAGS = {
    "--data": "Files or folders that say the split themselves. PATH@LABEL labels a whole file.",
    "--train": "Training files.",
    "--dev": "Validation files.",
    "--test": "Test files.",
}
_OTHER_FLAGS = {
    "--format": ("NAME", "auto, csv, tsv, list, parquet, arrow, jsonl, xlsx, bed, vcf, fasta, fastq, npy or hdf5."),
    "--alphabet": ("ACGT", "The order of the channels of one-hot arrays."),
    "--seq-col": ("COL[,COL]", "Sequence column; several for items of several sequences; none to cut from --genome."),
    "--label-col": ("COL[,COL]", "Label columns, or a pattern such as 'track_*'; file for file names; or none."),
    "--labels": ("SPLIT=FILE[,...]", "Files of labels, text or .npy, with one row for each item of the split."),
    "--split-col": ("COL", "Column that holds train, dev and test, or the folds."),
    "--test-split": ("FOLD[,FOLD]", "The folds that are the test set; the rest is train."),
    "--dev-split": ("FOLD[,FOLD]", "The folds that are the validation set."),
    "--id-col": ("COL", "Id column, or none."),
    "--coords": ("auto|none|FILE", "Where coordinates come from. FILE has id, chrom, start and end."),
    "--flank": ("N", "Bases that the model reads on each side of an interval."),
    "--window": ("N", "Bases that the model reads about an interval's centre, a peak's summit or a variant."),
    "--assembly-col": ("COL", "Column that tells species or assemblies apart, or none."),
    "--distance-cols": ("COL[,COL]", "Numeric position fields, such as the distance to a TSS."),
    "--group-col": ("COL", "Column that groups items, such as genome, chromosome or donor."),
    "--anchor-col": ("COL", "Column with the 0-based position of the site in each sequence."),
    "--task-dir": ("DIR", "Gene-pair task folder with items.parquet."),
    "--task-name": ("NAME", "Name in reports; by default that of the file or folder."),
    "--task-type": ("TYPE", "auto, classification, multilabel or regression."),
    "--where": ("SQL", "Keep the rows that meet a condition, such as \"task = 'H3'\"."),
}


def input_options(function: Function) -> Function:
    """Add the input flags to a command, which should be a `ManyValuesCommand`."""
    for name, (metavar, text) in reversed(_OTHER_FLAGS.items()):
        function = click.option(name, metavar=metavar, help=text)(function)
    for name, text in reversed(_FILE_FLAGS.items()):
        function = click.option(name, metavar="FILE...", multiple=True, help=text)(function)
    return function


class ManyValuesCommand(GroupedCommand):
    """Reads `--train a b` as `--train a --train b`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelled_out: list[str] = []
        open_flag = None
        for place, word in enumerate(args):
            if word == "--":
                spelled_out += args[place:]
                break
            if word.startswith("-"):
                name = word.partition("=")[0]
                open_flag = name if name in _FILE_FLAGS else None
            elif open_flag and args[place - 1] != open_flag:
                spelled_out.append(open_flag)
            spelled_out.append(word)
        return super().parse_args(ctx, spelled_out)


def pop_input_options(options: dict[str, Any]) -> dict[str, Any]:
    """Take the input flags that were given out of a command's options, as keywords for `load_task`.

    The genome is also a setting of the audit, so it is copied and stays.
    """
    names = [name.removeprefix("--").replace("-", "_") for name in (*_FILE_FLAGS, *_OTHER_FLAGS)]
    given = {name: options.pop(name, None) for name in names}
    given |= {name: options.get(name) for name in ("genome", "genome_registry")}
    return {name: value for name, value in given.items() if value not in (None, ())}
