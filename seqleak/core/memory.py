"""How much memory the whole process may use, and how much it uses now."""

import os
import resource
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from seqleak.core.errors import SeqleakWarning

LEAST_MEMORY = 700 * 10**6  # the libraries alone take a good part of this
DEFAULT_SHARE = 0.6


def memory_budget(limit: int | None) -> int:
    """The bytes that the whole process may use: the user's limit, or else a share of what there is.

    A limit under LEAST_MEMORY is raised with a warning.
    """
    if limit is None:
        return max(LEAST_MEMORY, int(DEFAULT_SHARE * allowed_bytes()))
    if limit < LEAST_MEMORY:
        message = f"--memory-limit is raised from {size_text(limit)} to {size_text(LEAST_MEMORY)}, the least it can be."
        warnings.warn(message, SeqleakWarning, stacklevel=1)
    return max(limit, LEAST_MEMORY)


def size_text(size: int) -> str:
    """A size as --memory-limit takes it, rounded up to a megabyte."""
    return f"{-(-size // 10**6)}MB"


def allowed_bytes(root: Path = Path("/")) -> int:
    """The machine's physical memory, or less where a container or a job scheduler allows less."""
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *_cgroup_limits(root)])


def _cgroup_limits(root: Path) -> Iterator[int]:
    """The limits of our control group and of those above it: SLURM limits the job, and runs us in a step of it."""
    for line in _text(root / "proc/self/cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers:  # version 2
            mount, files = root / "sys/fs/cgroup", ["memory.max", "memory.high"]
        elif "memory" in controllers.split(","):
            mount, files = root / "sys/fs/cgroup/memory", ["memory.limit_in_bytes"]
        else:
            continue
        group = PurePosixPath(name.lstrip("/"))
        # In a container the name may be the host's, while the mount's own top is our group.
        limits = (_text(mount / level / file).strip() for level in (group, *group.parents) for file in files)
        yield from (int(limit) for limit in limits if limit.isdigit())


def resident_bytes() -> int:
    """The present resident size of the process, or its peak where the system does not tell (macOS)."""
    if pages := _text(Path("/proc/self/statm")).split():
        return int(pages[1]) * os.sysconf("SC_PAGE_SIZE")
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _text(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""
