import math
from collections import Counter

import numpy as np
import polars as pl
import pytest
from helpers import clean_rows, random_dna, workspace_of
from pytest import approx

from seqleak.items.regions import fixed_regions
from seqleak.rules.categories import Categories, fit_categories
from seqleak.rules.chains import fit_chains
from seqleak.rules.motifs import fit_motifs
from seqleak.rules.one_feature import bin_ends, fit_features
from seqleak.rules.problems import problems
from seqleak.rules.sites import WORDS, SiteMatrix
from seqleak.stats.scores import auroc, mcc


@pytest.mark.parametrize("direction", [1, -1])
def test_the_cut_has_the_best_training_mcc(rng, direction):
    rows = clean_rows(rng, 200, 0, 50)
    values = np.array([direction * round(rng.gauss(row["label"], 1), 1) for row in rows])
    with workspace_of(rows) as workspace:
        problem = next(problems(workspace))
        (fit,) = fit_features(problem, {"x": values, "constant": np.ones(250)}, {})
        best = max(abs(mcc(problem.truth, values[problem.train] > cut)) for cut in values)
        assert mcc(problem.truth, fit.model.answer(problem.train).predicted) == approx(best)


@pytest.mark.parametrize("classes", [2, 3])
def test_cross_validation_never_sees_the_fold_that_it_answers(rng, classes):
    rows = clean_rows(rng, 60, 0, 30, classes=classes)
    values = np.array([rng.random() for _ in rows])
    with workspace_of(rows) as workspace:
        problem = next(problems(workspace))
        held = problem.train[problem.fold == 0]
        altered = values.copy()
        altered[held] = 5
        before, after = (fit_features(problem, {"x": x}, {})[0].learn(0) for x in (values, altered))
        assert (before.cuts.tolist(), before.answers.tolist()) == (after.cuts.tolist(), after.answers.tolist())


def test_a_common_value_has_a_bin_of_its_own():
    sizes = np.ones(1000)
    sizes[[0, 400, 999]] = 9
    ends = bin_ends(sizes, 64)
    assert ends[[0, 399, 400, 998]].all()
    assert 63 <= ends.sum() <= 67


def test_a_sample_keeps_rare_classes_and_the_class_sizes(rng):
    rows = [{**row, "label": int(i % 100 == 0)} for i, row in enumerate(clean_rows(rng, 3000, 0, 200, length=20))]
    with workspace_of(rows) as workspace:
        sample = next(problems(workspace)).sample(400)
        assert len(sample.train) <= 402
        assert (sample.truth.sum(), sample.class_sizes.tolist()) == (30, [2970, 30])


@pytest.mark.parametrize("classes", [2, 5])
def test_chains_match_a_plain_markov_classifier(rng, classes):
    rows = [
        {**row, "other": random_dna(rng, 9) + "N" + random_dna(rng, 20)}
        for row in clean_rows(rng, 103, 0, 60, 50, classes)
    ]

    def words(row):
        every = [row[name][i : i + 4] for name in ("sequence", "other") for i in range(len(row[name]) - 3)]
        return [word for word in every if "N" not in word]

    counts = Counter((row["label"], word[:end]) for row in rows[:103] for word in words(row) for end in (3, 4))
    sizes = Counter(row["label"] for row in rows[:103])

    def likelihood(row, label):
        steps = ((counts[label, word] + 1) / (counts[label, word[:3]] + 4) for word in words(row))
        return math.log2(sizes[label]) + sum(map(math.log2, steps))

    expected = np.array([[likelihood(row, label) for label in range(classes)] for row in rows[103:]])
    with workspace_of(rows, {"seq_col": "sequence,other"}) as workspace:
        predicted, score = fit_chains(next(problems(workspace)))[0].test
    assert expected[np.arange(60), predicted] == approx(expected.max(1), abs=0.01)
    assert score is None if classes > 2 else score == approx(expected[:, 1] - expected[:, 0], abs=0.01)


def test_site_counts_match_string_comparison(rng):
    rows = [
        {**row, "sequence": "".join(rng.choices("ACGTACGTN", k=7))} for row in clean_rows(rng, 90, 0, 10, classes=3)
    ]
    with workspace_of(rows) as workspace:
        problem = next(problems(workspace))
        matrix = SiteMatrix(problem, fixed_regions(workspace))
        counts = matrix.counts(problem.truth >= 0, problem.truth, 3)
        held = np.array(
            [[rows[i]["sequence"].startswith(word, at) for i in problem.train] for at in range(7) for word in WORDS]
        )
        assert (matrix.held(np.arange(len(held))) == held).all()
        assert (counts == [held[:, problem.truth == code].sum(1) for code in range(3)]).all()
        assert (matrix.site(200).carried_by(workspace, problem.train) == held[200]).all()


def test_a_table_joins_sites_that_each_explain_a_part(rng):
    rows = clean_rows(rng, 900, 0, 300, length=60)
    for row in rows[1::2]:
        at, word = rng.choice([(5, "GAT"), (30, "CCA"), (57, "TTG")])
        row["sequence"] = row["sequence"][:at] + word + row["sequence"][at + 3 :]
    with workspace_of(rows) as workspace:
        problem = next(problems(workspace))
        (fit,) = fit_motifs(problem, fixed_regions(workspace))
        assert {(5, "GAT"), (30, "CCA"), (57, "TTG")} <= {(site.region.offset, site.word) for site in fit.model.sites}
        assert auroc(problem.test_truth, fit.test.score) > 0.95


def test_sites_are_chosen_anew_in_each_fold(rng):
    with workspace_of(clean_rows(rng, 100, 0, 20, length=500)) as workspace:
        problem = next(problems(workspace))
        (fit,) = fit_motifs(problem, fixed_regions(workspace))
        assert mcc(problem.truth, fit.model.answer(problem.train).predicted) > 0.6
        assert fit.cv < 0.3


@pytest.mark.parametrize("classes", [2, 4])
def test_a_category_answers_its_majority(rng, classes):
    rows = [{**row, "label": rng.randrange(classes)} for row in clean_rows(rng, 200, 0, 100, length=20)]
    members = np.array([rng.randrange(-1, 10) for _ in range(200)] + [rng.randrange(-1, 12) for _ in range(100)])
    with workspace_of(rows) as workspace:
        table = workspace.engine.write({"category": pl.Series(members).replace(-1, None)})
        categories = Categories.of(workspace, table, "", "")
        (fit,) = fit_categories(next(problems(workspace)), "", categories, by_majority=True)
        predicted = fit.test.predicted
    for member, answer in zip(members[200:], predicted, strict=True):
        votes = Counter(rows[i]["label"] for i in range(200) if members[i] == member or not 0 <= member < 10)
        assert votes[answer] == max(votes.values())
