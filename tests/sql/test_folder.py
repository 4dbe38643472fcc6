"""What holds for every file of sql/."""

import re

from helpers import ROOT

from seqleak.engine.database import load_sql

NAMES = sorted(path.stem for path in (ROOT / "sql").glob("*.sql"))


def test_every_query_has_a_test():
    """One that is named after it in this folder, or one that runs it by name in a test_queries.py elsewhere."""
    named = re.findall(r"def test_(\w+)\(", "".join(path.read_text() for path in ROOT.glob("tests/sql/test_*.py")))
    elsewhere = "".join(path.read_text() for path in ROOT.glob("tests/*/test_queries.py"))
    assert len(NAMES) > 50
    assert [name for name in NAMES if name not in named and not re.search(rf'"{name}"|test_{name}\(', elsewhere)] == []


def test_every_query_is_used():
    source = "".join(path.read_text() for path in ROOT.glob("seqleak/**/*.py"))
    assert [name for name in NAMES if f'"{name}"' not in source] == []


def test_every_header_has_a_key_and_inputs():
    headers = {name: " ".join(re.findall("^-- (.*)", load_sql(name), re.MULTILINE)) for name in NAMES}
    assert [name for name, text in headers.items() if not re.search("Key: |No key|^One row:", text)] == []
    assert [name for name, text in headers.items() if "Input" not in text] == []
