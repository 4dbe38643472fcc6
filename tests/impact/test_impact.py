import json

import numpy as np
import polars as pl
import pytest
from helpers import clean_rows, run_cli
from pytest import approx
from sklearn import metrics

from seqleak import InputError, run_impact

N = 240


def audited(labels, leaked, kind="classification", ids=None, **columns):
    """A report and its items, as far as the impact reads them. Leaked items are exact or near copies in turn."""
    labels = pl.Series(labels).cast(pl.String)
    names = sorted({name for label in labels.drop_nulls() for name in label.split(";") if name})
    task = {"name": "t", "n": {"test": len(labels)}, "task_type": kind, "has_ids": ids is not None, "metric": "auto"}
    task["classes"] = [] if kind == "regression" else names
    checks = {f"overlap.{name}": {"status": "PASS"} for name in ("exact", "near", "windows", "homology")}
    reasons = [("exact", "near")[i % 2] if leak else None for i, leak in enumerate(leaked)]
    items = pl.DataFrame(
        {
            "item_id": [str(1000 + i) for i in range(len(labels))] if ids is None else ids,
            "row": range(len(labels)),
            "label": labels,
            "leak": leaked,
            "leak_reason": pl.Series(reasons, dtype=pl.String),
            "containment": [{"exact": 1.0, "near": 0.6, None: 0.0}[reason] for reason in reasons],
        }
    ).with_columns(split=pl.lit("test"), collinear=0.0, identity=pl.lit(None, pl.Float64), homolog=False)
    return {"task": task, "checks": checks}, items.with_columns(**columns)


def model(report, predictions, **options):
    return run_impact(report, predictions, **{"n_boot": 50, **options})["models"]["model"]


@pytest.fixture
def generator(rng):
    return np.random.default_rng(rng.getrandbits(32))


def sklearn_score(metric, truth, chances, weights=None):
    if metric == "auroc":
        scores = chances[:, 1] if chances.shape[1] == 2 else chances
        return metrics.roc_auc_score(truth, scores, multi_class="ovr", sample_weight=weights)
    if metric == "f1":
        return metrics.f1_score(truth, chances.argmax(1), average="macro", sample_weight=weights)
    function = {"mcc": metrics.matthews_corrcoef, "acc": metrics.accuracy_score}[metric]
    return function(truth, chances.argmax(1), sample_weight=weights)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("metric", ["mcc", "acc", "f1", "auroc"])
def test_scores_equal_scikit_learn(generator, metric, classes):
    truth = generator.integers(0, classes, N)
    leaked = generator.random(N) < np.where(truth == 1, 0.6, 0.3)
    chances = generator.integers(1, 6, (N, classes)) + np.eye(classes)[truth] * (1 + 2 * leaked[:, None])  # with ties
    chances /= chances.sum(1, keepdims=True)
    report = audited(truth, leaked)
    found = model(report, chances, metric=metric)

    def score(mask, weights=None):
        return sklearn_score(metric, truth[mask], chances[mask], weights)

    whole, near = score(slice(None)), leaked & (np.arange(N) % 2 == 1)
    weights = (np.bincount(truth) / np.bincount(truth[~leaked]))[truth[~leaked]]
    expected = [whole, score(leaked), score(~leaked), whole - score(~leaked), whole - score(~leaked, weights)]
    assert [found[key]["value"] for key in ("all", "leaked", "clean", "inflation", "inflation_balanced")] == approx(
        expected
    )
    assert [found["by_reason"]["near"]["value"], found["bands"][2]["value"]] == approx([score(near)] * 2)
    assert [band["n"] for band in found["bands"]] == [(~leaked).sum(), 0, near.sum(), 0, (leaked & ~near).sum()]

    order = generator.permutation(N)
    shuffled = report[0], report[1][order].with_columns(row=np.arange(N))
    assert model(shuffled, chances[order], metric=metric) == found


def test_regression_and_multilabel(generator):
    leaked = np.arange(N) < 80
    values = 1e6 + generator.normal(size=N)
    predicted = values + generator.normal(size=N) * ~leaked
    found = model(audited(values, leaked, "regression"), predicted)
    assert [found["leaked"]["value"], found["clean"]["value"]] == approx(
        [1, np.corrcoef(values[80:], predicted[80:])[0, 1]]
    )
    assert found["inflation_balanced"]["value"] is None
    assert model(audited(values, leaked, "regression"), np.full(N, 0.1))["all"]["value"] is None

    truth = generator.random((N, 3)) < 0.4
    chances = (generator.random((N, 3)) + 0.4 * truth) / 1.4
    truth_lists, lists = ([";".join(np.array(list("abc"))[row]) for row in table] for table in (truth, chances > 0.5))
    report = audited(truth_lists, leaked, "multilabel")
    assert model(report, chances, metric="auroc")["all"]["value"] == approx(metrics.roc_auc_score(truth, chances))
    mcc = np.mean([metrics.matthews_corrcoef(*pair) for pair in zip(truth.T, chances.T > 0.5, strict=True)])
    assert [model(report, given)["all"]["value"] for given in (chances, lists)] == approx([mcc, mcc])


@pytest.mark.slow
def test_paired_interval_covers_zero_for_a_model_that_ignores_leaks(generator):
    truth, leaked = np.arange(N) % 2, np.arange(N) < 80
    guesses = {str(i): truth ^ (generator.random(N) < 0.3) for i in range(200)}
    intervals = [
        m["inflation"]["ci"] for m in run_impact(audited(truth, leaked), guesses, n_boot=300)["models"].values()
    ]
    assert 180 <= sum(low <= 0 <= high for low, high in intervals) <= 198


def test_class_shares_alone_are_no_balanced_inflation():
    truth = np.arange(N) % 2
    found = model(audited(truth, (truth == 1) & (np.arange(N) < 160)), np.ones(N, int), metric="acc")
    assert found["inflation"]["value"] == approx(0.25) and found["inflation"]["ci"][0] > 0
    assert found["inflation_balanced"]["value"] == approx(0)


def test_undefined_scores_are_null():
    truth = np.arange(N) % 2
    one_class = model(audited(truth, truth == 1), truth)
    assert [one_class[key]["value"] for key in ("leaked", "clean", "inflation", "inflation_balanced")] == [None] * 4
    no_leaks = model(audited(truth, truth < 0), truth ^ (np.arange(N) < 30))
    assert no_leaks["leaked"] == {"value": None, "ci": None, "n": 0} and no_leaks["inflation"]["ci"] == [0, 0]
    assert model(audited(truth, truth >= 0), truth, n_boot=0)["leaked"] == {"value": 1, "ci": None, "n": N}


def test_homologs_are_banded_by_identity():
    report = audited([0, 1] * 5, [False] * 10, identity=pl.lit(0.85), homolog=pl.col("row") < 4)
    bands = model(report, [0, 1] * 5)["bands"]
    assert [band["n"] for band in bands] == [6, 0, 0, 4, 0]
    assert (bands[3]["value"], bands[3]["ci"]) == (1, None)  # too few for an interval


def test_unsearched_items_are_neither_leaked_nor_clean():
    labels, leaked = [0, 1] * 30, [True] * 20 + [False] * 20 + [None] * 20
    document = run_impact(audited(labels, leaked), labels[:40] + [1, 0] * 10, metric="acc", n_boot=10)
    scores = document["models"]["model"]
    assert [(scores[part]["n"], scores[part]["value"]) for part in ("leaked", "clean")] == [(20, 1), (20, 1)]
    assert scores["all"]["n"] == 60 and sum(band["n"] for band in scores["bands"]) == 40
    assert any("20 of the 60" in note for note in document["notes"])


def test_unlabelled_items_are_left_out():
    document = run_impact(audited(["0", "1", None, "1"], [False] * 4), [0, 1, 0, 0], metric="acc")
    assert document["models"]["model"]["all"]["value"] == approx(2 / 3) and "no label" in document["notes"][0]


TRUTH, CHANCE = [1, 0, 1, 0, 0, 1], np.array([0.9, 0.2, 0.4, 0.1, 0.3, 0.8])
CALLS, IDS = [1, 0, 0, 0, 0, 1], ["007", "7", "a b", "=x", "NA", "é"]
LOGIT = np.log(CHANCE / (1 - CHANCE))


@pytest.mark.parametrize(
    "given",
    [
        np.array(CALLS, np.float32),
        np.array(CALLS, bool)[:, None],
        np.array(CALLS).astype("S"),
        CHANCE.astype(">f4"),
        LOGIT,
        np.column_stack([np.where(CALLS, -np.inf, -0.5), np.where(CALLS, -0.5, -np.inf)]),
        np.column_stack([1 - CHANCE, CHANCE]),
        np.column_stack([CHANCE * 9, CHANCE * 9 + LOGIT]),
        {"id": IDS[::-1], "label": CALLS[::-1]},
        {"ID": IDS[::-1], "y_true": TRUTH[::-1], "Prediction": [f"{call}.0" for call in CALLS[::-1]]},
        {"": range(6), "my_model": CHANCE},
        {"pred": [bool(call) for call in CALLS]},
        {"prob_1": CHANCE, "prob_0": 1 - CHANCE},
        {"p0": 1 - CHANCE},
        {"label": TRUTH, "score": LOGIT},
        {"first": 1 - CHANCE, "second": CHANCE},
        "1\n0\n0\n0\n0\n1\n",
        "0.9\r\n0.2\r\n0.4\r\n0.1\r\n0.3\r\n0.8",
        "\ufeffid;score\n007;0,9\n7;0,2\na b;0,4\n=x;0,1\nNA;0,3\né;0,8\n",
        "é\t1\n007\t1\n7\t0\na b\t0\n=x\t0\nNA\t0\n",
        "".join(f"{1 - p:.18e} {p:.18e}\n" for p in CHANCE),
        "".join(f"{1 - p:.2f},{p:.2f}\n" for p in CHANCE),
        ",0\n0,1\n1,0\n2,0\n3,0\n4,0\n5,1\n",
        "true\nfalse\nfalse\nfalse\nfalse\ntrue\n",
        {"accession": IDS[::-1], "out": CALLS[::-1]},
    ],
)
def test_predictions_as_people_save_them(tmp_path, given):
    path = tmp_path / ("p[1].npy" if isinstance(given, np.ndarray) else "p[1].csv")
    if isinstance(given, np.ndarray):
        np.save(path, given)
    else:
        path.write_bytes((given if isinstance(given, str) else pl.DataFrame(given).write_csv()).encode())
    assert model(audited(TRUTH, [False] * 6, ids=IDS), path, metric="acc")["all"]["value"] == approx(5 / 6)


@pytest.mark.parametrize(
    ("names", "positive"),
    [
        (("-", "+"), None),
        (("non_enhancer", "enhancer"), None),
        (("neg", "pos"), None),
        (("2", "10"), None),
        (("b", "a"), "A"),
    ],
)
def test_a_score_stands_for_the_positive_class(names, positive):
    report = audited([names[label] for label in TRUTH], [False] * 6)
    assert model(report, CHANCE, metric="auroc", positive=positive)["all"]["value"] == 1
    assert model(report, CHANCE, metric="acc", positive=positive)["all"]["value"] == approx(5 / 6)


@pytest.mark.parametrize("names", [("neg", "pos"), ("NA", "1"), ("-", "+")])
def test_a_bare_list_of_class_names(tmp_path, names):
    for calls in (CALLS, [1, 0, 0, 0, 0, 0]):  # a first line unlike all others looks like a header
        (tmp_path / "p.txt").write_text("".join(f"{names[call]}\n" for call in calls))
        found = model(audited([names[label] for label in TRUTH], [False] * 6), tmp_path / "p.txt", metric="acc")
        assert found["all"]["value"] == approx(np.mean(np.equal(calls, TRUTH)))


def test_a_column_of_lists_holds_the_classes(tmp_path):
    pl.DataFrame({"id": IDS, "logits": [[-logit, logit] for logit in LOGIT]}).write_ndjson(tmp_path / "p.jsonl")
    assert model(audited(TRUTH, [False] * 6, ids=IDS), tmp_path / "p.jsonl", metric="auroc")["all"]["value"] == 1


def test_labels_and_scores_each_serve_their_metric():
    report, table = audited(TRUTH, [False] * 6), pl.DataFrame({"prediction": [1] * 6, "score": CHANCE})
    assert [model(report, table, metric=metric)["all"]["value"] for metric in ("acc", "auroc")] == [0.5, 1]


@pytest.mark.parametrize("ids", [None, list("aabbcc")])
def test_test_order_holds_without_unique_ids_on_both_sides(ids):
    found = model(audited(TRUTH, [False] * 6, ids=ids), pl.DataFrame({"id": IDS, "pred": TRUTH}))
    assert found["all"]["value"] == 1 and "test order" in found["notes"][0]


@pytest.mark.parametrize(
    ("given", "options", "words"),
    [
        (CALLS[:5], {}, "5 predictions, but the test set has 6"),
        ([1, 0, 2, 0, 0, 1], {}, "label '2' is not a class"),
        (["cat"] * 6, {}, "label 'cat' is not a class.*--classes"),
        ([0.5, 0.1, np.nan, 0.2, 0.3, 0.4], {}, "no finite number, such as 'NaN'|'nan'"),
        (np.ones((6, 3)), {}, "its 3 columns.* each of the 2 classes"),
        (np.column_stack([TRUTH, CALLS]), {}, "unclear which"),
        ({"0": [0, *CALLS]}, {}, "7 predictions.*header"),
        (np.ones((6, 2, 2)), {}, "shape"),
        (CHANCE * 100 + 0.5, {}, "--metric auroc"),
        ({"pred": [1, 0, None, 0, 0, 1]}, {}, "no prediction for 1 of"),
        ({"id": [*IDS[:5], "zz"], "pred": CALLS}, {}, "such as 'é'.*such as 'zz'"),
        ({"label": TRUTH[::-1], "pred": CALLS}, {}, "differs from the test labels"),
        ({"a": CALLS, "b": CALLS, "c": CALLS}, {}, "unclear which"),
        (CALLS, {"metric": "pearson"}, "does not suit"),
        (CHANCE, {"positive": "cat"}, "--positive"),
        ("absent.npy", {}, "absent.npy"),
        ("absent.csv", {}, "absent.csv"),
    ],
)
def test_predictions_that_do_not_fit_are_refused(given, options, words):
    with pytest.raises(InputError, match=words):
        model(
            audited(TRUTH, [False] * 6, ids=IDS), pl.DataFrame(given) if isinstance(given, dict) else given, **options
        )


def test_other_refusals(tmp_path):
    with pytest.raises(InputError, match="Say with --positive"):
        model(audited(["ab"[label] for label in TRUTH], [False] * 6), CHANCE)
    np.save(tmp_path / "objects.npy", np.array([{}] * 6))
    report, items = audited(TRUTH, [False] * 6)
    with pytest.raises(InputError, match="not one array of numbers or strings"):
        model((report, items), tmp_path / "objects.npy")
    with pytest.raises(InputError, match="did not compare"):
        model(({**report, "checks": {}}, items), CALLS)
    with pytest.raises(InputError, match="another report"):
        model((report, items.head(5)), CALLS)


def test_a_memoriser_is_inflated_and_loses_its_rank(rng, tmp_path):
    rows = clean_rows(rng, 400, 0, 400)
    for i in range(200):
        rows[400 + i].update(sequence=rows[i]["sequence"])
    pl.DataFrame(rows).write_csv(tmp_path / "task.csv")
    seen = {row["sequence"]: row["label"] for row in rows[:400]}
    np.save(tmp_path / "memoriser.npy", [seen.get(row["sequence"], 0) for row in rows[400:]])
    np.save(tmp_path / "honest.npy", [row["label"] ^ (i % 20 < 6) for i, row in enumerate(rows[400:])])
    run_cli("audit", "task.csv", "--out", "r.json", cwd=tmp_path)
    arguments = ["impact", "r.json", "--predictions", "memoriser.npy", "--predictions", "[b]\x1b=honest.npy"]
    shown = run_cli(*arguments, "--metric", "acc", "--out", "impact.json", cwd=tmp_path).stdout
    document = json.loads((tmp_path / "impact.json").read_text())
    memoriser, honest = (entry["inflation"] for entry in document["models"].values())
    assert memoriser["value"] == approx(0.25) and memoriser["ci"][0] > 0.15
    assert honest["value"] == approx(0) and honest["ci"][0] < 0 < honest["ci"][1]
    assert [list(ranks.values()) for ranks in document["ranks"].values()] == [[1, 2], [2, 1]]
    assert "The ranking changes" in shown and "[b]\\x1b" in shown and document["best_rule"]["value"] > 0.4
    assert "is an input" in run_cli(*arguments, "--out", "task.csv", cwd=tmp_path, status=2).stderr
