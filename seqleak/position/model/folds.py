"""Which items each fit of the position model learns from, and which it predicts."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from seqleak.core.errors import InputError
from seqleak.dna.hashing import mix
from seqleak.position.arguments import as_codes, require_choice, require_integer

DEFAULT_FOLDS, MAX_FOLDS = 5, 100
FEW_GENOMES = 10  # up to this many, each is a fold
UNUSED = -1


@dataclass(frozen=True)
class Folds:
    """Fit k predicts the items of fold k, and learns from the others. Items of fold `count` are only trained on."""

    name: str
    fold: np.ndarray  # int8
    count: int


def splits_a_genome(fold: np.ndarray, group: np.ndarray) -> bool:
    fold_of = np.zeros(group.max(initial=0) + 1, np.int8)
    fold_of[group] = fold
    return bool((fold_of[group] != fold).any())


def fixed_split(train: np.ndarray) -> Folds:
    return Folds("train/test", train.astype(np.int8), 1)


def make_folds(group: np.ndarray, folds: Any, seed: int) -> Folds:
    """`folds` is "auto", "logo", a number, or each item's fold. A lone genome is cut into consecutive chunks."""
    require_integer("seed", seed, 0, 2**32 - 1)
    genomes = int(group.max()) + 1
    if isinstance(folds, str):
        require_choice("A word for folds", folds, ("auto", "logo"))
        count = genomes if folds == "logo" or 1 < genomes <= FEW_GENOMES else DEFAULT_FOLDS
    elif isinstance(folds, Integral | float):
        require_integer("folds", folds, 2, MAX_FOLDS)
        count = int(folds)
    else:
        fold, names = as_codes(folds, "folds", len(group))
        return _checked("given", fold, len(names))
    if genomes == 1:
        return _checked(f"contig{count}", np.arange(len(group)) * count // len(group), count)
    if genomes <= count:
        return _checked("logo", group, genomes)
    turn = np.argsort(np.argsort(mix(np.arange(genomes), seed)))
    return _checked(str(count), (turn % count)[group], count)


def require_fold_count(count: int) -> None:
    if not 2 <= count <= MAX_FOLDS:
        raise InputError(f"Cross-validation needs from 2 to {MAX_FOLDS} folds, but these would be {count:,}.")


def _checked(name: str, fold: np.ndarray, count: int) -> Folds:
    require_fold_count(count)
    return Folds(name, fold.astype(np.int8), count)
