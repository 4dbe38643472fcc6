"""Strata: sets of items at about the same position."""

from collections.abc import Iterator, Mapping
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.position.arguments import as_codes, as_frame, as_numbers, require_choice, require_columns, require_integer
from seqleak.position.columns import filled, position_values, task_kind
from seqleak.position.scoring.metrics import equalized_score
from seqleak.stats.ranks import crossed, renumbered

GAP_EDGES = (-20, 0, 20, 40, 60, 80, 100, 130, 160, 200, 250, 300, 400, 500, 750, 1000)
GENES_APART_EDGES = (1, 2, 3, 5, 10, 20, 50, 100, 300, 1000)
LARGEST_GAP_EDGES = (50, 100, 150, 200, 300, 500, 1000, 2000)
GENE_SCHEME = {"directon_pos": "cat", "replication_strand": "cat", "dist_origin": (0.25, 0.5, 0.75), "length": 5}
PROGNOSTIC_BINS = 20
SCHEMES = ("auto", "adjacent", "pair", "gene", "prognostic")


def make_strata(features: Any, scheme: str | Mapping[str, Any] = "auto") -> np.ndarray:
    """Each item's stratum, numbered from 0.

    `scheme` is "adjacent", "pair", "gene", or a dict from a column to left-closed bin edges, to a number of quantile
    bins, or to "cat". In the last two kinds of scheme, missing values have a bin of their own.
    """
    frame = as_frame(features, "features")
    if not isinstance(scheme, Mapping):
        require_choice("scheme", scheme, SCHEMES)
    strata = np.zeros(len(frame), np.int32)
    for bins in _bins(frame, task_kind(frame) if scheme == "auto" else scheme):
        strata = renumbered(crossed(strata, bins))[0]
    return strata


def prognostic_strata(prediction: Any, groups: Any = None) -> np.ndarray:
    """Twenty quantile bins of a position model's predictions in each genome. Ties share a bin, and NaN has its own."""
    return (np.nan_to_num(equalized_score(prediction, None, groups), nan=1) * PROGNOSTIC_BINS).astype(np.int32)


def _bins(frame: pl.DataFrame, scheme: str | Mapping[str, Any]) -> Iterator[np.ndarray]:
    if scheme == "adjacent":
        yield position_values(frame, "same_strand")
        yield np.digitize(position_values(frame, "gap"), GAP_EDGES)
    elif scheme == "pair":
        yield np.digitize(position_values(frame, "genes_apart"), GENES_APART_EDGES, right=True)
        yield np.digitize(position_values(frame, "strand_switches"), (1, 2, 3))
        yield np.digitize(position_values(frame, "max_intervening_gap"), LARGEST_GAP_EDGES)
        yield position_values(frame, "same_strand")
    elif scheme == "gene":
        present = filled(frame, tuple(GENE_SCHEME))
        require_columns(frame.columns, [] if present else GENE_SCHEME, "The gene scheme")
        yield from _bins(frame, {name: GENE_SCHEME[name] for name in present})
    elif isinstance(scheme, Mapping):
        require_columns(frame.columns, scheme, "The scheme")
        yield from (_custom_bins(frame[name], bins) for name, bins in scheme.items())
    else:
        raise InputError("Prognostic strata need predictions: use prognostic_strata(position_model(...), groups).")


def _custom_bins(column: pl.Series, bins: Any) -> np.ndarray:
    name = f"The column {column.name!r}"
    if isinstance(bins, str):
        require_choice(f"A word for the bins of {column.name!r}", bins, ("cat",))
        known = (column.fill_nan(None) if column.dtype.is_float() else column).is_not_null()
        codes = np.zeros(len(column), np.int64)
        if known.any():
            codes[known.to_numpy()] = as_codes(column.filter(known), name)[0] + 1
        return codes
    values = as_numbers(column, name)
    finite = values[np.isfinite(values)]
    if isinstance(bins, Integral):
        require_integer(f"The number of bins of {column.name!r}", bins, 1, 10**6)
        edges = np.quantile(finite, np.arange(1, int(bins)) / int(bins)) if len(finite) else finite
    else:
        edges = np.sort(as_numbers(bins, f"The list of edges for {column.name!r}"))
    return np.where(np.isnan(values), 0, 1 + np.digitize(values, edges))
