import json
import re
import sys
from pathlib import Path
from urllib.parse import unquote

import pytest
from helpers import clean_rows, run_cli, task_of
from markdown_it import MarkdownIt

from seqleak.audit import run_audit
from seqleak.checks import all_checks
from seqleak.core.errors import InputError
from seqleak.report.render import digest, plots
from seqleak.report.render.card import html_card
from seqleak.report.render.causes import MAX_COMMAND
from seqleak.report.render.examples import MAX_WHOLE
from seqleak.report.render.markdown import dataset_card, markdown_report
from seqleak.report.render.results import Result, findings
from seqleak.report.render.terminal import print_summary, print_task, progress
from seqleak.report.render.text import terminal_text

FORMATS = ("html", "md", "dataset-card", "methods", "latex")


def test_the_card_runs_from_verdict_to_settings(report):
    page = html_card(report).partition("<body>")[2]
    parts = ["This task leaks", 'class="grades"', 'class="panel cause', "<nav", "Best rule without a model"]
    parts += [
        "How close the test items",
        *(f'id="{name}"' for name in ("findings", "pairs", "passed", "inputs", "terms")),
    ]
    assert sorted(parts, key=page.index) == parts
    assert [name for name in report["checks"] if f'id="{name}"' not in page] == ["baseline.lookup"]


@pytest.mark.parametrize("render", [markdown_report, dataset_card])
def test_markdown_keeps_names_as_text(report, markup, render):
    tokens = MarkdownIt().enable("table").parse(render(report))
    inline = [child for token in tokens for child in token.children or ()]
    assert {token.type for token in inline} <= {"text", "strong_open", "strong_close", "code_inline"}
    assert "html_block" not in {token.type for token in tokens}
    assert any(terminal_text(markup) in token.content for token in inline)


def test_the_summary_gives_grades_causes_commands_baselines_and_files(report, capsys):
    report["task"]["notes"] = ["Pos and pos are one class."]
    report["verdict"]["causes"][0]["command"] = command = "seqleak clean 'a  b.csv' --out-dir " + "x" * 200
    report["overlap_worth"] = {"value": 0.25, "ci": [0.2, 0.3], "metric": "mcc"}
    print_summary(report, [Path("a.json")])
    printed = capsys.readouterr().out
    titles = [cause["title"] for cause in report["verdict"]["causes"]]
    wanted = [
        "Pos and pos",
        "overlap FAIL",
        titles[0],
        command,
        *titles[1:],
        "Best rule",
        "overlap: MCC 0.25",
        "Wrote a.json",
    ]
    assert sorted(wanted, key=printed.index) == wanted
    assert "30 of 150 test items" in printed and all(name in printed for name in report["verdict"]["fail"])
    assert len(re.findall("(?m)^(FAIL|WARN)", printed)) == 1 + len(titles)
    assert "\x1b" not in printed and "labels.unseen" not in printed


def test_a_pass_says_what_was_not_examined_and_what_is_over_its_level(report, capsys):
    for entry in report["checks"].values():
        entry["status"] = "PASS" if entry["status"] in ("WARN", "FAIL") else entry["status"]
    report["verdict"].update(status="PASS", causes=[])
    first_screen = html_card(report).partition("<nav")[0].partition("Over its level, and passed")[2]
    assert (
        "30 of 150" in first_screen and "absent from the reference genome" in first_screen.partition("Not examined")[2]
    )
    assert "<b>20% †</b>" in html_card(report) and "<b>0% †" not in html_card(report)
    print_summary(report, [])
    assert re.search("Not examined: .*construction.genome_membership", capsys.readouterr().out)


def test_a_page_defines_its_own_words_and_shows_no_others(report):
    body, _, terms = re.sub("<[^>]*>", " ", html_card(report).partition("<body>")[2]).rpartition("Terms")
    assert not re.search("(?i)fit.item|naturalness|offset", body)
    assert all(term in terms for term in ("MCC", "Worth", "Smooth model")) and "Inflation" not in terms


def test_twins_that_share_their_label_are_not_called_made_negatives(report):
    entry = report["checks"]["construction.segment"] | {"status": "WARN"}
    assert "opposite" in Result("a", entry | {"evidence": {"twin_rule_direction": "flip"}}).why
    assert Result("a", entry | {"evidence": {"twin_rule_direction": "copy"}}).why == ""


def test_links_to_files_hold_from_any_folder_and_never_leave_the_disk(report, report_path, tmp_path, invoke):
    invoke("card", report_path, "--out", page := tmp_path / "deep" / "card.html")
    links = [page.parent / unquote(url) for url in re.findall('<a href="([^#].*?)"', page.read_text())]
    assert [link.name for link in links if link.is_file()] == ["g[1].items.parquet", "g[1].links.parquet"]
    report.update(outputs={"items": "//example.org/a"}, suite_index="javascript:alert(1)")
    assert all(url.startswith("./") and ":" not in url for url in re.findall('<a href="([^#].*?)"', html_card(report)))


@pytest.mark.parametrize(("terminal", "quiet"), [(True, False), (True, True), (False, False)])
def test_progress_shows_on_a_terminal_only(capsys, monkeypatch, terminal, quiet):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    with progress(quiet) as show:
        show("[/bold] step")
    printed = capsys.readouterr()
    assert ("[/bold] step" in printed.err, printed.out) == (terminal and not quiet, "")


def test_a_finished_task_is_not_printed_into_the_spinners_line(report, capsys, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    for stream in (sys.stdout, sys.stderr):
        monkeypatch.setattr(stream, "isatty", lambda: True)
    with progress() as show:
        show("step")
        print_task(report, reused=False)
    printed = capsys.readouterr()
    assert printed.out == "" and "FAIL" in printed.err  # rich got the line, and cleared its own first


def test_the_worst_finding_comes_first(report):
    def entry(status, value):
        return {"status": status, "value": value, "threshold": {"warn": 0.1, "fail": 0.3}}

    report["checks"] = {"a": entry("WARN", 0.9), "b": entry("FAIL", 0.3), "c": entry("FAIL", 0.6)}
    assert [finding.id for finding in findings(report)] == ["c", "b", "a"]


def test_rounding_never_shows_a_passed_value_at_its_level():
    entry = {"unit": "share", "value": 0.00489, "threshold": {"warn": 0.005}}
    assert Result("labels.conflict", entry).value == "0.489%"
    assert Result("labels.conflict", entry | {"value": 0.005}).value == "0.5%"


@pytest.mark.parametrize("kind", ["regression", "unlabelled", "test only", "multi-label"])
def test_every_kind_of_task_has_a_card(rng, kind):
    rows = clean_rows(rng, train=0 if kind == "test only" else 80, dev=0, test=60)
    for row in rows:
        if kind == "regression":
            row["label"] = row["sequence"].count("G") + rng.random()
        elif kind == "multi-label":
            row["label"] = ";".join(rng.sample("abcd", rng.randint(1, 2)))
        elif kind == "unlabelled":
            del row["label"]
    report, _ = run_audit(task_of(rows), n_boot=0)
    for page in (html_card(report), markdown_report(report), dataset_card(report)):
        assert digest.headline(report) in page and "None" not in page
    assert ("no training split" in digest.headline(report)) == (kind == "test only")


def test_a_card_stays_under_a_megabyte_for_any_task(report):
    long = '"' * 5000
    names = [f"{number}{long[:200]}" for number in range(10_000)]
    plot = {"kind": "histogram", "x_label": long, "edges": [*range(4 * plots.MAX_BINS + 1)], "cut": 3}
    plot["series"] = {name: [1] * 4 * plots.MAX_BINS for name in names[:200]}
    report["task"].update(name=long, classes=names, notes=names, inputs=[{"path": name} for name in names])
    report["settings"]["references"] = names
    cause = {"title": long, "status": "FAIL", "worth": 0.5, "remedy": long, "command": "x" * MAX_COMMAND}
    report["verdict"]["causes"] = [cause | {"checks": [name]} for name in report["checks"]]
    report["pairs"] = [
        pair | {"test_item": long, "fit_label": long, "fit_sequence": "A" * MAX_WHOLE} for pair in report["pairs"]
    ] * 100
    for entry in report["checks"].values():
        entry.update(status="FAIL", value=0.5, reason=long, examples=[{"item": long, "label": long}] * 1000)
        entry["evidence"] = {"by_class": dict.fromkeys(names, 0.5)}
        if entry["family"] in ("shortcut", "construction", "position"):
            entry["evidence"]["plot"] = plot
    page = html_card(report)
    assert len(page.encode()) < 1_000_000
    assert "the 8 of 10,000 classes" in page


def test_card_gives_the_audits_own_pages_from_the_json_alone(report_path, tmp_path, invoke):
    (alone := tmp_path / "alone.json").write_text("\ufeff" + report_path.read_text(), encoding="utf-8")
    assert invoke("card", alone) == report_path.with_suffix(".html").read_text(encoding="utf-8")
    invoke("card", alone, "--out", tmp_path / "new" / "page.md")
    assert (tmp_path / "new" / "page.md").read_bytes() == report_path.with_suffix(".md").read_bytes()
    assert invoke("card", alone, "--format", "dataset-card").startswith("## Leakage audit\n\n**FAIL.**")


@pytest.mark.parametrize("schema", ["seqleak.audit/1", "posbench.audit/1"])
def test_an_older_report_gets_todays_advice(report, tmp_path, invoke, schema):
    old = {key: report[key] for key in ("tool", "task", "settings", "checks", "best_rule", "verdict")}
    old |= {"schema": schema, "lookup_baseline": {"metric": "mcc", "value": float("nan"), "ci": None}}
    del old["task"]["took"], old["task"]["notes"], old["verdict"]["causes"], old["verdict"]["grades"]
    for entry in old["checks"].values():
        del entry["advice"], entry["why"], entry["unit"]
        entry.update(evidence={}, threshold=None if entry["status"] == "SKIP" else entry["threshold"])
    (path := tmp_path / "old.json").write_text(json.dumps(old))
    for layout in FORMATS[:2]:
        page, check = invoke("card", path, "--format", layout), all_checks()["overlap.exact"]
        assert check.why[1:30] in page and check.advice[1:15] in page


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"sequence,label\nACGT,1\n", "not a seqleak report"),
        (b"PAR1\xff\xfe", "not UTF-8"),
        (b"", "not a seqleak report"),
        (b'{"schema": "seqleak.audit/1", "ta', "not valid JSON"),
        (b'{"warn": 1}', "not a seqleak report"),
        (b'{"schema": "seqleak.audit/2"}', "schema 'seqleak.audit/2'"),
        (b'{"schema": "seqleak.audit/1"}', "damaged"),
    ],
)
def test_what_is_no_report_is_refused(tmp_path, invoke, content, cause):
    (path := tmp_path / "report.json").write_bytes(content)
    for words in (["card", path], ["sql", path, "select 1"]):
        with pytest.raises(InputError, match=cause):
            invoke(*words)


def test_any_damaged_member_gives_a_card_or_a_message(report_path, tmp_path, rng, invoke):
    outcomes = set()
    for _ in range(100):
        damaged = part = json.loads(report_path.read_text())
        key = rng.choice([*part, *["checks", "task"] * 4])
        while isinstance(inner := part[key], dict | list) and inner and rng.random() < 0.8:
            part, key = inner, rng.choice(list(inner) if isinstance(inner, dict) else range(len(inner)))
        part[key] = rng.choice([None, "text", 7, [], [None], {"a": 1}])
        (path := tmp_path / "damaged.json").write_text(json.dumps(damaged))
        try:
            outcomes.add("audit" in invoke("card", path, "--format", rng.choice(FORMATS)))
        except InputError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


def test_card_never_replaces_its_report(report_path):
    before = report_path.read_bytes()
    assert "is an input" in run_cli("card", report_path, "--out", report_path, cwd=report_path.parent, status=2).stderr
    assert report_path.read_bytes() == before
