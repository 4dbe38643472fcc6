import json
import os
import re
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from helpers import ROOT, clean_rows, mutate, other_strand, run_cli

from seqleak.core.errors import InputError
from seqleak.core.settings import Settings
from seqleak.suite import run as suite_module
from seqleak.suite.run import Suite, task_folder

QUICK = {"checks": ("overlap.exact", "overlap.near"), "n_boot": 0}


def small_task(rng):
    return clean_rows(rng, train=60, dev=0, test=40)


def write_task(folder, rows):
    folder.mkdir(parents=True, exist_ok=True)
    for (split,), frame in pl.DataFrame(rows).partition_by("split", as_dict=True, include_key=False).items():
        frame.write_csv(folder / f"{split}.csv")


@pytest.fixture
def root(rng, tmp_path):
    """A clean task, of whose 40 test items a leaky task trains on 10."""
    clean, leaky = small_task(rng), small_task(rng)
    for number in range(10):
        leaky[60 + number] = leaky[number] | {"split": "test"}
        copy = clean[60 + number]["sequence"]
        leaky[20 + number]["sequence"] = other_strand(copy) if number % 2 else mutate(rng, copy, 1)
    write_task(tmp_path / "data" / "a" / "clean", clean)
    write_task(tmp_path / "data" / "leaky", leaky)
    return tmp_path / "data"


def run(root, out_dir=None, inputs=None, finished=lambda outcome: None, **settings):
    """The suite's document, and the tasks that were audited anew."""
    out_dir = out_dir or root.parent / "out"
    suite = Suite(root, out_dir, Settings(**QUICK | settings), inputs or {}, [])
    _, outcomes = suite.run(lambda step: None, finished)
    return json.loads((out_dir / "suite.json").read_text()), [one.name for one in outcomes if not one.reused]


@pytest.mark.slow
def test_tasks_are_audited_and_compared(root):
    document, _ = run(root)
    verdicts = {name: task["verdict"]["status"] for name, task in document["tasks"].items()}
    assert verdicts == {"a/clean": "PASS", "leaky": "FAIL"}
    example = document["cross_task"][0].pop("example")
    assert document["cross_task"] == [{"task": "a/clean", "other": "leaky", "share": 0.25, "count": 10, "n": 40}]
    ours, theirs = (
        Path(example[f"{side}file"]).read_text().splitlines()[example[f"{side}line"] - 1][:120]
        for side in ("", "partner_")
    )
    assert ours == other_strand(theirs) and example["file"].endswith("clean/test.csv")
    assert [example[key] for key in ("split", "row", "partner_split", "partner_row")] == ["test", 1, "train", 21]
    out = root.parent / "out"
    links = re.findall(r"\]\((.*?)\)", (out / "index.md").read_text())
    assert links == [f"{name}/report.html" for name in ("leaky", "a/clean", "a/clean", "leaky")]  # by harm; then copies
    assert all((out / link).is_file() for link in links)
    assert 'href="./../../index.html"' in (out / links[1]).read_text()


@pytest.mark.slow
def test_a_second_run_repeats_only_what_changed(root, rng, monkeypatch):
    first, _ = run(root)
    with monkeypatch.context() as patch:
        patch.delattr(suite_module, "copies_between")
        patch.chdir(root.parent)
        assert run(Path("data"), threads=1) == (first, [])
    write_task(root / "leaky", small_task(rng))
    document, audited = run(root)
    assert (audited, document["cross_task"]) == (["leaky"], [])
    (root.parent / "out" / "a" / "clean" / "report.html").unlink()
    assert run(root)[1] == ["a/clean"]
    assert len(run(root, seed=1)[1]) == len(run(root, inputs={"label_col": "none"}, seed=1)[1]) == 2


@pytest.mark.slow
def test_an_edited_thresholds_file_is_a_change(root, tmp_path):
    for level, verdict in ((0.9, "WARN"), (0.2, "FAIL")):
        (path := tmp_path / "levels.json").write_text(json.dumps({name: {"fail": level} for name in QUICK["checks"]}))
        assert run(root, thresholds=path)[0]["tasks"]["leaky"]["verdict"]["status"] == verdict


@pytest.mark.slow
def test_an_interrupted_run_keeps_its_finished_tasks(root):
    def interrupt(outcome):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(root, finished=interrupt)
    assert run(root)[1] == ["leaky"]


@pytest.mark.slow
def test_a_task_that_breaks_loses_its_old_verdict(root):
    run(root)
    (root / "leaky" / "test.csv").write_bytes(b"\xff\xfe\x00")
    document, _ = run(root)
    assert document["tasks"]["leaky"]["verdict"] is None and "test.csv" in document["tasks"]["leaky"]["error"]
    assert document["cross_task"] == []
    assert "**ERROR.** 2 tasks: 1 passed, 1 could not be audited." in (root.parent / "out" / "index.md").read_text()


@pytest.mark.slow
def test_a_task_column_makes_tasks_whatever_its_values(rng, tmp_path):
    names = ["H3", "h3", "../up", "it's", "index.html"]
    pl.DataFrame([row | {"task": name} for name in names for row in small_task(rng)]).write_csv(tmp_path / "all.csv")
    document, _ = run(tmp_path / "all.csv", inputs={"where": "label = '0' or split = 'train'"})
    reports = [(tmp_path / "out" / task["report"]).resolve() for task in document["tasks"].values()]
    assert len({str(path).lower() for path in reports if path.is_relative_to(tmp_path / "out")}) == len(names)
    assert {json.loads(path.read_text())["task"]["n"]["test"] for path in reports} == {20}


def test_folders_are_distinct_and_stay_inside():
    names = ["a/b", "a:b", "a?b", "..", "a/../b", "a/report.json", "x" * 300, "x" * 301, "a\nb"]
    folders = [task_folder(name) for name in names]
    assert folders[0] == "a/b" and len(set(folders)) == len(names)
    assert all(re.fullmatch(r"\w[\w.-]{0,70}", part) for folder in folders for part in folder.split("/"))


@pytest.mark.slow
def test_outputs_inside_the_root_are_no_tasks(root):
    first, _ = run(root, root / "audits")
    assert run(root, root / "audits") == (first, [])


def test_refusals_come_before_any_work(root, tmp_path):
    (tmp_path / "empty").mkdir()
    for arguments, settings, cause in [
        ([tmp_path / "empty"], {}, "No task"),
        ([tmp_path / "absent"], {}, "does not exist"),
        ([root, root], {}, "among the tasks"),
        ([root / "leaky", root], {}, "among the tasks"),
        ([root, root / "leaky"], {}, "among the tasks"),
        ([root], {"checks": ("overlap.exakt",)}, "Unknown check"),
    ]:
        with pytest.raises(InputError, match=cause):
            run(*arguments, **settings)
    assert not list(tmp_path.rglob("*.json"))


def test_exit_statuses_and_sql_over_a_suite(root, tmp_path):
    words = ["suite", "data", "--out-dir", "out", "--checks", "overlap.exact"]
    assert "leaky. Held-out items have relatives" in run_cli(*words, cwd=tmp_path).stdout
    (root / "broken").mkdir()
    (root / "broken" / "test.parquet").write_text("not parquet")
    done = run_cli(*words, "--fail-on", "fail", "--quiet", cwd=tmp_path, status=2)
    assert done.stdout == "" and "broken" in done.stderr
    query = """select task, count(*) filter (where leak) as leaks,
        (select count(distinct task) from checks) as tasks, (select min(task) from links) as linked
        from items where task != 'other' group by task order by task"""
    assert json.loads(run_cli("sql", "out", query, "--format", "json", cwd=tmp_path).stdout) == [
        {"task": "a/clean", "leaks": 0, "tasks": 2, "linked": "leaky"},
        {"task": "leaky", "leaks": 10, "tasks": 2, "linked": "leaky"},
    ]


@pytest.mark.slow
def test_the_ci_workflow_fails_on_a_leak_and_posts_its_summary(root, tmp_path):
    yaml = pytest.importorskip("yaml")
    workflow = yaml.safe_load((ROOT / "examples" / "ci" / "leakage-audit.yml").read_text())
    scripts = {step["name"]: step["run"] for step in workflow["jobs"]["audit"]["steps"] if "run" in step}
    environment = os.environ | workflow["env"] | {"RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": "summary.md"}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for name, status in (("Audit every task", 1), ("Post the summary", 0)):
        assert subprocess.run(["bash", "-ec", scripts[name]], cwd=tmp_path, env=environment).returncode == status
    assert "| leaky | **FAIL** |" in (tmp_path / "summary.md").read_text()
