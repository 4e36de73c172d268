"""Time `exactly` on simulations, against `Chain.explore` on a step function with the same states and moves.

Run it as `python tests/benchmarks/simulations.py`. Times are processor seconds, for exploring the least of three.
"""

import random
import time
from fractions import Fraction

import numpy as np

from chains import Chain, ChainError, exactly


def race(goal=3000):
    spot = turns = 0
    while spot < goal:
        spot += random.randint(1, 6)
        turns += 1
    return turns


def race_chain(goal=3000):
    def step(spot):
        for roll in range(1, 7):
            yield spot + roll, Fraction(1, 6), {"result": 1}

    return Chain.explore(0, step, until=lambda spot: spot >= goal)


def field(side=60):
    x = y = side // 2
    steps = 0
    while 0 < x < side and 0 < y < side:
        dx, dy = random.choice([(1, 0), (-1, 0), (0, 1), (0, -1)])
        x, y = x + dx, y + dy
        steps += 1
    return steps


def field_chain(side=60):
    def step(spot):
        for dx, dy in [(1, 0), (-1, 0), (0, 1), (0, -1)]:
            yield (spot[0] + dx, spot[1] + dy), Fraction(1, 4), {"result": 1}

    return Chain.explore((side // 2, side // 2), step, until=lambda s: not (0 < s[0] < side and 0 < s[1] < side))


def series(wins=100):
    mine = theirs = 0
    while mine < wins and theirs < wins:
        if random.random() < 0.55:
            mine += 1
        else:
            theirs += 1
    return mine > theirs


def series_chain(wins=100):
    def step(score):
        yield (score[0] + 1, score[1]), Fraction(11, 20)
        yield (score[0], score[1] + 1), Fraction(9, 20)

    return Chain.explore((0, 0), step, until=lambda score: wins in score)


def lamps(n=11):
    lit, flicks = [False] * n, 0
    while not all(lit):
        k = random.randrange(n)
        lit[k] = not lit[k]
        flicks += 1
    return flicks


def lamps_chain(n=11):
    def step(lit):
        for k in range(n):
            yield (*lit[:k], not lit[k], *lit[k + 1 :]), Fraction(1, n), {"result": 1}

    return Chain.explore((False,) * n, step, until=all)


def shuffling(n=7):
    cards, moves = [1, 0, *range(2, n)], 0
    while cards != sorted(cards):
        k = random.randint(1, 3)
        cards = cards[k:] + cards[:k][::-1]
        moves += 1
    return moves


def shuffling_chain(n=7):
    def step(cards):
        for k in range(1, 4):
            yield cards[k:] + cards[:k][::-1], Fraction(1, 3), {"result": 1}

    return Chain.explore((1, 0, *range(2, n)), step, until=lambda cards: list(cards) == sorted(cards))


def second_king():
    deck = [(rank, suit) for rank in range(1, 14) for suit in "SHDC"]
    random.shuffle(deck)
    kings = 0
    for turned, (rank, _) in enumerate(deck, 1):
        kings += rank == 13
        if kings == 2:
            return turned
    return None


def longest_run(n=30):
    flips = [random.choice("HT") for _ in range(n)]
    best = run = 0
    for flip in flips:
        run = run + 1 if flip == "H" else 0
        best = max(best, run)
    return best


def best_three_of_six():
    return np.sort(np.random.randint(1, 7, size=6))[3:].sum()


def shared_birthday(people=23):
    days = [random.randint(1, 365) for _ in range(people)]
    return len(set(days)) < people


def endless_walk():
    spot = 1
    while spot:
        spot += random.choice([-1, 1])
    return spot


def snap():
    deck = list(range(52))
    random.shuffle(deck)
    return sum(deck[k] < deck[k + 1] for k in range(51))


EXPLORED = {race: race_chain, field: field_chain, series: series_chain, lamps: lamps_chain, shuffling: shuffling_chain}


def seconds(work):
    began = time.process_time()
    work()
    return time.process_time() - began


def refuse(play):
    try:
        exactly(play)
    except ChainError:
        return
    raise AssertionError(f"{play.__name__} was not refused")


def main():
    print(f"{'exploring':20}{'states':>8}{'exactly':>9}{'step':>8}{'ratio':>7}")
    for play, build in EXPLORED.items():
        turns = [(seconds(lambda play=play: exactly(play)), seconds(build)) for _ in range(3)]
        ours, theirs = map(min, zip(*turns, strict=True))
        print(f"{play.__name__:20}{len(exactly(play).chain.states):8,}{ours:9.3f}{theirs:8.3f}{ours / theirs:7.1f}")
    print("\nwith the mean")
    for play in (race, field, series, lamps, second_king, longest_run, best_three_of_six, shared_birthday):
        print(f"{play.__name__:20}{seconds(lambda play=play: exactly(play).mean()):17.2f}")
    print("\nrefusing")
    for play in (endless_walk, snap):
        print(f"{play.__name__:20}{seconds(lambda play=play: refuse(play)):17.2f}")


if __name__ == "__main__":
    main()
