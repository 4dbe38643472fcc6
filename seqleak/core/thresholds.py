"""Units, and thresholds: each has a default, a unit and a range. `SHARE(0.5)` declares a share with that default."""

from dataclasses import dataclass, replace
from enum import Enum
from numbers import Real
from typing import Self

from seqleak.core.errors import InputError
from seqleak.core.kinds import Criteria

LEVELS = ("warn", "fail")  # the thresholds on a check's own value; null turns one off


class Criterion(Enum):
    """In place of a default: the threshold sets the field of Criteria that has its name, and takes its default."""

    OWN = "for this check alone"
    LINK = "for this check, and for the tables of items and links"


OWN_CRITERION, LINK_CRITERION = Criterion.OWN, Criterion.LINK


@dataclass(frozen=True)
class Unit:
    name: str  # as in reports
    noun: str  # as in messages
    least: float = 0
    most: float = 1
    whole: bool = False

    def __call__(
        self, default: float | Criterion | None, *, least: float | None = None, most: float | None = None
    ) -> "Threshold":
        unit = replace(self, least=self.least if least is None else least, most=self.most if most is None else most)
        return Threshold(None, unit, default) if isinstance(default, Criterion) else Threshold(default, unit)

    @property
    def range(self) -> str:
        return f"{self.noun} from {self.least:,} to {self.most:,}"


SHARE = Unit("share", "a share")
PERCENT = Unit("percent", "a percentage", least=2, most=100)  # anything less was meant as a share
COUNT = Unit("count", "a whole number", most=10**9, whole=True)
BASES = Unit("bases", "a whole number of bases", most=10**9, whole=True)
RATIO = Unit("ratio", "a ratio", most=2)
MCC = Unit("mcc", "an MCC")
CORRELATION = Unit("correlation", "a correlation")
AUROC = Unit("auroc", "an AUROC")
KAPPA = Unit("kappa", "a kappa")
SCORE = Unit("score", "a score")


@dataclass(frozen=True)
class Threshold:
    default: float | None
    unit: Unit
    criterion: Criterion | None = None

    def named(self, name: str) -> Self:
        return replace(self, default=getattr(Criteria(), name)) if self.criterion else self

    def checked(self, value: object, name: str, check: str) -> float | None:
        """The value that a user gave, if it is in range. Zero, which means "any", is a percentage too."""
        unit, is_level = self.unit, name in LEVELS
        if value is None and is_level:
            return None
        wanted = f"--thresholds: {name} of {check} must be {unit.range}{', or null for never' * is_level}"
        if isinstance(value, bool) or not isinstance(value, Real):
            raise InputError(f"{wanted}. {'null' if value is None else repr(value)[:60]} is not a number.")
        number = value if isinstance(value, int) else float(value)
        in_range = unit.least <= number <= unit.most or (number == 0 and unit.name == PERCENT.name)
        if not in_range or (unit.whole and number % 1):
            raise InputError(f"{wanted}, not {number}.{_other_scale(number, unit)}")
        return int(number) if unit.whole else number


def _other_scale(number: float, unit: Unit) -> str:
    if unit.name == SHARE.name and 1 < number <= 100:
        return f" For {number:g}%, write {number / 100:g}."
    if unit.name == PERCENT.name and 0 < number <= 1:
        return f" For {100 * number:g}%, write {100 * number:g}."
    return ""
