"""The links that count: all but those that were judged harmless."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from seqleak.core.findings import HARMFUL, HARMLESS
from seqleak.core.kinds import KINDS, NEIGHBOUR, Kind
from seqleak.engine.tables import Table
from seqleak.engine.workspace import Workspace, table_by
from seqleak.harm.evidence import rounds_of_evidence, sampled_links, sampled_owners
from seqleak.harm.judgement import Judgement, judge
from seqleak.harm.strata import REPEAT, Stratifier, all_strata, strata_of
from seqleak.links.crossings import Crossing
from seqleak.links.spanning import Sieve
from seqleak.links.table import CRITERIA, best_links, link_candidates, links
from seqleak.links.ties import LOCUS

_FIRST = 1e12  # added to the preference of a link, to put it before those that matter less


@dataclass(frozen=True, eq=False)
class Ruling:
    """The judgement of some kinds on one task. It holds for any of its items, split in any way."""

    judged: Workspace
    kinds: tuple[Kind, ...] = KINDS
    strict: bool = False  # whether every link counts, unjudged

    def of(self, kind: Kind) -> Judgement:
        return Judgement(kind) if self.strict else judge(self.judged, kind, self.kinds)

    def counting_kinds(self, kinds: Collection[Kind]) -> list[Kind]:
        return [kind for kind in kinds if not self.of(kind).all_harmless]

    def sieves(self, kinds: Collection[Kind]) -> dict[Kind, Sieve]:
        """For the kinds of which only some links count."""
        return {kind: self._sieve(kind) for kind in self.counting_kinds(kinds) if self.of(kind).harmless}

    def _sieve(self, kind: Kind) -> Sieve:
        stratifier, harmless = Stratifier.of(self.judged, kind), self.of(kind).harmless
        words = stratifier.words if set(strata_of(kind, REPEAT)) <= set(harmless) else None
        return Sieve(partial(_counts, stratifier, harmless), words.surely_repeats if words else None)

    def default_grouping(self) -> str:
        """What --group-by auto means: loci stay together, unless neighbours are harmless."""
        placed = self.judged.task.has_coords and not self.judged.settings.by_sequence_alone
        return LOCUS.name if placed and not self.of(NEIGHBOUR).all_harmless else "cluster"

    def links(self, workspace: Workspace, across: Crossing, kind: Kind) -> Table:
        """Each owner's best link, with its `judgement` and whether it `counts`. A harmless one hides no other."""
        engine, strata = workspace.engine, self.of(kind).strata
        judgements = {stratum: strata.get(stratum) for stratum in all_strata(kind)}
        if len(set(judgements.values())) == 1 or not link_candidates(workspace, across, kind):
            found = links(workspace, across, kind)
            judgement = pl.lit(judgements[0], pl.String)
            return engine.select(found, *found.columns, judgement=judgement, counts=judgement.ne_missing(HARMLESS))
        judged = partial(_with_judgement, Stratifier.of(workspace, kind, self.judged), judgements)
        return best_links(workspace, across, kind, engine.transform(judged, link_candidates(workspace, across, kind)))

    def counting_links(self, workspace: Workspace, across: Crossing, kind: Kind) -> Table:
        if not self.of(kind).harmless:
            return links(workspace, across, kind)
        return counting_only(workspace, self.links(workspace, across, kind))

    def left_alone(self, with_neighbours: bool) -> dict[str, Any] | None:
        """How many items have only harmless links, of those that were `examined`: the held-out ones, or a sample."""
        kinds = [*self.kinds, *[NEIGHBOUR] * (with_neighbours and self.of(NEIGHBOUR).all_harmless)]
        if not (harmless := [kind.name for kind in kinds if self.of(kind).harmless]):
            return None
        crossings = rounds_of_evidence(self.judged)[0]
        found = pl.concat(
            sampled_links(self.judged, across, kind).select("item", counts=self.of(kind).counts)
            for across, kind in product(crossings, kinds)
        )
        return {
            "items": found.filter(~pl.col("counts").any().over("item"))["item"].n_unique(),
            "examined": sum(len(sampled_owners(self.judged, across)) for across in crossings),
            "kinds": harmless,
        }


def counting_only(workspace: Workspace, judged: Table) -> Table:
    return workspace.engine.select(judged, *judged.columns, where=pl.col("counts"))


def _counts(stratifier: Stratifier, harmless: list[int], matches: pl.DataFrame) -> np.ndarray:
    return ~np.isin(stratifier(matches), harmless)


def _with_judgement(stratifier: Stratifier, judgements: dict[int, str | None], rows: pl.DataFrame) -> pl.DataFrame:
    judgement = pl.Series("judgement", stratifier(rows)).replace_strict(judgements, return_dtype=pl.String)
    counts, harmful = judgement.ne_missing(HARMLESS), judgement.eq_missing(HARMFUL)
    preference = pl.col("preference") + _FIRST * (counts.cast(pl.Float64) + harmful.cast(pl.Float64))
    return rows.with_columns(judgement.cast(pl.String), counts=counts, preference=preference)


@table_by(*CRITERIA)
def judged_links(workspace: Workspace, across: Crossing, kind: Kind) -> Table:
    """`Ruling.links` for an audit."""
    return Ruling(workspace).links(workspace, across, kind)
