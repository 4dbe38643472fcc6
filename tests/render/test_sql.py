import csv
import io
import json
import shutil
from collections import Counter

import duckdb
import polars as pl
import pytest
from helpers import ROOT, run_cli

from seqleak.core.errors import InputError
from seqleak.engine import user_sql
from seqleak.report.stored import items_path, links_path

QUERIES = sorted((ROOT / "examples" / "queries").glob("*.sql"))


@pytest.fixture
def ask(invoke, report_path):
    return lambda query, path=report_path: json.loads(invoke("sql", path, query, "--format", "json"))


@pytest.fixture
def items(report_path, report):
    return pl.read_parquet(items_path(report_path, report).read_bytes())


def test_the_views_hold_what_was_stored(ask, report, report_path, items, monkeypatch):
    monkeypatch.setattr(user_sql, "BATCH_ROWS", 64)
    columns = ["item_id", "split", "row", "label", "leak"]
    assert ask(f"select {', '.join(columns)} from items") == items.select(columns).to_dicts()
    stored_links = pl.read_parquet(links_path(report_path, report).read_bytes())
    assert ask("select count(*) as n from links") == [{"n": len(stored_links)}]
    checks = {row["check_id"]: row for row in ask("from checks")}
    assert list(checks) == list(report["checks"])
    exact = checks["overlap.exact"]
    assert [exact[key] for key in ("status", "value", "n", "warn", "fail")] == ["FAIL", 0.2, 150, 0.005, 0.05]
    assert [exact["ci_low"], exact["ci_high"]] == report["checks"]["overlap.exact"]["ci"]


def test_json_is_strict_and_keeps_numbers_as_numbers(ask):
    query = "select sum(1) a, 1.5 a, 0 / 0 nan, [1 / 0] list, 'NaN' word, date '2020-01-02' as day"
    assert ask(query) == [{"a": 1, "a_1": 1.5, "nan": None, "list": [None], "word": "NaN", "day": "2020-01-02"}]
    assert ask("from items where false") == []


@pytest.mark.parametrize("query", ["select 'é;' a;", "-- a=b\nselect 'é;' a", "select 'é;' a; -- é\n/* b */ ;\n"])
def test_queries_may_be_typed_as_in_a_file(ask, invoke, report_path, query):
    assert ask(query) == [{"a": "é;"}]
    assert invoke("sql", report_path, "-", "--format", "csv", stdin=query.encode("utf-8-sig")) == "a\né;\n"


def test_pivot_and_describe_are_queries(ask):
    assert ask("pivot (select split from items) on split") == [{"dev": 50, "test": 150, "train": 300}]
    assert "partner_id" in [row["column_name"] for row in ask("describe links")]


def test_csv_disarms_formulas_only(invoke, report_path):
    query = """select '=1,"2"' "@a", -1.5 "*", '-' strand, null empty, 0 / 0 nan"""
    rows = list(csv.reader(io.StringIO(invoke("sql", report_path, query, "--format", "csv"))))
    assert rows == [["'@a", "*", "strand", "empty", "nan"], ['\'=1,"2"', "-1.5", "-", "", "nan"]]


@pytest.mark.slow
def test_a_table_is_aligned_safe_and_says_what_it_leaves_out(invoke, report_path):
    table = invoke("sql", report_path, "select chr(27) || '[b]' as name, 1 / 3 as share, 12 as count")
    assert table.splitlines() == ["name        share  count", "-------  --------  -----", r"\x1b[b]  0.333333     12"]
    assert "and 5 more rows" in invoke("sql", report_path, "from range(1005)").splitlines()[-1]


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("selec 1", "syntax error"),
        ("select leek from items", "leek"),
        ("from item", "views are items, links, checks"),
        ("", "one query"),
        ("select 1; select 2", "one query"),
        ("copy items to 'copy.csv'", "only reads"),
        ("select label::int from items", "convert"),
    ],
)
def test_a_wrong_query_names_its_cause(ask, query, cause):
    with pytest.raises(InputError, match=cause):
        ask(query)


@pytest.mark.parametrize(
    "query",
    [
        "copy (pivot items on split using count(*) group by label) to 'kept.csv'",
        "/* a */ ;COPY (pivot items on split using count(*) group by label) to 'kept.csv'",
        "explain analyze copy (pivot items on split using count(*) group by label) to 'kept.csv'",
        "with saved as (copy items to 'kept.csv') select 1",
        "with saved as materialized ( -- a\n Copy items to 'kept.csv') pivot items on split",
        "export database 'folder'",
        "attach 'new.db'",
        "from enable_logging(storage = 'file', storage_path = 'kept.csv')",
        "from enable_profiling(format = 'json', save_location = 'profile.json')",
        """from "json_execute_serialized_sql" (json_serialize_sql('with a as (copy (select 1) to kept) select 1'))""",
        "from query('from enable_logging(storage = ''file'', storage_path = ''log'')')",
    ],
)
def test_no_query_writes(ask, tmp_path, monkeypatch, query):
    (folder := tmp_path / "here").mkdir()
    monkeypatch.chdir(folder)
    (folder / "kept.csv").write_text("mine")
    with pytest.raises(InputError, match=r"only reads|locked"):
        ask(query)
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"kept.csv": "mine"}


def test_a_query_may_read_files_and_use_the_words_of_statements(ask, tmp_path):
    (tmp_path / "own.csv").write_text("copy,query\n1,2\n3,4\n")
    query = f"select max(copy) as copy, 'as (copy x' as query, ';' as s from '{tmp_path}/own.csv'"
    assert ask(query) == [{"copy": 3, "query": "as (copy x", "s": ";"}]
    assert ask("from range(200000) order by -range") == [{"range": i} for i in reversed(range(200000))]


def test_a_late_error_prints_no_half_answer(report_path, tmp_path):
    query = "select if(range < 300000, range, error('late')) from range(300001)"
    done = run_cli("sql", report_path, query, "--format", "json", cwd=tmp_path, status=2)
    assert done.stdout == "" and "late" in done.stderr


def test_a_missing_table_matters_only_to_queries_that_name_it(ask, report, report_path, tmp_path):
    moved = shutil.copy(report_path, tmp_path / "moved.json")
    shutil.copy(items_path(report_path, report), tmp_path / "moved.items.parquet")
    assert ask("select count(*) n from items", moved) == [{"n": 500}]
    with pytest.raises(InputError, match=r"links\.parquet is missing"):
        ask("from LINKS", moved)
    (tmp_path / "moved.links.parquet").write_text("not parquet")
    with pytest.raises(InputError, match="not a readable Parquet file"):
        ask("from links", moved)


@pytest.mark.parametrize("path", QUERIES, ids=lambda path: path.stem)
def test_an_example_gives_the_same_rows_in_plain_duckdb(ask, report, report_path, tmp_path, path):
    with duckdb.connect() as connection:
        for name, find in (("items", items_path), ("links", links_path)):
            plain_name = shutil.copy(find(report_path, report), tmp_path / f"{name}.parquet")
            connection.read_parquet(str(plain_name)).create_view(name)
        expected = connection.sql(path.read_text()).pl().to_dicts()
    assert expected
    assert ask(path.read_text()) == [pytest.approx(row) for row in expected]


def test_the_examples_count_what_was_planted(ask, items):
    found = {path.stem: ask(path.read_text()) for path in QUERIES}
    assert {row["leak_reason"]: row["leaked"] for row in found["leaks_by_reason"]} == {"exact": 30, "near": 15}
    assert [row["leaked"] for row in found["leaks_by_class"]] == [23, 22]
    assert [row["row"] for row in found["clean_test_items"]] == list(range(45, 150))
    assert {row["same_label_share"] for row in found["label_agreement"]} == {1}
    assert [row["mean_n_share"] for row in found["features_by_class"]] == pytest.approx([0, 2 / 120])
    sizes = Counter(items["group"])
    assert [sizes[row["group"]] for row in found["groups_across_splits"]] == [2] * 20
