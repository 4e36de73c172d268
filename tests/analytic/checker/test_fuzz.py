"""Random formulas, with poles, nested extremes, conditionals and sums, against Python's own evaluation."""

import random
from contextlib import suppress
from itertools import product

import pytest
from flint import fmpq

from analytic._checker.facts import Facts
from analytic._checker.identities import require_equal
from analytic._checker.normal_form import normal
from analytic._checker.steps import Unchecked
from analytic._proof_search.arguments import Arguments
from chains import ChainError
from chains._expressions.meaning import evaluator
from chains._expressions.parser import condition_tree, number_tree
from chains._expressions.tree import FALSE, Name, Number, all_of
from tests.chains.expressions.random_formulas import number

n, m = Name("n"), Name("m")
BOX = Facts(frozenset("nm"), frozenset()).also(condition_tree("-1 <= n <= 3 and -1 <= m <= 3"))
POINTS = [{"n": a, "m": b} for a, b in product(range(-1, 4), repeat=2)]


def exact(value):
    return fmpq(value.numerator, value.denominator)


def try_formula(seed):
    """Whether an identity was accepted. Nothing false may be."""
    rng = random.Random(seed)
    text, meant = number(rng, rng.choice([2, 2, 3]), ["n", "m"])
    try:
        tree = number_tree(text, ["n", "m"])
    except ChainError:
        return False
    at = rng.choice(POINTS)
    here = BOX.also(n.equals(at["n"]), m.equals(at["m"]))
    try:
        value = exact(meant(at))
    except ZeroDivisionError:  # then the axioms about its parts must still not rule the point out
        assert not here.also((tree > 0) | (n > -5)).implies(FALSE), (text, at)
    else:
        assert evaluator(normal(tree))(at) == value, (text, at)
        assert not here.implies(tree.differs(Number(value))), (text, at)
    change = rng.choice([{"n": m, "m": n}, {"n": 2 - n}, {"m": Number(at["m"])}, {"n": at["n"] + 0 * n}])
    facts = Facts(BOX.integers, BOX.reals, BOX.hypotheses, Arguments())
    with suppress(Unchecked):
        facts.require_number(tree, other := tree.substituted(change))
        values = [(evaluator(tree)(point), evaluator(other)(point)) for point in POINTS]
        require_equal(facts, tree, other)
        assert all(a == b for a, b in values), (text, change)
        return True
    return False


@pytest.mark.slow
def test_nothing_false_is_accepted():
    assert sum(map(try_formula, range(12))) >= 2


ATOMS = [
    *(
        "abs(n)",
        "min(n, m)",
        "max(n, m, 1)",
        "floor(n/2)",
        "floor(n/m)",
        "ceil(n/m)",
        "n % m",
        "n % 2",
        "n if n < m else m",
    ),
    *("n!", "H(n)", "H(n, 2)", "F(n)", "L(n)", "C(n, m)", "C(n, 2)", "C(n/2, 2)", "sum(j, j, 1, n)", "sum(j, j, m, n)"),
    *(
        "m^n",
        "(m/2)^n",
        "m^n + 2^n",
        "m^n + m^(n + 1)",
        "2^n + 2^m",
        "(1/2)^n + (1/2)^m",
        "n^70",
        "n^2/m",
        "n*m/(m - 1)^2",
    ),
    *(
        "n^(1/(n - m)) + m^(1/(n - m))",
        "n/m^3",
        "C(n + 1/2, 2)",
        "m^(n + 1) + m^(n + 2)",
        "(m - 3)^n + (m + 3)^n",
        "(-m - 3)^n + (m + 2)^n",
        "(-2)^n + m^n",
    ),
]


@pytest.mark.parametrize("text", ATOMS)
def test_the_axioms_hold_at_every_small_point(text):
    """One query holds several points, each under names of its own."""
    for a in (-2, 0, 1, 2):
        known = []
        for b in (-1, 0, 1, 2):
            x, y = Name(f"n{b}"), Name(f"m{b}")
            tree = number_tree(text).substituted({"n": x, "m": y})
            try:
                true = tree.equals(Number(evaluator(tree)({x.name: a, y.name: b})))
            except ChainError:
                true = (tree > 0) | (x > -5)
            known += [x.equals(a), y.equals(b), true]
        assert not Facts(all_of(known).names, frozenset()).also(*known).implies(FALSE), a
