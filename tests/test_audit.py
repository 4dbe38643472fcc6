"""The audit as a whole: its files, its independence of order and its edges."""

import json
import re

import polars as pl
import pytest
from helpers import ROOT, clean_rows, mutate, random_dna, run_cli, task_of

from seqleak import InputError, run_audit

TINY = ROOT / "examples" / "tiny"


def test_the_tiny_examples(tmp_path):
    run_cli("audit", TINY / "clean", "--fail-on", "warn", cwd=tmp_path)
    printed = run_cli(
        "audit", TINY / "leaky", "--fail-on", "fail", "--out", "out/r.json", cwd=tmp_path, status=1
    ).stdout
    assert "overlap.exact" in printed and "seqleak clean" in printed
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        "r.json",
        "r.md",
        "r.html",
        "r.items.parquet",
        "r.links.parquet",
    }
    assert json.loads((tmp_path / "clean.seqleak.json").read_text())["verdict"]["status"] == "PASS"
    items = pl.read_parquet(tmp_path / "out/r.items.parquet").filter("leak")
    assert items["leak_reason"].to_list() == ["exact"] * 12 + ["near"] * 8 + ["homology"] * 4
    assert items["partner_item"].to_list() == [str(i) for i in range(24)]
    links = pl.read_parquet(tmp_path / "out/r.links.parquet").filter(kind="homology")
    assert links.select("row", "partner_row", "partner_split").rows() == [(i, i, "train") for i in range(24)]


def test_nothing_depends_on_row_order_threads_or_memory(rng):
    ancestors = [random_dna(rng, 150) for _ in range(60)]
    rows = [
        {
            **row,
            "id": f"s{i}",
            "label": rng.randrange(2),
            "sequence": mutate(rng, rng.choice(ancestors), rng.choice([0, 2, 15])),
        }
        for i, row in enumerate(clean_rows(rng))
    ]
    results = []
    for order, options in (
        (rows, {"threads": 3}),
        (rng.sample(rows, len(rows)), {"threads": 1, "memory_limit": "700MB"}),
    ):
        report, items = run_audit(task_of(order), **options)
        checks = {name: {**found, "seconds": 0} for name, found in report["checks"].items()}
        shown = re.sub(r'"(partner_)?(row|record)": \d+', "", json.dumps([checks, report["pairs"]]))  # places do move
        results.append((shown, report["best_rule"], items.drop("row").sort("item_id").rows()))
    assert results[0] == results[1]


EDGES = {
    "one item each": lambda rng: clean_rows(rng, 1, 0, 1),
    "train alone": lambda rng: clean_rows(rng, 30, 0, 0),
    "dev alone": lambda rng: clean_rows(rng, 0, 30, 0),
    "dev and test": lambda rng: clean_rows(rng, 0, 30, 30),
    "one class": lambda rng: clean_rows(rng, 30, 5, 30, classes=1),
    "one base": lambda rng: clean_rows(rng, 30, 5, 30, length=1),
    "all N": lambda rng: [{**row, "sequence": "N" * 50} for row in clean_rows(rng, 30, 5, 30)],
    "all poly-A": lambda rng: [{**row, "sequence": "A" * rng.randrange(50, 90)} for row in clean_rows(rng, 30, 5, 30)],
    "one sequence": lambda rng: [
        {**row, "sequence": "ACGTTGCATGCCATAGGATCCAGT" * 3} for row in clean_rows(rng, 30, 5, 30)
    ],
    "some empty": lambda rng: [
        {**row, "sequence": row["sequence"][: rng.choice([0, 5, 22, 99])]} for row in clean_rows(rng, 30, 5, 30)
    ],
    "some unlabelled": lambda rng: [{**row, "label": rng.choice([0, 1, None])} for row in clean_rows(rng, 30, 5, 30)],
}


@pytest.mark.parametrize("name", EDGES)
@pytest.mark.slow
def test_degenerate_tasks_get_a_strict_report(rng, name):
    rows = EDGES[name](rng)
    report, items = run_audit(task_of(rows))
    assert len(items) == len(rows) == sum(json.loads(json.dumps(report, allow_nan=False))["task"]["n"].values())


def test_one_check_builds_only_what_it_needs(rng):
    report, items = run_audit(task_of(clean_rows(rng)), checks="overlap.exact", sketch_scale="auto", quiet=True)
    assert not {"kmer index", "distinct sequences", "folds"} & set(report["runtime"]["stages"])
    assert items["containment"].null_count() == len(items)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"checks": "overlap.exatc"}, "overlap.exact"),
        ({"checks": "overlap.dev", "rules": "v1.2.1"}, "rule set"),
        ({"checks": "overlap.pair"}, "No check could run"),
        ({"thresholds": {"overlap.near": {"wran": 0.1}}}, "warn"),
        ({"thresholds": {"overlap.near": {"warn": "high"}}}, "number"),
        ({"thresholds": {"overlap.near": {"warn": 0.5, "fail": 0.1}}}, "above"),
        ({"genome": "absent.fa"}, "absent.fa"),
        ({"k": 64}, "--k"),
        ({"sketch_scale": "dense"}, "--sketch-scale"),
        ({"memory_limit": "1MB"}, "too small"),
        ({"homolgy": "off"}, "homolgy"),
    ],
)
def test_a_wrong_option_is_refused_with_its_cause(rng, options, cause):
    with pytest.raises(InputError, match=cause):
        run_audit(task_of(clean_rows(rng, 10, 0, 10)), **options)
