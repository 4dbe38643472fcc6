import resource
from pathlib import Path

import cloudpickle
import polars as pl
import pytest

from seqleak.core.errors import InputError
from seqleak.inputs import load_task


def read_elsewhere(shards, monkeypatch):
    copies = cloudpickle.loads(cloudpickle.dumps(shards))
    monkeypatch.chdir("/")
    return pl.concat(batch for shard in copies for batch in shard.batches())


def test_shards_of_every_format_are_read_from_another_folder(rows, put, tmp_path, monkeypatch):
    frame = pl.DataFrame(rows).select("sequence", "label")
    frame.write_parquet("t.parquet", row_group_size=10)
    frame.write_csv("t.csv"), frame.write_ndjson("t.jsonl"), frame.write_ipc("t.arrow"), frame.write_excel("t.xlsx")
    put("files/1/0.txt", "ACGTACGTAC")
    names = ["t.parquet", "t.csv", "t.jsonl", "t.arrow", "t.xlsx", put("t.fa", ">a label=1\nACGT\n"), "files"]
    task = load_task(test=names)
    shards, wanted = task.shards(Path("scratch")), pl.concat(task.batches())
    assert len(shards) == len(names) + 5
    assert shards[0].paths == (tmp_path / "t.parquet",)
    assert read_elsewhere(shards, monkeypatch).equals(wanted)
    assert load_task(test=frame).shards(tmp_path)[0].paths is None


def test_a_shard_counts_rows_from_the_start_of_its_file(tmp_path):
    pl.DataFrame({"sequence": ["ACGTACGTAC"] * 24 + ["AC!"]}).write_parquet("t.parquet", row_group_size=10)
    with pytest.raises(InputError, match=r"^t\.parquet, row 25"):
        list(load_task(test="t.parquet").shards(tmp_path)[-1].batches())


def test_a_genome_is_cut_once_under_scratch(put, tmp_path, monkeypatch):
    task = load_task(test=put("t.bed", "chr1\t2\t6\nchr1\t0\t0\n"), genome=put("g.fa", ">1\nAACCGGTT\n"))
    shards = task.shards(Path("scratch"))
    assert task.shards(Path("scratch"))[0].paths == shards[0].paths
    assert all(path.is_relative_to(tmp_path / "scratch") for path in shards[0].paths[1:])
    assert read_elsewhere(shards, monkeypatch)["sequence_0"].to_list() == ["CCGG", ""]


def test_a_full_disk_is_not_blamed_on_the_input(put, tmp_path):
    task = load_task(test=put("t.bed", "1\t0\t9000\n"), genome=put("g.fa", ">1\n" + "A" * 9000))
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, before[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            task.shards(tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
