"""What `negatives` promises, on a small generated genome."""

import hashlib
import random
import re
from collections import Counter
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from helpers import kmers, mutate, other_strand, random_dna, run_cli

import seqleak
from seqleak.cli.negatives import command
from seqleak.stats.scores import auroc

QUICK = {"reaudit": False, "homology": "off", "links": "exact", "threads": 1, "group_by": "cluster"}
SIZE = 150_000


def dna(rng, length, gc):
    return "".join(rng.choices("ACGT", [1 - gc, gc, gc, 1 - gc], k=length))


def gc(sequence):
    return sum(map(sequence.upper().count, "GC")) / len(sequence)


def write_genome(path, records):
    path.write_text("".join(f">{name} made up\n{bases}\n" for name, bases in records.items()))
    return path


@pytest.fixture(scope="module")
def records():
    """Kilobases of 30% to 65% GC. Every third is in lower case, and each chromosome starts with a gap."""
    rng = random.Random(0)
    pieces = [dna(rng, 1000, rng.uniform(0.3, 0.65)) for _ in range(3 * SIZE // 1000)]
    text = "".join(piece.lower() if number % 3 == 0 else piece for number, piece in enumerate(pieces))
    return {f"chr{number + 1}": "N" * 2000 + text[number * SIZE + 2000 : (number + 1) * SIZE] for number in range(3)}


@pytest.fixture(scope="module")
def genome(records, tmp_path_factory):
    return write_genome(tmp_path_factory.mktemp("genome") / "genome.fa", records)


@pytest.fixture
def make(genome, tmp_path):
    def made(positives, loading=None, **options):
        options = {**QUICK, "genome": genome, "out_format": "csv", **options}
        task = seqleak.load_task(positives, unsplit=True, genome=options["genome"], **loading or {})
        record = seqleak.negatives(task, tmp_path / "out", **options)
        files = {name: output["path"] for name, output in record["outputs"].items() if name != "manifest"}
        read = [pl.read_csv(path, infer_schema=False).with_columns(split=pl.lit(name)) for name, path in files.items()]
        return record, pl.concat(read).cast({"start": int, "end": int})

    return made


def peaks(records, count, wanted=lambda sequence: True, lengths=(100, 101)):
    rng, rows = random.Random(1), []
    for chrom, start in rng.sample([(name, start) for name in records for start in range(2000, SIZE, 250)], 1700):
        end = start + rng.randrange(*lengths)
        if wanted(sequence := records[chrom][start:end]):
            rows.append({"chrom": chrom, "start": start, "end": end, "sequence": sequence})
    assert len(rows) >= count
    return pl.DataFrame(rows[:count])


def manifest(tmp_path):
    return pl.read_csv(tmp_path / "out" / "manifest.tsv", separator="\t", infer_schema=False)


def assert_real_and_apart(records, rows):
    for row in rows.iter_rows(named=True):
        cut = records[row["chrom"]][row["start"] : row["end"]].upper()
        assert row["sequence"] == (other_strand(cut) if row["strand"] == "-" else cut)
    for first, second in pairwise(sorted(rows.select("chrom", "start", "end").iter_rows())):
        assert first[0] != second[0] or first[2] <= second[1]


def separation(rows, measure):
    return abs(
        2 * auroc((rows["label"] == "1").to_numpy(), np.array(list(map(measure, rows.iter_rows(named=True))))) - 1
    )


@pytest.mark.slow
def test_negatives_are_free_windows_like_the_positives(make, records, tmp_path):
    given = peaks(records, 90, lambda s: gc(s) > 0.5 and s.isupper(), (60, 200)).drop("sequence")
    (tmp_path / "no.bed").write_text("track name=no\n1\t0\t60000\nchrUn\t0\t9\n")
    (tmp_path / "yes.bed").write_text(f"chr1\t0\t{SIZE}\nchr2\t0\t{2 * SIZE}\n")
    record, rows = make(given, ratio=2, exclude=tmp_path / "no.bed", include=[str(tmp_path / "yes.bed")])
    drawn = rows.filter(label="0")
    assert rows.columns[:-1] == ["sequence", "label", "chrom", "start", "end", "strand"]
    assert_real_and_apart(records, rows)
    assert Counter(drawn["end"] - drawn["start"]) == Counter(2 * list(given["end"] - given["start"]))
    assert set(drawn["chrom"]) == {"chr1", "chr2"}
    assert drawn.filter(chrom="chr1")["start"].min() >= 60_000
    assert set(rows["strand"]) == {"+"}
    assert not drawn["sequence"].str.contains("N").any()
    assert separation(rows, lambda row: gc(row["sequence"])) < 0.1
    assert separation(rows, lambda row: records[row["chrom"]][row["start"]].islower()) < 0.1
    assert record["negatives"]["matched_in"] == ["length", "gc", "composition", "ambiguous", "repeats"]
    assert {entry["path"] for entry in record["inputs"]} >= {str(tmp_path / "no.bed"), str(tmp_path / "yes.bed")}


def test_sequences_are_placed_and_their_repeat_content_matched(make, records):
    given = peaks(records, 150, str.islower)
    as_rna = [other_strand(s.upper()).replace("T", "U") for s in given["sequence"]]
    record, rows = make(as_rna)
    drawn = rows.filter(label="0")
    assert record["negatives"]["found_in_genome"] == 150
    assert_real_and_apart(
        records, pl.concat([drawn, given.with_columns(pl.col("sequence").str.to_uppercase())], how="diagonal")
    )
    assert set(drawn["strand"]) == {"+", "-"}
    assert sum(records[chrom][start + 50].islower() for chrom, start in drawn.select("chrom", "start").rows()) > 145
    assert set("".join(rows["sequence"])) == set("ACGT")


def test_without_matching_the_negatives_are_random(make, records):
    _, rows = make(peaks(records, 150, lambda s: gc(s) > 0.55), match="none")
    assert separation(rows, lambda row: gc(row["sequence"])) > 0.6
    assert min(Counter(rows.filter(label="0")["chrom"]).values()) > 30


@pytest.mark.parametrize("anchored", [False, True])
def test_a_site_is_required_and_a_motif_is_not(make, records, anchored):
    rng, given = random.Random(2), []
    for s in peaks(records, 120, lengths=(90, 110))["sequence"].str.to_uppercase():
        at, site = rng.randrange(25), rng.randrange(40, 60) if anchored else len(s) // 2
        given.append({"sequence": s[:at] + "TGACGTCATG" + s[at + 10 : site] + "GT" + s[site + 2 :], "at": site})
    record, rows = make(pl.DataFrame(given), {"anchor_col": "at" if anchored else None, "label_col": "none"})
    drawn = rows.filter(label="0")
    assert record["negatives"]["site"] == f"GT at {'anchor' if anchored else 'middle'} + 0"
    sites = drawn["anchor"].cast(int) if anchored else drawn["sequence"].str.len_bytes() // 2
    assert {s[site : site + 2] for s, site in zip(drawn["sequence"], sites, strict=True)} == {"GT"}
    assert drawn["sequence"].str.contains("TGACGTCATG").sum() <= 2
    assert_real_and_apart(records, drawn)


@pytest.mark.slow
def test_copies_are_refused_and_relatives_allowed(make, tmp_path):
    rng = random.Random(3)
    families = [dna(rng, 120, 0.8) for _ in range(20)]
    members = [mutate(rng, family, changes) for family in families for changes in (0, 0, 1, 1, 2, 14, 16, 18)]
    text = "".join(dna(rng, 300, 0.3) + rng.choice([member, other_strand(member)]) for member in members)
    _, rows = make(families, genome=write_genome(tmp_path / "families.fa", {"one": text}), force=True)
    drawn = rows.filter(label="0")["sequence"]
    assert max(len(kmers(s) & kmers(family)) for s in drawn for family in families) < 50
    assert np.mean(list(map(gc, drawn))) > 0.65


def test_positives_with_n_get_negatives_with_n(make, records, tmp_path):
    gapped = {
        name: "".join(bases[i : i + 995] + "NNNNN" for i in range(0, SIZE, 1000)) for name, bases in records.items()
    }
    given = pl.DataFrame({"chrom": "chr1", "start": [i + 940 * (i % 2000 == 0) for i in range(4000, 124_000, 1000)]})
    _, rows = make(given.with_columns(end=pl.col("start") + 100), genome=write_genome(tmp_path / "gaps.fa", gapped))
    assert rows.filter(pl.col("sequence").str.contains("N"))["label"].value_counts()["count"].to_list() == [60, 60]


@pytest.mark.parametrize("drop", [False, True])
def test_positives_without_a_match_are_counted(make, records, tmp_path, drop):
    rng = random.Random(4)
    sequences = [*peaks(records, 100)["sequence"], *(dna(rng, 100, 0.97) for _ in range(30))]
    ids = [f"=odd{i}" if i >= 100 else f"p{i}" for i in range(130)]
    record, rows = make(pl.DataFrame({"id": ids, "sequence": sequences}), drop_unmatched=drop)
    listed, unmatched = manifest(tmp_path), record["negatives"]["unmatched"]
    assert 30 <= unmatched <= 33
    assert f"no match for {unmatched} of the 130 positives" in record["warnings"][0]
    assert Counter(rows["label"]) == dict.fromkeys("01", 130 - drop * unmatched)
    odd = listed.filter(pl.col("item_id").str.starts_with("'=odd"))
    assert odd.select("matched", "reason").unique().rows() == [("false", "unmatched" if drop else "assigned")]
    assert sum(record["counts"]["before"].values()) == sum(record["counts"]["reasons"].values()) == len(listed)
    written = (tmp_path / "out" / "manifest.tsv").read_bytes()
    assert record["outputs"]["manifest"]["sha256"] == hashlib.sha256(written).hexdigest()
    if not drop:
        nearest = listed.filter(pl.col("drawn_for").str.starts_with("'=odd"))["item_id"].implode()
        chosen = rows.filter(pl.format("{}:{}-{}", "chrom", "start", "end").is_in(nearest))["sequence"]
        assert len(chosen) == 30
        assert min(map(gc, chosen)) > 0.62


@pytest.mark.slow
def test_a_split_by_chromosome_is_kept_with_the_tasks_own_labels(make, records):
    given = peaks(records, 240).with_columns(
        label=pl.Series(["Bound", "Bound", "free"] * 80),
        split=pl.when(chrom="chr2").then(pl.lit("test")).otherwise(pl.lit("train")),
    )
    record, rows = make(given.with_columns(pl.col("chrom").str.strip_prefix("chr")), positive="bound")
    own = ["chrom", "start", "split"]
    assert set(rows.filter(label="Bound").select(own).rows()) == set(given.filter(label="Bound").select(own).rows())
    assert Counter(rows.filter(label="free")["split"]) == Counter(rows.filter(label="Bound")["split"])
    assert ((rows["chrom"] == "chr2") == (rows["split"] == "test")).all()
    assert record["negatives"]["replaced"] == 80
    assert set(make(given, positive="Bound", k_folds=3)[1]["split"]) == {"fold0", "fold1", "fold2"}


@pytest.mark.parametrize(("drop_from", "loser"), [(None, "test"), ("train", "train")])
def test_a_leak_among_the_positives_is_filtered(make, records, tmp_path, drop_from, loser):
    sequences = peaks(records, 60)["sequence"].to_list()
    given = pl.DataFrame({"sequence": [*sequences, sequences[0]], "split": ["train"] * 40 + ["test"] * 21})
    make(given, drop_from=drop_from)
    dropped = manifest(tmp_path).filter(new_split="dropped")
    assert dropped.select("orig_split", "reason").rows() == [(loser, "exact")]
    assert {dropped["item_id"][0], dropped["linked_item"][0]} == {"0", "60"}


def test_a_refusal_names_only_flags_that_the_command_has(make, records):
    sequences = peaks(records, 40)["sequence"].to_list()
    with pytest.raises(seqleak.SplitRefused, match=r"--fractions \S+ assigns") as refusal:
        make(pl.DataFrame({"sequence": sequences + sequences[:10], "split": ["train"] * 40 + ["test"] * 10}))
    assert set(re.findall(r"--[a-z-]+", str(refusal.value))) <= {option.opts[0] for option in command.params}


@pytest.mark.parametrize(
    ("columns", "options"), [(["chrom", "start", "end"], {"ratio": 2}), (["sequence"], {"k_folds": 3})], ids=str
)
@pytest.mark.slow
def test_earlier_negatives_stay(make, records, tmp_path, columns, options):
    def drawn_for(given):
        listed = manifest(tmp_path).drop_nulls("drawn_for")
        return set(zip(listed["item_id"], given[listed["drawn_for"].cast(int)].rows(), strict=True))

    given = peaks(records, 60, lengths=(80, 90))
    _, old = make(given.head(40).select(columns), **options)
    pairs = drawn_for(given)
    (tmp_path / "out").rename(tmp_path / "old")
    covered = old.filter(label="0").head(1)
    given = pl.concat([given, covered.select(given.columns)]).reverse()
    record, new = make(given.select(columns), keep=tmp_path / "old", seed=1, **options)
    lost = old.join(new, old.columns, "anti", nulls_equal=True)
    assert covered.row(0) in lost.rows()
    assert f"Left out {len(lost)} earlier negative" in " ".join(record["warnings"])
    assert len(pairs - drawn_for(given)) == len(lost) == len(lost.filter(label="0")) < 5
    assert Counter(new["label"]) == {"1": 61, "0": 61 * options.get("ratio", 1)}
    assert_real_and_apart(records, new.filter(label="0"))


def test_earlier_negatives_need_their_genome(make, records, tmp_path):
    given = peaks(records, 30).select("sequence")
    _, old = make(given, match="length")
    (tmp_path / "out").rename(tmp_path / "old")
    assert set(make(given, match="length", keep=tmp_path / "old", seed=1)[1].rows()) == set(old.rows())
    with pytest.raises(seqleak.InputError, match="Give the genome that it was drawn from"):
        make(given, keep=tmp_path / "old", genome=write_genome(tmp_path / "other.fa", {"chr1": records["chr2"]}))


def test_named_chromosomes_get_their_own_negatives(make, records):
    given = pl.concat([peaks(records, 200).filter(chrom="chr1"), peaks(records, 30).filter(chrom="chr3")])
    _, rows = make(given, test_chroms=3)
    test = rows.filter(split="test")
    assert Counter(test.select("chrom", "label").rows()) == {
        ("chr3", label): (given["chrom"] == "chr3").sum() for label in "01"
    }


def test_named_chromosomes_need_coordinates(make, records):
    positives = peaks(records, 30).select("sequence", place="chrom")
    with pytest.raises(seqleak.InputError, match="needs positives with coordinates"):
        make(positives, {"group_col": "place"}, test_chroms="chr1")


def test_no_negative_has_a_copy_in_another_split(make, tmp_path):
    rng = random.Random(5)
    twice = [dna(rng, 100, 0.6) for _ in range(150)]
    genome = write_genome(tmp_path / "twice.fa", {f"piece{i}": piece for i, piece in enumerate(2 * twice)})
    given = pl.DataFrame({"sequence": [dna(rng, 100, 0.6) for _ in range(40)], "split": ["train", "test"] * 20})
    _, rows = make(given, genome=genome, match="length")
    train, test = ({min(s, other_strand(s)) for s in rows.filter(split=name)["sequence"]} for name in ("train", "test"))
    assert len(rows) == 80
    assert not train & test


def test_dense_negatives_do_not_chain_the_task_into_one_locus(make, records):
    record, rows = make(peaks(records, 200).drop("sequence"), group_by=None)
    assert record["settings"]["group_by"] == "locus"
    assert f"a gap of {record['settings']['locus_gap']:,} bases" in record["notes"][-1]
    assert 30 <= Counter(rows["split"])["test"] <= 50
    for first, second in pairwise(sorted(rows.select("chrom", "start", "end", "split").rows())):
        assert first[0] != second[0] or first[3] == second[3] or second[1] - first[2] >= record["settings"]["locus_gap"]


@pytest.mark.slow
def test_only_the_seed_changes_the_task(make, records):
    given = peaks(records, 250).drop("sequence")
    first = make(given)[1]
    assert first.equals(make(given.reverse(), threads=3, memory_limit="4GB")[1])
    assert len(set(first.filter(label="0")["start"]) & set(make(given, seed=1)[1]["start"])) < 25
    assert 0.3 < (first["label"] == first["label"].shift()).mean() < 0.7


BED = {"chrom": ["chr1"] * 3, "start": [3000, 4000, 5000], "end": [3100, 4100, 5100]}
DNA = [random_dna(random.Random(seed), 60) for seed in range(4)]


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        ({**BED, "chrom": ["chr9"] * 3}, {}, "chr9 is not in"),
        (
            {**BED, "chrom": ["chr9"] * 3, "sequence": [s + s[:40] for s in DNA[:3]]},
            {},
            "chr9 is not in.*--coords none",
        ),
        (BED, {"include": pl.DataFrame({"chrom": ["chr2"], "start": [9000], "end": [9250]})}, "too few candidates"),
        (BED, {"include": pl.DataFrame({"chrom": ["chr2"], "start": [0], "end": [2000]})}, "too few candidates"),
        (BED, {"include": pl.DataFrame(BED)}, "too few candidates"),
        (BED, {"include": pl.DataFrame(BED), "drop_unmatched": True}, "too few candidates"),
        (BED, {"exclude": pl.DataFrame({**BED, "chrom": ["I"] * 3})}, "--exclude .* names I, and none"),
        (BED, {"include": pl.DataFrame({"sequence": DNA})}, "--include takes regions .* has no coordinates"),
        (BED, {"exclude": pl.DataFrame({"name": ["chr1"]})}, "--exclude takes regions .* has no coordinates"),
        (BED, {"ratio": 0}, "--ratio must be"),
        (BED, {"ratio": 1.5}, "--ratio must be"),
        (BED, {"positive": 1}, "the input has none"),
        ({"sequence": DNA, "label": [0, 1, 0, 1]}, {}, "Name the one to keep with --positive"),
        ({"sequence": DNA, "label": [0, 1, 0, 1]}, {"positive": 2}, "not a class of the input, which has '0'"),
        ({"sequence": [*DNA, ""]}, {}, "positive 4 has an empty sequence"),
        ({"sequence_a": DNA, "sequence_b": DNA}, {}, "several sequences"),
        ({"sequence": DNA}, {"genome": None}, "give its FASTA file with --genome"),
    ],
)
def test_what_cannot_be_done_is_refused_without_output(make, tmp_path, given, options, message):
    with pytest.raises(seqleak.InputError, match=message):
        make(pl.DataFrame(given), **options)
    assert not (tmp_path / "out").exists()


def test_an_input_is_never_replaced(make, records, tmp_path):
    make(peaks(records, 60))
    before = (tmp_path / "out" / "train.csv").read_bytes()
    with pytest.raises(seqleak.InputError, match=r"train\.csv"):
        make(tmp_path / "out", positive=1)
    assert (tmp_path / "out" / "train.csv").read_bytes() == before


def test_the_command_compares_with_random_negatives(records, genome, tmp_path):
    rich = peaks(records, 300, lambda s: gc(s) > 0.55).drop("sequence")
    rich.write_csv(tmp_path / "peaks.bed", separator="\t", include_header=False)
    flags = ["--group-by", "cluster", "--checks", "shortcut.composition", "--homology", "off", "--fractions", "50,50"]
    printed = run_cli("negatives", "peaks.bed", "--genome", genome, "--out-dir", "out", *flags, cwd=tmp_path).stdout
    assert "Drew 300 negatives, matched in length, GC, dinucleotides, N, repeat content." in printed
    assert "random negatives" in printed
    _, before, _, after, _ = next(line for line in printed.splitlines() if line.startswith("shortcut.comp")).split()
    assert float(before) > 0.6
    assert float(after) < 0.15


@pytest.mark.slow
def test_old_negatives_are_compared_with(make, records):
    rng = random.Random(6)
    given = {"sequence": [*peaks(records, 100)["sequence"], *(random_dna(rng, 80) for _ in range(100))]}
    record, _ = make(
        pl.DataFrame({**given, "label": [1] * 100 + [0] * 100}), positive=1.0, reaudit=True, checks="shortcut.length"
    )
    assert record["negatives"]["compared_with"] == "old"
    assert record["negatives"]["shortcuts"] == {"shortcut.length": {"before": ["FAIL", 1], "after": ["PASS", 0]}}
