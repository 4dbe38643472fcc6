import re
import runpy
import sys

import numpy as np
import polars as pl
import pytest
from helpers import ROOT
from pytest import approx

import seqleak
from seqleak.synthetic import simulate_genomes, simulate_pairs_consequence


@pytest.fixture
def example(monkeypatch, capsys):
    """Run a script, and return the lines that it prints, each with its decimal numbers."""

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
        lines = capsys.readouterr().out.splitlines()
        return [(line, [float(number) for number in re.findall(r"-?\d\.\d{3}", line)]) for line in lines]

    return run


def aurocs(lines):
    return [numbers[0] for _, numbers in lines if numbers]


def expected_aurocs(pairs):
    table = seqleak.evaluate(pairs["label"], pairs["genome_id"], pairs, pairs.select("z"), n_boot=0)
    return approx(table["auroc"].to_list(), abs=0.0006)


@pytest.mark.slow
def test_the_true_share_lies_between_the_bounds(example):
    rows = [numbers for _, numbers in example("share_bounds.py") if numbers]
    assert len(rows) == 11
    for *_, true, _, _, _, lower, upper in rows:
        assert lower > 0.85 if true == 1 else lower - 0.03 <= true <= upper + 0.03


@pytest.mark.slow
def test_each_other_definition_misjudges_a_score_without_position(example):
    consequence, _, cause, _ = (numbers for _, numbers in example("share_definitions.py") if numbers)
    assert cause[0] < -0.2 and consequence[1] > 0.4 and min(cause[2], consequence[2]) > 0.4
    assert max(cause[3], consequence[3]) < 0.03


def test_bacbench(example, tmp_path):
    genes, pairs = simulate_genomes(2, 150), simulate_pairs_consequence(2, 150)
    strains = []
    for (name,), own in genes.with_columns(index=pl.int_range(150).over("genome_id")).group_by("genome_id"):
        operons = own.group_by("operon").agg(pl.col("index").max().append(pl.col("index").min()))["index"].to_list()
        lone = {"start": [5], "end": [99], "strand": [1]}
        nested = {column: [lone[column], [], own[column].to_list()] for column in lone}
        strains.append({"strain_name": name, "operon_prot_indices": [[], [], operons], **nested})
    pl.DataFrame(strains).write_parquet(tmp_path / "genes.parquet")
    pairs.select("i", strain_name="genome_id", contig=2, score="z").reverse().write_csv(tmp_path / "z.csv")
    lines = example("bacbench_operon.py", tmp_path / "genes.parquet", "--scores", tmp_path / "z.csv")
    assert aurocs(lines) == expected_aurocs(pairs)


def test_dgeb(example, tmp_path, rng):
    genes, pairs = simulate_genomes(1, 200), simulate_pairs_consequence(1, 200)
    proteins = ["M" + "".join(rng.choices("ACDEFGHIKLW", k=30)) for _ in range(200)]
    proteins[150] = proteins[20]
    with open(tmp_path / "cds.faa", "w") as file:
        for (start, end, strand), protein in zip(genes.select("start", "end", "strand").rows(), proteins, strict=True):
            location = f"<{start}..{end}" if strand > 0 else f"complement(join({start}..{start + 9},{end - 9}..>{end}))"
            file.write(f">lcl|NC_1.1_prot_{start} [gene=x] [location={location}] [gbkey=CDS]\n{protein}\n")
    task = pl.DataFrame({"Sequence": [*proteins, "MKKK"], "Label": [*pairs["label"], 0, 0]})
    task.write_parquet(tmp_path / "task.parquet")
    np.save(tmp_path / "z.npy", [*pairs["z"], 0])
    lines = example(
        "dgeb_operonic_pair.py", tmp_path / "task.parquet", tmp_path / "cds.faa", "--scores", tmp_path / "z.npy"
    )
    assert lines[0][0] == "Placed 199 of 200 pairs." and aurocs(lines) == expected_aurocs(pairs)


@pytest.mark.parametrize("flags", [(), ("--position-cols", "given")])
def test_dnalongbench(example, tmp_path, flags):
    rng = np.random.default_rng(0)
    distance, forward = (10 ** rng.uniform(2, 5, 600)).astype(int), rng.random(600) < 0.5
    middle = np.where(forward, 10**6, 2 * 10**6) + rng.choice([-1, 1], 600) * distance
    y, subset = rng.logistic(size=600) < 16 - 2 * np.log(distance), rng.choice(["train", "valid", "test"], 600)
    columns = {"gene_chrom": "chr1", "gene_start": 10**6, "gene_end": 2 * 10**6, "given": distance, "subset": subset}
    columns |= {"gene_strand": np.where(forward, "+", "-"), "target": np.where(y, "positive", "negative")}
    table = pl.DataFrame(columns | {"region_start": middle - 50, "region_end": middle + 50})
    table.write_csv(tmp_path / "task.tsv", separator="\t")
    np.save(tmp_path / "near.npy", -distance[subset == "test"])
    zero, model = aurocs(
        example("dnalongbench_distance.py", tmp_path / "task.tsv", "--scores", tmp_path / "near.npy", *flags)
    )
    assert model > 0.85 and zero == approx(model, abs=0.02)
