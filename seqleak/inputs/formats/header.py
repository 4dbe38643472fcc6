"""Finding the header among the first rows of a text table or a sheet."""

import re
from collections import Counter
from dataclasses import dataclass

from seqleak.core.errors import InputError
from seqleak.inputs.cells import NO_NUMBER
from seqleak.inputs.names import KNOWN_COLUMNS, plain_name
from seqleak.inputs.sequences import looks_like_dna

Row = list[str]
_NUMBER = re.compile(r"[+-]?[0-9]*[.,]?[0-9]+([eE][+-]?[0-9]+)?")
_SHORT_SEQUENCE = re.compile(r"(?i)[ACGTUN.-]+|[ACGTUNRYSWKMBDHV]{8,}")
_UNIT = re.compile(r"\(.*\)|\[.*\]|nt|bp")


@dataclass(frozen=True)
class Header:
    first_row: int  # where the data starts
    written: tuple[str, ...] | None  # None without a header
    columns: tuple[str, ...]  # distinct names
    titles: int  # rows of text above the header, other than comments
    has_units: bool = False  # whether a row of units stands under the header

    def notes(self, name: object) -> tuple[str, ...]:
        lines = "line" if self.titles == 1 else f"{self.titles} lines"
        titles = (f"{name}: skipped the {lines} of text above the table.",) if self.titles else ()
        return titles + (f"{name}: skipped the row of units under the header.",) * self.has_units


def is_content(row: Row) -> bool:
    return any(row) and not row[0].startswith("#")


def usual_width(rows: list[Row]) -> int:
    """The commonest number of cells; on a tie the largest, since titles are short."""
    widths = Counter(len(row) for row in rows if is_content(row))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def find_header(name: object, rows: list[Row]) -> Header:
    """Tell title, header and data apart in rows of trimmed cells."""
    width = usual_width(rows)
    if not width:
        raise InputError(f"{name} has no rows.")
    content = [number for number, row in enumerate(rows) if is_content(row)]
    with_dna = next((number for number in content if any(map(looks_like_dna, rows[number]))), len(rows))
    if width == 1:
        with_dna = min(with_dna, _first_of_list(rows, content))
    body = [rows[number] for number in content if len(rows[number]) == width]
    fullest = max(map(_filled, body))
    end = min(with_dna, next((number for number in content if _is_data(rows[number], body)), len(rows)))

    def is_full(row: Row) -> bool:
        """A title has one cell or a few. A header may lack the name of an index."""
        return 2 * _filled(row) > fullest or (_filled(row) == fullest - 1 and not row[0])

    def merit(number: int) -> tuple[int, bool, int, bool]:
        row = rows[number]
        return _known_names(row), is_content(row), _filled(row), number + 1 in content

    def could_be_header(number: int) -> bool:
        row, known = rows[number], _known_names(rows[number])
        if not is_content(row):  # a header may be written as a comment
            return number < end and known > 0 and len(row) == width
        return known > 1 or (number < end and (known > 0 or (len(row) >= width - 1 and is_full(row))))

    candidates = [number for number in range(with_dna) if could_be_header(number)]
    if not candidates:
        first = next((n for n in content if n >= end or is_full(rows[n])), content[0])
        return Header(first, None, tuple(f"column_{i + 1}" for i in range(width)), content.index(first))
    place = max(candidates, key=merit)
    below = [number for number in content if number > place]
    written = _aligned(rows[place], [rows[number] for number in below])
    units = len(below) > 2 and _are_units(rows[below[0]], [rows[number] for number in below[1:21]])
    titles = sum(number < place for number in content)
    return Header((below[0] if units else place) + 1, tuple(written), distinct_names(name, written), titles, units)


def _first_of_list(rows: list[Row], content: list[int]) -> int:
    """In a list, even a short or ambiguous sequence is an item, if it is in the letter case of the others."""
    words = {number: rows[number][0] for number in content}
    bases = [number for number, word in words.items() if _SHORT_SEQUENCE.fullmatch(word) or looks_like_dna(word)]
    if 2 * len(bases) <= len(content):
        return len(rows)
    is_upper = words[bases[-1]].isupper()
    return next(number for number in bases if len(words[number]) > 3 or words[number].isupper() == is_upper)


def _are_units(row: Row, body: list[Row]) -> bool:
    """Whether a row has no sequence, and words such as (bp) or log2 where the others have numbers or classes."""
    body = [other for other in body if len(other) == len(row)]
    if not body or any(map(looks_like_dna, row)) or any(map(_is_number, row)):
        return False
    if len(row) > 1 and set(row) <= {"", "-"}:  # quantities without a unit
        return True
    columns = list(zip(*body, strict=True))
    words = {place: cell for place, cell in enumerate(row) if cell.lower() not in NO_NUMBER}
    if any(cell in columns[place] for place, cell in words.items()):
        return False
    units = sum(all(map(_is_number, columns[place])) or bool(_UNIT.fullmatch(cell)) for place, cell in words.items())
    return units >= (1 if any(map(looks_like_dna, body[0])) else 2)


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _known_names(row: Row) -> int:
    return sum(plain_name(cell) in KNOWN_COLUMNS for cell in row if len(cell) < 20)


def _is_data(row: Row, body: list[Row]) -> bool:
    """Whether a row is like the others: numbers where they have numbers, or a value that recurs in its column."""
    if len(row) != len(body[0]) or _known_names(row) > 1:
        return False
    numbers = [cell for cell in row if _NUMBER.fullmatch(cell)]
    # A row of words that repeats whole may be the header of files that were joined.
    others = [other for other in body if other is not row and (other != row or numbers or len(row) == 1)]
    columns = {place: [other[place] for other in others if other[place]] for place, cell in enumerate(row) if cell}
    recurring = [row[place] for place, column in columns.items() if row[place] in column]
    if len(numbers) > 1 and numbers == [str(number) for number in range(len(numbers))]:  # as pandas names columns
        return set(numbers) <= set(recurring)
    numeric = [place for place, column in columns.items() if 2 * sum(map(_is_number, column)) > len(column)]
    if not all(_is_number(row[place]) for place in numeric):
        return False
    return bool(recurring or (numbers and not _known_names(row)))


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) or cell in ("NA", "NaN", "nan")


def _aligned(names: Row, body: list[Row]) -> Row:
    """The names, with an empty one where every row has one cell more."""
    if len(body) < 2 or {len(row) for row in body} != {len(names) + 1}:
        return names[:-1] if body and not names[-1] and usual_width(body) == len(names) - 1 else names
    return ["", *names] if any(row[-1] for row in body) else [*names, ""]  # R leaves out the name of its row names


def distinct_names(name: object, written: Row) -> tuple[str, ...]:
    bare = [written[0].lstrip("# "), *written[1:]]
    columns = [cell or (f"column_{i + 1}" if i else "") for i, cell in enumerate(bare)]
    if repeated := [column for column, count in Counter(columns).items() if count > 1]:
        raise InputError(f"{name} has two columns named {repeated[0]!r}. Rename one.")
    return tuple(columns)
