import io
import subprocess
import sys

import polars as pl
import pyarrow.parquet as pq
import pytest

from seqleak.core import files
from seqleak.core.errors import InputError
from seqleak.core.files import staged, write_parquet

FRAME = pl.DataFrame({"n": range(25)}).with_columns(
    text=pl.format("s{}", "n"),
    kind=pl.lit("a").cast(pl.Enum(["a", "b"])),
    small=pl.when(pl.col("n") > 3).then(pl.col("n").cast(pl.Int8)),
    share=pl.col("n").cast(pl.Float32),
    even=pl.col("n") % 2 == 0,
    listed=pl.concat_list("n"),
)


@pytest.mark.parametrize("rows", [0, 10, 25])
def test_batches_give_the_file_of_one_frame_with_the_types_that_polars_writes(tmp_path, monkeypatch, rows):
    monkeypatch.setattr(files, "ROW_GROUP", 10)
    frame, streamed = FRAME.head(rows), io.BytesIO()
    frame.write_parquet(tmp_path / "polars")
    write_parquet(frame, tmp_path / "whole")
    write_parquet(iter([frame[:3], frame[3:3], frame[3:]]), streamed)
    assert streamed.getvalue() == (tmp_path / "whole").read_bytes()
    assert pq.read_schema(tmp_path / "whole") == pq.read_schema(tmp_path / "polars")
    written = pl.read_parquet(tmp_path / "whole")
    assert written.equals(frame) and written.schema == frame.schema


def test_an_error_of_the_batches_arrives_as_it_is(tmp_path):
    def batches():
        yield FRAME
        raise InputError("bad row")

    with pytest.raises(InputError, match="bad row"), staged(tmp_path / "t") as (draft,):
        write_parquet(batches(), draft)
    assert not list(tmp_path.iterdir())


def test_a_limit_on_file_size_is_told_plainly_whoever_writes(tmp_path):
    program = """
import resource, sys, pathlib, numpy, polars, pyarrow.parquet
from seqleak.core.files import RunError, staged, write_parquet
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
for rows in (20, 300_000):
    frame = polars.DataFrame({"x": numpy.random.default_rng(0).random(rows)})
    for write in (
        lambda path: write_parquet(frame, path),
        lambda path: pyarrow.parquet.write_table(frame.to_arrow(), path),
        frame.write_parquet, frame.write_csv, frame.write_ipc,
    ):
        try:
            with staged(pathlib.Path(sys.argv[1], "out")) as (draft,):
                write(draft)
        except RunError as error:
            print(error)
"""
    done = subprocess.run([sys.executable, "-c", program, tmp_path], capture_output=True, text=True)
    assert (done.stderr, done.stdout.count("(ulimit -f)."), list(tmp_path.iterdir())) == ("", 10, [])
