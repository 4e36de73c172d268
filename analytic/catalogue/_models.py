"""Puzzles whose states are words, sets or partitions, and so need a Python `step`."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from itertools import permutations, product

from chains import Chain

Moves = Iterator[tuple]


def hop_literal(N: int) -> Chain:
    """Return rock-paper-scissors-hop by the second: the children's hoops, and whether they hopped since a throw."""

    def step(state: tuple[int, int, bool]) -> Moves:
        left, right, hopped = state
        if hopped and right - left <= 1:
            decided = {"seconds": 1, "throws": 1, "matchups": 1}
            yield state, Fraction(1, 3), {"seconds": 1, "throws": 1}
            yield (left, N + 1, False), Fraction(1, 3), decided
            yield (0, right, False), Fraction(1, 3), decided
        else:
            yield (left + 1, right - 1, True), 1, {"seconds": 1, "hops": 1}

    return Chain.explore((0, N + 1, False), step, until=lambda state: state[0] > N or state[1] < 1)


def glasses_patterns(n: int) -> Chain:
    """Return the drinking game, with a state for every pattern of full glasses."""

    def step(glasses: tuple[int, ...]) -> Moves:
        for i, full in enumerate(glasses):
            yield (*glasses[:i], 1 - full, *glasses[i + 1 :]), Fraction(1, n), {"drinks": full}

    return Chain.explore((0,) * n, step, until=all)


def penney() -> Chain:
    """Return the chain in which a fair coin is flipped until THTH or HTHH appears."""
    patterns = ("THTH", "HTHH")

    def step(flips: str) -> Moves:
        for side in "HT":
            latest = flips + side
            while not any(pattern.startswith(latest) for pattern in patterns):
                latest = latest[1:]
            yield latest, Fraction(1, 2)

    return Chain.explore("", step, until=lambda flips: flips in patterns)


def yahtzee() -> Chain:
    """Return the chain of keeping a largest group of equal dice and rerolling the rest, until all five are alike."""

    def step(kept: int) -> Moves:
        for roll in product(range(6), repeat=5 - kept):
            yield max(Counter((0,) * kept + roll).values()), 1

    return Chain.explore(0, step, until=lambda kept: kept == 5, weights=True)


def all_sums() -> Chain:
    """Return the chain in which two dice are rolled until every total from 2 to 12 has come up."""

    def step(missing: frozenset[int]) -> Moves:
        for total in range(2, 13):
            yield missing - {total}, Fraction(6 - abs(total - 7), 36)

    return Chain.explore(frozenset(range(2, 13)), step)


def painting(n: int) -> Chain:
    """Return the chain in which, of n balls in n colours, a random one takes the colour of another, until all match."""

    def step(sizes: tuple[int, ...]) -> Moves:
        groups = Counter(sizes)
        yield sizes, sum(size * (size - 1) for size in sizes)
        for gainer, loser in product(groups, repeat=2):
            pairs = groups[gainer] * (groups[loser] - (gainer == loser)) * gainer * loser
            if pairs:
                after = groups + Counter([gainer + 1, loser - 1]) - Counter([gainer, loser, 0])
                yield tuple(sorted(after.elements())), pairs

    return Chain.explore((1,) * n, step, until=lambda sizes: len(sizes) == 1, weights=True)


def hanoi(n: int) -> Chain:
    """Return random legal moves of n discs from peg 1 to peg 3. A peg is a bit mask, smallest disc lowest."""

    def step(pegs: tuple[int, ...]) -> Moves:
        for source, target in permutations(range(3), 2):
            disc = pegs[source] & -pegs[source]
            if disc and not pegs[target] & (disc - 1):
                after = list(pegs)
                after[source] -= disc
                after[target] += disc
                yield tuple(after), 1

    tower = 2**n - 1
    return Chain.explore((tower, 0, 0), step, until=lambda pegs: pegs[2] == tower, weights=True)
