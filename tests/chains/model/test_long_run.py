from fractions import Fraction

import pytest
import sympy
from hypothesis import given, settings

from chains import Chain, ChainError
from tests.chains.reference import games


def limit_of_averages(game):
    """The start, projected on the fixed vectors of P along the range of I - P."""
    states = list(game.moves)
    moves = {s: game.played(s) or [(s, 1, {})] for s in states}
    gap = sympy.eye(len(states)) - sympy.Matrix(
        [[sum(p for to, p, _ in moves[i] if to == j) for j in states] for i in states]
    )
    right, left = sympy.Matrix.hstack(*gap.nullspace()), sympy.Matrix.hstack(*gap.T.nullspace()).T
    start = sympy.Matrix([[game.start.get(s, 0) for s in states]])
    return dict(zip(states, start * right * (left * right).inv() * left, strict=True))


@settings(max_examples=40)
@given(games())
def test_shares_and_rates_agree_with_linear_algebra(game):
    for played in (game, game.until(set()), closed(game)):
        chain, shares = played.chain(), limit_of_averages(played)
        assert chain.long_run() == shares
        assert chain.long_run(lambda s: s * s) == sum(s * s * share for s, share in shares.items())
        rate = sum(share * p * costs["a"] for s, share in shares.items() for _, p, costs in played.played(s))
        assert (chain.total("a").rate(), (3 * chain.total("a") - 1).rate()) == (rate, 3 * rate)


def closed(game):
    """The first ending leads back to the first state."""
    again = min(game.ends)
    return type(game)(game.moves | {again: [(0, 1, {"a": 2, "b": 0})]}, game.ends - {again}, game.start)


def test_a_periodic_and_reducible_chain():
    moves = {0: [(1, 0.25), (3, 0.75)], 1: [(2, 1)], 2: [(1, 1)], 3: [(3, 0.5), (4, 0.5)], 4: [(3, 1)]}
    chain = Chain.explore(0, moves.get)
    assert (chain.long_run(1), chain.long_run()[3], chain.long_run({0})) == (Fraction(1, 8), Fraction(1, 2), 0)
    assert chain.steps().rate() == 1


def test_a_dict_gives_values_and_is_no_set_of_states():
    weather = Chain.from_matrix([[0.9, 0.1], [0.5, 0.5]], start=0)
    assert weather.long_run({0: 6, 1: 12}) == 7
    assert Chain.explore(0, lambda k: [(k + 1, 0.5), (k, 0.5)], horizon=1).final({0: 6, 1: 12}).mean() == 9
    with pytest.raises(ChainError, match="no value for the state 1"):
        weather.long_run({0: 6})


def test_symbols_and_the_display():
    a, b = sympy.symbols("a b")
    assert Chain.from_matrix([[1 - a, a], [b, 1 - b]], start=0).long_run() == {0: b / (a + b), 1: a / (a + b)}
    weather = Chain.from_matrix([[0.9, 0.1], [0.5, 0.5]], start=0)
    assert "5/6" in repr(weather) and "5/6" in repr(weather.steps())
    assert "1/30" in repr(Chain.explore(0, lambda k: [((k + 1) % 30, 1)]))
