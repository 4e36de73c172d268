"""From nodes and edges with attributes to a chain, whether they came from networkx or a file, and back."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from numbers import Number
from typing import TYPE_CHECKING, Any

import sympy

from chains._base.errors import ChainError, place, placed
from chains._files.cells import Cells, value_of
from chains._files.draft import Draft, Row
from chains._files.edges import CHANCE_WORDS
from chains._files.source import WEIGHTS, Options
from chains._files.states import decoded
from chains._model.model import Model
from chains._numbers.convert import to_sympy
from chains._numbers.ratio import Scalar
from chains._text.names import quoted

if TYPE_CHECKING:
    import networkx as nx

Attributes = Mapping[str, Any]
Node = tuple[str, Hashable, Attributes]
"""Its place, its id and its attributes."""
Edge = tuple[str, Hashable, Hashable, Attributes]
"""Its place if it has one in a file, the ids of its source and target, and its attributes. It goes one way."""

_USUAL = frozenset({*CHANCE_WORDS, "costs", "ending", "labels"})
_NOT_CHANCES = {"source", "target", "key", "id", "networkx_key", "costs", "color"}


def from_graph(graph: nx.Graph, start: Any, weights: bool, columns: Any = None) -> Model:
    if not hasattr(graph, "is_multigraph"):
        raise ChainError(f"from_networkx needs a networkx graph, not {quoted(graph)}.")
    about = {key: value for key, value in graph.graph.items() if key != "start" or start is None}
    found = draft(about, *parts_of(graph), encoded="opening_costs" in about)
    if start is not None:
        found.start = found.shares(start)
    if not found.start:
        raise ChainError("Say where the game starts: from_networkx(graph, start=...).")
    return found.chain(Options(weights=weights, in_memory=True))


def parts_of(graph: nx.Graph) -> tuple[list[Node], list[Edge]]:
    nodes = [(f"node {quoted(node)}", node, lowered(data)) for node, data in graph.nodes(data=True)]
    return nodes, [
        ("", node, target, lowered(data)) for node in graph for _, target, data in graph.edges(node, data=True)
    ]


def lowered(attributes: Mapping[Any, Any]) -> Attributes:
    """With keys in lower case, unless that would merge two."""
    if _USUAL.issuperset(attributes):
        return attributes
    plain = {str(key).strip().lower(): value for key, value in attributes.items()}
    return plain if len(plain) == len(attributes) else attributes


def chance_key(edges: Iterable[Attributes]) -> str | None:
    keys = {key for edge in edges for key in edge}
    return next((word for word in CHANCE_WORDS if word in keys), None)


def draft(about: Attributes, nodes: list[Node], edges: list[Edge], encoded: bool = False) -> Draft:
    """`about` holds the graph's own attributes. If `encoded`, a node's `state` stands for its id."""
    key = chance_key(edge[3] for edge in edges)
    result = Draft(Cells(), equally_likely=key is None and bool(edges))
    with place("graph"):
        result.labels = {name: [] for name in _names(about)}
        result.opening_costs = _costs(about, "opening_costs", result.cells)
    states: dict[Hashable, Hashable] = {}
    where = ""
    try:
        for where, name, data in nodes:
            state = decoded(data["state"]) if encoded and "state" in data else name
            if name in states or state in result.rows:
                raise ChainError(f"an earlier node is also {quoted(state)}")
            states[name], result.rows[state] = state, Row(where, [], [])
            _mark(result, state, data)
    except ChainError as error:
        raise placed(error, where) from None
    for edge in edges:
        try:
            _add_move(result, states, edge, key)
        except ChainError as error:
            raise placed(error, edge[0] or f"the edge from {quoted(edge[1])} to {quoted(edge[2])}") from None
    if result.ends is None:
        targets = {states[target] for _, _, target, _ in edges}
        result.assumed_endings = tuple(s for s, row in result.rows.items() if not row.moves and s in targets)
    with place("graph.start"):
        _set_start(result, states, about.get("start"))
    return result


def _mark(result: Draft, state: Hashable, node: Attributes) -> None:
    ending, share = node.get("ending"), node.get("initial")
    if ending is not None:
        if ending not in (True, False):
            raise ChainError(f"ending: true or false is expected, not {quoted(ending)}")
        result.ends = result.ends or set()
        if ending:
            result.ends.add(state)
    if share is not None:
        result.start[state] = result.cells.chance(share)
    for label in _names(node):
        result.labels.setdefault(label, []).append(state)


def _add_move(result: Draft, states: Mapping[Hashable, Hashable], edge: Edge, key: str | None) -> None:
    _, source, target, data = edge
    if source not in states or target not in states:
        end, name = ("source", source) if source not in states else ("target", target)
        raise ChainError(f"its {end} {quoted(name)} is not the id of a node")
    if key is None:
        _refuse_unknown_number(data)
    written = "1" if key is None else data.get(key, data.get("weight"))
    if written is None:
        raise ChainError(f'"{key}" is missing')
    costs = _costs(data, "costs", result.cells) if "costs" in data else {}
    for name in costs:
        result.opening_costs.setdefault(name, 0)
    row = result.rows[states[source]]
    row.moves.append((states[target], result.cells.chance(written), costs or None))
    row.texts.append(written)


def _refuse_unknown_number(edge: Attributes) -> None:
    """Edges with no probability are equally likely, unless they hold what may be one under another name."""
    for name, value in edge.items():
        written = isinstance(value, str) and any(map(str.isdigit, value)) and not value.isidentifier()
        numeric = isinstance(value, Number | sympy.Expr) and not isinstance(value, bool)
        if name not in _NOT_CHANCES and (numeric or (written and value_of(value) is not None)):
            raise ChainError(
                f'it has {quoted(name)} but no "probability". If that is the probability, rename it so; if it is a '
                f'weight, rename it "weight" and pass {WEIGHTS}. Remove it to make a state\'s edges equally likely'
            )


def _set_start(result: Draft, states: Mapping[Hashable, Hashable], start: Any) -> None:
    if start is not None and result.start:
        raise ChainError('some nodes have "initial" too. Give the start in one way')
    if isinstance(start, dict):
        result.start = result.shares({name: result.cells.chance(share) for name, share in start.items()})
    elif start is not None:
        name = decoded(start)
        result.start = result.shares(states.get(name, name))


def _names(item: Attributes) -> list[str]:
    names = item.get("labels")
    if names is None or isinstance(names, str):
        return [names] if names else []
    if not isinstance(names, Iterable):
        raise ChainError(f"labels: a list of names is expected, not {quoted(names)}")
    return list(map(str, names))


def _costs(item: Attributes, key: str, cells: Cells) -> dict[str, Scalar]:
    given, costs = item.get(key), {}
    if given is not None and not isinstance(given, Mapping):
        raise ChainError(f'{key}: an object is expected, such as {{"time": 2}}, not {quoted(given)}')
    for name, amount in (given or {}).items():
        try:
            costs[name] = cells.amount(amount)
        except ChainError as error:
            raise placed(error, f"the cost {quoted(name)}") from None
    return costs


def to_graph(chain: Model) -> nx.DiGraph:
    import networkx as nx

    if any(state is None for state in chain.states):
        raise ChainError("networkx cannot hold None as a node. Give that state another name.")
    labels, start = chain.labels, {chain.states[i]: to_sympy(share) for i, share in chain.table.start.items()}
    edges = [
        (state, target, {"probability": chance, "costs": costs})
        for state in chain.states
        for target, chance, costs in chain.moves(state)
    ]
    parallel = len({edge[:2] for edge in edges}) < len(edges)
    graph = (nx.MultiDiGraph if parallel else nx.DiGraph)(
        start=start if len(start) > 1 else next(iter(start)),
        opening_costs={name: to_sympy(cost.opening) for name, cost in chain.table.costs.items()},
        labels=list(labels),
    )
    for state, over in zip(chain.states, chain.table.ended.tolist(), strict=True):
        graph.add_node(state, ending=over, labels=[name for name, s in labels.items() if state in s])
    graph.add_edges_from(edges)
    return graph
