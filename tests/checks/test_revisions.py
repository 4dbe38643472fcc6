"""What rule set v3.0 judges otherwise than v2.0, outside the overlap checks."""

import random

import pytest
from helpers import check, clean_rows, force, other_strand, random_dna, task_of

from seqleak import run_audit

TEST = 350


def statuses(name, rows, **options):
    return tuple(check(name, rows, rules=rules, **options)["status"] for rules in ("v2.0", "v3.0"))


@pytest.mark.parametrize(
    "label",
    [
        lambda rng, i: i % 2,
        lambda rng, i: i % 4,
        lambda rng, i: ["a;b", "a"][i % 2],
        lambda rng, i: i % 2 + rng.random(),
    ],
    ids=["two classes", "four classes", "multi-label", "regression"],
)
def test_a_shortcut_that_holds_only_within_test(label):
    rng = random.Random(0)
    rows = [row | {"label": label(rng, i)} for i, row in enumerate(clean_rows(rng))]
    for row in rows[TEST + 1 :: 2]:
        row["sequence"] += "ACGT"
    assert statuses("shortcut.length", rows) == ("PASS", "FAIL")


def test_a_rule_from_within_test_is_not_the_best_rule():
    rng = random.Random(1)
    rows = clean_rows(rng)
    for i, row in enumerate(rows):
        row["sequence"] += "N" * (5 * row["label"] if i >= TEST else rng.randrange(2))
    report = run_audit(task_of(rows), checks="shortcut.ambiguous")[0]
    found = report["checks"]["shortcut.ambiguous"]
    assert (found["value"], found["evidence"]["within_test"]) == (1, True)
    assert report["best_rule"]["value"] == found["evidence"]["value_from_train"]


def test_copies_within_test_teach_no_rule():
    rng = random.Random(2)
    rows = [
        row | {"sequence": random_dna(rng, rng.randrange(50, 500))} for row in clean_rows(rng, 300, 0, 40, classes=4)
    ]
    assert check("shortcut.length", rows + rows[300:] * 9)["status"] == "PASS"


@pytest.mark.parametrize(("emptied", "split", "share"), [(slice(30), "train", 0.1), (slice(300, 310), "dev", 0.2)])
def test_windows_of_n_outside_test(emptied, split, share):
    rows = clean_rows(random.Random(3))
    for row in rows[emptied] + rows[-1:]:
        row["sequence"] = "N" * 120
    assert statuses("shortcut.lowinfo", rows) == ("PASS", "FAIL")
    found = check("shortcut.lowinfo", rows)
    assert found["value"] == share and f"{split} items" in found["reason"]
    assert found["evidence"]["by_split"] == pytest.approx({split: share, "test": 1 / 150})


@pytest.mark.slow
def test_both_strands_on_purpose_only_warn():
    rows = clean_rows(random.Random(4))
    rows += [row | {"sequence": other_strand(row["sequence"])} for row in rows]
    verdict = run_audit(task_of(rows), homology="off")[0]["verdict"]
    assert (verdict["fail"], verdict["warn"]) == ([], ["duplicates.test"])
    assert check("duplicates.test", rows, rules="v2.0")["status"] == "FAIL"
    assert check("duplicates.test", rows * 2)["status"] == "FAIL"


def test_the_case_of_the_genome_is_not_the_task_s(tmp_path):
    rng, genome = random.Random(5), tmp_path / "genome.fa"
    genome.write_text(">c\n" + "".join(random_dna(rng, 50).lower() + random_dna(rng, 50) for _ in range(100)))
    rows = [
        {"chrom": "c", "start": 50 * i, "end": 50 * i + 50, "label": i % 2, "split": "test" if i > 140 else "train"}
        for i in range(200)
    ]
    task, names = task_of(rows, genome=[str(genome)]), "shortcut.case,shortcut.length"
    entries = (run_audit(task, checks=names, rules=rules)[0]["checks"]["shortcut.case"] for rules in ("v2.0", "v3.0"))
    assert [entry["status"] for entry in entries] == ["FAIL", "SKIP"]


@pytest.mark.parametrize(("same", "opposite", "expected"), [(60, 0, ("WARN", "PASS")), (3, 19, ("FAIL", "WARN"))])
def test_twins_that_share_their_label_do_not_count(same, opposite, expected):
    rng = random.Random(6)
    rows = clean_rows(rng, 300, 0, 400)
    for i in range(same + opposite):
        label = rows[i]["label"] if i < same else 1 - rows[i]["label"]
        rows[300 + i].update(sequence=rows[i]["sequence"][:60] + random_dna(rng, 60), label=label)
    assert statuses("construction.segment", rows) == expected


def test_a_rare_class_is_not_lost_from_the_samples_of_test(monkeypatch):
    force(monkeypatch, SAMPLE_BESIDE_TRAIN=40)
    rng = random.Random(7)
    rows = [row | {"label": int(i % 40 == 0)} for i, row in enumerate(clean_rows(rng, 200, 0, 600, 40))]
    for row in rows[200::40]:
        row["sequence"] += "ACGT"
    assert check("shortcut.length", rows)["value"] == 1
