import numpy as np
import polars as pl
import pytest
from pytest import approx
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import SplineTransformer

from seqleak import InputError, position_model
from seqleak.features import gene_features, pair_features
from seqleak.position.model import fit as model
from seqleak.position.model import newton
from seqleak.position.model.design import make_design
from seqleak.position.model.folds import make_folds, splits_a_genome
from seqleak.synthetic import simulate_genomes, simulate_pairs

PAIRS = simulate_pairs(4, 300)
LABEL, GENOME = PAIRS["label"].to_numpy(), PAIRS["genome_id"].to_numpy()


def far_pairs(count=1500):
    rng = np.random.default_rng(0)
    i = rng.integers(0, 300, count)
    features = pair_features(simulate_genomes(1, 500), i, i + (200 ** rng.random(count)).astype(int))
    return features, rng.logistic(size=count) < 2 - np.log(features["genes_apart"].to_numpy()), np.arange(count) % 3


def test_the_adjacent_design_equals_one_written_out():
    gap, same = PAIRS["gap"].to_numpy().clip(-150, 1500)[:, None], PAIRS["same_strand"].to_numpy()[:, None]
    spline = SplineTransformer(n_knots=12, knots="quantile").fit_transform(gap)
    z = ((PAIRS["z"] - PAIRS["z"].mean()) / PAIRS["z"].std(ddof=0)).to_numpy()[:, None]
    columns, train = np.hstack([same, spline * same, spline * ~same, z, z * same]), GENOME != "g000"
    fit = LogisticRegression(solver="newton-cholesky", tol=1e-8).fit(columns[train], LABEL[train], sample_weight=10)
    expected = fit.predict_proba(columns[~train])[:, 1]
    assert position_model(PAIRS, LABEL, GENOME, extra=PAIRS["z"] * 1e200)[~train] == approx(expected, abs=0.01)
    fixed = position_model(PAIRS, LABEL, GENOME, extra=PAIRS["z"], train_mask=train)
    assert fixed[~train] == approx(expected, abs=0.01) and np.isnan(fixed[train]).all()


@pytest.mark.parametrize("case", ["far", "separable", "genomes that disagree", "rare positives"])
def test_passes_over_batches_reach_the_optimum_of_scikit_learn(case, monkeypatch):
    features, y, groups = far_pairs() if case == "far" else (PAIRS, LABEL, GENOME)
    extra = y + np.random.default_rng(1).normal(0, 0.01 if case == "separable" else 1, len(y))
    if case == "genomes that disagree":
        y = np.where(GENOME < "g002", y, 1 - y)
    if case == "rare positives":
        y = np.arange(len(y)) % 400 == 0
    expected = position_model(features, y, groups, extra=extra)
    monkeypatch.setattr(model, "DENSE_ITEMS", 100)
    monkeypatch.setattr(newton, "BATCH_ITEMS", 200)
    monkeypatch.setattr(newton, "CACHED_ITEMS", 128)
    assert position_model(features, y, groups, extra=extra) == approx(expected, abs=1e-4)


def test_threads_change_nothing(monkeypatch):
    monkeypatch.setattr(model, "DENSE_ITEMS", 100)
    features, y, groups = far_pairs()
    fits = [model.out_of_fold(make_design(features, "auto"), y, make_folds(groups, 3, 0), n) for n in (1, 3)]
    assert np.array_equal(*fits)


@pytest.mark.parametrize("options", [{}, {"model": "gbm", "folds": 2}, {"spec": "operon_v1"}, {"spec": "ppi_v1"}])
def test_every_model_learns_position_and_never_sees_its_own_genome(options):
    found = position_model(PAIRS, LABEL, GENOME, **options)
    assert roc_auc_score(LABEL, found) == approx(roc_auc_score(LABEL, PAIRS["position_only"]), abs=0.04)
    own = GENOME == "g001"
    assert position_model(PAIRS, np.where(own, 1 - LABEL, LABEL), GENOME, **options)[own] == approx(found[own])


def test_equal_positions_tie_exactly():
    found = PAIRS.with_columns(prediction=position_model(PAIRS, LABEL, GENOME))
    assert found.n_unique(["genome_id", "same_strand", "gap"]) == found.n_unique(
        ["genome_id", "same_strand", "gap", "prediction"]
    )


def test_any_columns_signed_long_tailed_in_any_unit_or_of_words():
    rng = np.random.default_rng(2)
    distance, kind = rng.choice([-1, 1], 900) * 10 ** rng.uniform(0, 6, 900), rng.choice(["exon", "intron"], 900)
    y, groups = (np.abs(distance) < 300) | (kind == "exon"), np.arange(900) % 3
    found, rescaled = (
        position_model({"d": distance * unit, "kind": kind, "same": [1] * 900}, y, groups, spec=["d", "kind", "same"])
        for unit in (1, 1e-6)
    )
    assert roc_auc_score(y, found) > 0.99 and rescaled == approx(found, abs=1e-3)


def test_the_gene_preset_copes_with_contig_ends():
    genes = simulate_genomes(3, 200)
    features = gene_features(genes)
    y = features["directon_pos"] == 2
    assert roc_auc_score(y, position_model(features, y, genes["genome_id"])) == 1
    with pytest.raises(InputError, match=r"'gap_up' is missing or infinite for . of 600"):
        position_model(features, y, genes["genome_id"], spec=["gap_up"])


@pytest.mark.parametrize("genomes, name, count", [(1, "contig5", 5), (2, "logo", 2), (10, "logo", 10), (11, "5", 5)])
def test_automatic_folds(genomes, name, count):
    group = np.arange(220) % genomes
    folds = make_folds(group, "auto", 0)
    assert (folds.name, folds.count, len(set(folds.fold))) == (name, count, count)
    assert splits_a_genome(folds.fold, group) == (genomes == 1)
    assert genomes > 1 or (np.diff(folds.fold) >= 0).all()


def test_a_slip_among_numbers_is_named_rather_than_read_as_a_category():
    column = pl.Series([str(number) for number in range(99)] + ["12 kb"])
    with pytest.raises(InputError, match="'12 kb'"):
        position_model({"d": column}, np.arange(100) % 2, None, spec=["d"])
