"""The searches against brute force."""

import itertools

import pytest
from helpers import clean_rows, force, held_out_links, kmers, mutate, other_strand, partition, random_dna, workspace_of

from seqleak.core.kinds import COORDS, NEAR, WINDOW
from seqleak.core.settings import TEST
from seqleak.links.crossings import crossing
from seqleak.links.groups import item_groups
from seqleak.links.spanning import spanning_links
from seqleak.search.twins import composition_twins, positional_twins


def groups(workspace):
    return item_groups(workspace).read()["group"].to_numpy()


def related_rows(rng):
    """Windows of a short genome, changed a little, on either strand."""
    genome, rows = random_dna(rng, 9000), clean_rows(rng, 100, 20, 60)
    for row in rows:
        start, length = rng.randrange(8700), rng.randrange(60, 250)
        row["sequence"] = rng.choice([str, other_strand])(mutate(rng, genome[start : start + length], rng.randrange(3)))
    return rows


@pytest.fixture(params=["one bucket", "many buckets"])
def buckets(request, monkeypatch):
    if request.param == "many buckets":
        force(monkeypatch, BUCKET_POSTINGS=5000, PART_HITS=3000, BATCH_BASES=2000, CHUNK_POSTINGS=6000, PART_BASES=5000)


@pytest.mark.slow
def test_near_links_equal_brute_force(rng, buckets):
    rows = related_rows(rng)
    sets = [kmers(row["sequence"]) for row in rows]
    best = {i: max(len(sets[i] & other) for other in sets[:120]) / len(sets[i]) for i in range(120, 180)}
    with workspace_of(rows) as workspace:
        links = held_out_links(workspace, NEAR)
        across = crossing(workspace, TEST)
        backwards = held_out_links(workspace, NEAR, owners=across.others, others=across.owners, scored_on_partner=True)
    assert dict(links.select("item", "score").rows()) == pytest.approx({i: s for i, s in best.items() if s >= 0.5})
    sources = {j for j in range(120) for i in range(120, 180) if 2 * len(sets[i] & sets[j]) >= len(sets[i])}
    assert len(sources) > 10 and len(sources - set(backwards["item"])) <= 1 and set(backwards["item"]) <= sources


@pytest.mark.slow
def test_groups_equal_brute_force(rng, buckets):
    rows = related_rows(rng)
    sets = [kmers(row["sequence"]) for row in rows]
    near = [(i, j) for i, j in itertools.permutations(range(180), 2) if 2 * len(sets[i] & sets[j]) >= len(sets[i])]
    with workspace_of(rows) as workspace:
        group = groups(workspace).tolist()
    assert [group.index(g) for g in group] == partition(180, near)


def test_two_tight_clusters_that_are_near_each_other_form_one_group(rng):
    first = random_dna(rng, 200)
    ancestors = [first, first[:150] + random_dna(rng, 50)]
    rows = [{**row, "sequence": mutate(rng, ancestors[i % 2], 1)} for i, row in enumerate(clean_rows(rng, 60, 0, 20))]
    with workspace_of(rows) as workspace:
        assert len(set(groups(workspace))) == 1


def test_a_tiny_budget_still_finds_a_large_family(rng, monkeypatch):
    force(monkeypatch, HITS_PER_POSTING=0, FREE_HITS=1)
    ancestor = random_dna(rng, 200)
    rows = [{**row, "sequence": mutate(rng, ancestor, 2)} for row in clean_rows(rng)]
    with workspace_of(rows) as workspace:
        assert len(held_out_links(workspace, NEAR)) == 150


@pytest.mark.slow
def test_sampled_kmers_find_what_all_kmers_find(rng):
    rows = clean_rows(rng, 100, 0, 60, length=600)
    for i in range(40):
        rows[100 + i]["sequence"] = rows[i]["sequence"][10 * i :] + random_dna(rng, 10 * i)
    found = []
    for scale in (1, 12):
        with workspace_of(rows, sketch_scale=scale) as workspace:
            found.append([held_out_links(workspace, kind).rows() for kind in (NEAR, WINDOW)])
    assert found[0] == found[1] and len(found[0][1]) == 40


def test_sampled_kmers_group_the_pairs_that_are_only_just_near(rng):
    rows = clean_rows(rng, 200, 0, 10, length=400)
    for source, row in zip(rows[:100], rows[100:200], strict=True):
        row["sequence"] = source["sequence"][185:] + random_dna(rng, 185)
    with workspace_of(rows, sketch_scale=12) as workspace:
        group = groups(workspace)
    assert (group[:100] == group[100:200]).all() and len(set(group)) == 110


def test_coordinates_equal_brute_force(rng):
    rows = []
    for i in range(300):
        start = rng.randrange(6000)
        place = {"chrom": rng.choice(["chr1", "chr2"]), "start": start, "end": start + rng.choice([1, 10, 30, 200])}
        rows.append({**place, "label": i % 2, "split": "train" if i < 200 else "test"})

    def overlap(i, j):
        first, second = rows[i], rows[j]
        return first["chrom"] == second["chrom"] and first["start"] < second["end"] and second["start"] < first["end"]

    with workspace_of(rows) as workspace:
        across, spanning = held_out_links(workspace, COORDS), spanning_links(workspace, [COORDS])[0][1].read()
    assert set(across["item"]) == {i for i in range(200, 300) if any(overlap(i, j) for j in range(200))}
    assert all(overlap(*pair) for pair in across.select("item", "partner").rows())
    every = [pair for pair in itertools.combinations(range(300), 2) if overlap(*pair)]
    assert partition(300, spanning.select("item", "partner").rows()) == partition(300, every)


def test_twins_equal_brute_force(rng, buckets):
    rows = clean_rows(rng, 60, 0, 20, length=60)
    for source, row in zip(rows[:30], rows[30:60], strict=True):
        kept = rng.randrange(10, 40)
        row["sequence"] = source["sequence"][:kept] + random_dna(rng, 60 - kept)
    for row in rows[60::2]:  # two stretches between equal bases change places, which keeps every dinucleotide
        first, second = random_dna(rng, 27), random_dna(rng, 30)
        row["sequence"], rows[rows.index(row) + 1]["sequence"] = f"A{first}A{second}A", f"A{second}A{first}A"
    positional = 0
    for first, second in itertools.combinations((row["sequence"] for row in rows), 2):
        in_place = sum(first[i : i + 12] == second[i : i + 12] for i in range(49))
        positional += in_place >= 3 and sum(a == b for a, b in zip(first, second, strict=True)) >= 24
    with workspace_of(rows) as workspace:
        assert (len(positional_twins(workspace)), len(composition_twins(workspace))) == (positional, 10)
