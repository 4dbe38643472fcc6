"""The finding of a check that fits a rule on train and scores it on test."""

import heapq
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from seqleak.core.findings import FAIL, PASS, SEVERITY, THIS_CHECK, WARN, Finding, Levels, Rule, grade, mildest
from seqleak.core.settings import TEST
from seqleak.core.thresholds import CORRELATION
from seqleak.engine.workspace import Workspace
from seqleak.items.table import items
from seqleak.rules import measures
from seqleak.rules.fits import Fit
from seqleak.rules.measures import Measured
from seqleak.rules.one_feature import fit_features, screen_features
from seqleak.rules.problems import Problem, Screen, problems
from seqleak.rules.scoring import chance_value, metric_value, task_metric
from seqleak.rules.targets import target_names
from seqleak.stats.chance import ALPHA

_TESTED_LABELS = 16  # of a multi-label task, those with the best cross-validated rules
_OWN_TO_TEST = 0.1  # a rule within test that gains less over that from train is the same rule, with other luck


@dataclass(frozen=True)
class Method:
    """How one check fits its rules and judges them."""

    subject: str  # completes "test MCC of ..."
    learn: Callable[[Problem], list[Fit]]  # the candidates; none when the training items all look alike
    nothing: str = ""  # the reason in that case
    regression: Callable[[np.ndarray, Any], Measured] | None = None  # without it, regression tasks are skipped
    gated: bool = True  # whether a level counts only when cross-validation reaches it too
    unsigned: bool = False  # whether a rule that is reliably wrong counts too
    auroc_limit: Callable[[Problem], str] = lambda problem: FAIL  # the worst status that the AUROC may give
    screen: Screen | None = None  # picks among very many labels
    features: Collection[np.ndarray] | None = None  # with these, each of several targets is judged too
    beside_train: bool = False  # whether to leave train aside, and cross-validate within the test items


@dataclass(frozen=True)
class Verdict:
    status: str
    note: str = ""  # why the status is not the one that the value reaches
    p: float | None = None


@dataclass(frozen=True)
class Outcome:
    fit: Fit
    candidates: dict[str, float]  # the cross-validated score of each
    measured: Measured
    auroc: Measured | None
    verdict: Verdict
    decided_by: str


def feature_finding(
    workspace: Workspace,
    levels: Levels,
    features: Mapping[str, np.ndarray],
    meanings: Mapping[str, str] | None = None,
    nothing: str = "The feature is the same for all training items, so it says nothing about the label.",
) -> Finding:
    """Judge the best rule on one of some features, each a finite number per item.

    `meanings` puts each feature into words that complete "when the ... is above 0.5". Raises Skip without labels.
    From rule set v3.0, a rule that holds only within test counts too.
    """
    method = Method(
        "the best one-feature rule",
        lambda problem: fit_features(problem, features, meanings or {}),
        nothing,
        regression=measures.measure_spearman if workspace.settings.v2 else None,
        screen=lambda train: screen_features(workspace, train, features),
        features=features.values(),
    )
    finding = rule_finding(workspace, levels, method)
    if not workspace.settings.since("v3.0") or items(workspace).within_test or finding.status == grade(1, levels):
        return finding
    within = rule_finding(workspace, levels, replace(method, beside_train=True))
    on_train = finding.evidence.get("cv_mcc", finding.evidence.get("cv_correlation", 0))
    gain = (within.value or 0) - min(finding.value or 0, on_train)
    if SEVERITY[within.status] <= SEVERITY[finding.status] or gain < _OWN_TO_TEST:
        return finding
    from_train = (
        f"Fitted on train, the best rule gives {_shown(finding.value or 0)} on test and {_shown(on_train)} on train."
    )
    return replace(
        within,
        reason=f"{within.reason} {from_train}",
        evidence=within.evidence | {"value_from_train": finding.value},
        rules=finding.rules,  # the best rule is one that a model could learn
    )


def rule_finding(workspace: Workspace, levels: Levels, method: Method) -> Finding:
    task_items = items(workspace)
    tries = len(task_items.labels.classes) if task_items.labels.kind == "multilabel" else 1
    tries += 0 if method.features is None else len(target_names(workspace))
    posed = problems(workspace, method.regression is not None, method.screen, method.features, method.beside_train)
    options = filter(None, map(method.learn, posed))
    chosen = (_select(fits, levels, method) for fits in options)
    if method.gated and not (task_items.within_test or method.beside_train):
        chosen = (
            option for option in heapq.nlargest(_TESTED_LABELS, chosen, lambda option: _promise(option[0], levels))
        )
        tries = min(tries, _TESTED_LABELS)
    outcomes = [_judge(fit, candidates, levels, method, tries) for fit, candidates in chosen]
    worst = max(outcomes, key=lambda one: (SEVERITY[one.verdict.status], one.measured.value), default=None)
    if worst is not None:
        rules = tuple(_rule(one, method) for one in outcomes if one.fit.problem.label is None)
        return replace(_finding(worst, method), rules=rules)
    name, unit = ("correlation", CORRELATION.name) if task_items.labels.kind == "regression" else ("MCC", None)
    n = task_items.count(split=TEST, known=True)
    return Finding(PASS, method.nothing, f"test {name} of {method.subject}", 0.0, (0.0, 0.0), n, unit=unit)


def _select(fits: list[Fit], levels: Levels, method: Method) -> tuple[Fit, dict[str, float]]:
    if not method.gated:
        return fits[0], {}
    return max(fits, key=lambda fit: _promise(fit, levels)), {fit.name: fit.cv for fit in fits}


def _promise(fit: Fit, levels: Levels) -> tuple[int, float]:
    """The worst status that cross-validation allows, then the cross-validated score."""
    reach = max(fit.cv, 2 * fit.cv_auroc - 1) if _imbalanced(fit.problem, levels) else fit.cv
    return SEVERITY[grade(reach, levels)], fit.cv


def _imbalanced(problem: Problem, levels: Levels) -> bool:
    return (
        problem.binary and problem.class_sizes.min() < levels.get("auroc_max_minority", 0) * problem.class_sizes.sum()
    )


def _judge(fit: Fit, candidates: dict[str, float], levels: Levels, method: Method, tries: int) -> Outcome:
    problem = fit.problem
    truth, answers = problem.test_truth, fit.test.of(problem.scored)
    # Within one split, whatever a fold has too much of the other folds lack, so there being wrong means nothing.
    unsigned = method.unsigned and not problem.within_test
    if problem.regression:
        assert method.regression is not None
        measured = method.regression(truth, answers)
    else:
        measured = measures.measure_mcc(truth, answers, problem.workspace.settings, unsigned)
    tries *= max(len(candidates), 1) if problem.within_test else 1
    gated = method.gated and not problem.within_test
    verdict = _verdict(problem, levels, measured, measured.value, fit.cv if gated else None, tries)
    auroc, decided_by = measures.measure_auroc(truth, answers, unsigned) if problem.binary else None, "mcc"
    if problem.regression:
        decided_by = "correlation"
    if auroc is not None and verdict.status != FAIL and _imbalanced(problem, levels):
        other = _verdict(problem, levels, auroc, 2 * auroc.value - 1, 2 * fit.cv_auroc - 1 if gated else None, tries)
        status = other.status if other.status != FAIL else mildest(FAIL, method.auroc_limit(problem))
        if SEVERITY[status] > SEVERITY[verdict.status]:
            note = f"one class is rare, so its AUROC of {auroc.value:.2f} decides"
            note += "" if status == other.status else ", which only warns unless construction.unmatched_site fails"
            verdict, decided_by = Verdict(status, note, other.p), "auroc"
    if verdict.status == WARN and (why := _beats_published(fit, levels)):
        verdict, decided_by = Verdict(FAIL, why, verdict.p), "published_best"
    return Outcome(fit, candidates, measured, auroc, verdict, decided_by)


def _verdict(
    problem: Problem, levels: Levels, measured: Measured, reach: float, cv: float | None, tries: int
) -> Verdict:
    """The level that a statistic reaches, held back by cross-validation and by the chance guard."""
    status, note = grade(reach, levels), ""
    if cv is not None and SEVERITY[grade(cv, levels)] < SEVERITY[status]:
        status = grade(cv, levels)
        note = f"that {'passes' if status == PASS else 'only warns'}, because the score stays lower on train"
    if status == PASS or not problem.workspace.settings.v2:
        return Verdict(status, note)
    p = measured.p()
    if problem.within_test:
        p **= 0.5  # folds learn from each other, which can double the variance of a score under chance
    if (p := min(1.0, p * tries)) >= ALPHA:
        return Verdict(PASS, f"that passes, because with so few items chance could explain it (p = {p:.2g})", p)
    return Verdict(status, note, p)


def _beats_published(fit: Fit, levels: Levels) -> str | None:
    """Why a rule fails for coming close to the best published score, if it does."""
    problem = fit.problem
    published, metric = problem.workspace.settings.published_best, task_metric(problem.workspace)
    if published is None or "relative_fail" not in levels or levels["fail"] is None:
        return None
    predicted, score = fit.test.of(problem.scored)
    value = metric_value(metric, problem.test_truth, predicted, score)
    chance = chance_value(metric, problem.test_truth, 0 if problem.regression else int(problem.class_sizes.argmax()))
    if published <= chance or (share := (value - chance) / (published - chance)) < levels["relative_fail"]:
        return None
    return f"that fails, because it is {share:.0%} of the way from chance to the published {metric} of {published:g}"


def _finding(outcome: Outcome, method: Method) -> Finding:
    fit, measured, verdict = outcome.fit, outcome.measured, outcome.verdict
    problem = fit.problem
    article = "an" if measured.name.startswith("a") else "a"
    reason = f"{fit.model.describe()} gives {article} {measured.name} of {_shown(measured.value)}"
    if problem.label is not None:
        reason += f" for the label {problem.label}"
    if problem.within_test:
        reason += ", cross-validated within the test items"
    elif method.gated:
        reason += f" ({_shown(fit.cv)} {'on train' if problem.regression else 'in cross-validation'})"
    evidence = {
        "label": problem.label,
        "cv_correlation" if problem.regression else "cv_mcc": fit.cv if method.gated else None,
        "cv_auroc": fit.cv_auroc if method.gated and problem.binary else None,
        "test_auroc": outcome.auroc and outcome.auroc.value,
        "status_from": outcome.decided_by,
        "p": verdict.p,
        "within_test": problem.within_test,
        "features": {name: {"cv": score} for name, score in outcome.candidates.items()} or None,
        **fit.model.evidence(fit),
    }
    return Finding(
        status=verdict.status,
        reason="; ".join(filter(None, [reason, verdict.note])) + ".",
        statistic=f"{measured.name} of {method.subject}",
        value=measured.value,
        ci=measured.interval(),
        n=len(problem.test_truth),
        evidence={key: value for key, value in evidence.items() if value is not None},
        unit=CORRELATION.name if problem.regression else None,
    )


def _shown(value: float) -> str:
    return f"{value:z.2f}"


def _rule(outcome: Outcome, method: Method) -> Rule:
    fit = outcome.fit
    problem, (predicted, score) = fit.problem, fit.test
    reversible = method.unsigned and problem.binary and not problem.within_test
    if reversible and score is not None and metric_value("mcc", problem.test_truth, predicted[problem.scored]) < 0:
        predicted, score = 1 - predicted, -score
    name = f"{THIS_CHECK}:{fit.name}"
    return Rule(name, predicted, score if problem.binary else None, fit.cv if method.gated else None)
