import shutil

import numpy as np
import pytest
from helpers import check, clean_rows, held_out_links, mutate, other_strand, random_dna, workspace_of

from seqleak.core.kinds import HOMOLOGY
from seqleak.dna.align import MATCH_SCORE, MISMATCH_SCORE, _ungapped_scores, edit_distances
from seqleak.dna.sequences import Sequences


def with_indels(rng, sequence, count):
    for _ in range(count):
        place = rng.randrange(len(sequence))
        sequence = sequence[:place] + rng.choice(["", sequence[place] + rng.choice("ACGT")]) + sequence[place + 1 :]
    return sequence


def homologs(rows):
    with workspace_of(rows) as workspace:
        return held_out_links(workspace, HOMOLOGY)


@pytest.mark.parametrize(
    ("length", "changes", "indels"), [(41, 2, 0), (101, 10, 1), (300, 40, 0), (300, 15, 12), (6000, 500, 150)]
)
def test_relatives_are_found_on_both_strands(rng, length, changes, indels):
    rows = clean_rows(rng, 60, 0, 60, length)
    for i in range(40):
        relative = with_indels(rng, mutate(rng, rows[i]["sequence"], changes), indels)
        rows[60 + i]["sequence"] = other_strand(relative) if i % 2 else relative
    found = homologs(rows).select("item", "partner", "reverse").rows()
    assert len(found) >= 39 and set(found) <= {(60 + i, i, i % 2 == 1) for i in range(40)}


@pytest.mark.parametrize(
    "distant",
    [lambda rng, s: mutate(rng, s, 130), lambda rng, s: s[:90] + random_dna(rng, 310)],
    ids=["diverged", "short"],
)
def test_a_hit_needs_both_identity_and_cover(rng, distant):
    rows = clean_rows(rng, 50, 0, 50, 400)
    for i in range(50):
        rows[50 + i]["sequence"] = distant(rng, rows[i]["sequence"])
    assert homologs(rows).is_empty()


@pytest.mark.parametrize("shared", ["adapters", "microsatellite"])
def test_boilerplate_earns_no_credit_and_hides_nothing(rng, shared):
    rows = clean_rows(rng, length=70)
    for i in range(20):
        rows[350 + i]["sequence"] = mutate(rng, rows[i]["sequence"], 5)
    left, right = (random_dna(rng, 40), random_dna(rng, 40)) if shared == "adapters" else ("CA" * 40, "")
    found = set(homologs([{**row, "sequence": left + row["sequence"] + right} for row in rows])["item"])
    assert len(found) >= 19 and found <= set(range(350, 370))


def test_a_large_diverged_family_is_found(rng):
    ancestor = random_dna(rng, 200)
    assert len(homologs([{**row, "sequence": mutate(rng, ancestor, 16)} for row in clean_rows(rng)])) == 150


def test_n_matches_nothing():
    assert edit_distances(Sequences.from_text(["ACNN", "ACGT"]), Sequences.from_text(["ACNN", "AGT"]), 4).tolist() == [
        2,
        1,
    ]


def test_ungapped_scores_equal_brute_force():
    draw = np.random.default_rng(0)
    pairs = Sequences.from_text(["A" * length for length in draw.integers(1, 40, 60)])
    equal = draw.random(len(pairs.raw)) < 0.75
    gains = np.split(np.where(equal, MATCH_SCORE, MISMATCH_SCORE), pairs.starts[1:])
    best = [max(g[i:j].sum() for i in range(len(g)) for j in range(i, len(g) + 1)) for g in gains]
    assert _ungapped_scores(equal, np.zeros_like(equal), pairs).clip(0).tolist() == best


@pytest.mark.parametrize(("method", "program"), [("blast", "blastn"), ("mmseqs", "mmseqs")])
def test_outside_programs_take_a_sample(rng, method, program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    rows = clean_rows(rng, 40, 0, 40, 200)
    for i in range(40):
        rows[40 + i]["sequence"] = mutate(rng, rows[i]["sequence"], 10)
    found = check("overlap.homology", rows, homology=method, homology_max_test=25)
    assert (found["n"], found["value"], found["evidence"]["method"]) == (25, 1, method)
