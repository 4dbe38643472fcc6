"""clean --balance."""

import polars as pl
import pytest
from helpers import clean_rows, random_dna, run_cli, task_of
from scipy.stats import ks_2samp

import seqleak

QUICK = {"reaudit": False, "links": "exact", "threads": 1, "out_format": "csv"}


def uneven(rng):
    """Class 1 is longer, and more often has N or lower case."""
    rows = clean_rows(rng, 900, 0, 500)
    for row in rows:
        sequence = random_dna(rng, int(rng.gauss(80 + 8 * row["label"], 10)))
        sequence = "N" + sequence[1:] if rng.random() < 0.2 * row["label"] else sequence
        row["sequence"] = sequence.lower() if rng.random() < 0.1 + 0.2 * row["label"] else sequence
    return rows


def gaps(path):
    sequence = pl.col("sequence")
    rows = pl.read_csv(path).select(
        "label",
        length=sequence.str.len_bytes(),
        ambiguous=sequence.str.contains("[Nn]"),
        case=sequence.str.contains("[a-z]"),
    )
    sides = [rows.filter(label=label).cast(float) for label in (0, 1)]
    return {name: ks_2samp(*(side[name] for side in sides), method="asymp").statistic for name in rows.columns[1:]}


@pytest.mark.parametrize("words", ["length", "Case, ambiguous", "all"])
def test_classes_match_in_what_is_named(rng, tmp_path, words):
    record = seqleak.clean(task_of(uneven(rng)), tmp_path, balance=words, **QUICK)
    for split in ("train", "test"):
        for name, gap in gaps(tmp_path / f"{split}.csv").items():
            assert (gap < 0.08) == (name in record["settings"]["balance"])
    reasons = pl.read_csv(tmp_path / "manifest.tsv", separator="\t").filter(new_split="dropped")["reason"]
    assert set(reasons) == {"balance"}
    assert len(reasons) == record["counts"]["reasons"]["balance"] < 0.55 * 1400


def test_a_balanced_task_loses_nothing(rng, tmp_path):
    assert seqleak.clean(task_of(clean_rows(rng)), tmp_path, balance="all", **QUICK)["counts"]["after"]["dropped"] == 0


def test_a_test_set_that_is_to_stay_whole_does(rng, tmp_path):
    after = seqleak.clean(task_of(uneven(rng)), tmp_path, balance="length", drop_from="train", **QUICK)["counts"][
        "after"
    ]
    assert after["test"] == 500
    assert after["train"] < 750


def test_every_fold_is_balanced_whichever_side_is_spared(rng, tmp_path):
    task = task_of(uneven(rng))
    seqleak.split(task, tmp_path / "old", k_folds=3, **QUICK)
    seqleak.clean(task, tmp_path / "new", keep=tmp_path / "old", balance="length", drop_from="train", **QUICK)
    assert max(gaps(tmp_path / f"new/fold{number}.csv")["length"] for number in range(3)) < 0.1


def test_the_nearest_plan_is_tried_with_the_balance(rng, tmp_path):
    rows = uneven(rng)
    for number, row in enumerate(rows[900:]):
        row |= {name: rows[number % 100][name] for name in ("sequence", "label")}
    with pytest.raises(seqleak.SplitRefused, match="can be met: --drop-from train") as refusal:
        seqleak.clean(task_of(rows), tmp_path, balance="length", **QUICK)
    counts = seqleak.clean(task_of(rows), tmp_path, balance="length", drop_from="train", **QUICK)["counts"]
    assert counts["reasons"]["balance"]
    assert "(train {train}, test {test}; {dropped} dropped)".format(**counts["after"]) in str(refusal.value)


def test_intervals_are_balanced_in_length_without_a_genome(rng, tmp_path):
    rows = [
        {"chrom": row["split"], "start": 500 * i, "end": 500 * i + len(row.pop("sequence")), **row}
        for i, row in enumerate(uneven(rng))
    ]
    seqleak.clean(task_of(rows), tmp_path, balance="length", **QUICK)
    means = pl.read_csv(tmp_path / "train.csv").group_by("label").agg((pl.col("end") - pl.col("start")).mean())["end"]
    assert means.max() - means.min() < 1.5
    with pytest.raises(seqleak.InputError, match="needs sequences"):
        seqleak.clean(task_of(rows), tmp_path, balance="composition", **QUICK)


@pytest.mark.slow
def test_classes_that_hardly_overlap_are_refused(rng, tmp_path):
    rows = [{**row, "sequence": random_dna(rng, rng.randrange(50, 80) + 29 * row["label"])} for row in clean_rows(rng)]
    pl.DataFrame(rows).write_csv(tmp_path / "task.csv")
    flags = ["--balance", "case", "--balance", "length", "--links", "exact", "--out-dir", "out"]
    assert "hardly overlap in length:" in run_cli("clean", "task.csv", *flags, cwd=tmp_path, status=1).stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("label", "words", "message"), [(float, "length", "compares classes"), (round, "gc", "given gc")]
)
def test_what_cannot_be_balanced_is_named(rng, tmp_path, label, words, message):
    rows = [{**row, "label": label(rng.random())} for row in clean_rows(rng)]
    with pytest.raises(seqleak.InputError, match=message):
        seqleak.clean(task_of(rows), tmp_path, balance=words, **QUICK)
