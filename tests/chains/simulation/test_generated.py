"""Generated programs, against CPython on every sequence of their draws. CHAINS_EXAMPLES sets how many.

A program is made from kits, each of which has some variables and what can be done with them.
In a part, @e stands for a number, @t for a test, @v for a variable that holds a number, and @d for a draw of 0 or 1.
"""

import os
import random
import re
import textwrap
from typing import NamedTuple

import pytest

from chains import ChainError, exactly

EXAMPLES = int(os.environ.get("CHAINS_EXAMPLES", "6"))
PREAMBLE = """
from collections import Counter, defaultdict, deque, namedtuple
from dataclasses import dataclass, field
from enum import Enum
from fractions import Fraction
import bisect, operator, statistics
rng = np.random.default_rng()
Pair, PRIZES = namedtuple("Pair", "x y"), {0: [1, 2], 1: [3]}
class Side(Enum):
    LEFT = 0
    RIGHT = 1
class Box:
    def __init__(self, n=0): self.n, self.log = n, []
    @property
    def next(self):
        self.n += 1
        return self.n
    def __iadd__(self, k):
        self.n += k
        return self
class Lucky(Box):
    def __init__(self): super().__init__(random.getrandbits(1))
@dataclass(order=True)
class Scored:
    score: int
    name: str = field(compare=False)
def spin(k):
    count = 0
    for _ in range(2):
        count += k
        if random.getrandbits(1): break
    return count
def down(k): return 0 if k <= 0 or random.getrandbits(1) else 1 + down(k - 1)
def double(items): items *= 2
def grow(items, k): items += [k]
def ticks(k):
    while True:
        k += 1
        yield k
def code(value): return sum(k * ord(c) for k, c in enumerate(str(value), 1))
"""


class Kit(NamedTuple):
    opening: list[str]
    numbers: list[str]
    tests: list[str]
    steps: list[str]
    draws: list[str]


def kit(*parts):
    """A broken bar parts the options, and a semicolon the lines of one option."""
    return Kit(*([option.strip().replace(" ; ", "\n") for option in part.split(" ¦ ")] for part in parts))


PLAIN = kit(
    "a, b, c = 0, 1, 0",
    "a ¦ b ¦ c ¦ a ¦ b ¦ 1 ¦ 2 ¦ -1 ¦ (@e + @e) ¦ (@e - @e) ¦ (2 * @e) ¦ (@e % 2) ¦ (@e % 3) ¦ (@e * @e) ¦ (@e // 2) ¦ "
    "abs(@e) ¦ max(@e, @e) ¦ (@e if @t else @e) ¦ int(@t) ¦ (@e or @e) ¦ len(PRIZES[a % 2])",
    "(@e < @e) ¦ (@e == @e) ¦ (@e >= 1) ¦ (@e > 3) ¦ (@t and @t) ¦ (not @t) ¦ (0 < @e <= 2) ¦ (@e in (1, 2))",
    "@v += @e ¦ @v += 1 ¦ @v -= @e ¦ @v = @e ¦ @v *= 2 ¦ @v //= 2 ¦ @v %= 3 ¦ a, b = b, a + 1 ¦ if @t: return @e ¦ "
    "print(@e, f'{a / 2}', str(@e), @t) ¦ try: c = 6 // @e ; except ZeroDivisionError: c = 7 ¦ "
    "match int(@e), int(@e): ;   case (0, k) | (k, 1): c += k ;   case _: c -= 1",
    "@v += @d ¦ @v = random.choice([0, @e]) ¦ @v += spin(@e) ¦ @v += down(2) ¦ @v -= random.random() < 0.25 ¦ "
    "@v += sum(@d for _ in range(2)) ¦ @v += any(@d for _ in range(2)) ¦ print(c := @d)",
)
KITS = {
    "lists": kit(
        "rolls, more = [1, 2], [1, 2] ; other = rolls ¦ rolls = [@d + 1 for _ in range(3)] ; more = other = [1, 1, 2]",
        "len(rolls) ¦ rolls[-1] ¦ rolls[-2] ¦ other[-1] ¦ sum(rolls) ¦ max(other) ¦ rolls.count(1) ¦ len(set(rolls)) ¦ "
        "sorted(rolls)[0] ¦ rolls[0] ¦ code(rolls) ¦ Counter(rolls).most_common(1)[0][0] ¦ len(more) ¦ "
        "statistics.mode(rolls) ¦ bisect.bisect(sorted(rolls), 1) ¦ functools.reduce(operator.sub, rolls)",
        "(3 in rolls) ¦ (rolls[-2:] == [2, 2]) ¦ (rolls == more) ¦ (rolls < other) ¦ (rolls is other) ¦ "
        "(more is not other) ¦ ([rolls] == [other]) ¦ (rolls in [more, other]) ¦ (type(rolls) is list)",
        "other = rolls[:] ¦ other.append(@e) ¦ rolls = rolls + [@e] ¦ rolls += [@e] ¦ grow(other, @e) ¦ double(more) ¦ "
        "more, other = other, more ¦ rolls.sort() ¦ rolls.reverse() ¦ other[0] += 1 ¦ rolls[:1] = [@e] ¦ "
        "print(rolls, rolls[-1]) ¦ heapq.heappush(more, @e) ¦ other = copy.deepcopy(rolls) ¦ more = copy.copy(other)",
        "rolls.append(random.randint(2, 3)) ¦ more.append(@d + 1) ¦ other += [@d] ¦ rolls.extend([@d, 1]) ¦ "
        "other = random.choice([rolls, more]) ¦ c += random.choice(rolls[-2:])",
    ),
    "cards": kit(
        "deck, hand = [0, 1, 1], [1, 0, 1] ; random.shuffle(deck) ¦ "
        "hand = random.sample(range(9), 2) ; deck = [4, 8] ¦ "
        "deck, hand = random.choices([0, 1], k=3), random.choices([0, 1], k=3) ¦ "
        "deck = [0, 1, 2] ; random.shuffle(deck) ; hand = deck[:]",
        "deck[0] ¦ deck[-1] ¦ (hand[0] % 2) ¦ (hand[1] // 5) ¦ deck.index(min(deck)) ¦ sum(hand) ¦ code(deck) ¦ "
        "sum(x == y for x, y in zip(deck, hand)) ¦ len({tuple(deck), tuple(hand)}) ¦ [deck, hand].count(deck)",
        "(hand[0] < hand[1]) ¦ (hand[1] in (2, 3)) ¦ (deck == hand) ¦ (deck[:2] != hand[:2]) ¦ (deck < hand) ¦ "
        "(deck == deck[::-1]) ¦ (tuple(deck) == tuple(hand)) ¦ (deck[0] is hand[0]) ¦ ({0: deck} == {0: hand})",
        "deck.append(deck.pop(0)) ¦ hand = deck[:] ¦ deck.reverse() ¦ hand[0], deck[0] = deck[0], hand[0] ¦ "
        "for card in deck: c += card ¦ for card in hand: b += card > 0 ¦ deck += hand[:1] ¦ print(deck[0], hand) ¦ "
        "first, *rest = hand ; c += first",
        "c += @d ¦ random.shuffle(hand) ¦ c += deck[@d] ¦ deck[@d] += 1",
    ),
    "text": kit(
        "text, word = 'ab', 'ab'",
        "len(text) ¦ text.count('a') ¦ code(text) ¦ text.find('bb') ¦ ord(text[-1]) ¦ len('%s-%d' % (word, a))",
        "('aa' in text) ¦ text.endswith('bb') ¦ (text == word) ¦ (text[-2:] == word) ¦ (text < word)",
        "text = text + 'a' ¦ word = text ¦ word *= 2 ¦ text = text[1:] + 'b' ¦ word = f'{word}{a}' ¦ print(text)",
        "text += random.choice('ab') ¦ word += 'ab'[@d] ¦ text = random.choice('ab') + text",
    ),
    "dicts": kit(
        "table, counts = {'y': 0, 'x': 0}, defaultdict(int) ; twin = table ¦ "
        "table, counts = {'y': 1, 'x': 0}, Counter() ; twin = {'x': 0, 'y': 1}",
        "table['x'] ¦ min(table.values()) ¦ sum(table.values()) ¦ len(counts) ¦ counts[1] ¦ code('%s' % table) ¦ "
        "code([twin]) ¦ code(f'{(table,)}') ¦ ord(max(table, key=table.get)) ¦ next(iter(counts), 5) ¦ "
        "code(sum({k: [k] for k in counts}.values(), [])) ¦ [*table.values()][0] ¦ code(table | twin) ¦ "
        "code('{}'.format(twin.items())) ¦ ord(next(reversed(twin)))",
        "(table == twin) ¦ (table is twin) ¦ (0 in counts) ¦ (1 in table.values()) ¦ (table.keys() == twin.keys())",
        "table['x'] += @e ¦ twin |= {'z': 1} ¦ twin = dict(table) ¦ table['y'] = table.pop('y') ¦ print(counts[0]) ¦ "
        "print(f'{counts[2]:3d}') ¦ for key in table: table[key] += 1 ¦ for key in counts: counts[key + 1] = 1 ¦ "
        "for key, item in twin.items(): c = 2 * c + item ¦ twin.update(w=2) ¦ counts.pop(0, 0)",
        "table[random.choice('xy')] += 1 ¦ counts[1 - @d] += 1 ¦ for key in counts: counts[key] += @d",
    ),
    "sets": kit(
        "seen, left = set(), {1, 9, 17} ; same = seen ¦ seen, left = {8}, {'x', 'y'} ; same = {8}",
        "len(seen) ¦ sum(seen) ¦ len(left) ¦ max(seen, default=0) ¦ sum(k * k for k in seen) ¦ len(seen | same) ¦ "
        "[seen, same].index(same) ¦ len(max(seen, same, key=len) & seen) ¦ code(sorted(left)) ¦ code(list(seen))",
        "(0 in seen) ¦ (seen == same) ¦ (seen <= same) ¦ (seen is same) ¦ (frozenset(seen) in {frozenset(same)})",
        "seen |= {@e} ¦ same -= {0} ¦ same = seen | {1} ¦ seen ^= {8} ¦ for k in seen: c += k ¦ "
        "for k in seen: same.discard(0) ¦ seen.discard(@e)",
        "seen.add(8 * @d) ¦ same.add(@d) ¦ if left: left.remove(random.choice(list(left))) ¦ "
        "for k in left: c += @d ¦ if left: c += code(random.choice([k for k in left]))",
    ),
    "identity": kit(
        "doors = [(1, 'car'), (2, 'goat')] ; pick = last = doors[0] ¦ "
        "doors = [frozenset([1]), frozenset([2])] ; pick = last = doors[0] ¦ "
        "doors = [lambda: 0, lambda: 1] ; pick = last = doors[1] ¦ doors = ['car', 'goat'] ; pick = last = 'car' ¦ "
        "doors = [Box(), Box()] ; pick = last = doors[0] ¦ doors = list(Side) ; pick = last = Side.LEFT ¦ "
        "doors = [Pair(0, [1]), Pair(0, [1])] ; pick = last = doors[0] ¦ doors = [500, 1000] ; pick = last = 500 ¦ "
        "doors = [functools.partial(max, 1), functools.partial(max, 1)] ; pick = last = doors[0] ¦ "
        "doors = [[0], [0]] ; pick = last = doors[1] ¦ doors = [0.5, None] ; pick = last = doors[0]",
        "doors.index(pick) ¦ sum(door is not pick for door in doors) ¦ doors.count(last)",
        "(pick is last) ¦ (pick is doors[0]) ¦ (pick == last) ¦ (last in doors[:1]) ¦ ([pick] == [last]) ¦ "
        "(pick is None) ¦ isinstance(pick, (float, tuple))",
        "last = pick ¦ doors.reverse() ¦ doors = doors[:] ¦ pick, last = last, pick",
        "pick = random.choice(doors) ¦ random.shuffle(doors) ¦ (last,) = random.sample(doors, 1) ¦ "
        "pick = [random.choice(doors) for _ in range(3)][1]",
    ),
    "objects": kit(
        "box = mate = Box() ; team = {'z': Scored(0, 'z'), 'a': Scored(0, 'a')} ; spot = Pair(0, 0) ¦ "
        "box, mate = Lucky(), Box() ; team = {'z': Scored(1, 'z'), 'a': Scored(0, 'a')} ; spot = Pair(1, 0)",
        "box.n ¦ mate.n ¦ box.next ¦ len(mate.log) ¦ ord(max(team.values()).name) ¦ spot.x ¦ code(team) ¦ "
        "ord(sorted(team.values())[0].name) ¦ sum(box.log) ¦ Side(a % 2).value",
        "(box is mate) ¦ (team['z'] == team['a']) ¦ (team['z'] < team['a']) ¦ isinstance(box, Lucky) ¦ "
        "(spot == (1, 0))",
        "box.n += @e ¦ mate += 1 ¦ mate = copy.copy(box) ¦ mate = copy.deepcopy(box) ¦ print(box.next) ¦ "
        "box.log.append(@e) ¦ spot = spot._replace(x=@e) ¦ box, mate = mate, box",
        "box.n += @d ¦ team[random.choice('az')].score += 1 ¦ mate.log += [@d] ¦ mate = Lucky()",
    ),
    "iterators": kit(
        "row = [1, 1, 2, 3] ; flow = itertools.cycle(row) ¦ row = [1, 2, 2] ; flow = iter(row) ¦ "
        "row = [3, 1, 1] ; flow = reversed(row) ¦ row = [1, 2] ; flow = ticks(0) ¦ "
        "row = [1, 1, 2] ; flow = itertools.chain.from_iterable([row, row]) ¦ "
        "row = [1, 1, 2, 2] ; flow = (len(list(run)) for _, run in itertools.groupby(row)) ¦ "
        "row = [1, 1, 2] ; flow = (next(run, 0) for _, run in list(itertools.groupby(row))) ¦ "
        "row = [1, 2, 3] ; flow = itertools.accumulate(row) ¦ row = [1, 2, 3] ; flow = map(abs, row) ¦ "
        "row = [1, 2, 3] ; flow = (k + a for k in row if k != b) ¦ row = deque([1, 2], 3) ; flow = itertools.count(2)",
        "next(flow, 0) ¦ len(row) ¦ sum(itertools.islice(flow, 2)) ¦ sum(itertools.islice(flow, a % 4, 2)) ¦ "
        "sum(itertools.islice(flow, 0, 3, 2)) ¦ sum(x * y for x, y in zip(flow, row)) ¦ "
        "sum(x - y for x, y in itertools.pairwise(row)) ¦ len(list(itertools.combinations(row, 2)))",
        "(2 in itertools.islice(flow, 3)) ¦ all(k > 1 for k in itertools.islice(flow, 2))",
        "row.append(@e) ¦ if row: row.pop() ¦ if 1 in row: row.remove(1) ¦ flow = itertools.chain([7], flow) ¦ "
        "for k, item in enumerate(flow): ;   c += item ;   if k: break ¦ print(*itertools.islice(flow, 1)) ¦ "
        "for item in row: ;   if item == 1: row.remove(1)",
        "row.append(@d) ¦ if @d and row: del row[0] ¦ c += @d * next(flow, 0) ¦ "
        "c += max((@d for _ in range(2)), key=lambda k: k - @d)",
    ),
    "closures": kit(
        "def bump(k=1): ;   nonlocal a ;   a += k ;   return a ; act = bump ; acts = [lambda: k + b for k in range(2)]",
        "bump() ¦ act() ¦ acts[0]() ¦ (lambda x, *y, z=c: x + len(y) + z)(@e, 0)",
        "(act is bump) ¦ (act == acts[1]) ¦ (act in acts)",
        "bump(k=@e) ¦ act = functools.partial(bump, 2) ¦ if @t: late = 1 ; c += late is None ¦ acts.reverse()",
        "act = random.choice([bump, acts[1]]) ¦ bump(@d) ¦ c += bump() * @d + a",
    ),
    "reals": kit(
        "u, x = 0.3, 0.5 ¦ u, x = random.random(), Fraction(1, 3) ¦ u, x = random.uniform(0, 1), 0",
        "int(u * 4) ¦ math.floor(2 - 4 * u) ¦ round(2 * u) ¦ int(x * 4) ¦ math.ceil(x)",
        "(u < 0.5) ¦ (u > 0.25) ¦ (1 - u < 0.25) ¦ (x > 1) ¦ (type(x) is float) ¦ isinstance(u, float)",
        "x += 0.25 ¦ x /= 2 ¦ x = x * @e ¦ x **= 2 ¦ print(u < 0.75, f'{u:.2f} {x}') ¦ if @t: return x",
        "u = random.random() ¦ x += @d / 2 ¦ x += random.choices([0, 1], [1, 3])[0]",
    ),
    "arrays": kit(
        "dice = view = rng.integers(1, 3, size=3) ¦ dice = np.zeros(3, int) ; view = dice[1:] ¦ "
        "dice = rng.permutation(3) ; view = np.arange(3) ¦ dice = view = rng.choice([1, 4], 3)",
        "dice.sum() ¦ view.max() ¦ dice[0] ¦ view[-1] ¦ (dice == 1).sum() ¦ np.count_nonzero(view > 1) ¦ len(dice) ¦ "
        "np.sort(dice)[1] ¦ (dice * 2 - 1).min() ¦ len(np.unique(dice)) ¦ np.argmax(dice) ¦ int(3 * dice.mean() + 0.5)",
        "(dice is view) ¦ (dice > 1).any() ¦ np.array_equal(dice, view) ¦ (2 in dice) ¦ all(view > 0)",
        "double(dice) ¦ dice += 1 ¦ view -= 1 ¦ view %= 2 ¦ dice //= 2 ¦ dice = dice + 1 ¦ view = dice.copy() ¦ "
        "view[0] = @e ¦ np.add.at(dice, 0, 1) ¦ dice.sort() ¦ c += (dice[0] > 1) + (dice[1] > 1) ¦ "
        "try: c += int(dice[0] / view[1] > 0) ; except Exception: c = 9",
        "dice[@d] += 1 ¦ c += rng.integers(2) ¦ c += (rng.random(1) < 0.25).sum() ¦ view += rng.integers(2)",
    ),
    "counted": kit(
        "days = set()",
        "len(days)",
        "(len(days) > 1)",
        "days = set()",
        "days.add(random.randint(1, 3))",
    ),
}

FAIR_REFUSALS = "order of a set|numpy's|numpy gives a warning|compares equal values|changed while|rounding decides"


def program(name, seed):
    rng = random.Random(f"{name} {seed}")
    kits = [KITS[name], *rng.sample([other for other in KITS.values() if other is not KITS[name]], rng.randrange(2))]

    def part(role, depth=0):
        options = getattr(rng.choice([PLAIN, *kits, kits[0]]), role)
        text = rng.choice([option for option in options if "@e" not in option] if depth > 1 else options)
        return re.sub("@(.)", lambda match: filled(match[1], depth + 1), text)

    def filled(letter, depth):
        if letter in "et":
            return part("numbers" if letter == "e" else "tests", depth)
        return rng.choice("abc" if letter == "v" else ["random.getrandbits(1)", "random.randint(0, 1)"])

    def steps():
        lines = [part("steps") for _ in range(rng.randrange(3))]
        return [*lines, f"if {part('tests')}:", indented([part("steps")])] if rng.random() < 0.3 else lines

    def indented(lines):
        return textwrap.indent("\n".join(lines), "    ")

    opening = [rng.choice(each.opening).replace("@d", "random.getrandbits(1)") for each in (PLAIN, *kits)]
    loop = [*steps(), part("draws"), *steps(), *rng.choice([[], [f"if {part('tests')}: break"]])]
    result = rng.choice([part("numbers"), f"{part('numbers')} + c", f"{part('numbers')}, {part('tests')}"])
    body = [*opening, *steps(), f"for _ in range({rng.randint(2, 3)}):", indented(loop), *steps(), f"return {result}"]
    return f"{PREAMBLE}def play():\n{indented(body)}\n"


@pytest.mark.parametrize("name", KITS)
def test_a_generated_program_has_the_law_that_cpython_gives(define, enumerated, name):
    for seed in range(EXAMPLES):
        source = program(name, seed)
        shown = source.removeprefix(PREAMBLE)
        try:
            law = enumerated(source, most_games=300)
        except Exception:
            with pytest.raises(ChainError):
                exactly(define(source))
            continue
        if law is None:
            continue
        try:
            result = exactly(define(source))
        except ChainError as error:
            assert re.search(FAIR_REFUSALS, str(error)), shown
        else:
            assert {value: result.pmf(value) for value in law} == law, shown
