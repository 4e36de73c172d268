"""Strongly connected components and reachability, of a graph in which node i leads to targets[offsets[i]:offsets[i+1]].

SciPy searches the graph. Of a small one the answers are read off the transitive closure, which spares its import.
"""

from collections.abc import Callable
from graphlib import TopologicalSorter
from typing import Any

import numpy as np

from chains._solvers.matrix import SCIPY_SIZE, entry_rows


def components(offsets: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return a component number for each node, such that no edge leads to a higher number."""
    if len(offsets) - 1 <= SCIPY_SIZE:
        # Two nodes share a component just if they reach the same nodes, and a subset's bits make a smaller number.
        closure = _closure(offsets, targets)
        numbers = {reached: number for number, reached in enumerate(sorted(set(closure)))}
        return np.array([numbers[reached] for reached in closure], np.int64)
    from scipy.sparse.csgraph import connected_components

    labels = connected_components(_graph(offsets, targets), connection="strong")[1].astype(np.int64)
    tails, heads = np.repeat(labels, np.diff(offsets)), labels[targets]
    if (tails >= heads).all():  # SciPy numbers them in this order, but does not promise to.
        return labels
    sorter = TopologicalSorter[int](dict.fromkeys(labels.tolist(), ()))
    for tail, head in zip(tails[tails != heads].tolist(), heads[tails != heads].tolist(), strict=True):
        sorter.add(tail, head)
    return np.argsort(list(sorter.static_order()))[labels]


def reach(offsets: np.ndarray, targets: np.ndarray, sources: list[int]) -> np.ndarray:
    """Return the mask of the nodes that can be reached from the sources."""
    size = len(offsets) - 1
    # One extra node leads to all the sources.
    offsets, targets = np.append(offsets, len(targets) + len(sources)), np.append(targets, np.array(sources, int))
    if size <= SCIPY_SIZE:
        reached = _closure(offsets, targets)[size]
        return np.array([reached >> node & 1 for node in range(size)], bool)
    from scipy.sparse.csgraph import breadth_first_order

    seen = np.zeros(size + 1, bool)
    seen[breadth_first_order(_graph(offsets, targets), size, return_predecessors=False)] = True
    return seen[:size]


def distances_to(offsets: np.ndarray, targets: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Return a function from a mask of goals to the fewest edges from each node to one, or -1 if it reaches none."""
    from scipy.sparse.csgraph import dijkstra

    backwards = _graph(offsets, targets).T.tocsr()

    def distances(goals: np.ndarray) -> np.ndarray:
        found = dijkstra(backwards, indices=np.flatnonzero(goals), unweighted=True, min_only=True)
        return np.where(np.isfinite(found), found, -1).astype(np.int64)

    return distances


def _closure(offsets: np.ndarray, targets: np.ndarray) -> list[int]:
    """Return the nodes that each node reaches, itself included, as the bits of an integer."""
    reached = [1 << node for node in range(len(offsets) - 1)]
    edges = list(zip(entry_rows(offsets).tolist(), targets.tolist(), strict=True))[::-1]
    while True:
        before = reached.copy()
        for tail, head in edges:
            reached[tail] |= reached[head]
        if reached == before:
            return reached
        # That sweep followed the edges to later nodes all the way. A jump to the earliest hurries along the others.
        for node, bits in enumerate(reached):
            reached[node] |= reached[(bits & -bits).bit_length() - 1]


def _graph(offsets: np.ndarray, targets: np.ndarray) -> Any:
    from scipy.sparse import csr_array

    size = len(offsets) - 1
    graph = csr_array((np.ones(len(targets)), targets.astype(np.int32), offsets.astype(np.int32)), (size, size))
    graph.sum_duplicates()  # SciPy's search misbehaves on repeated edges.
    return graph
