"""Small random games, against every pure policy. Each policy's chain is solved here, in Fractions."""

import random
from fractions import Fraction
from itertools import product
from math import inf

import pytest
import sympy

from chains import ChainError, Game
from chains._choices import induction, iteration

ENDS = ("win", "lose")


def random_game(seed, amounts):
    """For each state and action, moves as (target, chance, cost)."""
    rng = random.Random(seed)
    states = range(rng.randint(2, 5))

    def moves():
        targets = rng.choices([*states, *ENDS], k=rng.choice([1, 1, 2, 3]))
        weights = [rng.randint(1, 3) for _ in targets]
        return [(t, Fraction(w, sum(weights)), rng.choice(amounts)) for t, w in zip(targets, weights, strict=True)]

    return {state: {action: moves() for action in "abc"[: rng.choice([1, 2, 2, 3])]} for state in states}


def built(rules, opposed=()):
    def actions(state):
        return {a: [(t, p, {"c": c}) for t, p, c in moves] for a, moves in rules.get(state, {}).items()}

    return Game.explore(dict.fromkeys([*rules, *ENDS], 1), actions, weights=True, opponent=opposed.__contains__)


def reach(chain, state):
    found = [state]
    for source in found:
        found += {t for t, _, _ in chain.get(source, ())} - {*found}
    return set(found)


def solved(chain, states, gain):
    """x = gain + P x on these states, and 0 elsewhere."""
    rows = {s: {**{t: Fraction(s == t) for t in states}, "side": Fraction(0)} for s in states}
    for s in states:
        for t, p, c in chain[s]:
            rows[s]["side"] += p * gain(t, c)
            if t in states:
                rows[s][t] -= p
    for s in states:
        rows[s] = {key: value / rows[s][s] for key, value in rows[s].items()}
        for other in set(states) - {s}:
            rows[other] = {key: value - rows[other][s] * rows[s][key] for key, value in rows[other].items()}
    return {s: rows[s]["side"] for s in states}


def chances(chain):
    values = solved(chain, [s for s in chain if "win" in reach(chain, s)], lambda t, c: t == "win")
    return {s: values.get(s, 0) for s in chain}


def totals(chain, endless):
    ending = {s for s in chain if reach(chain, s) & {*ENDS}} | {*ENDS}
    values = solved(chain, [s for s in chain if reach(chain, s) <= ending], lambda t, c: c)
    return {s: values.get(s, endless) for s in chain}


def chains_of(rules):
    return [dict(zip(rules, moves, strict=True)) for moves in product(*(rules[s].values() for s in rules))]


def minimax(rules, opposed, mine, value):
    theirs = {max: min, min: max}[mine]
    own, other = ({s: rules[s] for s in rules if (s in opposed) == side} for side in (False, True))
    table = [[value({**a, **b}) for b in chains_of(other)] for a in chains_of(own)]
    return {s: mine(theirs(values[s] for values in row) for row in table) for s in rules}


def best_totals(rules, mine):
    """Unbounded wherever a loop that gains can be reached by actions after which the game can still be ended."""
    sign = 1 if mine is max else -1
    values = minimax(rules, (), mine, lambda chain: totals(chain, -sign * inf))
    doomed = {s for s in rules if values[s] == -sign * inf}
    safe = {s: {a: m for a, m in rules[s].items() if not doomed & {t for t, _, _ in m}} for s in rules.keys() - doomed}
    for chain in chains_of(safe):
        for s in chain:
            loop = reach(chain, s)
            if all(s in reach(chain, t) for t in loop):
                back = solved(chain, [*(loop - {s})], lambda t, c: c)
                if sign * sum(p * (c + back.get(t, 0)) for t, p, c in chain[s]) > 0:
                    values.update({t: sign * inf for t in chain if s in reach(chain, t)})
    return values


def assert_values(best, rules, expected):
    assert {s: best.values[s] for s in rules} == {s: sympy.sympify(value) for s, value in expected.items()}
    assert all(best.policy[s] in best.ties(s) for s in rules)
    assert all(best.action_values(s)[a] == best.values[s] for s in rules for a in best.ties(s))
    return {s: rules[s][best.policy[s]] for s in rules}


@pytest.fixture(params=["together", "one by one", "misled"])
def seeds(request, monkeypatch):
    """Other games for each way through the solver. Misled, it is proposed any policy at all, and bounds are coarse."""
    if request.param == "one by one":
        monkeypatch.setattr(induction, "BATCH", 1)
        for name in ("SCIPY_SIZE", "LARGEST_DENSE", "PATIENCE"):
            monkeypatch.setattr(iteration, name, 0)
    if request.param == "misled":
        monkeypatch.setattr(iteration, "BOUND_BITS", 1)
        monkeypatch.setattr(iteration.Subgame, "_proposed", lambda self, policy: self.graph.groups[1:-1] - 1)
    return [f"{request.param} {number}" for number in range(25)]


@pytest.mark.slow
@pytest.mark.parametrize("opposed", [(), (1, 3)])
def test_chances(seeds, opposed):
    for seed, mine in product(seeds, (max, min)):
        rules = random_game(seed, [0])
        game, expected = built(rules, opposed), minimax(rules, opposed, mine, chances)
        best = (game.maximum if mine is max else game.minimum)(event="win")
        chosen = assert_values(best, rules, expected)
        for side in (True, False):  # each player's policy holds the value against every reply
            fixed = {s: {"a": chosen[s]} if (s in opposed) == side else rules[s] for s in rules}
            assert minimax(fixed, opposed, mine, chances) == expected


@pytest.mark.slow
@pytest.mark.parametrize("amounts", [[0, 0, 1, 3], [0, 0, 0, -2, 1, Fraction(1, 2)]], ids=["costs", "either sign"])
def test_totals(seeds, amounts):
    for seed, mine in product(seeds, (max, min)):
        rules = random_game(seed, amounts)
        game, expected = built(rules), best_totals(rules, mine)
        chosen = assert_values((game.maximum if mine is max else game.minimum)("c", must_end=True), rules, expected)
        assert all(value == expected[s] for s, value in totals(chosen, None).items() if abs(expected[s]) != inf)


def endless_total(chain, start):
    """The mean total of play that may go on for ever, or None if it has none."""
    loops = {s for s in chain if all(s in reach(chain, t) for t in reach(chain, s))}
    drifts = set()
    for s in reach(chain, start) & loops:
        if any(c for t in reach(chain, s) for _, _, c in chain[t]):
            back = solved(chain, [*(reach(chain, s) - {s})], lambda t, c: c)
            drifts.add(sympy.sign(sum(p * (c + back.get(t, 0)) for t, p, c in chain[s])))
    if drifts:
        return drifts.pop() * sympy.oo if drifts in ({1}, {-1}) else None
    return sympy.sympify(solved(chain, [*(chain.keys() - loops)], lambda t, c: c).get(start, 0))


@pytest.mark.parametrize("amounts", [[0, 0, 0, 3], [0, 0, 0, 0, -2, 1], [-1, 0, 1, 2]])
def test_no_policy_that_goes_on_for_ever_beats_best_play(amounts):
    beaten = 0
    for seed, mine in product(range(40), (max, min)):
        rules = random_game(seed, amounts)
        last = len(rules) - 1
        rules[last] = {a: [(last, p, c) for _, p, c in moves] for a, moves in rules[last].items()}
        rules[0]["wait"] = [(0, Fraction(1), amounts[seed % len(amounts)])]
        ask = built(rules).maximum if mine is max else built(rules).minimum
        best, ending = ask("c", must_end=False), ask("c", must_end=True)
        chosen = {s: rules[s][best.policy[s]] for s in rules}
        for s in (0, last):
            played = [total for chain in chains_of(rules) if (total := endless_total(chain, s)) is not None]
            assert best.values[s] == mine(played, default=-sympy.oo if mine is max else sympy.oo)
            assert not best.values[s].is_finite or endless_total(chosen, s) == best.values[s]
        beaten += ending.values[0].is_finite and ending.values[0] != best.values[0]
    assert beaten


@pytest.mark.slow
@pytest.mark.parametrize(("amounts", "endless"), [([0, 1, 2, 3], inf), ([-1, -2], -inf)])
def test_totals_of_two_players(seeds, amounts, endless):
    def free_loop(chain):
        return any(all(t in chain and not any(c for _, _, c in chain[t]) for t in reach(chain, s)) for s in chain)

    for seed, mine in product(seeds, (max, min)):
        rules = random_game(seed, amounts)
        game = built(rules, (1, 3))
        ask = game.maximum if mine is max else game.minimum
        if any(map(free_loop, chains_of(rules))):
            with pytest.raises(ChainError, match="may go on for ever"):
                ask("c")
        else:
            expected = minimax(rules, (1, 3), mine, lambda chain: totals(chain, endless))
            assert totals(assert_values(ask("c"), rules, expected), endless) == expected
