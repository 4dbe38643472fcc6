import random

import pytest
from helpers import mutate, random_dna

from seqleak.dna.masks import find_adapters, flag_adapters, flag_simple_repeats
from seqleak.dna.sequences import ADAPTER, SIMPLE, Sequences


def adapter_bases(texts):
    sequences = flag_simple_repeats(Sequences.from_text(texts))
    words = find_adapters(sequences)
    return (
        [0] * len(texts)
        if words is None
        else sequences.sums(flag_adapters(sequences, words).raw & ADAPTER > 0).tolist()
    )


@pytest.mark.parametrize("unit", ["A", "CA", "CAG", "GATA", "AATGG", "TTAGGG"])
def test_simple_repeats_are_flagged_and_their_flanks_are_not(rng, unit):
    flagged = flag_simple_repeats(Sequences.from_text([random_dna(rng, 50) + (unit * 30)[:30] + random_dna(rng, 50)]))
    assert (flagged.raw[50:80] & SIMPLE).all() and not (flagged.raw[:44] & SIMPLE).any()


def test_a_repeat_does_not_run_across_two_sequences():
    assert not (flag_simple_repeats(Sequences.from_text(["A" * 15, "A" * 15])).raw & SIMPLE).any()


@pytest.mark.parametrize("count", [30, 300, 3000])
def test_adapters_are_found_to_the_base(rng, count):
    left, right = random_dna(rng, 17), random_dna(rng, 13)
    masked = adapter_bases([left + random_dna(rng, rng.randrange(60, 90)) + right for _ in range(count)])
    assert sorted(masked)[count // 2] == min(masked) == 30


def test_an_adapter_in_a_tenth_of_the_items(rng):
    adapter = random_dna(rng, 50)
    masked = adapter_bases([(adapter if i < 100 else random_dna(rng, 50)) + random_dna(rng, 80) for i in range(1000)])
    assert masked[:100] == [50] * 100


def test_an_adapter_without_a_fixed_place(rng):
    linker = random_dna(rng, 40)
    texts = [random_dna(rng, rng.randrange(80)) + linker + random_dna(rng, rng.randrange(40, 120)) for _ in range(300)]
    assert min(adapter_bases(texts)) == 40


@pytest.mark.parametrize("changes", [0, 2, 10, 20, 30])
@pytest.mark.parametrize("members", [60, 180, 600])
def test_a_family_is_no_adapter(rng, members, changes):
    ancestor = random_dna(rng, 200)
    texts = [mutate(rng, ancestor, changes) if i < members else random_dna(rng, 200) for i in range(1000)]
    assert sum(adapter_bases(texts)) == 0


def test_families_within_a_library_keep_their_inserts(rng):
    adapter, inserts = random_dna(rng, 40), [random_dna(rng, 100) for _ in range(10)]
    masked = adapter_bases([adapter + mutate(rng, inserts[i % 10], 1) for i in range(1000)])
    assert min(masked) >= 40 and max(masked) <= 44


@pytest.mark.parametrize("seed", range(12))
def test_more_relatives_never_hide_a_family(seed):
    """Whatever the shared segment's place and the family's size, up to a quarter of the sequences."""
    rng = random.Random(seed)
    length = rng.randrange(40, 300)
    shared = random_dna(rng, rng.randrange(-(-length // 2), length))
    before, changes = rng.randrange(length - len(shared) + 1), rng.choice([0, len(shared) // 40])
    for members in (10, 40, 100, 240):
        family = [
            random_dna(rng, before) + mutate(rng, shared, changes) + random_dna(rng, length) for _ in range(members)
        ]
        texts = [text[:length] for text in family] + [random_dna(rng, length) for _ in range(1000 - members)]
        assert sum(adapter_bases(texts)) == 0


@pytest.mark.parametrize(
    ("carriers", "shared", "masked"), [(250, 100, True), (1000, 150, True), (1000, 152, False), (240, 80, False)]
)
def test_a_backbone_is_in_a_quarter_and_leaves_a_quarter(rng, carriers, shared, masked):
    segment = random_dna(rng, shared)
    texts = [((segment if i < carriers else "") + random_dna(rng, 200))[:200] for i in range(1000)]
    assert min(adapter_bases(texts)[:carriers]) == shared * masked


def test_two_primers_of_a_small_library_stay_masked(rng):
    left, right = random_dna(rng, 25), random_dna(rng, 25)
    texts = [left + random_dna(rng, 40) + right if i < 100 else random_dna(rng, 90) for i in range(1000)]
    assert min(adapter_bases(texts)[:100]) == 50
