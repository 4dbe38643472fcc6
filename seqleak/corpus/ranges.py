"""Loops over many ranges, as operations on arrays."""

import numpy as np


def expand(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every value of some ranges: the number of its range, and the value."""
    counts = (stops - starts).astype(np.int64)
    ranges = np.repeat(np.arange(len(counts)), counts)
    return ranges, np.arange(len(ranges)) + (stops - np.cumsum(counts)).take(ranges)


def position_of_max(values: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    """In each of the segments that begin at `firsts`. Of equal values, the last one wins."""
    return np.maximum.reduceat((values << 32) | np.arange(len(values)), firsts) & 0xFFFFFFFF
