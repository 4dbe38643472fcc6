"""It cannot ruin a split, an input or an earlier result."""

import json
import signal
import subprocess
import sys

import polars as pl
import pytest
from helpers import clean_rows, run_cli, task_of

import seqleak
from seqleak.cleaning.plan import LINKS, Plan
from seqleak.core.errors import InputError, SplitRefused

QUICK = {"links": "exact", "reaudit": False}


@pytest.fixture
def rows(rng):
    return clean_rows(rng, 120, 20, 60, length=40)


def copy_train(rows, numbers):
    for number in numbers:
        rows[number]["sequence"] = rows[number % 2]["sequence"]


@pytest.mark.parametrize(
    ("copies", "options", "words"),
    [
        (range(140, 200), {}, ["test set would be empty", "31 of the 200", "30 exact", "--mode resplit"]),
        (range(141, 200, 2), {}, ["no item of class '1'", "--drop-from train"]),
        (range(200), {"mode": "resplit"}, ["dev set would be empty", "100 of the 200", "--force"]),
        (range(170), {"mode": "resplit", "fractions": "0.4,0.3,0.3"}, ["instead of 30%"]),
    ],
)
def test_a_ruined_split_is_refused_unless_forced(tmp_path, rows, copies, options, words):
    copy_train(rows, copies)
    if "fractions" in options:
        rows = [{**row, "label": 0} for row in rows[:170:2] + rows[170:]]
    with pytest.raises(SplitRefused) as refusal:
        seqleak.clean(task_of(rows), tmp_path / "out", **QUICK, **options)
    assert [word for word in words if word not in str(refusal.value)] == []
    assert not (tmp_path / "out").exists()
    record = seqleak.clean(
        task_of(rows), tmp_path / "out", links="exact", checks="overlap.exact", force=True, **options
    )
    assert "force" in record["warnings"][0]
    assert len(pl.read_parquet(tmp_path / "out/test.parquet")) == record["counts"]["after"]["test"]


@pytest.mark.parametrize(("lost", "warns"), [(15, False), (16, True)])
def test_losing_most_of_a_test_class_is_a_warning(tmp_path, rows, lost, warns):
    copy_train(rows, range(141, 141 + 2 * lost, 2))
    warnings = seqleak.clean(task_of(rows), tmp_path, **QUICK)["warnings"]
    assert ["'1' (14 of 30)" in warning for warning in warnings] == [True] * warns


def test_a_class_too_small_to_share_goes_to_train_with_a_warning(tmp_path, rows):
    rows[-1]["label"] = 2
    record = seqleak.split(pl.DataFrame(rows).drop("split"), tmp_path, **QUICK)
    assert record["counts"]["labels_after"]["train"]["2"] == 1
    assert "too few items of class '2'" in record["warnings"][0]


def test_two_fractions_write_no_dev_file(tmp_path, rows):
    record = seqleak.clean(task_of(rows), tmp_path, mode="resplit", fractions="75,25", **QUICK)
    assert list(record["outputs"]) == ["train", "test", "manifest"]
    assert record["counts"]["after"] == {"train": 150, "dev": 0, "test": 50, "dropped": 0}


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ({"mode": "both"}, "--mode"),
        ({"links": "exact,nearby"}, "nearby"),
        ({"fractions": "0.8,0.2"}, "--mode resplit"),
        ({"drop_bridges": True}, "--mode resplit"),
        ({"mode": "resplit", "drop_from": "train"}, "a new split needs --test-chroms or --keep"),
        *(
            ({"mode": "resplit", "fractions": bad}, "--fractions")
            for bad in ("0.8", "0,8,0,2", "1,0,0", "nan,1", "a,b", 1)
        ),
        ({"near_threshold": 50}, "--near-threshold"),
        ({"locus_gap": -1}, "--locus-gap"),
        ({"group_by": "locus"}, "coordinates"),
        ({"drop_reference": True}, "--reference"),
        ({"k_folds": 5}, "split"),
        ({"colour": "red"}, "colour"),
    ],
)
def test_options_that_make_no_sense_are_named(tmp_path, rows, options, word):
    with pytest.raises(InputError, match=word):
        seqleak.clean(task_of(rows), tmp_path, **options)


@pytest.mark.parametrize(
    ("given", "recorded", "kinds"),
    [
        ("twin,Exact", ("exact", "twins"), ["exact", "twin"]),
        ("window,reference", ("window", "reference"), ["window"]),
        ("contained,window", ("overlap",), ["window", "contained"]),
        ("all", LINKS, ["exact", "near", "coords", "window", "contained", "homology", "translated", "distant", "twin"]),
    ],
)
def test_links_are_asked_for_by_their_word_or_their_own_name(given, recorded, kinds):
    plan = Plan.take({"links": given})
    assert (plan.links, [kind.name for kind in plan.kinds]) == (recorded, kinds)


def test_one_split_alone_points_to_split(tmp_path, rows):
    with pytest.raises(InputError, match="seqleak split"):
        seqleak.clean(task_of(rows[:120]), tmp_path)


def test_cleaning_a_result_in_place_is_refused(tmp_path, rows):
    seqleak.clean(task_of(rows), tmp_path, **QUICK)
    with pytest.raises(InputError, match="is an input"):
        seqleak.clean(tmp_path, tmp_path, out_format="csv", **QUICK)


DIES_WRITING = """
import os, resource, sys
from seqleak.cleaning import run
from seqleak.cli import main
how, write = sys.argv.pop(1), run.write_parts
def dying(*arguments, **keywords):
    if how == "full":
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
    write(*arguments, **keywords)
    os.kill(os.getpid(), 9)
run.write_parts = dying
main()
"""


@pytest.mark.parametrize(("how", "status"), [("killed", -signal.SIGKILL), ("full", 3)])
@pytest.mark.slow
def test_a_run_that_dies_while_writing_leaves_the_earlier_result(tmp_path, rows, how, status):
    pl.DataFrame(rows).write_csv(tmp_path / "all.csv")
    out = tmp_path / "out"
    seqleak.clean(tmp_path / "all.csv", out, **QUICK)
    before = {path.name: path.read_bytes() for path in out.iterdir()}
    arguments = [
        "clean",
        "all.csv",
        "--out-dir",
        "out",
        "--mode",
        "resplit",
        "--links",
        "exact",
        "--workdir",
        "scratch",
    ]
    command = [sys.executable, "-c", DIES_WRITING, how, *arguments, "--out-format", "parquet"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    assert {path.name: path.read_bytes() for path in out.glob("[!.]*")} == before
    seqleak.clean(tmp_path / "all.csv", out, **QUICK)
    assert {path.name for path in out.iterdir()} == set(before)


@pytest.mark.slow
def test_the_terminal_shows_sizes_warnings_and_what_cannot_be_cured(tmp_path, rows):
    for row in rows:
        row["sequence"] += "ACGTTGCA" * row["label"]
        row["label"] = ["a", "b\x1b[2J"][row["label"]]
    copy_train(rows, range(140, 180, 2))
    pl.DataFrame(rows).write_csv(tmp_path / "all.csv")
    flags = ["--links", "exact", "--checks", "shortcut.length", "--fail-on", "fail"]
    done = run_cli("clean", "all.csv", "--out-dir", "out", *flags, cwd=tmp_path, status=1)
    assert "60 -> 40" in done.stdout
    assert "shortcut.length" in done.stdout.partition("cannot cure")[2]
    assert "\x1b" not in done.stdout
    assert json.loads((tmp_path / "out/clean.json").read_text())["warnings"][0] in done.stderr
