import gzip
import random
from functools import partial
from pathlib import Path

import polars as pl
import pytest
from helpers import other_strand, random_dna

from seqleak import run_audit
from seqleak.core.errors import InputError
from seqleak.inputs import load_task
from seqleak.inputs.genome import resolve_genomes, stream_genome

INTERVAL = ("chrom", "start", "end", "strand")


@pytest.mark.parametrize(
    ("identifier", "interval"),
    [
        ("chr1:100-600", ("chr1", 100, 600, None)),
        ("NC_000913.3:5-9(-)", ("NC_000913.3", 5, 9, "-")),
        ("peak::X:1-2(+)|1", ("X", 1, 2, "+")),
        ("chr1:900-1,200,060", ("chr1", 900, 1_200_060, None)),
        ("chr2:90-10", ("chr2", 10, 90, "-")),
    ],
)
def test_coordinates_in_ids(identifier, interval, items):
    assert items(test=pl.DataFrame({"id": [identifier], "seq": "ACGT"})).select(INTERVAL).row(0) == interval


@pytest.mark.parametrize("columns", [{"id": ["chr1:1-5", "shuffled"]}, {"chr": ["1", None], "start": 1, "end": 5}])
def test_coordinates_of_only_some_items_are_not_used(columns):
    task = load_task(test=pl.DataFrame({"seq": "ACGT", **columns}))
    assert not task.has_coords
    assert "Coordinates are not used" in task.notes[0]


def test_bed(put, items):
    lines = [f"chr1\t{i}00\t{i}50\tpeak{i}\t{i % 2}\t-" for i in range(1, 30)]
    put("t.bed", "\n".join(["track name=peaks", *lines]))
    assert items(test="t.bed").row(0) == (2, "peak1", "1", "chr1", 100, 150, "-")
    assert items(test=put("t.txt", "chr1\t1\t5\n") + "@1").row(0) == (2, None, "1", "chr1", 1, 5, None)


@pytest.mark.parametrize("name", ["t.bed", "t.txt"])
@pytest.mark.parametrize("gap", ["\t", " ", "   ", " \t"])
@pytest.mark.parametrize("head", ["", "#chrom start end name score\n"])
def test_bed_as_the_specification_allows(name, gap, head, put, items, small_blocks):
    if head and name == "t.txt":
        name = "t.bed.gz"
    lines = [f"{'X' if i == 0 else 1} {i}00 {i}50 . 0 ".replace(" ", gap) for i in range(60)]
    lines[20:20] = ["#1 1 2 . 0", "", "track name=more", "browser hide all"]
    text = (head + "\r\n".join(lines)).encode()
    found = items(test=put(name, gzip.compress(text) if "gz" in name else text))
    assert (found["start"].to_list(), found["chrom"][0], found["label"].count()) == (list(range(0, 6000, 100)), "X", 0)


@pytest.mark.parametrize(
    ("cells", "cause"), [("9,5", "before the start"), ("-5,5", "negative"), ("1.5,5", "whole"), (",5", "empty")]
)
def test_bad_interval(cells, cause, put, refusal):
    message = refusal(test=put("t.csv", f"chrom,start,end\nchr1,1,1e3\nchr1,{cells}\n"))
    assert "t.csv, line 3" in message
    assert cause in message


def test_chromosome_names_are_made_to_agree(items):
    train, test = (pl.DataFrame({"chrom": [name], "start": 1, "end": 5}) for name in ("chr1", "1"))
    assert items(train=train, test=test)["chrom"].to_list() == ["chr1", "chr1"]


def test_coordinates_from_a_file(put, items, refusal):
    frame = pl.DataFrame({"id": ["b", "a", "b"], "seq": "ACGT"})
    put("c.tsv", "id\tchrom\tstart\tend\nb\tchr2\t5\t9\na\tchr1\t1\t5\n")
    assert items(test=frame, coords="c.tsv")["start"].to_list() == [5, 1, 5]
    assert "'z' is not in c.tsv" in refusal(test=frame.with_columns(id=pl.lit("z")), coords="c.tsv")
    assert "two intervals" in refusal(test=frame, coords=put("d.bed", "chr1\t1\t5\ta\nchr1\t2\t5\ta\n"))


@pytest.fixture
def genome(put):
    rng = random.Random(4)
    records = {"1": random_dna(rng, 700), "empty": "", "MT": random_dna(rng, 333)}
    wrapped = "\r\n".join(records["1"][i : i + 60] for i in range(0, 700, 60))
    put("g.fa.gz", gzip.compress(f"\ufeff>1 5'->3'\r\n{wrapped}\r\n>empty\n>MT\n{records['MT']}".encode()))
    return records


@pytest.mark.parametrize("block", [4, 7, 61, 10_000])
def test_stream_genome(block, genome):
    found = dict.fromkeys(genome, "")
    for name, offset, bases in stream_genome(Path("g.fa.gz"), block):
        assert offset == len(found[name])
        assert 0 < len(bases) <= block
        found[name] += bases.decode()
    assert found == genome


@pytest.mark.parametrize("longest", [4, 700])
def test_cutting_against_slices(longest, genome, items, monkeypatch):
    monkeypatch.setattr("seqleak.inputs.genome.cutting.stream_genome", partial(stream_genome, block=50))
    monkeypatch.setattr("seqleak.inputs.shards.BATCH_BASES", 2000)
    monkeypatch.setattr("seqleak.inputs.genome.cutting.REGION_GAP", 2)
    monkeypatch.setattr("seqleak.inputs.genome.cutting.MAPPED_BYTES", 100)
    rng, rows, wanted = random.Random(5), [], []
    for _ in range(200):
        chrom, record = rng.choice([("chr1", "1"), ("chrM", "MT")])
        start, end = sorted(rng.choices(range(len(genome[record]) + 1), k=2))
        end = min(end, start + longest)
        rows.append({"chrom": chrom, "start": start, "end": end, "strand": rng.choice("+-.")})
        wanted.append((other_strand if rows[-1]["strand"] == "-" else str)(genome[record][start:end]))
    found = items(train=pl.DataFrame(rows[:150]), test=pl.DataFrame(rows[150:]), genome="g.fa.gz")
    assert found["sequence_0"].to_list() == wanted


@pytest.mark.parametrize(
    ("chrom", "end", "cause"), [("chr9", 5, "chr9 is not in"), ("1", 701, "700 bases"), ("1", 10**10, "10 Mb")]
)
def test_interval_outside_the_genome(chrom, end, cause, genome, refusal):
    assert cause in refusal(test=pl.DataFrame({"chrom": [chrom], "start": 0, "end": end}), genome="g.fa.gz")


def test_registry(put, monkeypatch):
    put("genomes/a.fa", ">1\nACGT\n")
    monkeypatch.setenv("SEQLEAK_GENOME_REGISTRY", put("genomes/all.tsv", "# ours\nhg38\ta.fa\nmm10\tgone.fa\n"))
    assert resolve_genomes("hg38,genomes/a.fa", None) == [Path("genomes/a.fa")]
    for name in ("mm10", "hg19"):
        with pytest.raises(InputError, match=name):
            resolve_genomes([name], None)


def test_positions_with_thousands_separators_and_an_empty_sequence_column(put, items):
    found = items(test=put("t.tsv", "chrom\tstart\tend\tseq\nchr1\t999\t1,200,300\t\n"))
    assert found.drop("split", "id", "label").row(0) == ("chr1", 999, 1_200_300, None)


@pytest.mark.parametrize("spelt", [{"chrom": "1.0"}, {"species": "Homo_sapiens"}])
def test_two_spellings_of_one_place_overlap(spelt):
    place = {"chrom": ["1"], "start": 100, "stop": 200, "species": "Homo sapiens"}
    task = load_task(train=pl.DataFrame(place), test=pl.DataFrame(place).with_columns(**pl.DataFrame(spelt).to_dict()))
    assert run_audit(task, checks="overlap.windows")[0]["checks"]["overlap.windows"]["value"] == 1


def test_a_start_without_an_end_is_noted():
    task = load_task(test=pl.DataFrame({"chrom": ["1"], "start": 1, "finish": 5, "seq": "ACGT"}))
    assert any("no column 'end'" in note for note in task.notes)
