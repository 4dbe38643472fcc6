"""The parts of a report that describe checks and rules, for a new report and for the upgrade of a stored one."""

from typing import TYPE_CHECKING

from seqleak.report.schema import Presentation

if TYPE_CHECKING:
    from seqleak.checks import Check

LOOKUP = "the lookup"


def presentation(check: "Check | None") -> Presentation:
    """None stands for a check that only another program has."""
    if check is None:
        return {"headline": None, "cure": None, "links": [], "leak": None, "illustrated_by": None}
    return {
        "headline": check.headline,
        "cure": check.cure,
        "links": [kind.name for kind in check.links],
        "leak": check.leak.name if check.leak else None,
        "illustrated_by": check.illustrated_by.name if check.illustrated_by else None,
    }


def rule_of(check_id: str) -> str:
    return f"the rule of {check_id}"


def rule_description(first: str, fallback: str | None = None) -> str:
    return f"{first} where it applies, and {fallback} elsewhere" if fallback else first
