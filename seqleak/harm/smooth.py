"""The smooth model: a linear one on composition, which never sees the family of an item that it predicts."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from seqleak.core.settings import TRAIN
from seqleak.dna.hashing import mix
from seqleak.engine.components import lowest_connected
from seqleak.engine.selection import Selection
from seqleak.engine.workspace import Workspace, table
from seqleak.harm.features import Features
from seqleak.harm.targets import Targets
from seqleak.items.sequences import distinct_sequences
from seqleak.items.table import items
from seqleak.search.candidates import Search
from seqleak.search.homologs import homolog_candidates
from seqleak.search.matches import kmer_candidates
from seqleak.stats.ratios import ratio_or_zero
from seqleak.stats.residuals import ResidualPairs
from seqleak.stats.ridge import Calibration, Ridge

FOLDS = 5
FEWEST_ITEMS, MOST_ITEMS, MOST_BASES = 1000, 10_000, 4_000_000  # of the sample that it is fitted on
FAMILY_PARTNERS, FAMILY_SEEDS, FAMILY_COVER = 3, 3, 0.3  # seeds over that share of a sequence are taken for a homolog
OUTLIER = 3  # standard deviations, at which the residual of a measurement is cut off


@dataclass(frozen=True, eq=False)
class SmoothModel:
    """Its arrays have a row per item, and the columns of its `targets`."""

    features: Features
    targets: Targets
    ridge: Ridge
    calibration: Calibration
    mean: np.ndarray  # per column
    residual_variance: np.ndarray
    fitted: np.ndarray  # item numbers, ascending
    fitted_fold: np.ndarray
    fitted_scores: np.ndarray

    def truth(self, numbers: np.ndarray) -> np.ndarray:
        return self.targets(self.features.items.table.select("label").take(numbers).to_series())

    def predict(self, numbers: np.ndarray, relatives: np.ndarray | None = None) -> np.ndarray:
        """Chances, or expected measurements. An item outside the sample counts as one of its relative's family."""
        position, is_fitted = self._find(numbers)
        scores = self.fitted_scores[position]
        if not is_fitted.all():
            fold = self._fold((numbers if relatives is None else relatives)[~is_fitted])
            distinct, back = np.unique(numbers[~is_fitted].astype(np.int64) * FOLDS + fold, return_inverse=True)
            scores[~is_fitted] = self.ridge.scores(self.features(distinct // FOLDS), distinct % FOLDS)[back]
        expected = self.calibration(scores)
        return ratio_or_zero(expected, expected.sum(1, keepdims=True)) if self.has_classes else expected

    def answers(self, expected: np.ndarray) -> np.ndarray:
        """One column of class numbers or of measurements, or a 0 or 1 per label. Rare classes need a lower chance."""
        if self.has_classes:
            return (expected / np.sqrt(self.mean)).argmax(1)[:, None]
        if self.targets.kind == "multilabel":
            return (expected * np.sqrt(1 - self.mean) > (1 - expected) * np.sqrt(self.mean)).astype(int)
        return expected

    def residual_pairs(self, numbers: np.ndarray, partners: np.ndarray) -> ResidualPairs:
        sides = (numbers, partners)
        return self.pairs_of([*map(self.truth, sides)], [self.predict(side, partners) for side in sides], partners)

    def pairs_of(self, truth: list[np.ndarray], expected: list[np.ndarray], partners: np.ndarray) -> ResidualPairs:
        """Each list has the items' array and then the partners'."""
        residuals, variances = [*map(self.residuals, truth, expected)], [*map(self._variance, expected)]
        both = variances[0] * variances[1]
        # The columns of classes add up to 1, so they vary together.
        dependence = len(self.mean) / max(len(self.mean) - 1, 1) if self.has_classes else 1
        product = (residuals[0] * residuals[1]).sum(1)
        return ResidualPairs(product, np.sqrt(both).sum(1), dependence * both.sum(1), partners)

    def residuals(self, truth: np.ndarray, expected: np.ndarray) -> np.ndarray:
        limit = 1 if self.calibration.logistic else OUTLIER * np.sqrt(self.residual_variance)
        return (truth - expected).clip(-limit, limit)

    @property
    def has_classes(self) -> bool:
        return self.targets.kind == "classification"

    @cached_property
    def explained(self) -> float:
        """The correlation of its predictions with the labels that it has not seen."""
        flat = self.truth(self.fitted).var(0).sum()
        return float(np.sqrt(max(1 - self.residual_variance.sum() / flat, 0))) if flat else 1.0

    def _variance(self, expected: np.ndarray) -> np.ndarray:
        if not self.calibration.logistic:
            return np.broadcast_to(self.residual_variance, expected.shape)
        cautious = 0.9 * expected + 0.1 * self.mean
        return cautious * (1 - cautious)

    def _find(self, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        position = np.searchsorted(self.fitted[:-1], numbers)
        return position, self.fitted[position] == numbers

    def _fold(self, numbers: np.ndarray) -> np.ndarray:
        position, is_fitted = self._find(numbers)
        return np.where(
            is_fitted, self.fitted_fold[position], _fold_of(self.features.items.table.column("key", numbers))
        )


def _fold_of(keys: np.ndarray) -> np.ndarray:
    return (mix(keys, salt=14) % np.uint64(FOLDS)).astype(int)


def drawn(start: float, stop: float) -> pl.Expr:
    """Of items: a random slice of them between two shares, which follows from their content."""
    return ((pl.col("key") % 2**32) / 2**32).is_between(start, stop, closed="left")


def training_items(workspace: Workspace) -> pl.Expr:
    """The labelled items of train, or where it has none, of any split."""
    known = pl.col("known")
    return known & (pl.col("split") == TRAIN) if items(workspace).count(split=TRAIN, known=True) else known


@table
def smooth_model(workspace: Workspace) -> SmoothModel | None:
    """None for a task without labels. A family weighs as much as one item, and is left out whole in its fold."""
    task_items = items(workspace)
    if not task_items.count(known=True):
        return None
    sample = _sample(workspace)
    numbers, targets = sample["item"].to_numpy(), Targets.of(task_items.labels, sample["label"])
    family = _families(workspace, numbers) if task_items.width else np.arange(len(numbers))
    truth, weights = targets(sample["label"]), 1 / np.bincount(family)[family]
    fold = _fold_of(sample["key"].to_numpy()[family])
    features = Features.for_targets(task_items, numbers, truth, weights)
    described = features(numbers)
    ridge = Ridge.fit(described, truth, weights, fold, FOLDS, features.emphasis(described.shape[1]))
    scores = ridge.scores(described, fold)
    calibration = Calibration.fit(scores, truth, weights, logistic=targets.kind != "regression")
    mean = (truth.sum(0) + 0.5) / (len(truth) + 1) if calibration.logistic else truth.mean(0)
    left, order = ((truth - calibration(scores)) ** 2).mean(0), np.argsort(numbers)
    return SmoothModel(features, targets, ridge, calibration, mean, left, numbers[order], fold[order], scores[order])


def _sample(workspace: Workspace) -> pl.DataFrame:
    """Distinct training items, in an order that does not depend on the input's."""
    engine, task_items, training = workspace.engine, items(workspace), training_items(workspace)
    bases = engine.totals(task_items.elements, bases=pl.col("length"))["bases"] if task_items.width else 0
    wanted = np.clip(MOST_BASES * len(task_items) / max(bases, 1), FEWEST_ITEMS, MOST_ITEMS)
    described, share = (
        task_items.table.select("item", "rank", "key", "label", "split", "known"),
        wanted / task_items.count(training),
    )

    def distinct(rows: pl.DataFrame) -> pl.DataFrame:
        return rows.sort("rank").unique("key", keep="first", maintain_order=True)

    def taken(condition: pl.Expr) -> pl.DataFrame:
        return distinct(pl.concat(engine.summarise(lambda rows: distinct(rows.filter(condition)), described)))

    sample = taken(training & drawn(0, share))
    return sample if len(sample) else taken(training)  # all are copies of a few


def _families(workspace: Workspace, numbers: np.ndarray) -> np.ndarray:
    """Per item, the first of the items that seeds tie it to. Of a pair, only the sequence that repeats least counts."""
    engine, distinct, slots = workspace.engine, distinct_sequences(workspace), items(workspace).slots(numbers)
    per_element = distinct.slots.select("sequence").take(slots.ravel()).to_series().fill_null(-1).to_numpy()
    sequences = max(per_element.reshape(slots.shape).T, key=lambda column: len(np.unique(column)))
    present, first, own = np.unique(sequences, return_index=True, return_inverse=True)
    listed = engine.write({"sequence": present[present >= 0]})
    sampled = Selection.named_by(engine, listed, "sequence", len(distinct))
    pairs = _likely_relatives(workspace, Search(sampled, sampled, most_partners=FAMILY_PARTNERS)) if listed else None
    one, other = np.arange(len(numbers)), first[own]
    if pairs is not None:
        ends = [first[np.searchsorted(present, pairs[side])] for side in ("query", "target")]
        one, other = np.append(one, ends[0]), np.append(other, ends[1])
    return lowest_connected(len(numbers), one, other)


def _likely_relatives(workspace: Workspace, search: Search) -> pl.DataFrame | None:
    """(query, target) by seeds alone. To align them would cost more than the whole model."""
    if workspace.settings.aligner != "builtin":
        return pl.concat(
            kmer_candidates(workspace, replace(search, min_cover=FAMILY_COVER / 2), FAMILY_PARTNERS).frames()
        )
    if not (
        candidates := homolog_candidates(workspace, replace(search, upward_only=True), FAMILY_PARTNERS, either_way=True)
    ):
        return None
    pairs, sequences = pl.concat(candidates.frames()), distinct_sequences(workspace).table
    shorter = np.minimum(*(sequences.column("core_length", pairs[side]) for side in ("query", "target")))
    return pairs.filter(pl.col("votes") >= FAMILY_SEEDS, pl.col("spread") >= FAMILY_COVER * pl.Series(shorter))
