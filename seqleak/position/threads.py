"""A map over threads that Ctrl-C can leave behind. The standard pool would make the process wait for them to finish."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar

Part = TypeVar("Part")
Value = TypeVar("Value")
GRACE_SECONDS = 0.4  # enough for a piece of the usual size, so that only the work on a giant genome is ever abandoned


def ordered_map(function: Callable[[Part], Value], parts: Iterable[Part], threads: int, ahead: int) -> Iterator[Value]:
    """Results in order, with at most `ahead` parts begun beyond the one that is awaited."""
    tasks: SimpleQueue[tuple[Future[Value], Part] | None] = SimpleQueue()
    pending, workers = deque[Future[Value]](), list[threading.Thread]()
    try:
        for part in parts:
            pending.append(Future())
            tasks.put((pending[-1], part))
            if len(workers) < threads:
                worker = threading.Thread(target=_work, args=(function, tasks), daemon=True)
                worker.start()
                workers.append(worker)
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
        for _ in range(threads):
            tasks.put(None)
        deadline = time.monotonic() + GRACE_SECONDS
        for worker in workers:
            worker.join(deadline - time.monotonic())


def _work(function: Callable[[Any], Any], tasks: "SimpleQueue[Any]") -> None:
    for future, part in iter(tasks.get, None):
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function(part))
            except BaseException as error:
                future.set_exception(error)
        del future, part  # an idle thread must not keep a piece alive
