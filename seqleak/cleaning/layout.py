"""The format and columns of the new files: the input's own, changed only where they could not be read back."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from seqleak.cleaning.values import cell_text, number_types
from seqleak.core.errors import InputError
from seqleak.core.settings import SPLITS
from seqleak.inputs import Task
from seqleak.inputs.cells import as_string, as_text, with_decimal_points
from seqleak.inputs.columns.intervals import IntervalFile
from seqleak.inputs.formats.fasta_headers import LAST_FIELD, MOST_KEYS
from seqleak.inputs.formats.vcf import VCF_COLUMNS
from seqleak.inputs.names import SPLIT_WORDS
from seqleak.inputs.sequences import clean_sequences
from seqleak.inputs.source import Source

_SUFFIXES = {"fasta": "fa", "list": "txt"}
# For the formats that are not written.
_STAND_INS = {"files": "csv", "xlsx": "csv", "frame": "parquet", "npy": "parquet", "hdf5": "parquet"}
_RECORDS = ("fasta", "fastq")
_IN_HEADER = ("header", LAST_FIELD)  # FASTA's label columns that have no name of their own
_BEFORE_KEY = r"(^|[\s|;,\[])"


@dataclass(frozen=True)
class Layout:
    task: Task
    asked_format: str

    @cached_property
    def format(self) -> str:
        if self.asked_format != "auto":
            return self.asked_format
        formats = {_STAND_INS.get(source.table.format, source.table.format) for source in self.task.sources}
        if len(formats) > 1:
            return "csv" if all(source.table.is_text for source in self.task.sources) else "parquet"
        only = formats.pop()
        if only == "vcf":
            return only if self._share_a_vcf_header else "tsv"
        if only in _RECORDS and any(source.table.label_file and source.roles.labels for source in self.task.sources):
            return "csv"
        return only if self._plain else {"list": "csv", "bed": "tsv"}.get(only, only)

    @property
    def _share_a_vcf_header(self) -> bool:
        """Whether the records hold all that is known of them, and have the same samples."""
        sources = self.task.sources
        are_whole = all(source.label is None and source.table.own_columns == source.table.columns for source in sources)
        shapes = {(source.table.preamble[-1:], len(set(source.table.columns) & set(VCF_COLUMNS))) for source in sources}
        return are_whole and len(shapes) == 1

    @cached_property
    def separator(self) -> str:
        own = {source.table.separator or "," for source in self.task.sources if source.table.format == "csv"}
        if self.format != "csv":
            return "\t"
        return own.pop() if len(own) == 1 and (self.asked_format == "auto" or own == {";"}) else ","

    @property
    def suffix(self) -> str:
        if self.format == "bed" and "signalValue" in self._first.table.columns:
            return "narrowPeak" if self._first.roles.summit else "broadPeak"
        return "txt" if self.separator == " " else _SUFFIXES.get(self.format, self.format)

    @cached_property
    def _plain(self) -> bool:
        """Whether all inputs have the same columns, and those say everything."""
        shapes = {(source.table.columns, source.roles.label, source.label) for source in self.task.sources}
        return (
            len(shapes) == 1
            and self._first.label is None
            and self._first.table.own_columns == self._first.table.columns
        )

    @property
    def _first(self) -> Source:
        return self.task.sources[0]

    @cached_property
    def has_header(self) -> bool:
        tables = [source.table for source in self.task.sources]
        return not self._plain or any(table.has_header or table.format != self.format for table in tables)

    @cached_property
    def keeps_fasta_headers(self) -> bool:
        return self.format in _RECORDS and all(source.table.is_records for source in self.task.sources)

    @cached_property
    def _names(self) -> dict[str, str]:
        """The column of each role in the new files, since inputs may call one thing by several names."""
        names: dict[str, str] = {}
        makes_headers = self.format == "fasta" and not self.keeps_fasta_headers
        for source in self.task.sources:
            for role, column in _roles(source).items():
                nameless = makes_headers or (self.has_header and not source.table.has_header)
                nameless |= role == "label" and column in _IN_HEADER and not (self.keeps_fasta_headers and self._plain)
                names.setdefault(role, role if nameless else column)
        if any(source.label is not None for source in self.task.sources):
            names.setdefault("label", "label")
        return names

    def keeps_lines(self, source: Source) -> bool:
        """Whether the text of this input's rows is valid in the new files as it stands."""
        table = source.table
        if self.format == "jsonl":
            return table.format in ("jsonl", "xlsx") and not source.decimal_labels
        if self.format in ("csv", "tsv"):
            return table.separator == self.separator and table.format != "vcf"
        return self.format in ("bed", "list", "vcf") and self._one_separator

    @cached_property
    def _one_separator(self) -> bool:
        return len({source.table.separator for source in self.task.sources}) == 1

    def header(self, columns: list[str]) -> list[str]:
        """The names as the input wrote them, where the columns are still the input's."""
        table = self._first.table
        return list(table.header) if table.header and list(table.columns) == columns else columns

    def convert(self, source: Source, rows: pl.DataFrame, part: str, moved: bool = True) -> pl.DataFrame:
        """Original rows as they go to the file of a part. If no item has `moved`, a word such as valid stays."""
        roles, label = _roles(source), self._names.get("label")
        if "split" in roles and (moved or not _all_mean(source, rows[roles["split"]], part)):
            rows = _with_split(rows, roles["split"], part, source.table.is_records)
        if source.decimal_labels and self.separator != ";":
            rows = rows.with_columns(with_decimal_points(rows[roles["label"]]))
        if source.table.is_records and roles.get("label") == "header" != label:
            rows, roles["label"] = rows.with_columns(pl.col("header").alias(LAST_FIELD)), LAST_FIELD
        if source.label is not None:
            rows, roles["label"] = rows.with_columns(pl.lit(source.label).alias(LAST_FIELD)), LAST_FIELD
        renames = {column: self._names[role] for role, column in roles.items() if column != self._names[role]}
        displaced = {name: f"original_{name}" for name in renames.values() if name in rows and name not in renames}
        rows = rows.rename(displaced | renames)
        if not self.keeps_fasta_headers:
            return rows
        added = [renames.get(name, name) for name in source.table.columns[len(source.table.own_columns) :]]
        for name in dict.fromkeys([*added, *[str(label)] * (roles.get("label") in renames)]):
            header = pl.col("header").str.replace(f"{_BEFORE_KEY}({re.escape(name)}[=:])", "${1}original_${2}")
            rows = rows.with_columns(header + " " + _token(cell_text(rows[name])))
        return rows

    def flat(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Converted rows for a format without lists. Sequences and labels take the form in which they are read."""
        roles = {name: role for role, name in self._names.items()}

        def flattened(cells: pl.Series) -> pl.Series:
            role, is_list = roles.get(cells.name, ""), isinstance(cells.dtype, pl.List | pl.Array)
            if role.startswith("sequence") and cells.dtype != pl.String:
                return clean_sequences(cells)
            if role == "label" and is_list:
                return as_string(cells).replace("", "[]")
            return cell_text(cells) if cells.dtype.is_nested() or cells.dtype == pl.Duration else cells

        return pl.DataFrame(list(map(flattened, rows)))

    def fasta(self, rows: pl.DataFrame, ids: pl.Series) -> pl.DataFrame:
        """Converted rows as `header` and `sequence`. A table's other columns become key=value tokens."""
        if self.keeps_fasta_headers:
            return rows.select("header", "sequence")
        awkward = ids.str.contains(r'[\s="]')
        name = pl.when(awkward).then(_token(ids.alias("id"))).otherwise(ids)
        from_fasta = any(source.table.is_records for source in self.task.sources)
        rows, used = self.flat(rows), ["sequence", *["id"] * ("id" in self._names), *["header"] * from_fasta]
        others = [_token(cell_text(cells)) for cells in rows.drop(used, strict=False)]
        return rows.select(header=pl.concat_str(name, *others, separator=" "), sequence="sequence")

    @cached_property
    def numeric_columns(self) -> dict[str, pl.DataType]:
        """The columns of text inputs that a typed format holds as numbers, because every cell is plainly one."""
        if self.format not in ("parquet", "jsonl") or not all(source.table.is_text for source in self.task.sources):
            return {}
        names = [name for role, name in self._names.items() if role not in ("label", "anchor", "start", "end")]
        frames = (self.convert(source, rows, "train") for source, rows in self.task.rows())
        return number_types(cells for frame in frames for cells in frame.drop(names, strict=False))

    def check(self) -> None:
        if self.format == "fasta" and len(self._first.roles.labels) > MOST_KEYS // 2:
            raise InputError("A FASTA header cannot hold so many label columns. Choose another --out-format.")
        if self.format == "fasta" and len(self._first.roles.sequences) != 1:
            count = len(self._first.roles.sequences)
            raise InputError(
                f"FASTA holds one sequence per item, and this input has {count}. Choose another --out-format."
            )

    def reading_options(self) -> dict[str, Any]:
        """Keywords with which `load_task` takes the new files as it took the input."""
        names, sources, coords = self._names, self.task.sources, self._first.coords
        partly_labelled = len({source.is_labelled for source in sources}) > 1
        distances, context = self._first.roles.distances, self._first.context
        labels = [self._renamed(name) for name in next((s.roles.labels for s in sources if s.roles.labels), ())]
        return {
            "task_name": self.task.name,
            "seq_col": [name for role, name in names.items() if role.startswith("sequence")] or "none",
            "label_col": labels or (None if partly_labelled else names.get("label", "none")),
            "split_col": None if partly_labelled else "none",
            "id_col": names.get("id") if all(source.roles.id for source in sources) else None,
            "group_col": self._renamed(self.task.group_column),
            "anchor_col": self._renamed(self.task.anchor_column),
            "distance_cols": [self._renamed(name) for name in distances],
            "assembly_col": self._renamed(self.task.assembly_column) or "none",
            "flank": context.flank,
            "window": context.window,
            "coords": coords.table.path if isinstance(coords, IntervalFile) else "auto" if coords else "none",
        }

    def _renamed(self, column: str | None) -> str | None:
        names = {own: self._names[role] for role, own in _roles(self._first).items()}
        made_key = column and self.format == "fasta" and not self.keeps_fasta_headers
        return names.get(column or "", _key(column or "") if made_key else column)


def _roles(source: Source) -> dict[str, str]:
    roles = source.roles
    elements = ["sequence"] if len(roles.sequences) == 1 else [f"sequence_{i}" for i in range(len(roles.sequences))]
    columns = {
        **dict(zip(elements, roles.sequences, strict=True)),
        **dict(zip(("chrom", "start", "end"), roles.interval, strict=False)),
        # Where chromosomes or species are the folds, their column keeps its meaning.
        "split": None if roles.split in (*roles.coordinates, roles.assembly, roles.group) else roles.split,
        "id": roles.id,
        "label": roles.label,
    }
    # A column with two roles, such as a BED name that is the class, goes by the later one.
    by_column = {column: role for role, column in columns.items() if column is not None}
    return {role: column for column, role in by_column.items()}


def _all_mean(source: Source, words: pl.Series, part: str) -> bool:
    splits = {source.folds.split_of(str(word)) for word in as_text(words.unique())}
    return part in SPLITS and splits == {SPLITS.index(part)}


def _with_split(rows: pl.DataFrame, column: str, part: str, fasta: bool) -> pl.DataFrame:
    if fasta:
        token, last_field = (
            rf'{_BEFORE_KEY}({re.escape(column)}(?:=|: ?))"?[\w-]*"?',
            rf"(?i)\|\s*(?:{'|'.join(SPLIT_WORDS)})\s*$",
        )
        header = pl.col("header")
        replaced = header.str.replace(token, f"${{1}}${{2}}{part}")
        is_token = header.str.contains(token)
        rows = rows.with_columns(pl.when(is_token).then(replaced).otherwise(header.str.replace(last_field, f"|{part}")))
    return rows.with_columns(pl.repeat(part, len(rows), eager=True).alias(column))


def _key(name: str) -> str:
    """A column's name as the key of a FASTA token."""
    return re.sub(r"[^A-Za-z0-9_.-]|^(?![A-Za-z_])", "_", name)


def _token(cells: pl.Series) -> pl.Series:
    text = cells.fill_null("")
    quoted = text.str.contains(r'[\s|\];]|^"')
    if (impossible := text.str.contains(r"[\r\n]") | (quoted & text.str.contains('"', literal=True))).any():
        raise InputError(
            f"A FASTA header cannot hold the value {text.filter(impossible)[0][:60]!r} of the column {cells.name!r}. "
            "Choose another --out-format."
        )
    return f"{_key(cells.name)}=" + ('"' + text + '"').zip_with(quoted, text)
