import re
from contextlib import closing
from itertools import takewhile

import polars as pl
import pytest

from seqleak.engine.database import Database, load_sql


@pytest.fixture(scope="session")
def database(tmp_path_factory):
    with closing(Database(tmp_path_factory.mktemp("spill"))) as opened:
        yield opened


@pytest.fixture(params=range(3))
def query(request, database):
    """Runs the query that the test is named after, and holds it to its header: its inputs and its key."""
    name = request.function.__name__.removeprefix("test_")
    header = " ".join(line[3:] for line in takewhile(lambda line: line.startswith("--"), load_sql(name).splitlines()))
    key = re.search(r"Key: (\w+(?:, (?!with )\w+)*)(?:\.|, with )", header)

    def run(values=None, **views):
        for view, rows in views.items():
            listed = re.search(rf"\b{view}(?: and \w+)?\((.*?)\)(.*)", header)
            assert listed, f"The header lacks {view}."
            assert "..." in listed[1] or set(rows[0]._fields) <= set(re.findall(r"\w+", listed[0]))
        frames = {view: pl.DataFrame(rows).cast({pl.Int64: pl.Int32}) for view, rows in views.items()}
        result = database.query(name, values, **frames)
        assert not (key and result.select(key[1].split(", ")).is_duplicated().any())
        assert database.query(name, values, **{view: rows.clear() for view, rows in frames.items()}).height <= 1
        counts.append(len(result))
        return result

    counts = []
    yield run
    assert any(counts), "The input gave the query nothing to find."
