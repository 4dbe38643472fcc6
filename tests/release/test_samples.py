"""Outputs of earlier releases, on generated tasks. Never regenerate them: add a folder for a new release."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from click.testing import CliRunner
from helpers import ROOT, run_cli

import seqleak
from seqleak.cli import seqleak as cli
from seqleak.synthetic import simulate_pairs

SAMPLES, TINY = Path(__file__).with_name("samples"), ROOT / "examples" / "tiny"
REPORT = SAMPLES / "audit-1" / "report.json"


def members(value, path=()):
    """The path of every key. All entries of a list count as one."""
    if isinstance(value, dict):
        return {path}.union(*(members(entry, (*path, key)) for key, entry in value.items() if key != "stages"))
    return {path}.union(*(members(entry, path) for entry in value)) if isinstance(value, list) else {path}


def assert_keeps_its_keys(stored, current):
    stored = json.loads(stored.read_text())
    assert stored["schema"] == current["schema"]
    assert members(stored) - members(current) == set()


@pytest.mark.parametrize("form", ["html", "md", "dataset-card"])
def test_a_stored_audit_is_drawn(form, tmp_path):
    assert "FAIL" in run_cli("card", REPORT, "--format", form, cwd=tmp_path).stdout


@pytest.mark.parametrize(("source", "counts"), [(REPORT, [360, 24, 24]), (SAMPLES / "suite-1", [720, 12, 12])])
def test_stored_tables_are_queried(source, counts, tmp_path):
    query = "select count(*), sum(leak::int), (select count(distinct item_id) from links) from items"
    rows = json.loads(run_cli("sql", source, query, "--format", "json", cwd=tmp_path).stdout)
    assert list(rows[0].values()) == counts


def test_an_audit_keeps_its_keys_and_columns(tmp_path):
    run_cli("audit", TINY / "leaky", "--rules", "v2.0", "--out", "report.json", cwd=tmp_path)
    assert_keeps_its_keys(REPORT, json.loads((tmp_path / "report.json").read_text()))
    for name in ("report.items.parquet", "report.links.parquet"):
        stored, current = (pl.read_parquet_schema(folder / name) for folder in (REPORT.parent, tmp_path))
        assert dict(stored).items() <= dict(current).items()


def test_a_stored_audit_gives_the_stored_impact():
    stored = SAMPLES / "impact-1" / "impact.json"
    impact = seqleak.run_impact(REPORT, {"k8": stored.with_name("predictions.csv")})
    assert_keeps_its_keys(stored, impact)
    inflation = json.loads(stored.read_text())["models"]["k8"]["inflation"]["value"]
    assert impact["models"]["k8"]["inflation"]["value"] == pytest.approx(inflation)


def test_a_stored_clean_is_known_as_ours_and_made_again(tmp_path):
    stored = SAMPLES / "clean-1"
    folder = shutil.copytree(stored, tmp_path / "cleaned")
    assert_keeps_its_keys(stored / "clean.json", seqleak.clean(TINY / "leaky", folder, reaudit=False))
    for name in ("test.csv", "manifest.tsv"):
        assert (folder / name).read_text() == (stored / name).read_text()


def test_a_stored_suite_is_brought_up_to_date(tmp_path):
    folder = shutil.copytree(SAMPLES / "suite-1", tmp_path / "audits")
    run_cli("suite", TINY, "--out-dir", folder, "--checks", "overlap.exact", cwd=tmp_path)
    assert_keeps_its_keys(SAMPLES / "suite-1" / "suite.json", json.loads((folder / "suite.json").read_text()))


@pytest.mark.slow
def test_a_position_table_keeps_its_keys(tmp_path):
    simulate_pairs(3, 200).write_csv(tmp_path / "pairs.csv")
    run_cli("row-zero", "pairs.csv", "--position-cols", "gap", "--score-cols", "z", "--out", "t.json", cwd=tmp_path)
    assert_keeps_its_keys(SAMPLES / "row-zero-1" / "table.json", json.loads((tmp_path / "t.json").read_text()))


@pytest.mark.slow
def test_the_outputs_of_0_6_0_open_and_keep_their_keys(tmp_path, monkeypatch):
    stored = SAMPLES / "0.6.0"
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(TINY.parent)
    shutil.copytree(stored, tmp_path, dirs_exist_ok=True)
    opening = [
        "card report.json",
        "card impact.json --format latex",
        "sql audits 'from checks'",
        "impact report.json --predictions predictions.csv",
    ]
    for command in (*opening, *(stored / "commands.txt").read_text().splitlines()):
        assert not CliRunner().invoke(cli, command, standalone_mode=False, catch_exceptions=False).return_value
    for name in ("report.json", "impact.json", "cleaned/clean.json", "audits/suite.json", "table.json"):
        assert_keeps_its_keys(stored / name, json.loads((tmp_path / name).read_text()))
    for name in ("report.items.parquet", "report.links.parquet"):
        assert dict(pl.read_parquet_schema(stored / name)).items() <= dict(pl.read_parquet_schema(name)).items()
    assert (tmp_path / "report.corpus.bed").read_text() == (stored / "report.corpus.bed").read_text()
