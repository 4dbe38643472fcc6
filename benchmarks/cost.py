"""What a whole process costs. A child inherits its parent's peak memory, so inputs are generated in another process."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:6.1f} s {self.cpu_seconds:6.1f} CPU s {self.gigabytes:5.2f} GB"


def measure(
    *arguments: object,
    python: str = sys.executable,
    start: tuple[str, ...] = ("-m", "seqleak"),
    may_refuse: bool = False,
) -> Cost:
    began = time.perf_counter()
    # -P keeps a checkout in the current folder from standing in for another installation.
    child = subprocess.Popen([python, "-P", *start, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status and not (may_refuse and os.waitstatus_to_exitcode(status) == 1):
        sys.exit(f"failed: {child.args}")
    peak = usage.ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, peak)


def apart(function: Callable[..., None], *arguments: object) -> None:
    with ProcessPoolExecutor(1) as process:
        process.submit(function, *arguments).result()
