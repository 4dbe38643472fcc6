"""The finding of a check on links, graded from v3.0 by whether they tell the label."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from seqleak.checks import linked_kinds, rule_set, selected_checks
from seqleak.checks._links import link_examples, link_finding
from seqleak.checks._shares import percent
from seqleak.core.causes import OPPOSITES
from seqleak.core.findings import (
    FAIL,
    GRAVE_WORTH,
    HARMFUL,
    HARMLESS,
    PASS,
    UNKNOWN,
    WARN,
    Finding,
    Levels,
    grade,
    worst,
)
from seqleak.core.kinds import Kind
from seqleak.core.settings import Settings
from seqleak.core.thresholds import LEVELS
from seqleak.engine.selection import Selection
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace
from seqleak.harm.counting import counting_only, judged_links
from seqleak.harm.judgement import judge
from seqleak.harm.strata import describe
from seqleak.harm.worth import Worth, worth
from seqleak.items.construct import explained_by_construct
from seqleak.items.table import items
from seqleak.links.crossings import Crossing
from seqleak.rules.scoring import task_metric


def examined_kinds(settings: Settings) -> tuple[Kind, ...]:
    checks = rule_set(settings.rules)
    return linked_kinds(checks[name] for name in selected_checks(settings))


def kind_finding(
    workspace: Workspace,
    levels: Levels,
    across: Crossing,
    kind: Kind,
    among: Selection,
    *,
    without: Table | None = None,
    **wording: Any,
) -> Finding:
    """For the links of one kind, of the items that have none of the links `without`. See link_finding for the rest."""
    found = judged_links(workspace, across, kind)
    found = found if without is None else workspace.engine.query("unlinked", links=found, stronger=without)
    finding = link_finding(workspace, levels, found, among, **wording)
    if not workspace.settings.since("v3.0"):
        return finding
    judgement = judge(workspace, kind)
    strata = [
        describe(kind, stratum)
        | {"judgement": judgement.strata[stratum], "pairs": seen.pairs}
        | {"correlation": round(min(max(seen.value, -1), 1), 4), "z": round(seen.z, 2)}
        for stratum, seen in judgement.evidence.items()
    ]
    finding = replace(finding, evidence=finding.evidence | ({"strata": strata} if kind.judged else {}))
    by_share = not judgement.strata or (kind.copies_from is not None and grade(finding.value or 0, levels) == FAIL)
    return judged_finding(workspace, levels, finding, across, found, kind, by_share)


def judged_finding(
    workspace: Workspace,
    levels: Levels,
    finding: Finding,
    across: Crossing,
    found: Table,
    kind: Kind | None = None,
    by_share: bool = False,
) -> Finding:
    """`finding` is graded by the share of the links `found`, which have a row per item and its `judgement`."""
    tally = dict(workspace.engine.count(found, "judgement").rows()) if found and not by_share else {}
    if not tally and finding.status == PASS:
        return replace(finding, evidence=finding.evidence | ({} if by_share else {"judgement": UNKNOWN}))
    measured = worth(workspace, across, examined_kinds(workspace.settings))
    own = min(measured.value(kind=kind), measured.value()) if measured else None
    evidence: dict[str, Any] = {"worth": own}
    if tally:
        harmless, n = tally.get(HARMLESS, 0), finding.n or 1
        for_judged = {level: levels.get(f"judged_{level}", levels[level]) for level in LEVELS}
        status = worst(grade(tally.get(None, 0) / n, levels), grade((len(found) - harmless) / n, for_judged))
        # A dozen links prove nothing, but may be all of a rare class.
        grave = measured is not None and UNKNOWN in tally and (own or 0) >= GRAVE_WORTH and measured.is_suspect(kind)
        if HARMFUL in tally:
            judgement, status = HARMFUL, worst(status, _by_worth(own or 0, levels))
        elif grave:
            judgement, status = UNKNOWN, worst(status, _by_worth(0, levels))
        else:
            judgement = HARMLESS if harmless and status == PASS else UNKNOWN
        evidence |= {"judgement": judgement, "harmless": harmless, "counting": (len(found) - harmless) / n}
        reason = f"{finding.reason} {_why(workspace, tally, n, own, grave)}"
        finding = replace(finding, status=status, reason=reason.strip())
        if 0 < harmless < len(found):
            finding = replace(finding, examples=link_examples(workspace, counting_only(workspace, found)))
    return with_cause(workspace, replace(finding, evidence=finding.evidence | evidence), measured, kind)


def _by_worth(value: float, levels: Levels) -> str:
    """The least status of harmful links, of the levels that are turned on."""
    if value >= GRAVE_WORTH and levels["fail"] is not None:
        return FAIL
    return PASS if levels["warn"] is None else WARN


def with_cause(workspace: Workspace, finding: Finding, measured: Worth | None, kind: Kind | None = None) -> Finding:
    """A kind gets the worth of the whole overlap only if it has most of that, and runs the same way as the rest."""
    if finding.status == PASS or not measured:
        return explained_by_construct(workspace, finding)
    opposed = measured.is_opposed(kind)
    leads = opposed == measured.is_opposed() and measured.value(kind=kind) >= measured.value() / 2
    value = measured.value(task_metric(workspace), None if leads else kind)
    return explained_by_construct(workspace, replace(finding, worth=value, cause=OPPOSITES if opposed else None))


def _why(workspace: Workspace, tally: Mapping[str | None, int], n: int, own_worth: float | None, grave: bool) -> str:
    harmless, linked = tally.get(HARMLESS, 0), sum(tally.values())
    if harmless == linked:
        return "These links are harmless: the partners' labels say no more than composition does."
    sentences, metric = [], "Pearson r" if items(workspace).labels.kind == "regression" else "MCC"
    if HARMFUL in tally:
        gain = f", which adds {own_worth:.2f} to a model's {metric}" if round(own_worth or 0, 2) > 0 else ""
        sentences.append(f"The partners' labels say more than composition does{gain}.")
    elif grave:
        sentences.append(f"The evidence is not conclusive, but their labels add {own_worth:.2f} to a model's {metric}.")
    elif UNKNOWN in tally and not harmless:
        lack = "too little evidence" if items(workspace).count(known=True) else "no label"
        sentences.append(f"There is {lack} to judge them by, so their share decides.")
    if harmless:
        counting = linked - harmless
        sentences.append(
            f"For {harmless:,} of them the link is harmless, and {counting:,} ({percent(counting / n)}) count."
        )
    return " ".join(sentences)
