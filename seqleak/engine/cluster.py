"""Running parts of a job on a Dask cluster whose workers see the scratch folder.

Dask waits for ever in many states, so its client lives on an event loop of ours, where every wait has an end.
"""

import asyncio
import pickle
import secrets
import threading
import time
from collections.abc import Callable, Coroutine, Iterable, Mapping
from concurrent import futures
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from seqleak import __version__
from seqleak.core.errors import InputError, RunError
from seqleak.core.files import writing
from seqleak.engine.cluster_tasks import run_part, stamps

Part = TypeVar("Part")
Result = TypeVar("Result")
Workers = Mapping[str, Mapping[str, Any]]  # what the scheduler knows of each, by address

# In seconds; docs/scale.md has the same figures.
CONNECT_TIMEOUT = 10
SCHEDULER_TIMEOUT = 30
PAUSED_TIMEOUT = 30
WORKER_TIMEOUT = 120  # long enough for a batch system to start one
CLOSE_TIMEOUT = 0.5  # an interrupt must not wait for a frozen scheduler
POLL_INTERVAL = 1.0


class Cluster:
    """Any thread may call any method. Closing ends the calls of the others with a RunError."""

    def __init__(self, address: str, scratch: Path) -> None:
        try:
            import distributed
        except ImportError as error:
            raise InputError("--scheduler needs Dask: install seqleak with its extra, '.[cluster]'.") from error
        self._dask, self._address, self._scratch = distributed, address, scratch
        self._client: Any = None
        self._running: set[tuple[Any, ...]] = set()  # the tasks of each map
        self._closed = False
        self._loop, self._closing = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(target=self._run_loop, name="seqleak-cluster", daemon=True)
        self._thread.start()
        try:
            self._wait_for(self._connect())
        except BaseException:
            self.close()
            raise

    def map(self, function: Callable[[Part], Result], parts: Iterable[Part]) -> list[Result]:
        """Results in order. Dask runs the parts of a lost worker again.

        The function and the parts travel in a scratch file, so the scheduler carries only its name and the results.
        """
        from cloudpickle import dump

        job, calls = self._scratch / f"job-{secrets.token_hex(8)}.pickle", []
        try:
            with writing(self._scratch.parent), job.open("wb") as file:
                dump(function, file)
                for part in parts:
                    calls.append(pickle.dumps(_Call(run_part, (__version__, job, file.tell()))))
                    dump(part, file)
            return self._wait_for(self._watched(self._compute(calls))) if calls else []
        finally:
            job.unlink(missing_ok=True)

    def sees(self, paths: Iterable[Path | str]) -> bool:
        """Whether every worker can read these very files, under the paths as given."""
        files = [Path(path) for path in paths]
        ours = stamps(files)
        if None in ours:
            return False
        return all(theirs == ours for theirs in self._wait_for(self._watched(self._ask_all(stamps, files))))

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            self._loop.call_soon_threadsafe(self._closing.set)
            self._thread.join(2 * CLOSE_TIMEOUT)

    def _wait_for(self, work: Coroutine[Any, Any, Result]) -> Result:
        if self._closed:
            work.close()
            raise self._lost()
        pending = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            while not futures.wait([pending], 0.1).done:
                if self._closed:
                    raise self._lost()
            return pending.result()
        except futures.CancelledError:
            raise self._lost() from None
        finally:
            with suppress(RuntimeError):  # the loop has ended
                pending.cancel()

    def _lost(self) -> RunError:
        return RunError(f"The connection to the Dask scheduler at {self._address} was lost.")

    # The rest runs on the event loop.

    def _run_loop(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._disconnect_when_closing())

    async def _disconnect_when_closing(self) -> None:
        await self._closing.wait()
        if self._client is not None:
            with suppress(OSError):  # a scheduler that is gone cannot be told
                await asyncio.wait_for(self._client.close(), CLOSE_TIMEOUT)

    async def _connect(self) -> None:
        dask, address = self._dask, self._address
        try:
            dask.comm.get_address_host_port(address)
        except (ValueError, NotImplementedError) as error:
            raise InputError(f"--scheduler {address} is not an address such as tcp://host:8786.") from error
        try:
            async with asyncio.timeout(CONNECT_TIMEOUT):
                async with dask.rpc(address, connection_args=dask.Security().get_connection_args("client")) as peer:
                    identity = await peer.identity()
                role = identity["type"]
                if "workers" in identity:
                    self._client = dask.Client(address, asynchronous=True, set_as_default=False)
                    await self._client
                    return
        except Exception as error:  # a program that is not Dask can make Dask raise anything
            raise RunError(f"No Dask scheduler answered at {address} within {CONNECT_TIMEOUT} seconds.") from error
        its_own = f" Its scheduler is {identity['scheduler']}." if identity.get("scheduler") else ""
        raise InputError(f"--scheduler {address} is a Dask {role.lower()}, not a scheduler.{its_own}")

    async def _compute(self, calls: list[bytes]) -> list[Any]:
        tasks = tuple(self._client.map(pickle.loads, calls, key="seqleak", pure=False))
        self._running.add(tasks)
        try:
            return list(await self._client.gather(tasks))
        finally:
            self._running.discard(tasks)
            for task in tasks:
                task.release()

    async def _ask_all(self, function: Callable[..., Result], *arguments: Any) -> list[Result]:
        call = pickle.dumps(_Call(function, arguments))
        while True:  # until there are workers, and none is lost while it is asked
            with suppress(OSError):
                if answers := await self._client.run(pickle.loads, call):
                    return list(answers.values())
            await asyncio.sleep(POLL_INTERVAL)

    async def _watched(self, work: Coroutine[Any, Any, Result]) -> Result:
        """The result of the work, unless the cluster fails or stalls first."""
        if self._client.status != "running":
            work.close()
            raise self._lost()
        task, stall = asyncio.ensure_future(work), _Stall(self._address)
        try:
            while not (await asyncio.wait([task], timeout=POLL_INTERVAL))[0]:
                unfinished = {part.key for parts in self._running for part in parts if not part.done()}
                stall.observe(await self._workers(), unfinished)
            return task.result()
        except ImportError as error:
            problem = f"A Dask worker cannot import seqleak {__version__} ({error})."
            raise InputError(f"{problem} Install this version on every worker.") from error
        except self._dask.KilledWorker as error:
            problem = "A task kept ending its Dask workers, most likely for lack of memory."
            raise RunError(f"{problem} Give them more, or fewer threads.") from error
        except (OSError, futures.CancelledError) as error:  # run_part lets no OSError out
            raise self._lost() from error
        finally:
            task.cancel()

    async def _workers(self) -> Workers:
        if self._client.status != "running":
            raise self._lost()
        try:
            identity = await asyncio.wait_for(self._client.scheduler.identity(n_workers=-1), SCHEDULER_TIMEOUT)
        except TimeoutError:
            silence = f"has not answered for {SCHEDULER_TIMEOUT} seconds"
            raise RunError(f"The Dask scheduler at {self._address} {silence}.") from None
        return dict(identity["workers"])


class _Stall:
    """Raises once nothing has finished, and no worker has been at work, for too long."""

    def __init__(self, address: str) -> None:
        self._address, self._since = address, time.monotonic()
        self._heartbeats: dict[str, float] = {}
        self._unfinished: set[str] = set()

    def observe(self, workers: Workers, unfinished: set[str]) -> None:
        # A frozen worker stays "executing", so only a new heartbeat counts.
        heard = [name for name, worker in workers.items() if worker["last_seen"] != self._heartbeats.get(name)]
        if self._unfinished - unfinished or any(_is_executing(workers[name]) for name in heard):
            self._since = time.monotonic()
        self._heartbeats = {name: worker["last_seen"] for name, worker in workers.items()}
        self._unfinished = unfinished
        waited = time.monotonic() - self._since
        paused = [name for name, worker in workers.items() if worker["status"] == "paused"]
        if paused and waited > PAUSED_TIMEOUT and not any(map(_is_executing, workers.values())):
            raise RunError(
                f"The Dask worker at {paused[0]} is paused for lack of memory, and nothing has run for "
                f"{PAUSED_TIMEOUT} seconds. Start the workers with a higher --memory-limit."
            )
        if waited > WORKER_TIMEOUT:
            lack = "no worker that answers and takes tasks" if workers else "no workers"
            raise RunError(f"The Dask scheduler at {self._address} has had {lack} for {WORKER_TIMEOUT} seconds.")


def _is_executing(worker: Mapping[str, Any]) -> bool:
    return bool(worker["metrics"].get("task_counts", {}).get("executing"))


@dataclass(frozen=True)
class _Call:
    """Pickled, it makes `pickle.loads` call the function.

    So Dask itself never imports seqleak: the scheduler does not need it, and a worker without it fails like any task.
    """

    function: Callable[..., Any]
    arguments: tuple[Any, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return self.function, self.arguments
