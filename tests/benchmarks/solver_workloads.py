"""The games that the solver benchmark times, each as a start and a plain Python step function."""

import random
from collections import defaultdict
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from itertools import permutations, product
from typing import Any, NamedTuple

HALF, QUARTER, SIXTH = Fraction(1, 2), Fraction(1, 4), Fraction(1, 6)


class Game(NamedTuple):
    start: Any
    step: Callable
    until: Callable
    weights: bool = False
    symbol: Any = None
    rules: dict | None = None
    """The same game as the arguments of `Rules`, from which `chains` then starts."""
    prism: str | None = None
    """The same game in the PRISM language, from which Storm then starts."""


def _prism(variables, until, moves, constants=""):
    """A variable is (name, most, start), and a move is (probability, {name: next value})."""
    declared = " ".join(f"{name}: [0..{most}] init {start};" for name, most, start in variables)
    updates = " + ".join(f"{p}: " + " & ".join(f"({name}' = {new})" for name, new in to.items()) for p, to in moves)
    module = f"module game {declared} [] !({until}) -> {updates}; [] {until} -> true; endmodule"
    return f'dtmc {constants} {module} label "end" = {until}; rewards true: 1; endrewards'


def _line(n, start, until, up, down, constants=""):
    return _prism([("k", n, start)], until, [(up, {"k": "k + 1"}), (down, {"k": "max(k - 1, 0)"})], constants)


def coupon(n):
    def step(k):
        yield k, Fraction(k, n)
        yield k + 1, Fraction(n - k, n)

    moves = [(f"k/{n}", {"k": "k"}), (f"1 - k/{n}", {"k": "k + 1"})]
    return Game(0, step, lambda k: k == n, prism=_prism([("k", n, 0)], f"k = {n}", moves))


def glasses(n):
    def step(full):
        yield full + 1, Fraction(n - full, n)
        yield full - 1, Fraction(full, n)

    return Game(0, step, lambda full: full == n, prism=_line(n, 0, f"k = {n}", f"1 - k/{n}", f"k/{n}"))


def cube(n):
    chance, full = Fraction(1, n), 2**n - 1

    def step(pattern):
        for glass in range(n):
            yield pattern ^ (1 << glass), chance

    names = [f"g{glass}" for glass in range(n)]
    moves = [(chance, {name: f"1 - {name}"}) for name in names]
    prism = _prism([(name, 1, 0) for name in names], " & ".join(f"{name} = 1" for name in names), moves)
    return Game(0, step, lambda pattern: pattern == full, prism=prism)


def hop(n):
    def step(zone):
        yield zone // 2, HALF
        yield (zone + 2 * n + 1) // 2, HALF

    moves = [(HALF, {"z": "floor(z/2)"}), (HALF, {"z": f"floor((z + {2 * n + 1})/2)"})]
    prism = _prism([("z", 2 * n, n)], f"z = 0 | z = {2 * n}", moves)
    return Game(n, step, lambda zone: zone in (0, 2 * n), prism=prism)


def _board(n, chances, start, weights):
    east, west, north, south = chances

    def step(place):
        x, y = place
        yield (x + 1, y), east
        yield (x - 1, y), west
        yield (x, y + 1), north
        yield (x, y - 1), south

    ways = [{"x": "x + 1"}, {"x": "x - 1"}, {"y": "y + 1"}, {"y": "y - 1"}]
    moves = [(Fraction(chance) / Fraction(sum(chances)), to) for chance, to in zip(chances, ways, strict=True)]
    prism = _prism([("x", n + 1, start[0]), ("y", n + 1, start[1])], f"x = 0 | y = 0 | x > {n} | y > {n}", moves)
    return Game(start, step, lambda place: not (0 < place[0] <= n and 0 < place[1] <= n), weights, prism=prism)


def grid(n):
    return _board(n, [QUARTER] * 4, (n // 2, n // 3), False)


def skew_grid(n):
    return _board(n, (1, 2, 3, 5), (n // 2, n // 3), True)


def decimal_grid(n):
    """Probabilities of 20 digits."""
    chances = [Decimal(f"0.{d}") for d in (12345678901234567891, 23456789012345678912, 34567890123456789123)]
    return _board(n, [*chances, 1 - sum(chances)], (n // 2, n // 3), False)


def random_graph(n):
    draw = random.Random(n).randrange
    moves = [[(draw(n), 1 + draw(9)) for _ in range(4)] for _ in range(n)]
    for exits in moves[::10]:
        exits.append((n, 1 + draw(9)))
    return Game(0, moves.__getitem__, lambda state: state == n, True)


def complete(n):
    """Every state leads to every other."""
    draw = random.Random(n).randrange
    moves = [[(target, 1 + draw(9)) for target in range(n + 1)] for _ in range(n)]
    return Game(0, moves.__getitem__, lambda state: state == n, True)


def ruin(n):
    import sympy

    p = sympy.Symbol("p")
    q, prism = 1 - p, _line(n, n // 2, f"k = 0 | k = {n}", "p", "1 - p", "const double p;")
    return Game(n // 2, lambda k: [(k + 1, p), (k - 1, q)], lambda k: k in (0, n), symbol=p, prism=prism)


def fair_ruin(n):
    return Game(n // 2, lambda k: [(k + 1, HALF), (k - 1, HALF)], lambda k: k in (0, n))


def countdown(n):
    """Acyclic, with short values: from an even number go down by one or two, from an odd one by one."""
    return Game(n, lambda k: [(k - 1, 1)] if k % 2 else [(k - 1, HALF), (k - 2, HALF)], lambda k: k == 0)


def _space(n, chances):
    def step(place):
        x, y, z = place
        near = (x + 1, y, z), (x - 1, y, z), (x, y + 1, z), (x, y - 1, z), (x, y, z + 1), (x, y, z - 1)
        return list(zip(near, chances, strict=True))

    return Game((n // 2, n // 3, n // 4), step, lambda place: min(place) < 1 or max(place) > n, True)


def space(n):
    return _space(n, [1] * 6)


def skew_space(n):
    return _space(n, (1, 2, 3, 5, 7, 4))


def funnel(n):
    """A grid that drifts to its centre, so that leaving takes astronomically long."""

    def step(place):
        x, y = place
        yield (x + 1, y), 9 if 2 * x < n else 1
        yield (x - 1, y), 1 if 2 * x < n else 8
        yield (x, y + 1), 7 if 2 * y < n else 1
        yield (x, y - 1), 1 if 2 * y < n else 9

    return grid(n)._replace(step=step, weights=True, prism=None)


def _race(n, jumps):
    def step(square):
        for roll in range(1, 7):
            yield jumps.get(square + roll, square + roll), SIXTH

    return Game(0, step, lambda square: square >= n)


def race(n):
    return _race(n, {})


def stumble(n):
    """A band with cycles: the die shows -2, -1, 1, 2, 3 or 4."""
    return Game(0, lambda k: [(max(k + roll, 0), SIXTH) for roll in (-2, -1, 1, 2, 3, 4)], lambda k: k >= n)


def match(n):
    """An acyclic grid: first to n points."""
    return Game((0, 0), lambda s: [((s[0] + 1, s[1]), 2), ((s[0], s[1] + 1), 3)], lambda s: n in s, True)


def _written(start, most, until, moves):
    """The same rules for us and for Storm. No variable passes `most`, and a move is (next values, probability)."""
    rules = {"start": start, "until": until, "moves": [{"to": to, "probability": str(p)} for to, p in moves]}
    variables = [(name, most, value) for name, value in start.items()]
    prism = _prism(variables, until.replace("==", "=").replace(" or ", " | "), [(p, to) for to, p in moves])
    return {"rules": rules, "prism": prism}


def first_to(n, p=HALF):
    q = 1 - p
    written = _written({"a": 0, "b": 0}, n, f"a == {n} or b == {n}", [({"a": "a + 1"}, p), ({"b": "b + 1"}, q)])
    return Game((0, 0), lambda s: [((s[0] + 1, s[1]), p), ((s[0], s[1] + 1), q)], lambda s: n in s, **written)


def lopsided_first_to(n):
    return first_to(n, Fraction(3, 5))


def three_first_to(n):
    """Among three players, at odds of 3 to 2 to 1."""
    chances = HALF, Fraction(1, 3), SIXTH

    def step(scores):
        a, b, c = scores
        return list(zip(((a + 1, b, c), (a, b + 1, c), (a, b, c + 1)), chances, strict=True))

    moves = [({name: f"{name} + 1"}, chance) for name, chance in zip("abc", chances, strict=True)]
    written = _written(dict.fromkeys("abc", 0), n, f"a == {n} or b == {n} or c == {n}", moves)
    return Game((0, 0, 0), step, lambda scores: n in scores, **written)


def urn(n):
    """Draw from n red balls and n black until one colour is gone."""

    def step(balls):
        red, black = balls
        return [((red - 1, black), Fraction(red, red + black)), ((red, black - 1), Fraction(black, red + black))]

    moves = [({name: f"{name} - 1"}, f"{name}/(r + b)") for name in "rb"]
    written = _written({"r": n, "b": n}, n, "r == 0 or b == 0", moves)
    return Game((n, n), step, lambda balls: 0 in balls, **written)


def ruin_rules(n):
    moves = [({"k": "k + 1"}, HALF), ({"k": "k - 1"}, HALF)]
    return fair_ruin(n)._replace(**_written({"k": n // 2}, n, f"k == 0 or k == {n}", moves))


def towers(n):
    def step(piles):
        for giver, taker in permutations(range(3), 2):
            after = list(piles)
            after[giver] -= 1
            after[taker] += 1
            yield tuple(after), SIXTH

    moves = [({a: f"{a} - 1", b: f"{b} + 1"}, SIXTH) for a, b in permutations("xyz", 2)]
    written = _written(dict.fromkeys("xyz", n), 3 * n, "x == 0 or y == 0 or z == 0", moves)
    return Game((n, n, n), step, lambda piles: 0 in piles, **written)


def cascade(stages):
    """A d4 gives the number of d6, their total the number of d8, and so on. The last total is the cost "sum"."""
    faces, last = (4, 6, 8, 12, 20), stages - 1

    def step(state):
        stage, left, total = state
        for face in range(1, faces[stage] + 1):
            if stage == last:
                yield (stage, left - 1, 0), 1, {"sum": face}
            else:
                yield (stage + 1, total + face, 0) if left == 1 else (stage, left - 1, total + face), 1

    return Game((0, 1, 0), step, lambda state: state[1] == 0, True)


def penney(seed):
    """Tiny, with a cheap step: a race between two patterns of seven flips."""
    draw = random.Random(seed).choices
    patterns = ["".join(draw("HT", k=7)) for _ in range(2)]

    def step(seen):
        for face in "HT":
            run = seen + face
            while not any(pattern.startswith(run) for pattern in patterns):
                run = run[1:]
            yield run, Fraction(1, 2)

    return Game("", step, lambda seen: seen in patterns)


def one_die(seed):
    """Tiny: one die on a board of 13 squares with a snake or ladder, and a bounce at the end."""
    return _small_board(seed, 1)


def two_dice(seed):
    return _small_board(seed, 2)


def _small_board(seed, dice):
    draw = random.Random(seed).randrange
    jumps = {draw(1, 12): draw(12) for _ in range(2)}

    def step(square):
        chances = defaultdict(Fraction)
        for faces in product(range(1, 7), repeat=dice):
            reached = 12 - abs(12 - square - sum(faces))
            chances[jumps.get(reached, reached)] += Fraction(1, 6**dice)
        return chances.items()

    return Game(0, step, lambda square: square == 12)


def snakes(n):
    """The race, with a snake or a ladder of up to 50 squares on about every tenth."""
    chance = random.Random(n)
    return _race(n, {k: max(k + chance.randint(-50, 50), 0) for k in chance.sample(range(1, n), n // 10)})


def heads(n):
    return Game(0, lambda run: [(run + 1, HALF), (0, HALF)], lambda run: run == n)


def hanoi(n):
    def step(pegs):
        tops = [pegs.index(peg) if peg in pegs else n for peg in range(3)]
        for disc in tops:
            for peg in range(3):
                if disc < tops[peg]:
                    yield (*pegs[:disc], peg, *pegs[disc + 1 :]), 1

    goal = (2,) * n
    return Game((0,) * n, step, lambda pegs: pegs == goal, True)


def painting(n):
    def step(counts):
        for i, giver in enumerate(counts):
            yield counts, giver * (giver - 1)
            for j, taker in enumerate(counts):
                if i != j:
                    after = list(counts)
                    after[i] += 1
                    after[j] -= 1
                    yield tuple(sorted(filter(None, after))), giver * taker

    return Game((1,) * n, step, lambda counts: len(counts) == 1, True)


def walk(dimensions):
    """Without a bound, so it must be refused."""
    if dimensions == 1:
        return fair_ruin(0)._replace(until=lambda k: False)
    return grid(0)._replace(until=lambda place: False, prism=None)


def game(row):
    """A row is named as in "skew_grid 50"."""
    name, size = row.split()
    return globals()[name](int(size))
