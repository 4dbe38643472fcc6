"""Choosing parts that keep many items in the right shares, as an augmented Lagrangian.

A split is worth its items, less a price and a squared penalty for what each part has beyond its share of them.
"""

from dataclasses import dataclass, replace

import numpy as np

from seqleak.cleaning.strata import Targets

_WATCHED = 10  # strata; the rarer ones count as one
_STIFFNESS = 2.0  # a part that is a tenth too large makes each of its items worth about 0.4 less
_STEPS = 12


@dataclass(frozen=True)
class Prices:
    pool: np.ndarray  # for each stratum, the one that stands for it here
    shares: np.ndarray  # parts x strata: how each stratum is to be shared out
    fractions: np.ndarray
    prices: np.ndarray  # per part

    @classmethod
    def of(cls, targets: Targets) -> "Prices":
        order = np.argsort(-targets.items.sum(axis=0), kind="stable")
        pool = np.minimum(np.argsort(order), _WATCHED - 1)
        pooled = _pooled(pool, targets.items)
        return cls(pool, pooled / np.maximum(pooled.sum(axis=0), 1e-9), targets.fractions, np.zeros(len(pooled)))

    @property
    def strata(self) -> int:
        return self.shares.shape[1]

    def pooled(self, loads: np.ndarray) -> np.ndarray:
        return _pooled(self.pool, loads)

    def adjusted(self, loads: np.ndarray) -> "Prices":
        """With higher prices for the parts that are too large."""
        pooled = self.pooled(loads)
        return replace(self, prices=self.prices + self._weights(pooled) * self._excess(pooled).sum(axis=1))

    def choose(self, kept: np.ndarray, part: np.ndarray, loads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Better parts for some families, and the loads then. `kept` has their items, as families x parts x strata."""
        part, each, weights = part.copy(), np.arange(len(part)), self._weights(loads)
        sizes = kept.sum(axis=2)
        for _ in range(_STEPS):
            here = part[:, None] == np.arange(len(loads))
            excess = self._excess(loads) - kept * here[:, :, None]  # without the family itself
            penalty = ((2 * excess + kept) * kept).sum(axis=2) + (2 * excess.sum(axis=2) + sizes) * sizes
            worth = np.where(self.fractions > 0, (1 - self.prices) * sizes - weights * penalty, -np.inf)
            best = worth.argmax(axis=1)
            gain = worth[each, best] - worth[each, part]
            # Each gain holds if that family moves alone. So they move in turn, for as long as the whole gains.
            movers = np.flatnonzero(gain > 1e-9)
            movers = movers[np.argsort(-(gain / (sizes[each, best] + sizes[each, part] + 1))[movers], kind="stable")]
            changes = np.zeros((len(movers) + 1, *loads.shape))
            changes[np.arange(len(movers)) + 1, best[movers]] = kept[movers, best[movers]]
            changes[np.arange(len(movers)) + 1, part[movers]] = -kept[movers, part[movers]]
            after = loads + changes.cumsum(axis=0)
            if not (count := self._worth(after, weights).argmax()):
                break
            part[movers[:count]], loads = best[movers[:count]], after[count]
        return part, loads

    def _excess(self, loads: np.ndarray) -> np.ndarray:
        return loads - self.shares * loads.sum(axis=-2, keepdims=True)

    def _weights(self, loads: np.ndarray) -> np.ndarray:
        return _STIFFNESS / np.maximum(self.fractions * loads.sum(), 1)

    def _worth(self, loads: np.ndarray, weights: np.ndarray) -> np.ndarray:
        excess = self._excess(loads)
        in_size = excess.sum(axis=-1)
        penalty = weights * ((excess**2).sum(axis=-1) + in_size**2)
        return (loads.sum(axis=-1) - self.prices * in_size - penalty).sum(axis=-1)


def _pooled(pool: np.ndarray, loads: np.ndarray) -> np.ndarray:
    return np.array([np.bincount(pool, row) for row in loads])
