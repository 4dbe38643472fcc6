import numpy as np
import polars as pl
import pytest
from helpers import mutate, other_strand, random_dna
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV

import seqleak


def test_families_are_numbered_in_order(rng):
    one, other = random_dna(rng, 150), random_dna(rng, 150)
    sequences = [one, other, "", other_strand(one).lower(), None, mutate(rng, other, 15)]
    assert seqleak.groups(sequences).tolist() == [0, 1, 2, 0, 3, 1]
    assert seqleak.groups(np.array(sequences, object)[:, None], links="exact").tolist() == [0, 1, 2, 0, 3, 4]
    pairs = pl.DataFrame({"rna": [one, one, other], "site": [random_dna(rng, 50), *[random_dna(rng, 50)] * 2]})
    assert seqleak.groups(pairs, unseen="site", homology="off").tolist() == [0, 1, 1]
    assert not len(seqleak.groups([]))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(("ACGT",), "list"), ((np.zeros((3, 2)),), "text"), ((["ACGT"], [0, 1]), "1 sequences, but 2 labels")],
)
def test_what_is_no_list_of_sequences_is_named(arguments, words):
    with pytest.raises(seqleak.InputError, match=words):
        seqleak.groups(*arguments)


@pytest.mark.slow
def test_folds_keep_families_whole_and_classes_even(rng):
    genes = [random_dna(rng, 100) for _ in range(48)]
    sequences, family = [mutate(rng, gene, 1) for gene in genes for _ in range(3)], np.arange(144) // 3
    labels, splitter = family % 4 == 0, seqleak.FamilyKFold(3, homology="off")
    folds = list(splitter.split(sequences, labels))
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(144))
    for train, test in folds:
        assert not set(family[train]) & set(family[test])
        assert (len(train), labels[test].sum()) == (96, 12)
    search = GridSearchCV(DummyClassifier(), {"strategy": ["prior", "uniform"]}, cv=splitter).fit(sequences, labels)
    assert search.n_splits_ == 3
