"""Numbers that describe each sequence without reading it as a model would. Each group is built on request."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from seqleak.dna.composition import padding_runs, pair_counts, word_codes
from seqleak.dna.hashing import combine, mix
from seqleak.dna.sequences import LOWER, N, Sequences
from seqleak.engine.workspace import Workspace, table
from seqleak.items.table import scan, sequence_items
from seqleak.stats.ratios import ratio_or_zero

Features = dict[str, np.ndarray]
FeatureGroup = Callable[[Workspace, int], Features]  # of a workspace and an element

_PAIR_WEIGHTS = mix(np.arange(16))
_WORDS = 4**6
_CHAIN_BASES = 4_000_000  # enough to fit the order-5 chain
_CHAIN_MIN_ITEMS = 64
_CHAIN_PRIOR = 16  # observations by which each context leans towards the order-1 chain
_STEPS_PER_BIT = 1 << 12  # log ratios are summed as integers


def length_features(workspace: Workspace, element: int) -> Features:
    return {"length": sequence_items(workspace).lengths[:, element]}


@table
def ambiguity_features(workspace: Workspace, element: int) -> Features:
    found = sequence_items(workspace)
    lengths = found.lengths[:, element]
    ambiguous = lengths - found.acgt[:, element]
    counts = np.zeros((4, len(found)), np.int32)

    def measure(numbers: np.ndarray, batch: Sequences) -> tuple[np.ndarray, np.ndarray]:
        return numbers, np.vstack([batch.sums(batch.codes == N), padding_runs(batch)])

    for numbers, measured in scan(workspace, measure, element, ambiguous > 0):
        counts[:, numbers] = measured
    return {
        "n_N": counts[0],
        "frac_N": _share(counts[0], lengths),
        "lead_N": counts[1],
        "trail_N": counts[2],
        "maxrun_N": counts[3],
        "n_other": ambiguous - counts[0],
    }


@table
def case_features(workspace: Workspace, element: int) -> Features:
    def measure(numbers: np.ndarray, batch: Sequences) -> np.ndarray:
        if batch.raw.max(initial=0) < LOWER:
            return np.zeros(len(batch), np.float32)
        return _share(batch.sums(batch.raw >= LOWER), batch.lengths)

    return {"frac_lower": np.concatenate(list(scan(workspace, measure, element)))}


def composition_features(workspace: Workspace, element: int) -> Features:
    counted = _composition(workspace, element)
    return {
        "gc": counted.gc,
        "cpg_oe": counted.cpg_oe,
        "cpg_dens": counted.cpg_dens,
        "natural": _naturalness(workspace, element),
    }


def dinucleotide_keys(workspace: Workspace, element: int) -> np.ndarray:
    """A hash of what a dinucleotide shuffle keeps: length, the 16 counts, and the first and last letter."""
    return _composition(workspace, element).dinucleotide_key


def base_count_keys(workspace: Workspace, element: int) -> np.ndarray:
    """A hash of what shuffling, reversing and complementing keep: length and base counts, up to complement."""
    return _composition(workspace, element).base_count_key


def all_elements(workspace: Workspace, group: FeatureGroup) -> Features:
    """A group's features of every element. Those of the second element end in _2, and so on."""
    sequence_items(workspace)
    return {
        name + (f"_{element + 1}" if element else ""): values
        for element in range(len(workspace.task.elements))
        for name, values in group(workspace, element).items()
    }


def item_features(workspace: Workspace) -> pl.DataFrame:
    """The f_* columns of the items table."""
    groups = (length_features, ambiguity_features, case_features, composition_features)
    return pl.DataFrame(
        {f"f_{name}": values for group in groups for name, values in all_elements(workspace, group).items()}
    )


MEANINGS = {
    "length": "length",
    "n_N": "number of N",
    "frac_N": "share of N",
    "lead_N": "leading run of N or gaps",
    "trail_N": "trailing run of N or gaps",
    "maxrun_N": "longest run of N or gaps",
    "n_other": "number of gaps and ambiguity codes",
    "frac_lower": "share of lower-case letters",
    "gc": "GC content",
    "cpg_oe": "CpG observed/expected ratio",
    "cpg_dens": "CpG density",
    "natural": "naturalness",
}


def meanings(workspace: Workspace) -> dict[str, str]:
    """Each feature of `all_elements` in words."""
    elements = workspace.task.elements
    return {
        name + (f"_{number + 1}" if number else ""): meaning + (f" of {element}" if len(elements) > 1 else "")
        for number, element in enumerate(elements)
        for name, meaning in MEANINGS.items()
    }


def _share(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    return ratio_or_zero(counts, totals).astype(np.float32)


@dataclass(frozen=True)
class _Composition:
    gc: np.ndarray
    cpg_oe: np.ndarray
    cpg_dens: np.ndarray
    dinucleotide_key: np.ndarray
    base_count_key: np.ndarray


@table
def _composition(workspace: Workspace, element: int) -> _Composition:
    def measure(numbers: np.ndarray, batch: Sequences) -> tuple[np.ndarray, ...]:
        pairs = pair_counts(batch)
        a, c, g, t = np.einsum("nij->in", pairs[:, :4])
        plain, cpg = a + c + g + t, pairs[:, 1, 2]
        ends = np.zeros((2, len(batch)), np.uint8)
        filled = batch.lengths > 0
        ends[:, filled] = batch.codes[batch.starts[filled]], batch.codes[batch.offsets[1:][filled] - 1]
        weighted = pairs[:, :4, :4].reshape(-1, 16).view(np.uint64) @ _PAIR_WEIGHTS
        swap = (a > t) | ((a == t) & (c > g))
        return (
            _share(c + g, plain),
            _share(cpg * plain, c * g),
            _share(cpg, np.maximum(plain - 1, 0)),
            combine(weighted, batch.lengths, *ends),
            combine(batch.lengths, *np.where(swap, (t, g, c, a), (a, c, g, t))),
        )

    return _Composition(*map(np.concatenate, zip(*scan(workspace, measure, element), strict=True)))


@table
def _naturalness(workspace: Workspace, element: int) -> np.ndarray:
    """The mean log2 likelihood ratio of an order-5 to an order-1 Markov chain.

    The sequences are halved by their hash, and each half is scored by chains fitted on the other. So neither a
    training item nor a copy of one is ever scored by a chain that has seen it.
    """
    found = sequence_items(workspace)
    hashes = mix(found.canonical[:, element], salt=6)
    starts = (hashes & np.uint64(1)).astype(np.uint16) * np.uint16(_WORDS + 1)
    source = found.train if found.train.any() else found.test
    bases = found.lengths[source, element].sum(dtype=np.int64)
    share = max(_CHAIN_BASES / max(bases, 1), _CHAIN_MIN_ITEMS / max(source.sum(), 1))

    def halved_words(numbers: np.ndarray, batch: Sequences) -> tuple[np.ndarray, np.ndarray]:
        words = word_codes(batch, 6)
        return words, words + np.repeat(starts[numbers], batch.lengths)

    def count(numbers: np.ndarray, batch: Sequences) -> np.ndarray:
        return np.bincount(halved_words(numbers, batch)[1], minlength=2 * (_WORDS + 1))

    counts = sum(scan(workspace, count, element, source & (hashes <= share * 2.0**64)), np.zeros(2 * (_WORDS + 1)))
    gains = np.concatenate([np.append(_log_ratios(half[:-1]), 0) for half in counts.reshape(2, -1)[::-1]])

    def score(numbers: np.ndarray, batch: Sequences) -> np.ndarray:
        words, halved = halved_words(numbers, batch)
        missing = np.diff(np.searchsorted(np.flatnonzero(words == _WORDS), batch.offsets))
        return _share(batch.sums(gains.take(halved, mode="wrap"), np.int64), (batch.lengths - missing) * _STEPS_PER_BIT)

    return np.concatenate(list(scan(workspace, score, element)))


def _log_ratios(words: np.ndarray) -> np.ndarray:
    """For each 6-mer, how much likelier its last base is after five bases than after one."""
    counts = words.reshape(-1, 4, 4)
    pairs = counts.sum(0) + 1
    short = pairs / pairs.sum(-1, keepdims=True)
    long = (counts + _CHAIN_PRIOR * short) / (counts.sum(-1, keepdims=True) + _CHAIN_PRIOR)
    return np.rint(np.log2(long / short) * _STEPS_PER_BIT).astype(np.int64).ravel()
