import pickle
import shutil

import polars as pl
import pytest
from helpers import clean_rows, mutate, other_strand, partition, random_dna, task_of, workspace_of

import seqleak
from seqleak.core.kinds import KINDS
from seqleak.harm.families import item_families
from seqleak.links.ties import TIES

needs_blast = pytest.mark.skipif(not shutil.which("blastn"), reason="needs blastn")


def related_rows(rng):
    """Rows with relatives of every kind, within splits and across them, and the pairs that were planted."""
    changes = [
        other_strand,
        lambda s: mutate(rng, s, 2),
        lambda s: s[120:] + random_dna(rng, 120),
        lambda s: mutate(rng, s, 22),
    ]
    rows, pairs = clean_rows(rng, 200, 40, 60, length=200), []
    order = rng.sample(range(300), 120)
    for turn, (source, copy) in enumerate(zip(order[:60], order[60:], strict=True)):
        rows[copy]["sequence"] = changes[turn % 4](rows[source]["sequence"])
        pairs.append((source, copy))
    return rows, pairs


def as_partition(numbers):
    numbers = list(numbers)
    return [numbers.index(number) for number in numbers]


@pytest.mark.parametrize("switches", [{}, {"unsampled_kmers": 1, "two_seed_bases": 1}], ids=["small", "large"])
@pytest.mark.slow
def test_families_are_the_planted_ones(rng, switches):
    rows, pairs = related_rows(rng)
    with workspace_of(rows, switches=switches) as workspace:
        assert as_partition(item_families(workspace, KINDS).read()["family"]) == partition(300, pairs)


@pytest.mark.slow
def test_families_are_the_groups_of_split_in_any_row_order(rng, tmp_path):
    rows, options = related_rows(rng)[0], {"group_col": "gene", "id_col": "id"}
    rows = [{**row, "id": f"item{i}", "gene": f"g{i // 2}" if i < 20 else ""} for i, row in enumerate(rows)]
    first, second = (
        seqleak.run_audit(task_of(some, **options), skip="shortcut")[1].sort("item_id") for some in (rows, rows[::-1])
    )
    assert first["family"].equals(second["family"]) and first["family"].max() + 1 == first["family"].n_unique()
    unsplit = [{name: value for name, value in row.items() if name != "split"} for row in rows]
    seqleak.split(task_of(unsplit, unsplit=True, **options), tmp_path / "out", reaudit=False)
    manifest = pl.read_csv(tmp_path / "out" / "manifest.tsv", separator="\t").sort("item_id")
    assert as_partition(first["family"]) == as_partition(manifest["group"])


def test_a_locus_is_one_family_without_sequences():
    starts = [0, 5_000, 10_000, 50_000, 90_000, 90_050]
    rows = [
        {"chrom": "chr1", "start": start, "end": start + 100, "label": i % 2, "split": "test" if i > 3 else "train"}
        for i, start in enumerate(starts)
    ]
    assert as_partition(seqleak.run_audit(task_of(rows))[1]["family"]) == [0, 0, 0, 3, 4, 4]


@pytest.mark.parametrize("options", [{"rules": "v2.0", "skip": "shortcut"}, {"checks": "overlap.near"}])
def test_no_family_without_every_kind_of_link(rng, options):
    assert seqleak.run_audit(task_of(clean_rows(rng, 30, 0, 10)), **options)[1]["family"].is_null().all()


def half_related(rng):
    rows = clean_rows(rng, 40, 0, 40, length=200)
    for i in range(20):
        rows[40 + i]["sequence"] = mutate(rng, rows[i]["sequence"], 26 if i else 0)
    return rows


@needs_blast
@pytest.mark.slow
def test_items_outside_the_sample_are_not_called_clean(rng):
    options = {"homology": "blast", "homology_max_test": 10, "skip": "shortcut"}
    test = seqleak.run_audit(task_of(half_related(rng)), **options)[1].filter(split="test")
    assert test["homolog"].count() == test["distant"].count() == 10 and test["leak"][0]
    assert test["homolog"][:20].all() and not test["homolog"][20:].any()
    assert test["leak"].is_null().equals(test["homolog"].is_null() & test["leak_reason"].is_null())


@needs_blast
@pytest.mark.slow
def test_clean_searches_every_item_with_an_outside_aligner(rng, tmp_path):
    seqleak.clean(task_of(half_related(rng)), tmp_path / "out", homology="blast", homology_max_test=5, reaudit=False)
    manifest = pl.read_csv(tmp_path / "out" / "manifest.tsv", separator="\t")
    assert (manifest["new_split"] == "dropped").arg_true().to_list() == list(range(40, 60))


@pytest.mark.parametrize("relation", [*KINDS, *TIES], ids=lambda relation: relation.name)
def test_a_relation_that_travels_to_a_worker_is_still_the_declared_one(relation):
    assert pickle.loads(pickle.dumps(relation)) is relation
