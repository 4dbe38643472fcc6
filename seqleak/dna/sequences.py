"""Many sequences in one flat array, a byte per base.

Bits 0-4 of a byte index LETTERS, so that A, C, G and T are 0 to 3 and a complement is `3 - code`. The upper bits are
flags: 5 for a simple repeat, 6 for an adapter and 7 for lower case. A byte below 4 is therefore a plain base that may
serve as evidence.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

LETTERS = "ACGTN-RYSWKMBDHVX"
N, GAP, UNKNOWN = (LETTERS.index(letter) for letter in "N-X")
LETTER_BITS, SIMPLE, ADAPTER, LOWER = 0x1F, 0x20, 0x40, 0x80


def _encoding() -> np.ndarray:
    table = np.full(256, UNKNOWN, np.uint8)
    for letter, code in [*zip(LETTERS, range(len(LETTERS)), strict=True), ("U", 3), (".", GAP)]:
        table[ord(letter.lower())] = code | LOWER
        table[ord(letter)] = code
    return table


def _complements() -> np.ndarray:
    table = np.arange(256, dtype=np.uint8)
    for code, letter in enumerate("TGCAN-YRSWMKVHDBX"):
        table[code::32] += np.uint8((LETTERS.index(letter) - code) % 256)
    return table


_ENCODING, _COMPLEMENT = _encoding().tobytes(), _complements().tobytes()
_DECODING = (LETTERS.ljust(32, "X") * 8).encode()


def encode(text: bytes) -> np.ndarray:
    return np.frombuffer(text.translate(_ENCODING), np.uint8)


def decode(raw: np.ndarray) -> str:
    """Upper-case letters, without the flags."""
    return raw.tobytes().translate(_DECODING).decode()


def _reversed(raw: np.ndarray) -> np.ndarray:
    """Eight bytes at a time, which is several times faster than raw[::-1]."""
    padded = np.concatenate([np.zeros(-len(raw) % 8, np.uint8), raw])
    return padded.view(np.uint64)[::-1].copy().byteswap(inplace=True).view(np.uint8)[: len(raw)]


def complement(raw: np.ndarray) -> np.ndarray:
    if not (raw & 0x1C).any():  # only A, C, G and T
        return raw ^ np.uint8(3)
    return np.frombuffer(raw.tobytes().translate(_COMPLEMENT), np.uint8).reshape(raw.shape)


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def ranks_within(counts: np.ndarray) -> np.ndarray:
    """0, 1, ... count - 1 for each count in turn."""
    offsets = offsets_of(counts)
    return np.arange(offsets[-1]) - np.repeat(offsets[:-1], counts)


def segment_sums(values: np.ndarray, offsets: np.ndarray, dtype: type = np.int32) -> np.ndarray:
    """The sum of the values from each offset to the next."""
    if values.dtype == bool:
        return np.diff(_flags_before(values, offsets)).astype(dtype)
    totals: np.ndarray = np.zeros(len(offsets) - 1, dtype)
    filled = offsets[1:] > offsets[:-1]
    totals[filled] = np.add.reduceat(values, offsets[:-1][filled], dtype=dtype)
    return totals


def _flags_before(flags: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """How many are set before each position. Counting them 64 at a time is ten times faster than adding them."""
    packed = np.packbits(flags, bitorder="little")
    words = np.append(packed, np.zeros(8 - len(packed) % 8, np.uint8)).view("<u8")
    word, below = positions >> 6, (np.uint64(1) << (positions & 63).astype(np.uint64)) - np.uint64(1)
    return offsets_of(np.bitwise_count(words)).take(word) + np.bitwise_count(words.take(word) & below)


def batch_bounds(sizes: np.ndarray, budget: int) -> list[slice]:
    """Consecutive runs whose sizes add up to about the budget."""
    starts = offsets_of(sizes)[:-1]
    cuts = [0, *(np.flatnonzero(np.diff(starts // budget)) + 1).tolist(), len(sizes)]
    return [slice(cuts[i], cuts[i + 1]) for i in range(len(cuts) - 1) if len(sizes)]


@dataclass(frozen=True)
class Sequences:
    raw: np.ndarray  # uint8, letters with their flags
    offsets: np.ndarray  # int64, one more than there are sequences, from 0

    @classmethod
    def from_text(cls, strings: pa.Array | pa.ChunkedArray | list[str]) -> "Sequences":
        """Encode an Arrow string column without nulls, or a list of strings."""
        column = pa.array(strings, pa.large_string()) if isinstance(strings, list) else strings.cast(pa.large_string())
        if isinstance(column, pa.ChunkedArray):
            column = column.combine_chunks()
        _, bounds, text = column.buffers()
        offsets = np.frombuffer(bounds, np.int64)[column.offset : column.offset + len(column) + 1]
        return cls(encode(bytes(memoryview(text or b"")[offsets[0] : offsets[-1]])), offsets - offsets[0])

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, part: slice) -> "Sequences":
        offsets = self.offsets[part.start : part.stop + 1]
        return Sequences(self.raw[offsets[0] : offsets[-1]], offsets - offsets[0])

    def take(self, chosen: np.ndarray) -> "Sequences":
        """A copy of some of the sequences, chosen by number or by flag."""
        return gather(self.raw, self.starts[chosen], self.lengths[chosen])

    @cached_property
    def codes(self) -> np.ndarray:
        """Indices into LETTERS."""
        return self.raw & LETTER_BITS

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @property
    def starts(self) -> np.ndarray:
        return self.offsets[:-1]

    def sums(self, per_base: np.ndarray, dtype: type = np.int32) -> np.ndarray:
        """The sum of a per-base array over each sequence."""
        return segment_sums(per_base, self.offsets, dtype)

    def owners(self, positions: np.ndarray) -> np.ndarray:
        """The sequence that holds each of the ascending positions."""
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(np.searchsorted(positions, self.offsets)))

    def without(self, flags: int) -> "Sequences":
        return Sequences(self.raw & ~np.uint8(flags), self.offsets)

    def reverse_complement(self) -> "Sequences":
        """Every sequence's other strand. The sequences come in reverse order too."""
        return Sequences(complement(_reversed(self.raw)), self.offsets[-1] - self.offsets[::-1])

    def text(self) -> list[str]:
        letters = decode(self.raw)
        return [letters[start:end] for start, end in zip(self.starts, self.offsets[1:], strict=True)]


def gather(raw: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> Sequences:
    """Copy any segments of a flat array, side by side."""
    offsets = offsets_of(lengths)
    copy = np.empty(offsets[-1], np.uint8)
    left = np.flatnonzero(lengths)
    while len(left):
        # Bytes move in blocks as wide as the shortest segment; a segment's last block overlaps the one before it.
        width = int(lengths[left].min())
        similar = lengths[left] < 16 * width
        some, left = left[similar], left[~similar]
        counts = -(-lengths[some] // width)
        within = np.minimum(ranks_within(counts) * width, np.repeat(lengths[some] - width, counts))
        blocks = _blocks(raw, width)[np.repeat(starts[some], counts) + within]
        _blocks(copy, width)[np.repeat(offsets[some], counts) + within] = blocks
    return Sequences(copy, offsets)


def _blocks(raw: np.ndarray, width: int) -> np.ndarray:
    return np.ndarray(len(raw) - width + 1, f"V{width}", raw, strides=(1,))
