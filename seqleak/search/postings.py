"""An index of the keys (k-mers, seeds, twin words) that occur more than once, in hash buckets on disk."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl

from seqleak.core.sorting import ascending
from seqleak.dna.contexts import Context, InContext
from seqleak.dna.hashing import GOLDEN
from seqleak.dna.kmers import Occurrences, Seed, clean_starts
from seqleak.dna.sequences import Sequences, batch_bounds
from seqleak.engine.shuffle import (
    Columns,
    Shard,
    arrays,
    bucket_count,
    bucket_order,
    concatenate,
    discard,
    read_bucket,
    select,
    write_shard,
)
from seqleak.engine.workspace import Workspace
from seqleak.items.reading import BATCH_BASES, PART_BASES
from seqleak.items.sequences import KMERS, LENGTH, Distinct, distinct_sequences
from seqleak.items.table import items, spans_of

BUCKET_POSTINGS = 1 << 20
CHUNK_POSTINGS = 1 << 21
_MANY_BUCKETS, _MOST_GROWTH = 128, 4
_PROBED, _FREQUENT = 256, 32  # a key is frequent when so many of every 256th sequence have it
Extract = Callable[[Sequences], Occurrences | InContext]


@dataclass(frozen=True)
class Index:
    """Each bucket has the columns `run` (one number per key), `sequence` and `site` (offset x 2 + strand).

    Within a run, postings are ordered by strand and offset, so that neighbours are the ones that overlap most.
    """

    buckets: list[Shard]
    span: int  # bases from a key's first to its last
    postings: float  # about how many there were before the single ones went
    pairs: int  # of postings with the same key


def build_index(
    workspace: Workspace,
    extract: Extract,
    span: int,
    expected: float,
    once: bool = False,
    most: int | None = None,
    among: pl.Expr | bool = True,
    context: Context | None = None,
) -> Index:
    """Index about `expected` postings; `once` keeps one per key and sequence, and keys with over `most` go.

    Only the sequences that meet the condition `among` are indexed. With a `context`, which `extract` must give, a
    posting goes when no other of its key has a similar one.
    """
    engine, distinct = workspace.engine, distinct_sequences(workspace)
    buckets, folder = bucket_count(expected, BUCKET_POSTINGS), engine.scratch.new_folder("index")
    parts = items(workspace).batches
    step = int(np.clip(distinct.total(LENGTH) / max(expected, 1) * CHUNK_POSTINGS // PART_BASES, 1, 8))
    # Every chunk writes a piece of every bucket. In a large task those would be tiny, so its chunks grow if they can.
    step *= min(1 + buckets // _MANY_BUCKETS, engine.budget.task_room, _MOST_GROWTH)
    chunks = [parts[first : first + step] for first in range(0, len(parts), step)]
    shards = engine.executor.distribute(
        partial(_post, distinct, pl.col("is_first") & among, extract, buckets, folder), chunks
    )
    indexed = engine.executor.distribute(partial(_index_bucket, shards, folder, once, most, context), range(buckets))
    repeated = [piece for pieces in indexed for piece in pieces]
    discard(shards)
    return Index([shard for shard, _ in repeated if shard], span, expected, sum(pairs for _, pairs in repeated))


def _post(
    distinct: Distinct, chosen: pl.Expr, extract: Extract, buckets: int, folder: Path, parts: list[slice]
) -> Shard:
    """The postings of the sequences that first occur in some batches of the elements, by bucket."""
    batches = []
    for slots in parts:
        rows = distinct.slots.select("sequence", "address", "length").read(slots)
        first = distinct.slots.used_by(chosen).read(slots).select(chosen).to_series().to_numpy()
        stored = spans_of(distinct.store, rows).read()
        sequences = stored if first.all() else stored.take(first)
        numbers = rows["sequence"].filter(first).to_numpy().astype(np.int32, copy=False)
        for part in batch_bounds(sequences.lengths, BATCH_BASES) or [slice(0, 0)]:
            postings, bucket = _postings(sequences[part], numbers[part], extract, buckets)
            order, bounds = bucket_order(bucket, buckets)
            ordered = {name: column.take(order) for name, column in postings.items()}
            batches.append([{name: column[a:b] for name, column in ordered.items()} for a, b in pairwise(bounds)])
    return write_shard(folder, [concatenate(pieces) for pieces in zip(*batches, strict=True)])


def _postings(batch: Sequences, numbers: np.ndarray, extract: Extract, buckets: int) -> tuple[Columns, np.ndarray]:
    positions, codes, reverse, *contexts = extract(batch)
    counts = np.diff(np.searchsorted(positions, batch.offsets))
    offset = (positions - np.repeat(batch.starts, counts)).astype(np.int32)
    mixed = codes * GOLDEN
    mixed ^= mixed >> np.uint64(32)
    # The hash's bits 31-0 are the key within a bucket, and its bits 63-44 choose the bucket.
    key, high = (mixed * GOLDEN).view(np.uint32).reshape(-1, 2).T
    postings = {"key": key, "sequence": np.repeat(numbers, counts), "site": offset * 2 + reverse}
    return postings | dict(zip(["context"], contexts, strict=False)), ((high >> 12) * np.uint32(buckets)) >> 20


def _index_bucket(
    shards: list[Shard], folder: Path, once: bool, most: int | None, context: Context | None, bucket: int
) -> list[tuple[Shard | None, int]]:
    return [_keep_repeated(arrays(piece), folder, once, most, context) for piece in _pieces(shards, bucket)]


def _pieces(shards: list[Shard], bucket: int) -> Iterator[pl.DataFrame]:
    """The bucket whole or, where a family of millions has overfilled it, in pieces.

    The postings of that family's keys are shared out by sequence, so that each still meets many of its relatives.
    """
    count = sum(int(shard.rows[bucket]) for shard in shards) // BUCKET_POSTINGS
    if count < 2:
        yield read_bucket(shards, bucket)
        return

    def postings(condition: pl.Expr) -> pl.DataFrame:
        return pl.concat(read_bucket([shard], bucket).filter(condition) for shard in shards)

    probed = postings(pl.col("sequence") % _PROBED == 0).group_by("key").agg(pl.col("sequence").n_unique())
    frequent = pl.col("key").is_in(probed.filter(pl.col("sequence") >= _FREQUENT)["key"].implode())
    # Each key shifts its cuts differently, so that the pieces of a family are joined by its other keys.
    piece = pl.col("key") + pl.when(frequent).then(pl.col("sequence") // (pl.col("key") % 61 + 1)).otherwise(0)
    yield from (postings(piece % count == number) for number in range(count))


def _keep_repeated(
    postings: Columns, folder: Path, once: bool, most: int | None, context: Context | None
) -> tuple[Shard | None, int]:
    # Bits 63-32: the key; 31-0: the row. Sorting these is several times faster than an argsort of the keys.
    ordered = (postings["key"].astype(np.uint64) << np.uint64(32)) | np.arange(len(postings["key"]), dtype=np.uint64)
    ordered = ascending(ordered)
    same_key = (ordered[1:] ^ ordered[:-1]) < (1 << 32)
    kept = np.flatnonzero(np.append(same_key, False) | np.append(False, same_key))
    if not len(kept):
        return None, 0
    rows = ordered.take(kept).astype(np.uint32)
    run = np.cumsum(~np.append(False, same_key).take(kept), dtype=np.int32) - 1
    if context:
        related = np.flatnonzero(context.has_relative(run, postings["context"].take(rows)))
        run, rows = run.take(related), rows.take(related)
    columns: Columns = {"run": run, "sequence": postings["sequence"].take(rows), "site": postings["site"].take(rows)}
    if once:
        columns = select(columns, np.append(True, (np.diff(run) != 0) | (np.diff(columns["sequence"]) != 0)))
    sizes = np.bincount(columns["run"])
    sizes *= (sizes > 1) & (sizes <= (most or len(run)))
    columns = select(columns, (sizes > 0).take(columns["run"]))
    if not len(columns["run"]):
        return None, 0
    order = _order_within_runs(columns)
    return write_shard(folder, [{name: column.take(order) for name, column in columns.items()}]), int(
        sizes @ (sizes - 1)
    )


def _order_within_runs(postings: Columns) -> np.ndarray:
    """By run, strand, offset and sequence."""
    run, sequence, site = (postings[name].astype(np.int64) for name in ("run", "sequence", "site"))
    offset_bits, sequence_bits = int(site.max() >> 1).bit_length(), int(sequence.max()).bit_length()
    line = (((run << 1) | (site & 1)) << offset_bits) | (site >> 1)  # from the top: run, strand, offset
    if int(line.max()).bit_length() + sequence_bits > 63:
        return np.lexsort((sequence, line))
    return np.argsort((line << sequence_bits) | sequence, kind="stable")  # which gains from the order of the runs


def seed_index(
    workspace: Workspace,
    seed: Seed,
    scale: int | None,
    dense: pl.Expr,
    once: bool = False,
    context: Context | None = None,
) -> Index:
    """Index one seed in `scale` (or none), and every seed of the `dense` sequences wherever it occurs."""
    distinct, seeds, wanted = distinct_sequences(workspace), (LENGTH - seed.span + 1).clip(0), None
    if scale == 1 or (scale and not distinct.total(dense)):
        expected = distinct.total(seeds) / scale
    else:
        wanted = _slots_of(workspace, seed, dense)
        share = min(1, (1 / scale if scale else 0) + np.count_nonzero(wanted) / len(wanted))
        expected = distinct.total(seeds, dense) + share * distinct.total(seeds, ~dense)
    extract = partial(_seeds, seed, scale, wanted, context)
    return build_index(workspace, extract, seed.span, expected, once, context=context)


def _slots_of(workspace: Workspace, seed: Seed, dense: pl.Expr) -> np.ndarray:
    """A hash table of flags for the seeds of some sequences, on both strands."""
    distinct, seeds = distinct_sequences(workspace), (LENGTH - seed.span + 1).clip(0)
    unmasked = distinct.total(pl.min_horizontal(seeds, KMERS + workspace.settings.k), dense)
    bits = int(np.clip(unmasked.bit_length() + 7, 16, 27))
    wanted = np.zeros(1 << bits, bool)
    for rows in workspace.engine.select(distinct.table, "address", "length", where=dense).frames():
        spans = spans_of(distinct.store, rows)
        for part in batch_bounds(spans.lengths, BATCH_BASES):
            batch = spans[part].read()
            for strand in (batch, batch.reverse_complement()):
                wanted[seed.slots(strand.raw, bits)[clean_starts(strand, seed.span)]] = True
    return wanted


def _seeds(
    seed: Seed, scale: int | None, wanted: np.ndarray | None, context: Context | None, batch: Sequences
) -> Occurrences | InContext:
    if scale == 1 and not context:
        return seed.find(batch)
    keep = seed.sampled(batch.raw, scale) if scale and scale > 1 else np.full(len(batch.raw), scale == 1)
    if wanted is not None:
        keep |= wanted.take(seed.slots(batch.raw, len(wanted).bit_length() - 1))
    positions = np.flatnonzero(keep & clean_starts(batch, seed.span))
    return context.at(batch, positions) if context else seed.at(batch.raw, positions)
