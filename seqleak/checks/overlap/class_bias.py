"""Overlap that sits in one class.

The absolute MCC between a test item's class and whether it has an exact, near or window link to train or dev. Each
class is set against the rest, and the worst counts.

From v3.0 only what composition does not explain counts. The statistic is then the absolute correlation between having
such a link and the smooth model's error, and measurements are examined too.

Why it matters: when mostly one class overlaps, "this looks familiar" predicts the label by itself. Dropping the
overlapping items also shifts the class balance.

What to do: resplit with `seqleak clean --mode resplit`, and find out why one class is redundant; often only the
positives were tiled or augmented.
"""

import numpy as np

from seqleak.checks._associations import association_finding, by_class, class_memberships
from seqleak.checks._links import held_out
from seqleak.checks._shares import percent
from seqleak.core.findings import Finding, Levels, Skip
from seqleak.core.kinds import COORDS, EXACT, NEAR, OVERLAP_KINDS, WINDOW
from seqleak.core.thresholds import CORRELATION, MCC
from seqleak.engine.workspace import Workspace
from seqleak.harm.evidence import sampled_owners
from seqleak.harm.smooth import smooth_model
from seqleak.items.sample import rule_sample
from seqleak.links.crossings import Crossing
from seqleak.links.table import links
from seqleak.stats.scores import mcc, pearson

SINCE = "v2.0"
UNIT = MCC
THRESHOLDS = {"warn": 0.1, "fail": 0.3}
LINKS = OVERLAP_KINDS
FAINT = 0.1


def run(workspace: Workspace, levels: Levels) -> Finding:
    across = held_out(workspace, sequences=not workspace.task.has_coords)
    sample = rule_sample(workspace)
    labels, scored = sample.labels, sample.test & sample.labels.known
    memberships = class_memberships(labels, scored)
    flagged = _overlapping(workspace, across)
    linked = flagged[scored]
    scores = {name: mcc(member(), linked) for name, member in memberships.items()}
    name = max(scores, key=lambda name: (round(abs(scores[name]), 12), scores[name]))
    member = memberships[name]()
    inside, outside = (percent(float(np.mean(linked[side]))) for side in (member, ~member))
    return association_finding(
        workspace,
        levels,
        member,
        linked,
        tried=len(scores),
        statistic="absolute MCC between overlap and the test label",
        reason=f"{inside} of the test items of class {name} overlap train or dev, against {outside} of the others",
        evidence={"class": name, "by_class": by_class(labels, flagged, scored)},
    )


def run_on_residuals(workspace: Workspace, levels: Levels) -> Finding:
    across = held_out(workspace, sequences=not workspace.task.has_coords)
    sample = rule_sample(workspace)
    labels, scored = sample.labels, sample.test & sample.labels.known
    if labels.values is None:
        class_memberships(labels, scored)
    numbers = sampled_owners(workspace, across).filter("known")["item"].to_numpy()
    if not len(numbers := numbers[np.isin(numbers, sample.numbers)]) or not (model := smooth_model(workspace)):
        raise Skip("The test items have no labels.")
    flagged = _overlapping(workspace, across)
    linked = flagged[np.searchsorted(sample.numbers, numbers)]
    residuals = model.residuals(model.truth(numbers), model.predict(numbers))
    strengths = [round(pearson(column, linked), 6) for column in residuals.T]
    column = max(range(len(strengths)), key=lambda one: (abs(strengths[one]), strengths[one]))
    name = model.targets.names[column] if labels.values is None else None
    which = "their measurement" if name is None else f"being of class {name}"
    return association_finding(
        workspace,
        levels,
        residuals[:, column].round(6),
        linked.astype(float),
        tried=len(strengths),
        statistic="absolute correlation between overlap and the smooth model's error",
        reason=f"{percent(linked.mean())} of the test items overlap train or dev, and that says "
        f"{'something' if abs(strengths[column]) >= FAINT else 'little'} about {which} beyond what composition does",
        evidence={"class": name, "by_class": by_class(labels, flagged, scored)},
    )


def _overlapping(workspace: Workspace, across: Crossing) -> np.ndarray:
    """Per item of the rule sample."""
    sample = rule_sample(workspace)
    return np.any([sample.has(links(workspace, across, kind)) for kind in (EXACT, NEAR, WINDOW, COORDS)], axis=0)


REVISIONS = {"v3.0": {"measure": run_on_residuals, "unit": CORRELATION}}
