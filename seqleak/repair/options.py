"""The options that negatives has beside those of split. Field names mirror the flags."""

from dataclasses import dataclass, fields
from numbers import Integral
from pathlib import Path
from typing import Any

from seqleak.core.errors import InputError
from seqleak.core.settings import comma_list

MATCHES = ("length", "gc", "composition", "ambiguous", "repeats", "site")
MAX_RATIO = 1000
_DERIVED = ("new_split", "drop_from")
_SPLITTING = ("fractions", "k_folds", "test_chroms", "dev_chroms", "keep")
_SINGULARS = {word.removesuffix("s"): word for word in MATCHES}
_SYNONYMS = {**_SINGULARS, "none": "length", "dinucleotide": "composition", "n": "ambiguous"}


@dataclass(frozen=True)
class Request:
    positive: str | None = None
    match: tuple[str, ...] = MATCHES
    ratio: int = 1
    include: tuple[Any, ...] = ()  # files or frames of intervals
    exclude: tuple[Any, ...] = ()
    drop_unmatched: bool = False
    new_split: bool = False  # whether an option asks for a split other than the positives' own
    drop_from: str | None = None  # for their own split, where a plan for a new one could not hold it

    @classmethod
    def take(cls, options: dict[str, Any]) -> "Request":
        """Remove these options from all options, as people give them. Those of the plan must still be there."""
        taken = {field.name: options.pop(field.name, None) for field in fields(cls) if field.name not in _DERIVED}
        new_split = any(options.get(name) for name in _SPLITTING)
        ratio = 1 if taken["ratio"] is None else taken["ratio"]
        if not isinstance(ratio, Integral) or not 1 <= int(ratio) <= MAX_RATIO:
            raise InputError(f"--ratio must be a whole number between 1 and {MAX_RATIO:,}, not {ratio!r}.")
        return cls(
            positive=None if taken["positive"] is None else str(taken["positive"]),
            match=MATCHES if taken["match"] is None else _matches(taken["match"]),
            ratio=int(ratio),
            include=_inputs(taken["include"]),
            exclude=_inputs(taken["exclude"]),
            drop_unmatched=bool(taken["drop_unmatched"]),
            new_split=new_split,
            drop_from=None if new_split else options.pop("drop_from", None),
        )


def _matches(value: Any) -> tuple[str, ...]:
    """Words of MATCHES. Lengths are always matched, and composition includes GC."""
    words = {_SYNONYMS.get(word.removesuffix("s"), word) for word in map(str.lower, comma_list(value))}
    if (wrong := words - {*MATCHES, "all"}) or not words:
        given = ", ".join(sorted(wrong)) or "nothing"
        raise InputError(f"--match takes all, or some of {', '.join(MATCHES)}; it was given {given}.")
    implied = {"length", *["gc"] * ("composition" in words)}
    return tuple(word for word in MATCHES if word in words | implied or "all" in words)


def _inputs(value: Any) -> tuple[Any, ...]:
    inputs: list[Any] = []
    for entry in value if isinstance(value, list | tuple) else [] if value is None else [value]:
        inputs += comma_list(entry) if isinstance(entry, str) and not Path(entry).exists() else [entry]
    return tuple(inputs)
