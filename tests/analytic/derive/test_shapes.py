"""Shapes whose bases or summands are read from the terms, and how formulas are written."""

from fractions import Fraction

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from analytic import derive
from analytic._formula.tidy import tidy
from chains import Rules
from chains._documents.formulas import formula_text
from chains._expressions.evaluate import value_at
from chains._expressions.parser import parse_expression
from chains._numbers.convert import to_scalar

SAMPLE = {"n": 5, "t": 9, "m": 3, "p": to_scalar(Fraction(2, 7)), "z": to_scalar(Fraction(2, 11))}


@pytest.mark.slow
@pytest.mark.parametrize(
    "text", ["(1 + 1/n)^n", "n - n*(1 - 1/n)^n", "(1 + 3/(n + 1))^n + n", "1 - n!/(n + 1)^n", "(n + 2)^n/n!"]
)
def test_a_base_that_grows_with_its_exponent(sequence, text):
    formula = derive(function := sequence(text))
    assert formula(157) == function(157)


@pytest.mark.slow
@pytest.mark.parametrize(
    "text",
    [
        "n*(1 + (1 - 2/n)^k)/2",
        "n!/(n^k*(n - k)!)",
        "sum(5^(n - j)*binomial(n, j)/6^n, j, k, n)",
        "sum(p^j*(1 - p)^(n - j)*binomial(n, j), j, k, n)",
    ],
)
def test_two_parameters_come_back_as_written(sequence, text):
    assert str(derive(sequence(text, two=True), where="0 < k <= n", seconds=120)) == text


@pytest.mark.slow
def test_the_problem_of_points():
    moves = [{"to": {name: f"{name} - 1"}, "probability": "1/2"} for name in "xy"]
    parameters = {"a": "integer", "b": "integer"}
    rules = Rules(parameters=parameters, start={"x": "a", "y": "b"}, until="x == 0 or y == 0", moves=moves)
    wins = sum(sympy.binomial(124, j) for j in range(70, 125))
    assert derive(rules.probability("x == 0"), seconds=120)(a=70, b=55) == wins / 2**124


@pytest.mark.slow
def test_a_law_with_its_argument_as_a_parameter():
    moves = [{"to": {"k": "k + 1"}, "probability": "p"}, {"probability": "1 - p"}]
    parameters = {"n": "integer", "t": "integer", "p": "real"}
    rules = Rules(
        parameters=parameters, assume="1 <= n <= t and 0 < p < 1", start={"k": 0}, until="k == n", moves=moves
    )
    assert str(derive(rules.steps().pmf("t"), seconds=120)) == "p^n*(1 - p)^(t - n)*binomial(t - 1, n - 1)"


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("n*(p/(1 - p))^n*(1 - p)^t*binomial(t, n)/t", "p^n*(1 - p)^(t - n)*binomial(t - 1, n - 1)"),
        ("n^2*((n - 1)^2/n^2)^m", "n^2*(1 - 1/n)^(2*m)"),
        ("8*3^(n - 2)/2^n", "2*(3/2)^(n - 2)"),
        ("p*z - z + 1", "1 - z*(1 - p)"),
        ("m*n - m + 1", "m*n - m + 1"),
        ("2*(84 + 24*sqrt(181))/((5 + sqrt(181))*(19 - sqrt(181)))", "3*(21 + sqrt(181))/13"),
    ],
)
def test_formulas_are_written_as_in_books(text, written):
    assert formula_text(tidy(parse_expression(text, list(SAMPLE)), SAMPLE)) == written


FACTORS = ["n", "1/t", "(t - n)", "1/(n + 1)", "(t + 1)", "C(t, n)", "12", "(-2/3)^n", "6^(t - n)", "((t - 1)/t)^(2*n)"]


@given(st.lists(st.sampled_from([*FACTORS, "(p/(1 - p))^n", "(1 - p)^(t + 1)"]), min_size=2, max_size=5))
@settings(max_examples=30)
def test_rewriting_keeps_the_value(factors):
    expr = parse_expression("*".join(factors), list(SAMPLE))
    neat = tidy(expr, SAMPLE)
    for n, t in ((0, 2), (3, 3), (4, 2), (2, 11)):
        values = {**SAMPLE, "n": n, "t": t}
        assert value_at(neat, values) == value_at(expr, values)


@pytest.mark.slow
def test_an_edge_of_the_range_gets_a_case():
    formula = derive(lambda n, r: Fraction(r**n - 1, r - 1) if r > 1 else n, seconds=120)
    assert (formula(n=90, r=1), formula(n=90, r=2)) == (90, 2**90 - 1)
