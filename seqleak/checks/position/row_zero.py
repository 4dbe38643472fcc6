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
    from seqleak.checks.position._judging import histogram, judge
    from seqleak.position.sources import Request, read_folder
    from seqleak.position.study import Options

    task, settings, request, columns = workspace.task, workspace.settings, Request(), None
    if task.sources[0].table.path == workspace.task.task_dir / "items.parquet":  # then the flags speak of the folder
        roles, columns = task.sources[0].roles, task.distance_columns or None
        request = Request(task.where, label=roles.label, group=roles.group, split=roles.split or "none")
    options = Options(position_columns=columns, seed=settings.seed, n_boot=settings.n_boot, threads=settings.threads)
    study = read_folder(workspace.task.task_dir, (), options, request).study()
    sample, cross_validated = study.sample, study.folds.count > 1
    found = judge(sample, study.position, study.fold, levels, cross_validated=cross_validated, guarded=settings.v2)
    classes = {"0": ~sample.positive, "1": sample.positive}
    return Finding(
        found.status,
        f"Gene position alone predicts the label with an AUROC of {found.auroc.estimate:.3f}{found.caveat}.",
        statistic="AUROC of row zero",
        value=found.auroc.estimate,
        ci=found.ci,
        n=len(sample),
        evidence={
            "spec": study.design.name,
            "folds": study.folds.name,
            "n_genomes": found.auroc.info["n_valid_groups"],
            "p_value": found.p_value,
            "plot": histogram("probability of label 1, from position", study.position, classes),
        },
    )
