"""The translated search beside that of MMseqs2, on diverged genes: recall, false links and CPU time.

    python benchmarks/translated.py GENOME.fna.gz GENES.gff.gz [--methods builtin,mmseqs] [--per-level 150]

Training items are the genome's coding sequences of 450 to 3,000 nt. Test items are copies of some at each amino-acid
identity, with an indel of 1 to 6 codons in every 100, every codon drawn anew, the ends cut at any base, and either
strand. Substitutions follow BLOSUM62, and fall evenly along the gene, which is harder for seeds than real conserved
blocks are. As many test items as all of those are genes with their codons shuffled: any link of theirs is false.
"""

import argparse
import random
import resource
import subprocess
import tempfile
from pathlib import Path

import polars as pl
from cost import measure
from xopen import xopen

from seqleak.dna.protein_align import E_VALUE, SCORES
from seqleak.dna.proteins import MASKED, TRANSLATIONS

IDENTITIES = (80, 70, 60, 55, 50, 45)
ACID_OF = dict(zip((a + b + c for a in "ACGT" for b in "ACGT" for c in "ACGT"), TRANSLATIONS[0].tolist(), strict=False))
CODONS_OF = [[codon for codon in ACID_OF if ACID_OF[codon] == acid] for acid in range(MASKED)]


def other_strand(bases: str) -> str:
    return bases.translate(str.maketrans("ACGT", "TGCA"))[::-1]


def genes_of(genome: Path, annotation: Path) -> list[str]:
    """Of a genome with one chromosome, without their stops."""
    with xopen(genome) as fasta, xopen(annotation) as gff:
        bases = "".join(line.strip().upper() for line in fasta if not line.startswith(">"))
        features = [line.split("\t") for line in gff if "\tCDS\t" in line]
    genes = ((str if f[6] == "+" else other_strand)(bases[int(f[3]) - 1 : int(f[4])])[:-3] for f in features)
    whole = (gene for gene in genes if 450 <= len(gene) <= 3000 and len(gene) % 3 == 0)
    return [gene for gene in dict.fromkeys(whole) if max(protein_of(gene)) < MASKED]


def protein_of(gene: str) -> list[int]:
    return [ACID_OF[gene[start : start + 3]] for start in range(0, len(gene), 3)]


def diverged(rng: random.Random, gene: str, identity: int) -> str:
    acids = protein_of(gene)
    for place in rng.sample(range(len(acids)), round(len(acids) * (1 - identity / 100))):
        odds = [len(CODONS_OF[new]) * 2 ** (SCORES[acids[place], new] / 2) for new in range(MASKED)]
        odds[acids[place]] = 0
        acids[place] = rng.choices(range(MASKED), odds)[0]
    for _ in range(len(acids) // 100):
        place, size = rng.randrange(len(acids)), rng.randint(1, 6)
        acids[place : place + size] = rng.choice([[], acids[place : place + size] + rng.choices(acids, k=size)])
    bases = "".join(rng.choice(CODONS_OF[acid]) for acid in acids)
    return rng.choice([str, other_strand])(bases[rng.randrange(30) : -1 - rng.randrange(30)])


def shuffled(rng: random.Random, gene: str) -> str:
    return "".join(rng.sample([gene[start : start + 3] for start in range(0, len(gene), 3)], len(gene) // 3))


def builtin(folder: Path) -> tuple[float, set[int]]:
    files = ("--train", folder / "train.fa", "--test", folder / "test.fa")
    cost = measure("audit", *files, "--checks", "overlap.translated", "--out", folder / "r.json")
    return cost.cpu_seconds, set(pl.read_parquet(folder / "r.items.parquet").filter("translated", split="test")["row"])


def mmseqs(folder: Path) -> tuple[float, set[int]]:
    """At its default sensitivity and our E-value, with no least identity."""
    files = (folder / name for name in ("test.fa", "train.fa", "hits.tsv", "scratch"))
    flags = ("--search-type", "2", "-e", str(E_VALUE), "--format-output", "query", "-v", "1")
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(["mmseqs", "easy-search", *files, *flags], check=True)
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return seconds, set(map(int, (folder / "hits.tsv").read_text().split()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("genome", type=Path)
    parser.add_argument("annotation", type=Path)
    parser.add_argument("--methods", type=lambda text: text.split(","), default="builtin,mmseqs")
    parser.add_argument("--per-level", type=int, default=150)
    options, rng = parser.parse_args(), random.Random(0)
    genes, size = genes_of(options.genome, options.annotation), options.per_level
    planted = [diverged(rng, gene, identity) for identity in IDENTITIES for gene in rng.sample(genes, size)]
    tests = planted + [shuffled(rng, gene) for gene in rng.sample(genes, len(planted))]
    print(f"{len(genes):,} training and {len(tests):,} test items; recall at {IDENTITIES}% identity")
    with tempfile.TemporaryDirectory() as folder:
        for name, sequences in (("train.fa", genes), ("test.fa", tests)):
            Path(folder, name).write_text("".join(f">{row}\n{bases}\n" for row, bases in enumerate(sequences)))
        for method in options.methods:
            seconds, found = {"builtin": builtin, "mmseqs": mmseqs}[method](Path(folder))
            recall = " ".join(f"{sum(row // size == i for row in found) / size:6.1%}" for i in range(len(IDENTITIES)))
            false = sum(row >= len(planted) for row in found)
            print(f"{method:8} {seconds:6.1f} CPU s  recall {recall}  false {false}", flush=True)


if __name__ == "__main__":
    main()
