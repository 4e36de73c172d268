"""Play in bulk against plain play: the same states in the same order, the same table and the same refusals."""

import pickle

import numpy as np
import pytest
from flint import fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

from chains import Chain, ChainError, Rules, limits
from chains._base.limits import limits_in_force
from chains._expressions.meaning import evaluator
from chains._expressions.tree import Add, And, Compare, Div, If, Mul, Name, Neg, Not, Number, Or, Pow, Sum, call
from chains._rules.bulk import search, states
from chains._rules.bulk.arrays import FractionArray, Unsure, array_evaluator, measured
from chains._rules.bulk.choice import bulk_model
from chains._rules.play import Play, bind

leaves = st.sampled_from([*map(Name, "xyxyn"), *map(Number, [0, 1, 2, -3, fmpq(2, 3), 2**31, 2**61, 2**70])])


def compared(numbers):
    tests = st.builds(Compare, st.sampled_from(["<", "<=", ">", ">=", "==", "!="]), numbers, numbers)
    pairs = st.tuples(tests, tests)
    return tests | st.builds(And, pairs) | st.builds(Or, pairs) | st.builds(Not, st.builds(Or, pairs))


def combined(numbers):
    return st.one_of(
        st.builds(Add, st.tuples(numbers, numbers)),
        st.builds(Mul, st.tuples(numbers, numbers)),
        st.builds(Div, numbers, numbers),
        st.builds(Neg, numbers),
        st.builds(Pow, numbers, st.sampled_from([Number(2), Number(-1), call("mod", Name("y"), 5)])),
        st.builds(call, st.sampled_from(["floor", "ceil", "abs"]), numbers),
        st.builds(call, st.sampled_from(["mod", "min", "max"]), numbers, numbers),
        st.builds(If, compared(numbers), numbers, numbers),
        numbers.map(lambda term: Sum(term, "x", Number(1), call("mod", Name("y"), 3))),
    )


numbers = st.recursive(leaves, combined, max_leaves=6)
entries = st.integers(-4, 4) | st.sampled_from([2**31, -(2**40), 2**61])


@pytest.mark.slow
def test_arrays_give_the_plain_value_or_none():
    sure = []

    @settings(max_examples=150)
    @given(numbers | compared(numbers), st.lists(st.tuples(entries, entries, st.booleans()), min_size=1, max_size=4))
    def check(expr, rows):
        x, y, live = map(np.array, zip(*rows, strict=True))
        columns = {"x": FractionArray(measured(x)), "y": FractionArray(measured(y))}
        try:
            result = array_evaluator(expr, {"n": 5})(columns, live)
        except Unsure:
            return
        for i in np.flatnonzero(live):
            expected = evaluator(expr)({"x": x.item(i), "y": y.item(i), "n": 5})
            if isinstance(result, FractionArray):
                top, bottom = (np.broadcast_to(part.values, len(x)).item(i) for part in result)
                assert fmpq(top, bottom) == expected
                assert abs(top) <= result.top.bound
                assert 0 < bottom <= result.bottom.bound
            else:
                assert np.broadcast_to(result, len(x))[i] == expected
        if live.any() and expr.parts and expr.names - {"n"}:
            sure.append(expr)

    check()
    assert len(sure) >= 15


def move(probability, when=None, for_each=None, costs=None, **to):
    parts = {"probability": probability, "to": to, "when": when, "for_each": for_each, "costs": costs}
    return {key: part for key, part in parts.items() if part is not None}


GAMES = {
    "ruin": {
        "start": {"k": 40},
        "until": "k == 0 or k == 700",
        "moves": [move("2/5", k="k + 1"), move("3/5", k="k - 1")],
        "events": {"rich": "k == 700", "even": "k % 2 == 0"},
    },
    "glasses": {
        "start": {"k": 0},
        "until": "k == 600",
        "moves": [move("(600 - k)/600", k="k + 1"), move("k/600", k="k - 1", costs={"drinks": "1/k"})],
    },
    "match": {
        "start": {"a": 0, "b": 0},
        "until": "max(a, b) == 20",
        "moves": [move("0.6 if (a + b) % 2 == 0 else 0.45", a="a + 1"), move("otherwise", b="b + 1")],
    },
    "towers": {
        "start": {"x": 5, "y": 6, "z": 7},
        "until": "x*y*z == 0",
        "moves": [move("1/6", **{a: f"{a} - 1", b: f"{b} + 1"}) for a in "xyz" for b in "xyz" if a != b],
    },
    "frog": {
        "start": {"k": 30},
        "until": "k == 0",
        "moves": [move("1/k", for_each={"j": "1 .. k"}, k="k - j", costs={"wet": "1 if j > 1 else 0"})],
        "opening_costs": {"fee": "5/2"},
    },
    "two dice and the rest": {
        "start": {"k": 0},
        "until": "k >= 300",
        "moves": [
            move("otherwise", costs={"late": 2, "both": 1}),
            move("1/(k + 9)", "i != j", {"i": "1 .. 3", "j": "i - 1 .. 2"}, {"both": "i/2 - j"}, k="k + i + j"),
        ],
    },
    "no until": {"start": {"k": 0}, "moves": [move("1/2", "k < 99", k="k + 2"), move("1/2", "k < 99")]},
    "ladder": {
        "start": {"k": 0, "side": 0},
        "until": "k >= 400",
        "moves": [move("1/2", k="k + 1 + side", side="1 - side"), move("1/2", k="k + 3 if k != 201 else 50")],
    },
    "far apart": {
        "start": {"x": 1, "y": 0},
        "until": "y == 7",
        "moves": [move("1/2^y", x="10*x", y="y + 1"), move("otherwise", x="-7*x + 1", y="y + 1")],
    },
    "weights and names": {
        "start": {"k": 0, "sky": "sun"},
        "until": "k == 50",
        "weights": True,
        "moves": [
            move("k + 1", k="k + 1", sky="sun"),
            move("1/2 if sky == sun else 3", sky="rain"),
        ],
        "events": {"wet": "sky == rain"},
    },
}


def playing(game):
    rules = Rules(**game)
    return Play(rules._written, bind(rules._written.game, (), {}))


def outcome(build):
    try:
        model = build()
    except ChainError as error:
        return type(error), str(error)
    table = model.table
    arrays = [array.tolist() for array in (table.offsets, table.targets, table.weights, table.totals, table.ended)]
    costs = [(name, [cost.amounts[code] for code in cost.codes], cost.opening) for name, cost in table.costs.items()]
    amounts = [set(cost.amounts) for cost in table.costs.values()]
    return [*map(repr, model.states)], arrays, costs, amounts, table.start, dict(model.labels)


def in_bulk(play):
    return outcome(lambda: bulk_model(play, limits_in_force()))


@pytest.mark.parametrize("name", GAMES)
@pytest.mark.parametrize("cramped", [False, True])
def test_the_same_model(monkeypatch, name, cramped):
    if cramped:
        monkeypatch.setattr(search, "BLOCK_MOVES", 50)
        monkeypatch.setattr(states, "DIRECT_SIZE", 0)
        monkeypatch.setattr(states, "DIRECT_SHARE", 1)
    play = playing(GAMES[name])
    assert in_bulk(play) == outcome(play.plain_model)


@pytest.mark.parametrize("name", ["ruin", "match", "ladder"])
@settings(max_examples=12)
@given(st.integers(1, 300), st.integers(1, 600))
def test_the_same_refusal_at_any_limits(name, most_states, most_moves):
    play = playing(GAMES[name])
    with limits(states=most_states, moves=most_moves):
        assert in_bulk(play) == outcome(play.plain_model)


targets = st.sampled_from(["{} + 1", "{} - 1", "{} + 2", "{}", "0", "x + y", "{} // 2", "({} + 3) % 7", "12/(9 - x)"])
moves = st.builds(
    lambda weight, when, x, y: move(weight, when, x=x.format("x"), y=y.format("y")),
    st.sampled_from(["1", "1", "2/3", "abs(x)", "1/(y^2 + 1)", "20 - x"]),
    st.sampled_from(["0 == 0", "0 == 0", "x < 30", "y != 2", "x % 3 == 0"]),
    targets,
    targets,
)


@pytest.mark.slow
@settings(max_examples=120)
@given(st.lists(moves, min_size=1, max_size=3), st.sampled_from([None, "abs(x) + abs(y) > 12", "abs(x) > 90"]))
def test_random_games(moves, until):
    play = playing({"start": {"x": 1, "y": 0}, "moves": moves, "until": until, "weights": True})
    with limits(states=250):
        expected = outcome(play.plain_model)
        try:
            assert in_bulk(play) == expected
        except Unsure:  # only for a fault in the rules, or for great numbers
            assert expected[0] is not list or max(map(len, expected[0])) > 20


@pytest.mark.parametrize(
    "moves",
    [
        [move("1", k="k + 1 + 0/(k - 1500)")],
        [move("1", "k != 1500", k="k + 1")],
        [move("1 if k != 1500 else 1/2", k="k + 1")],
        [move("(1500 - k)/1500", k="k + 1"), move("otherwise", k="k + 2")],
        [move("1", k="k + 1 if k < 1500 else k/7")],
        [move("1", k="k + 1", costs={"c": "k^7"})],
        [move("1", k="k + 1 if k < 1500 else -k^7 if k == 1500 else 2000")],
    ],
)
def test_faults_and_great_numbers_far_into_a_game(moves):
    play = playing({"start": {"k": 0}, "until": "k >= 2000 or k < 0", "moves": moves})
    assert outcome(play.model) == outcome(play.plain_model)


def test_a_thin_game_takes_few_rounds(monkeypatch):
    monkeypatch.setattr(search, "FREE_ROUNDS", 40)
    monkeypatch.setattr(search, "MOVES_PER_ROUND", 10**9)
    play = playing({**GAMES["ruin"], "start": {"k": 5000}, "until": "k == 0 or k == 30000"})
    assert len(bulk_model(play, limits_in_force()).states) == 30001


def test_a_chain_from_bulk_play_is_like_any_other():
    chain = Rules(**{**GAMES["ruin"], "start": {"k": 700}, "until": "k == 0 or k == 1500"})()
    assert isinstance(chain._model.states, states.PackedStates)
    plain = Chain.explore(700, lambda k: [(k + 1, 0.4), (k - 1, 0.6)], until={0, 1500})
    for copy in (chain, pickle.loads(pickle.dumps(chain))):
        assert copy.states == plain.states
        assert copy.labels["rich"] == {700}
        assert copy.probability("even") == 1
        assert copy.starting_at(3).steps().mean() == plain.starting_at(3).steps().mean()
        assert str(copy).count("1,501") == str(plain).count("1,501") > 0
