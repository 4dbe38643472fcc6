"""Among very many labels, the one with a shortcut is found, and the rest raise no alarm."""

import numpy as np
import polars as pl
import pytest

from seqleak import load_task, run_audit
from seqleak.rules import screens

ITEMS, LABELS = 900, 300
PLANTS = {
    "shortcut.length": lambda sequence: sequence + "ACGT",
    "shortcut.composition": lambda sequence: sequence.replace("A", "G", 9),
    "shortcut.kmer": lambda sequence: "ACGTTGCA" * 3 + sequence[24:],
    "shortcut.position_motif": lambda sequence: sequence[:20] + "GTA" + sequence[23:],
    "shortcut.anchored_motif": lambda sequence: "ATG" + sequence,
    "construction.unmatched_site": lambda sequence: sequence[:20] + "GT" + sequence[22:],
    "construction.library": lambda sequence: "ACGGTCATTGCAGGCTAACGTTAGCCATGA" + sequence[30:],
    "shortcut.group": lambda sequence: sequence,
}


def statuses(checks, plant, train=600):
    rng = np.random.default_rng(5)
    labels = rng.random((LABELS, ITEMS)) < rng.choice([0.003, 0.02, 0.3], (LABELS, 1))
    labels[217] = planted = rng.random(ITEMS) < 0.12
    sequences = ["".join(row) for row in rng.choice(list("ACGT"), (ITEMS, 50))]
    batch = rng.integers(0, 5, ITEMS)
    if plant:
        sequences = [plant(one) if has else one for one, has in zip(sequences, planted, strict=True)]
        batch[planted] = 5
    columns = {"sequence": sequences, "batch": batch, "split": np.where(np.arange(ITEMS) < train, "train", "test")}
    frame = pl.DataFrame(columns | {f"t{number}": row for number, row in enumerate(labels.astype(np.int8))})
    report, _ = run_audit(load_task(frame, label_col="t*", group_col="batch"), checks=",".join(checks), n_boot=20)
    return {name: report["checks"][name] for name in checks}


@pytest.mark.parametrize("check", PLANTS)
def test_a_shortcut_on_one_label_of_hundreds_is_found(check):
    entry = statuses([check], PLANTS[check])[check]
    assert entry["status"] in ("WARN", "FAIL")
    assert "t217" in entry["reason"]


@pytest.mark.parametrize("train", [600, 0])
@pytest.mark.slow
def test_clean_labels_pass(train):
    assert {entry["status"] for entry in statuses(PLANTS, None, train).values()} <= {"PASS", "SKIP"}


def test_a_rare_value_has_a_cut():
    feature = np.zeros(5000)
    feature[:3] = 1
    assert screens.cuts_of([feature], np.arange(5000)).sum(0).tolist() == [3]


@pytest.mark.parametrize("count", [2, 200])
@pytest.mark.parametrize("planted", [True, False])
def test_each_of_several_measurements_is_judged(count, planted, tmp_path):
    rng = np.random.default_rng(2)
    lengths, targets = rng.integers(40, 80, ITEMS), rng.normal(size=(count, ITEMS))
    if planted:  # they cancel in the mean
        targets[-2:] += np.outer([1, -1], lengths - 60)
    targets[0, ::9] = np.nan
    frame = pl.DataFrame({f"t{number}": row for number, row in enumerate(targets)})
    frame = frame.with_columns(sequence=pl.Series(["".join(rng.choice(list("ACGT"), size)) for size in lengths]))
    frame[:600].write_csv(tmp_path / "train.csv")
    frame[600:].select(frame.columns[::-1]).write_csv(tmp_path / "test.csv")
    report, _ = run_audit(load_task(tmp_path, label_col="t*"), checks="shortcut.length", n_boot=20)
    entry = report["checks"]["shortcut.length"]
    assert entry["status"] == ("FAIL" if planted else "PASS")
    assert not planted or entry["evidence"]["label"] in (f"t{count - 2}", f"t{count - 1}")
    assert report["best_rule"]["value"] < 0.5
