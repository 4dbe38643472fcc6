"""An index of the keys (k-mers, seeds, twin words) that occur more than once, in hash buckets on disk."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from seqleak.dna.hashing import GOLDEN
from seqleak.dna.kmers import Occurrences, Seed, clean_starts
from seqleak.dna.sequences import Sequences, batch_bounds
from seqleak.engine.shuffle import (
    Columns,
    Shard,
    bucket_count,
    concatenate,
    deal,
    discard,
    read_bucket,
    select,
    write_shard,
)
from seqleak.engine.store import Store
from seqleak.engine.workspace import Workspace
from seqleak.items.sequences import distinct_sequences
from seqleak.items.table import BATCH_BASES

BUCKET_POSTINGS = 1 << 20
CHUNK_POSTINGS = 1 << 21
Extract = Callable[[Sequences], Occurrences]


@dataclass(frozen=True)
class Index:
    """Each file has the columns `run` (one number per key), `sequence` and `place` (offset x 2 + strand).

    Within a run, postings are ordered by offset, so that neighbours in a long run are the ones that overlap most.
    """

    buckets: list[Shard]
    span: int  # bases from a key's first to its last
    postings: float  # about how many there were before the single ones went
    pairs: int = 0  # of postings with the same key


def build_index(
    workspace: Workspace, extract: Extract, span: int, expected: float, once: bool = False, most: int | None = None
) -> Index:
    """Index about `expected` postings; `once` keeps one per key and sequence, and keys with over `most` go."""
    store = distinct_sequences(workspace).store
    buckets = bucket_count(expected, BUCKET_POSTINGS)
    folder = workspace.new_path("index")
    folder.mkdir()
    chunk_bases = max(int(store.offsets[-1] / max(expected, 1) * CHUNK_POSTINGS), BATCH_BASES)
    chunks = batch_bounds(store.lengths, min(chunk_bases, 32 * BATCH_BASES))
    if not chunks:
        return Index([], span, 0)
    files = workspace.distribute(partial(_post_chunk, store, extract, buckets, folder), chunks)
    repeated = workspace.distribute(partial(_keep_repeated, files, folder, once, most), range(buckets))
    discard(files)
    return Index([shard for shard, _ in repeated if shard], span, expected, sum(pairs for _, pairs in repeated))


def _post_chunk(store: Store, extract: Extract, buckets: int, folder: Path, chunk: slice) -> Shard:
    dealt = []
    for part in batch_bounds(store.lengths[chunk], BATCH_BASES):
        first = chunk.start + part.start
        batch = store.read(slice(first, chunk.start + part.stop))
        found = extract(batch)
        counts = np.diff(np.searchsorted(found.positions, batch.offsets))
        offset = (found.positions - np.repeat(batch.starts, counts)).astype(np.int32)
        mixed = found.codes * GOLDEN
        mixed ^= mixed >> np.uint64(32)
        key, spare = (mixed * GOLDEN).view(np.uint32).reshape(-1, 2).T
        postings = {
            "key": key,
            "sequence": np.repeat(np.arange(first, first + len(batch), dtype=np.int32), counts),
            "place": offset * 2 + found.reverse,
        }
        dealt.append(deal(postings, (spare >> 12) * np.uint32(buckets) >> 20, buckets))
    return write_shard(folder / f"chunk-{chunk.start}", [concatenate(parts) for parts in zip(*dealt, strict=True)])


def _keep_repeated(
    files: list[Shard], folder: Path, once: bool, most: int | None, bucket: int
) -> tuple[Shard | None, int]:
    postings = read_bucket(files, bucket)
    ordered = postings["key"].astype(np.uint64) << np.uint64(32) | np.arange(len(postings["key"]), dtype=np.uint64)
    ordered.sort()
    again = ordered[1:] ^ ordered[:-1] < 1 << 32
    kept = np.flatnonzero(np.append(again, False) | np.append(False, again))
    if not len(kept):
        return None, 0
    rows = ordered.take(kept).astype(np.uint32)
    run = np.cumsum(~np.append(False, again).take(kept), dtype=np.int32) - 1
    columns: Columns = {"run": run, "sequence": postings["sequence"].take(rows), "place": postings["place"].take(rows)}
    if once:
        columns = select(columns, np.append(True, (np.diff(run) != 0) | (np.diff(columns["sequence"]) != 0)))
    sizes = np.bincount(columns["run"])
    sizes *= (sizes > 1) & (sizes <= (most or len(run)))
    columns = select(columns, (sizes > 0).take(columns["run"]))
    if not len(columns["run"]):
        return None, 0
    place = columns["place"].astype(np.int64)
    order = np.argsort(columns["run"].astype(np.int64) << 32 | (place & 1) << 31 | place >> 1, kind="stable")
    columns = {name: column.take(order) for name, column in columns.items()}
    return write_shard(folder / f"bucket-{bucket}", [columns]), int(sizes @ (sizes - 1))


def seed_index(workspace: Workspace, seed: Seed, scale: int | None, dense: np.ndarray, once: bool = False) -> Index:
    """Index one seed in `scale` (or none), and every seed of the `dense` sequences wherever it occurs."""
    distinct = distinct_sequences(workspace)
    store = distinct.store
    seeds = np.maximum(store.lengths - seed.span + 1, 0)
    if scale == 1 or (scale and not dense.any()):
        return build_index(workspace, partial(seed.find, scale=scale), seed.span, seeds.sum() / scale, once)
    numbers = np.flatnonzero(dense)
    unmasked = np.minimum(seeds, distinct.kmers + workspace.settings.k)[numbers].sum()
    bits = int(np.clip(int(unmasked).bit_length() + 7, 16, 27))
    wanted = np.zeros(1 << bits, bool)
    for part in batch_bounds(store.lengths[numbers], BATCH_BASES):
        batch = store.take(numbers[part])
        for strand in (batch, batch.reverse_complement()):
            wanted[seed.slots(strand.raw, bits)[clean_starts(strand, seed.span)]] = True
    share = min(1, (1 / scale if scale else 0) + np.count_nonzero(wanted) / len(wanted))
    expected = seeds[numbers].sum() + share * seeds[~dense].sum()
    return build_index(workspace, partial(_sampled_or_wanted, seed, scale, wanted), seed.span, expected, once)


def _sampled_or_wanted(seed: Seed, scale: int | None, wanted: np.ndarray, batch: Sequences) -> Occurrences:
    keep = wanted.take(seed.slots(batch.raw, len(wanted).bit_length() - 1))
    if scale:
        keep |= seed.sampled(batch.raw, scale)
    return seed.at(batch.raw, np.flatnonzero(keep & clean_starts(batch, seed.span)))
