import polars as pl
import pytest
from helpers import force, held_out_links, mutate, other_strand, random_dna, workspace_of
from polars.testing import assert_frame_equal

from seqleak.core.kinds import HOMOLOGY, NEAR
from seqleak.search.matches import Matcher


def measured(sequences, monkeypatch, **constants):
    """Every ordered pair that shares a k-mer."""
    force(monkeypatch, **constants)
    with workspace_of({"sequence": sequences, "split": ["test"] * len(sequences)}) as workspace:
        numbers = range(len(sequences))
        pairs = pl.DataFrame([(a, b) for a in numbers for b in numbers if a < b], ["query", "target"], orient="row")
        return Matcher.of(workspace).measure(pairs, mirrored=True).filter(pl.col("shared") > 0).sort("query", "target")


def test_reads_on_contigs_are_measured_as_any_pair_is(rng, monkeypatch):
    contigs = [random_dna(rng, 5000) for _ in range(3)]
    places = [(rng.choice(contigs), rng.randrange(4900), rng.randrange(4900)) for _ in range(8)]
    reads = [rng.choice([str, other_strand])(contig[a : a + 100] + contig[b : b + 60]) for contig, a, b in places]
    whole = measured(contigs + reads, monkeypatch, LONG=10**6)
    assert len(whole) >= 16
    assert_frame_equal(measured(contigs + reads, monkeypatch, LONG=1000, PAIR_BASES=300), whole)


def test_long_pairs_are_measured_on_a_sample(rng, monkeypatch):
    source = random_dna(rng, 40_000)
    pair = [source, other_strand(mutate(rng, source[5000:], 350))]
    whole, sampled = (measured(pair, monkeypatch, LONG=long) for long in (10**6, 4000))
    assert not sampled.equals(whole)
    assert_frame_equal(sampled.drop("shared"), whole.drop("shared"), abs_tol=0.03, rel_tol=0)
    assert sampled["shared"][0] == pytest.approx(whole["shared"][0], rel=0.06)


def test_reads_are_placed_on_their_contig(rng):
    contig, starts = random_dna(rng, 50_000), range(0, 40_000, 2000)
    rows = {"sequence": [contig] + [contig[s : s + 150] for s in starts], "split": ["train"] + ["test"] * 20}
    with workspace_of(rows) as workspace:
        assert held_out_links(workspace, NEAR).select("score", "diagonal").rows() == [(1, s) for s in starts]


def test_a_tandem_array_that_fills_its_items_is_no_backbone(rng):
    array = random_dna(rng, 171) * 30
    rows = {"sequence": [mutate(rng, array, 100) for _ in range(20)], "split": ["train"] * 16 + ["test"] * 4}
    with workspace_of(rows) as workspace:
        assert len(held_out_links(workspace, HOMOLOGY)) == 4
