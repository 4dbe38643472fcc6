"""The best that any rule without a model does on the test split."""

from typing import Any

import numpy as np

from seqleak.core.findings import Rule
from seqleak.engine.workspace import Workspace
from seqleak.rules.scoring import can_score, labelled_answers, metric_value, score_rule, task_metric
from seqleak.stats.scores import ranks


def best_rule(workspace: Workspace, rules: list[Rule]) -> dict[str, Any] | None:
    """The report's `best_rule`, or None when there is no rule or no label to score one by."""
    if not rules or not can_score(workspace):
        return None
    candidates = list(rules)
    if shortcuts := [rule for rule in rules if rule.cv is not None]:
        backing = max(shortcuts, key=lambda rule: (rule.cv, rule.name))
        candidates += [_backed(rule, backing) for rule in rules if rule.covered is not None and rule.covered.any()]
    metric = task_metric(workspace)
    values = {rule.name: metric_value(metric, *labelled_answers(workspace, rule)) for rule in candidates}
    # Of equally good rules, the one with the shortest name is the simplest.
    candidates.sort(key=lambda rule: (-values[rule.name], len(rule.name), rule.name))
    scores = score_rule(workspace, candidates[0])
    return {
        "family": candidates[0].name,
        **{key: scores[key] for key in ("metric", "value", "ci", "chance")},
        "selected_on": "test",
        "all": {rule.name: round(values[rule.name], 4) for rule in candidates},
    }


def _backed(rule: Rule, backing: Rule) -> Rule:
    """The rule where it has an answer of its own, and the shortcut elsewhere."""
    assert rule.covered is not None
    score = None
    if backing.score is not None:
        # The rule's own answers rank above and below everything that the shortcut says.
        score = ranks(backing.score) + rule.covered * np.where(rule.predicted == 1, 1, -1) * len(backing.score)
    predicted = np.where(rule.covered, rule.predicted, backing.predicted)
    return Rule(f"{rule.name}_else:{backing.name.partition(':')[0]}", predicted, score)
