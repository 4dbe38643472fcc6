"""Links are graded, cleaned and flagged by what they tell about the label."""

import random
from functools import cache

import numpy as np
import polars as pl
import pytest
from helpers import check, clean_rows, mutate, random_dna, task_of
from planted import shuffled

import seqleak
from seqleak import run_audit, run_impact
from seqleak.harm import judgement
from seqleak.harm.repeats import FrequentWords
from seqleak.report.render.causes import causes

LENGTH, TEST, REAL = 120, 300, 90
LABELS = {
    "two classes": lambda rng, gc: int(gc + rng.gauss(0, 0.1) > 0.5),
    "five classes": lambda rng, gc: rng.randrange(5),
    "multi-label": lambda rng, gc: ";".join(["any", *(name for name in "abc" if rng.random() < 0.4)]),
    "regression": lambda rng, gc: round(gc + rng.gauss(0, 0.15), 4),
}


def with_gc(rng, gc, length=LENGTH):
    return "".join(rng.choices("ACGT", [1 - gc, gc, gc, 1 - gc], k=length))


def repeats_task(labels="two classes", real=0, test=TEST, flip=False):
    """Test first. A third of the items are copies of a GC-rich repeat; the first `real` have their own relative."""
    rng, rows = random.Random(1), []
    repeat = with_gc(rng, 0.6)
    for i in range(test + 600):
        sequence = mutate(rng, repeat, 9) if i % 3 == 0 and i % test > real else with_gc(rng, rng.uniform(0.3, 0.7))
        gc = (sequence.count("G") + sequence.count("C")) / LENGTH
        rows.append({"sequence": sequence, "label": LABELS[labels](rng, gc), "split": "test" if i < test else "train"})
    for own, source in zip(rows[:real], rows[test:], strict=False):
        own.update(sequence=mutate(rng, source["sequence"], 12), label=1 - source["label"] if flip else source["label"])
    return rows


@cache
def audited(*arguments, **options):
    return run_audit(task_of(repeats_task(*arguments, **options)), checks="overlap", n_boot=50)


def homology(report):
    return report["checks"]["overlap.homology"]["status"], report["checks"]["overlap.homology"]["evidence"]["judgement"]


@pytest.mark.parametrize("labels", LABELS)
@pytest.mark.slow
def test_repeats_are_harmless_and_drown_no_real_relative(labels):
    report, items = audited(labels)
    assert report["checks"]["overlap.homology"]["value"] > 0.3 and homology(report) == ("PASS", "harmless")
    assert report["verdict"]["grades"]["overlap"] == "PASS" and abs(report["overlap_worth"]["value"]) < 0.03
    assert items["leak"].sum() <= 3 and items["family"].value_counts()["count"].max() <= 5

    report, items = audited(labels, REAL)
    assert homology(report)[1] == "harmful" and report["verdict"]["causes"][0]["id"] == "relatives"
    worth = report["overlap_worth"]
    assert 0 < worth["ci"][0] < worth["value"] == report["verdict"]["causes"][0]["worth"]
    test = items.filter(split="test").sort("row")
    assert test["leak"][:REAL].sum() >= REAL - 2 and test["leak"][REAL:].sum() <= 3
    assert items["family"].value_counts()["count"].max() <= 5


def test_opposite_labels_are_worth_as_much():
    report, _ = audited("two classes", REAL, flip=True)
    assert homology(report)[1] == "harmful" and report["verdict"]["causes"][0]["id"] == "opposites"
    assert report["overlap_worth"]["value"] > 0.08


@pytest.mark.parametrize(("flip", "status"), [(False, "FAIL"), (True, "SKIP")])
def test_shuffles_that_keep_their_label_are_overlap(rng, flip, status):
    rows = clean_rows(rng, 200, 0, 100)
    for own, source in zip(rows[200:270], rows, strict=False):
        own.update(sequence=shuffled(rng, source["sequence"]), label=source["label"] ^ flip)
    report, _ = run_audit(task_of(rows), checks="overlap.twin,construction.shuffle")
    twin, grades = report["checks"]["overlap.twin"], report["verdict"]["grades"]
    assert (twin["status"], twin["value"]) == (status, None if flip else pytest.approx(0.7))
    assert (grades["overlap"], grades["construction"]) == (status, "FAIL" if flip else "PASS")


def test_agreement_by_gc_is_expected():
    plot = audited("two classes")[0]["agreement"]
    largest = int(np.argmax(plot["n"]))
    assert min(plot["observed"][largest], plot["expected"][largest]) > 0.6  # unrelated items agree half of the time


@pytest.mark.slow
def test_earlier_rules_and_tasks_without_labels_go_by_the_share():
    rows = repeats_task()
    report, items = run_audit(task_of(rows), checks="overlap.homology", rules="v2.0")
    assert report["checks"]["overlap.homology"]["status"] == "FAIL" and report["overlap_worth"] is None
    assert items["leak"].sum() > 90 and items["smooth_pred"].null_count() == len(items)
    report, _ = run_audit(task_of(pl.DataFrame(rows).drop("label")), checks="overlap.homology")
    assert homology(report) == ("FAIL", "unknown")


@pytest.mark.parametrize("hidden", [False, True])
def test_links_within_train_judge_a_small_or_unlabelled_test_set(hidden):
    rows = [row | {"label": None} if hidden and row["split"] == "test" else row for row in repeats_task(test=12)]
    assert homology(run_audit(task_of(rows), checks="overlap.homology")[0]) == ("PASS", "harmless")


@pytest.mark.parametrize(("recipe", "method"), [(judgement._Trial, "stays_open"), (FrequentWords, "surely_repeats")])
def test_searches_that_are_spared_would_change_nothing(rng, monkeypatch, recipe, method):
    rows = repeats_task()
    for own, source in zip(rows[1:13:3], rows[TEST + 1 :: 3], strict=False):
        own["sequence"] = mutate(rng, source["sequence"], 12)
    for row in rows[14::6]:  # pieces of the repeat: a search is spared only if distant links to it are harmless too
        row["sequence"] = mutate(rng, rows[3]["sequence"][:45], 2) + row["sequence"][45:]
    real, answers = getattr(recipe, method), []

    def outcome(spare):
        def answer(*arguments):
            answers.append(real(*arguments))
            return answers[-1] & spare

        monkeypatch.setattr(recipe, method, answer)
        report, items = run_audit(task_of(rows), checks="overlap", n_boot=10)
        return homology(report), items.select("leak", "family").rows()

    assert outcome(True) == outcome(False)
    assert any(np.any(answer) for answer in answers)


@pytest.mark.parametrize("splits", [["test"], ["train", "test"]])
def test_a_placeholder_label_clears_no_link(rng, splits):
    rows = clean_rows(rng, 200, 0, 100)
    for own, source in zip(rows[200:], rows, strict=False):
        own["sequence"] = mutate(rng, source["sequence"], len(source["sequence"]) // 8)
    rows = [row | {"label": 0} if row["split"] in splits else row for row in rows]
    report, items = run_audit(task_of(rows), checks="overlap.near,overlap.homology")
    assert homology(report) == ("FAIL", "unknown") and items["leak"].sum() > 90
    assert report["overlap_worth"] is None and report["verdict"]["causes"][0]["worth"] is None


@pytest.mark.slow
def test_links_to_unlabelled_items_have_no_worth():
    rows = [row | {"label": None} if row["split"] == "train" else row for row in repeats_task(real=REAL)]
    report, _ = run_audit(task_of(rows), checks="overlap.homology")
    assert report["verdict"]["causes"][0]["worth"] is None


@pytest.mark.slow
def test_copies_beside_harmless_links_are_not_called_harmless():
    rows = [row | {"split": row["split"].replace("test", "dev")} for row in repeats_task()]
    for own, source in zip(rows[1:150:3], rows[TEST + 1 :: 3], strict=False):
        own.update(sequence=source["sequence"], label=source["label"])
    dev = run_audit(task_of(rows), checks="overlap.dev")[0]["checks"]["overlap.dev"]
    assert dev["evidence"]["harmless"] > 50 and (dev["status"], dev["evidence"]["judgement"]) == ("FAIL", "unknown")


@pytest.mark.slow
def test_harm_raises_no_level_that_is_turned_off():
    task, thresholds = task_of(repeats_task(real=REAL)), {"overlap.homology": {"fail": None}}
    report, _ = run_audit(task, checks="overlap.homology", thresholds=thresholds, metric="auroc")
    finding = report["checks"]["overlap.homology"]
    assert homology(report) == ("WARN", "harmful") and finding["evidence"]["worth"] > 0.1
    assert f"adds {finding['evidence']['worth']:.2f} to a model's MCC" in finding["reason"]


def test_a_test_set_of_a_few_repeated_items_is_sampled(rng, monkeypatch):
    monkeypatch.setattr("seqleak.harm.evidence.MOST_OWNERS", 20)
    train = clean_rows(rng, 20, 0, 0)
    test = [row | {"split": "test"} for row in train[:2]] * 2000
    report, _ = run_audit(task_of(train + test), checks="overlap.near", n_boot=50)
    worth = report["overlap_worth"]
    assert worth["n"] == worth["n_linked"] == 40 and worth["smooth"] + worth["ci"][1] <= 1 + 1e-6


@pytest.mark.slow
def test_a_few_large_families_are_not_learnt_by_the_smooth_model(rng):
    founders, rows = [random_dna(rng, LENGTH) for _ in range(6)], clean_rows(rng, 600, 0, 150)
    for i, row in enumerate(rows):
        row["sequence"] = mutate(rng, founders[i % 6], 8)
    report, _ = run_audit(task_of(rows), checks="overlap")
    assert homology(report)[0] == "FAIL" and report["overlap_worth"]["value"] > 0.5


@pytest.mark.slow
def test_a_repeat_hides_no_relative_beside_it(rng):
    repeat, rows = random_dna(rng, 250), clean_rows(rng, 200, 0, 100, length=350)
    for row in rows:
        row.update(sequence=mutate(rng, repeat, 15) + row["sequence"] if rng.random() < 0.2 else row["sequence"])
        row["label"] = rng.randrange(2)
    for own, source in zip(rows[200:240], (row for row in rows if len(row["sequence"]) == 350), strict=False):
        core = mutate(rng, source["sequence"][100:220], 12)
        own.update(
            sequence=mutate(rng, repeat, 15) + random_dna(rng, 230) + core + random_dna(rng, 500), label=source["label"]
        )
    _, items = run_audit(task_of(rows), checks="overlap")
    assert items.filter(split="test").sort("row")["leak"][:40].sum() >= 38


@pytest.mark.slow
def test_row_order_changes_nothing(rng):
    rows, (report, items) = repeats_task(real=REAL), audited("two classes", REAL)
    reordered, other_items = run_audit(task_of(rng.sample(rows, len(rows))), checks="overlap", n_boot=50)
    assert reordered["overlap_worth"] == report["overlap_worth"] and reordered["agreement"] == report["agreement"]
    assert other_items["smooth_score"].sort().equals(items["smooth_score"].sort())


@pytest.mark.parametrize(("options", "left"), [({}, TEST - REAL), ({"strict": True}, 140), ({"rules": "v2.0"}, 140)])
def test_clean_leaves_harmless_links_alone(tmp_path, options, left):
    record = seqleak.clean(task_of(repeats_task(real=REAL)), tmp_path, reaudit=False, **options)
    assert record["counts"]["after"]["test"] == pytest.approx(left, abs=4)
    assert record["harmless"] is None if options else record["harmless"]["items"] == pytest.approx(70, abs=4)


@pytest.mark.slow
def test_split_spreads_a_harmless_repeat_and_keeps_relatives_together(tmp_path):
    rows = pl.DataFrame(repeats_task(real=150)).drop("split").with_row_index("id")
    record = seqleak.split(rows, tmp_path, k_folds=3, checks="overlap")
    fold = pl.concat(pl.read_parquet(path).with_columns(fold=n) for n, path in enumerate(tmp_path.glob("fold*"))).sort(
        "id"
    )
    assert (fold["fold"][:150] == fold["fold"][TEST : TEST + 150]).sum() >= 148
    assert record["counts"]["largest_group"] <= 5 and record["audit_after"]["verdict"]["grades"]["overlap"] == "PASS"


@pytest.mark.slow
def test_dev_is_judged_and_stands_in_for_a_missing_test_set():
    rows = [row | {"split": row["split"].replace("test", "dev")} for row in repeats_task(real=REAL)]
    report, items = run_audit(task_of(rows), checks="overlap")
    assert report["task"]["n"] == {"train": 600, "dev": TEST, "test": 0} and set(items["split"]) == {"train", "dev"}
    assert report["overlap_worth"] == audited("two classes", REAL)[0]["overlap_worth"] | {
        "ci": report["overlap_worth"]["ci"]
    }
    dev = report["checks"]["overlap.dev"]
    assert (dev["status"], dev["evidence"]["judgement"], dev["examples"][0]["split"]) == ("FAIL", "harmful", "dev")
    assert dev["value"] > 0.4 and dev["evidence"]["counting"] == pytest.approx(REAL / TEST, abs=0.02)
    model = run_impact((report, items), np.array([row["label"] for row in rows[:TEST]]), n_boot=0)["models"]["model"]
    assert (model["all"]["n"], model["all"]["value"]) == (TEST, 1) and model["leaked"]["n"] == pytest.approx(
        REAL, abs=4
    )


@pytest.mark.parametrize(("changed", "status"), [(0, "FAIL"), (12, "WARN")])
def test_dev_allows_more_relatives_than_copies(rng, changed, status):
    rows = clean_rows(rng, 200, 100, 20)
    for own, source in zip(rows[200:212], rows, strict=False):
        own["sequence"] = mutate(rng, source["sequence"], changed)
    assert check("overlap.dev", rows)["status"] == status


def dealt(rng, rows):
    return [row | {"split": rng.choice(["train", "train", "test"])} for row in rows]


@pytest.mark.parametrize(("by_domain", "status", "grouping"), [(True, "FAIL", "locus"), (False, "PASS", "cluster")])
def test_abutting_intervals(rng, tmp_path, by_domain, status, grouping):
    domains = [rng.randrange(2) for _ in range(200)]
    rows = [{"chrom": f"chr{i // 10}", "start": 100 * i, "end": 100 * i + 100} for i in range(2000)]
    rows = dealt(
        rng, [row | {"label": domains[i // 10] if by_domain else rng.randrange(2)} for i, row in enumerate(rows)]
    )
    report, items = run_audit(task_of(rows), checks="overlap")
    assert report["checks"]["overlap.neighbour"]["status"] == status
    assert (items["leak_reason"] == "neighbour").any() == by_domain
    assert (report["checks"]["overlap.lookup"]["value"] > 0.9) == by_domain
    record = seqleak.clean(task_of(rows), tmp_path, mode="resplit", reaudit=False)
    assert record["settings"]["group_by"] == grouping


@pytest.mark.parametrize(
    ("groups", "by_group", "status"), [(100, True, "FAIL"), (4, True, "FAIL"), (100, False, "WARN")]
)
def test_groups_in_two_splits(rng, groups, by_group, status):
    rows = [
        {"sequence": random_dna(rng, 60), "donor": f"d{i % groups}", "label": i % 2 if by_group else rng.randrange(2)}
        for i in range(600)
    ]
    task = task_of(dealt(rng, rows), group_col="donor", label_col="label")
    assert run_audit(task, checks="overlap.group")[0]["checks"]["overlap.group"]["status"] == status


@pytest.mark.parametrize("metric", ["acc", "mcc", "auroc"])
def test_easier_items_are_not_inflation(rng, metric):
    rows = clean_rows(rng, 800, 0, 600)
    for i, row in enumerate(rows):
        row["sequence"] = with_gc(rng, 0.5 + (0.15 if i < 200 else 0.03) * (2 * row["label"] - 1))
    for own, source in zip(rows[800:1000], rows, strict=False):
        own["sequence"] = source["sequence"]
    by_gc = [(row["sequence"].count("G") + row["sequence"].count("C")) / LENGTH + 1e-3 for row in rows[800:]]
    audit = run_audit(task_of(rows), checks="overlap.exact,overlap.near", homology="off")
    model = run_impact(audit, np.array(by_gc), metric=metric, n_boot=100)["models"]["model"]
    assert model["inflation"]["ci"][0] > 0.04 and abs(model["inflation_adjusted"]["value"]) < 0.025
    without = run_impact((audit[0], audit[1].drop("smooth_pred")), np.array(by_gc), metric=metric, n_boot=0)
    assert without["models"]["model"]["inflation_adjusted"] is None


@pytest.mark.parametrize("labels", ["five classes", "multi-label", "regression"])
def test_memory_is_inflation(labels):
    report, items = audited(labels, REAL)
    test = items.filter(split="test").sort("row")
    remembered = test.select(prediction=pl.when("leak").then("label").otherwise(pl.col("label").reverse()))
    model = run_impact((report, items), remembered, n_boot=100)["models"]["model"]
    assert model["inflation_adjusted"]["value"] > 0.05


@pytest.mark.parametrize("distortion", ["an outlier", "a long tail", "mostly zeros"])
def test_extreme_measurements_hide_no_leak(distortion):
    rows = repeats_task("regression", REAL)
    for row in rows:
        if distortion == "a long tail":
            row["label"] = 10 ** (6 * row["label"])
        elif distortion == "mostly zeros":
            row["label"] = max(row["label"] - 0.68, 0)
    rows[-1]["label"] = -999
    report, _ = run_audit(task_of(rows), checks="overlap.homology", n_boot=20)
    found = report["checks"]["overlap.homology"]
    assert found["status"] == "FAIL" and found["evidence"]["counting"] >= 0.29 and 0.1 < found["evidence"]["worth"] < 1


def test_a_dozen_links_that_are_all_of_a_rare_class_warn(rng):
    rows = [row | {"label": int(number < 20)} for number, row in enumerate(clean_rows(rng, 600, 0, 400))]
    for own, source in zip(rows[-12:], rows, strict=False):
        own.update(sequence=mutate(rng, source["sequence"], len(source["sequence"]) // 10), label=1)
    report, _ = run_audit(task_of(rows), checks="overlap.homology", n_boot=20)
    evidence = report["checks"]["overlap.homology"]["evidence"]
    assert homology(report) == ("WARN", "unknown") and evidence["worth"] > 0.9
    assert all(abs(stratum["correlation"]) <= 1 for stratum in evidence["strata"])


def test_a_cause_leads_with_the_links_that_carry_its_worth(rng):
    rows = clean_rows(rng, 300, 0, 200, length=200)
    for number, (own, source) in enumerate(zip(rows[-120:], rows, strict=False)):
        own.update(sequence=mutate(rng, source["sequence"], 24 * (number >= 22)), label=source["label"])
    report, _ = run_audit(task_of(rows), checks="overlap.exact,overlap.homology", n_boot=20)
    leading = [(check.id, check.status) for check in causes(report)[0].checks]
    assert leading == [("overlap.homology", "FAIL"), ("overlap.exact", "FAIL")]


def test_a_first_split_does_not_clear_links_that_its_audit_could_not(rng, tmp_path):
    """Only the few lineages that are no near copies of the others give evidence on windows."""
    construct = random_dna(rng, 300)
    lineages = [mutate(rng, construct, 4 if number < 48 else 12) for number in range(60)]
    rows = [{"sequence": mutate(rng, one, 1), "label": i % 2} for i, one in enumerate(lineages) for _ in range(4)]
    with pytest.raises(seqleak.SplitRefused, match="--min-edits"):
        seqleak.split(pl.DataFrame(rows), tmp_path, reaudit=False)


@pytest.mark.parametrize(("agreeing", "grouping"), [(50, "cluster"), (55, "locus")])
def test_a_first_split_keeps_together_neighbours_that_lean_towards_agreeing(tmp_path, agreeing, grouping):
    rows = [
        {
            "chrom": "1",
            "start": start,
            "end": start + 100,
            "label": (locus + second * (locus // 2 % 100 >= agreeing)) % 2,
        }
        for locus in range(1000)
        for second in (0, 1)
        for start in [locus * 50_000 + second * 2000]
    ]
    record = seqleak.split(pl.DataFrame(rows), tmp_path, reaudit=False)
    assert record["settings"]["group_by"] == grouping
