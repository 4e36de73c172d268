"""The tree, its text and its sympy form, against Python's own evaluation of the same formula."""

import pickle
import random
import re

import pytest
import sympy

from chains import ChainError, Rules
from chains._base.errors import Undefined
from chains._documents.formulas import formula_latex, formula_text
from chains._expressions.evaluate import value_at
from chains._expressions.meaning import evaluator
from chains._expressions.parser import number_tree, parse_expression
from chains._expressions.spelling import text_of
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import Name, Number, Sum, lifted
from chains._numbers.convert import to_fraction
from tests.chains.expressions.random_formulas import number


def compare_routes(seed):
    """The number of points at which every route agreed on a value."""
    rng = random.Random(seed)
    text, meant = number(rng, 3, ["n", "m"])
    try:
        tree = number_tree(text, ["n", "m"])
    except ChainError as error:
        assert re.search("zero|no real value", str(error)), text
        return 0
    moved = tree.substituted({"n": Name("k") + Name("j"), "m": Name("n")})
    agreed = 0
    for at in ({"n": rng.randint(-2, 3), "m": rng.randint(-2, 3)} for _ in range(4)):
        try:
            value = meant(at)
        except ZeroDivisionError:
            if " and " not in text and " or " not in text:  # these need no value of a part that does not matter
                with pytest.raises(Undefined):
                    evaluator(tree)(at)
            continue
        routes = [
            evaluator(tree)(at),
            evaluator(number_tree(text_of(tree), ["n", "m"]))(at),
            evaluator(moved)({"k": at["n"] - 5, "j": 5, "n": at["m"]}),
            value_at(as_sympy(tree), at),
            value_at(as_sympy(tree.substituted({"m": Number(at["m"])})), at),
        ]
        assert [*map(to_fraction, routes)] == [value] * len(routes), (text, at)
        agreed += 1
    return agreed


@pytest.mark.slow
def test_every_route_gives_the_value_that_python_gives():
    assert sum(map(compare_routes, range(120))) > 250


@pytest.mark.parametrize(
    "text, at, value",
    [
        ("sum(C(-n, k if 0 > n else 1), k, 0, m)", {"n": 2, "m": 2}, 0),
        ("C(n, abs(0^(m^2)))", {"n": -3, "m": 0}, 0),
        ("C(n, sqrt(m))", {"n": -3, "m": 4}, 0),
        ("sum(0, k, 0, n) // m^2", {"n": 3, "m": 3}, 0),
        ("1 + sum(1 % m, k, 0, n)", {"n": -1, "m": 0}, 1),
    ],
)
def test_sympy_is_given_no_chance_to_change_a_value(text, at, value):
    tree = number_tree(text, ["n", "m"])
    assert value_at(as_sympy(tree), at) == value_at(as_sympy(tree.substituted({"m": Number(at["m"])})), at) == value


def test_nothing_is_simplified():
    tree = number_tree("n/n + 0*(1/(n - 1))", ["n"])
    assert text_of(tree) == "n/n + 0*(1/(n - 1))"
    for n in (0, 1):
        with pytest.raises(Undefined):
            evaluator(tree.substituted({"n": lifted(n)}))({})


def test_substitution_captures_no_index():
    total = Sum(Name("n") - Name("k"), "k", lifted(1), Name("n"))
    assert text_of(total.substituted({"n": Name("k")})) == "sum(k - k1, k1, 1, k)"
    assert total.substituted({"k": lifted(7)}) == total


def test_trees_are_values():
    tree = number_tree("sum(1/2 if j < n else min(j, n), j, 1, n)", ["n"])
    assert {pickle.loads(pickle.dumps(tree))} == {tree}
    with pytest.raises(AttributeError):
        tree.index = "i"
    with pytest.raises(TypeError):
        bool(tree > 0)


def test_a_condition_needs_no_value_of_a_part_that_does_not_matter():
    for test in ("n != 0 and 1/n > 0", "1/n > 0 and n != 0", "not (1/n < 0 or n == 0)"):
        assert evaluator(number_tree(f"1 if {test} else 2"))({"n": 0}) == 2
    with pytest.raises(Undefined):
        evaluator(number_tree("1 if n == 0 and 1/n > 0 else 2"))({"n": 0})


def test_a_binomial_is_0_outside_its_range():
    texts = ("C(n, 0)", "C(n, 1)", "C(n, 2)", "C(3, n)", "C(-n, 1 - n)")
    assert [value_at(parse_expression(text), {"n": -2}) for text in texts] == [0] * 5


def test_nested_extremes_keep_their_arguments():
    cost = "max(m, min(1000, n, max(n, 2000)))"
    moves = [{"to": {"k": 1}, "probability": 1, "costs": {"pay": cost}}]
    rules = Rules(parameters={"n": "integer", "m": "integer"}, start={"k": 0}, until="k == 1", moves=moves)
    assert rules.total("pay").mean().subs(m=1)(n=9) == 9
    assert parse_expression(cost).subs("m", 1).subs("n", 9) == 9


def test_a_condition_stays_inside_its_sum():
    expr = parse_expression("sum(k*sum(1 if j < k else 0, j, 1, n), k, 1, n)", ["n"])
    assert expr.free_symbols == {sympy.Symbol("n")}
    assert value_at(expr, {"n": 4}) == value_at(parse_expression(formula_text(expr), ["n"]), {"n": 4}) == 20
    assert "cases" in formula_latex(expr)
