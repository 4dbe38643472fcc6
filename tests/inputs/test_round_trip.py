"""For generated tables in every format, the rows read are the rows written, or the run is refused."""

import csv
import json
import random
from pathlib import Path

import h5py
import numpy as np
import polars as pl
import pytest
from helpers import random_dna

from seqleak.core.errors import InputError

SPLITS = ("train", "dev", "test")
NOTES = ['"', '"putative', '3" end', "a,b", "a;b", "#1", "NA", "", "x y", "'", "é", "\\", "track", "7", "=1"]


def generated(rng):
    classes = rng.choice([("0", "1"), ("neg", "pos"), ("a", "b", "c")])
    notes = rng.sample(NOTES, rng.randint(1, 3))
    return [
        {
            "sequence": random_dna(rng, rng.choice([5, 30, 30, 30, 31])),
            "label": rng.choice(classes),
            "split": rng.choice(SPLITS),
            "note": rng.choice([*notes, "x", "x", "x", "x"]),
        }
        for _ in range(rng.choice([3, 12, 60]))
    ]


def quoted(separator):
    def write(rows, path):
        with open(path, "w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter=separator).writerows([rows[0], *(row.values() for row in rows)])

    return write


def lines(head, line):
    def write(rows, path):
        body = (line.format(**row, i=i, quality="@" * len(row["sequence"])) for i, row in enumerate(rows, 1))
        Path(path).write_text(head + "".join(body), encoding="utf-8")

    return write


def document(shape):
    return lambda rows, path: Path(path).write_text(json.dumps(shape(rows), indent=len(rows) % 2 or None))


def arrays(rows, path):
    padded = [row["sequence"].ljust(31, "N") for row in rows]
    values = {name: np.array([row[name].encode() for row in rows]) for name in ("label", "split")}
    values["x"] = np.array([[[base == letter for letter in "ACGT"] for base in text] for text in padded])
    if path.endswith("npz"):
        np.savez(path, **values)
    else:
        with h5py.File(path, "w") as file:
            file.update(values)


WRITERS = {
    "commas.csv": quoted(","),
    "semicolons.csv": quoted(";"),
    "quoted.tsv": quoted("\t"),
    "plain.tsv": lines("sequence\tlabel\tnote\tsplit\n", "{sequence}\t{label}\t{note}\t{split}\n"),
    "unquoted.csv": lines("label,split,sequence,note\n", "{label},{split},{sequence},{note}\n"),
    "t.fa": lines("", ">s{i} label={label} split={split} [note={note}]\n{sequence}\n"),
    "t.fastq": lines("", "@s{i} label:{label} split:{split}\n{sequence}\n+\n{quality}\n"),
    "t.bed": lines("#chrom\tstart\tend\tsplit\tlabel\tnote\n", "X\t{i}\t99\t{split}\t{label}\t{note}\n"),
    "t.vcf": lines("##fileformat=VCFv4.3\n", "1\t{i}\t.\tA\tC\t.\t.\tlabel={label};split={split};note={note}\n"),
    "t.jsonl": lambda rows, path: pl.DataFrame(rows).write_ndjson(path),
    "array.json": document(list),
    "columns.json": document(lambda rows: pl.DataFrame(rows).to_dict(as_series=False)),
    "pandas.json": document(lambda rows: {name: dict(enumerate(row[name] for row in rows)) for name in rows[0]}),
    "t.parquet": lambda rows, path: pl.DataFrame(rows).write_parquet(path, row_group_size=7),
    "t.arrow": lambda rows, path: pl.DataFrame(rows).write_ipc(path),
    "t.xlsx": lambda rows, path: pl.DataFrame(rows).write_excel(path),
    "t.npz": arrays,
    "t.h5": arrays,
}


@pytest.mark.parametrize("name", WRITERS)
def test_rows_read_equal_rows_written(name, items, small_blocks):
    for seed in range(15):
        rows = generated(random.Random(seed))
        WRITERS[name](rows, name)
        try:
            found = items(name)
        except InputError as error:
            assert name == "unquoted.csv" and "line" in str(error)
            continue
        assert found.select("split", "label").rows() == [(SPLITS.index(row["split"]), row["label"]) for row in rows]
        if "sequence_0" in found:
            assert found["sequence_0"].str.strip_chars_end("N").to_list() == [row["sequence"] for row in rows]
        else:
            assert found["start"].to_list() == [i + name.endswith("bed") for i in range(len(rows))]


def test_a_list_keeps_every_line(items, put, rng):
    for first in ("ACGTA", "A", "NNRYKMSWBD", "GATC", "sequence", "DNA", "x", "tag"):
        body = [random_dna(rng, length) for length in (6, 40, 40) * 3]
        wanted = [first] * (first.isupper() and first != "DNA") + body
        assert items(test=put("t.txt", "\n".join([first, *body])))["sequence_0"].to_list() == wanted
