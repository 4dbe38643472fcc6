"""The share of each class that has the base counts of a sequence in another class, beyond chance."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from seqleak.core.settings import TEST
from seqleak.engine.tables import Frame
from seqleak.engine.workspace import Workspace
from seqleak.items.features import letter_counts
from seqleak.items.reading import is_informative
from seqleak.items.sample import rule_sample
from seqleak.items.sequences import distinct_sequences, sequences_of
from seqleak.items.table import sequence_items
from seqleak.links.groups import families_of, sequence_groups
from seqleak.stats.shuffles import Shuffles, neighbourhoods

MOST_CLASSES, MOST_CELLS = 16, 200_000
_PER_NEIGHBOURHOOD, _MOST_NEIGHBOURHOODS = 16, 1024  # sequences outside the largest class, at least
_AXES = ("length", "gc", "at_skew", "cg_skew")


@dataclass(frozen=True)
class Classes:
    """Labels of any kind as classes. The last code stands for all the classes that have no name here."""

    names: tuple[str, ...]
    code: pl.Expr  # of an item


def as_classes(workspace: Workspace) -> Classes:
    """The largest classes or sets of labels; of measurements, those up to the median."""
    labels = rule_sample(workspace).labels
    if labels.values is not None:
        values = labels.values[labels.known]
        cut = np.median(values[values < values.max()] if values.min() < np.median(values) == values.max() else values)
        return Classes((f"up to {cut:.4g}",), (pl.col("value") > cut).cast(pl.Int32))
    counts = labels.text.drop_nulls().value_counts().sort("count", "label", descending=[True, False])
    names = counts["label"].head(MOST_CLASSES).sort()
    code = pl.col("label").replace_strict(names, range(len(names)), default=len(names), return_dtype=pl.Int32)
    return Classes(tuple(names), code)


def shuffles_by_class(workspace: Workspace, element: int, without_relatives: bool) -> dict[str, Shuffles]:
    """Each class as the negatives, against all others, in one element.

    A window that has moved by a base or two often keeps its base counts. `without_relatives` leaves such pairs out,
    at the price of the search for near copies among all items.
    """
    classes, rows = as_classes(workspace), _cells(workspace, element, without_relatives)
    if rows["code"].n_unique() < 2:
        return {}
    _, firsts, cell = np.unique(rows["cell"].to_numpy(), return_index=True, return_inverse=True)
    code, sequences = rows["code"].to_numpy(), rows["size"].to_numpy()
    sizes, class_sizes = np.bincount(cell, sequences), np.bincount(code, sequences)
    count = min(int(class_sizes.sum() - class_sizes.max()) // _PER_NEIGHBOURHOOD, _MOST_NEIGHBOURHOODS)
    around = neighbourhoods(rows.select(_AXES)[firsts].to_numpy().T, sizes, count)
    own = {name: np.bincount(cell, sequences * (code == number)) for number, name in enumerate(classes.names)}
    return {name: Shuffles(counts, sizes - counts, around) for name, counts in own.items() if counts.any()}


def _cells(workspace: Workspace, element: int, without_relatives: bool) -> pl.DataFrame:
    task_items, code = sequence_items(workspace), as_classes(workspace).code
    # Training positives that have no negatives at all would drown a test split made of shuffles.
    among = pl.col("known") & ((pl.col("split") == TEST) | (not task_items.single_class_train))
    described, width = task_items.table.used_by(among, code, pl.col("item")), task_items.width
    counted = letter_counts(workspace).select("gc", "at_skew", "cg_skew", cell="base_count_key")
    elements = task_items.elements.select("acgt", "length", "canonical").beside(counted)
    family = _near_copies(workspace, element) if without_relatives else lambda rows: rows["canonical"].to_numpy()

    def chosen(some: slice) -> Frame:
        own = elements.read(slice(some.start * width, some.stop * width)).gather_every(width, element)
        rows = own.hstack(described.read(some)).filter(among, is_informative())
        return rows.select("cell", *_AXES, family=family(rows), code=code)

    members = workspace.engine.tabulate(chosen, described.slices())
    cells = workspace.engine.fetch("base_count_classes", {"most": MOST_CELLS}, members=members)
    members.discard()
    return cells


def _near_copies(workspace: Workspace, element: int) -> Callable[[pl.DataFrame], np.ndarray]:
    task_items, distinct, groups = sequence_items(workspace), distinct_sequences(workspace), sequence_groups(workspace)
    return lambda rows: families_of(groups, sequences_of(distinct, task_items, rows["item"].to_numpy())[:, element])
