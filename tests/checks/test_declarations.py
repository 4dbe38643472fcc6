"""What checks declare: thresholds and their ranges, criteria, links, and revisions by later rule sets."""

import ast
import json
import re
from dataclasses import asdict, fields, replace

import numpy as np
import pytest
from helpers import ROOT, task_of

from seqleak import checks, run_audit
from seqleak.checks import all_checks, link_criteria, linked_kinds, resolve_thresholds, rule_set
from seqleak.core import settings
from seqleak.core.errors import InputError
from seqleak.core.findings import Finding, grade
from seqleak.core.kinds import Criteria
from seqleak.core.settings import Settings
from seqleak.core.thresholds import COUNT, LEVELS, LINK_CRITERION, MCC, Threshold

EVERY = [(check, name, given) for check in all_checks().values() for name, given in check.declarations.items()]


def resolved(check, **changes):
    return resolve_thresholds(Settings.of(thresholds={check: changes}))


def test_every_threshold_takes_its_range_and_nothing_beyond():
    assert len(EVERY) > 100
    for check, name, threshold in EVERY:
        unit = threshold.unit
        assert name in LEVELS or isinstance(check.declared[name], Threshold)
        for value in (threshold.default, unit.least, float(unit.most)):
            assert resolved(check.id, **{name: value})[check.id][name] == value
        fractions = [unit.least + 0.5] if unit.whole else []
        for value in (unit.least - 1, unit.most + 1, float("nan"), float("inf"), *fractions):
            with pytest.raises(InputError, match=re.escape(unit.range)) as refusal:
                resolved(check.id, **{name: value})
            assert f"{name} of {check.id}" in str(refusal.value) and f"not {value}" in str(refusal.value)
        for value in ("0.5", True, [1], *([] if name in LEVELS else [None])):
            with pytest.raises(InputError, match="not a number"):
                resolved(check.id, **{name: value})


@pytest.mark.parametrize(
    ("check", "changes", "message"),
    [
        ("overlap.near", {"near": 80}, "a share from 0 to 1, not 80. For 80%, write 0.8."),
        ("overlap.homology", {"homolog_id": 0.8}, "to 100, not 0.8. For 80%, write 80."),
        ("overlap.homology", {"near_id": 1}, "For 100%, write 100."),
        ("overlap.exact", {"min_items": 0.05}, "a whole number"),
        ("overlap.exact", {"fail": 5}, "null for never"),
        ("position.distance", {"warn": 0.8, "fail": 0.7}, "warn at 0.8, above its fail level of 0.7"),
    ],
)
def test_a_refusal_says_what_to_write(check, changes, message):
    with pytest.raises(InputError, match=re.escape(message)):
        resolved(check, **changes)


@pytest.mark.parametrize(
    "changes", [{"fail": 0}, {"warn": 0.9}, {"warn": 0.2, "fail": 0.2}, {"warn": 0.9, "fail": None}, {"homolog_id": 0}]
)
def test_sensible_changes_are_taken(changes):
    assert changes.items() <= resolved("overlap.homology", **changes)["overlap.homology"].items()


def test_counts_become_integers_and_a_report_s_thresholds_can_be_given_back():
    defaults = resolve_thresholds(Settings())
    assert resolve_thresholds(Settings.of(thresholds=json.loads(json.dumps(defaults)))) == defaults
    assert all(
        type(resolved("overlap.exact", min_items=n)["overlap.exact"]["min_items"]) is int for n in (4.0, np.int8(4))
    )


def test_each_criterion_of_the_tables_has_one_defining_check():
    defined = [name for _, name, threshold in EVERY if threshold.criterion is LINK_CRITERION]
    assert sorted(defined) == sorted(field.name for field in fields(Criteria))
    assert link_criteria(resolve_thresholds(Settings())) == Criteria()
    assert link_criteria(resolved("overlap.near", near=0.9)) == Criteria(near=0.9)
    for other in ("overlap.pair", "reference.copies"):
        assert link_criteria(resolved(other, near=0.9)) == Criteria()


def test_a_threshold_changes_the_criteria_of_its_own_check_only():
    for changed, name, threshold in EVERY:
        thresholds = resolved(changed.id, **{name: threshold.unit.most})
        for check in all_checks().values():
            own = {name: threshold.unit.most} if check.id == changed.id and threshold.criterion else {}
            assert asdict(check.criteria(thresholds[check.id])) == asdict(Criteria()) | own


@pytest.mark.parametrize(
    ("selected", "kinds"),
    [
        ("overlap.exact shortcut.kmer reference.copies labels.conflict", "exact"),
        ("baseline.lookup", "exact near coords window contained"),
        ("construction.synthetic_negatives overlap.homology", "exact homology twin"),
    ],
)
def test_the_selected_checks_decide_the_links(selected, kinds):
    assert [kind.name for kind in linked_kinds(all_checks()[name] for name in selected.split())] == kinds.split()


@pytest.fixture
def later_rules(monkeypatch):
    """Two made-up rule sets. The first gives overlap.exact another statistic, unit and thresholds."""

    def measure(workspace, levels):
        return Finding(grade(0.25, levels), "Made up.", "made-up MCC", 0.25, n=levels["least"])

    revision = {"unit": MCC, "declared": {"warn": 0.2, "fail": 0.6, "least": COUNT(7)}, "measure": measure}
    revised = [
        replace(check, revisions={"v98": revision}) if check.id == "overlap.exact" else check
        for check in checks._as_first_released()
    ]
    names = (*settings.RULE_SETS, "v98", "v99")
    monkeypatch.setattr(checks, "_as_first_released", lambda: revised)
    monkeypatch.setattr(checks, "RULE_SETS", names)
    monkeypatch.setattr(settings, "RULE_SETS", names)
    monkeypatch.setitem(settings.CHOICES, "rules", names)
    all_checks.cache_clear()
    yield
    all_checks.cache_clear()


def test_a_later_rule_set_can_change_a_check_s_levels_and_statistic(later_rules):
    assert rule_set("v2.0")["overlap.exact"].thresholds == {"warn": 0.005, "fail": 0.05, "min_items": 3}
    assert rule_set("v99")["overlap.exact"].thresholds == {"warn": 0.2, "fail": 0.6, "least": 7}
    rows = [{"sequence": "ACGTTGCAAC" * 4, "label": i % 2, "split": "test" if i < 4 else "train"} for i in range(8)]

    def entry(rules, **changes):
        options = {"rules": rules, "checks": "overlap.exact", "thresholds": {"overlap.exact": changes}}
        found = run_audit(task_of(rows), **options)[0]["checks"]["overlap.exact"]
        return found["status"], found["value"], found["n"]

    assert entry("v2.0") == ("FAIL", 1, 4)
    assert entry("v98") == ("WARN", 0.25, 7)
    assert entry("v99", least=9, fail=0.25) == ("FAIL", 0.25, 9)
    with pytest.raises(InputError, match="least"):
        entry("v2.0", least=9)


def strings_in_code(path):
    """All but docstrings."""
    nodes = list(ast.walk(ast.parse(path.read_text())))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = (node for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
    return [node.value for node in constants if isinstance(node.value, str)]


@pytest.mark.slow
def test_no_code_names_a_check():
    """Sentences may mention one. A string that is an id, or the start of one, is a reference in code."""
    named = [
        (str(path.relative_to(ROOT)), text)
        for path in (ROOT / "seqleak").rglob("*.py")
        for text in strings_in_code(path)
        if "." in text and any(name.startswith(text.partition(":")[0] or " ") for name in all_checks())
    ]
    assert named == []
