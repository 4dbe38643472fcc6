"""Sorting millions of numbers."""

import numpy as np
import polars as pl


def ascending(numbers: np.ndarray) -> np.ndarray:
    """By Polars, since on AMD's Zen 4 NumPy takes three times as long."""
    return pl.Series(numbers).sort(multithreaded=False).to_numpy()
