import math
import random
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import chains
from chains._numbers.floats import recover


def test_quotients_and_their_complements_are_recovered():
    rng = random.Random(1)
    for n in [*range(2, 40), 331, 9973, 20_000, 6**6]:
        for k in rng.sample(range(1, n), min(n - 1, 100)):
            assert recover(k / n) == Fraction(k, n)
            assert recover(1 - k / n) == 1 - Fraction(k, n)


def test_a_typed_decimal_is_never_read_as_another_number():
    rng = random.Random(2)
    for places in range(1, 13):
        for _ in range(3000 if places > 10 else 200):
            typed = Fraction(rng.randrange(10**places), 10**places)
            assert recover(float(typed)) in ((typed, None) if places > 8 else (typed,))


def test_an_arbitrary_float_is_refused():
    rng = random.Random(3)
    assert not any(recover(rng.random() * 10 ** rng.randint(-6, 6)) for _ in range(20_000))
    assert [k for k in range(2, 1000) if recover(math.log10(k)) is not None] == [10, 100]


@pytest.mark.parametrize(
    ("number", "meant"),
    [
        (0.1 + 0.2, Fraction(3, 10)),
        (sum([0.1] * 10), 1),
        (1e-300, Fraction(1, 10**300)),
        (2.0**-80, Fraction(1, 2**80)),
        (1 - 1e-13, 1 - Fraction(1, 10**13)),
        (-2.5e22, -25 * 10**21),
        (1 / 6**10, Fraction(1, 6**10)),
        (math.pi, None),
        (math.exp(-1), None),
        (1 - 0.9 - 0.1, Fraction(-1, 2**55)),
    ],
)
def test_readings(number, meant):
    assert recover(number) == meant


def test_roots_are_not_taken_for_fractions():
    assert [k for k in range(2, 200) if recover(k**0.5) is not None] == [n * n for n in range(2, 15)]


@given(st.fractions(max_denominator=4000), st.integers(-40, 40), st.integers(1, 6))
@example(Fraction(1, 400), 0, 1)
@example(Fraction(1, 400) + Fraction(1, 10**30), 0, 1)
@example(Fraction(-9995, 10), 0, 3)
def test_a_decimal_is_rounded_exactly(fraction, exponent, digits):
    value = fraction * Fraction(10) ** exponent
    expected = Context(digits, ROUND_HALF_UP).divide(value.numerator, value.denominator)
    assert Decimal(chains.decimal(value, digits)) == expected


def test_fractions_over_a_power_are_recovered():
    for n in (365, 499):
        for k in range(1, n, 7):
            assert recover(1 - 2 * k * (n - k) / n**2) == 1 - Fraction(2 * k * (n - k), n**2)
            assert recover(k**2 / n**2) == Fraction(k, n) ** 2
