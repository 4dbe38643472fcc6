"""Why a split is refused, the nearest plan that can be met, and the other ways out."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from seqleak.cleaning.assignment import BRIDGE, REASONS, Assignment
from seqleak.cleaning.earlier import Earlier
from seqleak.cleaning.guards import NAMED, ruins
from seqleak.cleaning.methods import assign
from seqleak.cleaning.relations import Relation, Relations
from seqleak.cleaning.strata import Strata
from seqleak.core.errors import RunError, SplitRefused
from seqleak.core.kinds import DISTANT, HOMOLOGY, KINDS
from seqleak.core.settings import BOTH, TEST, TRAIN, flag
from seqleak.engine.selection import Selection
from seqleak.items.construct import is_one_construct
from seqleak.items.table import items
from seqleak.links.ties import LOCUS, TIES
from seqleak.report.render.text import counted, percent

Change = dict[str, Any]  # options with other values
_TRIALS, _TRIAL_BASES = 6, 30_000_000  # each trial is a whole split, so a larger task gets only one
_ALIGNED_CUT_BASES = 2_000_000  # above it, no trial cuts a family of repeats: it is dense, and dear to search
_EDITS = (8, 4, 2)
_SETTINGS = ("unseen", "min_edits")


def refusal(assignment: Assignment, strata: Strata, earlier: Earlier | None, has_modes: bool = True) -> SplitRefused:
    relations = assignment.relations
    size, kinds = _largest_group(relations, assignment)
    barred = relations.engine.totals(relations.reference_copies, barred=pl.col("in_fit"))["barred"]
    lines = ["Nothing was written.", *ruins(assignment, strata)[:NAMED], *_causes(assignment, size, kinds, barred)]
    small = max(relations.items.store.size, 100 * len(relations.items)) <= _TRIAL_BASES
    changes = islice(_changes(assignment, strata, list(kinds), size, has_modes), _TRIALS if small else 1)
    lines += islice(filter(None, (_tried(relations, strata, earlier, change) for change in changes)), 1)
    ways = _ways_out(relations, set(kinds), barred, has_modes)
    return SplitRefused("\n".join([*lines, "Ways out:", *(f"  {way}" for way in ways)]))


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
    if relations.plan.allocates and (seen := relations.engine.totals(relations.seen, seen=pl.col("seen"))["seen"]):
        causes.append(f"Kept out of test, as seen in a corpus: {counted(seen, 'item')}.")
    return causes


def _changes(
    assignment: Assignment, strata: Strata, kinds: list[Relation], largest: int, has_modes: bool
) -> Iterator[Change]:
    """What might help, the nearest to the user's plan first. `kinds` are the largest group's, commonest first."""
    relations = assignment.relations
    plan, settings = relations.plan, relations.workspace.settings
    resplit: Change = {"mode": "resplit"} if plan.mode == "filter" else {}
    if resplit and plan.drop_from == "train":
        resplit["drop_from"] = "test"
    if _has_variants(relations):
        yield from ({"min_edits": edits} for edits in _EDITS if edits < (settings.min_edits or np.inf))
    if not plan.allocates:
        yield {"drop_from": "test" if plan.drop_from == "train" else "train"}
    if plan.test_chroms or relations.items.labels.hidden:  # the items cannot be assigned anew
        return
    # A trial cannot foretell such a new split: it would draw other negatives, or scan the corpus for all items.
    if resplit and (settings.corpus or not has_modes):
        return
    if relations.items.width > 1 and not settings.unseen:
        yield resplit | {"unseen": BOTH}
    if resplit:
        yield resplit
    sizes = strata.loads(relations.engine, assignment.part_of, len(plan.parts)).sum(axis=1)
    if plan.k_folds and not plan.keep:
        most = min(int(1.5 * sizes.sum() / largest), plan.k_folds - 1)  # a fold may be half as large again as its share
        counts = (int(np.count_nonzero(sizes)), most, plan.k_folds // 2, 2)
        yield from ({"k_folds": count} for count in sorted(set(counts), reverse=True) if 2 <= count < plan.k_folds)
    elif plan.allocates and not plan.k_folds and sizes.any():
        shares = np.floor(100 * sizes / sizes.sum()).astype(int)
        shares[TRAIN] += 100 - shares.sum()
        if shares[TRAIN] and shares[TEST]:
            yield {"fractions": tuple((shares / 100).tolist())}
        if 0 < (rest := 100 - shares[TRAIN]) < 100:
            yield {"fractions": (float(shares[TRAIN] / 100), 0.0, float(rest / 100))}
    of_repeats = kinds[:1] in ([HOMOLOGY], [DISTANT]) and relations.items.store.size > _ALIGNED_CUT_BASES
    if not (plan.drop_bridges or plan.keep or of_repeats) and any(kind.cuttable for kind in kinds):
        yield resplit | {"drop_bridges": True}


def _has_variants(relations: Relations) -> bool:
    return relations.items.width == 1 and is_one_construct(relations.workspace)


def _tried(relations: Relations, strata: Strata, earlier: Earlier | None, change: Change) -> str | None:
    """A sentence on what the changed plan gives, if it can be met."""
    for_plan = {name: value for name, value in change.items() if name not in _SETTINGS}
    plan = replace(relations.plan, **for_plan)
    if for_settings := {name: value for name, value in change.items() if name in _SETTINGS}:
        workspace = replace(relations.workspace, settings=replace(relations.workspace.settings, **for_settings))
        plan = replace(plan, group_by="cluster") if plan.group_by == LOCUS.name else plan
        changed = Relations(workspace.given(items, relations.items), plan)
    else:
        changed = copy(relations)  # with the links that it has found
        changed.plan = plan
    try:
        result = assign(changed, strata, earlier)
    except (RunError, SplitRefused):  # a cut that needs too much memory, or classes that cannot be balanced
        return None
    if ruins(result, strata):
        return None
    sizes = strata.loads(relations.engine, result.part_of, len(plan.parts)).sum(axis=1)
    held = ", ".join(f"{name} {size:,}" for name, size in zip(plan.parts, sizes, strict=True) if size)
    held = f"folds of {sizes.min():,} to {sizes.max():,}" if plan.k_folds else held
    flags = " ".join(_spelled(name, value) for name, value in change.items())
    return f"The nearest plan that can be met: {flags} ({held}; {len(result.drops):,} dropped)."


def _spelled(name: str, value: Any) -> str:
    if isinstance(value, tuple):
        value = ",".join(f"{share:g}" for share in value if share)
    return flag(name) if value is True else f"{flag(name)} {value}"


def _ways_out(relations: Relations, kinds: set[Relation], barred: int, has_modes: bool) -> list[str]:
    plan, settings, elements = relations.plan, relations.workspace.settings, relations.workspace.task.elements
    may_resplit, free = plan.mode == "filter" and not relations.items.labels.hidden, plan.allocates and not plan.keep
    anew = "--mode resplit" if has_modes else "--fractions 0.8,0.1,0.1"
    resplit, pairs = f"{anew} " * may_resplit, len(elements) > 1
    ways = {
        "--min-edits N links only the variants that are fewer than N edits apart": _has_variants(relations),
        f"--unseen COLUMN keeps one of {', '.join(elements)} in one split, and lets the others recur": pairs,
        f"{resplit}--unseen both keeps each in one split, and drops the pairs between": pairs and not settings.unseen,
        f"{anew} assigns whole groups anew instead of dropping items": may_resplit,
        "--drop-from train keeps the test set whole": not plan.allocates and plan.drop_from == "test",
        "other --test-chroms or --dev-chroms hold out other items": plan.test_chroms,
        f"{resplit}--drop-bridges cuts large groups by dropping a few items": (
            (may_resplit or free) and not plan.drop_bridges and any(kind.cuttable for kind in kinds)
        ),
        **{tie.way_out: tie in kinds for tie in TIES},
        "--links with fewer kinds leaves the others across the splits": kinds & set(KINDS) or barred,
        "without --corpus, seen items stay in test, and `seqleak impact` scores them apart": settings.corpus,
        "a smaller --k-folds makes larger folds": free and plan.k_folds and plan.k_folds > 2,
        "--fractions sets other sizes": plan.allocates and not plan.k_folds,
        "--force writes the split as it is": True,
    }
    return [way for way, helps in ways.items() if helps]
