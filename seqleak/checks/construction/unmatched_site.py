"""The other classes lack the site that defines one class.

For sequences of one length up to 2 kb, takes the words of 1 to 3 bases that 95% of one training class has at one
position, and of those the one rarest in the other classes. If 90% of that class has it on test too, the statistic is
the share of the other test items that lack it. With more than two classes the check only warns.

Why it matters: If every positive has GT or a central A and the negatives were drawn without that condition, most
negatives can be rejected at a glance. In real use only the candidates that have the site need a prediction.

What to do: Draw the negatives from places that carry the same site. `seqleak negatives` finds the site and does that.
"""

from seqleak.checks._shares import percent
from seqleak.core import causes
from seqleak.core.findings import PASS, Finding, Levels, grade
from seqleak.core.settings import TEST
from seqleak.core.thresholds import SHARE
from seqleak.engine.workspace import Workspace
from seqleak.items.table import items
from seqleak.rules.defining_site import FAIL_AT, MIN_ON_TEST, SITE_MIN, WARN_AT, DefiningSite, defining_sites
from seqleak.stats.intervals import wilson

SINCE = "v1.2.1"
CAUSE = causes.UNMATCHED_SITE
UNIT = SHARE
THRESHOLDS = {"warn": WARN_AT, "fail": FAIL_AT, "site_min": SHARE(SITE_MIN)}
STATISTIC = "share of the other classes' test items that lack the site of one class"


def run(workspace: Workspace, levels: Levels) -> Finding:
    sites = defining_sites(workspace, **levels)
    if not sites:
        reason = f"No class has one word at one position in {levels['site_min']:.0%} of its items."
        n = items(workspace).count(split=TEST, known=True)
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


def _reason(workspace: Workspace, defining: DefiningSite, levels: Levels) -> str:
    site = defining.site.describe(workspace)
    if defining.test_share < MIN_ON_TEST:
        return (
            f"Class {defining.owner} has {site} in {percent(defining.train_share)} of its training items "
            f"but only {percent(defining.test_share)} of its test items, so that site does not define it."
        )
    reason = (
        f"Class {defining.owner} has {site} in {percent(defining.test_share)} of its test items, and "
        f"{defining.lacking:,} of the {defining.others:,} other test items ({percent(defining.value)}) lack it"
    )
    if defining.status == grade(defining.value, levels):
        return reason + "."
    if defining.status == PASS:
        return f"{reason}; that passes, because chance could explain the difference (p = {defining.p:.2g})."
    return f"{reason}; that only warns, because with more than two classes each may have a site of its own."
