"""Probabilities that hold algebraic constants."""

import pytest
import sympy
from sympy import Rational, cbrt, log, sqrt

from chains import Chain, ChainError

p = sympy.Symbol("p")
ZEROS = [
    (sqrt(2) - 1) ** 2 + 2 * sqrt(2) - 3,
    sqrt(3 + 2 * sqrt(2)) - 1 - sqrt(2),
    cbrt(2 + sqrt(5)) - (1 + sqrt(5)) / 2,
    log(6) - log(2) - log(3),
    p * (1 + sqrt(2)) ** 2 - p * (3 + 2 * sqrt(2)),
]


def test_a_row_may_sum_to_one_through_its_roots():
    chain = Chain.from_matrix([[(sqrt(2) - 1) ** 2, 2 * sqrt(2) - 2], [0, 1]], start=0)
    assert sympy.simplify(chain.steps().mean() - (sqrt(2) + 1) / 2) == 0


@pytest.mark.parametrize("zero", ZEROS, ids=str)
def test_a_disguised_zero_is_no_move(zero):
    chain = Chain.explore("in", lambda state: [("in", 1 - zero), ("out", zero)], until="out")
    assert chain.states == ("in",) and chain.steps().mean() == sympy.oo
    with pytest.raises(ChainError, match="divides by zero"):
        Chain.explore(0, lambda state: [(1, 1, {"a": sympy.Pow(zero, -1, evaluate=False)})], until=1)


def test_a_tiny_probability_is_still_a_move():
    tiny = sqrt(10**60 + 1) - 10**30
    chain = Chain.explore("in", lambda state: [("in", 1 - tiny), ("out", tiny)], until="out")
    assert chain.probability("out") == 1


def test_a_row_that_misses_one_is_still_refused():
    with pytest.raises(ChainError, match="not 1"):
        Chain.from_matrix([[sqrt(2) / 2, Rational(3, 10)], [0, 1]], start=0)


def test_a_zero_that_cannot_be_decided_is_refused():
    zero = sympy.sin(1) ** 2 + sympy.cos(1) ** 2 - 1
    with pytest.raises(ChainError, match="may be 0"):
        Chain.explore("in", lambda state: [("in", 1 - zero), ("out", zero)], until="out")
