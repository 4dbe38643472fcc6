"""Some of the rows of a table, named by conditions and not by a list."""

import hashlib
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from seqleak.engine.engine import Engine
from seqleak.engine.tables import Table


@dataclass(frozen=True, eq=False)
class Selection:
    """The rows that meet every condition. The conditions may be on several tables, whose rows correspond."""

    length: int  # of the tables
    conditions: tuple[tuple[Table, pl.Expr], ...] = ()

    @classmethod
    def where(cls, table: Table, condition: pl.Expr) -> "Selection":
        return cls(len(table), ((table.used_by(condition), condition.fill_null(False)),))

    @classmethod
    def named_by(cls, engine: Engine, table: Table, column: str, length: int) -> "Selection":
        """The rows whose positions a column holds."""
        # Once per slice, or a position that millions of rows hold would overfill its bucket.
        positions = engine.transform(pl.DataFrame.unique, table.select(position=column), 1 << 19)
        if len(positions) > 2 * length:  # many slices name the same rows
            repeated, positions = positions, engine.query("distinct_positions", listed=positions)
            repeated.discard()
        named = engine.scatter(positions, "position", length, present="named")
        positions.discard()
        return cls.where(named, pl.col("named"))

    def __and__(self, other: "Selection") -> "Selection":
        return Selection(self.length, self.conditions + other.conditions)

    def __invert__(self) -> "Selection":
        ((table, condition),) = self.conditions
        return Selection.where(table, ~condition)

    def flags(self, rows: slice | np.ndarray) -> np.ndarray:
        """For consecutive rows, or those at some positions: whether they are selected."""
        flags = np.ones(rows.stop - rows.start if isinstance(rows, slice) else len(rows), bool)
        for table, condition in self.conditions:
            frame = table.read(rows) if isinstance(rows, slice) else table.take(rows)
            flags &= frame.select(condition).to_series().to_numpy()
        return flags

    def rows(self, engine: Engine, table: Table) -> Table:
        """The selected rows of a table."""
        if not self.conditions:
            return table
        return engine.tabulate(lambda rows: table.read(rows).filter(self.flags(rows)), table.slices())

    def count(self, engine: Engine) -> int:
        return sum(engine.executor.distribute(lambda rows: int(self.flags(rows).sum()), self._slices()))

    def digest(self, engine: Engine) -> bytes:
        """Equal for selections of the same rows."""
        return hashlib.sha256(b"".join(engine.executor.distribute(partial(_digest, self), self._slices()))).digest()

    def _slices(self) -> list[slice]:
        return Table((), self.length).slices(1 << 20)


def _digest(selection: Selection, rows: slice) -> bytes:
    return hashlib.sha256(np.packbits(selection.flags(rows)).data).digest()
