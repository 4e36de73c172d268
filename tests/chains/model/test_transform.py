from fractions import Fraction

import pytest
import sympy
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from chains import Chain, ChainError
from tests.chains.reference import Game, assert_agree, games, patterns, walk


@given(games())
def test_where_the_game_goes(game):
    chain = game.chain()
    assert list(chain.transient) == game.transient and set(chain.traps()) == game.traps
    assert chain.fundamental_matrix() == game.fundamental
    assert chain.endings() == {end: game.from_start(game.chances({end})) for end in game.ends & game.reachable}
    assert chain.probabilities(game.ends) == game.chances(game.ends)
    shares = sympy.Matrix(1, len(game.transient), [game.start.get(state, 0) for state in game.transient])
    visits = dict(zip(game.transient, shares * game.fundamental, strict=True))
    assert chain.visits() == visits | {state: sympy.oo for trap in game.traps for state in trap}


@given(games())
def test_a_condition_rescales_the_games_that_meet_it(game):
    goal, chain = max(game.ends), game.chain()
    assume(chain.probability(goal))
    law, _ = game.enumerated(None, 8, {goal})
    for steps in range(9):
        assert chain.given(goal).steps().pmf(steps) * chain.probability(goal) == law.get(steps, 0)


@settings(max_examples=150)
@given(games(), st.randoms(use_true_random=True))
def test_any_run_of_questions_agrees_with_the_reference(game, rng):
    chain = game.chain()
    for _ in range(4):
        states, action = list(game.moves), rng.choice(["given", "given", "until", "start", "copy"])
        chosen = set(rng.sample(states, min(len(states), rng.randint(1, 3))))
        if action == "given":
            chosen = set(rng.sample(sorted(game.ends), max(1, len(game.ends) - rng.randint(0, 1))))
            if game.given(chosen) is None:
                with pytest.raises(ChainError, match="cannot end"):
                    chain.given(chosen)
                continue
            chain, game = chain.given(chosen), game.given(chosen)
        elif action == "until":
            chain, game = chain.until(chosen), game.until(chosen)
        elif action == "start":
            chain, game = chain.starting_at(min(chosen)), game.starting_at(min(chosen))
        else:
            chain = Chain.from_networkx(chain.to_networkx())
    assert_agree(chain, game)
    assert_agree(chain.lump(), game)
    assert chain.fundamental_matrix() == game.fundamental
    assert sum(chain.visits().values()) == chain.steps().mean()


@given(games())
def test_a_return_is_a_game_from_a_copy_of_the_state(game):
    moves = {**game.until({0}).moves, "away": game.moves[0]}
    assert_agree(game.chain().until_return(0), Game(moves, {0}, {"away": 1}))


def test_return_times_are_reciprocal_to_the_stationary_law():
    rows = sympy.Matrix([[1, 2, 3], [4, 0, 2], [0, 5, 1]]) / 6
    (stationary,) = (rows.T - sympy.eye(3)).nullspace()
    chain = Chain.from_matrix(rows, start=0)
    assert [chain.return_time(i).mean() for i in range(3)] == [sum(stationary) / p for p in stationary]


def test_a_large_conditioned_chain_lumps_to_the_same_answers():
    won = walk(300, 100, Fraction(2, 5)).given(300)
    assert won.lump().steps().variance() == won.steps().variance()


def test_states_that_are_alike_only_under_a_condition_lump_too():
    def risky(state):
        if isinstance(state, int):
            return [(state + 1, 3), (max(state - 1, 0), 1)]
        return {"start": {"left": 1, "right": 2}, "left": {0: 1, "lost": 1}, "right": {0: 1, "lost": 2}}[state]

    won = Chain.explore("start", risky, until={40, "lost"}, weights=True).given(40)
    assert won.lump().groups["left"] == ("left", "right")
    assert won.lump().steps().variance() == won.steps().variance()


def test_an_event_may_name_a_state_that_a_condition_ruled_out():
    won = walk(4, 1).given(4)
    assert (won.probability(0), won.probability({0, 4}), won.until({0, 2}).steps().mean()) == (0, 1, 1)
    with pytest.raises(ChainError, match="cannot follow 0"):
        won.starting_at(0)


def test_an_ending_that_charges_does_so_for_ever_once_it_is_a_trap():
    p = sympy.Symbol("p")
    moves = {0: [(1, p), (2, 1 - p)], 1: [(1, 1, {"a": 1})], 2: []}
    chain = Chain.explore(0, moves.get)
    for same in (chain, chain.subs(p=0.5), chain.lump(events=[]), Chain.from_networkx(chain.to_networkx())):
        assert same.until(2).total("a").mean() == sympy.oo


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: walk(4, 1).probability(9), "not an event"),
        (lambda: walk(4, 1).probability({4, 9}), "9 is not a state"),
        (lambda: walk(4, 1).starting_at([1]), "not a state"),
        (lambda: walk(4, 1).starting_at({1: 0.5, 2: 0.4}), "9/10"),
        (lambda: walk(4, 1).return_time(4), "ends in that state"),
        (lambda: walk(4, 1).starting_at({1: 0.5, 2: 0.5}).return_time(), "several starts"),
        (lambda: patterns(3).lump().return_time((1, 0, 0)), "lumped together"),
        (lambda: walk(4, 1).total("coins"), "Unknown cost"),
        (lambda: walk(1002, 1).fundamental_matrix(), "limit"),
    ],
)
def test_refusals(ask, message):
    with pytest.raises(ChainError, match=message):
        ask()
