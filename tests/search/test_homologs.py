import shutil

import polars as pl
import pytest
from helpers import (
    check,
    clean_rows,
    held_out_links,
    mutate,
    other_strand,
    random_dna,
    task_of,
    with_indels,
    workspace_of,
)

from seqleak import InputError, run_audit
from seqleak.core.kinds import DISTANT, HOMOLOGY
from seqleak.links.spanning import spanning_links
from seqleak.search import extensions

EXTENT = ("start", "end", "partner_start", "partner_end")


def homologs(rows, kind=HOMOLOGY, **options):
    with workspace_of(rows, **options) as workspace:
        return held_out_links(workspace, kind)


def planted(rng, relative, count=20, length=400):
    """Test item `count + i` is made from training item `i`."""
    rows = clean_rows(rng, count, 0, count, length)
    for source, row in zip(rows[:count], rows[count:], strict=True):
        row["sequence"] = relative(source["sequence"])
    return rows


@pytest.mark.parametrize(
    ("length", "changes", "indels"), [(41, 2, 0), (101, 10, 1), (300, 40, 0), (300, 15, 12), (6000, 500, 150)]
)
def test_relatives_are_found_on_both_strands(rng, length, changes, indels):
    rows = clean_rows(rng, 60, 0, 60, length)
    for i in range(40):
        relative = with_indels(rng, mutate(rng, rows[i]["sequence"], changes), indels)
        rows[60 + i]["sequence"] = other_strand(relative) if i % 2 else relative
    found = homologs(rows).select("item", "partner", "reverse").rows()
    assert len(found) >= 39 and set(found) <= {(60 + i, i, i % 2 == 1) for i in range(40)}


@pytest.mark.parametrize(
    "distant",
    [lambda rng, s: mutate(rng, s, 130), lambda rng, s: s[:90] + random_dna(rng, 310)],
    ids=["diverged", "short"],
)
def test_a_hit_needs_both_identity_and_cover(rng, distant):
    rows = clean_rows(rng, 50, 0, 50, 400)
    for i in range(50):
        rows[50 + i]["sequence"] = distant(rng, rows[i]["sequence"])
    assert homologs(rows).is_empty()


@pytest.mark.parametrize("shared", ["adapters", "microsatellite"])
def test_boilerplate_earns_no_credit_and_hides_nothing(rng, shared):
    rows = clean_rows(rng, length=70)
    for i in range(20):
        rows[350 + i]["sequence"] = mutate(rng, rows[i]["sequence"], 5)
    left, right = (random_dna(rng, 40), random_dna(rng, 40)) if shared == "adapters" else ("CA" * 40, "")
    found = set(homologs([{**row, "sequence": left + row["sequence"] + right} for row in rows])["item"])
    assert len(found) >= 19 and found <= set(range(350, 370))


def test_a_large_diverged_family_is_found(rng):
    ancestor = random_dna(rng, 200)
    assert len(homologs([{**row, "sequence": mutate(rng, ancestor, 16)} for row in clean_rows(rng)])) == 150


@pytest.mark.parametrize(("method", "program"), [("blast", "blastn"), ("mmseqs", "mmseqs")])
@pytest.mark.slow
def test_outside_programs_take_a_sample(rng, method, program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    rows = clean_rows(rng, 40, 0, 40, 200)
    for i in range(40):
        rows[40 + i]["sequence"] = mutate(rng, rows[i]["sequence"], 10)
    found = check("overlap.homology", rows, homology=method, homology_max_test=25)
    assert (found["n"], found["value"], found["evidence"]["method"]) == (25, 1, method)


@pytest.mark.parametrize("method", ["builtin", "blast", "mmseqs"])
@pytest.mark.parametrize("strand", [str, other_strand])
def test_a_shared_core_is_distant_and_placed_on_both_items(rng, strand, method):
    if method != "builtin" and not shutil.which({"blast": "blastn"}.get(method, method)):
        pytest.skip(f"{method} is not installed")
    rows = planted(rng, lambda s: strand(random_dna(rng, 30) + s[200:290] + random_dna(rng, 280)))
    with workspace_of(rows, homology=method) as workspace:
        found = held_out_links(workspace, DISTANT)
        assert held_out_links(workspace, HOMOLOGY).is_empty()
    assert found.select("item", "partner", "reverse").rows() == [(20 + i, i, strand is not str) for i in range(20)]
    expected = (30, 120, 200, 290) if strand is str else (280, 370, 200, 290)
    assert found.select(EXTENT).median().row(0) == pytest.approx(expected, abs=1)


def test_the_extent_is_seen_from_the_item_whichever_side_is_scored(rng):
    rows = planted(rng, lambda s: s[300:] + random_dna(rng, 200))
    with workspace_of(rows) as workspace:
        for on_partner in (False, True):
            found = held_out_links(workspace, DISTANT, scored_on_partner=on_partner)
            assert found.select(EXTENT).rows() == [(0, 100, 300, 400)] * 20


@pytest.mark.parametrize(("rules", "count"), [("v2.0", 0), ("v3.0", 20)])
def test_the_cover_of_the_partner_counts_from_v3(rng, rules, count):
    rows = planted(rng, lambda s: random_dna(rng, 300) + mutate(rng, s, 15) + random_dna(rng, 300), length=200)
    assert len(homologs(rows, rules=rules)) == count
    assert homologs(rows, DISTANT, rules=rules).is_empty()


def test_distant_is_told_whatever_other_links_an_item_has(rng):
    rows = planted(rng, lambda s: s[:100] + random_dna(rng, 300))
    rows += [{**row, "split": "train"} for row in rows[20:25]]
    rows += [{**row, "split": "train", "sequence": mutate(rng, row["sequence"], 40)} for row in rows[25:30]]
    report, items = run_audit(task_of(rows), checks="overlap")
    test = items.filter(split="test")
    assert test["distant"].all() and test["homolog"].to_list() == [True] * 10 + [False] * 10
    assert report["checks"]["overlap.distant"]["value"] == 1


@pytest.mark.parametrize(
    ("relative", "flag"),
    [
        (lambda rng, s: mutate(rng, s, 330), {"min_identity": 60}),
        (lambda rng, s: s[:300] + random_dna(rng, 700), {"min_cover": 0.25}),
    ],
    ids=["identity", "cover"],
)
@pytest.mark.slow
def test_flags_set_the_levels_of_every_check_and_table(rng, relative, flag):
    task = task_of(planted(rng, lambda s: relative(rng, s), length=1000))
    assert not run_audit(task, checks="overlap.homology")[1]["homolog"].any()
    report, items = run_audit(task, checks="overlap", **flag)
    assert items["homolog"].sum() == 20 and not items["distant"].any()
    assert [report["checks"][f"overlap.{name}"]["value"] for name in ("homology", "distant")] == [1, 0]


@pytest.mark.parametrize("flag", [{"min_identity": 0.8}, {"min_identity": 59}, {"min_cover": 50}])
def test_levels_out_of_range_are_refused(rng, flag):
    with pytest.raises(InputError, match=r"--min-\w+ must be between"):
        run_audit(task_of(clean_rows(rng)), **flag)


@pytest.mark.parametrize("bases", ["ACGT", "AAAACGTTTT"])
@pytest.mark.slow
def test_unrelated_items_are_rarely_distant(rng, bases):
    rows = [{**row, "sequence": "".join(rng.choices(bases, k=300))} for row in clean_rows(rng, 1500, 0, 500, 1)]
    assert check("overlap.distant", rows)["value"] < 0.02


def test_an_exhaustive_search_keeps_several_partners_of_each_kind(rng):
    item = random_dna(rng, 400)
    relatives = [mutate(rng, item, 30) for _ in range(6)] + [item[:90] + random_dna(rng, 310) for _ in range(6)]
    rows = {"sequence": [*relatives, item], "split": ["train"] * 12 + ["test"]}
    with workspace_of(rows) as workspace:
        close, far = (set(held_out_links(workspace, kind, partners=4)["partner"]) for kind in (HOMOLOGY, DISTANT))
    assert (len(close), len(far)) == (4, 4) and max(close) < 6 <= min(far)


@pytest.mark.parametrize("kinds", [[HOMOLOGY], [DISTANT], [HOMOLOGY, DISTANT]], ids=["homology", "distant", "both"])
def test_spanning_links_have_the_kinds_that_were_asked_for(rng, kinds):
    changes = iter([lambda s: mutate(rng, s, 40)] * 10 + [lambda s: s[:90] + random_dna(rng, 310)] * 10)
    with workspace_of(planted(rng, lambda s: next(changes)(s))) as workspace:
        tables = [(kind, pairs.read()) for kind, pairs in spanning_links(workspace, kinds) if pairs]
    found = {(kind, *sorted(pair)) for kind, pairs in tables for pair in pairs.select("item", "partner").rows()}
    assert found == {(kind, i, 20 + i) for i in range(20) if (kind := (HOMOLOGY, DISTANT)[i // 10]) in kinds}


# Shifted by whole units, a tandem array aligns as well, so there the alignment need not be the longest.
@pytest.mark.parametrize(("unit", "least"), [(60_000, 59_000), (171, 30_000)], ids=["unique", "satellite"])
def test_a_long_pair_is_aligned_in_few_steps(rng, monkeypatch, unit, least):
    source = (random_dna(rng, unit) * 400)[:60_000]
    first, second = mutate(rng, source, 600), other_strand(with_indels(rng, mutate(rng, source, 600), 40))
    steps, extend = [], extensions.extend
    monkeypatch.setattr(extensions, "extend", lambda *arguments: steps.append(1) or extend(*arguments))
    (link,) = homologs({"sequence": [first, second], "split": ["train", "test"]}).to_dicts()
    assert link["end"] - link["start"] > least and link["score"] == pytest.approx(0.979, abs=0.002)
    assert len(steps) < 30  # a leg at a time would take 120


@pytest.mark.slow
def test_the_lookup_falls_back_on_distant_relatives(rng):
    def relative(source):  # without a shared 21-mer
        core = "".join(mutate(rng, base, 1) if i % 18 == 0 else base for i, base in enumerate(source[:120]))
        return core + random_dna(rng, 280)

    task = task_of(planted(rng, relative))
    for rules, answered in (("v2.0", 0), ("v3.0", 20)):
        items = run_audit(task, checks="overlap", rules=rules)[1]
        assert items.filter(pl.col("lookup_pred") == pl.col("label"), split="test").height == answered
