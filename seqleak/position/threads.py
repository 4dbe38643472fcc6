"""A map over threads that Ctrl-C can leave behind. The standard pool would make the process wait for them to finish."""

import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar

from seqleak.engine.executor import result_of

Part = TypeVar("Part")
Value = TypeVar("Value")
GRACE_SECONDS = 0.4  # enough for a piece of the usual size, so that only the work on a giant genome is ever abandoned


class Threads:
    """Maps borrow the oldest idle threads. New ones would each get an arena of malloc's, which keeps freed memory."""

    def __init__(self) -> None:
        self._workers: list[_Worker] = []
        self._lock = threading.Lock()
        self.close = weakref.finalize(self, _dismiss, self._workers)

    def map(
        self, function: Callable[[Part], Value], parts: Iterable[Part], threads: int, ahead: int
    ) -> Iterator[Value]:
        """Results in order, with at most `ahead` parts begun beyond the one that is awaited."""
        tasks: SimpleQueue[tuple[Future[Value], Callable[[Part], Value], Part] | None] = SimpleQueue()
        pending, borrowed = deque[Future[Value]](), list[_Worker]()
        try:
            for part in parts:
                pending.append(Future())
                tasks.put((pending[-1], function, part))
                if len(borrowed) < threads:
                    borrowed.append(self._borrow(tasks))
                if len(pending) > ahead:
                    yield result_of(pending.popleft())
            while pending:
                yield result_of(pending.popleft())
        finally:
            for future in pending:
                future.cancel()
            for _ in range(threads):
                tasks.put(None)
            deadline = time.monotonic() + GRACE_SECONDS
            for worker in borrowed:
                worker.idle.wait(max(deadline - time.monotonic(), 0))

    def _borrow(self, tasks: "SimpleQueue[Any]") -> "_Worker":
        with self._lock:
            if (worker := next((worker for worker in self._workers if worker.idle.is_set()), None)) is None:
                self._workers.append(worker := _Worker())
            worker.idle.clear()
        worker.jobs.put(tasks)
        return worker


class _Worker:
    """A thread whose jobs are queues of tasks. None ends either kind of queue."""

    def __init__(self) -> None:
        self.jobs: SimpleQueue[Any] = SimpleQueue()
        self.idle = threading.Event()
        threading.Thread(target=self._run, daemon=True).start()

    def _run(self) -> None:
        for tasks in iter(self.jobs.get, None):
            for future, function, part in iter(tasks.get, None):
                if future.set_running_or_notify_cancel():
                    try:
                        future.set_result(function(part))
                    except BaseException as error:
                        future.set_exception(error)
                del future, function, part  # an idle thread must not keep a piece alive
            self.idle.set()


def _dismiss(workers: list[_Worker]) -> None:
    for worker in workers:
        worker.jobs.put(None)
