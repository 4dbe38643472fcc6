"""The items of an audit as a LazyFrame, which outlives the run and its scratch folder."""

import gc
from pathlib import Path

import polars as pl
import pytest
from helpers import clean_rows, task_of
from polars.testing import assert_frame_equal

from seqleak import run_audit


@pytest.fixture
def audited(rng, tmp_path):
    rows = clean_rows(rng, 30, 0, 20)
    rows[-1]["sequence"] = rows[0]["sequence"]
    return lambda **options: run_audit(task_of(rows), checks="overlap.exact", workdir=tmp_path, **options)[1]


def test_it_equals_the_eager_frame_each_time_that_it_is_collected(audited, tmp_path):
    lazy, eager = audited(lazy=True), audited()
    gc.collect()
    assert isinstance(lazy, pl.LazyFrame) and isinstance(eager, pl.DataFrame) and not list(tmp_path.iterdir())
    for engine in ("auto", "streaming", "auto"):
        assert_frame_equal(lazy.collect(engine=engine), eager)


def test_a_frame_made_from_it_keeps_it_alive(audited):
    leaks = audited(lazy=True).filter("leak").select("item_id", "partner_item")
    gc.collect()
    other = audited(lazy=True)  # its file may get the number of one that was closed
    assert leaks.collect().rows() == leaks.collect().rows() == [("49", "0")]
    assert leaks.join(other, on="item_id").collect().height == 1


@pytest.mark.skipif(not Path("/proc/self/fd").is_dir(), reason="open files are listed only on Linux")
def test_its_disk_space_is_freed_with_it(audited, tmp_path):
    def held():
        gc.collect()
        return [file for file in Path("/proc/self/fd").iterdir() if str(tmp_path) in str(file.resolve())]

    lazy = audited(lazy=True)
    assert lazy.collect().height == 50 and held()
    del lazy
    assert not held() and not list(tmp_path.iterdir())
