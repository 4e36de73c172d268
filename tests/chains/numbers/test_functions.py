"""Every row of the table of functions means the same to every evaluator. A new row is covered as it stands."""

import pickle
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
import sympy
from flint import arb, fmpq

from analytic._formula import conventions
from analytic._formula.balls import precision
from analytic._formula.enclosure import enclose, enclose_over
from analytic._formula.intervals import WHOLE_LINE
from chains._base.errors import TooLarge, Undefined
from chains._documents.formulas import formula_latex, formula_text
from chains._expressions.evaluate import value_at
from chains._expressions.from_sympy import as_tree
from chains._expressions.meaning import evaluator
from chains._expressions.parser import number_tree, parse_expression
from chains._expressions.spelling import text_of
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import Name, Number, Sum, call
from chains._numbers.convert import to_sympy
from chains._numbers.functions import FUNCTIONS
from chains._numbers.sympy_functions import SYMPY_CLASSES
from chains._rules.bulk.arrays import FractionArray, Unsure, array_evaluator, measured

HALVES = [-14, -4, -3, -2, 0, 1, 2, 4, 6, 10, 24]
ROOT = sympy.sqrt(sympy.Symbol("one"))
SHAPES = [
    pytest.param(row, "xyz"[:count], id=f"{row.name}-{count}")
    for row in FUNCTIONS.values()
    for count in range(row.arity[0], min(row.arity[1], 3) + 1)
]


def points(names):
    """Yield twice each argument, so that the arrays, which hold integers, reach fractions too."""
    for twice in product(HALVES if len(names) < 3 else HALVES[2:7:2], repeat=len(names)):
        yield dict(zip(names, twice, strict=True))


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except (Undefined, Unsure):
        return None


def in_bulk(tree, at):
    columns = {name: FractionArray(measured(np.array([value]))) for name, value in at.items()}
    return fmpq(*(int(np.ravel(part.values)[0]) for part in array_evaluator(tree, {})(columns, np.array([True]))))


@pytest.mark.parametrize(("row", "names"), SHAPES)
def test_all_evaluators_agree_and_the_stated_facts_hold(row, names):
    tree = call(row.name, *(Name(name) / 2 for name in names))
    expr, defined = as_sympy(tree), 0
    for at in points(names):
        arguments = [sympy.Rational(value, 2) for value in at.values()]
        value = outcome(value_at, expr, at)
        with precision(200):
            ball = outcome(enclose, expr, at)
            if value is None:
                assert ball is None or not ball.is_finite(), at
            else:
                assert ball.overlaps(enclose(value, {})), at
                assert ball.rad() < 1e-30, at
        if row.exact:
            exact = outcome(evaluator(tree), at)
            assert value == (None if exact is None else to_sympy(exact)), at
            fits = exact is not None and max(abs(value.p), value.q) < 2**62
            assert outcome(in_bulk, tree, at) == (exact if fits else None), at
            by_way_of_sympy = SYMPY_CLASSES[row.name](*(sympy.Symbol(x) / 2 * ROOT for x in names), evaluate=False)
            assert outcome(value_at, by_way_of_sympy, {**at, "one": 1}) == value, at
        if value is None:
            continue
        defined += 1
        public = conventions.binomial if row.name == "binomial" else SYMPY_CLASSES[row.name]
        assert public(*arguments) == value, at
        assert as_sympy(call(row.name, *(Number(Fraction(a.p, a.q)) for a in arguments))) == value, at
        assert value.is_Integer or not row.is_whole, at
        assert row.positive_from is None or arguments[0] < row.positive_from or value >= 1, at
    assert defined >= 5


@pytest.mark.parametrize(("row", "names"), SHAPES)
def test_an_interval_holds_every_value_in_its_range(row, names):
    x = sympy.Symbol("x")
    expr = as_sympy(call(row.name, Name("x"), *[3] * len(names[1:])))
    for low, high in [(-6, -2), (-3, 4), (0, 1), (0, 9), (1, 2), (4, 4), (5, 30), (299, 303)]:
        span = enclose_over(expr, x, low, high)
        for value in (outcome(value_at, expr, {"x": size}) for size in range(low, high + 1)):
            with precision(2000):
                ball = arb("nan") if value is None else enclose(value, {})
                assert not ball < span.low, (low, high)
                assert not ball > span.high, (low, high)
    assert row.increasing_from is None or span is not WHOLE_LINE


@pytest.mark.parametrize(("row", "names"), SHAPES)
def test_it_is_printed_read_and_pickled_as_itself(row, names):
    tree = call(row.name, Name("x"), *[3, Name("z")][: len(names[1:])])
    expr = as_sympy(tree)
    assert as_sympy(as_tree(expr)) == pickle.loads(pickle.dumps(expr)) == expr
    assert formula_latex(expr**2) != formula_latex(expr)
    for word in row.spellings:
        assert number_tree(text_of(tree).replace(row.name, word), ["x", "z"]) == tree
    if row.spellings:
        assert number_tree(text_of(tree), ["x", "z"]) == tree
        assert parse_expression(formula_text(expr), ["x", "z"]) == expr
    if row.spellings and row.is_counting:
        # sympy's own notation may read as something else after a factor, as !n does.
        product = sympy.Symbol("z") * expr
        assert parse_expression(formula_latex(product), ["x", "z"]) == product, "give the row a letter"


@pytest.mark.parametrize(
    "row", [row for row in FUNCTIONS.values() if row.is_counting and row.bits], ids=lambda r: r.name
)
def test_a_value_that_is_too_long_is_refused(row):
    with pytest.raises(TooLarge):
        row.value(*[2 * 10**12, 10**12][: row.arity[0]])


def test_a_sum_of_long_terms_is_refused_from_a_few_of_them(monkeypatch):
    monkeypatch.setattr("chains._expressions.meaning.balanced_sum", lambda terms: pytest.fail("It began to add."))
    with pytest.raises(TooLarge, match="too long in all"):
        evaluator(Sum(call("harmonic", Name("k")), "k", Number(1), Number(30_000)))({})
