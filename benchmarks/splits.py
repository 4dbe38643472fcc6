"""`seqleak split` beside the usual ways to make a split.

    python benchmarks/splits.py clusters TASK
    python benchmarks/splits.py pairs TASK

`clusters` pools the task's items and splits them 80/20 in two ways, each on one thread:

    seqleak split --strict --force --no-reaudit
    mmseqs easy-cluster --min-seq-id 0.8 -c 0.5, whose clusters are then dealt at random

`blastn -task blastn -evalue 1e-4` then searches train for each test item. An item has a hit if BLASTN reports any
alignment, however short. It has a homolog if one of those has 80% identity over half of the test item, which is the
level that MMseqs2 was asked to cluster at. MMseqs2 needs 8 GB, however small the task. --force lets seqleak write
a split whose test set lacks a class, as a deal of clusters may.

`pairs` splits a task of pairs 80/10/10 with `--unseen both`, and by random deals of its distinct sequences. Those deals
ignore relatives, which is in their favour.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from cost import Cost, apart, measure

TEST_SHARE = 0.2
IDENTITY, COVER = 0.8, 0.5
HIT_FIELDS = ("qseqid", "pident", "qstart", "qend", "qlen")
FRACTIONS = np.array([0.8, 0.1, 0.1])
DEALS = 100


def pool(task: Path, path: Path) -> None:
    from seqleak import load_task

    rows = pl.concat(load_task(task, unsplit=True).batches()).select("^sequence_.*$", "label").with_row_index("id")
    rows.select(column.name for column in rows if column.count()).write_parquet(path)


def write_fasta(rows: pl.DataFrame, path: Path) -> None:
    path.write_text("".join(f">{name}\n{text}\n" for name, text in rows.select("id", "sequence_0").iter_rows()))


def by_seqleak(rows: pl.DataFrame, folder: Path) -> tuple[Cost, pl.Series]:
    flags = ("--strict", "--force", "--fractions", f"{1 - TEST_SHARE},{TEST_SHARE}", "--threads", 1, "--no-reaudit")
    cost = measure("split", folder / "items.parquet", *flags, "--out-dir", folder / "out")
    return cost, pl.read_csv(folder / "out/manifest.tsv", separator="\t")["new_split"]


def by_mmseqs(rows: pl.DataFrame, folder: Path) -> tuple[Cost, pl.Series]:
    write_fasta(rows, folder / "items.fa")
    flags = ("--min-seq-id", IDENTITY, "-c", COVER, "--threads", 1)
    files = (folder / name for name in ("items.fa", "clusters", "scratch"))
    cost = measure(
        "mmseqs", "easy-cluster", *files, *flags, start=("-c", "import os, sys; os.execvp('mmseqs', sys.argv[1:])")
    )
    members = pl.read_csv(
        folder / "clusters_cluster.tsv", separator="\t", has_header=False, new_columns=["cluster", "id"]
    )
    cluster = members.sort("id")["cluster"].to_numpy()
    order = np.random.default_rng(0).permutation(len(rows))
    in_test = order[np.cumsum(np.bincount(cluster, minlength=len(rows))[order]) <= TEST_SHARE * len(rows)]
    return cost, pl.Series(np.where(np.isin(cluster, in_test), "test", "train"))


def blastn_hits(rows: pl.DataFrame, splits: pl.Series, folder: Path) -> pl.DataFrame:
    """The alignments of test items with train: the test `item`, percent `identity`, and its share that they `cover`."""
    for split in ("train", "test"):
        write_fasta(rows.filter(splits == split), folder / f"{split}.fa")
    where = {"cwd": folder, "env": {**os.environ, "BLAST_USAGE_REPORT": "false"}}
    subprocess.check_output(["makeblastdb", "-in", "train.fa", "-dbtype", "nucl"], **where)
    search = ["blastn", "-task", "blastn", "-query", "test.fa", "-db", "train.fa", "-evalue", "1e-4"]
    output = subprocess.check_output([*search, "-outfmt", f"6 {' '.join(HIT_FIELDS)}"], text=True, **where)
    hits = pl.DataFrame(list(map(str.split, output.splitlines())), dict.fromkeys(HIT_FIELDS, str), orient="row")
    cover = (pl.col("qend") - pl.col("qstart") + 1) / pl.col("qlen")
    return hits.cast(float).select(item="qseqid", identity="pident", cover=cover)


def clusters(rows: pl.DataFrame, folder: Path) -> None:
    for name, method in {"seqleak": by_seqleak, "MMseqs2": by_mmseqs}.items():
        cost, splits = method(rows, folder)
        hits, tested = blastn_hits(rows, splits, folder), (splits == "test").sum()
        homologs = hits.filter(pl.col("identity") >= 100 * IDENTITY, pl.col("cover") >= COVER)
        with_hit, with_homolog = (found["item"].n_unique() / tested for found in (hits, homologs))
        sizes = f"kept {(splits != 'dropped').sum():,} of {len(rows):,}, {tested:,} in test"
        print(f"  {name}  {cost}  {sizes}, {with_hit:.1%} with a hit, {with_homolog:.1%} with a homolog", flush=True)


def pairs(task: Path, rows: pl.DataFrame, folder: Path) -> None:
    elements = rows.select("^sequence_.*$")
    cost = measure("split", task, "--unseen", "both", "--threads", 1, "--no-reaudit", "--out-dir", folder / "out")
    print(f"  --unseen both  {cost}", json.loads((folder / "out/clean.json").read_text())["counts"]["after"])
    numbers = np.unique(elements.to_numpy(), return_inverse=True)[1].reshape(elements.shape)
    roots = FRACTIONS ** (1 / elements.width)
    for name, shares in (
        ("in the fractions", FRACTIONS),
        ("so that the pairs are in the fractions", roots / roots.sum()),
    ):
        parts = (
            np.random.default_rng(0)
            .choice(len(shares), (DEALS, numbers.max() + 1), p=shares)
            .astype(np.int8)[:, numbers]
        )
        sizes = [(parts == part).all(axis=2).sum() // DEALS for part in range(len(shares))]
        print(f"  sequences dealt {name}: mean train, dev and test", *sizes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("comparison", choices=("clusters", "pairs"))
    parser.add_argument("task", type=Path)  # only one, since a process that has used Polars cannot be forked
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        apart(pool, arguments.task, (folder := Path(name)) / "items.parquet")
        rows = pl.read_parquet(folder / "items.parquet")
        if arguments.comparison == "pairs":
            pairs(arguments.task, rows, folder)
        else:
            clusters(rows, folder)


if __name__ == "__main__":
    main()
