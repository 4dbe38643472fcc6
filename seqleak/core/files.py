"""Writing files so that they appear complete or not at all, and never over an input."""

import json
import math
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from seqleak.core.errors import InputError

if TYPE_CHECKING:
    import polars as pl


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse, before any work, outputs that would replace an input, a folder or each other."""
    targets = list(outputs)
    existing = {_identity(path): path for path in targets if path.exists()}
    for source in inputs if existing else ():
        if source.exists() and _identity(source) in existing:
            raise InputError(f"{existing[_identity(source)]} is an input and cannot also be an output.")
    resolved = [path.resolve() for path in targets]
    for path, place in zip(targets, resolved, strict=True):
        if resolved.count(place) > 1:
            raise InputError(f"Two outputs would both be written to {path}.")
        if path.exists() and not path.is_file():
            raise InputError(f"The output {path} is not a regular file: give a file name.")
        if not (nearest := next(parent for parent in place.parents if parent.exists())).is_dir():
            raise InputError(f"The output {path} cannot be written, because {nearest} is a file.")


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino


@contextmanager
def staged(*targets: Path) -> Iterator[list[Path]]:
    """Yield a temporary path beside each target, and rename them in order once all are written."""
    drafts = [target.with_name(f".seqleak-{secrets.token_hex(6)}{target.suffix}") for target in targets]
    try:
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


def write_parquet(frame: "pl.DataFrame", path: Path) -> None:
    """Polars reports a full disk as its own kind of error, which callers should see as an OSError."""
    import polars as pl

    try:
        frame.write_parquet(path, compression="zstd", compression_level=1, row_group_size=1 << 17)
    except pl.exceptions.ComputeError as error:
        raise OSError(f"{path.parent}: {error}") from error
