"""From a step function or Rules to the answer, against plain Fraction arithmetic and known formulas."""

import random
from decimal import Decimal
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
import sympy
from flint import fmpq, fmpq_mat
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from chains import Chain, ChainError, Rules
from chains._solvers import components
from chains._solvers.matrix import row_offsets

HALF = Fraction(1, 2)


def plain_mean(moves):
    """Of the cost "c", where state len(moves) ends the game."""
    size = len(moves)
    entries, side = fmpq_mat(size, size), fmpq_mat(size, 1)
    for i, row in enumerate(moves):
        entries[i, i] = 1
        for j, chance, costs in row:
            share = fmpq(*Fraction(chance).as_integer_ratio())
            side[i, 0] += share * costs["c"]
            if j < size:
                entries[i, j] -= share
    return sympy.Rational(str(entries.solve(side)[0, 0]))


@given(st.integers(0, 10**6), st.sampled_from([9, 2**16, 2**26, 2**32, 2**52, 2**63, 2**90]), st.integers(0, 64))
def test_denominators_and_costs_around_the_size_of_a_word(seed, height, cost_bits):
    rng, size, moves = random.Random(seed), 6, []
    for i in range(size):
        chances = [Fraction(rng.randint(0, height // 4), rng.randint(height, 2 * height)) for _ in range(3)]
        targets = [*rng.choices(range(size), k=3), i + 1]
        costs = [{"c": rng.randint(-(2**cost_bits), 2**cost_bits)} for _ in targets]
        moves.append(list(zip(targets, [*chances, 1 - sum(chances)], costs, strict=True)))
    assert Chain.explore(0, moves.__getitem__, until=size).total("c").mean() == plain_mean(moves)


def test_weights_whose_sum_passes_a_word():
    moves = [(0, 2**51)] * 8191 + [(1, 2**51)]
    assert Chain.explore(0, lambda _: moves, until=1, weights=True).steps().mean() == 8192


def test_a_sum_that_is_wrong_by_a_multiple_of_a_word_is_refused():
    moves = [(1, 2**51)] * 8192 + [(1, 1)]
    with pytest.raises(ChainError, match="too much"):
        Chain.explore(0, lambda _: moves, until=1)


def test_decimals_of_twenty_digits():
    up = Decimal("0.51234567890123456789")
    chain = Chain.explore(70, lambda k: [(k + 1, up), (k - 1, 1 - up)], until={0, 150})
    ratio = (1 - sympy.Rational(str(up))) / sympy.Rational(str(up))
    assert chain.probability(150) == (1 - ratio**70) / (1 - ratio**150) == chain.probabilities(150)[70]


def test_a_long_path_has_its_known_moments():
    steps = Chain.explore(700, lambda k: [(k + 1, HALF), (k - 1, HALF)], until={0, 3000}).steps()
    assert steps.mean() == 700 * 2300
    assert steps.variance() == 700 * 2300 * (700**2 + 2300**2 - 2) // 3


def test_a_long_race_agrees_with_its_recurrence():
    n, means = 5000, [fmpq(0)] * 3
    for _ in range(n):
        means.append(1 + sum(means[-3:]) / 3)
    chain = Chain.explore(0, lambda k: [(k + 1, 1), (k + 2, 1), (k + 3, 1)], until=lambda k: k >= n, weights=True)
    assert chain.steps().mean() == sympy.Rational(int(means[-1].p), int(means[-1].q))


def test_a_run_of_heads_is_beyond_floats():
    assert Chain.explore(0, lambda k: [(k + 1, HALF), (0, HALF)], until=400).steps().mean() == 2**401 - 2


@pytest.mark.parametrize(("size", "shuffled"), [(25, False), (160, False), (160, True)])
@given(st.integers(0, 10**6))
def test_components_and_reach_agree_with_networkx(size, shuffled, seed):
    def numbered_at_random(graph, connection):
        count, labels = connected_components(graph, connection=connection)
        return count, np.random.default_rng(seed).permutation(count)[labels]

    rng = random.Random(seed)
    edges = sorted((rng.randrange(size), rng.randrange(size)) for _ in range(rng.randint(1, 5 * size // 2)))
    sources, targets = np.array(edges).T
    graph, offsets = nx.DiGraph(edges), row_offsets(sources, size)
    graph.add_nodes_from(range(size))
    with pytest.MonkeyPatch.context() as patch:
        if shuffled:
            patch.setattr("scipy.sparse.csgraph.connected_components", numbered_at_random)
        labels = components.components(offsets, targets)
    found = {frozenset(np.flatnonzero(labels == label).tolist()) for label in labels}
    assert found == set(map(frozenset, nx.strongly_connected_components(graph)))
    assert (labels[sources] >= labels[targets]).all()
    reached = np.flatnonzero(components.reach(offsets, targets, [0, 1]))
    assert set(reached.tolist()) == {0, 1} | nx.descendants(graph, 0) | nx.descendants(graph, 1)


@pytest.mark.parametrize(
    ("text", "function"),
    [
        ("x + 1", lambda x, y: x + 1),
        ("x + n - 1", lambda x, y: x + 2),
        ("x + n/3", lambda x, y: x + 1),
        ("x + y + 1", lambda x, y: x + y + 1),
        ("2*x + 1", lambda x, y: 2 * x + 1),
        ("x + x^2 + 1", lambda x, y: x + x * x + 1),
        ("3*n", lambda x, y: 9),
    ],
)
def test_rules_move_as_their_expressions_say(text, function):
    moves = [{"to": {"x": text}, "probability": "1/n"}, {"to": {"y": "y + 1"}, "probability": "1 - 1/n"}]
    rules = Rules(parameters={"n": "integer"}, start={"x": 0, "y": 0}, moves=moves, until="x >= 9 or y >= 4")

    def step(state):
        return [((function(*state), state[1]), 1), ((state[0], state[1] + 1), 2)]

    chain = Chain.explore((0, 0), step, until=lambda state: state[0] >= 9 or state[1] >= 4, weights=True)
    assert rules(n=3).states == chain.states
    assert rules(n=3).steps().mean() == chain.steps().mean()


@pytest.mark.parametrize(
    ("move", "complaint"),
    [
        ({"to": {"x": "x + n/2"}, "probability": "1"}, "whole number"),
        ({"to": {"x": "x + 1"}, "probability": "1/(n - 3)"}, "divides by zero"),
        ({"to": {"x": "x + 1"}, "probability": "2 - n"}, "negative"),
    ],
)
def test_a_faulty_constant_is_refused_only_where_it_is_met(move, complaint):
    def rules(*moves):
        return Rules(parameters={"n": "integer"}, start={"x": 0}, moves=moves, until="x >= 2")

    with pytest.raises(ChainError, match=f"move 1, in the state x=0.*{complaint}"):
        rules(move)(n=3)
    assert rules({**move, "when": "x > 5"}, {"to": {"x": "x + 1"}, "probability": "1"})(n=3).steps().mean() == 2
