"""Inputs on which other tools go wrong."""

import pickle
from fractions import Fraction
from math import comb

import numpy as np
import pytest
import sympy

from chains import Chain, ChainError, decimal
from tests.chains.reference import glasses, oddly_named, patterns, tries, walk


def from_a(*moves):
    return Chain.explore("a", lambda state: moves if state == "a" else [])


def test_floats_stand_for_simple_fractions():
    rows = [[0.7, 0.2, 0.1], [0.3, 0.5, 0.2], [0, 0, 1]]
    assert Chain.from_matrix(rows, start=0).steps().mean() == Fraction(70, 9)
    assert from_a(("a", 1 / 3), ("b", 1 - 1 / 3)).steps().mean() == Fraction(3, 2)


def test_a_tiny_probability_is_never_rounded_away():
    assert from_a(("a", 1 - Fraction(1, 10**20)), ("b", 1e-20)).steps().mean() == 10**20
    with pytest.raises(ChainError, match="too much"):
        from_a(("a", 1 - 1e-20), ("b", 1e-20))


@pytest.mark.parametrize(
    ("moves", "message"),
    [
        ([("a", 1 / 2), ("b", 2 / 5)], "'a'.*1/10 is missing"),
        ([(end, 0.3333333) for end in "bcd"], "1/10000000 is missing.*1/3"),
        ([("b", -0.5), ("c", 1.5)], r"'a'.*\('b', -0.5\).*negative"),
        ([("b", float("nan"))], r"'a'.*\('b', nan\)"),
        ([(["b"], 1)], r"'a'.*\(\['b'\], 1\).*hashable"),
        ([("b",)], r"'a'.*\('b',\)"),
        ([("b", 2**-0.5), ("c", 1 - 2**-0.5)], "no simple fraction"),
    ],
)
def test_a_bad_move_is_named(moves, message):
    with pytest.raises(ChainError, match=message):
        from_a(*moves)


def test_a_transposed_matrix_is_recognised():
    ruin = [[1, 0, 0, 0], [0.5, 0, 0.5, 0], [0, 0.5, 0, 0.5], [0, 0, 0, 1]]
    with pytest.raises(ChainError, match="columns sum to 1"):
        Chain.from_matrix(list(zip(*ruin, strict=True)), start=1)


def test_a_game_that_never_ends():
    chain = Chain.explore("C", lambda state: [("B" if state == "A" else "A", 1)])
    assert (chain.steps().mean(), chain.steps().median()) == (sympy.oo, sympy.oo)
    assert (chain.traps(), chain.endings(), chain.steps().cdf(100)) == ([{"A", "B"}], {}, 0)


def test_a_game_that_may_not_end():
    chain = Chain.explore("a", lambda s: [("goal", 0.5), ("trap", 0.5)] if s == "a" else [], until="goal")
    assert (chain.probability("goal"), chain.steps().mean()) == (Fraction(1, 2), sympy.oo)
    assert chain.given("goal").steps().mean() == 1


def test_a_trap_out_of_reach_has_no_effect():
    chain = Chain.from_matrix([[0.5, 0.5, 0, 0], [0, 1, 0, 0], [0, 0, 0, 1], [0, 0, 1, 0]], start=0)
    steps = chain.steps()
    assert (steps.mean(), steps.variance(), steps.quantile(0.99), chain.traps()) == (2, 2, 7, [])
    assert (chain.endings(), chain.visits(), steps.support().may_be_infinite) == ({1: 1}, {0: 2}, False)


def test_the_start_already_ends_the_game():
    steps = walk(3, 0).steps()
    assert (steps.mean(), steps.variance(), steps.median(), steps.pmf(0), steps.pgf()) == (0, 0, 0, 1, 1)
    assert steps.sample(2).tolist() == [0, 0] and steps.chain.fundamental_matrix().shape == (0, 0)


def test_sixty_glasses():
    mean = glasses(60).steps().mean()
    assert mean == 2**59 * sum(Fraction(1, comb(59, k)) for k in range(60)) and decimal(mean, 4) == "1.173e+18"


def test_biased_ruin():
    ruin = walk(10, 3, Fraction(2, 5))
    assert (ruin.steps().mean(), ruin.given(10).steps().mean()) == (Fraction(29951, 2321), Fraction(1064249, 44099))


def test_a_walk_with_no_bound():
    with pytest.raises(ChainError, match=r"max_states=5,000.*until"):
        Chain.explore(0, lambda k: [(k - 1, 0.5), (k + 1, 0.5)], max_states=5000)


@pytest.mark.parametrize(
    "build",
    [
        oddly_named,
        lambda: patterns(4).lump(),
        lambda: walk(5, 2, sympy.Symbol("p")).given(5),
        lambda: walk(5, 2).until_return(),
        lambda: tries(Fraction(1, 7**6000)),
    ],
)
def test_chains_and_results_pickle_after_use(build):
    def answers(chain):
        steps = chain.steps()
        about_steps = [steps.mean(), steps.std(), steps.means(), steps.support(), steps.pmf(2)]
        return [*about_steps, chain.endings(), chain.visits(), chain.groups, chain.labels, chain.assumptions]

    chain = build()
    expected = answers(chain)
    steps, results, diagram = pickle.loads(pickle.dumps((chain.steps(), expected, chain.diagram())))
    assert answers(steps.chain) == results == expected and diagram == chain.diagram()


@pytest.mark.parametrize(
    ("until", "message"), [([1, 1], r"For one, write \(1, 1\)"), ("a == 1", "Give a chain a function")]
)
def test_an_until_that_was_meant_otherwise_is_refused(until, message):
    with pytest.raises(ChainError, match=message):
        Chain.explore((0, 0), lambda s: [((1 - s[0], s[1]), 0.5), ((s[0], 1 - s[1]), 0.5)], until=until)


def test_a_numpy_truth_is_a_cost():
    chain = Chain.explore(0, lambda s: [(1, 0.5, {"sixes": np.int64(6) == 6}), (2, 0.5)], until={1, 2})
    assert 2 * chain.total("sixes").mean() == 1


def test_a_fundamental_matrix_of_long_numbers_prints():
    chance = Fraction(1, 10**4400)
    matrix = Chain.explore(0, lambda s: [(0, 1 - chance), (1, chance)], until=1).fundamental_matrix()
    assert matrix == sympy.Matrix([[10**4400]])
    assert "4401 digits" in repr(matrix) and "4401 digits" in sympy.latex(matrix)


def test_a_median_beyond_all_reach_is_refused():
    chance = Fraction(1, 10**4400)
    with pytest.raises(ChainError, match="too far"):
        Chain.explore(0, lambda s: [(0, 1 - chance), (1, chance)], until=1).steps().median()
