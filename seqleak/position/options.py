"""The options of an evaluation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np

from seqleak.core.errors import InputError
from seqleak.position.arguments import require_choice, require_integer
from seqleak.position.columns import GENE_COLUMNS, PAIR_COLUMNS
from seqleak.position.model.design import Spec
from seqleak.position.model.fit import MODELS
from seqleak.position.scoring.strata import SCHEMES


@dataclass(frozen=True)
class Options:
    """The keywords of `evaluate`."""

    strata: Any = None
    scheme: str | Mapping[str, Any] = "auto"
    spec: Spec = "auto"
    folds: Any = "auto"
    seed: int = 0
    n_boot: int = 2000
    method: str = "auto"
    block_size: int = 50
    aggregate: str = "mean"
    train_mask: Any = None
    eval_mask: Any = None
    position_columns: Sequence[str] | None = None
    level: float = 0.95
    model: str = "logistic"
    threads: int | None = None

    def __post_init__(self) -> None:
        require_choice("model", self.model, MODELS)
        require_choice("aggregate", self.aggregate, ("mean", "pooled"))
        if not isinstance(self.scheme, Mapping):
            require_choice("scheme", self.scheme, SCHEMES)
        if not isinstance(self.level, Real) or not 0 < self.level < 1:
            raise InputError(f"level must lie between 0 and 1, such as 0.95, not {self.level!r}.")
        if self.threads is not None:
            require_integer("threads", self.threads, 1, 4096)

    @classmethod
    def of(cls, **options: Any) -> Self:
        if unknown := options.keys() - cls.__dataclass_fields__:
            raise InputError(f"Unknown option {min(unknown)!r}. Choose from {', '.join(cls.__dataclass_fields__)}.")
        return cls(**options)

    @property
    def columns(self) -> list[str] | None:
        given = self.position_columns
        return None if given is None else [given] if isinstance(given, str) else list(given)

    @property
    def model_columns(self) -> list[str]:
        """The columns that the caller named for the position model."""
        return [*(self.columns or ()), *(() if isinstance(self.spec, str) else self.spec)]

    @property
    def feature_columns(self) -> list[str]:
        """Every column that may be read as position."""
        binned = self.scheme if isinstance(self.scheme, Mapping) else ()
        return [*PAIR_COLUMNS, *GENE_COLUMNS, *self.model_columns, *binned]

    @property
    def per_item(self) -> dict[str, Any]:
        """The options that were given as a value for each item."""
        given = {name: getattr(self, name) for name in ("strata", "train_mask", "eval_mask")}
        given["folds"] = self.folds if np.ndim(self.folds) else None
        return {name: values for name, values in given.items() if values is not None}
