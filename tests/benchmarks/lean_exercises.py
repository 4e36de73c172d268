"""Exercises of many kinds for `lean.py`: rules with named values and weights, Python functions and a fixed chain."""

import random
from fractions import Fraction

from chains import Chain, Rules, exactly
from tests.benchmarks.exercises import cost, each, game, when


def records(n):
    count = 0
    for seen in range(1, n + 1):
        if random.randrange(seen) == 0:
            count += 1
    return count


def empty_boxes(n, m):
    return n - len({random.randrange(n) for _ in range(m)})


def two_alike(n):
    last, rolls = random.randint(1, n), 1
    while True:
        roll = random.randint(1, n)
        rolls += 1
        if roll == last:
            return rolls
        last = roll


def third_set():
    """Each question by its name."""
    duel = Rules(
        parameters={"p": "real", "q": "real"},
        assume="0 < p < 1 and 0 < q < 1",
        start={"turn": "ann"},
        until="turn == ann_won or turn == bob_won",
        moves=[
            {"when": "turn == ann", "to": {"turn": "ann_won"}, "probability": "p"},
            {"when": "turn == ann", "to": {"turn": "bob"}, "probability": "1 - p"},
            {"when": "turn == bob", "to": {"turn": "bob_won"}, "probability": "q"},
            {"when": "turn == bob", "to": {"turn": "ann"}, "probability": "1 - q"},
        ],
    )
    yield "shots in a duel that Ann wins", duel.given("turn == ann_won").steps().mean()
    weather = Rules(
        parameters={"n": "integer", "p": "real", "q": "real"},
        assume="n >= 1 and 0 < p < 1 and 0 < q < 1",
        start={"sky": "dry"},
        moves=[
            {"when": "sky == dry", "to": {"sky": "wet"}, "probability": "p"},
            {"when": "sky == wet", "to": {"sky": "dry"}, "probability": "q"},
            {"probability": "otherwise"},
        ],
    )
    yield "rain on day n", weather.stopped_after("n").probability("sky == wet")
    yield "share of wet days", weather.long_run("1 if sky == wet else 0")
    urn = Rules(
        parameters={"r": "integer", "b": "integer"},
        assume="r >= 1 and b >= 1",
        start={"red": "r", "blue": "b"},
        until="red == 0 or blue == 0",
        moves=[{"to": {"red": "red - 1"}, "probability": "red"}, {"to": {"blue": "blue - 1"}, "probability": "blue"}],
        weights=True,
    )
    yield "balls left of the last colour", urn.final("red + blue").mean()
    keys = game("n", "n >= 1", {"left": "n"}, "left == 0", ({"left": 0}, "1/left"), ({"left": "left - 1"}, "otherwise"))
    yield "variance of keys tried", keys.steps().variance()
    doors = ({"out": 1}, "1/3", cost(hours="a")), ({}, "1/3", cost(hours="b")), ({}, "1/3", cost(hours="c"))
    miner = game("abc", "a >= 1 and b >= 1 and c >= 1", {"out": 0}, "out == 1", *doors)
    yield "trapped miner", miner.total("hours").variance()
    steps = ({"x": 1}, 1, when("x == 0")), *(({"x": f"x {way} 1"}, "1/2", when("x > 0")) for way in "+-")
    yield "walk from a wall", game("n", "n >= 1", {"x": 0}, "x == n", *steps).steps().mean()
    jumps = game("n", "n >= 1", {"x": "n"}, "x == 0", ({"x": "j"}, "1/x", each(0, "x - 1")))
    yield "uniform descent", jumps.steps().mean()
    bets = ({"lost": -1}, "p", cost(staked="2^lost")), ({"lost": "lost + 1"}, "1 - p", cost(staked="2^lost"))
    doubling = game("np", "n >= 1 and 0 < p < 1/2", {"lost": 0}, "lost == -1 or lost == n", *bets)
    yield "stakes in a doubling system", doubling.total("staked").mean()
    trials = game("rp", "r >= 1 and 0 < p < 1", {"won": 0}, "won == r", ({"won": "won + 1"}, "p"), ({}, "1 - p"))
    yield "third moment of a wait", trials.steps().moment(3)
    tosses = ({"t": "t + 1", "h": "h + 1"}, "p"), ({"t": "t + 1"}, "1 - p")
    coins = game("np", "n >= 1 and 0 < p < 1", {"t": 0, "h": 0}, "t == n", *tosses)
    yield "all heads, given some", coins.given("h > 0").probability("h == n")
    yield "variance of records", lambda n: exactly(records, n).variance()
    yield "empty boxes", lambda n, m: exactly(empty_boxes, n, m).mean()
    yield "two alike in a row", lambda n: exactly(two_alike, n).mean()
    doorways = {"hall": ("den", "kitchen"), "den": ("hall", "kitchen", "attic"), "attic": ("den",), "kitchen": ()}
    mouse = Chain.explore("attic", lambda room: [(to, Fraction(1, len(doorways[room]))) for to in doorways[room]])
    yield "mouse in a house", mouse.steps()
