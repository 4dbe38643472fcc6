import json

import polars as pl
import pytest

from seqleak.inputs import find_tasks, load_task

WANTED = [0, 0, 0, 2, 1, 2] * 10
FLAGS = {"test_split": "fold3,fold5", "dev_split": "fold4"}


@pytest.fixture
def frame(rows):
    return pl.DataFrame(rows).drop("split").with_columns(n=pl.int_range(60) % 6)


@pytest.mark.parametrize("column", ["fold", "split", "Folds"])
@pytest.mark.parametrize("spelling", ["fold{}", "{}", "Fold_0{}"])
def test_folds_in_a_column(column, spelling, frame, items, refusal):
    frame = frame.with_columns(pl.format(spelling, "n").alias(column)).drop("n")
    assert items(frame, **FLAGS)["split"].to_list() == WANTED
    assert "(fold3+fold5 as test, fold4 as dev)" in load_task(frame, **FLAGS).took
    first, second, *_, last = frame[column][:6]
    assert f"{last}. Add, for example, `--test-split {first} --dev-split {second}`" in refusal(frame)
    assert "no fold '9' for --test-split" in refusal(frame, test_split=9)
    assert not load_task(frame, unsplit=True).has_split


@pytest.mark.parametrize("pattern", ["t/fold{}.csv", "t/data_fold{}.csv", "t/fold{}/items.csv"])
def test_folds_as_files(pattern, frame, put, items, refusal):
    files = [put(pattern.format(n), frame.filter(n=n).drop("n").write_csv()) for n in range(6)]
    assert items("t", **FLAGS)["split"].to_list() == sorted(WANTED)
    assert items("t", test_split=[3])["sequence_0"][-10:].equals(frame.filter(n=3)["sequence"])
    assert "fold0, fold1, fold2" in refusal("t")
    assert len(find_tasks("t")) == 1
    if "items" not in pattern:
        assert sorted(items(files, **FLAGS)["split"]) == sorted(WANTED)


@pytest.mark.parametrize(("names", "flags"), [("fold{}", FLAGS), ("{}", FLAGS), (None, {})])
def test_the_fourth_field_of_bed(names, flags, put, items):
    words = [names.format(i % 6) if names else ("train", "valid", "test")[WANTED[i]] for i in range(60)]
    found = items(put("t.bed", "".join(f"chr1\t{i}\t99\t{word}\n" for i, word in enumerate(words))), **flags)
    assert (found["split"].to_list(), found["label"].count()) == (WANTED, 0)


def test_chromosomes_as_folds_stay_coordinates(frame, items):
    frame = frame.select("label", chrom=pl.format("chr{}", "n"), start=0, end=9)
    found = items(frame, split_col="chrom", test_split="chr3,5", dev_split="chr4")
    assert (found["split"].to_list(), found["chrom"][1]) == (WANTED, "chr1")


def test_folds_within_a_training_file(frame, put, items):
    put("t/train.csv", frame.rename({"n": "fold"}).write_csv())
    put("t/test.csv", frame.rename({"n": "fold"}).write_csv())
    assert items("t")["split"].to_list() == [0] * 60 + [2] * 60
    assert items("t", dev_split=4)["split"].to_list() == [0, 0, 0, 0, 1, 0] * 10 + [2] * 60


def test_usual_words_keep_their_meaning_unless_a_flag_replaces_it(items, refusal):
    frame = pl.DataFrame({"sequence": "ACGTACGT", "split": ["train", "valid", "test", "test_ood"]})
    assert items(frame, test_split="test,test_ood")["split"].to_list() == [0, 1, 2, 2]
    assert "The rows of test count as train" in load_task(frame, test_split="test_ood").notes[0]
    assert "both" in refusal(frame, test_split="dev", dev_split="valid")


def test_another_test_set_is_read_only_on_request(frame, put, items):
    for size, name in enumerate(("train", "test", "test_ood"), 1):
        put(f"t/data/{name}-00000-of-00001.jsonl", "\n".join(map(json.dumps, frame[:size].to_dicts())))
    assert items("t")["split"].to_list() == [0, 2, 2]
    assert "test_ood" in load_task("t").notes[0]
    assert items("t", test_split="test_ood")["split"].to_list() == [0, 2, 2, 2]
