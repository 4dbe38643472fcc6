"""A query that the user wrote, run over stored outputs."""

import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pyarrow.fs
import pyarrow.parquet

from seqleak.core.errors import InputError
from seqleak.core.settings import usable_cores
from seqleak.engine.database import Database

BATCH_ROWS = 50_000
_QUERIES = (duckdb.StatementType.SELECT, duckdb.StatementType.MULTI)  # PIVOT counts as several statements
# DuckDB has no setting that lets a query read files but not write them. Inside FROM (...) it refuses every statement
# that writes, but for these ways round: PIVOT runs its WITH clause apart, and some functions run what they are given.
_WRITES = re.compile(
    r" (?:as|materialized)(?: \()+ (copy) | (query|json_execute_serialized_sql|\w+_external_resource(?:_type)?) \("
)
_FRACTIONS = ("FLOAT", "DOUBLE")
_NUMBERS = ("INT", "INTEGER", "DECIMAL")


@dataclass(frozen=True)
class Answer:
    """The result of a query. It is complete before any row is read, so an error never leaves half an output."""

    relation: duckdb.DuckDBPyRelation

    def __len__(self) -> int:
        return len(self.relation)

    @property
    def columns(self) -> dict[str, type]:
        """Each column's name, and whether it holds floats, exact numbers (int) or anything else (str)."""
        kinds = (str(kind).partition("(")[0] for kind in self.relation.types)
        return {
            name: float if kind in _FRACTIONS else int if kind.endswith(_NUMBERS) else str
            for name, kind in zip(self.relation.columns, kinds, strict=True)
        }

    def text_batches(self) -> Iterator[pl.DataFrame]:
        return self._batches("columns(*)::varchar")

    def json_batches(self) -> Iterator[pl.Series]:
        """Each row as an object, in DuckDB's JSON, which may hold NaN."""
        return (batch.to_series() for batch in self._batches("to_json(struct_pack(*columns(*)))::varchar"))

    def _batches(self, projection: str) -> Iterator[pl.DataFrame]:
        return (pl.DataFrame(batch) for batch in self.relation.project(projection).to_arrow_reader(BATCH_ROWS))


def parquet_view(files: Mapping[str, Path], by_task: bool) -> pyarrow.dataset.Dataset:
    """One table over each task's file, read on demand. Columns that a file lacks are null."""
    schemas = [pa.schema({"task": pa.string()} if by_task else {})]
    for path in files.values():
        try:
            schemas.append(pyarrow.parquet.read_schema(path).remove_metadata())
        except (OSError, pa.ArrowException) as error:
            raise InputError(f"{path} is not a readable Parquet file. Run the audit again.") from error
    return pyarrow.dataset.FileSystemDataset.from_paths(
        [str(path.resolve()) for path in files.values()],
        schema=pa.unify_schemas(schemas, promote_options="permissive"),
        format=pyarrow.dataset.ParquetFileFormat(),
        filesystem=pyarrow.fs.LocalFileSystem(),
        partitions=[pyarrow.dataset.field("task") == task for task in files] if by_task else None,
    )


@contextmanager
def run_query(query: str, views: Mapping[str, Any]) -> Iterator[Answer]:
    """A view may be the InputError that says why it is missing, which matters only if the query names it."""
    missing = {name: view for name, view in views.items() if isinstance(view, InputError)}
    present = {name: view for name, view in views.items() if name not in missing}
    with (
        tempfile.TemporaryDirectory(prefix="seqleak-") as scratch,
        Database(Path(scratch), usable_cores()).connect(**present) as connection,
    ):
        connection.execute("set python_enable_replacements = false")  # or our local variables would be tables
        connection.execute("set lock_configuration = true")  # or a function could start a log or profile in any file
        try:
            connection.sql(_reading_query(connection, query)).to_table("answer")
        except (duckdb.OutOfMemoryException, duckdb.InterruptException):
            raise
        except duckdb.Error as error:
            for name, cause in missing.items():
                if f"table with name {name} does not exist" in str(error).lower().replace('"', ""):
                    raise cause from error
            hint = f" The views are {', '.join(views)}." if isinstance(error, duckdb.CatalogException) else ""
            raise InputError(f"The query failed.{hint}\n{error}") from error
        yield Answer(connection.table("answer"))


def _reading_query(connection: duckdb.DuckDBPyConnection, text: str) -> str:
    """The text as a subquery, once it is known to be one query that writes nothing."""
    encoded = text.encode(errors="replace")
    statements = connection.extract_statements(encoded.decode())
    if len(statements) != 1:
        raise InputError(f"Give one query; found {len(statements)}.")
    if statements[0].type not in _QUERIES:
        raise _refusal(statements[0].type.name)
    tokens = [(start, word) for start, word in _tokens(encoded) if word != ";"]
    if tokens[0][1] in ("copy", "create", "insert", "update", "delete", "merge", "explain"):  # each may hold a PIVOT
        raise _refusal(tokens[0][1].upper())
    if found := _WRITES.search("".join(f" {word}" for _, word in tokens)):
        raise _refusal(found[1].upper() if found[1] else f"{found[2]}()")
    end = next((start for start, word in _tokens(encoded) if word == ";" and start > tokens[-1][0]), None)
    return f"from ({encoded[tokens[0][0] : end].decode()}\n)"


def _tokens(encoded: bytes) -> Iterator[tuple[int, str]]:
    """Where each token other than a comment starts, and its first word or sign, in lower case and without quotes."""
    for (start, kind), (end, _) in pairwise([*duckdb.tokenize(encoded.decode()), (len(encoded), None)]):
        word = re.match(r"""["']?(\w+|.)""", encoded[start:end].decode().lower(), re.DOTALL)
        if word and kind != duckdb.token_type.comment:
            yield start, word[1] if word[1].isidentifier() else word[0]


def _refusal(what: str) -> InputError:
    return InputError(f"Give a query such as SELECT, not {what}: this command only reads. To save rows, redirect them.")
