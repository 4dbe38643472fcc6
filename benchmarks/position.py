"""Time and peak memory of row_zero on generated gene pairs, with two models.

    python benchmarks/position.py [--pairs 2000000 16000000] [--memory-limit 700MB]
        [--genomes 40] [--python OTHER/bin/python]

Each run is a process of its own. --python times another installation of seqleak on the same input as well.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from cost import apart, measure

RUN = "import seqleak, sys; seqleak.row_zero(sys.argv[1], **dict(zip(['memory_limit'], sys.argv[2:])))"


def write_task(folder: Path, count: int, genomes: int) -> None:
    import numpy as np
    import polars as pl

    from seqleak.features import pair_features
    from seqleak.synthetic import simulate_genomes

    rng, genes = np.random.default_rng(0), simulate_genomes(genomes, 5000)
    blocks = []
    for (name,), genome in genes.partition_by("genome_id", as_dict=True).items():
        i = rng.integers(0, 4000, count // genomes)
        j = i + (1000 ** rng.random(len(i))).astype(int)
        blocks.append(pair_features(genome, i, j).with_columns(genome_id=pl.lit(name), contig=0, i=i, j=j))
    pairs = pl.concat(blocks)
    nearness = 1 - np.log(pairs["genes_apart"].to_numpy()) - (pairs["strand_switches"] > 0).to_numpy()
    label = rng.logistic(size=len(pairs)) < np.maximum(nearness, -4)
    pairs.with_columns(label=label).write_parquet(folder / "items.parquet")
    (folder / "scores").mkdir()
    for name, signal in {"with_position": label + nearness / 2, "without_position": label}.items():
        np.save(folder / "scores" / name, rng.normal(signal))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pairs", type=int, nargs="+", default=[2_000_000, 16_000_000])
    parser.add_argument("--genomes", type=int, default=40)
    parser.add_argument("--memory-limit", nargs=1, default=[], help="For this installation only.")
    parser.add_argument("--python", action="append", type=os.path.abspath, default=[])
    given = parser.parse_args()
    for count in given.pairs:
        with tempfile.TemporaryDirectory() as folder:
            apart(write_task, Path(folder), count, given.genomes)
            for python in (sys.executable, *given.python):
                limit = given.memory_limit if python is sys.executable else []
                cost = measure(folder, *limit, python=python, start=("-c", RUN))
                print(f"{count:>12,} pairs {cost}  {python}", flush=True)


if __name__ == "__main__":
    main()
