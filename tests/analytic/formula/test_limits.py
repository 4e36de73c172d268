import pytest
import sympy
from sympy import Rational, oo

from analytic import catalogue, derive
from analytic._formula.growth import Growth
from chains import ChainError
from chains._expressions.parser import parse_expression

n, k, p = sympy.symbols("n k p")


def limit_of(text, condition=(p >= 0) & (p <= 1)):
    expr = parse_expression(text, ["n", "k", "p"])
    return Growth(expr, n, tuple({p} & expr.free_symbols), condition, {k: 1}).limit()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("H(2n) - H(n)", "log(2)"),
        ("(1 - 1/n)^n", "exp(-1)"),
        ("(1 - p/n)^n", "exp(-p)"),
        ("sum((-1)^j/j!, j, 0, n)", "exp(-1)"),
        ("F(n + 1)/F(n)", "(1 + sqrt(5))/2"),
        ("n (3 + (-1)^n)", "oo"),
        ("(n // 3)/n", "1/3"),
        ("n if n <= 10^20 else 5", "5"),
        ("min(n, k)", "k"),
        ("C(n, k)/n^k", "1/factorial(k)"),
        ("k (n - k)", "oo"),
        ("n (1 - (1 - 1/n)^k)", "k"),
        ("(1 - 1/k)^n + k", "k"),
        ("p^n", "Piecewise((0, p < 1), (1, True))"),
        ("(2p)^n", "Piecewise((0, p < 1/2), (1, Eq(p, 1/2)), (oo, True))"),
        ("n (3p - 1) + 2", "Piecewise((-oo, p < 1/3), (2, Eq(p, 1/3)), (oo, True))"),
        ("(1 + (2p - 1)^n)/2", "Piecewise((nan, Eq(p, 0)), (1/2, p < 1), (1, True))"),
        ("(2p^2)^n", "Piecewise((0, p < sqrt(2)/2), (1, Eq(p, sqrt(2)/2)), (oo, True))"),
        ("C(2n, n) (p (1 - p))^n sqrt(n)", "Piecewise((0, p < 1/2), (1/sqrt(pi), Eq(p, 1/2)), (0, True))"),
    ],
)
def test_limits(text, expected):
    limit, expected = limit_of(text), sympy.sympify(expected)
    assert limit == expected or sympy.expand(limit - expected) == 0


def test_refusals(sequence):
    with pytest.raises(ChainError, match="no limit"):
        limit_of("(-1)^n + 1/n")
    with pytest.raises(ChainError, match="Give a value to k"):
        limit_of("n (k - 3)")
    with pytest.raises(ChainError, match="which integer"):
        derive(sequence("k/(n + k)", two=True)).limit()
    with pytest.raises(ChainError, match="grow"):
        derive(sequence("n^2"), where="n <= 50").limit()


@pytest.mark.slow
def test_ruin_against_a_growing_bank():
    ruin = catalogue.load("biased-ruin")
    formula = derive(ruin.steps().mean())
    limit, expansion = formula.limit(), formula.asymptotic(2)
    low, fair, high = ({p: Rational(tenths, 10), k: 3} for tenths in (3, 5, 7))
    assert [limit.subs(at) for at in (low, fair, high)] == [Rational(15, 2), oo, oo]
    for at in (low, fair, high):
        exact = ruin(n=60, k=3, p=at[p]).steps().mean()
        assert abs(expansion.subs(at).subs(n, 60) - exact) < 1e-15
