"""The sequences of a task's items, each as an item of its own."""

from dataclasses import replace

import numpy as np
import polars as pl

from seqleak.dna.hashing import combine
from seqleak.engine.engine import Engine
from seqleak.items.reading import is_comparable
from seqleak.items.table import Items


def elements_as_items(engine: Engine, pairs: Items) -> Items:
    """An item per slot, with the label and split of the item that has it."""

    def described(slots: pl.DataFrame) -> pl.DataFrame:
        item, element = np.divmod(slots["slot"].to_numpy(), pairs.width)
        rows = pairs.table.take(item).drop("item")
        return rows.with_columns(
            rank=rows["rank"] * pairs.width + pl.Series(element),
            key=combine(rows["key"].to_numpy(), element),
            copy_key=slots["trimmed_canonical"],
            strand_key=slots["forward"],
            first_forward=slots["trimmed_forward"],
            comparable=slots.select(is_comparable()).to_series(),
        )

    table = engine.transform(described, pairs.elements).numbered("item")
    return replace(pairs, table=table, width=1, tally=pairs.tally.with_columns(pl.col("count") * pairs.width))
