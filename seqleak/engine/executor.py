"""Where tasks run: on the threads of this process, or on the workers of a cluster."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path
from typing import TypeVar

from seqleak.engine.cluster import Cluster

Argument = TypeVar("Argument")
Result = TypeVar("Result")


def result_of(future: Future[Result]) -> Result:
    """It wakes now and then, since Python does not notice a signal that another thread has received while it waits."""
    while not future.done():
        wait([future], timeout=0.2)
    return future.result()


class _Role(threading.local):
    in_pool = False


class Executor:
    def __init__(self, threads: int, cluster: Cluster | None = None) -> None:
        self.threads, self._cluster, self._role = threads, cluster, _Role()
        self._pool = ThreadPoolExecutor(threads, "seqleak", setattr, (self._role, "in_pool", True))
        self._side = ThreadPoolExecutor(2, "seqleak-side")

    def close(self) -> None:
        """Tasks that are running are not waited for, so that an interruption takes effect at once."""
        for pool in (self._side, self._pool):
            pool.shutdown(wait=False, cancel_futures=True)
        if self._cluster:
            self._cluster.close()

    def map(self, function: Callable[[Argument], Result], arguments: Iterable[Argument]) -> Iterator[Result]:
        """Results in order, from the threads of this process, with only a few in flight."""
        if self._role.in_pool:  # a thread that waited for the others could wait for ever
            yield from map(function, arguments)
            return
        running: deque[Future[Result]] = deque()
        for argument in arguments:
            running.append(self._pool.submit(function, argument))
            if len(running) > 2 * self.threads:
                yield result_of(running.popleft())
        while running:
            yield result_of(running.popleft())

    def distribute(self, function: Callable[[Argument], Result], arguments: Iterable[Argument]) -> list[Result]:
        """Small results in order, from the cluster when there is one. The function may hold tables, but no engine."""
        if self._cluster:
            return self._cluster.map(function, arguments)
        if self._role.in_pool:
            return list(map(function, arguments))
        futures = [self._pool.submit(function, argument) for argument in arguments]
        try:
            return [result_of(future) for future in futures]
        finally:
            for future in futures:
                future.cancel()

    def reaches(self, paths: Iterable[Path]) -> bool:
        """Whether distributed tasks can read these files."""
        return self._cluster is None or self._cluster.sees(paths)

    def beside(self, work: Callable[[], Result]) -> Callable[[], Result]:
        """Start work beside the caller's own. Returns a function that waits for its result."""
        return partial(result_of, self._side.submit(work))
