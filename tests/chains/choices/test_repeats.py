"""Lists of moves that repeat are read and valued once, which must change nothing."""

import random
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import chains
from chains import ChainError, Game
from chains._choices import induction


def offers(rng):
    """Twelve states that draw their actions from a few lists. A list may lead back to a state that offers it."""
    lists = [
        [(rng.randrange(low, 14), rng.randint(1, 2), {"c": rng.choice([0, 1, Fraction(1, 2)])}) for _ in range(3)]
        for low in (2, 6, 6, 9, 12)
    ]
    lists = [[*moves, (13, 1, {"c": 0})] for moves in lists]
    lists += [[lists[1][0], (12, 1, {"c": 0}), *lists[1][2:]], [(to, p, {"c": 2}) for to, p, _ in lists[3]]]
    return [
        dict(enumerate(rng.choices([moves for moves in lists if min(move[0] for move in moves) >= state], k=4)))
        for state in range(12)
    ] + [{}, {}]


def solved(actions):
    game = Game.explore(dict.fromkeys(range(14), 1), actions, weights=True)
    answers = (game.maximum("c"), game.minimum("c"), game.maximum(event=12))
    return [(dict(best.values), dict(best.policy)) for best in answers]


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.booleans())
def test_sharing_changes_no_value_and_no_policy(seed, clashing):
    table = offers(random.Random(seed))
    expected = solved(lambda state: {action: iter(moves) for action, moves in table[state].items()})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(induction, "MANY_MOVES", 0)
        if clashing:
            patch.setattr(induction, "scramble", lambda words: words * 0)
        assert solved(table.__getitem__) == expected


def test_a_list_or_a_dict_that_the_game_reuses_is_read_as_it_is_each_time():
    costs, moves = {}, []

    def actions(state):
        costs["c"] = state
        moves[:] = [("end", 1, costs), ("end", 1, costs), ("end", 1 + (state == 3)), ("end", 1)]
        return {} if state == "end" else {"go": moves}

    best = Game.explore({4: 1, 1: 1, 2: 1, 3: 1}, actions, weights=True).maximum("c")
    assert [best.values[state] for state in (1, 2, 3)] == [Fraction(1, 2), 1, Fraction(6, 5)]


def test_a_float_is_not_taken_for_the_fraction_that_equals_it():
    def actions(state):
        weights = {"exact": Fraction(0.1), "again": Fraction(0.1), "float": 0.1}
        return {} if state else {name: [(1, w), (2, 1), (3, 1), (4, 1)] for name, w in weights.items()}

    assert Game.explore(0, actions, weights=True).minimum(event=1).value == Fraction(1, 31)


def test_a_fault_after_a_repeat_is_blamed_on_its_own_action():
    good, short = ([(k, Fraction(1, n)) for k in range(1, 5)] for n in (4, 5))
    with pytest.raises(ChainError, match="'c' sum to 4/5"):
        Game.explore(0, lambda state: {} if state else {"a": good, "b": good, "d": good, "c": short})


def test_repeats_count_towards_the_limit_on_moves():
    moves = [(k, Fraction(1, 10)) for k in range(1, 11)]
    with chains.limits(moves=500), pytest.raises(ChainError, match="limit of 500 moves"):
        Game.explore(0, lambda state: {} if state else dict.fromkeys(range(60), moves))
