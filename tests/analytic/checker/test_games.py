"""Rules with a fault that only large games meet are refused at the right step, given the sound game's certificate."""

from dataclasses import replace

import pytest

from analytic._checker.certificate import FiniteCertificate, Row
from analytic._checker.check import check_solution, parameter_facts
from analytic._checker.steps import Unchecked
from analytic._proof_search.arguments import Arguments
from analytic._prove.statement import problem_of
from chains import Rules
from chains._expressions.meaning import evaluator
from chains._expressions.parser import condition_tree as IF
from chains._expressions.parser import number_tree as X
from chains._expressions.tree import ONE, ZERO

SOUND = FiniteCertificate(invariant=IF("0 <= k <= n"), bounds={"k": (ZERO, X("n"))}, rank=X("k"), values=(X("k"),))
VISITS = replace(SOUND, values=(), visits=ONE, row=Row("k", ONE, X("n"), {}), preimages=((X("k + 1"),),))
DOWN = {"to": {"k": "k - 1"}, "probability": 1}
ABOVE = DOWN | {"when": "k > 0"}
POLE, LATE = "0/(k - 1500)", "0/(n - 1500)"
DEFINED, TOTAL = "the rules are defined", "probabilities sum to 1"


def countdown(*moves, **keys):
    return Rules(
        **{"parameters": {"n": "integer"}, "start": {"k": "n"}, "until": "k == 0"} | keys, moves=moves or [DOWN]
    )


def solved(question, certificate=SOUND):
    problem = problem_of(question)
    return check_solution(problem, certificate, parameter_facts(problem, Arguments()))


def failing_step(question, certificate=SOUND):
    with pytest.raises(Unchecked) as failure:
        solved(question, certificate)
    return failure.value.step


@pytest.mark.parametrize(
    "rules",
    [
        countdown(),
        countdown(ABOVE, until=None),
        countdown(ABOVE, {"when": "k == 0", "probability": 1}, until=None),
        countdown(DOWN, {"to": {"k": "-1/(k - 5)"}, "probability": 0}),
        countdown(DOWN, {"probability": 0, "costs": {"c": POLE}}),
        countdown(DOWN | {"probability": "1/3", "for_each": {"i": "1 .. 2", "j": "1 .. i"}}),
    ],
)
def test_sound_games(rules):
    assert evaluator(solved(rules.steps().mean()).answer)({"n": 9}) == 9


FAULTS = {
    "no parameters": (countdown(assume="5 < n < 3"), "the assumptions can be met"),
    "opening cost": (countdown(opening_costs={"c": LATE}), DEFINED),
    "start": (countdown(start={"k": "n - 1/2 if n > 1000 else n"}), DEFINED),
    "event": (countdown(events={"odd": f"{POLE} > 0"}), DEFINED),
    "until": (countdown(until=f"k + {POLE} == 0"), DEFINED),
    "when": (countdown(DOWN | {"when": f"{POLE} == 0"}), DEFINED),
    "probability": (countdown(DOWN | {"probability": f"1 + {POLE}"}), DEFINED),
    "cost": (countdown(DOWN | {"costs": {"c": POLE}}), DEFINED),
    "half a state": (countdown({"to": {"k": "k - 1/2 if k > 1000 else k - 1"}, "probability": 1}), DEFINED),
    "range": (countdown(DOWN | {"for_each": {"j": f"1 .. 1 + {POLE}"}}), DEFINED),
    "start of a range": (countdown(DOWN | {"for_each": {"j": f"1 + {POLE} .. 1"}}), DEFINED),
    "two ranges": (countdown(DOWN, {"probability": 0, "for_each": {"i": "1 .. k", "j": "1 .. k"}}), DEFINED),
    "a way on inside a range": (
        countdown(
            ABOVE,
            {"to": {"k": 1}, "probability": 1, "when": "k == 0 and j == 1500", "for_each": {"j": "1 .. 2*n + 1"}},
            until=None,
        ),
        DEFINED,
    ),
    "sign": (countdown(DOWN | {"probability": 2}, DOWN | {"probability": -1}), "probabilities are not negative"),
    "sign at the end": (
        countdown(ABOVE, {"when": "k == 0", "probability": -1}, until=None),
        "probabilities are not negative",
    ),
    "leak": (countdown(DOWN | {"probability": "1/2 if k > 1000 else 1"}), TOTAL),
    "leak at the end": (countdown(ABOVE, {"when": "k == 0", "probability": "1/2"}, until=None), TOTAL),
    "trap": (countdown({"to": {"k": "k if k == 1500 else k - 1"}, "probability": 1}), "the game ends"),
    "a way out of probability 0": (countdown(DOWN | {"probability": 0}, {"probability": 1}), "the game ends"),
    "a way out that is closed": (countdown(DOWN | {"when": "k < 0"}, {"probability": 1}), "the game ends"),
    "overshoot": (
        countdown({"to": {"k": "-1 if k == 1500 else k - 1"}, "probability": 1}),
        "moves preserve the invariant",
    ),
}


@pytest.mark.parametrize("name", FAULTS)
def test_faulty_games(name):
    rules, step = FAULTS[name]
    assert failing_step(rules.steps().mean()) == step


def test_an_empty_range_holds_no_move():
    never = {"to": {"k": 0}, "probability": 1, "for_each": {"j": "k .. 0"}}
    certificate = replace(SOUND, partial_sums=(ZERO,))
    assert failing_step(countdown({"probability": 1}, never).steps().mean(), certificate) == "the game ends"


def test_loops_over_a_range_at_the_end():
    loops = {"when": "k == 0", "probability": 1, "for_each": {"j": "1 .. n"}}
    assert (
        failing_step(countdown(ABOVE, loops, until=None).steps().mean(), replace(SOUND, partial_sums=(ZERO,))) == TOTAL
    )


def test_a_move_that_is_never_made_is_kept_out_of_the_equations():
    for spoiled in ({"costs": {"c": POLE}}, {"to": {"k": "k - 1/2"}}):
        space = solved(countdown(DOWN, {"probability": 0, **spoiled}).steps().mean()).space
        assert not evaluator(space.moves[1].when)({"n": 9, "k": 5})


def test_a_value_must_be_right_where_the_game_has_ended():
    assert failing_step(countdown().steps().mean(), replace(SOUND, values=(X("k + 1"),))) == "the first-step equations"
    solution = solved(countdown().steps().mean(), replace(SOUND, values=(X("k*k/k"),)))
    assert evaluator(solution.values[0].function)({"n": 9, "k": 0}) == 0


def test_an_event_must_have_a_value():
    chance = countdown().probability(f"k + {LATE} == 0")
    assert failing_step(chance, replace(SOUND, values=(ONE,))) == "the first-step equations"
    assert failing_step(chance, VISITS) == "the balance of the flow"


def test_a_condition_must_be_possible():
    values = X("1 if n <= 1000 else 0"), X("k if n <= 1000 else 0")
    question = countdown().given("n <= 1000").steps().mean()
    assert failing_step(question, replace(SOUND, values=values)) == "the condition is possible"


@pytest.mark.parametrize(
    "visits, sources, message",
    [
        ("1 if k == n else 0", [], "does not follow"),
        ("2^(n - k)", ["k + 1", "k + 1"], "does not follow"),
        ("1", ["k + 1", "k + 1/2"], "whole number"),
    ],
)
def test_each_source_of_a_flow_is_counted_once(visits, sources, message):
    """These visits would balance if those were the sources."""
    with pytest.raises(Unchecked, match=message):
        solved(countdown().steps().mean(), replace(VISITS, visits=X(visits), preimages=(tuple(map(X, sources)),)))


def test_a_flow_takes_no_range():
    rules = countdown(DOWN | {"probability": "1/n", "for_each": {"j": "1 .. n"}})
    with pytest.raises(Unchecked, match="for_each"):
        solved(rules.steps().mean(), replace(VISITS, partial_sums=(X("j/n"),)))


def test_visits_count_nothing_in_a_game_that_starts_ended():
    rules = countdown(start={"k": "n if n > 3 else 0"})
    answer = solved(rules.probability("k == 0"), VISITS).answer
    assert [evaluator(answer)({"n": size}) for size in (2, 9)] == [1, 1]


def test_the_reward_of_a_visit_leaves_out_only_what_adds_nothing():
    visits = replace(VISITS, preimages=(*VISITS.preimages, ()))
    for cost in (POLE, 5):
        never = {"to": {"k": -1}, "probability": 0, "costs": {"c": cost}}
        answer = solved(countdown(DOWN | {"costs": {"c": 2}}, never).total("c").mean(), visits).answer
        assert evaluator(answer)({"n": 1501}) == 3002


def test_moments_with_an_opening_cost():
    rules = countdown(DOWN | {"costs": {"c": 2}}, opening_costs={"c": 5})
    certificate = replace(SOUND, values=(X("2*k"), X("4*k^2"), X("8*k^3")))
    assert evaluator(solved(rules.total("c").moment(3), certificate).answer)({"n": 3}) == 11**3


def test_only_plain_questions_are_problems():
    for question in (countdown().steps().median(), countdown().steps().moment(0), countdown().final("k").mean()):
        assert failing_step(question) == "the question"
