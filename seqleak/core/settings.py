"""The options of an audit and their defaults. Field names mirror the flags."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from seqleak.core.errors import InputError

SPLITS = ("train", "dev", "test")
TRAIN, DEV, TEST = range(3)
RULE_SETS = ("v1.2.1", "v2.0", "v3.0")
BOTH = "both"  # for --unseen: every sequence of an item
CHOICES = {
    "rules": RULE_SETS,
    "homology": ("auto", "builtin", "blast", "mmseqs", "off"),
    "translate": ("auto", "on", "off"),
    "genome_method": ("kmer", "minimap2"),
    "metric": ("auto", "mcc", "acc", "f1", "auroc"),
}
_RANGES = {
    "k": (8, 31),
    "sketch_scale": (1, 10_000),
    "max_df": (1, 1_000_000),
    "homology_max_test": (1, 2**31),
    "min_identity": (60, 100),
    "min_cover": (0, 1),
    "min_edits": (1, 100),
    "n_boot": (0, 100_000),
    "folds": (2, 100),
    "seed": (0, 2**32 - 1),
    "threads": (1, 4096),
    "examples": (0, 1000),
    "published_best": (-1, 1),
}
_LISTS = ("checks", "skip", "genome", "supervised")
_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9, "t": 10**12, "ki": 2**10, "mi": 2**20, "gi": 2**30, "ti": 2**40}
MIN_MEMORY = 200 * 10**6


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Settings:
    rules: str = RULE_SETS[-1]
    checks: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    thresholds: str | Path | Mapping[str, Mapping[str, float | None]] | None = None
    metric: str = "auto"
    published_best: float | None = None
    homology: str = "auto"
    homology_max_test: int = 2000
    blast_bin: str | None = None
    mmseqs_bin: str | None = None
    genome: tuple[str, ...] = ()
    genome_registry: str | None = None
    genome_method: str = "kmer"
    minimap2_bin: str | None = None
    k: int = 21
    sketch_scale: int | None = None
    max_df: int = 64
    n_boot: int = 1000
    folds: int = 5
    seed: int = 0
    examples: int = 5
    threads: int = field(default_factory=usable_cores)
    memory_limit: int | None = None
    workdir: str | Path | None = None
    scheduler: str | None = None
    min_identity: float | None = None
    min_cover: float | None = None
    ignore_lowercase: bool = False
    translate: str = "auto"
    unseen: str | None = None
    min_edits: int | None = None
    corpus: tuple[str, ...] = ()  # each NAME=PATH[,PATH]
    supervised: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise InputError(f"{flag(name)} must be one of {', '.join(choices)}, not {getattr(self, name)!r}.")
        for name, (low, high) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                raise InputError(f"{flag(name)} must be between {low:,} and {high:,}, not {value}.")
        if self.memory_limit is not None and self.memory_limit < MIN_MEMORY:
            raise InputError("--memory-limit is too small to work in: give at least 200MB.")

    @classmethod
    def of(cls, **options: Any) -> "Settings":
        """Settings from options as people give them: None for a default, comma lists, sizes such as 2GB."""
        options.pop("quiet", None)  # a flag like the others, but the library never prints
        if unknown := options.keys() - {field.name for field in fields(cls)}:
            raise InputError(f"Unknown option: {', '.join(sorted(unknown))}.")
        given = {name: value for name, value in options.items() if value is not None}
        for name in given.keys() & _LISTS:
            given[name] = comma_list(given[name])
        if "corpus" in given:
            given["corpus"] = _named_paths(given["corpus"])
        if isinstance(given.get("sketch_scale"), str):
            given["sketch_scale"] = _parse_scale(given["sketch_scale"])
        if isinstance(given.get("memory_limit"), str):
            given["memory_limit"] = parse_size(given["memory_limit"])
        return cls(**given)

    @property
    def v2(self) -> bool:
        """Whether the chance guard and the rules for regression apply."""
        return self.rules != "v1.2.1"

    def since(self, rules: str) -> bool:
        """Whether the rule set is that one or a later one."""
        return RULE_SETS.index(self.rules) >= RULE_SETS.index(rules)

    @property
    def given_criteria(self) -> dict[str, Any]:
        """The fields of Criteria that flags have set. They hold for every check and table."""
        flagged = {"homolog_id": self.min_identity, "homolog_cov": self.min_cover}
        return {name: float(value) for name, value in flagged.items() if value is not None}

    @property
    def by_sequence_alone(self) -> bool:
        """Whether coordinates link nothing: those of a pair place only one element, and variants all share theirs."""
        return bool(self.unseen or self.min_edits)

    @property
    def aligner(self) -> str:
        return "builtin" if self.homology == "auto" else self.homology


@dataclass(frozen=True)
class Switches:
    """The sizes of a task above which a search takes a cheaper method. Tests set them to force each on small input."""

    unsampled_kmers: int = 5_000_000  # above it, only a sample of the k-mers is indexed
    two_seed_bases: int = 5_000_000  # above it, homologs are sought with one spaced seed instead of two
    every_offset_bases: int = 8_000_000  # above it, positional twins are sought at every 4th to 11th offset
    unsampled_seed_bases: int = 20_000_000  # above it, spaced seeds are sampled, and all need a similar context


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def comma_list(value: Any) -> tuple[str, ...]:
    """The entries of "a,b", of ["a", "b"] or of a mixture."""
    parts = [value] if isinstance(value, str | Path) else value
    return tuple(entry.strip() for part in parts for entry in str(part).split(",") if entry.strip())


def _named_paths(value: Any) -> tuple[str, ...]:
    """NAME=PATH for each entry of a list, or of a dict from names to one path or several."""
    if isinstance(value, Mapping):
        return tuple(f"{name}={path}" for name, paths in value.items() for path in _named_paths(paths))
    return tuple(map(str, [value] if isinstance(value, str | os.PathLike) else value))


def _parse_scale(text: str) -> int | None:
    if not re.fullmatch("auto|[0-9]{1,9}", text):
        raise InputError(f"--sketch-scale needs a whole number or auto, not {text!r}.")
    return None if text == "auto" else int(text)


def parse_size(text: str) -> int:
    match = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]{1,15})?) *([kmgt]i?|)b?", text.strip().lower())
    if not match:
        raise InputError(f"--memory-limit needs a size such as 500MB or 2GB, not {text!r}.")
    return int(float(match[1]) * _UNITS[match[2]])
