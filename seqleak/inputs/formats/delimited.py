"""Text with one item per line: CSV, TSV, BED and plain lists."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow import csv

from seqleak.core.errors import InputError
from seqleak.inputs.files import BLOCK, InputPath, open_text, read_line
from seqleak.inputs.formats.header import Row, find_header, is_content, usual_width
from seqleak.inputs.formats.verbatim import cut_lines
from seqleak.inputs.sequences import looks_like_dna
from seqleak.inputs.table import PLACE, VERBATIM, Table

BED_COLUMNS = ("chrom", "start", "end", "name", "score", "strand")
_NO_SEPARATOR = "\x1f"
_MOST_SPACED_COLUMNS = 12
_LONGEST_QUOTE = 1 << 20


def open_delimited(path: InputPath, lines: list[str], format: str | None, forced: bool) -> Table:
    as_written = lines
    if format == "bed":
        lines = ["#" if re.match(r"(track|browser)\s", line) else line for line in lines]
    separator = {"tsv": "\t", "list": _NO_SEPARATOR}.get(format or "") or _find_separator(lines)
    rows = _cells(lines, separator)
    header = find_header(path, rows)
    columns = header.columns
    if header.written is None and (format == "bed" or (not forced and _are_intervals(rows[header.first_row :]))):
        if len(columns) < 3:
            raise InputError(f"{path} is not BED: a line needs a chromosome, a start and an end, with tabs between.")
        format, columns = "bed", BED_COLUMNS[: len(columns)] + columns[len(BED_COLUMNS) :]
    elif header.written is None and len(columns) == 1 and separator == _NO_SEPARATOR:
        is_dna = format == "list" or any(looks_like_dna(row[0]) for row in rows)
        format, columns = "list", ("sequence",) if is_dna else columns
    else:
        format = "tsv" if separator == "\t" else "csv"
    return Table(
        path.typed,
        format,
        columns,
        partial(_read, path, separator, header.first_row, columns),
        separator=None if format == "list" else separator.replace(_NO_SEPARATOR, ","),
        header=header.written,
        has_header=header.written is not None,
        preamble=tuple(as_written[: header.first_row]),
        unit="line",
        notes=header.notes(path),
    )


def _cells(lines: list[str], separator: str) -> list[Row]:
    """A rough split, good enough to find the layout. The csv module has a limit on cells that only a global lifts."""
    cell = re.compile(f'(?:^|{separator})(?:"((?:[^"]++|"")*+)"(?={separator}|$)|([^{separator}]*))')
    return [
        [(quoted.replace('""', '"') or bare).strip() for quoted, bare in cell.findall(separator + line)[1:]]
        if '"' in line
        else [part.strip() for part in line.split(separator)]
        for line in lines
    ]


def _find_separator(lines: list[str]) -> str:
    """The separator that sets DNA apart and gives most lines the same number of cells."""
    merits = {}
    for separator in "\t;,":
        rows = [row for row in _cells(lines, separator) if is_content(row)]
        if (width := usual_width(rows)) > 1:
            usual = [row for row in rows if len(row) == width]
            cells = [cell for row in usual[-10:] for cell in row if cell]
            apart = any(looks_like_dna(cell) and not re.search("[\t;,]", cell) for cell in cells)
            merits[separator] = (apart, len(usual), len(cells))
    if merits:
        return max(merits, key=merits.__getitem__)
    rows = [row for row in _cells(lines, " ") if is_content(row)]
    spaced = 1 < usual_width(rows) <= _MOST_SPACED_COLUMNS and len({len(row) for row in rows[-10:]}) == 1
    return " " if spaced and re.search(r"[^ACGTUNacgtun\s]", " ".join(rows[-1])) and all(rows[-1]) else _NO_SEPARATOR


def _are_intervals(rows: list[Row]) -> bool:
    pattern = r"(?i)chr\S+\t[0-9]+\t[0-9]+"
    content = [row for row in rows if is_content(row)]
    intervals = all(re.fullmatch(pattern, "\t".join(row[:3])) for row in content)
    return intervals and not any(map(looks_like_dna, content[0]))


def _read(
    path: InputPath, separator: str, skipped: int, columns: Sequence[str], wanted: Sequence[str]
) -> Iterator[pl.DataFrame]:
    with open_text(path, newline="") as file:
        for _ in range(skipped):
            read_line(file, path)
        line = skipped + 1
        while text := file.read(BLOCK):
            parts = [text, read_line(file, path)]
            quotes, extra = sum(part.count('"') for part in parts if '"' in part), 0
            while quotes % 2 and extra < _LONGEST_QUOTE and (more := read_line(file, path)):  # a cell of several lines
                parts.append(more)
                quotes, extra = quotes + more.count('"'), extra + len(more)
            text = "".join(parts)
            frame, count = _parse(path, text, separator, columns, line, quotes)
            if VERBATIM in wanted:
                first = frame[PLACE].to_numpy() - line
                last = first + (_line_breaks(frame.drop(PLACE)) if quotes else 0)
                frame = frame.with_columns(cut_lines(text, first, last).alias(VERBATIM))
            yield _without_blank_rows(frame, columns)
            line += count


def _parse(
    path: InputPath, text: str, separator: str, columns: Sequence[str], first_line: int, quotes: int
) -> tuple[pl.DataFrame, int]:
    """A block's rows with their line numbers, and how many lines it has."""
    odd_rows: list[csv.InvalidRow] = []

    def on_odd_row(row: csv.InvalidRow) -> str:
        odd_rows.append(row)
        return "error" if row.text.strip(f" \t\r{separator}") and not row.text.startswith("#") else "skip"

    content = text.encode()
    try:
        rows = csv.read_csv(
            pa.py_buffer(content),
            csv.ReadOptions(column_names=list(columns), use_threads=False, block_size=len(content) + 1),
            csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=on_odd_row
            ),
            csv.ConvertOptions(
                column_types=dict.fromkeys(columns, pa.string()), null_values=[""], strings_can_be_null=True
            ),
        )
    except pa.ArrowInvalid:
        if not odd_rows:
            raise
        row = odd_rows[-1]
        raise InputError(
            f"{path}, line {first_line + row.number - 1:,}: {row.actual_columns} cells where the table has "
            f"{row.expected_columns}. Look for a stray separator or quote, or a file that was cut short."
        ) from None
    count = len(rows) + len(odd_rows)
    lines = first_line + np.delete(np.arange(count), [row.number - 1 for row in odd_rows])
    frame = pl.DataFrame({name: pl.Series(rows.column(i)) for i, name in enumerate(columns)})
    if quotes:
        breaks = _line_breaks(frame)
        lines, count = lines + np.cumsum(breaks) - breaks, count + int(np.sum(breaks))
        if quotes % 2 and np.any(breaks):
            raise InputError(f"{path}, line {lines[np.argmax(breaks)]:,}: a quote opens and is never closed.")
    return frame.with_columns(pl.Series(PLACE, lines)), count


def _line_breaks(cells: pl.DataFrame) -> np.ndarray:
    return (
        cells.select(pl.sum_horizontal(pl.all().str.count_matches(r"\r\n?|\n").cast(pl.Int64))).to_series().to_numpy()
    )


def _without_blank_rows(frame: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    blank = pl.repeat(True, len(frame), eager=True)
    for name in columns:
        if blank.any():
            blank &= frame[name].str.contains(r"^\s*$").fill_null(True)
    if len(columns) == 1:  # elsewhere a comment shows by its number of cells, and '#12' may be an id
        blank |= frame[columns[0]].str.starts_with("#").fill_null(False)
    return frame.filter(~blank) if blank.any() else frame
