"""Sums whose terms hold another parameter, evidence from few long terms, and formulas that only a proof finds."""

import random
from fractions import Fraction
from itertools import product
from math import comb

import pytest
import sympy

from analytic import NoClosedForm, catalogue, derive
from chains import Rules


def test_a_symbol_in_the_terms():
    moves = [
        {"to": {"k": "k + 1"}, "probability": "c/(c + 2*k)", "costs": {"new": 1}},
        {"to": {"k": "k + 1"}, "probability": "otherwise"},
    ]
    parameters = {"n": "integer", "c": "real"}
    rules = Rules(parameters=parameters, assume="n >= 1 and c > 0", start={"k": 0}, until="k == n", moves=moves)
    formula = derive(rules.total("new").mean())
    assert (str(formula), formula.status) == ("sum(c/(c + 2*j), j, 0, n - 1)", "verified")
    assert formula(n=90, c=Fraction(1, 3)) == sum(Fraction(1, 1 + 6 * k) for k in range(90))


def test_an_integer_in_the_terms():
    formula = derive(lambda n, m: sum(Fraction(m, m * k + 1) for k in range(1, n + 1)))
    assert str(formula) == "sum(m/(j*m + 1), j, 1, n)"


def test_the_lowest_of_several_dice():
    formula = derive(lambda n, m: sum(k * Fraction((n - k + 1) ** m - (n - k) ** m, n**m) for k in range(1, n + 1)))
    assert str(formula) == "sum((k/n)^m, k, 1, n)"
    assert formula(n=7, m=4) == Fraction(sum(map(min, product(range(1, 8), repeat=4))), 7**4)


def test_powers_with_binomial_coefficients():
    formula = derive(lambda n, m: sum((-1) ** k * comb(n, k) * Fraction(n - k, n) ** m for k in range(n)))
    onto = sympy.factorial(20) * sympy.functions.combinatorial.numbers.stirling(50, 20)
    assert formula(n=20, m=50) == onto / 20**50


def test_few_long_terms_verify_a_short_formula():
    formula = derive([n * n * sympy.harmonic(n, 2) - n * sympy.harmonic(n) for n in range(1, 13)])
    assert (str(formula), formula.verified_at) == ("n^2*H(n, 2) - n*H(n)", (12,))
    assert str(derive({n: (n - 1) * sympy.harmonic(n - 1) for n in range(2, 12)})) == "(n - 1)*H(n - 1)"


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (7**40, 0), (1, 7**40)])
def test_a_long_factor_or_offset_is_no_evidence(scale, offset):
    with pytest.raises(NoClosedForm):
        derive([scale * term + offset for term in (1, 2, 4, 8, 16, 31, 57, 99)])


def test_random_lists_have_no_formula():
    draw = random.Random(0)
    for count, top in product((7, 8, 9, 11), (4, 10**9)):
        with pytest.raises(NoClosedForm):
            derive([draw.randrange(top) for _ in range(count)])


def test_a_proof_finds_what_no_shape_fits(monkeypatch):
    def nothing_fits(*arguments, **options):
        raise NoClosedForm("Nothing fits.")

    monkeypatch.setattr("analytic._prove.derive.from_solves", nothing_fits)
    formula = derive(catalogue.load("heads").steps().mean())
    assert (formula.status, formula(n=3)) == ("proved", 14)
    with pytest.raises(NoClosedForm, match="Nothing fits"):
        derive([1, 2, 3])
