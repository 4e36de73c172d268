"""Without `until`, a state that only loops ends the game, but goes on charging under a horizon or a rate."""

import pickle
from fractions import Fraction

import pytest
import sympy

import chains
from chains import Chain, ChainError, Rules

TENTH = Fraction(1, 10)
MACHINE = [
    {"when": "up == 1", "probability": "9/10"},
    {"when": "up == 1", "to": {"up": 0}, "probability": "1/10"},
    {"when": "up == 0", "probability": 1, "costs": {"loss": 100}},
]


def day(state):
    return [("up", 1 - TENTH), ("down", TENTH)] if state == "up" else [("down", 1, {"loss": 100})]


def loss(days):
    return sum(100 * (1 - (1 - TENTH) ** t) for t in range(days))


def machines(folder):
    chain = Chain.explore("up", day)
    yield from (chain, chain.lump(), Chain.from_networkx(chain.to_networkx()), Rules(start={"up": 1}, moves=MACHINE)())
    for suffix in ("csv", "json", "drn"):
        chain.write(folder / f"machine.{suffix}")
        yield chains.read(folder / f"machine.{suffix}")


def test_a_broken_machine_goes_on_costing(tmp_path):
    for chain in machines(tmp_path):
        total, week = chain.total("loss"), chain.stopped_after(7)
        assert (total.rate(), (2 * total + chain.steps()).rate(), chain.steps().mean()) == (100, 201, 10)
        assert (week.total("loss").mean(), week.steps().mean(), week.total("loss").pmf(600)) == (loss(7), 7, TENTH)
        for ask in (total.mean, total.median, total.means, lambda total=total: total.pmf(0), (total + 1).mean):
            with pytest.raises(ChainError, match="`until`"):
                ask()
        assert "cannot leave" in repr(total)


def test_a_stopped_machine_is_the_same_however_it_is_made(tmp_path):
    week = Chain.explore("up", day, horizon=7)
    week.write(tmp_path / "week.json")
    for same in (week, pickle.loads(pickle.dumps(week)), chains.read(tmp_path / "week.json")):
        assert (same.total("loss").mean(), same.steps().mean()) == (loss(7), 7)


def test_until_says_that_it_ends():
    for chain in (Rules(start={"up": 1}, moves=MACHINE, until="up == 0")(), Chain.explore("up", day).until("down")):
        assert chain.total("loss").mean() == chain.total("loss").rate() == 0
        assert chain.stopped_after(7).total("loss").mean() == 0


def test_a_free_loop_ends_the_game_under_a_horizon_too():
    coin = Chain.from_matrix([[0.5, 0.5], [0, 1]], start=0)
    assert coin.stopped_after(3).steps().mean() == Fraction(7, 4)


def test_a_collector_stops_paying_for_a_full_set():
    moves = [
        {"to": {"k": "k + 1"}, "probability": "(n - k)/n", "costs": {"price": 2}},
        {"probability": "k/n", "costs": {"price": 2, "spares": 1}},
    ]
    rules = Rules(parameters={"n": "integer"}, start={"k": 0}, moves=moves)
    for n in (1, 2, 5):
        boxes = n * sympy.harmonic(n)
        assert (rules(n).total("price").mean(), rules(n).total("spares").mean()) == (2 * boxes, boxes - n)


def test_a_misspelt_name_is_told_from_one_beyond_the_horizon():
    def flip(run):
        return [(run + "H", 0.5), ("", 0.5)]

    short = Chain.explore("", flip, until="HHH", horizon=2)
    assert short.probability("HHH") == 0
    for chain in (short, Chain.explore("", flip, until="HHH", horizon=4)):
        with pytest.raises(ChainError, match="HHT"):
            chain.probability("HHT")
