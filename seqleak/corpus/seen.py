"""Which items each corpus holds, and where."""

from dataclasses import dataclass

import polars as pl

from seqleak.core.errors import InputError
from seqleak.core.settings import TRAIN
from seqleak.corpus.corpora import corpora_for, searched_elements
from seqleak.corpus.regions import placed_items, region_places
from seqleak.corpus.shards import CorpusFile
from seqleak.engine.selection import Selection
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace, table, table_by
from seqleak.items.table import items

_PLACE = ("file", "number", "record", "record_start", "record_end")


@dataclass(frozen=True)
class Sightings:
    """Each table is there once for the corpora's sequences and once for each file of regions."""

    files: tuple[CorpusFile, ...]
    examined: list[Table]  # each `item` that could be looked for
    links: list[Table]  # of sql/corpus_links.sql
    places: list[Table]  # every place that holds one of the items
    compared: set[str]  # the corpora that the items were looked for in
    unusable: dict[str, str]  # for each corpus that cannot be compared with this task, a sentence that says why

    @property
    def names(self) -> list[str]:
        """Of the corpora, which the links give by number."""
        return list(dict.fromkeys(file.corpus for file in self.files))

    def seen_items(self) -> Table:
        """(item, corpus), perhaps several times."""
        return Table.concat([links.select("item", "corpus") for links in self.links])

    def examined_items(self) -> Table:
        return Table.concat(self.examined)


@table
def held_out_items(workspace: Workspace) -> Selection:
    return items(workspace).where(pl.col("split") != TRAIN)


@table_by("seen_id", "seen_cov")
def sightings(workspace: Workspace, chosen: Selection) -> Sightings:
    engine, elements = workspace.engine, searched_elements(workspace, chosen)
    read = corpora_for(workspace, elements)
    found = Sightings(read.files, [], [], [], set(), {})
    files = pl.DataFrame({"corpus": [found.names.index(file.corpus) for file in read.files]}).with_row_index("file")

    def add(elements: Table, places: Table) -> None:
        found.examined.append(engine.select(elements, "item"))
        found.links.append(engine.query("corpus_links", places=places, elements=elements, files=files))
        found.places.append(engine.query("item_places", places=places.select("query", *_PLACE), elements=elements))

    if elements and read.places is not None:
        add(elements.select("item", "element", "query", "lead"), read.places)
        found.compared.update(file.corpus for file in read.files if file.shards)
    intervals = placed_items(workspace, chosen) if "chrom" in items(workspace).table else None
    for number, file in enumerate(read.files):
        if file.regions and intervals:
            whole = engine.select(intervals, "item", element=pl.lit(0), query=pl.col("item"), lead=pl.lit(0))
            add(whole, region_places(workspace, intervals, file.regions, number))
            found.compared.add(file.corpus)
        elif file.regions:
            found.unusable[file.corpus] = f"The corpus {file.corpus} lists regions, but the items have no coordinates."
        elif not elements:
            lack = "no item has 20 bases" if items(workspace).width else "the task has none; --genome would cut them"
            found.unusable[file.corpus] = f"The corpus {file.corpus} has sequences, but {lack}."
    return found


def seen_flags(workspace: Workspace, found: Sightings) -> Table:
    """Per item: whether it was `seen`, or null where it was not looked for."""
    engine, count = workspace.engine, len(items(workspace))
    examined, seen = (
        engine.scatter(engine.query("distinct_positions", listed=rows.select(position="item")), "position", count, name)
        for rows, name in ((found.examined_items(), "examined"), (found.seen_items(), "seen"))
    )
    return engine.select(examined.beside(seen), seen=pl.when("examined").then("seen"))


def require_usable(found: Sightings) -> Sightings:
    """For a command that would otherwise take the items for unseen."""
    if found.unusable:
        raise InputError(" ".join(found.unusable.values()))
    return found
