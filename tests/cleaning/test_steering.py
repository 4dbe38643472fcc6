"""Plans that users bring: chromosomes, pairs, tiles, earlier results, repeats and controls."""

import itertools
import re
import shlex
from collections import Counter

import polars as pl
import pytest
from helpers import clean_rows, mutate, other_strand, random_dna

import seqleak

QUICK = {"reaudit": False, "strict": True, "links": "exact,near,coords", "threads": 1}


def placed(rows, folder, command=seqleak.split, **options):
    """clean.json, and the rows with their `part`, `reason` and `linked` item."""
    record = command(pl.DataFrame(rows), folder, **QUICK | options)
    manifest = pl.read_csv(folder / "manifest.tsv", separator="\t", infer_schema=False)
    outcomes = manifest.select(part="new_split", reason="reason", linked="linked_item").to_dicts()
    return record, [row | outcome for row, outcome in zip(rows, outcomes, strict=True)]


def is_whole(rows, *columns):
    """Whether no value of the columns is in two parts."""
    held = {(row[column], row["part"]) for row in rows if row["part"] != "dropped" for column in columns}
    return len(held) == len({value for value, _ in held})


def unrelated(rng, count):
    return [{"id": f"i{i}", "sequence": random_dna(rng, 60), "label": i % 2} for i in range(count)]


@pytest.fixture
def chromosomes(rng):
    """Ten of 40 items, in a chain: six items join each odd one to the next, and one joins each even one."""
    rows = [
        row | {"chrom": f"chr{1 + i // 40}", "start": 20_000 * i, "end": 20_000 * i + 60}
        for i, row in enumerate(unrelated(rng, 400))
    ]
    for number in range(9):
        for i in range(1 if number % 2 else 6):
            rows[40 * number + 50 + i]["sequence"] = rows[40 * number + i]["sequence"]
    return rows


@pytest.mark.parametrize(("side", "lost"), [("test", {"chr8": 6, "chr9": 1}), ("train", {"chr7": 6, "chr8": 1})])
def test_named_chromosomes(tmp_path, chromosomes, side, lost):
    _, rows = placed(chromosomes, tmp_path, test_chroms="Chr9,10", dev_chroms=8, drop_from=side)
    named = {"chr8": "dev", "chr9": "test", "chr10": "test"}
    assert all(row["part"] in ("dropped", named.get(row["chrom"], "train")) for row in rows)
    assert Counter(row["chrom"] for row in rows if row["part"] == "dropped") == lost


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"test_chroms": "chr1,chr77"}, "no item lies on chr77"),
        ({"test_chroms": "chr1", "dev_chroms": "1"}, "both"),
        ({"test_chroms": range(1, 11)}, "none for train"),
        ({"test_chroms": ""}, "needs the names"),
        ({"dev_chroms": "chr1"}, "needs --test-chroms"),
        ({"test_chroms": "chr1", "k_folds": 3}, "not both"),
        ({"keep": "nowhere"}, "no clean.json"),
        ({"drop_from": "train"}, "--test-chroms or --keep"),
    ],
    ids=str,
)
def test_plans_that_make_no_sense(tmp_path, chromosomes, options, words):
    with pytest.raises(seqleak.InputError, match=words):
        placed(chromosomes, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("options", "fewest"), [({"fractions": "0.8,0.2"}, 1), ({"k_folds": 5}, 4)], ids=str)
@pytest.mark.slow
def test_a_deal_of_chromosomes_cuts_the_fewest_links(tmp_path, chromosomes, options, fewest):
    record, rows = placed(chromosomes, tmp_path, group_by="chromosome", **options)
    assert is_whole(rows, "chrom", "sequence")
    assert record["counts"]["after"]["dropped"] == fewest


def pairs(rng, firsts, seconds, count):
    chosen = rng.sample(list(itertools.product(firsts, seconds)), count)
    return [{"rna": one, "site": other, "label": rng.randrange(2)} for one, other in chosen]


@pytest.mark.parametrize("one_pool", [False, True])
@pytest.mark.slow
def test_unseen_pairs_keep_more_than_a_random_deal(tmp_path, rng, one_pool):
    sequences = [random_dna(rng, 40) for _ in range(120)]
    rows = pairs(rng, *((sequences, sequences) if one_pool else (sequences[:50], sequences[50:])), 600)
    record, rows = placed(rows, tmp_path, unseen="both", fractions="0.8,0.2")
    after = record["counts"]["after"]
    assert is_whole(rows, "rna", "site")
    assert after["test"] / (600 - after["dropped"]) == pytest.approx(0.2, abs=0.02)
    assert record["counts"]["reasons"]["between"] == after["dropped"] < 0.3 * 600  # the best random deal drops 4/9


def test_one_unseen_column_lets_the_other_recur(tmp_path, rng):
    rows = pairs(rng, *([random_dna(rng, 40) for _ in range(count)] for count in (40, 10)), 200)
    record, rows = placed(rows, tmp_path, unseen="rna", reaudit=True, checks="overlap.near")
    assert (is_whole(rows, "rna"), is_whole(rows, "site")) == (True, False)
    assert record["counts"]["after"]["dropped"] == 0
    assert record["audit_after"]["statuses"]["overlap.near"] == ["PASS", 0]


@pytest.mark.slow
def test_a_chain_is_cut_once(tmp_path, rng):
    gene = random_dna(rng, 360)
    rows = [{"sequence": gene[i : i + 57], "label": i / 300} for i in range(300)]
    _, rows = placed(rows, tmp_path, drop_bridges=True, fractions="0.7,0.3", links="near")
    blocks = [(part, len(list(run))) for part, run in itertools.groupby(row["part"] for row in rows)]
    assert len(blocks) == 3
    assert blocks[1] == ("dropped", 18)  # a window 19 bases on shares 18 of 37 k-mers
    assert dict(blocks)["test"] / 282 == pytest.approx(0.3, abs=0.02)


def variants(rng):
    construct = random_dna(rng, 200)
    lineages = [mutate(rng, construct, 3) for _ in range(40)]
    return [{"sequence": mutate(rng, one, 1), "label": i % 2} for i, one in enumerate(lineages) for _ in range(4)]


def large_family(rng):
    rows = unrelated(rng, 100)
    return [row | {"sequence": rows[0]["sequence"]} for row in rows[:40]] + rows[40:]


@pytest.mark.parametrize(
    ("make", "options", "flag"), [(variants, {}, "--min-edits"), (large_family, {"k_folds": 8}, "--k-folds")]
)
def test_the_nearest_plan_of_a_refusal_can_be_met(tmp_path, rng, make, options, flag):
    rows = make(rng)
    with pytest.raises(seqleak.SplitRefused) as refusal:
        placed(rows, tmp_path, **options)
    name, value = shlex.split(re.search(r"nearest plan that can be met: (.*) \(", str(refusal.value))[1])
    assert name == flag
    assert placed(rows, tmp_path, **{name[2:].replace("-", "_"): int(value)})[0]["counts"]["after"]["dropped"] == 0


def test_a_refusal_suggests_no_resplit_of_hidden_labels(tmp_path, rng):
    train = [row | {"split": "train"} for row in unrelated(rng, 40)]
    test = [row | {"id": f"test_{row['id']}", "split": "test", "label": None} for row in train]
    with pytest.raises(seqleak.SplitRefused) as refusal:
        placed(train + test, tmp_path, seqleak.clean, links="exact")
    assert "resplit" not in str(refusal.value)


@pytest.mark.parametrize(("dedupe", "reason"), [(False, "bridge"), (True, "duplicate")])
def test_a_new_copy_drives_out_no_earlier_item(tmp_path, rng, dedupe, reason):
    rows = [row | {"chrom": f"chr{i % 5}", "start": i, "end": i + 1} for i, row in enumerate(unrelated(rng, 50))]
    _, old = placed(rows, tmp_path / "old", test_chroms="chr0", links="exact")
    copies = [row | {"id": f"new_{row['id']}", "chrom": "chr0"} for row in rows[1::5]]
    options = {"keep": tmp_path / "old", "group_by": "chromosome", "links": "exact", "dedupe": dedupe}
    _, new = placed(copies + rows, tmp_path / "new", **options)
    assert [row["part"] for row in new[10:]] == [row["part"] for row in old]
    assert {row["reason"] for row in new[:10]} == {reason}


@pytest.mark.parametrize("options", [{}, {"k_folds": 3}], ids=str)
@pytest.mark.slow
def test_growing_data(tmp_path, rng, options):
    rows = unrelated(rng, 300)
    _, old = placed(rows[:200], tmp_path / "old", out_format="fasta", **options)
    one, other = next(pair for pair in itertools.combinations(old[10:], 2) if pair[0]["part"] != pair[1]["part"])
    for i in range(10):
        rows[200 + i]["sequence"] = other_strand(old[i]["sequence"][5:]) + "ACGTA"
    rows[210]["sequence"] = one["sequence"] + other["sequence"]
    rows[211]["sequence"] = rows[200]["sequence"][15:] + random_dna(rng, 15)
    renamed = [row | {"id": f"new_{row['id']}"} for row in rows[::-1]]
    record, new = placed(renamed, tmp_path / "new", keep=tmp_path / "old", links="exact,near,overlap")
    parts = [row["part"] for row in new[::-1]]
    assert parts[:212] == [*(row["part"] for row in old + old[:10]), "dropped", old[0]["part"]]
    assert record["counts"]["reasons"] == {"assigned": 299, "bridge": 1}
    before = Counter(row["part"] for row in old)
    assert all(parts.count(part) == pytest.approx(1.5 * size, abs=3) for part, size in before.items())


@pytest.mark.parametrize("differing", ["nothing", "label", "donor"])
def test_identical_sequences_stay_where_they_were(tmp_path, rng, differing):
    def split(rows, name, **options):
        task = seqleak.load_task(pl.DataFrame(rows), unsplit=True, group_col="donor" if differing == "donor" else None)
        seqleak.split(task, tmp_path / name, **QUICK | {"links": "coords"} | options)
        parts = pl.read_csv(tmp_path / name / "manifest.tsv", separator="\t")["new_split"]
        return Counter((*row.values(), part) for row, part in zip(rows, parts, strict=True))

    sequences = [random_dna(rng, 60) for _ in range(30)]
    rows = [{"sequence": sequence, "label": i % 2} for i, sequence in enumerate(sequences)] * 4
    rows = [row | {differing: f"d{i // 10}" * (differing != "nothing")} for i, row in enumerate(rows)]
    old = split(rows[:90], "old", fractions="0.5,0.5")
    assert len({(sequence, part) for sequence, *_, part in old}) > 40
    assert old <= split(rng.sample(rows, 120), "new", keep=tmp_path / "old", seed=1)


def test_a_new_copy_without_an_id_is_not_taken_for_the_earlier_item(tmp_path, rng):
    rows = [{"sequence": random_dna(rng, 60), "label": i % 2} for i in range(40)]
    _, old = placed(rows, tmp_path / "old", links="exact")
    copies = [row | {"label": 1 - row["label"]} for row in rows]
    _, new = placed(copies + rows, tmp_path / "new", keep=tmp_path / "old", links="exact", dedupe=True)
    assert [row["part"] for row in new] == ["dropped"] * 40 + [row["part"] for row in old]


def test_earlier_intervals_stay_and_absent_ones_are_counted(tmp_path):
    rows = [{"chrom": "chr1", "start": 50_000 * i, "end": 50_000 * i + 99, "label": i % 2} for i in range(150)]
    _, old = placed(rows[:100], tmp_path / "old")
    record, new = placed([row | {"chrom": "1"} for row in rows[3:]], tmp_path / "new", keep=tmp_path / "old")
    assert [row["part"] for row in new[:97]] == [row["part"] for row in old[3:]]
    assert "lacks 3 items" in record["warnings"][0]
    with pytest.raises(seqleak.InputError, match="input"):
        placed(rows, tmp_path / "old", keep=tmp_path / "old")


@pytest.mark.parametrize(("side", "gone"), [("test", 400), ("train", 0)])
def test_copies_and_conflicts(tmp_path, rng, side, gone):
    rows = clean_rows(rng, length=40)
    rows[400]["sequence"] = other_strand(rows[0]["sequence"])
    rows[2]["sequence"] = rows[3]["sequence"] = rows[4]["sequence"]
    _, rows = placed(rows, tmp_path, seqleak.clean, dedupe=True, drop_conflicts=True, drop_from=side)
    dropped = {i: (row["reason"], row["linked"]) for i, row in enumerate(rows) if row["part"] == "dropped"}
    assert dropped == {gone: ("duplicate", str(400 - gone)), **dict.fromkeys((2, 3, 4), ("conflict", None))}


@pytest.mark.parametrize("mode", ["filter", "resplit"])
def test_a_control_has_the_same_sizes_and_keeps_its_leaks(tmp_path, rng, mode):
    rows = clean_rows(rng, length=40, classes=3)
    for i in range(60):
        rows[351 + i]["sequence"] = rows[i]["sequence"]
    placed(rows, tmp_path, seqleak.clean, mode=mode, control=True)
    result, control = (
        pl.read_parquet([folder / f"{split}.parquet" for split in ("train", "dev", "test")])
        for folder in (tmp_path, tmp_path / "control")
    )
    assert Counter(control.select("split", "label").rows()) == Counter(result.select("split", "label").rows())
    assert control.select("sequence", "split").n_unique() >= control["sequence"].n_unique() + 15
    assert mode == "resplit" or all(row in rows for row in control.to_dicts())
    assert len(seqleak.load_task(tmp_path).sources) == 3
    placed(rows, tmp_path, seqleak.clean, links="exact")
    assert not (tmp_path / "control").exists()


def test_parts_resemble_each_other_or_say_so(tmp_path, rng):
    rows = []
    for i in range(1200):
        gc = rng.uniform(0.2, 0.8)
        sequence = "".join(rng.choices("ACGT", [1 - gc, gc, gc, 1 - gc], k=rng.randrange(40, 200)))
        rows.append({"sequence": sequence, "chrom": "rich" if gc > 0.7 else "poor", "start": i, "end": i + 1})
    record, dealt = placed(rows, tmp_path, k_folds=4, links="exact", group_by="cluster")
    length = pl.col("sequence").str.len_bytes()
    gc = pl.col("sequence").str.count_matches("[GC]") / length
    means = pl.DataFrame(dealt).group_by("part").agg(length=length.mean(), gc=gc.mean())
    assert means["length"].std() < 1  # 2.7 by chance
    assert means["gc"].std() < 0.005  # 0.01 by chance
    assert not record["warnings"]
    assert "GC content" in placed(rows, tmp_path, test_chroms="rich", links="exact")[0]["warnings"][0]
