"""Each item's best few partners in any split, and the count of its relatives, against brute force."""

from collections import defaultdict
from itertools import permutations

import pytest
from helpers import clean_rows, kmers, mutate, other_strand, random_dna, workspace_of
from planted import shuffled

from seqleak.core.kinds import CONTAINED, COORDS, EXACT, HOMOLOGY, NEAR, TWIN, WINDOW
from seqleak.links.crossings import FEW_PARTNERS, across_all_splits
from seqleak.links.table import links


def in_families(rng, relative, sizes=(1, 2, 3, 5, 7), length=200):
    """Rows in random splits, each of which names its family."""
    sources = [random_dna(rng, length) for _ in sizes]
    texts = [(family, relative(sources[family])) for family, size in enumerate(sizes) for _ in range(size)]
    splits = ["train", "dev", "test"]
    return [{"sequence": text, "label": family, "split": rng.choice(splits)} for family, text in texts]


def found_links(rows, kind):
    """Per item: the score of each partner in the order of choice, and its number of relatives."""
    partners = defaultdict(dict)
    with workspace_of(rows) as workspace:
        found = links(workspace, across_all_splits(workspace), kind).read().sort("item", "choice")
    for item, partner, score, choice in found.select("item", "partner", "score", "choice").rows():
        partners[item][partner] = score
        assert choice == len(partners[item])
    return partners, dict(found.select("item", "relatives").rows())


def assert_relatives(rows, kind, score, best_first=True):
    """`score` is that of a link from one row to another, True if any will do, and else false."""
    expected = defaultdict(dict)
    for i, j in permutations(range(len(rows)), 2):
        if value := score(rows[i], rows[j]):
            expected[i][j] = value
    partners, relatives = found_links(rows, kind)
    assert relatives == {item: len(scores) for item, scores in expected.items()}
    assert max(relatives.values()) > FEW_PARTNERS
    for item, scores in expected.items():
        assert partners[item].keys() <= scores.keys() and len(partners[item]) == min(len(scores), FEW_PARTNERS)
        if not any(value is True for value in scores.values()):
            assert partners[item] == pytest.approx({partner: scores[partner] for partner in partners[item]})
            if best_first:
                assert list(partners[item].values()) == pytest.approx(sorted(scores.values())[::-1][:FEW_PARTNERS])


def same_family(one, other):
    return one["label"] == other["label"]


def containment(one, other):
    ours = kmers(one["sequence"])
    share = len(ours & kmers(other["sequence"])) / len(ours)
    return share >= 0.5 and share


def test_exact(rng):
    rows = in_families(rng, lambda text: rng.choice([str, other_strand])(text), (1, 2, 4, 5, 6, 20))
    assert_relatives(rows, EXACT, lambda one, other: float(same_family(one, other)))


@pytest.mark.slow
def test_near(rng):
    rows = in_families(rng, lambda text: rng.choice([str, other_strand])(mutate(rng, text, rng.randrange(1, 4))))
    assert_relatives(rows, NEAR, containment)


@pytest.mark.parametrize("kind", [NEAR, WINDOW, HOMOLOGY], ids=lambda kind: kind.name)
def test_copies_count_as_relatives(rng, kind):
    assert_relatives(in_families(rng, str, (1, 2, 4, 5, 6, 20)), kind, same_family)


def test_window(rng):
    def window(text):
        start = rng.randrange(100)
        return text[start : start + 120]

    def collinear(one, other):
        share = len(kmers(one["sequence"]) & kmers(other["sequence"])) / 100
        return share >= 0.2 and share

    assert_relatives(in_families(rng, window, length=220), WINDOW, collinear)


def test_contained(rng):
    def piece(text):
        return text[: next(lengths)]

    def holds(one, other):
        return len(one["sequence"]) > len(other["sequence"]) and containment(other, one)

    lengths = iter(range(60, 200, 7))
    assert_relatives(in_families(rng, piece), CONTAINED, holds)


def test_homology(rng):
    rows = in_families(rng, lambda text: rng.choice([str, other_strand])(mutate(rng, text, 10)))
    assert_relatives(rows, HOMOLOGY, same_family)


def test_twins(rng):
    rows = in_families(rng, lambda text: shuffled(rng, text))
    assert_relatives(rows, TWIN, same_family)


def test_coordinates(rng):
    def covered(one, other):
        shared = min(one["end"], other["end"]) - max(one["start"], other["start"])
        return one["chrom"] == other["chrom"] and shared > 0 and shared / (one["end"] - one["start"])

    rows = [{"label": row["label"], "split": row["split"]} for row in clean_rows(rng, 100, 20, 60)]
    for row in rows:
        start = 10 * rng.randrange(250)
        row.update(chrom=rng.choice(["chr1", "chr2"]), start=start, end=start + rng.choice([1, 10, 30, 200]))
    assert_relatives(rows, COORDS, covered, best_first=False)


@pytest.mark.parametrize("copies", [1, 3 * FEW_PARTNERS])
@pytest.mark.parametrize(
    ("kind", "changes"), [(NEAR, 3), (WINDOW, 3), (HOMOLOGY, 24)], ids=["near", "window", "homology"]
)
def test_a_relative_behind_exact_copies_is_not_lost(rng, kind, changes, copies):
    rows = clean_rows(rng, 10, 0, 1 + copies, 200)
    for row in rows[10:]:
        row["sequence"] = mutate(rng, rows[0]["sequence"], changes) if row is rows[10] else rows[10]["sequence"]
    partners, relatives = found_links(rows, kind)
    for item in range(10, len(rows)):
        assert next(iter(partners[item])) >= 10 and 0 in partners[item] and relatives[item] == copies + 1
