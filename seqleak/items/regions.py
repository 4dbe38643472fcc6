"""The same region of every item, lined up at the start, the end, the middle or a given site."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from seqleak.core.findings import Needless, Skip
from seqleak.engine.workspace import Workspace, table
from seqleak.items.sample import ItemSample
from seqleak.items.table import sequence_items

NO_BASE = 4  # any other letter, or a position outside the sequence
MAX_FIXED_LENGTH = 2000
_FIXED_SHARE = 0.99  # a few items of another length do not move the sites of the rest


@dataclass(frozen=True)
class Region:
    element: int
    origin: str  # "start", "end", "middle" or "site"
    offset: int  # of its first base from the origin; the last base of a sequence is at end - 1
    width: int

    def part(self, column: int, width: int) -> "Region":
        return replace(self, offset=self.offset + column, width=width)

    def read(self, sample: ItemSample, numbers: np.ndarray) -> np.ndarray:
        """One row of base codes per item."""
        spans = sample.spans[self.element][numbers]
        lengths = spans.lengths.astype(np.int64)
        if self.origin == "site":
            origins = (
                sample.of.table.select("anchor")
                .take(sample.numbers[numbers])["anchor"]
                .cast(int)
                .fill_null(-(2**40))
                .to_numpy()
            )
        else:
            origins = {"start": 0 * lengths, "middle": lengths // 2, "end": lengths}[self.origin]
        wanted = origins.clip(-(2**40), 2**40) + self.offset
        starts, ends = np.clip(wanted, 0, lengths), np.clip(wanted + self.width, 0, lengths)
        bases = np.minimum(spans.cut(starts, ends - starts).codes, NO_BASE)
        if len(bases) == len(numbers) * self.width:
            return bases.reshape(len(numbers), self.width)
        rows = np.full((len(numbers), self.width), NO_BASE, np.uint8)
        columns = np.arange(self.width)
        rows[(columns >= (starts - wanted)[:, None]) & (columns < (ends - wanted)[:, None])] = bases
        return rows

    def describe(self, elements: tuple[str, ...]) -> str:
        """Where it begins, in words. Positions count from 0."""
        if self.origin == "start":
            where = f"position {self.offset}"
        else:
            where = f"{self.origin} {'-' if self.offset < 0 else '+'} {abs(self.offset)}"
        return where + (f" of {elements[self.element]}" if len(elements) > 1 else "")


@table
def element_lengths(workspace: Workspace) -> pl.DataFrame:
    """The count of each element and length."""
    task_items = sequence_items(workspace)
    return workspace.engine.count(task_items.elements, "length", element=pl.col("slot") % task_items.width)


def _usual_lengths(workspace: Workspace) -> list[tuple[int, float]]:
    """Per element: its commonest length, and the share of the items that have it."""
    tallies = element_lengths(workspace).sort("element", "length").partition_by("element")
    return [
        (t["length"][int(t["count"].to_numpy().argmax())], t["count"].to_numpy().max() / t["count"].sum())
        for t in tallies
    ]


def fixed_regions(workspace: Workspace) -> list[Region]:
    """The whole of each element that has one length, up to 2 kb."""
    regions = [
        Region(element, "start", 0, length)
        for element, (length, share) in enumerate(_usual_lengths(workspace))
        if share >= _FIXED_SHARE and 0 < length <= MAX_FIXED_LENGTH
    ]
    if not regions:
        raise Skip("The sequences vary in length or exceed 2 kb, so shortcut.anchored_motif looks for sites instead.")
    return regions


def anchored_regions(workspace: Workspace, reach: int) -> list[Region]:
    """The bases around the site column, or else at the ends of each element that is not short and of one length."""
    lengths = element_lengths(workspace)
    regions = []
    for element, (length, share) in enumerate(_usual_lengths(workspace)):
        width = max(1, min(reach, int(lengths.filter(element=element)["length"].to_numpy().max())))
        if workspace.task.anchor_column and element == 0:
            regions.append(Region(element, "site", -width, 2 * width))
        elif share < 1 or length > MAX_FIXED_LENGTH:
            regions += [Region(element, "start", 0, width), Region(element, "end", -width, width)]
            if share >= _FIXED_SHARE and length > MAX_FIXED_LENGTH:  # long windows are centred on their site
                regions.append(Region(element, "middle", -width, 2 * width))
    if not regions:
        raise Needless("The sequences have one length, so shortcut.position_motif looks at every position instead.")
    return regions
