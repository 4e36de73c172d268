"""Changing rules and then playing them gives the game that playing them and then changing the chain gives."""

import random
from fractions import Fraction

import pytest

import chains
from chains import ChainError, Rules
from chains._expressions.tree import Number
from chains._numbers.convert import to_scalar

SEEDS = range(40)
EVENTS = ["x == 0", "x == 1", "x == 2", "x == 3", "x >= 2", "x == n", "x == 0 or x == 3"]
AT = {"n": 2, "m": 3}


def random_rules(rng):
    """On 0 .. 3, with ranges that may be empty, and with states that only loop or have no move or no weight."""
    weights, named = rng.random() < 0.5, rng.random() < 0.25
    moves = []
    for _ in range(rng.randint(1, 3)):
        ranges = rng.choice([None, None, {"j": "1 .. 2"}, {"j": "x .. 1"}, {"j": "1 .. x"}, {"j": "2 .. 1"}])
        ranges = rng.choice([ranges] * 6 + [{"i": "0 .. 2", "j": "i + 1 .. x"}, {"i": "1 .. x", "j": "2 .. n"}])
        chances = ["1/24", "x/80", "(3 - x)/80", "n/80"] + (["j/80"] if ranges else [])
        moves.append(
            {
                "when": rng.choice([None, "x < 3", "x != 1", "x == 0", "x == 2", *(["j != 2"] if ranges else [])]),
                "for_each": ranges,
                "to": {"x": rng.choice(["(x + 1) % 4", "x", "3", "max(x - 1, 0)", *(["j"] if ranges else [])])},
                "probability": rng.choice(chances + ["1/(8x)"] * (ranges == {"j": "1 .. x"})),
                "costs": {"a": rng.choice([0, 0, 1, 2, "x", "n"])},
            }
        )
    for when in rng.choice([[None], ["x < 3"], ["x < 2", "x >= 2"], ["x != 1"]]):
        to, costs = {"x": rng.choice(["min(x + 1, 3)", "min(x + 1, 3)", "x"])}, {"a": rng.choice([0, 0, 1])}
        moves.append({"when": when, "to": to, "probability": "3 - x" if weights else "otherwise", "costs": costs})
    start = {"x": rng.choice([0, 1, 2, "n"])}
    if named:
        start["side"] = "L"
        moves[0]["to"]["side"] = "R if side == L else L"
    keys = {"parameters": {"n": "integer", "m": "integer"}, "opening_costs": {"a": rng.choice([0, 1])}}
    return Rules(start=start, moves=moves, until=rng.choice([None, None, *EVENTS[2:]]), weights=weights, **keys)


def playable_rules(rng):
    while isinstance(outcome(rules := random_rules(rng), **AT), str):
        pass
    return rules


def outcome(function, *arguments, **named):
    try:
        return function(*arguments, **named)
    except ChainError:
        return "refused"


def x_of(state):
    return state if isinstance(state, int) else state.x


def holds(event):
    return lambda state: eval(event, {"x": x_of(state), **AT})


def row(chain, state):
    """A trap is the same with a free loop as with no move."""
    moves = chain.moves(state)
    return [] if moves == [(state, 1, {})] else sorted(moves, key=str)


def assert_same_game(first, second):
    assert first.start == second.start
    queue = list(first.start)
    for state in queue:
        assert (state in first.absorbing, row(first, state)) == (state in second.absorbing, row(second, state))
        queue += {target for target, _, _ in first.moves(state)}.difference(queue)
    assert outcome(first.total("a").mean) == outcome(second.total("a").mean)


def changed_alike(rng, rules):
    """The rules and their chain after the same few changes."""
    chain = rules(**AT)
    for _ in range(rng.randint(0, 2)):
        event = rng.choice(EVENTS)
        rules, chain = rules.until(event), chain.until(holds(event))
    if rng.random() < 0.3:
        state = rng.choice(chain.states)
        values = {"x": state} if isinstance(state, int) else {"x": state.x, "side": state.side}
        rules, chain = rules.starting_at(**values), chain.starting_at(state)
    if rng.random() < 0.5:
        rules, chain = rules.stopped_after("m"), chain.stopped_after(AT["m"])
        if rng.random() < 0.3:
            event = rng.choice(EVENTS)
            rules, chain = rules.until(event), chain.until(holds(event))
    return rules, chain


def answers(chain):
    total = chain.total("a")
    questions = [chain.steps().mean, total.variance, total.rate, chain.final(x_of).mean if not chain.traps() else int]
    return [*map(outcome, questions), chain.probability(holds("x >= 2"))]


@pytest.mark.parametrize("seed", SEEDS)
def test_changes_commute_with_play(seed):
    rng = random.Random(seed)
    rules, chain = changed_alike(rng, playable_rules(rng))
    assert_same_game(rules(**AT), chain)
    assert_same_game(rules.declaring(t="integer").subs(n="t - 1").subs(t=3)(m=3), chain)
    if chain.probability(holds("x >= 2")):
        assert_same_game(rules.given("x >= 2")(**AT), chain.given(holds("x >= 2")))


@pytest.mark.parametrize("seed", SEEDS)
def test_explicit_probabilities_are_those_that_are_played(seed):
    rules = playable_rules(random.Random(seed))
    assert_same_game(plain(rules)(**AT), rules(**AT))


@pytest.mark.parametrize("seed", [*SEEDS[::2], 55])
def test_files_hold_the_changed_game(seed, tmp_path):
    rng = random.Random(seed)
    rules, chain = changed_alike(rng, playable_rules(rng))
    rules.write(tmp_path / "rules.toml")
    assert answers(chains.read(tmp_path / "rules.toml")(**AT)) == answers(chain)


def plain(rules):
    return rules._with(type(rules._written)(rules._inert, words=rules._written.words), rules._given)


def plainly(question, answer=None):
    """The question that a proof is about, put to the plain rules."""
    reduced = question._reduced(answer)
    assert reduced.measure is None and reduced.statistic in ("mean", "variance", "moment", "probability")
    return type(reduced)(plain(reduced.rules), reduced.statistic, reduced.cost, reduced.argument, reduced.event)


def ends(chain):
    return not isinstance(chain, str) and not chain.traps()


@pytest.mark.parametrize("seed", SEEDS)
def test_rewritten_questions_have_the_same_answers(seed):
    rng = random.Random(seed)
    rules, chain = changed_alike(rng, playable_rules(rng))
    if rng.random() < 0.3 and chain.probability(holds("x >= 2")):
        rules = rules.given("x >= 2")
    if rng.random() < 0.5:
        rules = rules._presuming([AT])
    mixed = 2 * rules.total("a") - rules.lowest("x") * "n" + 1
    total = rng.choice([rules.steps(), rules.total("a"), rules.final("x^2"), rules.highest("x"), mixed])
    questions = [total.mean(), total.variance(), total.pmf("m"), total.cdf("n"), rules.probability("x >= 2")]
    if total is not mixed:
        questions.append(total.pgf(Fraction(1, 2)))
    for question in questions:
        # A proof shows that its game ends, so the rewriting need only be right where it does.
        right, rewritten = outcome(question, **AT), plainly(question)
        with chains.limits(states=500):
            game = outcome(rewritten.rules, **AT)
        if right != "refused" and ends(game):
            assert rewritten(**AT) == right, question
    for question in (rules.long_run("x"), rules.total("a").rate()) if not rules._given else ():
        right = question(**AT)
        for answer in (right, right + 1):
            rewritten = plainly(question, Number(to_scalar(answer)))
            if ends(outcome(rewritten.rules, **AT)):
                assert (rewritten(**AT) == answer) == (answer == right), question
