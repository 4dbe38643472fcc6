"""labels.flipped."""

import random

import pytest
from helpers import check, random_dna


def with_gc(rng, gc, length=100):
    return "".join(rng.choices("ACGT", (1 - gc, gc, gc, 1 - gc), k=length))


def task(make, label, test_label, kinds=2):
    """Items of several kinds, which train and test label each in their own way."""
    rng = random.Random(0)
    parts = [("train", label)] * 480 + [("test", test_label)] * 240
    return [
        {"sequence": make(rng, i % kinds), "label": name(i % kinds), "split": split}
        for i, (split, name) in enumerate(parts)
    ]


def by_gc(rng, kind):
    return with_gc(rng, 0.3 + 0.12 * kind)


SIGNALS = {
    "composition": by_gc,
    "length": lambda rng, kind: random_dna(rng, rng.randrange(80, 120) + 20 * kind),
    "words": lambda rng, kind: "".join(rng.choice([["AAGC", "GCAA"][kind], random_dna(rng, 9)]) for _ in range(12)),
    "one base": lambda rng, kind: random_dna(rng, 50) + "AT"[kind] + random_dna(rng, 49),
}


@pytest.mark.parametrize("signal", SIGNALS)
def test_two_classes_numbered_the_other_way(signal):
    assert check("labels.flipped", task(SIGNALS[signal], int, int))["status"] == "PASS"
    found = check("labels.flipped", task(SIGNALS[signal], int, lambda kind: 1 - kind))
    assert found["status"] == "FAIL" and found["ci"][0] <= found["value"] <= found["ci"][1]


@pytest.mark.parametrize(
    ("label", "test_label"),
    [
        (int, [0, 1, 3, 2].__getitem__),
        (int, [1, 2, 3, 0].__getitem__),
        (["a;x", "a", "x", "b"].__getitem__, ["b;x", "b", "a;x", "a"].__getitem__),
        (lambda kind: kind + random.random(), lambda kind: 100 - kind - random.random()),
    ],
    ids=["two of four swapped", "all moved on", "multi-label", "regression"],
)
def test_other_kinds_of_label(label, test_label):
    random.seed(0)
    assert check("labels.flipped", task(by_gc, label, label, 4))["status"] == "PASS"
    assert check("labels.flipped", task(by_gc, label, test_label, 4))["status"] == "FAIL"


def test_the_swapped_classes_are_named():
    found = check("labels.flipped", task(by_gc, "abcd".__getitem__, "adcb".__getitem__, 4))
    assert sorted(found["evidence"]["classes"]) == ["b", "d"]


def test_a_weaker_rule_that_turns_round_only_warns():
    rng, rows = random.Random(1), task(SIGNALS["one base"], int, int)
    for row in rows:
        row["sequence"] += random_dna(rng, rng.randrange(30) + 10 * (row["label"] != (row["split"] == "test")))
    found = check("labels.flipped", rows)
    assert (found["status"], found["evidence"]["rule"]) == ("WARN", "length") and "better rule" in found["reason"]


def test_a_rule_that_train_does_not_support_says_nothing():
    rng, rows = random.Random(2), task(lambda rng, kind: with_gc(rng, 0.5), int, int)
    for direction in (0, 1):
        for row in rows[480:]:
            row["sequence"] = by_gc(rng, row["label"] ^ direction)
        assert check("labels.flipped", rows)["status"] == "PASS"
