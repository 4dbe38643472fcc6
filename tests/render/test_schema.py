"""A report has the shape that its types give, says its units, and is drawn alike after an upgrade."""

import json
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

import pytest
from helpers import ROOT, clean_rows, task_of

from seqleak import run_audit
from seqleak.report.render.card import html_card
from seqleak.report.render.markdown import dataset_card, markdown_report
from seqleak.report.render.results import Result
from seqleak.report.schema import Bars, Histogram, Report
from seqleak.report.stored import read_report

ADDED = ("unit", "threshold_units", "headline", "cure", "links", "leak", "illustrated_by")  # after 0.5.0


def faults(value, kind, path="report"):
    """Where a JSON value departs from a type."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return min((faults(value, part, path) for part in parts), key=len)
    if is_typeddict(kind) and type(value) is dict:
        hints = get_type_hints(kind)
        odd = [f"{path}.{key}" for key in (value.keys() - hints.keys()) | (kind.__required_keys__ - value.keys())]
        return odd + [
            at for key in hints.keys() & value.keys() for at in faults(value[key], hints[key], f"{path}.{key}")
        ]
    if origin in (list, dict) and type(value) is origin:
        entries = value.items() if origin is dict else enumerate(value)
        return [at for key, entry in entries for at in faults(entry, parts[-1], f"{path}.{key}")]
    fits = value in parts if origin is Literal else kind in (Any, type(value)) or (kind, type(value)) == (float, int)
    return [] if fits else [path]


def test_a_report_has_its_declared_shape(report):
    assert faults(report, Report) == []
    plots = [entry["evidence"]["plot"] for entry in report["checks"].values() if "plot" in entry["evidence"]]
    assert {plot["kind"] for plot in plots} == {"histogram", "bars"}
    assert faults(plots, list[Histogram | Bars]) == []
    report["verdict"].update(status=3, extra=1)
    assert sorted(faults(report, Report)) == ["report.verdict.extra", "report.verdict.status"]


@pytest.mark.parametrize(
    ("labels", "unit", "metric"), [("classes", "mcc", "mcc"), ("values", "correlation", "pearson")]
)
@pytest.mark.slow
def test_values_and_thresholds_carry_their_units(rng, labels, unit, metric):
    rows = clean_rows(rng, 80, 0, 60)
    for row in rows if labels == "values" else ():
        row["label"] = rng.random()
    report, _ = run_audit(task_of(rows), n_boot=0)
    assert faults(report, Report) == []
    units = {name: entry["unit"] for name, entry in report["checks"].items()}
    assert {units[name] for name in ("shortcut.length", "shortcut.composition")} == {unit}
    assert (units["overlap.near"], units["position.distance"], units["baseline.lookup"]) == ("share", "auroc", metric)
    of_thresholds = {name: entry["threshold_units"] for name, entry in report["checks"].items()}
    assert all(of_thresholds[name].keys() == entry["threshold"].keys() for name, entry in report["checks"].items())
    assert of_thresholds["overlap.exact"] == {"warn": "share", "fail": "share", "min_items": "count"}
    assert of_thresholds["overlap.homology"]["homolog_id"] == "percent"
    assert of_thresholds["shortcut.length"]["warn"] == unit


def test_the_unit_decides_how_a_value_reads_and_the_prose_does_not():
    entry = {"value": 0.25, "threshold": {}}
    assert Result("a", entry | {"unit": "share", "statistic": "largest part"}).value == "25%"
    assert Result("a", entry | {"unit": "mcc", "statistic": "share explained"}).value == "0.25"


def upgraded(report, folder):
    """The report as 0.5.0 would have stored it, read again."""
    old = json.loads(json.dumps(report))
    del old["best_rule"]["description"]
    old["checks"] = {name: {k: v for k, v in entry.items() if k not in ADDED} for name, entry in old["checks"].items()}
    (path := folder / "old.json").write_text(json.dumps(old))
    return read_report(path)


def test_an_upgraded_report_is_drawn_like_a_new_one(report, tmp_path):
    for draw in (html_card, markdown_report, dataset_card):
        assert draw(upgraded(report, tmp_path)) == draw(report)


@pytest.mark.parametrize(
    ("name", "description"),
    [
        ("shortcut.length:length", "the rule of shortcut.length"),
        ("twin:construction.shuffle", "the rule of construction.shuffle"),
        ("lookup_if_near_else:shortcut.kmer", "the lookup where it applies, and the rule of shortcut.kmer elsewhere"),
        ("lookup_else_majority", "the lookup where it applies, and the majority class elsewhere"),
    ],
)
def test_the_upgrade_describes_a_rule_by_its_name(report, tmp_path, name, description):
    report["best_rule"]["family"] = name
    assert upgraded(report, tmp_path)["best_rule"]["description"] == description


def test_the_first_release_s_reports_get_today_s_shape_and_keep_what_they_had():
    paths = list((ROOT / "tests" / "release" / "samples").rglob("report.json"))
    assert len(paths) >= 3
    for path in paths:
        stored, report = json.loads(path.read_text()), read_report(path)
        assert faults(report, Report) == []
        assert all(entry.items() <= report["checks"][name].items() for name, entry in stored["checks"].items())
        assert report["checks"]["overlap.exact"]["unit"] == "share"
