from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from helpers import workspace_of
from pytest import approx

import seqleak
from seqleak.audit import load_task, run_audit
from seqleak.checks.position import distance, row_zero
from seqleak.checks.position._judging import _variance_by_chance
from seqleak.core.findings import Skip
from seqleak.position.scoring.ranks import rank
from seqleak.position.scoring.sample import Sample
from seqleak.synthetic import simulate_pairs


def loci(seed, count=600, effect=1.0, splits=("train", "test")):
    rng = np.random.default_rng(seed)
    far = rng.normal(size=count)
    label = rng.logistic(size=count) < -3 * effect * far
    columns = {"d": np.round(10 ** (4 + far)), "label": label * 1, "split": rng.choice(splits, count)}
    return pl.DataFrame(columns | {"gene": rng.integers(0, 30, count)})


def found(rows, task_options=None, **options):
    with workspace_of(rows, {"distance_cols": "d"} | (task_options or {}), n_boot=50, **options) as workspace:
        return distance.run(workspace, distance.THRESHOLDS)


@pytest.mark.parametrize("splits", [("train", "dev", "test"), ("test",)])
@pytest.mark.parametrize("group", [None, "gene"])
def test_a_distance_confound_fails_for_any_row_order_and_threads(splits, group):
    rows = loci(0, splits=splits)
    test = rows.filter(split="test")
    finding = found(rows, {"group_col": group})
    assert (finding.status, finding.n) == ("FAIL", len(test)) and finding.ci[0] < finding.value < finding.ci[1]
    assert finding.value == approx(seqleak.auroc(test["label"], -test["d"]).estimate, abs=0.02)
    assert sum(map(sum, finding.evidence["plot"]["series"].values())) == len(test)
    assert (finding.rules[0].predicted == test["label"].to_numpy()).mean() > 0.8
    reordered = found(rows.sort("label", "d"), {"group_col": group}, threads=1)
    assert replace(reordered, rules=()) == replace(finding, rules=())


@pytest.mark.slow
def test_chance_raises_a_status_only_under_the_old_rules():
    tasks = [loci(seed, 50, effect=0) for seed in range(12)]
    lucky = [rows for rows in tasks if found(rows, rules="v1.2.1").status != "PASS"]
    assert lucky and all(found(rows).status == "PASS" and "chance" in found(rows).reason for rows in lucky)


def test_the_variance_by_chance_equals_that_of_shuffled_labels():
    rng = np.random.default_rng(0)
    score, groups = rng.integers(0, 4, 40), np.repeat([0, 1], [10, 30])
    y = np.arange(40) % 3 == 0
    sample, wins = Sample.of(y, groups), (np.sign(score[:, None] - score) + 1) / 2
    aurocs = []
    for own in (groups == 0, groups == 1):
        shuffled = rng.permuted(np.tile(y[own], (20_000, 1)), axis=1)
        aurocs.append((shuffled @ wins[own][:, own] * ~shuffled).sum(axis=1) / (y[own].sum() * (~y[own]).sum()))
    assert _variance_by_chance(sample, rank(sample, score)).per_group == approx(np.var(aurocs, axis=1), rel=0.05)


def test_groups_of_one_class_do_not_hide_the_confound():
    rows = loci(1, splits=("test",)).with_columns(gene="label")
    assert found(rows, {"group_col": "gene"}).status == "FAIL"


@pytest.mark.parametrize("others", [["b", "c"], ["b;c", "d"]])
def test_the_worst_of_several_classes_counts_and_missing_distances_are_reported(others):
    rows = loci(2).with_row_index()
    label = pl.when(pl.col("label") == 1).then(pl.lit("near")).otherwise(pl.Series(others * 300))
    finding = found(rows.with_columns(label=label, d=pl.when(pl.col("index") >= 7).then("d")))
    assert finding.status == "FAIL" and "class near" in finding.reason and "7 items" in finding.reason


@pytest.mark.parametrize(
    "change, reason",
    [
        ({"label": pl.col("d").log()}, "measurements"),
        ({"label": pl.when(pl.col("split") == "train").then("label")}, "No test item has a label"),
        ({"label": pl.when(pl.col("split") == "train").then("label").otherwise(1)}, "two classes"),
        ({"d": pl.when(pl.col("split") == "train").then("d")}, "--distance-cols"),
    ],
)
def test_skips_give_the_true_reason(change, reason):
    with pytest.raises(Skip, match=reason):
        found(loci(3).with_columns(**change))


def test_row_zero_of_a_task_folder(tmp_path):
    pairs = simulate_pairs(3, 200)
    for labels, status in ((pairs["label"], "FAIL"), (pairs["label"].shuffle(0), "PASS")):
        pairs.with_columns(labels).write_parquet(tmp_path / "items.parquet")
        with workspace_of(loci(4), {"task_dir": tmp_path, "distance_cols": "d"}, n_boot=50) as workspace:
            finding = row_zero.run(workspace, row_zero.THRESHOLDS)
        assert (finding.status, finding.value) == (status, seqleak.row_zero(tmp_path, n_boot=0)["auroc"][0])


def test_flags_apply_to_a_task_folder_that_is_the_only_input(tmp_path):
    pairs = simulate_pairs(3, 200)
    pairs.rename({"label": "operon"}).write_parquet(tmp_path / "items.parquet")
    task = load_task(task_dir=tmp_path, label_col="operon", where="same_strand")
    report, _ = run_audit(task, checks="position", n_boot=0)
    assert report["checks"]["position.row_zero"]["n"] == pairs["same_strand"].sum()


@pytest.mark.parametrize("check, flag", [(distance, "--distance-cols"), (row_zero, "--task-dir")])
def test_without_position_the_checks_skip(check, flag):
    with workspace_of({"sequence": ["ACGT"], "split": ["test"]}) as workspace, pytest.raises(Skip, match=flag):
        check.run(workspace, check.THRESHOLDS)
