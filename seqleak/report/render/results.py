"""The checks of a report, put into words."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from seqleak.core.findings import FAIL, PASS, SEVERITY, WARN, grade
from seqleak.core.kinds import KINDS
from seqleak.core.thresholds import AUROC, LEVELS, SHARE
from seqleak.report.render.text import brief, capitalised, percent, score, sentence, shorten
from seqleak.report.schema import Bars, CheckEntry, Histogram, Report, interval_of

MAX_AFFECTED = 4


@dataclass(frozen=True)
class Result:
    """One check's entry in a report."""

    id: str
    entry: CheckEntry

    def _text(self, key: str) -> str:
        return shorten(self.entry.get(key) or "", 700)

    @property
    def status(self) -> str:
        return self._text("status")

    @property
    def title(self) -> str:
        return self._text("title")

    @property
    def statistic(self) -> str:
        return capitalised(self._text("statistic"))

    @property
    def reason(self) -> str:
        return sentence(self._text("reason"))

    @property
    def why(self) -> str:
        return "" if self._finds_relatives else sentence(self._text("why"))

    @property
    def advice(self) -> str:
        return "" if self._finds_relatives else sentence(self._text("advice"))

    @property
    def _finds_relatives(self) -> bool:
        """The manual of a check on twins speaks of made negatives, which twins that share their label are not."""
        return self.evidence.get("twin_rule_direction") == "copy"

    @property
    def _is_share(self) -> bool:
        return self.entry["unit"] == SHARE.name

    def format(self, number: float | None) -> str:
        """With the digits that the check's own sentence has."""
        return {SHARE.name: percent, AUROC.name: score}.get(self.entry["unit"], brief)(number)

    @property
    def value(self) -> str:
        """With more digits where rounding would show a level as reached that is not."""
        value = self.entry["value"]
        shown = self.format(value)
        if value is not None and any(shown == self.format(level) and value < level for level in self.levels.values()):
            return f"{value:.3%}" if self._is_share else f"{value:.4f}"
        return shown

    @property
    def interval(self) -> str:
        return " to ".join(map(self.format, interval_of(self.entry) or ()))

    @property
    def levels(self) -> dict[str, float]:
        given = self.entry.get("threshold") or {}
        return {name: level for name in LEVELS if (level := given.get(name)) is not None}

    def level(self, name: str) -> str:
        level = self.levels[name]
        return f"{100 * level:g}%" if self._is_share else f"{level:g}"

    @property
    def thresholds(self) -> str:
        return ", ".join(f"{name}s {'at' if at else 'above'} {self.level(name)}" for name, at in self.levels.items())

    @property
    def excused(self) -> bool:
        """Whether it passes with a value that reaches a level. Its reason then says why."""
        return self.status == PASS and grade(self.entry["value"] or 0, self.levels) != PASS

    @property
    def excess(self) -> float:
        """How many times over the level of its status the value is."""
        return (self.entry["value"] or 0) / (self.levels.get(self.status.lower()) or 1)

    @property
    def kind_of_leak(self) -> int:
        """Its place among the kinds of link, from the strongest. A check that counts none comes after all."""
        return next((place for place, kind in enumerate(KINDS) if kind.name == self.entry["leak"]), len(KINDS))

    @property
    def evidence(self) -> Mapping[str, Any]:
        return self.entry.get("evidence") or {}

    @property
    def plot(self) -> Histogram | Bars | None:
        return self.evidence.get("plot")

    @property
    def by_class(self) -> str:
        """The shares per class, the most affected first."""
        shares = {name: x for name, x in (self.evidence.get("by_class") or {}).items() if isinstance(x, int | float)}
        ranked = sorted(shares, key=lambda name: -shares[name])
        named = [f"{percent(shares[name])} of class {shorten(name, 24)}" for name in ranked[:MAX_AFFECTED]]
        return (
            ", ".join(named) + " (the most affected classes)" * (len(ranked) > MAX_AFFECTED) if len(ranked) > 1 else ""
        )


def results(report: Report, *statuses: str) -> list[Result]:
    return [Result(name, entry) for name, entry in report["checks"].items() if entry["status"] in statuses]


def findings(report: Report) -> list[Result]:
    """The checks that fail or warn, the worst first."""
    return sorted(results(report, FAIL, WARN), key=lambda result: (-SEVERITY[result.status], -result.excess))


def excused(report: Report) -> list[Result]:
    return [result for result in results(report, PASS) if result.excused]
