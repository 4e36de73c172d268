"""The form in which a formula is printed."""

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from analytic import derive
from analytic._formula.textbook import textbook
from chains._documents.formulas import formula_text
from chains._expressions.parser import parse_expression

NAMES = ["a", "b", "c", "n", "p"]


@pytest.mark.parametrize(
    "text",
    [
        "1 + 2*a*b/(a + b)",
        "1 + 1/a + 1/b + 1/c - 1/(a + b) - 1/(a + c) - 1/(b + c)",
        "1 + (a + b + c)*(1/a + 1/b + 1/c - 1/(a + b) - 1/(a + c) - 1/(b + c))",
        "1 - (H(2*n) - H(n))",
        "(n + 1)/n",
        "(n^2 + 1)/(n + 7)",
    ],
)
def test_the_short_form_is_recovered_from_one_fraction(text):
    assert formula_text(textbook(sympy.factor(parse_expression(text, NAMES)))) == text


def test_a_formula_prints_so_and_keeps_its_expression():
    formula = derive(lambda a, b: 1 + sympy.Rational(2 * a * b, a + b))
    assert (str(formula), formula.latex()) == ("1 + 2*a*b/(a + b)", r"1 + \frac{2 a b}{a + b}")
    assert formula.expr.subs({"a": 2, "b": 6}) == 4


PARTS = ["1", "a", "1/a", "1/a^2", "1/(a + b)", "a*b/(a + b)", "1/(1 - p)", "H(n)", "H(2*n)", "H(n + a)"]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.dictionaries(st.sampled_from(PARTS), st.sampled_from(["1", "-1", "2", "-1/2"]), min_size=2, max_size=4))
def test_what_is_printed_reads_back_equal(weights):
    expr = parse_expression(" + ".join(f"({c})*{part}" for part, c in weights.items()), NAMES)
    for form in (expr, sympy.factor(expr)):
        assert sympy.cancel(parse_expression(formula_text(textbook(form)), NAMES) - expr) == 0
