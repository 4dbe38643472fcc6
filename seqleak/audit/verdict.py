"""From the findings to the verdict: a grade for each aspect of the task, and the flaws behind the findings."""

from collections.abc import Mapping

from seqleak.checks import Check
from seqleak.core.causes import GRADES, Cause
from seqleak.core.findings import FAIL, PASS, SEVERITY, SKIP, WARN, Finding, worst
from seqleak.core.kinds import KINDS
from seqleak.report.schema import BestRule, CauseEntry, Verdict

NAMED_FINDS = 3  # in a title
LEAST_LEFT = 0.2  # or noise would rank high where the smooth model is nearly perfect


def verdict(
    checks: Mapping[str, Check], findings: Mapping[str, Finding], best_rule: BestRule | None, smooth_score: float = 0
) -> Verdict:
    """Links are worth what they add to the `smooth_score`, so they rank by their share of what that leaves to gain."""
    status = worst(PASS, *(finding.status for finding in findings.values()))
    failed, warned = ([name for name, finding in findings.items() if finding.status == level] for level in (FAIL, WARN))
    parts = [f"{verb}: {', '.join(names)}" for verb, names in (("fails", failed), ("warns", warned)) if names]
    raised = {name: findings[name] for name in (*failed, *warned)}
    grouped = _by_cause(checks, raised, best_rule)
    entries = {cause: _entry(cause, own, checks, best_rule) for cause, own in grouped.items()}

    def harm(cause: Cause) -> tuple[int, bool, float, int]:
        worth = entries[cause]["worth"]
        if worth and any(finding.worth == worth for finding in grouped[cause].values()):
            worth /= max(1 - smooth_score, LEAST_LEFT)
        return SEVERITY[entries[cause]["status"]], cause.voids_scores, -1 if worth is None else worth, _depth(cause)[0]

    return {
        "status": status,
        "fail": failed,
        "warn": warned,
        "summary": f"{status} ({'; '.join(parts) or 'no check found a leak'})",
        "grades": {
            grade: _grade(
                [(checks[name], finding) for name, finding in findings.items() if checks[name].grade == grade]
            )
            for grade in GRADES
        },
        "causes": [entries[cause] for cause in sorted(entries, key=harm, reverse=True)],
    }


def _grade(results: list[tuple[Check, Finding]]) -> str:
    """A task has not passed for overlap if no search ran, nor for shortcuts if no rule did."""
    status = worst(SKIP, *(finding.status for _, finding in results))
    searches = {finding.status for check, finding in results if check.leak}
    by_labels = {finding.status for check, finding in results if not (check.cause and check.cause.needs_no_labels)}
    return SKIP if status == PASS and (searches or by_labels) == {SKIP} else status


def _by_cause(
    checks: Mapping[str, Check], raised: Mapping[str, Finding], best_rule: BestRule | None
) -> dict[Cause, dict[str, Finding]]:
    """A cause's own findings come before those of its symptoms."""
    grouped: dict[Cause, dict[str, Finding]] = {}
    for name, finding in raised.items():
        cause = finding.cause or checks[name].cause or Cause(name, checks[name].title)
        grouped.setdefault(cause, {})[name] = finding
    severity = {cause: max(SEVERITY[finding.status] for finding in own.values()) for cause, own in grouped.items()}
    worth = {cause: _worth(own, checks, best_rule) or 0 for cause, own in grouped.items()}

    def explains(cause: Cause, symptom: Cause) -> bool:
        outweighed = cause.explains_weaker_only and worth[symptom] > worth[cause]
        return severity[symptom] <= severity[cause] and not outweighed

    for cause in sorted(grouped, key=_depth, reverse=True):
        for symptom in cause.explains:
            if cause in grouped and symptom in grouped and explains(cause, symptom):
                grouped[cause] |= grouped.pop(symptom)
    return grouped


def _depth(cause: Cause) -> tuple[int, bool, str]:
    """Of two causes that explain one symptom, the deeper one takes it."""
    return max((1 + _depth(symptom)[0] for symptom in cause.explains), default=0), cause.voids_scores, cause.id


def _entry(
    cause: Cause, findings: Mapping[str, Finding], checks: Mapping[str, Check], best_rule: BestRule | None
) -> CauseEntry:
    status = worst(*(finding.status for finding in findings.values()))
    leading = [checks[name] for name, finding in findings.items() if finding.status == status]
    finds = [check.finds for check in sorted(leading, key=_strength) if check.finds and check.cause == cause]
    return {
        "id": cause.id,
        "title": f"{cause.title}: {', '.join(finds[:NAMED_FINDS])}" if finds else cause.title,
        "status": status,
        "checks": list(findings),
        "worth": _worth(findings, checks, best_rule),
    }


def _strength(check: Check) -> int:
    """A rule, as on one sequence of a pair, accounts for the links and so comes first. They follow, strongest first."""
    if not check.links:
        return -1
    return KINDS.index(check.leak) if check.leak else len(KINDS)


def _worth(findings: Mapping[str, Finding], checks: Mapping[str, Check], best_rule: BestRule | None) -> float | None:
    """A worth is a test score, so that of the links of dev counts only where no find in test has one."""
    measured = {name: finding.worth for name, finding in findings.items() if finding.worth is not None}
    worths = [worth for name, worth in measured.items() if checks[name].finds] or list(measured.values())
    if best_rule:
        scores = (best_rule["all"][rule.name] for one in findings.values() for rule in one.rules)
        gains = [(score or 0) - (best_rule["chance"] or 0) for score in scores]
        worths += [gain for gain in gains if gain > 0]
    return max(worths, default=None)
