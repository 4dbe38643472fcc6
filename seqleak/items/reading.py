"""From a task's inputs to its tables of items and elements, with the bases in a store."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from seqleak.core.chromosomes import chromosome_name
from seqleak.core.kinds import Criteria
from seqleak.core.settings import SPLITS
from seqleak.dna.composition import end_padding
from seqleak.dna.hashing import combine, hash_strands, hash_text
from seqleak.dna.sequences import Sequences, batch_bounds, gather, offsets_of
from seqleak.engine.engine import BUCKET_ROWS, Engine
from seqleak.engine.shuffle import bucket_count
from seqleak.engine.store import PAGE, Store
from seqleak.engine.tables import Part, Table, write_part
from seqleak.inputs import LabelScheme, Task

BATCH_BASES = 1 << 20  # a kernel's arrays stay in cache, and threads seldom wait for the interpreter
PART_BASES = 1 << 21
_BASES_PER_ROW = 16  # what a row counts for beside its bases, so that a part of short items is bounded too
_DESCRIBING = ("id", "chrom", "start", "end", "group")
MIN_UNPADDED = 16  # a few bases amid padding would be copies of each other by chance
TRIMMED_LENGTH = pl.col("length") - pl.col("lead") - pl.col("trail")


class InputPart(NamedTuple):
    """Consecutive items as the reader gives them, with what has to be known of all before any is encoded."""

    part: Part
    bases: int
    per_split: np.ndarray  # items without a split count as training items
    filled: frozenset[str]  # the columns that are not all null


def read_input(engine: Engine, task: Task) -> list[InputPart]:
    """Each shard is read by a task of its own, on a worker if those can see its files."""
    shards, folder = task.shards(engine.scratch.folder), engine.scratch.folder
    shared = all(shard.paths is not None for shard in shards)
    shared = shared and engine.executor.reaches({path for shard in shards for path in shard.paths or ()})
    run = engine.executor.distribute if shared else engine.executor.map
    written = run(lambda shard: write_input(folder, shard.located_batches()), shards)
    parts = [part for parts in written for part in parts]
    if not parts:
        raise task.no_rows_error()
    return parts


def write_input(folder: Path, batches: Iterable[pl.DataFrame]) -> list[InputPart]:
    parts = []
    for batch in batches:
        lengths = (column.str.len_bytes().to_numpy() for column in batch if column.name.startswith("sequence_"))
        bases = sum(lengths, np.zeros(len(batch), np.int64))
        for rows in batch_bounds(bases + _BASES_PER_ROW, PART_BASES):
            some = batch[rows]
            per_split = np.bincount(some["split"].fill_null(0), minlength=len(SPLITS))
            filled = frozenset(column.name for column in some if column.count())
            parts.append(InputPart(write_part(folder, some), int(bases[rows].sum()), per_split, filled))
    return parts


def encode(
    engine: Engine, parts: list[InputPart], width: int, labels: LabelScheme
) -> tuple[Table, Table, Store, list[slice]]:
    """The tables, store and batches that `Items` describes. The parts are used up."""
    addresses = offsets_of(np.array([-(-part.bases // PAGE) * PAGE for part in parts]))
    store = Store.create(engine.scratch.new_path("bases"), int(addresses[-1]), engine.budget.mapped)
    sizes = np.array([part.per_split for part in parts])
    describing = [name for name in _DESCRIBING if any(name in part.filled for part in parts)]
    encoder = _Encoder(engine.scratch.folder, store, width, labels, describing, offsets_of(sizes.sum(axis=0)))
    places = zip([part.part for part in parts], addresses.tolist(), np.cumsum(sizes, axis=0) - sizes, strict=False)
    written = engine.executor.distribute(encoder.encode, places)
    Table.of([part.part for part in parts]).discard()
    items, elements = (Table.of(parts) for parts in zip(*written, strict=True))
    batches, items, elements = elements.parts(), engine.compact(items).numbered("item"), engine.compact(elements)
    return items.beside(_ranks(engine, items)), elements.numbered("slot"), store, batches


def is_informative(min_acgt: float = Criteria.min_acgt) -> pl.Expr:
    """Of an element: whether enough of its letters are A, C, G and T."""
    return (pl.col("acgt") >= min_acgt * pl.col("length")) & (pl.col("length") > 0)


def is_comparable() -> pl.Expr:
    """Of an element: whether it is informative, or would be without its padding."""
    return is_informative() | (pl.col("acgt") >= pl.max_horizontal(Criteria.min_acgt * TRIMMED_LENGTH, MIN_UNPADDED))


@dataclass(frozen=True)
class _Encoder:
    folder: Path
    store: Store
    width: int
    labels: LabelScheme
    describing: list[str]
    first_numbers: np.ndarray  # of each split

    def encode(self, place: tuple[Part, int, np.ndarray]) -> tuple[Part, Part]:
        part, address, first_rows = place
        rows = Table.of([part]).read().with_columns(pl.col("split").fill_null(0))
        columns = [f"sequence_{element}" for element in range(self.width)]
        elements = self._elements(rows.select(columns), address)
        return write_part(self.folder, self._items(rows.drop(columns), elements, first_rows)), write_part(
            self.folder, elements
        )

    def _elements(self, texts: pl.DataFrame, address: int) -> pl.DataFrame:
        column = pl.concat([pl.Series(dtype=pl.String), *texts])
        if self.width > 1:
            column = column.gather(np.arange(len(column)).reshape(self.width, -1).T.ravel())
        sequences = Sequences.from_text(column.to_arrow())
        self.store.write(address, sequences.raw)
        counts, hashes = np.empty((3, len(sequences)), np.int32), np.empty((4, len(sequences)), np.uint64)
        for part in batch_bounds(sequences.lengths + 1, BATCH_BASES):
            batch = sequences[part]
            others = batch.owners(np.flatnonzero(batch.codes > 3))
            lead, trail = end_padding(batch)
            counts[:, part] = batch.lengths - np.bincount(others, minlength=len(batch)), lead, trail
            hashes[:2, part] = hashes[2:, part] = hash_strands(batch)
            if len(padded := np.flatnonzero(lead + trail)):
                trimmed = gather(batch.raw, (batch.starts + lead)[padded], (batch.lengths - lead - trail)[padded])
                hashes[2:, part.start + padded] = hash_strands(trimmed)
        names = ("acgt", "lead", "trail", "forward", "canonical", "trimmed_forward", "trimmed_canonical")
        measured = dict(zip(names, (*counts, *hashes), strict=True))
        return pl.DataFrame(
            {"address": address + sequences.starts, "length": sequences.lengths.astype(np.int32), **measured}
        )

    def _items(self, rows: pl.DataFrame, elements: pl.DataFrame, first_rows: np.ndarray) -> pl.DataFrame:
        split = rows["split"].to_numpy()
        labels = self.labels.apply(rows["label"], split)
        row = first_rows[split] + rows.select(pl.int_range(pl.len()).over("split")).to_series().to_numpy()
        forward, trimmed, canonical, comparable = (
            elements.select(column).to_series().to_numpy().reshape(len(rows), self.width).T
            for column in ("forward", "trimmed_forward", "trimmed_canonical", is_comparable())
        )
        columns = {
            "row": row,
            "number": self.first_numbers[split] + row,
            "label": labels.text,
            "known": labels.known,
            "code": labels.codes,
            "key": combine(hash_text(labels.text), *forward, *(hash_text(rows[name]) for name in self.describing)),
        }
        if labels.values is not None:
            columns["value"] = labels.values
        if self.width:
            columns |= {"copy_key": combine(*canonical), "strand_key": combine(*forward), "first_forward": trimmed[0]}
            columns["comparable"] = comparable.any(axis=0)
        if "chrom" in rows:
            names = [hash_text(rows.select(chromosome_name(pl.col("chrom"))).to_series())]
            names += [hash_text(rows["assembly"])] if "assembly" in rows else []
            columns["chromosome"] = pl.Series(combine(*names)).set(rows["chrom"].is_null(), None)
        return rows.with_columns(**columns)


def _ranks(engine: Engine, items: Table) -> Table:
    """Each item's position in the order of keys. Those are hashes, so their leading bits part them evenly."""
    buckets = bucket_count(len(items), BUCKET_ROWS)
    bucket = partial(_key_bucket, buckets)
    sizes = engine.summarise(lambda rows: np.bincount(bucket(rows), minlength=buckets), items.select("key"))
    firsts = offsets_of(np.sum(sizes, axis=0))

    def rank(number: int, rows: pl.DataFrame) -> dict[str, np.ndarray]:
        # Bits 63-2: those of the key; 1-0: the split.
        order = np.argsort((rows["key"].to_numpy() & ~np.uint64(3)) | rows["split"].to_numpy().astype(np.uint64))
        return {
            "item": rows["item"].to_numpy()[order],
            "rank": (firsts[number] + np.arange(len(rows))).astype(np.int32),
        }

    return engine.scatter(
        engine.by_bucket(rank, items.select("item", "key", "split"), bucket, buckets), "item", len(items)
    )


def _key_bucket(buckets: int, rows: pl.DataFrame) -> np.ndarray:
    return ((rows["key"].to_numpy() >> np.uint64(32)).astype(np.int64) * buckets) >> 32
