"""Writing files so that they appear complete or not at all, and never over an input."""

import errno
import json
import math
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from seqleak.core.errors import InputError, RunError, SeqleakError

if TYPE_CHECKING:
    import polars as pl

ROW_GROUP = 1 << 17
_NO_ROOM = {
    errno.ENOSPC: "no space is left on the disk",
    errno.EDQUOT: "the disk quota is used up",
    errno.EFBIG: "a file is too large for the disk or for the limit on file size (ulimit -f)",
}


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse, before any work, outputs that would replace an input, a folder or each other."""
    targets = list(outputs)
    existing = {_identity(path): path for path in targets if path.exists()}
    for source in inputs if existing else ():
        if source.exists() and _identity(source) in existing:
            raise InputError(f"{existing[_identity(source)]} is an input and cannot also be an output.")
    resolved = [path.resolve() for path in targets]
    for path, real in zip(targets, resolved, strict=True):
        if resolved.count(real) > 1:
            raise InputError(f"Two outputs would both be written to {path}.")
        if path.exists() and not path.is_file():
            raise InputError(f"The output {path} is not a regular file: give a file name.")
        if not (nearest := next(parent for parent in real.parents if parent.exists())).is_dir():
            raise InputError(f"The output {path} cannot be written, because {nearest} is a file.")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


@contextmanager
def writing(where: object) -> Iterator[None]:
    """Turn a full disk, a quota or `ulimit -f` into a RunError in plain words, whichever library met it."""
    try:
        yield
    except SeqleakError:
        raise
    except Exception as error:
        # Polars, pyarrow and DuckDB keep only the system's wording, inside errors of their own.
        if cause := next((cause for cause in _NO_ROOM if os.strerror(cause) in str(error)), None):
            raise RunError(f"{where} could not be written to: {_NO_ROOM[cause]}.") from error
        raise


@contextmanager
def staged(*targets: Path) -> Iterator[list[Path]]:
    """Yield a temporary path beside each target, and rename them in order once all are written."""
    drafts = [target.with_name(f".seqleak-{secrets.token_hex(6)}{target.suffix}") for target in targets]
    try:
        with writing(" or ".join(dict.fromkeys(str(target.absolute().parent) for target in targets))):
            for target in targets:
                target.parent.mkdir(parents=True, exist_ok=True)
            yield drafts
        for draft, target in zip(drafts, targets, strict=True):
            os.replace(draft, target)
    finally:
        for draft in drafts:
            if draft.exists():
                draft.unlink()


def write_text(target: Path, text: str) -> None:
    with staged(target) as (draft,):
        draft.write_text(text, encoding="utf-8")


def plain(value: Any) -> Any:
    """The value in JSON's own types, with null for NaN and infinity."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [plain(entry) for entry in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return str(value) if isinstance(value, Path) else value


def to_json(document: Any) -> str:
    return json.dumps(plain(document), indent=2, allow_nan=False) + "\n"


def write_parquet(batches: "pl.DataFrame | Iterable[pl.DataFrame]", target: Path | BinaryIO) -> None:
    """Write one frame, or at least one batch of the same columns, holding a row group at a time.

    pyarrow writes on the caller's thread, so Ctrl-C and the errors of a generator of batches arrive as they are.
    """
    import polars as pl
    import pyarrow.parquet as pq

    groups = (group.to_arrow() for group in _row_groups([batches] if isinstance(batches, pl.DataFrame) else batches))
    with writing(target.absolute().parent if isinstance(target, Path) else "A Parquet file"), ExitStack() as stack:
        file = stack.enter_context(target.open("wb")) if isinstance(target, Path) else target
        options = {"compression": "zstd", "compression_level": 1, "use_dictionary": False}  # for twice the speed
        writer = None
        for group in groups:
            writer = writer or stack.enter_context(pq.ParquetWriter(file, group.schema, **options))
            writer.write_table(group)


def _row_groups(batches: "Iterable[pl.DataFrame]") -> "Iterator[pl.DataFrame]":
    """ROW_GROUP rows at a time, however they were batched. A table without rows gives one empty group."""
    pending = None
    for batch in batches:
        pending = batch if pending is None else pending.vstack(batch)
        while len(pending) > ROW_GROUP:
            yield pending[:ROW_GROUP]
            pending = pending[ROW_GROUP:]
    if pending is None:
        raise ValueError("A Parquet file needs a batch, even an empty one, to take its columns from.")
    yield pending
