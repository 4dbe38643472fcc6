"""The one cache of a run. It holds handles of tables on disk, and summaries of a bounded size."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Result = TypeVar("Result")


class Cache:
    def __init__(self) -> None:
        self._results: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, threading.Lock] = {}

    def once(self, key: Hashable, build: Callable[[], Result]) -> Result:
        """What `build` gave when the key was first used. A task must not ask: the builder may be waiting for it."""
        if key not in self._results:
            with self._locks.setdefault(key, threading.Lock()):
                if key not in self._results:
                    self._results[key] = build()
        return self._results[key]

    def forget(self, unwanted: Callable[[Any], bool]) -> None:
        for key in list(filter(unwanted, self._results)):
            del self._results[key], self._locks[key]
