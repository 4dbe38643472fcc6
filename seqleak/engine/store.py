"""Bases in a scratch file. Tables hold only where each sequence is: its address in the file, and its length."""

import mmap
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from seqleak.dna.sequences import Sequences, gather, offsets_of

PAGE = 1 << 16  # writers keep this far apart, since a network file system writes whole pages
_WINDOW = 1 << 24  # how much of a large file is mapped into memory at a time


@dataclass(frozen=True)
class Store:
    path: Path
    size: int
    resident: int  # a file of up to this size may stay mapped

    def __reduce__(self) -> tuple[Any, ...]:
        return Store, (self.path, self.size, self.resident)

    @classmethod
    def create(cls, path: Path, size: int, resident: int) -> "Store":
        with open(path, "wb") as file:
            file.truncate(size)
        return cls(path, size, resident)

    def write(self, address: int, raw: np.ndarray) -> None:
        with open(self.path, "r+b") as file:
            file.seek(address)
            file.write(raw.data)

    def cut(self, addresses: np.ndarray, lengths: np.ndarray) -> Sequences:
        offsets = offsets_of(lengths)
        if not offsets[-1]:
            return Sequences(np.zeros(0, np.uint8), offsets)
        if np.array_equal(addresses - addresses[0], offsets[:-1]):
            return Sequences(np.fromfile(self.path, np.uint8, offsets[-1], offset=addresses[0]), offsets)
        raw = np.frombuffer(self._mapped, np.uint8)
        if self.size <= self.resident:
            return gather(raw, addresses, lengths)
        # Mapped pages count as our memory, so a large file is visited one window at a time and let go.
        order = np.argsort(addresses)
        pieces = []
        for some in np.split(order, np.flatnonzero(np.diff(addresses[order] // _WINDOW)) + 1):
            pieces.append(gather(raw, addresses[some], lengths[some]).raw)
            self.release()
        starts = np.empty_like(addresses)
        starts[order] = offsets_of(lengths[order])[:-1]
        return gather(np.concatenate(pieces), starts, lengths)

    def release(self) -> None:
        """Give back the pages that reading has mapped."""
        if "_mapped" in vars(self) and hasattr(mmap, "MADV_DONTNEED"):
            self._mapped.madvise(mmap.MADV_DONTNEED)

    @cached_property
    def _mapped(self) -> mmap.mmap:
        with open(self.path, "rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


@dataclass(frozen=True)
class Spans:
    """Some sequences of a store, not yet read."""

    store: Store
    addresses: np.ndarray
    lengths: np.ndarray

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Spans":
        return Spans(self.store, self.addresses[chosen], self.lengths[chosen])

    def read(self) -> Sequences:
        return self.store.cut(self.addresses, self.lengths)

    def cut(self, starts: np.ndarray, lengths: np.ndarray, reverse: np.ndarray | None = None) -> Sequences:
        """A segment of each; where `reverse`, of the other strand, with its start counted along that strand."""
        if reverse is None or not reverse.any():
            return self.store.cut(self.addresses + starts, lengths)
        cut = self.store.cut(self.addresses + np.where(reverse, self.lengths - starts - lengths, starts), lengths)
        turned = cut.take(reverse)
        positions = cut.starts.copy()
        positions[reverse] = len(cut.raw) + len(turned.raw) - turned.offsets[1:]
        return gather(np.concatenate([cut.raw, turned.reverse_complement().raw]), positions, lengths)


def read_together(*several: Spans) -> list[Sequences]:
    """Spans of one store. A visit to a large one costs about the same, however many sequences it fetches."""
    addresses, lengths = np.concatenate([[spans.addresses, spans.lengths] for spans in several], axis=1)
    whole = several[0].store.cut(addresses, lengths)
    return [whole[start:stop] for start, stop in pairwise(offsets_of(np.array([len(spans) for spans in several])))]
