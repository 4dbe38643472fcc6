"""--test-split and --dev-split: which folds, or other named sets, are held out."""

import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass

from seqleak.core.errors import InputError
from seqleak.core.settings import DEV, SPLITS, TEST, TRAIN
from seqleak.inputs.names import EVAL, SPLIT_WORDS, listed, natural_order, split_in_name

SPLIT_NAMES = (*SPLITS, "eval")  # by split code


@dataclass(frozen=True)
class Folds:
    test: tuple[str, ...] = ()
    dev: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if both := [name for name in self.test if fold_key(name) in map(fold_key, self.dev)]:
            raise InputError(f"{both[0]} is given to both --test-split and --dev-split.")

    def __bool__(self) -> bool:
        return bool(self.test or self.dev)

    def __str__(self) -> str:
        parts = (("test", self.test), ("dev", self.dev))
        return ", ".join(f"{listed(names, 6).replace(', ', '+')} as {split}" for split, names in parts if names)

    def split_of(self, name: str) -> int | None:
        """The split of a value in a split column. Without flags, only the usual words have one."""
        usual = SPLIT_WORDS.get(name.lower())
        if not self or not name:
            return usual
        if (named := self._named(name)) is not None:
            return named
        if usual == EVAL and self.test:
            usual = DEV
        return usual if usual is not None and not {DEV: self.dev, TEST: self.test}.get(usual) else TRAIN

    def split_of_file(self, name: str) -> int | None:
        """As `split_of`, but a held-out set that the flags pass over is left out, where a fold would be train."""
        split = self.split_of(name)
        passed_over = split == TRAIN and self._named(name) is None and split_in_name(name)[0] not in (None, TRAIN)
        return None if passed_over else split

    def check_found(self, names: Iterable[str]) -> None:
        present = sorted(set(names), key=natural_order)
        keys = set(map(fold_key, present))
        for flag, asked in (("--test-split", self.test), ("--dev-split", self.dev)):
            if missing := [name for name in asked if fold_key(name) not in keys]:
                found = f"There is: {listed(present, 30)}." if present else "Name their column with --split-col."
                raise InputError(f"The input has no fold {missing[0]!r} for {flag}. {found}")

    def _named(self, name: str) -> int | None:
        key = fold_key(name)
        return TEST if key in map(fold_key, self.test) else DEV if key in map(fold_key, self.dev) else None


def fold_key(name: str) -> str:
    """fold3, Fold_03 and 3 are one fold, and valid is dev."""
    if (usual := SPLIT_WORDS.get(name.lower())) is not None:
        return SPLIT_NAMES[usual]
    number = re.fullmatch(r"(?i)(?:fold|cv|chr)?[-_ ]?0*([0-9]+)(?:\.0)?", name)
    return number[1] if number else re.sub(r"[-_. ]+", "_", name.casefold())


def choice_needed(place: str, names: Iterable[str]) -> InputError:
    folds = sorted(set(names), key=natural_order)
    flags = shlex.join(["--test-split", folds[0], *(["--dev-split", folds[1]] if len(folds) > 2 else [])])
    return InputError(
        f"{place} has no test split, but the folds {listed(folds, 30)}. Add, for example, `{flags}`, with commas for "
        "several; the rest is train."
    )
