"""The search of one piece of a corpus, against plain loops and planted copies."""

import numpy as np
import pytest
from helpers import force, mutate, other_strand, random_dna, with_indels
from rapidfuzz.distance import Levenshtein

from seqleak.corpus import index, packing, screen
from seqleak.corpus.index import Index
from seqleak.corpus.likeness import Likeness
from seqleak.corpus.words import WordFinder
from seqleak.dna.sequences import Sequences, offsets_of

USUAL = Likeness(0.97, 0.9)


def letters_of(text):
    return np.frombuffer(text.encode(), np.uint8)


def word_of(text):
    return sum("ACTG".index(base) << 2 * place for place, base in enumerate(text))


def places(sequences, records, likeness=USUAL):
    """All of them, each checked against the letters."""
    searched = Index.of(Sequences.from_text(sequences), likeness)
    found = searched.places("".join(records).encode(), offsets_of(np.array([len(record) for record in records])))
    for row in found.iter_rows(named=True):
        ours = sequences[row["sequence"]][row["query_start"] : row["query_end"]]
        theirs = records[row["record"]][row["record_start"] : row["record_end"]].upper().replace("U", "T")
        edits = Levenshtein.distance(ours.replace("N", "?"), other_strand(theirs) if row["reverse"] else theirs)
        assert len(theirs) == row["record_end"] - row["record_start"]
        assert len(ours) >= likeness.cover * len(sequences[row["sequence"]]) - 1e-9
        assert 1 - edits / (len(ours) + edits) >= row["identity"] - 1e-9 >= likeness.identity - 2e-9
    return found


def hidden(rng, copies):
    return [
        random_dna(rng, rng.randrange(200))
        + rng.choice([str, other_strand])(copy)
        + random_dna(rng, rng.randrange(200))
        for copy in copies
    ]


def pairs(found):
    return set(found.select("sequence", "record").rows())


def own_records(sequences):
    return {(number, number) for number in range(len(sequences))}


def test_packing_ignores_case_and_reads_u_as_t(rng, monkeypatch):
    monkeypatch.setattr(packing, "_LETTERS_AT_ONCE", 64)
    text = random_dna(rng, 203)
    packed = packing.pack(letters_of(text[:100] + text[100:].lower().replace("t", "u")))
    words = packing.words_at(packed, np.arange(175), 29)
    assert words.tolist() == [word_of(text[start : start + 29]) for start in range(175)]
    assert packing.every_kmer(packed, 175).tolist() == [word_of(text[start : start + 16]) for start in range(175)]
    assert packing.other_strand(words, 29).tolist() == [word_of(other_strand(text[i : i + 29])) for i in range(175)]


@pytest.mark.parametrize("length", [19, 23, 27])
def test_every_occurrence_of_a_word_is_found_once(rng, length, monkeypatch):
    force(monkeypatch, SAMPLES_AT_ONCE=37)
    half = random_dna(rng, 20)
    text = random_dna(rng, 900) + "A" * 60 + "CA" * 30 + half + other_strand(half) + random_dna(rng, 301)
    text += other_strand(text[850:1100])
    starts = [0, len(text) - length, *rng.sample(range(len(text) - length), 400)]
    given = sorted({min(word := text[start : start + length], other_strand(word)) for start in starts})
    finder = WordFinder.of(np.array([word_of(word) for word in given], np.uint64), length)
    numbers = {
        word: 2 * n + turned for n, one in enumerate(given) for turned, word in enumerate((one, other_strand(one)))
    }
    expected = [(i, numbers[word]) for i in range(len(text)) if (word := text[i : i + length]) in numbers]
    positions, words = finder.find(letters_of(text), packing.pack(letters_of(text)))
    assert sorted(zip(positions.tolist(), words.tolist(), strict=True)) == expected


@pytest.mark.parametrize("length", [20, 41, 70, 100, 200, 400, 2000, 10_000])
@pytest.mark.parametrize("change", [mutate, with_indels])
def test_copies_at_the_least_identity_are_found(rng, length, change):
    sequences = [random_dna(rng, length) for _ in range(min(200, 100_000 // length))]
    found = pairs(places(sequences, hidden(rng, [change(rng, one, 3 * length // 100) for one in sequences])))
    assert found <= own_records(sequences) and len(found) >= 0.99 * len(sequences)


@pytest.mark.parametrize("length", [100, 400, 10_000])
def test_both_levels_are_sharp(rng, length):
    sequences = [random_dna(rng, length) for _ in range(10)]

    def spaced(one, step):
        return "".join("N" if place % step == step // 2 else base for place, base in enumerate(one))

    def found(change, likeness=USUAL):
        return pairs(places(sequences, ["N" * 9 + change(one) + "N" * length for one in sequences], likeness))

    assert found(lambda one: one[: length * 9 // 10]) == own_records(sequences)
    assert not found(lambda one: one[: length * 9 // 10 - 1])
    assert not found(lambda one: spaced(one, 25))
    assert found(lambda one: spaced(one, 25), Likeness(0.95, 0.9)) == own_records(sequences)
    assert found(lambda one: one[: length * 6 // 10], Likeness(0.97, 0.6)) == own_records(sequences)


def test_unrelated_bases_do_not_make_up_the_cover(rng):
    sequences = [random_dna(rng, 1000) for _ in range(50)]
    assert not len(places(sequences, hidden(rng, [one[:870] + random_dna(rng, 130) for one in sequences])))


def test_a_long_gap_counts_by_its_bases(rng):
    sequences = [random_dna(rng, 2000) for _ in range(10)]
    for gap, expected in ((50, own_records(sequences)), (80, set())):
        assert pairs(places(sequences, hidden(rng, [one[:900] + one[900 + gap :] for one in sequences]))) == expected
        longer = [one[:900] + random_dna(rng, gap) + one[900:] for one in sequences]
        assert pairs(places(sequences, hidden(rng, longer))) == expected


@pytest.mark.parametrize("apart", [3, 4, 6])
def test_two_gaps_that_cancel_each_other_count_as_two_edits_far_from_a_third(rng, apart):
    sequences = [random_dna(rng, 400) for _ in range(50)]
    copies = [one[:150] + "N" + one[150 : 150 + apart] + one[151 + apart : 330] + one[331:] for one in sequences]
    found = places(sequences, hidden(rng, copies))
    assert pairs(found) == own_records(sequences) and found["identity"].min() >= 1 - 3 / 400


def test_a_place_lies_in_one_record(rng):
    one = random_dna(rng, 300)
    assert not len(places([one], [random_dna(rng, 50) + one[:150], one[150:] + random_dna(rng, 50)]))
    assert places([one], [one[:20], "", one[20:]]).select(
        "record", "query_start", "query_end", "record_start"
    ).rows() == [(2, 20, 300, 0)]
    assert places([one], [other_strand(one[:280])]).select("query_start", "query_end", "reverse").rows() == [
        (0, 280, True)
    ]


def test_every_copy_is_a_place_in_any_spelling(rng):
    one = random_dna(rng, 150)
    record = one + one.lower() + "N" * 77 + other_strand(one).replace("T", "U")
    assert sorted(places([one], [record])["record_start"]) == [0, 150, 377]


def test_n_matches_nothing():
    assert not len(places(["G" * 60, "ACGT" * 5 + "N" * 40], ["N" * 500, "ACGT" * 5 + "N" * 40]))


def test_a_sequence_may_have_no_probe(rng):
    gappy, whole = "N".join(random_dna(rng, 15) for _ in range(8)), random_dna(rng, 127)
    assert not len(places([gappy], [gappy]))
    assert pairs(places([gappy, whole, gappy[1:]], [gappy, whole])) == {(1, 1)}


def test_masking_the_places_leaves_none_in_tandem_repeats(rng, monkeypatch):
    monkeypatch.setattr(index, "HITS_AT_ONCE", 500)
    flanked = random_dna(rng, 60) + "CA" * 40 + random_dna(rng, 60)
    unit = random_dna(rng, 171)
    sequences = [flanked, "CA" * 50, "A" * 80, (unit * 3)[40:440]]
    record = list(random_dna(rng, 99) + flanked + "TG" * 400 + "T" * 300 + mutate(rng, unit * 20, 20))
    found = places(sequences, ["".join(record)])
    assert set(found["sequence"]) == {0, 1, 2, 3}
    for start, end in found.select("record_start", "record_end").rows():
        record[start:end] = "N" * (end - start)
    assert not len(places(sequences, ["".join(record)]))


def test_the_screen_rejects_only_what_would_not_align(rng, monkeypatch):
    sequences = [random_dna(rng, rng.randrange(30, 700)) for _ in range(400)]
    copies = [with_indels(rng, mutate(rng, one, rng.randrange(len(one) // 15)), rng.randrange(4)) for one in sequences]
    records, verdicts = hidden(rng, [copy[rng.randrange(len(copy) // 9) :] for copy in copies]), []

    def recorded(*arguments):
        verdicts.extend(screen.may_align(*arguments))
        return np.ones(len(arguments[1]), bool)

    screened = places(sequences, records)
    monkeypatch.setattr(index, "may_align", recorded)
    assert places(sequences, records).equals(screened)
    assert len(screened) > 80 and verdicts.count(False) > 40


@pytest.mark.parametrize("length", [100, 400, 2000])
@pytest.mark.parametrize("size", [2, 5, 10, 60])
def test_variants_of_one_sequence_are_found_although_their_own_edits_are_rarest(rng, length, size):
    originals = [random_dna(rng, length) for _ in range(120 // size)]
    variants = [mutate(rng, one, 3 * length // 100) for one in originals for _ in range(size)]
    assert places(variants, hidden(rng, originals))["sequence"].n_unique() >= 118
