"""Visits over a lattice are accepted, and rejected once any part is spoiled."""

from dataclasses import replace
from itertools import product

import pytest

from analytic._checker.certificate import Exit, FiniteCertificate, Row
from analytic._checker.check import check_solution, parameter_facts
from analytic._checker.ending import check_finite
from analytic._checker.states import check_invariant
from analytic._checker.steps import Unchecked
from analytic._proof_search.arguments import Arguments
from analytic._prove.statement import problem_of
from chains import Rules
from chains._api.access import as_plain_question
from chains._expressions.meaning import evaluator
from chains._expressions.parser import condition_tree as IF
from chains._expressions.parser import number_tree as X
from chains._expressions.tree import ONE, ZERO
from chains._numbers.convert import to_scalar

pytestmark = pytest.mark.slow

RACE = {"parameters": {"a": "integer", "b": "integer"}, "start": {"x": 0, "y": 0}, "until": "x == a or y == b"}
STEPS = [{"to": {"x": "x + 1"}, "probability": "1/2"}, {"to": {"y": "y + 1"}, "probability": "1/2"}]
WINS, LENGTH = Rules(**RACE, moves=STEPS).probability("x == a"), Rules(**RACE, moves=STEPS).steps().mean()
LAST_X, LAST_Y = Row("y", ZERO, X("b - 1"), {"x": X("a - 1")}), Row("x", ZERO, X("a - 1"), {"y": X("b - 1")})
TERM = X("C(a - 1 + y, a - 1)/2^(a + y)")
WON = FiniteCertificate(
    invariant=IF("0 <= x <= a and 0 <= y <= b"),
    bounds={"x": (ZERO, X("a")), "y": (ZERO, X("b"))},
    rank=X("-x"),
    visits=X("C(x + y, x)/2^(x + y)"),
    exits=((Exit(LAST_X, TERM),), ()),
)
TIMED = replace(
    WON,
    potential=X("-x - y"),
    exits=((Exit(LAST_X, TERM * X("a + y")),), (Exit(LAST_Y, X("(b + x)*C(b - 1 + x, x)/2^(b + x)")),)),
)
BALANCE, SUM = "the balance of the flow", "the sum along the boundary"
ARGUMENTS = Arguments()


def solved(question, certificate):
    problem = problem_of(question)
    return check_solution(problem, certificate, parameter_facts(problem, ARGUMENTS))


def along(*rows, term=TERM):
    return replace(WON, exits=(tuple(Exit(row, term) for row in rows), ()))


BY_CASES = [STEPS[0], {**STEPS[1], "when": "x == 0"}, {**STEPS[1], "when": "x > 0"}]
NOWHERE = Row("y", X("b + 5"), ZERO, LAST_X.others)


@pytest.mark.parametrize(
    ("question", "certificate", "sizes"),
    [
        (WINS, WON, (1, 2, 5)),
        (LENGTH, TIMED, (1, 2, 5)),
        (Rules(**RACE, moves=STEPS, assume="a >= 0 and b >= 0").probability("x == a"), WON, (0, 1, 3)),
        (Rules(**RACE, moves=BY_CASES).probability("x == a"), replace(WON, exits=(*WON.exits, ())), (1, 3)),
        (WINS, replace(WON, visits=WON.visits + X("7 if x < 0 else 0")), (1, 3)),
        (WINS, along(replace(LAST_X, high=ZERO), replace(LAST_X, low=ONE), NOWHERE), (1, 3)),
    ],
)
def test_the_sum_along_the_boundary_is_the_exact_answer(question, certificate, sizes):
    solution = solved(question, certificate)
    solution.space.parameters.require_number(solution.answer)
    for a, b in product(sizes, repeat=2):
        assert evaluator(solution.answer)({"a": a, "b": b}) == to_scalar(question(a=a, b=b))


@pytest.mark.parametrize(
    ("question", "certificate", "step"),
    [
        (WINS, replace(WON, visits=2 * WON.visits), BALANCE),
        (WINS, replace(WON, visits=WON.visits + X("1 if x == 1000 else 0")), BALANCE),
        (WINS, replace(WON, visits=WON.visits * X("(x - 1000)/(x - 1000)")), BALANCE),
        (WINS, replace(WON, visits=WON.visits * X("(a + b - x - y - 2)/(a + b - x - y - 2)")), BALANCE),
        (WINS, replace(WON, exits=WON.exits[:1]), BALANCE),
        (WINS, along(replace(LAST_X, others={"x": X("-1")}), term=ZERO), SUM),
        (WINS, replace(WON, exits=(WON.exits[0], (Exit(replace(LAST_X, others={"x": X("-1/2")}), ZERO),))), SUM),
        (WINS, along(replace(LAST_X, others={**LAST_X.others, "b": X("b")})), SUM),
        (WINS, along(replace(LAST_X, high=X("b - 1/2"))), SUM),
        (LENGTH, replace(TIMED, potential=TIMED.potential * X("(x + y)/(x + y)")), SUM),
        (WINS, along(), SUM),
        (WINS, along(LAST_X, LAST_X), SUM),
        (WINS, along(replace(LAST_X, low=ONE)), SUM),
        (WINS, along(replace(LAST_X, high=X("b"))), SUM),
        (WINS, along(replace(LAST_X, high=X("min(b - 1, 1000)"))), SUM),
        (WINS, along(replace(LAST_X, low=X("-1/2"))), SUM),
        (WINS, along(replace(LAST_X, others={})), SUM),
        (WINS, along(replace(LAST_X, others={"x": X("x")})), SUM),
        (WINS, along(LAST_X, term=2 * TERM), SUM),
        (WINS, along(LAST_X, term=TERM * X("y/y")), SUM),
        (LENGTH, replace(TIMED, potential=None), SUM),
        (LENGTH, replace(TIMED, potential=ZERO, exits=((), ())), SUM),
        (LENGTH, replace(TIMED, potential=X("1 - x - y")), SUM),
    ],
)
def test_a_spoiled_part_is_rejected(question, certificate, step):
    with pytest.raises(Unchecked) as failure:
        solved(question, certificate)
    assert failure.value.step == step


def test_a_range_of_moves_is_refused():
    spread = {**STEPS[0], "probability": "1/(2*a)", "for_each": {"j": "1 .. a"}}
    question = Rules(**RACE, moves=[spread, STEPS[1]]).probability("x == a")
    with pytest.raises(Unchecked, match="no `for_each` of varying length"):
        solved(question, replace(WON, partial_sums=(X("j/(2*a)"),)))


def test_a_move_with_many_sources_is_refused():
    back = Rules(**RACE, moves=[STEPS[0], {"to": {"x": "0", "y": "y + 1"}, "probability": "1/2"}])
    with pytest.raises(Unchecked, match="must change x by a fixed number"):
        solved(back.probability("x == a"), WON)


LEAD = Rules(parameters={"n": "integer"}, start={"x": 0, "y": 0}, until="x + y == 2*n", moves=STEPS)
TIES = Exit(Row("x", ZERO, X("n - 1"), {"y": X("x")}), X("C(2*x, x)/2^(2*x + 1)"))
AVERAGED = FiniteCertificate(
    invariant=IF("x >= 0 and y >= 0 and x + y <= 2*n"),
    bounds=dict.fromkeys("xy", (ZERO, X("2*n"))),
    rank=X("-x - y"),
    visits=WON.visits,
    exits=((TIES,), (TIES,)),
    is_averaged=True,
)


def lead(quantity="abs(x - y)"):
    return as_plain_question(LEAD.final(quantity).mean())


def test_the_mean_lead_grows_only_at_a_tie():
    answer = evaluator(solved(lead(), AVERAGED).answer)
    assert [answer({"n": n}) for n in (1, 2, 5)] == [to_scalar(lead()(n=n)) for n in (1, 2, 5)]


@pytest.mark.parametrize(
    ("quantity", "certificate"),
    [
        ("abs(x - y)", replace(AVERAGED, is_averaged=False)),
        ("abs(x - y)", replace(AVERAGED, exits=((TIES,), ()))),
        ("abs(x - y)", replace(AVERAGED, exits=((replace(TIES, term=2 * TIES.term),), (TIES,)))),
        ("abs(x - y) + (1 if x == 1000 else 0)", AVERAGED),
        ("abs(x - y) + x", AVERAGED),
    ],
)
def test_spoiled_mean_amounts_are_rejected(quantity, certificate):
    with pytest.raises(Unchecked) as failure:
        solved(lead(quantity), certificate)
    assert failure.value.step == SUM


def doubling(first, second):
    moves = [{"to": {"t": first, "x": "2*x"}, "probability": "1/2"}, {"to": {"t": second}, "probability": "1/2"}]
    problem = problem_of(
        Rules(parameters={"n": "integer"}, start={"t": 0, "x": 1}, until="t >= n", moves=moves).steps().mean()
    )
    return check_invariant(problem.rules, parameter_facts(problem, ARGUMENTS), IF("t >= 0"))


def test_a_clock_with_bounds_makes_the_states_finite():
    check_finite(doubling("t + 1", "t + 1"), {"t": (ZERO, X("n"))})


@pytest.mark.parametrize(
    ("moves", "bounds"),
    [
        (("t + 1", "t + 1"), {}),
        (("t + 1", "t + 1"), {"n": (ZERO, X("n"))}),
        (("t + 1", "t + 1"), {"t": (ZERO, X("1000"))}),
        (("t", "t + 1"), {"t": (ZERO, X("n"))}),
        (("t", "t"), {"t": (ZERO, X("n"))}),
        (("t + 1", "max(t - 1, 0)"), {"t": (ZERO, X("n"))}),
        (("t + 1", "t + (0 if t == 1000 else 1)"), {"t": (ZERO, X("n"))}),
    ],
)
def test_a_spoiled_clock_is_rejected(moves, bounds):
    space = doubling(*moves)
    with pytest.raises(Unchecked):
        check_finite(space, bounds)
