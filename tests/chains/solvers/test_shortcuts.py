"""The shortcuts for tiny games, layered games and tables in the order of exploring, each against the long way."""

import math
import random
import subprocess
import sys
from contextlib import suppress
from fractions import Fraction

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chains import Chain
from chains._model import equations, rows, tiny
from chains._model.watch import Unplayed
from chains._solvers import choose, layers
from chains._totals import moments

seeds = st.integers(0, 10**6)


def small_game(seed):
    """Perhaps with traps, several starts, moves that cannot happen and a start that is an ending."""
    rng = random.Random(seed)
    size, chances = rng.randint(1, 9), [0, 1, 1, 2, Fraction(1, 3), Fraction(5, 4)]
    moves = {
        state: [
            (rng.randrange(size), rng.choice(chances), {"cost": rng.choice([0, 1, Fraction(7, 2)])})
            for _ in range(rng.choice([0, 2, 3, 3, 4]))
        ]
        for state in range(size)
    }
    start = {rng.randrange(size): 1, 0: 2}
    until = rng.choice([None, {size - 1, size - 2}])
    return Chain.explore(start, moves.get, until=until, weights=True, opening_costs={"cost": 3})


@settings(max_examples=100)
@given(seeds)
def test_tiny_games(seed):
    def answers():
        chain = small_game(seed)
        table = chain._table
        arrays = table.weights.tolist(), table.totals.tolist()
        cost = "charged only where the game stays"
        with suppress(Unplayed):
            cost = chain.total("cost").mean()
        return arrays, chain.steps().mean(), cost, chain.probability(lambda state: state % 2)

    quick = answers()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tiny, "TINY", 0)
        patch.setattr(rows, "FEW_MOVES", -1)
        assert answers() == quick


@settings(max_examples=100)
@given(seeds)
def test_transient_and_reachable_states(seed):
    chain = small_game(seed)
    table = chain.starting_at(chain.states[seed % len(chain.states)])._table
    graph = nx.DiGraph(zip(table.sources.tolist(), table.targets.tolist(), strict=True))
    graph.add_nodes_from(range(len(table)))
    closed, (start,) = set().union(*nx.attracting_components(graph)), table.start
    assert table.transient.tolist() == [state not in closed for state in range(len(table))]
    assert table.reachable.tolist() == [nx.has_path(graph, start, state) for state in range(len(table))]


@pytest.mark.parametrize("short", [True, False])
@settings(max_examples=10)
@given(seeds, st.integers(2, 4))
def test_moments_by_layers(short, seed, order):
    rng = random.Random(seed)
    amounts, stay = rng.sample([0, 1, -2, Fraction(3, 2), 5], 3), rng.randint(0, 1)

    def step(state):
        a, b = state
        yield (a + 1, b), 1, {"cost": amounts[b % 3]}
        yield (a, b + 1), 1, {"cost": amounts[0]}
        yield state, 2 * stay, {"cost": amounts[1]}

    def total():
        start = {(0, 0): 1, (1, 0): 2, (5, 5): 1}
        return Chain.explore(start, step, until=lambda state: 5 in state, weights=True).total("cost")

    expected = total().moment(order)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(choose, "LAYERED_SIZE", 1)
        patch.setattr(layers, "MOST_KEPT", 99)
        patch.setattr(moments.Moments, "_side", None)
        patch.setattr(equations.Equations, "moment_from_start" if short else "short_from_each", lambda *given: None)
        assert total().moment(order) == expected


@pytest.mark.slow
def test_small_games_and_long_walks_need_no_scipy():
    code = """
import sys
import sympy
from chains import Chain, Game
assert Chain.explore(900, lambda k: [(k + 1, 1), (k - 1, 1)], until={0, 3000}, weights=True).steps().mean() == 1890000
p = sympy.Symbol("p")
Chain.explore(3, lambda k: [(k + 1, p), (k - 1, 1 - p)], until={0, 7}).probability(7)
for weight in (2, p):
    flips = lambda k: [(k ^ 1 << i, weight if k >> i & 1 else 1) for i in range(6)]
    cube = Chain.explore(0, flips, until=63, weights=True)
    cube.steps().variance(), cube.starting_at(5).steps().mean()
Game.explore(0, lambda k: {d: [(k + d, 0.5), (0, 0.5)] for d in (1, 2)} if k < 20 else {}).minimum()
Chain.explore(0, lambda k: [(k ^ 1 << i, 1) for i in range(10)], until=1023, weights=True).steps().mean()
points = lambda s: [((s[0] + 1, s[1]), 2), ((s[0], s[1] + 1), 3)]
Chain.explore((0, 0), points, until=lambda s: 60 in s, weights=True).steps().mean()
hop = lambda: Chain.explore(4000, lambda z: [(z // 2, 1), ((z + 8001) // 2, 1)], until={0, 8000}, weights=True)
hops = hop().steps().mean()
assert "scipy.sparse" not in sys.modules
import scipy.sparse
assert hop().steps().mean() == hops
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("few", [0, 10**9])
def test_layers_multiply_alike_with_scipy_and_without(monkeypatch, few):
    monkeypatch.setattr(layers, "FEW_PRODUCTS", few)
    race = Chain.explore(
        (0, 0), lambda s: [((s[0] + 1, s[1]), 2), ((s[0], s[1] + 1), 5)], until=lambda s: 50 in s, weights=True
    )
    wins = sum(math.comb(49 + lost, lost) * Fraction(2, 7) ** 50 * Fraction(5, 7) ** lost for lost in range(50))
    assert race.probability(lambda s: s[0] == 50) == wins
