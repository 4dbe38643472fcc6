"""Translation and protein alignment, against plain loops."""

import random
from collections import Counter
from itertools import product

import numpy as np
import pytest
from helpers import other_strand, random_dna

from seqleak.dna.protein_align import BAND, GAP_OPEN, SCORES, Alignments, as_columns, ungapped_scores
from seqleak.dna.proteins import (
    AMINO_ACIDS,
    CLASSES,
    EQUAL_PAIRS,
    WINDOW,
    ProteinSeed,
    codons_of,
    longest_open_frames,
    mask_low_complexity,
    three_frames,
    translate,
)
from seqleak.dna.sequences import Sequences, offsets_of

TABLE = "FFLLSSSSYY**CC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG"
CODE = dict(zip(map("".join, product("TCAG", repeat=3)), TABLE, strict=True))


def protein(bases):
    return "".join(CODE.get(bases[start : start + 3], "X") for start in range(0, len(bases) - 2, 3))


def encoded(proteins):
    raw = np.array([AMINO_ACIDS.index(acid) for acid in "".join(proteins)], np.uint8)
    return Sequences(raw, offsets_of(np.array(list(map(len, proteins)))))


def decoded(proteins):
    return ["".join(AMINO_ACIDS[acid] for acid in proteins[i : i + 1].raw) for i in range(len(proteins))]


def masked(acids):
    hidden = set()
    for start in range(len(acids) - WINDOW + 1):
        counts = Counter(acids[start : start + WINDOW])
        if not counts.keys() & set("X*") and sum(n * (n - 1) // 2 for n in counts.values()) >= EQUAL_PAIRS:
            hidden |= set(range(start, start + WINDOW))
    return "".join("X" if i in hidden else acid for i, acid in enumerate(acids))


def score(one, other):
    return int(SCORES[AMINO_ACIDS.index(one), AMINO_ACIDS.index(other)])


@pytest.fixture
def texts():
    rng = random.Random(0)
    lengths = [0, 1, 2, 3, 4, 0, *(rng.randrange(500) for _ in range(30)), 0]
    return ["".join(rng.choices("ACGTN", rng.choice([[50] * 4 + [1], [1, 9, 9, 1, 0]]), k=n)) for n in lengths]


def test_six_frames(texts):
    codons = three_frames(Sequences.from_text(texts))
    frames = [text[shift : shift + max(len(text) - shift, 0) // 3 * 3] for text in texts for shift in range(3)]
    assert decoded(translate(codons, False)) == list(map(protein, frames))
    assert decoded(translate(codons, True)) == [protein(other_strand(frame))[::-1] for frame in frames]


def test_low_complexity():
    rng = random.Random(1)
    proteins = ["".join(rng.choices("AGPRSTLKX*"[: rng.randint(1, 10)], k=rng.randrange(60))) for _ in range(200)]
    assert decoded(mask_low_complexity(encoded(proteins))) == list(map(masked, proteins))


def test_longest_open_frame(texts):
    def longest(text):
        frames = (protein(strand[shift:]) for strand in (text, other_strand(text)) for shift in range(3))
        return max(len(stretch.replace("X", "")) for frame in frames for stretch in frame.split("*"))

    assert longest_open_frames(Sequences.from_text(texts))[0].tolist() == list(map(longest, texts))


def test_seeds(texts):
    seed, sequences, expected = ProteinSeed("11001", 60, 20), Sequences.from_text(texts), {}
    class_of = {acid: number for number, some in enumerate(CLASSES) for acid in some}
    for text, origin in zip(texts, sequences.starts, strict=True):
        own, longest = {}, 0
        for reverse, shift in product((False, True), range(3)):
            start = shift
            for stretch in masked(protein((other_strand(text) if reverse else text)[shift:])).split("*"):
                longest = max(longest, codons := len(stretch.replace("X", "")))
                for i in range(len(stretch) - 4) if codons >= 20 else ():
                    if "X" not in (word := stretch[i : i + 5]):
                        lowest = len(text) - start - 3 * i - 15 if reverse else start + 3 * i
                        own[origin + lowest, reverse] = int("".join(f"{class_of[word[j]]:x}" for j in (0, 1, 4)), 16)
                start += 3 * len(stretch) + 3
        expected |= own if longest >= 60 else {}
    positions, codes, reverse = (column.tolist() for column in seed.find(sequences))
    assert expected
    assert list(zip(zip(positions, reverse, strict=True), codes, strict=True)) == sorted(expected.items())


def test_scores():
    assert (SCORES == SCORES.T).all()
    assert [score(*pair) for pair in ("WW", "AA", "IV", "DE", "WD", "XX", "**")] == [11, 4, 3, 2, -4, -1, -4]


def test_ungapped_scores():
    def best(one, other):
        top = running = 0
        for pair in zip(protein(one), protein(other), strict=True):
            top = max(top, running := max(running + score(*pair), 0))
        return top

    rng = random.Random(2)
    ours = [random_dna(rng, 3 * rng.randint(1, 40)) for _ in range(60)]
    theirs = ["".join(rng.choice([base, base, base, *"ACGTN"]) for base in text) for text in ours]
    forward, backward = ungapped_scores(*(codons_of(Sequences.from_text(side)) for side in (ours, theirs))).tolist()
    assert forward == list(map(best, ours, theirs))
    assert backward == list(map(best, map(other_strand, ours), map(other_strand, theirs)))


def gotoh(ours, theirs):
    ends, best = {}, 0
    for i, j in product(range(len(ours)), range(len(theirs))):
        if abs(i - j) <= BAND:
            up, left, diagonal = (ends.get(cell, (0, 0, 0)) for cell in ((i - 1, j), (i, j - 1), (i - 1, j - 1)))
            down, across = max(up[0] - GAP_OPEN, up[1]) - 1, max(left[0] - GAP_OPEN, left[2]) - 1
            ends[i, j] = max(diagonal[0] + score(ours[i], theirs[j]), down, across, 0), down, across
            best = max(best, ends[i, j][0])
    return best


def test_alignments_are_the_best_in_the_band():
    rng = random.Random(3)

    def edited(acids):
        for _ in range(rng.randrange(25)):
            place, size = rng.randrange(len(acids) + 1), rng.choice([0, 1, 1, 1, 1, 1, 1, 2, 9])
            new = "".join(rng.choices(AMINO_ACIDS, k=rng.choice([0, 1, 1, 1, 1, 1, 1, 2, 9])))
            acids = acids[:place] + new + acids[place + size :]
        return acids[:130]

    ours = ["".join(rng.choices(AMINO_ACIDS, k=rng.randint(30, 130))) for _ in range(80)]
    theirs, above = list(map(edited, ours)), np.zeros(80, int)
    found = Alignments.of(
        as_columns(encoded(ours), above, 130), as_columns(encoded(theirs), above + BAND, 130 + 2 * BAND)
    )
    assert found.scores.tolist() == list(map(gotoh, ours, theirs))
    for pair, (extent, counts) in enumerate(zip(found.extents().T, zip(*found.counts(), strict=True), strict=True)):
        lines = found.text(pair)
        columns = list(zip(*lines, strict=True))
        assert lines[0].replace("-", "") == ours[pair][extent[0] : extent[1]]
        assert lines[1].replace("-", "") == theirs[pair][extent[2] - BAND : extent[3] - BAND]
        opened = sum(line[i] == "-" != line[i - 1] for line in lines for i in range(len(line)))
        assert sum(-1 if "-" in c else score(*c) for c in columns) - GAP_OPEN * opened == found.scores[pair]
        plain = [column for column in columns if not set(column) & set("-X*")]
        assert counts == (sum(a == b for a, b in plain), len(plain), "".join(lines).count("-"))
