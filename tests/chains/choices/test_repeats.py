"""Lists of moves that repeat are read, stored and valued once, which must change nothing."""

import pickle
import random
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import chains
from chains import ChainError, Game


def offers(rng, cyclic):
    """Twelve states that draw their actions from a few lists. If `cyclic`, one may lead to a state that offers it."""
    lists = [
        [(rng.randrange(low, 14), rng.randint(1, 2), {"c": rng.choice([0, 1, Fraction(1, 2)])}) for _ in range(3)]
        for low in (2, 6, 6, 9, 12)
    ]
    lists = [[*moves, (13, 1, {"c": 0})] for moves in lists]
    lists += [[lists[1][0], (12, 1, {"c": 0}), *lists[1][2:]], [(to, p, {"c": 2}) for to, p, _ in lists[3]]]
    return [
        dict(enumerate(rng.choices([moves for moves in lists if min(m[0] for m in moves) + cyclic > state], k=4)))
        for state in range(12)
    ] + [{}, {}]


def solved(actions, opponent):
    game = pickle.loads(
        pickle.dumps(Game.explore(dict.fromkeys(range(14), 1), actions, weights=True, opponent=opponent))
    )
    answers = (game.maximum("c"), game.minimum("c"), game.maximum(), game.maximum(event=12))
    return [
        (dict(best.values), dict(best.policy), best.action_values(0), best.ties(1), best.chain.steps().mean())
        for best in (*answers, game.until({6, 12, 13}).minimum("c"))
    ]


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.booleans(), st.sampled_from([None, lambda state: state % 2]))
def test_sharing_changes_no_value_and_no_policy(seed, cyclic, opponent):
    table = offers(random.Random(seed), cyclic)
    expected = solved(lambda state: {action: iter(moves) for action, moves in table[state].items()}, opponent)
    assert solved(table.__getitem__, opponent) == expected


def test_a_repeated_list_is_never_written_out_for_each_choice():
    roll = [((1, face), Fraction(1, 6), {"c": face}) for face in range(1, 7)]
    game = Game.explore((0, 0), lambda state: {} if state[0] else dict.fromkeys(range(100), roll))
    best = game.maximum("c")
    assert (best.value, best.chain.total("c").mean(), len(best.ties((0, 0)))) == (Fraction(7, 2), Fraction(7, 2), 100)
    assert len(game._process.stored.targets) <= 12 and "table" not in vars(game._process)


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
