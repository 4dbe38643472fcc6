"""What cures each cause in a given task, if anything does."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from seqleak.core import causes
from seqleak.core.thresholds import SHARE
from seqleak.inputs.labels.polarity import more_positive
from seqleak.report.schema import CauseEntry, CheckEntry, Report

MOST_DROPPED = 0.25  # of the test items, or twice that of a class; with more leaked, a new split keeps more
MOST_BALANCED = 0.85  # the score of a shortcut beyond which the classes have too few items in common to be balanced
MIN_EDITS = 3


@dataclass(frozen=True)
class Cure:
    remedy: str  # what the command does, or what to do where there is none
    words: tuple[str, ...] = ()  # the command, and the flags that it needs beside the audit's own
    result: str = ""  # ends the name of its folder
    needs_genome: bool = False


@dataclass(frozen=True)
class _Case:
    report: Report
    checks: list[CheckEntry]  # of the cause

    @property
    def is_pairs(self) -> bool:
        return len(self.report["task"]["elements"]) > 1

    @property
    def has_classes(self) -> bool:
        return self.report["task"]["task_type"] == "classification"


_FILTER = Cure("Drop the held-out items that have such a link. Train stays as it is.", ("clean",), "cleaned")


def cure_of(cause: CauseEntry, report: Report) -> Cure:
    case = _Case(report, [report["checks"][name] for name in cause["checks"]])
    return _CURES.get(cause["id"], _as_declared)(case)


def _as_declared(case: _Case) -> Cure:
    """For a cause that is not listed below."""
    return _relatives(case) if all(check["cure"] for check in case.checks) else _no_cure(case.checks[0]["advice"], case)


def _no_cure(advice: str, case: _Case) -> Cure:
    return Cure(f"No split cures this. {advice}")


def _resplit(remedy: str, *flags: str) -> Cure:
    return Cure(remedy, ("clean", "--mode", "resplit", *flags), "resplit")


def _relatives(case: _Case) -> Cure:
    if case.report["task"]["mode"] == "test_only":
        return Cure("Audit the task together with its training data, to get a split without these links.")
    if case.is_pairs and not case.report["settings"].get("unseen"):
        return _resplit(
            "Split anew, so that no sequence of a held-out pair, nor its relative, is in train.", "--unseen", "both"
        )
    if all(map(_spares_the_test_set, case.checks)) and not case.report["task"]["has_coords"]:
        return _FILTER
    remedy = (
        "Split anew, with relatives kept together. Where they form long chains, a few items are dropped to cut them."
    )
    return _resplit(remedy, "--drop-bridges")


def _spares_the_test_set(check: CheckEntry) -> bool:
    """Whether dropping the items that a check flags removes its finding, and leaves most of each class."""
    if check["cure"] != "filter":
        return False
    by_class = check["evidence"].get("by_class") or {}
    share = check["value"] or 0
    return check["unit"] != SHARE.name or (
        share <= MOST_DROPPED and max(by_class.values(), default=0) <= 2 * MOST_DROPPED
    )


def _one_construct(case: _Case) -> Cure:
    if case.report["settings"].get("min_edits") or case.is_pairs or case.report["task"]["mode"] == "test_only":
        return _relatives(case)
    remedy = (
        f"No split parts the variants of one construct. Hold out those at least {MIN_EDITS} edits from all of train, "
        "and say that the task measures this."
    )
    return _resplit(remedy, "--min-edits", str(MIN_EDITS), "--drop-bridges")


def _new_negatives(case: _Case, otherwise: str = "Draw each class from the same source, in the same way.") -> Cure:
    classes = [str(name) for name in case.report["task"]["classes"]]
    if not case.has_classes or len(classes) != 2 or len(case.report["task"]["elements"]) != 1:
        return _no_cure(otherwise, case)
    told = more_positive([name.lower() for name in classes])
    with_the_site = (str(check["evidence"]["class"]) for check in case.checks if "class" in check["evidence"])
    positive = next(with_the_site, classes[-1 if told is None else told])
    remedy = f"No split cures this. Keep class {positive}, and replace the other by matching windows of the genome."
    return Cure(remedy, ("negatives", "--positive", positive), "negatives", needs_genome=True)


def _balanced(feature: str, words: str, otherwise: str, case: _Case) -> Cure:
    if not case.has_classes:
        return _no_cure(otherwise, case)
    if max(check["value"] or 0 for check in case.checks) > MOST_BALANCED:
        return _no_cure(otherwise, case) if feature in ("ambiguous", "case") else _new_negatives(case, otherwise)
    remedy = f"No split cures this. Drop items until the classes match in {words}."
    return Cure(remedy, ("clean", "--balance", feature), "balanced")


def _composition(case: _Case) -> Cure:
    """Balancing matches the features of the one-feature rules, and leaves the words that a k-mer rule reads."""
    otherwise = "Composition may be part of the biology. Report the rule's score beside the models'."
    if any("selected_feature" in check["evidence"] for check in case.checks):
        return _balanced("composition", "composition, unless that is the biology to learn", otherwise, case)
    return _no_cure(otherwise, case)


def _groups(case: _Case) -> Cure:
    by_column = (case.report["task"]["keywords"] or {}).get("group_col") or not case.report["task"]["has_coords"]
    return _resplit("Split anew, with each group in one split.", *() if by_column else ("--group-by", "chromosome"))


def _always(cure: Cure) -> Callable[[_Case], Cure]:
    return lambda case: cure


_BY_CAUSE: dict[causes.Cause, Callable[[_Case], Cure]] = {
    causes.RELATIVES: _relatives,
    causes.OPPOSITES: _relatives,
    causes.ONE_CONSTRUCT: _one_construct,
    causes.GROUPS: _groups,
    causes.SHIFT: _always(_resplit("If the difference is not meant, split anew into parts that resemble each other.")),
    causes.UNSEEN_CLASSES: _always(_resplit("Split anew, with each class in train.")),
    causes.OTHER_BENCHMARK: _always(
        Cure("Drop the items that either benchmark would leak to the other.", ("clean", "--drop-reference"), "cleaned")
    ),
    causes.DUPLICATES: _always(Cure("Keep one of each set of copies.", ("clean", "--dedupe"), "deduplicated")),
    causes.CONFLICTS: _always(
        Cure("Drop each sequence that has several labels.", ("clean", "--drop-conflicts"), "consistent")
    ),
    causes.MADE_NEGATIVES: _new_negatives,
    causes.FOREIGN_CLASS: _new_negatives,
    causes.UNMATCHED_SITE: partial(_new_negatives, otherwise="Draw the other classes from places that have the site."),
    causes.COMPOSITION: _composition,
    causes.LENGTH: partial(_balanced, "length", "length", "Cut all items to one length."),
    causes.PADDING: partial(_balanced, "ambiguous", "N and padding", "Cut all items to one length, without padding."),
    causes.LETTER_CASE: partial(_balanced, "case", "letter case", "Write all sequences in upper case."),
}
_CURES = {cause.id: cure for cause, cure in _BY_CAUSE.items()}
