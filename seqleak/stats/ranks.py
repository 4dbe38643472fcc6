"""Ranks within cells, and the integer codes of those cells."""

import numpy as np


def ranks_in_cells(
    cell: np.ndarray, score: np.ndarray, positive: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The order that sorts the items by cell and score, and three values for each item in that order.

    These are 2 x its midrank - 1, the size of its cell, and the precision of calling it and all above it positive.
    """
    order = np.argsort(score)
    order = order[np.argsort(cell[order], kind="stable")]
    new_cell = _changes(cell[order])
    cell_start, cell_end = _runs(new_cell)
    tie_start, tie_end = _runs(new_cell | _changes(score[order]))
    positives = np.zeros(len(order) + 1, np.uint32)
    np.cumsum(positive[order], dtype=np.uint32, out=positives[1:])
    precision = (positives[cell_end] - positives[tie_start]) / (cell_end - tie_start)
    return order, tie_start + tie_end - 2 * cell_start, cell_end - cell_start, precision


def _changes(values: np.ndarray) -> np.ndarray:
    return values[1:] != values[:-1]


def _runs(breaks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Per item, where its run starts and ends; `breaks` marks the gaps between runs."""
    bounds = np.flatnonzero(np.concatenate([[True], breaks, [True]])).astype(np.uint32)
    lengths = np.diff(bounds)
    return np.repeat(bounds[:-1], lengths), np.repeat(bounds[1:], lengths)


def index_in_group(group: np.ndarray) -> np.ndarray:
    """Each item's 0-based index among the items of its group, in input order."""
    sizes = np.bincount(group)
    index = np.empty(len(group), np.int64)
    index[np.argsort(group, kind="stable")] = np.arange(len(group)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return index


def crossed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """One code per pair of codes, in the narrowest type, since NumPy sorts 16-bit integers in linear time."""
    codes = first.astype(np.int64) * (int(second.max(initial=0)) + 1) + second
    largest = int(codes.max(initial=0))
    return codes.astype(np.min_scalar_type(largest)) if largest < 2**32 else codes


def renumbered(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each integer's number among the sorted distinct ones, and those. Small integers need no sort."""
    if codes.min(initial=0) < 0 or codes.max(initial=0) > len(codes):
        distinct, numbers = np.unique(codes, return_inverse=True)
        return numbers.astype(np.int32), distinct
    present = np.bincount(codes) > 0
    return (np.cumsum(present, dtype=np.int32) - 1)[codes], np.flatnonzero(present)
