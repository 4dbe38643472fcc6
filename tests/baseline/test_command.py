import hashlib
import json

import polars as pl
import pytest
from helpers import DATA, ROOT, clean_rows, needs_data, run_cli, task_of

from seqleak import InputError, run_baseline


@pytest.fixture
def unsplit(rng, tmp_path):
    path = tmp_path / "my task.csv"
    pl.DataFrame(clean_rows(rng, 100, 0, 0, 50)).drop("split").write_csv(path)
    return path


@pytest.mark.slow
def test_command_writes_and_shows_the_results(unsplit, tmp_path):
    shown = run_cli("baseline", unsplit.name, f"again={unsplit}", "--out-dir", "out", cwd=tmp_path).stdout
    text = (tmp_path / "out/metrics.json").read_text()
    metrics = json.loads(text)
    assert text == json.dumps(metrics, indent=2) and list(metrics) == ["my_task", "again"]
    summary = pl.read_csv(tmp_path / "out/summary.tsv", separator="\t", null_values="NA")
    assert summary["accuracy"].to_list() == [row["accuracy"] for task in metrics.values() for row in task.values()]
    assert f"{metrics['again']['main']['accuracy']:.4f}" in shown and "true \\ predicted" in shown
    assert "CHECK" not in shown

    run_cli("baseline", "--train", "out/again/train.csv", "--test", "out/again/test.csv", "--task-name", "again",
            "--out-dir", "second", cwd=tmp_path)  # fmt: skip
    assert json.loads((tmp_path / "second/metrics.json").read_text()) == {"again": metrics["again"]}
    assert not (tmp_path / "second/again").exists()


@pytest.mark.slow
def test_self_check_reports_each_kind_that_was_given(unsplit, tmp_path):
    accuracy = run_baseline({"t": unsplit}, tmp_path / "out").metrics["t"]["main"]["accuracy"]
    data_hash, metrics_hash = (
        hashlib.sha256(p.read_bytes()).hexdigest() for p in (unsplit, tmp_path / "out/metrics.json")
    )

    def checks(task, **more):
        return run_baseline({"t": unsplit}, expect={"tasks": {"t": task}, **more}).checks

    data = {"sha256": data_hash.upper(), "rows": 100, "labels": {"0": 50, "1": 50}, "length": 50}
    assert checks(data) == {"DATA_SCHEMA_CHECK": []}
    assert checks({"metrics": {"main": {"accuracy": accuracy + 1e-4, "n_test": 20}}}) == {"SELF_CHECK": []}
    assert checks({"metrics": {"main": {"accuracy": accuracy + 2e-4}}})["SELF_CHECK"]
    assert checks({"metrics": {"main": {"confusion_matrix": {"9": {"9": 1}}}}})["SELF_CHECK"]
    assert checks({}, metrics_sha256=metrics_hash) == {"DETERMINISM_CHECK": []}

    (tmp_path / "expect.json").write_text(json.dumps({"metrics_sha256": "0"}), encoding="utf-8-sig")
    failed = run_cli("baseline", f"t={unsplit}", "--out-dir", "out", "--expect", "expect.json", cwd=tmp_path, status=1)
    assert "DETERMINISM_CHECK: FAIL" in failed.stdout and metrics_hash in failed.stdout


@pytest.mark.parametrize(
    ("tasks", "words"),
    [
        ({"t": {"rows": 99}}, "rows is 100, not 99"),
        ({"t": {"length": 51}}, "length is 50, not 51"),
        ({"t": {"labels": {"0": 50}}}, "labels is"),
        ({"t": {"sha256": "ab"}}, "sha256 is"),
        ({"t": {"row": 100}}, "unknown key 'row'"),
        ({"t": {"metrics": {"main": {"acuracy": 0.5}}}}, "unknown key 'acuracy'"),
        ({"t": {"metrics": {"main": {"accuracy": "0.5"}}}}, "must be a number"),
        ({"other": {}}, "describes the task 'other'"),
        ([], "must hold an object"),
    ],
)
def test_unmet_or_misspelt_expectations_write_nothing(unsplit, tmp_path, tasks, words):
    with pytest.raises(InputError, match=words):
        run_baseline({"t": unsplit}, tmp_path / "out", expect={"tasks": tasks})
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("change", "k", "words"),
    [
        (lambda i, row: {"label": i / 7}, 3, "measurements"),
        (lambda i, row: {"label": "a;b" if i % 2 else "a"}, 3, "several labels"),
        (lambda i, row: {"label": -1} if row["split"] == "test" else {}, 3, "no labelled test items"),
        (lambda i, row: {"split": "test"}, 3, "no labelled training items"),
        (lambda i, row: {"label": i % 6}, 10, "too large for the 6 classes"),
        (lambda i, row: {}, 11, "between 1 and 10"),
        (lambda i, row: {}, 0, "between 1 and 10"),
    ],
)
def test_unsuitable_tasks_are_refused(rng, change, k, words):
    rows = [row | change(i, row) for i, row in enumerate(clean_rows(rng, 40, 0, 20))]
    with pytest.raises(InputError, match=words):
        run_baseline(task_of(rows), k=k)


@pytest.mark.parametrize("names", [["../up"], ["=1+1"], ["a\tb"], [".."], ["metrics.json"], ["Twice", "twice"]])
def test_names_that_cannot_be_file_names_are_refused(unsplit, tmp_path, names):
    with pytest.raises(InputError, match="name"):
        run_baseline(dict.fromkeys(names, unsplit), tmp_path / "out")


def test_an_input_is_never_replaced(unsplit, tmp_path):
    source = unsplit.rename(tmp_path / "t.predictions.csv")
    with pytest.raises(InputError, match="is an input"):
        run_baseline({"t": source}, tmp_path)


@needs_data
def test_published_results_are_reproduced(tmp_path):
    tasks = {"promoter": DATA / "uci/promoters.data", "splice": DATA / "uci/splice.data"}
    checks = run_baseline(tasks, expect=ROOT / "examples/uci/expected.json").checks
    assert checks == {"DATA_SCHEMA_CHECK": [], "SELF_CHECK": [], "DETERMINISM_CHECK": []}
