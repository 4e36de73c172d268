"""Every way of evaluating a formula gives each function one meaning, at negative and edge arguments too."""

import math
import pickle
from fractions import Fraction

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from analytic import Formula, derive
from analytic._quantity.domain import Domain
from chains import ChainError, decimal
from chains._expressions.parser import number_tree
from chains._expressions.to_sympy import as_sympy

n, k = sympy.symbols("n k")
BOX = Domain.of([n, k], (), sympy.true, "-6 <= n <= 6 and -6 <= k <= 6")


def comb(a, b):
    return math.comb(a, b) if 0 <= b <= a else 0


def harmonic(a, order=1):
    math.factorial(a)  # which refuses a negative number
    return sum(Fraction(1, j**order) for j in range(1, a + 1))


def recurrent(first, second, index):
    for _ in range(abs(index)):
        first, second = (second, first + second) if index > 0 else (second - first, first)
    return first


MEANINGS = {
    "C(n, k)": comb,
    "C(n - 1, 1) + C(k, 0)": lambda n, k: comb(n - 1, 1) + comb(k, 0),
    "C(n + k, k)/2^n": lambda n, k: comb(n + k, k) / Fraction(2) ** n,
    "n % k": lambda n, k: n % k,
    "n // k": lambda n, k: n // k,
    "ceil(n/4) - floor(k/3)": lambda n, k: -(-n // 4) - k // 3,
    "H(n) + H(k, 2)": lambda n, k: harmonic(n) + harmonic(k, 2),
    "k/n!": lambda n, k: Fraction(k, math.factorial(n)),
    "F(n) + 100*L(k)": lambda n, k: recurrent(0, 1, n) + 100 * recurrent(2, 1, k),
    "n^k": lambda n, k: Fraction(n) ** k,
    "0^k + n": lambda n, k: Fraction(0) ** k + n,
    "sum(j^2, j, k, n)": lambda n, k: sum(j * j for j in range(k, n + 1)),
    "sum(sum(i, i, j, k), j, 1, n)": lambda n, k: sum(sum(range(j, k + 1)) for j in range(1, n + 1)),
    "sum(C(k - j, 2), j, 0, abs(n))": lambda n, k: sum(comb(k - j, 2) for j in range(abs(n) + 1)),
    "max(C(n, 1), k) if C(k, 2) == 0 else 7": lambda n, k: max(comb(n, 1), k) if comb(k, 2) == 0 else 7,
}


def formula_of(text, domain=BOX):
    return Formula(as_sympy(number_tree(text, ["n", "k"])), "proved", domain, (), (), {})


@pytest.mark.parametrize("text", MEANINGS)
@settings(max_examples=12, derandomize=True, deadline=None)
@given(a=st.integers(-6, 6), b=st.integers(-6, 6))
def test_all_evaluators_agree_with_python(text, a, b):
    formula = formula_of(text)
    try:
        right = Fraction(MEANINGS[text](a, b))
    except (ValueError, ZeroDivisionError):
        for evaluate in (formula, lambda *point: formula.decimal(8, *point)):
            with pytest.raises(ChainError):
                evaluate(a, b)
        return
    assert formula(a, b) == right
    assert formula.decimal(8, a, b) == decimal(right, 8)
    assert formula.expr.subs(n, a).subs(k, b).doit() == right == formula.expr.subs(k, b).subs(n, a).doit()
    assert pickle.loads(pickle.dumps(formula.expr)) == formula.expr


def test_first_plot_and_limit_share_that_meaning():
    line = Domain.of([n], (), sympy.true, "n >= -400")
    assert formula_of("C(n, 2)", line).first(at_least=1) == 2
    assert list(formula_of("C(n, 1)", line).plot(up_to=-398, terms=0).lines[0].get_ydata()) == [0, 0, 0]
    assert formula_of("1 + C(5 - n, 2)", line).limit() == 1 == formula_of("1 + C(n, n + 2)", line).limit()


def test_the_expression_is_sympys_own_where_the_meanings_agree():
    inside = Domain.of([n, k], (), sympy.true, "1 <= k <= n")
    assert formula_of("C(n - 1, k - 1)", inside).expr == sympy.binomial(n - 1, k - 1)
    assert formula_of("sum(k/j, j, 1, n - 1)", inside).expr.func is sympy.Sum
    assert derive(lambda n: math.comb(2 * n, n)).expr == sympy.binomial(2 * n, n)
    outside, plain = formula_of("C(n, k)"), formula_of("C(n, k)", inside)
    assert (str(outside), outside.latex()) == (str(plain), plain.latex())
