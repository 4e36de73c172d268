"""Side conditions and identities, each held against plain evaluation."""

import pytest

from analytic._checker.facts import Facts
from analytic._checker.identities import require_equal
from analytic._checker.steps import Unchecked
from analytic._proof_search.arguments import Arguments
from chains._expressions.meaning import evaluator
from chains._expressions.parser import condition_tree, number_tree
from chains._expressions.tree import NO_VALUE, ONE, If, Name, call

n, k, p, j = map(Name, "nkpj")


def number(text):
    return number_tree(text, "nkp")


def facts(text="n >= 1"):
    return Facts(frozenset("nk"), frozenset("p"), (), Arguments()).also(condition_tree(text, "nkp"))


def equal(known, left, right):
    sides = [number(side) if isinstance(side, str) else side for side in (left, right)]
    try:
        facts(known).require_number(*sides)
        require_equal(facts(known), *sides)
    except Unchecked:
        return False
    return True


@pytest.mark.parametrize(
    "known, left, right",
    [
        ("n >= 1", "H(n) - H(n - 1)", "1/n"),
        ("0 < k < n", "C(n, k)", "C(n - 1, k) + C(n - 1, k - 1)"),
        ("n >= 0", "C(n, 2)", "n*(n - 1)/2"),
        ("n >= 0", "F(n + 2) + L(n)", "3*F(n + 1)"),
        ("n >= -5", "n//2 + (n + 1)//2", "n"),
        ("n >= -5", "n % -2", "-(n % 2)"),
        ("n >= 0", "(-1)^n", "1 - 2*(n % 2)"),
        ("0 < p < 1", "(1 - p)^(n + k)", "(1 - p)^n*(1 - p)^k"),
        ("n >= 1 and 0 <= p <= 1", "p^n", "p*p^(n - 1)"),
        ("n >= 1", "sum(1/j, j, 1, n)", "sum(1/j, j, 1, n - 1) + 1/n"),
        ("0 <= k < n", "(k + 1) % n", "0 if k == n - 1 else k + 1"),
        ("n >= 0 and k >= 0", "C(n, k)", "C(n, n - k)"),
        ("n >= 0", "C(n + 1, k)", "C(n, k) + C(n, k - 1)"),
        ("n < 0", "C(n, 2) + C(n, k)", "0"),
        ("n >= 0", "(-2)^(2*n + 1)", "-2*4^n"),
        ("n >= 0", "ceil(n/3) + abs(-n)", "(n + 2)//3 + max(n, -1, 0)"),
        ("n >= 0", "H(n + 2, 3) - H(n, 3)", "1/(n + 1)^3 + 1/(n + 2)^3"),
        ("n >= 0", "F(n + 5) + (n + 2)!", "5*F(n + 1) + 3*F(n) + (n + 1)*(n + 2)*n!"),
        ("n >= 1", "sum(n*2^(j + 1), j, 1, n)", "n*sum(2*2^j, j, 1, n)"),
        ("n >= 1", "sum(1/j, j, 2, n) - sum(1/j, j, 1, n - 1)", "1/n - 1"),
        ("1 <= k <= n", "sum(1/j, j, 1, k) + sum(1/j, j, k + 1, n)", "sum(1/j, j, 1, n)"),
        ("n >= 1", "sum(j, j, n, n + 2)", "3*n + 3"),
        ("n >= 1", "sum(1 if j < k else 0, j, 1, n) - sum(1 if j < k else 0, j, 1, n - 1)", "1 if n < k else 0"),
        ("n*k == 0", "(n + k)^2", "n^2 + k^2"),
        ("n % 2 == 1", "floor((n - 1)/2)", "(n - 1)/2"),
    ],
)
def test_true_identities(known, left, right):
    assert equal(known, left, right)


@pytest.mark.parametrize(
    "known, left, right",
    [
        ("n >= 1", "n//2", "n/2"),
        ("n >= 1", "n//1000000", "0"),
        ("0 < p < 2", "floor(p)", "p"),
        ("0 < p < 2", "floor(n + p)", "n"),
        ("n >= 1", "ceil(n/3)", "n//3 + 1"),
        ("n >= -1", "abs(n)", "n"),
        ("n >= 0", "0^n", "0"),
        ("n >= 0 and p == 0", "p^n", "0"),
        ("n >= 0 and p >= 0", "p^n", "p*p^(n - 1)"),
        ("n >= 0", "(-1)^n", "1"),
        ("n >= 0", "(-2)^n", "2^n"),
        ("0 < p < 1", "(1 - p)^n", "(p - 1)^n"),
        ("n >= 1", "H(n, 2)", "H(n)"),
        ("n >= 1", "H(2*n)", "H(n) + 1/2"),
        ("n >= 1", "(n^2 - 25)/(n - 5)", "n + 5"),
        ("n >= 0", "n!", "n*(n - 1)!"),
        ("n >= -5", "C(n, 2)", "n*(n - 1)/2"),
        ("n >= 0", "C(n, k)*k!*(n - k)!", "n!"),
        ("n >= 1", "sum(1, j, 5, n)", "sum(1, j, 5, n - 1) + 1"),
        ("n >= 1", "sum(1/j, j, 1, n)", "sum(1/j, j, 2, n)"),
        ("n >= 1 and k >= 1", "sum(1/j, j, 1, n)", "sum(1/j, j, 1, k)"),
        ("n >= 1", "min(n, 1000)", "n"),
        ("0 <= k <= 2*n and n >= 1", "k % n", "k if k < n else k - n"),
    ],
)
def test_false_or_undefined_identities(known, left, right):
    assert not equal(known, left, right)


def test_a_factorial_in_a_case_that_does_not_apply_is_no_anchor():
    # Written through (n - 3)!, which has no value here, n! would have the factor (n - 1)(n - 2) = 0.
    sums = "sum(j*((n - 3)! if n >= 3 else 0), j, 1, k) - sum(j*((n - 3)! if n >= 3 else 0), j, 1, k - 1)"
    assert not equal("1 <= n <= 2 and k >= 1", f"(n - 1)*(n - 2)*({sums}) + n!", "0")


@pytest.mark.parametrize(
    "expr",
    [
        *map(number, ["1/(n - 2000)", "n % (n - 2000)", "H(2000 - n)", "(n/2)!", "2^(n/2)", "2^p", "p^(-n)", "ln(n)"]),
        *map(number, ["sum(1/(j - 2000), j, 1, n)", "sum(j, j, n, 5)", "sum(j, j, 1, n/2)"]),
        *map(number, ["1 if 1/(n - 2000) > 0 else 0", "0/(n - 7) if n > 3 else 0", "0 if n > 9 else 0/(n - 7)"]),
        *map(number, ["C(n/2, 1)", "C(n, p)", "F(p)", "(0/(n - 7))^2", "(0/(n - 7))/2", "2/(1 + 0/(n - 7))", "pi*n"]),
        *map(number, ["1 if not (n > 3 and 0 < 1/(n - 7)) else 0", "1 if n < 3 or 1/(n - 7) > 0 else 0"]),
        *map(number, ["1 if 1/(n - 7) > 0 and n > 3 else 0", "sum(1, j, 1/2, n)", "abs(1/(n - 7))"]),
        If(n < 2000, ONE, NO_VALUE),
        If(n, ONE, ONE),
        call("harmonic", n, k),
        call("floor", n, k),
        n > 0,
        j,
    ],
)
def test_undefined_somewhere(expr):
    with pytest.raises(Unchecked):
        facts().require_number(expr)


@pytest.mark.parametrize(
    "text",
    [
        *("1 if n != 7 and 1/(n - 7) > 0 else 0", "1 if 1/(n - 7) > 0 and n != 7 else 0"),
        *(
            "1 if n == 7 or 1/(n - 7) > 0 else 0",
            "0 if n == 7 else 1/(n - 7)",
            "sum(1/k, k, 1, n)",
            "sum(1/j, j, 2, n)",
        ),
        *(
            "(n*(n + 1)/2 - n*n/2 + n/2)!",
            "p^(n - 1)",
            "1/sum(1/j, j, 1, n)",
            "1/(2^n - 1) + 1/H(n) + 1/n! + 1/C(n, 1)",
        ),
    ],
)
def test_defined_everywhere(text):
    facts().require_number(number(text))
    assert evaluator(number(text))({"n": 7, "k": 0, "p": 0}) is not None


def test_a_name_is_not_used_twice():
    with pytest.raises(Unchecked, match="two things"):
        facts().between("n", ONE, k)


def test_integers_and_reals_are_kept_apart():
    assert facts("0 < k < 2").implies(k.equals(1))
    assert not facts("0 < p < 2").implies(p.equals(1))
    assert not facts("n == 3").implies((n / 2).equals(1))
    assert not facts("n == 2").implies((1 / n).equals(0))
    assert not facts("n*p > 0").implies(n * p >= 1)
    assert not facts("0 < n*p + 1 < 1").implies(n > n)
    assert not facts("n*k > 0").implies(n * k / 2 >= 1)
