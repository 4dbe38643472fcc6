"""What only the audited task's own files can tell, read when predictions need it."""

import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from seqleak.core.errors import InputError
from seqleak.core.settings import SPLITS
from seqleak.impact.audited import audited_split
from seqleak.inputs import Task, load_task
from seqleak.inputs.files import sha256
from seqleak.inputs.keywords import rebased
from seqleak.report.schema import Report

POSITION = "position"


@dataclass(frozen=True)
class Originals:
    report: Report
    folder: Path | None = None  # of the stored report

    @property
    def bases(self) -> list[Path]:
        """Where the paths that the audit was given may start."""
        return [Path()] if self.folder is None else [self.folder / self.report["task"].get("base", ""), Path()]

    def paths(self) -> list[tuple[Path, str | None]]:
        """The places where each input may lie, with its checksum."""
        entries = [entry for entry in self.report["task"].get("inputs") or [] if entry.get("path")]
        return [(base / entry["path"], entry.get("sha256")) for entry in entries for base in self.bases]

    def column_names(self, role: str) -> list[str]:
        """The task's own names for its label or id."""
        return self.report["task"].get("columns", {}).get(role, [])

    @cached_property
    def class_names(self) -> list[str]:
        """The names that a Hugging Face ClassLabel gives to the labels 0, 1 and so on."""
        for path, checksum in self.paths():
            declared = class_labels(path)
            names = next((declared[name] for name in self.column_names("label") if name in declared), None)
            if names and sha256(path) == checksum:
                return names
        return []

    @cached_property
    def test_items(self) -> pl.DataFrame | None:
        """The columns of `Task.batches`, and each item's POSITION in the input. None if they cannot be had again."""
        if self._task is None:
            return None
        split, tested, start = audited_split(self.report), [], 0
        for batch in self._task.batches():
            tested.append(batch.with_row_index(POSITION, start).filter(split=SPLITS.index(split)))
            start += len(batch)
        items = pl.concat(tested)
        return items if len(items) == self.report["task"]["n"][split] else None

    @property
    def is_whole_table(self) -> bool:
        """Whether POSITION is also an item's row in the user's data frame."""
        return self._task is not None and not self._task.where

    def test_column(self, name: str) -> pl.Series | None:
        """A column of the test items' own rows, whether or not the audit used it."""
        sources = self._task.sources if self._task else ()
        if not any(name in source.table.columns for source in sources) or self.test_items is None:
            return None
        frames = (frame for source in sources for frame in source.frames([name]))
        parts = [frame.get_column(name, default=pl.Series().clear(len(frame))).cast(pl.String) for frame in frames]
        cells = pl.concat(parts).gather(self.test_items[POSITION])
        return None if cells.null_count() else cells

    @cached_property
    def _task(self) -> Task | None:
        keywords = self.report["task"].get("keywords")
        if not keywords:
            return None
        audited = [entry.get("sha256") for entry in self.report["task"].get("inputs") or []]
        for base in self.bases:
            with suppress(InputError):
                task = load_task(**rebased(keywords, base))
                if [source.table.sha256() for source in task.sources] == audited[: len(task.sources)]:
                    return task
        return None


def class_labels(path: Path) -> dict[str, list[str]]:
    """By column, the class names that the datasets library stores in a Parquet or Arrow file."""
    try:
        with pa.OSFile(bytes(path)) as file:
            schema = pa.ipc.open_stream(file).schema if path.suffix == ".arrow" else pq.read_schema(file)
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        return {name: kind["names"] for name, kind in features.items() if "names" in kind}
    except (OSError, ValueError, LookupError, TypeError):
        return {}
