"""Puzzles with known answers, the traps of best play, and bad input."""

import pickle
from collections import defaultdict
from fractions import Fraction
from itertools import count

import pytest
import sympy
from sympy import Rational, oo

import chains
from analytic import catalogue, check, derive
from chains import ChainError, Game
from chains._choices import iteration

HALF = Fraction(1, 2)


def game_of(rules, start="a", **options):
    return Game.explore(start, lambda state: rules.get(state, {}), **options)


def bets(goal, win=Fraction(2, 5)):
    return lambda k: {bet: [(k + bet, win), (k - bet, 1 - win)] for bet in range(1, min(k, goal - k) + 1)}


WAITING = {
    "a": {"wait": [("b", 1)], "go": [("win", "1/3", {"fee": 5}), ("lose", "2/3", {"fee": 5})]},
    "b": {"back": [("a", 1)]},
}


@pytest.mark.parametrize(
    ("name", "size", "value"),
    [
        ("cards", 26, "41984711742427/15997372030584"),
        ("pig", 10, "7776/10961"),
        pytest.param("pig", 20, "15116544/24557443", marks=pytest.mark.slow),
        ("secretary", 30, max(Rational(r, 30) * (sympy.harmonic(29) - sympy.harmonic(r - 1)) for r in range(1, 30))),
    ],
)
def test_known_values(name, size, value):
    assert catalogue.load(name).best(size).value == Rational(value)


def test_best_play_is_an_ordinary_chain():
    best = Game.explore(3, bets(10)).maximum(event=10)
    assert best.value == best.chain.probability(10) == Rational(548, 2945)
    assert dict(best.chain.probabilities(10)) == dict(best.values)
    assert set(best.policy) == set(range(1, 10))
    assert (best.ties(3), best.ties(5), best.ties(10)) == ((2, 3), (5,), ())


def test_a_loop_that_costs_nothing_is_left():
    game = game_of(WAITING)
    best = game.maximum(event="win")
    assert (best.value, best.policy["a"], best.ties("a")) == (Rational(1, 3), "go", ("wait", "go"))
    assert (game.minimum(event="win").value, game.minimum(event="win").policy["a"]) == (0, "wait")
    assert (game.minimum("fee").value, game.maximum("fee").value, game.minimum().value) == (5, 5, 1)
    assert game.minimum("fee", must_end=False).value == 0
    assert game.maximum().value == game.maximum().chain.steps().mean() == oo


def test_the_user_says_whether_winnings_may_be_kept_by_stalling():
    rules = {"a": {"win": [("b", 1, {"c": 990})]}, "b": {"wait": [("b", 1)], "repay": [("end", 1, {"c": -989})]}}
    with pytest.raises(ChainError, match=r"is 1 if .* but 990 if play may get stuck in b "):
        game_of(rules).maximum("c")


def test_the_least_cost_is_that_of_finishing_though_waiting_is_free():
    rules = {"a": {"enter": [("b", 1, {"c": 1})]}, "b": {"wait": [("b", 1)], "leave": [("end", 1, {"c": 2})]}}
    assert (game_of(rules).minimum("c").value, game_of(rules).minimum("c", must_end=False).value) == (3, 1)


def test_an_endless_bet_at_good_odds_has_no_bound():
    game = game_of({"a": {"bet": [("a", HALF, {"c": 2}), ("a", HALF, {"c": -1})]}})
    assert game.maximum("c").value == game.minimum("c").value == oo


def test_the_user_says_whether_play_may_get_stuck_if_that_matters():
    rules = {"a": {"risk": [("end", HALF), ("pit", HALF)], "pay": [("end", 1, {"c": 9})]}, "pit": {0: [("pit", 1)]}}
    with pytest.raises(ChainError, match=r"is 9 if .* but 0 if play may get stuck in pit.*must_end=True"):
        game_of(rules).minimum("c")
    assert (game_of(rules).minimum("c", must_end=False).value, game_of(rules).maximum("c").value) == (0, 9)
    assert game_of(rules, "pit").maximum().value == oo
    best = game_of(rules).minimum("c", must_end=True)
    assert (best.value, best.values["pit"], best.action_values("a")) == (9, oo, {"risk": oo, "pay": 9})
    assert game_of(rules, "pit").minimum().value == oo
    assert "No strategy is sure to end" in repr(game_of(rules, "pit").maximum(must_end=True))
    assert game_of(rules).until("pit").minimum().value == game_of(rules).until("pit").maximum().value == oo


@pytest.mark.parametrize("loop", [0, HALF])
@pytest.mark.parametrize("scale", [1, Fraction(1, 10**400), 10**400], ids=["plain", "tiny", "huge"])
def test_near_ties(loop, scale):
    def action(chance):
        return [("win", (1 - loop) * chance, {"c": scale}), ("lose", (1 - loop) * (1 - chance)), ("a", loop)]

    gap = Fraction(1, 10**40)
    game = game_of({"a": {"even": action(HALF), "better": action(HALF + gap), "worse": action(HALF - gap)}})
    assert (game.maximum(event="win").ties("a"), game.minimum("c").ties("a")) == (("better",), ("worse",))
    assert game.maximum("c").value == (HALF + gap) * scale


def test_timid_play_is_found_where_floats_see_only_certainty():
    best = Game.explore(30, bets(60, Fraction(9, 10))).maximum(event=60)
    assert {best.ties(k) for k in range(1, 60)} == {(1,)}
    assert best.value == (1 - Rational(1, 9) ** 30) / (1 - Rational(1, 9) ** 60)


@pytest.mark.parametrize("prize", [50, 150, 1000])
def test_a_corridor_takes_few_rounds(monkeypatch, prize):
    """A walk to the far end, at 1 a step, or a way out at once."""

    def actions(k):
        step = {"c": -1}
        walk = {way: [(max(k + way, 0), "4/5", step), (max(k - way, 0), "1/5", step)] for way in (-1, 1)}
        return {"out": [("out", 1, {"c": -prize})], **walk}

    game, rounds, estimate = Game.explore(0, actions, until={"out", 150}), [], iteration._estimate
    monkeypatch.setattr(iteration, "_estimate", lambda *given: rounds.append(1) or estimate(*given))
    best = game.maximum("c")
    assert len(rounds) < 60
    assert all(best.values[k] == max(best.action_values(k).values()) for k in range(150))


def test_two_players_who_may_pass_for_ever():
    rules = {
        "a": {"pass": [("b", 1)], "shoot": [("win", "1/4", {"c": 1}), ("lose", "3/4")]},
        "b": {"pass": [("a", 1)], "shoot": [("win", "2/3"), ("lose", "1/3")]},
    }
    game = game_of(rules, opponent=lambda state: state == "b")
    assert (game.maximum(event="win").value, game.maximum(event="win").policy["a"]) == (Rational(1, 4), "shoot")
    assert (game.minimum().value, game.maximum().value) == (1, 2)
    with pytest.raises(ChainError, match="may go on for ever through a, b"):
        game.maximum("c")


def test_a_policy_is_asked_only_where_it_leads():
    game = Game.explore(5, bets(10))
    assert game.play({5: 5}).endings() == {10: Rational(2, 5), 0: Rational(3, 5)}
    assert game.play(defaultdict(lambda: 1)).probability(10) == Rational(32, 275)
    assert game_of(WAITING).play({"a": "wait"}).probability("win") == 0


def test_symbols_are_played_but_not_optimised():
    p = sympy.Symbol("p")
    game = Game.explore(1, bets(4, p))
    assert game.play(lambda k: min(k, 4 - k)).probability(4) == p**2
    with pytest.raises(ChainError, match="probabilities hold p"):
        game.maximum(event=4)


def test_the_departures_of_a_policy_add_up_to_its_loss():
    game = Game.explore(3, bets(10))
    best = game.maximum(event=10)
    timid = best.compare(lambda k: 1)
    assert timid.value == game.play(lambda k: 1).probability(10) == best.value - timid.loss
    assert sum(departure.loss * departure.visits for departure in timid.departures) == timid.loss > 0
    assert {departure.state for departure in timid.departures} == {k for k in range(1, 10) if 1 not in best.ties(k)}
    assert (best.compare(best.policy).loss, best.compare(best.policy).departures) == (0, ())


def test_a_policy_that_only_waits_loses_without_departing():
    game = game_of(WAITING)
    idle = game.maximum(event="win").compare({"a": "wait"})
    assert (idle.loss, idle.departures, "may go on for ever" in repr(idle)) == (Rational(1, 3), (), True)
    assert game.minimum("fee").compare({"a": "wait"}).loss == oo


def test_an_opponent_makes_the_best_reply():
    rules = {"a": {"safe": [("win", HALF), ("lose", HALF)], "bait": [("b", 1)]}}
    rules["b"] = {"bite": [("win", 1)], "refuse": [("win", "1/5"), ("lose", "4/5")]}
    tried = game_of(rules, opponent=lambda state: state == "b").maximum(event="win").compare({"a": "bait"})
    assert (tried.value, tried.loss, tried.departures[0].best) == (Rational(1, 5), Rational(3, 10), ("safe",))


def test_formulas_for_best_values():
    def best_of(n):
        """Keep a face of a die with 2n sides, or take its mean."""
        faces, swap = range(1, 2 * n + 1), [("over", 1, {"prize": n + HALF})]
        rules = {face: {"keep": [("over", 1, {"prize": face})], "swap": swap} for face in faces}
        return game_of(rules, dict.fromkeys(faces, 1), weights=True).maximum("prize").value

    assert str(derive(best_of)) == "(5*n + 2)/4"
    secretary = catalogue.load("secretary")
    assert check("0.3987", secretary.best(10).value).kind == "rounded"
    assert check("n + 1/2", best_of).kind == "wrong"


def test_pickles():
    game = game_of(WAITING)
    best = pickle.loads(pickle.dumps(game)).maximum()
    assert best.chain.traps() and pickle.loads(pickle.dumps(best)).ties("a") == ("wait",)


@pytest.mark.parametrize(
    ("moves", "words"),
    [
        ([], "no move with a positive probability"),
        ([("x", 0)], "no move with a positive probability"),
        ([("x", HALF)], "sum to 1/2"),
        ([("x", 2), ("y", -1)], "cannot be negative"),
        ([(["x"], 1)], "not hashable"),
        (("x", 1), "a move is"),
        ("x", "must give a list of moves"),
        ([("x", 1, {"c": None})], "cannot be read"),
    ],
)
def test_a_bad_action_is_named_with_its_state(moves, words):
    with pytest.raises(ChainError, match=words) as caught:
        game_of({"a": {"on": [("here", 1)]}, "here": {"fine": [("x", 1)], "leap": moves}})
    assert "'here'" in str(caught.value) and "'leap'" in str(caught.value)


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda game: game.play({"a": "fly"}), "'fly', which is not allowed, in state 'a'. The actions there are wait"),
        (lambda game: game.play(lambda state: None), "no action in state 'a'"),
        (lambda game: game.play("go"), "A policy is a function or a dict"),
        (lambda game: game.maximum("win"), "Unknown cost 'win'.*event="),
        (lambda game: game.maximum("fee", event="win"), "not both"),
        (lambda game: game.maximum(event="draw"), "not an event"),
        (lambda game: game.maximum().ties("c"), "not a state"),
        (lambda game: Game.explore(0, lambda k: [(1, 1)]), r"actions\(0\) gave"),
        (lambda game: Game.explore(0, dict, opponent={1}), "`opponent` must be a function"),
    ],
)
def test_refusals(ask, words):
    with pytest.raises(ChainError, match=words):
        ask(game_of(WAITING))


def test_limits():
    with chains.limits(states=50), pytest.raises(ChainError, match=r"^The game has more than max_states=50"):
        Game.explore(0, lambda k: {"on": [(k + 1, 1)]})
    with chains.limits(moves=500), pytest.raises(ChainError, match="limit of 500 moves"):
        Game.explore(0, lambda k: {"on": ((0, 1) for _ in count())})


def test_looking_ahead_leaves_no_trace():
    def actions(k):
        return {"fan": [(j, 1) for j in range(1, 201)]} if k == 0 else {"stop": [(-1, 1, {"c": k})]} if k > 0 else {}

    with chains.limits(moves=400):
        assert Game.explore(0, actions, weights=True).maximum("c").value == Rational(201, 2)
