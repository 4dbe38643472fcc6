"""Whether the links of a kind tell a model the label, beyond what the smooth model knows."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from seqleak.core.findings import GRAVE_WORTH, HARMFUL, HARMLESS, UNKNOWN
from seqleak.core.kinds import COORDS, KINDS, NEIGHBOUR, TWIN, WINDOW, Kind
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace, table_by
from seqleak.harm.evidence import (
    comparisons,
    each_pair_once,
    ends,
    labelled_pairs,
    rounds_of_evidence,
    sampled_links,
    sampled_owners,
)
from seqleak.harm.smooth import SmoothModel, smooth_model
from seqleak.harm.strata import FEW, REPEAT, all_strata, strata_of
from seqleak.links.crossings import Crossing, held_out_crossings
from seqleak.links.table import CRITERIA, can_link
from seqleak.links.twins import flip_labels
from seqleak.stats.residuals import Correlation, ResidualPairs

# Standard errors. The first allows for the dozen or so strata of a task; the last adds a band to a harmful one.
BEYOND_CHANCE, SUSPECT, WORTH_A_LOOK, LEANING = 3.7, 3.0, 2.3, 1.645
FEWEST_PAIRS, FEWEST_REPEAT_PAIRS = 25, 5
REAL_RELATIVES = 0.7  # links are not called harmless while their residuals may correlate as much as this
NEGLIGIBLE = 0.01  # share of the items, for which no further evidence is sought


@dataclass(frozen=True)
class Judgement:
    """A stratum that is not judged counts by its share, as copies do."""

    kind: Kind
    strata: Mapping[int, str] = field(default_factory=dict)
    evidence: Mapping[int, Correlation] = field(default_factory=dict)  # of the strata that have pairs
    worth_at_most: float = 0.0  # of the harmless links

    def with_judgement(self, judgement: str) -> list[int]:
        return [stratum for stratum, given in self.strata.items() if given == judgement]

    @property
    def harmless(self) -> list[int]:
        return self.with_judgement(HARMLESS)

    @property
    def all_harmless(self) -> bool:
        return self.harmless == all_strata(self.kind)

    @property
    def counts(self) -> pl.Expr:
        """Of links with a `stratum`."""
        return ~pl.col("stratum").is_in(self.harmless)


def judge(workspace: Workspace, kind: Kind, among: Collection[Kind] = KINDS) -> Judgement:
    """On the items that have no stronger link which counts, of the kinds that it is judged `among`."""
    stronger = [other for other in KINDS[: KINDS.index(kind)] if other in among and can_link(workspace, other)]
    if COORDS in stronger and WINDOW in stronger:  # no check then shows windows by k-mers, so they must hide nothing
        stronger.remove(WINDOW)
    return _judge(workspace, kind, tuple(stronger))


def judge_pairs(workspace: Workspace, across: Crossing, pairs: Table) -> str:
    """The same for any (item, partner) of a crossing's owners, all in one stratum."""
    labelled, model = labelled_pairs(workspace, across, pairs), smooth_model(workspace)
    if not model:
        return UNKNOWN
    seen = model.residual_pairs(*ends(labelled)).correlation()
    if abs(seen.z) >= SUSPECT:
        return HARMFUL if abs(seen.z) >= BEYOND_CHANCE else UNKNOWN
    share = len(labelled) / len(sampled_owners(workspace, across).filter("known"))
    ruled_out = seen.pairs >= FEWEST_PAIRS and _worth_of(model, share, seen.at_most) < GRAVE_WORTH
    return HARMLESS if ruled_out else UNKNOWN


@table_by(*CRITERIA)
def _judge(workspace: Workspace, kind: Kind, stronger: tuple[Kind, ...]) -> Judgement:
    if not (judged := _judged_strata(workspace, kind)):
        return Judgement(kind)
    judgement, rounds = Judgement(kind, dict.fromkeys(judged, UNKNOWN)), rounds_of_evidence(workspace)
    found: list[pl.DataFrame] = []
    suspect: set[int] = set()
    for made, crossings in enumerate(rounds, 1):
        found += [_own_links(workspace, across, kind, stronger, judged) for across in crossings]
        linked = _Linked(found, [len(sampled_owners(workspace, across)) for across in rounds[0]])
        if not linked.share(judged) or not (model := smooth_model(workspace)):
            break
        labelled = each_pair_once(pl.concat(found).filter("labelled"))
        trial = _Trial(kind, judged, model.residual_pairs(*ends(labelled)), labelled["stratum"].to_numpy())
        # What test shows must stand, however honest the links within train are.
        harmful = trial.beyond(BEYOND_CHANCE, set(judgement.with_judgement(HARMFUL)))
        suspect = trial.beyond(SUSPECT, suspect | harmful)
        rest = [stratum for stratum in judged if stratum not in suspect]
        at_most = _worth_of(model, linked.share(rest), trial.correlation(rest).at_most)
        ruled_out = at_most < GRAVE_WORTH and not _may_return(workspace, model, trial, rest)
        harmless = trial.cleared(rest) if ruled_out else []
        strata = {one: HARMFUL if one in harmful else HARMLESS if one in harmless else UNKNOWN for one in judged}
        judgement = Judgement(kind, strata, trial.by_stratum(), at_most if harmless else 0.0)
        doubtful = {*judgement.with_judgement(UNKNOWN), *trial.beyond(WORTH_A_LOOK, harmful) - harmful}
        if linked.share(doubtful) < NEGLIGIBLE:
            break
        growth = comparisons(workspace, rounds) / max(comparisons(workspace, rounds[:made]), 1)
        if doubtful <= set(strata_of(kind, FEW)) and trial.stays_open(doubtful, growth * linked.count(doubtful)):
            break
    return judgement


def _may_return(workspace: Workspace, model: SmoothModel, trial: "_Trial", strata: list[int]) -> bool:
    """Before a first split: whether the audit of that split might well fail to clear these links."""
    if held_out_crossings(workspace):
        return False
    seen, (across,) = trial.correlation(strata), rounds_of_evidence(workspace)[0]
    if trial.kind is NEIGHBOUR and seen.z >= LEANING:  # to keep loci together costs little
        return True
    # The split takes the stronger links away, so their items will be judged on these too.
    linked = _Linked([sampled_links(workspace, across, trial.kind)], [len(sampled_owners(workspace, across))])
    return _worth_of(model, linked.share(strata), seen.at_most) >= GRAVE_WORTH


def _judged_strata(workspace: Workspace, kind: Kind) -> list[int]:
    settings = workspace.settings
    if not (settings.since("v3.0") and kind.judged and can_link(workspace, kind)) or settings.min_edits:
        return []
    if kind is TWIN and flip_labels(workspace):
        return []  # negatives made from positives, whether or not a model can tell them apart anyway
    if kind.copies_from is None:
        return all_strata(kind)
    if settings.unseen:  # an element that recurs has been seen, whatever that is worth
        return []
    across = rounds_of_evidence(workspace)[0][-1]
    linked = sampled_links(workspace, across, kind)["item"].n_unique()
    return strata_of(kind, REPEAT) if linked < kind.copies_from * len(sampled_owners(workspace, across)) else []


def _own_links(
    workspace: Workspace, across: Crossing, kind: Kind, stronger: tuple[Kind, ...], judged: list[int]
) -> pl.DataFrame:
    links = sampled_links(workspace, across, kind).filter(pl.col("stratum").is_in(judged))
    for other in stronger:
        if len(links):
            counting = sampled_links(workspace, across, other).filter(judge(workspace, other, stronger).counts)
            links = links.filter(~pl.col("item").is_in(counting["item"].implode()))
    return links


@dataclass(frozen=True)
class _Linked:
    links: list[pl.DataFrame]  # per crossing
    owners: list[int]  # of the first few, which say how common the links are

    def count(self, strata: Collection[int]) -> int:
        return pl.concat(self.links)["stratum"].is_in(list(strata)).arg_true().len()

    def share(self, strata: Collection[int]) -> float:
        chosen = pl.col("stratum").is_in(list(strata))
        return max(
            links.filter(chosen)["item"].n_unique() / max(owners, 1)
            for links, owners in zip(self.links, self.owners, strict=False)
        )


def _worth_of(model: SmoothModel, share: float, correlation: float) -> float:
    """What links are worth if a share of the items have them, and their residuals correlate so much."""
    known = model.explained
    if model.targets.kind == "regression":
        return math.sqrt(known**2 + share * correlation**2 * (1 - known**2)) - known
    return share * correlation * (1 - known)


@dataclass(frozen=True)
class _Trial:
    kind: Kind
    judged: list[int]
    pairs: ResidualPairs
    stratum: np.ndarray  # per pair

    def correlation(self, strata: Collection[int]) -> Correlation:
        return self.pairs.correlation(np.isin(self.stratum, list(strata)))

    def by_stratum(self) -> dict[int, Correlation]:
        return {stratum: self.correlation([stratum]) for stratum in np.unique(self.stratum).tolist()}

    def beyond(self, z: float, known: set[int]) -> set[int]:
        """With the strata whose residuals correlate by more than z. Harm is taken to grow with the score."""
        found = set(known)
        for bands in self._sides(known):
            while bands and (lowest := self._lowest_telling(bands, z)) is not None:
                found.update(bands[lowest:])
                bands = bands[:lowest]
        sides = self._sides(found)
        together = self.correlation([stratum for bands in sides for stratum in bands]).z
        if abs(together) >= BEYOND_CHANCE:
            found.update(*(bands for bands in sides if self.correlation(bands).z * np.sign(together) >= LEANING))
        return found

    def cleared(self, strata: list[int]) -> list[int]:
        """Links with few relatives leak as a rule, so they are cleared only on better evidence than repeats."""
        sides = self._sides(set(self.judged) - set(strata))
        few, many = map(self.correlation, sides)
        few_cleared = few.pairs >= FEWEST_PAIRS and few.at_most < REAL_RELATIVES
        many_cleared = many.pairs >= FEWEST_REPEAT_PAIRS and (many.at_most < REAL_RELATIVES or abs(many.z) < LEANING)
        return sides[0] * few_cleared + sides[1] * many_cleared

    def stays_open(self, strata: Collection[int], expected_pairs: float) -> bool:
        """Whether links with few relatives show no sign of harm, and all rounds would give too few to clear them."""
        seen = self.correlation(strata)
        return bool(seen.pairs) and abs(seen.z) < LEANING and expected_pairs < FEWEST_PAIRS

    def _sides(self, without: set[int]) -> list[list[int]]:
        """The bands of links with few relatives, and of those with many."""
        left = set(self.judged) - without
        return [[stratum for stratum in strata_of(self.kind, side) if stratum in left] for side in (FEW, REPEAT)]

    def _lowest_telling(self, bands: list[int], z: float) -> int | None:
        tails = [self.correlation(bands[lowest:]).z for lowest in range(len(bands))]
        lowest = max(range(len(bands)), key=lambda band: (abs(tails[band]), -band))
        if abs(tails[lowest]) < z:
            return None
        sign = np.sign(tails[lowest])
        while lowest and self.correlation([bands[lowest - 1]]).z * sign >= LEANING:
            lowest -= 1
        return lowest
