import itertools
from fractions import Fraction

import pytest

import chains
from chains import Chain, ChainError
from chains._base.deadline import OutOfTime, time_limit
from chains._base.limits import Limits, limits_given


def for_ever(chance):
    return lambda state: ((0, chance) for _ in itertools.count())


@pytest.mark.parametrize("chance", [Fraction(1, 6), 0])
def test_a_step_that_yields_for_ever(chance):
    with chains.limits(moves=20_000), pytest.raises(ChainError, match=r"limit of 20,000 moves.*--max-moves"):
        Chain.explore(0, for_ever(chance))
    with pytest.raises(OutOfTime), time_limit(-1):
        Chain.explore(0, for_ever(chance))


@pytest.mark.parametrize("start", ["ab", ("ab", 0)])
def test_a_state_that_doubles_in_length(start, monkeypatch):
    monkeypatch.setattr("chains._model.guard.UNWATCHED_SECONDS", 0)

    def step(state):
        yield state * 2 if isinstance(state, str) else (state[0] * 2, 0), 1

    with chains.limits(bytes=10**7), pytest.raises(ChainError, match=r"keep growing.*0.01 GB.*--max-bytes"):
        Chain.explore(start, step)


def test_an_endless_series_of_outcomes():
    with chains.limits(bytes=10**7), pytest.raises(ChainError, match="state 0 go on and on"):
        Chain.explore(0, lambda state: ((1, Fraction(1, 2**k)) for k in itertools.count(1)))


def test_moves_that_will_far_pass_the_limit_are_refused_from_a_sample():
    calls = []

    def step(k):
        calls.append(k)
        return ((j, 1) for j in range(5000))

    with chains.limits(moves=100_000), pytest.raises(ChainError, match="limit of 100,000 moves"):
        Chain.explore(0, step, weights=True)
    assert len(calls) < 10


def test_one_crowded_state_is_no_reason_to_refuse():
    def step(k):
        return [(j, 1) for j in range(1, 5000)] if k == 0 else [(-1, 1)]

    with chains.limits(moves=10_000):
        assert Chain.explore(0, step, until=-1, weights=True).steps().mean() == 2


def test_each_limit_is_exact_and_can_be_raised():
    def count(**options):
        return Chain.explore(0, lambda k: [(k + 1, 1)], until=9, **options).steps().mean()

    with chains.limits(states=9):
        with pytest.raises(ChainError, match="the state 9"):
            count()
        assert count(max_states=10) == 9
        with chains.limits(states=10, moves=9):
            assert count() == 9
    with chains.limits(moves=8), pytest.raises(ChainError, match="8 moves"):
        count()
    assert count() == 9


def test_only_a_growing_counter_points_to_unbounded_games():
    with pytest.raises(ChainError, match="Unbounded"):
        Chain.explore(0, lambda k: [(k - 1, 0.5), (k + 1, 0.5)], max_states=50)
    with pytest.raises(ChainError) as refusal:
        Chain.explore("", lambda word: [(word + "a", 0.5), (word + "b", 0.5)], max_states=50)
    assert "Unbounded" not in str(refusal.value)


@pytest.mark.parametrize("value", [0, -1, "many", float("nan")])
def test_a_limit_is_a_positive_number(value):
    with pytest.raises(ChainError, match="moves must be a positive number"), chains.limits(moves=value):
        pass


@pytest.mark.parametrize(
    ("start", "step", "what"),
    [
        (2, lambda s: [(s * s, 1)], "states"),
        (("a", Fraction(2, 3)), lambda s: [(("a", s[1] ** 2), 1)], "states"),
        (0, lambda k: [(k + 1, Fraction(1, 1 << 2**k))], "probabilities or costs"),
        (0, lambda k: [(k + 1, 1, {"pot": 1 << 2**k})], "probabilities or costs"),
    ],
)
def test_numbers_that_keep_growing_are_refused(start, step, what):
    with pytest.raises(ChainError, match=f"The game's {what} keep growing"):
        Chain.explore(start, step, weights=True)


def test_a_limit_that_equals_the_default_is_still_a_limit():
    with chains.limits(states=5):
        assert Chain.explore(0, lambda k: [(k + 1, 1)], until=9, max_states=1_200_000).steps().mean() == 9
    with chains.limits(states=1_200_000):
        assert limits_given() == Limits()
    with chains.limits():
        assert limits_given() is None
