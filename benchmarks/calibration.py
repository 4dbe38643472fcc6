"""Does the verdict on overlap follow the harm? It is held against what a model that memorises loses without the links.

    python benchmarks/calibration.py --genome HUMAN.fa.gz [--seed 0] [--keep FOLDER] [--plot FILE.svg] [NAME=TASK...]

The tasks are the given ones, honest ones cut from two far-apart regions of the genome's sequence, and such tasks with
leaks planted at several doses. The truth is the test MCC, or Pearson's r, that a nearest-neighbour model loses when the
training items that BLASTN finds for a test item are dropped, less what it loses when as many are dropped at random.
There are two such models, on 6-mers and on 10-mers, and their losses are averaged.
--keep holds the truths for the next run.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix
from scipy.stats import spearmanr
from sklearn.metrics import matthews_corrcoef
from sklearn.preprocessing import normalize
from tasks import as_text, mutated, read_genome, windows

from seqleak import load_task
from seqleak.audit.run import audit_report, open_workspace
from seqleak.core.settings import SPLITS, Settings
from seqleak.dna.kmers import Seed
from seqleak.dna.sequences import LETTER_BITS, Sequences, encode, offsets_of

TEST_ITEMS, TRAIN_ITEMS, RANDOM_DROPS = 1000, 4000, 10
WORDS = (6, 10)  # of the two models; the truth is the mean of their losses
BLASTN = "blastn -task blastn -db fit -query test -evalue 1e-4 -max_target_seqs 100000 -max_hsps 1"
Labelling = Callable[[np.random.Generator, np.ndarray], np.ndarray]  # from the GC content of the items
LABELS: dict[str, Labelling] = {
    "random": lambda rng, gc: rng.integers(0, 2, len(gc)),
    "by GC": lambda rng, gc: (gc + rng.normal(0, 0.04, len(gc)) > 0.4).astype(int),
    "five classes": lambda rng, gc: np.digitize(gc + rng.normal(0, 0.08, len(gc)), [0.32, 0.37, 0.42, 0.47]),
    "regression": lambda rng, gc: (gc + rng.normal(0, 0.06, len(gc))).round(4),
}
Named = tuple[str, str, pl.DataFrame]  # a task's group, its name, and its sequence, label and split


def honest_bases(rng: np.random.Generator, genome: np.ndarray, length: int, scale: float = 1) -> np.ndarray:
    """Disjoint windows: those for test, from the last third, and then those for train, from the first 60%."""
    regions = ((TEST_ITEMS, 0.67, 1), (TRAIN_ITEMS, 0.05, 0.6))
    starts = [
        rng.choice(np.arange(int(low * len(genome)), int(high * len(genome)) - length, length), int(scale * n), False)
        for n, low, high in regions
    ]
    return windows(genome, np.concatenate(starts), length)


def as_task(bases: np.ndarray, labels: np.ndarray) -> pl.DataFrame:
    is_test = np.arange(len(bases)) < len(bases) * TEST_ITEMS // (TEST_ITEMS + TRAIN_ITEMS)
    return pl.DataFrame({"sequence": as_text(bases), "label": labels, "split": np.where(is_test, "test", "train")})


def labelled(rng: np.random.Generator, bases: np.ndarray, labelling: str) -> np.ndarray:
    return LABELS[labelling](rng, np.isin(bases, (1, 2)).mean(axis=1))


def generated(genome: np.ndarray, seed: int) -> Iterator[Named]:
    rng = np.random.default_rng(seed)
    for length, scale, labellings in ((100, 1, 4), (200, 1, 4), (500, 1, 4), (2000, 0.5, 2)):
        bases = honest_bases(rng, genome, length, scale)
        for labelling in list(LABELS)[:labellings]:
            yield "honest", f"{length} nt, {labelling}", as_task(bases, labelled(rng, bases, labelling))
    leaks = {"copies at 90%": (200, 200), "shared cores": (600, 200), "opposite copies": (200, 200)}
    for (leak, (length, shared)), labelling in [
        *((one, "random") for one in leaks.items()),
        (("copies at 90%", (200, 200)), "by GC"),
    ]:
        honest = honest_bases(rng, genome, length)
        for dose in (0.04, 0.08, 0.16, 0.32):
            bases, count = honest.copy(), int(dose * TEST_ITEMS)
            labels, sources = labelled(rng, bases, labelling), slice(TEST_ITEMS, TEST_ITEMS + count)
            bases[:count, :shared] = mutated(rng, bases[sources, -shared:], 0.1)
            labels[:count] = 1 - labels[sources] if leak == "opposite copies" else labels[sources]
            yield "planted", f"{leak}, {labelling}, {dose:.0%}", as_task(bases, labels)
    for dose in (0.1, 0.3):
        bases = honest_bases(rng, genome, 200)
        labels, members = labelled(rng, bases, "random"), np.flatnonzero(rng.random(len(bases)) < dose)
        founders = rng.choice(len(bases), 10, replace=False)[rng.integers(0, 10, len(members))]
        bases[members], labels[members] = mutated(rng, bases[founders], 0.06), labels[founders]
        yield "planted", f"ten families, random, {dose:.0%}", as_task(bases, labels)


def real(given: list[str]) -> Iterator[Named]:
    """Each is NAME=ARGUMENTS, with a path, or with train= and test= before the files of each split."""
    for name, _, arguments in (entry.partition("=") for entry in given):
        keywords: dict[str, list[str]] = {}
        for key, _, path in (word.rpartition("=") for word in shlex.split(arguments)):
            keywords.setdefault(key or "data", []).append(path)
        rows = pl.concat(load_task(**keywords).batches())
        split = pl.col("split").replace_strict(dict(enumerate(SPLITS)), return_dtype=pl.String)
        yield "real", name, rows.select(split, "label", sequence=pl.col("^sequence_.*$").str.to_uppercase())


def hit_by_blastn(fit: pl.Series, test: pl.Series, known: dict[str, list[int]]) -> np.ndarray:
    """Per training item: whether a test item aligns to it with an E-value of 1e-4. `known` keeps each query's hits."""
    queries = [bases for bases in test.unique() if bases not in known]
    known |= {bases: [] for bases in queries}
    with tempfile.TemporaryDirectory() as folder:
        for name, sequences in (("fit", fit), ("test", queries)):
            records = (f">{row}\n{bases.strip('-')}\n" for row, bases in enumerate(sequences))
            Path(folder, name).write_text("".join(records))
        subprocess.run(shlex.split("makeblastdb -in fit -dbtype nucl"), cwd=folder, check=True, capture_output=True)
        command = [*shlex.split(BLASTN), "-outfmt", "6 qseqid sseqid"]
        environment = {**os.environ, "BLAST_USAGE_REPORT": "false"}
        found = subprocess.check_output(command, cwd=folder, env=environment) if queries else b""
    for query, hit in np.array(found.split(), int).reshape(-1, 2).tolist():
        known[queries[query]].append(hit)
    return np.bincount([hit for bases in test for hit in known[bases]], minlength=len(fit)) > 0


def words_of(sequences: pl.Series, k: int) -> csr_matrix:
    """Per sequence, which words it has on either strand, scaled to length 1."""
    read = Sequences(
        encode("".join(sequences).encode()) & LETTER_BITS, offsets_of(sequences.str.len_bytes().to_numpy())
    )
    positions, codes, _ = Seed.solid(k).find(read)
    counts = csr_matrix((np.ones(len(codes), np.float32), (read.owners(positions), codes)), (len(sequences), 4**k))
    return normalize(counts.sign())


def loss(task: pl.DataFrame, hit: np.ndarray, k: int) -> float:
    """In size, since a partner with the opposite label gives as much away. Similarity is the cosine of k-mers."""
    fit, test = sides(task)
    ours, theirs = (words_of(side["sequence"], k) for side in (test, fit))
    similarity = ours.toarray() @ theirs.toarray().T if k <= 6 else (ours @ theirs.T).toarray()
    known, truth = fit["label"].to_numpy(), test["label"].to_numpy()

    def score(dropped: np.ndarray) -> float:
        answers = known[(similarity - 2 * dropped.astype(np.float32)).argmax(axis=1)]
        return np.corrcoef(truth, answers)[0, 1] if truth.dtype.kind == "f" else matthews_corrcoef(truth, answers)

    rng = np.random.default_rng(0)
    return float(abs(np.mean([score(rng.permutation(hit)) for _ in range(RANDOM_DROPS)]) - score(hit)))


def sides(task: pl.DataFrame) -> list[pl.DataFrame]:
    """Train with dev, and test."""
    return [task.filter(pl.col("split") != "test"), task.filter(split="test")]


def truths(tasks: list[Named], kept: Path, seed: int) -> dict[str, list[float]]:
    """Per task, the loss for each size of word."""
    kept.mkdir(parents=True, exist_ok=True)
    path = kept / f"truths{seed}.json"
    known, hits = json.loads(path.read_text()) if path.exists() else {}, {}
    for _, name, task in tasks:
        if name not in known:
            fit, test = (side["sequence"] for side in sides(task))
            hit = hit_by_blastn(fit, test, hits.setdefault(hash(tuple(fit)), {}))
            known[name] = [loss(task, hit, k) for k in WORDS]
            path.write_text(json.dumps(known))
    return known


def plot(results: pl.DataFrame, path: Path) -> None:
    from matplotlib.figure import Figure

    axes = (figure := Figure((5.5, 4), layout="constrained")).subplots()
    for group, marker in (("honest", "o"), ("planted", "^"), ("real", "s")):
        for grade, colour in (("PASS", "#1b7837"), ("WARN", "#e08214"), ("FAIL", "#b2182b")):
            if len(some := results.filter(group=group, grade=grade)):
                axes.scatter(
                    some["loss"], some["worth"], 24, colour, marker=marker, alpha=0.8, label=f"{group}, {grade}"
                )
    axes.axline((0, 0), slope=1, color="grey", linewidth=0.5)
    axes.set(xlabel="Score that a nearest-neighbour model loses", ylabel="Worth of the overlap")
    axes.legend(frameon=False, fontsize=8)
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--genome", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--plot", type=Path, help="needs matplotlib")
    parser.add_argument("tasks", nargs="*")
    options = parser.parse_args()
    tasks = [*real(options.tasks), *generated(read_genome(options.genome), options.seed)]
    with tempfile.TemporaryDirectory() as folder:
        losses = truths(tasks, options.keep or Path(folder), options.seed)
    rows = []
    for group, name, task in tasks:
        with open_workspace(load_task(task), Settings()) as workspace:
            report = audit_report(workspace)  # without the tables, which would take as long again
        worth, verdict = report["overlap_worth"]["value"], report["verdict"]
        grade, shuffled = verdict["grades"]["overlap"], report["checks"]["construction.shuffle"]["status"] == "FAIL"
        rows.append((group, name, float(np.mean(losses[name])), worth, grade, verdict["status"], shuffled))
        print("| {} | {} | {:.2f} | {:.2f} | {} | {} |".format(*rows[-1]), flush=True)
        for cause in verdict["causes"] if group != "planted" else ():
            print("   ", cause["status"], cause["title"], cause["worth"], *cause["checks"], file=sys.stderr)
    results = pl.DataFrame(rows, ["group", "name", "loss", "worth", "grade", "verdict", "shuffled"], orient="row")
    honest, harmed = results.filter(group="honest"), results.filter(pl.col("loss") >= 0.1)
    visible = results.filter(shuffled=False)  # BLASTN does not find shuffles, so their loss is not measured
    for which, some in {"all": results, "unshuffled": visible, "real unshuffled": visible.filter(group="real")}.items():
        print(f"Rank correlation, {len(some)} tasks ({which}): {spearmanr(some['loss'], some['worth']).statistic:.2f}")
    failing, passing = (honest["verdict"] == "FAIL").sum(), (honest["grade"] == "PASS").sum()
    print(f"Honest: {len(honest)}, of which fail {failing}, overlap PASS {passing}")
    print(f"Losing 0.1: {len(harmed)}, of which overlap PASS {(harmed['grade'] == 'PASS').sum()}")
    if options.plot:
        plot(results, options.plot)


if __name__ == "__main__":
    main()
