"""Each textbook argument is the one shown for a game of its kind, and is not shown for a game that only looks so."""

import random
import re
from functools import cache
from unittest import mock

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from analytic import prove
from analytic._proof_text import sheet
from analytic._proof_text.samples import Sample, confirm
from analytic._proof_text.unevaluated import minus, over, plus, squared, times, written
from chains import Rules, exactly
from chains._display.story import count_called, steps_called
from chains._expressions.evaluate import value_at
from chains._expressions.parser import parse_expression

TICK, CHANCE = {"t": "t + 1"}, "0 < p < 1"


def move(to, probability, **more):
    return {"to": to, "probability": probability, **more}


def game(letters, assume, start, until, *moves, **words):
    kinds = {letter: "real" if letter in "pq" else "integer" for letter in letters}
    return Rules(parameters=kinds, assume=assume, start=start, until=until, moves=list(moves), **words)


def timed(letters, assume, start, *moves):
    ticking = [{**each, "to": {**TICK, **each["to"]}} for each in moves]
    return game(f"n{letters}", f"n >= 1 and {assume}", {"t": 0, **start}, "t == n", *ticking)


def colour_changes(a, b):
    """Changes of colour

    A row of cards is shuffled. What is the expected number of changes of colour?
    """
    row = ["red"] * a + ["black"] * b
    random.shuffle(row)
    return sum(row[i] != row[i + 1] for i in range(a + b - 1))


def matches(n):
    hats = list(range(n))
    random.shuffle(hats)
    return sum(hats[guest] == guest for guest in range(n))


PATTERN = move({"k": "k + 1"}, "1/2"), move({"k": 0}, "1/2")
VOTES = move({"x": "x + 1"}, "(a - x)/(a + b - x - y)"), move({"y": "y + 1"}, "(b - y)/(a + b - x - y)")
TOSSES = move({"x": "x + 1"}, "1/2"), move({"y": "y + 1"}, "1/2")
BOXES = move({"x": "x - 1"}, "x/5"), move({}, "1 - x/5")
LADDER = move({"k": "min(k + 1, n)"}, "1/3", costs={"coins": "k"}), move({"k": 0}, "2/3")
RENEWAL = move({"k": "k + 1"}, "1/3", when="k < n - 1"), move({"k": 0}, "otherwise", costs={"bulbs": 1})
REPAINTING = (
    move({}, 1, when="t == 0", costs={"changes": 1}),
    *(
        move({"c": "j"}, "1/m", when="t > 0", for_each={"j": span}, costs={"changes": 1})
        for span in ("0 .. c - 1", "c + 1 .. m - 1")
    ),
    move({}, "1/m", when="t > 0"),
)
URN = move({"r": "r - 1"}, "r/(r + g)"), move({"g": "g - 1"}, "g/(r + g)")
ARC = (
    move({"x": "x + 1", "k": "max(k, x + 1)"}, "1/2"),
    move({"x": "x - 1"}, "1/2", when="x > 1"),
    move({"k": "k + 1"}, "1/2", when="x == 1"),
)
WHEEL = (
    move({}, "1/n", for_each={"j": "1 .. n - 1"}, costs={"coins": "j"}),
    move({"x": 1}, "1/n", costs={"coins": "n"}),
)
GLOVES = move(TICK, "2*(n - t)/(2*n - t)"), move({"x": 1}, "t/(2*n - t)")
WEATHER = (
    move({"sky": "wet"}, "p", when="sky == dry"),
    move({"sky": "dry"}, "1/2", when="sky == wet"),
    move({}, "otherwise"),
)
COINS = (
    move({"coin": "trick"}, "1/4", when="coin == none"),
    move({"coin": "fair"}, "3/4", when="coin == none"),
    move({"k": "k + 1"}, 1, when="coin == trick"),
    move({"k": "k + 1"}, "1/2", when="coin == fair"),
    move({"tail": 1}, "1/2", when="coin == fair"),
)
QUICK = {
    "two states": (
        lambda: timed("p", CHANCE, {"w": 0}, move({"w": "1 - w"}, "p"), move({}, "1 - p")).probability("w == 0"),
        ["u(t + 1) = (1 - p) * u(t) + p * (1 - u(t))", "fixed point of this recurrence is 1/2"],
    ),
    "a settled law": (
        lambda: (
            timed("", "n >= 1", {"h": 0}, move({"h": 1}, "1/3", costs={"pairs": "h"}), move({"h": 0}, "2/3"))
            .total("pairs")
            .mean()
        ),
        ["0 if t == 0, and 1/9 if t >= 1"],
    ),
    "routes": (
        lambda: (
            game("n", "n >= 2", {"a": 0, "b": 0}, "a + b == 2", move({"a": 1}, "1/3"), move({"b": 1}, "2/3"))
            .steps()
            .pmf("n")
        ),
        ["It stays put n - 2 times while (a, b) is (1, 0)"],
    ),
    "trials": (
        lambda: (
            game(
                "n",
                "n >= 2",
                {"over": 0},
                "over == 1",
                move({"over": 1}, "1/n"),
                move({}, "1 - 1/n", costs={"fees": 3}),
            )
            .total("fees")
            .mean()
        ),
        ["Each step has one of these outcomes", "by Wald's identity"],
    ),
    "the same odds": (
        lambda: game(
            "n", "n >= 3", {"f": "n"}, "f <= 1", move({"f": "j"}, "1/f", for_each={"j": "0 .. f - 1"})
        ).probability("f == 0"),
        ["(1/f)/(1/f + 1/f) = 1/2"],
    ),
    "Bayes": (
        lambda: (
            game("n", "n >= 1", {"coin": "none", "k": 0, "tail": 0}, "k == n or tail == 1", *COINS)
            .given("tail == 0")
            .probability("coin == trick")
        ),
        ["Bayes' rule", "(1/4)/(1/4 + 3/4 * (1/2)^n)"],
    ),
    "balance": (
        lambda: game("p", CHANCE, {"sky": "dry"}, None, *WEATHER).long_run("sky == wet"),
        ["long-run proportion of the time with sky == wet", "1/2 * π(wet) = p * π(dry)", "dry 1 - p if sky == dry"],
    ),
    "a reset": (
        lambda: game("n", "n >= 1", {"k": 0}, None, *LADDER).long_run("k"),
        ["P(k >= j) = (1/3)^j"],
    ),
    "a renewal rate": (
        lambda: game("n", "n >= 1", {"k": 0}, None, *RENEWAL).total("bulbs").rate(),
        ["average number of bulbs per step", "So we want the share of the time at 0", "w(k) = (1/3)^k"],
    ),
    "equal means": (
        lambda: timed("m", "m >= 1", {"c": 0}, *REPAINTING).total("changes").mean(),
        ["the first step adds 1,", "c * 1/m + (m - c - 1) * 1/m"],
    ),
    "one equation": (
        lambda: game("n", "n >= 2", {"x": 0}, "x == 1", *WHEEL).total("coins").variance(),
        ["one linear equation, which we solve", "1/n * h(0) = sum(1/n * j, j, 1, n - 1) + 1/n * n = (n + 1)/2"],
    ),
    "a drift": (
        lambda: game(
            "n", "n >= 1", {"x": "n"}, "x == 0", move({"x": "x + 1"}, "1/3"), move({"x": "x - 1"}, "2/3")
        ).steps(),
        ["Wald's identity", "1/3 * E(T) = n"],
    ),
    "a martingale": (
        lambda: game("ab", "a >= 1 and b >= 1", {"r": "a", "g": "b"}, "g == 0", *URN).final("r").mean(),
        ["r/(g + 1) does not change on average", "Let h(r, g) be the expected final value of r"],
    ),
    "a shrinking die": (
        lambda: game("n", "n >= 2", {"f": "n"}, "f == 1", move({"f": "j"}, "1/f", for_each={"j": "1 .. f"})).steps(),
        ["h(f) = h(f - 1) + 1/(f - 1), and starting from h(2) = 2"],
    ),
    "a telescoping sum": (
        lambda: game(
            "n", "n >= 2", {"k": "n"}, "k == 1", move({"k": "k - 1"}, "k*(k - 1)/n^2"), move({}, "otherwise")
        ).steps(),
        ["geometric waits", "the term is n^2/(k - 1) - n^2/k"],
    ),
}
THOROUGH = {
    "reflection": (
        lambda: game("ab", "a > b >= 1", {"x": 0, "y": 0}, "x + y == a + b or 0 < y == x", *VOTES).probability("x > y"),
        ["reflection principle", "all the paths from (0, 1) to (a, b)"],
    ),
    "Polya's urn": (
        lambda: game(
            "nk",
            "0 <= k <= n and n >= 1",
            {"x": 0, "y": 0},
            "x + y == n",
            move({"x": "x + 1"}, "(x + 1)/(x + y + 2)"),
            move({"y": "y + 1"}, "(y + 1)/(x + y + 2)"),
        ).probability("x == k"),
        ["their order only rearranges the numerators", "there are binomial(n, k) such paths"],
    ),
    "a series": (
        lambda: game("n", "n >= 1", {"x": 0, "y": 0}, "x == n or y == n", *TOSSES).steps(),
        ["T(k + 1) - T(k) = (n - k) * P(k)"],
    ),
    "Fibonacci": (
        lambda: game("n", "n >= 2", {"k": 0}, "k == 2", *PATTERN).steps().pmf("n"),
        ["B(r + 2) = B(r + 1) + B(r)"],
    ),
    "roots": (
        lambda: timed(
            "", "n >= 1", {"x": 0}, *(move({"x": f"(x + {way}) % 4"}, "1/3") for way in (0, 1, 3))
        ).probability("x == 0"),
        ["has the roots 1, 1/3 and -1/3"],
    ),
    "a variance": (
        lambda: timed("", "n >= 1", {"x": 5}, *BOXES).final("x").variance(),
        ["The same method works for x*(x - 1)", "M(t + 1) = 3/5 * M(t)"],
    ),
    "a running mean": (
        lambda: (
            game(
                "nm",
                "1 <= m <= 2*n",
                {"t": 0, "x": 0},
                "t == m",
                move({**TICK, "x": "x - 1"}, "x/(2*n - t)", costs={"pairs": 1}),
                move({**TICK, "x": "x + 1"}, "1 - x/(2*n - t)"),
            )
            .total("pairs")
            .mean()
        ),
        ["M(t) = t*(2*n - t)/(2*n - 1)"],
    ),
    "Poisson's equation": (
        lambda: game("n", "n >= 1", {"k": 0}, None, *LADDER).total("coins").rate(),
        ["Poisson's equation"],
    ),
    "edges": (
        lambda: game("n", "n >= 3", {"k": 1, "x": 1}, "k == n", *ARC).steps(),
        ["0 at (n, n) and 0 at (n, 1)", "The moves to (k, x + 1) and (k, x - 1) change", "x*(k - x + 1)"],
    ),
    "a product": (
        lambda: game("nm", "1 <= m <= n", {"t": 0, "x": 0}, "x == 1 or t == m", *GLOVES).probability("x == 0"),
        ["2^m*n!*(2*n - m)!/((2*n)!*(n - m)!)"],
    ),
    "missing kinds": (
        lambda: timed("m", "m >= 1", {"k": 0}, move({"k": "k + 1"}, "1 - k/m"), move({}, "k/m")).probability("k == m"),
        ["inclusion and exclusion", "given kinds are all missing"],
    ),
    "lifetimes": (
        lambda: game(
            "n", "n >= 1", {"k": "n"}, "k == 0", move({"k": "j"}, "C(k, j)/2^k", for_each={"j": "0 .. k"})
        ).steps(),
        ["P(T > t) = 1 - (1 - (1/2)^t)^n"],
    ),
    "neighbours": (
        lambda: lambda a, b: exactly(colour_changes, a, b).mean(),
        ["Changes of colour A row", "a + b - 1 pairs of neighbours"],
    ),
}
CASES = QUICK | THOROUGH


def page_of(question):
    def evaluated(*arguments):
        assert confirm(*arguments), "an equation had no value at any sample point"

    proof = prove(question, seconds=300)
    with mock.patch.object(sheet, "confirm", evaluated):
        return " ".join(proof._document().text().split())


@cache
def page(name):
    return page_of(CASES[name][0]())


@pytest.mark.parametrize("name", [*QUICK, *(pytest.param(name, marks=pytest.mark.thorough) for name in THOROUGH)])
def test_a_page_gives_the_argument_of_its_kind_and_speaks_of_the_game_as_posed(name):
    assert [phrase for phrase in CASES[name][1] if phrase not in page(name)] == []
    assert not re.search("Appendix|spare|moved|excess|“value”|recast", page(name))


def test_paths_are_not_counted_if_their_order_matters():
    moves = move({"x": "x + 1"}, "1/(y + 2)"), move({"y": "y + 1"}, "1 - 1/(y + 2)")
    text = page_of(game("n", "n >= 1", {"x": 0, "y": 0}, "x == 1 or y == n", *moves).probability("x == 1"))
    assert "n/(n + 1)" in text and "equally likely" not in text


FAIR = move({"x": "x - 1"}, "1/2", when="0 < x < 2*n"), move({"x": "x + 1"}, "1/2", when="0 < x < 2*n")
TRIAL = move({"d": 1}, "p"), move({}, "1 - p", costs={"fines": 1})
LAZY = move({"x": "x + 1"}, "(m - x)/(2*m)"), move({"x": "x - 1"}, "x/(2*m)", when="x > 0"), move({}, "1/2")
DUEL = move({"d": 1}, "p"), move({"turn": "1 - turn"}, "1 - p")
LOOK_ALIKES = {
    "an end that no condition states": (
        lambda: game("n", "n >= 1", {"x": "n"}, None, *FAIR).steps(),
        "ends when x == 0 or x == 2*n",
        "no move leads on",
    ),
    "a last move that changes the answer": (
        lambda: (
            game(
                "p",
                CHANCE,
                {"x": 0, "d": 0},
                "d == 1",
                move({"x": "1 - x"}, "p"),
                move({"x": "x + 10", "d": 1}, "1 - p"),
            )
            .final("x")
            .mean()
        ),
        "(x + 10, 1)",
        "h(end)",
    ),
    "a product of numbers in the title": (
        lambda: game("p", CHANCE, {"x": 0}, "x > 0", move({"x": 1}, "p"), move({"x": 2}, "1 - p")).probability(
            "2*3^x == 6"
        ),
        "2·3^x = 6",
        "23^x",
    ),
    "a start that may be an end": (
        lambda: game(
            "np", f"n >= 0 and {CHANCE}", {"x": 0}, "x >= n", move({"x": "n"}, "p"), move({"x": "n + 1"}, "1 - p")
        ).probability("x >= n"),
        "Theorem",
        "only if it goes",
    ),
    "a cycle of states that are alike": (
        lambda: game("mp", f"m >= 1 and {CHANCE}", {"turn": 0, "d": 0}, "d == 1", *DUEL).steps().pmf("m"),
        "p*(1 - p)^(m - 1)",
        "never comes back",
    ),
    "a total that does not start at 0": (
        lambda: (
            game(
                "p",
                CHANCE,
                {"d": 0},
                "d == 1",
                move({"d": 1}, "p"),
                move({}, "1 - p", costs={"total": 1}),
                opening_costs={"total": 3},
            )
            .total("total")
            .mean()
        ),
        "is that amount plus the sum of what the moves add",
        "total, is the sum",
    ),
    "moves that the table puts in another order": (
        lambda: timed("m", "m >= 2", {"x": 0}, *LAZY).final("2*x + 1").mean(),
        "The moves to (t + 1, x + 1), (t + 1, x - 1) and (t + 1, x) change",
        "in their order",
    ),
    "the rate of a game that ends": (
        lambda: game("p", CHANCE, {"d": 0}, "d == 1", *TRIAL).total("fines").rate(),
        "The game ends, and then adds nothing more",
        "total value",
    ),
    "a total that is not the length": (
        lambda: game("mp", f"m >= 0 and {CHANCE}", {"d": 0}, "d == 1", *TRIAL).total("fines").pmf("m"),
        "The last move adds 0",
        "Appendix",
    ),
}


@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_a_page_says_nothing_that_holds_only_for_a_game_that_looks_like_its_own(name):
    make, true, false = LOOK_ALIKES[name]
    text = page_of(make())
    assert true in text and false not in text


@pytest.mark.parametrize("until, is_left_out", [("t == 4 or x == 2", True), ("t == 4 or x + t == 2", False)])
def test_a_picture_leaves_out_a_counter_only_if_it_just_stops_the_game(until, is_left_out):
    moves = move({**TICK, "x": "x + 1"}, "p"), move(TICK, "1 - p")
    latex = prove(game("p", CHANCE, {"t": 0, "x": 0}, until, *moves).steps()).latex()
    assert ("The moves of" in latex) == is_left_out


@pytest.mark.thorough
def test_a_knotty_condition_is_given_as_the_bounds_that_it_comes_to():
    text = page_of(lambda n: exactly(matches, n).variance())
    assert re.search(r"If \w > 0 and \w \+ \w > 2,", text) and not re.search(r"\(\w == \d or", text)


def test_a_next_state_of_0_is_spelt_out():
    moves = move({"k": "3 if k == 2 else 1"}, "p"), move({"k": "2 if k == 1 else 0"}, "1 - p")
    assert r"\left[" not in prove(game("p", CHANCE, {"k": 0}, "k == 3", *moves).steps()).latex()


def test_a_theorem_has_the_words_of_the_story():
    story = "A coin is tossed. Each step is one toss. Let `k` be the number of heads so far."
    rules = game("n", "n >= 1", {"k": 0}, "k == n", move({"k": "k + 1"}, "1/2"), move({}, "1/2"), description=story)
    assert "Then the expected number of tosses is 2*n" in page_of(rules.steps())


@pytest.mark.parametrize(
    "story, steps",
    [
        ("Each step is one throw of a die.", "throws"),
        ("One step is one try, at random.", "tries"),
        ("Each step is one child.", "children"),
        ("Each step is one card drawn.", "steps"),
        ("Each step is one or two metres.", "steps"),
        ("Each step is one of these.", "steps"),
    ],
)
def test_a_step_is_named_only_where_the_story_leaves_no_doubt(story, steps):
    assert steps_called(story) == steps


def test_a_count_is_not_named_by_half_of_its_definition():
    assert count_called("Let `x` be the number of empty boxes.", "x") == "the number of empty boxes"
    assert not count_called("Let x be the number of wins, less the number of losses.", "x")


a, b = sympy.symbols("a b")
PIECES = st.recursive(
    st.sampled_from([a, -b, a + b, a - 2, a / b, -a * b, sympy.Rational(-2, 3), sympy.Integer(3)]),
    lambda parts: st.one_of(
        st.lists(parts, min_size=1, max_size=3).map(plus),
        st.lists(parts, min_size=1, max_size=3).map(lambda factors: times(*factors)),
        parts.map(minus),
        parts.map(squared),
        parts.map(lambda top: over(top, plus([a + b]))),
    ),
    max_leaves=6,
)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(PIECES)
def test_what_is_printed_has_the_value_that_was_checked(piece):
    point = {"a": 5, "b": 7}
    assert value_at(parse_expression(written(piece).text, ["a", "b"]), point) == Sample(point, {}).of(piece)
