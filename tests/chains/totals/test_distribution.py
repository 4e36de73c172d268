import math
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from itertools import accumulate
from operator import call

import mpmath
import pytest
import sympy
from flint import fmpq
from hypothesis import assume, given, settings
from sympy import oo

from chains import Chain, ChainError
from chains._totals.finite import acyclic_masses
from chains._totals.windows import windowed_crossing
from tests.chains.reference import amount, coupon, games, glasses, patterns, total_of, tries, walk

HAIR = Fraction(1, 1000)
ONE_WAY = ["rising", "falling"]


@given(games(loops=False, traps=False))
def test_a_finite_law_agrees_with_enumeration(game):
    for name in (None, "a"):
        total, (law, rest) = total_of(game.chain(), name), game.enumerated(name, 8)
        values = sorted(law)
        for value, below in zip(values, accumulate(law[v] for v in values), strict=True):
            assert (total.pmf(value), total.pmf(value + HAIR)) == (law[value], 0)
            assert (total.cdf(value), total.cdf(value - HAIR)) == (below, below - law[value])
            assert total.quantile(below) == total.quantile(below - law[value] / 10**50) == value
        support = total.support()
        assert (support.minimum, support.maximum, total.quantile(0), rest) == (values[0], values[-1], values[0], 0)
        assert support.period == Fraction(math.gcd(*(int(12 * (v - values[0])) for v in values)), 12)
        assert total.cdf(10**30) == 1


@given(games(kinds=ONE_WAY, most=4))
def test_an_endless_law_lies_within_the_bounds_of_enumeration(game):
    for name in (None, "a"):
        total, (law, rest) = total_of(game.chain(), name), game.enumerated(name, 18)
        below, support = total.pmf(-oo), total.support()
        for value in sorted(law):
            below += law[value]
            assert law[value] <= total.pmf(value) <= law[value] + (rest if name else 0)
            assert below <= total.cdf(value) <= below + rest
            assert support.minimum <= value <= support.maximum
            assert value == support.offset or ((value - support.offset) / support.period).is_integer
        endless = set().union(*(trap for trap in game.traps if game.signs(name, trap)))
        assert total.pmf(oo) + total.pmf(-oo) == game.from_start(game.chances(endless))
        assert support.may_be_infinite == bool(endless)


@given(games(kinds=ONE_WAY))
def test_a_quantile_is_the_least_value_that_reaches_its_level(game):
    total = game.chain().total("a")
    for level in (HAIR, Fraction(1, 2), 1 - HAIR):
        value = total.quantile(level)
        if value.is_finite:
            assert total.cdf(value - HAIR) < level <= total.cdf(value)
            assert total.quantile(total.cdf(value)) == value
        else:
            assert total.pmf(value) >= (level if value < 0 else 1 - level)
    support = total.support()
    assert total.quantile(0) == (-oo if total.pmf(-oo) else support.minimum)
    assert total.quantile(1) == (oo if total.pmf(oo) else support.maximum)


@given(games(most=4))
def test_the_generating_function_agrees_with_the_inverse(game):
    assume(len(game.runaway("a")) < 2)
    root = sympy.Rational(11, 13)  # every amount is a multiple of 1/12
    for name in (None, "a"):

        def weight(costs, name=name):
            return root ** (12 * amount(costs, name))

        resting = [s for part in game.closed for s in part if s in game.ends or not game.signs(name, part)]
        inverse = (sympy.eye(len(game.transient)) - game.matrix(weight)).inv()
        values = inverse * game.matrix(weight, resting) * sympy.ones(len(resting), 1)
        each = {s: int(s in resting) for s in game.moves} | dict(zip(game.transient, values, strict=True))
        expected = game.from_start(each) * root ** (12 * game.opening.get(name, 0))
        assert (
            total_of(game.chain(), name)
            .pgf(sympy.Symbol("w", positive=True) ** 12)
            .subs(sympy.Symbol("w", positive=True), root)
            == expected
        )


def test_free_loops_among_many_states_have_the_right_generating_function():
    size = 300

    def step(k):
        return [(k + 1, Fraction(1, 3), {"a": int(k == size - 1)}), (k - 1, Fraction(2, 3))]

    chain = Chain.explore(1, step, until={0, size})
    win, z = chain.probability(size), sympy.Symbol("z")
    assert sympy.expand(chain.total("a").pgf()) == 1 - win + win * z


@pytest.mark.parametrize("digits", [6, 18, 60])
@pytest.mark.parametrize("level", [Fraction(1, 2), Fraction(1, 10**45), 1 - Fraction(1, 10**45)])
def test_distant_quantiles_agree_with_logarithms(digits, level):
    chain, context = tries(Fraction(3, 10**digits), miss=-2), mpmath.MPContext()
    context.dps = 250

    def tries_until(tail):
        ratio = context.log(context.mpf(tail.numerator) / tail.denominator)
        return int(context.ceil(ratio / context.log1p(-context.mpf(3) / 10**digits)))

    assert chain.steps().quantile(level) == tries_until(1 - level)
    assert chain.total("a").quantile(level) == -2 * (tries_until(level) - 1)


def test_a_symmetric_game_is_lumped_for_its_distribution():
    many, few = patterns(10).steps(), glasses(10).steps()
    assert (many.quantile(0.999), many.pgf()) == (few.quantile(0.999), few.pgf())


def test_a_distant_tie_is_settled_exactly():
    flips, level = tries(Fraction(1, 2)).steps(), 1 - Fraction(1, 2**2500)
    assert (flips.quantile(level), flips.quantile(level + Fraction(1, 3**2500))) == (2500, 2501)


def test_distant_probabilities_are_exact():
    assert tries(Fraction(1, 2)).steps().pmf(300_000).q == 2**300_000
    assert walk(4, 2).steps().cdf(30_001) == 1 - Fraction(1, 2**15_000)
    assert tries(Fraction(1, 3), miss=3, hit=-1).total("a").pmf(3 * 11_000 - 1) == Fraction(2, 3) ** 11_000 / 3


def test_a_large_opening_cost_only_shifts_the_law():
    chain = Chain.explore(0, lambda _: [(0, 0.5, {"a": 1}), (1, 0.5)], until=1, opening_costs={"a": 10**40})
    assert (chain.total("a").pmf(10**40 + 2), chain.total("a").quantile(0.9)) == (Fraction(1, 8), 10**40 + 3)


def test_symbolic_probabilities_have_a_pmf_but_no_quantile():
    p = sympy.Symbol("p")
    steps = tries(p).steps()
    assert steps.pmf(4) == p * (1 - p) ** 3 and sympy.expand(steps.cdf(2)) == 2 * p - p**2
    with pytest.raises(ChainError, match="subs"):
        steps.median()


def test_amounts_that_are_never_charged_do_not_matter():
    c = sympy.Symbol("c")
    chain = Chain.explore(0, lambda k: [(k + 1, 1, {"a": 3 if k else c})], until=3)
    assert chain.starting_at(1).total("a").median() == 6
    assert chain.starting_at(1).total("a").sample(2).tolist() == [6, 6]
    with pytest.raises(ChainError, match="only its moments"):
        chain.total("a").median()


def test_loops_of_both_signs_are_refused_but_keep_their_support():
    chain = Chain.explore(0, lambda _: [(0, 1, {"a": 2}), (0, 1, {"a": -2}), (1, 1)], until=1, weights=True)
    with pytest.raises(ChainError, match="both raise and lower"):
        chain.total("a").pmf(0)
    assert str(chain.total("a").support()) == "from -oo to oo, always even"


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: glasses(3).steps().quantile(99), "between 0 and 1"),
        (lambda: glasses(3).steps().quantile(float("nan")), "finite"),
        (lambda: glasses(3).steps().pmf([1, 2]), "not a number"),
        (lambda: glasses(3).steps().cdf(sympy.Symbol("t")), "rational"),
        (lambda: coupon(331).steps().pmf(10**6), "too long"),
        (lambda: tries(0.5).steps().pgf(-3), "diverges"),
        (lambda: tries(sympy.Symbol("p")).steps().pgf(3), "Give the symbols values"),
        (lambda: tries(0.5, 10**9).total("a").pgf(), "degree"),
        (lambda: tries(sympy.Symbol("z")).steps().pgf(), "symbol z of its own"),
    ],
)
def test_refusals(ask, message):
    with pytest.raises(ChainError, match=message):
        ask()


def test_a_level_very_near_an_end():
    flips = tries(Fraction(1, 2)).steps()
    assert (flips.quantile(1 - Fraction(1, 10**5000)), flips.quantile(Fraction(1, 10**5000))) == (16610, 1)
    with pytest.raises(ChainError, match="too close"):
        flips.quantile(1 - Fraction(1, 2**2**20))


@settings(max_examples=15)
@given(games(kinds=["rising"], most=3))
def test_windows_agree_with_steps(game):
    for moves in game.moves.values():
        for number, (_, _, costs) in enumerate(moves):
            costs["a"] = 0 if costs["a"] == 3 else int(14 * costs["a"]) + 5 + number
    distribution = game.chain().total("a")._law.distribution
    assume(
        distribution.finite
        and all(d >= 4 for _, j, d, _ in distribution._passage.edges if j < distribution._passage.size - 1)
    )
    for share in (fmpq(1, 1009), fmpq(500, 1009), fmpq(1000, 1009)):
        level = share * distribution.finite
        assert windowed_crossing(distribution._passage, level) == distribution._exact_crossing(level, False)


def test_quantiles_with_costs_in_cents():
    moves = {
        "a": [("b", 0.5, {"c": 19.99}), ("a", 0.45, {"c": 4.35}), ("end", 0.05, {"c": 1250.75})],
        "b": [("a", 0.7, {"c": 1250.75}), ("b", 0.28, {"c": 19.99}), ("end", 0.02)],
    }
    total = Chain.explore("a", moves.get, until="end").total("c")
    assert (total.median(), total.quantile(0.9)) == (Fraction(766183, 100), Fraction(97317, 4))


@settings(max_examples=25)
@given(games(kinds=["rising"]))
def test_low_values_agree_with_the_whole_distribution(game):
    values = [-2, 0, 1, Fraction(5, 2), 7]

    def answers(chain):
        totals = [total_of(chain, name) for name in (None, "a")]
        return [(total.median(), [(total.pmf(v), total.cdf(v)) for v in values]) for total in totals]

    whole = answers(game.chain())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("chains._totals.finite.MANY_MOVES", 0)
        patch.setattr("chains._totals.finite.PRODUCTS_PER_MOVE", 3000)
        assert answers(game.chain()) == whole


def test_a_near_value_touches_only_what_it_reaches():
    steps = walk(5000, 3).steps()
    assert (steps.cdf(5), steps.pmf(3)) == (Fraction(7, 32), Fraction(1, 8)) and "charges" not in vars(steps._law)


def test_irrational_probabilities_have_quantiles_and_tidy_answers():
    root = sympy.sqrt(2)
    steps = tries(1 - root / 2).steps()
    assert (steps.median(), steps.quantile(0.6), steps.quantile(0.999), steps.mean()) == (2, 3, 20, 2 + root)
    ruin = walk(3, 1, root / 2)
    assert (ruin.until(3).steps().median(), ruin.until(3).steps().quantile(0.9), ruin.final().median()) == (2, oo, 3)


def test_threads_may_share_a_total():
    def questions(total):
        return [
            total.variance,
            lambda: total.moment(3),
            lambda: total.cdf(300),
            lambda: total.pmf(200),
            total.median,
        ] * 2

    def totals():
        chain = walk(12, 5)
        return chain.steps(), chain.stopped_after(250).steps() + 1, chain.highest()

    expected, interval = [ask() for total in totals() for ask in questions(total)], sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(6) as pool:
            assert list(pool.map(call, [ask for total in totals() for ask in questions(total)])) == expected
    finally:
        sys.setswitchinterval(interval)


def test_a_generating_function_is_infinite_where_its_series_diverges():
    flips = tries(0.5).steps()
    assert [flips.pgf(z) for z in (0, 1.5, -1.5, 2, 3)] == [0, 3, sympy.Rational(-3, 7), sympy.oo, sympy.oo]
    assert [(-flips).pgf(z) for z in (0, 0.25, 0.5, 2)] == [sympy.oo, sympy.oo, sympy.oo, sympy.Rational(1, 3)]
    assert ((flips / 2).pgf(4), (flips / 2).pgf(5), (flips / 2).pgf(2).equals(1 + sympy.sqrt(2))) == (
        sympy.oo,
        sympy.oo,
        True,
    )
    assert tries(0.5).until(set()).steps().pgf(1.5) == sympy.oo


def test_the_masses_of_a_game_without_cycles_are_its_pmf():
    def step(k):
        return [(k + 1, 2, {"a": k - 2}), (k + 2, 1, {"a": -1}), (k + 2, 3, {"a": 3})]

    chain = Chain.explore({0: 1, 2: 2}, step, until=lambda k: k >= 6, weights=True, opening_costs={"a": -4})
    for game in (chain, chain.given(7)):
        masses = acyclic_masses(game._model.table, "a")
        assert sum(masses.values()) == 1
        assert all(sympy.Rational(str(mass)) == game.total("a").pmf(total) for total, mass in masses.items())
    assert acyclic_masses(tries(0.5)._model.table, "a") is None


@pytest.mark.parametrize("seed", range(6))
def test_retiming_a_long_run_of_free_moves_changes_nothing(seed, monkeypatch):
    def answers():
        total = Chain.explore(start, rows.get, until=lambda k: k >= 12, weights=True, opening_costs={"a": 3}).total("a")
        values = [3 + sign * Fraction(k, 2) for k in range(-4, 50, 3)]
        return [*map(total.pmf, values), *map(total.cdf, values), *map(total.quantile, (0, 0.1, 0.5, 0.99, 1))]

    rng, sign = random.Random(seed), (-1) ** seed
    start = [{0: 1}, {5: 1, 9: 2}, {12: 1, 4: 1}][seed % 3]
    rows = {
        k: [(max(k - 1, 0), 1), (k + rng.randint(1, 4), 4, {"a": sign * rng.choice([1, 2, Fraction(1, 2)])})]
        for k in range(12)
    }
    expected = answers()
    monkeypatch.setattr("chains._totals.first_passage.LONG_RUN", 0)
    monkeypatch.setattr("chains._totals.distribution.MAX_SQUARED_SIZE", 0)
    assert answers() == expected


def test_a_generating_function_at_a_discount_is_the_value_of_the_function():
    z, half = sympy.Symbol("z"), sympy.Rational(1, 2)
    total = Chain.explore(3, lambda k: [(k + 1, half, {"a": k % 3}), (k - 1, half, {"a": half})], until={0, 20}).total(
        "a"
    )
    assert total.pgf(sympy.Rational(4, 9)) == total.pgf(z).subs(z, sympy.Rational(4, 9))
