"""Each strategy earns its place with a puzzle that the others cannot prove."""

import pytest

from analytic import Certificate, catalogue, prove
from analytic._checker.check import parameter_facts
from analytic._checker.steps import Unchecked
from analytic._proof_search.arguments import Arguments
from analytic._proof_search.budget import Patience, searching
from analytic._proof_search.search import STRATEGIES, find_certificates
from analytic._prove.statement import problem_of, reduced_question
from analytic._quantity.family import Family
from chains import Rules


def game(parameters, assume, start, until, *moves):
    kinds = dict.fromkeys(parameters, "integer")
    listed = [{"to": to, "probability": chance, **dict(rest)} for to, chance, *rest in moves]
    return Rules(parameters=kinds, assume=assume, start=start, until=until, moves=listed)


def steps(*rules):
    return game(*rules).steps().mean()


def each(span):
    return "for_each", {"j": span}


UP, DOWN, TICK, SIZE = {"k": "k + 1"}, {"k": "k - 1"}, {"t": "t + 1"}, ("n", "n >= 1")
BETWEEN = "na", "0 < a < n"
ONWARD = "(a - k)/(a + b - k)*(k + 1)/(k + c + 1)"
PUZZLES = {
    "no play": steps(*SIZE, {"k": "n"}, "k == n", ({}, 1)),
    "polynomial moments": game(
        "nm",
        "n >= 1 and m >= 1",
        {"t": 0, "k": 1},
        "t == m",
        (TICK | {"k": "3*k"}, "(t + n)/(t + n + 1)"),
        (TICK | {"k": 0}, "otherwise"),
    )
    .final("k")
    .mean(),
    "linear recurrence": game(
        *SIZE,
        {"t": 0, "k": 0},
        "t == n",
        (TICK | {"k": "min(k + 1, 2)"}, "1/2"),
        (TICK | {"k": "2 if k == 2 else 0"}, "1/2"),
    ).probability("k < 2"),
    "one path": game(
        "nm", "1 <= m <= n", {"t": 0, "k": 0}, "t == m", (TICK | UP, "1 - k/n"), (TICK, "k/n")
    ).probability("k == m"),
    "tail sums": game(
        "nm", "n >= 1 and m >= 1", {"t": 0, "k": 1}, "t == m", (TICK | {"k": "max(k, j)"}, "1/n", each("1 .. n"))
    )
    .final("k")
    .mean(),
    "independent stages": game(
        "na", "n >= 1 and a >= 1", {"k": 0}, "k == n", (UP, "1 - 1/(a + k^2 + 1)"), ({}, "otherwise")
    )
    .steps()
    .variance(),
    "lattice paths": game(*SIZE, {"k": 0, "t": 0}, "k + t == 2*n", (UP, "1/2"), (TICK, "1/2")).probability("k == t"),
    "binomial tails": game(
        *SIZE,
        {"t": 0, "k": 0, "u": 0, "rival": 0, "second": 0},
        "second == 1 and u == n",
        *((TICK | to, "1/2", ("when", "second == 0 and t < n")) for to in (UP, {})),
        ({"second": 1}, 1, ("when", "second == 0 and t == n")),
        *(({"u": "u + 1"} | to, "1/2", ("when", "second == 1")) for to in ({"rival": "rival + 1"}, {})),
    ).probability("k > rival"),
    "stationary law": steps(
        *BETWEEN, {"k": "a", "t": 0}, "t == 1 and k == a", (UP | {"t": 1}, "1 - k/n"), (DOWN | {"t": 1}, "k/n")
    ),
    "none missing": game("nm", "n >= 1 and m >= 1", {"k": 0}, "k == n", (UP, "1 - k/n"), ({}, "k/n")).steps().cdf("m"),
    "guessed values": steps(*SIZE, {"k": "n"}, "k == 0", ({"k": "j"}, "1/k", each("0 .. k - 1"))),
    "guessed visits": steps(
        *SIZE, {"k": 0, "t": 0}, "t == 1 and k == 0", *(({"k": f"(k + {d}) % n", "t": 1}, "1/2") for d in (1, 2))
    ),
    "one way": steps(
        "abc", "a >= 1 and b >= 1 and c >= 1", {"k": 0, "t": 0}, "t == 1", (UP, ONWARD), ({"t": 1}, f"1 - {ONWARD}")
    ),
    "birth and death": catalogue.load("glasses").steps().mean(),
    "gambler's ruin": game(*BETWEEN, {"k": "a"}, "k == 0 or k == n", (UP, "1 - k/n"), (DOWN, "k/n")).probability(
        "k == n"
    ),
    "restarts": steps(*SIZE, {"k": 0}, "k == n", (UP, "1 - k/n"), ({"k": 0}, "k/n")),
    "differences": steps(*SIZE, {"k": 0}, "k >= n", ({"k": "k + j"}, "1/n", each("1 .. n"))),
    "inclusion and exclusion": steps(*SIZE, {"k": "n"}, "k == 0", ({"k": "j"}, "C(k, j)/2^k", each("0 .. k"))),
    "regions": game(
        *BETWEEN, {"k": 0, "t": 0}, "k == -1 or k == n", (UP | {"t": "max(t, k + 1)"}, "1/2"), (DOWN, "1/2")
    ).probability("t == a"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", dict.fromkeys(strategy.name for strategy in STRATEGIES))
def test_a_puzzle_needs_the_strategy(name):
    domain = Family.of(PUZZLES[name]).domain
    problem = problem_of(reduced_question(PUZZLES[name], domain, None), domain.condition)
    known = problem, parameter_facts(problem, Arguments()), domain
    own = [strategy for strategy in STRATEGIES if strategy.name == name]
    others = [strategy for strategy in STRATEGIES if strategy.name != name]
    ideas, _, used = next(find_certificates(*known, Certificate(), seconds=15, strategies=own))
    assert set(used) == {name}
    # More time to guess does not help these puzzles, and would all be spent.
    with searching(Patience(0.1)), pytest.raises(Unchecked):
        next(find_certificates(*known, Certificate(invariant=ideas.invariant, rank=ideas.rank), 0.1, strategies=others))


def test_a_proof_records_how_each_unknown_was_solved():
    question = catalogue.load("coupon").steps().variance()
    assert prove(question, certificate=Certificate(value="n*H(n - k)"))._strategies == ("given", "independent stages")
