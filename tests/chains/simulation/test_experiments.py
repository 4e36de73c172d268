"""Games that are solved by their experiments, against CPython's every game and against the machine."""

import pickle
import random
import re
import textwrap
from collections import Counter
from contextlib import nullcontext
from fractions import Fraction
from itertools import product
from math import comb

import pytest
import sympy

from chains import Chain, ChainError, Result, TooLarge, exactly, limits
from chains._simulation.checking.law import fits
from chains._simulation.experiments import pools
from chains._simulation.experiments.ledger import OverBudget, Unsolved
from chains._simulation.experiments.solving import solve
from chains._simulation.routes import by_experiments
from chains._simulation.simulation import read_simulation

HEADER = """
rng = np.random.default_rng()
PAY = {0: 2, 1: 0, 2: 5}
DECK = [(0, "a"), (0, "b"), (1, "a"), (2, "b")]
Counter = collections.Counter
VOTES, ODDS = np.array([3, 5]), np.array([0.25, 0.5])
def die(sides=3):
    return random.randrange(sides)
def roll(n):
    return [die() for _ in range(n)]
def same(value):
    return value
"""
NUMBERS = [
    *("a", "b", "c", "1", "die()", "die(2)", "random.choice([1, 1, 4])", "(random.random() < 0.25)", "PAY[die()]"),
    "int(random.random() * 2)",
    *("sum({l})", "max({l})", "min({l})", "len({l})", "{l}[0]", "{l}[-1]", "{l}.count({n})", "len(set({l}))"),
    *("({n} + {n})", "({n} - {n})", "({n} > {n})", "({n} == {n})", "min(2, {n})", "max({n}, {n})", "({n} or {n})"),
    *("({n} and {n})", "({n} if {n} else {n})", "({n} in {l})", "(0 < {n} < 2)", "same({n})", "({n} * 40)"),
    *("sum(sorted({l})[1:])", "sum(v > {n} for v in {l})", "sum(v for v in {l} if v != 1)", "any({l})", "all({l})"),
    *("max(collections.Counter({l}).values())", "sum(v > w for v, w in zip({l}, {l}))", "({l} < {l})", "(a > b)"),
    *("sum(sorted({l}, reverse=True)[::2])", "len([v for v in {l} if die(2)])", "int(np.sort({i})[1:].sum())"),
    *("int(({i} > 0).sum())", "({i}.max() > 1)", "sum(x[len(x) // 2 :])", "(x[-1] - x[-2])", "(y[0] + sum(y[:2]))"),
    *("Counter({l}).most_common(1)[0][0]", "Counter({l}).most_common()[-1][0]", "max({l}, key=lambda v: v % 2)"),
    *("min({l}, key=lambda a: -a)", "max(x, key=x.count)", "sum(map(lambda v: v > {n}, {l}))", "len({l}[:1] + x)"),
    *("sum(k * n for k, n in Counter({l}).items())", "list(Counter({l}))[0]", "list(Counter({l}).values())[0]"),
    *("(set({l}) == set({l}))", "len(set({l}) - set({l}))", "sum(PAY.get(v, 1) for v in {l})", "(same({n}) is None)"),
    *("sum(rank for rank, suit in random.sample(DECK, 2) if suit == 'a')", "sum(v > 0 for v in sorted({l})[1:])"),
    *("int(VOTES[rng.random(2) < ODDS].sum())", "int(np.dot({i}, VOTES))", "int(({i} * VOTES).max())"),
    *("int({m}.sum(axis=1).max())", "int(np.sort({m}, axis=1)[:, 1:].sum())", "int(({m} > 0).any(axis=0).sum())"),
]
LISTS = [
    *("x", "y", "x", "y", "roll(2)", "roll(3)", "roll(1 + die(2))", "[{n}, {n}]", "sorted({l})", "same({l})"),
    *("sorted({l}, reverse=True)[:2]", "({l} + {l})", "[v or die(2) for v in {l}]", "list({l})", "{l}[::-1]"),
    *("random.choices([0, 2], weights=[1, 3], k=2)", "heapq.nlargest(2, {l})", "([{n}] * 2)"),
    *(
        "random.sample([0, 1, 1, 2], 2)",
        "random.sample([0, 0, 1, 2], 3)",
        "[card[0] for card in random.sample(DECK, 2)]",
    ),
    *("sorted({l}, key=lambda v: -v)", "sorted({l}, key=lambda v: v % 2)", "[v % 2 for v in {l}]", "{l}[:2]"),
    *("[v + w for v in {l} for w in (0, 1)]", "(list(filter(same, {l})) + [1])", "[sum(r) for r in [roll(2), {l}]]"),
]
STATEMENTS = [
    "z = [0, 1, 1, 2]; random.shuffle(z); x = z[:2]; y = z[2 - die(2) :]",
    "z = random.sample(DECK, 3); h = z[1:2]; k = z[2:]; a = h[0][0]; b = sum(c[1] == 'a' for c in k)",
    "z = [0, 0, 1, 2]; random.shuffle(z); x = [z.pop() for _ in range(2)]; y = [z.pop() for _ in range({n})]",
    "z = Counter({l})\nfor _ in range(2): z[{n}] += {n}\n{v} = list(z.values())[-1] + max(z, key=z.get)",
    *("z = {l}; {v} = max(z) - min(z)", "z = roll(4); {v} = max(z) * min(z)", "{v} = sorted([die(2), die(), {n}])[-2]"),
    "{w} = sorted([die(2), die(), die(2), {n}], reverse=True)[1:]",
    *("z = np.array([1, 2]); w = z[:1]; w += 1; a = int(z.sum())", "assert a < 900", "if a > 900: print(f'{a:3}')"),
    "z = {m}; {v} = int((z.sum(axis=1) - z.min(1)).max())",
    *("{v} = {n}", "{v} += {n}", "{v} += {n}", "{v} -= {n}", "{w} = {l}", "{w}.append({n})", "{w}.sort()"),
    *("{w}[0] += {n}", "{w}.reverse()", "{w} += [{n}]", "a, b = b, {n}", "{w}.append(1); {w}.remove(min({w}))"),
    *("x = sorted(roll(3))", "y = roll(3); y.sort()", "print(x, a)", "{w} = [v for v in roll(2) if v]; {w}.append(1)"),
    *("{w} = [0, 1, 1]; random.shuffle({w})", "{w}.extend({l})", "{w} = roll(3); {w}.remove(max({w}))"),
    *("z = [0, 1, 1, 2]; random.shuffle(z); {w} = [z.pop() for _ in range(2)]", "{w}.sort(key=lambda v: v == 1)"),
    *(
        "u = random.random(); {v} += (u < 0.25) + 2 * (0.5 < u < 0.75)",
        "t = Counter({l}); t[{n}] += 1; {v} = max(t, key=t.get)",
    ),
    *(
        "s = set({l}); s.add({n}); {v} = len(s)",
        "t = Counter({l}); a = t.most_common(1)[0][0]; b = t.most_common(2)[0][0]",
    ),
]
BLOCKS = ["if {n}:", "if {v} > 1:", "for _ in range(2):", "for c in range(3):", "for c in list({l}):", "while"]
BLOCKS += ["for c in sorted({l})[1:]:", "for c, b in Counter({l}).items():"]


class Writer:
    def __init__(self, seed):
        self.random, self.loops = random.Random(seed), 0

    def filled(self, text, depth=0):
        kinds = {"n": NUMBERS, "l": LISTS, "v": "abc", "w": "xy", "i": ["rng.integers(0, 3, size=2)"]}
        kinds["m"] = ["rng.integers(0, 2, size=(2, 2))"]
        head, found, rest = text.partition("{")
        if not found or rest[1] != "}":
            return text
        options = kinds[rest[0]]
        if depth > 1 or self.random.random() < 0.5:
            options = [option for option in options if "{" not in option]
        return head + self.filled(self.random.choice(options), depth + 1) + self.filled(rest[2:], depth)

    def block(self, count, depth, in_loop):
        lines = []
        for _ in range(count):
            if depth > 1 or self.random.random() < 0.6:
                lines += self.filled(self.random.choice(STATEMENTS)).splitlines()
                continue
            head = self.filled(self.random.choice(BLOCKS))
            body = self.block(self.random.randint(1, 2), depth + 1, in_loop or not head.startswith("if"))
            if head == "while":
                self.loops += 1
                lines.append(f"left{self.loops} = 3")
                head, body = f"while left{self.loops} > 0:", [f"left{self.loops} -= 1 + die(2)", *body]
                if self.random.random() < 0.5:
                    body += [
                        self.filled("if {v} > 1: ") + self.random.choice(["break", "continue", "return a"]),
                        "b += die(2)",
                    ]
            elif head.startswith("if") and self.random.random() < 0.4:
                body.append(self.random.choice(["return c", *["break", "continue"] * in_loop]))
            lines += [head, *(f"    {line}" for line in body)]
        return lines

    def game(self):
        """Return a game that is short enough for all its plays to be listed, most likely."""
        while len(re.findall(r"roll|die|random|rng|for c|while", source := self._game())) > 5:
            pass
        return HEADER + source

    def _game(self):
        lines = ["a = b = 0", "c, x, y = 1, [1], [2, 0]", *self.block(self.random.randint(1, 4), 0, False)]
        result = self.random.choice(["{n}", "{n}, {v}", "a > b", "tuple({w})", "a + b, sum({w})", "{v}"])
        return "def play():\n" + "".join(f"    {line}\n" for line in [*lines, self.filled(f"return {result}")])


def law_of(play, *args):
    chances = solve(play, args, {}, is_thrifty=False).chances
    return {result: Fraction(int(chance.p), int(chance.q)) for result, chance in chances.items()}


@pytest.mark.parametrize("seeds", [range(150), pytest.param(range(150, 500), marks=pytest.mark.thorough)])
def test_generated_games_have_the_law_that_cpython_gives(define, enumerated, monkeypatch, seeds):
    compared = 0
    for seed in seeds:
        monkeypatch.setattr(pools, "FEW_HANDS", seed % 2 * 1000)  # Every other game is taken to be large.
        source = Writer(seed).game()
        try:
            with limits(moves=10_000):
                law = law_of(define(source))
        except Unsolved:
            continue
        if (expected := enumerated(source, 600)) is not None:
            assert law == expected, source
            compared += 1
    assert compared > len(seeds) / 2  # The rest fail, or are too large to list.


ADDING = "total = 0\ndef point():\n    nonlocal total\n    total += die()\n    return die(2)\n"
WAITING = "def turns():\n    n = 0\n    while die():\n        n += 1\n    return n\n"


@pytest.mark.parametrize(
    ("body", "is_solved"),
    [
        (ADDING + "for _ in range(2):\n    if point():\n        total += 5\nreturn total", True),
        (ADDING + "point()\ntotal, other = 0, point()\nreturn total", False),
        ("return sum(random.choice([0, 1, 1000]) for _ in range(3))", True),
        ("x = sorted(roll(4))\nx.pop()\nx.pop(0)\nreturn sum(x)", True),
        ("x = roll(3)\nx.sort(key=x.count)\nreturn x[0]", False),
        ("x = [0]\nx.extend(v for v in roll(3) if v not in x)\nreturn len(x)", False),
        ("top = 0\nfor v in (w for w in roll(3) if w > top):\n    top = v\nreturn top", False),
        ("t = 0\nfor v in map(lambda w: w + t, roll(3)):\n    t += v\nreturn t", False),
        ("t = 0\nfor v in (v + 1 for v in roll(3)):\n    t += v * t + 1\nreturn t", True),
        (WAITING + "return min([(turns(), 'a'), (turns(), 'b')])[1]", False),
        (WAITING + "return (turns(), 1) == (turns(), 1)", False),
        ("return [{0: die(), 1: 1}] == [{1: 1, 0: die()}]", False),
        ("a = die()\nb = die()\na -= die(2)\nreturn a > b, abs(a - b)", True),
        ("n = False\nfor _ in 'abc':\n    if n > 1: return 2\n    n += rng.random(1)[0] < 0.5\nreturn 1", False),
    ],
)
def test_rare_turns_of_code_are_solved_rightly_or_left(define, enumerated, body, is_solved):
    source = HEADER + "def play():\n" + textwrap.indent(body, "    ")
    with nullcontext() if is_solved else pytest.raises(Unsolved):
        assert law_of(define(source)) == enumerated(source)


def d6():
    return random.randint(1, 6)


def battle(n):
    red = blue = n
    rounds = 0
    while red and blue:
        rounds += 1
        attack = sorted([random.randint(1, 3) for _ in range(min(3, red))], reverse=True)
        defence = sorted([random.randint(1, 3) for _ in range(min(2, blue))], reverse=True)
        for mine, theirs in zip(attack, defence):  # noqa: B905
            if mine > theirs:
                blue -= 1
            else:
                red -= 1
    return rounds + 100 * red


def craps():
    point = d6() + d6()
    if point in (2, 3, 7, 11, 12):
        return point in (7, 11)
    while True:
        throw = d6() + d6()
        if throw in (7, point):
            return throw == point


def tug(n):
    rope = 0
    while abs(rope) < n:
        rope += max(d6(), d6()) - 4
    return rope


def highest(n, kept):
    dice = []
    for _ in range(n):
        dice.append(d6())
    dice.sort()
    return sum(dice[-kept:])


def duel(n):
    mine = sum(d6() for _ in range(n))
    yours = sum(d6() for _ in range(n))
    if mine == yours:
        return "tie", 0
    return "mine" if mine > yours else "yours", 1


@pytest.mark.parametrize(("play", "args"), [(battle, (3,)), (craps, ()), (tug, (4,)), (highest, (4, 2))])
def test_the_machine_finds_the_same_law(play, args):
    total = Chain(read_simulation(play, args, {})[0]).total("result")
    law = law_of(play, *args)
    assert law == {result: total.pmf(int(result)) for result in law}


def hits_to_win(health):
    rounds = 0
    while True:
        rounds += 1
        health -= max(d6(), d6()) // 4
        if health <= 0:
            return "won", rounds
        if d6() + d6() == 12:
            return "fled", rounds + 10


def unless_lost(stake):
    bets = 0
    while 0 < stake < 4:
        stake += random.choice([-1, 0, 1, 2])
        bets += 1
    if d6() > stake:
        return -1
    return bets + random.randrange(stake - 2)


def all_alike(n):
    face, kept = Counter(random.randint(1, 3) for _ in range(n)).most_common(1)[0]
    throws = 1
    while kept < n:
        kept += sum(random.randint(1, 3) == face for _ in range(n - kept))
        throws += 1
    return throws


@pytest.mark.parametrize(
    ("play", "size", "results"),
    [(hits_to_win, 3, [("won", 4), ("fled", 13)]), (all_alike, 4, [1, 2, 5])],
)
def test_a_count_with_no_bound_stays_a_cost(play, size, results):
    found = by_experiments(play, (size,), {}, is_thrifty=False), read_simulation(play, (size,), {})
    ours, machine = (Result(Chain(model), reading) for model, reading in found)
    assert [ours.pmf(result) for result in results] == [machine.pmf(result) for result in results]


def test_a_count_may_be_returned_from_only_some_endings():
    model, reading = by_experiments(unless_lost, (2,), {}, is_thrifty=False)
    playing, law = {2: Fraction(1)}, Counter()
    for bets in range(1, 7):
        last, playing = playing, Counter()
        for (stake, p), step in product(last.items(), [-1, 0, 1, 2]):
            playing[stake + step] += p / 4
        playing.pop(0, None)
        for stake in (4, 5):
            p = playing.pop(stake, 0) * Fraction(stake, 6)
            law.update({bets + extra: p / (stake - 2) for extra in range(stake - 2)})
    result = Result(Chain(model), reading)
    assert [result.pmf(k) for k in range(7)] == [law[k] for k in range(7)]
    assert "made of stake" in str(result)


def test_a_count_that_deuce_takes_back_has_a_bound():
    def margin():
        lead = won = 0
        while abs(lead) < 2:
            point = random.choice([1, -1, -1])
            lead += point
            won += 3 * point
        return won > 0

    assert law_of(margin) == {True: Fraction(1, 5), False: Fraction(4, 5)}


def test_hands_are_dealt_from_one_deck():
    def spades():
        deck = [(rank, suit) for rank in range(13) for suit in "SHDC"]
        random.shuffle(deck)
        mine, yours = deck[:13], deck[13:26]
        return sum(suit == "S" for _, suit in mine) + len([card for card in yours if card[1] == "S"])

    assert law_of(spades) == {k: Fraction(comb(13, k) * comb(39, 26 - k), comb(52, 26)) for k in range(14)}


def test_faces_that_are_read_alike_are_lumped():
    def glitch(n):
        dice = [d6() for _ in range(n)]
        return dice.count(1) == 2 and len([die for die in dice if die >= 5]) == 3

    assert exactly(glitch, 40).mean() == Fraction(comb(40, 2) * comb(38, 3) * 2**3 * 3**35, 6**40)


def test_tallies_in_a_dict_are_added_to_without_being_read():
    def upset(districts):
        seats, votes = {"a": 0, "b": 0}, {"a": 0, "b": 0}
        for _ in range(districts):
            ballots = random.choices("ab", k=3)
            votes["a"] += ballots.count("a")
            votes["b"] += ballots.count("b")
            seats["a" if ballots.count("a") > 1 else "b"] += 1
        return max(seats, key=seats.get) != max(votes, key=votes.get)

    # Two districts are won by one vote each, and the third is lost by three.
    assert law_of(upset, 3)[True] == 2 * 3 * Fraction(3, 8) ** 2 / 8


def test_sampled_hands_never_reach_the_result():
    def spread():
        hand = random.sample(range(17), 4)
        return sum(hand) - max(hand) == 3

    assert solve(spread, (), {}, True, lambda: False).chances[True] * comb(17, 4) == 14


def test_a_growing_history_is_soon_left_to_the_machine():
    def history():
        rolls = []
        while 3 not in rolls:
            rolls.append(max(d6() for _ in range(3)))
        return len(rolls)

    with pytest.raises(OverBudget):
        solve(history, (), {}, is_thrifty=True)


def test_a_large_pool_is_dealt_face_by_face():
    result = exactly(highest, 60, 20)
    assert result.pmf(120) == Fraction(sum(comb(60, k) * 5 ** (60 - k) for k in range(20, 61)), 6**60)
    assert result.chain.total("result").mean() == pickle.loads(pickle.dumps(result)).mean()
    assert "dealt face by face" in str(result)
    assert "1 to 6" in str(result)


def test_only_the_difference_of_two_scores_is_kept():
    ways = Counter({0: 1})
    for _ in range(80):
        ways = sum((Counter({total + face: count for total, count in ways.items()}) for face in range(6)), Counter())
    result = exactly(duel, 80)
    assert result[0].pmf("tie") == Fraction(sum(count**2 for count in ways.values()), 6**160) == 1 - result[1].mean()
    assert "only the difference" in str(result)


def test_small_games_and_symbols_are_left_to_the_machine():
    def heads(n, p):
        return sum(random.random() < p for _ in range(n))

    assert "one move" not in str(exactly(duel, 1))
    assert exactly(heads, 40, p := sympy.Symbol("p")).mean() == 40 * p


def test_limits_and_failures_hold_in_large_games():
    def share(n):
        return 6 // (sum(d6() for _ in range(n)) - n)

    with pytest.raises(ChainError, match="ZeroDivisionError"):
        exactly(share, 30)
    with limits(states=20), pytest.raises(TooLarge):
        exactly(duel, 80)


@pytest.mark.parametrize("growth", ["(x, x)", "[x, x]", "f'{x}{x}'"])
def test_what_doubles_is_given_up(define, growth):
    play = define(
        f"def play():\n    x = 'a'\n    while random.random() < 0.5:\n        x = {growth}\n    return len(x)"
    )
    with pytest.raises(Unsolved):
        law_of(play)


def test_cpython_rejects_a_wrong_law():
    right = {total: float(p) for total, p in solve(highest, (60, 40), {}, is_thrifty=True).chances.items()}
    call = highest, (60, 40), {}
    assert fits(right, call, 10**5)
    assert not fits({280 - total: chance for total, chance in right.items()}, call, 0)
    assert not fits({total + 12: chance for total, chance in right.items()}, call, 10**5)
    assert not fits({face: face / 21 for face in range(1, 7)}, (d6, (), {}), 0)
    assert not fits({True: 0.8, False: 0.2}, (lambda: sum(d6() for _ in range(9)) > 31, (), {}), 10**5)
