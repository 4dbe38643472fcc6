"""A search from some items to others, and the matches between their sequences."""

from dataclasses import dataclass
from functools import partial

import polars as pl

from seqleak.core.settings import DEV, TEST
from seqleak.engine.selection import Selection
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace, table, table_by
from seqleak.items.counts import in_split
from seqleak.items.sample import draws
from seqleak.items.sequences import distinct_sequences, occurrences
from seqleak.items.table import items
from seqleak.search import homologs, translated
from seqleak.search.candidates import Search, searched_once
from seqleak.search.edits import edit_matches
from seqleak.search.matches import find_matches

FEW_PARTNERS = 4


@dataclass(frozen=True, eq=False)
class Crossing:
    """Each of the `owners` is the `item` of its links, and one of the `others` their `partner`. The two may overlap."""

    owners: Selection
    others: Selection
    # Scores say how much of the item is shared, or else how much of the partner: the same link, seen from train.
    scored_on_partner: bool = False
    partners: int = 1  # kept per item and kind; for more than one, the search goes on past the first relative
    aligned: Selection | None = None  # the owners that an outside aligner is given, if not all
    min_cover: float = 0  # of a Search; above 0, the matches serve links alone, and not an item's similarity


@table
def crossing(workspace: Workspace, split: int) -> Crossing:
    """Test against train and dev, or dev against train."""
    task_items, settings, engine = items(workspace), workspace.settings, workspace.engine
    later, earlier = in_split(workspace, split), task_items.where(pl.col("split") < split)
    if settings.aligner not in ("blast", "mmseqs") or task_items.count(split=split) <= settings.homology_max_test:
        return Crossing(later, earlier)
    described = later.rows(engine, task_items.table.select("item", "rank", "split", "key"))
    drawn = engine.transform(lambda rows: draws(settings.seed, rows).with_columns(code=-1), described)
    quota = {"split": [split], "code": [-1], "quota": [settings.homology_max_test]}
    sample = engine.query("sampled_items", drawn_items=drawn, quotas=quota)
    return Crossing(later, earlier, aligned=Selection.named_by(engine, sample, "item", len(task_items)))


def held_out_crossings(workspace: Workspace) -> list[Crossing]:
    """Those of dev and test, where the split has items and so has an earlier one."""
    count = items(workspace).count
    return [
        crossing(workspace, split) for split in (DEV, TEST) if count(split=split) and count(pl.col("split") < split)
    ]


@table
def across_all_splits(workspace: Workspace) -> Crossing:
    """Each item against all others. With its best few partners, one link may be set aside without hiding the next."""
    everything = Selection(len(items(workspace)))
    return Crossing(everything, everything, partners=FEW_PARTNERS)


@table
def occurrences_in(workspace: Workspace, chosen: Selection) -> Table:
    return occurrences(workspace, chosen)


@table
def carried_by(workspace: Workspace, chosen: Selection) -> Selection:
    """The sequences that any of the chosen items has."""
    sequences = len(distinct_sequences(workspace))
    return Selection.named_by(workspace.engine, occurrences_in(workspace, chosen), "sequence", sequences)


def _search(workspace: Workspace, across: Crossing, owners: Selection) -> Search:
    sides = [carried_by(workspace, owners), carried_by(workspace, across.others)]
    queries, targets = sides[::-1] if across.scored_on_partner else sides
    return Search(queries, targets, across.scored_on_partner, across.partners > 1, min_cover=across.min_cover)


@table
def kmer_matches(workspace: Workspace, across: Crossing) -> Table:
    """Every measured pair of sequences."""
    search = _search(workspace, across, across.owners)
    if edits := workspace.settings.min_edits:
        return searched_once(workspace, ("edits", edits), search, partial(edit_matches, workspace, search))
    return searched_once(workspace, ("matches",), search, partial(find_matches, workspace, search))


@table
def item_matches(workspace: Workspace, across: Crossing) -> Table:
    """Those matches with an `item` and a `partner`."""
    return _between_items(workspace, across, across.owners, kmer_matches(workspace, across))


@table_by(*homologs.CRITERIA)
def item_alignments(workspace: Workspace, across: Crossing) -> Table:
    """The alignments that make a link, with an `item`, a `partner` and the extent on each."""
    owners = across.aligned or across.owners
    search = _search(workspace, across, owners)

    def find() -> Table:
        if workspace.settings.aligner == "builtin":
            return homologs.find_alignments(workspace, search, kmer_matches(workspace, across))
        return homologs.outside_alignments(workspace, search)

    hits = searched_once(workspace, ("alignments", workspace.criteria), search, find)
    return _between_items(workspace, across, owners, _with_extent(across, hits))


@table_by(*translated.CRITERIA)
def item_translations(workspace: Workspace, across: Crossing) -> Table:
    """The alignments of proteins that pass, with an `item`, a `partner` and the extent on each."""
    search = _search(workspace, across, across.owners)
    find = partial(translated.find_translated, workspace, search)
    hits = searched_once(workspace, ("translated", workspace.criteria), search, find)
    return _between_items(workspace, across, across.owners, _with_extent(across, hits))


def _with_extent(across: Crossing, hits: Table) -> Table:
    """Starts and ends also under the names that they have in a link."""
    own, other = ("target", "query") if across.scored_on_partner else ("query", "target")
    extent = {"start": f"{own}_start", "end": f"{own}_end"}
    extent |= {"partner_start": f"{other}_start", "partner_end": f"{other}_end"}
    return hits.select(*hits.columns, **extent)


def _between_items(workspace: Workspace, across: Crossing, owners: Selection, matches: Table) -> Table:
    return workspace.engine.query(
        "item_matches",
        {"per_target": across.scored_on_partner, "partners": across.partners},
        matches=matches,
        owners=occurrences_in(workspace, owners),
        others=occurrences_in(workspace, across.others),
    )
