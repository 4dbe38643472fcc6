"""Rows as their file spells them, for writing them again unchanged."""

import numpy as np
import polars as pl
import pyarrow as pa

_CR, _LF = b"\r\n"


def cut_lines(text: str, first: np.ndarray, last: np.ndarray) -> pl.Series:
    """The text of each range of lines, without its last line end. Lines count from 0, and ranges hold both ends."""
    content = text.encode()
    codes = np.frombuffer(content, np.uint8)
    is_end = codes == _LF
    if "\r" in text:
        is_end |= (codes == _CR) & ~np.append(is_end[1:], False)
    starts = np.concatenate([[0], np.flatnonzero(is_end) + 1, [len(content)]])
    # Every second string is a range, and those between them are what is skipped.
    offsets = np.append(np.column_stack([starts[first], starts[last + 1]]), len(content))
    pieces = pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(content))
    return pl.Series(pieces).gather_every(2).str.strip_chars_end("\r\n")
