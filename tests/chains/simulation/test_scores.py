"""Games of which only the difference of two scores is kept, and counters that are tested only at the end."""

import ast
import random
from fractions import Fraction
from math import comb

import pytest
import sympy

from chains import exactly
from chains._python.source import as_written
from chains._simulation import final_tests
from chains._simulation.code.scores import with_small_scores
from chains._simulation.routes import by_final_test

RULES = [
    "max({a}, {b}) < 3 or abs({a} - {b}) < 2",
    "not ({a} >= goal and {a} >= {b} + 2 or {b} >= goal and {b} - {a} > 1)",
    "abs({a} - {b}) < 3",
    "{a} != {b} + 2 and {b} != {a} + 3 and {a} != 1 + goal",
    "abs({a} - {b}) < 2 or min({a}, {b}) < goal - 1",
]
TURNS = [
    ("{a} += 1", "{b} += 1"),
    ("{a} = {a} + 2", "{b} += random.random() < 0.75"),
    ("{a} += 1 if ({a} + {b}) // 2 % 2 else 2", "{b} += 1"),
    ("{a} += 1", "{b} += 1 if ({a} + {b}) % 3 else 2"),
]
SPOILERS = ["{a} += {b} % 2", "{a} -= 1", "goal += {a} > 5", "{b} = min({b}, 7)", "turns += {a}", "{a} += {a} == turns"]


def rally(rule, turn, is_list, spoiler="pass"):
    a, b = ("score[0]", "score[1]") if is_list else "ab"
    return f"""
        def play(goal=3):
            {"score = [0, 1]" if is_list else "a, b = 0, 1"}
            turns = 0
            while ({rule}) and turns < 60:
                turns += 1
                if random.random() < 0.5:
                    {turn[0]}
                else:
                    {turn[1]}
                {spoiler}
            return {{a}} > {{b}}, turns
    """.format(a=a, b=b)


@pytest.mark.parametrize("is_list", [False, True])
@pytest.mark.parametrize("rule", RULES)
def test_the_same_draws_give_the_same_result(define, rule, is_list):
    for turn, spoiler in [*((turn, "pass") for turn in TURNS), *((TURNS[0], spoiler) for spoiler in SPOILERS)]:
        play = define(rally(rule, turn, is_list, spoiler))
        node, done = with_small_scores(as_written(play), play)
        is_harmless = "goal" not in rule if spoiler.startswith("goal") else (spoiler, rule) == ("{a} -= 1", RULES[2])
        assert bool(done) == (spoiler == "pass" or is_harmless), spoiler
        space = {}
        exec(compile(ast.Module([node], []), "", "exec"), play.__globals__, space)
        for seed in range(30):
            play.__globals__["random"] = random.Random(seed)
            expected, play.__globals__["random"] = play(), random.Random(seed)
            assert space["play"]() == expected


def test_deuce_is_finite_even_with_a_symbol():
    def game(p):
        mine = yours = 0
        while max(mine, yours) < 4 or abs(mine - yours) < 2:
            if random.random() < p:
                mine += 1
            else:
                yours += 1
        return mine > yours

    p = sympy.Symbol("p")
    q, result = 1 - p, exactly(game, p)
    assert sympy.cancel(result.mean() - p**4 * (1 + 4 * q + 10 * q**2) - 20 * p**5 * q**3 / (1 - 2 * p * q)) == 0
    assert "only the difference" in str(result)


def test_helpers_may_add_to_the_scores(define, enumerated):
    source = """
        def play():
            points = [0, 0]
            def game():
                for _ in range(2):
                    side = random.randrange(2)
                    points[side] += 1 if random.randrange(2) else 2
                return side
            wins = [0, 0]
            while max(wins) < 2:
                side = game()
                wins[side] += 1
            return points[side] - points[1 - side]
    """
    law, result = enumerated(source), exactly(define(source))
    assert {lead: result.pmf(lead) for lead in law} == law


def test_a_wait_that_is_tested_at_the_end():
    def soon(n, limit):
        seen, packets = set(), 0
        while len(seen) < n:
            seen.add(random.randrange(n))
            packets += 1
        return "soon" if packets <= limit else "late"

    result = exactly(soon, 6, 20)
    assert result.pmf("soon") == sum((-1) ** k * comb(6, k) * Fraction(6 - k, 6) ** 20 for k in range(7))
    assert "the law of packets" in str(result)


@pytest.mark.parametrize(
    "result", ["up > down", "abs(up - down)", "1 < up <= 5 / 2", "spot > 0 and up + down == 4", "(up % 2 == 1, spot)"]
)
def test_a_final_test_gives_the_law_that_cpython_does(define, enumerated, monkeypatch, result):
    source = f"""
        def play():
            spot = up = down = 0
            for _ in range(5):
                step = random.choice([-1, 0, 1])
                up += step > 0
                down += 2 * (spot < 0)
                spot = max(min(spot + step, 1), -1)
            return {result}
    """
    monkeypatch.setattr(final_tests, "FEW_MOVES", 0)
    model, _ = by_final_test(define(source), (), {})
    assert {label: Fraction(int(p.p), int(p.q)) for label, p in model.endings().items()} == enumerated(source)
