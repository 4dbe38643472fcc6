"""Replacing the result in an output folder as a whole, and leaving everything else there alone.

A result is drafted in a hidden folder. Then the earlier one moves out and the new one moves in, so that files of the
two never stand side by side. clean.json leaves first and arrives last: a folder that has it is complete.
"""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from seqleak.core.errors import InputError
from seqleak.core.files import check_outputs

RECORD, MANIFEST, CONTROL = "clean.json", "manifest.tsv", "control"
AUDIT_FILES = ("audit_after.json", "audit_after.md")
_DRAFT = ".seqleak-draft-"
_PART_FILE = re.compile(r"(train|dev|test|fold[0-9]+)\.[A-Za-z0-9.]+")


def check_folder(folder: Path, names: Iterable[str], inputs: Iterable[Path]) -> None:
    """Refuse, before any work, to replace or remove an input or a file that is not ours."""
    ours, new = earlier_result(folder), set(names)
    check_outputs([folder / name for name in sorted(new | ours)], inputs)
    if foreign := sorted(name for name in new - ours if os.path.lexists(folder / name)):
        raise InputError(
            f"{folder} holds {', '.join(foreign)}, which no {RECORD} there lists as a result of seqleak. "
            "Choose another --out-dir, or move that away."
        )


def earlier_result(folder: Path) -> set[str]:
    """The names of our files in a folder. Those of a run that was killed are in the records that its draft holds."""
    records = [folder / RECORD, *folder.glob(f"{_DRAFT}*/*/{RECORD}")]
    return {name for record in records for name in _listed(record) if os.path.lexists(folder / name)}


def other_splits(folder: Path, names: Iterable[str]) -> list[str]:
    """Files that are not ours, but that look like splits of the same task."""
    ours = {*earlier_result(folder), *names}
    return sorted(path.name for path in folder.glob("*") if _PART_FILE.fullmatch(path.name) and path.name not in ours)


def _listed(path: Path) -> set[str]:
    try:
        record = json.loads(path.read_bytes())
        if not record["schema"].endswith(".clean/1"):
            return set()
        names = {Path(output["path"]).name for output in record["outputs"].values()}
        controls = {Path(output["path"]).name for output in (record.get(CONTROL) or {}).values()}
        audits = AUDIT_FILES if record.get("audit_after") else ()
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return set()
    in_control = (f"{CONTROL}/{name}" for name in filter(_PART_FILE.fullmatch, controls))
    return {RECORD, MANIFEST, *audits, *filter(_PART_FILE.fullmatch, names), *in_control}


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """Yield a folder to write the result to, clean.json included. It replaces the earlier one if the block succeeds."""
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(prefix=_DRAFT, dir=folder))
    new, old = draft / "new", draft / "old"
    try:
        new.mkdir()
        old.mkdir()
        yield new
        for name in _files(new):
            with open(new / name, "r+b") as file:
                os.fsync(file.fileno())
        _swap(folder, new, old)
        for leftover in folder.glob(f"{_DRAFT}*"):
            shutil.rmtree(leftover, ignore_errors=True)
    except BaseException:
        if not _files(old) or (folder / RECORD).exists():  # never throw away what could not be put back
            shutil.rmtree(draft, ignore_errors=True)
        for path in created:
            with suppress(OSError):
                path.rmdir()
        raise


def _swap(folder: Path, new: Path, old: Path) -> None:
    leaving = sorted(earlier_result(folder), key=_arrival, reverse=True)
    arriving = sorted(_files(new), key=_arrival)
    moves = [(folder / name, old / name) for name in leaving] + [(new / name, folder / name) for name in arriving]
    try:
        for source, target in moves:
            target.parent.mkdir(exist_ok=True)
            os.replace(source, target)
    except BaseException:
        for source, target in reversed(moves):
            if os.path.lexists(target) and not os.path.lexists(source):
                os.replace(target, source)
        raise
    finally:
        if any(name.startswith(f"{CONTROL}/") for name in (*leaving, *arriving)):
            with suppress(OSError):  # it still holds files
                (folder / CONTROL).rmdir()


def _files(folder: Path) -> list[str]:
    return [path.relative_to(folder).as_posix() for path in folder.rglob("*") if not path.is_dir()]


def _arrival(name: str) -> tuple[bool, bool, str]:
    """Test arrives just before the record, since no audit takes a folder without it for a task."""
    return name == RECORD, name.startswith("test."), name
