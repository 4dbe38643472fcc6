"""The task's items, read once: their bases go to scratch files and a few numbers each stay in memory.

An item's number is its position in the input. Whatever must not depend on row order breaks ties by `key`.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
import polars as pl

from seqleak.core.findings import Skip
from seqleak.core.settings import TEST, TRAIN
from seqleak.dna.hashing import combine, hash_strands, hash_text
from seqleak.dna.sequences import Sequences, batch_bounds, offsets_of
from seqleak.engine.store import Store
from seqleak.engine.workspace import Workspace, table
from seqleak.inputs import Labels, read_labels

BATCH_BASES = 1 << 20  # a kernel's arrays stay in cache, and threads seldom wait for the interpreter
Result = TypeVar("Result")


@dataclass(frozen=True)
class Items:
    frame: pl.DataFrame  # the reader's columns other than split, label and sequences
    split: np.ndarray  # int8: TRAIN, DEV or TEST; all TRAIN for data without a split
    labels: Labels
    stores: tuple[Store, ...]  # one per element
    # The rest have one row per item and one column per element.
    lengths: np.ndarray
    acgt: np.ndarray  # how many of the letters are A, C, G or T
    forward: np.ndarray  # hash of the letters, whatever their case
    canonical: np.ndarray  # hash that the reverse complement shares

    def __len__(self) -> int:
        return len(self.split)

    @cached_property
    def train(self) -> np.ndarray:
        return self.split == TRAIN

    @cached_property
    def test(self) -> np.ndarray:
        return self.split == TEST

    @cached_property
    def single_class_train(self) -> bool:
        codes = self.labels.codes[self.train & (self.labels.codes >= 0)]
        return self.labels.kind == "classification" and len(codes) > 0 and bool(codes.min() == codes.max())

    @cached_property
    def within_test(self) -> bool:
        """Whether train can teach a rule nothing, so that rules are cross-validated within the test items."""
        return self.single_class_train or not self.train.any()

    @cached_property
    def fitted(self) -> np.ndarray:
        """The items that rules are fitted on."""
        return self.test if self.within_test else self.train

    @cached_property
    def row(self) -> np.ndarray:
        """The position of each item within its split."""
        return pl.DataFrame({"split": self.split}).select(pl.int_range(pl.len()).over("split")).to_series().to_numpy()

    @cached_property
    def ids(self) -> pl.Series:
        """The input's id, else the item's number across train, dev and test."""
        numbers = offsets_of(np.bincount(self.split))[self.split] + self.row
        return self.frame["id"].fill_null(pl.Series(numbers).cast(pl.String)).alias("item_id")

    @cached_property
    def key(self) -> np.ndarray:
        """A hash of all that an item says except its split. Items with equal keys are interchangeable."""
        described = [self.frame[name] for name in ("id", "chrom", "start", "end", "group") if name in self.frame]
        given = [hash_text(column) for column in described if column.null_count() < len(column)]
        return combine(hash_text(self.labels.text), *self.forward.T, *given)

    @cached_property
    def by_key(self) -> np.ndarray:
        """The item numbers in an order that does not depend on the input's."""
        return np.argsort(self.key >> np.uint64(2) << np.uint64(2) | self.split.astype(np.uint64)).astype(np.int32)

    @cached_property
    def rank(self) -> np.ndarray:
        """Each item's place in `by_key`."""
        rank = np.empty(len(self), np.int32)
        rank[self.by_key] = np.arange(len(self))
        return rank


@table
def items(workspace: Workspace) -> Items:
    columns = [f"sequence_{element}" for element in range(len(workspace.task.elements))]
    paths = [workspace.new_path(column) for column in columns]

    def encode(batch: pl.DataFrame) -> tuple[pl.DataFrame, list[Sequences], np.ndarray]:
        elements = [Sequences.from_text(batch[column].to_arrow()) for column in columns]
        summaries = np.empty((4, len(batch), len(columns)), np.uint64)
        for number, element in enumerate(elements):
            for part in batch_bounds(element.lengths + 1, BATCH_BASES):
                summaries[:, part, number] = _summarise(element[part])
        return batch.drop(columns), elements, summaries

    frames, summaries = [], []
    with ExitStack() as stack:
        files = [stack.enter_context(open(path, "wb")) for path in paths]
        for frame, elements, summary in workspace.map(encode, workspace.task.batches()):
            frames.append(frame)
            summaries.append(summary)
            for file, element in zip(files, elements, strict=True):
                file.write(element.raw.data)
    frame = pl.concat(frames)
    lengths, acgt, forward, canonical = (np.concatenate([part[kind] for part in summaries]) for kind in range(4))
    split = frame["split"].fill_null(TRAIN).to_numpy().astype(np.int8)
    return Items(
        frame=frame.drop("split", "label"),
        split=split,
        labels=read_labels(frame["label"], split, workspace.task),
        stores=tuple(Store(path, offsets_of(sizes)) for path, sizes in zip(paths, lengths.T, strict=True)),
        lengths=lengths.astype(np.int32),
        acgt=acgt.astype(np.int32),
        forward=forward,
        canonical=canonical,
    )


def _summarise(sequences: Sequences) -> np.ndarray:
    others = sequences.owners(np.flatnonzero(sequences.codes > 3))
    acgt = sequences.lengths - np.bincount(others, minlength=len(sequences))
    return np.stack([sequences.lengths.astype(np.uint64), acgt.astype(np.uint64), *hash_strands(sequences)])


def sequence_items(workspace: Workspace) -> Items:
    """The items, for a check that needs their sequences."""
    if not workspace.task.elements:
        raise Skip("The task has no sequences; with --genome they are cut from the coordinates.")
    return items(workspace)


def scan(
    workspace: Workspace,
    function: Callable[[np.ndarray, Sequences], Result],
    element: int = 0,
    where: np.ndarray | None = None,
) -> Iterator[Result]:
    """Apply a function to (item numbers, their sequences) in bounded batches, on all threads, in item order."""
    store = sequence_items(workspace).stores[element]
    chosen = np.arange(len(store)) if where is None else np.flatnonzero(where)

    def run(part: slice) -> Result:
        numbers = chosen[part]
        first, last = numbers[0], numbers[-1]
        if store.offsets[last + 1] - store.offsets[first] > 32 * BATCH_BASES:
            return function(numbers, store.take(numbers))
        batch = store.read(slice(first, last + 1))
        if len(batch) > len(numbers):
            batch = batch.take(numbers - first)
        return function(numbers, batch)

    return workspace.map(run, batch_bounds(store.lengths[chosen] + 1, BATCH_BASES))


@table
def low_information(workspace: Workspace) -> np.ndarray:
    """Per item and element: whether it is empty or has too few of A, C, G and T to be compared."""
    found = items(workspace)
    return (found.acgt < workspace.thresholds["shortcut.lowinfo"]["min_acgt"] * found.lengths) | (found.lengths == 0)
