import math

import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from chains._numbers.convert import polynomial_expr, to_scalar
from chains._numbers.ratio import Ratio, irreducibles, symbols_of, variable

SYMBOLS = (sympy.Symbol("q"), sympy.Symbol("p", positive=True), sympy.Dummy("z"))
terms = st.lists(st.tuples(st.integers(-3, 3), *[st.integers(0, 3)] * 3), min_size=1, max_size=6)


def polynomial(terms):
    return sympy.Add(*(c * sympy.Mul(*map(sympy.Pow, SYMBOLS, powers)) for c, *powers in terms))


@given(terms)
def test_a_polynomial_is_built_just_as_sympy_builds_it(terms):
    if type(value := to_scalar(expected := polynomial(terms))) is Ratio:
        assert polynomial_expr(value.top, symbols_of(value.top)) == expected


@given(terms, terms)
def test_a_hash_does_not_depend_on_symbols_that_have_cancelled(above, below):
    other, bottom = variable(sympy.Symbol("other")), to_scalar(polynomial(below))
    if type(bottom) is Ratio:
        value = to_scalar(polynomial(above)) / bottom
        assert hash(value + other - other) == hash(value)


@settings(max_examples=30)
@given(terms, terms, terms)
def test_long_sums_and_products_are_in_lowest_terms(first, second, third):
    q, p, z = map(variable, SYMBOLS)
    a, b, c = (to_scalar(polynomial(each)) + p**4 for each in (first, second, third))
    shared = (q - 2 * p + z) ** 3
    left, right = a / (shared * b), (c * b - a) / (shared * b * (3 - p)) + b / shared
    for value, expected in (
        (left + right - left, right),
        (left * right / left, right),
        (right * shared, shared * right),
    ):
        assert value == expected
        if type(value) is Ratio:
            assert value.top.gcd(value.bottom).is_one() and value.bottom.leading_coefficient() > 0
    assert left - left == 0


def test_a_polynomial_with_many_factors_along_an_axis_is_factored_rightly():
    q, p, _ = map(variable, SYMBOLS)
    parts = [math.prod(p + k for k in range(1, 25)) + q * (p + q + 1) ** 22, 2 * p - 3 * q + 1, p + q]
    whole = (-6 * parts[0] * parts[1] * parts[2] ** 2).top
    content, factors = irreducibles(whole)
    assert sorted((len(factor), power) for factor, power in factors) == [(2, 2), (3, 1), (len(parts[0].top), 1)]
    assert abs(content) == 6 and content.p * math.prod(factor**power for factor, power in factors) == whole
