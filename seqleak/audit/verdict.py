"""From the findings to the verdict: a grade for each aspect of the task, and the flaws behind the findings."""

from collections.abc import Mapping

from seqleak.checks import Check
from seqleak.core.causes import GRADES, Cause
from seqleak.core.findings import FAIL, PASS, SEVERITY, SKIP, WARN, Finding, worst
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
    grouped = _by_cause(checks, raised)
    entries = {cause: _entry(cause, own, checks, best_rule) for cause, own in grouped.items()}

    def harm(cause: Cause) -> tuple[int, bool, float]:
        worth = entries[cause]["worth"]
        if worth and any(finding.worth == worth for finding in grouped[cause].values()):
            worth /= max(1 - smooth_score, LEAST_LEFT)
        return SEVERITY[entries[cause]["status"]], cause.voids_scores, -1 if worth is None else worth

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
    """A test set that was compared with no training data has not passed for overlap."""
    status = worst(SKIP, *(finding.status for _, finding in results))
    searches = {finding.status for check, finding in results if check.leak}
    return SKIP if status == PASS and searches == {SKIP} else status


def _by_cause(checks: Mapping[str, Check], raised: Mapping[str, Finding]) -> dict[Cause, dict[str, Finding]]:
    """A cause's own findings come before those of its symptoms."""
    grouped: dict[Cause, dict[str, Finding]] = {}
    for name, finding in raised.items():
        cause = finding.cause or checks[name].cause or Cause(name, checks[name].title)
        grouped.setdefault(cause, {})[name] = finding
    severity = {cause: max(SEVERITY[finding.status] for finding in own.values()) for cause, own in grouped.items()}
    for cause in sorted(grouped, key=_depth, reverse=True):
        for symptom in cause.explains:
            if cause in grouped and symptom in grouped and severity[symptom] <= severity[cause]:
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
    finds = list(dict.fromkeys(check.finds for check in leading if check.finds and check.cause == cause))[:NAMED_FINDS]
    worths = [finding.worth for finding in findings.values() if finding.worth is not None]
    if best_rule:
        scores = (best_rule["all"][rule.name] for one in findings.values() for rule in one.rules)
        worths += [max((score or 0) - (best_rule["chance"] or 0), 0) for score in scores]
    return {
        "id": cause.id,
        "title": f"{cause.title}: {', '.join(finds)}" if finds else cause.title,
        "status": status,
        "checks": list(findings),
        "worth": max(worths, default=None),
    }
