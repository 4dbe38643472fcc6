"""Sequences as the outside programs read them."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa

from seqleak.dna.sequences import LOWER, Sequences

Batches = Iterable[tuple[np.ndarray, Sequences]]  # (our numbers, their sequences)

# Ambiguity codes and bases with a flag other than LOWER are N.
_LETTERS = bytes(ord("ACGT"[byte & 3] if byte & ~LOWER < 4 else "N") for byte in range(256))
# No program can seed an alignment on less, and given only such sequences they stop with an error.
_SEED, _MIN_LENGTH = "[ACGT]{11}", 18


def write_fasta(path: Path, batches: Batches) -> pl.DataFrame:
    """Write the sequences that can be aligned, named by our numbers. Returns each one's `number` and `length`."""
    written = [pl.DataFrame(schema={"number": pl.Int64, "length": pl.Int64})]
    with open(path, "wb") as file:
        for numbers, sequences in batches:
            letters = sequences.raw.tobytes().translate(_LETTERS)
            text = pa.LargeStringArray.from_buffers(
                len(sequences), pa.py_buffer(np.ascontiguousarray(sequences.offsets)), pa.py_buffer(letters)
            )
            records = pl.DataFrame({"number": numbers.astype(np.int64), "length": sequences.lengths, "text": text})
            records = records.filter(pl.col("length") >= _MIN_LENGTH, pl.col("text").str.contains(_SEED))
            lines = records.select(pl.format(">{}\n{}", "number", "text"))
            lines.write_csv(file, include_header=False, quote_style="never")
            written.append(records.drop("text"))
    return pl.concat(written)
