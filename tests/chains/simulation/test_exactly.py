import pickle
import random
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import sympy
from sympy import Rational

import chains
from chains import ChainError
from chains._api.exactly import exactly

BOUNDED = {
    text.partition("\n")[0].lstrip("# "): text
    for text in Path(__file__).with_name("bounded.txt").read_text().split("\n\n")
}
p, q = sympy.symbols("p q")


def game(*lines, before=""):
    return before + "\ndef play():\n" + "".join(f"    {line}\n" for line in lines)


@pytest.mark.parametrize("name", BOUNDED)
def test_a_bounded_game_has_the_law_found_by_running_it(name, define, enumerated):
    result, law = exactly(define(BOUNDED[name])), enumerated(BOUNDED[name])
    for value in list(law)[:: 1 + len(law) // 12]:
        assert result.pmf(value) == law[value]


SIX = "random.randint(1, 6)"
CARD = "class Card:\n    def __init__(self, rank): self.rank = rank\n    def is_ace(self): return self.rank == 0"
MEANS = [
    (game("return ~(np.random.randint(2, size=2).sum() > 0)"), "1/4"),
    (game("x = np.random.choice(['on', 'off'], 2)", "x[0] = 'off'", "return np.sum(x == 'off')"), "3/2"),
    (game("x = np.random.choice(['on', 'off'], 1, replace=False)", "x[0] = 'off'", "return x[0] == 'off'"), 1),
    (game("liters = 1000", "return sum(random.getrandbits(1) for _ in range(liters))"), 500),
    (game("t = 0", "for _ in range(2):", "    t += random.randint(0, 1)", "return len(str(float(t) % 2))"), 3),
    (game("return random.sample([True, *range(2, 11)], 1)[0] is True"), "1/10"),
    (game("return (random.random() < 0.5) + (np.random.rand() < 0.5)"), 1),
    (game("r = []", "while r[-2:] != [6, 6]:", f"    r.append({SIX})", "return len(r)"), 42),
    (game("r = []", "while len(set(r)) < 3:", "    r.append(random.randrange(3))", "return len(r)"), "11/2"),
    (game("r = []", "while r.count(6) < 2:", f"    r.append({SIX})", "return sum(r)"), 42),
    (game("s = ''", "while 'HTH' not in s:", "    s += random.choice('HT')", "return len(s)"), 10),
    (game("c = [0] * 3", "while not all(c):", "    c[random.randrange(3)] += 1", "return sum(c)"), "11/2"),
    (game("d = {'n': 1}", f"while {SIX} < 6:", "    d['n'] += 1", "    print(f'{d}')", "return d['n']"), 6),
    (game("t = 0", f"while {SIX} < 6:", "    t += 1", "return t % 2 == 0"), "6/11"),
    (game("t = 0", f"while {SIX} < 6:", "    t += 1", "return t >= 2"), "25/36"),
    (game("t = 0.0", f"while {SIX} < 6:", "    t += 0.1", "return float(t) - 1"), "-1/2"),
    (game("for n in itertools.count(1):", f"    if {SIX} == 6:", "        return n"), 6),
    (game(f"return 1 if {SIX} == 6 else 1 + play()"), 6),
    (game(f"r = {SIX}", "return r if r < 6 else play()"), 3),
    (game(f"return sum({SIX} for _ in range(50))"), 175),
    (game(f"return max([{SIX} for _ in range(12)]) == 6"), 1 - Fraction(5, 6) ** 12),
    (game("from random import randint as roll", "import numpy.random as r", "return roll(1, 2) + r.randint(2)"), 2),
    (game("d = [1] * 4 + [0] * 48", "random.shuffle(d)", "return d.index(1) + 1"), "53/5"),
    (game("d = [1] * 4 + [0] * 48", "random.shuffle(d)", "for i, c in enumerate(d):", "    if c: return i"), "48/5"),
    (game("return sum(random.sample([1, 2, 3, 4] * 13, 8))"), 20),
    (game("return np.random.randint(1, 7, 30).sum()"), 105),
    (game("return np.sum(np.random.randint(1, 7, size=6) == 6)"), 1),
    (game("return np.random.randint(2, size=(2, 2)).sum(axis=0).max()"), "11/8"),
    (game("return (np.random.rand(4) < 0.3).sum()"), "6/5"),
    (game("return np.mean(np.random.rand(50) >= 0.3)"), "7/10"),
    (game("u = np.random.rand(3)", "return (u < 0.25).sum() * (u < 0.5).sum()"), "3/2"),
    (game("return np.any(np.random.randint(1, 7, 24) == 6)"), 1 - Fraction(5, 6) ** 24),
    (game("a = np.random.randint(0, 2, 20)", "return sum(a[k] > a[k + 1] for k in range(19))"), "19/4"),
    (game("urn = [0, 1]", "for _ in range(9):", "    urn.append(random.choice(urn))", "return sum(urn)"), "11/2"),
    (game("c = [0, 0]", "while min(c) < 2:", "    c[random.randrange(2)] += 1", "return sum(c)"), "11/2"),
    (
        game(
            "d = {}",
            "while len(d) < 3:",
            "    k = random.randrange(3)",
            "    d[k] = d.get(k, 0) + 1",
            "return sum(d.values())",
        ),
        "11/2",
    ),
    (game("r = [0]", "while r[len(r) - 1] != 6:", f"    r.append({SIX})", "return len(r)"), 7),
    (
        game(
            "d = [Card(k % 13) for k in range(52)]",
            "random.shuffle(d)",
            "n = 1",
            "while not d.pop().is_ace():",
            "    n += 1",
            "return n",
            before=CARD,
        ),
        "53/5",
    ),
    (game("d = [Card(k) for k in range(9)]", "a = d[0]", "random.shuffle(d)", "return d[0] is a", before=CARD), "1/9"),
    (
        game(
            "d = [Card(k) for k in range(9)]",
            "random.shuffle(d)",
            "d[0].rank += 1",
            "return d[0].rank + (d[0] == d[1])",
            before=CARD,
        ),
        5,
    ),
    (game("return np.random.binomial(10, 1 / 3) + np.random.geometric(0.2)"), "25/3"),
    (game("return np.random.hypergeometric(3, 4, 2) + np.random.multinomial(3, [0.5, 0.5])[0]"), "33/14"),
    (game("return (np.random.permutation(4) == np.arange(4)).sum()"), 1),
    (game("order = np.random.permutation(8)", "return sum(order[i] == i for i in range(8))"), 1),
    (game("a = np.arange(4)", "np.random.shuffle(a)", "return a[0] * a[1]"), "11/6"),
    (game("return np.random.choice([1, 2, 6], 2, replace=False).sum()"), 6),
    (game("return np.random.choice(3, 2, replace=False, p=[0.5, 0.25, 0.25])[1]"), "1/1"),
    (game("return np.random.choice(['a', 'b'], p=[0.1, 0.9]) == 'a'"), "1/10"),
    (game("return np.random.default_rng().integers(1, 6, endpoint=True)"), "7/2"),
    (game("return np.searchsorted(np.cumsum([0.2, 0.3, 0.5]), np.random.random())"), "13/10"),
    (game("return random.choices([0, 1], cum_weights=[1, 3])[0]"), "2/3"),
    (game("return random.Random().random() < 0.9**15"), Fraction(9, 10) ** 15),
    (game("s = set('abcdef')", "for c in list(s):", f"    if {SIX} > 4: s.remove(c)", "return len(s)"), 4),
    (game(f"return len({{c for c in set('abcdef') if {SIX} > 4}})"), 2),
    (game("s = set(range(7))", "s.remove(random.randrange(7))", "return len([2 * k for k in s][1:])"), 5),
    (game("return R.randrange(0, 10, 3)", before="R = random.Random(1)"), "9/2"),
]


@pytest.mark.parametrize(("source", "mean"), MEANS)
def test_known_means(source, mean, define):
    assert exactly(define(source)).mean() == Rational(mean)


REFUSALS = [
    (game("return isinstance(np.random.rand(2)[0] < 0.5, bool)"), "line 3: it asks the type"),
    (game("return (np.random.rand(2)[0] < 0.5) is True"), "line 3: `is` compares booleans"),
    (game("u = np.random.rand(2)", "return (u[0] < 0.5) + (u[1] < 0.5)"), "line 4: two booleans are added"),
    (game("u = np.random.rand(2)", "b = u[0] < 0.5", "b += u[1] < 0.5", "return b"), "line 5: two booleans"),
    (game("return ~(random.random() < np.float64(0.5))"), "line 3: `~` is applied to a boolean"),
    (
        game("return functools.reduce(operator.add, [u < 0.5 for u in np.random.rand(2)])", before="import operator"),
        "booleans",
    ),
    (game("return random.gauss(0, 1) > 0"), "line 3: `gauss` is a continuous"),
    (game("x = random.random()", "return x"), "line 4: a continuous draw"),
    (game("t = 0", "while t < 1:", "    t += random.random()", "return t"), "line 5: a continuous draw"),
    (game("return random.random() < random.random()"), "line 3: a continuous draw"),
    (game("return math.log(random.random()) < -1"), "line 3: a continuous draw"),
    (game("return time.time() % 2 < 1", before="import time"), "line 3: `time.time` is not known"),
    (game("return hash('a') % 2"), "line 3: `hash` is not known"),
    (game("global N", f"N += {SIX}", "return N", before="N = 0"), "line 4: it changes the global `N`"),
    (game("random.shuffle(DECK)", "return DECK[0]", before="DECK = [1, 2]"), "line 3: it changes `DECK`"),
    (game("b = BOARD", "b[0][0] = 1", "return 1", before="BOARD = [[0]]"), "line 4: it changes `BOARD`"),
    (game("a = A[:1]", "a += 1", "return 1", before="A = np.zeros(2)"), "line 4: it changes `A`"),
    (game("A.n += 1", "return A.n", before="class A: n = 0"), "line 3: it changes `A`"),
    ("def play(seen=[]):\n    seen.append(1)\n    return len(seen)", "line 2: it changes `a default"),
    (game("random.seed(1)", f"return {SIX}"), "line 3: the generator is seeded"),
    (game("return f() + f()", before=f"f = functools.cache(lambda: {SIX})"), "a cached function draws"),
    (game("with open('x') as f:", "    return 1"), "line 3: `with open"),
    (game(f"return 1 / ({SIX} - 1)"), "line 3: some games raise ZeroDivisionError"),
    (game("if random.getrandbits(1):", "    x = 1", "return x"), "line 5: a variable is read before"),
    (game(f"print({SIX})"), "returns nothing"),
    (game("while random.randint(0, 5) != 6:", "    pass", "return 1"), "never end.*Line 3 draws 0 to 5"),
    (game("x = 0", "while x < 1:", "    x += 0.1", "return x"), "line 4: rounding decides"),
    (game("return {'a', 'b', 'c'}.pop()"), "order of a set"),
    (game("s = list({5, 10, 15, 20, 25, 30, 35, 40})", f"return s[:2] == [35, 5] and {SIX} == 6"), "order of a set"),
    (game("t = ''", "for c in set('abcdefgh'):", "    t += c", "return t == 'hagbfced'"), "order of a set"),
    (game("w = 0", "for _ in range(5000):", f"    w += {SIX} == 6", "return w / 5000"), "line 4: .* 5,000 trials"),
    (game("return random.getrandbits(64)"), "line 3: one draw has more than"),
    (game("return 1 if random.getrandbits(1) else 2 * play()"), "recursion goes more than"),
]


@pytest.mark.parametrize(("source", "message"), REFUSALS)
def test_refusals(source, message, define):
    with pytest.raises(ChainError, match=message):
        exactly(define(source))


def test_a_game_that_is_too_large_names_what_grows(define):
    walk = game(
        "spot = 1", "steps = 0", "while spot:", "    spot += random.choice([-1, 1])", "    steps += 1", "return steps"
    )
    with (
        chains.limits(states=300),
        pytest.raises(ChainError, match=r"What grows is `spot` \(as far as \d+\)\. .*derive"),
    ):
        exactly(define(walk))


def three_ways(p, q):
    u = random.random()
    if u < p:
        return "a"
    return "b" if u < p + q else "c"


def test_probabilities_may_be_symbols():
    assert exactly(three_ways, p, q).pmf("b") == q
    assert exactly(three_ways, p, p * p - p).pmf("c") == 1 - p
    assert exactly(lambda p: np.random.binomial(3, p), p).mean() == 3 * p
    assert exactly(lambda p: random.choices([1, 0], [p, 1 - p])[0] * 0.5, p).mean() == p / 2
    with pytest.raises(ChainError, match="two thresholds"):
        exactly(three_ways, p, q - p)


def test_a_symbol_is_unequal_to_a_number_only_where_the_assumptions_say_so():
    assert exactly(lambda p: 7 if p == 1 or p in (0, 2) else random.random() < p, p).mean() == p
    for play in (
        lambda p: 7 if p == 0.5 else random.random() < p,
        lambda p: random.random() < p if p != 1 - p else 7,
        lambda p: 7 if p in (0, 0.25) else random.random() < p,
        lambda p: random.random() < p if 0 <= p <= 1 else 7,
    ):
        with pytest.raises(ChainError, match="depends on the value of a symbol"):
            exactly(play, p)


def test_arguments_may_be_changed_but_the_users_objects_and_random_state_are_not():
    def play(piles):
        while piles[0].pop(random.randrange(len(piles[0]))) != "ace":
            pass
        return len(piles[0])

    piles, before = (["ace", "two", "three"],), (random.getstate(), np.random.get_state()[1].tolist())
    assert exactly(play, piles).mean() == 1
    assert piles == (["ace", "two", "three"],)
    assert before == (random.getstate(), np.random.get_state()[1].tolist())


def test_the_display_shows_each_draw_and_the_state(define):
    source = game("n = at = 0", "while at < 9:", "    at += random.randint(0, 6)", "    n += 1", "return n")
    result = pickle.loads(pickle.dumps(exactly(define(source))))
    assert "5 random.randint(0, 6) 0 to 6" in " ".join(repr(result).split())
    assert "The state is made of at. Added up along the way: n." in repr(result)
    assert repr(result.chain.states[0]) == "line 5: at=0"


def test_a_label_has_no_mean():
    result = exactly(three_ways, 0.5, 0.25)
    assert (result.pmf("c"), result.pmf("d"), result.chain.probability("a")) == (Rational(1, 4), 0, Rational(1, 2))
    with pytest.raises(ChainError, match="not a number"):
        result.mean()


def test_lambdas_on_one_line_are_told_apart():
    games = [lambda: random.randint(1, 3), lambda: random.randint(1, 5), lambda: (lambda: 7)()]
    assert [exactly(play).mean() for play in games] == [2, 3, 7]


def test_source_that_is_missing_or_stale_is_refused(tmp_path):
    path, space = tmp_path / "game.py", {}
    exec(compile("def play():\n    return 1\n", str(path), "exec"), space)
    with pytest.raises(ChainError, match="has not kept the source"):
        exactly(space["play"])
    path.write_text("def play():\n    return 2\n")
    with pytest.raises(ChainError, match="has changed"):
        exactly(space["play"])


def test_what_is_no_game_is_refused():
    with pytest.raises(ChainError, match="takes a function"):
        exactly(3)
    with pytest.raises(ChainError, match="missing 1 required positional argument: 'q'"):
        exactly(three_ways, 0.5)
