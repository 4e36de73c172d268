from dataclasses import replace
from fractions import Fraction

import pytest
import sympy
from hypothesis import given, settings

from chains import Chain, ChainError
from tests.chains.reference import assert_agree, games, tries, walk

p, q, c = sympy.symbols("p q c")


def varied(game, p, c):
    """The first two moves of every other state share their probability as p and 1 - p, and one costs c."""
    moves = dict(game.moves)
    for state, row in game.moves.items():
        if len(row) > 1 and state % 2 == 0:
            (a, x, costs), (b, y, other), *rest = row
            pair = [(a, (x + y) * p, costs), (b, (x + y) * (1 - p), {**other, "b": c})]
            moves[state] = [move for move in pair if move[1]] + rest
    return replace(game, moves=moves, opening={**game.opening, "b": c * p})


@settings(max_examples=20)
@given(games(most=3, traps=False))
def test_symbolic_answers_are_right_at_a_point(game):
    point = {p: Fraction(2, 7), c: Fraction(-5, 3)}
    chain, plain, goal = varied(game, p, c).chain(), varied(game, *point.values()), max(game.ends)
    pairs = [(chain, plain), (chain.lump(), plain)]
    if conditioned := plain.given({goal}):
        pairs += [(chain.given(goal), conditioned), (chain.given(goal).lump(), conditioned)]
    for symbolic, expected in pairs:
        mean = expected.moment("b", 1)
        assert symbolic.total("b").mean().subs(point) == mean
        assert symbolic.total("b").variance().subs(point) == expected.moment("b", 2) - mean**2
        assert symbolic.probability(goal).subs(point) == expected.from_start(expected.chances({goal}))
        assert symbolic.assumptions.subs(point)
        assert_agree(symbolic.subs(p=point[p]).subs(c=point[c]), expected, ["b"])


@given(games(most=4))
def test_substitution_is_right_where_a_move_vanishes(game):
    for value in (0, 1):
        assert_agree(varied(game, p, c).chain().subs({p: value, "c": 2}), varied(game, value, 2), [None, "b"])


def test_answers_are_reduced_so_that_one_half_gives_the_fair_game():
    biased, half = walk(6, 2, p), {p: sympy.S.Half}
    assert biased.steps().mean().subs(half) == 8
    assert biased.probability(6).subs(half) == Fraction(1, 3)
    assert biased.given(6).steps().mean().subs(half) == Fraction(32, 3)
    assert tries(p).steps().variance() == (1 - p) / p**2


def test_assumptions():
    positive = sympy.Symbol("p", positive=True)
    assert walk(4, 2, p).given(4).assumptions == (p > 0) & (p < 1)
    assert tries(2 * positive).assumptions == (positive < sympy.S.Half)
    assert tries(p * q).given(1).subs(q=0.5).assumptions == (p > 0) & (p < 2)
    assert tries(p**5 + p).assumptions.subs(p, sympy.S.Half) and not tries(p**5 + p).assumptions.subs(p, 1)
    assert tries(0.5).assumptions == sympy.true


def test_symbolic_weights_that_sum_to_a_fraction():
    size = 40

    def step(k):
        return [(k + 1, 1), (k - 1, 2)] if k > 1 else [(0, p), (size, Fraction(1, 3) - p), (2, 1)]

    chain = Chain.explore(5, step, until={0, size}, weights=True)
    assert chain.steps().variance() == chain.subs(p=0.1).steps().variance()


def test_a_symbol_that_cancels_is_still_checked():
    chain = Chain.explore(0, lambda _: [(1, p), (1, 1 - p)], until=1)
    assert chain.subs(p=0.5).steps().mean() == 1
    with pytest.raises(ChainError, match="negative"):
        chain.subs(p=2)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda chain: chain.subs(P=0.5), "Unknown symbol 'P'"),
        (lambda chain: chain.subs(p=2), "negative"),
        (lambda chain: chain.subs(p=None), "For p"),
        (lambda chain: chain.subs(p), "by name"),
        (lambda chain: chain.given(4).subs(p=0), "before conditioning"),
        (lambda chain: chain.given(4).lump().subs(p=0), "before conditioning"),
        (lambda chain: chain.given(4).subs(p=-1), "negative"),
    ],
)
def test_refusals(ask, message):
    with pytest.raises(ChainError, match=message):
        ask(walk(4, 2, p))
