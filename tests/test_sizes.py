"""Small tasks on the path that the largest take: many slices, parts and buckets, and rules on a sample."""

import pytest
from helpers import clean_rows, force, task_of, workspace_of
from planted import TASKS, assert_same_audit, auditor

from seqleak import run_audit
from seqleak.core.settings import DEV, TEST, TRAIN
from seqleak.items.sample import rule_sample

# Odd and unequal, so that no two kinds of boundary fall together. The buckets of the k-mer index share out the budget
# of hits, so they may change a result; tests/links compares those with brute force.
TINY = {
    "SLICE_ROWS": 61,
    "BUCKET_ROWS": 83,
    "PART_ROWS": 47,
    "PART_BASES": 5003,
    "BATCH_BASES": 3001,
    "PAIR_BASES": 7001,
    "CHUNK_POSTINGS": 6007,
    "_MANY_BUCKETS": 1,
    "PART_HITS": 5001,
    "PART_PAIRS": 151,
    "EDGES_IN_MEMORY": 5,
    "ROW_GROUP": 71,
    "SEARCH_PIECE": 4001,
    "_BATCH_ITEMS": 67,
    "_WINDOW": 1 << 14,
    "_MOST_MAPPED": 0,
}


@pytest.mark.parametrize("make", TASKS)
@pytest.mark.slow
def test_sizes_and_threads_change_nothing(make, tmp_path, monkeypatch):
    run = auditor(make, tmp_path)
    expected = run(threads=1)
    assert expected[1]["leak"].sum() > 10
    force(monkeypatch, **TINY)
    assert_same_audit(run(threads=2, memory_limit="4GB"), expected)


@pytest.fixture
def small_sample(monkeypatch):
    force(monkeypatch, MOST={TRAIN: 200, DEV: 20, TEST: 150})


def test_the_sample_is_bounded_keeps_a_rare_class_and_ignores_row_order(rng, small_sample):
    rows = [row | {"id": str(i), "label": int(i % 50 == 0)} for i, row in enumerate(clean_rows(rng, 1000, 50, 100, 30))]
    chosen = []
    for ordered in (rows, rng.sample(rows, len(rows))):
        with workspace_of(ordered) as workspace:
            sample = rule_sample(workspace)
            chosen.append(sample.columns("id", "split", "code").sort("id"))
            sizes = [len(chosen[-1].filter(split=TRAIN, code=code)) for code in (0, 1)]
            assert sample.class_weights * sizes == pytest.approx([980, 20])
    assert chosen[0].equals(chosen[1]) and len(chosen[0].filter(split=TRAIN, code=1)) == 20
    assert len(chosen[0].filter(split=TRAIN)) <= 202
    assert [len(chosen[0].filter(split=split)) for split in (DEV, TEST)] == [20, 100]


@pytest.mark.parametrize("make", TASKS)
@pytest.mark.slow
def test_a_sample_changes_no_count_and_no_table(make, tmp_path, monkeypatch):
    run = auditor(make, tmp_path)
    whole = run()
    force(monkeypatch, MOST={TRAIN: 50, DEV: 10, TEST: 35})
    sampled = run()
    assert sampled[1].equals(whole[1]) and sampled[2].equals(whole[2])
    for name, entry in whole[0]["checks"].items():
        found = sampled[0]["checks"][name]
        assert (found["status"] == "SKIP") == (entry["status"] == "SKIP"), name
        if entry["unit"] == "share" and name.startswith(("overlap", "reference", "duplicates", "labels")):
            assert (found["value"], found["n"]) == (entry["value"], entry["n"]), name


@pytest.mark.parametrize(
    ("name", "planted"),
    [
        ("shortcut.length", lambda text: text + text[:15]),
        ("shortcut.case", str.lower),
        ("shortcut.ambiguous", lambda text: text[:-4] + "NNNN"),
        ("shortcut.position_motif", lambda text: text[:20] + "GAT" + text[23:]),
    ],
)
@pytest.mark.parametrize("train", [600, 0])
def test_a_shortcut_is_found_in_a_sample(rng, small_sample, name, planted, train):
    rows = clean_rows(rng, train, 0, 500, 60)
    for row in rows[1::2]:
        row["sequence"] = planted(row["sequence"])
    found = run_audit(task_of(rng.sample(rows, len(rows))), checks=name)[0]["checks"][name]
    assert found["status"] == "FAIL" and found["value"] > 0.9


@pytest.mark.slow
def test_clean_data_passes_in_a_sample(rng, small_sample):
    report, items = run_audit(task_of(clean_rows(rng, 600, 100, 400)))
    statuses = [entry["status"] for entry in report["checks"].values()]
    assert not {"WARN", "FAIL"} & set(statuses) and statuses.count("PASS") > 15 and len(items) == 1100
