"""What a check returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from seqleak.core.causes import Cause

if TYPE_CHECKING:
    import numpy as np

PASS, WARN, FAIL, SKIP, INFO = "PASS", "WARN", "FAIL", "SKIP", "INFO"
SEVERITY = {SKIP: 0, INFO: 0, PASS: 1, WARN: 2, FAIL: 3}
HARMFUL, HARMLESS, UNKNOWN = "harmful", "harmless", "unknown"  # judgements of links
GRAVE_WORTH = 0.1  # the test score that links must add to be a grave leak, whatever their share
THIS_CHECK = "<check>"  # in the name of a Rule, stands for the id of the check that returns it

# What removes a finding: either mode of `seqleak clean`, its resplit mode, or a split that takes further options.
Cure = Literal["filter", "resplit", "split"]
Levels = Mapping[str, Any]  # one check's thresholds: warn, fail and its own parameters

NEEDLESS = "needless"  # in the evidence of a SKIP: the task has nothing of the kind to find, so no leak was missed


@dataclass(frozen=True)
class Rule:
    """The answers of a predictor without a model. Arrays have one entry per test item, in item order."""

    name: str
    predicted: "np.ndarray"  # class codes, or values for regression
    score: "np.ndarray | None" = None  # binary tasks: higher means class 1
    cv: float | None = None  # cross-validated score on the fitted split, for shortcuts
    covered: "np.ndarray | None" = None  # where the rule has an answer of its own, so that a shortcut can back it


@dataclass(frozen=True)
class Finding:
    status: str
    reason: str  # one plain sentence; it says why whenever the status is lower than the value suggests
    statistic: str | None = None
    value: float | None = None
    ci: tuple[float, float] | None = None
    n: int | None = None
    evidence: dict[str, Any] = field(default_factory=dict)
    examples: list[dict[str, Any]] = field(default_factory=list)
    rules: tuple[Rule, ...] = ()  # candidates for the best rule; not part of the report
    unit: str | None = None  # of the value, where the task makes it another than the check's UNIT
    cause: Cause | None = None  # likewise, for its CAUSE
    worth: float | None = None  # the test score that the flaw gives away, where no rule shows that


class Skip(Exception):
    """Raised by a check or a table when the input lacks what it needs. The message becomes the reason of a SKIP."""


class Needless(Skip):
    """The task has nothing of the kind to find, or another check looks for it."""


def grade(value: float, levels: Levels) -> str:
    """The status that a value reaches. Zero always passes, so a threshold of 0 means "any"."""
    for status, level in ((FAIL, levels.get("fail")), (WARN, levels.get("warn"))):
        if level is not None and value > 0 and value >= level:
            return status
    return PASS


def worst(*statuses: str) -> str:
    return max(statuses, key=SEVERITY.__getitem__)


def mildest(*statuses: str) -> str:
    return min(statuses, key=SEVERITY.__getitem__)
