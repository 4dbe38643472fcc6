"""The partitioned joins on real worker processes."""

import os
import signal
import threading
import time

import pytest
from helpers import clean_rows, mutate, task_of

from seqleak import run_audit
from seqleak.search import postings

distributed = pytest.importorskip("distributed")


def test_results_equal_the_local_ones_although_a_worker_is_killed(rng, tmp_path, monkeypatch):
    monkeypatch.setattr(postings, "BUCKET_POSTINGS", 10_000)
    rows = clean_rows(rng)
    for i in range(60):
        rows[350 + i]["sequence"] = mutate(rng, rows[i]["sequence"], i // 5)
    options = {"checks": "overlap,construction.segment", "workdir": tmp_path}
    local_report, local_items = run_audit(task_of(rows), **options)
    private = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **private) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        pids, killed, finished = client.run(os.getpid), [], threading.Event()

        def kill_a_busy_worker():
            while not killed and not finished.is_set():
                if busy := [address for address, tasks in client.processing().items() if tasks]:
                    os.kill(pids[busy[0]], signal.SIGKILL)
                    killed.append(busy[0])
                time.sleep(0.01)

        killer = threading.Thread(target=kill_a_busy_worker)
        killer.start()
        try:
            report, items = run_audit(task_of(rows), scheduler=cluster.scheduler_address, **options)
        finally:
            finished.set()
            killer.join()
    assert killed and items.equals(local_items) and not list(tmp_path.iterdir())
    assert [found["value"] for found in report["checks"].values()] == [
        found["value"] for found in local_report["checks"].values()
    ]
