"""A rule from train is reliably wrong on test.

Fits rules on length, composition, 4-mers and fixed sites to a sample of train. For every two classes it asks whether a
rule that tells them apart in cross-validation does so the other way round on test. The value is the test MCC of the
worst such rule, without its minus sign, on those two classes. It counts when cross-validation reaches the level too and
chance explains neither score. If a better rule from train is right on test, the check only warns.

Each label of a multi-label task stands against the rest. Measurements are cut into a low and a high half in each split.
Labels that none of these rules predicts can be flipped without being found.

Why it matters: The better a model learns train, the worse it scores. Usually the classes were numbered separately for
each file, or a sign was changed.

What to do: Compare a few items of each class in both splits, and renumber one split. If test goes against a shortcut
on purpose, say so beside the scores.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from seqleak.core import causes
from seqleak.core.findings import PASS, SEVERITY, WARN, Finding, Levels, Skip, grade, mildest
from seqleak.core.thresholds import LEVELS, MCC
from seqleak.engine.workspace import Workspace
from seqleak.items.table import sequence_items
from seqleak.rules.reversals import Trial, trials
from seqleak.stats.chance import ALPHA, mcc_p
from seqleak.stats.scores import bootstrap

SINCE = "v3.0"
CAUSE = causes.FLIPPED_LABELS
UNIT = MCC
THRESHOLDS = {"warn": None, "fail": 0.1}
USES_FEATURES = True
HEADLINE = "the test labels run the other way from train's"
STATISTIC = "test MCC, without its minus sign, of a rule from train that is wrong on test"


class _Reversal(NamedTuple):
    status: str
    value: float
    p: float
    trial: Trial
    pair: tuple[int, int]
    better: Trial | None  # a rule that is better on train, and right on test


def run(workspace: Workspace, levels: Levels) -> Finding:
    if sequence_items(workspace).within_test:
        raise Skip("It takes training items with different labels.")
    by_label = trials(workspace)
    # For two classes, both entries of a table say the same.
    tries = sum(max(len(trial.classes) * (len(trial.classes) - 1), 2) // 2 for some in by_label for trial in some)
    found = [reversal for some in by_label for reversal in _reversals(some, levels, tries)]
    if not found:
        reason = "No rule that works on train is reliably wrong on test."
        return Finding(PASS, reason, STATISTIC, 0.0, n=len(by_label[0][0].test))
    worst = max(found, key=lambda reversal: (SEVERITY[reversal.status], reversal.value))
    return _finding(workspace, worst, levels)


def _reversals(rules: list[Trial], levels: Levels, tries: int) -> Iterator[_Reversal]:
    """Of each rule that has one, the pair of classes that it gets wrong most surely."""
    least = min((levels[name] for name in LEVELS if levels[name] is not None), default=1)
    for trial in rules:
        pairs = np.argwhere((-trial.on_test >= least) & (trial.on_test < 0))
        chances = {(a, b): mcc_p(truth, ~said) * tries for a, b in pairs for truth, said in [trial.answers(a, b)]}
        # Cross-validation costs most, and so comes last.
        wrong = (pair for pair, p in chances.items() if p < ALPHA)
        sure = [pair for pair in wrong if trial.on_train[pair] >= least and trial.holds_on_train(*pair)]
        if sure:
            pair = min(sure, key=chances.__getitem__)
            value, cv = -trial.on_test[pair], trial.on_train[pair]
            right = [other for other in rules if other.on_test[pair] >= least and other.on_train[pair] > cv]
            better = max(right, key=lambda other: other.on_train[pair], default=None)
            status = grade(min(value, cv), levels)
            yield _Reversal(mildest(status, WARN) if better else status, value, chances[pair], trial, pair, better)


def _finding(workspace: Workspace, reversal: _Reversal, levels: Levels) -> Finding:
    trial, pair, problem = reversal.trial, reversal.pair, reversal.trial.fit.problem
    first, second = (problem.classes[code] for code in trial.classes[list(pair)])
    scope = f" for the label {problem.label}" if problem.label else ""
    scope += "" if problem.binary else f" between the classes {first} and {second}"
    reason = (
        f"{trial.fit.model.describe()} gives an MCC of {trial.on_train[pair]:.2f} in cross-validation on train, "
        f"but {trial.on_test[pair]:.2f} on test{scope}"
    )
    if reversal.better:
        reason += f"; that only warns, because a better rule holds on test ({reversal.better.on_test[pair]:.2f})"
    elif reversal.status != grade(reversal.value, levels):
        reason += "; that only warns, because the score stays lower on train"
    truth, said = (flags.astype(np.int32) for flags in trial.answers(*pair))
    evidence = {
        "rule": trial.fit.name,
        **({"label": problem.label} if problem.label else {}),
        "classes": [first, second],
        "cv_mcc": trial.on_train[pair],
        "p": reversal.p,
    }
    interval = bootstrap(truth, 1 - said, workspace.settings.n_boot, workspace.settings.seed)
    return Finding(reversal.status, reason + ".", STATISTIC, reversal.value, interval, len(truth), evidence)
