"""Relatives by protein, from the check to the split."""

import random
from itertools import product

import polars as pl
import pytest
from helpers import check, other_strand, random_dna, task_of, workspace_of

import seqleak
from seqleak.core.errors import InputError
from seqleak.core.kinds import TRANSLATED
from seqleak.core.settings import TEST
from seqleak.impact.audited import AuditedTest
from seqleak.links.crossings import Crossing, across_all_splits, crossing
from seqleak.links.table import links
from seqleak.search.coding import why_not_translated

TABLE = "FFLLSSSSYY**CC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG"
CODE = dict(zip(map("".join, product("TCAG", repeat=3)), TABLE, strict=True))
CODONS = {acid: [codon for codon in CODE if CODE[codon] == acid] for acid in TABLE}
NAME = "overlap.translated"


def protein(rng, length=200):
    return "".join(rng.choices(TABLE.replace("*", ""), k=length))


def gene(rng, acids, changed=0.0):
    """Every codon is drawn anew."""
    return "".join(rng.choice(CODONS[protein(rng, 1) if rng.random() < changed else acid]) for acid in acids)


def rows_of(train, test):
    parts = (("train", train), ("test", test))
    return [{"sequence": s, "label": i % 2, "split": split} for split, some in parts for i, s in enumerate(some)]


def coding_rows(rng, related=20, changed=0.35):
    """The first `related` of 60 test items are relatives of the first training items, on any strand and frame."""
    proteins = [protein(rng) for _ in range(160)]

    def item(acids, changed):
        return rng.choice([str, other_strand])(random_dna(rng, rng.randrange(9)) + gene(rng, acids, changed))

    relatives = [acids[:90] + acids[93:] for acids in proteins[:related]]
    tests = [item(acids, changed) for acids in relatives + proteins[100 + related :]]
    return rows_of([item(acids, 0) for acids in proteins[:100]], tests)


def found_links(rows, **options):
    with workspace_of(rows, **options) as workspace:
        return links(workspace, crossing(workspace, TEST), TRANSLATED).read().sort("item")


def skipped(rows, **options):
    return seqleak.run_audit(task_of(rows), checks=["overlap.exact", NAME], **options)[0]["checks"][NAME]


def test_relatives_are_linked_from_either_side():
    with workspace_of(coding_rows(random.Random(0))) as workspace:
        across = crossing(workspace, TEST)
        forth = links(workspace, across, TRANSLATED).read().sort("item")
        back = links(workspace, Crossing(across.others, across.owners, True), TRANSLATED).read().sort("item")
    assert forth.select("item", "partner").rows() == [(100 + i, i) for i in range(20)]
    assert forth["score"].is_between(0.5, 0.8).all()
    assert set(forth["reverse"]) == {False, True}
    mirrored = back.select("partner", "item", "partner_start", "partner_end", "start", "end")
    assert mirrored.rows() == forth.select("item", "partner", "start", "end", "partner_start", "partner_end").rows()


@pytest.mark.parametrize(("turn_test", "turn_train"), list(product([False, True], repeat=2)))
def test_a_link_says_where_the_gene_is(turn_test, turn_train):
    rng = random.Random(1)
    acids = protein(rng)
    # Stops on both sides end the alignment where the gene ends.
    test = "C" + gene(rng, "*" * 7) + gene(rng, acids[:80] + acids[84:]) + gene(rng, "*" * 6) + random_dna(rng, 3000)
    train = random_dna(rng, 5001) + gene(rng, "*" * 8) + gene(rng, acids) + gene(rng, "*" * 8) + "CA"
    rows = rows_of([other_strand(train) if turn_train else train], [other_strand(test) if turn_test else test])
    (link,) = found_links(rows, translate="on").to_dicts()
    assert link["reverse"] == (turn_test != turn_train)
    assert link["score"] == pytest.approx(196 / 200, abs=0.003)
    assert (link["start"], link["end"]) == ((3018, 3606) if turn_test else (22, 610))
    assert (link["partner_start"], link["partner_end"]) == ((26, 626) if turn_train else (5025, 5625))


@pytest.mark.slow
def test_the_tables_say_what_was_found_and_what_was_not_searched():
    rows = coding_rows(random.Random(2))
    rows[158]["sequence"], rows[159]["sequence"] = rows[50]["sequence"], "TTAACTAGCTAA" * 5 + "ACGTGCTTAGGCATCG"
    audit, table = seqleak.run_audit(task_of(rows), checks="overlap")
    tested = table.lazy().filter(split="test").collect().sort("row")
    assert tested["translated"].to_list() == [True] * 20 + [False] * 38 + [True, None]
    assert tested["leak_reason"][58] == "exact"
    assert "translated" in tested["leak_reason"]
    entry = audit["checks"][NAME]
    assert (entry["status"], entry["n"], entry["evidence"]["count"]) == ("FAIL", 60, 21)


@pytest.mark.slow
def test_the_card_shows_amino_acids():
    rng = random.Random(3)
    proteins = [protein(rng) for _ in range(20)]
    train, test = ([rng.choice([str, other_strand])(gene(rng, acids)) for acids in proteins] for _ in range(2))
    pairs = seqleak.run_audit(task_of(rows_of(train, test)), checks=NAME)[0]["pairs"]
    assert len(pairs) == 5
    for pair in pairs:
        assert pair["test_bases"] == pair["fit_bases"]
        assert len(pair["test_bases"]) == 100
        assert any(pair["test_bases"] in acids for acids in proteins)


def test_the_level_of_identity_is_a_threshold():
    rows = coding_rows(random.Random(4))
    assert check(NAME, rows, thresholds={NAME: {"protein_id": 90}})["value"] == 0


def test_low_complexity_and_masked_bases_earn_nothing():
    rng = random.Random(5)
    simple, shared = "".join(rng.choices("PQ", k=120)), protein(rng, 120)
    sides = [[gene(rng, protein(rng, 120) + simple) for _ in range(10)] for _ in range(2)]
    assert found_links(rows_of(*sides), translate="on").is_empty()
    sides = [[gene(rng, protein(rng, 120)) + gene(rng, shared).lower() for _ in range(3)] for _ in range(2)]
    assert len(found_links(rows_of(*sides), translate="on")) == 3
    assert found_links(rows_of(*sides), translate="on", ignore_lowercase=True).is_empty()


@pytest.mark.slow
def test_each_member_of_a_large_family_gets_a_few_partners():
    rng = random.Random(6)
    acids = protein(rng, 120)
    members = [gene(rng, acids, 0.15) for _ in range(200)]
    with workspace_of(rows_of(members[:150], members[150:])) as workspace:
        found = links(workspace, across_all_splits(workspace), TRANSLATED).read()
    assert found["item"].value_counts()["count"].to_list() == [4] * 200


@pytest.mark.parametrize(("gc", "length"), [(0.5, 400), (0.5, 8000), (0.75, 300), (0.75, 2000), (0.25, 1000)])
def test_auto_tells_genes_from_their_shuffles(gc, length):
    rng, odds = random.Random(7), {"A": 1 - gc, "T": 1 - gc, "C": gc, "G": gc}
    sense = [codon for codon in CODE if CODE[codon] != "*"]
    weights = [odds[a] * odds[b] * odds[c] for a, b, c in sense]
    genes = ["".join(rng.choices(sense, weights, k=length // 3)) for _ in range(120_000 // length)]
    shuffles = ["".join(rng.sample(bases, len(bases))) for bases in genes]
    for sequences, searched in ((genes, True), (shuffles, False)):
        with workspace_of(rows_of(sequences[1:], sequences[:1])) as workspace:
            assert (why_not_translated(workspace) is None) == searched


@pytest.mark.parametrize(
    ("options", "cause"), [({"translate": "off"}, "--translate off"), ({"homology": "off"}, "--homology off")]
)
def test_a_skip_says_why(options, cause):
    entry = skipped(coding_rows(random.Random(8)), **options)
    assert entry["status"] == "SKIP"
    assert cause in entry["reason"]


def test_on_searches_what_auto_leaves():
    rng = random.Random(9)
    proteins = [protein(rng, 60) for _ in range(30)]
    rows = rows_of(*([gene(rng, acids) for acids in proteins] for _ in range(2)))
    assert "long enough" in skipped(rows)["reason"]
    assert check(NAME, rows, translate="on", homology="off")["value"] == 1
    with pytest.raises(InputError, match="--translate must be one of auto, on, off"):
        check(NAME, rows, translate="yes")


@pytest.mark.parametrize(("options", "noted"), [({}, False), ({"translate": "off"}, True)])
def test_impact_warns_only_of_a_search_that_was_turned_off(options, noted):
    rng = random.Random(12)
    rows = rows_of(*([random_dna(rng, 400) for _ in range(40)] for _ in range(2)))
    report, table = seqleak.run_audit(task_of(rows), checks="overlap", **options)
    assert report["checks"][NAME]["status"] == "SKIP"
    assert (NAME in AuditedTest.of(report, table.lazy()).skipped_checks) == noted


def test_earlier_rule_sets_have_no_such_links():
    assert found_links(coding_rows(random.Random(10)), rules="v2.0", translate="on").is_empty()


@pytest.mark.parametrize(("mode", "drop_from"), [("filter", "test"), ("filter", "train"), ("resplit", "test")])
@pytest.mark.slow
def test_clean_parts_no_relatives(tmp_path, mode, drop_from):
    pl.DataFrame(coding_rows(random.Random(11))).write_csv(tmp_path / "task.csv")
    task = seqleak.load_task(tmp_path / "task.csv")
    seqleak.clean(task, tmp_path / "out", mode=mode, drop_from=drop_from, links="translated", reaudit=False)
    cleaned, _ = seqleak.run_audit(seqleak.load_task(tmp_path / "out"), checks=NAME)
    assert cleaned["checks"][NAME]["value"] == 0
    assert sum(filter(None, cleaned["task"]["n"].values())) == (160 if mode == "resplit" else 140)
