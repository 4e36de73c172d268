"""Collections read as counts, held against CPython playing every sequence of draws of the function as it is written."""

import linecache
import random
from collections import Counter
from fractions import Fraction
from itertools import accumulate, groupby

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


def coats(n):
    coats = random.sample(range(n), n)
    return sum(guest * (coat == guest) for guest, coat in enumerate(coats))


def new_lows(n):
    prices, lowest, count = random.sample(range(n + 1), n + 1), None, 0
    for price in prices:
        if lowest is None or price < lowest:
            lowest, count = price, count + 1
    return count**2


def summits(n):
    heights = list(range(n + 2))
    random.shuffle(heights)
    return sum(heights[k - 1] < heights[k] > heights[k + 1] for k in range(1, n + 1)) > 1


def way_home(n):
    boxes = list(range(n + 1))
    random.shuffle(boxes)
    slip, opened = boxes[0], 1
    while slip != 0:
        slip, opened = boxes[slip], opened + 1
    return opened


def echoes(n):
    sides = 2
    rolls = [random.randint(1, sides) for _ in range(n + 1)]
    sides = 6
    return sum(rolls[k] >= rolls[k - 1] for k in range(1, n + 1)) * sides


def first_prize(n):
    tickets = ["blank"] * n + ["prize"] * 2
    random.shuffle(tickets)
    return tickets.index("prize")


def converts(n):
    town = ["for"] + ["against"] * 2
    for _ in range(n):
        listener, speaker = random.randrange(len(town)), random.randrange(len(town))
        town[listener] = town[speaker]
    return town.pop(random.randrange(len(town))) == "for"


def series(n):
    wins = {"home": 0, "away": 1}
    while max(wins.values()) < n:
        wins[random.choice(["home", "away"])] += 1
    return wins["home"]


def flavours(n):
    tasted = {random.choice(["lime", "mint", "plum"]) for _ in range(n)}
    points = 0
    for flavour in tasted:
        points += 3 if flavour == "mint" else 1
    return points


def ahead_throughout(n):
    votes = [1] * n + [-1] * 2
    random.shuffle(votes)
    return all(lead >= 0 for lead in accumulate(votes))


def streaks(n):
    return len(list(groupby([random.choice("WL") for _ in range(n)])))


def two_tries(n):
    def tries(limit):
        for done in range(limit, 0, -1):
            if random.randrange(3) == 0:
                return done
        return -1

    return tries(n) - 2 * tries(n + 1)


def lamps(n):
    lit = [False] * n
    for _ in range(n):
        lit[random.randrange(n)] = True
    chosen = set()
    chosen |= {random.randrange(n)}
    return any(lit) + len([k for k, is_on in enumerate(lit) if is_on and k in chosen])


def either_pile(n):
    left, right = ["card"] * n, ["card"] * n
    for _ in range(n):
        (left if random.randrange(2) else right).remove("card")
    return len(left)


def before_and_after(n):
    bag = ["a"] * n + ["b"]
    random.shuffle(bag)
    return (not bag) + sum(bag.pop() == "a" for _ in range(n + 1))


def earlier_count(n):
    boxes = [0] * n
    for _ in range(n):
        boxes[random.randrange(n)] = 1
    full = [box for box in boxes if box]
    for _ in range(n):
        boxes[random.randrange(n)] = 0
    return len(full) + 10 * sum(boxes)


def one_name_twice(n):
    def multiples(factor):
        return sum(k * factor for k in range(n))

    k = random.randint(1, n)
    return multiples(k)


def two_running_sums(n):
    first, second = [1, 2], [3, 4]
    return n + sum(a * b * random.randrange(2) for a in accumulate(first) for b in accumulate(second))


def lettered(n):
    bag = list("R" * n + "BB")
    random.shuffle(bag)
    return bag.index("B") + 10 * (random.choice("RB" * n + "G") == "G")


def twins(n):
    one, other = random.sample(range(1, 2 * n + 1), 2)
    return ((one - 1) // 2 == (other - 1) // 2) + other % 2 * one


def serial_numbers(n):
    seen = random.sample(range(10, 10 + 2 * n), n)
    return max(seen) ** 2 - min(random.sample(range(n + 1), n))


def generations(n):
    alive = 1
    for _ in range(2):
        alive = sum(1 for _ in range(n) if random.randrange(n + 1) <= alive)
    return alive**2


def unlike_trials(n):
    score = 0
    for _ in range(2):
        score += sum(random.randrange(3) for _ in range(n - 1))
    return score**2


@pytest.fixture
def unchecked(monkeypatch):
    """The reader's own comparison would hide which side is wrong."""
    monkeypatch.setattr(reading, "_difference", lambda function, question: "")


@pytest.mark.parametrize(
    "play",
    [
        *(lone_birthdays, fullest_box, gloves, tour, couples, reinforced, hand, word, spread),
        *(coats, new_lows, echoes, first_prize, converts, series, flavours, either_pile, before_and_after),
        *(earlier_count, one_name_twice, two_running_sums, lettered, twins, generations, unlike_trials),
        *(
            pytest.param(play, marks=pytest.mark.thorough)
            for play in (summits, way_home, ahead_throughout, streaks, two_tries, lamps, serial_numbers)
        ),
    ],
)
def test_the_counts_give_what_python_gives(play, monkeypatch, unchecked):
    question = reading.read_question(lambda n: exactly(play, n).mean(), "n >= 2")
    assert [question(n=n) for n in (2, 3)] == [brute_mean(play, n, monkeypatch) for n in (2, 3)]


def test_code_at_the_same_place_in_two_cells_keeps_its_own_variables(monkeypatch, unchecked):
    notebook = {"random": random, "__name__": "__main__"}
    for name, each in (("heads", "random.randrange(2)"), ("game", "heads(n)")):
        cell = f"def {name}(n):\n    return sum({each} for _ in range(n))\n"
        monkeypatch.setitem(linecache.cache, f"<{name}>", (len(cell), None, cell.splitlines(True), f"<{name}>"))
        exec(compile(cell, f"<{name}>", "exec"), notebook)
    game = notebook["game"]
    assert reading.read_question(lambda n: exactly(game, n).mean(), None)(n=5) == Fraction(25, 2)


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


def read_twice(n):
    flips = [random.randrange(2) for _ in range(n)]
    return sum(flips[k] for k in range(n)) * sum(flips[k] for k in range(n))


def place_and_number(n):
    urn = ["a"] * n + ["b"]
    place = random.randrange(len(urn))
    return place * (urn.pop(place) == "a")


def own_hat_on_top(n):
    hats = random.sample(range(n), n)
    return sum(hats[k] == k and hats[k] == 0 for k in range(n))


def part_of_a_word(n):
    letters = "".join(random.choice("AB") for _ in range(2 * n))
    return "AB" in letters[:n]


def emptied_meanwhile(n):
    bag, score = ["a"] * n + ["b"], 0
    random.shuffle(bag)
    for left in range(len(bag), 0, -1):
        score += left * (bag.pop() == "b")
    return score


def through_the_keys(n):
    marks, kept = {}, 0
    for _ in range(n):
        marks[random.randrange(n)] = 1
    for key in marks:
        kept += key == random.randrange(n)
    return kept


def shrinking_range(n):
    return len(set(range(n, 100))) + random.randrange(2)


def counted_already(n):
    tally = Counter({0: 3})
    tally[random.randrange(n)] += 1
    return tally[0] > 2


def stale_list(n):
    heads = sum(random.randrange(2) for _ in range(n))
    doubles = [2 * k for k in range(heads)]
    for _ in range(n):
        heads += random.randrange(2)
    return sum(doubles) + heads


def through_a_copy(n):
    boxes, found = [0] * (n + 1), 0
    for box in boxes[1:]:
        boxes[random.randint(1, n)] = 1
        found += box
    return found


def growing_queue(n):
    queue, served = [1], 0
    for wanted in queue:
        queue.append(random.randrange(2))
        for _ in range(n):
            served += wanted
        if len(queue) > 3:
            break
    return served


def growing_tally(n):
    boxes = [0] * n
    boxes[random.randrange(n)] = 2
    left = [box for box in boxes if box]
    for box in left:
        if box:
            left.append(box - 1)
    return len(left)


@pytest.mark.parametrize(
    "play",
    [
        *(favourite, neighbours, unshuffled, read_twice, place_and_number, own_hat_on_top),
        *(shrinking_range, part_of_a_word, emptied_meanwhile, counted_already, through_the_keys),
        *(stale_list, through_a_copy, growing_queue, growing_tally),
    ],
)
def test_what_the_counts_do_not_tell_is_refused_with_its_line(play, unchecked):
    with pytest.raises(ChainError, match=rf"In {play.__name__}, line \d+"):
        reading.read_question(lambda n: exactly(play, n).mean(), None)


def test_the_proof_states_the_reduction():
    proof = prove(stamps)
    assert str(proof.formula) == "n*H(n)"
    assert "`owned` is the number of different values held in “owned”" in proof.rules.description
    assert "does not name are interchangeable" in " ".join(proof.markdown().split())
