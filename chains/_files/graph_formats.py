"""Read graphs as GraphML, GEXF and GML, which networkx parses, and as Pajek, of which it would skip parts."""

from __future__ import annotations

import io
import re
from collections.abc import Hashable
from typing import TYPE_CHECKING

from chains._base.errors import ChainError, TooLarge
from chains._base.limits import MAX_STATES
from chains._choices.process import DecisionProcess
from chains._documents.names import printable, quoted, shortened
from chains._files import graph
from chains._files.graph import Edge, Node, lowered
from chains._files.grid import state_in
from chains._files.source import Options
from chains._model.model import Model

if TYPE_CHECKING:
    import networkx as nx

FORMATS = {".graphml": "GraphML", ".gexf": "GEXF", ".gml": "GML"}
_SECTIONS = ("*network", "*vertices", "*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix")


def read(suffix: str, text: str, options: Options) -> Model | DecisionProcess:
    try:
        parsed = _parsed(suffix, text)
    except Exception as error:  # networkx lets many kinds through
        raise ChainError(f"this is not {FORMATS[suffix]}: {shortened(printable(str(error)), 200)}") from None
    states, about = _states(parsed, suffix), lowered(parsed.graph)
    nodes, edges = graph.parts_of(parsed)
    node_default, edge_default = (lowered(about.get(f"{kind}_default", {})) for kind in ("node", "edge"))
    if suffix == ".gexf" and any("weight" in edge[3] for edge in edges):  # Gephi leaves out a weight of 1
        edge_default = {"weight": 1, **edge_default}
    nodes = [(where, states[node], {**node_default, **data}) for where, node, data in nodes]
    edges = [(where, states[one], states[other], {**edge_default, **data}) for where, one, other, data in edges]
    return graph.draft(about, nodes, edges, options).built(options)


def _parsed(suffix: str, text: str) -> nx.Graph:
    import networkx as nx

    if suffix == ".graphml":
        return nx.parse_graphml(text.lstrip())
    if suffix == ".gexf":
        return nx.read_gexf(io.StringIO(text.lstrip()))
    return nx.parse_gml(text, label="id")


def _states(parsed: nx.Graph, suffix: str) -> dict[Hashable, Hashable]:
    """Return the state of each node. Ids that a program made up give way to names; either is read as a cell is."""
    names = [str(node) for node in parsed]
    if suffix in (".gml", ".gexf") or all(re.fullmatch("n[0-9]+", name) for name in names):
        for key in ("name", "label"):
            given = [str(name) for _, name in parsed.nodes(data=key) if name is not None]
            names = given if len(set(given)) == len(names) else names
    return dict(zip(parsed, map(state_in, names), strict=True))


def read_pajek(text: str, options: Options) -> Model | DecisionProcess:
    """Read a Pajek file, in which arcs go one way and edges both. Each has the weight 1 unless another is given."""
    names: dict[str, str] = {}
    edges: list[Edge] = []
    section, size, row = "", 0, 0
    for number, line in enumerate(text.split("\n"), 1):
        first, *rest = [word.strip('"') for word in re.findall(r'"[^"]*"|\S+', line)] or ["%"]
        found: list[tuple[str, str, list[str]]] = []
        if first.startswith("%"):
            continue
        if first.lower() in _SECTIONS:
            section, row = first.lower(), 0
            size = int(rest[0][:9]) if section == "*vertices" and rest and rest[0].isdecimal() else size
        elif section == "*vertices" and first not in names and not first.startswith("*"):
            names[first] = rest[0] if rest else first
        elif section in ("*arcs", "*edges") and rest:
            found = [(first, rest[0], rest[1:])]
        elif section in ("*arcslist", "*edgeslist"):
            found = [(first, target, []) for target in rest]
        elif section == "*matrix" and len(rest) + 1 == size:
            row += 1
            found = [(str(row), str(j), [cell]) for j, cell in enumerate([first, *rest], 1) if cell.strip("0.")]
        else:
            raise ChainError(f"line {number}: this is not Pajek: {quoted(line)} is not expected here.")
        for one, other, words in found:
            words = ["weight", *words] if len(words) % 2 else words  # the rest are pairs, such as: c Blue
            ways = {(one, other): 0, (other, one): 0} if section.startswith("*edges") else [(one, other)]
            edges += [(f"line {number}", *way, dict(zip(words[::2], words[1::2], strict=True))) for way in ways]
    if size > MAX_STATES:
        raise TooLarge(f"there are more than {MAX_STATES:,} vertices.")
    if len(names) < size:
        names = {str(i): str(i) for i in range(1, size + 1)} | names
    states: dict[Hashable, Hashable] = {key: state_in(name) for key, name in names.items()}
    default = {"weight": "1"} if any("weight" in edge[3] for edge in edges) else {}
    edges = [(where, states.get(a, a), states.get(b, b), {**default, **data}) for where, a, b, data in edges]
    nodes: list[Node] = [(f"vertex {key}", state, {}) for key, state in states.items()]
    return graph.draft({}, nodes, edges, options).built(options)
