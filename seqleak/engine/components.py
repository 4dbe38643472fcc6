"""Connected components of a list of edges."""

import numpy as np


def components(n: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Per node: the lowest node that it is connected to.

    Whole trees are hooked and then flattened, so a chain of shifted windows takes a few rounds, not one per link.
    """
    root = np.arange(n, dtype=np.int32)
    first, second = np.asarray(first), np.asarray(second)
    while len(first):
        first, second = root[first], root[second]
        apart = first != second
        first, second = first[apart], second[apart]
        np.minimum.at(root, np.maximum(first, second), np.minimum(first, second))
        while not np.array_equal(root, above := root[root]):
            root = above
    return root


def merged(group: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Groups, each named by a node, after more edges are added."""
    return components(len(group), group[first], group[second])[group]
