"""One reader per format, and the choice among them."""

import re
from pathlib import Path

from seqleak.core.errors import InputError
from seqleak.inputs.files import InputPath, first_lines, reading
from seqleak.inputs.formats.array_files import hdf5_arrays, numpy_arrays
from seqleak.inputs.formats.arrays import open_arrays
from seqleak.inputs.formats.bed import is_bed, open_bed
from seqleak.inputs.formats.columnar import open_arrow, open_parquet
from seqleak.inputs.formats.delimited import open_delimited
from seqleak.inputs.formats.fasta import is_fasta, open_fasta
from seqleak.inputs.formats.fastq import is_fastq, open_fastq
from seqleak.inputs.formats.json_lines import open_json_lines
from seqleak.inputs.formats.one_hot import ALPHABET
from seqleak.inputs.formats.vcf import is_vcf, open_vcf
from seqleak.inputs.formats.workbook import open_workbook
from seqleak.inputs.names import EXTENSIONS, stem_and_extension
from seqleak.inputs.table import Table

_ARRAY_READERS = {"npy": numpy_arrays, "hdf5": hdf5_arrays}
_READERS = {
    "parquet": open_parquet,
    "arrow": open_arrow,
    "xlsx": open_workbook,
    "jsonl": open_json_lines,
    "fasta": open_fasta,
    "fastq": open_fastq,
    "vcf": open_vcf,
}
FORMATS = ("auto", "csv", "tsv", "list", "bed", *_READERS, *_ARRAY_READERS)


def open_table(file: Path, format: str = "auto", alphabet: str = ALPHABET) -> Table:
    with reading(file):
        _check_has_content(file)
        path = InputPath(file)
        extension = stem_and_extension(file.name)[1]
        chosen = EXTENSIONS.get(extension) if format == "auto" else format
        if chosen in _READERS:
            return _READERS[chosen](path)
        if chosen in _ARRAY_READERS:
            return open_arrays(file, chosen, _ARRAY_READERS[chosen](path), alphabet)
        lines = first_lines(path)
        if chosen is None and (told := _told_by(lines)):
            return _READERS[told](path)
        if chosen in ("bed", None) and is_bed(lines, by_name=chosen == "bed"):
            return open_bed(path, lines, extension)
        return open_delimited(path, lines, chosen, forced=format != "auto")


def _told_by(lines: list[str]) -> str | None:
    is_json = re.match(r'\s*(\[\s*)?\{\s*"', "".join(lines[:5])[:1000])
    signs = {"fasta": is_fasta(lines), "fastq": is_fastq(lines), "vcf": is_vcf(lines), "jsonl": is_json}
    return next((format for format, fits in signs.items() if fits), None)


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
