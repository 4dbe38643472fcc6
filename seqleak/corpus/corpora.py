"""The corpora of a run, read once for all the tasks that will ask about them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from seqleak.corpus.files import corpus_files
from seqleak.corpus.index import Index
from seqleak.corpus.likeness import Likeness
from seqleak.corpus.probes import SHORTEST
from seqleak.corpus.scan import Searcher, scan
from seqleak.corpus.shards import CorpusFile, open_file
from seqleak.dna.sequences import Sequences, gather, offsets_of
from seqleak.engine.engine import Engine
from seqleak.engine.selection import Selection
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace
from seqleak.items.reading import TRIMMED_LENGTH, is_comparable
from seqleak.items.table import items, spans_of

Wanted = tuple[np.ndarray, Sequences]  # the key of each sequence, and its bases
_NO_KEYS = np.zeros(0, np.uint64)


@dataclass(frozen=True)
class Corpora:
    files: tuple[CorpusFile, ...]
    keys: np.ndarray  # of the sequences that were looked for
    places: Table | None = None  # of `scan`, where there were sequences on both sides
    checkpoints: tuple[Path, ...] = ()


def read_corpora(workspace: Workspace, wanted: Iterable[Wanted]) -> Corpora:
    """The workspace gives the engine, the settings and the criteria; its own items play no part."""
    engine, settings, criteria = workspace.engine, workspace.settings, workspace.criteria
    named = [(name, path) for name, paths in corpus_files(settings).items() for path in paths]
    read = Corpora(tuple(engine.executor.map(lambda entry: open_file(*entry), named)), _NO_KEYS)
    shards = [(number, shard) for number, file in enumerate(read.files) for shard in file.shards]
    keys, sequences = _distinct(wanted if shards else ())
    if len(keys):
        workspace.step.show("corpus: indexing the items")
        index = Index.of(sequences, Likeness(criteria.seen_id / 100, criteria.seen_cov))
        searcher = Searcher(index, keys, engine.scratch.new_path("index"))
        read = Corpora(read.files, keys, *scan(engine, searcher, shards, settings, workspace.step.show))
    _held(engine).append(read)
    return read


def corpora_for(workspace: Workspace, elements: Table | None) -> Corpora:
    """For some `searched_elements`. A reading that looked for them all serves again, as for the audit after `clean`."""
    keys = elements.select("query").read().to_series().to_numpy() if elements else _NO_KEYS
    for read in _held(workspace.engine):
        if np.isin(keys, read.keys).all() or not any(file.shards for file in read.files):
            return read
    return read_corpora(workspace, wanted_sequences(workspace, elements))


def share_corpora(engine: Engine, read: Corpora) -> None:
    """Let an engine use what another has read. The checkpoints stay with that one."""
    _held(engine).append(replace(read, checkpoints=()))


def remove_checkpoints(engine: Engine) -> None:
    """For the end of a run that succeeded."""
    for checkpoint in (path for read in _held(engine) for path in read.checkpoints):
        checkpoint.unlink(missing_ok=True)


def _held(engine: Engine) -> list[Corpora]:
    return engine.cache.once((Corpora,), list)


def searched_elements(workspace: Workspace, chosen: Selection) -> Table | None:
    """Those of some items that are long enough. None for a task without sequences.

    Each has its `item`, `element` and key (`query`), and the `lead`, `address` and `length` of its unpadded bases.
    """
    task_items = items(workspace)
    elements, width = task_items.elements, task_items.width

    def searched(slots: slice) -> pl.DataFrame:
        rows = elements.read(slots).filter(chosen.flags(np.arange(slots.start, slots.stop) // width))
        return rows.filter(is_comparable(), TRIMMED_LENGTH >= SHORTEST).select(
            "lead",
            item=pl.col("slot") // width,
            element=pl.col("slot") % width,
            query="trimmed_forward",
            address=pl.col("address") + pl.col("lead"),
            length=TRIMMED_LENGTH,
        )

    return workspace.engine.tabulate(searched, elements.slices()) if width else None


def wanted_sequences(workspace: Workspace, elements: Table | None) -> Iterable[Wanted]:
    for rows in elements.frames() if elements else ():
        distinct = rows.filter(pl.col("query").is_first_distinct())
        yield distinct["query"].to_numpy(), spans_of(items(workspace).store, distinct).read()


def _distinct(wanted: Iterable[Wanted]) -> Wanted:
    """In the order of their keys, so that row order changes nothing."""
    parts = [(_NO_KEYS, Sequences.from_text([])), *wanted]
    keys, firsts = np.unique(np.concatenate([keys for keys, _ in parts]), return_index=True)
    lengths, raw = np.concatenate([some.lengths for _, some in parts]), np.concatenate([some.raw for _, some in parts])
    return keys, gather(raw, offsets_of(lengths)[firsts], lengths[firsts])
