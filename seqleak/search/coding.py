"""Which sequences the translated search takes, and whether a task is worth it."""

from functools import partial

import numpy as np
import polars as pl

from seqleak.core.settings import Settings
from seqleak.dna.proteins import longest_open_frames, six_frames
from seqleak.dna.sequences import batch_bounds, ranks_within
from seqleak.engine.selection import Selection
from seqleak.engine.store import Spans, Store
from seqleak.engine.tables import Frame, Table
from seqleak.engine.workspace import Workspace, table
from seqleak.items.reading import BATCH_BASES
from seqleak.items.sequences import LENGTH, distinct_sequences, sequences_of
from seqleak.items.table import items, spans_of

# By --translate: the open frame that a sequence needs to be searched, and that any of its frames needs to be seeded.
OPEN_CODONS, SEEDED_CODONS = {"auto": 100, "on": 30}, {"auto": 50, "on": 30}
SAMPLE_SEQUENCES, SAMPLE_BASES = 4000, 1_500_000
PIECE = 1000  # long sequences are judged in pieces, since a long enough one has an open frame by chance
LEAST_EXCESS = 0.08  # of what genes from end to end would give; the remains of transposons give human DNA up to 0.05
DEVIATIONS = 3


def turned_off(settings: Settings) -> str | None:
    """A sentence, if the flags rule out the search."""
    if settings.translate == "off":
        return "The search is turned off by --translate off."
    if settings.translate == "auto" and settings.aligner == "off":
        return "The search is turned off by --homology off; --translate on runs it all the same."
    return None


@table
def why_not_translated(workspace: Workspace) -> str | None:
    """A sentence, or None when the task is searched."""
    settings = workspace.settings
    if reason := turned_off(settings):
        return reason
    codons = OPEN_CODONS[settings.translate]
    if not distinct_sequences(workspace).total(3 * codons <= LENGTH):
        hint = "; --translate on searches shorter ones" * (settings.translate == "auto")
        return f"No item is long enough for an open frame of {codons} codons{hint}."
    if settings.translate == "auto" and not _looks_coding(_sampled_pieces(workspace, 3 * codons), codons):
        return f"Open frames of {codons} codons are hardly more common than by chance; --translate on searches anyway."
    return None


def _sampled_pieces(workspace: Workspace, shortest: int) -> Spans:
    """Sequences are in the order of their hashes, so the first are a random sample."""
    distinct, rows = distinct_sequences(workspace), pl.DataFrame()
    for frame in distinct.table.select("address", "length").frames():
        if len(rows := pl.concat([rows, frame.filter(shortest <= LENGTH)])) >= SAMPLE_SEQUENCES:
            break
    spans = spans_of(distinct.store, rows.head(SAMPLE_SEQUENCES))
    counts = -(-spans.lengths // PIECE)
    lengths, step = spans.lengths // counts, -(-spans.lengths.sum() // SAMPLE_BASES)
    chosen = np.diff(np.cumsum(counts) // step, prepend=0)  # one piece in `step`, spread over its sequence
    starts = (2 * ranks_within(chosen) + 1) * counts.repeat(chosen) // (2 * chosen.repeat(chosen))
    lengths = lengths.repeat(chosen)
    return Spans(distinct.store, spans.addresses.repeat(chosen) + starts * lengths, lengths)


def _looks_coding(pieces: Spans, codons: int) -> bool:
    """Whether the pieces' longest open frames exceed their own controls, where either is long enough to count."""
    real, by_chance = longest_open_frames(pieces.read())
    excess = (real - by_chance)[np.maximum(real, by_chance) >= codons]
    possible = (pieces.lengths // 3 - by_chance).sum()
    return bool(excess.sum() > max(LEAST_EXCESS * possible, DEVIATIONS * np.sqrt(excess @ excess)))


@table
def open_frames(workspace: Workspace) -> Table:
    """Per sequence: whether it is `coding`, and how many of its codons are `seeded`.

    Its longest open frame has its lowest base at `anchor`, and is `backward` when it is on the other strand.
    """
    distinct, mode = distinct_sequences(workspace), workspace.settings.translate
    measure = partial(_open_frames, distinct.store, OPEN_CODONS[mode], SEEDED_CODONS[mode])
    return workspace.engine.transform(measure, distinct.table.select("address", "length"), distinct.pair_rows(1 << 22))


def _open_frames(store: Store, open_codons: int, seeded_codons: int, rows: pl.DataFrame) -> Frame:
    spans = spans_of(store, rows)
    longest, sites, seeded = np.zeros((3, len(spans)), np.int64)
    for part in batch_bounds(spans.lengths, BATCH_BASES):
        for strand, (proteins, frames) in enumerate(six_frames(spans[part].read())):
            firsts = frames.firsts[::3]
            seeded[part] += np.add.reduceat(frames.codons * (frames.codons >= seeded_codons), firsts)
            # Bits 63-32: a stretch's codons; 31-0: its number.
            best = np.maximum.reduceat((frames.codons << 32) | np.arange(len(frames.codons)), firsts)
            codons, stretch = best >> 32, best & 0xFFFFFFFF
            frame = np.searchsorted(frames.firsts, stretch, "right") - 1
            start = 3 * (frames.bounds[stretch] - proteins.starts[frame]) + frame % 3
            sites[part] = np.where(codons > longest[part], 2 * start + strand, sites[part])
            longest[part] = np.maximum(codons, longest[part])
    coding = longest >= open_codons
    return {"coding": coding, "seeded": seeded * coding, "anchor": sites // 2, "backward": sites % 2 == 1}


@table
def coding_items(workspace: Workspace) -> Selection:
    """The items of which any element is searched."""
    task_items, distinct, frames = items(workspace), distinct_sequences(workspace), open_frames(workspace)

    def of_items(rows: pl.DataFrame) -> Frame:
        sequences = sequences_of(distinct, task_items, rows["item"].to_numpy())
        coding = sequences >= 0
        coding[coding] = frames.column("coding", sequences[coding])
        return {"coding": coding.any(axis=1)}

    return Selection.where(workspace.engine.transform(of_items, task_items.table.select("item")), pl.col("coding"))
