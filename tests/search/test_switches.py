"""Each cheaper method of a large task, forced on a small one and compared with brute force."""

from dataclasses import fields
from itertools import combinations

import pytest
from helpers import clean_rows, held_out_links, kmers, mutate, other_strand, partition, random_dna, workspace_of
from rapidfuzz.distance import Levenshtein

from seqleak.core.kinds import EXACT, HOMOLOGY, NEAR
from seqleak.core.settings import Switches
from seqleak.items.sequences import distinct_sequences
from seqleak.links.groups import item_groups
from seqleak.links.spanning import spanning_links
from seqleak.search import twins
from seqleak.search.plan import kmer_plan, seed_plan


def test_every_switch_has_a_test():
    assert [field.name for field in fields(Switches) if f"test_{field.name}" not in globals()] == []


def test_unsampled_kmers(rng):
    rows = clean_rows(rng, 60, 0, 60, 500)
    for i in range(50):
        window = mutate(rng, rows[i]["sequence"], i % 4)[6 * i :] + random_dna(rng, 6 * i)
        rows[60 + i]["sequence"] = rng.choice([str, other_strand])(window)
    sets = [kmers(row["sequence"]) for row in rows]
    shares = {(i, j): len(sets[i] & sets[j]) / len(sets[i]) for i in range(60, 120) for j in range(60)}
    near = {pair: share for pair, share in shares.items() if share >= 0.5}
    with workspace_of(rows, switches={"unsampled_kmers": 5000}) as workspace:
        assert kmer_plan(workspace).scale == 12
        found, groups = held_out_links(workspace, NEAR), item_groups(workspace).read()["group"].to_list()
    assert {row[:2]: row[2] for row in found.select("item", "partner", "score").rows()} == near
    assert 20 < len(near) < 50 and [groups.index(group) for group in groups] == partition(120, near)


def diverged_rows(rng):
    """Relatives at 88% identity, which seldom share a k-mer, and at 60%."""
    rows = clean_rows(rng, 40, 0, 40, 600)
    for i in range(40):
        rows[40 + i]["sequence"] = rng.choice([str, other_strand])(
            mutate(rng, rows[i]["sequence"], 72 if i % 4 else 240)
        )
    return rows


def homologous_pairs(rows):
    strands = [(row["sequence"], other_strand(row["sequence"])) for row in rows]
    return {
        (j, i)
        for i, j in combinations(range(len(rows)), 2)
        if any(Levenshtein.distance(strands[i][0], text, score_cutoff=120) <= 120 for text in strands[j])
    }


def assert_homologs_are_found(rng, switches, seeds, scale):
    rows = diverged_rows(rng)
    with workspace_of(rows, switches=switches) as workspace:
        assert (len(seed_plan(workspace).seeds), seed_plan(workspace).scale) == (seeds, scale)
        found = held_out_links(workspace, HOMOLOGY)
    assert set(found.select("item", "partner").rows()) == homologous_pairs(rows) and len(found) == 30


def test_two_seed_bases(rng):
    assert_homologs_are_found(rng, {"two_seed_bases": 0}, seeds=1, scale=1)


def test_unsampled_seed_bases(rng):
    assert_homologs_are_found(rng, {"two_seed_bases": 0, "unsampled_seed_bases": 1000}, seeds=1, scale=7)


def test_families_are_connected_by_sampled_seeds(rng):
    rows = diverged_rows(rng)
    with workspace_of(rows, switches={"two_seed_bases": 0, "unsampled_seed_bases": 1000}) as workspace:
        tables = spanning_links(workspace, [EXACT, HOMOLOGY])
        pairs = [pair for _, table in tables for pair in table.select("item", "partner").read().rows()]
    assert partition(80, pairs) == partition(80, homologous_pairs(rows))


@pytest.mark.parametrize("length", [60, 300, 700])
def test_every_offset_bases(rng, monkeypatch, length):
    def spied(size, strides, *others, real=twins._placed_words):
        used.add(strides[length])
        return real(size, strides, *others)

    monkeypatch.setattr(twins, "_placed_words", spied)
    rows, used = clean_rows(rng, 50, 0, 10, length), set()
    for source, row in zip(rows[:30], rows[30:], strict=True):
        kept = rng.randrange(length // 10, length // 2)
        start = rng.randrange(length - kept)
        text = row["sequence"]
        row["sequence"] = text[:start] + source["sequence"][start : start + kept] + text[start + kept :]

    def are_twins(first, second):
        words = sum(first[i : i + 12] == second[i : i + 12] for i in range(length - 11))
        return words >= 3 and sum(a == b for a, b in zip(first, second, strict=True)) >= 0.4 * length

    expected = {(i, j) for i, j in combinations(range(60), 2) if are_twins(rows[i]["sequence"], rows[j]["sequence"])}
    with workspace_of(rows, switches={"every_offset_bases": 0}) as workspace:
        item = distinct_sequences(workspace).table.read()["slot"]
        found = {tuple(sorted((item[a], item[b]))) for a, b, *_ in twins.positional_twins(workspace).read().rows()}
    assert min(used) >= 4 and len(expected) > 10 and found == expected
