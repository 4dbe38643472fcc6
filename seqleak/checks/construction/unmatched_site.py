"""The other classes lack the site that defines one class.

For sequences of one length up to 2 kb, takes the words of 1 to 3 bases that 95% of one training class has at one
position, and of those the one rarest in the other classes. If 90% of that class has it on test too, the statistic is
the share of the other test items that lack it. With more than two classes the check only warns.

Why it matters: If every positive has GT or a central A and the negatives were drawn without that condition, most
negatives can be rejected at a glance. In real use only the candidates that have the site need a prediction.

What to do: Draw the negatives from places that carry the same site.
"""

from seqleak.checks._shares import percent
from seqleak.core.findings import PASS, Finding, Levels, grade
from seqleak.core.thresholds import SHARE
from seqleak.engine.workspace import Workspace
from seqleak.items.table import items
from seqleak.rules.defining_site import MIN_ON_TEST, DefiningSite, defining_sites
from seqleak.stats.intervals import wilson

SINCE = "v1.2.1"
UNIT = SHARE
THRESHOLDS = {"warn": 0.05, "fail": 0.25, "site_min": SHARE(0.95)}
STATISTIC = "share of the other classes' test items that lack the site of one class"


def run(workspace: Workspace, levels: Levels) -> Finding:
    sites, found = defining_sites(workspace), items(workspace)
    if not sites:
        reason = f"No class has one word at one position in {levels['site_min']:.0%} of its items."
        n = int((found.test & found.labels.known).sum())
        return Finding(PASS, reason, STATISTIC, 0.0, n=n, evidence={"found": False})
    worst = max(sites.values(), key=lambda site: site.gravity)
    holds = worst.test_share >= MIN_ON_TEST
    return Finding(
        status=worst.status,
        reason=_reason(workspace, worst, levels),
        statistic=STATISTIC,
        value=worst.value,
        ci=wilson(worst.lacking, worst.others) if holds else None,
        n=worst.others,
        evidence={
            "found": holds,
            "class": worst.owner,
            **worst.site.evidence(workspace),
            "share_of_class_train": worst.train_share,
            "share_of_class_test": worst.test_share,
            "count": worst.lacking,
            "p": worst.p,
        },
    )


def _reason(workspace: Workspace, found: DefiningSite, levels: Levels) -> str:
    site = found.site.describe(workspace)
    if found.test_share < MIN_ON_TEST:
        return (
            f"Class {found.owner} has {site} in {percent(found.train_share)} of its training items "
            f"but only {percent(found.test_share)} of its test items, so that site does not define it."
        )
    reason = (
        f"Class {found.owner} has {site} in {percent(found.test_share)} of its test items, and "
        f"{found.lacking:,} of the {found.others:,} other test items ({percent(found.value)}) lack it"
    )
    if found.status == grade(found.value, levels):
        return reason + "."
    if found.status == PASS:
        return f"{reason}; that passes, because chance could explain the difference (p = {found.p:.2g})."
    return f"{reason}; that only warns, because with more than two classes each may have a site of its own."
