"""construction.permuted in rule set v3.0: the share of the negatives that are rearranged positives."""

import random

import numpy as np
import pytest
from helpers import check, clean_rows, other_strand, random_dna

from seqleak.stats.shuffles import Shuffles, neighbourhoods


def shuffled(rng, sequence):
    return "".join(rng.sample(sequence, len(sequence)))


def permuted(labelled, **options):
    rows = [{"sequence": sequence, "label": label, "split": "test"} for sequence, label in labelled]
    return check("construction.permuted", rows, **options)


def from_counts(negatives, positives):
    """Items by base counts."""
    cells, cell = np.unique(np.vstack([negatives, positives]), axis=0, return_inverse=True)
    sizes, own = np.bincount(cell), np.bincount(cell, np.arange(len(cell)) < len(negatives))
    return Shuffles(own, sizes - own, neighbourhoods(cells.T, sizes, min(len(negatives), len(positives)) // 16))


@pytest.mark.parametrize(("length", "error"), [(41, 0.12), (200, 0.03)])
@pytest.mark.parametrize(("share", "positives"), [(0, 3000), (0.3, 3000), (1, 3000), (0.6, 500)])
def test_the_share_is_that_planted(length, error, share, positives):
    rng = np.random.default_rng(0)
    negatives, positives = (rng.multinomial(length, [0.25] * 4, size) for size in (3000, positives))
    planted = np.arange(int(3000 * share))
    negatives[planted] = positives[planted % len(positives)]
    found = from_counts(negatives, positives)
    assert found.share == pytest.approx(share, abs=error)
    assert (found.p() < 0.001) == (share > 0)


@pytest.mark.parametrize("spread", [0, 0.1])
def test_short_unrelated_items_are_no_shuffles_however_the_classes_differ(spread):
    rng, chances = np.random.default_rng(1), []
    for _ in range(40):
        gc = np.clip(rng.normal(0.5, spread, 500), 0.1, 0.9)
        positives = rng.multinomial(41, np.stack([1 - gc, gc, gc, 1 - gc], axis=1) / 2)
        chances.append(from_counts(rng.multinomial(41, [0.25] * 4, 500), positives).p())
    assert min(chances) > 0.001 and np.mean(np.array(chances) < 0.1) <= 0.2


def test_neighbourhoods_are_boxes_of_equal_size():
    axes = np.random.default_rng(2).random((2, 64))
    box = neighbourhoods(np.vstack([np.ones(64), axes]), np.ones(64), 7)
    assert np.bincount(box).tolist() == [16] * 4
    assert ((axes[0] > np.median(axes[0])) == (box >= 2)).all()
    assert axes[1, box == 0].max() < axes[1, box == 1].min()


@pytest.mark.parametrize(
    ("real", "made", "named"),
    [
        (lambda rng: 1, lambda rng: 0, "0"),
        (lambda rng: rng.choice("abc"), lambda rng: "z", "z"),
        (lambda rng: rng.choice(["a;b", "a", "b"]), lambda rng: "c", "c"),
        (lambda rng: rng.gauss(9, 1), lambda rng: rng.gauss(0, 1), "up to"),
    ],
    ids=["two classes", "four classes", "multi-label", "regression"],
)
def test_every_kind_of_label(real, made, named):
    rng = random.Random(3)
    positives = [random_dna(rng, 200) for _ in range(300)]
    negatives = [shuffled(rng, s) if i < 120 else random_dna(rng, 200) for i, s in enumerate(positives)]
    found = permuted([(s, real(rng)) for s in positives] + [(s, made(rng)) for s in negatives])
    assert found["status"] == "FAIL" and found["ci"][0] < found["value"] < found["ci"][1]
    assert found["value"] == pytest.approx(0.4, abs=0.06 if found["evidence"]["class"].startswith(named) else 0.12)


def test_the_share_is_of_the_negatives_and_v2_keeps_its_score():
    rng = random.Random(4)
    positives = [random_dna(rng, 200) for _ in range(100)]
    negatives = [shuffled(rng, s) for s in positives] + [random_dna(rng, 200) for _ in range(700)]
    labelled = [(s, "peak") for s in positives] + [(s, "Negative") for s in negatives]
    found = permuted(labelled)
    assert (found["status"], found["n"], found["value"]) == ("WARN", 800, pytest.approx(0.125, abs=0.02))
    assert "more alike than chance" in permuted(labelled, rules="v2.0")["statistic"]


@pytest.mark.parametrize(
    "relative",
    [
        lambda rng, s: s[1:] + rng.choice("ACGT"),
        lambda rng, s: other_strand(s),
        lambda rng, s: s[:9] + s[9:13][::-1] + s[13:],
    ],
    ids=["moved by a base", "other strand", "four bases reversed"],
)
def test_relatives_with_the_other_label_are_no_shuffles(relative):
    rng = random.Random(5)
    rows = clean_rows(rng, 700, 0, 0, length=300)
    labelled = [(row["sequence"], row["label"]) for row in rows]
    found = permuted(labelled + [(relative(rng, s), 0) for s, label in labelled[:500] if label])
    assert found["status"] == "PASS" and found["value"] < 0.05
