"""How often honest tasks raise an alarm with all checks together, and how well planted shuffles are measured.

    python benchmarks/false_alarms.py [--genome GENOME.fa.gz] [--tasks 100] [--seed 0] [--skip CHECKS]
    python benchmarks/false_alarms.py --genome GENOME.fa.gz --shuffles

Tasks take each size, length and kind of label in turn, and their labels are random. Items are random DNA, or with
--genome disjoint windows, of which those of test come from the last third.
"""

import argparse
from collections import Counter
from itertools import cycle, islice, product
from pathlib import Path

import numpy as np
import polars as pl
from tasks import as_text, random_bases, read_genome, windows

from seqleak import load_task, run_audit

SIZES, LENGTHS = (50, 300, 1500), (41, 200, None)  # None: from 80 to 300
LONGEST = 300
LABELS = {
    "two classes": lambda rng, n: rng.integers(0, 2, n),
    "a rare class": lambda rng, n: (rng.permutation(n) < n // 8).astype(int),
    "five classes": lambda rng, n: rng.integers(0, 5, n),
    "multi-label": lambda rng, n: [";".join(rng.choice(list("abcd"), rng.integers(1, 4), False)) for _ in range(n)],
    "regression": lambda rng, n: rng.normal(size=n).round(4),
}


def drawn(rng: np.random.Generator, genome: np.ndarray | None, count: int, length: int) -> np.ndarray:
    if genome is None:
        return random_bases(rng, count, length)
    return windows(genome, length * rng.choice(len(genome) // length, count, replace=False), length)


def honest_task(
    rng: np.random.Generator, genome: np.ndarray | None, items: int, length: int | None, labels: str
) -> pl.DataFrame:
    splits = np.repeat(["train", "dev", "test"], [items * 6 // 10, items // 10, items * 3 // 10])
    early, late = (None, None) if genome is None else (genome[: len(genome) * 6 // 10], genome[len(genome) * 2 // 3 :])
    bases = np.vstack([drawn(rng, early, items * 7 // 10, LONGEST), drawn(rng, late, items * 3 // 10, LONGEST)])
    sequences = pl.Series(as_text(bases)).str.slice(0, length or pl.Series(rng.integers(80, LONGEST + 1, items)))
    return pl.DataFrame({"sequence": sequences, "label": LABELS[labels](rng, items), "split": splits})


def count_alarms(rng: np.random.Generator, genome: np.ndarray | None, tasks: int, skip: str) -> None:
    verdicts, alarms = Counter(), Counter()
    for shape in islice(cycle(product(SIZES, LENGTHS, LABELS)), tasks):
        report = run_audit(load_task(data=honest_task(rng, genome, *shape)), skip=skip, threads=1, quiet=True)[0]
        raised = report["verdict"]["fail"] + report["verdict"]["warn"]
        verdicts[report["verdict"]["status"]] += 1
        for name in raised:
            alarms[name] += 1
            print(shape, name, report["checks"][name]["status"], report["checks"][name]["reason"], flush=True)
        if verdicts.total() % 15 == 0 or verdicts.total() == tasks:
            print(f"after {verdicts.total()} tasks:", dict(verdicts), dict(alarms), flush=True)


def measure_shuffles(rng: np.random.Generator, genome: np.ndarray | None, shares: tuple[float, ...]) -> None:
    """On 4,000 positives and as many negatives."""
    print(f"| Length | {' | '.join(f'{share:.0%}' for share in shares)} |")
    for length in (41, 100, 300):
        cells = []
        for share in shares:
            positives, negatives = np.split(drawn(rng, genome, 8000, length), 2)
            planted = round(share * len(negatives))
            negatives[:planted] = rng.permuted(positives[:planted], axis=1)
            rows = pl.DataFrame(
                {"sequence": as_text(np.vstack([negatives, positives])), "label": np.arange(8000) // 4000}
            )
            name = "construction.permuted"
            found = run_audit(load_task(test=rows), checks=name, threads=1, quiet=True)[0]["checks"][name]
            cells.append(f"{found['value']:.2f} {found['status']}")
        print(f"| {length} nt | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--genome", type=Path)
    parser.add_argument("--tasks", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--skip", default="", help="checks or families to leave out")
    parser.add_argument("--shuffles", action="store_true", help="plant shuffled negatives instead")
    options = parser.parse_args()
    rng, genome = np.random.default_rng(options.seed), read_genome(options.genome) if options.genome else None
    if options.shuffles:
        measure_shuffles(rng, genome, (0, 0.08, 0.15, 0.4, 1))
    else:
        count_alarms(rng, genome, options.tasks, options.skip)


if __name__ == "__main__":
    main()
