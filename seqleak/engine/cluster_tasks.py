"""What runs on a Dask worker. A worker of any version must be able to say so, so keep these names and arguments."""

import os
import pickle
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from seqleak import __version__
from seqleak.core.errors import InputError, RunError
from seqleak.core.files import writing


def run_part(version: str, job: Path, offset: int) -> Any:
    """The job file has the function at its start, and this task's part at the offset."""
    if version != __version__:
        raise InputError(f"A Dask worker has seqleak {__version__}, but this is {version}. Install the same on all.")
    if not os.access(job, os.R_OK) or not os.access(job.parent, os.W_OK):
        raise InputError(f"A Dask worker cannot use {job.parent.parent}: give a shared, writable folder as --workdir.")
    try:
        with job.open("rb") as file:
            function = pickle.load(file)
            file.seek(offset)
            part = pickle.load(file)
        with writing(f"{job.parent.parent} on a Dask worker"):
            return function(part)
    except OSError as error:
        raise RunError(f"A Dask worker could not read or write its files: {error}.") from error
    except MemoryError as error:
        raise RunError("A Dask worker ran out of memory. Give it more, or fewer threads.") from error


def stamps(paths: Iterable[Path]) -> list[tuple[int, int] | None]:
    """The size and time of each readable file, which tell it from another of its name on another machine."""
    found = (path.stat() if os.path.isfile(path) and os.access(path, os.R_OK) else None for path in paths)
    return [status and (status.st_size, int(status.st_mtime)) for status in found]
