"""Numbers that describe each sequence without reading it as a model would. Each table has a row per slot."""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

from seqleak.core.settings import TEST, TRAIN
from seqleak.dna.composition import padding_runs, pair_counts, word_codes
from seqleak.dna.hashing import combine, mix
from seqleak.dna.sequences import LOWER, N, Sequences, batch_bounds, complement
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace, table
from seqleak.items.reading import BATCH_BASES
from seqleak.items.sample import rule_sample
from seqleak.items.table import Items, sequence_items, spans_of
from seqleak.stats.ratios import ratio_or_zero

Features = dict[str, np.ndarray]
FeatureGroup = Callable[[Workspace], Table]

_PAIR_WEIGHTS = mix(np.arange(16))
_WORDS = 4**6
_CHAIN_BASES = 4_000_000  # enough to fit the order-5 chain
_CHAIN_MIN_ITEMS = 64
_CHAIN_PRIOR = 16  # observations by which each context leans towards the order-1 chain
_STEPS_PER_BIT = 1 << 12  # log ratios are summed as integers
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
    "natural": "resemblance to the task's 6-mer usage",
}


def length_features(workspace: Workspace) -> Table:
    return sequence_items(workspace).elements.select("length")


def ambiguity_features(workspace: Workspace) -> Table:
    return letter_counts(workspace).select("n_N", "frac_N", "lead_N", "trail_N", "maxrun_N", "n_other")


def case_features(workspace: Workspace) -> Table:
    return letter_counts(workspace).select("frac_lower")


def composition_features(workspace: Workspace) -> Table:
    return letter_counts(workspace).select("gc", "cpg_oe", "cpg_dens").beside(_naturalness(workspace))


def all_features(workspace: Workspace) -> list[Table]:
    return [group(workspace) for group in (length_features, ambiguity_features, case_features, composition_features)]


def by_element(features: pl.DataFrame, width: int) -> dict[str, pl.Series]:
    """The features of whole items, from those of their slots. Those of the second element end in _2, and so on."""
    return {
        suffixed(column.name, element): column.gather_every(width, element)
        for element in range(width)
        for column in features
    }


def sampled_features(workspace: Workspace, group: FeatureGroup) -> Features:
    """A group's features for the items that rules are fitted and scored on."""
    features, sample = group(workspace), rule_sample(workspace)
    columns = by_element(features.take(sample.of.slots(sample.numbers).ravel()), sample.of.width)
    return {name: column.to_numpy() for name, column in columns.items()}


def meanings(workspace: Workspace) -> dict[str, str]:
    """Each feature of `by_element` in words."""
    elements = workspace.task.elements
    return {
        suffixed(name, number): meaning + (f" of {element}" if len(elements) > 1 else "")
        for number, element in enumerate(elements)
        for name, meaning in MEANINGS.items()
    }


def suffixed(name: str, element: int) -> str:
    return f"{name}_{element + 1}" if element else name


def _share(counts: np.ndarray, totals: np.ndarray) -> np.ndarray:
    return ratio_or_zero(counts, totals).astype(np.float32)


def _measure(workspace: Workspace, measure: Callable[[pl.DataFrame, Sequences], Features]) -> Table:
    """The table of a function of rows of the elements and their bases."""
    task_items, engine = sequence_items(workspace), workspace.engine
    return engine.compact(engine.tabulate(partial(_measured, task_items, measure), task_items.batches))


def _measured(task_items: Items, measure: Callable[[pl.DataFrame, Sequences], Features], slots: slice) -> Features:
    rows = task_items.elements.read(slots)
    sequences = spans_of(task_items.store, rows).read()
    batches = [measure(rows[part], sequences[part]) for part in batch_bounds(sequences.lengths + 1, BATCH_BASES)]
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


@table
def letter_counts(workspace: Workspace) -> Table:
    """The features that follow from counting letters, and two hashes of what a rearrangement keeps.

    A dinucleotide shuffle keeps `dinucleotide_key`: length, the 16 counts, and the first and last letter, without the
    padding. It is the lower of the two strands' keys, and `key_is_reversed` says which. Shuffling, reversing and
    complementing keep `base_count_key`: length and base counts, up to complement. `at_skew` and `cg_skew` are A less T
    and C less G, on the strand that this key counts.
    """
    return _measure(workspace, _count_letters)


def _count_letters(rows: pl.DataFrame, batch: Sequences) -> Features:
    pairs = pair_counts(batch)
    a, c, g, t = np.einsum("nij->in", pairs[:, :4])
    plain, cpg = a + c + g + t, pairs[:, 1, 2]
    forward, backward = _dinucleotide_keys(rows, batch, pairs)
    swap = (a > t) | ((a == t) & (c > g))
    lower = batch.sums(batch.raw >= LOWER) if batch.raw.max(initial=0) >= LOWER else 0 * plain
    return {
        **_ambiguity(batch, (batch.lengths - plain).astype(np.int32)),
        "frac_lower": _share(lower, batch.lengths),
        "gc": _share(c + g, plain),
        "cpg_oe": _share(cpg * plain, c * g),
        "cpg_dens": _share(cpg, np.maximum(plain - 1, 0)),
        "dinucleotide_key": np.minimum(forward, backward),
        "key_is_reversed": backward < forward,
        "base_count_key": combine(batch.lengths, *np.where(swap, (t, g, c, a), (a, c, g, t))),
        "at_skew": np.where(swap, t - a, a - t).astype(np.int32),
        "cg_skew": np.where(swap, g - c, c - g).astype(np.int32),
    }


def _dinucleotide_keys(rows: pl.DataFrame, batch: Sequences, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each sequence, and of its other strand."""
    first, stop = batch.starts + rows["lead"].to_numpy(), batch.offsets[1:] - rows["trail"].to_numpy()
    ends, filled = np.zeros((2, len(batch)), np.uint8), stop > first
    ends[:, filled] = batch.codes[first[filled]], batch.codes[stop[filled] - 1]
    counts = pairs[:, :4, :4].reshape(-1, 16).view(np.uint64)
    other_weights = _PAIR_WEIGHTS.reshape(4, 4)[::-1, ::-1].T.ravel()
    return (
        combine(counts @ _PAIR_WEIGHTS, stop - first, *ends),
        combine(counts @ other_weights, stop - first, *complement(ends[::-1])),
    )


def _ambiguity(batch: Sequences, ambiguous: np.ndarray) -> Features:
    counts = np.zeros((4, len(batch)), np.int32)
    if ambiguous.any():
        some = batch.take(ambiguous > 0)
        counts[:, ambiguous > 0] = np.vstack([some.sums(some.codes == N), padding_runs(some)])
    runs = dict(zip(("lead_N", "trail_N", "maxrun_N"), counts[1:], strict=True))
    return {"n_N": counts[0], "frac_N": _share(counts[0], batch.lengths), **runs, "n_other": ambiguous - counts[0]}


@table
def _naturalness(workspace: Workspace) -> Table:
    """The mean log2 likelihood ratio of an order-5 to an order-1 Markov chain of each element.

    The sequences are halved by their hash, and each half is scored by chains fitted on the other. So neither a
    training item nor a copy of one is ever scored by a chain that has seen it.
    """
    width = sequence_items(workspace).width
    counts = _word_counts(workspace).reshape(width, 2, _WORDS + 1)
    gains = np.concatenate([np.append(_log_ratios(half[:-1]), 0) for halves in counts for half in halves[::-1]])

    def score(rows: pl.DataFrame, batch: Sequences) -> Features:
        words, cells = _word_cells(rows, batch, width)
        missing = np.diff(np.searchsorted(np.flatnonzero(words == _WORDS), batch.offsets))
        total = batch.sums(gains.take(cells, mode="wrap"), np.int64)
        return {"natural": _share(total, (batch.lengths - missing) * _STEPS_PER_BIT)}

    return _measure(workspace, score)


def _half_hashes(rows: pl.DataFrame) -> np.ndarray:
    return mix(rows["canonical"].to_numpy(), salt=6)


def _word_cells(rows: pl.DataFrame, batch: Sequences, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Per base: the 6-mer that starts there, and its position in a flat table of elements by halves by words."""
    chain = 2 * (rows["slot"].to_numpy() % width) + (_half_hashes(rows) & np.uint64(1)).astype(int)
    words, starts = word_codes(batch, 6), (chain * (_WORDS + 1)).astype(np.min_scalar_type(2 * width * (_WORDS + 1)))
    return words, words + np.repeat(starts, batch.lengths)


def _word_counts(workspace: Workspace) -> np.ndarray:
    """That flat table, over a sample of the training items, or of the test items where there are none."""
    task_items, engine, width = sequence_items(workspace), workspace.engine, sequence_items(workspace).width
    split = TRAIN if task_items.count(split=TRAIN) else TEST
    source, elements = task_items.where(pl.col("split") == split), task_items.elements

    def of_source(slots: slice) -> pl.DataFrame:
        return elements.read(slots).filter(source.flags(np.arange(slots.start, slots.stop) // width))

    def bases(slots: slice) -> np.ndarray:
        rows = of_source(slots)
        return np.bincount(rows["slot"] % width, rows["length"], width)

    totals = np.maximum(np.sum(engine.executor.distribute(bases, elements.slices()), axis=0), 1)
    shares = np.maximum(_CHAIN_BASES / totals, _CHAIN_MIN_ITEMS / max(task_items.count(split=split), 1))

    def sampled(slots: slice) -> pl.DataFrame:
        rows = of_source(slots)
        return rows.filter(_half_hashes(rows) <= shares[rows["slot"].to_numpy() % width] * 2.0**64)

    def count(rows: pl.DataFrame) -> np.ndarray:
        spans, counts = spans_of(task_items.store, rows), np.zeros(2 * width * (_WORDS + 1))
        for part in batch_bounds(spans.lengths + 1, BATCH_BASES):
            counts += np.bincount(_word_cells(rows[part], spans[part].read(), width)[1], minlength=len(counts))
        return counts

    return np.sum(engine.summarise(count, engine.tabulate(sampled, elements.slices())), axis=0)


def _log_ratios(words: np.ndarray) -> np.ndarray:
    """For each 6-mer, how much likelier its last base is after five bases than after one."""
    counts = words.reshape(-1, 4, 4)
    pairs = counts.sum(0) + 1
    short = pairs / pairs.sum(-1, keepdims=True)
    long = (counts + _CHAIN_PRIOR * short) / (counts.sum(-1, keepdims=True) + _CHAIN_PRIOR)
    return np.rint(np.log2(long / short) * _STEPS_PER_BIT).astype(np.int64).ravel()
