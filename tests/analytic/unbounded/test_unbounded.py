import math
import random
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import E, Rational, log, oo, pi, sqrt

from analytic import NoClosedForm, catalogue, check, derive, solve_for
from analytic._unbounded.disagreement import disagreement
from analytic._unbounded.recognise import is_unbounded
from chains import Chain, ChainError, Rules, Unbounded, decimal

p, n = sympy.symbols("p n")
HALF = Fraction(1, 2)
GOLDEN = (sqrt(5) - 1) / 2


def walk(start, jumps, until=0):
    return Unbounded(
        start, lambda k: [(k + j, chance, {"net": j, "area": k}) for j, chance in jumps.items()], until=until
    )


def drifting(start, until, up="2/3"):
    moves = [{"to": {"k": "k + 1"}, "probability": up}, {"to": {"k": "k - 1"}, "probability": f"1 - ({up})"}]
    return Rules(parameters={"n": "integer"}, start={"k": start}, until=until, moves=moves)


def climbing(goes_on):
    return Unbounded(1, lambda k: [(k + 1, goes_on(k)), ("stop", 1 - goes_on(k))], until="stop")


def cells(doubles, start=1):
    def generation(k):
        for j in range(k + 1):
            yield 2 * j, math.comb(k, j) * doubles**j * (1 - doubles) ** (k - j), {"cells": k}

    return Unbounded(start, generation, until=0)


def queue(arrives):
    return Unbounded(0, lambda k: [(k + 1, arrives(k)), (max(k - 1, 0), HALF), (k, HALF - arrives(k))])


def weighted(up, down):
    return Unbounded(1, lambda k: [(k + 1, up(k)), (k - 1, down(k))], until=0, weights=True)


@dataclass(frozen=True)
class Place:
    last: str
    height: int


def persistent(place):
    up = Fraction(3, 4) if place.last == "up" else HALF
    return {Place("up", place.height + 1): up, Place("down", place.height - 1): 1 - up}


FAIR, LEAPING = walk(1, {1: HALF, -1: HALF}), walk(1, {2: HALF, -1: HALF})


@pytest.mark.parametrize(
    ("ask", "expected"),
    [
        (lambda: LEAPING.probability(0), GOLDEN),
        (lambda: LEAPING.steps().variance(), oo),
        (lambda: LEAPING.given(0).steps().mean(), 1 / (1 - 3 * GOLDEN**2 / 2)),
        (lambda: FAIR.probability(0), 1),
        (lambda: FAIR.steps().mean(), oo),
        (lambda: FAIR.long_run(0), 1),
        (lambda: walk(1, {1: 0.5001, -1: 0.4999}).probability(0), Rational(4999, 5001)),
        (lambda: walk(1, {1: 0.25, -1: 0.75}).total("net").variance(), 0),
        (lambda: walk(-1, {1: 0.25, -1: 0.75}).total("net").mean(), -oo),
        (lambda: walk(1, dict.fromkeys((-2, -1, 1, 2), 0.25), lambda k: k <= 0).probability(0), GOLDEN),
        (lambda: walk(4, {2: Fraction(2, 3), -2: Fraction(1, 3)}).probability(0), Rational(1, 4)),
        (lambda: (2 * walk(1, {1: 0.25, -1: 0.75}).steps() + 1).mean(), 5),
        (lambda: walk(1, {1: 0.25, -2: 0.75}, lambda k: k <= 0).final(lambda k: k).mean(), (3 - sqrt(21)) / 2),
        (lambda: Unbounded(Place("up", 1), persistent, until=lambda s: not s.height).probability(bool), HALF),
        (lambda: catalogue.load("amoeba").probability("extinct"), sqrt(2) - 1),
        (lambda: cells(Fraction(3, 4), start=2).probability(0), Rational(1, 9)),
        (lambda: cells(HALF).probability(0), 1),
        (lambda: cells(HALF).steps().mean(), oo),
        (lambda: cells(Fraction(1, 3)).total("cells").mean(), 3),
        (lambda: climbing(lambda k: Fraction(1, k + 1)).steps().mean(), E - 1),
        (lambda: climbing(lambda k: Fraction(1, k + 1)).steps().variance(), 3 * E - E**2),
        (lambda: climbing(lambda k: Fraction(k, 2 * k + 2)).steps().mean(), 2 * log(2)),
        (lambda: climbing(lambda k: Fraction(k, 2 * k + 1)).steps().mean(), pi / 2),
        (lambda: climbing(lambda k: Fraction(k, k + 1)).steps().mean(), oo),
        (lambda: weighted(lambda k: (k + 1) ** 2, lambda k: k**2).probability(0), 1 - 6 / pi**2),
        (lambda: weighted(lambda k: k + 1, lambda k: k).probability(0), 1),
        (lambda: queue(lambda k: 0.25).long_run(0), HALF),
        (lambda: queue(lambda k: 0.25).long_run(lambda k: k * k), 3),
        (lambda: queue(lambda k: 0.25).long_run(lambda k: k % 2), Rational(1, 3)),
        (lambda: queue(lambda k: HALF).long_run(0), 0),
        (lambda: walk(0, {1: 0.75, -1: 0.25}, None).steps().rate(), 1),
        (lambda: queue(lambda k: HALF).long_run(lambda k: k), oo),
        (lambda: queue(lambda k: Fraction(1, 2 * k + 2)).long_run(0), 1 / E),
        (lambda: walk(3, {1: HALF, -1: HALF}, {0, 10}).steps().mean(), 21),
        (lambda: Unbounded(5, lambda k: {11 - k: 1}, until=0).steps().mean(), oo),
    ],
)
def test_known_answers(ask, expected):
    formula = derive(ask(), seconds=600)
    assert formula.expr == expected or sympy.simplify(formula.expr - expected) == 0
    assert formula.status == "verified"


def test_forms():
    assert str(derive(LEAPING.probability(0))) == "(sqrt(5) - 1)/2"
    cubic = derive(walk(1, {3: HALF, -1: HALF}).probability(0))
    assert (cubic.expr.poly.all_coeffs(), cubic.decimal(8)) == ([1, 1, 1, -1], "0.54368901")


@pytest.mark.slow
def test_families():
    assert derive(drifting(0, "k == n").steps().variance(), seconds=600).expr == 24 * n
    halving = derive(drifting("n", "k == 0").probability("k == 0"), seconds=600)
    assert str(halving) == "2^(-n)"
    assert disagreement(sympy.Piecewise((2**-n, n < 10**6), (0, True)), halving).at["n"] == 10**6
    with pytest.raises(ChainError, match="too far out"):
        disagreement(sympy.Piecewise((2**-n, n < 10**30), (0, True)), halving)
    leaping = derive(lambda n: walk(n, {2: HALF, -1: HALF}).probability(0), seconds=600)
    assert sympy.expand(leaping(7) - GOLDEN**7) == 0


@pytest.mark.slow
def test_cases_in_a_symbol():
    dies = derive(walk(1, {1: p, -1: 1 - p}).probability(0), seconds=600)
    assert dies.expr == dies() == sympy.Piecewise((1, p <= HALF), ((1 - p) / p, True))
    assert solve_for(dies, "p", equals=HALF) == [Rational(2, 3)]
    assert disagreement(sympy.Min(1, (1 - p) / p), dies) is None
    assert disagreement((1 - p) / p, dies).at["p"] < HALF
    steps = derive(walk(1, {1: p * p, -1: 1 - p * p}).steps().mean(), seconds=600)
    assert [steps.expr.subs(p, value) for value in (HALF, 1 / sqrt(2), 1)] == [2, oo, oo]
    leaping = derive(walk(1, {2: p, -1: 1 - p}).probability(0), where="0 < p < 1", seconds=600)
    assert (leaping(p="1/3"), sympy.expand(leaping(p=HALF) - GOLDEN)) == (1, 0)


def random_step(seed):
    """Up to three phases, jumps of up to 2, odds that differ near 0, and perhaps resets. It drifts clearly."""
    draw = random.Random(seed)
    phases, lean = draw.randint(1, 3), draw.choice((-1, 1))
    far = 2 if phases == 1 else 1

    def row():
        moves = [
            (draw.randint(-far, far), draw.randrange(phases), draw.randint(1, 2), draw.randint(0, 2)) for _ in "ab"
        ]
        return [*moves, (lean * far, draw.randrange(phases), 12, draw.randint(0, 2))]

    near, beyond, resets = [row() for _ in range(phases)], [row() for _ in range(phases)], draw.random() < 0.2

    def step(state):
        k, phase = state
        for jump, following, weight, cost in (near if k < 3 else beyond)[phase]:
            yield (k + jump, following), weight, {"cost": cost}
        yield (k - 1, phase), 1, {"cost": 1}
        yield (1, 0), 6 * resets

    return step


def is_down(state):
    return state[0] <= 0


def truncated(step, top=120):
    """In floats: the chance of ending at (0, 0), and the mean cost and squared cost, counted only then."""
    states = [(k, phase) for k in range(1, top) for phase in range(3)]
    index = {state: i for i, state in enumerate(states)}
    inside, ending = np.zeros((3, len(states), len(states))), np.zeros((3, len(states)))
    for state in states:
        try:
            moves = list(step(state))
        except IndexError:
            continue
        for target, weight, *costs in moves:
            shares = weight / sum(move[1] for move in moves) * (costs[0]["cost"] if costs else 0) ** np.arange(3)
            if target in index:
                inside[:, index[state], index[target]] += shares
            elif target == (0, 0):
                ending[:, index[state]] += shares
    moments = []
    for j in range(3):
        known = ending[j] + sum(math.comb(j, i) * inside[j - i] @ moments[i] for i in range(j))
        moments.append(np.linalg.solve(np.eye(len(states)) - inside[0], known))
    return [moment[index[2, 0]] for moment in moments]


@pytest.mark.slow
@settings(max_examples=4)
@given(st.integers(0, 10**6))
def test_against_truncation(seed):
    step = random_step(seed)
    game, (chance, first, second) = Unbounded((2, 0), step, until=is_down, weights=True), truncated(step)
    assert float(derive(game.probability((0, 0)), seconds=600).decimal()) == pytest.approx(chance, rel=1e-7)
    if chance:
        variance = derive(game.given((0, 0)).total("cost").variance(), seconds=600)
        assert float(variance.decimal()) == pytest.approx(second / chance - (first / chance) ** 2, rel=1e-6)


def climbs_in_bursts(state):
    """From a burst there is no way down but by going up first. Every third move starts again, on average."""
    k, in_burst = state
    return {(k + 1, False): 1} if in_burst else {(k + 1, True): HALF, (0, False): HALF}


def test_states_that_must_climb_before_they_return():
    game = Unbounded((0, False), climbs_in_bursts)
    assert derive(game.long_run((0, False))).expr == Rational(1, 3)
    assert derive(game.steps().mean()).expr == oo


def test_against_simulation():
    draw, areas = random.Random(1), []
    for _ in range(20_000):
        k, area = 2, 0
        while k > 0:
            area, k = area + k, k + draw.choice((1, -1, -2, -2))
        areas.append(area)
    total = walk(2, {1: 0.25, -1: 0.25, -2: 0.5}, lambda k: k <= 0).total("area")
    mean, deviation = (float(decimal(derive(question).expr)) for question in (total.mean(), total.std()))
    assert abs(np.mean(areas) - mean) < 4 * deviation / math.sqrt(len(areas))
    assert np.std(areas) == pytest.approx(deviation, rel=0.1)


@pytest.mark.slow
def test_a_far_ending_that_is_listed_in_a_set_is_noticed():
    def fair(until):
        return Unbounded(1, lambda k: [(k + 1, HALF), (k - 1, HALF)], until=until)

    walls = np.array([0, 1500])
    for until in ({0, 1500}, [0, *range(1500, 1600)], lambda k: k in walls):
        assert derive(fair(until).probability(0), seconds=600).expr == Rational(1499, 1500)
    with pytest.raises(NoClosedForm, match="too far out"):
        derive(fair({0, 10**6}).probability(0), seconds=20)


@pytest.mark.slow
def test_a_change_far_out_is_noticed():
    assert (
        derive(drifting(1, "k == 0", "2/3 if k < 3000 else 1/3").subs(n=1).probability("k == 0"), seconds=600).expr == 1
    )
    hidden = weighted(lambda k: 2 if k.bit_length() < 12 else HALF, lambda k: 1)
    assert derive(hidden.probability(0), seconds=600).expr == 1
    with pytest.raises(NoClosedForm, match="level"):
        derive(weighted(lambda k: 2 if k.bit_length() < 25 else HALF, lambda k: 1).probability(0), seconds=20)
    odd = derive(climbing(lambda k: Fraction(1, k + 1) if k != 150 else HALF).steps().mean(), seconds=600)
    first = sum(1 / sympy.factorial(k) for k in range(1, 151))
    assert sympy.expand(odd.expr - first - Rational(151, 2) * (E - 1 - first)) == 0


@pytest.mark.slow
def test_a_rare_way_to_an_infinite_mean_is_not_rounded_off():
    game = climbing(lambda k: Fraction(1, 10**9) if k < 20 else Fraction(k, k + 1))
    assert derive(game.steps().mean(), seconds=600).expr == oo


def test_the_evidence_says_what_was_shown():
    assert "at every level from 4 on" in " ".join(repr(derive(LEAPING.probability(0))).split())
    assert "digits" in repr(derive(climbing(lambda k: Fraction(1, k + 1)).steps().mean()))


@pytest.mark.slow
def test_bounds():
    def step(state):
        x, y = state
        return {(x + 1, y): 1, (x - 1, y): 40, (x, y + 1): 2, (x, y - 1): 30}

    with pytest.raises(NoClosedForm) as caught:
        derive(
            Unbounded((2, 1), step, until=lambda s: 0 in s, weights=True).probability(lambda s: not s[0]), seconds=600
        )
    low, high = caught.value.bounds
    boxed = Chain.explore(
        (2, 1), lambda s: [m for m in step(s).items() if max(m[0]) < 14], until=lambda s: 0 in s, weights=True
    )
    assert low < high < low + 1e-12
    assert abs(boxed.probability(lambda s: not s[0]) - low) < 1e-10


def test_finite_rules_are_not_taken_for_unbounded():
    for name in catalogue.names():
        if isinstance(rules := catalogue.load(name), Rules):
            assert is_unbounded(rules.steps().mean()) == (name in ("amoeba", "cliff"))
    assert not is_unbounded(catalogue.load("amoeba").stopped_after(5).steps().mean())


WRITTEN = Rules(start={"k": 1}, until="k == 0", moves=[{"to": {"k": f"k + {d}"}, "probability": HALF} for d in (1, -1)])


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: FAIR.probability(0)(), "analytic.derive"),
        (lambda: derive(FAIR.steps().moment(7)), "horizon"),
        (lambda: derive(WRITTEN.highest("k").mean()), "second counter"),
        (lambda: derive(LEAPING.final(abs).mean()), "no final state"),
        (lambda: derive(FAIR.total("nett").mean()), "Did you mean 'net'"),
        (lambda: derive(FAIR.total("net").mean(), seconds=2), "gain and lose"),
        (lambda: derive(climbing(lambda k: HALF).probability("stpo")), "Did you mean 'stop'"),
        (lambda: derive(walk(1, {1: p, -1: n, 0: 1 - p - n}).probability(0)), "n and p"),
        (lambda: walk(1, {1: HALF, -1: 0.25}), "sum to 3/4"),
        (lambda: walk(1, {1: HALF, -1: HALF}, "k == 0"), "read as a state"),
    ],
)
def test_refusals(ask, message):
    with pytest.raises(ChainError, match=message):
        ask()


def test_a_symbol_that_is_declared_positive():
    up = sympy.Symbol("p", positive=True)
    game = walk(1, {1: up, -1: 1 - up})
    assert disagreement(sympy.Min(1, (1 - p) / p), derive(game.probability(0), seconds=600)) is None
    assert derive(game.given(0).steps().mean(), where="p > 1/2", seconds=600).expr == 1 / (2 * up - 1)


@pytest.mark.slow
def test_moves_that_are_slow_to_list_do_not_escape_the_budget():
    ranges = {"i": "1 .. 10^6", "j": "1 .. 10^6"}
    move = {"for_each": ranges, "when": "i == j", "to": {"k": "k + 1"}, "probability": "1/10^6"}
    rules = Rules(parameters={"n": "integer"}, start={"k": 0}, until="k == n", moves=[move])
    with pytest.raises(NoClosedForm, match="time"):
        derive(rules.steps().mean(), seconds=0.2)


def test_a_simulation_is_judged_by_the_variance_of_the_unbounded_game():
    falling, rising = (walk(1, {1: up, -1: 1 - up}) for up in (Fraction(1, 3), Fraction(2, 3)))
    assert check("3.1", falling.steps().mean(), trials=2400).z == pytest.approx(1)  # mean 3, variance 24
    assert check("0.52", rising.probability(0), trials=2500).z == pytest.approx(2)
    with pytest.raises(ChainError, match="variance is infinite"):
        check("20", walk(1, {1: HALF, -1: HALF}).steps().mean(), trials=100)


def test_the_long_run_of_a_queue_that_may_never_open():
    def step(k):
        if isinstance(k, str):
            return [(5, "1/4"), ("shut", "3/4")] if k == "start" else [(k, 1)]
        return [(k + 1, "1/3"), (max(k - 1, 0), "2/3")]

    assert derive(Unbounded("start", step).long_run(0)).expr == Rational(1, 8)
