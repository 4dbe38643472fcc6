"""Time and peak memory of an audit and a split of many random items, and what Dask workers take over.

    python benchmarks/scale.py [--items 2000000] [--length 50] [--workers N] [-- FLAGS]

With --workers it starts a scheduler and that many workers of one thread on this machine, compares the tables with those
of the local audit, and gives the workers' share of the CPU time.
"""

import argparse
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from cost import apart, measure


def generate(path: Path, items: int, length: int) -> None:
    from tasks import random_bases, write_task

    write_task(path, items, length, lambda rng, numbers: random_bases(rng, len(numbers), length))


def same_tables(folder: str) -> None:
    import polars as pl

    for table in ("items", "links"):
        local, cluster = (pl.read_parquet(Path(folder, f"{run}.{table}.parquet")) for run in ("local", "cluster"))
        print(f"{table}: {'the same' if local.equals(cluster) else 'DIFFERENT'}")


def on_cluster(audit: tuple[object, ...], workers: int) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address, local = f"tcp://127.0.0.1:{port}", ("--host", "127.0.0.1", "--no-dashboard")
    commands = [("scheduler", "--port", str(port), "--dashboard-address", "127.0.0.1:0")]
    commands += [("worker", address, "--no-nanny", "--nthreads", "1")] * workers
    started = [
        subprocess.Popen([sys.executable, "-m", "dask", *command, *local], stderr=subprocess.DEVNULL)
        for command in commands
    ]
    try:
        cost = measure(*audit, "--scheduler", address)
    finally:
        for process in started:
            process.kill()
    scheduler, *each = (usage.ru_utime + usage.ru_stime for *_, usage in (os.wait4(one.pid, 0) for one in started))
    share = sum(each) / (sum(each) + scheduler + cost.cpu_seconds)
    print(f"{'on Dask':10}{cost}   scheduler {scheduler:.0f} CPU s, workers {sum(each):.0f} CPU s ({share:.0%})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--items", type=int, default=2_000_000)
    parser.add_argument("--length", type=int, default=50)
    parser.add_argument("--workers", type=int, default=0)
    parser.add_argument("flags", nargs="*")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        task = Path(folder, "task.parquet")
        apart(generate, task, options.items, options.length)
        given = ("--data", task, "--workdir", folder, *options.flags)
        print(f"{'audit':10}{measure('audit', *given, '--out', Path(folder, 'local.json'))}", flush=True)
        if options.workers:
            on_cluster(("audit", *given, "--out", Path(folder, "cluster.json")), options.workers)
            apart(same_tables, folder)
        else:
            print(f"{'split':10}{measure('split', *given, '--out-dir', Path(folder, 'split'), '--no-reaudit')}")


if __name__ == "__main__":
    main()
