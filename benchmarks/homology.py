"""The built-in search for homologs and distant relatives: recall of planted ones, and agreement with BLASTN.

    python benchmarks/homology.py [--items 10000] [--methods builtin,blast,mmseqs]
    python benchmarks/homology.py [--hits FOLDER] TASK...

Each generated task has 1,000 test items, of which 600 are relatives of training items at 5, 10 or 15% divergence, a
fifth of it indels.

For each TASK, `blastn -task blastn` on all test items is the truth, and a hit within 2 points of a level counts neither
way. BLASTN seeds on 11 bases in a row outside low-complexity stretches, so our other homologs are put to it again with
7 bases and no such filter. --hits keeps its output for the next run.
"""

import argparse
import os
import random
import subprocess
import tempfile
from pathlib import Path

import polars as pl
from cost import measure

DIVERGENCES = (0.05, 0.10, 0.15)
FIELDS = "qseqid sseqid pident length qlen slen qstart qend sstart send evalue score"
MARGIN = 2  # points


def diverged(rng: random.Random, sequence: str, divergence: float) -> str:
    bases = list(sequence)
    for place in rng.sample(range(len(bases)), round(divergence * len(bases))):
        other = rng.choice("ACGT".replace(bases[place], ""))
        bases[place] = rng.choices([other, "", bases[place] + other], [8, 1, 1])[0]
    return "".join(bases)


def search(task: Path, method: str, folder: Path) -> tuple[float, pl.DataFrame]:
    """The CPU seconds, and the test items."""
    checks = ("--checks", "overlap.exact,overlap.homology,overlap.distant")
    cost = measure(
        "audit", task, *checks, "--homology", method, "--homology-max-test", 10**6, "--out", folder / "r.json"
    )
    return cost.cpu_seconds, pl.read_parquet(folder / "r.items.parquet").filter(split="test")


def planted(items: int, methods: list[str], folder: Path) -> None:
    rng = random.Random(0)
    for length in (41, 101, 300, 1000):
        sequences = ["".join(rng.choices("ACGT", k=length)) for _ in range(items)]
        sequences[:600] = [diverged(rng, sequences[1000 + i], DIVERGENCES[i // 200]) for i in range(600)]
        splits = ["test"] * 1000 + ["train"] * (items - 1000)
        pl.DataFrame({"sequence": sequences, "split": splits}).write_parquet(task := folder / "task.parquet")
        for method in methods:
            seconds, test = search(task, method, folder)
            recall = " ".join(f"{test['homolog'][first : first + 200].mean():6.1%}" for first in (0, 200, 400))
            false = f"false {test['homolog'][600:].sum()}, and {test['distant'][600:].sum()} distant"
            print(f"{length:>5} nt {method:8} {seconds:6.1f} CPU s  recall {recall}  {false}", flush=True)


def blastn(queries: dict[int, str], folder: Path, hits: Path, *flags: str) -> pl.DataFrame:
    """The hits against the folder's database, with the `margin` by which each passes both levels of a homolog."""
    if not hits.exists():
        text = "".join(f">{row}\n{sequence}\n" for row, sequence in queries.items())
        command = ["blastn", "-task", "blastn", "-db", "fit", "-evalue", "1e-4", "-max_target_seqs", "100000", *flags]
        environment = {**os.environ, "BLAST_USAGE_REPORT": "false"}
        output = subprocess.check_output(
            [*command, "-outfmt", f"6 {FIELDS}"], input=text.encode(), cwd=folder, env=environment
        )
        hits.write_bytes(output)
    schema = dict.fromkeys(FIELDS.split(), pl.Float64)
    found = pl.read_csv(hits, separator="\t", has_header=False, schema=schema, raise_if_empty=False)
    covers = (((pl.col(f"{side}end") - pl.col(f"{side}start")).abs() + 1) / pl.col(f"{side}len") for side in "qs")
    margin = pl.min_horizontal(pl.col("pident") - 80, 100 * pl.max_horizontal(covers) - 50)
    return found.select(row=pl.col("qseqid").cast(pl.Int64), margin=margin)


def beside_blastn(task: Path, kept: Path, folder: Path) -> None:
    from seqleak import load_task
    from seqleak.core.settings import TEST

    rows = pl.concat(load_task(task).batches()).select("split", sequence=pl.col("^sequence_.*$").str.to_uppercase())
    fit, test = (rows.filter((pl.col("split") == TEST) == is_test)["sequence"] for is_test in (False, True))
    (folder / "fit").write_text("".join(f">{row}\n{sequence}\n" for row, sequence in enumerate(fit)))
    subprocess.run(["makeblastdb", "-in", "fit", "-dbtype", "nucl"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    hits = blastn(dict(enumerate(test)), folder, kept / f"{task.stem}.blast")
    clear, plausible = (set(hits.filter(pl.col("margin") >= least)["row"]) for least in (MARGIN, -MARGIN))

    seconds, items = search(task, "builtin", folder)
    linked = pl.any_horizontal("leak", "homolog", "distant")  # whether or not the link is judged harmless
    found, unlinked = set(items.filter("homolog")["row"]), set(items.filter(~linked)["row"])
    extra, confirmed = found - plausible, set()
    if extra:
        flags = ("-word_size", "7", "-dust", "no")
        again = blastn({row: test[row] for row in extra}, folder, folder / f"{task.stem}.again", *flags)
        confirmed = set(again.filter(pl.col("margin") >= -MARGIN)["row"])
    print(
        f"{task.stem:12} {seconds:5.1f} CPU s  recall {len(found & clear)} of {len(clear)}",
        f"extra {len(extra)} of {len(found)}, of which confirmed {len(confirmed)}",
        f"unlinked with a hit {len(unlinked & set(hits['row']))} of {len(unlinked)}",
        sep="  ",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tasks", nargs="*", type=Path)
    parser.add_argument("--hits", type=Path)
    parser.add_argument("--items", type=int, default=10_000)
    parser.add_argument("--methods", type=lambda text: text.split(","), default="builtin,blast,mmseqs")
    options = parser.parse_args()
    if not options.tasks:
        with tempfile.TemporaryDirectory() as folder:
            planted(options.items, options.methods, Path(folder))
    for task in options.tasks:
        with tempfile.TemporaryDirectory() as folder:
            beside_blastn(task, options.hits or Path(folder), Path(folder))


if __name__ == "__main__":
    main()
