"""shift.split, and its measure on any two sets of items."""

import random

import numpy as np
import polars as pl
import pytest
from helpers import check, clean_rows, random_dna, workspace_of
from scipy.stats import ks_2samp

from seqleak.items.shift import shifts
from seqleak.items.table import items
from seqleak.stats.distributions import Gap


@pytest.mark.parametrize("seed", range(5))
def test_gap_is_the_kolmogorov_smirnov_distance(seed):
    rng = np.random.default_rng(seed)
    first, second = rng.integers(0, 30, 80), rng.integers(seed * 2, 30, 200)
    gap = Gap.of(np.arange(30), np.bincount(first, minlength=30), np.bincount(second, minlength=30))
    expected = ks_2samp(first, second)
    assert gap.distance == pytest.approx(expected.statistic)
    assert gap.below == pytest.approx(((first <= gap.cut).mean(), (second <= gap.cut).mean()))
    assert gap.p() >= expected.pvalue


def test_any_two_sets_of_items_are_compared_element_by_element():
    rng = random.Random(0)
    rows = [{"a": random_dna(rng, 40), "b": random_dna(rng, rng.randrange(30, 50) + 10 * (i % 3))} for i in range(600)]
    lengths = np.array([len(row["b"]) for row in rows])
    with workspace_of([row | {"split": "test"} for row in rows], {"seq_col": "a,b"}) as workspace:
        first, second = (items(workspace).where(pl.col("item") % 3 == part) for part in (0, 1))
        largest, *others = shifts(workspace, first, second)
    assert (largest.feature, largest.reaches()) == ("length_2", True)
    assert largest.gap.distance == pytest.approx(ks_2samp(lengths[::3], lengths[1::3]).statistic)
    assert not any(shift.reaches() for shift in others if shift.feature in ("gc", "gc_2"))


@pytest.mark.parametrize(
    ("change", "feature"),
    [
        (lambda rng, s: s + "ACGT", "length"),
        (lambda rng, s: "".join(rng.choices("ACGT", (2, 3, 3, 2), k=len(s))), "gc"),
        (lambda rng, s: s.replace("CG", "GC"), "cpg_dens"),
        (lambda rng, s: s[:-3] + "NNN", "frac_N"),
    ],
)
def test_a_test_split_that_was_prepared_otherwise_warns(change, feature):
    rng = random.Random(1)
    rows = clean_rows(rng)
    assert check("shift.split", rows)["status"] == "PASS"
    for row in rows[350:]:
        row["sequence"] = change(rng, row["sequence"])
    found = check("shift.split", rows)
    assert (found["status"], found["evidence"]["selected_feature"]) == ("WARN", feature)
    assert {name: sum(bins) for name, bins in found["evidence"]["plot"]["series"].items()} == {
        "train": 300,
        "test": 150,
    }


def test_a_few_items_prove_no_shift():
    found = check("shift.split", clean_rows(random.Random(2), 20, 0, 6))
    assert found["value"] > 0.2 and found["status"] == "PASS" and "chance" in found["reason"]


def test_intervals_without_sequences_have_a_length():
    rows = [
        {"chrom": "chr1", "start": 900 * i, "end": 900 * i + (200 if i < 100 else 500), "split": split}
        for i, split in enumerate(["train"] * 100 + ["test"] * 50)
    ]
    assert check("shift.split", rows)["reason"].startswith("The length is above 200 in 100% of test and 0% of train")


def test_intervals_are_not_said_to_be_alike_in_composition():
    rows = [
        {"chrom": "chr1", "start": 500 * n, "end": 500 * n + 100, "label": n % 2, "split": "train" if n % 3 else "test"}
        for n in range(30)
    ]
    assert check("shift.split", rows)["reason"] == "All items are alike in length, and have no sequences to compare."
