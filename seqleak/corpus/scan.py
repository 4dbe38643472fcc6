"""One pass over the shards of all corpora: on threads or workers, with progress, and going on where a run stopped."""

import hashlib
import os
import pickle
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import pyarrow.parquet as pq

from seqleak import __version__
from seqleak.core.errors import InputError
from seqleak.core.files import ROW_GROUP, staged, to_json, write_parquet
from seqleak.core.settings import Settings
from seqleak.corpus.files import stamp
from seqleak.corpus.index import Index
from seqleak.corpus.records import Piece
from seqleak.corpus.shards import Shard
from seqleak.engine.engine import Engine
from seqleak.engine.steps import Progress
from seqleak.engine.tables import Part, Table, write_part

PIECES_PER_ROUND = 32  # that are sent to a cluster together
LEAST_WORKERS = 8  # that a cluster is taken to have
SECONDS_PER_UPDATE = 0.5
_NO_RECORDS = Piece(b"", np.zeros(2, np.int64), pl.Series([""]), 0)


@dataclass(frozen=True)
class Searcher:
    """It travels to a worker as the name of a file, which the worker loads once."""

    index: Index
    keys: np.ndarray  # by which each sequence is known outside the index
    stored: Path

    def __reduce__(self) -> tuple[Any, ...]:
        return _load_searcher, (self.stored,)

    def store(self) -> None:
        with open(self.stored, "wb") as file:
            pickle.dump((self.index, self.keys), file, pickle.HIGHEST_PROTOCOL)

    def places(self, piece: Piece) -> pl.DataFrame:
        """The index's PLACES, with its key as the `query`, and the `record`'s name and its `number` in the file."""
        found = self.index.places(piece.text, piece.bounds)
        records = found["record"].to_numpy()
        origins = np.where(records == 0, piece.origin, 0)
        # Expressions would wake Polars' threads, which costs more than these few rows do.
        columns = found.to_dict() | {name: found[name].to_numpy() + origins for name in ("record_start", "record_end")}
        query = self.keys[columns.pop("sequence").to_numpy()]
        named = {"query": query, "record": piece.names.gather(records), "number": records + piece.first}
        return pl.DataFrame(columns | named)


@lru_cache(1)
def _load_searcher(stored: Path) -> Searcher:
    with open(stored, "rb") as file:
        index, keys = pickle.load(file)
    return Searcher(index, keys, stored)


@dataclass(frozen=True)
class _Job:
    """The search of one shard."""

    shard: Shard
    file: int
    result: Path  # appears once it is complete
    checkpoint: Path | None  # a copy of it that outlives the run

    def resume(self) -> None:
        if self.checkpoint:
            with suppress(FileNotFoundError), staged(self.result) as (draft,):
                shutil.copyfile(self.checkpoint, draft)

    def run(
        self, searcher: Searcher, search: Callable[[Iterable[Piece]], Iterable[pl.DataFrame]] | None = None
    ) -> None:
        pieces, before = self._counted(self.shard.pieces(searcher.index.reach)), stamp(Path(self.shard.path))
        with staged(self.result) as (draft,):
            places = search(pieces) if search else map(searcher.places, pieces)
            write_parquet(chain([searcher.places(_NO_RECORDS)], places), draft)
            if stamp(Path(self.shard.path)) != before:
                raise InputError(f"{self.shard.path} changed while it was read. Run again once it is complete.")
            if self.checkpoint:
                with staged(self.checkpoint) as (copy,):
                    shutil.copyfile(draft, copy)

    def bases_read(self) -> int:
        with suppress(OSError, ValueError):
            return int(self.result.with_suffix(".bases").read_text())
        return 0

    def parts(self) -> list[Part]:
        with pq.ParquetFile(self.result) as stored:
            empty = stored.schema_arrow.empty_table()
            frames = map(pl.DataFrame, chain([empty], stored.iter_batches(ROW_GROUP, use_threads=False)))
            return [
                write_part(self.result.parent, rows.with_columns(file=pl.lit(self.file, pl.Int32))) for rows in frames
            ]

    def _counted(self, pieces: Iterable[Piece]) -> Iterator[Piece]:
        """The count is a file, so that it comes from a worker too. Once the run has ended, writing it stops the job."""
        bases, count = 0, self.result.with_suffix(".bases")
        count.touch()
        for piece in pieces:
            yield piece
            bases += len(piece.text)
            with open(count, "r+") as file:  # in place, so that a reader never finds it empty
                file.write(f"{bases:20}")


def scan(
    engine: Engine, searcher: Searcher, shards: Sequence[tuple[int, Shard]], settings: Settings, show: Progress
) -> tuple[Table, tuple[Path, ...]]:
    """The places in some shards, each with the number of its `file`, and the checkpoints in the workdir."""
    folder = engine.scratch.new_folder("corpus")
    workdir = None if settings.workdir is None else engine.scratch.folder.parent
    search = hashlib.sha256(searcher.keys.tobytes() + repr((__version__, searcher.index.likeness)).encode()).hexdigest()
    jobs = [
        _Job(shard, file, folder / f"{number}.parquet", workdir and workdir / _checkpoint_name(search, shard))
        for number, (file, shard) in enumerate(shards)
    ]
    for job in jobs:
        job.resume()
    waiting = [job for job in jobs if not job.result.exists()]
    _showing_progress(partial(_run_all, engine, searcher, waiting, bool(settings.scheduler)), jobs, show)
    parts = [part for some in engine.executor.distribute(_Job.parts, jobs) for part in some]
    return engine.compact(Table.of(parts)), tuple(job.checkpoint for job in jobs if job.checkpoint)


def _checkpoint_name(search: str, shard: Shard) -> str:
    described = to_json([search, stamp(Path(shard.path)), shard.part])
    return f"seqleak-corpus-{hashlib.sha256(described.encode()).hexdigest()[:32]}.parquet"


def _run_all(engine: Engine, searcher: Searcher, jobs: list[_Job], on_cluster: bool) -> None:
    """A task takes a whole shard. One that would hold up the others is read here, and its pieces are handed out."""
    executor, total = engine.executor, sum(job.shard.size for job in jobs)
    if on_cluster:
        searcher.store()
    reached = executor.reaches({Path(os.fspath(job.shard.path)) for job in jobs})
    hands = LEAST_WORKERS if on_cluster else executor.threads
    largest = 1.5 * total / hands if reached else -1
    executor.distribute(partial(_Job.run, searcher=searcher), [job for job in jobs if job.shard.size <= largest])

    def handed_out(pieces: Iterable[Piece]) -> Iterator[pl.DataFrame]:
        if not on_cluster:
            yield from executor.map(searcher.places, pieces)
            return
        left = iter(pieces)
        while found := executor.distribute(searcher.places, islice(left, PIECES_PER_ROUND)):
            yield from found

    for job in jobs:
        if job.shard.size > largest:
            job.run(searcher, handed_out)


def _showing_progress(work: Callable[[], None], jobs: list[_Job], show: Progress) -> None:
    thread = ThreadPoolExecutor(1, "seqleak-corpus")
    running, unfinished, bases = thread.submit(work), jobs, 0
    thread.shutdown(wait=False)
    while True:
        ended = bool(wait([running], SECONDS_PER_UPDATE).done)
        present = set(os.listdir(jobs[0].result.parent))
        bases += sum(job.bases_read() for job in unfinished if job.result.name in present)
        unfinished = [job for job in unfinished if job.result.name not in present]
        begun = sum(job.bases_read() for job in unfinished if f"{job.result.stem}.bases" in present)
        show(f"corpus: {len(jobs) - len(unfinished):,} of {len(jobs):,} shards, {(bases + begun) / 1e6:,.0f} Mb read")
        if ended:
            return running.result()
