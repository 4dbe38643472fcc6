import pickle
import random
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from seqleak.core.errors import InputError
from seqleak.inputs import read_label_scheme, read_labels


def labels_of(train, test=(), task_type="auto"):
    raw = pl.Series([None if value is None else str(value) for value in (*train, *test)], dtype=pl.String)
    return read_labels(
        raw, np.repeat([0, 2], [len(train), len(test)]), SimpleNamespace(task_type=task_type, label_origin="t.csv")
    )


@pytest.mark.parametrize(
    ("values", "classes"),
    [
        (["10", "1.0", "2", "1", "+2"], ("1", "2", "10")),
        (["NA", "EU", None], ("EU", "NA")),
        (["pos", "Pos", "pos", "neg"], ("neg", "pos")),
        (["+", "-"], ("+", "-")),
        ([0, 0.5, 1], ("0", "0.5", "1")),
        (["0;1;0", "1;0;0"], ("0", "1")),
        (["['a']", "['b']"], ("a", "b")),
        (list(range(25)) * 10, tuple(map(str, range(25)))),
    ],
)
def test_classes(values, classes):
    labels = labels_of(values)
    assert (labels.kind, labels.classes) == ("classification", classes)
    assert labels.text.to_list() == [classes[code] if code >= 0 else None for code in labels.codes]
    assert labels.known.tolist() == [value is not None for value in values]


def test_merged_spellings_are_noted():
    assert "'pos', 'Pos'" in labels_of(["pos", "Pos", "pos"]).notes[0]


@pytest.mark.parametrize("values", [[i / 7 for i in range(12)], [i * i for i in range(30)] * 20])
def test_many_numbers_are_regression(values):
    labels = labels_of([*values, "NA", "inf"])
    assert (labels.kind, labels.known.sum()) == ("regression", len(values))
    assert labels.values[:-2].tolist() == values
    assert labels_of(values, task_type="classification").kind == "classification"


@pytest.mark.parametrize("stand_in", [None, "-1", "-1.0"])
def test_hidden_test_labels(stand_in):
    labels = labels_of([0, 1], [stand_in] * 2)
    assert (labels.hidden, labels.classes, labels.codes.tolist()) == (True, ("0", "1"), [0, 1, -1, -1])


def test_labels_that_are_not_hidden():
    assert not labels_of([-1, 1], [-1, -1]).hidden
    absent = labels_of([None], [None])
    assert (absent.kind, absent.hidden, absent.notes) == ("none", False, ())


@pytest.mark.parametrize("spell", [";".join, ", ".join, str])
def test_multilabel_against_sets(spell):
    rng = random.Random(3)
    sets = [rng.sample("abcd", rng.randrange(1, 4)) for _ in range(50)]
    labels = labels_of([*map(spell, sets), None])
    assert (labels.kind, labels.classes) == ("multilabel", tuple("abcd"))
    assert labels.text.to_list() == [*(";".join(sorted(some)) for some in sets), None]
    for index, name in enumerate("abcd"):
        assert labels.membership(index).tolist() == [*(name in some for some in sets), False]


def test_rows_of_indicators(items):
    frame = pl.DataFrame({"sequence": "ACGT", "label": [[1, 0, 1], [0, 0, 0], [0, 1, 0]]})
    assert items(test=frame)["label"].to_list() == ["0;2", "", "1"]


def test_row_order_plays_no_part():
    values = ["a;B", "b;A", "c", "C", None] * 3
    assert len({labels_of(random.Random(seed).sample(values, 15)).classes for seed in range(10)}) == 1


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ([f"{i},5" for i in range(30)], "--task-type regression or --task-type multilabel"),
        ([*(i / 7 for i in range(30)), "high"], "'high' is not one"),
        ([f"{i / 7};{i / 3}" for i in range(30)], "list of measurements"),
        ([f"class{i}" for i in range(10_001)], "limit of 10,000"),
    ],
)
def test_refused_labels(values, cause):
    with pytest.raises(InputError, match=cause):
        labels_of(values)


def test_too_many_classes_are_refused_before_the_end(refusal):
    names = pl.select(sequence=pl.lit("ACGT"), label=pl.format("gene{}", pl.int_range(10_001)))
    message = refusal(train=names, test=pl.DataFrame({"sequence": ["never read"], "label": "a"}))
    assert "column 'label': there are more classes than the limit of 10,000" in message


def test_reading_commas_as_lists_is_noted_and_can_be_turned_off():
    values = ["liver, adult", "liver, fetal"]
    assert "--task-type" in labels_of(values).notes[0]
    assert labels_of(values, task_type="classification").classes == tuple(values)


@pytest.mark.parametrize("slip", ["NaN", "#DIV/0!", "n/a"])
def test_a_word_among_numeric_classes_is_noted(slip):
    labels = labels_of([0, 1] * 10 + [slip])
    assert slip in labels.classes and repr(slip) in labels.notes[0]
    assert not labels_of([1, 2, "X"] * 10).notes


@pytest.mark.parametrize(
    "values",
    [
        ["pos", "Pos", "neg", None],
        [i / 7 for i in range(40)] + ["NA"],
        [i * i for i in range(40)] + ["-0"],
        ["a;b", "B", "c, a", "[]", None],
        ["[0 1 1]", "[1 0 0]", "[0 0 0]"],
    ],
)
def test_streamed_labels_equal_those_in_memory(values, monkeypatch):
    whole = labels_of(values * 3, [-1] * 4)
    monkeypatch.setattr("seqleak.inputs.labels.inference.KEPT_TALLY_BYTES", 0)
    monkeypatch.setattr("seqleak.inputs.labels.inference.INTEGERS_PER_PASS", 30)
    raw = [None if value is None else str(value) for value in [*values * 3, *[-1] * 4]]
    frame = pl.DataFrame({"split": [0] * (len(raw) - 4) + [2] * 4, "label": raw})
    task = SimpleNamespace(task_type="auto", label_origin="t.csv")
    scheme = pickle.loads(pickle.dumps(read_label_scheme(lambda: frame.iter_slices(2), task)))
    assert (scheme.kind, scheme.classes, scheme.hidden, scheme.notes) == (whole.kind, whole.classes, True, whole.notes)
    text = pl.concat(scheme.apply(part["label"], part["split"].to_numpy()).text for part in frame.iter_slices(2))
    assert text.equals(whole.text)
    some = scheme.of(text[1::2])
    assert (some.codes.tolist(), some.known.tolist()) == (whole.codes[1::2].tolist(), whole.known[1::2].tolist())
    assert whole.values is None or np.array_equal(some.values, whole.values[1::2], equal_nan=True)
    assert all((some.membership(i) == whole.membership(i)[1::2]).all() for i in range(len(whole.classes)))


def test_percentages_are_measurements():
    labels = labels_of([f"{whole}.3%" for whole in range(30)], ["7 %", "0.07"])
    assert labels.kind == "regression" and list(labels.values[[12, 30, 31]]) == [0.123, 0.07, 0.07]
