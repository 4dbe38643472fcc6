"""A benchmark's items, from any source, and the way from them to the table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import polars as pl

from seqleak.core.errors import InputError
from seqleak.inputs.cells import as_string
from seqleak.position.arguments import listed
from seqleak.position.evaluate import tabulate
from seqleak.position.items import Items
from seqleak.position.options import Options
from seqleak.position.pieces import frame_of
from seqleak.position.study import Study, make_study
from seqleak.position.table import SCHEMA, Table, make_table

MAX_BLOCKS = 1000


@dataclass(frozen=True)
class Benchmark:
    name: str
    items: Items
    options: Options
    sort: bool  # whether the items must be put in order along their genomes
    by: Sequence[str]
    column_roles: str  # which columns were taken for what, in words
    notes: Sequence[str] = ()

    def study(self) -> Study:
        return make_study(self.items.by_genome(self.sort), self.options)

    def table(self) -> Table:
        table = self._by_blocks() if self.by else tabulate(self.study())
        table.attrs.update(task=self.name, notes=[*self.notes, *table.attrs["notes"]])
        return table

    def _by_blocks(self) -> Table:
        tables, blocks, notes = [], [], []
        for key, items in self._blocks():
            title = ", ".join(f"{name} = {value}" for name, value in key.row(0, named=True).items())
            try:
                table = replace(self, items=items, by=(), notes=()).table()
            except InputError as error:
                notes.append(f"{title} is left out. {error}")
                continue
            tables.append(key.join(pl.DataFrame(table), how="cross", maintain_order="right"))
            notes += [f"{title}: {note}" for note in table.attrs.pop("notes")]
            blocks.append({"by": key.row(0, named=True), **table.attrs})
        if not tables:
            raise InputError(f"No block of {listed(self.by)} can be evaluated. {notes[0]}")
        common = {name: value for name, value in blocks[0].items() if all(block[name] == value for block in blocks)}
        return make_table(pl.concat(tables), common | {"by": list(self.by), "blocks": blocks, "notes": notes})

    def _blocks(self) -> Iterator[tuple[pl.DataFrame, Items]]:
        """Each combination of values in the columns of `by`, and its items."""
        if taken := [name for name in self.by if name in SCHEMA]:
            raise InputError(f"The table has a column {taken[0]!r} of its own: rename yours to split by it.")
        columns = {name: self.items.features[name] for name in self.by}
        key = columns[self.by[0]].derived(lambda number: frame_of(columns, number).to_struct("key"))
        keys = key.distinct(MAX_BLOCKS + 1).sort()
        if len(keys) > MAX_BLOCKS:
            raise InputError(f"{listed(self.by)} makes more blocks than the limit of {MAX_BLOCKS:,}.")
        numbered = keys.to_frame("key").with_columns(block=pl.int_range(len(keys)))
        block = key.map(
            lambda piece: piece.to_frame("key").join(numbered, on="key", nulls_equal=True, maintain_order="left")[
                "block"
            ]
        )
        for row, items in zip(keys.struct.unnest().iter_slices(1), self.items.parts(block, len(keys)), strict=True):
            yield pl.DataFrame([cells if cells.dtype.is_integer() else as_string(cells) for cells in row]), items
