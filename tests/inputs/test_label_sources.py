"""Where labels come from: several columns, files of their own, and the choice among candidates."""

import numpy as np
import polars as pl
import pytest

from seqleak.inputs import load_task

SPLITS = ("train", "dev", "test")


@pytest.fixture
def frame(rows):
    return pl.DataFrame(rows)


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_thousands_of_label_columns(name, frame, items):
    bits = np.random.default_rng(0).random((60, 2000)) < 0.002
    wide = frame.drop("label").hstack(pl.DataFrame(bits.astype(np.int8), [f"track_{i:04}" for i in range(2000)]))
    (wide.write_csv if name == "t.csv" else wide.write_parquet)(name)
    wanted = [";".join(f"track_{i:04}" for i in np.flatnonzero(row)) for row in bits]
    assert items(name, label_col="Track_*")["label"].to_list() == wanted
    assert "2,000 columns from 'track_0000' to 'track_1999'" in load_task(name, label_col="track_*").took


@pytest.mark.parametrize(
    ("a", "b", "labels"),
    [
        ([1, 0, 1, None], ["TRUE", "false", "NA", None], ["a;b", "", "a", None]),
        ([1, 0, 0, -1], [0, 1, 1, -1], ["a", "b", "b", None]),
        ([1, -1, 1, -1], [1, 1, -1, -1], ["a;b", "b", "a", ""]),
        (["x", "y", "x", None], [1, 2, 2, None], ["a=x;b=1", "a=y;b=2", "a=x;b=2", None]),
    ],
)
def test_what_label_columns_hold(a, b, labels, items):
    assert items(test={"seq": ["ACGT"] * 4, "a": a, "b": b}, label_col=["a", "b"])["label"].to_list() == labels


def test_columns_of_measurements_give_their_mean(frame, items, refusal):
    frame = frame.with_columns(a=pl.int_range(60) / 4, b=pl.int_range(60) * 0.75)
    assert items(frame, label_col="a,b")["label"].cast(float).to_list() == [i / 2 for i in range(60)]
    assert "no column 'c'" in refusal(frame, label_col="a,c")
    assert "no column 'z*'" in refusal(frame, label_col="z*")
    assert "--task-type regression" in refusal(train=frame.with_columns(a=0, b=1), test=frame, label_col="a,b")


@pytest.mark.parametrize(("data", "labels"), [("x_{}.txt", "y_{}.txt"), ("{}.txt", "{}_labels.npy")])
def test_label_files(data, labels, frame, put, reads_back, refusal, small_blocks):
    for (split,), part in frame.partition_by("split", as_dict=True).items():
        put(f"t/{data.format(split)}", "\n".join(part["sequence"]))
        if "npy" in labels:
            np.save(f"t/{labels.format(split)}", part["label"].to_numpy())
        else:
            np.savetxt(f"t/{labels.format(split)}", part["label"].to_numpy())
    files = {split: f"t/{data.format(split)}" for split in SPLITS}
    reads_back("t")
    reads_back(**files)
    assert len(load_task("t").paths) == 6 and labels.format("train") in load_task("t").took
    reads_back(**files, labels=",".join(f"{split}=t/{labels.format(split)}" for split in SPLITS))
    assert "30 items, but" in refusal(**files, labels={"train": f"t/{labels.format('test')}"})
    assert "no input is that split" in refusal(test=files["test"], labels="train=y.txt")


def test_one_label_file_for_several_inputs(frame, put, reads_back, small_blocks):
    parts = [part.drop("label") for part in frame.iter_slices(25)]
    reads_back(parts, labels=put("y.csv", frame.select(answer=pl.col("label").cast(str) + ".0" + "0" * 40).write_csv()))
    reads_back(parts, labels=frame["label"].to_list())


def test_a_matrix_of_labels(put, items):
    put("y.txt", "0 1 1" + " 0" * 20 + "\n1 0 0" + " 0" * 20 + "\n")
    assert items(test=["ACGT", "AAAA"], labels="y.txt")["label"].to_list() == ["label_1;label_2", "label_0"]


def test_labels_in_another_order_are_refused(put, refusal):
    data = {"id": ["a", "b"], "seq": ["ACGT"] * 2}
    assert "y.csv, line 2" in refusal(test=data, labels=put("y.csv", "id,label\nb,0\na,1\n"))


@pytest.mark.parametrize(
    "extra",
    [
        {"source": pl.lit("lab")},
        {"target": pl.lit("CTCF")},
        {"blob": pl.lit(b"\xff\x00"), "day": pl.date(2026, 1, pl.int_range(60) % 3 + 1)},
        {"score": float("nan"), "embedding": pl.concat_list(pl.int_range(60) / 7, 0.5)},
    ],
)
def test_columns_that_cannot_be_the_label(extra, frame, reads_back):
    reads_back(frame.rename({"label": "activity"}).with_columns(**extra))


def test_a_label_that_is_constant_at_the_start_of_its_file(frame, put, refusal, items, small_blocks):
    frame = frame.rename({"label": "bound"}).sort("bound").with_columns(source=pl.lit("lab"))
    assert items(put("t.csv", frame.write_csv()))["label"].n_unique() == 2
    assert "'bound', 'gc'" in refusal(put("t.csv", frame.with_columns(gc=pl.int_range(60) % 7).write_csv()))


def test_a_constant_column_without_a_header(rows, put, items):
    put("t.csv", "".join(f"{row['sequence']},lab,{i * i / 7}\n" for i, row in enumerate(rows)))
    assert float(items(test="t.csv")["label"][2]) == 4 / 7


@pytest.mark.parametrize(
    ("columns", "flag"),
    [
        ({"class": "label", "y": 1 - pl.col("label")}, "--label-col"),
        ({"seq": "sequence", "dna": pl.col("sequence").str.reverse()}, "--seq-col"),
        ({"set": "split", "partition": pl.col("split").reverse()}, "--split-col"),
    ],
)
def test_two_names_of_one_rank_are_refused_unless_they_agree(columns, flag, frame, refusal, reads_back):
    first, second = columns
    tied = frame.with_columns(**columns).drop(columns[first])
    assert flag in refusal(tied)
    reads_back(tied.with_columns(pl.col(first).alias(second)))


def test_shards_with_numbers_for_names(frame, put, reads_back):
    for (split,), part in frame.partition_by("split", as_dict=True, include_key=False).items():
        for shard, half in enumerate(part.iter_slices(len(part) // 2)):
            put(f"a/{split}/{shard}.csv", half.rename({"label": "activity"}).write_csv())
            put(f"b/{split}_{shard}.fa", "".join(f">s|{'ne'[y]}\n{x}\n" for x, y in half.rows()))
    reads_back("a")
    reads_back("b", classes="ne")


def test_a_name_and_a_column_that_could_both_be_the_label(frame, put, refusal, items):
    for name in ("K562_train", "HepG2_train", "K562_test", "HepG2_test", "b/pos_test", "b/neg_test"):
        put(f"t/{name}.csv", frame.select("sequence", activity="label").write_csv())
    assert "--label-col" in refusal("t")
    assert set(items("t", label_col="activity")["label"]) == {"0", "1"}
    assert set(items("t", label_col="file")["label"]) == {"K562", "HepG2"}
    assert set(items("t/b")["label"]) == {"pos", "neg"}


def test_booleans_in_one_split_and_numbers_in_another(frame, items):
    found = items(train=frame.drop("split").cast({"label": pl.Boolean}), test=frame.drop("split"))
    assert found["label"].to_list() == ["0", "1"] * 60


@pytest.mark.parametrize(
    "header", ["s{i} [class={}] [organism=Homo sapiens]", "s{i} class={} split=test", "s{i}; class: {}; len:4"]
)
def test_classes_of_several_words(header, put, items):
    names = ["long ncRNA", "long intergenic", "short"] * 4
    put("t.fa", "".join(f">{header.format(name, i=i)}\nACGT\n" for i, name in enumerate(names)))
    assert items(test="t.fa")["label"].to_list() == names


def test_a_description_after_the_label_is_no_part_of_it(put, items):
    put("t.fa", "".join(f">s{i} label={'ab'[i % 2]} clone {i}\nACGT\n" for i in range(8)))
    assert items(test="t.fa")["label"].to_list() == ["a", "b"] * 4
