"""What makes a split useless, and what makes it weaker than it looks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seqleak.cleaning.assignment import Assignment
from seqleak.cleaning.plan import Plan
from seqleak.cleaning.resemblance import shift_warnings
from seqleak.cleaning.strata import Strata, miss
from seqleak.core.settings import TEST
from seqleak.report.render.text import percent, shorten

NAMED = 5  # classes or folds per message


@dataclass(frozen=True)
class _Tally:
    """What each part would hold, and what it should: the old split after filtering, the targets after a resplit."""

    parts: tuple[str, ...]
    classes: tuple[str, ...]
    loads: np.ndarray  # parts x strata
    due: np.ndarray
    counts: np.ndarray  # parts x classes
    due_counts: np.ndarray
    needed: np.ndarray
    allocated: bool

    @classmethod
    def of(cls, assignment: Assignment, strata: Strata) -> "_Tally":
        plan, targets = assignment.relations.plan, assignment.targets
        loads = strata.loads(assignment.relations.engine, assignment.part_of, len(plan.parts))
        due = targets.items if targets else strata.before
        if plan.allocates and loads.any():  # the fractions are those of what is kept
            due = due * (loads.sum() / due.sum())
        counts, due_counts = loads @ strata.membership, due @ strata.membership
        needed = targets.needed if targets else due_counts > 0
        return cls(plan.parts, strata.classes, loads, due, counts, due_counts, needed, plan.allocates)

    @property
    def sizes(self) -> np.ndarray:
        return self.loads.sum(axis=1)

    @property
    def due_sizes(self) -> np.ndarray:
        return self.due.sum(axis=1)


def ruins(assignment: Assignment, strata: Strata) -> list[str]:
    """The reasons to refuse a split."""
    return _ruins(_Tally.of(assignment, strata))


def weaknesses(assignment: Assignment, strata: Strata) -> list[str]:
    """The warnings of a split that is written."""
    relations, tally = assignment.relations, _Tally.of(assignment, strata)
    plan, forced = relations.plan, _ruins(tally)
    warnings = [*(f"Written by force: {ruin}" for ruin in forced), *assignment.warnings, *_losses(tally, plan)]
    if tally.allocated and not forced and miss(tally.loads, tally.due).overall > 1:
        warnings.append(_imbalance(tally.loads, tally.due, plan))
    return warnings + shift_warnings(relations.workspace, plan, assignment.part_of, tally.sizes)


def _ruins(tally: _Tally) -> list[str]:
    if not tally.sizes.any():
        return ["Every item would be dropped."]
    ruins = []
    shares, fractions = tally.sizes / tally.sizes.sum(), tally.due_sizes / tally.due_sizes.sum()
    for number in np.flatnonzero(fractions):
        name, share, fraction = tally.parts[number], shares[number], fractions[number]
        subject = name if name.startswith("fold") else f"The {name} set"
        lacking = np.flatnonzero(tally.needed[number] & (tally.counts[number] == 0))
        if not share:
            ruins.append(f"{subject} would be empty.")
        elif tally.allocated and abs(share - fraction) > fraction / 2:
            ruins.append(f"{subject} would hold {percent(share)} of the items instead of {percent(fraction)}.")
        elif len(lacking):
            names = _some([_quoted(tally.classes[code]) for code in lacking])
            ruins.append(f"{subject} would have no item of class {names}.")
    return ruins


def _losses(tally: _Tally, plan: Plan) -> list[str]:
    warnings = []
    if not tally.allocated:
        warnings += [
            f"The {name} set keeps only {size:,} of its {due:,} items."
            for name, size, due in zip(tally.parts, tally.sizes, tally.due_sizes, strict=True)
            if 0 < size < due / 2
        ]
    if not plan.k_folds:
        left, due = tally.counts[TEST], tally.due_counts[TEST].round().astype(int)
        gutted = np.flatnonzero(tally.needed[TEST] & (left < due / 2))
        if len(gutted):
            losses = [f"{_quoted(tally.classes[code])} ({left[code]:,} of {due[code]:,})" for code in gutted]
            what = "gets less than half of its share" if tally.allocated else "keeps less than half"
            warnings.append(f"The test set {what} of class {_some(losses)}.")
    if plan.test_chroms and len(absent := np.flatnonzero(~tally.needed[TEST] & tally.needed.any(axis=0))):
        warnings.append(f"--test-chroms have no item of class {_some([_quoted(tally.classes[c]) for c in absent])}.")
    scarce = ((tally.due_counts > 0) & ~tally.needed & (tally.counts == 0)).any(axis=0)
    if scarce.any():
        names = _some([_quoted(tally.classes[code]) for code in np.flatnonzero(scarce)])
        warnings.append(f"There are too few items of class {names} to put some in every {_unit(plan)}.")
    return warnings


def _imbalance(loads: np.ndarray, due: np.ndarray, plan: Plan) -> str:
    loads, due = loads[due.any(axis=1)], due[due.any(axis=1)]
    in_size = np.abs(loads.sum(axis=1) / loads.sum() - due.sum(axis=1) / due.sum()).max()
    in_shares = np.abs(loads / loads.sum(axis=1, keepdims=True) - due / due.sum(axis=1, keepdims=True)).max()
    return (
        f"The groups are too few or too large for an even split: the size of a {_unit(plan)} is off by up to "
        f"{100 * in_size:.1f} points, and a label's share of one by up to {100 * in_shares:.1f}."
    )


def _unit(plan: Plan) -> str:
    return "fold" if plan.k_folds else "split"


def _quoted(name: str) -> str:
    return repr(shorten(name, 40))


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:NAMED]) + (f" and {len(names) - NAMED:,} more" if len(names) > NAMED else "")
