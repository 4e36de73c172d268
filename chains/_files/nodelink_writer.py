"""A chain as JSON that networkx's node_link_graph reads, with one node or edge a line."""

from typing import Any

from chains._files.cells import Texts
from chains._files.nodelink import FORMAT
from chains._files.states import dumps, encoded
from chains._model.model import Model


def written(chain: Model, suffix: str) -> str:
    table, texts = chain.table, Texts()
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
    """Whether it reads this as an id. It takes no null, no object and no list within a list."""
    if isinstance(state, list):
        return not any(isinstance(part, list | dict) for part in state)
    return state is not None and not isinstance(state, dict)


def _listed(key: str, items: list[dict[str, Any]]) -> str:
    return f'  "{key}": [' + ",".join(f"\n    {dumps(item)}" for item in items) + "\n  ]"
