"""Labels that follow from distance.

The test AUROC of a spline logistic regression that sees only the columns of --distance-cols. It is fitted on train, or
cross-validated within the test items when train can teach it nothing. With several classes or labels, each of the 20
commonest is scored against the rest, and the worst counts. All test items are compared with each other, while folds and
bootstrap draws keep the items of a --group-col value or chromosome together where there are enough of these.

Why it matters: where distance to a gene or site predicts the label, a model can score well by estimating that distance,
and a comparison with chance says little about what else it has learnt.

What to do: draw negatives at the same distances as the positives, or publish the distance baseline above the models and
compare them at a fixed distance with `seqleak row-zero`.
"""

from seqleak.core.findings import Finding, Levels, Skip
from seqleak.core.thresholds import AUROC
from seqleak.engine.workspace import Workspace

SINCE = "v1.2.1"
UNIT = AUROC
THRESHOLDS = {"warn": 0.6, "fail": 0.75}


def run(workspace: Workspace, levels: Levels) -> Finding:
    if not workspace.task.distance_columns:
        raise Skip("No position columns were given: name them with --distance-cols.")
    from seqleak.checks.position._distance import measure

    return measure(workspace, levels)
