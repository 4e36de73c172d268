import json

import networkx as nx
import pytest

from chains import Chain


def graph(*edges, nodes=("a", "b"), **top):
    listed = [{"source": "a", "target": "b", **edge} for edge in edges]
    return json.dumps({"directed": True, "nodes": [{"id": node} for node in nodes], "edges": listed, **top})


@pytest.mark.parametrize("key", ["edges", "links"])
def test_what_networkx_writes(load, key):
    ring = json.dumps(nx.node_link_data(nx.cycle_graph(6), edges=key))
    assert load(ring, ".json").until(3).steps().mean() == 3 * 3
    grid = nx.grid_2d_graph(3, 2)
    chain = load(json.dumps(nx.node_link_data(grid, edges=key)), ".json", start="(0, 1)")
    assert chain.until((2, 0)).steps().mean() == Chain.from_networkx(grid, (0, 1)).until((2, 0)).steps().mean()


def test_floats_are_read_as_in_python(load):
    text = graph({"probability": 1 - 1 / 3}, {"target": "a", "probability": 1 / 3})
    assert load(text, ".json").steps().mean() * 2 == 3


def test_networkx_reads_what_is_written(tmp_path):
    def step(state):
        yield (1, "b"), "1/4", {"c": 2}
        yield (1, "b"), "1/4", {"c": 6}
        yield state, "1/2"

    Chain.explore((0, "a"), step, until=(1, "b"), opening_costs={"c": 1}).write(tmp_path / "game.json")
    data = json.loads((tmp_path / "game.json").read_text())
    assert data["format"] == 1
    again = Chain.from_networkx(nx.node_link_graph(data, edges="edges"), start=(0, "a"))
    assert (again.total("c").mean(), again.total("c").variance()) == (5, 4)


def test_start_and_opening_costs(load):
    text = graph({"Probability": 1}, graph={"start": "a", "opening_costs": {"fee": "1/2"}})
    assert load(text, ".json").total("fee").mean() * 2 == load(text, ".json", start="a").total("fee").mean() * 2 == 1
    assert load(text, ".json", start="b").total("fee").mean() == 0
    assert load(graph({"p": 1}, graph={"start": {"a": 0.25, "b": 0.75}}), ".json").steps().mean() * 4 == 1


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{\n"nodes": [,]}', "line 2, column 11"),
        ("[[0, 1], [0, 1]]", '"nodes"'),
        (graph(format=2), "reads format 1, not 2"),
        (graph({"probability": 0.5}), "node 1: the probabilities from state 'a' sum to 1/2"),
        (graph({"probability": float("nan")}), "edge 1: Cannot read"),
        (graph({"probability": True}), "edge 1: a number is expected"),
        (graph({"probability": 1}, {}), 'edge 2: "probability" is missing'),
        (graph({"odds": 1}), "odds could hold it"),
        (graph({"target": "c"}), "edge 1: its target 'c' is not the id of a node"),
        (graph({"costs": {"c": None}}), "edge 1: the cost 'c'"),
        (graph({"costs": [1]}), "edge 1: costs: an object is expected"),
        (graph({}, {}, multigraph=False), "edge 2: an earlier edge"),
        (graph({}, directed=None), '"directed"'),
        (graph(nodes=["a", "a"]), "node 2: an earlier node"),
        (graph(nodes=[{"x": 1}]), "node 1: {'x': 1} is not a state"),
        (graph(nodes=[]), "no states"),
        (graph(graph={"start": "c"}), "graph.start: the start 'c' is not a state"),
        ('{"nodes": [{"id": 1, "id": 2}], "edges": []}', "'id' occurs twice"),
        ('{"nodes": [{"id": 1, "ending": "no"}], "edges": []}', "node 1: ending: true or false"),
    ],
)
def test_refusals_name_the_place(refusal, text, words):
    assert words in refusal(text, ".json")
