"""How a rule's score becomes a status."""

import pytest
from helpers import check, clean_rows, force, random_dna, task_of, workspace_of
from pytest import approx

from seqleak.audit import run_audit
from seqleak.checks import all_checks
from seqleak.core.findings import Skip

RULE_CHECKS = "shortcut,construction.unmatched_site,construction.library,construction.permuted"


def longer(rows, chosen):
    return [{**row, "sequence": row["sequence"] + "A" * bool(chosen(i, row))} for i, row in enumerate(rows)]


def findings(rows, **options):
    checks = run_audit(task_of(rows), checks=RULE_CHECKS, **options)[0]["checks"]
    return {name: {**entry, "seconds": 0} for name, entry in checks.items() if entry["status"] != "SKIP"}


def test_a_level_counts_only_when_cross_validation_reaches_it(rng):
    rows = longer(clean_rows(rng), lambda i, row: row["label"] and (row["split"] == "test" or i < 16))
    assert check("shortcut.length", rows)["status"] == "FAIL"  # from v3.0, a rule that holds within test counts too
    found = check("shortcut.length", rows, rules="v2.0")
    assert (found["status"], found["value"]) == ("WARN", 1)
    assert "stays lower on train" in found["reason"]


@pytest.mark.parametrize(("rules", "status"), [("v2.0", "PASS"), ("v1.2.1", "FAIL")])
def test_the_chance_guard_belongs_to_v2(rng, rules, status):
    found = check("shortcut.length", longer(clean_rows(rng, test=8), lambda i, row: row["label"]), rules=rules)
    assert (found["status"], found["value"]) == (status, 1)
    assert ("p = 0.014" in found["reason"]) == (status == "PASS")


def rare_positives(rng, length=30):
    return [{**row, "label": int(i % 50 == 0)} for i, row in enumerate(clean_rows(rng, 3000, 0, 2000, length))]


def test_a_rare_class_is_judged_by_auroc_too(rng):
    found = check("shortcut.length", longer(rare_positives(rng), lambda i, row: row["label"] or i % 3 == 0))
    assert (found["status"], found["evidence"]["status_from"]) == ("FAIL", "auroc")
    assert found["value"] < 0.3


@pytest.mark.parametrize(("missing", "status"), [(0, "FAIL"), (0.15, "WARN")])
def test_the_auroc_of_a_motif_fails_only_with_an_unmatched_site(rng, missing, status):
    rows = rare_positives(rng)
    for row in rows:
        if row["label"] and rng.random() >= missing:
            row["sequence"] = "GT" + row["sequence"][2:]
    found = check("shortcut.position_motif", rows)
    assert (found["status"], found["evidence"]["status_from"]) == (status, "auroc")
    assert found["evidence"]["test_auroc"] >= 0.85


@pytest.mark.parametrize(
    ("metric", "published", "status"),
    [("mcc", 0.4, "FAIL"), ("mcc", 0.9, "WARN"), ("acc", 0.58, "FAIL"), ("acc", 0.7, "WARN"), ("acc", 0.4, "WARN")],
)
def test_a_warning_fails_close_to_the_published_score(rng, metric, published, status):
    rows = longer(clean_rows(rng, 400, 0, 400, 30), lambda i, row: i % 20 == 1)
    assert check("shortcut.length", rows, metric=metric, published_best=published)["status"] == status


def test_regression_is_judged_by_rank_correlation_in_v2(rng):
    rows = [{**row, "sequence": random_dna(rng, rng.randrange(50, 150))} for row in clean_rows(rng)]
    rows = [{**row, "label": 0.9 ** len(row["sequence"])} for row in rows]
    found = findings(rows)
    assert (found["shortcut.length"]["status"], found["shortcut.length"]["value"]) == ("FAIL", approx(1))
    assert found["shortcut.composition"]["status"] == "PASS"
    assert "shortcut.kmer" not in found
    older = run_audit(task_of(rows), checks="shortcut", rules="v1.2.1")[0]["checks"]
    assert older["shortcut.length"]["status"] == "SKIP"


@pytest.mark.parametrize("label", [None, -1, 1])
def test_test_labels_that_cannot_score_a_rule_skip_it(rng, label):
    rows = [{**row, "label": label} if row["split"] == "test" else row for row in clean_rows(rng)]
    with workspace_of(rows) as workspace, pytest.raises(Skip, match="labels"):
        all_checks()["shortcut.length"].run(workspace, all_checks()["shortcut.length"].thresholds)


@pytest.mark.slow
def test_thousands_of_classes(rng):
    rows = [{**row, "label": f"species {row['label']}"} for row in clean_rows(rng, 4000, 0, 1000, 30, classes=2000)]
    assert {entry["status"] for entry in findings(rows).values()} == {"PASS"}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    "labels", [["0", "1"], ["0", "1", "2"], ["a", "a;b", "b", None], [f"{i}.5" for i in range(99)]]
)
@pytest.mark.slow
def test_tiny_and_messy_tasks_get_an_answer(rng, labels):
    for _ in range(8):
        rows = clean_rows(rng, rng.choice([0, 2, 3, 15]), 0, rng.choice([2, 5, 15]))
        texts = [random_dna(rng, rng.choice([1, 2, 25])) for _ in range(rng.choice([1, 3, 20]))] + ["", "NNnn"]
        rows = [{**row, "sequence": rng.choice(texts), "label": rng.choice(labels)} for row in rows]
        rows[0]["sequence"] = "ACGT"
        for name, entry in findings(rows).items():
            assert entry["status"] == "PASS" or name == "shortcut.lowinfo"


@pytest.mark.parametrize("label", [lambda rng, i: i % 7 == 0, lambda rng, i: i % 3, lambda rng, i: rng.random()])
@pytest.mark.slow
def test_results_do_not_depend_on_order_threads_or_batches(rng, monkeypatch, label):
    monkeypatch.setattr("seqleak.rules.one_feature.SAMPLE", 200)
    monkeypatch.setattr("seqleak.rules.sites._SAMPLE_ITEMS", 200)
    backbones = [random_dna(rng, 30) for _ in range(2)]
    rows = [
        {**row, "id": f"item{i}", "sequence": rng.choice(backbones) + row["sequence"], "label": label(rng, i)}
        for i, row in enumerate(clean_rows(rng, length=60))
    ]
    first = findings(rows, threads=1)
    force(monkeypatch, BATCH_BASES=5000)
    assert findings(rng.sample(rows, len(rows)), threads=2) == first


def test_a_correlation_within_few_test_items_gets_past_the_guard(rng):
    rows = [
        {**row, "sequence": row["sequence"] + "N" * (i % 30), "label": i % 30 + rng.random()}
        for i, row in enumerate(clean_rows(rng, 0, 0, 90))
    ]
    assert check("shortcut.ambiguous", rows)["status"] == "FAIL"
