"""Sequences are compared without their padding; links give positions in the items as they were written."""

from functools import partial

import numpy as np
import polars as pl

from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace, table
from seqleak.items.sequences import Distinct, distinct_sequences, sequences_of
from seqleak.items.table import Items, items


@table
def _is_padded(workspace: Workspace) -> bool:
    padded = (pl.col("lead") + pl.col("trail")) > 0
    return bool(workspace.engine.totals(items(workspace).elements, padded=padded)["padded"])


@table
def with_padding(workspace: Workspace, links: Table) -> Table:
    """The same links, with every position moved by the padding before it."""
    if not links or not _is_padded(workspace):
        return links
    distinct = distinct_sequences(workspace) if "query" in links else None
    return workspace.engine.transform(partial(_moved, items(workspace), distinct), links)


def _moved(task_items: Items, distinct: Distinct | None, links: pl.DataFrame) -> pl.DataFrame:
    def padding(side: str, sequence: str) -> pl.DataFrame:
        """Of the element that is linked. Exact copies are linked in all, and the first stands for them."""
        numbers = links[side].to_numpy()
        slots = task_items.slots(numbers)[:, 0]
        if distinct is not None:
            slots += np.argmax(sequences_of(distinct, task_items, numbers) == links[sequence].to_numpy()[:, None], 1)
        return task_items.elements.select("lead", "trail").take(slots)

    (lead, trail), (partner_lead, _) = padding("item", "query"), padding("partner", "target")
    shifts = {
        "diagonal": partner_lead - trail.zip_with(links["reverse"], lead),
        **dict.fromkeys(("start", "end"), lead),
        **dict.fromkeys(("partner_start", "partner_end"), partner_lead),
    }
    return links.with_columns(links[name] + shift for name, shift in shifts.items() if name in links)
