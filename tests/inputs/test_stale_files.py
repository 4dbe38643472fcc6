"""Folders that hold more than the task."""

import json
from pathlib import Path

import polars as pl
import pytest

from seqleak.inputs import find_tasks, load_task


@pytest.fixture
def save(rows):
    def save(name, split):
        path, part = Path(name), pl.DataFrame(rows).filter(split=split).drop("split")
        path.parent.mkdir(parents=True, exist_ok=True)
        {".csv": part.write_csv, ".parquet": part.write_parquet, ".arrow": part.write_ipc_stream}[path.suffix](path)

    return save


@pytest.fixture
def save_all(save):
    return lambda pattern: [save(pattern.format(split), split) for split in ("train", "dev", "test")]


@pytest.mark.parametrize(
    ("pattern", "stray"),
    [
        *(("{}.csv", name) for name in ("test_predictions", "train - Copy", "train (1)", "Copy of train", "test_ood")),
        ("H3_{}.csv", "H3_train_old"),
        ("{}/data.csv", "test/predictions"),
        ("{}/0.csv", "test_ood/0"),
        ("{}-00000-of-00001.csv", "train-00000-of-00001 copy"),
        ("{}-00000-of-00001.csv", "train-00002-of-00003"),
    ],
)
def test_a_stray_file_is_left_out_with_a_note(pattern, stray, save, save_all, reads_back):
    save_all(f"t/{pattern}")
    save(f"t/{stray}.csv", "train")
    reads_back("t")
    assert any("Left out" in note for note in load_task("t").notes)
    assert len(find_tasks("t")) == 1


@pytest.mark.parametrize("names", [("train", "train_extra"), ("train-0-of-1", "train-0-of-2", "train-1-of-2")])
def test_files_that_may_belong_are_refused(names, save, refusal):
    for name in (*names, "test"):
        save(f"t/{name}.csv", "train")
    assert "--train, --dev and --test" in refusal("t")


def test_missing_shards_are_noted(save_all):
    save_all("t/{}-00001-of-00003.parquet")
    assert "1 of the 3" in load_task("t").notes[0]


def test_a_folder_that_was_saved_twice(save, save_all, put, reads_back):
    save_all("t/{}/data-00000-of-00001.arrow")
    for name in ("train/data-00000-of-00002", "train/data-00001-of-00002", "validation/data-00000-of-00001"):
        save(f"t/{name}.arrow", "test")
    state = {"_data_files": [{"filename": "data-00000-of-00001.arrow"}, {"filename": "gone.arrow"}]}
    put("t/train/state.json", json.dumps(state))
    put("t/dataset_dict.json", json.dumps({"splits": ["train", "dev", "test"]}))
    reads_back("t")
    assert any("missing" in note and "gone.arrow" in note for note in load_task("t").notes)


@pytest.mark.parametrize("folder", ["t", "t/v2"])
def test_the_files_of_a_dataset_card(folder, save, put, reads_back, items):
    files = {"train": "a", "validation": "b", "test": "c", "test_ood": "d"}
    for file, split in zip(files.values(), ("train", "dev", "test", "dev"), strict=True):
        save(f"t/v2/{file}-0.parquet", split)
    save("t/v2/train.parquet", "test")
    listing = "".join(f"  - split: {name}\n    path: v2/{file}-*\n" for name, file in files.items())
    put("t/README.md", f"---\nlicense: mit\nconfigs:\n- config_name: default\n  data_files:\n{listing}---\n# A task\n")
    reads_back(folder)
    assert (items(folder, test_split="test_ood")["split"] == 2).sum() == 10


def test_a_delta_table_in_a_folder_named_like_a_file(save, save_all, put, reads_back):
    save_all("t/{}.parquet/part-00001-b.snappy.parquet")
    save("t/train.parquet/part-00000-a.snappy.parquet", "test")
    old, new = ({"path": f"part-0000{name}.snappy.parquet"} for name in ("0-a", "1-b"))
    for number, actions in enumerate([[{"protocol": {}}, {"add": old}], [{"remove": old}, {"add": new}]]):
        put(f"t/train.parquet/_delta_log/{number:020}.json", "\n".join(map(json.dumps, actions)))
    reads_back("t")
    log = Path("t/train.parquet/_delta_log")
    pl.DataFrame([{"add": old}]).write_parquet(log / f"{0:020}.checkpoint.parquet")
    (log / f"{0:020}.json").unlink()
    reads_back("t")


def test_a_delta_checkpoint_with_sidecars_and_logs_that_cannot_be_followed(save, save_all, put, reads_back, refusal):
    save_all("t/{}/b.parquet")
    save("t/train/a.parquet", "test")
    log = "t/train/_delta_log"
    put(f"{log}/{7:020}.checkpoint.80a083e8-7026.json", json.dumps({"sidecar": {"path": "s.parquet"}}))
    pl.DataFrame([{"add": {"path": "b.parquet"}}]).write_parquet(put(f"{log}/_sidecars/s.parquet"))
    reads_back("t")
    put(f"{log}/{9:020}.json", json.dumps({"metaData": {"configuration": {"delta.columnMapping.mode": "name"}}}))
    assert "commit 8" in refusal("t")
    put(f"{log}/{8:020}.json")
    assert "column mapping" in refusal("t")


def test_folders_with_more_than_the_split_in_their_names(save, save_all, reads_back):
    save_all("t/{}_sample_0/items.csv")
    reads_back("t")
    save_all("u/test_run/{}.csv")
    save_all("u/train_run/{}.csv")
    assert list(find_tasks("u")) == ["test_run", "train_run"]
