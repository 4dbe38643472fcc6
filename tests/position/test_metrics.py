import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx
from scipy.stats import rankdata, wilcoxon
from sklearn.metrics import average_precision_score, roc_auc_score

import seqleak
from seqleak import InputError, Resample, metrics
from seqleak.position.scoring import sample
from seqleak.stats import block_bootstrap, draws


def draw(seed, n=240, genomes=4):
    """Labels, tied scores, strata and genomes, with the genomes interleaved."""
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 2, n)
    strata = rng.integers(0, 3, n) + y
    return y, np.round(rng.normal(y + strata / 2), 1), strata, rng.integers(0, genomes, n)


def pair_counts(y, score, strata):
    comparable = (y[:, None] > y) & (strata[:, None] == strata)
    return ((np.sign(score[:, None] - score) + 1) / 2)[comparable].sum(), comparable.sum()


def brute_within(y, score, strata, groups, aggregate="mean"):
    counts = np.array([pair_counts(y[groups == g], score[groups == g], strata[groups == g]) for g in np.unique(groups)])
    wins, pairs = counts[counts[:, 1] > 0].T
    return (wins / pairs).mean() if aggregate == "mean" else wins.sum() / pairs.sum()


def per_genome(measure, y, score, groups):
    return np.array([measure(y[groups == g], score[groups == g]) for g in np.unique(groups)])


@pytest.mark.parametrize("batch", [1, 100, 10_000])
def test_areas_equal_scikit_learn(batch, monkeypatch):
    monkeypatch.setattr(sample, "BATCH_ITEMS", batch)
    y, score, _, groups = draw(batch)
    for ours, theirs in ((seqleak.auroc, roc_auc_score), (seqleak.auprc, average_precision_score)):
        assert ours(y, score, groups).per_group["value"].to_list() == approx(per_genome(theirs, y, score, groups))
        assert ours(y, score).estimate == approx(theirs(y, score))


@pytest.mark.parametrize("aggregate", ["mean", "pooled"])
def test_within_and_concordance_equal_brute_force(aggregate):
    y, score, strata, groups = draw(1)
    found = seqleak.within_auc(y, score, strata, groups, aggregate=aggregate)
    assert found.estimate == approx(brute_within(y, score, strata, groups, aggregate))
    level = np.round(score + np.random.default_rng(0).normal(size=len(y)), 1)
    found = metrics.concordance(level, score, strata, groups, aggregate=aggregate)
    assert found.estimate == approx(brute_within(level, score, strata, groups, aggregate))


def test_one_against_the_rest_is_the_mean_over_classes():
    _, score, strata, groups = draw(2)
    y, columns = np.arange(len(score)) % 3, np.c_[score, -score, score**2]
    expected = [brute_within((y == c) * 1, columns[:, c], strata, groups) for c in range(3)]
    found = metrics.within_auc_ovr(np.array(["a", "b", "c"])[y], columns, strata, groups)
    assert (found.estimate, found.per_group["value"].to_list()) == (approx(np.mean(expected)), approx(expected))


def test_equalized_score_and_the_shares_follow_their_definitions():
    y, score, strata, groups = draw(3)
    equalized, rate = np.empty((2, len(y)))
    for cell in (strata + 10 * groups == code for code in np.unique(strata + 10 * groups)):
        equalized[cell] = (rankdata(score[cell]) - 0.5) / cell.sum()
        rate[cell] = (y[cell].sum() - y[cell]) / (cell.sum() - 1)
    assert metrics.equalized_score(score, strata, groups) == approx(equalized)

    raw, within = per_genome(roc_auc_score, y, score, groups).mean(), brute_within(y, score, strata, groups)
    without = np.array([within, per_genome(roc_auc_score, y, equalized, groups).mean()])
    share = seqleak.position_share_bound(y, np.exp(score), strata, groups)
    assert [share.estimate, share.info["share_upper"]] == approx(sorted(1 - (without - 0.5) / (raw - 0.5)))
    assert metrics.position_share(raw, within) == approx(share.info["share_within"])

    carried = [
        rate[own] @ (rankdata(score[own]) - (own.sum() + 1) / 2) / (y[own].sum() * (1 - y[own]).sum())
        for own in (groups == g for g in range(4))
    ]
    assert metrics.explained_share(y, score, strata, groups).estimate == approx(np.mean(carried) / (raw - 0.5))


def test_share_flags():
    rng = np.random.default_rng(0)
    y, noise, one = np.arange(4000) % 2, rng.normal(size=4000), np.zeros(4000, int)
    strata = y + rng.integers(0, 3, 4000)

    def share(y, score, strata, **options):
        found = seqleak.position_share_bound(y, score, strata, **options)
        return found.info["flags"], found.estimate

    assert share(y, noise, strata) == ("raw_near_chance", approx(np.nan, nan_ok=True))
    assert share(y, strata - y / 10, strata) == ("clipped_high", 1)
    assert share(y, y + 9 * (np.arange(4000) % 7), np.arange(4000) % 7) == ("clipped_low", 0)
    assert share(y, y + noise, y) == ("no_pairs_in_strata", approx(np.nan, nan_ok=True))
    weak = seqleak.position_share_bound(y[:40], np.arange(40), one[:40], resample=Resample(one[:40], "block", 200, 1))
    assert weak.info["flags"] == "ci_unbounded" and np.isnan(weak.ci).all() and weak.estimate == 0


@pytest.mark.parametrize("metric, measure", [("auroc", roc_auc_score), ("auprc", average_precision_score)])
def test_gain_with_its_test_and_within_folds(metric, measure):
    y, score, strata, groups = draw(4, 600, 8)
    changes = per_genome(measure, y, score, groups) - per_genome(measure, y, strata, groups)
    found = seqleak.gain_over_position(y, strata, score, groups, metric=metric)
    assert (found.estimate, found.info["p_wilcoxon"]) == approx((changes.mean(), wilcoxon(changes).pvalue))
    assert np.isnan(seqleak.gain_over_position(y, strata, score, groups % 5).info["p_wilcoxon"])
    assert seqleak.gain_over_position(y, score, score, groups).info["p_wilcoxon"] == 1

    positives = np.bincount(groups, y)
    weights = positives * (np.bincount(groups, 1 - y) if metric == "auroc" else 1)
    found = seqleak.gain_over_position(y, strata, score, metric=metric, fold=groups)
    assert found.estimate == approx(np.average(changes, weights=weights))


@pytest.mark.parametrize("method", ["cluster", "block"])
def test_intervals_equal_rescoring_the_resampled_items(method):
    y, score, strata, groups = draw(5, 300, 3)
    level = np.round(score + strata)
    plan = Resample(groups, method, n_boot=25, block_size=4)
    rescored = []
    for counts in plan.counts:
        times = counts[plan.unit]
        rows = np.repeat(np.arange(len(y)), times)
        copy = np.concatenate([np.arange(n) for n in times])  # a genome that is drawn twice counts as two
        drawn = groups[rows] + (10 * copy if method == "cluster" else 0)
        rescored.append(
            [
                brute_within(y[rows], score[rows], strata[rows], drawn),
                brute_within(y[rows], score[rows], strata[rows], drawn, "pooled"),
                brute_within(level[rows], score[rows], strata[rows], drawn),
                per_genome(average_precision_score, y[rows], score[rows], drawn).mean(),
            ]
        )
    found = [
        seqleak.within_auc(y, score, strata, groups, resample=plan),
        seqleak.within_auc(y, score, strata, groups, resample=plan, aggregate="pooled"),
        metrics.concordance(level, score, strata, groups, resample=plan),
        seqleak.auprc(y, score, groups, resample=plan),
    ]
    assert np.array([metric.ci for metric in found]) == approx(np.quantile(rescored, [0.025, 0.975], axis=0).T)
    explained = metrics.explained_share(y, score, strata, groups, resample=plan)
    assert explained.ci[0] < explained.estimate < explained.ci[1]


def test_a_coarse_precision_curve_gives_nearly_the_same_interval(monkeypatch):
    y, score, _, groups = draw(6, 4000, 1)
    score, plan = score + np.linspace(0, 0.05, len(y)), Resample(groups, "block", 200)
    coarse = seqleak.auprc(y, score, groups, resample=plan).ci
    monkeypatch.setattr(block_bootstrap, "MAX_THRESHOLDS", 10_000)
    assert coarse == approx(seqleak.auprc(y, score, groups, resample=plan).ci, abs=1e-4)


@pytest.mark.parametrize("items, expected", [(7, 7), (400, 20), (5000, 100), (256_000, draws.MAX_BLOCKS)])
def test_the_number_of_blocks(items, expected):
    plan = Resample(np.zeros(items, int), "block", n_boot=3)
    assert plan.counts.shape == (3, expected) and (plan.counts.sum(axis=1) == expected).all()
    assert (np.diff(plan.unit) >= 0).all()


def test_inputs_in_any_usual_form_agree():
    y, score, _, groups = draw(7)
    expected = seqleak.auroc(y, score, groups).estimate
    names = [f"g{g}" for g in groups]
    for labels, scores, genomes in (
        (2 * y - 1, score[:, None], pl.Series(names, dtype=pl.Categorical)),
        (pa.array(y == 1), pa.chunked_array([score]), np.array(names, object)),
        (list(y * 1.0), pl.Series(score).cast(pl.String), -groups),
        ([" TRUE" if label else "false" for label in y], list(score), groups.astype(np.uint8)),
    ):
        assert seqleak.auroc(labels, scores, genomes).estimate == approx(expected)


@pytest.mark.parametrize("method", ["cluster", "block"])
def test_unscored_items_and_genomes_of_one_class_count_nowhere(method):
    y, score, _, groups = draw(8)
    score[groups == 0], score[:5], y[groups == 2] = np.nan, np.inf, 1
    kept = np.isfinite(score) & (groups != 2)
    for measure in (seqleak.auroc, seqleak.auprc):
        found = measure(y, score, groups, resample=Resample(groups, method, 50))
        assert found.estimate == approx(measure(y[kept], score[kept], groups[kept]).estimate)
        assert (found.info["n_dropped"], found.info["n_valid_groups"]) == ((~np.isfinite(score)).sum(), 2)
        assert str(found) == f"{found.estimate:.3f} [{found.ci[0]:.3f}, {found.ci[1]:.3f}]"


@pytest.mark.parametrize(
    "call, cause",
    [
        (lambda: seqleak.auroc([0, 1, 1], [1, 2]), "score has 2 values, but there are 3"),
        (lambda: seqleak.auroc([1, 1], [1, 2]), "one class"),
        (lambda: seqleak.auroc([], []), "no items"),
        (lambda: seqleak.auroc([0, 1, 2], [1, 2, 3]), "0/1"),
        (lambda: seqleak.auroc([0, 1, None], [1, 2, 3]), "missing for 1 of 3"),
        (lambda: seqleak.auroc([0, 1], ["low", "high"]), "'low'"),
        (lambda: seqleak.auroc([0, 1], [[0.4, 0.6], [0.1, 0.9]]), "one value per item"),
        (lambda: seqleak.auroc([0, 1], [np.nan, np.nan]), "finite score"),
        (lambda: seqleak.auroc([0, 1], [1, 2], ["a", "b"]), "both classes"),
        (lambda: seqleak.auroc([0, 1], [1, 2], ["a", None]), "missing for 1 of 2"),
        (lambda: seqleak.auroc([0, 1], [1, 2], np.array(["a", np.nan], object)), "missing for 1 of 2"),
        (lambda: seqleak.auroc([0, 1], [1, object()]), "one type"),
        (lambda: seqleak.auroc([0, 1], [1, 2], resample=Resample(["a", "b"])), "same items and groups"),
        (lambda: seqleak.within_auc([0, 1], [1, 2], aggregate="median"), "mean, pooled"),
        (lambda: Resample([0, 1], n_boot=-1), "n_boot"),
        (lambda: Resample(np.arange(20_000), n_boot=100_000), "limit"),
        (lambda: metrics.concordance([2.5, 2.5], [1, 2]), "two different labels"),
        (lambda: metrics.within_auc_ovr([0, 1, 2], np.ones((3, 2))), "3 columns"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
