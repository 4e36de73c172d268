"""Read and write JSON in networkx's node-link form."""

import json
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any

from chains._base.errors import ChainError, placed
from chains._choices.process import DecisionProcess
from chains._documents.names import quoted
from chains._files import graph
from chains._files.cells import CellWriter
from chains._files.graph import Attributes, Edge, lowered
from chains._files.json_values import decoded, dumps, encoded, loads
from chains._files.source import Options
from chains._model.model import Model

FORMAT = 1
_KINDS = {dict: "an object", list: "a list", bool: "true or false"}


def read(text: str, options: Options) -> Model | DecisionProcess:
    try:
        data = loads(text)
    except json.JSONDecodeError as error:
        raise ChainError(f"line {error.lineno}, column {error.colno}: this is not JSON: {error.msg}.") from None
    top = lowered(data) if isinstance(data, dict) else {}
    if top.get("format") not in (None, FORMAT, f"{FORMAT}", f"{FORMAT}.0"):
        raise ChainError(f"this version reads format {FORMAT}, not {quoted(top['format'])}. Upgrade it.")
    if "nodes" not in top or ("edges" in top) == ("links" in top):
        raise ChainError('an object with "nodes" and either "edges" or "links" is expected, as networkx writes.')
    nodes = [(where, name, node) for where, (name,), node in _items(top, "nodes", "node", ["id"])]
    about = lowered(_part(top, "graph", dict) or {})
    given = dict(options.columns or {})
    ends = [str(given.pop(role, key)).lower() for role, key in (("from", "source"), ("to", "target"))]
    edges, options = list(_edges(top, ends)), replace(options, columns=given)
    found = graph.draft(about, nodes, edges, options, encoded=top.get("format") is not None)
    if top.get("directed") is None and edges and (found.equally_likely or options.weights):
        raise ChainError('say whether edges go one way or both, with "directed": true or false.')
    return found.built(options)


def _part(item: Attributes, key: str, kind: type) -> Any:
    value = item.get(key)
    if kind is bool and type(value) is int and value in (0, 1):
        return bool(value)
    if value is not None and type(value) is not kind:
        raise ChainError(f"{key}: {_KINDS[kind]} is expected, not {quoted(value)}")
    return value


def _items(top: Attributes, key: str, noun: str, ids: list[str]) -> Iterator[tuple[str, list[Hashable], Attributes]]:
    """Yield the place of each node or edge, the ids that it must have, and its attributes."""
    for number, item in enumerate(_part(top, key, list) or (), 1):
        try:
            if not isinstance(item, dict):
                raise ChainError(f"an object is expected, not {quoted(item)}")
            fields = lowered(item)
            if missing := [name for name in ids if name not in fields]:
                advice = ". If it has another key, name that with columns=... (--columns)" * (noun == "edge")
                raise ChainError(f'"{missing[0]}" is missing{advice}')
            yield f"{noun} {number}", [decoded(fields[name]) for name in ids], fields
        except ChainError as error:
            raise placed(error, f"{noun} {number}") from None


def _edges(top: Attributes, ends: list[str]) -> Iterator[Edge]:
    directed, simple, pairs = _part(top, "directed", bool), _part(top, "multigraph", bool) is False, set()
    for where, (source, target), fields in _items(top, "edges" if "edges" in top else "links", "edge", ends):
        edge = {key: value for key, value in fields.items() if key not in ends}
        ways = [(source, target), (target, source)] if directed is False and source != target else [(source, target)]
        for way in ways:
            if simple and way in pairs:
                raise ChainError(
                    f'{where}: an earlier edge joins the same nodes. Remove it, or set "multigraph": true.'
                )
            pairs.add(way)
            yield where, *way, edge


def written(chain: Model) -> str:
    """Return JSON that networkx's node_link_graph reads, with one node or edge a line."""
    table, texts = chain.table, CellWriter()
    states = [encoded(state) for state in chain.states]
    plain = all(map(_suits_networkx, states))
    ids = states if plain else list(range(len(states)))
    graph: dict[str, Any] = {"start": ids[next(iter(table.start))]} if len(table.start) == 1 else {}
    graph["opening_costs"] = {name: texts(cost.opening) for name, cost in table.costs.items()}
    graph["labels"] = list(chain.labels)
    nodes, edges, parallel, going_on = [], [], False, chain.going_on
    for i, state in enumerate(chain.states):
        node = {"id": ids[i], **({} if plain else {"state": states[i]}), "ending": bool(table.ended[i])}
        if going_on[i]:
            node["goes_on"] = True
        if i in table.start and "start" not in graph:
            node["initial"] = texts(table.start[i])
        if labels := [name for name, members in chain.labels.items() if state in members]:
            node["labels"] = labels
        nodes.append(node)
        moves = table.merged_moves(i)
        parallel |= len({j for j, _, _ in moves}) < len(moves)
        for j, chance, costs in moves:
            edges.append({"source": ids[i], "target": ids[j], "probability": texts(chance)})
            if costs:
                edges[-1]["costs"] = {name: texts(amount) for name, amount in costs.items()}
    head = {"format": FORMAT, "directed": True, "multigraph": parallel, "graph": graph}
    parts = [f'  "{key}": {dumps(value)}' for key, value in head.items()]
    return "{\n" + ",\n".join([*parts, _listed("nodes", nodes), _listed("edges", edges)]) + "\n}\n"


def _suits_networkx(state: Any) -> bool:
    """Tell whether networkx reads a value as an id. It takes no null, no object and no list within a list."""
    if isinstance(state, list):
        return not any(isinstance(part, list | dict) for part in state)
    return state is not None and not isinstance(state, dict)


def _listed(key: str, items: list[dict[str, Any]]) -> str:
    return f'  "{key}": [' + ",".join(f"\n    {dumps(item)}" for item in items) + "\n  ]"
