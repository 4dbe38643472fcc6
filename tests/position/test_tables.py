import json

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from helpers import DATA, needs_data
from pytest import approx

import seqleak
from seqleak import InputError
from seqleak.cli.row_zero import command
from seqleak.synthetic import simulate_genomes, simulate_pairs_consequence

PAIRS = simulate_pairs_consequence(12, 60)
ONE = simulate_pairs_consequence(1, 400)


def folder_of(path, items, **scores):
    (path / "scores").mkdir(parents=True)
    items.write_parquet(path / "items.parquet")
    for name, values in scores.items():
        np.save(path / "scores" / name, values)
    return path


def evaluated(items, scores, **options):
    return seqleak.evaluate(items["label"], items["genome_id"], items, scores, **{"n_boot": 50} | options)


def run(*arguments):
    return CliRunner().invoke(command, [*map(str, arguments), "--n-boot", "20"], catch_exceptions=False)


def test_the_table_equals_the_single_calls():
    y, genome, z = PAIRS["label"], PAIRS["genome_id"], PAIRS["z"]
    table, plan = evaluated(PAIRS, {"z": z}), seqleak.Resample(genome, n_boot=50)
    assert table["scorer"].to_list() == ["position model (row zero)", "distance rule", "z"]
    strata, fits = seqleak.make_strata(PAIRS), [seqleak.position_model(PAIRS, y, genome, extra=s) for s in (None, z)]
    for column, expected in {
        "auroc": seqleak.auroc(y, z, genome, resample=plan),
        "auprc": seqleak.auprc(y, z, genome, resample=plan),
        "within": seqleak.within_auc(y, z, strata, genome, resample=plan),
        "share": seqleak.position_share_bound(y, z, strata, genome, resample=plan),
        "gain": seqleak.gain_over_position(y, *fits, genome, resample=plan),
        "gain_auprc": seqleak.gain_over_position(y, *fits, genome, metric="auprc", resample=plan),
    }.items():
        assert table.select(column, f"{column}_lo", f"{column}_hi").row(2) == approx((expected.estimate, *expected.ci))
    assert table["gain_p"][0] is None and table["gain_p"][2] < 0.05
    assert [table.attrs[key] for key in ("scheme", "folds", "method", "fold_stratified")] == [
        *("adjacent", "5", "cluster", False)
    ]
    text = seqleak.format_table(table.filter(pl.col("scorer") == "z"), digits=2)
    assert f"{table['auroc'][2]:.2f} [{table['auroc_lo'][2]:.2f}, " in text and len(text.splitlines()) == 2


def test_one_genome_is_scored_within_folds_whatever_the_row_order(tmp_path):
    table = seqleak.row_zero(folder_of(tmp_path / "a", ONE, z=ONE["z"]), n_boot=50)
    prediction, fold = seqleak.position_model(ONE, ONE["label"], None), np.arange(len(ONE)) * 5 // len(ONE)
    assert table["auroc"][0] == approx(seqleak.within_auc(ONE["label"], prediction, fold).estimate)
    assert table.attrs["fold_stratified"] and table.attrs["method"] == "block"
    mixed = ONE.sample(fraction=1, shuffle=True, seed=1)
    assert seqleak.row_zero(folder_of(tmp_path / "b[1]", mixed, z=mixed["z"]), n_boot=50, threads=1).equals(table)


def test_train_items_are_used_only_when_every_model_scores_them(tmp_path):
    items = PAIRS.with_columns(
        split=pl.Series(["Training", "val", "eval"]).gather(np.arange(len(PAIRS)) * 3 // len(PAIRS))
    )
    test = (items["split"] == "eval").to_numpy()
    folder = folder_of(tmp_path, items, full=items["z"], partial=np.where(test, items["z"], np.nan))
    fixed, crossed = seqleak.row_zero(folder, ["full"], n_boot=0), seqleak.row_zero(folder, n_boot=0)
    used = items.filter(pl.col("split") != "val")
    prediction = seqleak.position_model(used, used["label"], None, train_mask=used["split"] == "Training")
    assert fixed["auroc"][0] == approx(seqleak.auroc(used["label"], prediction, used["genome_id"]).estimate)
    assert fixed.attrs["fixed_split"] and fixed["auroc_lo"][0] is None
    assert crossed["auroc"][0] == approx(evaluated(items.filter(test), {})["auroc"][0])
    assert "cross-validated" in crossed.attrs["notes"][0] and set(crossed["n_items"]) == {test.sum()}


def test_unscored_items_leave_both_fits_of_the_gain():
    known = np.arange(len(PAIRS)) % 3 > 0
    table = evaluated(PAIRS, {"z": np.where(known, PAIRS["z"], np.nan)}, method="block")
    alone = evaluated(PAIRS.filter(known), PAIRS.filter(known).select("z"))
    assert table["n_dropped"].to_list() == [0, 0, (~known).sum()] and "dropped 236" in table.attrs["notes"][0]
    assert table.select("auroc", "within").row(2) == approx(alone.select("auroc", "within").row(2))
    assert table["gain"][2] == approx(alone["gain"][2], abs=0.003)


@pytest.mark.slow
def test_by_and_query_select_the_same_items(tmp_path):
    sets = pl.when(pl.col("i") > 20).then(pl.lit("late")).when(pl.col("label") == 1).then(pl.lit("positives"))
    items = PAIRS.with_columns(dataset=sets.otherwise(pl.lit("negatives")))
    folder, options = folder_of(tmp_path, items, z=items["z"]), {"n_boot": 20, "strata": items["same_strand"]}
    blocks = seqleak.row_zero(folder, by="dataset", **options)
    chosen = seqleak.row_zero(folder, query="dataset == 'late'", **options)
    assert blocks["dataset"].to_list() == ["late"] * 3 and blocks.drop("dataset").equals(chosen)
    assert len(blocks.attrs["notes"]) == 2 and "negatives is left out" in blocks.attrs["notes"][0]
    assert seqleak.format_table(blocks).startswith("dataset")


def test_position_columns_get_prognostic_strata_that_hold_position_fixed():
    rng = np.random.default_rng(0)
    distance = 10 ** rng.uniform(1, 6, 3000)
    y = rng.logistic(size=3000) < 7 - np.log(distance)
    table = seqleak.evaluate(y, np.arange(3000) % 10, {"d": distance}, -distance, position_columns="d", n_boot=0)
    assert table.attrs["scheme"] == "prognostic" and table["scorer"][1] == "model"
    assert table.select("within", "gain").row(1) == (approx(0.5, abs=0.08), approx(0, abs=0.002))
    assert table["auroc"][1] > 0.9 and table["share"][1] > 0.85


@pytest.mark.parametrize(
    "change, options, cause",
    [
        (lambda items: items.head(100), {}, "'z' has 708 values, but there are 100"),
        (lambda items: items.with_columns(label=1), {}, "one class"),
        (lambda items: items.drop("label"), {}, "--label-col"),
        (lambda items: items.drop("gap"), {}, "needs the column 'gap'"),
        (lambda items: items.with_columns(pl.col("gap").shift(2)), {}, "'gap' is missing or infinite for 2"),
        (lambda items: items.with_columns(split=pl.lit("holdout")), {}, "'holdout'"),
        (lambda items: items.clear(), {}, "no rows"),
        (None, {"models": ["y"]}, "no y.npy.*'z'"),
        (None, {"query": "gap > 1e9"}, "No row"),
        (None, {"query": "gap >"}, "not a SQL condition"),
        (None, {"by": "nothing"}, "no column 'nothing'"),
        (None, {"position_columns": ["label"]}, "cannot also be"),
        (None, {"boots": 3}, "Unknown option 'boots'"),
        (None, {"level": 95}, "between 0 and 1"),
        (None, {"folds": 1}, "folds"),
        (None, {"models": {"m": np.full(708, np.nan)}}, "'m'.*finite score"),
    ],
)
def test_bad_input_is_named(tmp_path, change, options, cause):
    folder = folder_of(tmp_path, change(PAIRS) if change else PAIRS, z=PAIRS["z"])
    with pytest.raises(InputError, match=cause):
        seqleak.row_zero(folder, **{"n_boot": 0} | options)


def test_a_score_file_is_never_unpickled(tmp_path):
    folder = folder_of(tmp_path, PAIRS, z=np.array([{}] * len(PAIRS)))
    with pytest.raises(InputError, match=r"z\.npy cannot be read"):
        seqleak.row_zero(folder)


def test_the_command_writes_each_format_and_keeps_names_as_text(tmp_path):
    name = "=cmd\x1b[2J"
    folder = folder_of(tmp_path / "task", PAIRS, **{name: PAIRS["z"]})
    for suffix in ("json", "csv", "parquet"):
        assert "\x1b" not in run(folder, "--out", tmp_path / f"t.{suffix}").output
    table = pl.read_parquet(tmp_path / "t.parquet")
    assert json.loads((tmp_path / "t.json").read_text())["rows"] == table.to_dicts()
    assert (table["scorer"][2], pl.read_csv(tmp_path / "t.csv")["scorer"][2]) == (name, f"'{name}")
    for out, cause in ((folder / "items.parquet", "is an input"), (tmp_path / "t.doc", "must end in")):
        with pytest.raises(InputError, match=cause):
            run(folder, "--out", out)


def test_the_command_places_names_on_an_annotation(tmp_path):
    genes = simulate_genomes(1, 400).with_row_index().rows(named=True)
    lines = [f"c\t.\tgene\t{g['start']}\t{g['end']}\t.\t{'.+-'[g['strand']]}\t.\tID=n{g['index']}\n" for g in genes]
    (tmp_path / "g.gff").write_text("".join(lines))
    pairs = ONE.select("label", "z", a=pl.format("n{}", "j"), b=pl.format("n{}", "i")).sort("label")
    pl.concat([pairs, pairs.head(1).with_columns(a=pl.lit("lost"))]).write_csv(tmp_path / "p.csv")
    flags = ["--gff", tmp_path / "g.gff", "--pair-cols", "a, b", "--score-cols", "z", "--out", tmp_path / "t.csv"]
    assert "Dropped 1 of 400 pairs with a gene that g.gff lacks: 'lost'" in run(tmp_path / "p.csv", *flags).output
    expected = evaluated(ONE, ONE.select("z"))["auroc"].to_list()
    assert pl.read_csv(tmp_path / "t.csv")["auroc"].to_list() == approx(expected)


def test_a_table_sorted_by_label_and_saved_by_a_spreadsheet_gives_the_same_result(tmp_path):
    items = ONE.select(Distance=pl.col("gap") / 8, Label=pl.col("label") == 1)
    items.write_parquet(tmp_path / "a.parquet")
    items.sort("Label").write_csv(tmp_path / "b.csv", separator=";", decimal_comma=True, include_bom=True)
    clean, saved = (run(tmp_path / name, "--position-cols", "distance").stdout for name in ("a.parquet", "b.csv"))
    assert clean == saved and "row zero" in clean


@needs_data
def test_real_operons():
    table = seqleak.row_zero(DATA / "position/ecoli_operons", n_boot=0)
    assert table["auroc"].to_list() == approx([0.909, 0.906, 0.903], abs=0.001)


def test_adding_a_model_leaves_row_zero_as_it_was(tmp_path):
    folder = folder_of(tmp_path, ONE.drop("contig", "i", "j"), z=ONE["z"])
    assert seqleak.row_zero(folder, [], n_boot=20).row(0) == seqleak.row_zero(folder, n_boot=20).row(0)


@pytest.mark.slow
def test_tiny_and_lopsided_tasks_give_a_table_or_a_message(rng):
    tables = 0
    for _ in range(25):
        items = PAIRS.head(rng.choice([59, 200, 708])).sample(rng.choice([1, 2, 4, 9, 30]), seed=rng.randrange(999))
        scores = {"z": [z if rng.random() < 0.8 else None for z in items["z"]], "flat": [1] * len(items)}
        try:
            table = evaluated(items, scores, n_boot=5, position_columns=rng.choice([None, ["gap"]]))
        except InputError:
            continue
        tables += 1
        assert table["auroc"].is_between(0, 1).all() and table["auroc"][-1] == 0.5
    assert tables
