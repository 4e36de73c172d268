"""What the state leaves out or copies must not show, and the games that CPython plays must notice if it does."""

import textwrap

import pytest
import sympy

from chains import Chain, ChainError, exactly
from chains._api.exactly import Result
from chains._base.errors import TooLarge
from chains._simulation.running import costs, rebuild
from chains._simulation.simulation import read_simulation
from chains._simulation.values import cards, uniform

COIN = "random.getrandbits(1)"


def game(*lines, before=""):
    return before + "\ndef play():\n" + "".join(f"    {line}\n" for line in lines)


MASTERMIND = game(
    "a, b = random.choices('xy', k=3), random.choices('xy', k=3)",
    "n = sum(x == y for x, y in zip(a, b))",
    "return n, a == b",
)
CARD = "import dataclasses\n@dataclasses.dataclass(frozen=True, order=True)\nclass Card:\n    rank: int"
SAME_AS_CPYTHON = [
    game("c = collections.Counter('ba')", "each = c.elements()", f"c['a'] += {COIN}", "return ''.join(each)"),
    game(
        "dice = rng.integers(1, 3, size=3)",
        "return isinstance(dice.sum(), int)",
        before="rng = np.random.default_rng()",
    ),
    game("hand = {Card(random.randint(1, 3)) for _ in range(3)}", "return sorted(hand)[0].rank", before=CARD),
    game(
        "(top,) = random.sample(DECK, 1)", "return top == max(DECK), top is DECK[0]", before="DECK = [(1, 2), (3, 4)]"
    ),
    game("d = dict.fromkeys('ab', set())", f"d['a'].add({COIN})", "return sum(d['b'])"),
    game("q = collections.deque([1, 2])", f"for k, x in enumerate(q): q[k - 1] = x + {COIN}", "return sum(q)"),
    game("try:", f"    return random.randrange({COIN})", "except ValueError:", "    return 5"),
    MASTERMIND,
    game(
        "doors = [('car', 1), ('goat', 2), ('goat', 3)]",
        "mine = random.choice(doors)",
        "opened = random.choice([d for d in doors if d is not mine and d[0] != 'car'])",
        "return [d[0] for d in doors if d is not mine and d is not opened][0]",
    ),
    game("t = ([],)", "t[0].append(t)", "u = t", f"k = {COIN}", "return k, u is t, t[0][0] is t"),
    game("def f(k): return f(k - 1) if k else f", f"return f({COIN}) is f, f.__name__"),
    game(
        "alive = [1, 2, 3]",
        "for shot, who in enumerate(itertools.cycle(alive)):",
        "    if len(alive) == 1 or shot == 4: return who",
        f"    if who in alive and {COIN}: alive.remove(max(p for p in alive if p != who))",
    ),
    game("xs_turn = xs_length = 5", "xs = [random.randrange(3) for _ in range(3)]", "return len(set(xs)) * xs_turn"),
    game("_source = 3", f"g = (k + _source for k in [{COIN}])", "return next(g)"),
    game("left = set('abcdefghij')", "hand = list(left)", "return hand[random.randrange(len(hand))]"),
    game("left = set(range(12))", "ways = [k for k in left if k % 2]", "return random.choice(ways), len(ways)"),
    game("t = 0", "for name in set('abcdef'):", f"    t += ord(name) * {COIN}", "return t"),
    game("s = {'x', 'y', 'z'}", f"return dict(zip(s, map(ord, s)))['x'] + {COIN}"),
    game("hands = [{1, 2}, {3}]", f"hands.remove({{1, 2}} if {COIN} else {{3}})", "return len(hands[0])"),
    game("d = collections.defaultdict(int)", f"print('%d' % d[{COIN}], d[0, 1])", "return len(d)"),
    game("log = print", f"log({COIN}, end='')", "return (0.5).__class__ is float"),
    game("try:", f"    print(f'{{1 / {COIN}}}')", "except ZeroDivisionError:", "    return 0", "return 1"),
]


@pytest.mark.parametrize("source", SAME_AS_CPYTHON)
def test_the_law_is_that_of_cpython(source, define, enumerated, capsys):
    result, law = exactly(define(source)), enumerated(source)
    assert {value: result.pmf(value) for value in law} == law
    assert not capsys.readouterr().out


REFUSALS = [
    (game("s = {1}", "each = iter(s)", f"s.add({COIN})", "return sum(each)"), "RuntimeError"),
    (
        game("m = map(lambda k: 1 // k, [0, 1])", "try: next(m)", f"except Exception: {COIN}", "return next(m, 0)"),
        "after an error",
    ),
    (game("x, y = random.randint(1, 9), random.randint(1, 9)", "return next(iter({x, y})) == x"), "order of a set"),
    (game("return list(set('abcdefghijk'))[3] == 'f'"), "order of a set"),
    (game("r = [random.randint(1, 3) for _ in range(2)]", "return max(set(r), key=r.count)"), "order of a set"),
    (game(f"return str([{{'a', 'b'}}]), {COIN}"), "set is turned into text"),
    (game("d = {1: 1, 2: 2}", "for k in d:", f"    if {COIN}: del d[k]", "return 1"), "RuntimeError"),
    (game("s = {1, 2}", "for k in s:", "    s.remove(k); s.add(k + 2)", "return 1"), "changed while"),
    (game("q = collections.deque([1])", "for k in q:", f"    if {COIN}: q.pop()", "return 1"), "RuntimeError"),
    (game(f"if {COIN}: x = 1", "y = [x]", "return 1"), "line 4: a variable is read before"),
    (game("x = 1", f"if {COIN}: del x", "print(x)", "return 1"), "line 5: a variable is read before"),
    (game("f = lambda: x is None", f"if {COIN}: x = 1", "return f()"), "read before"),
    (game(f"return 10**6 + {COIN} is 10**6 + {COIN}"), "compares equal values"),
    (game("u = np.random.rand(2)", "return (u[0] < 0.5) * (u[1] < 0.5) + (u[0] < 0.1)"), "booleans are added"),
    (game("collections.Counter.update(C, 'a')", "return 1", before="C = collections.Counter('a')"), "changes `C`"),
    (game("np.zeros(1).dump('never')", "return 1"), "outside the game"),
    (game("import this", "return this.s"), "`this` is not known"),
]


@pytest.mark.parametrize(("source", "message"), REFUSALS)
def test_refusals(source, message, define):
    with pytest.raises(ChainError, match=message):
        exactly(define(source))


GROWTH = [
    ("3", "x = x * x", "number grows"),
    ("3", "x **= x", "number grows"),
    ("[1.5]", "x[0] *= x[0]", "number grows"),
    ("1", "x = x << x", "number grows"),
    ("1", "x *= 2**40", "keep growing. What grows is `x`"),
    ("'ab'", "x = x.replace('a', 'aaa')", "grows to more than"),
    ("'ab'", "x = f'{x}{x}'", "grows to more than"),
    ("'a' * 10**5", "x = 'a' + x", "too long"),
    ("[0]", "x = [*x, *x]", "collections that keep growing"),
    ("[0]", "x = x * 10**9", "grows to more than"),
    ("0", "x = random.sample(range(2 * 10**5), 2)", "more than 100,000 items"),
]


@pytest.mark.parametrize(("start", "step", "message"), GROWTH)
def test_what_grows_is_refused(start, step, message, define):
    with pytest.raises(TooLarge, match=message):
        exactly(define(game(f"x = {start}", f"while {COIN}:", f"    {step}", "return x == 0 or len([x][:1])")))


def test_lambdas_that_swapped_places_in_their_file_are_refused(tmp_path):
    path, space = tmp_path / "game.py", {}
    exec(compile("f, g = lambda: 1, lambda: 2", str(path), "exec"), space)
    path.write_text("g, f = lambda: 2, lambda: 1")
    with pytest.raises(ChainError, match="has changed"):
        exactly(space["f"])


def test_cpython_notices_cards_that_are_wrongly_taken_for_one(define, monkeypatch):
    one = {}
    monkeypatch.setattr(rebuild, "Forgotten", lambda dealing: one.setdefault(dealing, cards.Forgotten(dealing)))
    with pytest.raises(ChainError, match="not read rightly"):
        _read(define(MASTERMIND))


def test_cpython_notices_a_wrong_cost_in_a_game_with_a_full_deck(define, monkeypatch):
    play = define(
        game("d = [k % 4 for k in range(52)]", "random.shuffle(d)", "n = 0", "while d.pop(): n += 1", "return n")
    )
    charge = costs.Charging.charge
    monkeypatch.setattr(costs.Charging, "charge", lambda *move: 2 * charge(*move))
    with pytest.raises(ChainError, match="a game returns"):
        exactly(play)


def test_cpython_notices_wrong_weights_of_merged_outcomes(define, monkeypatch):
    merged = cards.Pack.of
    monkeypatch.setattr(cards.Pack, "of", lambda dealing, items: merged(dealing, set(items)))
    with pytest.raises(ChainError, match="more often"):
        exactly(define(game("return random.sample([0, 0, 0, 1], 1)[0]")))


def test_cpython_notices_a_fault_in_a_game_with_symbols(define, monkeypatch):
    play = define("def play(p):\n    return random.random() > p")
    monkeypatch.setattr(uniform.Uniform, "__gt__", uniform.Uniform.__lt__)
    with pytest.raises(ChainError, match="a game returns"):
        exactly(play, sympy.Symbol("p"))


@pytest.mark.parametrize(
    "loop",
    [
        "for _ in range(6):\n  x = (x + random.randrange(2)) % 3",
        "for _ in range(6):\n  x = x and random.randrange(2)\n  if not x: x = 1\nelse:\n  x += 5",
        "for _ in range(6):\n  if x != 1: x = random.randrange(3)\n  else: x = 0",
        "for _ in range(2):\n  for _ in range(3): x ^= random.random() < 0.5 * x + 0.25",
        "while x < 3:\n  x += 1\n  for _ in range(3):\n    if random.randrange(2): x += 1; break",
        "for t in range(5):\n  if random.randrange(2): break\nx = t",
        "for _ in range(3):\n  if random.randrange(2) and depth: return play(depth - 1)\n  x += 1",
    ],
)
def test_the_turns_of_a_counted_loop_move_alike_until_its_end(loop, define, enumerated):
    source = f"def play(depth=1):\n x = 0\n{textwrap.indent(loop, ' ')}\n return int(x)"
    result, law = Result(*_read(define(source))), enumerated(source)
    assert {value: result.pmf(value) for value in law} == law


def _read(play):
    model, reading = read_simulation(play, (), {})
    return Chain(model), reading
