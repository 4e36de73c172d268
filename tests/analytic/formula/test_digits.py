import mpmath
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from analytic import derive
from analytic._formula.enclosure import sure_decimal
from chains import ChainError, decimal
from chains._expressions.evaluate import value_at
from chains._expressions.parser import parse_expression


def digits_of(text, n, digits=12):
    return sure_decimal(parse_expression(text, ["n"]), {"n": n}, digits)


@pytest.mark.parametrize(
    "text",
    [
        "n^2 H(n, 2) - n H(n)",
        "n/2 sum(2^k/k, k, 1, n)",
        "sum((-1)^k/k!, k, 0, n) - 1/3",
        "sum((-1)^k/(2k + 1), k, 0, n)",
        "sum(k^3/((k^2 + 1)(2k - 1)^2), k, 1, n)",
        "sum(1/(n + 1 - k)^2, k, 1, n)",
        "sum(C(n, k) (-1)^k/(k + 1), k, 0, n)",
        "sum(n!/((n - k)! n^k), k, 1, n)",
        "sum(k (k - 100) (99/100)^k, k, 1, n)",
        "C(2n, n)/4^n + (-1)^n/n",
        "F(n + 2)/2^n + L(n)/3^n",
        "H(n // 2) if n % 3 == 0 else -n!",
        "(n/(n + 1))^n - H(n)/n^n",
    ],
)
@pytest.mark.parametrize("n", [7, 402, 403])
def test_digits_are_those_of_the_exact_value(text, n):
    assert digits_of(text, n, 25) == decimal(value_at(parse_expression(text, ["n"]), {"n": n}), 25)


@given(st.fractions(max_denominator=1000), st.integers(-60, 60), st.integers(1, 20))
def test_the_text_is_that_of_decimal(fraction, exponent, digits):
    value = sympy.Rational(fraction) * sympy.Integer(10) ** exponent * sympy.Rational(10**30 + 1, 10**30)
    assert sure_decimal(value, {}, digits) == decimal(value, digits)


def test_huge_sizes():
    n = 10**14
    assert derive(lambda n: sympy.harmonic(n)).decimal(12, n=n - 1) == "32.8134069668"
    assert digits_of("sum((-1)^(k + 1)/k, k, 1, n)", n) == "0.69314718056"
    assert digits_of("1 - 2^-n", n) == "1"
    assert digits_of("n (H(n + 1) - H(n))", n, 16) == "0.99999999999999"
    with mpmath.workdps(60):
        assert digits_of("n/2 sum(2^k/k, k, 1, n)", n) == mpmath.nstr(mpmath.mpf(2) ** n, 12)
        assert digits_of("C(2n, n)/4^n", n) == mpmath.nstr(1 / mpmath.sqrt(mpmath.pi * n), 12)


def test_values_that_no_ball_settles():
    assert digits_of("H(n + 1) - H(n) - 1/(n + 1)", 50) == "0"
    with pytest.raises(ChainError, match="cannot be made sure"):
        digits_of("3/20 + 3^-n", 10**14, 1)
    with pytest.raises(ChainError, match="cannot be made sure"):
        digits_of("sum(H(k)/k^3, k, 1, n)", 10**14)


def test_exceptions_and_symbols(sequence):
    assert derive(lambda n: max(n, 3) ** 2).decimal(3, n=1) == "9"
    formula = derive(sequence("1 - p^n"))
    assert formula.decimal(5, n=10**14, p="1 - 10^-14") == "0.63212"
    with pytest.raises(ChainError, match="depend on p"):
        formula.decimal(5, n=3)
