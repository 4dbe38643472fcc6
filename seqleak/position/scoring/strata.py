"""Strata: sets of items at about the same position."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.position.arguments import as_codes, as_frame, as_numbers, require_choice, require_columns, require_integer
from seqleak.position.columns import filled, names_of, numbers_of, position_values, task_kind
from seqleak.position.pieces import Column, Columns, frame_of, whole_columns
from seqleak.position.scoring.metrics import equalized_score
from seqleak.position.scoring.ranks import rank
from seqleak.position.scoring.sample import Sample
from seqleak.position.scratch import Scratch, Stored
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
    bins = make_bins(whole_columns(frame, Scratch()), scheme)
    return _crossed_bins([column.piece(0) for column in bins], len(frame))


def prognostic_strata(prediction: Any, groups: Any = None) -> np.ndarray:
    """Twenty quantile bins of a position model's predictions in each genome. Ties share a bin, and NaN has its own."""
    return (np.nan_to_num(equalized_score(prediction, None, groups), nan=1) * PROGNOSTIC_BINS).astype(np.int32)


def prognostic_bins(sample: Sample, prediction: np.ndarray) -> np.ndarray:
    """`prognostic_strata` for predictions that are all finite."""
    return (rank(sample, prediction).percentile * PROGNOSTIC_BINS).astype(np.int8)


@dataclass(frozen=True)
class Strata:
    codes: Column  # numbered anew in each piece, since items of different pieces are never compared
    count: int  # over all pieces

    @classmethod
    def of(cls, bins: Sequence[Column], like: Column) -> Self:
        """The combinations of some columns of bins, for the items of the column `like`."""
        columns = {str(number): column for number, column in enumerate(bins)}

        def of_piece(number: int) -> tuple[pl.Series, pl.DataFrame]:
            frame = frame_of(columns, number)
            codes = _crossed_bins(frame.get_columns(), like.lengths[number])
            member = np.empty(codes.max(initial=-1) + 1, np.intp)
            member[codes] = np.arange(len(codes))
            return pl.Series(codes).shrink_dtype(), frame[member] if bins else frame

        put: Callable[[pl.Series], Stored[pl.Series]] = like.scratch.new_store()
        pieces, seen = [], None
        for codes, combinations in like.scratch.map(of_piece, like.numbers):
            pieces.append(put(codes))
            seen = combinations if seen is None or not bins else pl.concat([seen, combinations]).unique()
        return cls(like.derived(lambda number: pieces[number]()), 1 if seen is None else max(len(seen), 1))


def make_bins(features: Columns, scheme: str | Mapping[str, Any]) -> Iterator[Column]:
    """Each item's bin in each of the columns that a scheme crosses."""

    def binned(name: str, edges: Sequence[int], right: bool = False) -> Column:
        return position_values(features, name).map_arrays(lambda values: np.digitize(values, edges, right))

    def strands() -> Column:
        return position_values(features, "same_strand").map(lambda same: same.cast(pl.Int8))

    scheme = task_kind(features) if scheme == "auto" else scheme
    if scheme == "adjacent":
        yield from (strands(), binned("gap", GAP_EDGES))
    elif scheme == "pair":
        yield binned("genes_apart", GENES_APART_EDGES, right=True)
        yield from (binned("strand_switches", (1, 2, 3)), binned("max_intervening_gap", LARGEST_GAP_EDGES), strands())
    elif scheme == "gene":
        present = filled(features, tuple(GENE_SCHEME))
        require_columns(features, [] if present else GENE_SCHEME, "The gene scheme")
        yield from make_bins(features, {name: GENE_SCHEME[name] for name in present})
    elif isinstance(scheme, Mapping):
        require_columns(features, scheme, "The scheme")
        yield from (_custom_bins(features[name], name, bins) for name, bins in scheme.items())
    else:
        raise InputError("Prognostic strata need predictions: use prognostic_strata(position_model(...), groups).")


def _custom_bins(column: Column, name: str, bins: Any) -> Column:
    if isinstance(bins, str):
        require_choice(f"A word for the bins of {name!r}", bins, ("cat",))
        known = column.map(lambda piece: piece.fill_nan(None)) if column.dtype.is_float() else column
        names_of(known.where(known.map(pl.Series.is_not_null)), f"The column {name!r}")
        return known
    numbers = numbers_of(column, f"The column {name!r}")
    if isinstance(bins, Integral):
        require_integer(f"The number of bins of {name!r}", bins, 1, 10**6)
        edges = numbers.quantiles(np.arange(1, int(bins)) / int(bins))
    else:
        edges = np.sort(as_numbers(bins, f"The list of edges for {name!r}"))
    return numbers.map_arrays(lambda values: np.where(np.isnan(values), 0, 1 + np.digitize(values, edges)))


def _crossed_bins(bins: Sequence[pl.Series], length: int) -> np.ndarray:
    """A number from 0 for each combination of values. Null is a value, and comes first."""
    strata = np.zeros(length, np.int32)
    for values in bins:
        codes = np.zeros(length, np.int32)
        if values.count():
            known = values.is_not_null().to_numpy() if values.has_nulls() else slice(None)
            codes[known] = as_codes(values.drop_nulls(), "A bin")[0] + 1
        strata = renumbered(crossed(strata, codes))[0]
    return strata
