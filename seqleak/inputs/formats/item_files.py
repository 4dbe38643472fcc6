"""A folder with one small text file per sequence, as Genomic Benchmarks ships its tasks."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from seqleak.core.errors import InputError
from seqleak.inputs.files import BLOCK, MAX_LINE, TOO_LONG, not_utf8
from seqleak.inputs.table import Table

_FIRST_BATCH = 64  # a sample reads only this many files


def open_item_files(folder: Path, members: tuple[str, ...]) -> Table:
    location = folder.absolute()

    def read(columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        texts: list[str | None] = []
        size = 0
        for count, member in enumerate(members, 1):
            texts.append(_content(f"{location}{os.sep}{member}") if "sequence" in columns else None)
            size += len(texts[-1] or "")
            if size >= BLOCK or count in (_FIRST_BATCH, len(members)):
                ids = [name.rpartition(".")[0] for name in members[count - len(texts) : count]]
                yield pl.DataFrame({"id": ids, "sequence": texts}, {"id": pl.String, "sequence": pl.String})
                texts, size = [], 0

    return Table(folder, "files", ("id", "sequence"), read, members=members)


def _content(path: str) -> str:
    with open(path, "rb", buffering=0) as file:
        if os.fstat(file.fileno()).st_size > MAX_LINE:
            raise InputError(f"{path} is {TOO_LONG}.")
        try:
            return file.read().decode().removeprefix("\ufeff").strip()
        except UnicodeError:
            raise not_utf8(path) from None
