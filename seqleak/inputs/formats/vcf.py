"""VCF 4: the eight fixed fields, and a column for each key of INFO. The samples stay together in one."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import takewhile

import polars as pl

from seqleak.core.errors import InputError
from seqleak.inputs.files import InputPath, open_text
from seqleak.inputs.formats.lines import numbered_lines, refuse_lines
from seqleak.inputs.table import VERBATIM, Table

VCF_COLUMNS = ("CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT and samples")
_KEY = r"(?:[A-Za-z_][0-9A-Za-z_.]*|1000G)"
_SPANNING = r"<(?:DEL|DUP|INV|CN|\*|NON_REF)"  # not insertions, nor breakends, whose END may be on another chromosome
_LEAST_FIELDS = 5  # tools such as DeepSEA and Selene take files that end after ALT


def is_vcf(lines: list[str]) -> bool:
    return bool(lines) and lines[0].startswith("##fileformat=VCF")


def structural_ends(records: pl.DataFrame) -> pl.Series:
    """The last base of each symbolic allele that spans the reference: END, or else POS plus the longest SVLEN."""
    info = pl.col("INFO")
    lengths = info.str.extract("(?:^|;)SVLEN=([^;]*)").str.extract_all("[0-9]+").cast(pl.List(pl.Int64), strict=False)
    end = info.str.extract("(?:^|;)END=([0-9]+)").cast(pl.Int64, strict=False)
    end = end.fill_null(pl.col("POS").cast(pl.Int64, strict=False) + lengths.list.max())
    return records.select(pl.when(pl.col("ALT").str.contains(_SPANNING)).then(end)).to_series()


def open_vcf(path: InputPath) -> Table:
    with open_text(path) as file:
        preamble = [line.rstrip("\n") for line in takewhile(lambda line: line.startswith("#") or line.isspace(), file)]
    first = next((rows[VERBATIM] for rows in _records(path) if len(rows)), None)
    if first is None:
        raise InputError(f"{path} has no rows.")
    width = max(first[0].rstrip().count("\t") + 1, _LEAST_FIELDS)
    fixed = VCF_COLUMNS[:width]
    info = first.str.splitn("\t", 9).struct[7].fill_null("")
    tokens = info.str.extract_all(f"(?:^|;){_KEY}=?").explode().drop_nulls().str.strip_prefix(";")
    is_flag = {token.rstrip("="): not token.endswith("=") for token in tokens.unique(maintain_order=True)}
    declared = re.findall(f"(?m)^##INFO=<ID=({_KEY}),(?:Number=[^,]*,Type=(Flag))?", "\n".join(preamble))
    is_flag |= {key: bool(flag) for key, flag in declared}
    keys = {key: flag for key, flag in is_flag.items() if key not in VCF_COLUMNS and "INFO" in fixed}
    reader = partial(_read, path, width, keys)
    return Table(path.typed, "vcf", (*fixed, *keys), reader, "\t", preamble=tuple(preamble), unit="line")


def _records(path: InputPath) -> Iterator[pl.DataFrame]:
    return (lines.filter(~pl.col(VERBATIM).str.contains(r"^\s*(?:#|$)")) for lines in numbered_lines(path))


def _read(path: InputPath, width: int, is_flag: dict[str, bool], wanted: Sequence[str]) -> Iterator[pl.DataFrame]:
    for rows in _records(path):
        wrong = rows[VERBATIM].str.strip_chars_end().str.count_matches("\t", literal=True) != width - 1
        refuse_lines(path, rows, wrong, f"each record of this VCF needs {width} fields, with tabs between them.")
        fields = rows[VERBATIM].str.splitn("\t", 9).struct.unnest()
        cells = {name: column.str.strip_chars() for name, column in zip(VCF_COLUMNS[:width], fields, strict=False)}
        for key in is_flag.keys() & wanted:
            start = f"(?:^|;){re.escape(key)}"
            if is_flag[key]:
                cells[key] = cells["INFO"].str.contains(f"{start}(?:;|$)").cast(pl.Int8).cast(pl.String)
            else:
                cells[key] = cells["INFO"].str.extract(f"{start}=([^;]*)")
        yield rows.with_columns(**{name: cells[name].replace(".", None) for name in wanted if name in cells})
