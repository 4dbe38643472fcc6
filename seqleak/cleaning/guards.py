"""Refusing a split that would be useless, and warning of one that is weaker than it looks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from seqleak.cleaning.assignment import BRIDGE, REASONS, Assignment
from seqleak.cleaning.plan import Plan
from seqleak.cleaning.relations import Relation, Relations
from seqleak.cleaning.strata import Strata, miss
from seqleak.cleaning.ties import TIES
from seqleak.core.errors import SplitRefused
from seqleak.core.kinds import KINDS
from seqleak.core.settings import TEST
from seqleak.engine.selection import Selection
from seqleak.report.render.text import counted, percent, shorten

_NAMED = 5  # classes or folds per message


@dataclass(frozen=True)
class _Tally:
    """What each part would hold, and what it should: the old split after filtering, the targets after a resplit."""

    parts: tuple[str, ...]
    classes: tuple[str, ...]
    sizes: np.ndarray
    due_sizes: np.ndarray
    counts: np.ndarray  # parts x classes
    due_counts: np.ndarray
    needed: np.ndarray
    allocated: bool


def check_split(assignment: Assignment, strata: Strata) -> list[str]:
    """The warnings. Raises SplitRefused for a ruined split, unless it is forced."""
    relations, targets = assignment.relations, assignment.targets
    plan = relations.plan
    loads = strata.loads(relations.engine, assignment.part_of, len(plan.parts))
    due = targets.items if targets else strata.before
    tally = _Tally(
        plan.parts,
        strata.classes,
        sizes=loads.sum(axis=1),
        due_sizes=due.sum(axis=1),
        counts=loads @ strata.membership,
        due_counts=due @ strata.membership,
        needed=targets.needed if targets else due @ strata.membership > 0,
        allocated=targets is not None,
    )
    if (ruins := _ruins(tally)) and not plan.force:
        size, kinds = _largest_group(relations, assignment)
        barred = relations.engine.totals(relations.reference_copies, barred=pl.col("in_fit"))["barred"]
        lines = ["Nothing was written.", *ruins[:_NAMED], *_causes(assignment, size, kinds, barred), "Ways out:"]
        raise SplitRefused("\n".join([*lines, *(f"  {way}" for way in _ways_out(relations, set(kinds), barred))]))
    warnings = [f"Written by force: {ruin}" for ruin in ruins] + _losses(tally, plan)
    if targets and not ruins and miss(loads, due).overall > 1:
        warnings.append(_imbalance(loads, due, plan))
    return warnings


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


def _largest_group(relations: Relations, assignment: Assignment) -> tuple[int, dict[Relation, int]]:
    """Its size, and its links by kind, commonest first."""
    groups = relations.groups(assignment.links)
    largest, size = relations.engine.fetch("largest_group", members=groups.select(family="group")).row(0)
    inside = relations.within(assignment.links, Selection.where(groups, pl.col("group") == largest))
    return size, dict(sorted(relations.count_links(inside).items(), key=lambda entry: -entry[1]))


def _causes(assignment: Assignment, size: int, kinds: dict[Relation, int], barred: int) -> list[str]:
    relations, total = assignment.relations, len(assignment.part_of)
    made_by = ", ".join(f"{count:,} {kind.name}" for kind, count in kinds.items())
    causes = [
        f"The largest group has {size:,} of the {total:,} items ({percent(size / total)}). Its links: {made_by}."
        if kinds
        else f"No item is linked to another; the task has {counted(total, 'item')}."
    ]
    dropped = {REASONS[code]: count for code, count in relations.engine.count(assignment.drops, "reason").iter_rows()}
    if dropped:
        reasons = (f"{count:,} for {reason}" for reason, count in dropped.items())
        causes.append(f"Items that would be dropped: {', '.join(reasons)}.")
    if relations.plan.drop_bridges and kinds and BRIDGE not in dropped:
        causes.append("--drop-bridges found no cut that would help.")
    if barred:
        causes.append(f"Kept out of test, as copies of a reference's training data: {counted(barred, 'item')}.")
    return causes


def _ways_out(relations: Relations, kinds: set[Relation], barred: int) -> list[str]:
    plan = relations.plan
    filtering = plan.mode == "filter"
    ways = {
        "--mode resplit assigns whole groups anew instead of dropping items": filtering,
        "--drop-from train keeps the test set whole": filtering and plan.drop_from == "test",
        f"{'--mode resplit ' * filtering}--drop-bridges cuts large groups by dropping a few items": (
            not plan.drop_bridges and any(kind.cuttable for kind in kinds)
        ),
        **{tie.way_out: tie in kinds for tie in TIES},
        "--links with fewer kinds leaves the others across the splits": kinds & set(KINDS) or barred,
        "--seq-col with one column links items by that sequence alone": len(relations.workspace.task.elements) > 1,
        "a smaller --k-folds makes larger folds": plan.k_folds and plan.k_folds > 2,
        "--fractions sets other sizes": not filtering and not plan.k_folds,
        "--force writes the split as it is": True,
    }
    return [way for way, helps in ways.items() if helps]


def _unit(plan: Plan) -> str:
    return "fold" if plan.k_folds else "split"


def _quoted(name: str) -> str:
    return repr(shorten(name, 40))


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else "")
