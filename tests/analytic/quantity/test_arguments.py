"""An argument is a probability or a size by what the function does with it."""

import functools
import random
from fractions import Fraction

import numpy as np
import pytest
import sympy

from analytic import check, derive, first, minimum
from analytic._quantity.arguments import real_arguments
from chains import Chain, ChainError, exactly


def tries(chance, wanted=1):
    count = 0
    while wanted:
        count += 1
        wanted -= random.random() < chance
    return count


def weighed(a, b):
    return random.choices([0, 1], weights=[a, b])[0]


def three_ways(a, b):
    return np.random.choice([0, 1, 5], p=[a, b, 1 - a - b])


def heads(count, chance):
    return np.random.binomial(count, chance)


def walk(goal, start, up):
    return Chain.explore(start, lambda x: [(x + 1, up), (x - 1, 1 - up)], until={0, goal}).probability(goal)


@pytest.mark.parametrize(
    ("function", "reals"),
    [
        (lambda p, n: exactly(tries, n, p).mean(), "n"),
        (lambda a, b: exactly(tries, (1 - a) * b).mean(), "ab"),
        (lambda a: exactly(tries, a).mean() * a, "a"),
        (lambda a: exactly(weighed, a, 1 - a).mean(), "a"),
        (lambda a, b: exactly(three_ways, a, b).mean(), "ab"),
        (lambda a, *, b: exactly(heads, a, b).variance(), "b"),
        (functools.cache(lambda a, b, c: walk(a, b, c)), "c"),
        (lambda p: exactly(tries, 1 / p).mean(), ""),
        (lambda p, q: exactly(tries, Fraction(p) / q).mean(), ""),
        (lambda p, q: exactly(weighed, p, q).mean(), ""),
        (lambda p, q: walk(q, p, Fraction(1, 3)), ""),
        (lambda p: min(p, 1), ""),
    ],
)
def test_the_code_decides_and_not_the_name(function, reals):
    assert real_arguments(function) == real_arguments(function) == tuple(reals)


@pytest.mark.parametrize("start", [5, 1000])
def test_a_goal_that_small_numbers_never_reach_is_known_for_a_size_at_once(start):
    seen = []

    def climb(n):
        return Chain.explore(start, lambda k: seen.append(k) or [(k + 1, 1)], until=n).steps().mean()

    assert real_arguments(climb) == ()
    assert max(seen) < start + 5000


def successes(r, chance):
    return exactly(tries, chance, r).mean()


@pytest.mark.parametrize("where", [None, "0 < chance < 1", lambda r, chance: r > 1 and 0 < chance < 1])
def test_a_formula_holds_the_probability_as_a_symbol(where):
    assert derive(successes, where=where)(r=3, chance="2/5") == Fraction(15, 2)


def test_claims_and_searches():
    assert (check("r/chance", successes).kind, check("r", successes).kind) == ("verified", "wrong")
    assert minimum(successes, "chance", r=2, where="chance > 1/2").at == {"chance": 1}
    with pytest.raises(ChainError, match="used as a probability"):
        first(successes, r=2, at_least=3)
    with pytest.raises(ChainError, match="as text"):
        derive(successes, where=lambda chance: chance < 0.4)


def test_a_symbol_is_not_put_where_the_game_would_not_end():
    p = sympy.Symbol("p")

    def step(k):
        return [(k + 1, p * p), (-1, p * (1 - p)), (k, 1 - p)]

    formula = derive(lambda n: Chain.explore(0, step, until={n, -1}).probability(-1))
    assert (formula(3).expand(), formula(3, p=1)) == (1 - p**3, 0)
    with pytest.raises(ChainError, match="may not end"):
        formula(3, p=0)


def test_the_range_is_where_the_draw_has_that_probability():
    formula = derive(lambda x: exactly(tries, 2 * x).mean())
    assert formula.expr == 1 / (2 * sympy.Symbol("x"))
    with pytest.raises(ChainError, match="outside that range"):
        formula(x="3/4")
