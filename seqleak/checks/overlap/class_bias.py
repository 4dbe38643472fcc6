"""Overlap that sits in one class.

The absolute MCC between a test item's class and whether it has an exact, near or window link to train or dev. Each
class is set against the rest, and the worst counts.

Why it matters: when mostly one class overlaps, "this looks familiar" predicts the label by itself. Dropping the
overlapping items also shifts the class balance.

What to do: resplit with `seqleak clean --mode resplit`, and find out why one class is redundant; often only the
positives were tiled or augmented.
"""

import numpy as np

from seqleak.checks._associations import association_finding, by_class, class_memberships
from seqleak.checks._links import held_out
from seqleak.checks._shares import percent
from seqleak.core.findings import Finding, Levels
from seqleak.core.kinds import COORDS, EXACT, NEAR, OVERLAP_KINDS, WINDOW
from seqleak.core.thresholds import MCC
from seqleak.engine.workspace import Workspace
from seqleak.items.sample import rule_sample
from seqleak.links.table import links
from seqleak.stats.scores import mcc

SINCE = "v2.0"
UNIT = MCC
THRESHOLDS = {"warn": 0.1, "fail": 0.3}
LINKS = OVERLAP_KINDS


def run(workspace: Workspace, levels: Levels) -> Finding:
    across = held_out(workspace, sequences=not workspace.task.has_coords)
    sample = rule_sample(workspace)
    labels, scored = sample.labels, sample.test & sample.labels.known
    memberships = class_memberships(labels, scored)
    flagged = np.any([sample.has(links(workspace, across, kind)) for kind in (EXACT, NEAR, WINDOW, COORDS)], axis=0)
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
