"""Findings become causes and grades."""

import random

import polars as pl
import pytest

from seqleak import load_task, run_audit
from seqleak.audit.verdict import verdict
from seqleak.checks import all_checks
from seqleak.core import causes
from seqleak.core.findings import FAIL, PASS, SKIP, WARN, Finding, Rule


def judged(statuses, best_rule=None, **extras):
    checks = all_checks()
    findings = {name: Finding(statuses.get(name, PASS), "", **extras.get(name, {})) for name in checks}
    return verdict(checks, findings, best_rule)


def grouping(result):
    return [(cause["id"], cause["status"], sorted(cause["checks"])) for cause in result["causes"]]


@pytest.mark.parametrize("seed", range(30))
def test_every_raised_check_is_in_exactly_one_cause(seed):
    rng = random.Random(seed)
    statuses = {name: rng.choice([PASS, SKIP, WARN, FAIL]) for name in all_checks()}
    result = judged(statuses)
    listed = [name for cause in result["causes"] for name in cause["checks"]]
    assert sorted(listed) == sorted(name for name, status in statuses.items() if status in (WARN, FAIL))
    order = [cause["status"] for cause in result["causes"]]
    assert order == sorted(order)
    for cause in result["causes"]:
        assert cause["status"] == min(statuses[name] for name in cause["checks"])


def test_a_cause_takes_its_symptoms():
    statuses = {"construction.shuffle": FAIL, "shortcut.kmer": WARN, "overlap.near": FAIL, "shortcut.length": WARN}
    assert grouping(judged(statuses, **{"overlap.near": {"cause": causes.OPPOSITES}})) == [
        ("made_negatives", FAIL, ["construction.shuffle", "overlap.near", "shortcut.kmer"]),
        ("length", WARN, ["shortcut.length"]),
    ]


def test_a_mild_cause_does_not_explain_a_grave_symptom():
    assert grouping(judged({"construction.unmatched_site": WARN, "shortcut.position_motif": FAIL})) == [
        ("fixed_motif", FAIL, ["shortcut.position_motif"]),
        ("unmatched_site", WARN, ["construction.unmatched_site"]),
    ]


@pytest.mark.parametrize(("overlap", "first"), [(0.1, "length"), (0.4, "relatives")])
def test_causes_are_ordered_by_what_they_give_away(overlap, first):
    extras = {"overlap.exact": {"worth": overlap}, "shortcut.length": {"rules": (Rule("by length", None),)}}
    best_rule = {"all": {"by length": 0.8}, "chance": 0.5}
    result = judged({"overlap.exact": FAIL, "shortcut.length": FAIL, "duplicates.test": FAIL}, best_rule, **extras)
    assert (result["causes"][0]["id"], result["causes"][2]["id"]) == (first, "duplicates")
    assert result["causes"][0]["worth"] == pytest.approx(max(overlap, 0.3))


def test_relatives_rank_by_their_share_of_what_the_smooth_model_leaves():
    findings = {
        "overlap.exact": Finding(FAIL, "", worth=0.2),
        "shortcut.length": Finding(FAIL, "", rules=(Rule("r", None),)),
    }
    for smooth, first in ((0, "length"), (0.7, "relatives")):
        assert verdict(all_checks(), findings, {"all": {"r": 0.4}, "chance": 0}, smooth)["causes"][0]["id"] == first


def test_a_title_names_what_failed():
    (cause,) = judged({"overlap.exact": WARN, "overlap.near": FAIL, "overlap.homology": FAIL})["causes"]
    assert cause["title"] == f"{causes.RELATIVES.title}: homologs, near copies"


def test_grades_follow_their_own_checks():
    statuses = {name: SKIP for name, check in all_checks().items() if check.grade == "labels"}
    grades = judged(statuses | {"overlap.near": FAIL, "shortcut.kmer": WARN})["grades"]
    assert grades == {"overlap": FAIL, "construction": PASS, "shortcuts": WARN, "labels": SKIP}


def test_a_task_without_a_search_has_not_passed_for_overlap():
    unsearched = {name: SKIP for name, check in all_checks().items() if check.leak}
    assert judged(unsearched)["grades"]["overlap"] == SKIP
    assert judged(unsearched | {"duplicates.test": WARN})["grades"]["overlap"] == WARN


def test_every_check_that_can_raise_the_verdict_has_a_grade():
    assert all(check.grade in causes.GRADES for check in all_checks().values() if "warn" in check.thresholds)


@pytest.mark.parametrize(("variants", "cause"), [(True, "one_construct"), (False, "relatives")])
@pytest.mark.slow
def test_variants_of_one_construct_are_told_from_tiles(variants, cause):
    rng = random.Random(0)
    gene = "".join(rng.choices("ACGT", k=800))
    changed = [gene[:i] + base + gene[i + 1 : 200] for i in range(200) for base in "ACGT" if base != gene[i]]
    sequences = changed if variants else [gene[i : i + 200] for i in range(600)]
    splits = rng.choices(["train", "test"], [4, 1], k=600)
    frame = pl.DataFrame({"sequence": sequences, "label": [rng.random() for _ in sequences], "split": splits})
    report, _ = run_audit(load_task(frame), checks="overlap")
    assert report["verdict"]["causes"][0]["id"] == cause
