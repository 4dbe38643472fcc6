"""Rules that remember the training labels of a category: a chromosome, a library, or one sequence of a pair."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from seqleak.engine.tables import Frame, Table
from seqleak.engine.workspace import Workspace
from seqleak.items.sample import rule_sample
from seqleak.items.table import items
from seqleak.links.folds import folds
from seqleak.rules import plots, screens
from seqleak.rules.fits import NO_FOLD, Answers, Fit
from seqleak.rules.problems import Problem

_PLOTTED = 12


@dataclass(frozen=True)
class Categories:
    """The categories that the sampled test items have, and all the fitted items that teach something about them."""

    values: pl.Series  # in order
    members: np.ndarray  # sampled items by elements: the index of the value, or -1 for none
    fitted: Table  # (category, fold, code, label, scaled_value)
    scale: float  # of those values
    noun: str  # what the plot shows
    rule: str  # in words, as the subject of a sentence
    name: Callable[[Any], str] | None = None  # of a value, where people can tell them apart

    @classmethod
    def of(
        cls, workspace: Workspace, table: Table, noun: str, rule: str, name: Callable[[Any], str] | None = None
    ) -> "Categories":
        """`table` has a `category`, or null, per item or per element of an item."""
        engine, sample, task_items = workspace.engine, rule_sample(workspace), items(workspace)
        width = len(table) // len(task_items)
        sampled = table.take((sample.numbers[:, None] * width + np.arange(width)).ravel())["category"]
        values = sampled.filter(sample.test.repeat(width)).drop_nulls().unique().sort()
        members = sampled.replace_strict(values, range(len(values)), default=-1, return_dtype=pl.Int32).fill_null(-1)
        regression = "value" in task_items.table
        described = task_items.table.select("split", "known", "code", "label", value="value" if regression else "code")
        if task_items.within_test:
            described = described.beside(folds(workspace).table)
        largest = max(
            engine.summarise(lambda rows: np.nanmax(np.abs(rows.to_numpy()), initial=0), described.select("value"))
        )
        scale = 2.0 ** min(61 - math.frexp(largest)[1], 1000)

        def fitted(rows: slice) -> Frame:
            frame = described.read(rows)[np.arange(rows.stop - rows.start).repeat(width)]
            frame = frame.hstack(table.read(slice(rows.start * width, rows.stop * width)))
            frame = frame.filter("known", pl.col("category").is_not_null(), split=task_items.fitted_split)
            fold = pl.col("fold") if "fold" in frame else pl.lit(0)
            return frame.select(
                "category", "code", "label", fold=fold, scaled_value=(pl.col("value") * scale).cast(int)
            )

        return cls(
            values,
            members.to_numpy().reshape(-1, width),
            engine.tabulate(fitted, described.slices()),
            scale,
            noun,
            rule,
            name,
        )


@dataclass(frozen=True)
class Memory:
    problem: Problem
    categories: Categories
    by_majority: bool
    # Per category, with a last entry for an item that has none.
    usual: np.ndarray  # its majority class, or its mean
    strength: np.ndarray  # several classes: the share of that class; else how far its mean lies above the overall one

    def answer(self, numbers: np.ndarray) -> Answers:
        members = self.categories.members[numbers]
        strengths = self.strength[members]
        strongest = np.take_along_axis(members, np.abs(strengths).argmax(1)[:, None], 1)[:, 0]
        if self.problem.regression:
            return Answers(self.usual[-1] + strengths.sum(1))
        if not self.problem.binary:
            return Answers(self.usual[strongest])
        score = strengths.sum(1)
        if self.by_majority:
            return Answers(self.usual[strongest], score)
        return Answers(np.where(score == 0, self.usual[-1], score > 0).astype(np.int32), score)

    def describe(self) -> str:
        return self.categories.rule

    def evidence(self, fit: Fit) -> dict[str, Any]:
        problem, name = self.problem, self.categories.name
        if name is None:
            shown = fit.test.predicted if problem.regression else fit.test.score
            if shown is None:
                return {}
            return {"plot": plots.histogram(problem, self.categories.noun, shown)}
        members = self.categories.members[problem.test, 0]
        sizes = np.bincount(members[members >= 0])
        largest = np.argsort(-sizes, kind="stable")[: min(_PLOTTED, np.count_nonzero(sizes))]
        flags = {name(self.categories.values[int(number)]): members == number for number in largest}
        return {"plot": plots.bars(problem, self.categories.noun, flags)} if flags else {}


def screen_categories(workspace: Workspace, train: np.ndarray, categories: Categories) -> np.ndarray:
    from scipy.sparse import csr_array

    numbers = train[: screens.ITEMS]
    members = categories.members[numbers]
    rows, elements = np.nonzero(members >= 0)
    seen, columns = np.unique(members[rows, elements], return_inverse=True)
    table = csr_array((np.ones(len(rows)), (rows, columns)), (len(numbers), len(seen) + 1))
    return screens.by_all_features(workspace, numbers, table)


def fit_categories(problem: Problem, name: str, categories: Categories, by_majority: bool) -> list[Fit]:
    """With two classes a category answers its majority class, or else the class that it has more of than train has."""
    size = len(categories.values) + 1
    wanted = {"category": categories.values, "number": np.arange(size - 1)}
    counts = problem.workspace.engine.fetch(
        "category_labels", {"label": problem.label}, members=categories.fitted, wanted=wanted
    )
    # Taken over all folds: the mean of the other folds would run against the labels of the one left out.
    mean = float(problem.truth.mean() if problem.regression else problem.class_sizes[1] / problem.class_sizes.sum())
    default = mean if problem.regression else problem.class_sizes.argmax()

    def learn(fold: int) -> Memory:
        used = counts if fold == NO_FOLD else counts.filter(pl.col("fold") != fold)
        totals = np.bincount(used["category"], used["items"], size)
        usual = np.full(size, default, float if problem.regression else np.int32)
        if problem.regression or problem.binary:
            amounts = used["total"] / categories.scale if problem.regression else used["class"] * used["items"]
            sums = np.bincount(used["category"], amounts, size)
            strength = (sums - mean * totals) / (totals + 1)
            if problem.binary:
                usual = np.where(2 * sums == totals, usual, 2 * sums > totals).astype(np.int32)
        else:
            cells = used.group_by("category", "class").agg(pl.sum("items"))
            cells = cells.with_columns(overall=problem.class_sizes[cells["class"].to_numpy()])
            winners = cells.sort("items", "overall", "class", descending=[True, True, False]).unique(
                "category", keep="first"
            )
            usual[winners["category"].to_numpy()] = winners["class"].to_numpy()
            strength = np.bincount(winners["category"], winners["items"], size) / (totals + 1)
        return Memory(problem, categories, by_majority, usual, strength)

    return [Fit(name, problem, learn)]
