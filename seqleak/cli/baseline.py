"""seqleak baseline"""

from pathlib import Path
from typing import Any

import click

from seqleak.cli.input_options import ManyValuesCommand, input_options, pop_input_options
from seqleak.cli.named_paths import name_and_path
from seqleak.core.errors import InputError

_SOURCE_FLAGS = {"data", "train", "dev", "test"}


@click.command("baseline", cls=ManyValuesCommand, common="--k")
@click.argument("arguments", metavar="[NAME=]PATH...", nargs=-1)
@click.option("--out-dir", required=True, type=click.Path(path_type=Path), help="Folder for scores and predictions.")
@click.option("--k", default=3, show_default=True, help="Length of the k-mers, from 1 to 10.")
@click.option("--expect", metavar="FILE", help="JSON that states what the data and the results must be.")
@input_options
@click.option("--genome", metavar="FASTA", help="Genome to cut sequences from, for a task of coordinates.")
@click.option("--genome-registry", metavar="FILE", help="TSV of genome names and paths.")
@click.option("--n-boot", type=int, help="Bootstrap draws for the intervals. Default: 1000.")
@click.option("--seed", type=int, help="Seed of the intervals; nothing else depends on it. Default: 0.")
@click.option("--threads", type=int, help="Default: all usable cores.")
@click.option("--workdir", metavar="DIR", help="Where scratch files go.")
def command(arguments: tuple[str, ...], out_dir: Path, **options: Any) -> int:
    """Score naive Bayes on k-mer counts: the floor that a model must beat.

    A task without a split gets a fixed one. The model is also tested under noise and on the other strand.

    \b
    seqleak baseline my_task/ --k 6 --out-dir baseline/
    """
    from seqleak.baseline.run import name_tasks, run_baseline
    from seqleak.baseline.summary import summary
    from seqleak.inputs import load_task
    from seqleak.report.render.terminal import progress

    inputs = pop_input_options(options)
    del options["genome"], options["genome_registry"]
    if not arguments and not inputs.keys() & _SOURCE_FLAGS:
        raise click.UsageError("Give a task: a file or folder, or --train and --test.")
    if len(arguments) > 1 and inputs.keys() & {*_SOURCE_FLAGS, "task_name"}:
        raise InputError("--data, --train, --dev, --test and --task-name describe one task, but several are given.")
    sources: list[tuple[str | None, str | None]] = [*map(name_and_path, arguments)] or [(None, None)]
    with progress() as show:
        tasks = name_tasks((name, load_task(path, unsplit=True, **inputs)) for name, path in sources)
        result = run_baseline(tasks, out_dir, progress=show, **options)
    click.echo(summary(result, out_dir))
    return int(any(result.checks.values()))
