"""Why items belong together: the audit's links, and the values that the user wants kept together."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
import polars as pl

from seqleak.cleaning.plan import Plan
from seqleak.cleaning.strata import DROPPED
from seqleak.engine.components import components
from seqleak.engine.workspace import Workspace
from seqleak.inputs import Task
from seqleak.items.table import items
from seqleak.links.copies import reference_copies
from seqleak.links.crossings import links_between, spanning_links
from seqleak.links.loci import CHROMOSOME, loci, neighbours

# Each kind of link that the audit finds, strongest first, and the word of --links that asks for it.
_ASKED_BY = {
    "exact": "exact",
    "near": "near",
    "coords": "coords",
    "window": "overlap",
    "contained": "overlap",
    "homology": "homology",
    "twin": "twins",
}
KINDS = (*_ASKED_BY, "locus", "chromosome", "group")
UNCUTTABLE = ("exact", "chromosome", "group")  # all of such a family is linked, so a cut would lose one side
_COLUMNS = pl.Schema({"item": pl.Int32(), "partner": pl.Int32(), "kind": pl.Enum(KINDS)})
Between = Callable[..., pl.DataFrame]  # like Relations.between


@dataclass(frozen=True)
class _Remainder:
    """A task without the items that were dropped."""

    task: Task
    kept: np.ndarray
    task_type: str

    def __getattr__(self, name: str) -> Any:
        return getattr(self.task, name)

    def batches(self) -> Iterator[pl.DataFrame]:
        start = 0
        for batch in self.task.batches():
            if (chosen := self.kept[start : (start := start + len(batch))]).any():
                yield batch.filter(chosen)


class Relations:
    """Its frames of links have the columns item, partner and kind."""

    def __init__(self, workspace: Workspace, plan: Plan) -> None:
        self.workspace, self.plan = workspace, plan
        self.items = items(workspace)
        self.order = self.items.by_key
        self.kinds = tuple(kind for kind, word in _ASKED_BY.items() if word in plan.links)

    @cached_property
    def ties(self) -> dict[str, pl.Series]:
        """Per kind, a value for each item. Items with one value belong together; null ties nothing."""
        frame, ties = self.items.frame, {}
        if self.plan.group_by == "locus":
            found = loci(self.workspace, self.plan.locus_gap)
            ties["locus"] = pl.Series(dtype=pl.Int32).clear(len(frame)).scatter(found["item"], found["locus"])
        if self.plan.group_by == "chromosome":
            ties["chromosome"] = frame.select(CHROMOSOME).to_series()
        if self.workspace.task.group_column:
            ties["group"] = frame["group"].replace("", None)
        return ties

    @cached_property
    def spanning(self) -> pl.DataFrame:
        """Enough links to connect every group."""
        everything = np.ones(len(self.items), bool)
        frames = [spanning_links(self.workspace, self.kinds)]
        frames += [self._tied(kind, everything, everything) for kind in self.ties if kind != "locus"]
        if "locus" in self.ties:  # a chain rather than a star, which shows where a locus can be cut
            chain = loci(self.workspace, self.plan.locus_gap).drop_nulls()
            frames.append(chain.select("item", partner="previous", kind=pl.lit("locus")))
        return _stack(frames)

    def between(self, later: np.ndarray, earlier: np.ndarray, per: str = "later", cut: bool = False) -> pl.DataFrame:
        """The links of later items to earlier ones: some for each item of the side `per` that has any.

        Where groups are being `cut`, a locus only ties the items that are close to each other themselves.
        """
        if not later.any() or not earlier.any():
            return _stack([])
        frames = [links_between(self.workspace, self.kinds, later, earlier, per=per)]
        for kind in self.ties:
            if kind == "locus" and cut:
                close = neighbours(self.workspace, self.plan.locus_gap, later, earlier)
                frames.append(close.with_columns(kind=pl.lit(kind)))
            elif per == "later":
                frames.append(self._tied(kind, later, earlier))
            else:
                frames.append(self._tied(kind, earlier, later).rename({"item": "partner", "partner": "item"}))
        return _stack(frames)

    @contextmanager
    def among(self, kept: np.ndarray) -> Iterator[Between]:
        """Yield `between` as an audit of only these items would answer it.

        What counts as an adapter, a telling twin or a significant hit depends on all the items that are there.
        """
        if kept.all() or not kept.any():
            yield self.between
            return
        whole, kind, numbers = self.workspace, self.items.labels.kind, np.flatnonzero(kept).astype(np.int32)
        task = cast(Task, _Remainder(whole.task, kept, "auto" if kind == "none" else kind))
        with Workspace(task, whole.settings, whole.thresholds, None, whole.progress, whole.searches) as workspace:
            remaining = Relations(workspace, self.plan)

            def between(later: np.ndarray, earlier: np.ndarray, **how: Any) -> pl.DataFrame:
                links = remaining.between(later[kept], earlier[kept], **how)
                return links.with_columns(**{end: numbers[links[end].to_numpy()] for end in ("item", "partner")})

            yield between

    def _tied(self, kind: str, these: np.ndarray, those: np.ndarray) -> pl.DataFrame:
        """Each of these items, with one of those that has its value."""
        values = pl.DataFrame({"item": self.order, "value": self.ties[kind].gather(self.order)})
        firsts = values.filter(those[self.order]).unique("value", keep="first").rename({"item": "partner"})
        tied = values.filter(these[self.order]).join(firsts, "value")
        return tied.filter(pl.col("item") != pl.col("partner")).with_columns(kind=pl.lit(kind))

    def groups(self, links: pl.DataFrame, kept: np.ndarray | None = None) -> np.ndarray:
        """The number of each item's group. Items that are not kept are in none, and connect nothing."""
        item, partner = links["item"].to_numpy(), links["partner"].to_numpy()
        if kept is None:
            return self.renumber(components(len(self.items), item, partner))
        holding = kept[item] & kept[partner]
        return self.renumber(np.where(kept, components(len(kept), item[holding], partner[holding]), DROPPED))

    def renumber(self, group: np.ndarray) -> np.ndarray:
        """The same groups, numbered from 0 in a way that does not depend on row order. DROPPED stays."""
        distinct = pl.Series(group[self.order]).unique(maintain_order=True).to_numpy()
        distinct = distinct[distinct != DROPPED]
        numbers = np.full(group.max() + 2, DROPPED, np.int32)  # the last entry answers for DROPPED
        numbers[distinct] = np.arange(len(distinct))
        return numbers[group]

    @cached_property
    def copies_of_references(self) -> tuple[np.ndarray, np.ndarray]:
        """Per item: whether any --reference has a copy of it in its training data, and in its test set."""
        in_fit, in_test = np.zeros((2, len(self.items)), bool)
        if self.workspace.references and ("reference" in self.plan.links or self.plan.drop_reference):
            for copies in reference_copies(self.workspace).values():
                in_fit |= copies.in_its_fit
                in_test |= copies.in_its_test
        return in_fit & ("reference" in self.plan.links), in_test & self.plan.drop_reference


def _stack(frames: list[pl.DataFrame]) -> pl.DataFrame:
    typed = [frame.select(_COLUMNS.names()).cast({"kind": pl.String}).cast(_COLUMNS) for frame in frames]
    return pl.concat([_COLUMNS.to_frame(), *typed])
