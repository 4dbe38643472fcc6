"""Where in the genome the positives came from, when only their sequences are known.

Each strand of a positive has three probes: at its start, middle and end. The genome's words at every fourth address
are looked up among the words at the four offsets of an outer probe, and a hit is judged by all three probes.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from seqleak.dna.hashing import GOLDEN
from seqleak.dna.kmers import Packed
from seqleak.dna.sequences import batch_bounds, ranks_within
from seqleak.engine.engine import Engine
from seqleak.engine.store import Spans, Store
from seqleak.items.reading import BATCH_BASES
from seqleak.repair.genome import BLOCK, read_block
from seqleak.repair.regions import Regions

NOWHERE = -1
_STEP = 4
_WORD_LENGTHS = (20, 32)
_MOST_OWNERS = 8  # of one word; the positives of a satellite would otherwise each be tried at each of its units
_MOST_MISMATCHES = 1 / 8
_ADDRESS_BITS = 48  # a hit is one int64: its mismatches, above its address
_NO_HIT = np.iinfo(np.int64).max


@dataclass(frozen=True)
class _Index:
    k: int
    lengths: np.ndarray  # per strand of a positive
    probes: np.ndarray  # strands by 3
    words: np.ndarray  # ascending
    strands: np.ndarray  # per word
    offsets: np.ndarray  # per word: where it lies in its strand
    present: np.ndarray  # per hash: whether any word has it


def locate(engine: Engine, genome: Store, positives: Spans) -> tuple[np.ndarray, Regions]:
    """Per positive: the address of its best ungapped match on either strand, or NOWHERE.

    Also the regions of all matches without a flaw, since a positive may have come from any of those.
    """
    k = int(np.clip(np.median(positives.lengths) - _STEP + 1, *_WORD_LENGTHS))
    sought = np.flatnonzero(positives.lengths >= k + _STEP - 1)
    best, flawless = np.full(len(positives), _NO_HIT), [np.zeros((2, 0), np.int64)]
    if len(sought):
        search = partial(_search, genome, _index(positives[sought], k))
        for strands, hits in engine.executor.map(search, range(0, genome.size, BLOCK)):
            owners, perfect = sought[strands % len(sought)], hits >> _ADDRESS_BITS == 0
            np.minimum.at(best, owners, hits)
            covered = Regions.covering(hits[perfect], (hits + positives.lengths[owners])[perfect])
            flawless.append(np.stack([covered.starts, covered.ends]))
    addresses = np.where(best == _NO_HIT, NOWHERE, best & (1 << _ADDRESS_BITS) - 1)
    return addresses, Regions.covering(*np.hstack(flawless))


def _index(positives: Spans, k: int) -> _Index:
    """All forward strands come first."""
    lengths = np.tile(positives.lengths.astype(np.int64), 2)
    shifts = np.tile(np.arange(_STEP), (len(lengths), 1))
    offsets = np.hstack([shifts, lengths[:, None] - k - shifts])
    wanted = np.hstack([_probe_offsets(lengths, k), offsets]).reshape(2, len(positives), -1)
    found = np.empty(wanted.shape, np.uint64)
    for part in batch_bounds(positives.lengths, BATCH_BASES):
        batch = positives[part].read()
        found[0, part] = _words(Packed(batch.raw), batch.starts[:, None] + wanted[0, part], k)
        turned_starts = len(batch.raw) - batch.offsets[1:, None]
        found[1, part] = _words(Packed(batch.raw, reverse_complement=True), turned_starts + wanted[1, part], k)
    probes, words = np.hsplit(found.reshape(len(lengths), -1), [3])
    order = np.argsort(words, axis=None, kind="stable")
    words = words.ravel()[order]
    present = np.zeros(1 << (32 * len(words)).bit_length(), bool)
    present[_hashes(words, present)] = True
    return _Index(k, lengths, probes.copy(), words, order // (2 * _STEP), offsets.ravel()[order], present)


def _search(genome: Store, index: _Index, first: int) -> tuple[np.ndarray, np.ndarray]:
    """The strands that match with a word in one block, and their hits."""
    low = max(first - int(index.lengths.max()), 0)
    raw = read_block(genome, low, first + BLOCK + int(index.lengths.max()))
    packed, places = Packed(raw), np.arange(first - low, min(first - low + BLOCK, len(raw)), _STEP)
    words = _words(packed, places, index.k)
    likely = np.flatnonzero(index.present[_hashes(words, index.present)])
    left, right = (np.searchsorted(index.words, words[likely], side) for side in ("left", "right"))
    owners = np.minimum(right - left, _MOST_OWNERS)
    entries = np.repeat(left, owners) + ranks_within(owners)
    strands, starts = index.strands[entries], np.repeat(places[likely], owners) - index.offsets[entries]
    inside = (starts >= 0) & (starts + index.lengths[strands] <= len(raw))
    strands, starts = strands[inside], starts[inside]
    there = _words(packed, starts[:, None] + _probe_offsets(index.lengths[strands], index.k), index.k)
    differing = there ^ index.probes[strands]
    mismatches = np.bitwise_count((differing | differing >> 1) & 0x5555555555555555).sum(axis=1, dtype=np.int64)
    good = mismatches <= _MOST_MISMATCHES * 3 * index.k
    return strands[good], ((mismatches << _ADDRESS_BITS) + starts + low)[good]


def _probe_offsets(lengths: np.ndarray, k: int) -> np.ndarray:
    return (lengths[:, None] - k) * np.arange(3) // 2


def _words(packed: Packed, places: np.ndarray, k: int) -> np.ndarray:
    return packed.at(places) >> np.uint64(64 - 2 * k)


def _hashes(words: np.ndarray, table: np.ndarray) -> np.ndarray:
    return (words * GOLDEN >> np.uint64(65 - len(table).bit_length())).view(np.int64)
