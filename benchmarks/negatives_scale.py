"""Time `seqleak negatives` on a generated genome, and print its peak memory.

    python benchmarks/negatives_scale.py --megabases 3000 --positives 100000 [--memory-limit 2GB] [--reaudit]

The genome has stretches of 2 kb with 30% to 65% GC, half of them in lower case, in chromosomes of up to 250 Mb. It
takes two bytes of scratch space per base. The positives are intervals of 200 bases that favour high GC and upper case.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
from cost import apart, measure

LETTERS = np.frombuffer(b"ATGCatgc", np.uint8)
LINE, MEGABASE, CHROMOSOME_MEGABASES, STRETCH, LENGTH = 80, 1_000_000, 250, 2000, 200


def generate(genome: Path, peaks: Path, megabases: int, positives: int) -> None:
    rng, stretches = np.random.default_rng(0), MEGABASE // STRETCH
    counts = np.bincount(rng.integers(megabases, size=positives), minlength=megabases)
    with open(genome, "wb") as fasta, open(peaks, "wb") as bed:
        for number, count in enumerate(counts):
            chromosome, megabase = divmod(number, CHROMOSOME_MEGABASES)
            if not megabase:
                fasta.write(b">chr%d\n" % (chromosome + 1))
            gc, masked = 0.3 + 0.35 * rng.beta(2, 4, stretches), rng.random(stretches) < 0.5
            draws = rng.integers(256, size=(stretches, STRETCH), dtype=np.uint8)
            codes = (draws & 1) + np.uint8(2) * (draws < 256 * gc[:, None]) + np.uint8(4) * masked[:, None]
            lines = LETTERS[codes].reshape(-1, LINE)
            fasta.write(np.pad(lines, ((0, 0), (0, 1)), constant_values=ord("\n")).tobytes())
            weights = np.exp(20 * gc - 2 * masked)
            starts = STRETCH * rng.choice(stretches, count, p=weights / weights.sum()) + megabase * MEGABASE
            for start in starts + rng.integers(STRETCH - LENGTH, size=count):
                bed.write(b"chr%d\t%d\t%d\n" % (chromosome + 1, start, start + LENGTH))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--megabases", type=int, default=300)
    parser.add_argument("--positives", type=int, default=10_000)
    parser.add_argument("--memory-limit", default="2GB")
    parser.add_argument("--reaudit", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        genome, peaks, out = (Path(folder, name) for name in ("genome.fa", "peaks.bed", "task"))
        apart(generate, genome, peaks, options.megabases, options.positives)
        flags = ["--memory-limit", options.memory_limit, "--quiet", *["--no-reaudit"] * (not options.reaudit)]
        cost = measure("negatives", peaks, "--genome", genome, "--out-dir", out, *flags)
        drawn = json.loads((out / "clean.json").read_text())["negatives"]
    print(f"{drawn['drawn']:,} negatives from {options.megabases:,} Mb: {cost}; {drawn['unmatched']:,} unmatched")


if __name__ == "__main__":
    main()
