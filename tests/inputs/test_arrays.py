"""One-hot arrays, and what a Python program can hand over."""

import datetime
import decimal

import h5py
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from seqleak.inputs import load_task

SPLITS = ("train", "dev", "test")


def one_hot(sequences, alphabet="ACGT"):
    return np.array([[[base == letter for letter in alphabet] for base in sequence] for sequence in sequences])


@pytest.fixture
def parts(rows):
    return {split: pl.DataFrame(rows).filter(split=split).drop("split") for split in SPLITS}


SHAPES = {
    "channels last": lambda x: x.astype("f2"),
    "channels first": lambda x: x.swapaxes(1, 2).astype(">i4"),
    "for a convolution": lambda x: x.swapaxes(1, 2)[:, :, None, :].copy(),
    "Fortran order": np.asfortranarray,
}


@pytest.mark.parametrize("shape", SHAPES)
def test_arrays_in_every_file(shape, parts, reads_back, small_blocks):
    arrays = {}
    for split, part in parts.items():
        arrays |= {f"X_{split}": SHAPES[shape](one_hot(part["sequence"], "AGCT")), f"y_{split}": part["label"]}
    np.savez_compressed("t.npz", **arrays)
    with h5py.File("t.h5", "w") as file:
        for name, values in arrays.items():
            np.save(name, values)
            file.create_dataset("/".join(name.split("_")[::-1]), data=np.asarray(values), compression="gzip")
    for inputs in ("t.npz", "t.h5", [f"X_{split}.npy" for split in SPLITS]):
        reads_back(inputs, alphabet="agct")
    assert "one-hot arrays (ACGT)" in load_task("t.npz").took


def test_axes_as_matlab_writes_them(parts, items):
    with h5py.File("train.mat", "w") as file:
        file["trainxdata"] = one_hot(parts["train"]["sequence"]).T
        file["traindata"] = np.array([[1, 1, 0], [0, 0, 1]] * 15).T
    found = items("train.mat", format="hdf5")
    assert found["sequence_0"].equals(parts["train"]["sequence"])
    assert found["label"][:2].to_list() == ["label_0;label_1", "label_2"]


def test_unknown_bases_and_what_is_not_one_hot(items, refusal):
    values = one_hot(["ACNTG", "NNCAT"]).astype(float)
    values[1, 0] = 0.25
    assert items(test=values)["sequence_0"].to_list() == ["ACNTG", "NNCAT"]
    assert items(test=one_hot(["ACNTGA"], "ACGTN"), alphabet="ACGTN")["sequence_0"][0] == "ACNTGA"
    values[1, 2, 0] = 0.5
    assert "item 2 is not one-hot" in refusal(test=values)
    assert "(2, 5, 3)" in refusal(test=values[:, :, :3])
    assert "--alphabet" in refusal(test=values, alphabet="ACGG")
    assert "there are 2 sequences" in refusal(test={"x": values, "y": np.zeros(3)})
    np.save("t.npy", np.array([{}], object))
    assert "pickled" in refusal(test="t.npy")


class Dataset:
    """The part of Hugging Face's interface that is used."""

    def __init__(self, frame):
        self.rows, self.column_names = frame.to_arrow(), frame.columns

    def with_format(self, name):
        assert name == "arrow"
        return self

    def iter(self, size):
        return (self.rows.slice(first, size) for first in range(0, len(self.rows), size))


@pytest.mark.parametrize(
    "wrap",
    [
        Dataset,
        pl.DataFrame,
        pl.DataFrame.to_dicts,
        lambda frame: frame.to_dict(as_series=False),
        lambda frame: {cells.name: cells.to_numpy() for cells in frame},
        lambda frame: frame.to_dict(as_series=False) | {"notes": [1, "a"] * (len(frame) // 2)},
    ],
)
def test_containers(wrap, rows, parts, reads_back, small_blocks):
    reads_back(wrap(pl.DataFrame(rows)))
    reads_back({split.replace("dev", "validation"): wrap(parts[split]) for split in SPLITS[::-1]})
    reads_back(**{split: wrap(part) for split, part in parts.items()})


def test_lists_of_sequences(parts, items, refusal):
    lists = {split: part["sequence"].to_list() for split, part in parts.items()}
    assert items(lists).equals(items(**lists))
    for sequences in (lists["test"], np.array(lists["test"]), parts["test"]["sequence"]):
        assert items(test=sequences)["sequence_0"].to_list() == lists["test"]
    assert "does not exist" in refusal(test=["gone.csv"])
    assert "differ in length" in refusal(test={"sequence": lists["test"], "label": [1]})


ODD_COLUMNS = {
    "tensor": pa.FixedShapeTensorArray.from_numpy_ndarray(np.ones((60, 2, 2))),
    "wide decimal": pa.array([decimal.Decimal("1" * 50)] * 60, pa.decimal256(60, 2)),
    "nested decimal": pa.array([[{"a": decimal.Decimal(1)}]] * 60, pa.list_(pa.struct({"a": pa.decimal256(60)}))),
    "offset": pa.array([datetime.datetime(2026, 1, 1)] * 60, pa.timestamp("ms", "+05:30")),
    "list view": pa.array([[1]] * 60, pa.list_view(pa.int8())),
}


@pytest.mark.parametrize("name", ODD_COLUMNS)
def test_odd_types_in_a_column_that_is_not_used(name, rows, reads_back, capfd):
    table = pa.Table.from_pylist(rows).rename_columns(["sequence", "bound", "split"])
    table = table.append_column("extra", ODD_COLUMNS[name])
    pq.write_table(table, "t.parquet")
    reads_back("t.parquet")
    reads_back(table)
    assert capfd.readouterr().err == ""
