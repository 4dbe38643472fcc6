"""What cures each cause in a given task, if anything does."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from seqleak.core import causes
from seqleak.core.findings import WARN
from seqleak.core.settings import BOTH
from seqleak.core.thresholds import SHARE
from seqleak.inputs.labels.polarity import positive_class
from seqleak.report.schema import CauseEntry, CheckEntry, Report

MOST_DROPPED = 0.25  # of the test items, or twice that of a class; with more leaked, a new split keeps more
MOST_BALANCED = 0.85  # the score of a shortcut beyond which the classes have too few items in common to be balanced
MOST_SEEN = 0.5  # of the test items, or of a class, that may be dropped as pretraining data
MIN_EDITS = 2  # single mutants are all within two edits of each other, so more would leave a scan in one piece
_RESPLIT = ("--mode", "resplit")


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
    def has_classes(self) -> bool:
        return self.report["task"]["task_type"] == "classification"


def cure_of(cause: CauseEntry, report: Report) -> Cure:
    return _CURES.get(cause["id"], _as_declared)(_Case(report, [report["checks"][name] for name in cause["checks"]]))


def _as_declared(case: _Case) -> Cure:
    return _relatives(case) if case.checks[0]["cure"] else _no_cure(case.checks[0]["advice"])


def _no_cure(advice: str) -> Cure:
    return Cure(f"No split cures this. {advice}")


def _relatives(case: _Case) -> Cure:
    """The way to part all that crosses the splits. `clean` always does that, so its other cures start from this one."""
    report = case.report
    task, settings, verdict = report["task"], report["settings"], report["verdict"]
    raised = (report["checks"][name] for name in verdict["fail"] + verdict["warn"])
    crossing = [check for check in raised if check["cure"]]
    if task["mode"] == "test_only":
        return Cure("Audit the task with its training data too, to get a split that parts these items.")
    if crossing and len(task["elements"]) > 1 and not settings["unseen"]:
        return _resplit("Split anew, so that each sequence of a held-out pair is new to the model.", "--unseen", BOTH)
    if any(cause["id"] == causes.ONE_CONSTRUCT.id for cause in verdict["causes"]) and not settings["min_edits"]:
        remedy = (
            f"No split parts variants of one construct. Hold out those that are {MIN_EDITS} or more edits from train, "
            "and raise --min-edits for a harder test."
        )
        return _resplit(remedy, "--min-edits", str(MIN_EDITS), "--drop-bridges")
    if all(map(_spares_the_test_set, crossing)):
        remedy = f"Drop the held-out items that have such a link{_share_leaked(report)}. Train stays as it is."
        return Cure(remedy, ("clean",), "cleaned")
    return _resplit("Split anew, with relatives kept together. Long chains of them are cut.", "--drop-bridges")


def _share_leaked(report: Report) -> str:
    worth = report.get("overlap_worth")
    return (
        f", about {worth['n_linked'] / worth['n']:.0%} of the test set"
        if worth and worth["n_linked"] > worth["n"] / 100
        else ""
    )


def _resplit(remedy: str, *flags: str) -> Cure:
    return Cure(remedy, ("clean", *_RESPLIT, *flags), "resplit")


def _spares_the_test_set(check: CheckEntry) -> bool:
    """Whether dropping the items that a check flags leaves most of the test set, and of each class."""
    if check["unit"] != SHARE.name:
        return True
    worst_class = max((check["evidence"].get("by_class") or {}).values(), default=0)
    linked = check["value"] or 0
    counting = check["evidence"].get("counting", linked) / linked if linked else 1  # harmless links cost no item
    return counting * max(linked, worst_class / 2) <= MOST_DROPPED


def _cleaning(remedy: str, flags: tuple[str, ...], result: str, case: _Case) -> Cure:
    """A cure by a flag of `clean`."""
    if case.report["task"]["mode"] == "test_only":
        return Cure(f"{remedy} Audit the task with its training data too, to get the command for that.")
    parting = _relatives(case).words[1:]
    if parting and flags[:2] != _RESPLIT:
        remedy += " The command also splits anew, since dropping the leaks would leave too few test items."
    return Cure(remedy, ("clean", *parting, *(flags[2:] if parting and flags[:2] == _RESPLIT else flags)), result)


def _groups(case: _Case) -> Cure:
    task = case.report["task"]
    by_chromosome = task["has_coords"] and not (task["keywords"] or {}).get("group_col")
    flags = (*_RESPLIT, "--group-by", "chromosome") if by_chromosome else _RESPLIT
    return _cleaning("Split anew, with each group in one split.", flags, "grouped", case)


def _new_negatives(otherwise: str, case: _Case) -> Cure:
    classes = [str(name) for name in case.report["task"]["classes"]]
    if not case.has_classes or len(classes) != 2 or len(case.report["task"]["elements"]) != 1:
        return _no_cure(otherwise)
    with_the_site = (str(check["evidence"]["class"]) for check in case.checks if check["evidence"].get("found"))
    if (positive := next(with_the_site, positive_class(classes))) is None:
        return _no_cure(
            "The names of the classes do not say which holds the positives. Give that one to `seqleak negatives "
            "--positive`, which replaces the other by matching windows of the genome."
        )
    remedy = f"No split cures this. Keep class {positive}, and replace the other by matching windows of the genome."
    return Cure(remedy, ("negatives", "--positive", positive), "negatives", needs_genome=True)


def _balanced(feature: str, in_words: str, otherwise: str, case: _Case) -> Cure:
    if not case.has_classes:
        return _no_cure(otherwise)
    if max(check["value"] or 0 for check in case.checks) > MOST_BALANCED:
        return _new_negatives(otherwise, case) if feature in ("length", "composition") else _no_cure(otherwise)
    remedy = f"No split cures this. Drop items until the classes match in {in_words}."
    return _cleaning(remedy, ("--balance", feature), f"balanced-{feature}", case)


def _composition(case: _Case) -> Cure:
    """Balancing matches the features of the one-feature rules, and leaves the words that a k-mer rule reads."""
    otherwise = "Composition may be part of the biology. Report the rule's score beside the models'."
    if any("selected_feature" in check["evidence"] for check in case.checks):
        return _balanced("composition", "composition, unless that is the biology to learn", otherwise, case)
    return _no_cure(otherwise)


def _seen(case: _Case) -> Cure:
    check = case.checks[0]
    if max(check["value"] or 0, *check["evidence"]["by_class"].values(), 0) > MOST_SEEN:
        return Cure(
            "The corpus holds too many of the test items to drop them. Report the scores on seen and unseen "
            "items, which `seqleak impact` gives, or mask the places in the report's `.corpus.bed` before the next "
            "pretraining."
        )
    remedy = f"Drop the seen items, which are {check['evidence']['count']:,} of the {check['n']:,} in test."
    if check["status"] == WARN:
        remedy += " To keep them instead, report the scores on seen and unseen items, which `seqleak impact` gives."
    if case.report["task"]["mode"] == "test_only":
        return Cure(remedy, ("clean",), "unseen")
    return _cleaning(remedy, (), "unseen", case)


_MOTIF = "A motif may be part of the biology. Report the rule's score beside the models'."
_SAME_SOURCE = "Draw each class from the same source, in the same way."
_BY_CAUSE: dict[causes.Cause, Callable[[_Case], Cure]] = {
    causes.RELATIVES: _relatives,
    causes.OPPOSITES: _relatives,
    causes.ONE_CONSTRUCT: _relatives,
    causes.GROUPS: _groups,
    causes.SHIFT: partial(_cleaning, "Unless that is meant, split anew into like parts.", _RESPLIT, "resplit"),
    causes.UNSEEN_CLASSES: partial(_cleaning, "Split anew, with each class in train.", _RESPLIT, "resplit"),
    causes.OTHER_BENCHMARK: partial(_cleaning, "Drop the shared items.", ("--drop-reference",), "independent"),
    causes.PRETRAINING: _seen,
    causes.DUPLICATES: partial(_cleaning, "Keep one of each set of copies.", ("--dedupe",), "deduplicated"),
    causes.CONFLICTS: partial(
        _cleaning, "Drop each sequence with several labels.", ("--drop-conflicts",), "consistent"
    ),
    causes.MADE_NEGATIVES: partial(_new_negatives, _SAME_SOURCE),
    causes.FOREIGN_CLASS: partial(_new_negatives, _SAME_SOURCE),
    causes.UNMATCHED_SITE: partial(_new_negatives, "Draw the other classes from places that have the site."),
    causes.COMPOSITION: _composition,
    causes.FIXED_MOTIF: lambda case: _no_cure(_MOTIF),
    causes.LENGTH: partial(_balanced, "length", "length", "Cut all items to one length."),
    causes.PADDING: partial(_balanced, "ambiguous", "N and padding", "Cut all items to one length, without padding."),
    causes.LETTER_CASE: partial(_balanced, "case", "letter case", "Write all sequences in upper case."),
}
_CURES = {cause.id: cure for cause, cure in _BY_CAUSE.items()}
