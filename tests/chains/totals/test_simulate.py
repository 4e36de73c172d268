from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given

from chains import ChainError
from tests.chains.reference import games, glasses, total_of, tries, walk


@given(games(kinds=["rising", "falling"]))
def test_simulated_games_follow_the_exact_law(game):
    for name in (None, "a"):
        total = total_of(game.chain(), name)
        sample = total.sample(4000, seed=1)
        assert np.isinf(sample).mean() == pytest.approx(total.pmf(sympy.oo) + total.pmf(-sympy.oo), abs=0.045)
        for level in (0.2, 0.5, 0.8):
            if (value := total.quantile(level)).is_finite:
                assert (sample <= float(value) + 1e-9).mean() == pytest.approx(total.cdf(value), abs=0.045)


def test_a_seed_repeats_and_the_summary_describes_the_sample():
    rolls = glasses(6).steps()
    sample, run = rolls.sample(5000, seed=3), rolls.simulate(5000, seed=3)
    assert (run.mean, run.shortest, run.longest) == (sample.mean(), 6, sample.max())
    assert (run.exact_shortest, run.exact_longest) == (6, sympy.oo)
    assert abs(run.mean - 83.2) < 4 * run.standard_error and not (sample % 2).any()
    assert "416/5 = 83.2" in repr(run)
    assert (sample != rolls.sample(5000, seed=4)).any()


def test_conditioned_games_and_irrational_chances_are_simulated():
    for total in (walk(10, 3, Fraction(2, 5)).given(10).steps(), tries(sympy.sqrt(2) / 2).steps()):
        run = total.simulate(5000, seed=1)
        assert abs(run.mean - total.mean()) < 4 * run.standard_error


def test_endless_games_are_counted():
    run = walk(2, 1).until(2).steps().simulate(1000, seed=1)
    assert 430 < run.endless < 570 and run.mean == np.inf and "never end" in repr(run)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: glasses(60).steps().sample(10, max_steps=500), "max_steps=500"),
        (lambda: glasses(2).steps().sample(0), "number of games"),
        (lambda: glasses(2).steps().sample(5, seed=-1), "seed"),
        (lambda: glasses(2).steps().sample(5, max_steps=None), "max_steps"),
        (lambda: tries(sympy.Symbol("p")).steps().sample(5), "symbols"),
        (lambda: tries(0.5, 10**400).total("a").sample(5), "larger units"),
    ],
)
def test_refusals(ask, message):
    with pytest.raises(ChainError, match=message):
        ask()
