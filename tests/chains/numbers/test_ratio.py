import sympy
from hypothesis import given
from hypothesis import strategies as st

from chains._numbers.convert import polynomial_expr, to_scalar
from chains._numbers.ratio import Ratio, symbols_of, variable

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
