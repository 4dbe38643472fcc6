"""Reading the records of a corpus, which may have any length, in pieces of a bounded size."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.inputs.files import InputPath, open_bytes

_HEADER = re.compile(rb">[ \t]*([^ \t\r\n]*)[^\r\n]*")
_SAMPLE_LETTERS = 1 << 16


@dataclass(frozen=True)
class Piece:
    """Consecutive records, end to end. The first and the last may be only partly here."""

    text: bytes
    bounds: np.ndarray  # of each record in the text
    names: pl.Series
    first: int  # the number of the first record in its file, from 0
    origin: int = 0  # the position in that record at which the text begins

    def part(self, start: int, stop: int) -> "Piece":
        first = int(np.searchsorted(self.bounds, start, "right")) - 1
        last = min(int(np.searchsorted(self.bounds, stop)), len(self.names))
        origin = start - int(self.bounds[first]) + (0 if first else self.origin)
        bounds = self.bounds[first : last + 1].clip(start, stop) - start
        return Piece(self.text[start:stop], bounds, self.names[first:last], self.first + first, origin)


def overlapping(pieces: Iterable[Piece], size: int, overlap: int) -> Iterator[Piece]:
    """Pieces of about the size at most. One that goes on with a record begins with some of the bases before it."""
    tail = b""
    for whole in pieces:
        count = -(-len(whole.text) // (size + size // 4))
        step = -(-len(whole.text) // max(count, 1))
        for piece in (whole.part(number * step, (number + 1) * step) for number in range(count)):
            if piece.origin:
                bounds = np.append(0, piece.bounds[1:] + len(tail))
                piece = replace(piece, text=tail + piece.text, bounds=bounds, origin=piece.origin - len(tail))
            tail = piece.text[max(piece.bounds[-2], len(piece.text) - overlap) :]
            yield piece


def require_dna(pieces: Iterator[Piece], name: object) -> Iterator[Piece]:
    """Nothing would be found in proteins or token ids, and that would pass for a result."""
    for piece in islice(pieces, 1):
        sample = piece.text[:: len(piece.text) // _SAMPLE_LETTERS + 1]
        if 2 * len(sample.translate(None, b"ACGTUNacgtun-")) > len(sample):
            raise InputError(
                f"{name} does not hold DNA: its first record begins {piece.text[:30].decode('latin-1')!r}."
            )
        yield piece
    yield from pieces


def fasta_pieces(path: InputPath, size: int) -> Iterator[Piece]:
    name, number, origin = "", -1, 0  # of the record that the last block ended in
    has_bases = False
    with open_bytes(path) as file:
        while block := file.read(size):
            if b"\0" in block:
                raise InputError(f"{path} is damaged: it has zero bytes, as a download that was cut off leaves them.")
            has_header = b">" in block
            if has_header and block.rfind(b">") > block.rfind(b"\n"):
                block += file.readline()
            parts = _HEADER.split(block) if has_header else [block]
            text, bounds = _without_whitespace(parts[::2])
            names = pl.Series([name, *(word.decode(errors="replace") for word in parts[1::2])])
            piece = Piece(text, bounds, names, number, origin)
            piece = piece if number >= 0 else piece.part(int(bounds[1]), len(text))  # without a byte order mark
            has_bases |= bool(piece.text)
            yield piece
            name, number = names[-1], number + len(names) - 1
            origin = int(bounds[-1] - bounds[-2]) + (0 if has_header else origin)
    if not has_bases:
        raise InputError(f"{path} has a header, but no sequence. It may be cut off.")


def _without_whitespace(records: list[bytes]) -> tuple[bytes, np.ndarray]:
    """All records are cleaned at once, with a mark between them."""
    text = b">".join(records)
    for blank in b"\n\r":
        text = text.replace(bytes([blank]), b"") if blank in text else text
    if np.frombuffer(text, np.uint8).min(initial=255) < ord(">"):
        text = text.translate(None, b" \t0123456789")  # GenBank numbers its lines
    marks = np.flatnonzero(np.frombuffer(text, np.uint8) == ord(">")) if len(records) > 1 else np.zeros(0, int)
    text = text.replace(b">", b"") if len(marks) else text
    return text, np.concatenate([[0], marks - np.arange(len(marks)), [len(text)]])
