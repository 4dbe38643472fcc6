"""Which column is the label, or whether the file's name is."""

import re
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase

import polars as pl

from seqleak.core.errors import InputError
from seqleak.core.settings import DEV, TEST
from seqleak.inputs.cells import as_text, is_text
from seqleak.inputs.columns.guessing import best_named, only_one
from seqleak.inputs.columns.roles import Roles, are_folds, find_column, is_identifier, require_column, unsplit_names
from seqleak.inputs.formats.bed import PEAK_COLUMNS
from seqleak.inputs.formats.fasta_headers import LAST_FIELD
from seqleak.inputs.layout.gather import Input
from seqleak.inputs.names import CLASS_NAME, EVAL, FOLD_NAME, columns_named, listed, name_rank, plain_name
from seqleak.inputs.sequences import holds_dna
from seqleak.inputs.table import Table

_INDEX_NAME = re.compile(r"|index|idx|row|level_0|unnamed:_[0-9]+|__index_level_[0-9]+__|\.\.\.[0-9]+")
_BOOKKEEPING_NAME = re.compile(r"input_ids|attention_mask|token_type_ids|(.*_)?fold(_?id)?")
# Fields of BED, of peaks and of R's genomic ranges that describe the interval.
_INTERVAL_FIELDS = {"width", "thickstart", "thickend", "itemrgb", "blockcount", "blocksizes", "blockstarts"}
_PEAK_FIELDS = {"score", *map(plain_name, PEAK_COLUMNS)}
_FIRST_WEAK_RANK = 2  # target, class and y also name other things


class LabelChooser:
    """Chooses for the inputs of one task. Whether a column is constant is a question about all of them."""

    def __init__(self, inputs: Sequence[Input], asked: tuple[str, ...], beside_labels: Collection[str]) -> None:
        self._tables, self._asked, self._beside_labels = [given.table for given in inputs], asked, beside_labels
        self._values: dict[tuple[Table, str], set[str]] = {}
        self._candidates: dict[int, list[str]] = {}
        self.takes_file_names = [name.lower() for name in asked] == ["file"] and not self._has(asked[0])
        self.takes_none = [name.lower() for name in asked] == ["none"] and not self._has(asked[0])

    def choose(
        self, given: Input, sample: pl.DataFrame, roles: Roles, selecting: Collection[str]
    ) -> tuple[tuple[str, ...], str | None]:
        """The label columns, or else the label of the whole table. `selecting` are the columns of --where.

        PATH@LABEL and --label-col count first, then what the input declares, then known names, and last a guess.
        """
        table = given.table
        name = None if FOLD_NAME.fullmatch(given.class_by_name or "") else given.class_by_name
        if given.label is not None or self.takes_none:
            return (), given.label
        if self.takes_file_names:
            return (), name
        if self._asked:
            return self._flagged(given, roles), None
        if table.label_columns:
            return table.label_columns, None
        named = named_labels(sample, roles)
        weak = [column for column in columns_named("label", named) if name_rank("label", column)[0] >= _FIRST_WEAK_RANK]
        constant = set(weak) - set(self._varying(sample, weak))
        if sound := [column for column in named if column not in constant]:
            return (best_named(table, sample, "label", sound) or sound[0],), None
        if name and not named and (CLASS_NAME.fullmatch(name) or table.members):
            return (), name
        candidates = self._guesses(table, sample, roles, selecting)
        varying = self._varying(sample, candidates)
        if name and not named and not self._outranks_name(given, name, varying):
            return (), name
        if named and len(varying) != 1:
            return (named[0],), None
        if not table.has_header and len(varying) > 1:
            varying = [column for column in varying if _has_few_values(sample[column], 5)] or varying
        if not varying and roles.coordinates:  # such a column is there for the format's sake
            candidates = [column for column in candidates if plain_name(column) != "score"]
        found = only_one(table, sample, "label", varying or candidates[: len(candidates) == 1])
        return (found,) if found is not None else (), None

    def _has(self, name: str) -> bool:
        return any(name in table.columns for table in self._tables)

    def _flagged(self, given: Input, roles: Roles) -> tuple[str, ...]:
        table = given.table
        found: list[str] = []
        exact, taken = set(table.columns), set(roles.columns())
        for name in unsplit_names(table, self._asked):
            column = name if name in exact else find_column(table.columns, name)
            if column is None and re.search(r"[*?]", name):
                pattern = name.casefold().replace("[", "[[]")
                matches = [c for c in table.columns if c not in taken and fnmatchcase(c.casefold(), pattern)]
            else:
                matches = [] if column is None else [column]
            if not matches and (found or given.whole_split not in (DEV, TEST, EVAL)):
                require_column(table, name, "--label-col")
            found += matches
        return tuple(dict.fromkeys(found))

    def _outranks_name(self, given: Input, name: str, varying: list[str]) -> bool:
        """Numbers as names are shards if a column can be the label. Between words and a column there is a tie."""
        if name.isdigit() or not varying:
            return bool(varying)
        rivals = [column for column in varying if any(len(self._seen(t, column)) > 1 for t in self._with(column))]
        if rivals:
            shown = "the header" if given.table.is_records else f"the column {listed(map(repr, rivals), 4)}"
            raise InputError(
                f"{given.table.name}: either {name!r} in its name or {shown} could be the label. Give --label-col "
                f"with the column, such as {rivals[0]!r}, or `--label-col file`."
            )
        return False

    def _guesses(self, table: Table, sample: pl.DataFrame, roles: Roles, selecting: Collection[str]) -> list[str]:
        if id(sample) not in self._candidates:
            found = _in_headers(sample) if table.is_records else _possible_labels(table, sample, roles)
            if table.has_header and not table.is_records and not named_labels(sample, roles):
                found = [column for column in found if column not in self._beside_labels]
            fallback = [roles.assembly] if roles.assembly and self._varying(sample, [roles.assembly]) else []
            fallback = [column for column in fallback if column not in self._beside_labels and table.format != "vcf"]
            self._candidates[id(sample)] = [c for c in found if c not in selecting] or found or fallback
        return self._candidates[id(sample)]

    def _varying(self, sample: pl.DataFrame, columns: list[str]) -> list[str]:
        """Files are often sorted by label, so a column that is constant in the sample is followed to its end."""
        varying = [column for column in columns if as_text(sample[column]).drop_nulls().n_unique() > 1]
        if len(varying) > 1:
            return varying

        def varies(column: str) -> bool:
            values: set[str] = set()
            return any(len(values := values | self._seen(table, column)) > 1 for table in self._with(column))

        return [column for column in columns if column in varying or varies(column)]

    def _with(self, column: str) -> list[Table]:
        return [table for table in self._tables if column in table.columns]

    def _seen(self, table: Table, column: str) -> set[str]:
        """A column's values, or enough of them to know that there are several."""
        if (table, column) not in self._values:
            values = self._values[table, column] = set()
            for frame in table.frames([column]):
                values.update(as_text(frame[column]).drop_nulls().unique().head(2))
                if len(values) > 1:
                    break
        return self._values[table, column]


def named_labels(sample: pl.DataFrame, roles: Roles) -> list[str]:
    """The columns that are plainly labels: by their names, or as the 0, 1, ... that ends FASTA headers."""
    taken = set(roles.columns())
    named = [name for name in columns_named("label", sample.columns) if name not in taken]
    named = [name for name in named if not holds_dna(sample[name])]
    if LAST_FIELD in sample and "0" in (fields := as_text(sample[LAST_FIELD])) and fields.str.contains("^[0-9]$").all():
        named.append(LAST_FIELD)
    return named


def _possible_labels(table: Table, sample: pl.DataFrame, roles: Roles) -> list[str]:
    if table.format == "vcf":  # its fields and annotations are declared to be other things
        return []
    taken = {*roles.columns(), roles.fold, *columns_named("id", sample.columns if table.has_header else ())}
    taken |= {name for role in ("chrom", "start", "end") for name in columns_named(role, sample.columns)}
    fields = _INTERVAL_FIELDS if roles.coordinates else set()
    fields = fields | (_PEAK_FIELDS if {"signalvalue", "qvalue"} <= set(map(plain_name, sample.columns)) else set())
    left = [cells for cells in sample if cells.name not in taken and plain_name(cells.name) not in fields]
    left = [cells for cells in left if _can_be_label(cells)]
    if table.format == "bed" and not table.has_header:  # what follows the score is for drawing
        left = [cells for cells in left if cells.name in ("name", "score") and _has_few_values(cells, 10)]
        left = [cells for cells in left if (as_text(cells) != ".").any()]
    return [cells.name for cells in left]


def _can_be_label(cells: pl.Series) -> bool:
    kind = cells.dtype
    is_vector = isinstance(kind, pl.List | pl.Array) and kind.inner.is_float() and not _are_whole(cells.explode())
    if kind.is_temporal() or is_vector or _BOOKKEEPING_NAME.fullmatch(plain_name(cells.name)) or not is_text(cells):
        return False
    if not as_text(cells).count() or (kind == pl.Binary and not as_text(cells).str.contains(r"^[\w .+-]+$").all()):
        return False
    return not (_is_index(cells) or is_identifier(cells) or holds_dna(cells) or are_folds(cells))


def _are_whole(numbers: pl.Series) -> bool:
    return bool((numbers == numbers.floor()).all())


def _is_index(cells: pl.Series) -> bool:
    if _INDEX_NAME.fullmatch(plain_name(cells.name)):
        return True
    if not cells.dtype.is_integer() and cells.dtype != pl.String:
        return False
    steps = as_text(cells).cast(pl.Int64, strict=False).diff().slice(1)
    return len(steps) > 2 and steps.n_unique() == 1 and (steps[0] or 0) > 0


def _has_few_values(cells: pl.Series, rows_per_value: int) -> bool:
    text = as_text(cells).drop_nulls()
    return 0 < text.n_unique() <= max(len(text) // rows_per_value, min(2, len(text) - 1))


def _in_headers(sample: pl.DataFrame) -> list[str]:
    """The field after the last pipe, or the whole header, if it has the values of a label."""
    if LAST_FIELD in sample:
        fields = as_text(sample[LAST_FIELD])
        measured = fields.cast(pl.Float64, strict=False).count() == len(fields) and fields.str.contains(r"\.").any()
        if measured or _has_few_values(fields, 2):
            return [LAST_FIELD]
    plain = not sample["header"].str.contains("=", literal=True).any()
    return ["header"] if plain and _has_few_values(sample["header"], 5) else []
