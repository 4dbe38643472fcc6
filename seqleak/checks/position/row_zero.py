"""Labels that follow from gene position.

The AUROC of row zero on the task folder of --task-dir: a spline logistic regression that sees only strand, spacing and
gene order, scored on items that it was not fitted on.

Why it matters: strand and spacing predict most operon labels and many interaction labels, so a model can lead such a
benchmark without reading any sequence.

What to do: publish row zero above the models, with each model's AUROC at a fixed position and its gain over position.
`seqleak row-zero` prints that table.
"""

from seqleak.core.findings import Finding, Levels, Skip
from seqleak.core.thresholds import AUROC
from seqleak.engine.workspace import Workspace

SINCE = "v1.2.1"
UNIT = AUROC
THRESHOLDS = {"warn": 0.6, "fail": 0.75}


def run(workspace: Workspace, levels: Levels) -> Finding:
    if workspace.task.task_dir is None:
        raise Skip("No gene-position task folder was given: name one with --task-dir.")
    from seqleak.checks.position._judging import auroc_tallies, histogram_by_label, judge_tallies
    from seqleak.position.options import Options
    from seqleak.position.scratch import scratch_on_disk
    from seqleak.position.sources import Request, read_folder

    task, settings, request, columns = workspace.task, workspace.settings, Request(), None
    if task.sources[0].table.path == workspace.task.task_dir / "items.parquet":  # then the flags speak of the folder
        roles, columns = task.sources[0].roles, task.distance_columns or None
        request = Request(task.where, label=roles.label, group=roles.group, split=roles.split or "none")
    options = Options(position_columns=columns, seed=settings.seed, n_boot=settings.n_boot, threads=settings.threads)
    with scratch_on_disk(settings.threads, settings.memory_limit, settings.workdir) as scratch:
        study = read_folder(workspace.task.task_dir, (), options, request, scratch).study()
        tallies = study.genomes.tallies(auroc_tallies, study.position, study.fold)
        plot = histogram_by_label("probability of label 1, from position", study.position, study.genomes.positive)
    census, cross_validated = study.genomes.census, study.training.folds > 1
    judgement = judge_tallies(census, tallies, levels, cross_validated=cross_validated, guarded=settings.v2)
    return Finding(
        judgement.status,
        f"Gene position alone predicts the label with an AUROC of {judgement.auroc.estimate:.3f}{judgement.caveat}.",
        statistic="AUROC of row zero",
        value=judgement.auroc.estimate,
        ci=judgement.ci,
        n=len(census),
        evidence={
            "spec": study.training.design.name,
            "folds": study.folds_name,
            "n_genomes": judgement.auroc.info["n_valid_groups"],
            "p_value": judgement.p_value,
            "plot": plot,
        },
    )
