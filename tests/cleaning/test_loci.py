import numpy as np
import pytest
from helpers import clean_rows, workspace_of
from scipy.sparse.csgraph import connected_components

from seqleak.core.settings import TEST
from seqleak.items.counts import in_split
from seqleak.links.intervals import loci, neighbours


@pytest.fixture
def rows(rng):
    rows = clean_rows(rng, 100, 0, 60, length=30)
    for row in rows:
        start = rng.randrange(0, 6000, 10)
        row.update(chrom=rng.choice(["chr1", "chr2"]), start=start, end=start + rng.choice([10, 10, 30, 400]))
    return rows


def close(rows, gap):
    return np.array(
        [
            [a["chrom"] == b["chrom"] and max(a["start"] - b["end"], b["start"] - a["end"]) < gap for b in rows]
            for a in rows
        ]
    )


@pytest.mark.parametrize("gap", [0, 1, 50, 10**10])
def test_loci_are_the_chains_of_close_intervals(rows, gap):
    with workspace_of(rows) as workspace:
        found = loci(workspace, gap).read().sort("item")
    count, expected = connected_components(close(rows, gap))
    assert len(set(zip(found["locus"], expected, strict=True))) == count == found["locus"].n_unique()
    chain = found.drop_nulls()
    assert len(chain) == len(rows) - count
    assert (expected[chain["item"]] == expected[chain["previous"]]).all()


@pytest.mark.parametrize("gap", [0, 1, 50])
def test_neighbours_are_the_later_intervals_close_to_an_earlier_one(rows, gap):
    later = np.arange(len(rows)) >= 100
    with workspace_of(rows) as workspace:
        test = in_split(workspace, TEST)
        found = neighbours(workspace, gap, test, ~test).read().sort("item")
    expected = close(rows, gap) & later[:, None] & ~later
    assert found["item"].to_list() == np.flatnonzero(expected.any(axis=1)).tolist()
    assert expected[found["item"], found["partner"]].all()
