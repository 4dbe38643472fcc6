"""Ties: values that the user wants kept in one part, whatever the sequences are. Each is declared here alone."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace, table
from seqleak.items.table import items
from seqleak.links.intervals import loci


@dataclass(frozen=True)
class Tie:
    name: str  # in the manifest and clean.json, and the word of --group-by
    values: Callable[[Workspace, int], Table]  # given the locus gap, a `value` per item; null ties nothing
    way_out: str  # advice, should it make a group too large
    cuttable: bool = False  # as for a kind of link

    def __reduce__(self) -> str:
        """Pickled by name, as a kind of link is."""
        return self.name.upper()


@table
def _locus_values(workspace: Workspace, gap: int) -> Table:
    return workspace.engine.scatter(loci(workspace, gap).select("item", value="locus"), "item", len(items(workspace)))


@table
def _group_values(workspace: Workspace) -> Table:
    return workspace.engine.select(items(workspace).table, value=pl.col("group").replace("", None))


LOCUS = Tie(
    "locus",
    _locus_values,
    "--group-by cluster, or a smaller --locus-gap, joins fewer neighbours",
    cuttable=True,
)
CHROMOSOME = Tie(
    "chromosome",
    lambda workspace, gap: items(workspace).table.select(value="chromosome"),
    "--group-by locus makes smaller groups than whole chromosomes",
)
GROUP = Tie(
    "group", lambda workspace, gap: _group_values(workspace), "without --group-col, its values need not stay together"
)
BY_COORDINATES = (LOCUS, CHROMOSOME)
TIES = (*BY_COORDINATES, GROUP)  # strongest first


def asked_ties(workspace: Workspace, group_by: str) -> list[Tie]:
    by_column = [GROUP] if workspace.task.group_column else []
    return [tie for tie in BY_COORDINATES if tie.name == group_by] + by_column
