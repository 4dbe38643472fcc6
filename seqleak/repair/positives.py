"""The items that get negatives, and what the genome says about them."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.dna.sequences import Sequences, batch_bounds
from seqleak.engine.store import Spans
from seqleak.engine.workspace import Workspace
from seqleak.inputs import LabelScheme
from seqleak.inputs.labels.classes import class_names
from seqleak.inputs.names import listed
from seqleak.items.reading import BATCH_BASES
from seqleak.items.table import ITEM_ID, items
from seqleak.repair.genome import StoredGenome
from seqleak.repair.locating import NOWHERE, locate
from seqleak.repair.profiles import GC, REPEATS, profiles
from seqleak.repair.regions import Regions

_CARRIED = ("chrom", "start", "end", "strand", "assembly", "group", "anchor")


@dataclass(frozen=True)
class Positives:
    """In the order of their ranks, so that nothing depends on the order of the input's rows."""

    rows: pl.DataFrame  # item_id, item, row, split, and those of _CARRIED that the task has
    spans: Spans
    labels: tuple[str, str]  # of the negatives and of the positives
    chosen_class: str | None  # of the input

    @classmethod
    def of(cls, workspace: Workspace, positive: str | None) -> "Positives":
        task_items = items(workspace)
        scheme = task_items.labels
        chosen = _chosen_class(scheme, positive, workspace.task.label_origin)
        carried = [name for name in _CARRIED if name in task_items.table]

        def of_class(rows: pl.DataFrame) -> pl.DataFrame:
            if chosen is not None:
                rows = rows.filter(scheme.of(rows["label"]).membership(scheme.classes.index(chosen)))
            return rows.select(ITEM_ID, "item", "row", "split", "rank", *carried)

        rows = workspace.engine.transform(of_class, task_items.table).read().sort("rank").drop("rank")
        spans = task_items.spans(rows["item"].to_numpy())
        if not spans.lengths.all():
            raise InputError(f"The positive {rows['item_id'][int(spans.lengths.argmin())]} has an empty sequence.")
        if "assembly" in rows and rows["assembly"].n_unique() > 1:
            raise InputError(
                f"The positives lie on several assemblies ({listed(rows['assembly'].unique().sort(), 5)}), and "
                "negatives come from one genome. Take them one at a time with --where."
            )
        return cls(rows, spans, _labels(scheme, chosen), chosen)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def lengths(self) -> np.ndarray:
        return self.spans.lengths.astype(np.int64)

    @property
    def has_coords(self) -> bool:
        return "chrom" in self.rows

    def batches(self) -> list[slice]:
        return batch_bounds(self.lengths, BATCH_BASES)


@dataclass(frozen=True)
class Placement:
    """Where the positives lie in the genome."""

    starts: np.ndarray  # per positive: an address, or NOWHERE
    found: int  # those whose sequence the genome has
    covered: Regions

    @classmethod
    def of(cls, workspace: Workspace, positives: Positives, genome: StoredGenome) -> "Placement":
        """A sequence is looked for even if it has coordinates, since those may be of another assembly."""
        listed_starts, listed_ends = _listed_addresses(positives, genome)
        is_cut = workspace.task.sequences_from_genome
        found, copies = (
            (listed_starts, Regions()) if is_cut else locate(workspace.engine, genome.store, positives.spans)
        )
        starts = np.concatenate([listed_starts, found, copies.starts])
        ends = np.concatenate([listed_ends, found + positives.lengths, copies.ends])
        covered = Regions.covering(starts[starts != NOWHERE], ends[starts != NOWHERE])
        return cls(np.where(found == NOWHERE, listed_starts, found), int((found != NOWHERE).sum()), covered)


def measure(positives: Positives, placement: Placement, genome: StoredGenome) -> tuple[np.ndarray, bool]:
    """The profiles, and whether they know the repeat content.

    That comes from the genome's case where a positive was placed, since most tasks are published in one case.
    """
    measured = np.concatenate([_profiles(positives.spans[part].read()) for part in positives.batches()])
    if not genome.is_masked:
        return measured, False
    known = np.full(len(positives), len(np.unique(measured[:, REPEATS])) > 2)
    placed = np.flatnonzero((placement.starts != NOWHERE) & (placement.starts + positives.lengths <= genome.store.size))
    for part in batch_bounds(positives.lengths[placed], BATCH_BASES):
        some = placed[part]
        measured[some, REPEATS] = _profiles(genome.cut(placement.starts[some], positives.lengths[some]))[:, REPEATS]
    known[placed] = True
    if known.mean() < 0.5:
        return measured, False
    lenders = np.flatnonzero(known)[np.argsort(measured[known, GC], kind="stable")]
    nearest = np.searchsorted(measured[lenders, GC], measured[~known, GC]) + np.arange((~known).sum()) % 16 - 8
    measured[~known, REPEATS] = measured[lenders.take(nearest, mode="clip"), REPEATS]  # from others of about their GC
    return measured, True


def _profiles(batch: Sequences) -> np.ndarray:
    return profiles(batch.raw, batch.starts, batch.lengths)


def _listed_addresses(positives: Positives, genome: StoredGenome) -> tuple[np.ndarray, np.ndarray]:
    if not positives.has_coords:
        return np.full(len(positives), NOWHERE), np.full(len(positives), NOWHERE)
    rows, advice = (
        positives.rows,
        "Give the genome that the coordinates refer to, or leave them out with --coords none.",
    )
    if len(absent := rows["chrom"].filter(genome.numbers(rows["chrom"]) < 0)):
        raise InputError(
            f"The chromosome {absent.min()!s} is not in {genome.title}, whose records are {listed(genome.names, 5)}. "
            + advice
        )
    starts, ends = genome.addresses(rows)
    if len(beyond := rows.filter((starts == ends) & (rows["end"] > rows["start"]).to_numpy())):
        first = beyond.row(0, named=True)
        raise InputError("The interval {chrom}:{start}-{end} lies beyond its chromosome. ".format(**first) + advice)
    return starts, ends


def _chosen_class(scheme: LabelScheme, positive: str | None, origin: str) -> str | None:
    classes = listed(map(repr, scheme.classes), 10)
    if positive is None:
        if len(scheme.classes) > 1:
            raise InputError(
                f"The input has the classes {classes} ({origin}). Name the one to keep with --positive, or take every "
                "item as a positive with --label-col none."
            )
        return None
    if not scheme.classes:
        raise InputError("--positive names a class, and the input has none. Without it, every item is a positive.")
    spelled = scheme.class_of_spelling.get(positive) or class_names({positive.strip(): 1}, [])[positive.strip()]
    if not (alike := [name for name in scheme.classes if name.casefold() == spelled.casefold()]):
        raise InputError(f"--positive {positive} is not a class of the input, which has {classes}.")
    return alike[0]


def _labels(scheme: LabelScheme, chosen: str | None) -> tuple[str, str]:
    """Only a task of two classes has a name for its negatives."""
    if chosen is None or scheme.kind != "classification" or len(scheme.classes) != 2:
        return "0", "1"
    return scheme.classes[1 - scheme.classes.index(chosen)], chosen
