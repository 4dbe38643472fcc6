"""DuckDB, and the named queries of the sql folder."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeAlias

import duckdb
import polars as pl
import pyarrow as pa

from seqleak.core.errors import RunError
from seqleak.engine.tables import Frame, Table, as_arrow, write_part

_PACKAGE = Path(__file__).parents[1]
SQL_FOLDER = _PACKAGE / "_sql" if (_PACKAGE / "_sql").is_dir() else _PACKAGE.parent / "sql"
PART_ROWS = 1 << 19  # of a query's result

View: TypeAlias = Table | Frame
Values: TypeAlias = Mapping[str, Any] | None


@cache
def load_sql(name: str) -> str:
    return (SQL_FOLDER / f"{name}.sql").read_text(encoding="utf-8")


@dataclass(frozen=True)
class Database:
    """An in-memory DuckDB that starts on first use. Threads may share it, and a worker starts its own."""

    spill_folder: Path
    threads: int = 1
    memory_limit: int | None = None
    _running: set[duckdb.DuckDBPyConnection] = field(default_factory=set, init=False, compare=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return Database, (self.spill_folder, self.threads, self.memory_limit)

    @cached_property
    def _instance(self) -> duckdb.DuckDBPyConnection:
        config: dict[str, Any] = {
            "threads": self.threads,
            "temp_directory": str(self.spill_folder / f"spill-{secrets.token_hex(6)}"),
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "arrow_large_buffer_size": True,  # strings as Polars writes them
            # DuckDB takes a stream for one row, and would plan loops for it. So joins run as they are written, with
            # the right side in the hash table. A top-n in place of a window would not spill.
            "disabled_optimizers": "join_order, build_side_probe_side, top_n_window_elimination",
            "allocator_flush_threshold": "16MB",  # what DuckDB has freed must be free for NumPy too
            "allocator_bulk_deallocation_flush_threshold": "32MB",
            "asof_loop_join_threshold": 0,
        }
        if self.memory_limit:
            config["memory_limit"] = f"{self.memory_limit}B"
        return duckdb.connect(config=config)

    def close(self) -> None:
        """Queries that are still running are stopped, and not waited for."""
        for connection in list(self._running):
            connection.interrupt()
        if (instance := vars(self).pop("_instance", None)) and not self._running:
            instance.close()

    @contextmanager
    def connect(self, **views: View) -> Iterator[duckdb.DuckDBPyConnection]:
        try:
            with self._instance.cursor() as connection:
                self._running.add(connection)
                try:
                    connection.execute("set enable_progress_bar = false")
                    for name, view in views.items():
                        connection.register(name, as_arrow(view) if isinstance(view, pl.DataFrame | Mapping) else view)
                    yield connection
                finally:
                    self._running.discard(connection)
        except (duckdb.Error, OSError, RuntimeError, pa.ArrowException) as error:
            raise _explained(error) from error

    def query(self, name: str, values: Values = None, /, **views: View) -> pl.DataFrame:
        """Run sql/<name>.sql with its `$values` bound, over views of the given names. The result must be bounded."""
        with self.connect(**views) as connection:
            return pl.DataFrame(connection.sql(load_sql(name), params=values).to_arrow_table())

    def query_to(self, folder: Path, name: str, values: Values, views: Mapping[str, View]) -> Table:
        """The same, with a result of any size streamed to a table."""
        with self.connect(**views) as connection:
            reader = connection.sql(load_sql(name), params=values).to_arrow_reader(PART_ROWS)
            parts = [write_part(folder, pa.table(batch)) for batch in reader]
            return Table.of(parts or [write_part(folder, reader.schema.empty_table())])


def _explained(error: Exception) -> BaseException:
    """DuckDB's errors lose their class when they pass through an Arrow stream, so their text decides."""
    text = str(error)
    if isinstance(error, duckdb.InterruptException) or text.startswith(
        ("INTERRUPT Error", "Query interrupted")
    ):  # DuckDB's disguise for Ctrl-C
        return KeyboardInterrupt()
    if "Out of Memory Error" in text:
        return RunError("A join ran out of memory or spill space: raise --memory-limit or free disk.")
    if "IO Error" in text:
        return RunError(f"Scratch files could not be written: {text}")
    return error
