import gzip
import shutil

import numpy as np
import pytest
from helpers import check, clean_rows, mutate, other_strand, random_dna, task_of, workspace_of

from seqleak import InputError, run_audit
from seqleak.checks import resolve_thresholds
from seqleak.search import membership
from seqleak.search.membership import genome_membership

CHECK = "construction.genome_membership"
needs_minimap2 = pytest.mark.skipif(not shutil.which("minimap2"), reason="minimap2 is not installed")
both_methods = pytest.mark.parametrize("method", ["kmer", pytest.param("minimap2", marks=needs_minimap2)])


def write_genome(path, records):
    wrapped = (f">c{i}\n" + "".join(f"{r[j : j + 60]}\n" for j in range(0, len(r), 60)) for i, r in enumerate(records))
    path.write_bytes(gzip.compress("".join(wrapped).encode(), 1))
    return str(path)


def window(rng, record, length):
    start = rng.randrange(len(record) - length + 1)
    return rng.choice([str, other_strand])(record[start : start + length].upper())


def shares_of(sequences, **options):
    rows = [{"sequence": s, "label": i % 2, "split": "test" if i % 3 else "train"} for i, s in enumerate(sequences)]
    with workspace_of(rows, **options) as workspace:
        return genome_membership(workspace, resolve_thresholds(workspace.settings)[CHECK]).shares[:, 0]


@pytest.mark.parametrize(("k", "piece", "threads"), [(21, 1 << 17, 1), (21, 97, 3), (8, 500, 2), (31, 64, 2)])
def test_shares_equal_brute_force(rng, tmp_path, monkeypatch, k, piece, threads):
    monkeypatch.setattr(membership, "SEARCH_PIECE", piece)
    records = [random_dna(rng, n) for n in (3000, 10, 800, 2000)]
    records[2] = records[2][:400].lower() + "N" * 50 + records[2][400:]
    genomes = [write_genome(tmp_path / "a.fa.gz", records[:3]), write_genome(tmp_path / "b.fa.gz", records[3:])]
    joined = "".join(records).upper()  # windows across two records are in no genome
    sequences = [window(rng, joined, rng.randrange(20, 200)) for _ in range(200)]
    sequences += [mutate(rng, window(rng, records[0], 150), 3).lower() for _ in range(50)]
    sequences += [random_dna(rng, 100), "A" * 60, "ACGTAN" * 20, joined[2950:3060]]
    known = {
        strand(r.upper()[i : i + k]) for r in records for i in range(len(r) - k + 1) for strand in (str, other_strand)
    }

    def expected(sequence):
        kmers = [kmer for i in range(len(sequence) - k + 1) if "N" not in (kmer := sequence[i : i + k])]
        if not kmers or len(sequence.replace("N", "")) < 30:
            return np.nan
        taken = min(len(kmers), 32)
        return np.mean([kmers[i * (len(kmers) - 1) // max(taken - 1, 1)] in known for i in range(taken)])

    found = shares_of(sequences, genome=genomes, threads=threads, thresholds={CHECK: {"k": k}})
    np.testing.assert_allclose(found, [expected(sequence.upper()) for sequence in sequences])


def test_a_large_task_samples_fewer_kmers(rng, tmp_path, monkeypatch):
    monkeypatch.setattr(membership, "MAX_KMERS", 50)
    record = random_dna(rng, 5000)
    halves = [window(rng, record, 100) + random_dna(rng, 100) for _ in range(10)]
    assert shares_of(halves, genome=write_genome(tmp_path / "g.fa.gz", [record])).tolist() == [2 / 5] * 10


@needs_minimap2
def test_minimap2_asks_for_coverage_and_identity(rng, tmp_path, monkeypatch):
    monkeypatch.setattr(membership, "ALIGN_PIECE", 25_000)
    record = random_dna(rng, 90_000)
    members = [window(rng, record, length) for length in (30, 31, 41, 100, 1000, 10_000) for _ in range(15)]
    members += [mutate(rng, window(rng, record, n), n // 50) for n in (400, 5000) for _ in range(10)]
    members += [record[24_900:25_100], "N" * 50 + record[:100].lower(), members[0]]
    members += ["".join(record[i : i + 199] for i in range(0, 6000, 200))]
    others = [mutate(rng, window(rng, record, 400), 32) for _ in range(20)]
    others += [window(rng, record, 340) + random_dna(rng, 60), random_dna(rng, 100)]
    genome = write_genome(tmp_path / "my genome.fa.gz", [record])
    found = shares_of(members + others, genome=genome, genome_method="minimap2")
    assert found.tolist() == [1] * len(members) + [0] * len(others)


@both_methods
@pytest.mark.slow
def test_generated_negatives_fail_and_genomic_ones_pass(rng, tmp_path, method):
    records = [random_dna(rng, 200_000) for _ in range(2)]
    genomes = [write_genome(tmp_path / f"{i}.fa.gz", [record]) for i, record in enumerate(records)]
    rows = [{**row, "sequence": window(rng, records[row["label"]], 80)} for row in clean_rows(rng, 200, 0, 100)]
    result = check(CHECK, rows, genome=genomes[1], genome_method=method)
    assert (result["status"], result["value"]) == ("FAIL", 1)
    assert [cell["members"] for cell in result["evidence"]["shares"]["test"].values()] == [0, 1]
    shuffled = check(CHECK, rng.sample(rows, len(rows)), genome=genomes[1], genome_method=method, threads=1)
    assert shuffled["evidence"] == result["evidence"]

    (tmp_path / "registry.tsv").write_text("mouse\t0.fa.gz\nhuman\t1.fa.gz\n")
    both = check(
        CHECK, rows, genome="mouse,human", genome_registry=str(tmp_path / "registry.tsv"), genome_method=method
    )
    assert (both["status"], both["value"], both["evidence"]["reference_bases"]) == ("PASS", 0, 400_000)


@both_methods
@pytest.mark.parametrize("right_genome", [True, False])
def test_short_items_do_not_turn_length_into_membership(rng, tmp_path, method, right_genome):
    record = random_dna(rng, 50_000)
    genome = write_genome(tmp_path / "g.fa.gz", [record if right_genome else random_dna(rng, 1000)])
    rows = [
        {**row, "sequence": window(rng, record, 80 if row["label"] else 25)} for row in clean_rows(rng, 200, 0, 100)
    ]
    result = check(CHECK, rows, genome=genome, genome_method=method)
    assert (result["status"], result["evidence"]["unplaced_items"]) == ("PASS", 150)
    assert ("check that it is the right one" in result["reason"]) != right_genome


def test_any_element_may_give_the_label_away(rng, tmp_path):
    record = random_dna(rng, 100_000)
    rows = clean_rows(rng, 200, 0, 100)
    for row in rows:
        row["site"] = window(rng, record, 60) if row["label"] else random_dna(rng, 60)
    result = check(CHECK, rows, {"seq_col": "sequence,site"}, genome=write_genome(tmp_path / "g.fa.gz", [record]))
    assert (result["status"], result["evidence"]["selected_feature"]) == ("FAIL", "membership_site")


@pytest.mark.slow
def test_skips_and_refusals(rng, tmp_path):
    genome = write_genome(tmp_path / "g.fa.gz", [random_dna(rng, 50_000)])

    def entry(rows, task_options=None, **options):
        checks = f"{CHECK},shortcut.length"
        return run_audit(task_of(rows, **task_options or {}), checks=checks, **options)[0]["checks"][CHECK]

    rows = clean_rows(rng, 40, 0, 20)
    assert "--genome" in entry(rows)["reason"]
    assert "No item can be placed" in entry(clean_rows(rng, 40, 0, 20, length=22), genome=genome)["reason"]
    loci = [
        {"chrom": "c0", "start": 100 * i, "end": 100 * i + 50, "label": r["label"], "split": r["split"]}
        for i, r in enumerate(rows)
    ]
    assert "cut from the genome" in entry(loci, {"genome": genome}, genome=genome)["reason"]
    with pytest.raises(InputError, match="from 8 to 31, not 40"):
        entry(rows, genome=genome, thresholds={CHECK: {"k": 40}})
