"""--balance: dropping items until, within each split, the classes match in the features that shortcuts use."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from seqleak.cleaning.assignment import BALANCE, Assignment
from seqleak.core.errors import InputError, SplitRefused
from seqleak.core.settings import TEST
from seqleak.dna.hashing import mix
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace
from seqleak.items import features
from seqleak.items.table import items
from seqleak.report.render.text import counted, shorten
from seqleak.stats.trimming import separation, trim

_FEATURES: dict[str, features.FeatureGroup] = {
    "length": features.length_features,
    "composition": features.composition_features,
    "ambiguous": features.ambiguity_features,
    "case": features.case_features,
}
_MIN_CLASS = 10  # items of a class within a split; fewer have no distribution to match
_MIN_KEPT = 0.1  # of the smallest class


@dataclass(frozen=True)
class _Compared:
    """Items whose classes are compared with each other, with their features by the words of --balance."""

    numbers: np.ndarray
    codes: np.ndarray
    values: dict[str, list[np.ndarray]]

    def only(self, chosen: np.ndarray) -> "_Compared":
        """Some of them, without the classes that are too small there."""
        chosen = chosen & (np.bincount(self.codes, chosen)[self.codes] >= _MIN_CLASS)
        values = {word: [column[chosen] for column in columns] for word, columns in self.values.items()}
        return _Compared(self.numbers[chosen], self.codes[chosen], values)

    @property
    def classes(self) -> np.ndarray:
        return np.unique(self.codes, return_inverse=True)[1]

    @property
    def has_classes(self) -> bool:
        return len(np.unique(self.codes)) > 1

    def separations(self) -> dict[str, list[float]]:
        classes = self.classes
        return {word: [separation(column, classes) for column in columns] for word, columns in self.values.items()}

    def trimmed(self, separations: dict[str, list[float]]) -> np.ndarray:
        """Per item: whether it stays, when the classes are matched in the words that have separations."""
        columns = [column for word in separations for column in self.values[word]]
        return trim(columns, self.classes, [found > 0 for word in separations for found in separations[word]])

    def is_ruined_by(self, stays: np.ndarray) -> bool:
        return bool(np.bincount(self.classes, stays).min() < _MIN_KEPT * np.bincount(self.classes).min())


def check_balance(workspace: Workspace, words: tuple[str, ...]) -> None:
    """Refuse, before any search, a task that cannot be balanced."""
    task_items = items(workspace)
    if task_items.labels.kind != "classification" or len(task_items.labels.classes) < 2:
        raise InputError("--balance compares classes, so it needs one class per item and at least two in all.")
    if not task_items.width and words != ("length",):
        raise InputError("--balance needs sequences for anything but length. Give --genome to cut them from.")


def with_matching_classes(assignment: Assignment, words: tuple[str, ...]) -> Assignment:
    """Raises SplitRefused where that would cost nearly all of a class.

    Which links count depends on the items that are there, so what is left is searched again.
    """
    workspace, plan = assignment.relations.workspace, assignment.relations.plan
    comparisons = plan.comparisons[::-1] if plan.spares_test else plan.comparisons
    parts = plan.parts[:TEST] if plan.spares_test else plan.parts
    while len(surplus := _surplus_items(workspace, assignment.part_of, parts, words)):
        matched = assignment.without_items(workspace.engine.write({"item": surplus}), BALANCE)
        if (assignment := matched.without_crossing(comparisons, from_earlier=plan.spares_test)) is matched:
            break
    return assignment


def _surplus_items(workspace: Workspace, part_of: Table, parts: tuple[str, ...], words: tuple[str, ...]) -> np.ndarray:
    rows = items(workspace).table.select("item", "code", "rank").beside(part_of).read()
    rows = rows.filter(pl.col("code") >= 0, pl.col("part") >= 0)
    rows = rows[np.argsort(mix(rows["rank"].to_numpy(), workspace.settings.seed))]
    numbers, part = rows["item"].to_numpy(), rows["part"].to_numpy()
    values = {word: [column.to_numpy()[numbers] for column in _columns(workspace, word)] for word in words}
    placed, surplus = _Compared(numbers, rows["code"].to_numpy(), values), [numbers[:0]]
    # All splits together show a difference that a small one cannot tell from chance.
    if not (together := placed.only(part >= 0)).has_classes:
        return surplus[0]
    separations = together.separations()
    for number, name in enumerate(parts):
        if (compared := placed.only(part == number)).has_classes:
            stays = compared.trimmed(separations)
            if compared.is_ruined_by(stays):
                raise _refusal(workspace, compared, stays, separations, name)
            surplus.append(compared.numbers[~stays])
    return np.sort(np.concatenate(surplus))


def _columns(workspace: Workspace, word: str) -> list[pl.Series]:
    task_items = items(workspace)
    if not task_items.width:
        return [workspace.engine.select(task_items.table, length=pl.col("end") - pl.col("start")).read().to_series()]
    return list(features.by_element(_FEATURES[word](workspace).read(), task_items.width).values())


def _refusal(
    workspace: Workspace, compared: _Compared, stays: np.ndarray, separations: dict[str, list[float]], part: str
) -> SplitRefused:
    alone = [word for word, found in separations.items() if compared.is_ruined_by(compared.trimmed({word: found}))]
    cause = " or in ".join(alone) or f"{' and '.join(separations)} taken together"
    left = np.bincount(compared.classes, stays).astype(int)
    code = np.unique(compared.codes)[left.argmin()]
    name, size = shorten(items(workspace).labels.classes[code], 40), int((compared.codes == code).sum())
    return SplitRefused(
        f"Nothing was written. The classes hardly overlap in {cause}: to match them, {part} would keep {left.min():,} "
        f"of its {counted(size, 'item')} of class {name!r}.\nWays out:\n"
        "  `seqleak negatives --positive CLASS --genome FILE` draws new negatives that match\n"
        "  --balance with fewer features leaves the others as they are"
    )
