"""From positives and a genome to the members of the new task."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from seqleak.cleaning.plan import Plan
from seqleak.core.errors import RunError, SplitRefused
from seqleak.core.memory import memory_budget
from seqleak.core.settings import Settings
from seqleak.items.table import items
from seqleak.repair.drafts import Drafts
from seqleak.repair.earlier import earlier_negatives
from seqleak.repair.locating import NOWHERE
from seqleak.repair.options import Request
from seqleak.repair.places import territories
from seqleak.repair.positives import Placement, measure
from seqleak.repair.regions import Regions
from seqleak.repair.sampler import NEGATIVE_COLUMNS, Sampler
from seqleak.repair.sites import Site
from seqleak.repair.strata import Strata, site_of
from seqleak.repair.vetting import Vetting

_BYTES_PER_NEGATIVE = 4000  # mostly its share of the pool of candidates
_LEAST_FOR_DRAWING = 100 * 10**6


@dataclass(frozen=True)
class Drawing:
    kept: np.ndarray  # the positives that stay
    negatives: pl.DataFrame
    unmatched: np.ndarray  # the positives that lack a matching negative, whether they stay or not
    matched_in: tuple[str, ...]
    site: Site | None
    found: int  # the positives whose sequence the genome has
    given_up: int  # the negatives of --keep that no longer fit
    random: pl.DataFrame | None  # negatives of the same lengths from anywhere, to compare with

    @property
    def dropped(self) -> np.ndarray:
        return np.setdiff1d(self.unmatched, self.kept)


def check_memory(negatives: int, settings: Settings) -> None:
    if (needed := negatives * _BYTES_PER_NEGATIVE) > max(memory_budget(settings.memory_limit) / 2, _LEAST_FOR_DRAWING):
        raise RunError(
            f"Matching {negatives:,} negatives needs a --memory-limit of {2 * needed / 1e9 + 0.05:.1f}GB. Raise that, "
            "or take fewer positives or a lower --ratio."
        )


def draw_negatives(drafts: Drafts, allowed: Regions, request: Request, plan: Plan, keeps_split: bool) -> Drawing:
    workspace, positives, genome = drafts.workspace, drafts.positives, drafts.genome
    workspace.step.show("placing the positives")
    placement = Placement.of(workspace, positives, genome)
    profiles, knows_repeats = measure(positives, placement, genome)
    free = allowed - placement.covered
    site = site_of(positives, free, request.ratio) if "site" in request.match else None
    absent = {"repeats": not knows_repeats, "site": site is None}
    match = tuple(word for word in request.match if not absent.get(word))
    regions = territories(genome, free, positives, plan, keeps_split)

    def sampler_for(site: Site | None, match: tuple[str, ...]) -> Sampler:
        strata = Strata.of(positives, profiles, site, *regions, match)
        return Sampler(workspace.engine, genome, strata, positives.lengths, profiles, match, workspace.settings.seed)

    workspace.step.show("drawing negatives")
    sampler, kept = sampler_for(site, match), np.arange(len(positives))
    vetting = Vetting(drafts, sampler, placement.starts != NOWHERE)
    earlier = earlier_negatives(drafts, plan.keep) if plan.keep else NEGATIVE_COLUMNS.to_frame()
    staying = vetting.still_fit(earlier, free, request.ratio)
    sampler.reserve(staying)
    wanted = request.ratio - np.bincount(staying["owner"], minlength=len(positives))
    negatives = pl.concat([staying, vetting.draw(np.repeat(kept, wanted))], how="vertical_relaxed")
    owners = negatives["owner"].to_numpy()
    unmatched = np.unique(owners[~negatives["matched"].to_numpy()])
    lacking = owners[negatives["address"].to_numpy() < 0]
    if request.drop_unmatched:
        kept, negatives = np.setdiff1d(kept, unmatched), negatives.filter(~np.isin(owners, unmatched))
    if len(lacking) and not (request.drop_unmatched and len(kept)):
        raise sampler.too_few(lacking, len(owners))
    if not len(kept):
        raise SplitRefused(
            f"Nothing was written, since {genome.title} matches none of the positives in {', '.join(match)}. Name less "
            "with --match, or leave out --drop-unmatched to take the nearest windows."
        )
    if keeps_split:
        negatives = vetting.within_splits(kept, negatives, plan)
    drawing = Drawing(kept, negatives, unmatched, match, site, placement.found, len(earlier) - len(staying), None)
    if not plan.reaudit or items(workspace).count(known=True) > len(positives):  # then the old ones are compared with
        return drawing
    random = sampler_for(None, ("length",)).draw(np.repeat(kept, request.ratio))
    return replace(drawing, random=random.filter(pl.col("address") >= 0))
