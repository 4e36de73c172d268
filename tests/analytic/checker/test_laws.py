"""Each law and each kind of argument is accepted where it is right, and refused where it is not."""

from itertools import product
from pathlib import Path

import pytest

from analytic._checker.certificate import Arithmetic, Cancel, Cases, Residues, Rewrite, Rewriting, Substitution
from analytic._checker.facts import Facts
from analytic._checker.identities import SUM_LAWS, require_equal, rewritten
from analytic._checker.laws import LAWS
from analytic._checker.steps import Unchecked, obligation
from analytic._proof_search.arguments import Arguments
from chains._expressions.meaning import evaluator
from chains._expressions.parser import condition_tree as IF
from chains._expressions.parser import number_tree as X
from chains._expressions.tree import FALSE, TRUE, ZERO, Mul, Name, Number

n, k, p = map(Name, "nkp")
TWO = Number(2)


def facts(known, argue=None):
    return Facts(frozenset("nk"), frozenset("p"), (), argue or Arguments()).also(IF(known))


def rewrite(known, law, old, hints):
    return rewritten(
        facts(known), X(old), Rewrite(law, X(old), tuple(X(h) if isinstance(h, str) else h for h in hints))
    )


RIGHT = [
    *(("true", "definition", old, []) for old in ("ceil(n/2)", "n % -3", "abs(n)", "min(n, k, 1)", "max(n, k)")),
    *(("true", "definition", old, []) for old in ("L(n)", "C(n, k)", "(-1)^n")),
    ("n > 0", "branch", "1 if n > 0 else 2", [TRUE]),
    ("n < 0", "branch", "1 if n > 0 else 2", [FALSE]),
    ("true", "whole_part", "floor(n/2)", ["k"]),
    ("n >= 0", "polynomial", "C(n, 3)", []),
    ("n >= 0", "polynomial", "C(n, 0)", []),
    ("n >= 0", "shift", "(n + 2)!", ["n"]),
    ("n >= 0", "shift", "H(n + 2)", ["n"]),
    ("n >= 0", "shift", "H(n + 2, 3)", ["n"]),
    ("true", "shift", "F(n + 4)", ["n"]),
    ("n >= 0 and k >= 0", "absorption", "C(n, k + 2)", ["n + 2", "k"]),
    ("k == 0 and n >= 0", "zero_base", "k^n", []),
    ("k != 0", "split_base", "(k^2/2)^n", [k**2, TWO**-1]),
    ("k != 0", "split_exponent", "k^(2*n - 1)", [2 * n, Number(-1) * 1]),
    ("n >= 2", "limits", "sum(1/j, j, 1, n)", ["2", "n - 1"]),
    ("n >= 2", "limits", "sum(1/j, j, 3, n)", ["1", "n + 2"]),
    ("0 <= k <= n", "cut", "sum(1/j, j, 1, n)", ["k"]),
    ("n == 0", "empty", "sum(1/j, j, 1, n)", []),
    ("n >= 0", "termwise", "sum(k*2^(j + 1), j, 1, n)", ["2*k", "sum(2^i, i, 1, n)"]),
]


@pytest.mark.parametrize("known, law, old, hints", RIGHT)
def test_a_law_keeps_the_value(known, law, old, hints):
    new = rewrite(known, law, old, hints)
    points = [at for a, b in product(range(-3, 5), repeat=2) if evaluator(IF(known))(at := {"n": a, "k": b})]
    assert points and new != X(old)
    assert all(evaluator(new)(at) == evaluator(X(old))(at) for at in points)


def test_every_law_is_tested_and_in_the_manual():
    manual = (Path(__file__).parents[3] / "docs" / "proofs.md").read_text(encoding="utf-8")
    assert all(f"`{law}`" in manual for law in LAWS | SUM_LAWS) and set(LAWS) <= {row[1] for row in RIGHT}


@pytest.mark.parametrize(
    "known, law, old, hints",
    [
        *(("true", law, "n + k", hints) for _, law, _, hints in RIGHT[7:]),
        ("true", "wishful", "abs(n)", []),
        ("n >= 0", "branch", "1 if n > 0 else 2", [TRUE]),
        ("n >= 0", "branch", "1 if n > 0 else 2", [FALSE]),
        ("true", "whole_part", "floor(n/2)", ["n/2"]),
        ("true", "whole_part", "floor(n/2)", ["p"]),
        ("n >= -1", "polynomial", "C(n, 2)", []),
        ("n >= 0", "polynomial", "C(n, k)", []),
        ("n >= 0", "shift", "n!", ["n - 1"]),
        ("n >= 0", "shift", "n!", ["n + 1"]),
        ("n >= 0", "shift", "(2*n)!", ["n"]),
        ("n >= 0", "shift", "(n + 900)!", ["n"]),
        ("n >= 0", "shift", "abs(n + 1)", ["n"]),
        ("n >= 0", "absorption", "C(n, 1)", ["n + k/k", "1"]),
        ("n >= 0", "absorption", "C(n, 1)", ["n", "k/k"]),
        ("n >= 0", "zero_base", "k^n", []),
        ("n >= 0", "split_base", "6^n", [TWO**1]),
        ("n >= 0", "split_base", "(1 + 0*k)^n", [k**0 + 0, k**1, k**-1]),
        ("n >= 0", "split_base", "(k^2)^n", [k**2]),
        ("true", "split_base", "(1 + 0*k)^n", [(k / k) ** 1]),
        ("k > 0", "split_base", "(1 + 0*k)^n", [k**p, k**-p]),
        ("n >= 1", "split_exponent", "k^n", [1 * (n + 1), Number(-1) * 1]),
        ("true", "split_exponent", "2^n", [2 * n]),
        ("true", "split_exponent", "2^n", [n]),
        ("true", "split_exponent", "2^(2*n*k)", [Mul((TWO, n, k))]),
        ("true", "split_exponent", "(-1)^n", [2 * (n / 2)]),
        ("n >= 0", "limits", "sum(1/j, j, 1, n)", ["1", "n - 1"]),
        ("n >= 0", "limits", "sum(1/j, j, 1, n)", ["0", "n"]),
        ("n >= 0", "limits", "sum(1/j, j, 1, n)", ["1", "2*n"]),
        ("n >= 0", "limits", "sum(1, j, 3, n)", ["1", "n"]),
        ("0 <= k and n >= 0", "cut", "sum(1/j, j, 1, n)", ["k"]),
        ("0 <= n <= 1", "empty", "sum(1/j, j, 1, n)", []),
        ("n >= 0", "termwise", "sum(2*j, j, 1, n)", ["2", "n"]),
        ("n >= 0", "termwise", "n", ["1", "sum(1, j, 1, n)"]),
        ("n >= 0", "termwise", "sum(2*j, j, 1, n)", ["3", "sum(j, j, 1, n)"]),
        ("n >= 0", "termwise", "sum(2*j, j, 1, n)", ["2", "sum(j, j, 1, n + 1)"]),
        ("n >= 1", "termwise", "sum(2*j, j, 1, n)", ["2", "sum(j, j, 2, n)"]),
        ("n >= 0", "termwise", "sum(2*j, j, 1, n)", ["j", "sum(2, j, 1, n)"]),
        ("n >= 0", "termwise", "sum(2*j, j, 1, n)", ["2*k", "sum(j/k, j, 1, n)"]),
    ],
)
def test_a_law_is_refused_where_it_may_fail(known, law, old, hints):
    with pytest.raises(Unchecked):
        rewrite(known, law, old, hints)


@pytest.mark.parametrize("whole", ["abs(n) if n > 0 else 0", "sum(abs(n), n, 1, k)"])
def test_a_part_that_may_have_no_value_or_another_meaning_is_not_rewritten(whole):
    step = Rewrite("definition", X("abs(n)"))
    with pytest.raises(Unchecked):
        rewritten(facts("true"), X(whole), step)
    assert rewritten(facts("true"), X("abs(n)") + X(whole), step).parts[1] == X(whole)


def follows(known, left, right, argument):
    try:
        require_equal(facts(known, lambda facts, equation: argument), X(left), X(right))
    except Unchecked:
        return False
    return True


HALVED = Rewriting((Rewrite("whole_part", X("floor((2*n + 0)/2)"), (n,)),), Cancel())


@pytest.mark.parametrize(
    "known, left, right, argument, accepted",
    [
        ("true", "(n + 1)^2", "n^2 + 2*n + 1", Cancel(), True),
        ("n == 1", "n", "1", Cancel(), False),
        ("n == 1", "n", "1", Arithmetic(), True),
        ("n >= 1", "n", "1", Arithmetic(), False),
        ("true", "abs(n)", "n", Rewriting((Rewrite("definition", X("abs(n)")),), Cancel()), False),
        ("true", "abs(n)*abs(n)", "n*n", Cases(n > 0, Arithmetic(), Arithmetic()), True),
        ("true", "abs(n)", "n", Cases(n > 0, Arithmetic(), Arithmetic()), False),
        ("true", "abs(n)", "-n", Cases(n > 0, Arithmetic(), Arithmetic()), False),
        ("true", "n", "n", Cases(1 / n > 0, Cancel(), Cancel()), False),
        ("k <= n <= k", "H(n^2)", "H(k^2)", Substitution("n", k, Cancel()), True),
        ("k <= n", "H(n^2)", "H(k^2)", Substitution("n", k, Cancel()), False),
        ("n == k", "n", "k + 1", Substitution("n", k, Cancel()), False),
        ("n == k", "n", "k", Substitution("n", k * k / k, Cancel()), False),
        ("n < n", "n", "n", Substitution("j", k, Cancel()), False),
        ("n % 2 == 0", "floor(n/2)", "n/2", Residues("n", (HALVED, Arithmetic())), True),
        ("true", "floor(n/2)", "n/2", Residues("n", (HALVED, Arithmetic())), False),
        ("true", "p", "p", Residues("p", (Cancel(), Cancel())), False),
        ("true", "n", "0", Residues("n", ()), False),
        ("true", "n", "n", None, False),
    ],
)
def test_arguments(known, left, right, argument, accepted):
    assert follows(known, left, right, argument) == accepted


def test_a_witness_in_other_variables_is_not_shown():
    argument = Residues("n", (Arithmetic(), Arithmetic()))
    with pytest.raises(Unchecked) as failure:
        require_equal(facts("true", lambda *_: argument), X("1 if n == 14 else 0"), ZERO)
    assert failure.value.witness is None


def test_a_polynomial_past_the_limits_is_a_failed_step():
    with pytest.raises(Unchecked, match="magnitude"), obligation("a sum"):
        require_equal(facts("true"), X("(n + k + p)^1000"), ZERO)
