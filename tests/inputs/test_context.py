"""Flanks, windows, peaks, variants and assemblies, against slices of the genome."""

import random

import polars as pl
import pytest
from helpers import other_strand, random_dna

from seqleak.inputs import load_task

BASES, MOUSE = (random_dna(random.Random(seed), 500) for seed in (1, 2))
VCF_HEAD = (
    '##fileformat=VCFv4.3\n##INFO=<ID=DB,Number=0,Type=Flag,Description="In dbSNP, build 129">\n'
    "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tNA00001\n"
)


@pytest.fixture
def genome(put):
    return put("g.fa", f">chr1\n{BASES}\n")


@pytest.mark.parametrize("flags", [{"flank": 0}, {"flank": "70"}, {"window": 1}, {"window": 101}, {"window": "1,000"}])
def test_context_is_clipped_at_both_ends(flags, genome, items, rng):
    spans = [(*sorted(rng.choices(range(501), k=2)), rng.choice("+-")) for _ in range(100)]
    frame = pl.DataFrame(spans, ["start", "end", "strand"], orient="row").with_columns(chrom=pl.lit("1"))
    size = int(str(*flags.values()).replace(",", ""))
    if "flank" in flags:
        wanted = [(start - size, end + size) for start, end, _ in spans]
    else:
        wanted = [((start + end) // 2 - size // 2, (start + end) // 2 - size // 2 + size) for start, end, _ in spans]
    assert items(test=frame, **flags).select("start", "end").rows() == [(max(a, 0), b) for a, b in wanted]
    found = items(test=frame, genome=genome, **flags)
    assert found.columns == ["split", "id", "label", "sequence_0", "chrom", "start", "end", "strand"]
    assert found.select("start", "end").rows() == [(max(a, 0), min(b, 500)) for a, b in wanted]
    for sequence, start, end, strand in found.select("sequence_0", "start", "end", "strand").rows():
        assert sequence == (other_strand if strand == "-" else str)(BASES[start:end])
    assert f"{size:,} bases" in load_task(test=frame, **flags).took


def test_context_hides_no_fault(genome, refusal):
    frame = pl.DataFrame({"chrom": ["1"], "start": 400, "end": 501})
    assert "1:400-501 ends beyond" in refusal(test=frame, genome=genome, window=10)
    assert "not both" in refusal(test=frame, flank=1, window=1)
    assert "whole number" in refusal(test=frame, flank=-1)
    assert "needs coordinates" in refusal(test=["ACGTACGT"], flank=1)


@pytest.mark.parametrize("name", ["t.narrowPeak", "t.bed"])
def test_summits(name, put, items):
    lines = [f"chr1\t100\t300\t.\t{(1000, 600)[i % 2]}\t.\t5.5\t-1\t3.2\t{(20, -1)[i % 2]}\n" for i in range(40)]
    found = items(test=put(name, "".join(lines)), window=10)
    assert (found["start"][:2].to_list(), found["label"].count()) == ([115, 195], 0)


def test_broad_peaks(put, items):
    lines = [f"chr1 100 300 p{i} {(1000, 600)[i % 2]} . 5.5 -1 3.2\n" for i in range(40)]
    put("t/test.broadPeak", "".join(lines))
    assert items("t", window=10).row(0) == (2, "p0", None, "chr1", 195, 205, None)


@pytest.mark.parametrize("form", ["vcf", "five fields", "table"])
def test_variants(form, genome, put, items, refusal):
    def write(shift):
        rows = [("1", p + shift, BASES[p - 1 : p - 1 + n], p % 2) for p, n in ((1, 1), (250, 30), (301, 1), (499, 1))]
        head, line = {
            "vcf": (VCF_HEAD, "{}\t{}\t.\t{}\tA,<DEL>\t29\tPASS\tDB;label={}\tGT\t0|1\n"),
            "five fields": ("", "{}\t{}\t.\t{}\tA\n"),
            "table": ("chrom,pos,ref,alt,label\n", "{},{},{},A,{}\n"),
        }[form]
        return put("t.csv" if form == "table" else "t.vcf", head + "".join(line.format(*row) for row in rows))

    found = items(test=write(0), genome=genome, window=20)
    assert found["sequence_0"].to_list() == [BASES[:10], BASES[239:259], BASES[290:310], BASES[488:]]
    assert found["label"].to_list() == ([None] * 4 if form == "five fields" else ["1", "0", "1", "1"])
    assert items(test=write(0)).select("start", "end").row(1) == (249, 279)
    assert "--window" in refusal(test=write(0), genome=genome)
    message = refusal(test=write(1), genome=genome, window=20)
    assert "assembly" in message and "counts from 0" in message
    assert "count from 1" in refusal(test=write(-1), window=20)


def test_keys_of_info_are_columns_and_never_guessed(put, items):
    put("t.vcf", VCF_HEAD + "1\t5\trs1\tA\tC\t.\t.\tDB;SIG=bad\tGT\t0\n1\t6\t.\tA\tC\t.\t.\tNSIG=x;SIG=ok\tGT\t0\n")
    assert items(test="t.vcf").select("id", "label").rows() == [("rs1", None), (None, None)]
    assert items(test="t.vcf", label_col="SIG")["label"].to_list() == ["bad", "ok"]
    assert items(test="t.vcf", label_col="DB")["label"].to_list() == ["1", "0"]


def test_assemblies(genome, put, items, refusal):
    frame = pl.DataFrame({"species": ["Human", "mouse"], "chrom": "chr1", "start": 5, "end": 50, "y": [0, 1]})
    put("m.fa", f">1\n{MOUSE}\n")
    for genomes in ("mouse=m.fa,human=g.fa", {"human": "g.fa", "Mouse": "m.fa"}, "mouse=m.fa,g.fa"):
        found = items(test=frame, genome=genomes)
        assert found.select("assembly", "sequence_0").rows() == [("human", BASES[5:50]), ("mouse", MOUSE[5:50])]
    assert "assembly: 'species'" in load_task(test=frame).took
    assert "NAME=FILE" in refusal(test=frame, genome="g.fa")
    assert "'mouse'" in refusal(test=frame, genome="human=g.fa")
    assert items(test=frame[:1], genome="hg38=g.fa")["sequence_0"][0] == BASES[5:50]
    assert "assembly" not in items(test=frame, assembly_col="none")
    assert "assembly" not in items(train=frame, test=frame.drop("species"))
    assert items(test=frame.drop("y"))["label"].to_list() == ["Human", "mouse"]


@pytest.mark.parametrize("first", [0, 1])
def test_closed_intervals_in_headers(first, put, items):
    records = [f"> chr1,+,{first + 100 * i},{first + 100 * i + 99}; class:{i}\n{BASES[:100]}\n" for i in range(2)]
    found = items(test=put("t.fa", "".join(records))).select("label", "chrom", "start", "end", "strand")
    assert found.rows() == [("0", "chr1", 0, 100, "+"), ("1", "chr1", 100, 200, "+")]


def test_ranges_as_r_writes_them(items):
    frame = pl.DataFrame({"seqnames": "chr2", "start": [1, 11], "end": [10, 30], "width": [10, 20], "region": "exon"})
    assert items(test=frame).select("chrom", "start", "end").rows() == [("chr2", 0, 10), ("chr2", 10, 30)]


@pytest.mark.parametrize(
    ("name", "chrom"),
    [
        *((f"{prefix}chr1", "chr1") for prefix in ("train_", "pos_", "peak_17_", "test|")),
        ("test_X", "X"),
        *((name, name) for name in ("chr1_KI270706v1_random", "scaffold_12", "mm10_chr1", "Pf3D7_01_v3")),
    ],
)
def test_words_before_the_chromosome_of_an_id(name, chrom, items):
    assert items(test={"id": [f"{name}:0-4"], "seq": ["ACGT"]})["chrom"][0] == chrom
