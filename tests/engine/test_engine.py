import threading
import time

import numpy as np
import pytest
from helpers import clean_rows, workspace_of

from seqleak.core.errors import InputError
from seqleak.core.settings import Settings, parse_size
from seqleak.dna.sequences import offsets_of
from seqleak.engine import store
from seqleak.engine.shuffle import partition, read_bucket, write_shard
from seqleak.engine.workspace import table


@pytest.mark.parametrize(("window", "resident"), [(64, 0), (1 << 27, 0), (64, 1 << 27)])
def test_a_store_gives_back_any_segment(tmp_path, monkeypatch, window, resident):
    monkeypatch.setattr(store, "_WINDOW", window)
    draw = np.random.default_rng(0)
    offsets = offsets_of(draw.integers(0, 50, 100))
    raw = draw.integers(0, 4, offsets[-1], dtype=np.uint8)
    raw.tofile(tmp_path / "bases")
    numbers = draw.integers(0, 100, 300)
    spans = store.Spans(
        store.Store(tmp_path / "bases", len(raw), resident), offsets[numbers], np.diff(offsets)[numbers]
    )
    assert spans.read().raw.tolist() == [base for i in numbers for base in raw[offsets[i] : offsets[i + 1]]]
    several = spans[:100], spans[:0], spans[100:]
    for together, alone in zip(store.read_together(*several), map(store.Spans.read, several), strict=True):
        assert (together.raw.tolist(), together.offsets.tolist()) == (alone.raw.tolist(), alone.offsets.tolist())


def test_buckets_hold_their_rows_in_order(tmp_path):
    values = np.arange(100)
    paths = [write_shard(tmp_path, partition({"v": half}, half % 7, 8)) for half in np.split(values, 2)]
    assert [read_bucket(paths, b)["v"].to_list() for b in range(8)] == [
        values[values % 7 == b].tolist() for b in range(8)
    ]


def test_a_table_is_built_once_and_scratch_is_removed(rng, tmp_path):
    calls = []

    @table
    def counted(workspace, argument):
        calls.append(argument)
        workspace.engine.scratch.new_path("file").touch()

    with workspace_of(clean_rows(rng, 5, 0, 5), workdir=tmp_path) as workspace:
        for argument in (1, 1, 2):
            counted(workspace, argument)
    assert calls == [1, 2] and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "size"), [("2GB", 2e9), ("1.5 gb", 1.5e9), ("512MiB", 2**29), ("4G", 4e9), ("300000000", 3e8)]
)
def test_sizes(text, size):
    assert parse_size(text) == size


def test_any_size_is_read_or_refused(rng):
    for _ in range(3000):
        text = "".join(rng.choices("0123456789..,e-+ GMKiBb\u0663\u00b2", k=rng.randrange(8)))
        try:
            assert Settings.of(memory_limit=text).memory_limit >= 2e8
        except InputError as error:
            assert "--memory-limit" in str(error)


def test_two_threads_that_need_one_table_build_it_once(rng):
    built, started = [], threading.Event()

    @table
    def squares(workspace):
        built.append(started.set())
        return list(workspace.engine.executor.map(lambda number: time.sleep(0.01) or number**2, range(10)))

    with workspace_of(clean_rows(rng, 2, 0, 2), threads=2) as workspace:
        result = workspace.engine.executor.beside(lambda: squares(workspace))
        started.wait()
        assert squares(workspace) is result() and result()[-1] == 81 and len(built) == 1
