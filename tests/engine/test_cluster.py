"""Jobs on real `dask scheduler` and `dask worker` processes, and every way in which those can fail."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import polars as pl
import pytest
from helpers import ROOT, clean_rows, mutate, task_of
from planted import assert_same_audit, auditor, classification, cut_from_a_genome, pairs

from seqleak import run_audit
from seqleak.audit.run import audit
from seqleak.core.errors import InputError, RunError
from seqleak.core.settings import Settings
from seqleak.corpus import shards
from seqleak.engine import cluster as limits
from seqleak.engine.cluster import Cluster
from seqleak.inputs.shards import Shard

distributed = pytest.importorskip("distributed")
LOCAL = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def until(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


class Dask:
    """A scheduler that has no seqleak, and the workers that a test starts."""

    def __init__(self, folder):
        self.folder, self.processes, self.clusters = folder, [], []
        file = folder / "scheduler.json"
        self.scheduler = self.start("scheduler", "--port", "0", "--scheduler-file", file, seqleak="raise ImportError")
        until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = distributed.Client(self.address, set_as_default=False)

    def start(self, *words, seqleak=None):
        """`seqleak` is source text that stands in for the package."""
        (home := self.folder / str(len(self.processes))).mkdir()
        if seqleak:
            (home / "seqleak.py").write_text(seqleak)
        environment = os.environ | {
            "PYTHONPATH": str(home if seqleak else ROOT),
            "DASK_TEMPORARY_DIRECTORY": str(home),
            "DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1",
            "DASK_DISTRIBUTED__WORKER__MEMORY__TERMINATE": "False",
        }
        command = [sys.executable, "-m", "dask", *map(str, words), *LOCAL]
        self.processes.append(subprocess.Popen(command, cwd=home, env=environment, stderr=subprocess.DEVNULL))
        return self.processes[-1]

    def worker(self, *words, seqleak=None):
        before = self.started_workers()
        process = self.start("worker", self.address, "--no-nanny", "--nthreads", "1", *words, seqleak=seqleak)
        until(lambda: self.started_workers() > before)
        return process

    def started_workers(self):
        """One that has only just registered gets no tasks yet."""
        workers = self.client.scheduler_info(n_workers=-1)["workers"]
        return sum(worker["status"] != "init" for worker in workers.values())

    def connect(self):
        self.clusters.append(Cluster(self.address, self.folder))
        return self.clusters[-1]

    def close(self):
        for cluster in self.clusters:
            cluster.close()
        with suppress(OSError):
            self.client.close(timeout=1)
        for process in self.processes:
            process.kill()
            process.wait()


@pytest.fixture(autouse=True)
def short_timeouts(monkeypatch):
    for name in ("SCHEDULER_TIMEOUT", "PAUSED_TIMEOUT", "WORKER_TIMEOUT"):
        monkeypatch.setattr(limits, name, 2 if name == "PAUSED_TIMEOUT" else 4)
    monkeypatch.setattr(limits, "POLL_INTERVAL", 0.1)


@pytest.fixture
def dask(tmp_path):
    with closing(Dask(tmp_path)) as started:
        yield started


@pytest.fixture(scope="module")
def healthy(tmp_path_factory):
    with closing(Dask(tmp_path_factory.mktemp("dask"))) as started:
        started.worker()
        yield started


@contextmanager
def a_long_map(cluster, folder):
    """Yield the future of a map on another thread, once its first part has begun."""
    begun = folder / f"begun-{time.monotonic_ns()}"
    with ThreadPoolExecutor(1) as thread:
        pending = thread.submit(cluster.map, lambda seconds: (begun.touch(), time.sleep(seconds)), [3] * 20)
        until(begun.exists)
        yield pending


@pytest.mark.slow
def test_results_come_in_order_to_each_of_several_threads(healthy):
    cluster = healthy.connect()
    with ThreadPoolExecutor(3) as threads:
        results = threads.map(lambda size: cluster.map(lambda part: part * size, iter(range(size))), range(12))
        assert list(results) == [[part * size for part in range(size)] for size in range(12)]
    assert not list(healthy.folder.glob("job-*"))
    until(lambda: not any(healthy.client.has_what().values()))


@pytest.mark.slow
def test_a_task_may_take_longer_than_any_timeout(healthy):
    assert healthy.connect().map(time.sleep, [limits.WORKER_TIMEOUT + 1]) == [None]


def test_workers_see_a_file_only_if_it_is_the_same_one(healthy, tmp_path, monkeypatch):
    cluster = healthy.connect()
    monkeypatch.chdir(tmp_path)
    (ours := Path("a.csv")).write_text("ours")
    assert cluster.sees([ours.resolve(), __file__]) and cluster.sees([])
    assert not cluster.sees([__file__, ours]) and not cluster.sees([tmp_path / "missing"])
    (healthy.folder / "1" / ours).write_text("the worker's own")
    assert not cluster.sees([ours])


def test_the_error_of_a_task_is_told_and_the_cluster_goes_on(healthy):
    def refuse(part):
        raise InputError(f"Row {part} is wrong.")

    cluster = healthy.connect()
    with pytest.raises(InputError, match="Row 7 is wrong"):
        cluster.map(refuse, [7])
    with pytest.raises(RunError, match="ran out of memory"):
        cluster.map(bytearray, [2**60])
    if Path("/dev/full").exists():
        with pytest.raises(RunError, match="on a Dask worker could not be written to: no space"):
            cluster.map(Path("/dev/full").write_bytes, [b"x"])
    assert cluster.map(abs, [-1]) == [1]


def test_a_worker_of_another_version_or_without_the_scratch_folder_is_refused(healthy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("only-here").mkdir()
    with closing(Cluster(healthy.address, Path("only-here"))) as cluster, pytest.raises(InputError, match="--workdir"):
        cluster.map(abs, [1])
    monkeypatch.setattr(limits, "__version__", "9.9")
    with pytest.raises(InputError, match=r"but this is 9\.9"):
        healthy.connect().map(abs, [1])


@pytest.mark.parametrize("make", [classification, pairs, cut_from_a_genome])
@pytest.mark.slow
def test_workers_read_the_shards_and_give_the_local_tables(healthy, tmp_path, monkeypatch, make):
    def refuse(*arguments):
        raise AssertionError("The client read a shard.")

    monkeypatch.setattr(limits, "WORKER_TIMEOUT", 60)
    monkeypatch.setattr(limits, "SCHEDULER_TIMEOUT", 60)
    run = auditor(make, tmp_path)
    local = run()
    monkeypatch.setattr(Shard, "batches", refuse)
    assert_same_audit(run(scheduler=healthy.address, workdir=tmp_path / "scratch"), local)
    assert not list((tmp_path / "scratch").iterdir())


def test_a_worker_is_no_scheduler(healthy, tmp_path):
    with pytest.raises(InputError, match=f"a Dask worker, not a scheduler. Its scheduler is {healthy.address}"):
        Cluster(next(iter(healthy.client.nthreads())), tmp_path)


@pytest.mark.parametrize("address", ["127.0.0.1", "http://127.0.0.1:1", "tcp://127.0.0.1:port"])
def test_what_is_no_address_is_refused(address, tmp_path):
    with pytest.raises(InputError, match="not an address"):
        Cluster(address, tmp_path)


@pytest.mark.parametrize("greeting", [None, b"", b"HTTP/1.1 400 Bad Request\r\n\r\n", b"\x08" + bytes(15)])
def test_a_port_of_another_program_is_given_up(greeting, tmp_path, monkeypatch):
    def greet():
        with suppress(OSError), server.accept()[0] as connection:
            connection.sendall(greeting)

    monkeypatch.setattr(limits, "CONNECT_TIMEOUT", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as server:
        if greeting is not None:
            threading.Thread(target=greet, daemon=True).start()
        with pytest.raises(RunError, match="No Dask scheduler answered"):
            Cluster(f"tcp://127.0.0.1:{server.getsockname()[1]}", tmp_path)


def test_a_worker_without_seqleak_is_refused(dask):
    dask.worker(seqleak="raise ModuleNotFoundError('not installed')")
    cluster = dask.connect()
    for call in (lambda: cluster.map(abs, [1]), lambda: cluster.sees([__file__])):
        with pytest.raises(InputError, match=r"cannot import seqleak .*not installed"):
            call()


@pytest.mark.slow
def test_a_paused_worker_ends_the_run_unless_another_can_work(dask):
    dask.worker("--memory-limit", "10MB")
    until(lambda: [worker["status"] for worker in dask.client.scheduler_info()["workers"].values()] == ["paused"])
    cluster = dask.connect()
    with pytest.raises(RunError, match="paused for lack of memory"):
        cluster.map(abs, [1])
    dask.worker()
    assert cluster.map(abs, [-1, -2]) == [1, 2]


@pytest.mark.slow
def test_a_task_that_ends_its_workers_ends_the_run_and_so_does_having_none(dask):
    dask.worker()
    dask.worker()
    cluster = dask.connect()
    with pytest.raises(RunError, match="kept ending its Dask workers"):
        cluster.map(os._exit, [1])
    with pytest.raises(RunError, match="no workers"):
        cluster.sees([__file__])


@pytest.mark.slow
def test_a_frozen_worker_ends_the_run(dask):
    worker = dask.worker()
    with a_long_map(dask.connect(), dask.folder) as pending:
        worker.send_signal(signal.SIGSTOP)
        assert "no worker that answers" in str(pending.exception(30))


@pytest.mark.slow
def test_a_frozen_or_lost_scheduler_ends_the_run_during_a_step_and_between_two(dask):
    dask.worker()
    busy, idle, closed = dask.connect(), dask.connect(), dask.connect()
    with a_long_map(closed, dask.folder) as pending:
        closed.close()
        assert isinstance(pending.exception(5), RunError)
    with a_long_map(busy, dask.folder) as pending:
        dask.scheduler.send_signal(signal.SIGSTOP)
        assert "has not answered" in str(pending.exception(30))
    dask.scheduler.send_signal(signal.SIGCONT)
    with a_long_map(busy, dask.folder) as pending:
        dask.scheduler.kill()
        assert "was lost" in str(pending.exception(30))
    with pytest.raises(RunError, match="was lost"):
        idle.map(abs, [1])


@pytest.mark.slow
def test_a_signal_ends_a_run_that_waits_for_a_frozen_scheduler(dask):
    (scratch := dask.folder / "scratch").mkdir()
    command = [sys.executable, "-m", "seqleak", "audit", ROOT / "examples/tiny/leaky", "--scheduler", dask.address]
    with subprocess.Popen([*command, "--workdir", scratch], cwd=dask.folder, stderr=subprocess.PIPE, text=True) as run:
        dask.processes.append(run)
        until(lambda: dask.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.clients)) > 2)
        dask.scheduler.send_signal(signal.SIGSTOP)
        run.terminate()
        # Far less than any timeout of the run, so it was the signal that ended it.
        assert (run.communicate(timeout=8)[1].strip(), run.returncode) == ("seqleak: interrupted.", 130)
    assert not list(scratch.iterdir())


@pytest.mark.slow
def test_results_equal_the_local_ones_although_a_worker_is_killed(dask, rng, monkeypatch):
    monkeypatch.setattr(limits, "WORKER_TIMEOUT", 60)
    rows = clean_rows(rng)
    for i in range(60):
        rows[350 + i]["sequence"] = mutate(rng, rows[i]["sequence"], i // 5)
    options = {"checks": "overlap,construction.segment", "workdir": dask.folder / "scratch"}
    local_report, local_items = run_audit(task_of(rows), **options)
    doomed = dask.worker()
    doomed.send_signal(signal.SIGSTOP)  # so that it surely holds tasks when it is killed
    with ThreadPoolExecutor(1) as thread:
        pending = thread.submit(run_audit, task_of(rows), scheduler=dask.address, **options)
        until(lambda: any(dask.client.processing().values()))
        dask.worker()
        doomed.kill()
        report, items = pending.result()
    assert items.equals(local_items) and not list(options["workdir"].iterdir())
    assert [found["value"] for found in report["checks"].values()] == [
        found["value"] for found in local_report["checks"].values()
    ]


@pytest.mark.slow
def test_a_corpus_gives_the_local_tables_although_a_worker_is_killed(dask, rng, monkeypatch):
    """The small shards are read by the workers, and the long record reaches them in pieces."""
    monkeypatch.setattr(limits, "WORKER_TIMEOUT", 60)
    monkeypatch.setattr(shards, "PIECE_BASES", 1000)
    rows, corpus = clean_rows(rng, 10, 10, 200), dask.folder / "corpus"
    corpus.mkdir()
    for number, some in enumerate([rows[:100], *(rows[first : first + 5] for first in range(90, 140, 5))]):
        (corpus / f"{number}.fa").write_text(">r\n" + "".join(mutate(rng, row["sequence"], 2) + "N\n" for row in some))

    def tables(**options):
        result = audit(task_of(rows), Settings.of(checks="corpus", corpus=corpus, workdir=dask.folder / "w", **options))
        return pl.read_parquet(result.items), pl.read_parquet(result.links), result.corpus_bed.read()

    def killing_a_worker(cluster, function, parts):
        if "searcher" not in getattr(function, "keywords", ()):
            return unharmed(cluster, function, parts)
        doomed.send_signal(signal.SIGSTOP)  # so that it surely holds shards when it is killed
        with ThreadPoolExecutor(1) as thread:
            pending = thread.submit(unharmed, cluster, function, parts)
            until(lambda: dask.client.processing()[address])
            doomed.kill()
            return pending.result()

    local, doomed, unharmed = tables(), dask.worker(), Cluster.map
    (address,) = dask.client.nthreads()
    dask.worker()
    monkeypatch.setattr(Cluster, "map", killing_a_worker)
    items, links, bed = tables(scheduler=dask.address)
    assert doomed.wait(10) == -signal.SIGKILL and items["seen"].sum() == 130
    assert items.equals(local[0]) and links.equals(local[1]) and bed == local[2]
