"""Whether a model errs alike on the two items of a pair, which is when one's label tells about the other's."""

import math
from dataclasses import dataclass

import numpy as np

# A model's own error is shared by similar items. So much correlation may come from that, however many pairs there are.
MODEL_ERROR = 0.025
_ONE_SIDED = 1.645
_CLUSTERS_TO_CENTRE = 15  # among fewer, one large cluster would be the mean, and so seem to have no error


@dataclass(frozen=True)
class Correlation:
    value: float
    error: float  # the standard error, were the two items of each pair independent
    pairs: int

    @property
    def z(self) -> float:
        return self.value / math.hypot(self.error, MODEL_ERROR)

    @property
    def at_most(self) -> float:
        """The 95% bound on its size."""
        return min(abs(self.value) + _ONE_SIDED * self.error, 1.0)


@dataclass(frozen=True)
class ResidualPairs:
    """An entry per pair. Residuals have a column per class, label or target, and these are sums over the columns."""

    product: np.ndarray  # of the two residuals
    scale: np.ndarray  # what the product would be on average if they were equal
    variance: np.ndarray  # of the product, as the model expects it
    cluster: np.ndarray  # pairs with one partner are not independent

    def correlation(self, chosen: np.ndarray | slice = slice(None)) -> Correlation:
        product, scale = self.product[chosen], float(self.scale[chosen].sum())
        if not scale:
            return Correlation(0.0, math.inf, len(product))
        _, cluster = np.unique(self.cluster[chosen], return_inverse=True)
        sizes = np.bincount(cluster)
        centre = product.mean() if len(sizes) >= _CLUSTERS_TO_CENTRE else 0
        # The observed spread alone is too small while a rare class has not turned up among the pairs.
        variance = max(((np.bincount(cluster, product) - centre * sizes) ** 2).sum(), self.variance[chosen].sum())
        return Correlation(float(product.sum()) / scale, math.sqrt(variance) / scale, len(product))
