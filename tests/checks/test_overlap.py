"""A hit and a non-hit for the checks on links and labels."""

import polars as pl
import pytest
from helpers import check, clean_rows, mutate, other_strand, random_dna, task_of

from seqleak import load_reference, run_audit

TEST = 350  # the first test row of clean_rows


def copy_into(rows, count, change=lambda sequence: sequence, start=TEST, step=1):
    for i in range(0, count * step, step):
        rows[start + i].update(sequence=change(rows[i]["sequence"]), label=rows[i]["label"])


def relabel(rows, chosen, label):
    for row in rows[chosen]:
        row["label"] = label


FLAWS = {
    "overlap.exact": (0.2, lambda rng, rows: copy_into(rows, 30, lambda s: other_strand(s).lower().replace("t", "u"))),
    "overlap.near": (0.2, lambda rng, rows: copy_into(rows, 30, lambda s: mutate(rng, s, 1))),
    "overlap.windows": (0.4, lambda rng, rows: copy_into(rows, 60, lambda s: s[70:] + random_dna(rng, 70))),
    "overlap.homology": (0.4, lambda rng, rows: copy_into(rows, 60, lambda s: mutate(rng, s, 8))),
    "overlap.dev": (0.2, lambda rng, rows: copy_into(rows, 10, start=300)),
    "overlap.contained": (0.4, lambda rng, rows: copy_into(rows, 60, lambda s: random_dna(rng, 400) + s)),
    "overlap.lookup": (1, lambda rng, rows: copy_into(rows, 75, lambda s: s[:25] + random_dna(rng, 95), step=2)),
    "overlap.class_bias": (1, lambda rng, rows: copy_into(rows, 75, step=2)),
    "duplicates.test": (0.4, lambda rng, rows: [rows[TEST + 60 + i].update(rows[TEST + i]) for i in range(60)]),
    "labels.conflict": (
        0.2,
        lambda rng, rows: [rows[i + 1].update(sequence=rows[i]["sequence"]) for i in range(0, 100, 2)],
    ),
    "labels.unseen": (0.2, lambda rng, rows: relabel(rows, slice(-30, None), 2)),
}


@pytest.mark.parametrize("name", FLAWS)
@pytest.mark.slow
def test_hit_and_non_hit(rng, name):
    rows = clean_rows(rng)
    clean = check(name, rows)
    assert (clean["status"], clean["value"]) == ("PASS", 0)
    value, plant = FLAWS[name]
    plant(rng, rows)
    found = check(name, rows)
    assert found["status"] == "FAIL"
    if found["unit"] == "correlation":  # of residuals; the planted value is that of the earlier statistic
        found = check(name, rows, rules="v2.0")
    assert found["value"] == pytest.approx(value)


def test_two_copies_pass_and_the_reason_says_why(rng):
    rows = clean_rows(rng)
    copy_into(rows, 2)
    found = check("overlap.exact", rows)
    assert found["status"] == "PASS" and "3 items" in found["reason"]


def test_items_shorter_than_a_kmer_use_a_smaller_k(rng):
    rows = clean_rows(rng, length=20)
    copy_into(rows, 30, lambda s: s[1:] + "A")
    assert check("overlap.near", rows)["value"] == pytest.approx(0.2)


def test_items_too_short_for_anything_warn(rng):
    found = check("overlap.near", clean_rows(rng, 30, 0, 10, length=9))
    assert (found["status"], found["evidence"]["not_assessable"]) == ("WARN", 1)


def test_near_copies_are_found_between_adapters(rng):
    rows, left, right = clean_rows(rng, length=100), random_dna(rng, 60), random_dna(rng, 60)
    copy_into(rows, 30, lambda s: mutate(rng, s, 1))
    rows = [{**row, "sequence": left + row["sequence"] + right} for row in rows]
    assert check("overlap.near", rows)["value"] == pytest.approx(0.2)


@pytest.mark.slow
def test_pairs_are_found_in_any_order_even_through_a_hub(rng):
    hub = random_dna(rng, 80)
    rows = [{"a": hub, "b": row.pop("sequence"), **row} for row in clean_rows(rng)]
    assert check("overlap.pair", rows, {"seq_col": "a,b"})["value"] == 0
    for i in range(30):
        rows[TEST + i].update(a=mutate(rng, rows[i]["b"], 1), b=hub)
    assert check("overlap.pair", rows, {"seq_col": "a,b"})["value"] == pytest.approx(0.2)


def test_chance_cannot_raise_class_bias(rng):
    rows = clean_rows(rng, 20, 0, 20)
    copy_into(rows, 2, start=20, step=2)
    found = check("overlap.class_bias", rows)
    assert found["value"] > 0.3 and found["status"] == "PASS" and "chance" in found["reason"]


def test_unseen_class_only_warns_when_train_has_one_class(rng):
    rows = clean_rows(rng)
    relabel(rows, slice(0, 300), 1)
    assert check("labels.unseen", rows)["status"] == "WARN"


@pytest.mark.parametrize("label", [lambda rng: rng.gauss(0, 1), lambda rng: rng.choice(["a", "a;b", "b;c"])])
@pytest.mark.slow
def test_lookup_for_regression_and_several_labels(rng, label):
    rows = [{**row, "label": label(rng)} for row in clean_rows(rng)]
    assert check("overlap.lookup", rows)["status"] == "PASS"
    copy_into(rows, 150)
    assert check("overlap.lookup", rows)["value"] > 0.95
    assert check("overlap.lookup", rows, rules="v2.0")["value"] == pytest.approx(1)


def test_copies_of_a_reference_in_both_directions(rng):
    rows, other = clean_rows(rng), clean_rows(rng, 100, 0, 50)
    for i in range(15):
        other[i]["sequence"] = mutate(rng, rows[TEST + i]["sequence"], 1)
        other[100 + i]["sequence"] = other_strand(rows[i]["sequence"])
    reference = load_reference("other", pl.DataFrame(other))
    found = run_audit(task_of(rows), references=[reference], checks="reference")[0]["checks"]["reference.copies"]
    assert found["evidence"]["references"]["other"] == pytest.approx(
        {"our_test_in_its_fit": 0.1, "its_test_in_our_fit": 0.3}
    )
    assert (found["status"], found["value"]) == ("FAIL", pytest.approx(0.3))
