"""DuckDB, and the named queries of the sql folder."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeAlias

import duckdb
import polars as pl
import pyarrow as pa

from seqleak.core.errors import RunError

_PACKAGE = Path(__file__).parents[1]
SQL_FOLDER = _PACKAGE / "_sql" if (_PACKAGE / "_sql").is_dir() else _PACKAGE.parent / "sql"

View: TypeAlias = pl.DataFrame | pa.Table | Mapping[str, Any]  # a frame or named arrays


@cache
def load_sql(name: str) -> str:
    return (SQL_FOLDER / f"{name}.sql").read_text(encoding="utf-8")


@dataclass(frozen=True)
class Database:
    """An in-memory DuckDB that starts on first use. Threads may share it, and a worker starts its own."""

    spill_folder: Path
    threads: int = 1
    memory_limit: int | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Database, (self.spill_folder, self.threads, self.memory_limit)

    @cached_property
    def _instance(self) -> duckdb.DuckDBPyConnection:
        config: dict[str, Any] = {
            "threads": self.threads,
            "temp_directory": str(self.spill_folder / f"spill-{secrets.token_hex(6)}"),
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
        }
        if self.memory_limit:
            config["memory_limit"] = f"{self.memory_limit}B"
        return duckdb.connect(config=config)

    def close(self) -> None:
        if instance := vars(self).pop("_instance", None):
            instance.close()

    @contextmanager
    def connect(self, **views: View) -> Iterator[duckdb.DuckDBPyConnection]:
        try:
            with self._instance.cursor() as connection:
                connection.execute("set enable_progress_bar = false")
                for name, view in views.items():
                    connection.register(name, _arrow(view))
                yield connection
        except duckdb.OutOfMemoryException as error:
            raise RunError("A join ran out of memory or spill space: raise --memory-limit or free disk.") from error
        except duckdb.IOException as error:
            raise RunError(f"Scratch files could not be written: {error}") from error
        except (duckdb.InterruptException, RuntimeError) as error:
            if "interrupted" in str(error).lower():  # DuckDB's disguise for Ctrl-C
                raise KeyboardInterrupt from error
            raise

    def query(self, name: str, values: Mapping[str, Any] | None = None, /, **views: View) -> pl.DataFrame:
        """Run sql/<name>.sql with its `$values` bound, over views of the given names."""
        with self.connect(**views) as connection:
            return pl.DataFrame(connection.sql(load_sql(name), params=values).to_arrow_table())


def _arrow(view: View) -> Any:
    if isinstance(view, pl.DataFrame):
        return view.to_arrow()
    return pa.table(dict(view)) if isinstance(view, Mapping) else view
