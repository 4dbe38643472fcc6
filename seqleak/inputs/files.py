"""Opening files, and the one place where a library's complaint about one becomes an InputError."""

import hashlib
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from xopen import xopen

from seqleak.core.errors import InputError, SeqleakError

BLOCK = 4 << 20  # bytes read at a time
MAX_BASES = 10_000_000
MAX_LINE = 8 * MAX_BASES  # room for the longest sequence written as spaced 6-mers
_MOST_LEADING_LINES = 100_000
TOO_LONG = f"longer than the limit of {MAX_BASES // 10**6} Mb for one sequence"
GENOME_AS_REFERENCE = "--reference takes a benchmark. To look for items in a genome, give it as --corpus NAME=FILE."


class InputPath(os.PathLike[str]):
    """Opens the same file from any working directory, and prints as the user typed it."""

    def __init__(self, typed: Path) -> None:
        self.typed, self._absolute = typed, str(typed.absolute())

    def __fspath__(self) -> str:
        return self._absolute

    def __str__(self) -> str:
        return str(self.typed)


AnyPath = Path | InputPath


@contextmanager
def reading(name: object) -> Iterator[None]:
    """Every decompressor and parser has exceptions of its own, and to the user they all mean the same."""
    try:
        yield
    except (SeqleakError, MemoryError):
        raise
    except UnicodeError:
        raise not_utf8(name) from None
    except Exception as error:
        raise InputError(f"{name} cannot be read: {cause_of(error)}") from error


@contextmanager
def reading_reference() -> Iterator[None]:
    """A sequence that is too long for a benchmark is most likely a chromosome."""
    try:
        yield
    except InputError as error:
        if TOO_LONG not in str(error):
            raise
        raise InputError(f"{error} {GENOME_AS_REFERENCE}") from error


def cause_of(error: BaseException) -> str:
    return getattr(error, "strerror", None) or str(error).strip().partition("\n")[0][:300]


def not_utf8(name: object) -> InputError:
    return InputError(f"{name} is not UTF-8 text. Save it as UTF-8, or give --format if it is not text.")


def open_bytes(path: AnyPath) -> BinaryIO:
    """The decompressed content."""
    return xopen(os.fspath(path), "rb", threads=0)


def open_text(path: AnyPath, newline: str | None = None) -> TextIO:
    return io.TextIOWrapper(open_bytes(path), encoding="utf-8-sig", newline=newline)


def read_line(file: TextIO, path: AnyPath) -> str:
    line = file.readline(MAX_LINE)
    if len(line) == MAX_LINE:
        raise InputError(f"{path} has a line that is {TOO_LONG}.")
    return line


def first_lines(path: AnyPath, count: int = 200) -> list[str]:
    """The start of a text file, enough to tell its layout."""
    lines: list[str] = []
    size = filled = 0
    with reading(path), open_text(path) as file:
        while filled < count and size < BLOCK and len(lines) < _MOST_LEADING_LINES and (line := read_line(file, path)):
            if "\0" in line:
                raise not_utf8(path)
            lines.append(line.rstrip("\n"))
            size += len(line)
            filled += bool(line.strip()) and not line.startswith("#")
    return lines


def sha256(path: AnyPath) -> str:
    with reading(path), open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
