"""FASTQ with four lines to a record, read as FASTA is, with a column `quality` too."""

from collections.abc import Iterator

import polars as pl

from seqleak.core.errors import InputError
from seqleak.inputs.files import InputPath
from seqleak.inputs.formats.fasta import table_of_records
from seqleak.inputs.formats.lines import numbered_lines, refuse_lines
from seqleak.inputs.table import PLACE, VERBATIM, Table

_SHAPE = "a FASTQ record has four lines: @name, the sequence, +, and as many quality codes as there are bases."


def is_fastq(lines: list[str]) -> bool:
    content = [line for line in lines if line.strip()]
    return len(content) > 2 and content[0].startswith("@") and content[2].startswith("+")


def open_fastq(path: InputPath) -> Table:
    return table_of_records(path, "fastq", _records)


def _records(path: InputPath) -> Iterator[pl.DataFrame]:
    """Blank lines are dropped, so an empty read is known by the + that follows its name."""
    line = pl.col(VERBATIM)
    rest = pl.DataFrame(schema={PLACE: pl.UInt32, VERBATIM: pl.String})
    for block in numbered_lines(path):
        lines = pl.concat([rest, block.filter(line.str.contains(r"\S"))])
        is_empty = line.str.starts_with("+") & line.shift().str.starts_with("@").fill_null(False)
        if lines.select(is_empty.any()).item():
            lines = _with_empty_lines(lines, is_empty)
        whole = len(lines) // 4 * 4
        names, bases, pluses, codes = (lines[:whole].gather_every(4, i)[VERBATIM] for i in range(4))
        bases, codes = bases.str.strip_chars(), codes.str.strip_chars()
        sound = names.str.starts_with("@") & pluses.str.starts_with("+")
        sound &= bases.str.len_bytes() == codes.str.len_bytes()
        refuse_lines(path, lines[:whole].gather_every(4), ~sound, _SHAPE)
        rest = lines[whole:]
        if whole:
            yield pl.DataFrame({"header": names.str.slice(1), "sequence": bases, "quality": codes})
    if len(rest):
        raise InputError(f"{path}, line {rest[PLACE][0]:,}: the last record is cut short; {_SHAPE}")


def _with_empty_lines(lines: pl.DataFrame, is_plus: pl.Expr) -> pl.DataFrame:
    line = pl.col(VERBATIM)
    padded = pl.when(is_plus).then(pl.concat_list(pl.lit(""), line, pl.lit(""))).otherwise(pl.concat_list(line))
    return lines.with_columns(padded.alias(VERBATIM)).explode(VERBATIM)
