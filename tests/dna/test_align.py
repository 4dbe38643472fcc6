import numpy as np
import pytest
from helpers import mutate, random_dna, with_indels

from seqleak.dna.align import extend, identities, scores, ungapped_lead
from seqleak.dna.chain import WORD, chain_seeds
from seqleak.dna.scoring import BLASTN, LENIENT
from seqleak.dna.sequences import Sequences


def best_from_start(first, second, scoring):
    """Gotoh's recurrence over the whole matrix."""
    opening, best = scoring.gap + scoring.gap_base, 0
    above = [0] + [-scoring.gap - scoring.gap_base * j for j in range(1, len(second) + 1)]
    down = [-np.inf] * len(above)
    for i, ours in enumerate(first, 1):
        row, across = [-scoring.gap - scoring.gap_base * i], -np.inf
        for j, theirs in enumerate(second, 1):
            across = max(across - scoring.gap_base, row[-1] - opening)
            down[j] = max(down[j] - scoring.gap_base, above[j] - opening)
            paired = scoring.match if ours == theirs != "N" else -scoring.mismatch
            row.append(max(across, down[j], above[j - 1] + paired))
        above, best = row, max(best, *row)
    return best


def extended(pairs, scoring=BLASTN):
    return extend(*(Sequences.from_text(list(side)) for side in zip(*pairs, strict=True)), scoring)


@pytest.mark.parametrize("scoring", [BLASTN, LENIENT])
def test_scores_are_those_of_the_whole_matrix(rng, scoring):
    sources = [random_dna(rng, rng.randrange(30, 150)) for _ in range(40)]
    pairs = [(s + random_dna(rng, 20), with_indels(rng, mutate(rng, s, len(s) // 8), 3) + "N" * 9) for s in sources]
    counts = extended(pairs, scoring)
    shortfall = [best_from_start(*pair, scoring) for pair in pairs] - scores(counts, scoring)
    # A block commits to its best cell, which now and then lies beside the best path and costs a gap to leave.
    assert shortfall.min() == 0 and np.count_nonzero(shortfall) <= 2
    assert shortfall.max() <= scoring.gap + scoring.gap_base
    for (first, second), (ours, theirs, *_), score in zip(pairs, counts, scores(counts, scoring), strict=True):
        assert best_from_start(first[:ours], second[:theirs], scoring) >= score  # it ends where it says


@pytest.mark.parametrize("gap", [1, 8, 9, 30, 48])
def test_gaps_are_counted_on_either_side(rng, gap):
    left, right = random_dna(rng, 100), random_dna(rng, 150)
    short, long = left + right, left + "N" * gap + right
    counts = extended([(short, long), (long, short)])
    assert counts.tolist() == [[250, 250 + gap, 0, gap, 1], [250 + gap, 250, 0, gap, 1]]
    assert identities(counts).tolist() == [250 / (250 + gap)] * 2


def test_an_alignment_crosses_a_poor_stretch_and_stops_where_the_likeness_does(rng):
    left, right = random_dna(rng, 80), random_dna(rng, 120)
    assert extended([(left + "A" * 30 + right + "A" * 300, left + "C" * 30 + right + "C" * 300)]).tolist() == [
        [230, 230, 30, 0, 0]
    ]


def test_nothing_aligns_to_nothing():
    assert not extended([("", "ACGT"), ("NNNN", "NNNN"), ("AAAA", "CCCC"), ("", "")]).any()


def test_ungapped_lead_equals_brute_force(rng):
    firsts = [random_dna(rng, rng.randrange(5, 30)) for _ in range(50)]
    seconds = [mutate(rng, first, len(first) // 3) for first in firsts]
    points, expected = np.array([rng.randrange(len(first) + 1) for first in firsts]), []
    for first, second, point in zip(firsts, seconds, points, strict=True):
        steps = [1 if ours == theirs else -1 for ours, theirs in zip(first, second, strict=True)]
        expected.append(max(sum(steps[max(point - i, 0) : point + j]) for i in range(13) for j in range(13)))
    assert ungapped_lead(Sequences.from_text(firsts), Sequences.from_text(seconds), points, 12).tolist() == expected


def test_a_chain_follows_gaps_and_ends_with_the_likeness(rng):
    shared = random_dna(rng, 6000)
    first, second = shared + random_dna(rng, 3000), shared[:2500] + "N" * 40 + shared[2500:] + random_dna(rng, 3000)
    _, *chain = chain_seeds(first.encode(), second.encode(), 500)
    assert all(first[ours - WORD : ours] == second[theirs - WORD : theirs] for ours, theirs in chain)
    assert all(theirs - ours == 40 * (ours > 2500) for ours, theirs in chain) and 5480 < chain[-1][0] <= 6000


def test_uneven_composition_lowers_the_credit():
    credit = BLASTN.discount(np.array([0.1, 0.25, 0.34, 0.5, 0.9]))
    assert credit[:2].tolist() == [1, 1] and credit[-1] < 0.01
    for chance, share in zip((0.34, 0.5), credit[2:], strict=False):
        decay = 0.634 * share  # 0.634 is lambda without gaps, at even composition
        assert chance * np.exp(2 * decay) + (1 - chance) * np.exp(-3 * decay) == pytest.approx(1, abs=1e-3)
