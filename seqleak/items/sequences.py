"""The distinct sequences of all items, without the padding at their ends, and with simple repeats and adapters flagged.

Searches run on these, so a million copies cost as much as one. They are numbered in the order of their hashes, which
makes every tie-break independent of row order.
"""

import hashlib
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from seqleak.dna.hashing import hash_bytes
from seqleak.dna.kmers import clean_starts
from seqleak.dna.masks import BACKBONE_CARRIERS, find_adapters, flag_adapters, flag_lower_case, flag_simple_repeats
from seqleak.dna.sequences import ADAPTER, LOWER, Sequences, batch_bounds
from seqleak.engine.selection import Selection
from seqleak.engine.store import Spans, Store
from seqleak.engine.tables import Frame, Table
from seqleak.engine.workspace import Workspace, table
from seqleak.items.reading import BATCH_BASES, TRIMMED_LENGTH, is_comparable
from seqleak.items.table import Items, items, spans_of
from seqleak.items.unseen import unseen_element
from seqleak.stats.quantiles import quantile_of_counts

SAMPLE_SEQUENCES, SAMPLE_BASES = 10_000, 1_500_000  # what is searched for adapters
SAMPLE_ENDS = (500, 15_000)  # bases from each end of a sequence; the second is for a backbone that outruns the first
LENGTH, KMERS, CORE_LENGTH = pl.col("length"), pl.col("kmers"), pl.col("core_length")


@dataclass(frozen=True, eq=False)
class Distinct:
    """`table` has a row per `sequence`: the `slot` of its first occurrence, its `address` in the store, its `length`,
    its `kmers` without a masked base, its `core_start` and `core_length` without the adapters and ambiguity codes at
    its ends, and its `forward` and `canonical` hashes.

    `slots` has a row per element of an item, with the same columns of its bases. Its `sequence` is null where it is
    low-information, and `is_first` says whether it is the occurrence that stands for the sequence.
    """

    table: Table
    slots: Table
    store: Store
    sizes: pl.DataFrame  # the count of each length, kmers and core_length
    digest: bytes  # of all the sequences

    def __len__(self) -> int:
        return len(self.table)

    def spans(self, numbers: np.ndarray | pl.Series) -> Spans:
        return spans_of(self.store, self.table.select("address", "length").take(numbers))

    def where(self, condition: pl.Expr) -> Selection:
        return Selection.where(self.table, condition)

    def total(self, value: pl.Expr, where: pl.Expr | bool = True) -> int:
        """The sum over the sequences of an expression of their sizes."""
        return int(self.sizes.filter(where).select((value.cast(pl.Int64) * pl.col("count")).sum()).item())

    def quantile(self, value: pl.Expr, share: float, where: pl.Expr) -> float:
        values, counts = self.sizes.filter(where).select(value.alias("value"), "count")
        return quantile_of_counts(values.to_numpy(), counts.to_numpy(), share)

    def pair_rows(self, bases: int) -> int:
        """How many pairs of sequences have about this many bases on each side."""
        return int(np.clip(bases * len(self) // max(self.total(LENGTH), 1), 1, 1 << 17))


@table
def distinct_sequences(workspace: Workspace) -> Distinct:
    engine, task_items, settings = workspace.engine, items(workspace), workspace.settings
    elements, width = task_items.elements, task_items.width
    informative = engine.select(elements, "slot", forward=pl.col("trimmed_forward"), where=is_comparable())
    eligible = _least_lower_case(workspace, informative) if settings.ignore_lowercase else informative
    firsts = engine.query("distinct_sequences", {"width": width}, elements=eligible).numbered("sequence")
    numbers = engine.query("element_sequences", elements=informative, distinct_sequences=firsts)
    numbered = engine.scatter(numbers, "slot", len(elements), is_first=False)

    store = Store.create(engine.scratch.new_path("masked"), task_items.store.size, engine.budget.mapped)
    adapters = [_adapters(task_items, numbers) for numbers in _adapter_samples(workspace, firsts)]
    mask = partial(_mask, task_items, store, adapters, settings.k, settings.ignore_lowercase)
    slots = engine.compact(engine.tabulate(mask, task_items.batches)).numbered("slot")
    slots = slots.beside(elements.select(forward="trimmed_forward", canonical="trimmed_canonical"), numbered)

    chosen = engine.select(slots, *(name for name in slots.columns if name != "is_first"), where=pl.col("is_first"))
    sequences = engine.scatter(chosen, "sequence", len(firsts)).numbered("sequence")
    digests = engine.summarise(
        lambda rows: hashlib.sha256(b"".join(column.to_numpy().tobytes() for column in rows)).digest(),
        sequences.select("forward", "kmers"),
    )
    for used in (informative, firsts, numbers, chosen):
        used.discard()
    task_items.store.release()
    sizes = engine.count(sequences, "length", "kmers", "core_length")
    return Distinct(sequences, slots, store, sizes, hashlib.sha256(b"".join(digests)).digest())


def _trimmed(task_items: Items, slots: np.ndarray | slice) -> Spans:
    described = task_items.elements.select("address", "length", "lead", "trail")
    rows = described.read(slots) if isinstance(slots, slice) else described.take(slots)
    return spans_of(task_items.store, rows.select(pl.col("address") + pl.col("lead"), length=TRIMMED_LENGTH))


def _least_lower_case(workspace: Workspace, elements: Table) -> Table:
    """Of copies that differ in case, those that leave most as evidence, so that row order does not pick the mask."""
    task_items = items(workspace)

    def cases(slots: slice) -> Frame:
        sequences = _trimmed(task_items, slots).read()
        lower = sequences.raw >= LOWER
        return {"lower": sequences.sums(lower), "pattern": hash_bytes(lower.view(np.uint8), sequences.offsets)}

    measured = workspace.engine.tabulate(cases, task_items.batches)
    cased = workspace.engine.transform(lambda rows: rows.hstack(measured.take(rows["slot"])), elements)
    return workspace.engine.query("least_lower_case", elements=cased)


def _adapter_samples(workspace: Workspace, firsts: Table) -> list[np.ndarray]:
    """Per element: the slots of the first sequences that it is the first element to have."""
    width = items(workspace).width
    tally = workspace.engine.count(firsts, element=pl.col("slot") % width)
    counts = np.bincount(tally["element"], tally["count"], width).astype(int)
    starts = np.cumsum(counts) - counts
    return [
        firsts.column("slot", start + np.arange(min(count, SAMPLE_SEQUENCES)))
        for start, count in zip(starts, counts, strict=True)
    ]


def _adapters(task_items: Items, slots: np.ndarray) -> np.ndarray | None:
    """Long sequences are searched without their middle, which leaves room for more of them."""
    if not len(slots):
        return None
    spans = _trimmed(task_items, slots)
    for end in SAMPLE_ENDS:
        sample = flag_simple_repeats(_ends(spans, end))
        if (words := find_adapters(sample)) is None:
            break
        cuts = sample.starts[spans.lengths[: len(sample)] > 2 * end] + end
        masked = flag_adapters(sample, words).raw & ADAPTER
        if np.count_nonzero(masked[cuts - 1] | masked[cuts]) < BACKBONE_CARRIERS * len(sample):
            break
    return words


def _ends(spans: Spans, end: int) -> Sequences:
    """The two ends of each of the first sequences, joined."""
    kept = np.minimum(spans.lengths, 2 * end)
    some = batch_bounds(kept, SAMPLE_BASES)[0]
    spans, head, tail = spans[some], kept[some] // 2, kept[some] - kept[some] // 2
    starts = np.stack([np.zeros_like(tail), spans.lengths - tail], axis=1).ravel()
    halves = spans[np.arange(len(spans)).repeat(2)].cut(starts, np.stack([head, tail], axis=1).ravel())
    return Sequences(halves.raw, halves.offsets[::2])


def _mask(
    task_items: Items, store: Store, adapters: list[np.ndarray | None], k: int, lower_case: bool, slots: slice
) -> Frame:
    """Write one batch of the elements, trimmed and with their flags, from the address where the batch begins."""
    rows = task_items.elements.select("slot", "address").read(slots)
    sequences, element = _trimmed(task_items, slots).read(), rows["slot"].to_numpy() % task_items.width
    sizes = np.empty((4, len(rows)), np.int32)
    for part in batch_bounds(sequences.lengths + 1, BATCH_BASES):
        batch = flag_simple_repeats(sequences[part])
        for number, words in enumerate(adapters):
            if words is not None:
                own = np.repeat(element[part] == number, batch.lengths)
                batch = Sequences(np.where(own, flag_adapters(batch, words).raw, batch.raw), batch.offsets)
        if lower_case:
            batch = flag_lower_case(batch, sequences[part])
        store.write(rows["address"][0] + sequences.offsets[part.start], batch.raw)
        sizes[0, part], sizes[1:, part] = batch.lengths, _sizes(batch, k)
    addresses = sequences.starts + rows["address"].to_numpy()[:1]
    return {"address": addresses, **dict(zip(("length", "kmers", "core_start", "core_length"), sizes, strict=True))}


def _sizes(batch: Sequences, k: int) -> np.ndarray:
    sizes = np.stack([np.maximum(batch.lengths - k + 1, 0), 0 * batch.lengths, batch.lengths])
    filled = np.flatnonzero(batch.lengths)
    marked = filled[np.maximum.reduceat(batch.raw, batch.starts[filled]) > 3]
    if len(marked):
        some = batch.take(marked)
        core = np.append(np.flatnonzero((some.raw & (ADAPTER | 0x1C)) == 0), len(some.raw))  # 0x1C: not A, C, G or T
        first, last = np.searchsorted(core, some.starts), np.searchsorted(core, some.offsets[1:]) - 1
        extent = np.where(first <= last, [core[first] - some.starts, core[last] + 1 - core[first]], 0)
        sizes[:, marked] = [some.sums(clean_starts(some, k)), *extent]
    return sizes


def occurrences(workspace: Workspace, chosen: Selection, *columns: str) -> Table:
    """(item, element, sequence, rank) for each informative element of the chosen items, and columns of the items.

    Every link between items by a sequence passes through here, so this is where --unseen leaves out the other elements.
    """
    described, width = items(workspace).table.select("item", "rank", *columns), items(workspace).width
    sequences = distinct_sequences(workspace).slots.select("sequence")
    only = unseen_element(workspace.task, workspace.settings) if width > 1 else None

    def of_items(rows: slice) -> pl.DataFrame:
        numbers = sequences.read(slice(rows.start * width, rows.stop * width)).to_series()
        slots = np.flatnonzero(chosen.flags(rows).repeat(width) & numbers.is_not_null().to_numpy())
        slots = slots if only is None else slots[slots % width == only]
        element = (slots % width).astype(np.int32)
        return described.read(rows)[slots // width].with_columns(numbers.gather(slots), element=element)

    return workspace.engine.tabulate(of_items, described.slices())


def sequences_of(distinct: Distinct, task_items: Items, numbers: np.ndarray) -> np.ndarray:
    """Items by elements: the number of the sequence, or -1 where it is low-information."""
    slots = task_items.slots(numbers)
    return (
        distinct.slots.select("sequence").take(slots.ravel()).to_series().fill_null(-1).to_numpy().reshape(slots.shape)
    )
