"""One reader per format, and the choice among them."""

from pathlib import Path

from seqleak.core.errors import InputError
from seqleak.inputs.files import InputPath, first_lines, reading
from seqleak.inputs.formats.columnar import open_arrow, open_parquet
from seqleak.inputs.formats.delimited import open_delimited
from seqleak.inputs.formats.fasta import is_fasta, open_fasta
from seqleak.inputs.formats.json_lines import open_json_lines
from seqleak.inputs.formats.workbook import open_workbook
from seqleak.inputs.names import EXTENSIONS, stem_and_extension
from seqleak.inputs.table import Table

FORMATS = ("auto", "csv", "tsv", "parquet", "arrow", "jsonl", "xlsx", "bed", "fasta", "list")
_READERS = {
    "parquet": open_parquet,
    "arrow": open_arrow,
    "xlsx": open_workbook,
    "jsonl": open_json_lines,
    "fasta": open_fasta,
}


def open_table(file: Path, format: str = "auto") -> Table:
    with reading(file):
        _check_has_content(file)
        path = InputPath(file)
        chosen = EXTENSIONS.get(stem_and_extension(file.name)[1]) if format == "auto" else format
        if chosen in _READERS:
            return _READERS[chosen](path)
        lines = first_lines(path)
        if chosen is None and is_fasta(lines):
            return open_fasta(path)
        if chosen is None and "".join(lines[:5]).lstrip().startswith('{"'):
            return open_json_lines(path)
        return open_delimited(path, lines, chosen, forced=format != "auto")


def _check_has_content(path: Path) -> None:
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if not path.is_file():
        raise InputError(f"{path} is not a regular file. Inputs are read more than once, so save a pipe to a file.")
    with open(path, "rb") as file:
        start = file.read(64)
    if not start:
        raise InputError(f"{path} is empty.")
    if start.startswith(b"version https://git-lfs"):
        raise InputError(f"{path} is a Git LFS pointer, not the data. Fetch the data with `git lfs pull`.")
    if start.lstrip().lower().startswith((b"<!doctype html", b"<html")):
        raise InputError(f"{path} is a web page, not the data. Download the raw file.")
