"""A collection is read in an order of our own only if nothing in the game could notice."""

import itertools
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chains import Chain
from chains._api.exactly import Result
from chains._simulation import simulation

STORES = [
    # How it starts, what a draw x does to it, and what is looped over
    ("[0] * 3", "s[x] += 1", "s"),
    ("[]", "s.append(x)", "s"),
    ("collections.Counter()", "s[x] += 1", "s.values()"),
    ("collections.defaultdict(int)", "s[x] += 1", "[s[v] for v in range(3)]"),
    ("[0, 1, 2] * 3", "s.remove(x)", "s"),
]
COPIES = ["a = {}", "a = list({})", "a = [v for v in {}]", "a = []\nfor v in {}: a.append(v)"]
LOOPS = [
    "return any({} for c in a)",
    "return all({} for _ in range(2) for c in a)",
    "return sum({} for c in a)",
    "b = [{} for c in a]\nreturn str(max(set(b)))",
    "return str(min({{{} for c in a}}))",
    "for c in a:\n if {}: return 1\nreturn 0",
    "for c in a:\n y = {}\n if y: return 1",
    "for c in a:\n if {}: break\nelse: return 2",
    "return max([0], key=lambda k: any({} for c in a))",
]
TURNS = [
    "c == 1",
    "6 // (2 - c) == 6",
    "c in left",
    "table[c] + c * len(table)",
    "noted(c)",
    "coin.side and c == x and s is not None",
    "c > 1 or 1",
]
GAME = """
class Coin:
    @property
    def side(self):
        return random.randrange(2)
def play():
    s, log, left, table, coin = {start}, [], iter(range(3)), collections.defaultdict(int), Coin()
    for _ in range(3):
        x = random.randrange(3)
        {change}
    def noted(c):
        if c == 2: log.append(1)
        return c == 1
    try:
        return read(s, x, left, table, coin, noted), len(log), len(table)
    except ZeroDivisionError:
        return 7
def read(s, x, left, table, coin, noted):
{read}
"""


def game(store, copy, loop, turn):
    read = textwrap.indent(f"{copy.format(store[2])}\n{loop.format(turn)}", " ")
    return GAME.format(start=store[0], change=store[1], read=read)


@pytest.fixture(scope="module")
def check(define, enumerated):
    """Compare the whole law with CPython's. The sampled games are left out, so that they hide no fault."""

    def check(source):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(simulation, "check_fit", lambda *given: None)
            model, reading = simulation.read_simulation(define(source), (), {})
        result, law = Result(Chain(model), reading), enumerated(source)
        assert {value: result.pmf(value) for value in law} == law, source

    return check


@settings(max_examples=25, deadline=None, derandomize=True)
@given(*map(st.sampled_from, (STORES, COPIES, LOOPS, TURNS)))
def test_a_loop_over_any_copy_of_any_store_has_the_law_of_cpython(check, store, copy, loop, turn):
    check(game(store, copy, loop, turn))


@pytest.mark.thorough
@pytest.mark.parametrize("copy", COPIES[::2])
def test_every_turn_of_every_loop_has_the_law_of_cpython(check, copy):
    for loop, turn in itertools.product(LOOPS, TURNS):
        check(game(STORES[0], copy, loop, turn))


COUNTS = "s = [0] * 3\nfor _ in range(3): s[random.randrange(3)] += 1\n"
DRAWS = "s = []\nfor _ in range(4): s.append(random.randrange(3))\n"
PATH = "s, y = [], 0\nfor _ in range(5):\n y += random.choice([-1, 1])\n s.append(y)\n"
TALLY = "values, counts = np.unique(rng.integers(0, 4, 4), return_counts=True)\n"
PAIRS = "for i in range(4) for j in range"


@pytest.mark.parametrize(
    "body",
    [
        COUNTS + "try: return any(6 // (2 - c) == 6 for c in s)\nexcept ZeroDivisionError: return 7",
        COUNTS + "a, left = list(s), iter(range(1, 3))\nreturn sum(c * k for c in a for k in left)",
        COUNTS + "return random.choice([lambda: c for c in s])()",
        COUNTS + "return next(random.choice([(c for _ in [0]) for c in s]))",
        DRAWS + "coin = Coin()\nreturn any(coin.side and s.count(v) for v in s)",
        DRAWS + f"n = 0\nreturn sum((n := 2 * n + (s[i] == s[j])) {PAIRS}(i))",
        DRAWS + f"return sum(s[i] == s[j] {PAIRS}(0, i + 1, 4))",
        DRAWS + f"left = iter([0, 1, 1])\nreturn sum((s[i] == s[j]) in left {PAIRS}(i))",
        DRAWS + "w = 0\nw = ''\nfor a, b in itertools.combinations(s, 2): w += 'a' if a == b else 'b'\nreturn w",
        DRAWS + "s, coin = collections.Counter(s), Coin()\nreturn s[max(s, key=lambda k: 2 * s[k] + 5 * coin.side)]",
        "s = collections.Counter({7: 5})\ns[random.randrange(3)] += 1\n"
        "k = s.most_common(1)[0][0]\ndel s[7]\nreturn s[k]",
        "return bool(~(rng.permutation(4) == np.arange(4)).any())",
        PATH + "return max(s) >= 2, min(s) == -1, max(s) < 1",
        PATH + "top = max(s)\ns.append(9)\nreturn top > 1, s.count(0), min(s)",
        PATH + "return max(s) > 0, max(s) > 1, max(s) != 3",
        "s = rng.integers(0, 4, 3)\nreturn bool(~(s.max() > 2)), int((s.min() < 1) + (max(s) == 3))",
        TALLY + "return int((counts == 1).sum()), int(counts.min()), any(c > 2 for c in counts), len(counts)",
        TALLY + "return int(counts[0]), int((values == 1).sum())",
    ],
)
def test_a_summary_is_used_only_where_it_tells_all_that_is_read(check, body):
    start = GAME[: GAME.index("def play")]
    check(f"rng = np.random.default_rng(){start}def play():\n{textwrap.indent(body, ' ')}")
