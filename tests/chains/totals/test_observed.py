"""Horizons, final values, records and sums of totals, against a list of every way in which a game can go."""

import pickle
from collections import defaultdict
from fractions import Fraction
from itertools import accumulate

import numpy as np
import pytest
import sympy
from flint import fmpq
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import chains
from chains import Chain, ChainError
from chains._display.pictures.bars import bars
from tests.chains.reference import games, tries, walk

HALF = Fraction(1, 2)
p = sympy.Symbol("p")


def score(state):
    return Fraction(state * 7 % 5, 2)


def paths(game, horizon):
    """(states, total of a, probability). A trap without moves is played by staying there."""
    live = [((state,), game.opening["a"], share) for state, share in game.start.items()]
    for _ in range(horizon):
        yield from (path for path in live if path[0][-1] in game.ends)
        live = [
            ((*states, to), total + costs.get("a", 0), mass * chance)
            for states, total, mass in live
            if states[-1] not in game.ends
            for to, chance, costs in game.moves[states[-1]] or [(states[-1], 1, {})]
        ]
    yield from live


TOTALS = [
    (lambda c: c.steps(), lambda states, a: len(states) - 1),
    (lambda c: c.total("a"), lambda states, a: a),
    (lambda c: c.final(score), lambda states, a: score(states[-1])),
    (lambda c: c.lowest(score), lambda states, a: min(map(score, states))),
    (lambda c: c.highest(score) - c.lowest(), lambda states, a: max(map(score, states)) - min(states)),
    (
        lambda c: 1 - c.steps() / 3 + 2 * c.total("a") - c.final(score),
        lambda states, a: 1 - Fraction(len(states) - 1, 3) + 2 * a - score(states[-1]),
    ),
]


def assert_same_laws(chain, ways):
    whole = sum(mass for *_, mass in ways)
    for ask, value in TOTALS:
        total, law = ask(chain), defaultdict(Fraction)
        for states, a, mass in ways:
            law[value(states, a)] += mass / whole
        values = sorted(law)
        moments = [sum(mass * v**k for v, mass in law.items()) for k in range(4)]
        assert (total.mean(), total.variance()) == (moments[1], moments[2] - moments[1] ** 2)
        assert total.moment(3) == total._law.moments.moment(3) * sympy.S.One == moments[3]
        for v, below in zip(values, accumulate(law[v] for v in values), strict=True):
            assert (total.pmf(v), total.cdf(v), total.quantile(below)) == (law[v], below, v)
        assert (total.support().minimum, total.support().maximum) == (values[0], values[-1])
        assert all(min(abs(drawn - v) for v in values) < 1e-9 for drawn in total.sample(5, seed=1))


@pytest.mark.slow
@settings(max_examples=15)
@given(games(most=4), st.integers(0, 4))
def test_a_stopped_game_agrees_with_its_paths(game, horizon):
    chain, ways = game.chain().stopped_after(horizon), list(paths(game, horizon))
    assert_same_laws(chain, ways)
    endings, visits = defaultdict(Fraction), defaultdict(Fraction)
    for states, _, mass in ways:
        endings[states[-1]] += mass
        for state in states[:-1]:
            visits[state] += mass
    for same in (chain, Chain(chain._model)):
        assert (same.endings(), same.visits()) == (endings, visits)
        assert same.probability(lambda s: s % 2) == sum(mass for s, mass in endings.items() if s % 2)
    goals = set(list(endings)[::2])
    assert_same_laws(chain.given(goals), [way for way in ways if way[0][-1] in goals])


@pytest.mark.slow
@settings(max_examples=8)
@given(games(loops=False, traps=False, most=4))
def test_a_finite_game_agrees_with_its_paths(game):
    chain, ways = game.chain(), list(paths(game, 6))
    assert_same_laws(chain, ways)
    goal = ways[0][0][-1]
    assert_same_laws(chain.given(goal), [way for way in ways if way[0][-1] == goal])
    for ask, _ in TOTALS:
        means, variances = ask(chain).means(), ask(chain).variances()
        for state in chain.states:
            assert (means[state], variances[state]) == ((t := ask(chain.starting_at(state))).mean(), t.variance())


@settings(max_examples=20)
@given(games(most=4), st.integers(0, 4))
def test_a_horizon_on_a_conditioned_game(game, horizon):
    assume(conditioned := game.given({max(game.ends)}))
    chain, ways = game.chain().given(max(game.ends)).stopped_after(horizon), list(paths(conditioned, horizon))
    assert chain.total("a").mean() == sum(a * mass for _, a, mass in ways)
    assert chain.final().mean() == sum(states[-1] * mass for states, _, mass in ways)
    assert chain.highest().moment(2) == sum(max(states) ** 2 * mass for states, _, mass in ways)


@pytest.mark.slow
@settings(max_examples=10)
@given(games(most=4))
def test_a_leap_agrees_with_steps(game):
    leaping = game.chain().stopped_after(700)
    answers = (leaping.endings(), leaping.total("a").variance(), leaping.visits())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("chains._model.propagation.MAX_POWER_STATES", 0)
        stepping = game.chain().stopped_after(700)
        assert answers == (stepping.endings(), stepping.total("a").variance(), stepping.visits())


def wander(x):
    return [(x - 1, HALF), (x + 1, HALF)]


def test_a_horizon_explores_only_what_it_reaches():
    asked = []
    chain = Chain.explore(0, lambda x: asked.append(x) or wander(x), horizon=10)
    assert sorted(asked) == list(range(-9, 10))
    assert (chain.final(abs).mean(), chain.probability(12), chain.probability({10, 11})) == (
        Fraction(315, 128),
        0,
        Fraction(1, 1024),
    )
    assert chain.until(3).probability(3) == 1 - chain.highest().cdf(2) == Fraction(11, 32)
    assert chain.stopped_after(4).probability(0) == Fraction(3, 8) and chain.return_time().pmf(4) == Fraction(1, 8)
    with pytest.raises(ChainError, match="other start"):
        chain.starting_at(5)


def weather():
    return Chain.explore(
        "sun",
        {"sun": [("sun", 0.75), ("rain", 0.25, {"wet": 1})], "rain": [("sun", 0.5), ("rain", 0.5, {"wet": 1})]}.get,
    )


@pytest.mark.slow
def test_a_short_chain_goes_a_million_steps_out():
    t = 10**6
    chain, rain = weather().stopped_after(t), (4**t - 1) // 3
    assert (chain.probability("rain").p, chain.final("rain").mean().q) == (rain, 4**t)
    mean = chain.total("wet").mean()
    assert (9 * mean.p - (3 * t - 1) * mean.q) * 4**t == mean.q
    assert chain.steps().median() == t and "1,000,000 moves" in repr(chain) and "Ask for" in repr(chain.steps())
    with pytest.raises(ChainError, match="mean and variance"):
        chain.total("wet").median()


def test_steps_under_a_distant_horizon():
    steps, plain = walk(4, 2).stopped_after(5001).steps(), walk(4, 2).steps()
    assert (steps.median(), steps.pmf(4), steps.quantile(1), steps.cdf(5001)) == (2, plain.pmf(4), 5001, 1)
    assert bars(walk(4, 2).until(4).stopped_after(2500).steps()._law, fmpq(9999, 10000)).masses[-1] == pytest.approx(
        0.5, abs=1e-3
    )
    assert steps.pmf(5001) == Fraction(1, 2**2500) and str(steps.support()) == "from 2 to 5001"
    assert str(walk(4, 2).stopped_after(5000).steps().support()) == "from 2 to 5000, always even"


def test_a_horizon_past_the_end_costs_nothing():
    chain = Chain.explore(0, lambda k: [(k + 1, HALF), (k + 2, HALF)], until=lambda k: k > 60)
    assert chain.stopped_after(10**15).steps().variance() == chain.steps().variance()
    assert (chain.stopped_after(10**15).final().pmf(61), chain.stopped_after(10**15).steps().support()) == (
        chain.probability(61),
        chain.steps().support(),
    )


def test_a_total_with_too_many_values_keeps_its_moments():
    bits = Chain.explore(0, lambda k: [(k + 1, HALF, {"a": 2**k}), (k + 1, HALF)], horizon=80).total("a")
    assert bits.mean() == Fraction(2**80 - 1, 2)
    with pytest.raises(ChainError, match="too many values"), chains.limits(states=1000):
        bits.median()


def test_symbols():
    chain = Chain.explore(0, lambda k: [(k + 1, p), (k, 1 - p)], horizon=3)
    assert (chain.final().mean(), chain.final().pmf(2)) == (3 * p, 3 * p**2 * (1 - p))
    assert chain.subs(p=HALF).final().median() == 1 and chain.given({2, 3}).highest().pmf(3) == p / (3 - 2 * p)
    assert sympy.simplify(walk(2, 1, p).highest().mean() - 1 - p) == 0
    assert (p * tries(HALF).steps() + 1).variance() == 2 * p**2
    assert walk(4, 2).highest(sympy.sqrt).mean().expand() == 1 + sympy.sqrt(2) / 3 + sympy.sqrt(3) / 6


def test_nine_small_dice_against_six_larger():
    def roll(k):
        name, faces = ("peter", 4) if k < 9 else ("colin", 6)
        return [(k + 1, 1, {name: face}) for face in range(1, faces + 1)]

    dice = Chain.explore(0, roll, until=15, weights=True)
    assert 1 - (dice.total("peter") - dice.total("colin")).cdf(0) == Fraction(48679795, 84934656)


def test_a_record_is_settled_even_if_the_game_never_ends():
    assert walk(10, 3).until(10).highest().mean() == walk(10, 3).highest().mean() == Fraction(5281, 840)
    assert weather().highest("rain").pmf(1) == 1


def test_derived_totals_pickle_show_and_solve():
    stopped = walk(4, 2).stopped_after(2)
    for total in (stopped.final(lambda k: k * k), np.int64(2) * stopped.steps() - 1, sum([walk(3, 1).highest()])):
        assert pickle.loads(pickle.dumps(total)).mean() == total.mean()
        assert str(total.mean()) in repr(total) and str(total.mean()) in str(total.solution())
    assert stopped.probability(set(stopped.absorbing)) == 1 and stopped.lump().endings() == stopped.endings()
    assert set(stopped.given(2).stopped_after(1).endings()) == {1, 3}
    assert stopped.steps().means()[2] == 2 and stopped.starting_at(1).steps().mean() == Fraction(3, 2)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: weather().final("sun"), "no final state"),
        (lambda: weather().highest(), "In state 'sun' the value is 'sun'"),
        (lambda: walk(4, 2).highest(lambda k: k * p).mean(), "depends on the symbols"),
        (lambda: walk(4, 2).stopped_after(-1), "at least 0"),
        (lambda: Chain.explore(0, wander, horizon=2.5), "whole number"),
        (lambda: walk(4, 2).steps() + walk(4, 2).steps(), "one chain"),
        (lambda: (t := walk(4, 2).steps()) * t, "not multiplied"),
        (lambda: walk(4, 2).steps() / 0, "zero"),
        (lambda: walk(4, 2).stopped_after(1).given(4), "cannot end"),
        (lambda: weather().stopped_after(10**7).states, "a state for each time"),
        (lambda: weather().stopped_after(10**12).endings(), "too long"),
    ],
)
def test_refusals(ask, message):
    with pytest.raises(ChainError, match=message):
        ask()


@pytest.mark.parametrize("kind", ["final", "highest"])
def test_the_first_probabilities_of_a_large_game_agree_with_the_listed_ones(kind):
    moves = [((1, 0), Fraction(1, 3)), ((0, 1), Fraction(2, 3))]
    race = Chain.explore((0, 0), lambda s: [((s[0] + a, s[1] + b), p) for (a, b), p in moves], until=lambda s: 33 in s)
    first, listed = (1 - getattr(race, kind)(lambda s: Fraction(s[0], 2)) for _ in range(2))
    listed.quantile(0.5), listed.pmf(0), listed.pmf(0)
    value = Fraction(-13, 2)
    assert (first.pmf(value), first.cdf(value)) == (listed.pmf(value), listed.cdf(value))
    assert listed.pmf(value) == race.probability(lambda s: s[0] == 15)
