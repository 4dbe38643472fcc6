"""FASTQ, read as FASTA is, with a column `quality` too. As in Cock et al. (2010), lines may be wrapped."""

import re
from collections.abc import Iterator

import polars as pl

from seqleak.core.errors import InputError
from seqleak.inputs.files import BLOCK, InputPath
from seqleak.inputs.formats.fasta import table_of_records
from seqleak.inputs.formats.lines import numbered_lines
from seqleak.inputs.table import VERBATIM, Table

_SHAPE = "a FASTQ record has @name, the sequence, a line with +, and as many quality codes as there are bases."
_COLUMNS = dict.fromkeys(("header", "sequence", "quality"), pl.String)


def is_fastq(lines: list[str]) -> bool:
    return re.match(r"@.*\n(?:[A-Za-z.-]+\n)*\+", "\n".join(filter(None, map(str.strip, lines)))) is not None


def open_fastq(path: InputPath) -> Table:
    return table_of_records(path, "fastq", _batches)


def _batches(path: InputPath) -> Iterator[pl.DataFrame]:
    batch, size = [], 0
    for header, sequence, quality in _records(path):
        batch.append((header, sequence, quality))
        size += len(header) + 2 * len(sequence) + 1
        if size >= BLOCK:
            yield pl.DataFrame(batch, _COLUMNS, orient="row")
            batch, size = [], 0
    if batch:
        yield pl.DataFrame(batch, _COLUMNS, orient="row")


def _records(path: InputPath) -> Iterator[tuple[str, str, str]]:
    """Quality codes include @ and +, so only their count tells where a record ends."""
    lines = enumerate((line for block in numbered_lines(path) for line in block[VERBATIM].to_list()), 1)

    def following(first: int) -> str:
        for _, line in lines:
            return line.strip()
        raise InputError(f"{path}, line {first:,}: the last record is cut short; {_SHAPE}")

    for number, name in lines:
        if not name.strip():
            continue
        sequence = quality = line = ""
        while name.startswith("@") and not (line := following(number)).startswith(("+", "@")):
            sequence += line
        while line.startswith("+") and len(quality) < len(sequence):
            quality += following(number)
        if not line.startswith("+") or len(quality) != len(sequence):
            raise InputError(f"{path}, line {number:,}: {_SHAPE}")
        yield name[1:], sequence, quality
