"""The suite's index."""

import copy
import re

from seqleak.report.render.suite_index import Index, html_index, markdown_index


def index_of(report, **changes):
    """Tasks like that of the report, each with its own status and worth."""
    reports = {name: copy.deepcopy(report) for name in changes}
    for name, (status, worth) in changes.items():
        reports[name]["verdict"].update(
            status=status, causes=[report["verdict"]["causes"][0] | {"status": status, "worth": worth}]
        )
        reports[name]["overlap_worth"] = {"value": worth, "ci": None, "metric": "mcc"}
    tasks = {name: {"report": f"{name}/report.json", "error": None} for name in reports}
    return Index({"name": "suite", "tool": report["tool"], "tasks": tasks, "cross_task": []}, reports)


def test_the_most_harmed_task_comes_first_with_its_grades_scores_and_first_cause(report):
    index = index_of(report, a=("WARN", 0.9), b=("FAIL", None), c=("FAIL", 0.41), d=("FAIL", 0.2))
    assert [row.name for row in index.rows] == ["c", "d", "b", "a"]
    wanted = ["FAIL", "MCC 0.41", f"MCC {report['best_rule']['value']:.2f}", report["verdict"]["causes"][0]["title"]]
    for page in (html_index(index), markdown_index(index)):
        first = page.partition("c/report.html")[2].partition("d/report.html")[0]
        assert [words for words in wanted if words not in first] == []


def test_a_value_over_its_level_that_passes_is_marked_with_its_reason(report):
    report["checks"]["overlap.exact"].update(status="PASS", reason="That passes, because of this.")
    index = index_of(report, a=("FAIL", 0.1))
    assert re.search("20% †</b> That passes, because of this", html_index(index))
    assert "| 20% | PASS, over its level: That passes, because of this. |" in markdown_index(index)
