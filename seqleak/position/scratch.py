"""Where the pieces of a task wait, and how many of them fit in memory at once."""

import pickle
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from seqleak.core.errors import InputError, RunError
from seqleak.core.files import writing
from seqleak.core.memory import allowed_bytes, memory_budget, resident_bytes, size_text
from seqleak.core.settings import usable_cores
from seqleak.engine.database import Database
from seqleak.position.threads import Part, Threads, Value

Stored: TypeAlias = Callable[[], Value]  # calling it loads the value

OVERHEAD = 250 * 10**6  # libraries that load late, readers' buffers, and freed memory that allocators hold on to
LEAST_ROOM = 150 * 10**6  # pieces of the usual size are never refused, whatever else the process holds
THREAD_BYTES = 40 * 10**6  # what a thread needs for a piece of the usual size


class _ScratchFile:
    """It has no name, so it is gone however the process ends, or as soon as none of its values is wanted.

    Values are read back, not mapped, since mapped pages would count as our memory.
    """

    def __init__(self, folder: Path) -> None:
        self._where, self._lock = f"The scratch folder {folder} (--workdir)", threading.Lock()
        with writing(self._where):
            self._file = tempfile.TemporaryFile(prefix="seqleak-", dir=folder)  # noqa: SIM115
        self.close = weakref.finalize(self, self._file.raw.close)  # a flush would meet a full disk a second time

    def put(self, value: Value) -> Stored[Value]:
        with self._lock, writing(self._where):
            start = self._file.seek(0, 2)
            pickle.dump(value, self._file, pickle.HIGHEST_PROTOCOL)
            self._file.flush()
        return partial(self._load, start)

    def _load(self, start: int) -> Any:
        with self._lock:
            self._file.seek(start)
            return pickle.load(self._file)


class Scratch:
    """Without a folder, pieces stay in memory and nothing is refused, for callers who bring their own arrays."""

    def __init__(self, threads: int | None = None, folder: Path | None = None, memory_limit: int | None = None) -> None:
        budget = memory_budget(memory_limit)
        self._folder, self._files = folder, weakref.WeakSet[_ScratchFile]()
        self._taken = resident_bytes() + OVERHEAD
        self._room = max(budget - self._taken, LEAST_ROOM)
        # The default budget only sets the number of threads. Nobody asked for a refusal while the machine has room.
        self._most = self._room if memory_limit else max(self._room, allowed_bytes())
        self.threads = min(threads or usable_cores(), self._room // THREAD_BYTES)
        self._pieces_at_once, self._workers = self.threads, Threads()
        self.database = Database(folder or Path(tempfile.gettempdir()))  # each query runs on the thread that asks

    def new_store(self) -> Callable[[Value], Stored[Value]]:
        """A function that puts values away. Their space is freed together, once all are out of use."""
        if self._folder is None:
            return lambda value: lambda: value
        self._files.add(file := _ScratchFile(self._folder))
        return file.put

    def close(self) -> None:
        self._workers.close()
        self.database.close()
        for file in list(self._files):
            file.close()

    def require(self, size: int, subject: str) -> None:
        """Refuse a step that must hold more bytes than there is room for."""
        if self._folder is not None and size > self._most:
            enough = -(-(self._taken + size * 11 // 10) // 10**8) * 10**8
            raise RunError(f"{subject} must be held in memory, which needs a --memory-limit of {size_text(enough)}.")

    def fit_pieces(self, piece_size: int, shared_size: int, subject: str) -> None:
        """From now on, work on no more pieces of this many bytes at once than fit beside what they share."""
        self.require(piece_size + shared_size, subject)
        self._pieces_at_once = max(1, min(self._pieces_at_once, (self._room - shared_size) // max(piece_size, 1)))

    def map(self, function: Callable[[Part], Value], parts: Iterable[Part], small: bool = False) -> Iterator[Value]:
        """Results in order, computed on other threads. Each part is a piece, unless they are all `small`.

        The caller's thread only waits, so Ctrl-C reaches it even while a library sorts a giant genome.
        """
        if small:
            return self._workers.map(function, parts, self.threads, 2 * self.threads)
        threads = min(self.threads, self._pieces_at_once)
        return self._workers.map(function, parts, threads, threads)


@contextmanager
def scratch_on_disk(threads: int | None, memory_limit: int | None, workdir: str | Path | None) -> Iterator[Scratch]:
    folder = Path(tempfile.gettempdir() if workdir is None else workdir)
    if folder.is_file():
        raise InputError(f"--workdir {workdir} is a file, not a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    with closing(Scratch(threads, folder, memory_limit)) as scratch:
        yield scratch
