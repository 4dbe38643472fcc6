"""Findings become causes and grades."""

import random

import polars as pl
import pytest
from helpers import clean_rows, task_of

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
    statuses = {"overlap.exact": WARN, "overlap.distant": FAIL, "overlap.near": FAIL, "overlap.homology": FAIL}
    (cause,) = judged(statuses)["causes"]
    assert cause["title"] == f"{causes.RELATIVES.title}: near copies, homologs, distant relatives"
    (cause,) = judged(statuses | {"shortcut.degree": FAIL})["causes"]
    assert cause["title"] == f"{causes.RELATIVES.title}: one sequence of a pair, near copies, homologs"


@pytest.mark.parametrize(
    ("words", "found"), [(0.5, {"fixed_motif": 0.6}), (0.7, {"composition": 0.7, "fixed_motif": 0.6})]
)
def test_a_motif_is_not_credited_with_a_higher_score_of_composition(words, found):
    names = ("shortcut.position_motif", "shortcut.kmer")
    best_rule = {"all": dict(zip(names, (0.6, words), strict=True)), "chance": 0}
    result = judged(dict.fromkeys(names, WARN), best_rule, **{name: {"rules": (Rule(name, None),)} for name in names})
    assert [(cause["id"], cause["worth"]) for cause in result["causes"]] == list(found.items())


def test_a_cause_has_the_worth_of_test_before_that_of_dev():
    extras = {"overlap.contained": {"worth": 0.05}, "overlap.dev": {"worth": 0.07}}
    assert judged(dict.fromkeys(extras, WARN), **extras)["causes"][0]["worth"] == 0.05
    assert judged({"overlap.dev": WARN}, **extras)["causes"][0]["worth"] == 0.07


def test_of_causes_without_a_worth_the_deeper_comes_first():
    result = judged({"duplicates.test": WARN, "construction.unmatched_site": WARN})
    assert [cause["id"] for cause in result["causes"]] == ["unmatched_site", "duplicates"]


def test_grades_follow_their_own_checks():
    statuses = {name: SKIP for name, check in all_checks().items() if check.grade == "labels"}
    grades = judged(statuses | {"overlap.near": FAIL, "shortcut.kmer": WARN})["grades"]
    assert grades == {"overlap": FAIL, "construction": PASS, "shortcuts": WARN, "labels": SKIP}


def test_a_task_without_a_search_has_not_passed_for_overlap():
    unsearched = {name: SKIP for name, check in all_checks().items() if check.leak}
    assert judged(unsearched)["grades"]["overlap"] == SKIP
    assert judged(unsearched | {"duplicates.test": WARN})["grades"]["overlap"] == WARN


def test_a_task_without_labels_has_not_passed_for_shortcuts(rng):
    rows = [{"sequence": row["sequence"], "split": row["split"]} for row in clean_rows(rng, 30, 0, 20)]
    report, _ = run_audit(task_of(rows), checks="shortcut,shift")
    assert (report["checks"]["shortcut.lowinfo"]["status"], report["verdict"]["grades"]["shortcuts"]) == (PASS, SKIP)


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
