"""Connected components of a table of edges, of any size."""

import numpy as np
import polars as pl

from seqleak.engine.engine import Engine
from seqleak.engine.tables import Table

EDGES_IN_MEMORY = 1 << 20


def components(engine: Engine, edges: Table) -> Table:
    """(node, component) for each end of the edges (one, other). A component is named by its lowest node.

    While the edges are too many for memory, each node is merged into a neighbour that a hash picks. That shrinks a
    chain of shifted windows by a share each round, where passing on the lowest name would take a round per link.
    """
    merges: list[Table] = []
    while len(edges) > EDGES_IN_MEMORY:
        merges.append(engine.query("merged_nodes", {"round": len(merges)}, edges=edges))
        edges = engine.query("contracted_edges", edges=edges, merged_nodes=merges[-1])
    named = engine.transform(_in_memory, edges, max(len(edges), 1))
    for merged in reversed(merges):
        named = engine.query("expanded_components", merged_nodes=merged, components=named)
    return engine.query("components", members=named) if merges else named


def _in_memory(edges: pl.DataFrame) -> dict[str, np.ndarray]:
    nodes, ends = np.unique(np.concatenate([edges["one"].to_numpy(), edges["other"].to_numpy()]), return_inverse=True)
    return {"node": nodes, "component": nodes[lowest_connected(len(nodes), *np.split(ends.astype(np.int32), 2))]}


def lowest_connected(size: int, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Per node: the lowest node that it is connected to. Whole trees are hooked, and then flattened."""
    root = np.arange(size, dtype=np.int32)
    while len(one):
        one, other = root[one], root[other]
        apart = one != other
        one, other = one[apart], other[apart]
        np.minimum.at(root, np.maximum(one, other), np.minimum(one, other))
        while not np.array_equal(root, above := root[root]):
            root = above
    return root


def merge_groups(engine: Engine, groups: Table, edges: Table) -> Table:
    """A column `group` that names a group by its lowest row, after joining those that edges (one, other) link."""
    if not len(edges):
        return groups
    between = engine.transform(lambda rows: {end: groups.column("group", rows[end]) for end in rows.columns}, edges)
    renamed = engine.scatter(components(engine, between), "node", len(groups), component=-1)

    def rename(rows: pl.DataFrame) -> dict[str, np.ndarray]:
        new = renamed.column("component", rows["group"])
        return {"group": np.where(new < 0, rows["group"], new)}

    return engine.transform(rename, groups, 1 << 20)


def single_groups(engine: Engine, table: Table) -> Table:
    """A column `group` that puts each row of a table in a group of its own."""
    return engine.select(table.numbered("group"), "group")
