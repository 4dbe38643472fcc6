import hashlib
from pathlib import Path

import polars as pl
import pytest
from helpers import DATA, needs_data

from seqleak.core.errors import InputError
from seqleak.inputs import find_tasks, load_reference, load_task

NAMES = ("negative", "positive")


def save(frame, name):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".fa":
        path.write_text("".join(f">s{i}\n{sequence}\n" for i, sequence in enumerate(frame["sequence"])))
    elif path.suffix == ".txt":
        path.write_text("\n".join(frame["sequence"]))
    else:
        {".csv": frame.write_csv, ".parquet": frame.write_parquet, ".arrow": frame.write_ipc_stream}[path.suffix](path)


def lay_out(rows, pattern):
    """Write each row to the file that the pattern names; what the name says is left out of the file."""
    names = [
        pattern.format(**r, i=i, Split=r["split"].title(), name=NAMES[r["label"]], shard=i // 2 % 2)
        for i, r in enumerate(rows)
    ]
    frame = pl.DataFrame(rows).drop("split", *["label"] * ("{name}" in pattern or "{label}" in pattern))
    for name in set(names):
        save(frame.filter(pl.Series(names) == name), name)


@pytest.mark.parametrize(
    "pattern",
    [
        "t/{split}.csv",
        "t/x_{Split}_y.csv",
        "t/my{Split}Set.csv",
        "t/test_run_{split}.csv",
        "t/unzipped/task/{split}.csv",
        "t/data/{split}-0000{shard}-of-00002.parquet",
        "t/{split}_{shard}.parquet",
        "t/{split}/000{shard}.parquet",
        "t/split={split}/label={label}/part-0.parquet",
        "t/label={label}/split={split}/0.parquet",
        "t/{split}/data-00000-of-00001.arrow",
        "t/{split}/{name}/{i}.txt",
        "t/{split}/{label}/{i}.txt",
        "t/{split}_data/{name}.csv",
        "t/{split}/{name}.txt",
        "t/m6A_{name}_{split}.fa",
        "t/{split}{split}_{name}_{split}.fa",
        "t/{name}/{split}.fa",
    ],
)
def test_layout(pattern, rows, put, reads_back):
    lay_out(rows, pattern)
    for name in ("README.txt", "state.json", "._train.csv", "manifest.tsv", "clean.json", "train.items.parquet"):
        put(f"t/{name}", "not data")
    reads_back("t", ordered=False, classes=NAMES if "{name}" in pattern else "01")
    assert not any("Left out" in note for note in load_task("t").notes)
    assert len(find_tasks("t")) == 1


def test_flags_take_folders_and_labelled_files(rows, reads_back):
    lay_out(rows, "{split}/{name}.fa")
    reads_back(
        train="train",
        dev="dev",
        test=["test/negative.fa@negative", Path("test/positive.fa@positive")],
        ordered=False,
        classes=NAMES,
    )


def test_eval_is_test_unless_there_is_one(rows, items):
    for name in ("train", "eval"):
        save(pl.DataFrame(rows).drop("split"), f"t/{name}.csv")
    assert set(items("t")["split"]) == {0, 2}
    save(pl.DataFrame(rows).drop("split"), "t/test.csv")
    assert items("t")["split"].unique(maintain_order=True).to_list() == [0, 1, 2]


def test_a_split_column_counts_over_a_name_and_under_a_flag(rows, items):
    frame = pl.DataFrame(rows)
    save(frame[:40], "t/train.csv")
    save(frame[40:], "t/test.csv")
    assert items("t")["split"].to_list() == [0] * 30 + [1] * 10 + [2] * 20
    assert "--data" in load_task(train="t/train.csv", test="t/test.csv").notes[0]
    assert items(train="t/train.csv", test="t/test.csv")["split"].to_list() == [0] * 40 + [2] * 20


def test_a_file_without_a_split_is_reported(rows, refusal):
    lay_out(rows, "t/{split}.csv")
    Path("t/dev.csv").rename("t/holdout.csv")
    assert "holdout.csv" in load_task("t").notes[0]
    Path("t/test.csv").unlink()
    assert "holdout.csv" in refusal("t")


def test_the_same_data_in_two_formats_is_refused(rows, refusal):
    lay_out(rows, "t/{split}.csv")
    lay_out(rows, "t/{split}.parquet")
    assert "two formats" in refusal("t")


def test_only_a_shard_may_be_empty(rows, reads_back, refusal):
    lay_out(rows, "t/{split}/part-0.parquet")
    save(pl.DataFrame(rows).drop("split").clear(), "t/test/part-1.parquet")
    reads_back("t")
    Path("t/test/part-0.parquet").unlink()
    assert "part-1.parquet has no rows" in refusal("t")


def test_inputs_of_a_folder_of_items(rows, put, refusal):
    lay_out(rows, "t/{split}/{name}/{i}.txt")
    task = load_task("t")
    assert len(task.paths) == 60
    first, *others = task.describe_inputs()
    assert (first["path"], first["split"], first["label"], len(others)) == ("t/train/negative", "train", "negative", 5)
    assert next(task.batches())["id"].to_list() == [str(i) for i in range(0, 30, 2)]
    put("t/train/negative/8.txt", "ACGT?")
    assert load_task("t").describe_inputs()[0]["sha256"] != first["sha256"]
    assert refusal("t").startswith("t/train/negative/8.txt: '?'")


def test_names_and_hashes(rows):
    lay_out(rows, "mouse/0/{split}.csv")
    lay_out(rows, "H3_{split}.csv")
    assert load_task("mouse/0").name == load_task(train="mouse/0/train.csv", test="mouse/0/test.csv").name == "mouse_0"
    task = load_task(data=["H3_train.csv", "H3_test.csv"])
    assert task.name == "H3"
    assert task.describe_inputs()[1]["sha256"] == hashlib.sha256(Path("H3_test.csv").read_bytes()).hexdigest()


@pytest.mark.parametrize("names", [("H3", "H4"), ("1", "10"), ("fold0", "fold1")])
def test_files_of_several_tasks_are_not_pooled(names, rows, refusal, reads_back):
    for name in names:
        lay_out(rows, f"t/{name}_{{split}}.csv")
    assert "seqleak suite" in refusal("t")
    assert tuple(find_tasks("t")) == names
    reads_back(**find_tasks("t")[names[1]], ordered=False)


def test_find_tasks(rows, put, reads_back, refusal):
    lay_out(rows, "all/a/one/{split}.csv")
    put("all/broken/train.parquet", "not parquet")
    put("all/scores.csv", "model,score\ncnn,0.5\nlstm,0.4\n")
    save(pl.DataFrame([{**row, "Task": task} for task in ("H3", "it's/../x") for row in rows]), "all/many.csv")
    tasks = find_tasks("all")
    assert list(tasks) == ["many/H3", "many/it_s_.._x", "a/one", "broken"]
    for name in list(tasks)[:3]:
        reads_back(**tasks[name])
    assert "train.parquet" in refusal(**tasks["broken"])
    assert list(find_tasks("all/many.csv")) == ["H3", "it_s_.._x"]
    assert "seqleak suite" in refusal("all")


def test_a_link_to_a_parent_is_not_followed(rows, reads_back):
    lay_out(rows, "t/{split}.csv")
    Path("t/data").symlink_to(".")
    reads_back("t")


def test_reference(rows):
    lay_out(rows, "t/{split}.csv")
    assert not load_reference("other=t/train.csv").has_split
    for reference in (load_reference("other=t/train.csv,t/test.csv"), load_reference("other", "t")):
        assert (reference.name, reference.has_split) == ("other", True)
        assert pl.concat(reference.batches())["label"].count() == 0
    with pytest.raises(InputError, match="NAME=FILE"):
        load_reference("t/train.csv")


def test_gene_pair_folder(put, items):
    put("t/scores/model.npy")
    pl.DataFrame({"contig": "c", "i": [0, 1], "j": [1, 2], "label": [0, 1], "gap": [5, 9]}).write_parquet(
        "t/items.parquet"
    )
    assert items(task_dir="t").rows() == items("t").rows() == [(2, None, "0"), (2, None, "1")]
    assert load_task("t").paths == (Path("t/items.parquet"), Path("t/scores/model.npy"))


@needs_data
@pytest.mark.parametrize(
    ("name", "counts", "classes"),
    [
        ("mirbind_pairs", [30784, 2000, 4000], 2),
        ("nrc_ncrna13", [6160, 2529], 13),
        ("rna_ac4c_meta", [2296, 934], 2),
        ("genomic_benchmarks/human_enhancers_cohn", [20843, 6948], 2),
        ("uci/splice.data", [3190], 3),
        ("cnnprom_ecoli", [3839], 2),
    ],
)
def test_real_benchmark(name, counts, classes, items):
    found = items(DATA / name, unsplit=True)
    assert found["split"].value_counts().sort("split")["count"].to_list() == counts
    assert found["label"].n_unique() == classes


def test_our_own_outputs_in_a_task_folder_pass_unremarked(rows, put, reads_back):
    lay_out(rows, "t/{split}.csv")
    lay_out(rows, "t/cleaned/{split}.csv")
    for name in ("test.json", "test.html", "test.links.parquet", "t.predictions.csv", "cleaned/clean.json"):
        put(f"t/{name}", "{}")
    reads_back("t")
    assert load_task("t").notes == ()


def test_a_whole_task_is_not_taken_for_one_split(rows, refusal):
    lay_out(rows, "t/{split}.csv")
    assert "several splits" in refusal(train="t", test="t/test.csv")


def test_reference_with_a_set_column_of_another_meaning(rows):
    assert not load_reference("other", pl.DataFrame(rows).with_columns(split=pl.lit("fold1"))).has_split
