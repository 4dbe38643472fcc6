"""A scikit-learn splitter. It has a module of its own, since importing scikit-learn takes a while."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator

from seqleak.cleaning.in_memory import folds
from seqleak.cleaning.plan import MAX_FOLDS
from seqleak.core.errors import InputError


class FamilyKFold(BaseCrossValidator):
    """Folds of sequences that no link crosses, for `cross_val_score`, `GridSearchCV` and the like.

    The options are those of `seqleak.groups`, with `seed`, `drop_bridges` and `force` as for `split`.
    """

    __metadata_request__split = {"groups": True}  # noqa: RUF012

    def __init__(self, n_splits: int = 5, **options: Any) -> None:
        if not (isinstance(n_splits, int | np.integer) and 2 <= n_splits <= MAX_FOLDS):
            raise InputError(f"n_splits must be a whole number between 2 and {MAX_FOLDS}, not {n_splits!r}.")
        self.n_splits, self.options = int(n_splits), options

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The positions of the training and the test sequences, fold by fold.

        The folds are stratified by `y`, and also keep each value of `groups` together. Raises `SplitRefused` where the
        families are too large.
        """
        fold_of = folds(X, y, groups, self.n_splits, dict(self.options))
        for fold in range(self.n_splits):
            yield np.flatnonzero((fold_of != fold) & (fold_of >= 0)), np.flatnonzero(fold_of == fold)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits

    def __repr__(self) -> str:
        given = {"n_splits": self.n_splits, **self.options}
        return f"FamilyKFold({', '.join(f'{name}={value!r}' for name, value in given.items())})"
