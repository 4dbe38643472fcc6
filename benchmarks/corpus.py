"""Measure the corpus scan on a real genome: its recall and precision beside minimap2, or its speed.

    python benchmarks/corpus.py recall GENOME.fa.gz [--lengths 100 300 2000] [--megabases 20]
    python benchmarks/corpus.py speed GENOME.fa.gz [--items 20000] [--copies 10]

recall: the corpus is the first half of the genome's first record. Half of the items are windows of it, on either
strand, with 0 to 3% of their bases edited, one edit in ten a gap. The others are windows of the second half. The judge
is BLASTN: an item is seen if one of its alignments has 90% of the item at 97% identity. minimap2 is held to the same
levels.

speed: the corpus is copies of that record, and half of the test items, of 400 nt, are windows of it. The rate is that
of the CPU time which all copies add to one.
"""

import argparse
import io
import random
import subprocess
import tempfile
from pathlib import Path

import polars as pl
from cost import apart, measure
from xopen import xopen

COMPLEMENT = str.maketrans("ACGT", "TGCA")
PRESETS = {100: "sr", 300: "sr", 2000: "map-hifi"}  # minimap2's, by the length of the items
WORD_SIZES = {100: 20, 300: 28, 2000: 32}  # BLASTN's; any alignment that meets the levels has so many matches in a row
ITEMS = {100: 2000, 300: 2000, 2000: 1000}


def first_record(genome: Path) -> str:
    with xopen(genome) as file:
        return "".join(file.read().split(">")[1].splitlines()[1:]).upper()


def windows(rng: random.Random, bases: str, count: int, length: int) -> list[str]:
    cut = (bases[start : start + length] for start in rng.sample(range(len(bases) - length), 2 * count))
    return [window for window in cut if "N" not in window][:count]


def edited(rng: random.Random, window: str) -> str:
    letters = list(window)
    for place in rng.sample(range(len(window)), rng.randint(0, 3 * len(window) // 100)):
        gap = rng.choice(["", window[place] + rng.choice("ACGT")])
        letters[place] = gap if rng.random() < 0.1 else rng.choice("ACGT".replace(window[place], ""))
    text = "".join(letters)
    return text if rng.random() < 0.5 else text.translate(COMPLEMENT)[::-1]


def aligned(command: list, columns: dict[str, int]) -> pl.DataFrame:
    """The item and the middle of each alignment that meets the levels."""
    text = subprocess.run(list(map(str, command)), capture_output=True, check=True).stdout
    lines = pl.read_csv(io.BytesIO(text), has_header=False, separator="\t", truncate_ragged_lines=True)
    rows = lines.select(**{name: pl.nth(number) for name, number in columns.items()})
    bases = pl.col("end") - pl.col("start") + (command[0] == "blastn")
    alike = rows.filter(10 * bases >= 9 * pl.col("length"), 100 * pl.col("matches") >= 97 * pl.col("columns"))
    return alike.select("item", middle=(pl.col("one") + pl.col("other")) // 2).sort("middle")


def recall(genome: Path, folder: Path, lengths: list[int], megabases: int) -> None:
    bases = first_record(genome)[: megabases * 10**6]
    inside, outside = bases[: len(bases) // 2], bases[len(bases) // 2 :]
    corpus, task, report = folder / "corpus.fa", folder / "test.fa", folder / "report.json"
    corpus.write_text(f">corpus\n{inside}\n")
    subprocess.run(["makeblastdb", "-dbtype", "nucl", "-in", corpus], capture_output=True, check=True)
    for length in lengths:
        rng, count = random.Random(0), ITEMS[length]
        items = [edited(rng, window) for window in windows(rng, inside, count // 2, length)]
        items += windows(rng, outside, count // 2, length)
        task.write_text("".join(f">{number}\n{item}\n" for number, item in enumerate(items)))
        fields = "6 qseqid qlen qstart qend sstart send nident length"
        blastn = ["blastn", "-query", task, "-db", corpus, "-dust", "no", "-word_size", WORD_SIZES[length]]
        blastn += ["-perc_identity", 96, "-qcov_hsp_perc", 85, "-outfmt", fields]
        names = ("item", "length", "start", "end", "one", "other", "matches", "columns")
        judged = aligned(blastn, dict(zip(names, range(8), strict=True)))
        minimap2 = ["minimap2", "-c", "-t", 1, "-x", PRESETS[length], corpus, task]
        mapped = aligned(minimap2, dict(zip(names, (0, 1, 2, 3, 7, 8, 9, 10), strict=True)))
        audit = ["audit", "--test", task, "--label-col", "none", "--checks", "corpus", "--threads", 1]
        measure(*audit, "--corpus", f"c={corpus}", "--out", report)
        ours = set(pl.read_parquet(report.with_suffix(".items.parquet")).filter("seen")["row"])
        truth = set(judged["item"])
        print(f"{length} nt: BLASTN sees {len(truth):,} of {len(items):,} items, in {len(judged):,} places")
        for name, found in (("seqleak", ours), ("minimap2", set(mapped["item"]))):
            right = len(found & truth)
            print(f"  {name:9} recall {right / len(truth):.4f}, precision {right / len(found):.4f}")
        bed = pl.read_csv(report.with_suffix(".corpus.bed"), has_header=False, separator="\t")
        bed = bed.select(start=pl.nth(1), end=pl.nth(2))
        masked = judged.join_asof(bed, left_on="middle", right_on="start").filter(pl.col("middle") < pl.col("end"))
        print(f"  the BED file has {len(masked) / len(judged):.4f} of the places")


def write_speed_inputs(genome: Path, folder: Path, count: int, copies: int) -> None:
    bases, rng = first_record(genome), random.Random(0)
    items = windows(rng, bases, count // 2, 400) + ["".join(rng.choices("ACGT", k=400)) for _ in range(count // 2)]
    pl.DataFrame({"sequence": items}).write_parquet(folder / "test.parquet")
    lines = "".join(f"{bases[start : start + 60]}\n" for start in range(0, len(bases), 60))
    for number in (1, copies):
        with open(folder / f"{number}.fa", "w") as file:
            file.writelines(f">copy{copy}\n{lines}" for copy in range(number))


def speed(genome: Path, folder: Path, count: int, copies: int) -> None:
    apart(write_speed_inputs, genome, folder, count, copies)
    audit = ["audit", "--test", folder / "test.parquet", "--checks", "corpus", "--out", folder / "report.json"]
    one, every = (measure(*audit, "--corpus", f"c={folder / f'{number}.fa'}") for number in (1, copies))
    megabases = (folder / "1.fa").stat().st_size * 60 / 61 / 1e6
    print(f"{megabases:,.0f} Mb: {one}\n{megabases * copies:,.0f} Mb: {every}")
    print(f"{megabases * (copies - 1) / (every.cpu_seconds - one.cpu_seconds):.0f} Mb per CPU second")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["recall", "speed"])
    parser.add_argument("genome", type=Path)
    parser.add_argument("--items", type=int, default=20_000)
    parser.add_argument("--lengths", type=int, nargs="+", choices=PRESETS, default=list(PRESETS))
    parser.add_argument("--megabases", type=int, default=20, help="for recall: how much of the record is used")
    parser.add_argument("--copies", type=int, default=10)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.what == "recall":
            recall(options.genome, Path(folder), options.lengths, options.megabases)
        else:
            speed(options.genome, Path(folder), options.items, options.copies)


if __name__ == "__main__":
    main()
