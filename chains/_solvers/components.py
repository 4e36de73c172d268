"""Strongly connected components and reachability, without recursion."""

import numpy as np

from chains._solvers.imports import scipy_pays

# Below this size plain Python is done before scipy has checked its arguments.
FEW_NODES, FEW_EDGES = 400, 4000


def _is_for_scipy(offsets: np.ndarray, targets: np.ndarray) -> bool:
    return (len(offsets) > FEW_NODES or len(targets) > FEW_EDGES) and scipy_pays((len(offsets) + len(targets)) * 5e-7)


def _graph(offsets: np.ndarray, targets: np.ndarray) -> object:
    from scipy.sparse import csr_array

    size = len(offsets) - 1
    graph = csr_array((np.ones(len(targets)), targets.astype(np.int32), offsets.astype(np.int32)), (size, size))
    graph.sum_duplicates()  # scipy's search misbehaves on repeated edges
    return graph


def components(offsets: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """A component number for each node, such that no edge leads to a higher number."""
    if _is_for_scipy(offsets, targets):
        from scipy.sparse.csgraph import connected_components

        labels = connected_components(_graph(offsets, targets), connection="strong")[1].astype(np.int64)
        # scipy numbers them in this order but does not promise to.
        if (np.repeat(labels, np.diff(offsets)) >= labels[targets]).all():
            return labels
    return np.array(_tarjan(offsets.tolist(), targets.tolist()), np.int64)


def _tarjan(offsets: list[int], targets: list[int]) -> list[int]:
    size = len(offsets) - 1
    label, low, cursor = [-1] * size, [0] * size, offsets[:-1]
    open_nodes: list[int] = []
    count = 0
    for root in range(size):
        path = [] if low[root] else [(root, 1)]
        while path:
            node, depth = path[-1]
            if not low[node]:
                low[node] = depth
                open_nodes.append(node)
            while cursor[node] < offsets[node + 1]:
                target = targets[cursor[node]]
                if not low[target]:
                    path.append((target, len(open_nodes) + 1))
                    break
                if label[target] < 0 and low[target] < low[node]:
                    low[node] = low[target]
                cursor[node] += 1
            else:
                path.pop()
                if low[node] == depth:
                    while len(open_nodes) >= depth:
                        label[open_nodes.pop()] = count
                    count += 1
    return label


def surely_drains(sources: np.ndarray, targets: np.ndarray, sinks: np.ndarray) -> bool:
    """Whether a glance shows that every node leads to a sink. It does for most games, in the order of exploring."""
    leading = sinks.copy()
    leading[sources[targets > sources]] = True
    if leading.all():
        return True
    leading, before = _led_by_one_edge(sources, targets, sinks), 0
    # Go back from the sinks for as long as each round makes good headway.
    while len(sinks) > (found := np.count_nonzero(leading)) > before + min(before, len(sinks) - before) / 4:
        leading[sources[leading[targets]]] = True
        before = int(found)
    return bool(leading.all())


def _led_by_one_edge(sources: np.ndarray, targets: np.ndarray, sinks: np.ndarray) -> np.ndarray:
    """The nodes that come to a sink if each always takes one of its edges. Without cycles, all do."""
    onward, moving = np.arange(len(sinks)), sources != targets
    onward[sources[moving]] = targets[moving]
    leading = sinks.copy()
    while ((later := sinks[onward]) & ~leading).any():  # each round goes twice as far
        leading, onward = leading | later, onward[onward]
    return leading


def reach(offsets: np.ndarray, targets: np.ndarray, sources: list[int]) -> np.ndarray:
    """Which nodes can be reached from the sources."""
    size = len(offsets) - 1
    seen = np.zeros(size + 1, bool)
    if _is_for_scipy(offsets, targets):
        from scipy.sparse.csgraph import breadth_first_order

        # One extra node leads to all the sources.
        graph = _graph(np.append(offsets, len(targets) + len(sources)), np.append(targets, sources))
        seen[breadth_first_order(graph, size, return_predecessors=False)] = True
    else:
        found, pending = set(sources), list(sources)
        bounds, heads = offsets.tolist(), targets.tolist()
        for node in pending:
            new = set(heads[bounds[node] : bounds[node + 1]]) - found
            found |= new
            pending += new
        seen[pending] = True
    return seen[:size]
