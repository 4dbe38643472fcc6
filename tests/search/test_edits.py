"""--min-edits and --unseen, against brute force."""

import pytest
from helpers import mutate, other_strand, partition, random_dna, task_of, with_indels
from rapidfuzz.distance import Levenshtein

import seqleak
from seqleak.core.errors import InputError
from seqleak.search import edits


def library(rng, length):
    construct = random_dna(rng, length)
    variants = [with_indels(rng, mutate(rng, construct, rng.randrange(1, 6)), rng.randrange(2)) for _ in range(60)]
    variants += [with_indels(rng, mutate(rng, one, rng.randrange(3)), rng.randrange(3)) for one in variants * 2]
    turned = [other_strand(variant) if rng.random() < 0.2 else variant for variant in variants]
    return [{"sequence": one, "label": rng.randrange(2), "split": rng.choice(["train", "test"])} for one in turned]


def close_pairs(rows, least):
    texts = [row["sequence"] for row in rows]
    return [
        (i, j)
        for i, one in enumerate(texts)
        for strand in (one, other_strand(one))
        for j, other in enumerate(texts)
        if i != j and Levenshtein.distance(strand, other) < least
    ]


@pytest.mark.parametrize(("length", "least", "carriers"), [(200, 4, 256), (150, 3, 0), (60, 2, 0), (14, 4, 256)])
def test_exactly_the_items_within_the_edits_are_linked(rng, monkeypatch, length, least, carriers):
    monkeypatch.setattr(edits, "FEW_CARRIERS", carriers)
    monkeypatch.setattr(edits, "_TILE", 2048)
    rows = library(rng, length)
    pairs = close_pairs(rows, least)
    report, items = seqleak.run_audit(task_of(rows), min_edits=least, checks="overlap")
    leaked = {i for i, j in pairs if (rows[i]["split"], rows[j]["split"]) == ("test", "train")}
    assert report["checks"]["overlap.near"]["evidence"]["count"] == len(leaked) > 0
    assert report["checks"]["overlap.homology"]["status"] == "SKIP"
    families = partition(len(rows), pairs)
    assert len(set(zip(families, items["group"], strict=True))) == len(set(families)) == items["group"].n_unique()


@pytest.mark.slow
def test_unseen_counts_one_column_and_whole_pairs(rng):
    rows = [
        {
            "rna": random_dna(rng, 60),
            "site": random_dna(rng, 90),
            "label": i % 2,
            "split": "train" if i < 99 else "test",
        }
        for i in range(150)
    ]
    for i in range(10):
        rows[100 + i]["rna"] = mutate(rng, rows[i]["rna"], 1)
    for i in range(7, 30):
        rows[100 + i]["site"] = rows[i]["site"]
    for unseen, linked in [("rna", range(10)), ("SITE", range(7, 30)), ("both", range(30))]:
        report, items = seqleak.run_audit(task_of(rows), unseen=unseen, checks="overlap.near,overlap.pair")
        assert items["containment"].gt(0.3).arg_true().to_list() == [100 + i for i in linked]
        assert report["checks"]["overlap.pair"]["examples"]
    with pytest.raises(InputError, match=r"rna.*site.*not 'label'"):
        seqleak.run_audit(task_of(rows), unseen="label")
