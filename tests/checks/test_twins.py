import pytest
from helpers import clean_rows, random_dna, task_of

from seqleak import run_audit

CHECKS = "construction.shuffle,construction.segment,construction.synthetic_negatives"


def shuffled_pair(rng):
    pieces = ["A" + random_dna(rng, rng.randrange(8, 16)) for _ in range(10)]
    return "".join(pieces) + "A", "".join(reversed(pieces)) + "A"


def patched_pair(rng):
    kept = random_dna(rng, 60)
    return kept + random_dna(rng, 60), kept + random_dna(rng, 60)


def audit_of(rng, make, labels, crossing=True):
    rows = clean_rows(rng, 200, 0, 100)
    for i in range(0, 300, 2):
        for row, sequence, label in zip(rows[i : i + 2], make(rng), labels(i // 2), strict=True):
            row.update(sequence=sequence, label=label)
    if crossing:
        for row, split in zip(rows, rng.sample([row["split"] for row in rows], 300), strict=True):
            row["split"] = split
    return run_audit(task_of(rows), checks=CHECKS)[0]


@pytest.mark.parametrize(
    ("name", "make"), [("construction.shuffle", shuffled_pair), ("construction.segment", patched_pair)]
)
@pytest.mark.parametrize(
    ("labels", "crossing", "statuses"),
    [
        (lambda i: (0, 1), True, ("FAIL", "FAIL")),
        (lambda i: (0, 1), False, ("WARN", "FAIL")),
        (lambda i: (i % 2, i % 2), True, ("PASS", "PASS")),
        (lambda i: (i % 2, i // 2 % 2), True, ("PASS", "PASS")),
    ],
    ids=["flipped", "flipped within splits", "copied", "unrelated"],
)
def test_status_follows_the_labels_of_twins(rng, name, make, labels, crossing, statuses):
    checks = audit_of(rng, make, labels, crossing)["checks"]
    assert (checks[name]["status"], checks["construction.synthetic_negatives"]["status"]) == statuses


def test_the_twin_rule_is_a_candidate_for_best_rule(rng):
    best = audit_of(rng, shuffled_pair, lambda i: (0, 1))["best_rule"]
    assert best["family"] == "twin:construction.shuffle" and best["value"] > 0.5


def test_short_adapters_make_no_twins(rng):
    left, right = random_dna(rng, 17), random_dna(rng, 13)
    rows = [{**row, "sequence": left + row["sequence"] + right} for row in clean_rows(rng, 2000, 0, 500, length=60)]
    assert run_audit(task_of(rows), checks=CHECKS)[0]["checks"]["construction.segment"]["value"] < 0.005
