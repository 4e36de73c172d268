import pytest
import sympy
from mpmath import euler, log, workdps
from sympy import Rational

from analytic import audit, catalogue, check, derive, first, maximum, solve_for
from analytic._claims.claim import read_line
from analytic._verdicts.bounds import judge_between
from chains import ChainError, Unbounded

P = sympy.Symbol("p")
FLOORS = catalogue.load("elevator").steps().mean()


def test_a_claim_may_be_any_root():
    roots = solve_for(P * (1 - P), "p", equals=Rational(1, 5))  # (5 ± sqrt(5))/10
    assert [check(text, roots).kind for text in ("p = 1/2 + 1/(2 sqrt(5)) ≈ 0.724", "0.276", "0.5")] == [
        "exact",
        "rounded",
        "wrong",
    ]
    assert "0.723607" in check("0.276", roots).notes[0]
    assert "no solution" in check("0.5", solve_for(P * (1 - P), "p", equals=1)).reason


def test_an_optimum_has_a_value_and_a_place():
    best = maximum(P * (1 - P**2), "p")
    assert check("2/(3 sqrt(3))", best).kind == check("p^* = 1/sqrt(3)", best).kind == "exact"
    assert not check("0.577", best) and '"p = ..."' in check("0.577", best).hints[0]


def test_searches_in_an_audit():
    claims = [{"first": "n", "at_least": 1000, "value": value} for value in ("n = 9", "10")]
    assert [verdict.kind for verdict in audit(catalogue.load("heads"), claims=claims).verdicts] == ["exact", "wrong"]
    assert check("32", first(lambda n: n * n, at_least=1000)).kind == "exact"


@pytest.mark.slow
def test_a_size_that_cannot_be_solved_is_judged_by_the_formula():
    with workdps(30):
        digits = str(log(10**14) + euler)[:13]
    verdict = check(digits, FLOORS, n=10**14)
    assert verdict.kind in ("rounded", "truncated") and "verified but not proved" in verdict.notes[0]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("32.813406966", "truncated"),
        ("32.8135", "wrong"),
        ("H(n)", "verified"),
        ("H(n + 1)", "wrong"),
        ("< 33", "consistent"),
    ],
)
def test_a_formula_at_a_great_size(text, kind):
    verdict = check(text, derive(lambda n: sympy.harmonic(n)), n=10**14)
    assert verdict.kind == kind and "≈ 32.8134069668" in repr(verdict)


def test_sure_digits_are_never_called_exact():
    half = derive(lambda n: Rational(1, 2) + Rational(1, 2**n))
    assert check("1/2", half, n=10**14).kind == "approximate"
    with pytest.raises(ChainError, match="limit of magnitude"):
        check("5", derive(lambda n: 2**n), n=10**14)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("0.414", "rounded"),
        ("≈ 0.41", "rounded"),
        ("0.42", "wrong"),
        ("3/7", "wrong"),
        ("0.41425", None),
        ("29/70", None),
    ],
)
def test_bounds_decide_only_what_they_can(text, kind):
    verdict = judge_between(read_line(text, []), Rational(4142, 10000), Rational(4143, 10000))
    assert (None if verdict is None else verdict.kind) == kind


@pytest.mark.slow
def test_an_unbounded_game():
    walk = Unbounded(1, lambda k: [(k + 1, Rational(2, 3)), (k - 1, Rational(1, 3))], until=0).probability(0)
    right, wrong = check("1/2 = 50%", walk), check("1", walk)
    assert (right.kind, wrong.kind) == ("exact", "wrong") and "not proved" in right.notes[-1]
