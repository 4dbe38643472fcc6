"""What a report says, chosen and put into words once for every format.

All of it is plain text of bounded size, which each format escapes in its own way.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

from seqleak.core.findings import FAIL, PASS, SEVERITY, SKIP, WARN, Report
from seqleak.core.settings import SPLITS
from seqleak.report.render.text import counted, percent, score, shorten

ERROR = "ERROR"  # shown in place of the verdict of a task that could not be audited
MAX_EXAMPLES = 5
MAX_LISTED = 12
_METRICS = {"mcc": "MCC", "acc": "accuracy", "f1": "F1", "auroc": "AUROC", "pearson": "Pearson r"}
_KINDS = {
    "exact": "Exact copy",
    "near": "Near copy",
    "window": "Overlapping window",
    "contained": "Contains a shorter item",
    "homology": "Diverged relative",
    "twin": "Shuffled or patched twin",
}
_PROBLEMS = {  # by family, or by check where the family's words would not fit
    "overlap": "held-out items overlap the training data",
    "reference": "items are shared with another benchmark",
    "duplicates": "test items repeat",
    "labels": "the labels do not agree across the data",
    "shortcut": "a simple property of the items predicts the label",
    "shortcut.lowinfo": "some test items have hardly any sequence",
    "construction.segment": "test items have twins in the training data",
    "construction.shuffle": "test items have twins in the training data",
    "construction": "the way the classes were built gives the label away",
    "position": "genomic position predicts the label",
}


@dataclass(frozen=True)
class Result:
    """One check's entry in a report."""

    id: str
    entry: Mapping[str, Any]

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
        return sentence(self._text("why"))

    @property
    def advice(self) -> str:
        return sentence(self._text("advice"))

    @property
    def _is_share(self) -> bool:
        return self.statistic.startswith("Share")

    def format(self, number: float | None) -> str:
        return percent(number) if self._is_share else score(number)

    @property
    def value(self) -> str:
        """With more digits where rounding would show a level as reached that is not."""
        value = self.entry["value"]
        if any(self.format(value) == self.format(level) and value < level for level in self.levels.values()):
            return f"{value:.3%}" if self._is_share else f"{value:.5f}"
        return self.format(value)

    @property
    def interval(self) -> str:
        return " to ".join(map(self.format, interval_of(self.entry) or ()))

    @property
    def levels(self) -> dict[str, float]:
        given = self.entry.get("threshold") or {}
        return {name: given[name] for name in ("warn", "fail") if given.get(name) is not None}

    def level(self, name: str) -> str:
        level = self.levels[name]
        return f"{100 * level:g}%" if self._is_share else f"{level:g}"

    @property
    def thresholds(self) -> str:
        return ", ".join(f"{name}s {'at' if at else 'above'} {self.level(name)}" for name, at in self.levels.items())

    @property
    def excess(self) -> float:
        """How many times over the level of its status the value is."""
        return (self.entry["value"] or 0) / (self.levels.get(self.status.lower()) or 1)

    @property
    def evidence(self) -> Mapping[str, Any]:
        return self.entry.get("evidence") or {}

    @property
    def plot(self) -> Mapping[str, Any] | None:
        return self.evidence.get("plot")

    @property
    def by_class(self) -> str:
        """The shares per class, the most affected first."""
        shares = {name: x for name, x in (self.evidence.get("by_class") or {}).items() if isinstance(x, int | float)}
        ranked = sorted(shares, key=lambda name: -shares[name])
        return listed(f"{percent(shares[name])} of class {name}" for name in ranked) if len(shares) > 1 else ""

    @property
    def examples(self) -> list[list[str]]:
        """A header row and a few examples, or nothing."""
        shown = (self.entry.get("examples") or [])[:MAX_EXAMPLES]
        keys = list(dict.fromkeys(key for example in shown for key in example))[:MAX_LISTED]
        rows = [[describe(example.get(key)) for key in keys] for example in shown]
        return [[shorten(key.replace("_", " ")) for key in keys], *rows] if keys else []


@dataclass(frozen=True)
class Baseline:
    name: str
    metric: str
    entry: Mapping[str, Any]
    how: str

    @property
    def value(self) -> str:
        return score(self.entry["value"])

    @property
    def context(self) -> str:
        parts = []
        if interval := interval_of(self.entry):
            parts.append(f"95% interval {score(interval[0])} to {score(interval[1])}")
        if self.entry.get("chance") is not None:
            parts.append(f"chance is {self.entry['chance']:z.3g}")
        return "; ".join(parts)

    @property
    def summary(self) -> str:
        return f"{self.metric} {self.value}" + (f" ({self.context})" if self.context else "")


def results(report: Report, *statuses: str) -> list[Result]:
    return [Result(name, entry) for name, entry in report["checks"].items() if entry["status"] in statuses]


def findings(report: Report) -> list[Result]:
    """The checks that fail or warn, the worst first."""
    return sorted(results(report, FAIL, WARN), key=lambda result: (-SEVERITY[result.status], -result.excess))


def headline(report: Report) -> str:
    """The verdict in a sentence."""
    status = report["verdict"]["status"]
    if status == PASS and not report["task"]["n"].get("train"):
        return "No check found a leak, but there was no training split to compare the test items with."
    if status == PASS:
        return "No check found a leak in this task."
    if status not in (WARN, FAIL):
        return "No check gave a verdict on this task."
    raised = [result.id for result in findings(report) if result.status == status]
    phrases = dict.fromkeys(_PROBLEMS.get(check) or _PROBLEMS.get(check.partition(".")[0]) for check in raised)
    *others, last = list(filter(None, phrases))[:3] or ["see the findings"]
    problems = f"{', '.join(others)}, and {last}" if others else last
    return f"{'This task leaks' if status == FAIL else 'This task needs a closer look'}: {problems}."


def tally(report: Report) -> str:
    words = {FAIL: "failed", WARN: "warned", PASS: "passed", SKIP: "skipped"}
    counts = {word: len(results(report, status)) for status, word in words.items()}
    return "Checks: " + ", ".join(f"{count} {word}" for word, count in counts.items() if count) + "."


def baselines(report: Report) -> list[Baseline]:
    """The best rule without a model, then the lookup, where the report has them."""
    best, lookup = report.get("best_rule") or {}, report.get("lookup_baseline") or {}
    described = [
        ("Best rule without a model", best, _rule_in_words(report, best.get("family") or "")),
        ("Nearest-training lookup", lookup, "Each test item gets the label of its most similar training item."),
    ]
    return [
        Baseline(name, _METRICS.get(entry.get("metric", ""), describe(entry.get("metric"))), entry, how)
        for name, entry, how in described
        if entry.get("value") is not None
    ]


def _rule_in_words(report: Report, name: str) -> str:
    """Names run like shortcut.length:length, lookup, or twin:construction.shuffle_else:shortcut.kmer."""

    def phrase(part: str) -> str:
        if check := next((word for word in part.split(":") if word in report["checks"]), None):
            return f"the rule of {check}"
        return "the lookup" if part.startswith("lookup") else "the majority class" if part == "majority" else part

    first, *backing = map(phrase, re.split("_else[:_]", shorten(name, 200), maxsplit=1))
    rule = f"{first} where it applies, and {backing[0]} elsewhere" if backing else first
    return f"A model has to beat this. It is {rule}, chosen on the test set."


def pairs(report: Report) -> list[tuple[str, str, Mapping[str, Any]]]:
    """Each linked pair as its kind, a caption and its entry. Kinds that belong to the worst finding come first."""

    def item(pair: Mapping[str, Any], side: str) -> str:
        label = describe(pair[f"{side}_label"])
        return describe(pair[f"{side}_item"]) + (label and f" (label {label})")

    def caption(pair: Mapping[str, Any]) -> str:
        test = item(pair, "test") + ", reverse-complemented," * (pair["strand"] == "-")
        start = f" from its base {pair['fit_start'] + 1:,}" if pair["fit_start"] else ""
        return f"Test item {test} above item {item(pair, 'fit')}{start}."

    twins_first = any(worst.id.startswith("construction.") for worst in findings(report)[:1])
    chosen = sorted(report.get("pairs") or [], key=lambda pair: (pair["kind"] == "twin") != twins_first)
    return [(_KINDS.get(pair["kind"], "Link"), caption(pair), pair) for pair in chosen[:MAX_EXAMPLES]]


def task_name(report: Report) -> str:
    return shorten(report["task"]["name"], 120)


def task_size(report: Report) -> str:
    """For example: 600 train and 300 test items · 2 classes · 200 nt."""
    task = report["task"]
    splits = [f"{task['n'][split]:,} {split}" for split in SPLITS if task["n"].get(split)]
    parts = [f"{', '.join(splits)} items"]
    if task.get("classes"):
        parts.append(counted(len(task["classes"]), "class", "classes"))
    elif task.get("task_type") == "regression":
        parts.append("regression")
    if (length := task.get("length") or {}).get("max"):
        parts.append(" to ".join(f"{end:,.0f}" for end in sorted({length["min"], length["max"]})) + " nt")
    return " · ".join(parts)


def provenance(report: Report) -> str:
    tool = report.get("tool") or {}
    made_by = " ".join(describe(tool[key]) for key in ("name", "version") if key in tool) or "seqleak"
    return f"{made_by}, rule set {describe(report['settings'].get('rules'))}"


def remarks(report: Report) -> list[str]:
    """What the reader took for each role, and its notes."""
    task = report["task"]
    lines = [task.get("took"), *(f"Note: {note}" for note in (task.get("notes") or [])[:MAX_LISTED])]
    return [shorten(line, 1200) for line in lines if line]


def inputs(report: Report) -> list[tuple[str, str]]:
    """The first few inputs, each as its path and what is known of it."""
    sources = report["task"].get("inputs") or []
    rows = []
    for source in sources[:MAX_LISTED]:
        known = [f"{key} {describe(source[key])}" for key in ("split", "label") if source.get(key) is not None]
        if source.get("sha256"):
            known.append(f"SHA-256 {source['sha256'][:12]}")
        rows.append((shorten(source.get("path") or "data frame", 160), ", ".join(known)))
    if len(sources) > MAX_LISTED:
        rows.append((f"{len(sources) - MAX_LISTED:,} more", "listed in the JSON report"))
    return rows


def settings(report: Report) -> dict[str, str]:
    """The settings that were in force. Thresholds stand beside their checks instead."""
    given = report["settings"].items()
    return {name: describe(value) for name, value in given if name != "thresholds" and value not in (None, [], {})}


def interval_of(entry: Mapping[str, Any]) -> tuple[float, float] | None:
    low, high = entry.get("ci") or (None, None)
    return None if low is None or high is None else (low, high)


def code_spans(text: str) -> list[tuple[bool, str]]:
    """Advice marks commands with backticks. These are its pieces, each as (is a command, text)."""
    return [(place % 2 == 1, piece) for place, piece in enumerate(re.split("`([^`|<]+)`", text))]


def describe(value: Any) -> str:
    """Any JSON value as a short phrase."""
    if isinstance(value, dict):
        return shorten(listed(f"{key} {describe(entry)}" for key, entry in value.items()), 160)
    if isinstance(value, list):
        return shorten(listed(map(describe, value)), 160)
    if isinstance(value, float):
        return f"{value:.3f}".rstrip("0").rstrip(".") if abs(value) >= 0.001 else f"{value:.2g}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else shorten(value)


def listed(phrases: Iterable[str]) -> str:
    first = [shorten(phrase) for phrase in islice(phrases, MAX_LISTED + 1)]
    return ", ".join(first[:MAX_LISTED] + ["…"] * (len(first) > MAX_LISTED))


def capitalised(text: str) -> str:
    """With a capital first, unless the text starts with a name such as k-mer or cpg_oe."""
    first_word = text.partition(" ")[0].rstrip(",:")
    return text[0].upper() + text[1:] if first_word.isalpha() and first_word.islower() else text


def sentence(text: str) -> str:
    return capitalised(text) + ("" if not text or text.endswith((".", "?", "!")) else ".")
