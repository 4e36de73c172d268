"""A chain as a networkx graph."""

from __future__ import annotations

from typing import TYPE_CHECKING

import networkx as nx

from chains._errors import ChainError
from chains._exact.convert import to_sympy

if TYPE_CHECKING:
    from chains._chain import Chain


def to_graph(chain: Chain) -> nx.DiGraph:
    if any(state is None for state in chain.states):
        raise ChainError("networkx cannot hold None as a node. Give that state another name.")
    labels = chain.labels
    edges = [
        (state, target, {"probability": chance, "costs": costs})
        for state in chain.states
        for target, chance, costs in chain.moves(state)
    ]
    parallel = len({edge[:2] for edge in edges}) < len(edges)
    graph = (nx.MultiDiGraph if parallel else nx.DiGraph)(
        start=dict(chain.start) if len(chain.start) > 1 else next(iter(chain.start)),
        opening_costs={name: to_sympy(cost.opening) for name, cost in chain._table.costs.items()},
        labels=list(labels),
    )
    for state, over in zip(chain.states, chain._table.ended.tolist(), strict=True):
        graph.add_node(state, ending=over, labels=[name for name, s in labels.items() if state in s])
    graph.add_edges_from(edges)
    return graph
