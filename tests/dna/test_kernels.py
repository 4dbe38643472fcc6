from collections import Counter

import numpy as np
import polars as pl
import pytest
from helpers import mutate, other_strand, random_dna

from seqleak.dna.compare import base_identity, shared_kmers, words_in_place
from seqleak.dna.contexts import COMPARED, SHORTEST, Context
from seqleak.dna.hashing import hash_strands, hash_text, mix
from seqleak.dna.kmers import Seed
from seqleak.dna.sequences import Sequences, batch_bounds, gather
from seqleak.search.plan import HALF_PATTERNS, spaced_seed


def ragged(rng, count=40):
    """Sequences of any length from 0, some with N."""
    return ["".join(rng.choices("ACGTN", [30, 30, 30, 30, 1], k=rng.randrange(120))) for _ in range(count)]


def code_of(word, pattern):
    return int("".join(str("ACGT".index(b)) if care == "1" else "0" for b, care in zip(word, pattern, strict=True)), 4)


def test_letters_survive_encoding():
    assert Sequences.from_text(["acgu", "", "NRy-."]).text() == ["ACGT", "", "NRY--"]
    assert Sequences.from_text(["AAC", "RKN"]).reverse_complement().text() == ["NMY", "GTT"]


def test_gather_copies_any_stretches():
    draw = np.random.default_rng(0)
    raw = draw.integers(0, 256, 5000, dtype=np.uint8)
    lengths = np.concatenate([draw.integers(0, 5, 50), draw.integers(0, 900, 50)])
    starts = draw.integers(0, len(raw) - lengths + 1)
    assert gather(raw, starts, lengths).raw.tolist() == [
        b for s, n in zip(starts, lengths, strict=True) for b in raw[s : s + n]
    ]


@pytest.mark.parametrize("extra", range(0, 65, 16))
def test_flags_are_counted_per_sequence(rng, extra):
    texts = ragged(rng)
    texts += ["A" * (-len("".join(texts)) % 64 + extra), ""]
    sequences = Sequences.from_text(texts)
    assert sequences.sums(sequences.raw == 0).tolist() == [text.count("A") for text in texts]


def test_batches_cover_everything_once():
    parts = batch_bounds(np.array([5, 0, 50, 1, 1, 9]), 10)
    assert [i for part in parts for i in range(6)[part]] == list(range(6))
    assert batch_bounds(np.zeros(0, int), 10) == []


@pytest.mark.parametrize(
    "pattern", ["1" * 8, "1" * 21, "1" * 31, "1101110111011", spaced_seed(20, HALF_PATTERNS[1]).pattern]
)
def test_seeds_equal_brute_force(rng, pattern):
    texts, span, expected, base = ragged(rng), len(pattern), [], 0
    for text in texts:
        for start in range(len(text) - span + 1):
            if "N" not in (word := text[start : start + span]):
                forward, backward = code_of(word, pattern), code_of(other_strand(word), pattern)
                expected.append((base + start, min(forward, backward), backward < forward))
        base += len(text)
    assert list(zip(*Seed(pattern).find(Sequences.from_text(texts)), strict=True)) == expected


def in_context(seed, texts):
    sequences = Sequences.from_text(texts)
    return Context(seed).at(sequences, seed.find(sequences).positions)


@pytest.mark.parametrize("weight", [8, 11, 16, 20])
@pytest.mark.parametrize("half", HALF_PATTERNS)
def test_contexts_tell_relatives_from_chance_hits(rng, weight, half):
    context = Context(seed := spaced_seed(weight, half))
    pattern, sources = seed.pattern.center(31, "0"), [random_dna(rng, 31) for _ in range(500)]

    def share_alike(changed):
        def relative(text):
            kept = (care == "1" or rng.random() >= changed for care in pattern)
            return "".join(base if keep else rng.choice("ACGT") for base, keep in zip(text, kept, strict=True))

        relatives = [other_strand(relative(text)) for text in sources]
        sides = (in_context(seed, [text.ljust(SHORTEST, "N") for text in side]) for side in (sources, relatives))
        return context.alike(*(found.contexts[found.positions % SHORTEST == context.margin] for found in sides)).mean()

    assert share_alike(0.2) > 0.95 and share_alike(1) < 0.06


def test_only_occurrences_without_a_similar_context_lack_a_relative():
    draw, context = np.random.default_rng(0), Context(spaced_seed(12, HALF_PATTERNS[0]))
    run = np.repeat(np.arange(200), draw.integers(1, COMPARED + 3, 200))
    contexts = draw.integers(0, 2**32, len(run), np.uint32)
    pairs = (run == run[:, None]) & ~np.eye(len(run), dtype=bool)
    expected = (pairs & context.alike(contexts, contexts[:, None])).any(axis=1) | (pairs.sum(axis=1) >= COMPARED)
    assert 0.1 < expected.mean() < 0.9 and np.array_equal(context.has_relative(run, contexts), expected)


def test_a_context_never_reaches_past_plain_bases_of_its_own_sequence(rng):
    seed, texts = spaced_seed(13, HALF_PATTERNS[0]), ragged(rng)
    found, flat, margin = in_context(seed, texts), "".join(texts), Context(seed).margin
    assert all(map(np.array_equal, found[:3], seed.find(Sequences.from_text(texts))))
    windows = {text[start : start + 31] for text in texts if len(text) >= SHORTEST for start in range(len(text) - 30)}
    around = [flat[max(position - margin, 0) : position - margin + 31] for position in found.positions]
    assert (found.contexts > 0).tolist() == [window in windows and "N" not in window for window in around]


def test_a_context_at_an_end_is_that_of_the_sequence_between_poly_a(rng):
    context, texts = Context(seed := spaced_seed(13, HALF_PATTERNS[0]), everywhere=True), ragged(rng)
    bare, flank = Sequences.from_text(texts), "A" * context.margin
    flanked, positions = Sequences.from_text([flank + text + flank for text in texts]), seed.find(bare).positions
    moved = positions + (2 * bare.owners(positions) + 1) * context.margin
    assert len(positions) and np.array_equal(context.at(bare, positions).contexts, context.at(flanked, moved).contexts)


@pytest.mark.parametrize("seed", [Seed.solid(21), spaced_seed(15, HALF_PATTERNS[0])])
def test_the_sample_is_the_same_on_both_strands(rng, seed):
    text = random_dna(rng, 20_000)
    every, sample, mirrored = (
        seed.find(Sequences.from_text([one]), scale) for one, scale in ((text, 1), (text, 8), (other_strand(text), 8))
    )
    assert sample.codes.tolist() == mirrored.codes[::-1].tolist() == every.codes[sample.positions].tolist()
    assert len(sample.codes) == pytest.approx(len(every.codes) / 8, rel=0.1)


def test_every_spaced_seed_reads_the_same_backwards():
    for weight in range(10, 21):
        for half in HALF_PATTERNS:
            pattern = spaced_seed(weight, half).pattern
            assert (pattern, pattern.count("1")) == (pattern[::-1], weight) and len(pattern) <= 32


def test_hashes_tell_sequences_apart_and_know_their_strands(rng):
    texts = sorted({*ragged(rng), "", "A", "AA", "A" * 8, "A" * 9})
    forward, canonical = hash_strands(Sequences.from_text(texts))
    assert len(set(forward)) == len(texts)
    assert (
        hash_strands(Sequences.from_text([other_strand(text).lower() for text in texts]))[1].tolist()
        == canonical.tolist()
    )


def test_hashes_never_change():
    assert mix(np.array([0])).tolist() == [0xE220A8397B1DCDAF]  # the first output of SplitMix64
    assert hash_text(pl.Series(["a", None, "abcdefghij"])).tolist() == [
        14322469722977132109,
        6439918357238388108,
        11587103830969850600,
    ]


def words(text, k):
    return [(i, text[i : i + k]) for i in range(len(text) - k + 1) if "N" not in text[i : i + k]]


def test_shared_kmers_equal_brute_force(rng):
    k, queries, targets = 9, [], []
    for text in ragged(rng, 60):
        repeated = text + text[10:40] * rng.randrange(3)
        relative = random_dna(rng, rng.randrange(20)) + mutate(rng, repeated, len(text) // 30)[rng.randrange(20) :]
        queries.append(repeated)
        targets.append(rng.choice([str, other_strand])(relative))
    counts = shared_kmers(Sequences.from_text(queries), Sequences.from_text(targets), k)
    for i, (query, target) in enumerate(zip(queries, targets, strict=True)):
        ours, theirs = ({min(word, other_strand(word)) for _, word in words(text, k)} for text in (query, target))
        diagonals = Counter(
            (reverse, there - here)
            for reverse, turned in ((False, query), (True, other_strand(query)))
            for here, word in words(turned, k)
            for there, other in words(target, k)
            if word == other
        )
        found = [counts[name][i] for name in ("shared", "query_distinct", "target_distinct", "on_diagonal")]
        assert found == [len(ours & theirs), len(ours), len(theirs), max(diagonals.values(), default=0)]
        assert diagonals[counts["reverse"][i], counts["offset"][i]] == counts["on_diagonal"][i]


def test_identity_and_words_in_place():
    first, second = Sequences.from_text(["ACGTACGTNN", "AAAA"]), Sequences.from_text(["ACGTTCGTNA", "AAAA"])
    assert base_identity(first, second).tolist() == [7 / 8, 1]
    assert words_in_place(first, second, 3).tolist() == [3, 2]
