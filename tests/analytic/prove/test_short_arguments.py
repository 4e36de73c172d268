"""The textbook's short arguments reach the closed form itself, and only where it is true."""

import random

import pytest
import sympy

from analytic import Certificate, NoProof, Refuted, catalogue, derive, prove
from analytic._checker.steps import Unchecked
from analytic._prove.prove import _conclude
from chains import Rules, exactly

pytestmark = pytest.mark.slow

n, p, q = sympy.symbols("n p q")


def game(parameters, start, until, *moves, **others):
    kinds = {name: "real" if name in "pq" else "integer" for name in parameters}
    listed = [{"to": to, "probability": chance, **dict(rest)} for to, chance, *rest in moves]
    return Rules(parameters=kinds, start=start, until=until, moves=listed, **others)


def queue(assume):
    moves = ({"k": "k + 1"}, "p"), ({"k": "k - 1"}, "q", ("when", "k > 0")), ({}, "otherwise")
    return game("pq", {"k": 0}, None, *moves, assume=f"{assume} and p + q <= 1")


FIRST_RISE = game("n", {"x": 0}, "x == 1", ({"x": "x + 1"}, "1/2"), ({"x": "x - 1"}, "1/2")).steps()


def test_a_queue_has_its_geometric_law():
    proof = prove(queue("0 < p < q").long_run("k"))
    assert sympy.cancel(proof.formula.expr - p / (q - p)) == 0
    assert "law is geometric" in proof.markdown() and "moved" not in proof.markdown()


@pytest.mark.parametrize(
    ("assume", "claim"), [("0 < p <= q", "1 - p/q"), ("0 < q < p", "1 - p/q"), ("0 < p < q", "p/q")]
)
def test_a_queue_that_is_not_stable_or_a_wrong_share_is_not_proved(assume, claim):
    with pytest.raises((NoProof, Refuted)):
        prove(queue(assume).long_run("k == 0"), claim)


URN = game("n", {"k": "n"}, None, ({"k": "k + 1"}, "1 - k/n"), ({"k": "k - 1"}, "k/n"))


def test_a_periodic_urn_has_its_binomial_law():
    proof = prove(URN.long_run("k == 0"), seconds=120)
    assert (proof.formula.expr, proof._strategies) == (2**-n, ("stationary law",))
    assert "detailed balance" in proof.markdown()


def test_a_long_run_that_differs_only_in_a_large_game_is_not_proved():
    with pytest.raises((NoProof, Refuted)):
        prove(URN.long_run("k + (1 if k == 700 else 0)"), "n/2", seconds=4)


def test_a_recurrence_with_irrational_roots_is_solved_by_a_sum_of_binomials():
    moves = ({"t": "t + 1", "k": "k + 1"}, "1/6"), ({"t": "t + 1", "k": 0}, "5/6")
    question = game("n", {"t": 0, "k": 0}, "t == n or k == 2", *moves).probability("k < 2")
    proof = prove(question, seconds=120)
    assert proof.formula.status == "proved" and proof.formula(40) == question(n=40)


@pytest.mark.thorough
def test_a_sum_in_a_long_run_may_have_a_variable_for_its_index():
    moves = ({"k": "k + 1"}, "p/(p + n)", ("when", "k < n")), ({"k": "k - 1"}, "k/(p + n)"), ({}, "otherwise")
    lines = game("np", {"k": 0}, None, *moves, assume="n >= 1 and p > 0")
    proof = prove(lines.long_run("k == n"), "p^n/n!/sum(p^k/k!, k, 0, n)", seconds=120)
    assert proof.formula(n=2, p=1) == sympy.Rational(1, 5)


def test_an_unbounded_game_has_a_law_at_each_time():
    assert derive(FIRST_RISE.pmf("2*n - 1"))(20) == sympy.catalan(19) / 2**39


def test_where_replaces_the_assumptions_that_it_implies():
    proof = prove(catalogue.load("coupon").steps().mean(), where="n >= 3")
    assert proof.formula._domain.condition == (n >= 3)


@pytest.mark.thorough
def test_a_walk_returns_to_its_start_as_the_central_binomials_add_up():
    moves = [({"t": "t + 1", "x": f"x + {d}"}, "1/2", ("costs", {"ties": f"1 if x == {-d} else 0"})) for d in (1, -1)]
    proof = prove(game("n", {"t": 0, "x": 0}, "t == 2*n", *moves).total("ties").mean())
    assert proof.short_form is None and not proof.formula.expr.has(sympy.Sum)
    assert proof.formula(30) == sum(sympy.binomial(2 * j, j) / 4**j for j in range(1, 31))
    assert "equally likely paths" in proof.markdown()


@pytest.mark.thorough
def test_a_finite_memory_with_symbols_has_a_power_for_its_formula():
    moves = [({"t": "t + 1", "wet": 1 - wet}, chance, ("when", f"wet == {wet}")) for wet, chance in enumerate("pq")]
    weather = game(
        "npq",
        {"t": 0, "wet": 0},
        "t == n",
        *moves,
        ({"t": "t + 1"}, "otherwise"),
        assume="n >= 1 and 0 < p < 1 and 0 < q < 1",
    )
    formula = prove(weather.probability("wet == 1")).formula.expr
    assert sympy.cancel(formula.subs(n, 9) - (sympy.Matrix([[1 - p, p], [q, 1 - q]]) ** 9)[0, 1]) == 0
    assert not formula.has(sympy.Piecewise)


def test_a_remainder_of_a_count_is_a_finite_memory():
    moves = ({"t": "t + 1", "k": "k + 1"}, "p"), ({"t": "t + 1"}, "1 - p")
    trials = game("np", {"t": 0, "k": 0}, "t == n", *moves, assume="n >= 1 and 0 < p < 1")
    proof = prove(trials.probability("k % 2 == 1"), seconds=120)
    assert proof._strategies == ("linear recurrence",)
    assert sympy.expand(proof.formula.expr.subs(n, 9) - (1 - (1 - 2 * p) ** 9) / 2) == 0


@pytest.mark.thorough
def test_odds_may_divide_by_what_is_left_in_an_urn():
    red = {"t": "t + 1", "red": "red - 1"}, "red/(red + blue)"
    blue = {"t": "t + 1", "blue": "blue - 1"}, "blue/(red + blue)"
    urn = game("n", {"t": 0, "red": "2*n", "blue": "n"}, "t == n", red, blue)
    proof = prove(urn.final("red").mean(), seconds=120)
    assert (proof.formula.expr, proof._strategies) == (4 * n / 3, ("polynomial moments",))


@pytest.mark.thorough
def test_one_loop_may_fix_the_length_of_the_next():
    def heads_twice(n):
        heads = sum(random.randint(0, 1) for _ in range(n))
        return sum(random.randint(0, 1) for _ in range(heads))

    proof = prove(lambda n: exactly(heads_twice, n).mean(), seconds=120)
    assert (proof.formula.expr, proof._strategies) == (n / 4, ("polynomial moments",))


def test_another_argument_gets_its_turn_when_the_last_step_fails(monkeypatch):
    failures = [Unchecked("the sum was not closed")]

    def conclude(*given):
        if failures:
            raise failures.pop()
        return _conclude(*given)

    monkeypatch.setattr("analytic._prove.prove._conclude", conclude)
    proof = prove(catalogue.load("coupon").steps().mean(), seconds=120)
    assert proof.formula.expr == n * sympy.harmonic(n) and proof._strategies != ("independent stages",)


def test_a_failure_names_no_variable_that_the_function_lacks():
    def heads(n):
        return sum(random.randint(0, 1) for _ in range(n))

    with pytest.raises(NoProof, match=r"look at n=\d+\)"):
        prove(lambda n: exactly(heads, n).mean(), certificate=Certificate(value="n"), seconds=120)
