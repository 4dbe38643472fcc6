"""What the links of held-out items are worth: the score that their partners' labels add to the smooth model's.

Two regressions are cross-validated on the held-out items. One sees the smooth model's prediction. The other also sees
whether the item has a link that counts, of which kind, and the partner's label and prediction.
"""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from seqleak.core.kinds import KINDS, Kind
from seqleak.dna.hashing import mix
from seqleak.engine.workspace import Workspace, table_by
from seqleak.harm.evidence import labels_vary, sampled_links, sampled_owners
from seqleak.harm.judgement import SUSPECT, judge
from seqleak.harm.smooth import FOLDS, SmoothModel, smooth_model
from seqleak.items.table import items
from seqleak.links.crossings import Crossing
from seqleak.links.table import CRITERIA
from seqleak.stats.expected import expected_scorer
from seqleak.stats.intervals import Interval, Z
from seqleak.stats.residuals import ResidualPairs

MOST_DRAWS = 100  # they only have to give a standard error
SHRINKAGE = 3  # items without information that each regression is given


@dataclass(frozen=True, eq=False)
class Worth:
    """Its arrays have a row for each labelled item of a sample of the held-out ones."""

    model: SmoothModel
    truth: np.ndarray
    smooth: np.ndarray
    partner_terms: np.ndarray  # the residual and the prediction of the partner by its strongest link that counts
    strength: np.ndarray  # that link's position in KINDS
    fold: np.ndarray
    linked: dict[Kind, np.ndarray]  # whether the item has a link of the kind that counts
    pairs: ResidualPairs  # of each item and that partner
    overlooked: float  # the most that the harmless links may be worth
    _values: dict[tuple[str, Kind | None], float] = field(default_factory=dict, init=False)  # each check asks anew

    def having(self, kind: Kind | None) -> np.ndarray:
        """Whether each item has a link that counts, of a kind or of any."""
        return np.any([has for own, has in self.linked.items() if kind in (None, own)] or [self.fold < 0], axis=0)

    def is_opposed(self, kind: Kind | None = None) -> bool:
        """Whether the partners tend to have the opposite label."""
        return self.pairs.correlation(self.having(kind)).z <= -SUSPECT

    def is_suspect(self, kind: Kind | None = None) -> bool:
        """Whether the partners seem to tell the label, either way."""
        return abs(self.pairs.correlation(self.having(kind)).z) >= SUSPECT

    def scores(self, metric: str, kind: Kind | None = None, weights: np.ndarray | None = None) -> np.ndarray:
        """Without and with the links, for each row of weights. With a kind, only the items that have one use theirs."""
        groups = np.where(self.having(kind), self.strength, -1)
        scorers = (
            expected_scorer(metric, self.truth, self._refitted(by), self.model.mean, self.model.has_classes)
            for by in (np.full_like(groups, -1), groups)
        )
        weights = np.ones((1, len(groups))) if weights is None else weights
        return np.nan_to_num([score(weights) for score in scorers]).clip(min=0)  # a guess would get 0

    def value(self, metric: str | None = None, kind: Kind | None = None) -> float:
        """By default in MCC, or Pearson's r."""
        metric = metric or ("pearson" if self.model.targets.kind == "regression" else "mcc")
        if (metric, kind) not in self._values:
            without, informed = self.scores(metric, kind)[:, 0]
            self._values[metric, kind] = round(float(informed - without), 6)
        return self._values[metric, kind]

    def interval(self, metric: str, draws: int, seed: int) -> Interval | None:
        """By a paired bootstrap. Its upper end allows for the links that were judged harmless."""
        if draws < 2:
            return None
        weights = np.random.default_rng(seed).poisson(1, (min(draws, MOST_DRAWS), len(self.truth))).astype(float)
        value, gains = self.value(metric), np.diff(self.scores(metric, weights=weights), axis=0)
        reach = Z * float(gains.std(ddof=1))
        to_perfect = 1 - float(self.scores(metric)[0, 0])
        return round(value - reach, 6), round(min(value + float(np.hypot(reach, self.overlooked)), to_perfect), 6)

    def _refitted(self, groups: np.ndarray) -> np.ndarray:
        """The prediction after a regression within each group. Group -1 has no partners."""
        own_term, refitted = (self.smooth - self.model.mean)[..., None], self.smooth.copy()
        damping = SHRINKAGE * max(self.model.residual_variance.sum(), 1e-12)
        for group in np.unique(groups):
            rows = groups == group
            terms = own_term[rows] if group < 0 else np.concatenate([own_term[rows], self.partner_terms[rows]], axis=-1)
            refitted[rows] += _cross_validated(terms, (self.truth - self.smooth)[rows], self.fold[rows], damping)
        return refitted


def _cross_validated(terms: np.ndarray, residuals: np.ndarray, fold: np.ndarray, damping: float) -> np.ndarray:
    """All columns share the slopes. Their intercepts come from all folds, or each would run against its own fold."""
    weight = len(fold) + SHRINKAGE
    centred, predicted = terms - terms.sum(0) / weight, np.tile(residuals.sum(0) / weight, (len(fold), 1))
    left, count = residuals - predicted, terms.shape[-1]
    for number in np.unique(fold):
        x, y = centred[fold != number].reshape(-1, count), left[fold != number].ravel()
        predicted[fold == number] += centred[fold == number] @ np.linalg.solve(
            x.T @ x + damping * np.eye(count), x.T @ y
        )
    return predicted


@table_by(*CRITERIA)
def worth(workspace: Workspace, across: Crossing, kinds: tuple[Kind, ...] = KINDS) -> Worth | None:
    """None unless the held-out items differ in their labels, and some of the others have one."""
    labelled_others = (across.others & items(workspace).where(pl.col("known"))).count(workspace.engine)
    if not (labelled_others and labels_vary(workspace, across)) or not (model := smooth_model(workspace)):
        return None
    owners = sampled_owners(workspace, across).filter("known").select("item")
    counting = {
        kind: sampled_links(workspace, across, kind).filter("labelled", judge(workspace, kind).counts) for kind in kinds
    }
    strongest = pl.concat(links.with_columns(strength=KINDS.index(kind)) for kind, links in counting.items())
    rows = owners.join(strongest.unique("item", keep="first"), on="item", how="left", maintain_order="left")
    numbers, partners = rows["item"].to_numpy(), rows["partner"].fill_null(rows["item"]).to_numpy()
    truth, smooth, has_partner = model.truth(numbers), model.predict(numbers, partners), partners != numbers
    their_truth, their_smooth = model.truth(partners), smooth.copy()
    their_smooth[has_partner] = model.predict(partners[has_partner])
    return Worth(
        model,
        truth,
        smooth,
        partner_terms=np.stack([their_truth - their_smooth, their_smooth - model.mean], axis=-1),
        strength=rows["strength"].fill_null(-1).to_numpy(),
        fold=mix(items(workspace).table.column("key", partners)) % np.uint64(FOLDS),
        linked={kind: owners["item"].is_in(links["item"].implode()).to_numpy() for kind, links in counting.items()},
        pairs=model.pairs_of([truth, their_truth], [smooth, their_smooth], partners),
        overlooked=max(judge(workspace, kind).worth_at_most for kind in kinds),
    )
