"""Turn nodes and edges with attributes, from networkx or a file, into a chain, and a chain into a graph."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import compress
from typing import TYPE_CHECKING, Any

from chains._base.errors import ChainError, TooLarge, place, placed
from chains._documents.names import quoted
from chains._files import roles
from chains._files.cells import CellReader
from chains._files.draft import Draft, DraftRow
from chains._files.grid import state_in
from chains._files.json_values import decoded
from chains._files.source import Options
from chains._model.model import Model
from chains._numbers.convert import to_sympy
from chains._numbers.printing import full_text
from chains._numbers.ratio import Scalar

if TYPE_CHECKING:
    import networkx as nx

Attributes = Mapping[str, Any]
Node = tuple[str, Hashable, Attributes]
"""Its place, its id and its attributes."""
Edge = tuple[str, Hashable, Hashable, Attributes]
"""Its place if it has one in a file, the ids of its source and target, and its attributes. It goes one way."""

_USUAL = frozenset({"source", "target", "id", "probability", "weight", "costs", "ending", "labels"})


def from_graph(graph: nx.Graph, start: Any, weights: bool, columns: Any = None) -> Model:
    if not hasattr(graph, "is_multigraph"):
        raise ChainError(f"from_networkx needs a networkx graph, not {quoted(graph)}.")
    about = {key: value for key, value in graph.graph.items() if key != "start" or start is None}
    options = Options(weights=weights, columns=columns, in_memory=True)
    found = draft(about, *parts_of(graph), options, encoded="opening_costs" in about)
    if start is not None:
        found.start = found.shares(start)
    if not found.start:
        raise ChainError("Say where the game starts: from_networkx(graph, start=...).")
    return found.chain(options)


def parts_of(graph: nx.Graph) -> tuple[list[Node], list[Edge]]:
    nodes = [(f"node {quoted(node)}", node, lowered(data)) for node, data in graph.nodes(data=True)]
    return nodes, [
        ("", node, target, lowered(data)) for node in graph for _, target, data in graph.edges(node, data=True)
    ]


def lowered(attributes: Mapping[Any, Any]) -> Attributes:
    """Return the attributes with their keys in lower case, unless that would merge two."""
    if _USUAL.issuperset(attributes):
        return attributes
    plain = {str(key).strip().lower(): value for key, value in attributes.items()}
    return plain if len(plain) == len(attributes) else attributes


def _flattened(attributes: Mapping[Any, Any], path: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each attribute with its name. A nested one is named by its path, as in data.probability."""
    for key, value in attributes.items():
        if isinstance(value, dict) and key != "costs":
            yield from _flattened(value, f"{path}{key}.")
        elif value is not None and (path or key not in ("costs", "source", "target")):
            yield f"{path}{key}", value


def _roles(nodes: list[Node], edges: list[Edge], options: Options) -> tuple[roles.Roles, roles.Columns]:
    if {"from", "to"} & set(options.columns or ()):
        raise ChainError("an edge of this graph has its own ends. Leave from and to out of `columns`.")
    columns: dict[str, list[Any]] = defaultdict(lambda: [""] * len(edges))
    for i, edge in enumerate(edges):
        for name, value in _flattened(edge[3]):
            columns[name][i] = value
        if len(columns) * len(edges) > 50_000_000:
            raise TooLarge("the edges have too many different attributes. Remove those that the chain does not need.")
    if "probability" in columns and "weight" in columns and "" in columns["probability"] and not options.columns:
        pairs = zip(columns["probability"], columns.pop("weight"), strict=True)
        columns["probability"] = [weight if chance == "" else chance for chance, weight in pairs]
    found = roles.chance_and_action([edge[1] for edge in edges], dict(columns), options)
    if found["probability"] is None and edges and not options.columns:
        for where, _, data in nodes:
            for name in roles.candidates("probability", dict(_flattened(data)), options):
                raise ChainError(
                    f"{where} has {quoted(name)}, but probabilities belong on the edges. Put them there or, if a "
                    f"state's moves are equally likely, pass {roles.advice({'probability': None}, options)}."
                )
    return found, columns


def draft(about: Attributes, nodes: list[Node], edges: list[Edge], options: Options, encoded: bool = False) -> Draft:
    """Return the draft of a graph whose own attributes are `about`. If `encoded`, a node's `state` replaces its id."""
    found, columns = _roles(nodes, edges, options)
    key, action = found["probability"], found["action"]
    result = Draft(CellReader(), equally_likely=key is None and bool(edges))
    if not options.in_memory:
        result.describe("a graph", found, [name for name in columns if name not in found.values()])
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
            states[name], result.rows[state] = state, DraftRow(where, [], [])
            _mark(result, state, data)
    except ChainError as error:
        raise placed(error, where) from None
    for i, edge in enumerate(edges):
        try:
            written = "1" if key is None else columns[key][i]
            if isinstance(written, str) and not written:
                raise ChainError(f'"{key}" is missing')
            if not options.in_memory and not isinstance(written, str):  # as text, a rounded number can be repaired
                if type(written) not in (int, float):
                    raise ChainError(f'a number is expected, such as 0.5 or "1/3", not {quoted(written)}')
                written = full_text(written) if type(written) is int else repr(written)
            _add_move(result, states, edge, written, action and state_in(str(columns[action][i])))
        except ChainError as error:
            raise placed(error, edge[0] or f"the edge from {quoted(edge[1])} to {quoted(edge[2])}") from None
    if result.ends is None:
        targets = {states[target] for _, _, target, _ in edges}
        targets -= {states[source] for _, source, _, _ in edges}
        result.assumed_endings = tuple(state for state in result.rows if state in targets)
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
        result.going_on = result.going_on or set()
        if node.get("goes_on") is True:
            result.going_on.add(state)
    if share is not None:
        result.start[state] = result.cells.chance(share)
    for label in _names(node):
        result.labels.setdefault(label, []).append(state)


def _add_move(result: Draft, states: Mapping[Hashable, Hashable], edge: Edge, written: Any, action: Any) -> None:
    where, source, target, data = edge
    if source not in states or target not in states:
        end, name = ("source", source) if source not in states else ("target", target)
        raise ChainError(f"its {end} {quoted(name)} is not the id of a node")
    costs = _costs(data, "costs", result.cells) if "costs" in data else {}
    for name in costs:
        result.opening_costs.setdefault(name, 0)
    result.row(states[source], where, action).add(states[target], result.cells.chance(written), costs, written)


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


def _costs(item: Attributes, key: str, cells: CellReader) -> dict[str, Scalar]:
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
    for state in compress(chain.states, chain.going_on):
        graph.nodes[state]["goes_on"] = True
    graph.add_edges_from(edges)
    return graph
