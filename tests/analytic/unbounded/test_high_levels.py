"""What a game does at high levels is seen, however it is written, or the answer is refused."""

import itertools
import math
import numbers
import operator
import random
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from fractions import Fraction

import networkx as nx
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import E, Rational, oo

from analytic import NoClosedForm, check, derive
from analytic._unbounded.asymptotic import LEVEL, Asymptotic, Untraceable
from analytic._unbounded.branching import established, offspring
from analytic._unbounded.pattern import traced
from analytic._unbounded.statistic import UnboundedQuestion
from analytic._unbounded.trace_python import TracedFunction
from chains import Chain, ChainError, Rules, Unbounded
from chains._numbers.convert import to_scalar
from chains._numbers.ratio import Ratio

HALF, SIDE = Fraction(1, 2), 70
TABLES = {"walls": {0, SIDE * SIDE}}
GRAPH = nx.Graph([(0, SIDE * SIDE)])


def seen(function, period=1, remainder=0):
    return traced(lambda level: TracedFunction(function)(level, level.trace), period, remainder)


class Board:
    def __init__(self):
        self.walls = frozenset({(SIDE**2, "left")})

    def is_wall(self, k):
        return (k, "left") in self.walls

    def is_beyond(self, k):
        return type(k) is int and k > SIDE**2


def with_a_default(k):
    try:
        return {0: 1, SIDE**2: 1}[k]
    except KeyError:
        return 0


def with_a_counter(k):
    prizes = Counter({SIDE * SIDE: 5})
    return prizes[k]


def with_a_local_table(k):
    prizes = {SIDE * SIDE: 5}
    return prizes.get(k, 0)


def hides_an_error(k):
    try:
        return k.bit_count() > 11
    except AttributeError:
        return False


@pytest.mark.parametrize(
    "function",
    [
        lambda k: k in (0, SIDE * SIDE),
        lambda k: k in {0, SIDE * SIDE},
        lambda k: k in TABLES["walls"],
        lambda k: k in range(SIDE**2 - 3, SIDE**2 + 1),
        lambda k: min(k, SIDE**2) == k,
        lambda k: Fraction(k, k + SIDE**2) > 0.5,
        lambda k: 1 / k < 1 / SIDE**2,
        lambda k: abs(SIDE**2 - k) < 1,
        lambda k: SIDE**2 // k,
        lambda k: math.sqrt(k) > SIDE,
        lambda k: isinstance(k, int) and not k - SIDE**2,
        TABLES["walls"].__contains__,
        Board().is_wall,
        lambda k: (k, "left") in Board().walls,
        lambda k: k in GRAPH,
        lambda k: isinstance(k, numbers.Real) and k > SIDE**2,
        lambda k: HALF ** (k - SIDE**2) < Fraction(1, 1000),
        with_a_local_table,
        with_a_counter,
    ],
)
def test_a_computed_level_is_seen(function):
    result, trace = seen(function)
    assert SIDE**2 < trace.settled < 4 * SIDE**2
    assert result == function(trace.settled) == function(10**6)


@pytest.mark.parametrize(
    "function",
    [
        lambda k: k in {i * i for i in range(SIDE)},
        lambda k: {SIDE * SIDE: 1}.get(k),
        lambda k: set((k,) * 2) & {SIDE * SIDE},
        lambda k: "7" in str(k),
        lambda k: math.sin(k) > 0,
        lambda k: 2**k > k**SIDE,
        lambda k: Board().is_beyond(k),
        lambda k: [[1, 2, 3][:2] for _ in range(k)],
        lambda k: k % SIDE == 0,
        lambda k: sum(min(2**i, 99) for i, _ in enumerate(range(k))),
        with_a_default,
        hides_an_error,
    ],
)
def test_what_cannot_be_seen_is_known_to_be_so(function):
    with pytest.raises(Untraceable):
        seen(function)


def test_a_tuple_that_was_hashed_before_is_seen():
    def run(level):
        state = (level, "left")
        hash(state)
        return TracedFunction(Board().walls.__contains__)(state, level.trace)

    assert traced(run)[1].settled > SIDE**2


@pytest.mark.parametrize("caps", [{SIDE: 0}, [*range(SIDE), 0]])
def test_a_table_inside_a_long_loop_is_seen(caps):
    def grown(size):
        total = 0
        for _ in range(size):
            total = caps.get(total + 1, total + 1) if isinstance(caps, dict) else caps[total + 1]
        return total

    assert seen(grown)[1].settled >= SIDE


@pytest.mark.parametrize(
    "capped",
    [
        lambda total: sorted((total, SIDE * SIDE))[0],
        lambda total: total + 4900 - abs(total - 4900),
        lambda total: total if total - 4900 else 0,
        lambda total, least=min: least(total, SIDE**2),
        lambda total: [4900, total][operator.lt(total, 4900)],
        lambda total: dict(zip(range(4900), itertools.count()))[total],
    ],
)
def test_a_cap_without_a_comparison_inside_a_long_loop_is_seen(capped):
    def grown(size):
        total = 0
        for _ in range(size):
            total = capped(total + 1)
        return total

    assert seen(grown)[1].settled >= SIDE**2


def test_the_numbers_of_a_chance_are_not_taken_for_caps():
    def listed(size):
        return sorted((2 * k, math.comb(size, k) * Fraction(1000 - k, 1000)) for k in range(size + 1))

    def filtered(size):
        chances = [Fraction(333, 1000), Fraction(667, 1000)]
        return [(k, chance) for k in range(size) for chance in chances if chance]

    assert max(seen(step)[1].settled for step in (listed, filtered)) < 10


def test_a_population_that_is_capped_by_sorting_is_not_taken_to_branch():
    def step(size):
        law = {0: Fraction(1)}
        for _ in range(size):
            before, law = law, defaultdict(Fraction)
            for total, chance in before.items():
                law[total] += chance / 4
                law[sorted((total + 2, 1000))[0]] += chance * 3 / 4
        return law

    game = UnboundedQuestion(Unbounded(1, step, until=0).probability(0)).plain
    with pytest.raises(ChainError, match="may not be near 1,000"):
        established(game, offspring(game))


def random_function(draw, depth):
    if not depth:
        constant = draw.choice((draw.randint(-5, 5), draw.randint(-900, 900)))
        return draw.choice((lambda k: k, lambda k: k + constant, lambda k: constant))
    f, g, h = (random_function(draw, draw.randrange(depth)) for _ in "fgh")
    m = draw.choice((2, 3, -2))
    return draw.choice(
        [
            *(lambda k: f(k) - g(k), lambda k: f(k) * g(k), lambda k: f(k) % m, lambda k: f(k) // m),
            *(lambda k: max(f(k), g(k)), lambda k: abs(f(k)), lambda k: h(k) if f(k) in (g(k), 7) else g(k)),
            *(lambda k: int(Fraction(f(k), abs(g(k)) + 1)), lambda k: Fraction(f(k), k + 1) < g(k)),
        ]
    )


@settings(max_examples=150)
@given(st.integers(0, 10**6), st.integers(0, 35))
def test_the_stand_in_agrees_with_python(seed, remainder):
    function = random_function(random.Random(seed), 3)
    try:
        result, trace = seen(function, 36, remainder)
    except Untraceable as error:
        assert "remainder" in str(error)
        return
    first = trace.settled + (remainder - trace.settled) % 36
    for level in (first, first + 36, first + 36 * 10**20):
        value = result.value if type(result) is Asymptotic else to_scalar(result)
        assert (value.at({LEVEL: level}) if type(value) is Ratio else value) == to_scalar(function(level))


def fair(k):
    return {k + 1: HALF, k - 1: HALF}


def splitting(size):
    return [(2 * j, Fraction(math.comb(size, j), 2**size)) for j in range(size + 1)]


def litters(size):
    totals = {0: Fraction(1)}
    for _ in range(size):
        following = defaultdict(Fraction)
        for total, chance in totals.items():
            for young, share in enumerate((Fraction(1, 4), Fraction(1, 4), HALF)):
                following[total + young] += chance * share
        totals = following
    return totals


@dataclass(frozen=True)
class Shop:
    waiting: int

    def __post_init__(self):
        assert isinstance(self.waiting, int) and self.waiting >= 0


def serving(shop):
    moves = Counter()
    for change in (1, -1, -1, -1):
        moves[replace(shop, waiting=max(shop.waiting + change, 0))] += 0.25
    return moves


def tennis():
    def point(score):
        return {(score[0] + 1, score[1]): 0.6, (score[0], score[1] + 1): 0.4}

    return Unbounded((3, 3), point, until=lambda score: abs(score[0] - score[1]) == 2)


def betting(start, bet):
    return Unbounded(start, lambda cash: {cash + bet: 2, cash - bet: 1}, until=lambda cash: cash <= 0, weights=True)


def doubling(chance):
    return Unbounded(1, lambda pot: [(2 * pot, chance), ("paid", 1 - chance, {"won": pot})], until="paid")


def pig(total):
    return [("bust", 1, {"lost": total}), *((total + face, 1) for face in range(2, 7))]


def both_faces():
    def toss(seen):
        return {(seen[0] + 1, seen[1]): 0.25, (seen[0], seen[1] + 1): 0.75}

    return Unbounded((0, 0), toss, until=all)


def pulled_down(weight):
    return Unbounded(1, lambda k: [(k + 1, k), (k - 1, weight)], until=0, weights=True).probability(0)


@pytest.mark.parametrize(
    ("ask", "expected"),
    [
        (lambda: Unbounded(SIDE, fair, until=lambda k: k in {0, 20 * SIDE}).probability(0), Rational(19, 20)),
        (lambda: Unbounded(1, fair, until=lambda k: k % 29 == k % 43 == 0).steps().mean(), 29 * 43 - 1),
        (lambda: Unbounded(1, litters).probability(0), HALF),
        (lambda: Unbounded(Shop(0), serving).long_run(lambda shop: shop.waiting), HALF),
        (lambda: tennis().probability(lambda score: score[0] > score[1]), Rational(9, 13)),
        (lambda: betting(100, 25).probability(0), Rational(1, 16)),
        (lambda: betting(1.5, 0.5).probability(0), Rational(1, 8)),
        (lambda: doubling(HALF).total("won").mean(), oo),
        (lambda: doubling(0.25).total("won").mean(), Rational(3, 2)),
        (lambda: Unbounded(1, lambda k: dict.fromkeys(range(k + 2), 1 / (k + 2)), until=0).steps().mean(), 2 * E - 2),
        (lambda: Unbounded(0, pig, until="bust", weights=True).total("lost").mean(), 20),
        (lambda: both_faces().steps().mean(), 4 + Rational(4, 3) - 1),
        (lambda: Unbounded(1, lambda k: {k + 1: HALF**k, k - 1: 1 - HALF**k}, until=0).probability(0), 1),
        (lambda: pulled_down(3), 1 - sympy.exp(-3)),
    ],
)
def test_games_as_people_write_them(ask, expected):
    assert derive(ask(), seconds=600).expr == expected


def test_a_population_with_a_computed_cap():
    def is_over(size):
        return size == 0 or size > SIDE + 2

    right = Chain.explore(1, splitting, until=is_over).probability(0)
    assert derive(Unbounded(1, splitting, until=is_over).probability(0), seconds=600).expr == right < 1


def test_the_exact_solve_of_finite_rules_is_not_called_wrong():
    moves = [{"to": {"k": f"k {sign} 1"}, "probability": "1/2"} for sign in "+-"]
    question = Rules(start={"k": 1}, until="k % 59 == 0 and k % 61 == 0", moves=moves).steps().mean()
    assert check(str(59 * 61 - 1), question, seconds=600)


def test_digits_are_not_trusted_before_the_drift_turns():
    with pytest.raises(NoClosedForm) as caught:
        derive(pulled_down(300), seconds=1)
    low, high = caught.value.bounds
    assert low < 1 - sympy.exp(-300).evalf(200) <= high


def test_a_cost_that_turns_negative_far_out_gives_no_bound():
    def step(k):
        return [(k + 1, HALF, {"net": 1 if k < 10**6 else -(3**k)}), ("out", HALF)]

    with pytest.raises(NoClosedForm) as caught:
        derive(Unbounded(0, step, until="out").total("net").mean(), seconds=0.5)
    assert caught.value.bounds is None


def test_a_cost_that_only_an_ending_charges_is_not_0():
    walk = [{"when": "k > 0", "to": {"k": f"k + {jump}"}, "probability": p} for jump, p in ((1, "1/3"), (-1, "2/3"))]
    rent = Rules(start={"k": 1}, moves=[*walk, {"when": "k == 0", "probability": 1, "costs": {"rent": 5}}]).total(
        "rent"
    )
    assert derive(rent.rate(), seconds=600).expr == 5
    with pytest.raises(ChainError, match="never leaves"):
        derive(rent.mean(), seconds=600)


def test_numbers_that_grow_without_end_are_refused():
    with pytest.raises(ChainError, match="endless series"):
        Unbounded(1, lambda _: ((k, Fraction(1, 1000**k)) for k in itertools.count(1)), until=0)
    with pytest.raises(ChainError, match="too long to hold"):
        Unbounded(2, lambda k: [(k * k, 1)])
