"""The search for lemmas that close sums."""

from dataclasses import replace

import pytest
import sympy

from analytic._certificates.views import SympyFacts
from analytic._checker.facts import Facts
from analytic._checker.sums import with_lemmas
from analytic._proof_search.arguments import Arguments
from analytic._proof_search.budget import Budget
from analytic._proof_search.gosper import partial_sums
from analytic._proof_search.lemmas import find_lemmas
from chains._documents.formulas import formula_text
from chains._expressions.meaning import evaluator
from chains._expressions.parser import condition_tree, number_tree
from chains._expressions.to_sympy import as_sympy


@pytest.mark.slow
def test_partial_fractions_close_a_sum_that_no_one_induction_does():
    facts = SympyFacts(Facts(frozenset("n"), frozenset(), (), Arguments()).also(condition_tree("n >= 2")))
    total = number_tree("sum((-1)^j*C(n, j)/(j*(j + n)), j, 1, n)")
    expected = as_sympy(number_tree("(1/n - 1/(n*C(2*n, n)) - H(n))/n"))
    closed = with_lemmas(total, find_lemmas(facts, total, set(), Budget(60), expected))
    assert not as_sympy(closed).has(sympy.Sum)
    assert evaluator(closed)({"n": 40}) == evaluator(total)({"n": 40})


def test_gosper_finds_partial_sums_just_where_there_are_some():
    n, j = sympy.symbols("n j")
    term = (-1) ** j * sympy.binomial(n, j)
    partial, _ = partial_sums(term, sympy.S.One, j, sympy.S.Zero)
    assert all(
        partial.subs({n: 7, j: last}) == sum(term.subs({n: 7, j: i}) for i in range(last + 1)) for last in range(8)
    )
    assert partial_sums(sympy.binomial(n, j), sympy.S.One, j, sympy.S.Zero) is None


@pytest.mark.parametrize("last", ["n - k", "n"])
def test_a_sum_may_hold_another_whose_index_has_the_same_name(last):
    facts = SympyFacts(Facts(frozenset("n"), frozenset(), (), Arguments()).also(condition_tree("n >= 2")))
    inner = number_tree("sum(k!, k, 2, m)").substituted({"m": number_tree(last)})
    total = number_tree("sum(s/(k + 1), k, 0, n)")
    total = replace(total, term=total.term.substituted({"s": inner}))
    closed = as_sympy(with_lemmas(total, find_lemmas(facts, total, set(), Budget(1))))
    assert evaluator(number_tree(formula_text(closed)))({"n": 6}) == evaluator(total)({"n": 6})
