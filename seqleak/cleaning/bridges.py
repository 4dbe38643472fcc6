"""Cutting large groups into pieces with few links between them.

Pieces grow by joining the neighbour that they have most links to for its size, up to a cap. Along tiled windows that
gives contiguous blocks; a dense family closes up before its thin ties to others do.
"""

from collections.abc import Callable
from functools import partial
from itertools import permutations
from operator import attrgetter

import numpy as np
import polars as pl

from seqleak.cleaning.allocator import FLAWLESS, Allocator
from seqleak.cleaning.assignment import BRIDGE, Assignment
from seqleak.cleaning.relations import RELATIONS, Relation, with_ends_as
from seqleak.core.errors import RunError
from seqleak.dna.hashing import mix
from seqleak.engine.tables import Frame, Table

# From units (unit, number, size) and the `links` between the rows `one` and `other` of them, to a row for each unit.
Method = Callable[[pl.DataFrame, pl.DataFrame], pl.DataFrame]
_SMALLEST_PIECE = 1 / 16  # of the smallest part; finer cuts cost more items than their balance is worth
_CUTTABLE = attrgetter("cuttable")
_HUB = 3  # an item that this many others would be dropped for is dropped instead
_UNIT_BYTES, _LINK_BYTES = 100, 300  # what `pieces` needs at its peak


class Cutter:
    """Cuts the groups of an assignment. A unit is a set of items that only uncuttable links and ties join."""

    def __init__(self, assignment: Assignment, cuttable: Callable[[Relation], bool] = _CUTTABLE) -> None:
        relations, kept = assignment.relations, assignment.kept
        self._engine, self._seed = relations.engine, relations.workspace.settings.seed
        links = relations.within(assignment.links, kept)
        uncuttable = pl.col("kind").is_in([kind for kind, relation in enumerate(RELATIONS) if not cuttable(relation)])
        self.units = relations.groups(self._engine.select(links, "item", "partner", where=uncuttable))
        self._items = relations.groups(links).select(family="group").beside(self.units.select(unit="group"))
        self._kept_items = kept.rows(self._engine, self._items)
        self._links = self._engine.transform(partial(with_ends_as, self.units, "group"), links)

    def cut(self, cap: float) -> Table:
        """Per item: its `group` once those of more than `cap` items are in pieces."""
        piece_of = self.apply(partial(_named_pieces, cap, self._seed), cap)
        groups = self._engine.select(self._items.beside(piece_of), group=pl.coalesce("piece", "family"))
        piece_of.discard()
        return groups

    def apply(self, method: Method, cap: float) -> Table:
        """Per item: the method's row for its unit, or nulls where its group has at most `cap` items.

        Only the larger groups are read into memory.
        """
        engine = self._engine
        oversized = engine.query("oversized_units", {"cap": float(cap)}, members=self._kept_items)
        joining = engine.query("unit_links", links=self._links.select(one="item", other="partner"), units=oversized)
        if _UNIT_BYTES * len(oversized) + _LINK_BYTES * len(joining) > engine.budget.database:
            raise RunError(
                f"--drop-bridges would have to hold {len(joining):,} links in memory to cut the largest groups. "
                "Raise --memory-limit, or make the groups smaller with --links or --group-by."
            )
        applied = engine.tabulate(partial(_applied, oversized, joining), [method])
        of_units = engine.scatter(applied, "unit", len(self._items))
        of_items = engine.transform(lambda rows: of_units.take(rows["unit"]), self._items)
        for used in (oversized, joining, applied, of_units):
            used.discard()
        return of_items


def _applied(oversized: Table, joining: Table, method: Method) -> Frame:
    units, links = oversized.read().sort("unit"), joining.read().sort("one", "other")
    links = links.with_columns(**{end: np.searchsorted(units["unit"], links[end]) for end in ("one", "other")})
    return units.select("unit").hstack(method(units, links))


def _named_pieces(cap: float, seed: int, units: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
    """The `piece` of each unit, named like a group by the lowest rank in it."""
    piece = pl.Series(pieces(units, links, cap, seed))
    return units.with_columns(piece=piece).select(piece=pl.col("unit").min().over("piece"))


def allocate_pieces(part_of: Table, cutter: Cutter, allocator: Allocator) -> Table | None:
    """The parts from the largest pieces that can be balanced, or None if those are no better than the given ones."""
    best, least = None, allocator.grade(part_of).flaws
    sizes = allocator.targets.items.sum(axis=1)
    cap = sizes.max()
    while least != FLAWLESS and cap >= _SMALLEST_PIECE * sizes[sizes > 0].min():
        pieces = cutter.cut(cap)
        part_of = allocator.allocate(pieces)
        pieces.discard()
        if (flaws := allocator.grade(part_of).flaws) < least:
            best, least = part_of, flaws
        cap /= 2
    return best


def without_bridges(assignment: Assignment) -> Assignment:
    """An assignment of pieces, less an end of every link between its parts."""
    relations = assignment.relations
    for comparison in relations.plan.comparisons:
        links = relations.between(assignment.part_of, comparison, cut=True)
        hubs = relations.engine.query("hub_links", {"least": _HUB}, links=links)
        assignment = assignment.without_linked(hubs, BRIDGE)
    return assignment.without_crossing(relations.plan.comparisons, cut=True)


def pieces(units: pl.DataFrame, joining: pl.DataFrame, cap: float, seed: int) -> np.ndarray:
    """A piece for each of the units (number, size), given how many `links` join the rows `one` and `other` of them."""
    piece, numbers, sizes = np.arange(len(units)), units["number"].to_numpy(), units["size"].to_numpy().copy()
    links = pl.concat(
        joining.select(guest=one, host=other, links="links") for one, other in permutations(("one", "other"))
    )
    for turn in range(1, 2**31):
        links = links.filter(pl.col("guest") != pl.col("host")).group_by("guest", "host").agg(pl.sum("links"))
        guest, host, count = (column.to_numpy() for column in links.cast(pl.Int64))
        fits = sizes[guest] + sizes[host] <= cap
        if not fits.any():
            break
        guest, host, count = guest[fits], host[fits], count[fits]
        # A coin makes each piece a guest or a host for this turn, so that joins cannot form a chain beyond the cap.
        luck = mix(numbers, seed + (turn << 32))
        hosting = luck % np.uint64(2) == 0
        offers = pl.DataFrame(
            {"guest": guest, "host": host, "pull": count / (sizes[guest] * sizes[host]), "luck": luck[host]}
        )
        best = offers.sort("pull", "luck", descending=True).unique("guest", keep="first")
        best = best.filter(~hosting[best["guest"].to_numpy()] & hosting[best["host"].to_numpy()])
        best = best.sort("pull", "guest", descending=True)
        joins = best.with_columns(size=sizes[best["guest"].to_numpy()], room=cap - sizes[best["host"].to_numpy()])
        joins = joins.filter(pl.col("size").cum_sum().over("host") <= pl.col("room"))
        joined = np.arange(len(sizes))
        joined[joins["guest"].to_numpy()] = joins["host"].to_numpy()
        np.add.at(sizes, joins["host"].to_numpy(), joins["size"].to_numpy())
        piece = joined[piece]
        links = pl.DataFrame({"guest": joined[guest], "host": joined[host], "links": count})
    return piece
