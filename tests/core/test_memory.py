import subprocess
import sys
import warnings

import numpy as np
import pytest

from seqleak.core import memory
from seqleak.core.errors import SeqleakWarning
from seqleak.core.memory import LEAST_MEMORY, allowed_bytes, memory_budget, resident_bytes
from seqleak.core.settings import parse_size

GB = 10**9


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/", {"memory.max": GB}),
        ("0::/job/step", {"job/memory.max": GB, "job/step/memory.max": "max"}),
        ("0::/job/step", {"job/memory.max": 2 * GB, "job/step/memory.high": GB}),
        ("5:cpu:/x\n4:memory:/docker/abc", {"memory/memory.limit_in_bytes": GB}),
        ("4:memory:/j/s\n0::/", {"memory/j/memory.limit_in_bytes": GB, "memory/j/s/memory.limit_in_bytes": 2**63}),
    ],
)
def test_the_tightest_control_group_counts(tmp_path, groups, files):
    for name, text in {"proc/self/cgroup": groups, **{f"sys/fs/cgroup/{n}": t for n, t in files.items()}}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert allowed_bytes(tmp_path) == GB


def test_without_control_groups_the_machine_counts(tmp_path):
    assert allowed_bytes(tmp_path) >= allowed_bytes() > 100 * 10**6


@pytest.mark.parametrize(
    ("limit", "allowed", "budget"),
    [(None, 10 * GB, 6 * GB), (None, GB // 2, LEAST_MEMORY), (3 * GB, GB, 3 * GB), (LEAST_MEMORY, GB, LEAST_MEMORY)],
)
def test_budgets_that_need_no_warning(monkeypatch, limit, allowed, budget):
    monkeypatch.setattr(memory, "allowed_bytes", lambda: allowed)
    with warnings.catch_warnings(action="error"):
        assert memory_budget(limit) == budget


def test_a_small_limit_is_raised_with_a_warning():
    with pytest.warns(SeqleakWarning, match="raised from 200MB"):
        assert memory_budget(parse_size("200MB")) == LEAST_MEMORY


def test_the_command_line_prints_a_warning_once_and_plainly():
    program = """
from seqleak import cli
from seqleak.core.memory import memory_budget
cli.seqleak.main = lambda **_: memory_budget(2 * 10**8) - memory_budget(2 * 10**8)
cli.main()
"""
    done = subprocess.run([sys.executable, "-W", "error", "-c", program], capture_output=True, text=True)
    assert done.returncode == 0
    (line,) = done.stderr.splitlines()
    assert line.startswith("seqleak: warning: --memory-limit is raised")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems tell only the peak")
def test_resident_bytes_follow_an_array():
    before = resident_bytes()
    array = np.ones(10**8, np.uint8)
    assert resident_bytes() - before > 0.8 * array.nbytes
