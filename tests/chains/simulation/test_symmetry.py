"""Interchangeable values are merged, and the law stays that of CPython, however the code tells them apart."""

import random
import textwrap
from collections import Counter
from fractions import Fraction
from math import comb, perm

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chains import Chain, ChainError, TooLarge, exactly, limits
from chains._api.exactly import Result
from chains._simulation.running import graph, machine
from chains._simulation.simulation import read_simulation
from chains._simulation.values import tokens
from chains._simulation.values.domains import Symmetry

DRAWS = [
    "random.randrange(4)",
    "random.randint(1, 4) - 1",
    "random.choice([0, 1, 2, 3])",
    "int(random.random() * 4)",
    "day()",
    "rng.integers(0, 4)",
    "pack.pop()",
    "random.sample(range(4), 2)[1]",
    "random.choice([v for v in range(4) if v != last])",
]
STORES = {
    # How it starts: (what a turn may do with the value x, what may be asked at the end)
    "set()": (
        ["s.add(x)", "s.discard(x)", "s ^= {x}", "s = s | {x, last}", "n += x in s; s.add(x)", "s.update([x])"],
        ["len(s)", "last in s", "s == {0, 1, 2, 3}", "s <= {0, 1}", "sum(1 for v in s if v != last)", "max(s | {-1})"],
    ),
    "{0, 7}": (["s.add(x)", "s -= {x}", "s = {x} | s"], ["len(s)", "7 in s", "len(s & {0, 1})", "sum(s)"]),
    "[0] * 4": (
        ["s[x] += 1", "s[x] = not s[x]", "s[x] -= 1", "n += s[x] > 0; s[x] += 2", "s[x] = s[last] + 1", "s[x] = x"],
        [
            *("0 in s", "all(s)", "sum(s)", "max(s) >= 2", "min(s)", "s.count(1)", "tuple(sorted(s))", "s[last]"),
            *("s[-1]", "s == [1, 1, 1, 0]", "s.index(max(s))", "[v > 0 for v in s][1]", "first(s)", "tuple(s)"),
            *("sum(s[v] == 1 for v in range(4))", "(first(s), first(s))", "(first(s), s[0])", "random.choice(s)"),
            *("[s[last]] == [s[x]]", "(first(s), x < 2)", "len(set(s))", "sum(v > 1 for v in s)"),
        ],
    ),
    "[1, 0, 0, 0, 5]": (["s[x] += 1", "s[x + 1] = 0"], ["max(s)", "s.count(0)", "first(s)", "s[4]", "min(s) > 0"]),
    "[0, 1, 2, 3] * 2": (
        ["x in s and s.remove(x)", "n += s.count(x); x in s and s.remove(x); s.append(last)"],
        ["len(s)", "len(set(s))", "s[0]", "random.choice(s) == last", "len(set(random.sample(s, 2)))", "s.count(1)"],
    ),
    "np.zeros(4)": (["s[x] += 1", "s[x] += 0.5"], ["s.min() < 1", "str(s[last] + 0) == '1'", "s.sum()", "s.any()"]),
    "np.zeros(4, int)": (
        ["s[x] += 1", "s[x] = 1.5", "s[x] = 1 - s[x]"],
        ["s.max() > 1", "(s > 0).sum()", "s.all()", "np.count_nonzero(s)", "np.sum(s)", "s.argmax()", "s[last]"],
    ),
    "collections.Counter()": (
        ["s[x] += 1", "s[x] += 1; n += s[x] == 2", "s[x] += 1; del s[last]", "s.update([x])"],
        [
            *("len(s)", "max(s.values(), default=0)", "2 in s.values()", "tuple(sorted(s.values()))", "s[3]"),
            *("[c for _, c in s.most_common(1)] == [2]", "tuple(s.most_common(1))", "tuple(s.values())"),
            *("sum(c for k, c in s.items() if k != last)", "tuple(s)[:1] == (last,)"),
            *(
                "len(s) and s[max(s, key=s.get)]",
                "len(s) and max(s, key=s.get) == x",
                "max((c for c in s.values()), default=0)",
            ),
            *("len(s) and min(s.items(), key=lambda p: p[1] % 2)[1]", "tuple(sorted(c > 1 or 1 for c in s.values()))"),
        ],
    ),
    "[[] for _ in range(4)]": (
        ["s[x].append(t)", "n += len(s[x]); s[x].append(x)", "kept = s[last]; s[x].append(t); n += bool(kept)"],
        [
            "max(len(b) for b in s)",
            "sum(not b for b in s)",
            "len(s[last])",
            "len(s[1])",
            "sum(s[x])",
            "s[x] is s[last]",
        ],
    ),
    "[[]] * 4": (["s[x].append(t)"], ["len(s[last])"]),
    "collections.defaultdict(list)": (
        ["s[x].append(t)", "n += len(s[last]); s[x].append(t)", "n += x in s; s[x].append(t); print(s[last])"],
        ["len(s)", "any(len(b) > 1 for b in s.values())", "sum(len(b) for k, b in s.items() if k != x)", "s[x][0]"],
    ),
    "{}": (["s[x] = s.get(x, 0) + 1", "s.setdefault(x, t)", "n += s.pop(x, 2); s[last] = 1"], ["len(s)", "s.get(x)"]),
    "collections.defaultdict(int)": (
        ["s[x] += 1", "n += s[x]", "n += s[s[x]]"],
        ["len(s)", "sum(s.values())", "s[2], len(s)", "any(s[v] for v in range(4)), len(s)"],
    ),
    "[]": (
        ["s.append(x)", "n += x in s; s.append(x)", "n += s.count(x); s.append(x)", "s = [x] + s[:1]"],
        [
            *("len(set(s))", "max(collections.Counter(s).values())", "len(set(s[-2:]))", "s.count(2)", "s[0] == last"),
            *("sorted(s)[0] == last", "sorted(s)[0] == sorted(s)[1]", "sorted(s)[1]", "(sorted(s)[0] == x, x < 2)"),
            *("twins(sorted(s))", "twins(sorted(s * 3)[2:])", "len(np.unique(s))", "np.bincount(s).max()", "sum(s)"),
            *("random.choice(s) == last", "len({v for v in s})", "len({v: 1 for v in s})", "max(s) == last"),
            *(
                "max(s.count(v) for v in s)",
                "sum(s.count(v) > 1 for v in s)",
                "np.unique(s, return_counts=True)[1].max()",
            ),
        ],
    ),
}
FLAWS = [
    *["pass"] * 6,
    *("n += x == 2", "n += x < 2", "n += x % 2", "n += bool(x)", "n += x in (0, 3)", "n += [5, 5, 5, 6][x]"),
    *("n += x > last", "n += x + 1 == last", "n += t == 2 and x == t", "n += x in {1: 0}", "n += str(x) == '1'"),
    *("n += x == last", "x = 0 if t == 1 else x", "alias = s", "box.kept = (s,)", "n += len({x, 3})"),
]
GAME = """
rng = np.random.default_rng()
class Box:
    pass
def day():
    return random.randint(0, 3)
def first(cells):
    for place, cell in enumerate(cells):
        if cell:
            return place
def twins(row):
    return sum(a == b for a, b in zip(row, row[1:]))
def play():
    box, n, pack = Box(), 0, [0, 1, 2, 3] * 2
    {shuffle}
    s = box.store = {start}
    last = random.randrange(4)
    for t in range(3):
        x = {draw}
        {flaw}
        {turn}
        last = {last}
    s = {read}
    return int(n), plain(({question}))
def plain(answer):
    return answer
"""


@st.composite
def games(draw):
    start = draw(st.sampled_from(list(STORES)))
    turns, questions = STORES[start]
    parts = {"draw": DRAWS, "flaw": FLAWS, "turn": turns, "question": questions, "last": ["x", "last"]}
    chosen = {name: draw(st.sampled_from(options)) for name, options in parts.items()}
    is_dealt = chosen["draw"] == "pack.pop()"
    read = "s" if "s = " in chosen["turn"] else draw(st.sampled_from(["s", "box.store"]))
    return GAME.format(start=start, read=read, shuffle="pack = random.sample(pack, 3)" if is_dealt else "", **chosen)


def read_with(play, symmetry):
    model, reading = read_simulation(play, (), {}, symmetry)
    return Result(Chain(model), reading)


def forced_on(**more):
    return Symmetry(least=2, least_cards=2, **more)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(games())
def test_the_law_is_that_of_cpython_with_tokens_and_without(define, enumerated, source):
    law = enumerated(source)
    for symmetry in (forced_on(), forced_on(most_named=0), Symmetry(least=float("inf"))):
        result = read_with(define(source), symmetry)
        assert {value: result.pmf(value) for value in law} == law


@pytest.mark.thorough
@pytest.mark.parametrize("start", STORES)
def test_every_turn_and_question_of_a_store_has_the_law_of_cpython(start, define, enumerated):
    turns, questions = STORES[start]
    short = GAME.replace("for t in range(3)", "for t in range(2)")
    for k in range(max(len(turns), len(questions))):
        parts = {"turn": turns[k % len(turns)], "question": questions[k % len(questions)]}
        source = short.format(start=start, read="s", shuffle="", draw=DRAWS[0], flaw="pass", last="x", **parts)
        result, law = read_with(define(source), forced_on()), enumerated(source)
        assert {value: result.pmf(value) for value in law} == law, parts


@pytest.mark.parametrize(
    "turn",
    [
        "for v in range(3):\n    if s[v]: break\nn += v == x",
        "for v in range(3):\n    y = s[v]\nn += y > 0",
        "for v in range(3):\n    if s[v] > 5: break\nelse:\n    n += v == x",
        "y = 0\nfor c in s:\n    for y in range(c): pass\n    n += y",
        "try:\n    for c in s: n += 6 // c\nexcept ZeroDivisionError: pass",
        "left = iter(range(3))\nn += sum(c * k for c in s for k in left)",
        "left = [1, 2, 3]\nn += sum(c * left.pop() for c in s)",
        "def tick():\n    nonlocal n\n    n += 1\n    return n\nk = sum(c * tick() for c in s)\nn += k",
        "word = 0\nword = ''\nfor c in s: word += 'ab'[c > 0]\nn += word < 'ba'",
        "d = collections.defaultdict(int)\nd[x] = 1\nprint(d[random.randrange(3)])\nn += len(d)",
        "n += len(str(max({c == 1 or 1 for c in s})))",
        "n += len(str(max(set(c == 1 or 1 for c in s))))",
        "n += sum(math.comb(c, 2) for c in s)\ns[x] += 1",
    ],
)
def test_a_loop_keeps_its_order_if_anything_could_notice_it(turn, define, enumerated):
    start = "def play():\n s, n = [0] * 3, 0\n for t in range(2):\n  x = random.randrange(3)\n  s[x] += 1\n"
    source = f"{start}{textwrap.indent(turn, '  ')}\n return n"
    result, law = exactly(define(source)), enumerated(source)
    assert {value: result.pmf(value) for value in law} == law


ROOMS = [
    "return any(days[i] == days[j] for i in range(5) for j in range(i + 1, 5))",
    "return sum(a == b for a, b in itertools.combinations(days, 2)), days[4] == days[0]",
    "return sum(days[i] == days[j] for i in range(5) for j in range(i)), len(set(days))",
    "return sum(days[i] == days[j] for i in range(4) for j in range(i + 1, 4))",
    "return sum(1 for i in range(5) for j in range(5) if i < j and days[j] != days[i])",
    "n = 0\n    for i in range(1, 5):\n        for j in range(i):\n            n += days[i] == days[j]\n    return n",
    "return sum(i * (days[i] == days[j]) for i in range(5) for j in range(i))",
    "return days[0] == days[1], days[2] == days[0], days[0] == days[1], days[1] > 1",
    "days.sort()\n    return sum(days[k] == days[k + 1] for k in range(4))",
    "other = days\n    days.sort(reverse=True)\n    return other[0] == other[1], other[4]",
    "for day in days:\n        if days.count(day) > 2:\n            return 1\n    return 0",
]


@pytest.mark.parametrize("question", ROOMS)
def test_draws_in_a_list_are_settled_as_they_are_compared(question, define, enumerated):
    source = (
        f"def play():\n    days = []\n    for _ in range(5):\n        days.append(random.randrange(3))\n    {question}"
    )
    result, law = exactly(define(source)), enumerated(source)
    assert {value: result.pmf(value) for value in law} == law


@pytest.mark.parametrize(
    ("turn", "advice"),
    [
        ("seen.add(random.randrange(40) * 7)", "Line 4 tells the values 0 to 39 apart"),
        ("seen = [random.randrange(40), *seen]", "The order of `seen` is kept"),
    ],
)
def test_the_advice_fits_what_grew(turn, advice, define):
    play = define(f"def play():\n    seen = set()\n    while len(seen) < 30:\n        {turn}\n    return 1")
    with pytest.raises(TooLarge, match=advice), limits(states=300):
        exactly(play)


@pytest.mark.parametrize(
    "game",
    [
        "hats = random.sample(range(5), 5)\nreturn sum(h == k for k, h in enumerate(hats)), hats[4] == 0",
        "hats = random.sample(range(5), 4)\nreturn tuple(h == 4 - k or h == 3 - k for k, h in enumerate(hats))",
        "s = [0] * 5\nfor k in range(4):\n  s[random.randrange(5) if s[k] or not k else k] += 1\nreturn s[4], max(s)",
        "s = {random.randrange(5) for _ in range(3)}\nreturn tuple(k in s and (k + 1) % 5 in s for k in range(5))",
        "x, y = random.randrange(5), random.randrange(5)\nreturn x == 0, y == 1, x == 2, sorted([x, y])[0] == x",
        "x, d = random.randrange(5), []\nfor k in range(3): d.append(k if x == k else random.randrange(5))\n"
        "return len(set(d))",
        "free = list(range(5))\nfor k in range(4):\n"
        "  free.remove(k if k and k in free else random.choice(free))\nreturn free[0] == 4",
        "s = [0] * 5\nfor k in range(2):\n  s[random.choice([v for v in range(5) if not s[v]])] = 1\n"
        "return s[0], s[1], s[3]",
        "d = [(random.randrange(2), random.randrange(3)) for _ in range(3)]\nreturn len(set(d)), d[0] == (1, 1)",
        "d = [(random.randrange(2), random.randrange(3)) for _ in range(3)]\nreturn len(np.unique(d))",
        "s = set()\nfor _ in range(3):\n  a = random.randrange(2)\n  b = random.randrange(2)\n"
        "  if (a, b) not in s: s.add((a, b))\nreturn len(s)",
        "s = set()\nfor _ in range(2):\n  a = random.randrange(3)\n  b = random.randrange(3)\n"
        "  s.add((a, b))\nreturn len(s), (b, a) in s",
        "a, s = random.randrange(3), set()\nfor _ in range(2): s.add((a, random.randrange(3)))\nreturn len(s)",
        "s = [0] * 3\nfor _ in range(3): s[min(random.randrange(3), random.randrange(3), key=lambda k: s[k])] += 1\n"
        "return max(s)",
        "p = rng.permutation(5)\nreturn int((p == np.arange(5)).sum()), bool(np.all(p != np.arange(5)[::-1]))",
        "return tuple(np.bincount(rng.integers(1, 4, size=3), minlength=5)[k] == 0 for k in (0, 1))",
        "s = [0] * 3\nfor _ in range(3): s[random.randrange(3)] += 1\nfull = []\n"
        "for k in range(3):\n  if s[k]: full.append(k)\nreturn len(full), s[random.choice(full)]",
        "s = [0] * 3\nfor _ in range(3): s[random.randrange(3)] += 1\nfull = []\n"
        "for c in s:\n  if c: full.append(c)\nreturn full[0]",
        "s = [0] * 3\nfor _ in range(3): s[random.randrange(3)] += 1\nreturn max(frozenset([c]) for c in s) == {0}",
    ],
)
def test_values_are_named_in_turn_or_drawn_in_pairs(game, define, enumerated):
    source = f"rng = np.random.default_rng()\ndef play():\n{textwrap.indent(game, ' ')}"
    result, law = read_with(define(source), forced_on(most_named=0)), enumerated(source)
    assert {value: result.pmf(value) for value in law} == law


@pytest.mark.parametrize(
    "question",
    [
        "len({p.day for p in room})",
        "any(room[i].day == room[j].day for i in range(4) for j in range(i)), room[0].day == room[3].day",
        "[setattr_day(room[1], room[0]), len({p.day for p in room}), room[2].day < 1][1:] == [2, True]",
    ],
)
@pytest.mark.parametrize("person", ["Person()", "Person(k % 2)"])
def test_objects_are_made_as_they_are_read(question, person, monkeypatch, define, enumerated):
    monkeypatch.setattr(machine, "LEAST_CALLS", 2)
    source = f"""
        class Person:
            def __init__(self, less=0):
                self.day = random.randrange(3 - less)
        def setattr_day(one, other):
            one.day = other.day
        def play():
            room = [{person} for k in range(4)]
            return {question}
    """
    result, law = exactly(define(source)), enumerated(source)
    assert {value: result.pmf(value) for value in law} == law


HANDS = [
    "len({r for r, _ in hand})",
    "len({r for r, _ in hand}), len({s for _, s in hand})",
    "sum(s == 'h' for _, s in hand), max(collections.Counter(r for r, _ in hand).values())",
    "hand[0][0] == hand[2][0], hand[1][1] == hand[2][1]",
    "(0, 'h') in hand, hand[0] == hand[1]",
    "max(r for r, _ in hand), hand[0][1] == hand[1][1]",
]


@pytest.mark.parametrize("question", HANDS)
@pytest.mark.parametrize("deck", ["itertools.product(range(3), 'hs')", "list(itertools.product((0, 1), 'hs')) * 2"])
def test_ranks_and_suits_are_interchangeable_at_once(question, deck, define, enumerated):
    source = f"def play():\n    hand = random.sample(list({deck}), 3)\n    return {question}"
    result, law = read_with(define(source), forced_on()), enumerated(source)
    assert {value: result.pmf(value) for value in law} == law


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("card", "rank", "suit"),
    [("str(r) + s", "c[:-1]", "c[1]"), ("r + 5 * (s == 'h')", "c % 5", "c // 5"), ("Card(r, s)", "c.rank", "c.suit")],
)
@pytest.mark.parametrize(
    "question",
    [
        "len({{{rank} for c in hand}}), len({{{suit} for c in hand}})",
        "len({{{suit} for c in hand}}), max(collections.Counter({rank} for c in hand).values()), hand[0] == hand[1]",
        "len({{{rank} for c in hand}}), sum(int({rank}) == 3 for c in hand)",
    ],
)
def test_cards_are_taken_apart_into_ranks_and_suits(card, rank, suit, question, define):
    source = f"""
        class Card:
            def __init__(self, rank, suit):
                self.rank, self.suit = rank, suit
        def play():
            deck = [{card} for r in range(5) for s in 'hs']
            random.shuffle(deck)
            hand = deck[:3]
            return {question.format(rank=rank, suit=suit)}
    """
    merged, plain = (read_with(define(source), symmetry) for symmetry in (forced_on(), Symmetry(least=float("inf"))))
    assert all(
        merged.pmf(ending) == plain.pmf(ending) for ending in {*plain.chain.absorbing} if "counted" not in repr(ending)
    )
    assert [merged[k].mean() for k in (0, 1)] == [plain[k].mean() for k in (0, 1)]


VILLAGE = """
class Villager:
    def __init__(self, view):
        self.view = view
def play():
    people, views = [Villager(k) for k in range(4)], [0, 1, 2, 3]
    chief = people[0]
    for _ in range(2):
        {turn}
    return {question}
"""
TALK = "a, b = random.sample(people, 2); b.view = a.view"
COPY = "a, b = random.randrange(4), random.randrange(4); views[b] = views[a]"


@pytest.mark.parametrize(
    ("turn", "question"),
    [
        (TALK, "len({p.view for p in people}), sum(p.view == chief.view for p in people)"),
        (TALK, "people[1].view == chief.view"),
        (TALK, "sum(p.view == 2 for p in people), chief.view == 0"),
        (
            TALK,
            "sum(a.view == p.view for p in [Villager(k) for k in range(4)][:1])",
        ),
        (TALK + "; people.remove(a)", "len({p.view for p in people}), any(p is chief for p in people)"),
        (TALK + "; people.append(Villager(a.view))", "sum(p.view == b.view for p in people)"),
        (COPY, "len(set(views)), views.count(views[a]), views[0] == views[b]"),
        (COPY, "max(collections.Counter(views).values()), sum(v == views[a] for v in views)"),
        (COPY, "views[a] == a"),
        (COPY.replace("; ", "; kept = kept if _ else [views, views[a]]; "), "len(set(kept[0]))"),
        (COPY, "views.count(0), views[0] == 0"),
        (COPY, "sorted(views)[0] == views[a]"),
    ],
)
def test_places_and_their_labels_are_interchangeable_at_once(turn, question, define, enumerated):
    source = VILLAGE.format(turn=turn, question=question)
    result, law = read_with(define(source), forced_on()), enumerated(source)
    assert {value: result.pmf(value) for value in law} == law


class Voter:
    def __init__(self, party):
        self.party = party


def consensus(n):
    voters, talks = [Voter(party) for party in range(n)], 0
    while len({voter.party for voter in voters}) > 1:
        speaker, listener = random.sample(voters, 2)
        listener.party = speaker.party
        talks += 1
    return talks


def repainting(n):
    colours, turns = list(range(n)), 0
    while len(set(colours)) > 1:
        first, second = random.sample(range(n), 2)
        colours[second] = colours[first]
        turns += 1
    return turns


def glasses(n):
    full, rolls = [False] * n, 0
    while not all(full):
        glass = random.randint(1, n) - 1
        full[glass] = not full[glass]
        rolls += 1
    return rolls


def stickers(n):
    copies, bought = {k: 0 for k in range(n)}, 0  # noqa: C420
    while min(copies.values()) == 0:
        copies[random.randrange(n)] += 1
        bought += 1
    return bought


def tour(n):
    town, visited, days = 0, {0}, 0
    while len(visited) < n:
        town = random.choice([other for other in range(n) if other != town])
        visited.add(town)
        days += 1
    return days


def neighbours(people):
    days = sorted(int(365 * random.random()) for _ in range(people))
    return any(days[k] == days[k - 1] for k in range(1, people))


def full_house():
    deck = [rank + suit for rank in "23456789TJQKA" for suit in "shdc"]
    random.shuffle(deck)
    return sorted(Counter(card[0] for card in deck[:5]).values()) == [2, 3]


def harmonic(n):
    return sum(Fraction(1, k) for k in range(1, n + 1))


@pytest.mark.parametrize(
    ("play", "args", "mean"),
    [
        (glasses, (40,), 20 * sum(Fraction(2**k, k) for k in range(1, 41))),
        (stickers, (100,), 100 * harmonic(100)),
        (tour, (30,), 29 * harmonic(29)),
        (neighbours, (8,), 1 - Fraction(perm(365, 8), 365**8)),
        (consensus, (7,), 36),
        (repainting, (9,), 64),
        (full_house, (), Fraction(13 * 4 * 12 * 6, comb(52, 5))),
    ],
)
def test_large_games_have_their_textbook_means(play, args, mean):
    assert exactly(play, *args).mean() == mean


def test_the_display_says_what_was_merged():
    assert "0 to 29 are interchangeable, except for 0, so" in " ".join(str(exactly(tour, 30)._document()).split())


def test_cpython_notices_tokens_that_are_wrongly_taken_to_differ(monkeypatch, define):
    source = "def play():\n    x = random.randrange(3)\n    return sum(x == random.randrange(3) for _ in range(9))"
    monkeypatch.setattr(tokens.Token, "__eq__", lambda self, other: False)
    with pytest.raises(ChainError, match="a game returns"):
        exactly(define(source))


def test_a_vast_game_is_refused_long_before_the_limit_and_a_narrow_one_is_not(monkeypatch, define):
    checked = []
    weigh = graph.Graph._weigh
    monkeypatch.setattr(graph.Graph, "_weigh", lambda self: (checked.append(len(self.states)), weigh(self)))
    flips = "def play():\n x = 0\n for _ in range(60): x = (2 * x + random.randrange(2)) % {}\n return x % 7 == 0"
    with pytest.raises(TooLarge, match="more than 100,000 states"):
        read_with(define(flips.format(2**60)), None)
    assert max(checked) < 30_000
    with limits(states=5000):
        assert abs(read_with(define(flips.format(77)), None).mean() - Fraction(1, 7)) < 1e-15
