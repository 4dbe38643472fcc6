"""Running the bucket tasks on a Dask cluster whose workers see the scratch folder."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from seqleak import __version__
from seqleak.core.errors import InputError, RunError

Part = TypeVar("Part")
Result = TypeVar("Result")
PATIENCE = 10  # seconds to wait for the scheduler to answer
WORKER_PATIENCE = 120  # seconds to wait while it has no worker


class Cluster:
    def __init__(self, address: str, scratch: Path) -> None:
        try:
            import distributed
        except ImportError as error:
            raise InputError("--scheduler needs Dask: install seqleak with its extra, '.[cluster]'.") from error

        class Client(distributed.Client):
            def start(self, **options: Any) -> None:  # Dask's own timeout does not cover a peer that stays silent
                super().start(callback_timeout=PATIENCE, **options)

        self._dask, self._address = distributed, address
        try:
            self._client = Client(address, timeout=PATIENCE, set_as_default=False)
        except ValueError as error:
            raise InputError(f"--scheduler {address} is not an address such as tcp://host:8786.") from error
        except OSError as error:
            raise RunError(f"The Dask scheduler at {address} did not answer within {PATIENCE} seconds.") from error
        self._scratch = scratch

    def close(self) -> None:
        with suppress(OSError):  # a scheduler that is gone cannot be told
            self._client.close(timeout=PATIENCE)

    def map(self, function: Callable[[Part], Result], parts: Iterable[Part]) -> list[Result]:
        """Results in order. Dask runs the tasks of a lost worker again."""
        job = self._client.submit(_Job, function, self._scratch, __version__, pure=False)
        futures = [self._client.submit(_Job.run, job, part, pure=False) for part in parts]
        try:
            self._wait(futures)
            return self._client.gather(futures)
        except (self._dask.KilledWorker, self._dask.CancelledError, self._dask.comm.CommClosedError) as error:
            lost = "a task kept ending its workers" if isinstance(error, self._dask.KilledWorker) else "it went away"
            raise RunError(f"The Dask cluster at {self._address} could not finish: {lost}.") from error
        finally:
            if self._client.status == "running":
                self._client.cancel([job, *futures])

    def _wait(self, futures: list[Any]) -> None:
        idle = 0
        while not all(future.done() for future in futures):
            try:
                with self._client.as_current():
                    self._dask.wait(futures, timeout=1)
            except TimeoutError:
                idle = 0 if self._has_workers() else idle + 1
                if idle > WORKER_PATIENCE:
                    raise RunError(f"The Dask scheduler at {self._address} has no workers.") from None

    def _has_workers(self) -> bool:
        with suppress(OSError):
            if self._client.status == "running":
                return bool(self._client.nthreads(callback_timeout=3 * PATIENCE))
        raise RunError(f"The Dask scheduler at {self._address} stopped answering.")


class _Job:
    """A function with its arrays, sent to each worker once rather than with every task."""

    def __init__(self, function: Callable[[Any], Any], scratch: Path, version: str) -> None:
        self.function, self.scratch, self.version = function, scratch, version

    def run(self, part: Any) -> Any:
        if self.version != __version__:
            raise InputError(f"A Dask worker has seqleak {__version__}, but this is {self.version}.")
        if not self.scratch.is_dir():
            raise InputError(f"A Dask worker cannot see {self.scratch.parent}: give a shared folder as --workdir.")
        return self.function(part)
