"""clean and split on the inputs that need more than their rows to be read."""

import json
import random
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import random_dna

import seqleak

BASES = random_dna(random.Random(1), 60_000)
FAST = {"checks": "overlap.exact,overlap.windows", "homology": "off"}


def cleaned(*inputs, mode="filter", **options):
    """The task of the re-audit."""
    genome = {"genome": options["genome"]} if "genome" in options else {}
    seqleak.clean(seqleak.load_task(*inputs, **options), "out", mode=mode, group_by="cluster", **FAST, **genome)
    report = json.loads(Path("out/audit_after.json").read_text())
    assert report["verdict"]["status"] == "PASS"
    return report["task"]


def positions():
    """40 for train and 20 for test, of which the first 5 are near a training item."""
    return [500 + 900 * i for i in range(40)], [520 + 900 * i for i in (*range(5), *range(45, 60))]


@pytest.mark.slow
def test_vcf_keeps_its_records_and_header(put):
    def text(places, info):
        head = f"##fileformat=VCFv4.3\n##INFO=<ID={info},Number=0,Type=Flag>\n"
        head += "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO"
        records = (f"1\t{p}\t.\t{BASES[p - 1]}\tA\t.\t.\tlabel={p // 900 % 2};{info}\tGT\t0|1\n" for p in places)
        return head + "\tFORMAT\tS1\n" + "".join(records)

    train, test = positions()
    files = {"train": put("a.vcf", text(train, "DB")), "test": put("b.vcf", text(test, "H2"))}
    task = cleaned(**files, window=100, genome=put("g.fa", f">chr1\n{BASES}\n"))
    assert "100 bases about the variant" in task["took"]
    assert (Path("out/train.vcf").read_text(), Path("out/test.vcf").read_text()) == (
        text(train, "DB"),
        text(test[5:], "H2"),
    )
    assert cleaned(train="a.vcf@x", test=["b.vcf@x"], window=100)["n"]["test"] == 15
    assert "GT\t0|1" in Path("out/test.tsv").read_text()


def test_peaks_keep_their_summits(put):
    lines = [[f"1\t{p}\t{p + 10}\t.\t0\t.\t5\t4\t3\t2\n" for p in places] for places in positions()]
    task = cleaned(train=put("a.narrowPeak", "".join(lines[0])), test=put("b.narrowPeak", "".join(lines[1])), window=50)
    assert "about the summit" in task["took"]
    assert Path("out/test.narrowPeak").read_text() == "".join(lines[1][5:])


@pytest.mark.parametrize("mode", ["filter", "resplit"])
def test_folds_in_bed(mode, put):
    train, test = positions()
    lines = [f"chr{p // 900}  {p}  {p + 10}  fold{p // 900 % 3 if p in train else 3}\n" for p in train + test]
    task = cleaned(put("t.bed", "".join(lines)), mode=mode, test_split=3, flank=20)
    assert sum(task["n"].values()) == (55 if mode == "filter" else 60)
    assert mode != "filter" or Path("out/test.bed").read_text() == "".join(lines[45:])


def test_chromosomes_that_were_folds_are_not_overwritten(rows):
    frame = pl.DataFrame(rows).drop("split").with_columns(chrom=pl.format("chr{}", pl.int_range(60)), start=0, end=50)
    cleaned(frame, mode="resplit", split_col="chrom", test_split=list(range(20)))
    assert pl.read_parquet("out/t*.parquet").sort("sequence").equals(frame.sort("sequence"))


@pytest.mark.parametrize(
    ("name", "line", "written"),
    [
        ("{}.txt", "{}\n", "sequence,label\n{},{}\n"),
        ("{}.fa", ">s\n{}\n", ">s label={1}\n{0}\n"),
        ("{}.fastq", "@s\n{}\n+\n" + "I" * 50 + "\n", "@s label={1}\n{0}\n+\n" + "I" * 50 + "\n"),
        ("{}.csv", '"{}"\n', "sequence,label\n{},{}\n"),
    ],
)
def test_labels_from_a_file_join_their_items(name, line, written, rows, put):
    for split, some in (("train", rows[:30]), ("test", rows[40:])):
        put("t/" + name.format(split), "".join(line.format(row["sequence"]) for row in some))
        put(f"t/y_{split}.txt", "".join(f"{row['label']}\n" for row in some))
    assert cleaned("t")["label_counts"]["test"] == {"0": 10, "1": 10}
    assert next(Path("out").glob("test.*")).read_text().startswith(written.format(rows[40]["sequence"], 0))


@pytest.mark.slow
def test_a_column_from_a_folder_name_is_added_to_the_lines(rows, put):
    for number, row in enumerate(rows):
        put(f"t/split={row['split']}/label={row['label']}/part-{number}.csv", f"sequence,n\n{row['sequence']},07\n")
    cleaned("t")
    assert Path("out/test.csv").read_text().startswith(f"sequence,n,label\n{rows[40]['sequence']},07,0\n")


@pytest.mark.slow
def test_arrays_and_label_columns(rows):
    x = np.array([[[base == letter for letter in "ACGT"] for base in row["sequence"]] for row in rows])
    y = np.random.default_rng(0).integers(0, 2, (60, 3), np.int8)
    np.savez("t.npz", x_train=x[:40], y_train=y[:40], x_test=x[40:], y_test=y[40:])
    assert cleaned("t.npz")["task_type"] == "multilabel"
    written = pl.read_parquet("out/test.parquet")
    assert written["sequence"].to_list() == [row["sequence"] for row in rows[40:]]
    assert (written.select("^label_.*$").to_numpy() == y[40:]).all()


@pytest.mark.slow
def test_odd_types_pass_through(rows):
    table = pa.Table.from_pylist(rows[40:] + rows[:30])
    table = table.append_column("t", pa.FixedShapeTensorArray.from_numpy_ndarray(np.arange(200.0).reshape(50, 2, 2)))
    table = table.append_column("d", pa.array(["1" * 50 + ".25"] * 50).cast(pa.decimal256(60, 2)))
    table = table.append_column("z", pa.array(range(50), pa.timestamp("ms", "+05:30")))
    pq.write_table(table, "t.parquet")
    cleaned("t.parquet")
    assert pq.read_table("out/test.parquet").equals(table[:20])


@pytest.mark.slow
def test_our_own_folds_can_be_audited(rows, items):
    seqleak.split(seqleak.load_task(pl.DataFrame(rows), unsplit=True), "out", k_folds=3, reaudit=False, **FAST)
    assert items("out", test_split="fold1")["split"].value_counts().sort("split")["count"].to_list() == [40, 20]
