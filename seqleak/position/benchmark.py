"""A benchmark's items, from any source, and the way from them to the table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from seqleak.core.errors import InputError
from seqleak.core.settings import TEST, TRAIN
from seqleak.dna.hashing import combine, hash_text
from seqleak.inputs.cells import as_string
from seqleak.position.arguments import as_series, listed
from seqleak.position.evaluate import tabulate
from seqleak.position.model.folds import FEW_GENOMES
from seqleak.position.study import Options, Study, make_study
from seqleak.position.table import SCHEMA, Table, make_table

MAX_BLOCKS = 1000
_PER_ITEM = ("strata", "folds", "train_mask", "eval_mask")


@dataclass(frozen=True)
class Benchmark:
    name: str
    frame: pl.DataFrame  # the position features, and the columns to split by
    label: pl.Series
    group: pl.Series | None
    split: pl.Series | None  # TRAIN, DEV or TEST
    scores: dict[str, np.ndarray]
    options: Options
    by: Sequence[str]
    took: str  # which columns were taken for what
    rows: np.ndarray  # of the source
    notes: tuple[str, ...] = ()

    def take(self, rows: np.ndarray) -> Self:
        """Some of the items, in the order given."""
        options: dict[str, Any] = {
            name: as_series(value, name, len(self.frame))[rows]
            for name in _PER_ITEM
            if np.ndim(value := getattr(self.options, name))
        }
        return replace(
            self,
            frame=self.frame[rows],
            label=self.label[rows],
            group=None if self.group is None else self.group[rows],
            split=None if self.split is None else self.split[rows],
            scores={name: score[rows] for name, score in self.scores.items()},
            options=replace(self.options, **options),
            rows=self.rows[rows],
        )

    @property
    def order_matters(self) -> bool:
        """Whether folds or bootstrap blocks may be runs of consecutive items."""
        if self.group is None or self.by or self.options.method == "block":
            return True
        tested = self.group if self.split is None or TEST not in self.split else self.group.filter(self.split == TEST)
        return tested.n_unique() <= FEW_GENOMES

    def sorted_by(self, places: pl.DataFrame) -> Self:
        """The items along the genome. Those at one place, or without one, are shuffled whatever their order was."""
        said = [*self.frame, self.label, *(column for column in (self.group, self.split) if column is not None)]
        shuffled = shuffling_keys(said, [pl.Series(score) for score in self.scores.values()])
        keys = [*([] if self.group is None else [self.group]), *places, pl.Series(shuffled)]
        columns = pl.DataFrame({str(number): key for number, key in enumerate(keys)})
        return self.take(columns.select(pl.arg_sort_by(columns.columns)).to_series().to_numpy())

    def study(self) -> Study:
        options = self.options
        if self.split is not None and TEST in self.split and options.train_mask is None and options.eval_mask is None:
            options = replace(options, train_mask=self.split == TRAIN, eval_mask=self.split == TEST)
        return make_study(self.label, self.group, self.frame, self.scores, options)

    def table(self) -> Table:
        table = self._by_blocks(self.by) if self.by else tabulate(self.study(), self.scores)
        table.attrs.update(task=self.name, notes=[*self.notes, *table.attrs["notes"]])
        return table

    def _by_blocks(self, by: Sequence[str]) -> Table:
        tables, blocks, notes = [], [], []
        for key, rows in self._blocks(by):
            title = ", ".join(f"{name} = {value}" for name, value in key.row(0, named=True).items())
            try:
                table = replace(self.take(rows), by=(), notes=()).table()
            except InputError as error:
                notes.append(f"{title} is left out. {error}")
                continue
            tables.append(key.join(pl.DataFrame(table), how="cross", maintain_order="right"))
            notes += [f"{title}: {note}" for note in table.attrs.pop("notes")]
            blocks.append({"by": key.row(0, named=True), **table.attrs})
        if not tables:
            raise InputError(f"No block of {listed(by)} can be evaluated. {notes[0]}")
        common = {name: value for name, value in blocks[0].items() if all(block[name] == value for block in blocks)}
        return make_table(pl.concat(tables), common | {"by": list(by), "blocks": blocks, "notes": notes})

    def _blocks(self, by: Sequence[str]) -> Iterator[tuple[pl.DataFrame, np.ndarray]]:
        if taken := [name for name in by if name in SCHEMA]:
            raise InputError(f"The table has a column {taken[0]!r} of its own: rename yours to split by it.")
        blocks = pl.DataFrame([self.frame[name] for name in by]).to_struct("key").to_frame().with_row_index("rows")
        blocks = blocks.group_by("key").agg("rows").sort("key")
        if len(blocks) > MAX_BLOCKS:
            raise InputError(f"{listed(by)} makes {len(blocks):,} blocks, and the limit is {MAX_BLOCKS:,}.")
        for block in blocks.iter_slices(1):
            key = block["key"].struct.unnest()
            plain = (cells if cells.dtype.is_integer() else as_string(cells) for cells in key)
            yield pl.DataFrame(list(plain)), block["rows"][0].to_numpy()


def shuffling_keys(columns: Sequence[pl.Series], tie_breaks: Sequence[pl.Series] = ()) -> np.ndarray:
    """Keys that sort rows into a random order that depends only on what they say, and that scatter equal rows.

    `tie_breaks` only decides which of the equal rows goes where, so adding a model leaves row zero as it was.
    """
    keys = _hashed(columns)
    rows = pl.DataFrame({"key": keys, "tie": _hashed(tie_breaks) if tie_breaks else keys})
    return combine(keys, rows.select(pl.col("tie").rank("ordinal").over("key")).to_series().to_numpy())


def _hashed(columns: Sequence[pl.Series]) -> np.ndarray:
    return combine(
        *(
            cells.cast(pl.Float64).to_numpy().view(np.uint64)
            if cells.dtype.is_numeric() or cells.dtype == pl.Boolean
            else hash_text(as_string(cells))
            for cells in columns
        )
    )
