from collections import Counter
from fractions import Fraction

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from sympy.utilities.iterables import multiset_partitions

from chains import Chain, ChainError
from chains._model import colouring, lumping
from tests.chains.reference import Game, assert_agree, games, glasses, patterns, walk


def twinned(game, rng):
    """Two copies of every state, with each move sent to either copy of its target."""
    moves = {
        (state, copy): [((to, rng.randrange(2)), p, costs) for to, p, costs in row]
        for state, row in game.moves.items()
        for copy in range(2)
    }
    ends = {state for state in moves if state[0] in game.ends}
    return Game(moves, ends, {(state, 1): p for state, p in game.start.items()}, game.opening)


def is_valid(game, groups, costs):
    number = {state: k for k, group in enumerate(groups) for state in group}

    def profile(state):
        found = Counter()
        for to, p, charged in game.played(state):
            found[number[to], *(charged[name] for name in costs)] += p
        return state in game.ends, found

    return all(profile(state) == profile(group[0]) for group in groups for state in group)


@given(games(), st.randoms(use_true_random=True))
def test_twins_merge_and_every_answer_stays(game, rng):
    twins = twinned(game, rng).chain()
    lumped = twins.lump(events=[lambda s: s[0] == max(game.ends)])
    assert all((state, 1 - copy) in group for group in lumped.groups.values() for state, copy in group)
    assert lumped.total("b").moment(3) == game.chain().total("b").moment(3)
    assert_agree(twins.lump(by=lambda state: state[0]), game)


@given(games(most=4), st.sampled_from([[], ["a"]]))
def test_the_coarsest_grouping_is_found_and_only_valid_ones_pass(game, costs):
    chain, valid = game.chain(), []
    for groups in multiset_partitions(list(game.moves)):
        if is_valid(game, groups, costs):
            valid.append(groups)
            assert len(chain.lump(groups, costs=costs).states) == len(groups)
        else:
            with pytest.raises(ChainError, match="cannot be merged"):
                chain.lump(groups, costs=costs)
    found = chain.lump(costs=costs, events=[]).groups.values()
    assert sorted(map(sorted, found)) == sorted(min(valid, key=len))


@given(games(), st.randoms(use_true_random=True), st.sampled_from([[], ["a"], ["a", "b"]]), st.sampled_from([0, 1, 40]))
def test_groups_proposed_in_bulk_are_the_same_however_poor_the_hashes(game, rng, costs, passes):
    twins = twinned(game, rng).chain()
    expected = list(twins.lump(costs=costs, events=[]).groups.items())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lumping, "MANY_MOVES", 0)
        patch.setattr(colouring, "MOST_PASSES", passes)
        if passes == 1:
            patch.setattr(colouring, "scramble", lambda words: words % 2)
        assert list(twins.lump(costs=costs, events=[]).groups.items()) == expected


def test_a_large_square_folds_in_bulk_by_its_eight_symmetries(monkeypatch):
    def step(place):
        x, y = place
        return [((x + 1, y), 1), ((x - 1, y), 1), ((x, y + 1), 1), ((x, y - 1), 1)]

    monkeypatch.delattr(lumping.Lumping, "_refined")
    square = Chain.explore((0, 0), step, until=lambda place: max(map(abs, place)) == 30, weights=True)
    assert len(square.lump(events=[]).states) == 30 * 31 // 2 + 1


def test_patterns_of_glasses_become_counts():
    lumped = patterns(6).lump()
    assert [len(group) for group in lumped.groups.values()] == [1, 6, 15, 20, 15, 6, 1]
    assert patterns(6).lump(by=sum).steps().means() == glasses(6).steps().means()
    assert lumped.starting_at((0, 0, 0, 1, 0, 1)).steps().mean() == glasses(6).steps().means()[2]


def test_the_witness_names_two_states_and_their_probabilities():
    with pytest.raises(ChainError, match=r"states 1 and 2 .* group 0 with probabilities 1/2 and 0"):
        walk(4, 1).lump([[1, 2]])


def test_symbols_lump_only_where_they_agree():
    assert len(walk(6, 3, sympy.Symbol("p")).lump(events=[]).states) == 6
    assert len(walk(6, 3, Fraction(1, 2)).lump(events=[]).states) == 4


def test_a_return_game_lumps_without_showing_its_copy_of_the_start():
    back = patterns(3).until_return()
    assert back.lump(by=sum).probability(0) == back.probability((0, 0, 0))
    assert back.lump().probability(lambda s: sum(s) == 0) == back.probability((0, 0, 0))


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda c: c.lump(events=[]).probability(4), "tells apart 0 and 4"),
        (lambda c: c.lump(events=[]).lump(by=lambda k: k), "tells apart"),
        (lambda c: c.lump(by=lambda k: abs(k - 2), events=4), "event to be kept"),
        (lambda c: c.lump(by=lambda k: [k]), "not hashable"),
        (lambda c: c.lump(by={1: "x"}), "no group"),
        (lambda c: c.lump(by=[1, 3]), "list of lists"),
        (lambda c: c.lump(by=[[1, 3], [3]]), "two groups"),
        (lambda c: c.lump(costs=["x"]), "Unknown cost"),
    ],
)
def test_refusals(ask, message):
    with pytest.raises(ChainError, match=message):
        ask(walk(4, 1))


def test_an_unreachable_state_keeps_its_own_answers():
    chain = Chain.from_matrix([[0, 0, 1], [0, 0.5, 0.5], [0, 0, 1]], start=0)
    assert chain.lump().steps().means() == {0: 1, 1: 2, 2: 0}
