"""One run's scratch folder, threads and tables."""

import functools
import secrets
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import polars as pl

from seqleak.core.errors import InputError
from seqleak.core.findings import Levels
from seqleak.core.settings import Settings
from seqleak.engine.cluster import Cluster
from seqleak.engine.database import Database, View
from seqleak.inputs import Task

Part = TypeVar("Part")
Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")
Progress = Callable[[str], None]  # told the name of each step as it starts
Searches = dict[str, pl.DataFrame]  # results by a digest of what was searched; runs with equal settings may share them


class _Thread(threading.local):
    role = "main"  # or "side", or "worker" in the pool

    def __init__(self) -> None:
        self.steps: list[str] = []


class Workspace:
    """Use it in a `with` block: leaving the block removes every scratch file."""

    def __init__(
        self,
        task: Task,
        settings: Settings,
        thresholds: Mapping[str, Levels],
        references: Mapping[str, Task] | None = None,
        progress: Progress | None = None,
        searches: Searches | None = None,
    ) -> None:
        self.task = task
        self.settings = settings
        self.thresholds = thresholds
        self.references = references or {}
        self.progress = progress or (lambda step: None)
        self.searches = {} if searches is None else searches
        self.seconds: dict[str, float] = {}  # per step, without the steps within it
        self._tables: dict[tuple[Any, ...], Any] = {}
        self._locks: dict[tuple[Any, ...], threading.Lock] = {}
        self._exits = ExitStack()
        self._thread = _Thread()
        self._cluster: Cluster | None = None

    def __enter__(self) -> Self:
        workdir = self.settings.workdir
        if workdir is not None:
            if Path(workdir).is_file():
                raise InputError(f"--workdir {workdir} is a file, not a folder.")
            Path(workdir).mkdir(parents=True, exist_ok=True)
        self.scratch = Path(self._exits.enter_context(tempfile.TemporaryDirectory(prefix="seqleak-", dir=workdir)))
        self.scratch = self.scratch.resolve()
        # One spreads a query over all threads; the other runs a query per bucket, each on the thread that asks.
        self.database, self.bucket_database = (
            self._exits.enter_context(closing(Database(self.scratch, threads, self.settings.memory_limit)))
            for threads in (self.settings.threads, 1)
        )
        self._side = self._exits.enter_context(ThreadPoolExecutor(1, "", setattr, (self._thread, "role", "side")))
        self._pool = ThreadPoolExecutor(self.settings.threads, "", setattr, (self._thread, "role", "worker"))
        self._exits.callback(self._pool.shutdown, cancel_futures=True)
        if self.settings.scheduler:
            try:
                self._cluster = self._exits.enter_context(closing(Cluster(self.settings.scheduler, self.scratch)))
            except BaseException:
                self._exits.close()
                raise
        return self

    def __exit__(self, *error: object) -> None:
        self._exits.close()
        self._tables.clear()

    def new_path(self, name: str) -> Path:
        """An unused path in the scratch folder."""
        return self.scratch / f"{secrets.token_hex(4)}-{name}"

    def query(self, name: str, values: Mapping[str, Any] | None = None, /, **views: View) -> pl.DataFrame:
        return self.database.query(name, values, **views)

    def map(self, function: Callable[[Part], Result], parts: Iterable[Part]) -> Iterator[Result]:
        """Results in order, computed on all threads, with only a few parts in flight. Ask for tables beforehand."""
        if self._thread.role == "worker":  # a worker that waited for other workers could wait for ever
            yield from map(function, parts)
            return
        running: deque[Future[Result]] = deque()
        for part in parts:
            running.append(self._pool.submit(function, part))
            if len(running) > 2 * self.settings.threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()

    def distribute(self, function: Callable[[Part], Result], parts: Iterable[Part]) -> list[Result]:
        """Like `map`, but on the cluster when there is one. The function must not hold the workspace."""
        return list((self._cluster or self).map(function, parts))

    def beside(self, work: Callable[[], Result]) -> Callable[[], Result]:
        """Start work that leaves threads idle beside the caller's own. Returns a function that waits for its result.

        With one thread or a memory limit, the work waits for that call instead.
        """
        if self.settings.threads == 1 or self.settings.memory_limit:
            return work
        return self._side.submit(work).result

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        """Show progress and count time under a name."""
        steps, show = self._thread.steps, self.progress if self._thread.role == "main" else lambda step: None
        show(name)
        steps.append(name)
        start = time.perf_counter()
        try:
            yield
        finally:
            spent = time.perf_counter() - start
            self.seconds[name] = self.seconds.get(steps.pop(), 0) + spent
            if steps:
                self.seconds[steps[-1]] = self.seconds.get(steps[-1], 0) - spent
                show(steps[-1])

    def once(self, key: tuple[Any, ...], name: str, build: Callable[[], Result]) -> Result:
        """What `build` gave at the first request for the key."""
        # A worker must not wait for a table, since its builder may be waiting for the workers.
        with nullcontext() if self._thread.role == "worker" else self._locks.setdefault(key, threading.Lock()):
            if key not in self._tables:
                with self.step(name):
                    self._tables[key] = build()
            return self._tables[key]


def table(
    build: Callable[Concatenate[Workspace, Arguments], Result],
) -> Callable[Concatenate[Workspace, Arguments], Result]:
    """Make a function of a workspace, and of hashable arguments, run once per workspace."""

    @functools.wraps(build)
    def get(workspace: Workspace, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        name = build.__name__.strip("_").replace("_", " ")
        return workspace.once((build, *args, *kwargs.items()), name, lambda: build(workspace, *args, **kwargs))

    return get
