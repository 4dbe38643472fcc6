"""BED, as the GA4GH specification (BEDv1) has it, and ENCODE's narrowPeak and broadPeak."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

import polars as pl

from seqleak.inputs.files import InputPath
from seqleak.inputs.formats.header import distinct_names
from seqleak.inputs.formats.lines import numbered_lines, refuse_lines, unquoted
from seqleak.inputs.names import columns_named
from seqleak.inputs.sequences import looks_like_dna
from seqleak.inputs.table import VERBATIM, Table

BED_COLUMNS = ("chrom", "start", "end", "name", "score", "strand")
PEAK_COLUMNS = ("signalValue", "pValue", "qValue", "peak")
NOT_DATA = r"^\s*(?:#|$)|^(?:track|browser)(?:\s|$)"
_INTERVAL = r"\s*\S+\s+[0-9][0-9,.e+]*\s+[0-9][0-9,.e+]*(?:\s|$)"
_TABBED = r"^[^\t]+\t *\S+ *\t *\S+ *(?:\t|$)"  # then a field may hold spaces, or nothing
_SPACED_AFTER_NAME = r"(?:\S+\s+){3}\S+ +[0-9.]+ +[+.-](?:\s|$)"  # a score and a strand, not a name with spaces
_NUMBER = r"-?[0-9.]+(?:[eE][+-]?[0-9]+)?"


def is_bed(lines: list[str], by_name: bool) -> bool:
    """Whether the first line of data is an interval. Under another name, all must be, on the usual chromosomes."""
    content = [line for line in lines if not re.match(NOT_DATA, line)]
    if not content or not re.match(_INTERVAL, content[0]):
        return False
    if by_name:
        return True
    if not all(re.match(r"(?i)(?:chr\S+|[0-9]{1,2}|[XYM]|MT)\s+[0-9]+\s+[0-9]+(?:\s|$)", line) for line in content):
        return False
    fields = content[0].split()
    has_header = _header(lines[: lines.index(content[0])], len(_fields(content[0]))) is not None
    return not (has_header or any(map(looks_like_dna, fields)) or all(line[0].isdigit() for line in content))


def open_bed(path: InputPath, lines: list[str], extension: str) -> Table:
    content = [line for line in lines if not re.match(NOT_DATA, line)]
    rows = [_fields(line) for line in content]
    tabbed = [row for row, line in zip(rows, content, strict=True) if re.match(_TABBED, line)]
    width = max(map(len, tabbed or rows[:1]))  # between tabs, the last fields of a line may be empty
    preamble = lines[: lines.index(content[0])]
    header = _header(preamble, width)
    columns = distinct_names(path, header) if header else bed_columns(width, extension, rows)
    return Table(
        path.typed,
        "bed",
        columns,
        partial(_read, path, columns),
        separator="\t" if tabbed else " ",
        header=tuple(header) if header else None,
        has_header=header is not None,
        preamble=tuple(preamble),
        unit="line",
    )


def bed_columns(width: int, extension: str, rows: list[list[str]]) -> tuple[str, ...]:
    """ENCODE's peaks often come as .bed. Their fields 7 to 9 are measurements, where BED has positions and a colour."""
    extras = [" ".join(row[6:10]) for row in rows]
    measured = all(re.fullmatch(f"{_NUMBER} {_NUMBER} {_NUMBER}(?: -?[0-9]+)?", extra) for extra in extras)
    is_peaks = extension == "narrowpeak" or (measured and any(re.search(r"[.-]", extra) for extra in extras))
    names: tuple[str, ...] = BED_COLUMNS
    if width >= 9 and (is_peaks or extension == "broadpeak"):
        names += PEAK_COLUMNS[:3] if extension == "broadpeak" else PEAK_COLUMNS
    return names[:width] + tuple(f"column_{i + 1}" for i in range(len(names), width))


def _fields(line: str) -> list[str]:
    is_tabbed = re.match(_TABBED, line) and not re.match(_SPACED_AFTER_NAME, line)
    return [field.strip() for field in line.rstrip().split("\t")] if is_tabbed else line.split()


def _header(preamble: list[str], width: int) -> list[str] | None:
    """The names in a comment such as #chrom start end name."""
    for line in reversed(preamble):
        names = _fields(line.lstrip("# "))
        if len(names) == width and columns_named("chrom", names[:1]) and columns_named("start", names[1:2]):
            return names
    return None


def _read(path: InputPath, columns: Sequence[str], wanted: Sequence[str]) -> Iterator[pl.DataFrame]:
    width = len(columns)
    for block in numbered_lines(path):
        rows = block.filter(~pl.col(VERBATIM).str.contains(NOT_DATA))
        lines = rows[VERBATIM]
        fields = lines.str.split("\t")
        tabbed = lines.str.contains(_TABBED) & (fields.list.len() >= width)
        if not tabbed.all():
            fields = fields.zip_with(tabbed, lines.str.extract_all(r"\S+"))
        wrong = fields.list.len() < width
        if (fields.list.len() > width).any():
            wrong |= fields.list.slice(width).list.join("").str.strip_chars() != ""
        refuse_lines(path, rows, wrong, f"the line lacks or exceeds the {width} fields that the first lines have.")
        cells = {name: fields.list.get(i) for i, name in enumerate(columns) if name in wanted}
        yield rows.with_columns(**{name: unquoted(values).replace("", None) for name, values in cells.items()})
