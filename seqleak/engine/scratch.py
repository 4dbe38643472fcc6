"""The folder that holds all of a run's tables, and goes away with the run."""

import secrets
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from seqleak.core.errors import InputError


class Scratch:
    def __init__(self, workdir: str | Path | None) -> None:
        if workdir is not None:
            if Path(workdir).is_file():
                raise InputError(f"--workdir {workdir} is a file, not a folder.")
            Path(workdir).mkdir(parents=True, exist_ok=True)
        self.folder = Path(tempfile.mkdtemp(prefix="seqleak-", dir=workdir)).resolve()

    def new_path(self, name: str) -> Path:
        return self.folder / f"{secrets.token_hex(4)}-{name}"

    def new_folder(self, name: str) -> Path:
        (folder := self.new_path(name)).mkdir()
        return folder

    def close(self) -> None:
        """The folder is renamed first, so that a task which is still running fails rather than adds to it."""
        closed = self.folder.with_name(f"{self.folder.name}-closed")
        with suppress(OSError):
            self.folder.rename(closed)
        for folder in (closed, self.folder):
            shutil.rmtree(folder, ignore_errors=True)
