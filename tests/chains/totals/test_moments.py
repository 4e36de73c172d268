import math
import pickle
from fractions import Fraction

import networkx as nx
import pytest
import sympy
from hypothesis import given

from chains import Chain, ChainError, decimal
from tests.chains.reference import Game, coupon, games, glasses, total_of, tries


@given(games())
def test_moments_agree_with_the_inverse(game):
    for name in (None, "a", "b"):
        total, signs = total_of(game.chain(), name), game.runaway(name)
        if len(signs) > 1:
            with pytest.raises(ChainError, match="undefined"):
                total.mean()
        elif signs:
            assert (total.mean(), total.variance()) == (signs.pop() * sympy.oo, sympy.oo)
            assert (total.moment(0), total.moment(2), total.std()) == (1, sympy.oo, sympy.oo)
        else:
            assert [total.moment(k) for k in (4, 0, 1, 3, 2)] == [game.moment(name, k) for k in (4, 0, 1, 3, 2)]
            assert total.std() ** 2 == total.variance() == game.moment(name, 2) - game.moment(name, 1) ** 2


@given(games(loops=False, traps=False))
def test_moments_agree_with_enumeration(game):
    law, _ = game.enumerated("a", 8)
    for k in range(4):
        assert game.chain().total("a").moment(k) == sum(p * t**k for t, p in law.items())


@given(games(traps=False))
def test_covariance_is_what_the_variance_of_a_sum_needs(game):
    moves = {s: [(to, p, {"a": c["a"] + c["b"]}) for to, p, c in row] for s, row in game.moves.items()}
    both, chain = Game(moves, game.ends, game.start, game.opening), game.chain()
    a, b = chain.total("a"), chain.total("b")
    assert a.variance() + b.variance() + 2 * a.covariance(b) == both.moment("a", 2) - both.moment("a", 1) ** 2
    assert a.covariance(chain.steps()) == chain.steps().covariance("a")
    assert chain.steps().covariance(chain.steps()) == chain.steps().variance()


@given(games(kinds=["rising"]))
def test_values_from_every_state(game):
    for name in (None, "a"):
        total, (_, means, squares) = total_of(game.chain(), name), game.remaining(name, 2)
        endless = set().union(*(part for part in game.closed if not part & game.ends and game.signs(name, part)))
        for state in game.moves:
            finite = not endless & ({state} | nx.descendants(game.graph, state))
            expected = (means[state], squares[state] - means[state] ** 2) if finite else (sympy.oo, sympy.oo)
            assert (total.means()[state], total.variances()[state]) == expected


@pytest.mark.parametrize("amount", [2**31, 2**51, 2**62, 10**30, Fraction(1, 10**30)])
def test_large_amounts_and_weights_do_not_overflow(amount):
    p = Fraction(1, 2**40 + 1)
    total = tries(p, amount, amount).total("a")
    assert (total.mean(), total.variance()) == (amount / p, amount**2 * (1 - p) / p**2)


def test_a_long_deviation_is_exact_and_pickles():
    steps = coupon(3000).steps()
    copy = pickle.loads(pickle.dumps(steps.std()))
    assert copy == steps.std() and copy**2 == steps.variance()
    assert float(decimal(copy)) == pytest.approx(math.sqrt(steps.variance()))
    assert tries(Fraction(3, 4), 3**2000).total("a").std() == 2 * 3**1999
    assert decimal(3 * copy / sympy.sqrt(9 * steps.variance().evalf(70)), 60) == "1"
    assert steps.mean() + 2 * copy > steps.mean() + copy > steps.mean() and (2 * copy) ** 2 == 4 * copy**2


def test_decimals_leave_mpmath_alone():
    import mpmath

    assert decimal(glasses(7).steps().mean(), 40) == "161.0" + "6" * 35 + "7"
    assert mpmath.mp.dps == 15


@pytest.mark.parametrize("order", [-1, 1.5, "2", 101, None])
def test_a_bad_order_is_refused(order):
    with pytest.raises(ChainError, match="order of a moment"):
        glasses(2).steps().moment(order)


def test_covariance_is_refused_across_chains_and_for_endless_games():
    with pytest.raises(ChainError, match="same chain"):
        glasses(2).steps().covariance(glasses(2).steps())
    endless = Chain.from_matrix([[0, 1], [1, 0]], start=0).steps()
    with pytest.raises(ChainError, match="never end"):
        endless.covariance(endless)
