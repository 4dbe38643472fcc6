"""Predictions as real programs save them, for tasks that were really audited: the right score, or a refusal."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet as pq
import pytest
from helpers import clean_rows, run_cli
from pytest import approx
from sklearn.metrics import roc_auc_score

from seqleak import InputError, load_task, run_audit, run_impact
from seqleak.audit import run
from seqleak.audit.files import AuditFiles
from seqleak.core.settings import Settings

N = 60
TRUTH = np.arange(N) % 2
CHANCE = np.where(np.arange(N) % 5 == 0, 1 - TRUTH, TRUTH) * 0.5 + np.random.default_rng(0).uniform(0.01, 0.49, N)
CALLS, SURE = (CHANCE > 0.5).astype(int), np.maximum(CHANCE, 1 - CHANCE)
RIGHT = {"acc": 0.8, "auroc": roc_auc_score(TRUTH, CHANCE)}
SHUFFLE = np.random.default_rng(1).permutation(N)


def named(names, numbers=CALLS):
    return [names[number] for number in numbers]


@pytest.fixture
def task(rng, tmp_path, monkeypatch):
    """Train and test rows take turns, so that an item's place in the table is not its number."""
    monkeypatch.chdir(tmp_path)
    sequences = [row["sequence"] for row in clean_rows(rng, N, 0, N, length=50)]
    return pl.DataFrame({"sequence": sequences, "label": np.repeat(TRUTH, 2), "split": ["train", "test"] * N})


def audit(task, class_names=None, checks="overlap.exact", **keywords):
    table = task.to_arrow()
    if class_names:
        features = {"sequence": {"dtype": "string"}, "label": {"names": class_names, "_type": "ClassLabel"}}
        table = table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})})
    pq.write_table(table, "task.parquet")
    return run_audit(load_task("task.parquet", **keywords), checks=checks)


def relabelled(task, classes):
    return task.with_columns(pl.col("label").replace_strict(dict(enumerate(classes))))


def score(report, predictions, **options):
    if isinstance(predictions, dict | pl.DataFrame):
        pl.DataFrame(predictions).write_csv("p.csv")
        predictions = "p.csv"
    return run_impact(report, predictions, n_boot=0, **options)["models"]["model"]["all"]["value"]


def assert_right(report, predictions, **options):
    assert {metric: score(report, predictions, metric=metric, **options) for metric in RIGHT} == approx(RIGHT)


def test_labels_with_their_confidence_or_the_probability_of_one_class(task):
    report = audit(task)
    records = [{"label": f"LABEL_{call}", "score": sure} for call, sure in zip(CALLS, SURE, strict=True)]
    for predictions in [
        {"label": named(["LABEL_0", "LABEL_1"]), "score": SURE},
        {"label": named(["NEGATIVE", "POSITIVE"]), "score": SURE},
        {"label": CALLS, "score": SURE},
        {"y_true": TRUTH, "label": CALLS, "score": SURE},
        {"label": TRUTH, "score": CHANCE},
        {"predicted_class": CALLS, "probability": SURE},
        {"predicted_class": CALLS, "probability": CHANCE},
        {"label": TRUTH, "Predicted Label": CALLS, "confidence": SURE},
        {"prediction": CALLS, "probability": 0.5 + CHANCE / 2},
        {"pred": CALLS, "pred_label": named(["no", "yes"]), "prob": CHANCE, "logit": np.log(CHANCE / (1 - CHANCE))},
        {"y_pred": [f"tensor({call})" for call in CALLS], "y_pred_proba": CHANCE},
        {"prob_negative": 1 - CHANCE},
        {"logits": [f"[{-chance:.9f} {chance - 1:.9f}]" for chance in CHANCE]},
        records,
        [[record] for record in records],
        [[{"label": "LABEL_1", "score": chance}, {"label": "LABEL_0", "score": 1 - chance}] for chance in CHANCE],
    ]:
        assert_right(report, predictions)


def test_confidence_among_several_classes(task):
    truth = np.arange(N) % 3
    report = audit(task.with_columns(label=np.repeat(truth, 2)))
    predictions = {"label": [f"LABEL_{number}" for number in truth], "score": SURE - 0.1}
    assert [score(report, predictions, metric=metric) for metric in ("mcc", "auroc")] == approx([1, 1])


@pytest.mark.parametrize("classes", [(1, 2), (-1, 1), ("neg", "pos"), ("cat", "dog")])
def test_outputs_are_counted_from_zero(task, classes):
    report, (first, second) = audit(relabelled(task, classes)), classes
    for predictions in [
        {"prob_0": 1 - CHANCE, "prob_1": CHANCE},
        {"proba_1": CHANCE, "proba_0": 1 - CHANCE},
        {"P(1)": CHANCE, "P(0)": 1 - CHANCE},
        {"LABEL_1": CHANCE, "LABEL_0": 1 - CHANCE},
        {f"prob_{second}": CHANCE, f"prob_{first}": 1 - CHANCE},
        {f"{second}_score": CHANCE, f"{first}_score": 1 - CHANCE},
        {"label": named(["LABEL_0", "LABEL_1"]), "score": SURE},
    ]:
        assert_right(report, predictions)
    assert_right(report, {"prob_1": CHANCE}, positive=str(second))
    assert_right(report, np.column_stack([CHANCE, 1 - CHANCE]), classes=[second, first])
    assert score(report, 1 - CALLS, metric="acc", classes=f"{second},{first}") == approx(0.8)


@pytest.mark.parametrize("names", [("tata", "enhancer"), ("positive", "negative")])
def test_the_names_of_a_class_label(task, names):
    report, (first, second) = audit(task, class_names=list(names)), names
    assert_right(report, {second: CHANCE, first: 1 - CHANCE})
    assert_right(report, {f"prob_{first}": 1 - CHANCE})
    assert_right(report, {"label": named(names), "score": SURE})
    assert_right(report, CHANCE, positive=second)
    assert_right(audit(task), {f"p_{second}": CHANCE, f"p_{first}": 1 - CHANCE}, classes=names)


def test_predictions_may_declare_their_class_names(task):
    features = {"prediction": {"names": ["tata", "enhancer"]}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(pl.DataFrame({"prediction": CALLS}).to_arrow().replace_schema_metadata(metadata), "p.parquet")
    assert score(audit(relabelled(task, ["tata", "enhancer"])), "p.parquet", metric="acc") == approx(0.8)


@pytest.mark.parametrize(
    ("classes", "predictions", "flag"),
    [
        ((0, 1), {"label": TRUTH, "score": SURE}, "--prediction-col"),
        ((0, 1), {"pred": CALLS, "y_pred": TRUTH}, "--prediction-col"),
        ((0, 1), {"cnn_score": CHANCE, "svm_score": SURE}, "--prediction-col"),
        (
            (0, 1),
            {"a_prob_0": 1 - CHANCE, "a_prob_1": CHANCE, "b_prob_0": CHANCE, "b_prob_1": SURE},
            "--prediction-col",
        ),
        ((0, 1), {"tata": CHANCE, "enhancer": 1 - CHANCE}, "--classes"),
        ((1, 2), {"prediction": CALLS}, "--classes"),
        ((1, 2), {"prob_1": CHANCE}, "--positive"),
        (("tata", "enhancer"), {"prob_0": 1 - CHANCE, "prob_1": CHANCE}, "--classes"),
        (("tata", "enhancer"), {"label": named(["LABEL_0", "LABEL_1"]), "score": SURE}, "--classes"),
        ((0, 1), {"index": SHUFFLE, "row": SHUFFLE[::-1], "prediction": CALLS}, "--id-col"),
    ],
)
def test_two_readings_are_refused_with_the_flag_that_decides(task, classes, predictions, flag):
    with pytest.raises(InputError, match=flag):
        score(audit(relabelled(task, classes)), predictions)


def test_flags_decide(task):
    report = audit(task)
    assert_right(report, {"cnn_score": CHANCE, "svm_score": SURE}, prediction_col="cnn_score")
    assert_right(report, {"index": SHUFFLE, "prediction": CHANCE}, id_col="none")
    assert_right(report, {"n": SHUFFLE + 1, "prediction": CHANCE[SHUFFLE]}, id_col="n")
    assert score(report, {"label": TRUTH, "score": SURE}, prediction_col="label,score", metric="auroc") == 1
    with pytest.raises(InputError, match="--positive"):
        score(audit(task, class_names=["positive", "negative"]), CHANCE)


def test_the_truth_of_a_regression_is_not_scored(task):
    measured = np.random.default_rng(2).normal(size=N)
    report = audit(task.drop("label").with_columns(score=np.repeat(measured, 2)), label_col="score")
    for name in ("predicted_score", "score_pred", "pred", "my_model"):
        assert score(report, {"score": measured, name: CHANCE}) == approx(np.corrcoef(measured, CHANCE)[0, 1])
    assert score(report, {"prob": measured.round(5), "my_model": CHANCE}) == score(report, {"score": CHANCE})
    assert score(report, {"score": CHANCE, "y_true": measured}) == score(report, CHANCE)
    with pytest.raises(InputError, match="differs from the test labels"):
        score(report, {"score": measured[SHUFFLE], "predicted_score": CHANCE})


@pytest.mark.parametrize("unused", [[], [0]])
def test_indicators_in_cells(task, unused):
    truth = [[*unused, *row] for row in np.random.default_rng(3).integers(0, 2, (N, 3)).tolist()]
    report = audit(task.with_columns(label=pl.Series([row for row in truth for _ in range(2)])))
    chances = (0.1 + 0.8 * np.array(truth)).tolist()
    for cells in (truth, chances):
        for spelled in (map(str, cells), map(str, np.array(cells)), (";".join(map(str, row)) for row in cells)):
            assert score(report, {"prediction": list(spelled)}, metric="mcc") == 1
        pl.DataFrame({"label": truth[::-1], "prediction": cells}).write_parquet("p.parquet")
        assert score(report, "p.parquet", metric="mcc") == 1
    assert score(report, [np.flatnonzero(row).tolist() for row in truth], metric="mcc") == 1


def keyed(task):
    """The test rows with their predictions, shuffled."""
    rows = task.with_row_index("position").filter(split="test").with_row_index("row")
    return rows.with_columns(prediction=CHANCE)[SHUFFLE]


@pytest.mark.parametrize(
    "key",
    [
        {"sequence": pl.col("sequence")},
        {"text": pl.col("sequence").str.to_lowercase().str.replace_all("t", "u")},
        {
            "dna": pl.col("sequence").map_elements(
                lambda bases: " ".join(bases[i : i + 6] for i in range(45)), pl.String
            )
        },
        {"": pl.col("row")},
        {"": pl.col("row") + 1},
        {"Unnamed: 0": pl.col("position")},
        {"id": pl.col("row")},
        {"": pl.int_range(N), "label": pl.col("label"), "seq": pl.col("sequence")},
    ],
)
def test_shuffled_rows_are_joined(task, key):
    assert_right(audit(task), keyed(task).select(**key, prediction="prediction"))


def test_the_task_s_own_id_column_joins(task):
    task = task.with_columns(gene=pl.int_range(2 * N) * 7, name=pl.format("x{}", pl.int_range(2 * N)))
    report, rows = audit(task, id_col="gene"), keyed(task)
    assert_right(report, rows.select("prediction", "name", "gene"))
    assert_right(report, rows.select("prediction", "name"), id_col="name")
    assert_right(audit(task), rows.select("prediction", accession="name"))


def test_repeated_sequences_and_ids(task):
    task = task.with_columns(pl.col("sequence").gather(pl.int_range(2 * N) // 4), id=pl.int_range(2 * N) // 8)
    rows = keyed(task).with_columns(prediction=pl.col("row") // 2 % 2)  # one for both copies
    assert score(audit(task), rows.select("id", "sequence", "label", "prediction"), metric="acc") == 0.5
    with pytest.raises(InputError, match="ids repeat"):
        score(audit(task), rows.select("id", "prediction"))


def test_intervals_join(task):
    task = task.with_columns(chrom=pl.lit("chr1"), start=pl.int_range(2 * N) * 99).with_columns(
        end=pl.col("start") + 50
    )
    assert_right(audit(task), keyed(task).select("start", "end", "prediction", chr=pl.lit(1)))


def test_an_index_that_the_test_file_has_too_is_an_id(task):
    task = task.with_columns(index=np.repeat(SHUFFLE, 2))
    assert_right(audit(task, id_col="none"), {"index": SHUFFLE, "prediction": CHANCE})
    assert_right(audit(task, id_col="none"), keyed(task).select("index", "prediction"))


def test_sequences_are_checked_as_far_as_can_be(task):
    report = audit(task, checks="overlap.exact,shortcut.composition")
    shuffled = keyed(task).select("sequence", "prediction")
    in_order = shuffled[np.argsort(SHUFFLE)]
    assert_right(report, in_order.with_columns(pl.col("sequence").str.slice(5, 30)))
    with pytest.raises(InputError, match="60 unknown"):
        score(report, in_order.with_columns(pl.col("sequence").str.reverse()))
    for lose in (lambda: task.reverse().write_parquet("task.parquet"), Path("task.parquet").unlink):
        lose()
        assert_right(report, in_order)
        with pytest.raises(InputError, match="audit the files again"):
            score(report, shuffled)


@pytest.mark.slow
def test_a_report_without_columns_and_keywords(task):
    task = task.rename({"label": "score"}).with_columns(gene=pl.int_range(2 * N) * 7)
    task.write_csv("task.csv")
    run_cli(
        "audit", "task.csv", "--label-col=score", "--id-col=gene", "--checks=overlap.exact", "--out=r.json", cwd="."
    )
    report = json.loads(Path("r.json").read_text())
    del report["task"]["columns"], report["task"]["keywords"]
    Path("r.json").write_text(json.dumps(report))
    for key in ("sequence", "gene"):
        assert_right("r.json", keyed(task).select("score", key, probability="prediction"))


def test_the_inputs_are_found_from_another_folder_and_after_a_move(task, tmp_path, monkeypatch):
    Path("project/data").mkdir(parents=True)
    monkeypatch.chdir("project")
    test = task.filter(split="test")
    task.filter(split="train").select("sequence").write_csv("data/a.csv")
    test.select("sequence").write_csv("data/b.csv")
    np.save("data/y.npy", TRUTH)
    inputs = {"train": "data/a.csv", "test": "data/b.csv", "labels": "train=data/y.npy,test=data/y.npy"}
    AuditFiles.beside(Path("out/report.json")).write(
        run.audit(load_task(**inputs), Settings.of(checks="overlap.exact"))
    )
    monkeypatch.chdir(tmp_path)
    Path("project").rename("moved")
    assert_right("moved/out/report.json", test.select("sequence", score=CHANCE)[SHUFFLE])


def test_the_mean_of_several_targets_is_named_as_the_truth(task):
    targets = task.select("sequence", "split", a=np.repeat(CHANCE, 2), b=np.repeat(SURE, 2))
    impact = run_impact(audit(targets, label_col="a,b"), CHANCE + SURE, n_boot=0)
    assert impact["models"]["model"]["all"]["value"] == approx(1)
    assert "mean of 2 columns" in impact["notes"][-1]
