"""The nearest-training lookup.

Each test item gets the majority label of its best partners in train and dev: those that hold most of its 21-mers, at
least two (`min_shared`). Without one, it gets the label of its best homologous hit, then of an item that overlaps its
coordinates, from v3.0 then of the nearest within 10 kb, and else the majority class. For regression the partners' mean
is scored by Pearson's r.

Why it matters: it is the score of pure memory. This entry informs and never changes the verdict; `overlap.lookup`
judges it.

What to do: put it in the results table, as a row that a model must beat.
"""

import numpy as np

from seqleak.checks._links import held_out
from seqleak.core.findings import INFO, Finding, Levels, Rule, Skip
from seqleak.core.kinds import NEAR, OVERLAP_KINDS
from seqleak.core.thresholds import COUNT, LINK_CRITERION, SCORE
from seqleak.engine.workspace import Workspace
from seqleak.items.sample import rule_sample
from seqleak.links.table import links
from seqleak.rules.lookup import sampled_lookup
from seqleak.rules.scoring import can_score, default_answer, score_rule

SINCE = "v1.2.1"
UNIT = SCORE
THRESHOLDS = {"min_shared": COUNT(LINK_CRITERION)}
LINKS = OVERLAP_KINDS
IS_LOOKUP = True


def run(workspace: Workspace, levels: Levels) -> Finding:
    across = held_out(workspace, sequences=not workspace.task.has_coords)
    if not can_score(workspace):
        raise Skip("The lookup is scored on test items with one class or one value each, and there are none.")
    sample, nearest = rule_sample(workspace), sampled_lookup(workspace, across)
    covered = nearest.covered[sample.test]
    predicted = np.where(covered, nearest.answer[sample.test], default_answer(workspace))
    score = np.where(covered, np.where(predicted == 1, 1, -1) * (1 + nearest.similarity[sample.test]), 0)
    rule = Rule("lookup", predicted, score, covered=covered)
    where_near = Rule(
        "lookup_if_near", predicted, score, covered=covered & sample.has(links(workspace, across, NEAR))[sample.test]
    )
    scores = {**score_rule(workspace, rule), "n_with_partner": int(covered.sum())}
    return Finding(
        status=INFO,
        reason=f"Copying the label of the nearest training item scores {scores['metric']} {scores['value']:.3f}; "
        f"{covered.sum():,} of {len(covered):,} test items have such a partner.",
        statistic=f"test {scores['metric']} of the nearest-training lookup",
        value=scores["value"],
        ci=scores["ci"],
        n=len(covered),
        evidence=scores,
        rules=(rule, where_near),
        unit=scores["metric"],
    )
