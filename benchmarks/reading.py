"""Time and peak memory of reading one task in each format.

    python benchmarks/reading.py [--items 289061] [--length 400] [--files 100000] [CASE ...]

Inputs are generated in a temporary folder. Each case runs in a process of its own, with a warm file cache, and covers
`load_task` and one pass over the items. Times leave out the imports; peak memory includes them.
"""

import argparse
import gzip
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet as pq

CASES = {
    "parquet": "task.parquet",
    "lazy": "task.parquet",  # through polars.scan_parquet
    "csv": "task.csv",
    "csv.gz": "task.csv.gz",
    "fasta": "task.fa",
    "fastq": "task.fastq",
    "one-hot": "task.npy",
    "cut": "intervals.parquet",  # from a genome of 100 Mb, in random order and on both strands
    "files": "task",  # one file per item
}
CHUNK = 50_000
GENOME_BASES = 100_000_000


def generated(items: int, length: int) -> Iterator[pl.DataFrame]:
    rng = np.random.default_rng(0)
    for first in range(0, items, CHUNK):
        numbers = np.arange(first, min(first + CHUNK, items))
        bases = np.frombuffer(b"ACGT", np.uint8)[rng.integers(0, 4, (len(numbers), length), np.uint8)]
        sequences = pl.Series(bases.view(f"S{length}").ravel()).cast(pl.String)
        splits = np.where(numbers < 0.8 * items, "train", "test")
        yield pl.DataFrame({"id": numbers, "sequence": sequences, "label": numbers % 2, "split": splits})


def intervals(items: int, length: int, genome: Path) -> Iterator[pl.DataFrame]:
    rng = np.random.default_rng(0)
    bases = np.frombuffer(b"ACGT", np.uint8)[rng.integers(0, 4, GENOME_BASES, np.uint8)]
    genome.write_bytes(b">chr1\n" + bases.tobytes())
    for first in range(0, items, CHUNK):
        starts = rng.integers(0, GENOME_BASES - length, min(CHUNK, items - first))
        strands = pl.Series(["+", "-"]).gather(starts % 2)
        yield pl.DataFrame({"chrom": "chr1", "start": starts, "end": starts + length, "strand": strands})


def write(path: Path, frames: Iterator[pl.DataFrame]) -> None:
    if path.suffix == ".npy":
        letters = (np.array(frame["sequence"].to_list(), "S")[:, None].view(np.uint8) for frame in frames)
        np.save(path, np.concatenate([some[:, :, None] == np.frombuffer(b"ACGT", np.uint8) for some in letters]))
    elif path.suffix == ".parquet":
        first = next(frames).to_arrow()
        with pq.ParquetWriter(path, first.schema) as writer:
            writer.write_table(first)
            for frame in frames:
                writer.write_table(frame.to_arrow())
    elif path.suffix:
        with gzip.open(path, "wb", 1) if path.suffix == ".gz" else open(path, "wb") as file:
            for number, frame in enumerate(frames):
                spell = {".fa": as_fasta, ".fastq": as_fastq}.get(path.suffix)
                file.write((spell(frame) if spell else frame.write_csv(include_header=not number)).encode())
    else:
        for frame in frames:
            for number, sequence, label, split in frame.iter_rows():
                (path / split / str(label)).mkdir(parents=True, exist_ok=True)
                (path / split / str(label) / f"{number}.txt").write_text(sequence)


def as_fasta(frame: pl.DataFrame) -> str:
    lines = pl.col("sequence").str.replace_all("(.{1,80})", "${1}\n")
    return "".join(frame.select(pl.format(">s{} label={} split={}\n{}", "id", "label", "split", lines)).to_series())


def as_fastq(frame: pl.DataFrame) -> str:
    record = pl.format("@s{} label={} split={}\n{}\n+\n{}\n", "id", "label", "split", "sequence", "sequence")
    return "".join(frame.select(record).to_series())


def measure(case: str, path: Path) -> None:
    from seqleak.inputs import load_task

    wall, cpu = time.perf_counter(), time.process_time()
    genome = path.with_suffix(".fa") if case == "cut" else None
    task = load_task(pl.scan_parquet(path) if case == "lazy" else path, genome=genome, unsplit=True)
    items = sum(map(len, task.batches()))
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    # Unlike getrusage, Linux's high-water mark does not carry over from the parent process.
    peak = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1000
    print(f"{case:8} {items:>10,} {wall:>7.2f} {cpu:>7.2f} {peak:>8.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)}; all by default")
    parser.add_argument("--items", type=int, default=289_061)
    parser.add_argument("--length", type=int, default=400)
    parser.add_argument("--files", type=int, default=100_000, help="items in the case 'files'")
    parser.add_argument("--measure", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"unknown case: {', '.join(sorted(unknown))}")
    if options.measure:
        return measure(options.cases[0], options.measure)
    print(f"{'case':8} {'items':>10} {'wall s':>7} {'CPU s':>7} {'peak MB':>8}", flush=True)
    with tempfile.TemporaryDirectory(prefix="seqleak-reading-") as folder:
        for case in options.cases or CASES:
            if not (path := Path(folder, CASES[case])).exists():
                items = options.files if case == "files" else options.items
                cut = intervals(items, options.length, path.with_suffix(".fa"))
                write(path, cut if case == "cut" else generated(items, options.length))
            subprocess.run([sys.executable, __file__, case, "--measure", path], check=True)


if __name__ == "__main__":
    main()
