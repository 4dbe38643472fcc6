"""No link crosses what is written, and nothing is dropped without one."""

import itertools
import json
from collections import Counter, defaultdict

import polars as pl
import pytest
from helpers import DATA, clean_rows, mutate, needs_data, other_strand, random_dna, task_of

import seqleak
from seqleak.cleaning import bridges, relations, resplitting
from seqleak.core.errors import RunError, SplitRefused
from seqleak.engine import components, database, engine, tables
from seqleak.inputs import load_reference

ORDER = {"train": 0, "dev": 1, "test": 2}


def cleaned(task, folder, command=seqleak.clean, **options):
    """clean.json, and the manifest's rows."""
    record = command(task_of(task) if isinstance(task, list) else task, folder, **{"reaudit": False, **options})
    return record, pl.read_csv(folder / "manifest.tsv", separator="\t", infer_schema=False).to_dicts()


def with_families(rng):
    """Rows with a `family`: unrelated items, copies, shifted windows, fragments, relatives and one large family."""
    changes = [
        str,
        other_strand,
        lambda sequence: mutate(rng, sequence, 2),
        lambda sequence: sequence[70:] + random_dna(rng, 70),
        lambda sequence: sequence[30:100],
        lambda sequence: mutate(rng, sequence, 14),
    ]
    rows = []
    for family in range(260):
        members = [random_dna(rng, 160)]
        for _ in range(rng.choice([0, 0, 0, 1, 2, 4])):
            members.append(rng.choice(changes)(members[0]))
        members += [mutate(rng, members[0], 1) for _ in range(100 * (family == 0))]
        for sequence in members:
            split = "train" if family == 0 and rng.random() < 0.8 else rng.choices(list(ORDER), [6, 1, 3])[0]
            rows.append(
                {"id": f"i{len(rows)}", "sequence": sequence, "label": family % 3, "split": split, "family": family}
            )
    return rng.sample(rows, len(rows))


def kmers(sequence):
    return {min(sequence[i : i + 21], other_strand(sequence[i : i + 21])) for i in range(len(sequence) - 20)}


def plain_links(rows):
    """(later, earlier) for every pair in which the later item shares a third of its k-mers."""
    sets, families = [kmers(row["sequence"]) for row in rows], defaultdict(list)
    for number, row in enumerate(rows):
        families[row["family"]].append(number)
    pairs = (pair for members in families.values() for pair in itertools.permutations(members, 2))
    return [(one, other) for one, other in pairs if 3 * len(sets[one] & sets[other]) >= len(sets[one])]


def assert_parted(rows, manifest):
    for one, other in plain_links(rows):
        later, earlier = manifest[one]["new_split"], manifest[other]["new_split"]
        assert "dropped" in (later, earlier) or ORDER.get(later, later != earlier) <= ORDER.get(earlier, 0)
    kept = {(entry["group"], entry["new_split"]) for entry in manifest if entry["new_split"] != "dropped"}
    assert len(kept) == len({group for group, _ in kept})


def overlaps(record):
    statuses = record["audit_after"]["statuses"]
    return {
        name: statuses[f"overlap.{name}"][1] for name in ("exact", "near", "windows", "contained", "homology", "dev")
    }


@pytest.mark.parametrize("options", [{}, {"drop_from": "train"}, {"mode": "resplit"}], ids=str)
@pytest.mark.slow
def test_no_link_crosses_and_only_linked_items_are_dropped(tmp_path, rng, options):
    rows = with_families(rng)
    record, manifest = cleaned(rows, tmp_path, reaudit=True, checks="overlap", max_df=8, **options)
    assert_parted(rows, manifest)
    assert not any(overlaps(record).values())
    family = {row["id"]: row["family"] for row in rows}
    dropped = [entry for entry in manifest if entry["new_split"] == "dropped"]
    assert all(family[entry["item_id"]] == family[entry["linked_item"]] for entry in dropped)
    spared = {"test"} if "drop_from" in options else set(ORDER) if "mode" in options else {"train"}
    assert {entry["orig_split"] for entry in dropped} == set(ORDER) - spared
    assert "mode" in options or all(entry["new_split"] in (entry["orig_split"], "dropped") for entry in manifest)


@pytest.mark.parametrize("options", [{"fractions": (0.6, 0.1, 0.3)}, {"k_folds": 3}], ids=str)
@pytest.mark.slow
def test_links_that_the_first_search_missed_are_found_in_the_result(tmp_path, rng, monkeypatch, options):
    search = relations.spanning_links

    def every_other(workspace, *arguments, **how):
        found = search(workspace, *arguments, **how)
        return [(kind, workspace.engine.write(links.read().gather_every(2))) for kind, links in found]

    monkeypatch.setattr(relations, "spanning_links", every_other)
    monkeypatch.setattr(resplitting, "FEW_CHANGED", 1)  # so that later rounds of folds search only what has changed
    rows = with_families(rng)
    record, manifest = cleaned(rows, tmp_path, seqleak.split, homology="off", **options)
    assert_parted(rows, manifest)
    sizes = list(record["counts"]["after"].values())
    assert [size / len(rows) for size in sizes] == pytest.approx([*options.get("fractions", [1 / 3] * 3), 0], abs=0.02)


def test_every_fold_is_searched_whole_as_it_is_written(tmp_path, rng, monkeypatch):
    between, found_nothing = relations.Relations.between, []

    def recording(self, part_of, comparison):
        if not (links := between(self, part_of, comparison)):
            found_nothing.append((comparison.later, [f"fold{part}" for part in part_of.read()["part"]]))
        return links

    monkeypatch.setattr(relations.Relations, "between", recording)
    monkeypatch.setattr(relations, "spanning_links", lambda *arguments, **how: [])  # so that items must move
    rows = clean_rows(rng, length=40)
    for number in range(8):
        rows[number]["sequence"] = rows[100 + number]["sequence"]
    record, manifest = cleaned(rows, tmp_path, seqleak.split, k_folds=3, links="exact", reaudit=False)
    assert record["relations"]["exact"]
    written = [entry["new_split"] for entry in manifest]
    assert {fold for fold, parts in found_nothing if parts == written} == {0, 1, 2}


@pytest.mark.slow
def test_a_split_that_will_be_refused_is_not_searched_again(tmp_path, rng, monkeypatch):
    monkeypatch.setattr(resplitting, "_crossing_links", lambda *_: pytest.fail("The result was searched."))
    ancestor = random_dna(rng, 200)
    rows = [{**row, "sequence": ancestor} for row in clean_rows(rng, 90, 0, 0)] + clean_rows(rng, 5, 0, 5, 200)
    with pytest.raises(SplitRefused, match="largest group has 90"):
        cleaned(rows, tmp_path, seqleak.split, k_folds=5, homology="off")


@pytest.mark.parametrize("mode", ["filter", "resplit"])
@pytest.mark.slow
def test_row_order_and_threads_change_nothing(tmp_path, rng, mode):
    rows = with_families(rng)
    results = [
        {
            entry.pop("item_id"): {**entry, "row": 0}
            for entry in cleaned(order, tmp_path, mode=mode, threads=threads, homology="off")[1]
        }
        for order, threads in ((rows, 1), (rows[::-1], 3))
    ]
    assert results[0] == results[1]


@pytest.mark.parametrize("options", [{}, {"mode": "resplit", "drop_bridges": True}], ids=str)
@pytest.mark.slow
def test_the_size_of_slices_changes_nothing(tmp_path, rng, monkeypatch, options):
    rows = intervals(rng, 100)
    rows = rows[:500] + [{**row, "chrom": f"c{i // 3}"} for i, row in enumerate(rows[500:600])]
    whole = cleaned(rows, tmp_path, group_by="cluster", force=True, **options)
    monkeypatch.setattr(tables, "SLICE_ROWS", 97)
    monkeypatch.setattr(engine, "BUCKET_ROWS", 250)
    monkeypatch.setattr(database, "PART_ROWS", 170)
    monkeypatch.setattr(components, "EDGES_IN_MEMORY", 200)
    sliced = cleaned(rows, tmp_path, group_by="cluster", force=True, **options)
    assert whole[0]["counts"]["after"]["dropped"]
    assert (sliced[0]["counts"], sliced[1]) == (whole[0]["counts"], whole[1])


def test_filter_spares_an_item_whose_only_link_is_to_a_dropped_one(tmp_path, rng):
    rows, region = clean_rows(rng), random_dna(rng, 300)
    for number, start in ((0, 0), (300, 60), (350, 120)):
        rows[number]["sequence"] = region[start : start + 120]
    _, manifest = cleaned(rows, tmp_path, homology="off")
    assert [(e["item_id"], e["reason"], e["linked_item"]) for e in manifest if e["reason"] != "kept"] == [
        ("300", "window", "0")
    ]


@pytest.mark.slow
def test_links_that_only_show_once_items_are_gone_are_dropped_too(tmp_path, rng):
    rows, shared = clean_rows(rng), random_dna(rng, 50)
    for number in [*range(20), 499]:  # too few for an adapter, until the relatives below join them
        rows[number]["sequence"] = shared + random_dna(rng, 70)
    for number in range(10):
        rows[350 + number]["sequence"] = rows[number]["sequence"][:115] + "NACGT"
    options = {"homology": "off", "checks": "overlap.windows"}
    assert not seqleak.run_audit(task_of(rows), **options)[1]["leak"][499]
    record, manifest = cleaned(rows, tmp_path, reaudit=True, **options)
    assert manifest[499]["reason"] == "window"
    assert record["audit_after"]["statuses"]["overlap.windows"] == ["PASS", 0]


@pytest.mark.slow
def test_links_and_thresholds_choose_what_is_dropped(tmp_path, rng):
    rows = clean_rows(rng, length=200)
    rows[350]["sequence"] = rows[0]["sequence"]
    rows[351]["sequence"] = rows[1]["sequence"][:140] + random_dna(rng, 60)
    rows[352]["sequence"] = rows[2]["sequence"][:80] + random_dna(rng, 120)
    for options, reasons in [
        ({"links": "exact"}, ["exact", "kept", "kept"]),
        ({"links": "exact,near", "near_threshold": 0.25}, ["exact", "near", "near"]),
        ({"links": "exact,near,overlap"}, ["exact", "near", "window"]),
        ({"links": "exact,window"}, ["exact", "window", "window"]),
        ({"links": "exact,near,overlap", "overlap_threshold": 0.45}, ["exact", "near", "kept"]),
    ]:
        assert [entry["reason"] for entry in cleaned(rows, tmp_path, **options)[1][350:353]] == reasons


def intervals(rng, step):
    splits = rng.choices(list(ORDER), [6, 1, 3], k=3000)
    return [
        {"chrom": "chr1", "start": step * i, "end": step * i + 200, "label": rng.randrange(2), "split": split}
        for i, split in enumerate(splits)
    ]


def test_every_name_of_a_chromosome_ties_its_items(tmp_path, rng):
    rows = intervals(rng, 1000)[:40]
    for number, row in enumerate(rows):
        row.update(chrom=f"c{number}", split="train" if number < 30 else "test")
    rows[0]["chrom"], rows[39]["chrom"] = "chrM", "MT"
    assert cleaned(rows, tmp_path, group_by="chromosome")[0]["counts"]["reasons"] == {"kept": 39, "chromosome": 1}


@pytest.mark.slow
def test_filter_keeps_loci_and_groups_whole(tmp_path, rng):
    rows = [{**row, "donor": f"d{i}"} for i, row in enumerate(intervals(rng, 100_000))]
    train, test = ([row for row in rows if row["split"] == split] for split in ("train", "test"))
    test[0].update(start=train[0]["start"] + 5000, end=train[0]["end"] + 5000)
    test[1].update(start=train[1]["start"] + 100, end=train[1]["end"] + 100, chrom="1")
    test[2]["donor"] = train[2]["donor"]
    test[3]["donor"] = train[3]["donor"] = None
    for options in ({}, {"drop_from": "train"}):
        record, _ = cleaned(task_of(rows, group_col="donor"), tmp_path, **options)
        assert record["counts"]["reasons"] == {"kept": 2997, "coords": 1, "locus": 1, "group": 1}


@pytest.mark.parametrize("options", [{"fractions": (0.6, 0.1, 0.3)}, {"k_folds": 4}], ids=str)
@pytest.mark.slow
def test_a_giant_locus_is_cut_into_blocks_with_gaps(tmp_path, rng, options):
    rows = intervals(rng, 100)
    record, manifest = cleaned(rows, tmp_path, seqleak.split, drop_bridges=True, locus_gap=500, **options)
    kept = [(row, entry["new_split"]) for row, entry in zip(rows, manifest, strict=True) if entry["reason"] != "bridge"]
    gaps = [after["start"] - row["end"] for (row, one), (after, other) in itertools.pairwise(kept) if one != other]
    assert min(gaps) >= 500
    assert len(gaps) < 40
    assert record["counts"]["after"]["dropped"] == len(rows) - len(kept) <= 7 * len(gaps)


def test_a_cut_that_would_pass_the_memory_limit_is_refused(tmp_path, rng, monkeypatch):
    monkeypatch.setattr(bridges, "_LINK_BYTES", 10**6)
    with pytest.raises(RunError, match=r"--drop-bridges would have to hold .* Raise --memory-limit"):
        cleaned(intervals(rng, 100), tmp_path / "out", seqleak.split, drop_bridges=True, memory_limit="700MB")
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_a_dense_family_is_not_cut_for_nothing(tmp_path, rng):
    rows = clean_rows(rng, 150, 0, 100)
    for row in rng.sample(rows, 165):
        row["sequence"] = mutate(rng, rows[0]["sequence"], 1)
    record, _ = cleaned(rows, tmp_path, mode="resplit", drop_bridges=True, links="near")
    assert record["counts"]["after"]["dropped"] == 0
    assert "off by up to" in record["warnings"][0]


@pytest.mark.slow
def test_bridges_are_not_dropped_where_no_cut_is_needed(tmp_path, rng):
    record, _ = cleaned(with_families(rng), tmp_path, mode="resplit", drop_bridges=True, homology="off")
    assert record["counts"]["after"]["dropped"] == 0


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {350}),
        ({"links": "exact"}, set()),
        ({"drop_reference": True}, {1, 350, 351}),
        ({"drop_reference": True, "drop_from": "train"}, {1}),
        ({"drop_reference": True, "mode": "resplit"}, {1, 351}),
    ],
    ids=str,
)
def test_copies_of_a_reference(tmp_path, rng, options, expected):
    rows = clean_rows(rng)
    copied = {"train": (0, 350), "test": (1, 351)}
    other = [{"sequence": rows[i]["sequence"], "split": split} for split, some in copied.items() for i in some]
    references = [load_reference("other", pl.DataFrame(other))]
    _, manifest = cleaned(rows, tmp_path, references=references, homology="off", **options)
    assert {int(entry["item_id"]) for entry in manifest if entry["reason"] == "reference"} == expected


def test_resplit_keeps_a_reference_s_training_data_out_of_test(tmp_path, rng):
    rows = clean_rows(rng)
    references = [load_reference("other", pl.DataFrame(rows[250:]).drop("split"))]
    record, manifest = cleaned(rows, tmp_path, mode="resplit", references=references, homology="off")
    assert "test" not in {entry["new_split"] for entry in manifest[250:]}
    assert list(record["counts"]["after"].values()) == pytest.approx([300, 50, 150, 0], abs=3)


@pytest.mark.parametrize("kind", ["regression", "multilabel", "none"])
def test_other_kinds_of_label_are_stratified(tmp_path, rng, kind):
    labels = {"regression": lambda i: i / 7, "multilabel": lambda i: "a;b" if i < 100 else "b" if i < 700 else "b;c"}
    rows = [
        {"sequence": random_dna(rng, 40)} | ({"label": labels[kind](i)} if kind in labels else {}) for i in range(1000)
    ]
    record, manifest = cleaned(pl.DataFrame(rows), tmp_path, seqleak.split, links="exact")
    for some in (manifest[:100], manifest[700:]) if kind in labels else (manifest,):
        assert Counter(entry["new_split"] for entry in some)["test"] == pytest.approx(len(some) / 10, abs=1)
    assert {entry["orig_split"] for entry in manifest} == {None}
    assert record["counts"]["labels_after"]["test"] == ({"a": 10, "b": 100, "c": 30} if kind == "multilabel" else {})
    assert record == json.loads((tmp_path / "clean.json").read_text())


@needs_data
@pytest.mark.slow
def test_a_real_task_comes_out_clean(tmp_path):
    record = seqleak.clean(
        DATA / "gue/prom/prom_300_tata", tmp_path, mode="resplit", checks="overlap", homology="off", strict=True
    )
    assert not any(overlaps(record).values())
    assert list(record["counts"]["after"].values()) == pytest.approx([4904, 613, 613, 0], abs=30)
