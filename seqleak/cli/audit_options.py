"""The flags that say how to audit, shared by audit, clean, split and suite."""

import os
from collections.abc import Callable
from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeVar

import click

from seqleak.core.findings import SEVERITY
from seqleak.core.settings import CHOICES, Settings, flag

if TYPE_CHECKING:
    from seqleak.inputs import Task

Function = TypeVar("Function", bound=Callable[..., Any])

# Setting -> its type, its placeholder in the help, and what it does.
_SETTINGS: dict[str, tuple[Any, str | None, str]] = {
    "rules": (None, None, "Rule set."),
    "checks": (list, "ID[,ID]", "Run only these checks or families."),
    "skip": (list, "ID[,ID]", "Leave out these checks or families."),
    "thresholds": (str, "FILE", "JSON file that changes thresholds, by check id."),
    "metric": (None, None, "Metric of the baselines; auto is MCC, or Pearson's r for regression."),
    "published_best": (float, "X", "Best published score, in --metric; a shortcut that comes close to it fails."),
    "homology": (None, None, "Search for diverged relatives; auto is builtin."),
    "min_identity": (float, "PERCENT", "Least identity of a homolog's alignment, from 60.  [default: 80]"),
    "min_cover": (float, "SHARE", "Least share of an item in that alignment.  [default: 0.5]"),
    "translate": (None, None, "Search for relatives by protein; auto does where items have long open frames."),
    "unseen": (str, "COLUMN|both", "In pairs, the sequence that must be new to a model; the others may recur."),
    "min_edits": (int, "N", "For variants of one construct: link only items that are fewer than N edits apart."),
    "homology_max_test": (int, "N", "Test items that blast and mmseqs are given."),
    "blast_bin": (str, "DIR", "Folder with blastn and makeblastdb."),
    "mmseqs_bin": (str, "PATH", "The mmseqs program."),
    "genome": (list, "FILE[,FILE]", "Genome FASTA files or registry names, for membership or to cut sequences from."),
    "genome_registry": (str, "FILE", "TSV of genome names and paths; by default $SEQLEAK_GENOME_REGISTRY."),
    "genome_method": (None, None, "How items are looked for in the genome."),
    "minimap2_bin": (str, "PATH", "The minimap2 program."),
    "corpus": (list, "NAME=PATH", "A model's pretraining data: FASTA, Parquet, JSON Lines or BED, or a folder."),
    "supervised": (list, "NAME[,NAME]", "A --corpus that the model was trained on with labels."),
    "ignore_lowercase": (bool, None, "Take soft-masked, lower-case bases as no evidence of a link."),
    "k": (int, "N", "K-mer length of the overlap checks."),
    "sketch_scale": (str, "N|auto", "Index one k-mer in N; by default chosen from the task's size."),
    "max_df": (int, "N", "Most partners that are tried per k-mer."),
    "n_boot": (int, "N", "Bootstrap replicates."),
    "folds": (int, "N", "Cross-validation folds."),
    "seed": (int, "N", "Seed of folds, bootstraps and splits."),
    "examples": (int, "N", "Examples per check."),
    "threads": (int, "N", "Threads; by default all usable cores."),
    "memory_limit": (str, "SIZE", "Memory for the whole process, such as 2GB; by default 60% of the machine's."),
    "workdir": (str, "DIR", "Where scratch files go; by default $TMPDIR."),
    "scheduler": (str, "ADDRESS", "Dask scheduler to run the work on; needs a shared --workdir."),
}


def audit_options(function: Function) -> Function:
    function = click.option("--quiet", is_flag=True, help="Print nothing but errors and warnings.")(function)
    defaults = {field.name: field.default for field in fields(Settings) if type(field.default) in (int, str)}
    for name, (kind, metavar, text) in reversed(_SETTINGS.items()):
        function = click.option(
            flag(name),
            type=click.Choice(CHOICES[name]) if name in CHOICES else str if kind is list else kind,
            multiple=kind is list,
            is_flag=kind is bool,
            metavar=metavar,
            help=f"{text}  [default: {defaults[name]}]" if name in defaults else text,
        )(function)
    text = "Another benchmark to look for copies of."
    return click.option("--reference", multiple=True, metavar="NAME=FILE[,FILE]", help=text)(function)


def fail_on_option(function: Function) -> Function:
    choices, text = click.Choice(["never", "warn", "fail"]), "Exit with status 1 at this verdict or a worse one."
    return click.option("--fail-on", type=choices, default="never", show_default=True, help=text)(function)


def pop_settings(options: dict[str, Any]) -> Settings:
    """Call it before the library is imported: Polars and BLAS size their thread pools as they load."""
    settings = Settings.of(**{name: options.pop(name) for name in _SETTINGS})
    os.environ.update(POLARS_MAX_THREADS=str(settings.threads), OPENBLAS_NUM_THREADS="1")
    return settings


def pop_references(options: dict[str, Any]) -> "list[Task]":
    from seqleak.inputs import load_reference

    return [load_reference(reference) for reference in options.pop("reference")]


def exit_status(verdict: str, fail_on: str) -> int:
    return int(fail_on != "never" and SEVERITY[verdict] >= SEVERITY[fail_on.upper()])
