"""negatives, from a task and a genome to a folder."""

import os
import time
from pathlib import Path
from typing import Any

import polars as pl

from seqleak.audit.files import files_read
from seqleak.audit.run import References, open_workspace
from seqleak.cleaning import run as cleaning
from seqleak.cleaning.folder import MANIFEST, RECORD, check_folder
from seqleak.cleaning.origin import Origin
from seqleak.cleaning.plan import Plan
from seqleak.core.errors import InputError
from seqleak.core.settings import Settings
from seqleak.dna.hashing import combine, mix
from seqleak.engine.steps import Progress
from seqleak.inputs import Task, load_task
from seqleak.inputs.genome import resolve_genomes
from seqleak.inputs.names import listed
from seqleak.repair.drafts import Drafts
from seqleak.repair.drawing import check_memory, draw_negatives
from seqleak.repair.genome import StoredGenome
from seqleak.repair.options import Request
from seqleak.repair.places import allowed_regions, open_regions
from seqleak.repair.positives import Positives
from seqleak.repair.record import Amendment
from seqleak.repair.splitting import keeping_the_split, with_format, with_loci_apart


def negatives(task: Any, out_dir: str | Path, **options: Any) -> dict[str, Any]:
    """Write a task of positives and matched windows of a `genome` to a folder, and return the content of clean.json.

    `task` comes from `load_task`, or is a path or frame to give to it. The options are the flags of `seqleak
    negatives`, such as `positive=1` or `ratio=2`, with `references` and `progress` as for `run_audit`.
    """
    request, plan = Request.take(options), Plan.take_first(options)
    references = options.pop("references", None) or options.pop("reference", None) or ()
    progress = options.pop("progress", None)
    settings = Settings.of(**options)
    if not isinstance(task, Task):
        task = load_task(task, unsplit=True, genome=settings.genome, genome_registry=settings.genome_registry)
    return run(task, out_dir, request, plan, settings, references, progress)


def run(
    task: Task,
    out_dir: str | Path,
    request: Request,
    plan: Plan,
    settings: Settings,
    references: References,
    progress: Progress | None,
) -> dict[str, Any]:
    start = time.perf_counter()
    _check_input(task, plan, settings)
    included, excluded = open_regions(request.include, "--include"), open_regions(request.exclude, "--exclude")
    with open_workspace(task, settings, references, progress) as workspace:
        genomes = resolve_genomes(settings.genome, settings.genome_registry)
        others = [*genomes, *(path for regions in included + excluded for path in regions.paths)]
        read = (*files_read(task, settings, workspace.references.values()), *others)
        check_folder(Path(os.path.abspath(os.path.expanduser(out_dir))), [MANIFEST, RECORD], read)
        positives = Positives.of(workspace, request.positive)
        check_memory(len(positives) * request.ratio, settings)
        keeps_split = positives.rows["split"].n_unique() > 1 and not request.new_split
        if request.drop_from == "train" and not keeps_split:
            raise InputError("--drop-from train needs positives with a split, --test-chroms or --keep.")
        splitting = with_format(keeping_the_split(plan, request) if keeps_split else plan, task)

        workspace.step.show("reading the genome")
        drafts = Drafts(workspace, positives, StoredGenome.copy(workspace.engine, genomes))
        allowed = allowed_regions(drafts.genome, included, excluded)
        drawing = draw_negatives(drafts, allowed, request, plan, keeps_split)
        members = _shuffled(drafts.members(drawing.kept, drawing.negatives), keeps_split, settings.seed)

        draft = drafts.task(members, keeps_split)
        splitting = with_loci_apart(splitting, draft)
        narrowed = splitting.locus_gap if splitting.locus_gap != plan.locus_gap else None
        origin = Origin(read, Amendment(drafts, request, drawing, members, others, narrowed), start, has_modes=False)
        return cleaning.run(draft, out_dir, splitting, settings, workspace.references, progress, origin)


def _check_input(task: Task, plan: Plan, settings: Settings) -> None:
    if not settings.genome:
        raise InputError("Negatives are windows of a genome: give its FASTA file with --genome.")
    if not task.elements:
        raise InputError("The positives have no sequences. Load intervals with their genome: load_task(..., genome=).")
    if plan.test_chroms and not task.has_coords:  # --group-col would place only the positives
        raise InputError(
            "--test-chroms needs positives with coordinates: columns chrom, start and end, ids such as chr1:100-600, "
            "or --coords FILE."
        )
    if len(task.elements) > 1:
        raise InputError(
            f"A negative is one window, and these items have several sequences ({listed(task.elements)}). "
            "Name one with --seq-col."
        )


def _shuffled(members: pl.DataFrame, by_split: bool, seed: int) -> pl.DataFrame:
    """So that the order of the rows says nothing about their labels."""
    keys = mix(combine(members["owner"].to_numpy(), members["address"].fill_null(-1).to_numpy()), seed)
    return members.sort(*["split"] * by_split, pl.Series(keys))
