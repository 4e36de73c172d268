"""Moves that are traced once, and then copied for other states, must be those that CPython makes."""

import os
import random
import re
import textwrap

import pytest

from chains import ChainError, exactly, limits
from chains._simulation import routes
from chains._simulation.running import graph, traces

EXAMPLES = 10 * int(os.environ.get("CHAINS_EXAMPLES", "6"))
PREAMBLE = """
from fractions import Fraction
JUMPS, ROW = {1: 4, 3: 0, -2: 2}, [3, 1, 4]
def roll(k): return k + random.randint(0, 1) if k < 3 else random.choice([-1, k])
def bigger(x, y): return x if x > y else y
def tail(k): return k if k > 2 or random.getrandbits(1) else 1 + tail(k + 1)
"""
PARTS = {
    "v": "a ¦ b ¦ c",
    "d": "random.randint(0, 1) ¦ random.choice([-1, 2]) ¦ (random.random() < 0.25) ¦ random.choice([a, 1]) ¦ "
    "random.randint(b, b + 1) ¦ roll(a) ¦ tail(1) ¦ len(random.choice(['', 'x']))",
    "e": "a ¦ b ¦ c ¦ a ¦ b ¦ n ¦ 1 ¦ 2 ¦ -1 ¦ (@e + @e) ¦ (@e - @e) ¦ (2 * @e) ¦ (@e % 3) ¦ (@e * @e) ¦ (@e // 2) ¦ "
    "(-@e) ¦ abs(@e) ¦ max(@e, @e) ¦ min(@e, 2) ¦ (@e if @t else @e) ¦ (@e + @t) ¦ (@e or @e) ¦ ROW[@e % 3] ¦ "
    "JUMPS.get(@e, b) ¦ bigger(@e, @e) ¦ sum([a, @e]) ¦ [a, b].count(1) ¦ len(str(@e)) ¦ (@e & 1) ¦ len({a, b}) ¦ "
    "int(Fraction(@e, 2)) ¦ divmod(@e, 2)[0] ¦ (7 // (a * a + 1)) ¦ sorted([a, b])[0] ¦ sum(k for k in (a, c))",
    "t": "(a < b) ¦ (@e < @e) ¦ (@e == @e) ¦ (@e >= 1) ¦ (2 < @e) ¦ (not @e) ¦ (0 < @e <= 2) ¦ (@e in (1, 2)) ¦ "
    "(@e in JUMPS) ¦ (@e in range(3)) ¦ (@e < 1.5) ¦ ((a, b) < (1, c)) ¦ (type(a) is int) ¦ (a is True) ¦ mine",
    "s": "@v += @e ¦ @v += 1 ¦ @v -= @e ¦ @v = @e ¦ @v %= 3 ¦ a, b = b, a + 1 ¦ if @t: return @e ¦ if @t: @v = 0 ¦ "
    "if @t: @v += 2 ¦ mine = not mine ¦ mine = @t ¦ while a > 2: a -= 2 ¦ print(f'{a}', @e) ¦ "
    "try: c = 6 // @e ; except ZeroDivisionError: c = 7 ¦ match a: ;   case 0 | 1: b += 1 ;   case _: c -= 1",
}


def program(seed):
    rng = random.Random(seed)

    def part(letter, depth=0):
        options = PARTS[letter].replace(" ; ", "\n").split(" ¦ ")
        text = rng.choice(options[:9] if letter == "e" and (depth > 2 or rng.random() < 0.4) else options)
        return re.sub("@(.)", lambda match: part(match[1], depth + 1), text)

    steps = [f"{part('v')} += {part('d')}", *(part("s") for _ in range(rng.randint(1, 3))), "n -= 1"]
    loop, result = textwrap.indent("\n".join(steps), "  "), rng.choice(["a", "c", "a + c", "a < b", "b, mine"])
    return f"def play():\n a, b, c, n, mine = 0, 1, 0, 5, True\n while n > 0:\n{loop}\n return {result}\n"


@pytest.fixture
def copies(monkeypatch):
    """Leave every game to the machine, trace each state that is played, and list the moves that are copied."""

    def unsolved(*args, **kwargs):
        raise routes.Unsolved

    found, copied = [], graph.Graph._copied
    monkeypatch.setattr(routes, "by_experiments", unsolved)
    monkeypatch.setattr(traces.Shape, "is_due", lambda self: True)
    monkeypatch.setattr(graph.Graph, "_copied", lambda self, *moves: found.append(moves) or copied(self, *moves))
    return found


def test_a_traced_program_has_the_law_that_cpython_gives(define, enumerated, copies):
    traced = 0
    for seed in range(EXAMPLES):
        copies.clear()
        if law := enumerated(PREAMBLE + (source := program(seed)), most_games=300):
            result = exactly(define(PREAMBLE + source))
            assert {value: result.pmf(value) for value in law} == law, source
            traced += bool(copies)
    assert traced > EXAMPLES // 5


def test_an_error_in_one_late_state_is_not_hidden_by_a_trace(define, copies):
    source = "def play():\n x = y = 0\n while x < 50:\n  x += random.randint(1, 2)\n  y = {}\n return y"
    with pytest.raises(ChainError, match="ZeroDivisionError"):
        exactly(define(source.format("9 // (x - 40)")))
    with pytest.raises(ChainError, match="IndexError"):
        exactly(define(source.format("[0, 1][x // 24]")))
    with pytest.raises(ChainError, match="ZeroDivisionError"):
        exactly(define(source.format("print(9 // (x - 40))")))


RARELY_NO_ROLLS = """
def play():
    n, cost, rolls, goes_on = 0, 0, [], random.random() > 1e-6
    while goes_on:
        n, goes_on = n + 1, random.random() < 0.5
        cost += 0.5
        rolls.append(random.randint(1, 6))
    {}
    return n
"""


@pytest.mark.parametrize(
    ("line", "error"),
    [
        *((f"print({shown})", "ZeroDivision") for shown in ("7 % n", "f'{cost / float(n):.2f}'", "n ** -1")),
        ("print(1 / (2 * n**2))", "ZeroDivision"),
        ("print('%.1f' % round(sum(rolls) / len(rolls), 1))", "ZeroDivision"),
        ("print(rolls[n - 1])", "Index"),
        ("n or print('rolls: ' + n)", "Type"),
        ("n or print(f'{n / 2:d}')", "Value"),
    ],
)
def test_a_rare_error_in_what_is_printed_is_refused(define, line, error):
    with pytest.raises(ChainError, match=f"line 8: some games raise {error}Error"):
        exactly(define(RARELY_NO_ROLLS.format(line)))


def test_printing_keeps_a_counter_out_of_the_state(define):
    line = "if n: print(cost / n / (n * n**2), int('11', 2) ** n, '*' * n, f'{n:3d} {cost:.2}', "
    line += "'%d %s' % (n, rolls), rolls[0], rolls[-1])"
    assert exactly(define(RARELY_NO_ROLLS.format(line))).mean() * 10**6 == 2 * 999_999


def test_a_counter_that_meets_a_traced_int_stays_out_of_the_state(define, copies):
    source = """
    def play(bet=2):
        spot, lost = 3, 0
        while 0 < spot < 6:
            spot += random.choice([-1, 1])
            lost = lost - bet
        return lost
    """
    assert exactly(define(source)).mean() == -18


def test_a_game_that_just_fits_the_limit_is_not_refused_by_an_estimate(define):
    source = """
    def play():
        cells, turns = [1], 0
        while cells[0]:
            cells[0] = (cells[0] * 7 + random.randint(0, 1)) % 8009
            turns += 1
        return turns
    """
    with limits(states=8020):
        assert len(exactly(define(source)).chain.states) > 8000


@pytest.mark.parametrize(
    "shown",
    ["6 // x", "f'{6 / (2 * x)}'", "[1, 2][x]", "'ab'[x]", "x ** -1", "1 << x - 1", "f'{x - 1:c}'", "int('1x'[x > 0])"],
)
def test_an_error_in_what_is_printed_reaches_its_handler(define, enumerated, shown):
    source = f"""
    def show(x): print(x ** -1, 'abcd'[x], int('1x'[x == 2]), x * 2 + 1)
    def play():
        x, errors = 4, ''
        for _ in range(4):
            x -= random.randint(0, 1)
            try: print({shown})
            except (ArithmeticError, LookupError, ValueError): errors += 'a'
            try: show(x)
            except (ArithmeticError, LookupError, ValueError): errors += 'b'
        return errors
    """
    law, result = enumerated(source), exactly(define(source))
    assert {value: result.pmf(value) for value in law} == law
