"""Links between items. The audit, clean, split and impact all take them from here, so they cannot disagree."""

from collections.abc import Callable, Collection
from functools import cached_property, partial

import numpy as np
import polars as pl

from seqleak.core.settings import DEV, TEST
from seqleak.dna.hashing import combine, mix
from seqleak.engine.workspace import Workspace, table
from seqleak.items.sequences import distinct_sequences, representatives, searched_once
from seqleak.items.table import items, low_information
from seqleak.links.intervals import overlapping
from seqleak.links.twins import telling_kinds, twin_items
from seqleak.search.candidates import Search
from seqleak.search.homologs import find_homologs, outside_homologs
from seqleak.search.matches import find_matches
from seqleak.search.spanning import spanning_homologs, spanning_matches

KINDS = ("exact", "near", "coords", "window", "contained", "homology", "twin")  # strongest first
LINK = {
    "item": pl.Int32,
    "partner": pl.Int32,
    "kind": pl.String,
    "score": pl.Float64,
    "strand": pl.String,
    "offset": pl.Int64,  # where the item, turned to the partner's strand, starts on the partner
}
_SCORES = {"near": "containment", "window": "collinear", "contained": "target_containment", "homology": "identity"}
_LEVELS = {
    "near": ("overlap.near", "near"),
    "window": ("overlap.windows", "collinear"),
    "contained": ("overlap.contained", "contained"),
}


def criterion(workspace: Workspace, kind: str) -> pl.Expr:
    """Which rows of MATCH make a link of a k-mer kind."""
    check, key = _LEVELS[kind]
    return (pl.col(_SCORES[kind]) >= workspace.thresholds[check][key]) & (pl.col("shared") > 0)


class Crossing:
    """The search for links from `later` items to `earlier` ones. Each kind is searched for on first request."""

    def __init__(self, workspace: Workspace, later: np.ndarray, earlier: np.ndarray, per: str = "later") -> None:
        self.workspace, self.later, self.earlier, self.per_earlier = workspace, later, earlier, per == "earlier"
        self.homology_items = later  # an outside aligner may be given a sample
        self._links: dict[str, pl.DataFrame] = {}

    def links(self, kind: str) -> pl.DataFrame:
        """LINK, one row per item of the side that links are found for."""
        if kind not in self._links:
            self._links[kind] = self._find(kind) if _possible(self.workspace, kind) else pl.DataFrame(schema=LINK)
        return self._links[kind]

    def flagged(self, *kinds: str) -> np.ndarray:
        """Per item: whether it has a link of any of the kinds."""
        flags = np.zeros(len(self.later), bool)
        for kind in kinds:
            flags[self.links(kind)["item"].to_numpy()] = True
        return flags

    @cached_property
    def sequence_matches(self) -> pl.DataFrame:
        with self.workspace.step("k-mer matches"):
            return self._run("matches", find_matches, self.later)

    @cached_property
    def matches(self) -> pl.DataFrame:
        """MATCH with `item` and `partner`, for every measured pair."""
        return self._between_items(self.sequence_matches, self.later)

    @cached_property
    def homologs(self) -> pl.DataFrame:
        """HOMOLOG with `item` and `partner`."""
        with self.workspace.step("homologs"):
            hits = self._run("homologs", self._find_homologs, self.homology_items)
            return self._between_items(hits, self.homology_items)

    def twins(self, kind: str) -> pl.DataFrame:
        pairs = twin_items(self.workspace, kind)
        if self.per_earlier:
            pairs = pairs.rename({"item": "partner", "partner": "item"})
        return pairs.filter(self.later[pairs["item"].to_numpy()] & self.earlier[pairs["partner"].to_numpy()])

    def best(self, pairs: pl.DataFrame, *scores: str) -> pl.DataFrame:
        """The best row of each item."""
        owner, other = ("partner", "item") if self.per_earlier else ("item", "partner")
        pairs = pairs.with_columns(_rank=items(self.workspace).rank[pairs[other].to_numpy()])
        ties = ["_rank", *(name for name in ("query", "target", "offset", "reverse") if name in pairs)]
        ordered = pairs.sort(owner, *scores, *ties, descending=[False, *[True] * len(scores), *[False] * len(ties)])
        return ordered.filter(pl.col(owner).is_first_distinct()).drop("_rank")

    def _find(self, kind: str) -> pl.DataFrame:
        if not (self.later.any() and self.earlier.any()):
            return pl.DataFrame(schema=LINK)
        owners, others = (self.earlier, self.later) if self.per_earlier else (self.later, self.earlier)
        if kind in ("exact", "coords"):
            links = (_exact if kind == "exact" else _coordinate)(self.workspace, owners, others)
            return _turned(links) if self.per_earlier else links
        if kind == "twin":
            frames = [_as_links(self.twins(name), kind, "identity") for name in telling_kinds(self.workspace)]
            return self.best(pl.concat([pl.DataFrame(schema=LINK), *frames]), "score")
        if kind == "homology":
            return _as_links(self.best(self.homologs, "score"), kind, "identity")
        passing = self.matches.filter(criterion(self.workspace, kind))
        return _as_links(self.best(passing, _SCORES[kind]), kind, _SCORES[kind])

    def _find_homologs(self, workspace: Workspace, search: Search) -> pl.DataFrame:
        if workspace.settings.aligner == "builtin":
            return find_homologs(workspace, search, self.sequence_matches)
        return outside_homologs(workspace, search)

    def _run(self, name: str, find: Callable[[Workspace, Search], pl.DataFrame], later: np.ndarray) -> pl.DataFrame:
        distinct = distinct_sequences(self.workspace)
        search = Search(distinct.held_by(later), distinct.held_by(self.earlier), self.per_earlier)
        run = partial(find, self.workspace, search)
        return searched_once(self.workspace, f"{name} per {search.owner}", run, search.queries, search.targets)

    def _between_items(self, pairs: pl.DataFrame, later: np.ndarray) -> pl.DataFrame:
        """Every owner item that has the sequence, each with one item that has the other sequence."""
        sides = [("item", "query", later), ("partner", "target", self.earlier)]
        (owner, own, owners), (other, theirs, others) = sides[::-1] if self.per_earlier else sides
        of = distinct_sequences(self.workspace).of
        item, element = np.nonzero((of >= 0) & owners[:, None])
        holders = pl.DataFrame({owner: item.astype(np.int32), own: of[item, element], "element": element})
        partners = pl.Series(other, representatives(self.workspace, others)[pairs[theirs].to_numpy()])
        return pairs.with_columns(partners).join(holders, on=own)


@table
def crossing(workspace: Workspace, split: int) -> Crossing:
    """Test against train and dev, or dev against train."""
    found, settings = items(workspace), workspace.settings
    search = Crossing(workspace, found.split == split, found.split < split)
    if settings.aligner in ("blast", "mmseqs"):
        numbers = found.by_key[search.later[found.by_key]]
        chosen = numbers[
            np.argsort(mix(found.key[numbers], settings.seed), kind="stable")[: settings.homology_max_test]
        ]
        search.homology_items = np.isin(np.arange(len(found)), chosen)
    return search


def held_out_crossings(workspace: Workspace) -> list[Crossing]:
    return [crossing(workspace, split) for split in (DEV, TEST)]


def links_between(
    workspace: Workspace, kinds: Collection[str], later: np.ndarray, earlier: np.ndarray, per: str = "later"
) -> pl.DataFrame:
    """LINK: the best link of each kind for every later item or, with per="earlier", for every earlier one."""
    search = Crossing(workspace, later, earlier, per)
    return pl.concat([pl.DataFrame(schema=LINK), *(search.links(kind) for kind in KINDS if kind in kinds)])


def spanning_links(workspace: Workspace, kinds: Collection[str]) -> pl.DataFrame:
    """LINK among all items, whatever their split: enough of them to connect each linked group."""
    kinds = [kind for kind in KINDS if kind in kinds and _possible(workspace, kind)]
    everything = np.ones(len(items(workspace)), bool)
    links = [pl.DataFrame(schema=LINK)]
    if "exact" in kinds:
        links.append(_exact(workspace, everything, everything))
    if "coords" in kinds:
        links.append(_coordinate(workspace, everything, everything, earlier_only=True))
    if "twin" in kinds:
        links += [_as_links(twin_items(workspace, name), "twin", "identity") for name in telling_kinds(workspace)]
    if by_sequence := [kind for kind in kinds if kind in _SCORES]:
        links += _spanning_by_sequence(workspace, by_sequence)
    return pl.concat(links).filter(pl.col("item") != pl.col("partner"))


def _spanning_by_sequence(workspace: Workspace, kinds: list[str]) -> list[pl.DataFrame]:
    distinct = distinct_sequences(workspace)
    holder = representatives(workspace, np.ones(len(distinct.of), bool))

    def between_holders(pairs: pl.DataFrame, kind: str) -> pl.DataFrame:
        sides = {"item": holder[pairs["query"].to_numpy()], "partner": holder[pairs["target"].to_numpy()]}
        return _as_links(pairs.with_columns(**sides), kind, _SCORES[kind])

    item, element = np.nonzero(distinct.of >= 0)
    same = pl.DataFrame({"item": item, "partner": holder[distinct.of[item, element]], "score": np.ones(len(item))})
    links = [_as_links(same.filter(pl.col("item") != pl.col("partner")), kinds[0], "score")]
    tests = {kind: criterion(workspace, kind) for kind in kinds if kind != "homology"}
    matches, group = spanning_matches(workspace, list(tests.values()), min_cover(workspace, tests))
    for kind, test in tests.items():
        links.append(between_holders(matches.filter(test), kind))
        matches = matches.filter(~test)
    if "homology" in kinds:
        links.append(between_holders(spanning_homologs(workspace, group), "homology"))
    return links


def min_cover(workspace: Workspace, kinds: Collection[str]) -> float:
    """The least share of the shorter sequence's k-mers that a link of these kinds can have."""
    return min((workspace.thresholds[check][key] for kind, (check, key) in _LEVELS.items() if kind in kinds), default=1)


def _possible(workspace: Workspace, kind: str) -> bool:
    if kind == "coords":
        return workspace.task.has_coords
    return bool(workspace.task.elements) and not (kind == "homology" and workspace.settings.aligner == "off")


@table
def copy_keys(workspace: Workspace) -> np.ndarray:
    """Per item: a number that exactly its exact copies share, or -1 when it is low-information."""
    found, usable = items(workspace), ~low_information(workspace).all(axis=1)
    return np.where(usable, np.unique(combine(*found.canonical.T), return_inverse=True)[1], -1)


def _exact(workspace: Workspace, owners: np.ndarray, others: np.ndarray) -> pl.DataFrame:
    found, keys = items(workspace), copy_keys(workspace)
    order = found.by_key[others[found.by_key]][::-1]
    first = np.full(len(keys) + 1, -1, np.int32)
    first[keys[order]] = order
    item = np.flatnonzero(owners & (keys >= 0) & (first[keys] >= 0))
    partner = first[keys[item]]
    reverse = found.forward[item, 0] != found.forward[partner, 0]
    return _as_links(
        pl.DataFrame({"item": item, "partner": partner, "score": np.ones(len(item)), "reverse": reverse}),
        "exact",
        "score",
    )


def _coordinate(
    workspace: Workspace, owners: np.ndarray, others: np.ndarray, earlier_only: bool = False
) -> pl.DataFrame:
    return _as_links(
        overlapping(workspace, owners, others, earlier_only).rename({"shift": "offset"}), "coords", "score"
    )


def _turned(links: pl.DataFrame) -> pl.DataFrame:
    return links.with_columns(item="partner", partner="item", offset=-pl.col("offset"))


def _as_links(pairs: pl.DataFrame, kind: str, score: str) -> pl.DataFrame:
    reverse = pl.col("reverse") if "reverse" in pairs else pl.lit(False)
    return pairs.select(
        "item",
        "partner",
        kind=pl.lit(kind),
        score=pl.col(score),
        strand=pl.when(reverse).then(pl.lit("-")).otherwise(pl.lit("+")),
        offset=pl.col("offset") if "offset" in pairs else pl.lit(0),
    ).cast(pl.Schema(LINK))
