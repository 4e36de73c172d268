"""A last state whose loops charge a cost means the same after lumping, in a graph, and at every size."""

from fractions import Fraction

import networkx as nx
import pytest

import chains
from analytic import derive, prove
from chains import Chain, ChainError


def machine():
    rows = {"ok": [("ok", 0.9, {"cost": 1}), ("broken", 0.1, {"cost": 1})], "broken": [("broken", 1, {"cost": 5})]}
    return Chain.explore("ok", rows.get)


def test_lumping_without_the_costs_keeps_the_steps():
    for lumped in (machine().lump(costs=[]), machine().lump(str.upper, costs=[]).lump()):
        assert lumped.stopped_after(3).steps().mean() == 3
        assert lumped.steps().mean() == 10


def test_a_node_that_is_marked_as_an_ending_charges_nothing(tmp_path):
    graph = nx.DiGraph(machine().to_networkx().edges(data=True))
    graph.nodes["broken"]["ending"] = True
    for chain, right in ((Chain.from_networkx(graph, "ok"), Fraction(271, 100)), (machine(), Fraction(104, 25))):
        chain.write(tmp_path / "machine.json")
        for same in (chain, Chain.from_networkx(chain.to_networkx()), chains.read(tmp_path / "machine.json")):
            assert same.stopped_after(3).total("cost").mean() == right


def duplicates(n):
    def buy(k):
        yield k + 1, Fraction(n - k, n)
        yield k, Fraction(k, n), {"duplicates": 1}

    return Chain.explore(0, buy).total("duplicates").mean()


def test_a_cost_that_larger_games_charge_in_play_stops_at_the_end():
    formula = prove(duplicates).formula
    assert (formula(1), formula(3)) == (0, Fraction(5, 2))


def test_a_cost_that_no_size_charges_in_play_is_refused():
    def cost(n):
        return Chain.explore(0, lambda k: [(min(k + 1, n), 1, {"cost": k == n})]).total("cost").mean()

    with pytest.raises(ChainError, match="charged only by"):
        derive(cost)
