"""A table with one answer for each combination of up to four sites."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from seqleak.items.regions import Region
from seqleak.rules import plots
from seqleak.rules.fits import NO_FOLD, Answers, Fit, class_table, cut_scores, outside
from seqleak.rules.problems import Problem
from seqleak.rules.sites import Site, SiteMatrix, class_groups
from seqleak.stats.ratios import ratio_or_zero
from seqleak.stats.scores import Margins

MAX_SITES = 4
_CELLS = 2**MAX_SITES  # a table cannot name more classes than this, so only as many take part in choosing its sites
_SHORTLIST = 256


@dataclass(frozen=True)
class MotifTable:
    problem: Problem
    sites: list[Site]
    answers: Answers  # per cell; the first site is the highest bit of a cell's number

    def answer(self, numbers: np.ndarray) -> Answers:
        cells = np.zeros(len(numbers), np.uint8)
        for site in self.sites:
            cells = 2 * cells + site.carried_by(self.problem.workspace, numbers)
        return self.answers.of(cells)

    def describe(self) -> str:
        if not self.sites:
            return "A table of sites, none of which helps on train,"
        *first, last = (site.describe(self.problem.workspace) for site in self.sites)
        return f"Looking only for {', '.join(first)}{' and ' if first else ''}{last}"

    def evidence(self, fit: Fit) -> dict[str, Any]:
        workspace = self.problem.workspace
        held = {site.describe(workspace): site.carried_by(workspace, self.problem.test) for site in self.sites}
        plot = {"plot": plots.bars(self.problem, "site", held)} if held else {}
        return {"features": [site.evidence(workspace) for site in self.sites], **plot}


def fit_motifs(problem: Problem, regions: list[Region]) -> list[Fit]:
    matrix = SiteMatrix(problem, regions)
    sample = matrix.problem
    classes, groups = class_groups(sample, _CELLS)
    choosing, weights = groups < len(classes), sample.weights[classes]
    total = matrix.counts(choosing, groups, len(classes))

    def learn(fold: int) -> MotifTable:
        used = outside(sample, fold)
        counts = total if fold == NO_FOLD else total - matrix.counts(choosing & ~used, groups, len(classes))
        voters = np.flatnonzero(used & choosing)
        shortlist = _shortlist(counts, np.bincount(groups[voters], minlength=len(classes)), weights)
        held = matrix.held(shortlist)
        chosen = _choose(held.take(voters, axis=1), groups[voters], weights, sample.binary)
        cells = 2 ** np.arange(len(chosen))[::-1] @ held[chosen]
        table = class_table(sample, cells[used], sample.truth[used], 2 ** len(chosen))
        return MotifTable(sample, [matrix.site(site) for site in shortlist[chosen]], _fill(table, sample))

    return [Fit("motif_table", sample, learn)]


def _shortlist(counts: np.ndarray, sizes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The sites whose frequency differs most between the classes, best first; for two classes, by their AUROC."""
    overall = np.einsum("g,gs", weights, counts) / max((sizes * weights).sum(), 1)
    spread = np.einsum("g,gs", weights, np.abs(counts - sizes[:, None] * overall))
    keep = min(_SHORTLIST, len(spread))
    best = np.flatnonzero(spread >= np.partition(spread, -keep)[-keep])
    return best[np.argsort(-spread[best], kind="stable")[:keep]]


def _choose(held: np.ndarray, groups: np.ndarray, weights: np.ndarray, binary: bool) -> list[int]:
    """Add the site that improves the table most on the training items, until none does."""
    size, quality = len(weights), _table_auroc if binary else _table_mcc
    candidates = held.astype(np.float32)
    chosen: list[int] = []
    cells, reached = np.zeros(len(groups), np.intp), 0.0
    while len(chosen) < MAX_SITES:
        members = np.zeros((len(groups), size << len(chosen)), np.float32)
        members[np.arange(len(groups)), cells * size + groups] = 1
        inside = (candidates @ members).reshape(len(held), -1, size)
        gains = quality(np.concatenate([members.sum(0).reshape(-1, size) - inside, inside], axis=1) * weights)
        if gains.max() <= reached + 1e-12:
            break
        chosen.append(int(gains.argmax()))
        cells, reached = 2 * cells + held[chosen[-1]], gains.max()
    return chosen


def _table_auroc(tables: np.ndarray) -> np.ndarray:
    """2 AUROC - 1 of tables (by cells, by two classes) whose cells are ranked by their share of class 1."""
    negatives, positives = tables[..., 0], tables[..., 1]
    pairs = positives[:, :, None] * negatives[:, None, :]
    return ratio_or_zero(np.abs(pairs - pairs.swapaxes(1, 2)).sum((1, 2)) / 2, pairs.sum((1, 2)))


def _table_mcc(tables: np.ndarray) -> np.ndarray:
    """MCC of tables (by cells, by classes) that answer each cell's majority class."""
    called = tables.argmax(2)[..., None] == np.arange(tables.shape[2])
    return Margins(tables.sum(1), (tables.sum(2, keepdims=True) * called).sum(1), (tables * called).sum(1)).mcc()


def _fill(table: np.ndarray, problem: Problem) -> Answers:
    """Each cell's majority class; for two classes, the cut through the ranked cells with the best MCC."""
    totals = table.sum(0)
    if not problem.binary:
        return Answers(np.where(table.any(1), table.argmax(1), totals.argmax()).astype(np.int32))
    rates = (table[:, 1] + ratio_or_zero(totals[1], totals.sum())) / (table.sum(1) + 1)
    order = np.argsort(rates, kind="stable")
    predicted = np.full(len(table), totals.argmax(), np.int32)
    if (scores := cut_scores(table[order])).any():
        predicted[order] = np.arange(len(table)) > scores.argmax()
    return Answers(predicted, rates)
