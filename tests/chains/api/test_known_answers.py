"""Published puzzles, with values that were computed by separate exact solves."""

from fractions import Fraction

import pytest
import sympy

from chains import Chain, decimal
from tests.chains.reference import coupon, glasses, patterns


def hop(n):
    """Rock-paper-scissors-hop on zones. The winner hops once for each odd zone entered."""

    def step(zone):
        yield zone, Fraction(1, 3), {"seconds": 1}
        for to in (zone // 2, (zone + 2 * n + 1) // 2):
            entered = range(zone + 1, to + 1) if to > zone else range(to, zone)
            hops = sum(z % 2 for z in entered) + (to in (0, 2 * n))
            yield to, Fraction(1, 3), {"seconds": 1 + hops, "hops": hops, "match-ups": 1}

    opening = (n + 1) // 2
    return Chain.explore(n, step, until={0, 2 * n}, opening_costs={"hops": opening, "seconds": opening})


@pytest.mark.parametrize("n", [1, 2, 8, 29, 56, 57])
def test_hop_means(n):
    means = [hop(n).total(name).mean() for name in ("match-ups", "hops", "seconds")]
    assert means == [2 * n - 1, n * (n + 1) // 2 + 1, Fraction(n * n + 7 * n - 1, 2)]
    assert set(hop(n).visits().values()) == {sympy.Rational(3, 2)}


def test_hop_variances():
    found = [str(hop(n).total("seconds").variance()) for n in (1, 2, 3, 4, 5, 8)]
    assert found == ["3/4", "59/4", "515/4", "2369/12", "1827/4", "153819/68"]


def test_the_prize_machine():
    chain, n = coupon(331), 331
    steps, mean = chain.steps(), n * sympy.harmonic(n)
    assert (steps.mean(), steps.variance()) == (mean, n**2 * sympy.harmonic(n, 2) - mean)
    assert [steps.quantile(level) for level in (0.5, 0.9, 0.99)] == [2042, 2662, 3439]
    assert steps.means()[300] == n * sympy.harmonic(31)
    assert decimal(steps.mean(), 17) == "2112.0593155701086"
    assert decimal(chain.total("coins").variance(), 12) == "1777780614.79"
    assert chain.total("coins").median() == 204_200


@pytest.mark.parametrize("game", [glasses, patterns])
def test_the_drinking_game(game):
    means = [str(game(n).steps().mean()) for n in range(1, 8)]
    assert means == ["1", "4", "10", "64/3", "128/3", "416/5", "2416/15"]
    rolls, z = game(6).steps(), sympy.Symbol("z")
    assert rolls.variance() == Fraction(148016, 25)
    assert [rolls.pmf(t) for t in (6, 7, 8)] == [Fraction(5, 324), 0, Fraction(125, 5832)]
    assert [rolls.quantile(level) for level in (0.5, 0.9, 0.99)] == [60, 184, 360]
    assert sympy.cancel(rolls.pgf() - 5 * z**6 / (324 - 450 * z**2 + 136 * z**4 - 5 * z**6)) == 0
    assert str(rolls.support()) == "from 6 to oo, always even"


def test_mossels_die():
    chain = Chain.explore(0, lambda _: {0: 2, "six": 1, "odd": 3}, until={"six", "odd"}, weights=True)
    assert chain.given("six").steps().mean() == Fraction(3, 2)


def test_penneys_game():
    chain = Chain.explore("", lambda s: [((s + side)[-4:], 0.5) for side in "HT"], until={"THTH", "HTHH"})
    assert chain.probability("THTH") == chain.lump().probability("THTH") == Fraction(9, 14)
