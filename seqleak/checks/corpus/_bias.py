"""Whether being in a corpus predicts the label."""

import numpy as np

from seqleak.checks._associations import association_finding, class_memberships
from seqleak.checks._shares import percent
from seqleak.core.findings import Finding, Levels, Skip
from seqleak.engine.selection import Selection
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace
from seqleak.items.sample import rule_sample
from seqleak.items.table import items
from seqleak.stats.scores import mcc


def label_bias(workspace: Workspace, levels: Levels, seen: Table, test: Selection, corpus: str) -> Finding | None:
    """How well being seen predicts the label: each class against the rest, or a measurement. None without labels."""
    sample, numbers = rule_sample(workspace), items(workspace).table.select("item")
    labels = sample.labels
    scored = sample.has(test.rows(workspace.engine, numbers)) & labels.known
    flagged = sample.has(seen)[scored]
    if labels.values is not None and len(flagged) > 3:
        truth, tried, name = labels.values[scored].astype(float), 1, None
    else:
        try:
            memberships = class_memberships(labels, scored)
        except Skip:
            return None
        scores = {name: mcc(member(), flagged) for name, member in memberships.items()}
        name = max(scores, key=lambda name: (round(abs(scores[name]), 12), scores[name]))
        truth, tried = memberships[name](), len(scores)
    reason = f"Being in {corpus} predicts the label"
    if name is not None:
        inside, outside = (percent(float(np.mean(flagged[side]))) for side in (truth, ~truth))
        reason += f": {inside} of class {name} are, against {outside} of the others"
    return association_finding(
        workspace, {"fail": levels["label_fail"]}, truth, flagged, tried=tried, statistic="", reason=reason, evidence={}
    )
