"""Five folds of human windows of 200 to 2,400 nt, beside an audit of the same windows.

    python benchmarks/folds.py GENOME [--items 10000] [--kinds random,cpg] [-- FLAGS OF SPLIT]

No two windows overlap, so only repeats relate them. The "cpg" windows are the richest in CpG of all that the genome
was cut into. Like promoters, they are full of CpG islands and young repeats. With --strict their repeats join most
of them, so the folds are refused; that refusal is then what is timed.
"""

import argparse
import tempfile
from itertools import pairwise
from pathlib import Path

from cost import apart, measure

SHORTEST, LONGEST = 200, 2400


def generate(folder: Path, genome: Path, items: int, kind: str) -> None:
    import numpy as np
    import polars as pl
    from tasks import read_genome

    rng, text = np.random.default_rng(1), np.frombuffer(b"ACGT", np.uint8)[read_genome(genome)].tobytes().decode()
    ends = np.cumsum(rng.integers(SHORTEST, LONGEST + 1, len(text) // SHORTEST))
    cut = [text[start:end] for start, end in pairwise(ends[ends < len(text)])]
    windows = pl.DataFrame({"sequence": cut}).sample(fraction=1, shuffle=True, seed=1)
    if kind == "cpg":
        density = pl.col("sequence").str.count_matches("CG") / pl.col("sequence").str.len_bytes()
        windows = windows.sort(density, descending=True)
    task = windows.head(items).with_columns(label=rng.integers(0, 2, items))
    task.write_parquet(folder / "unsplit.parquet")
    task.with_columns(split=rng.choice(["train", "test"], items, p=[0.8, 0.2])).write_parquet(folder / "task.parquet")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("genome", type=Path)
    parser.add_argument("flags", nargs="*")
    parser.add_argument("--items", type=int, default=10_000)
    parser.add_argument("--kinds", type=lambda text: text.split(","), default="random,cpg")
    options = parser.parse_intermixed_args()
    for kind in options.kinds:
        with tempfile.TemporaryDirectory() as name:
            apart(generate, folder := Path(name), options.genome, options.items, kind)
            audit = measure("audit", folder / "task.parquet", "--out", folder / "report.json")
            folds = measure(
                "split",
                folder / "unsplit.parquet",
                "--k-folds",
                5,
                "--out-dir",
                folder / "folds",
                *options.flags,
                may_refuse=True,
            )
        print(
            f"{kind:7} audit {audit}   folds {folds}   {folds.cpu_seconds / audit.cpu_seconds:.1f} audits", flush=True
        )


if __name__ == "__main__":
    main()
