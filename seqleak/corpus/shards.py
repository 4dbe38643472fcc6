"""Telling what each file of a corpus is, and cutting it into shards: the parts that can be read by themselves."""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl

from seqleak.core.errors import InputError
from seqleak.corpus.records import Piece, fasta_pieces, overlapping, require_dna
from seqleak.corpus.rows import json_pieces, sequence_columns, table_pieces
from seqleak.inputs.files import InputPath, open_bytes, reading
from seqleak.inputs.formats import open_table
from seqleak.inputs.names import columns_named
from seqleak.inputs.sequences import holds_dna
from seqleak.inputs.table import Table

PIECE_BASES = 1 << 22
_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
_TEXT_TYPES = (pl.String, pl.Binary, pl.Categorical, pl.Enum, pl.List(pl.String), pl.Null)
_STREAMED = {b">": fasta_pieces, b"{": json_pieces}  # by their first sign; a task's readers limit a record's length
# Genomes are often offered in these forms too.
_UNREAD = {
    r"\.2bit": "a 2bit file. Convert it to FASTA with twoBitToFa",
    r"\.(zip|tgz|tar(\.(gz|bz2|xz|zst))?)": "an archive. Unpack it, and give the folder",
}


@dataclass(frozen=True)
class Shard:
    path: InputPath
    part: int  # of the file
    size: int  # bytes on disk
    read: Callable[[int], Iterator[Piece]]

    def pieces(self, overlap: int) -> Iterator[Piece]:
        size = max(PIECE_BASES, 4 * overlap)
        with reading(self.path):
            yield from require_dna(overlapping(self.read(size), size, overlap), self.path)


@dataclass(frozen=True)
class CorpusFile:
    """It has either shards of sequences, or regions."""

    corpus: str
    path: Path
    shards: tuple[Shard, ...] = ()
    regions: Table | None = None


def open_file(corpus: str, path: Path) -> CorpusFile:
    for ending, advice in _UNREAD.items():
        if re.search(f"{ending}$", path.name, re.IGNORECASE):
            raise InputError(f"{path} is {advice}.")
    place = InputPath(path)
    with reading(path):
        if path.is_file() and _lacks_bgzf_end(path):
            raise InputError(f"{path} is cut off: it lacks the block with which bgzip ends a file.")
        if path.is_file() and (read := _STREAMED.get(_first_sign(place))):
            return CorpusFile(corpus, path, (Shard(place, 0, path.stat().st_size, partial(read, place)),))
        table = open_table(path)
        sample, parts = table.sample(), table.parts()
        if table.format == "bed" or (interval_columns(table) and not any(map(holds_dna, sample))):
            return CorpusFile(corpus, path, regions=table)
        columns = sequence_columns(sample.get_columns(), path) if len(sample) else list(table.columns[:1])
        texts = [name for name, kind in sample.schema.items() if kind in _TEXT_TYPES]
        size = path.stat().st_size // len(parts)
        readers = (partial(table_pieces, part, columns, texts) for part in parts)
        shards = (Shard(place, number, size, reader) for number, reader in enumerate(readers))
        return CorpusFile(corpus, path, tuple(shards))


def interval_columns(table: Table) -> tuple[str, ...]:
    """The chromosome, start and end, or nothing."""
    named = [columns_named(role, table.columns) for role in ("chrom", "start", "end")]
    return tuple(names[0] for names in named) if all(named) else table.columns[:3] * (table.format == "bed")


def _lacks_bgzf_end(path: Path) -> bool:
    """Such a file is a row of gzip members, so it can end after any of them without troubling gzip."""
    with open(path, "rb") as file:
        start = file.read(len(_BGZF_END))
        if (start[:4], start[12:14]) != (_BGZF_END[:4], b"BC"):
            return False
        file.seek(-len(start), os.SEEK_END)
        return file.read() != _BGZF_END


def _first_sign(path: InputPath) -> bytes:
    with open_bytes(path) as file:
        return file.read(4096).removeprefix(BOM_UTF8).lstrip()[:1]
