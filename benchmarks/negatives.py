"""Compare matched negatives with random and GC-binned ones, on CpG-rich windows of a real genome.

    python benchmarks/negatives.py GENOME.fa.gz [--positives 2000] [--seeds 3]

The positives are tiles of the genome's first record with at least 50% GC and a CpG ratio of at least 0.4. Nothing
else sets them apart, so every score above 0 is a shortcut. Then a motif is planted in them, at any place and with one
base in ten changed, and a logistic regression on 6-mers is trained against each kind of negative. It has learnt the
motif as far as it ranks held-out positives above the same tiles without it. Each figure is the mean over the seeds.
"""

import argparse
import itertools
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import matthews_corrcoef, roc_auc_score

import seqleak
from seqleak.inputs.genome import stream_genome

LENGTH, MOTIF, TEST_SHARE, GC_BIN = 200, "TGCTGAGTCA", 0.3, 0.02
RULES = ("shortcut.composition", "shortcut.kmer", "shortcut.position_motif")
Draw = Callable[[pl.DataFrame], pl.DataFrame]  # from positives to negatives, each with `sequence` and `split`


def read_tiles(genome: Path) -> pl.DataFrame:
    name, chunks = next(itertools.groupby(stream_genome(genome), lambda chunk: chunk[0]))
    bases = b"".join(chunk[2] for chunk in chunks).decode().upper()
    starts = range(0, len(bases) - LENGTH, LENGTH)
    tiles = pl.DataFrame({"chrom": name, "start": starts, "sequence": [bases[at : at + LENGTH] for at in starts]})
    tiles = tiles.filter(~pl.col("sequence").str.contains("[^ACGT]"))
    return tiles.with_columns(end=pl.col("start") + LENGTH, gc=count("[GC]") / LENGTH)


def count(pattern: str) -> pl.Expr:
    return pl.col("sequence").str.count_matches(pattern)


def gc_binned(others: pl.DataFrame, positives: pl.DataFrame) -> pl.DataFrame:
    """A tile of the same bin for each positive, or of the nearest bin that has one left."""
    bins = defaultdict(list)
    for sequence, gc in others.select("sequence", "gc").iter_rows():
        bins[round(gc / GC_BIN)].append(sequence)
    wanted = positives.select(count("[GC]") / LENGTH / GC_BIN).to_series()
    drawn = [bins[min(filter(bins.get, bins), key=lambda bin: abs(bin - own))].pop() for own in wanted]
    return positives.select("split", sequence=pl.Series(drawn))


def matched(genome: Path, seed: int, positives: pl.DataFrame) -> pl.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        seqleak.negatives(positives.drop("gc"), folder, genome=genome, seed=seed, reaudit=False)
        parts = {split: pl.read_parquet(Path(folder, f"{split}.parquet")) for split in ("train", "test")}
    return pl.concat(rows.filter(label=0).with_columns(split=pl.lit(split)) for split, rows in parts.items())


def planted(positives: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    def plant(sequence: str) -> str:
        at = rng.integers(LENGTH - len(MOTIF))
        motif = "".join(rng.choice(list("ACGT".replace(base, ""))) if rng.random() < 0.1 else base for base in MOTIF)
        return sequence[:at] + motif + sequence[at + len(MOTIF) :]

    return positives.with_columns(sequence=pl.Series(list(map(plant, positives["sequence"]))))


def task_of(positives: pl.DataFrame, draw: Draw) -> pl.DataFrame:
    classes = enumerate((draw(positives), positives))
    return pl.concat(rows.select("sequence", "split", label=label) for label, rows in classes)


def words(rows: pl.DataFrame, k: int):
    vocabulary = list(map("".join, itertools.product("acgt", repeat=k)))
    return CountVectorizer(analyzer="char", ngram_range=(k, k), vocabulary=vocabulary).transform(rows["sequence"])


def shortcuts(task: pl.DataFrame) -> dict[str, float]:
    checks = seqleak.run_audit(seqleak.load_task(task), checks=RULES, n_boot=0)[0]["checks"]
    train, test = task.filter(split="train"), task.filter(split="test")
    trees = HistGradientBoostingClassifier(max_iter=50, random_state=0).fit(words(train, 2).toarray(), train["label"])
    boosted = matthews_corrcoef(test["label"], trees.predict(words(test, 2).toarray()))
    return {**{name: checks[name]["value"] for name in RULES}, "trees on dinucleotides": boosted}


def motif_learnt(task: pl.DataFrame, plain: pl.DataFrame) -> float:
    train, tested = task.filter(split="train"), (plain.filter(split="test"), task.filter(split="test", label=1))
    model = LogisticRegression(C=0.03, max_iter=500).fit(words(train, 6), train["label"])
    scores = [model.decision_function(words(rows, 6)) for rows in tested]
    return roc_auc_score(np.repeat([0, 1], list(map(len, scores))), np.concatenate(scores))


def one_seed(genome: Path, tiles: pl.DataFrame, size: int, seed: int) -> list[dict]:
    rng, tiles = np.random.default_rng(seed), tiles.sample(fraction=1, shuffle=True, seed=seed)
    rich = tiles.filter(pl.col("gc") >= 0.5, LENGTH * count("CG") >= 0.4 * count("C") * count("G")).head(size)
    positives = rich.with_columns(split=pl.Series(np.where(rng.random(len(rich)) < TEST_SHARE, "test", "train")))
    others, with_motif = tiles.join(rich, "start", "anti", maintain_order="left"), planted(positives, rng)
    samplers: dict[str, Draw] = {
        "random": lambda some: some.select("split", sequence=others["sequence"].head(len(some))),
        "GC-binned": lambda some: gc_binned(others, some),
        "matched": lambda some: matched(genome, seed, some),
    }
    return [
        {
            "negatives": name,
            **shortcuts(task_of(positives, draw)),
            "motif learnt (AUROC)": motif_learnt(task_of(with_motif, draw), positives),
        }
        for name, draw in samplers.items()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("genome", type=Path)
    parser.add_argument("--positives", type=int, default=2000)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    tiles = read_tiles(options.genome)
    rows = [row for seed in range(options.seeds) for row in one_seed(options.genome, tiles, options.positives, seed)]
    with pl.Config(tbl_formatting="MARKDOWN", float_precision=2, tbl_width_chars=160):
        print(pl.DataFrame(rows).group_by("negatives", maintain_order=True).mean())


if __name__ == "__main__":
    main()
