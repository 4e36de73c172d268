"""The checker compares the explicit probabilities with the rules as written, in every state that can occur."""

from dataclasses import replace

import pytest
import sympy

from analytic import Certificate, NoProof, Refuted, prove
from analytic._checker.check import parameter_facts
from analytic._checker.source import AS_WRITTEN, check_source
from analytic._checker.states import check_invariant
from analytic._checker.steps import Unchecked
from analytic._proof_search.arguments import Arguments
from analytic._prove import prove as proving
from analytic._prove.statement import problem_of
from chains import Rules
from chains._expressions.parser import condition_tree as IF
from chains._expressions.parser import number_tree as X

n = sympy.Symbol("n")
JUMP = {"for_each": {"j": "1 .. k"}, "to": {"k": "k - j"}, "probability": "1/k"}
CLIMB = {"to": {"k": -1}, "probability": "otherwise"}
DOWN, STAY = {"to": {"k": "k - 1"}, "probability": "k"}, {"when": "k > 0", "probability": 1}
HALVES = [{"when": "k > 0", "to": {"k": "k - 1"}, "probability": "1/2"}, {"probability": "otherwise"}]


def game(*moves, **keys):
    return Rules(parameters={"n": "integer"}, start={"k": "n"}, moves=moves, **keys)


def compare(rules, invariant="0 <= k <= n", total=None, **spoiled):
    """`spoiled` gives other parts for some explicit moves, as in move0={"probability": ...}."""
    problem = problem_of(rules.steps().mean())
    moves = tuple(replace(move, **spoiled.get(f"move{i}", {})) for i, move in enumerate(problem.source.moves))
    source = replace(problem.source, moves=moves, total=problem.source.total if total is None else X(total))
    plain = replace(problem.rules, moves=moves) if spoiled else problem.rules
    check_source(check_invariant(plain, parameter_facts(problem, Arguments()), IF(invariant)), source, [X("j/k")])


def chance(text, when=None):
    return {"probability": X(text)} | ({} if when is None else {"when": IF(when)})


def test_true_forms_pass():
    compare(game(JUMP, CLIMB), "-1 <= k <= n")
    compare(game(DOWN, STAY, weights=True))
    compare(game(*HALVES))


SPOILED = {
    "an empty range counted as 1": lambda: compare(game(JUMP, CLIMB), move1=chance("0")),
    "nothing left at the end": lambda: compare(game(*HALVES), move1=chance("1/2 if k > 0 else 0")),
    "another move's chance": lambda: compare(game(*HALVES), move0=chance("1/3"), move1=chance("2/3 if k > 0 else 1")),
    "another target": lambda: compare(game(*HALVES), move0={"to": {"k": X("0")}}),
    "another cost": lambda: compare(game(*HALVES), move1={"costs": {"c": X("1")}}),
    "two share the rest": lambda: compare(
        game(*HALVES, HALVES[1], until="k == 0"), move1=chance("1/4"), move2=chance("1/4")
    ),
    "out of proportion": lambda: compare(game(DOWN, STAY, weights=True), move0=chance("1/2"), move1=chance("1/2")),
    "a weight dropped far out": lambda: compare(
        game(DOWN, STAY, weights=True), move0=chance("k/(k + 1)", "0 < k < 999")
    ),
    "a move that does not apply": lambda: compare(game(DOWN, STAY, weights=True), move1=chance("1/(k + 1)", "k >= 0")),
    "a total of 0": lambda: compare(game({"probability": 0}, weights=True), total="0", move0=chance("1", "k >= 0")),
    "negative weights": lambda: compare(game(DOWN | {"probability": "-k"}, weights=True, until="k == 0")),
    "a trap far out": lambda: compare(
        game(DOWN, weights=True, until="k == 999").until("k == 0")._presuming([{"n": 3}])
    ),
}


@pytest.mark.parametrize("name", SPOILED)
def test_spoiled_forms_fail(name):
    with pytest.raises(Unchecked) as failure:
        SPOILED[name]()
    assert failure.value.step == AS_WRITTEN


@pytest.fixture
def unaided(monkeypatch):
    """Without the comparison against exact solves, the checker alone stands between a guess and a theorem."""
    monkeypatch.setattr(proving, "_first_miss", lambda *_: (None, ""))


def test_an_empty_range_leaves_all_to_otherwise(unaided):
    proof = prove(game(JUMP, CLIMB).steps().mean())
    assert proof.formula.expr == sympy.harmonic(n) + 1


def test_a_range_that_is_empty_only_in_large_games_gives_no_false_theorem(unaided):
    hop = {"for_each": {"j": "1 .. (1 if n < 5000 else -1)"}, "to": {"k": 0}, "probability": "1/2", "when": "k > 0"}
    with pytest.raises(Refuted, match="n=5000"):
        prove(game(hop, CLIMB | {"when": "k > 0"}).probability("k == 0"), claim="1/2")


def test_a_cost_that_only_an_ending_charges_is_not_proved_to_be_nothing(unaided):
    rest = {"when": "k == 0", "probability": 1, "costs": {"rent": "1 if n >= 5000 else 0"}}
    with pytest.raises(NoProof) as failure:
        prove(game({"when": "k > 0", "to": {"k": 0}, "probability": 1}, rest).total("rent").mean(), claim="0")
    assert failure.value.step == "the total is defined"


def test_a_parameter_that_cancels_is_still_played():
    moves = [{"to": {"k": 1}, "probability": "0/(4n)"}, {"to": {"k": 2}, "probability": "otherwise"}]
    rules = Rules(parameters={"n": "integer"}, start={"k": 0}, until="k > 0", moves=moves)
    assert prove(rules.probability("k == 1")).formula.expr == 0


def test_the_page_says_what_the_comparison_did_not_try():
    coin = [{"to": {"k": "k - 1"}, "probability": 1, "costs": {"c": "1 if n < 10^9 else 2"}}]
    question, hint = game(*coin, until="k == 0").total("c").mean(), Certificate(value="k if n < 10^9 else 2k")
    assert "not tried" in prove(question, claim="n if n < 10^9 else 2n", certificate=hint).markdown()
