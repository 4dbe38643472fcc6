"""Imports point one way, and each heavy library has its one place."""

import ast
import subprocess
import sys

import pytest
from helpers import ROOT

# A module may import from its own package and from the lines above its own. docs/architecture.md describes them.
LAYERS = [
    "__version__",
    "core",
    "dna stats",
    "inputs",
    "engine",
    "items",
    "search",
    "links corpus",
    "harm",
    "rules position",
    "checks bootstrap features metrics strata synthetic",
    "report",
    "audit",
    "cleaning impact baseline suite",
    "repair",
    "cli",
    "__init__ __main__",
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names.split()}
IMPORTERS = {
    "duckdb": {"engine"},
    "distributed": {"engine"},
    "sklearn": {"rules", "position", "cleaning"},
    "click": {"cli", "report"},
}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


IMPORTS = [
    (path.relative_to(ROOT).with_suffix("").parts, name)
    for path in sorted((ROOT / "seqleak").rglob("*.py"))
    for name in imported_by(path)
]


def test_imports_point_upwards():
    ours = [(module[1], name[1]) for module, name in IMPORTS if name[0] == "seqleak" and name[1] != module[1]]
    assert len(ours) > 100
    assert [(module, name) for module, name in ours if LEVEL[name] >= LEVEL[module]] == []


@pytest.mark.parametrize("library", [*IMPORTERS, "pandas"])
def test_a_library_stays_in_its_place(library):
    assert {module[1] for module, name in IMPORTS if name[0] == library} <= IMPORTERS.get(library, set())


def test_no_check_imports_another():
    def is_check(parts):
        return len(parts) > 3 and parts[1] == "checks" and not any(part.startswith("_") for part in parts[2:4])

    assert [(module, name) for module, name in IMPORTS if is_check(module) and is_check(name)] == []


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "seqleak", "--help"]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in listing.splitlines()}
    assert "click" in loaded
    assert not loaded & {"numpy", "polars", "pyarrow", "duckdb", "scipy", "sklearn"}
