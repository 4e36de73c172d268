"""The laws of sums and binomials give what the evaluator gives, and apply to no sum that is a little different."""

from itertools import product

import pytest
from flint import fmpq

from analytic._checker.certificate import Rewrite
from analytic._checker.facts import Facts
from analytic._checker.identities import rewritten
from analytic._checker.steps import Unchecked
from analytic._proof_search.arguments import Arguments
from chains._expressions.meaning import evaluator
from chains._expressions.parser import condition_tree as IF
from chains._expressions.parser import number_tree as X
from chains._expressions.tree import FALSE, TRUE

FACTS = Facts(frozenset("nab"), frozenset("p"), (), Arguments()).also(IF("n >= 0 and a >= 0 and b >= 0"))
SQUARES, DRAWS = "sum(j^2*C(n, j)*p^j*a^(n - j), j, 0, n)", "sum(j^2*C(a, j)*C(b, n - j), j, 0, n)"
CUBES, ODD = "sum(3*j^2, j, 0, n)", "sum(3*j - 1, j, 0, n)"


SERIES = "sum(1/(r + 1), r, 0, a)"


def kept(count="j", law="p^j*(1 - p)^(n - j)", limits="0, n", top="n"):
    return f"sum(C({top}, j)*{law}*(b + sum(C({count}, r)/(r + 1), r, 0, a)), j, {limits})"


def applied(law, total, *hints):
    trees = (X(hint) if isinstance(hint, str) else hint for hint in hints)
    return rewritten(FACTS, X(total), Rewrite(law, X(total), tuple(trees)))


@pytest.mark.parametrize(
    "use",
    [
        ("binomial_theorem", SQUARES, "p", "a", "0", "1", "2"),
        ("vandermonde", DRAWS, "a", "b", "0", "1", "2"),
        ("telescoping", CUBES, "j^3 + 1", "-1", ODD),
        ("thinning", kept(), "p", FALSE, "b", SERIES),
        ("thinning", kept("n - j"), "1 - p", TRUE, "b", SERIES),
    ],
)
def test_a_law_keeps_the_value(use):
    new = applied(*use)
    assert X(use[1]) not in new.walk()
    for n, a, b, p in product(range(5), range(4), range(3), (0, -1, fmpq(2, 3))):
        at = {"n": n, "a": a, "b": b, "p": p}
        assert evaluator(new)(at) == evaluator(X(use[1]))(at)


@pytest.mark.parametrize(
    "use",
    [
        ("binomial_theorem", SQUARES, "a", "p", "0", "1", "2"),
        ("binomial_theorem", SQUARES, "p", "a", "0", "1", "1"),
        ("binomial_theorem", SQUARES, "p*b/b", "a", "0", "1", "2"),
        ("binomial_theorem", SQUARES, "p", "a", "j^2"),
        ("binomial_theorem", "sum(C(n, j), j, 1, n)", "1", "1", "1"),
        ("binomial_theorem", "sum(C(n, j), j, 0, n - 1)", "1", "1", "1"),
        ("binomial_theorem", SQUARES, "p", "a*b/b", "0", "1", "2"),
        ("binomial_theorem", "sum(C(n - 1, j), j, 0, n - 1)", "1", "1", "1"),
        ("vandermonde", DRAWS, "a*p/p", "b", "0", "1", "2"),
        ("vandermonde", DRAWS, "a", "b*p/p", "0", "1", "2"),
        ("vandermonde", "sum(C(a, j)*C(b - 1, n - j), j, 0, n)", "a", "b - 1", "1"),
        ("vandermonde", DRAWS, "b", "a", "0", "1", "2"),
        ("vandermonde", DRAWS, "a", "b", "0", "1"),
        ("vandermonde", "sum(C(a - 1, j)*C(b, n - j), j, 0, n)", "a - 1", "b", "1"),
        ("vandermonde", "sum(C(a, j)*C(b, n - j), j, 1, n)", "a", "b", "1"),
        ("thinning", kept(), "1 - p", FALSE, "b", SERIES),
        ("thinning", kept(), "1 - p", TRUE, "b", SERIES),
        ("thinning", kept(), "p", FALSE, "0", SERIES),
        ("thinning", kept(), "p", FALSE, "b", "a"),
        ("thinning", "n", "p", FALSE, "b", SERIES),
        ("thinning", kept(), "p*a/a", FALSE, "b", SERIES),
        ("thinning", kept(), "p", FALSE, "b + j - j", SERIES),
        ("thinning", kept(), "p", FALSE, "b", "sum(1/(r + 1) + j - j, r, 0, a)"),
        ("thinning", kept(limits="1, n"), "p", FALSE, "b", SERIES),
        ("thinning", kept(law="p^j*(1 - p)^(n - 1 - j)", limits="0, n - 1", top="n - 1"), "p", FALSE, "b", SERIES),
        (
            "thinning",
            "sum(C(n, j)*p^j*(1 - p)^(n - j)*sum(C(j, r), r, -1, a), j, 0, n)",
            "p",
            FALSE,
            "0",
            "sum(1, r, -1, a)",
        ),
        ("absorption", "C(n - 1, a)", "n", "a"),
        ("absorption", "C(n, a)", "n", "a - 1"),
        ("absorption", "C(n + 1, a)", "n", "a"),
        ("absorption", "C(n, a)", "n", "a + 1"),
        ("telescoping", CUBES, "j^3", "-1", ODD),
        ("telescoping", CUBES, "j^3 + 1", "1", ODD),
        ("telescoping", CUBES, "j^3 + 1", "-1", "sum(3*j - 1, j, 0, n + 1)"),
        ("telescoping", CUBES, "j^3 + 1", "-1", "sum(3*j - 1, j, 1, n)"),
        ("telescoping", CUBES, "j^3 + 1", "-a/a", ODD),
        ("telescoping", CUBES, "(j^3 + 1)*j/j", "-1", ODD),
        ("telescoping", "sum(1, j, 1, n)", "j + (5 if j == 0 else 0)"),
    ],
)
def test_a_spoiled_use_is_rejected(use):
    with pytest.raises(Unchecked):
        applied(*use)
