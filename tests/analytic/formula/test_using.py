import itertools

import mpmath
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import EulerGamma, Rational, log, pi

from analytic import derive
from chains import ChainError

n = sympy.Symbol("n")


@pytest.mark.parametrize(
    ("text", "bound", "expected"),
    [
        ("(n^2 + 7n - 1)/2", {"at_least": 1800}, 57),
        ("2n - 1", {"at_least": 10**30}, 5 * 10**29 + 1),
        ("n(1000 - n)", {"at_least": 250_000}, 500),
        ("n/(n + 1)", {"at_least": "1 - 10^-9"}, 10**9 - 1),
        ("H(n)", {"at_least": 20}, 272_400_600),
        ("H(n)", {"at_least": 100}, 15092688622113788323693563264538101449859497),
        ("(-1)^n n", {"at_most": -1000}, 1001),
        ("n^3 (99/100)^n", {"at_least": 1_320_000}, 286),
        ("C(2n, n)/4^n", {"at_most": 0.01}, 3183),
        ("n/2 sum(2^k/k, k, 1, n)", {"at_least": 10**80}, 266),
    ],
)
def test_first(sequence, text, bound, expected):
    assert derive(sequence(text)).first(**bound) == expected


@settings(max_examples=15)
@given(st.integers(1, 400), st.integers(-50, 50), st.integers(1, 10**5))
def test_first_agrees_with_a_scan(dip, wobble, bound):
    def value(n):
        return (n - dip) ** 2 - dip**2 + wobble * (-1) ** n * n

    assert derive(value).first(at_least=bound) == next(k for k in itertools.count(1) if value(k) >= bound)


def test_first_refuses(sequence):
    with pytest.raises(ChainError, match="does not reach 1"):
        derive(sequence("n/(n + 1)")).first(at_least=1)
    two = derive(sequence("k(n - k)", two=True), where=lambda n, k: 0 < k < n)
    assert two.first(at_least=24, n=10) == 4
    with pytest.raises(ChainError, match="does not reach 26"):
        two.first(at_least=26, n=10)
    with pytest.raises(ChainError, match="one integer parameter"):
        two.first(at_least=24)


@pytest.mark.parametrize(
    ("text", "terms", "expected"),
    [
        ("nH_n", 4, n * log(n) + EulerGamma * n + Rational(1, 2) - 1 / (12 * n)),
        ("n^2 H(n, 2) - nH_n", 3, pi**2 * n**2 / 6 - n * log(n) - (EulerGamma + 1) * n),
        ("n/2 sum(2^k/k, k, 1, n)", 3, 2**n * (1 + 1 / n + 3 / n**2)),
        ("4^n/C(2n, n)", 2, sympy.sqrt(pi * n) + sympy.sqrt(pi) / (8 * sympy.sqrt(n))),
        ("2^(n + 1) - 2", 5, 2 * 2**n - 2),
        ("n! sum((-1)^k/k!, k, 0, n)", 1, sympy.sqrt(2 * pi * n) * n**n * sympy.exp(-n - 1)),
        ("n//3", 1, n / 3),
    ],
)
def test_known_expansions(sequence, text, terms, expected):
    expansion = derive(sequence(text)).asymptotic(terms)
    assert all(abs((expansion / expected).subs(n, size).evalf(40) - 1) < 1e-35 for size in (7, 30))


@pytest.mark.parametrize(
    "text",
    [
        "H(2n) - H(n)/2",
        "1/H(n)",
        "F(n)/F(n + 1)",
        "n/(1 + 3^n) - 2",
        "sum(k!, k, 1, n)",
        "n!/n^n",
        "sum(1/(k 2^k), k, 1, n)",
    ],
)
def test_more_terms_give_a_smaller_error(sequence, text):
    formula, precision = derive(sequence(text)), mpmath.mp.prec
    rough, fine = (abs(formula.asymptotic_error(terms, n=60)) for terms in (1, 3))
    assert fine < rough / 20 < formula(60) ** 2 + 1
    assert mpmath.mp.prec == precision


def test_large_arguments_stay_exact_and_printable(sequence):
    value = derive(sequence("nH_n"))(20_000)
    assert value.q.bit_length() > 28_000
    assert "(8672 digits)" in str(value)


def test_the_plot_shows_the_formula_the_solves_and_the_expansion(sequence):
    formula, solves, expansion = derive(sequence("nH_n")).plot(up_to=20).lines
    assert formula.get_ydata()[2] == solves.get_ydata()[2] == 5.5
    assert expansion.get_ydata()[-1] == pytest.approx(20 * float(log(20) + EulerGamma))
