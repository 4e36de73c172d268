"""The neater forms that are proposed for an answer."""

import sympy
from sympy import binomial, factorial, harmonic

from analytic._certificates.views import SympyFacts
from analytic._checker.facts import Facts
from analytic._proof_search.neatening import neater_forms
from analytic._proof_search.partial_sums import rational_partial_sum

n, k, j = sympy.symbols("n k j")
FACTS = SympyFacts(Facts(frozenset("nk"), frozenset())).also(k >= 1, k <= n)


def test_a_case_for_the_edge_of_the_range_is_dropped():
    expr = k**n - sympy.Piecewise(((k - 1) ** n, k >= 2), (0, True))
    assert next(neater_forms(FACTS, expr)) == k**n - (k - 1) ** n


def test_neighbouring_binomials_are_joined():
    assert next(neater_forms(FACTS, binomial(n - 1, k) + binomial(n - 1, k - 1))) == binomial(n, k)


def test_terms_that_count_only_where_their_binomials_are_not_zero_are_joined():
    guarded = (sympy.Piecewise((binomial(n - 3, k - i), n - 3 >= k - i), (0, True)) for i in (0, 1))
    assert binomial(n - 2, k) in neater_forms(FACTS, sum(guarded))


def test_a_factorial_takes_in_the_next_factor():
    assert next(neater_forms(FACTS, (n + 1) * (n + 2) * factorial(n))) == factorial(n + 2)


def test_a_rational_term_is_summed_in_harmonic_numbers():
    term = j**2 / ((n + 1 - j) ** 2 * (j + k))
    partial = rational_partial_sum(FACTS.between(j, sympy.S.One, n), term, j, sympy.S.One)
    assert partial.has(harmonic)
    assert partial.subs({n: 7, k: 3, j: 5}) == sum(term.subs({n: 7, k: 3, j: place}) for place in range(1, 6))


def test_a_pole_among_the_terms_gives_no_sum():
    assert rational_partial_sum(FACTS.between(j, sympy.S.One, n), 1 / (j - k), j, sympy.S.One) is None
