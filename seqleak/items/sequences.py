"""The distinct sequences of all items, with simple repeats and adapters flagged.

Searches run on these, so a million copies cost as much as one. They are numbered in the order of their hashes, which
makes every tie-break independent of row order.
"""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from seqleak.dna.kmers import clean_starts
from seqleak.dna.masks import find_adapters, flag_adapters, flag_simple_repeats
from seqleak.dna.sequences import ADAPTER, Sequences, batch_bounds, offsets_of
from seqleak.engine.store import Store
from seqleak.engine.workspace import Workspace, table
from seqleak.items.table import BATCH_BASES, items, low_information

SAMPLE_SEQUENCES, SAMPLE_BASES, SAMPLE_END = 10_000, 1_500_000, 500  # what is searched for adapters
CHUNK_BASES = 8 * BATCH_BASES


@dataclass(frozen=True)
class Distinct:
    store: Store
    of: np.ndarray  # per item and element: its sequence, or -1 when it is low-information
    digest: bytes  # of all the sequences
    # The rest have one entry per sequence.
    source: np.ndarray  # (item, element) of one occurrence
    canonical: np.ndarray  # a number that the reverse complement shares
    kmers: np.ndarray  # how many k-mers have no masked base
    core: np.ndarray  # (start, end) without the adapters and padding at its ends

    def __len__(self) -> int:
        return len(self.store)

    def held_by(self, chosen: np.ndarray) -> np.ndarray:
        """Per sequence: whether one of the chosen items has it."""
        held = np.zeros(len(self) + 1, bool)
        held[self.of[chosen]] = True
        return held[:-1]


@table
def distinct_sequences(workspace: Workspace) -> Distinct:
    found, usable = items(workspace), ~low_information(workspace)
    element, item = np.nonzero(usable.T)
    _, first, inverse = np.unique(found.forward[item, element], return_index=True, return_inverse=True)
    order = np.argsort(element[first], kind="stable")
    of = np.full(usable.shape, -1, np.int32)
    of[item, element] = np.argsort(order)[inverse]
    item, element = item[first[order]], element[first[order]]
    path, summaries = workspace.new_path("distinct"), [np.zeros((0, 3), np.int32)]
    with open(path, "wb") as file:
        for number, store in enumerate(found.stores):
            for chunk, summary in _masked(workspace, store, item[element == number]):
                file.writelines(batch.raw.data for batch in chunk)
                summaries += summary
    kmers, core = np.split(np.concatenate(summaries), [1], axis=1)
    return Distinct(
        store=Store(path, offsets_of(found.lengths[item, element])),
        of=of,
        digest=hashlib.sha256(found.forward[item, element].data).digest(),
        source=np.stack([item, element], axis=1).astype(np.int32),
        canonical=np.unique(found.canonical[item, element], return_inverse=True)[1].astype(np.int32),
        kmers=kmers.ravel(),
        core=core,
    )


def _masked(
    workspace: Workspace, store: Store, numbers: np.ndarray
) -> Iterator[tuple[list[Sequences], list[np.ndarray]]]:
    adapters = find_adapters(flag_simple_repeats(_sample(store, numbers))) if len(numbers) else None

    def mask(part: slice) -> tuple[list[Sequences], list[np.ndarray]]:
        chunk = store.take(numbers[part])
        batches = [flag_simple_repeats(chunk[some]) for some in batch_bounds(chunk.lengths, BATCH_BASES)]
        if adapters is not None:
            batches = [flag_adapters(batch, adapters) for batch in batches]
        return batches, [_summarise(batch, workspace.settings.k) for batch in batches]

    return workspace.map(mask, batch_bounds(store.lengths[numbers], CHUNK_BASES))


def _sample(store: Store, numbers: np.ndarray) -> Sequences:
    """The first sequences, long ones without their middle."""
    numbers = numbers[:SAMPLE_SEQUENCES]
    kept = np.minimum(store.lengths[numbers], 2 * SAMPLE_END)
    count = batch_bounds(kept, SAMPLE_BASES)[0]
    numbers, head, tail = numbers[count], kept[count] // 2, kept[count] - kept[count] // 2
    starts = np.stack([np.zeros_like(tail), store.lengths[numbers] - tail], axis=1).ravel()
    halves = store.cut(np.repeat(numbers, 2), starts, np.stack([head, tail], axis=1).ravel())
    return Sequences(halves.raw, halves.offsets[::2])


def _summarise(batch: Sequences, k: int) -> np.ndarray:
    summary = np.stack([np.maximum(batch.lengths - k + 1, 0), 0 * batch.lengths, batch.lengths], axis=1)
    marked = np.flatnonzero(np.maximum.reduceat(batch.raw, batch.starts) > 3)
    if len(marked):
        some = batch.take(marked)
        own = np.append(np.flatnonzero(some.raw & (ADAPTER | 0x1C) == 0), len(some.raw))
        first, last = np.searchsorted(own, some.starts), np.searchsorted(own, some.offsets[1:]) - 1
        core = np.where(first <= last, [own[first] - some.starts, own[last] + 1 - some.starts], 0)
        summary[marked] = np.stack([some.sums(clean_starts(some, k)), *core], axis=1)
    return summary.astype(np.int32)


def searched_once(
    workspace: Workspace, name: str, search: Callable[[], pl.DataFrame], *chosen: np.ndarray
) -> pl.DataFrame:
    """The result of a search among the `chosen` sequences. A re-audit gets it from the run that made the split."""
    digest = hashlib.sha256(distinct_sequences(workspace).digest + np.packbits(np.array(chosen, bool)).tobytes())
    key = f"{name} {digest.hexdigest()}"
    if key not in workspace.searches:
        workspace.searches[key] = search()
    return workspace.searches[key]


def representatives(workspace: Workspace, chosen: np.ndarray) -> np.ndarray:
    """Per sequence: the one among the chosen items that stands for all that have it, or -1."""
    distinct, order = distinct_sequences(workspace), items(workspace).by_key
    order = order[chosen[order]][::-1]
    holder = np.full(len(distinct) + 1, -1, np.int32)
    holder[distinct.of[order].ravel()] = np.repeat(order, distinct.of.shape[1])
    return holder[:-1]
