"""Collections read as counts, held against CPython playing every sequence of draws of the function as it is written."""

import random
from collections import Counter
from fractions import Fraction

import pytest

from analytic import prove
from analytic._python_to_rules import reading
from chains import Chain, ChainError, exactly


class Undrawn(Exception):
    pass


def brute_mean(play, size, monkeypatch):
    """Every draw of these games comes down to `_randbelow`, so each script of its outcomes is one game."""
    total, scripts = Fraction(0), [((), Fraction(1))]
    while scripts:
        script, chance = scripts.pop()

        def below(bound, left=iter(script)):  # noqa: B008
            if (outcome := next(left, None)) is None:
                raise Undrawn(bound)
            return outcome

        with monkeypatch.context() as patch:
            patch.setattr(random._inst, "_randbelow", below)
            try:
                total += chance * play(size)
            except Undrawn as stop:
                scripts += [((*script, k), chance / stop.args[0]) for k in range(stop.args[0])]
    return total


def lone_birthdays(n):
    days = Counter(random.randrange(n) for _ in range(n + 1))
    return sum(people == 1 for people in days.values())


def fullest_box(n):
    boxes = [0] * (n + 1)
    for _ in range(n):
        boxes[random.randint(1, n)] += 1
    return max(boxes) >= 3 or min(boxes[1:]) > 0


def gloves(n):
    drawer, out = list(range(n)) * 2, set()
    random.shuffle(drawer)
    while (glove := drawer.pop()) not in out:
        out.add(glove)
    return len(out)


def tour(n):
    town, visited, homecomings = 0, {0}, 0
    for _ in range(n + 1):
        town = random.choice([other for other in range(n) if other != town])
        visited.add(town)
        homecomings += town == 0
    return 10 * len(visited) + homecomings


def couples(n):
    row = ["boy"] * n + ["girl"] * 2
    random.shuffle(row)
    return sum(row[seat - 1] != row[seat] for seat in range(1, len(row)))


def reinforced(n):
    urn = ["red", "red", "blue"]
    for _ in range(n):
        urn.append(random.choice(urn))
    return urn.count("red") ** 2


def hand(n):
    return sum(random.sample([1] * n + [0] * 2, n))


def word(n):
    letters = "".join(random.choice("AB") for _ in range(2 * n))
    return ("ABA" in letters) + 2 * letters.endswith("B" * n)


def spread(n):
    rolls = [random.randint(1, 3) for _ in range(n + 1)]
    return max(rolls) - min(rolls) + (rolls[-1] > rolls[-2])


@pytest.fixture
def unchecked(monkeypatch):
    """The reader's own comparison would hide which side is wrong."""
    monkeypatch.setattr(reading, "_difference", lambda function, question: "")


@pytest.mark.parametrize("play", [lone_birthdays, fullest_box, gloves, tour, couples, reinforced, hand, word, spread])
def test_the_counts_give_what_python_gives(play, monkeypatch, unchecked):
    question = reading.read_question(lambda n: exactly(play, n).mean(), "n >= 2")
    assert [question(n=n) for n in (2, 3)] == [brute_mean(play, n, monkeypatch) for n in (2, 3)]


def switches(n):
    def press(lamps):
        return [(lamps[:k] + (not lamps[k],) + lamps[k + 1 :], Fraction(1, n)) for k in range(n)]  # noqa: RUF005

    return Chain.explore((False,) * n, press).return_time().variance()


def stamps(n):
    def buy(owned):
        for stamp in range(n):
            yield owned | {stamp}, Fraction(1, n)

    return Chain.explore(frozenset(), buy, until=lambda owned: len(owned) == n).steps().mean()


@pytest.mark.parametrize("function", [switches, stamps])
def test_a_step_over_collections_gives_what_its_whole_chain_gives(function, unchecked):
    assert reading.read_question(function, None)(n=5) == function(5)


def favourite(n):
    seen = set()
    while len(seen) < n:
        seen.add(last := random.randrange(n))
    return last


def neighbours(n):
    lit = [False] * (n + 1)
    for _ in range(n):
        place = random.randrange(n)
        lit[place] = lit[place + 1] = True
    return sum(lit)


def unshuffled(n):
    pile = ["a"] * n + ["b"] * n
    return pile.pop() == random.choice("ab")


@pytest.mark.parametrize("play", [favourite, neighbours, unshuffled])
def test_what_depends_on_order_is_refused_with_its_line(play, unchecked):
    with pytest.raises(ChainError, match=rf"In {play.__name__}, line \d+"):
        reading.read_question(lambda n: exactly(play, n).mean(), None)


def test_the_proof_states_the_reduction():
    proof = prove(stamps)
    assert str(proof.formula) == "n*H(n)"
    assert "owned is the number of values that are in owned" in proof.rules.description
