"""Padding, masks and short items: what they must not hide, and what they must not link."""

import random

import polars as pl
import pytest
from helpers import check, clean_rows, mutate, other_strand, random_dna, task_of
from rapidfuzz.distance import Levenshtein

from seqleak import run_audit
from seqleak.audit.run import audit
from seqleak.core.settings import Settings

TEST = 350  # the first test row of clean_rows
OVERLAP = "overlap.exact,overlap.near,overlap.windows"


def audited(rows, checks=OVERLAP, **options):
    """The test items, and their links."""
    result = audit(task_of(rows), Settings.of(checks=checks, **options))
    return [pl.read_parquet(file).filter(split="test") for file in (result.items, result.links)]


def rows_of(train, test):
    splits = ["train"] * len(train) + ["test"] * len(test)
    return [{"sequence": s, "label": i % 2, "split": splits[i]} for i, s in enumerate([*train, *test])]


@pytest.mark.parametrize("rules", ["v1.2.1", "v3.0"])
def test_a_copy_that_is_mostly_padding_is_a_copy_and_still_low_information(rng, rules):
    rows = clean_rows(rng, length=60)
    for i in range(30):
        rows[TEST + i]["sequence"] = "-" * 100 + other_strand(rows[i]["sequence"]) + "n" * i
        rows[i]["sequence"] += "N" * 200
    report, items = run_audit(task_of(rows), checks="overlap.exact,shortcut.lowinfo", rules=rules)
    assert [report["checks"][name]["value"] for name in ("overlap.exact", "shortcut.lowinfo")] == [0.2, 0.2]
    assert items["lowinfo"].sum() == 60


def test_a_few_bases_amid_padding_are_no_copy(rng):
    rows = clean_rows(rng)
    for row in (*rows[:30], *rows[TEST : TEST + 30]):
        row["sequence"] = "N" * 50 + "ACGTT" + "N" * 50
    assert check("overlap.exact", rows)["value"] == 0


@pytest.mark.slow
def test_positions_count_the_padding(rng):
    def padded(sequence):
        return "N" * rng.randrange(40) + sequence + "-" * rng.randrange(40)

    sources = [random_dna(rng, 150) for _ in range(60)]
    changes = [str, lambda s: s[30:] + random_dna(rng, 30), lambda s: mutate(rng, s[10:], 10)]
    test = [padded(rng.choice([str, other_strand])(changes[i % 3](s))) for i, s in enumerate(sources)]
    train = [padded(source) for source in sources]
    _, links = audited(rows_of(train, test), f"{OVERLAP},overlap.homology")
    assert set(links["kind"]) >= {"exact", "near", "window", "homology"} and links["row"].n_unique() == 60
    for link in links.iter_rows(named=True):
        ours, theirs = test[link["row"]], train[link["partner_row"]]
        turn = other_strand if link["strand"] == "-" else str
        facing = [(base, theirs[i]) for i, base in enumerate(turn(ours), link["offset"]) if 0 <= i < len(theirs)]
        assert sum(a == b != "N" and a != "-" for a, b in facing) >= 120
        if link["start"] is not None:
            aligned = turn(ours[link["start"] : link["end"]]), theirs[link["partner_start"] : link["partner_end"]]
            assert Levenshtein.distance(*aligned) <= 14 and set("".join(aligned)) == set("ACGT")


def test_padding_does_not_hide_that_one_item_contains_another(rng):
    train = [random_dna(rng, 80) for _ in range(50)]
    test = [random_dna(rng, 200) + inner + random_dna(rng, 120) for inner in train]
    assert check("overlap.contained", rows_of([s.ljust(400, "N") for s in train], test))["value"] == 1


@pytest.mark.parametrize("rules", ["v1.2.1", "v3.0"])
def test_whole_copies_agree_with_brute_force(rng, rules):
    def repetitive():
        flanks = random_dna(rng, rng.randrange(12)), random_dna(rng, rng.randrange(12))
        return flanks[0] + (random_dna(rng, rng.randrange(1, 7)) * 90)[: 90 - len("".join(flanks))] + flanks[1]

    def edited(sequence):
        shift = rng.choice([0, 0, 1, 2])
        return mutate(rng, sequence[shift:] + random_dna(rng, shift), rng.randrange(1, 4))

    train = [repetitive() for _ in range(300)]
    test = [rng.choice([str, other_strand])(edited(s)) for s in train[:100]] + [repetitive() for _ in range(50)]
    items, _ = audited(rows_of(train, test), rules=rules)
    both = train + [other_strand(s) for s in train]
    close = pl.Series([any(Levenshtein.distance(s, t, score_cutoff=4) <= 4 for t in both) for s in test])
    assert close.sum() > 60 and items.filter(close)["leak_reason"].is_in(["exact", "near"]).sum() == close.sum()
    assert not (items.filter(~close)["containment"] > 0.95).any()


def test_a_whole_copy_is_found_where_its_edits_unmask_a_repeat_and_an_adapter(rng):
    def changed_at(sequence, *sites):
        return "".join(mutate(rng, base, 1) if i in sites else base for i, base in enumerate(sequence))

    adapter = random_dna(rng, 24)
    hidden = [adapter + random_dna(rng, 16) + random_dna(rng, 5) * 6 + random_dna(rng, 15) for _ in range(30)]
    others = [adapter + random_dna(rng, 61) for _ in range(200)]
    items, _ = audited(rows_of(hidden + others, [changed_at(s, 12, 33, 55, 72) for s in hidden]))
    assert (items["leak_reason"] == "near").sum() == 30


def test_whole_copies_share_a_group_within_a_split(rng):
    sources = [random_dna(rng, 6) + random_dna(rng, 5) * 14 + random_dna(rng, 6) for _ in range(20)]
    rows = rows_of(sources + [mutate(rng, source, 3) for source in sources], [random_dna(rng, 82)])
    group = run_audit(task_of(rows), checks=OVERLAP)[1]["group"]
    assert group[:20].equals(group[20:40]) and group.n_unique() == 21


def test_a_backbone_neither_links_inserts_nor_hides_copies(rng):
    backbone, rows = random_dna(rng, 90), clean_rows(rng, length=32)
    for i in range(30):
        rows[TEST + i]["sequence"] = rows[i]["sequence"][:15] + mutate(rng, rows[i]["sequence"][15:18], 2)
        rows[TEST + i]["sequence"] += rows[i]["sequence"][18:]
    items, _ = audited([{**row, "sequence": backbone + row["sequence"]} for row in rows])
    assert items["leak"].arg_true().to_list() == list(range(30))


@pytest.mark.slow
def test_lower_case_is_no_evidence_when_asked(rng):
    rows = clean_rows(rng, length=200)
    for i in range(30):
        rows[TEST + i]["sequence"] = rows[i]["sequence"][:150].lower() + random_dna(rng, 50)
    rows[TEST + 30]["sequence"] = rows[30]["sequence"].lower()
    rows[TEST + 31]["sequence"] = mutate(rng, rows[31]["sequence"], 2).lower()
    leaks = [audited(rows, "overlap", ignore_lowercase=flag)[0]["leak"].arg_true().to_list() for flag in (False, True)]
    assert leaks == [list(range(32)), [30]]


@pytest.mark.slow
def test_copies_that_differ_in_case_give_one_result_in_any_order(rng):
    sources = [random_dna(rng, 200) for _ in range(40)]
    train = [change(s) for s in sources for change in (str.lower, lambda s: s[:100] + s[100:].lower())]
    test = [s[:90] + random_dna(rng, 110) for s in sources]
    for order in (train, train[::-1]):
        assert check("overlap.windows", rows_of(order, test), ignore_lowercase=True)["value"] == 1


@pytest.mark.slow
def test_lower_case_of_a_genome_is_kept(rng, tmp_path):
    repeat = random_dna(rng, 150).lower()
    units = [(repeat if i % 10 == 0 else random_dna(rng, 150)) + random_dna(rng, 50) for i in range(100)]
    (tmp_path / "genome.fa").write_text(">chr1\n" + "".join(units) + "\n")
    rows = [
        {
            "chrom": "chr1",
            "start": 200 * i,
            "end": 200 * i + 200,
            "label": i % 2,
            "split": "test" if i >= 50 else "train",
        }
        for i in range(100)
    ]
    genome = {"genome": str(tmp_path / "genome.fa")}
    assert [check("overlap.near", rows, genome, ignore_lowercase=flag)["value"] for flag in (False, True)] == [0.1, 0]


def overlap_of(first, second):
    """The longest end of one that begins the other, on either strand."""
    pairs = [pair for strand in (first, other_strand(first)) for pair in ((strand, second), (second, strand))]
    return max((n for a, b in pairs for n in range(10, len(a) + 1) if a[-n:] == b[:n]), default=0)


@pytest.mark.parametrize("length", [18, 20, 23, 30])
def test_tiles_are_linked_from_14_shared_bases(rng, length):
    targets = [random_dna(rng, 2 * length) for _ in range(150)]
    train = [target[:length] for target in targets]
    test = [rng.choice([str, other_strand])(t[(step := rng.randrange(1, length)) : step + length]) for t in targets]
    _, links = audited(rows_of(train, test))
    overlaps = [overlap_of(*pair) for pair in zip(train, test, strict=True)]
    # In so small a task, items shorter than a k-mer also have a fifth of their 12-mers in 13 shared bases.
    surely, maybe = ({i for i, shared in enumerate(overlaps) if shared >= n} for n in (14, 14 - (length < 21)))
    assert surely <= set(links.filter(kind="window")["row"]) <= maybe


def test_tiles_between_adapters(rng):
    left, right, targets = random_dna(rng, 20), random_dna(rng, 25), [random_dna(rng, 40) for _ in range(150)]
    rows = rows_of(*([left + target[start : start + 24] + right for target in targets] for start in (0, 8)))
    assert check("overlap.windows", rows)["value"] >= 0.97


def test_an_overlap_of_simple_repeat_links_no_tiles(rng):
    train, test = ([random_dna(rng, 9) + "G" + "CA" * 8 for _ in range(5)], ["CA" * 8 + "G" + random_dna(rng, 9)])
    assert check("overlap.windows", rows_of(train, test))["value"] == 0


@pytest.mark.slow
def test_released_rule_sets_do_not_link_tiles(rng):
    targets = [random_dna(rng, 40) for _ in range(100)]
    rows = rows_of(*([target[start : start + 25] for target in targets] for start in (0, 8)))
    assert [check("overlap.windows", rows, rules=rules)["value"] for rules in ("v2.0", "v3.0")] == [0, 1]


@pytest.mark.parametrize("weights", [(1, 1, 1, 1), (4, 1, 1, 4)])
@pytest.mark.slow
def test_chance_links_of_short_items_are_rare_and_as_expected(weights):
    rng = random.Random(1)
    guides = ["".join(rng.choices("ACGT", weights, k=23)) for _ in range(40_000)]
    found = check("overlap.windows", rows_of(guides[:20_000], guides[20_000:]))
    expected = found["evidence"]["expected_by_chance"] * found["n"]
    assert expected <= 0.002 * found["n"] and abs(found["evidence"]["count"] - expected) <= 4 * expected**0.5 + 2


def test_a_backbone_of_kilobases_links_nothing(rng):
    backbone = random_dna(rng, 1500)
    rows = [{**row, "sequence": backbone + row["sequence"]} for row in clean_rows(rng, 60, 0, 20, length=1000)]
    assert not audited(rows)[0]["leak"].any()


@pytest.mark.parametrize("name", ["construction.segment", "construction.shuffle"])
def test_twins_count_on_the_other_strand_and_in_other_padding(rng, name):
    def twin(sequence):
        if name == "construction.segment":
            return "".join(sequence[i : i + 20] + random_dna(rng, 20) for i in range(0, 120, 40))
        first, *runs, last = sequence.split("A")  # any order of the runs between two A keeps the dinucleotides
        return "A".join([first, *rng.sample(runs, len(runs)), last])

    rows = clean_rows(rng)
    for i in range(60):
        rows[TEST + i].update(sequence="N" * i + other_strand(twin(rows[i]["sequence"])), label=1 - rows[i]["label"])
    for i in range(60, 90):  # copies are not twins
        rows[TEST + i]["sequence"] = other_strand(rows[i]["sequence"])
    assert check(name, rows)["value"] == pytest.approx(0.4)


@pytest.mark.parametrize(("rules", "flipped", "share"), [("v2.0", 1, 0.4), ("v2.0", 0, 0), ("v3.0", 0, 0.4)])
def test_earlier_rule_sets_count_the_other_strand_when_labels_differ(rng, rules, flipped, share):
    rows = clean_rows(rng)
    for i in range(60):
        patched = rows[i]["sequence"][:105] + random_dna(rng, 15)
        rows[TEST + i].update(sequence=other_strand(patched), label=rows[i]["label"] ^ flipped)
    assert check("construction.segment", rows, rules=rules)["value"] == pytest.approx(share)
