"""Rows of text as aligned columns, for the terminal."""

from collections.abc import Sequence

from rich.cells import cell_len

from seqleak.report.render.text import shorten, terminal_text


def grid(rows: Sequence[Sequence[object]], names: int = 1) -> str:
    """The first `names` columns are aligned to the left, and the others, which hold numbers, to the right."""
    cells = [[terminal_text(shorten(cell, 40)) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def padded(index: int, cell: str) -> str:
        gap = " " * (widths[index] - cell_len(cell))
        return cell + gap if index < names else gap + cell

    return "\n".join("  ".join(padded(index, cell) for index, cell in enumerate(row)).rstrip() for row in cells)
