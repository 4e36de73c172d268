"""Functions read into Rules, and compared with them at sizes beyond those of the reader's own check."""

import itertools
import random
from collections import namedtuple
from fractions import Fraction

import numpy as np
import pytest
import sympy

import chains
from analytic import NoClosedForm, NoProof, Refuted, derive, prove
from analytic._python_to_rules import calls
from analytic._python_to_rules.reading import read_question
from chains import Chain, ChainError, exactly

p, q = sympy.symbols("p q")
Score = namedtuple("Score", "wins losses")


def glasses(n):
    def roll(full):
        yield full + 1, Fraction(n - full, n)
        yield full - 1, Fraction(full, n)

    return Chain.explore(0, roll, until=lambda full: full == n)


def frog(n):
    return Chain.explore(n, lambda left: [(j, j + 1) for j in range(left) if j != 3], until=0, weights=True)


def ruin(n, k):
    if not 0 < k < n:
        raise ValueError
    return Chain.explore(k, lambda coins: {coins + 1: 0.4, coins - 1: 0.6}, until={0, n})


def series(n):
    def step(score):
        if score == "over":
            return []
        if max(score) == n:
            return [("over", 1)]
        moves = [(score._replace(wins=score.wins + 1), p, {"wins": 1})]
        if score.losses < n:
            moves.append((Score(score.wins, score.losses + 1), 1 - p))
        return moves

    return Chain.explore(Score(0, 0), step)


def collect(n):
    have = rolls = 0
    while have < n:
        rolls += 1
        if random.randint(1, n) > have:
            have += 1
    return rolls


def streak(n):
    run, last = 0, None
    for flips in itertools.count(1):
        side = random.choice("HT")
        run = run + 1 if side == last else 1
        last = side
        if run == n:
            return 2 * flips - 1
    return None


def walk(n):
    spot = 1
    while 0 < spot <= n:
        spot += 1 if np.random.rand() < 2 / 3 else -1
    return "home" if spot else "lost", spot


def there_and_back(n):
    floor, stops = random.randint(1, n), 0
    while floor:
        floor = random.randrange(floor)
        stops += floor
    for _ in range(n):
        if random.uniform(0, 4) < 1:
            break
        stops += 1
    return stops


def past_certainty(n):
    level = tries = 0
    while level < n:
        tries += 1
        level += random.random() < (level + 1) / 3 and random.randint(1, 4) <= level + 2
    return tries


def until_zero(n):
    from random import random as unit

    total = 0
    while (roll := int(unit() * n)) != 0:
        print(f"{roll} {abs(total)}")
        total += roll
    return total


def first_repeat(n, first=1):
    for day in range(first, n + 1):
        if random.randint(1, n) < day:
            break
    return day


def test_a_loop_that_may_have_no_turn_leaves_its_variable_without_a_value():
    with pytest.raises(ChainError, match="`day` may have no value"):
        read_question(lambda n: exactly(first_repeat, n, 2).mean(), None)


def sixes(n):
    return sum(random.randint(1, 6) == 6 for _ in range(n))


@pytest.mark.slow
@pytest.mark.parametrize(
    "function",
    [
        lambda n: glasses(n).steps().variance(),
        lambda n: frog(n).steps().mean(),
        lambda n: ruin(n + 1, 1).given(0).steps().mean(),
        lambda n: ruin(n + 2, 2).final(lambda coins: 5 if coins > 1 else coins - 1).mean(),
        lambda n: series(n).total("wins").mean(),
        lambda n: exactly(collect, n).mean(),
        lambda n: chains.exactly(streak, n=n).mean(),
        lambda n: exactly(walk, n)[0].pmf("home"),
        lambda n: exactly(walk, n)[1].variance(),
        lambda n: exactly(there_and_back, n).variance(),
        lambda n: exactly(past_certainty, n).mean(),
        lambda n: exactly(until_zero, n).mean(),
        lambda n: exactly(sixes, n).cdf(2),
        lambda n: exactly(first_repeat, n).mean(),
    ],
)
def test_the_rules_are_the_function(function):
    assert sympy.cancel(read_question(function, None)(n=10) - function(10)) == 0


@pytest.mark.slow
def test_a_simulation_is_proved_and_its_rules_can_be_saved(tmp_path):
    proof = prove(lambda n: exactly(collect, n).mean())
    assert (str(proof.formula), proof.formula.status) == ("n*H(n)", "proved")
    assert "read from the author's Python program" in " ".join(repr(proof).split())
    for shown in (proof, proof.rules):
        assert "def collect(n):" in map(str.strip, repr(shown).splitlines())  # the code keeps its lines
    proof.rules.write(tmp_path / "collect.toml")
    assert chains.read(tmp_path / "collect.toml")(n=6).total("rolls").mean() == Fraction(147, 10)


@pytest.mark.parametrize("where", ["0 < k < n", lambda k, n: 0 < k < n])
def test_where_gives_the_range(where):
    question = read_question(lambda n, k: ruin(n, k).probability(n), where)
    assert question(n=30, k=7) == ruin(30, 7).probability(30)


def late(n):
    level = tries = 0
    while level < n:
        tries += 2 if level == 3000 else 1
        level += random.getrandbits(1)
    return tries


def late_certainty(n):
    level = total = 0
    while level < n:
        level += 1
        total += random.random() < level / 3000
    return total


@pytest.mark.slow
def test_a_branch_at_3000_is_in_the_rules():
    assert read_question(lambda n: exactly(late, n).mean(), None)(n=3001) == 6004
    with pytest.raises(NoProof):
        prove(lambda n: exactly(late_certainty, n).mean())


def album(n):
    seen = set()
    while len(seen) < n:
        seen.add(random.randrange(n))
    return max(seen)


def stickers(n):
    seen, packets = set(), 0
    while len(seen) < n:
        sticker = random.randint(1, n)
        seen.add(sticker)
        packets += 1
    return packets


def test_a_set_that_is_only_counted_is_read_as_its_count():
    assert read_question(lambda n: exactly(stickers, n).mean(), None)(n=100) == 100 * sympy.harmonic(100)


def rounded(n):
    return Chain.explore(0, lambda k: [(k + 1, 1, {"paid": int(0.7 * k)})], until=n)


def late_halves(n):
    heads = 0
    for turn in range(n):
        heads += random.randint(0, 1)
        if turn >= 100:
            heads += 0.5
    return int(heads)


def hashed(n):
    return Chain.explore(0, lambda k: [(k + 1 + (str(k) == "3000"), 1)], until=lambda k: k >= n)


def stop_when(test, n):
    return Chain.explore(0, lambda k: [(k + 1, 0.5), (k, 0.5)], until=lambda k: test(k, n)).steps().mean()


def carried_float(n):
    level = tries = 0
    while level < n:
        tries += 1
        level = (tries * 0.1 * 10) if random.getrandbits(1) else level
    return tries


def numpy_flags(n):
    total, last = 0, False
    for _ in range(n):
        now = np.random.choice([0, 1]) == 1
        total += now + last
        last = now
    return total


@pytest.mark.parametrize(
    "test",
    [
        lambda k, n: k / n > 0.95,
        lambda k, n: Fraction(k) / n > Fraction(19, 20),
        lambda k, n: Fraction(k, n) >= 0.75,
        lambda k, n: abs(k * 0.5) + 0.25 > n,
        lambda k, n: k**2 >= n,
    ],
)
def test_floats_that_cannot_mislead_are_read(test):
    question = read_question(lambda n: stop_when(test, n), None)
    assert [question(n=n) for n in (20, 49, 60)] == [stop_when(test, n) for n in (20, 49, 60)]


@pytest.mark.parametrize(
    "test",
    [
        lambda k, n: Fraction(k, n) > 0.95,
        lambda k, n: k / n > Fraction(19, 20),
        lambda k, n: k * float(Fraction(1, n)) >= 1,
        lambda k, n: k * n**-1 >= 1,
        lambda k, n: k * (Fraction(1, n) * 1.0) >= 1,
        lambda k, n: max(k / n, 0.0) * n >= n,
        lambda k, n: 1 - 0.5**k >= 1 or k >= n,
    ],
)
def test_floats_that_may_mislead_are_refused(test):
    with pytest.raises(ChainError, match="the rounding of floats"):
        read_question(lambda n: stop_when(test, n), None)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda n: exactly(carried_float, n).mean(), r"line \d+: the rounding of floats"),
        (lambda n: exactly(numpy_flags, n).mean(), r"line \d+: two booleans are added"),
        (lambda n: exactly(album, n).mean(), r"In album, line \d+: "),
        (lambda n: rounded(n).total("paid").mean(), r"line \d+: the rounding of floats"),
        (lambda n: exactly(late_halves, n).mean(), r"line \d+: `heads` is tested or rounded"),
        (lambda n: hashed(n).steps().mean(), r"line \d+: this call of `str`"),
        (lambda n: glasses(n).steps().mean() if n != 3000 else 0, "one way if n != 3000"),
        (lambda n: glasses(n).steps().mean() + 1, "an answer is computed with"),
        (lambda n, k: ruin(n, k).steps().mean(), "`where`"),
    ],
)
def test_what_is_not_understood_is_refused_with_its_line(function, message):
    with pytest.raises(ChainError, match=message):
        read_question(function, None)


def deuce():
    moves = {"deuce": ("ahead", "behind"), "ahead": ("won", "deuce"), "behind": ("deuce", "lost")}
    return Chain.explore("deuce", lambda s: zip(moves[s], (p, 1 - p), strict=True), until={"won", "lost"})


def test_a_fixed_chain_is_proved_in_its_own_names():
    proof = prove(lambda: deuce().probability("won"))
    assert sympy.cancel(proof.formula.expr - p**2 / (p**2 + (1 - p) ** 2)) == 0
    assert "u(ahead) = p + (1 - p) * u(deuce)" in " ".join(repr(proof).split())
    assert proof.formula(p=0.5) == Fraction(1, 2)
    assert prove(deuce().steps(), claim="2/(p^2 + (1 - p)^2)").formula.status == "proved"
    assert prove(lambda: deuce().steps().variance()).formula(p=0.5) == 8
    assert prove(lambda: exactly(walk, 2).pmf(("lost", 0))).formula.expr == Fraction(3, 7)


def test_a_false_claim_about_a_fixed_chain_is_refuted_and_a_trap_is_not_proved():
    with pytest.raises(Refuted):
        prove(deuce().steps(), claim="4")
    with pytest.raises(NoProof, match="for ever"):
        prove(Chain.explore(0, lambda k: [(1, p), (2, 1 - p)] if k == 0 else [(k, 1)], until=2).steps())


def drifts_home(n):
    steps = 0
    while n > 0:
        n += 1 if random.random() < 0.4 else -1
        steps += 1
    return steps


@pytest.mark.slow
def test_a_simulation_with_no_bound_is_refused_with_a_way_on():
    with chains.limits(states=2000):
        with pytest.raises(NoClosedForm, match=r"n = 1 is too large.*What grows is `n`.*Unbounded"):
            derive(lambda n: exactly(drifts_home, n).mean())
        with pytest.raises(ChainError, match="may have no bound") as refusal:
            prove(lambda n: exactly(drifts_home, n).mean())
    assert str(prove(refusal.value.question).formula) == "5*n"


def run_of(n, chance):
    run = shots = 0
    while run < n:
        shots += 1
        run = run + 1 if random.random() < chance else 0
    return shots


@pytest.mark.slow
@pytest.mark.parametrize("where", [None, "n >= 2", lambda n, chance: n >= 2 and 0 < chance < 1])
def test_an_argument_that_is_used_as_a_probability_is_one(where):
    question = read_question(lambda n, chance: exactly(run_of, n, chance).mean(), where)
    assert question.rules.parameters == {"n": "integer", "chance": "real"}
    assert question(n=3, chance=Fraction(1, 3)) == 39


@pytest.mark.slow
def test_a_function_of_a_probability_alone_is_proved():
    assert prove(lambda chance: exactly(run_of, 2, chance).mean()).formula(chance=0.5) == 6


def test_a_misreading_is_caught_around_a_constant(monkeypatch):
    def jump(n):
        return Chain.explore(0, lambda k: [(k + max(1, k - 39), 1)], until=lambda k: k >= n).steps().mean()

    monkeypatch.setitem(calls._FUNCTIONS, id(max), lambda reader, first, second: first)
    with pytest.raises(ChainError, match="do not agree with the function"):
        read_question(lambda n: jump(n + 3), None)
