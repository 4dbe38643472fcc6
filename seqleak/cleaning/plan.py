"""The options of clean and split, and their defaults. Field names mirror the flags."""

import math
import os
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

from seqleak.core.errors import InputError
from seqleak.core.kinds import EXACT, KINDS, LOCUS_GAP, NEAR, TWIN, WINDOW, Kind
from seqleak.core.settings import SPLITS, comma_list, flag

REFERENCE = "reference"
_KINDS = [kind for kind in KINDS if kind.option]
# The words of --links, in the order that clean.json has always had them.
LINKS = (*dict.fromkeys(str(kind.option) for kind in (EXACT, NEAR, WINDOW, TWIN, *_KINDS)), REFERENCE)
CHOICES = {
    "mode": ("filter", "resplit"),
    "group_by": ("auto", "cluster", "locus", "chromosome"),
    "drop_from": ("test", "train"),
    "out_format": ("auto", "csv", "tsv", "parquet", "fasta", "jsonl"),
}
LINK_OPTIONS = ("links", "near_threshold", "overlap_threshold", "strict")  # those that say what is related
BALANCES = ("length", "composition", "ambiguous", "case")
FIRST_FRACTIONS = (0.8, 0.1, 0.1)
_EXCLUDES = {"test_chroms": ("fractions", "k_folds", "keep", "drop_bridges"), "keep": ("drop_bridges",)}
MAX_FOLDS = 100
MAX_LOCUS_GAP = 10**10


class Comparison(NamedTuple):
    later: int  # a part that a model is scored on
    earlier: list[int]  # the parts that it has learnt from by then


@dataclass(frozen=True)
class Plan:
    mode: str = "filter"
    group_by: str = "auto"
    links: tuple[str, ...] = LINKS
    near_threshold: float | None = None  # None leaves the audit's own
    overlap_threshold: float | None = None
    locus_gap: int = LOCUS_GAP
    fractions: tuple[float, ...] | None = None  # of train, dev and test; they add up to 1
    k_folds: int | None = None
    drop_from: str = "test"
    drop_bridges: bool = False
    drop_reference: bool = False
    out_format: str = "auto"
    reaudit: bool = True
    force: bool = False
    strict: bool = False  # whether links that are judged harmless count too
    test_chroms: tuple[str, ...] = ()
    dev_chroms: tuple[str, ...] = ()
    keep: str | None = None  # the folder of an earlier result
    dedupe: bool = False
    drop_conflicts: bool = False
    control: bool = False
    balance: tuple[str, ...] = ()  # what the classes must match in

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise InputError(f"{flag(name)} must be one of {', '.join(choices)}, not {getattr(self, name)!r}.")
        for name in ("near_threshold", "overlap_threshold"):
            if (share := getattr(self, name)) is not None and not 0 < share <= 1:
                raise InputError(f"{flag(name)} is a share: it must be above 0 and at most 1, not {share}.")
        if not 0 <= self.locus_gap <= MAX_LOCUS_GAP:
            raise InputError(f"--locus-gap must be between 0 and {MAX_LOCUS_GAP:,}, not {self.locus_gap}.")
        if self.k_folds is not None and not 2 <= self.k_folds <= MAX_FOLDS:
            raise InputError(f"--k-folds must be between 2 and {MAX_FOLDS}, not {self.k_folds}.")
        if self.k_folds and self.fractions:
            raise InputError("Give --fractions or --k-folds, not both.")
        if self.mode == "filter" and (self.fractions or self.drop_bridges):
            raise InputError(f"{'--fractions' if self.fractions else '--drop-bridges'} needs --mode resplit.")
        if self.mode == "resplit" and self.drop_from == "train" and not (self.test_chroms or self.keep):
            raise InputError("--drop-from train keeps a test set whole, so a new split needs --test-chroms or --keep.")
        if self.dev_chroms and not self.test_chroms:
            raise InputError("--dev-chroms needs --test-chroms.")
        for name, others in _EXCLUDES.items():
            if getattr(self, name) and self.mode == "filter":
                raise InputError(f"{flag(name)} makes a new split, so it cannot go with --mode filter.")
            if getattr(self, name) and (given := [other for other in others if getattr(self, other)]):
                raise InputError(f"Give {flag(name)} or {flag(given[0])}, not both.")

    @classmethod
    def take(cls, options: dict[str, Any]) -> "Plan":
        """Remove the plan's options from all options, as people give them: None for a default, comma lists."""
        taken = {field.name: options.pop(field.name, None) for field in fields(cls)}
        given = {name: value for name, value in taken.items() if value is not None}
        if options.pop("no_reaudit", False):
            given["reaudit"] = False
        if "links" in given:
            given["links"] = _links(given["links"])
        if "fractions" in given:
            given["fractions"] = _fractions(given["fractions"])
        for name in given.keys() & {"test_chroms", "dev_chroms"}:
            given[name] = _chromosomes(name, given[name])
        if "balance" in given:
            given["balance"] = _balances(given["balance"])
        if "keep" in given:
            given["keep"] = os.fspath(given["keep"]) or "."
        if given.keys() & _EXCLUDES:
            given.setdefault("mode", "resplit")
        return cls(**given)

    @classmethod
    def take_first(cls, options: dict[str, Any]) -> "Plan":
        """The same for a first split, which is a resplit with fractions of its own."""
        if options.setdefault("mode", "resplit") != "resplit":
            raise InputError("split has no modes: it assigns all items.")
        plan = cls.take(options)
        return plan if plan.makes_parts else replace(plan, fractions=FIRST_FRACTIONS)

    @property
    def makes_parts(self) -> bool:
        """Whether it says what the parts are, so that the input needs no split."""
        return bool(self.fractions or self.k_folds or self.test_chroms or self.keep)

    @property
    def allocates(self) -> bool:
        """Whether the parts of the items are still to be chosen."""
        return self.mode == "resplit" and not self.test_chroms

    @property
    def spares_test(self) -> bool:
        """Whether the test set is to stay whole. Every fold is a test set in its turn, so none can be spared."""
        return self.drop_from == "train" and not self.k_folds

    @property
    def kinds(self) -> list[Kind]:
        return [kind for kind in _KINDS if kind.option in self.links or kind.name in self.links]

    @property
    def parts(self) -> tuple[str, ...]:
        """The names of what items are assigned to: splits or folds."""
        return tuple(f"fold{number}" for number in range(self.k_folds)) if self.k_folds else SPLITS

    @property
    def comparisons(self) -> list[Comparison]:
        numbers = range(len(self.parts))
        if self.k_folds:
            return [Comparison(fold, [other for other in numbers if other != fold]) for fold in numbers]
        return [Comparison(split, list(range(split))) for split in numbers[1:]]


def _links(value: Any) -> tuple[str, ...]:
    """Words of LINKS. A kind that shares its word with another stays under its own name when it is asked for alone."""
    names = {name.lower() for name in comma_list(value)}
    if (wrong := names - {*LINKS, "all", *(kind.name for kind in _KINDS)}) or not names:
        given = ", ".join(sorted(wrong)) or "nothing"
        raise InputError(f"--links takes all, or some of {', '.join(LINKS)}; it was given {given}.")
    kinds = [kind for kind in _KINDS if names & {"all", kind.option, kind.name}]
    kinds.sort(key=lambda kind: LINKS.index(kind.option))
    partly_asked = {kind.option for kind in _KINDS if kind not in kinds}
    words = dict.fromkeys(kind.name if kind.option in partly_asked else str(kind.option) for kind in kinds)
    return (*words, REFERENCE) if names & {"all", REFERENCE} else tuple(words)


def _balances(value: Any) -> tuple[str, ...]:
    names = {name.lower() for name in comma_list(value)}
    if (wrong := names - {*BALANCES, "all"}) or not names:
        given = ", ".join(sorted(wrong)) or "nothing"
        raise InputError(f"--balance takes all, or some of {', '.join(BALANCES)}; it was given {given}.")
    return tuple(name for name in BALANCES if names & {name, "all"})


def _chromosomes(option: str, value: Any) -> tuple[str, ...]:
    if not (names := comma_list([value] if isinstance(value, int) else value)):
        raise InputError(f"{flag(option)} needs the names of chromosomes, such as chr8,chr9.")
    return names


def _fractions(value: Any) -> tuple[float, ...]:
    """Three shares from 0.8,0.1,0.1 or 80,10,10; two numbers are train and test."""
    problem = f"--fractions needs TRAIN,DEV,TEST or TRAIN,TEST that add up to 1, such as 0.8,0.1,0.1, not {value!r}."
    try:
        numbers = [float(entry.removesuffix("%")) for entry in comma_list(value)]
    except (TypeError, ValueError):
        raise InputError(problem) from None
    whole = any(math.isclose(sum(numbers), total, rel_tol=0.011) for total in (1, 100))
    if len(numbers) not in (2, 3) or min(numbers) < 0 or not whole:
        raise InputError(problem)
    if not numbers[0] or not numbers[-1]:
        raise InputError("--fractions must give both train and test a share above 0.")
    train, *dev, test = (number / math.fsum(numbers) for number in numbers)
    return train, sum(dev, 0.0), test
