import random

import numpy as np
import polars as pl
import pytest
from helpers import clean_rows

from seqleak.core.errors import InputError
from seqleak.inputs import load_task, read_labels


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def rows():
    return clean_rows(random.Random(1), train=30, dev=10, test=20, length=50)


@pytest.fixture
def put(tmp_path):
    def put(name, content=""):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return put


@pytest.fixture
def items():
    """All batches of a task in one frame, with the labels as the audit sees them."""

    def items(*inputs, **options):
        task = load_task(*inputs, **options)
        frame = pl.concat(task.batches())
        assert sum(len(original) for _, original in task.rows()) == len(frame)
        labels = read_labels(frame["label"], frame["split"].fill_null(0).to_numpy().astype(np.int8), task)
        return frame.with_columns(label=labels.text)

    return items


@pytest.fixture
def reads_back(items, rows):
    """Assert that an input gives the fixture's rows, in their order unless the layout has one of its own."""

    def reads_back(*inputs, ordered=True, classes="01", **options):
        found = items(*inputs, **options).select("split", "label", "sequence_0").rows()
        wanted = [(("train", "dev", "test").index(r["split"]), classes[r["label"]], r["sequence"]) for r in rows]
        assert (found == wanted) if ordered else (sorted(found) == sorted(wanted))

    return reads_back


@pytest.fixture
def refusal(items):
    def refusal(*inputs, **options):
        with pytest.raises(InputError) as caught:
            items(*inputs, **options)
        return str(caught.value)

    return refusal


@pytest.fixture
def small_blocks(monkeypatch):
    """Cut files every few lines, so that every kind of line meets the edge of a block."""
    for name in ("delimited", "lines", "arrays", "fasta", "json_lines", "columnar", "item_files"):
        monkeypatch.setattr(f"seqleak.inputs.formats.{name}.BLOCK", 700)
