"""Progress, and the time that each step takes."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[str], None]  # told the name of each step as it starts


class _Open(threading.local):
    def __init__(self) -> None:
        self.names: list[str] = []


class Steps:
    def __init__(self, progress: Progress | None = None) -> None:
        self.show: Progress = progress or (lambda name: None)
        self.seconds: dict[str, float] = defaultdict(float)  # per step, without the steps within it
        self._open, self._shown_thread = _Open(), threading.current_thread()

    @contextmanager
    def __call__(self, name: str) -> Iterator[None]:
        outer = self._open.names
        show = self.show if threading.current_thread() is self._shown_thread else lambda name: None
        show(name)
        outer.append(name)
        start = time.perf_counter()
        try:
            yield
        finally:
            spent = time.perf_counter() - start
            self.seconds[outer.pop()] += spent
            if outer:
                self.seconds[outer[-1]] -= spent
        if outer:
            show(outer[-1])
