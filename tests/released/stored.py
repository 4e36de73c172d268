"""The games whose files are kept in `files`, and everything that such a file must still hold."""

from fractions import Fraction

import sympy

from chains import Chain, Game, Rules

p = sympy.Symbol("p")


def _door(state):
    yield "way out", Fraction(1, 3), {"pence": Fraction(-5, 2), "tries": 1}
    yield "café", Fraction(1, 6), {"pence": Fraction(-5, 2), "tries": 1}
    yield "=door", Fraction(1, 2), {"pence": Fraction(-5, 2), "tries": 1}


def _odd_states(state):
    yield frozenset({1, (2, "a")}), Fraction(1, 4), {"fee": 2}
    yield frozenset({1, (2, "a")}), Fraction(1, 4), {"fee": 3}
    yield Fraction(1, 3), Fraction(1, 4)
    yield None, Fraction(1, 4)


def puzzle():
    return Rules(
        title="Two counters",
        description="A die moves one counter,\nand a coin the other.",
        source="made up",
        parameters={"n": "integer", "p": "real"},
        assume="n >= 2 and 0 < p < 1",
        start={"x": 0, "y": "n - 1"},
        invariant="x >= 0 and y >= 0",
        until="x >= n or y == 0",
        moves=[
            {
                "for_each": {"face": "1 .. 3"},
                "to": {"x": "min(x + face, n)"},
                "probability": "p/3",
                "costs": {"pips": "face % 2"},
            },
            {
                "when": "x != 1",
                "to": {"y": "y - 1"},
                "probability": "1 - p",
                "costs": {"pips": "C(n, 2) if x > 0 else H(n)"},
            },
            {"when": "not x != 1", "probability": "1 - p", "costs": {"waits": "sum(floor(j/2), j, 1, n)"}},
        ],
        opening_costs={"pips": "2^n"},
        events={"home": "x == n"},
        claims=[{"value": "2.50", "at": {"n": 3, "p": "1/2"}, "cost": "pips", "trials": 100, "note": "a guess"}],
    )


def puzzle_of_format_2():
    return Rules(
        title="Serve and return",
        parameters={"n": "integer", "p": "real"},
        assume="n >= 1 and 0 < p < 1",
        start={"ball": "Team A", "points": 0},
        until="points >= n",
        weights=True,
        moves=[
            {"when": "ball == 'Team A'", "to": {"points": "points + 1"}, "probability": "3p", "costs": {"aces": 1}},
            {"to": {"ball": "B if ball == 'Team A' else 'Team A'"}, "probability": "1 + points % 2"},
            {"for_each": {"j": "1 .. points"}, "to": {"points": "j - 1"}, "probability": "j"},
        ],
        events={"serving": "ball == 'Team A'"},
    )


def game_with_choices():
    actions = {
        ("a", 1): {"bet": [("end", "1/3", {"c": 5}), (0, "2/3", {"c": -1})], (2, "x y"): [("pit", 1)]},
        0: {-1: [("end", 1, {"c": "1/2"})], "again": [(("a", 1), 1, {"c": 2})]},
        "pit": {"stay": [("pit", 1)]},
    }
    return Game.explore(("a", 1), lambda state: actions.get(state, {}))


def games():
    """Each with the suffixes in which it is stored."""
    every = (".csv", ".tsv", ".json", ".drn")
    ruin = Chain.explore(2, lambda k: [(k + 1, p), (k - 1, 1 - p)], until={0, 4})
    pairs = Rules(
        start={"a": 0, "b": 0},
        until="a == 2 or b == 2",
        moves=[{"to": {"a": "a + 1"}, "probability": "2/5"}, {"to": {"b": "b + 1"}, "probability": "3/5"}],
        events={"first": "a == 2"},
    )()
    mixed = Chain.explore({0: 0.25, 1: 0.75}, lambda k: [(k + 1, 0.5), (9, 0.5)] if k < 3 else [(k, 1)], until=3)
    return {
        "door": (Chain.explore("=door", _door, until={"way out", "café"}), every),
        "ruin": (ruin, every),
        "pairs": (pairs, every),
        "mixed": (mixed, (".csv", ".tsv", ".json")),
        "odd": (Chain.explore(10**30, _odd_states, until=lambda s: s != 10**30, opening_costs={"fee": 7}), (".json",)),
        "horizon": (ruin.subs(p="1/3").stopped_after(2), (".json", ".drn")),
        "return": (Chain.from_matrix([[0.9, 0.1], [0.5, 0.5]], start=1).until_return(), (".json", ".drn")),
    }


def whole(chain):
    return {
        "moves": {state: chain.moves(state) for state in chain.states if state not in chain.absorbing},
        "states": chain.states,
        "endings": chain.absorbing,
        "start": dict(chain.start),
        "means": {cost: chain.total(cost).mean() for cost in chain.costs},
    }
