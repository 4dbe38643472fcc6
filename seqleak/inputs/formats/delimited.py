"""CSV, TSV and plain lists."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow import csv

from seqleak.core.errors import InputError
from seqleak.inputs.files import BLOCK, InputPath, open_text, read_line
from seqleak.inputs.formats.bed import NOT_DATA, bed_columns
from seqleak.inputs.formats.header import Row, find_header, is_content, usual_width
from seqleak.inputs.formats.lines import unquoted
from seqleak.inputs.formats.verbatim import cut_lines
from seqleak.inputs.sequences import looks_like_dna
from seqleak.inputs.table import PLACE, VERBATIM, Table

_NO_SEPARATOR = "\x1f"
_MOST_SPACED_COLUMNS = 12
_LONGEST_QUOTE = 1 << 20


def open_delimited(path: InputPath, lines: list[str], format: str | None, forced: bool) -> Table:
    as_written = lines
    if format == "bed":
        lines = ["#" if re.match(NOT_DATA, line) else line for line in lines]
    separator = {"tsv": "\t", "list": _NO_SEPARATOR}.get(format or "") or _find_separator(lines)
    rows = _cells(lines, separator)
    header = find_header(path, rows)
    columns = header.columns
    if header.written is None and (format == "bed" or (not forced and _are_intervals(rows[header.first_row :]))):
        if len(columns) < 3:
            raise InputError(f"{path} is not BED: a line needs a chromosome, a start and an end, with tabs between.")
        format, columns = "bed", bed_columns(len(columns), "bed", list(filter(is_content, rows[header.first_row :])))
    elif header.written is None and len(columns) == 1 and separator == _NO_SEPARATOR:
        is_dna = format == "list" or any(looks_like_dna(row[0]) for row in rows) or _are_short_sequences(rows)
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
    numbers = bool(rows) and all(re.fullmatch(r"[-+0-9.e]+", cell) for cell in rows[-1])
    spaced = (
        usual_width(rows) > 1
        and (numbers or usual_width(rows) <= _MOST_SPACED_COLUMNS)
        and len({len(row) for row in rows[-10:]}) == 1
    )
    return " " if spaced and re.search(r"[^ACGTUNacgtun\s]", " ".join(rows[-1])) and all(rows[-1]) else _NO_SEPARATOR


def _are_short_sequences(rows: list[Row]) -> bool:
    words = [row[0] for row in rows if is_content(row)]
    return all(re.fullmatch("(?i)[ACGTUN]+", word) for word in words) and max(map(len, words)) > 3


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
            literal = bool(quotes) and separator == "\t" and _has_stray_quotes(text, len(columns))
            quotes *= not literal
            frame, count = _parse(path, text, separator, columns, line, quotes)
            if literal:
                frame = pl.DataFrame([cells if cells.name == PLACE else unquoted(cells) for cells in frame])
            if VERBATIM in wanted:
                first = frame[PLACE].to_numpy() - line
                last = first + (_line_breaks(frame.drop(PLACE)) if quotes else 0)
                frame = frame.with_columns(cut_lines(text, first, last).alias(VERBATIM))
            yield _without_blank_rows(frame, columns)
            line += count


def _has_stray_quotes(text: str, width: int) -> bool:
    """TSV has no quoting, though some programs add it. Quotes are text if each line is a row and some do not pair."""
    lines = pl.Series([text]).str.extract_all(r"[^\r\n]+").explode().drop_nulls()
    lines = lines.filter(~lines.str.contains(r"^\s*$|^#"))
    cell = r'(?:"(?:[^"\t]|"")*"|[^"\t][^\t]*|)'
    are_rows = (lines.str.count_matches("\t", literal=True) == width - 1).all()
    return are_rows and not lines.str.contains(f"^{cell}(?:\t{cell})*$").all()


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
                delimiter=separator,
                quote_char='"' if quotes else False,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_odd_row,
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
    frame = pl.DataFrame(rows.rename_columns([str(i) for i in range(len(columns))]))
    frame.columns = list(columns)
    if quotes:
        breaks = _line_breaks(frame)
        lines, count = lines + np.cumsum(breaks) - breaks, count + int(np.sum(breaks))
        if quotes % 2 and np.any(breaks):
            raise InputError(f"{path}, line {lines[np.argmax(breaks)]:,}: a quote opens and is never closed.")
        if np.any(breaks):
            _check_no_rows_in_cells(path, frame, lines, separator)
    return frame.with_columns(pl.Series(PLACE, lines)), count


def _check_no_rows_in_cells(path: InputPath, rows: pl.DataFrame, lines: np.ndarray, separator: str) -> None:
    """Two stray quotes in one column make one cell of all that lies between them."""
    for place, cells in enumerate(rows):
        if not cells.str.contains("\n", literal=True).any():
            continue
        parts = cells.str.split("\n")
        first, last = (parts.list.get(end).str.count_matches(separator, literal=True) for end in (0, -1))
        swallowed = (parts.list.len() > 1) & (first >= rows.width - 1 - place) & (last >= place)
        swallowed &= cells.str.contains("(?i)[ACGTUN]{8}|[0-9]{3}")  # a sequence or a position, as rows have
        if swallowed.any():
            raise InputError(
                f"{path}, line {lines[swallowed.arg_true()[0]]:,}: a quote opens, and takes the next rows into one "
                "cell. Remove it, or put the cell in quotes and double those within."
            )


def _line_breaks(cells: pl.DataFrame) -> np.ndarray:
    return (
        cells.select(pl.sum_horizontal(pl.all().str.count_matches(r"\r\n?|\n").cast(pl.Int64))).to_series().to_numpy()
    )


def _without_blank_rows(frame: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    blank = pl.repeat(True, len(frame), eager=True)
    for name in columns:
        if not blank.any():
            break
        blank &= frame[name].str.contains(r"^\s*$").fill_null(True)
    if len(columns) == 1:  # elsewhere a comment shows by its number of cells, and '#12' may be an id
        blank |= frame[columns[0]].str.starts_with("#").fill_null(False)
    return frame.filter(~blank) if blank.any() else frame
