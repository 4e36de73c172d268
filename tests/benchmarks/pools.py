"""Time `exactly` on pools and sums of dice, against icepool or a memoised recursion, and require equal answers.

Run it as `python tests/benchmarks/pools.py`, with words of the rows' names to run only those. Each time is that of one
call, in processor seconds. It is taken in a fresh fork that has solved one small game, since icepool caches its dice.
"""

import heapq
import multiprocessing
import random
import statistics
import sys
import time
from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import product

import numpy as np
from icepool import Deck, Die, Pool, Vector, d

from chains import exactly


def d6():
    return random.randint(1, 6)


def higher_half(n):
    dice = sorted(random.randint(1, 10) for _ in range(n))
    return sum(dice[n // 2 :]) >= 4 * n


def contest(n):
    return sum(random.randint(1, 6) for _ in range(n)) > sum(random.randint(1, 6) for _ in range(n))


def abilities(n):
    def score():
        return sum(sorted(d6() for _ in range(4))[1:])

    return sum(score() for _ in range(n)) >= 25 * n // 2


def risk(n):
    red = blue = n
    while red > 0 and blue > 0:
        attack = sorted([d6() for _ in range(min(red, 3))], reverse=True)
        defence = sorted([d6() for _ in range(min(blue, 2))], reverse=True)
        for mine, theirs in zip(attack, defence):  # noqa: B905
            if mine > theirs:
                blue -= 1
            else:
                red -= 1
    return red > 0


def risk_by_recursion(n):
    @cache
    def losses(a, b):
        found = Counter()
        for dice in product(range(6), repeat=a + b):
            pairs = zip(sorted(dice[:a])[::-1], sorted(dice[a:])[::-1], strict=False)
            found[sum(mine > theirs for mine, theirs in pairs)] += 1
        return [(min(a, b) - won, won, Fraction(ways, 6 ** (a + b))) for won, ways in found.items()]

    @cache
    def chance(red, blue):
        if red == 0 or blue == 0:
            return Fraction(red > 0)
        return sum(p * chance(red - x, blue - y) for x, y, p in losses(min(red, 3), min(blue, 2)))

    return chance(n, n)


def coins(n):
    heads = 0
    for _ in range(n):
        heads += random.random() < 0.5
    return heads


def appended(n, kept):
    dice = []
    for _ in range(n):
        dice.append(d6())
    dice.sort(reverse=True)
    return sum(dice[:kept])


def two_scores(n):
    mine = yours = 0
    for _ in range(n):
        mine += d6()
        yours += random.randint(1, 8)
    return mine + 0 > yours


def lead(n):
    ann = bob = 0
    for _ in range(n):
        if d6() > d6():
            ann += 2
        else:
            bob += 1
    return ann > bob


def hits(n):
    return sum(1 for die in random.choices(range(1, 11), k=n) if die >= 8) >= n // 3


def numpy_middle(n):
    return np.sort(np.random.randint(1, 21, size=n))[n // 4 : -(n // 4)].sum()


def rerolled(n):
    def die():
        face = d6()
        while face == 1:
            face = d6()
        return face

    return sum(heapq.nlargest(n // 3, [die() for _ in range(n)]))


def dice_of_dice(n):
    return sum(d6() for _ in range(random.randint(1, n)))


def drop_lowest():
    dice = [d6() for _ in range(4)]
    return sum(dice) - min(dice)


def glitch(n):
    dice = [d6() for _ in range(n)]
    return len([die for die in dice if die >= 5]) > dice.count(1)


def glitch_by_icepool(n):
    return (
        (n @ d(6).map(lambda die: Vector((int(die >= 5), int(die == 1)))))
        .map(lambda both: both[0] > both[1], star=False)
        .mean()
    )


def three_share(people):
    return max(Counter(random.randint(1, 365) for _ in range(people)).values()) > 2


def best_of_mixed(sizes, kept):
    return sum(sorted(random.randint(1, sides) for sides in sizes)[-kept:])


def lottery(balls, drawn):
    return sum(random.sample(range(1, balls + 1), drawn))


def bridge():
    deck = [rank + suit for rank in "23456789TJQKA" for suit in "CDHS"]
    random.shuffle(deck)
    return sum({"A": 4, "K": 3, "Q": 2, "J": 1}.get(card[0], 0) for card in deck[:13]) >= 12


def mean(play, *args):
    return lambda: exactly(play, *args).mean()


MIXED = [4, 6, 8, 10, 12, 20] * 2
LARGE = {
    "The higher half of 100 d10": (mean(higher_half, 100), lambda: (d(10).pool(100).highest(50).sum() >= 400).mean()),
    "200 d6 beat 200 d6": (mean(contest, 200), lambda: (200 @ d(6) > 200 @ d(6)).mean()),
    "100 ability scores": (mean(abilities, 100), lambda: (100 @ d(6).highest(4, 3) >= 1250).mean()),
    "Risk, 150 against 150": (mean(risk, 150), lambda: risk_by_recursion(150)),
    "`cdf` of 1,000 coins": (lambda: exactly(coins, 1000).cdf(500), lambda: (1000 @ d(2) <= 1500).mean()),
    "20 of 60 d6, by `append` and `sort`": (mean(appended, 60, 20), lambda: d(6).highest(60, 20).mean()),
    "Two scores of 100 dice, in one loop": (mean(two_scores, 100), lambda: (100 @ d(6) > 100 @ d(8)).mean()),
    "The lead after 300 duels": (mean(lead, 300), lambda: (300 @ (d(6) > d(6)).if_else(2, -1) > 0).mean()),
    "Hits of 500 d10, by `choices`": (mean(hits, 500), lambda: (500 @ (d(10) >= 8) >= 166).mean()),
    "The middle half of 24 d20, by numpy": (mean(numpy_middle, 24), lambda: d(20).pool(24)[6:-6].sum().mean()),
    "20 of 60 d6 with ones rerolled": (mean(rerolled, 60), lambda: Die(range(2, 7)).highest(60, 20).mean()),
    "As many d6 as a d100 shows": (mean(dice_of_dice, 100), lambda: (d(100) @ d(6)).mean()),
    "Three of 30 share a birthday": (mean(three_share, 30), lambda: (d(365).pool(30).largest_count() > 2).mean()),
    "More hits than ones in 60 d6": (mean(glitch, 60), lambda: glitch_by_icepool(60)),
    "The highest 3 of 12 unlike dice": (
        mean(best_of_mixed, MIXED, 3),
        lambda: Pool([*map(d, MIXED)]).highest(3).sum().mean(),
    ),
    "The sum of 20 balls of 80": (mean(lottery, 80, 20), lambda: Deck(range(1, 81)).deal(20).sum().mean()),
}
TABLE_TOP = {
    "A bridge hand opens": (mean(bridge), lambda: (Deck([0] * 9 + [1, 2, 3, 4], times=4).deal(13).sum() >= 12).mean()),
    "The highest 3 of 10 d6": (mean(appended, 10, 3), lambda: d(6).highest(10, 3).mean()),
    "The higher half of 10 d10": (mean(higher_half, 10), lambda: (d(10).highest(10, 5) >= 40).mean()),
    "4 d6 less the lowest": (mean(drop_lowest), lambda: d(6).highest(4, 3).mean()),
    "10 d6 beat 10 d6": (mean(contest, 10), lambda: (10 @ d(6) > 10 @ d(6)).mean()),
    "Six ability scores": (mean(abilities, 6), lambda: (6 @ d(6).highest(4, 3) >= 75).mean()),
}


def timed(work):
    def child():
        exactly(appended, 8, 1).mean(), d(4).highest(2).mean()
        began = time.process_time()
        answer = work()
        results.put((time.process_time() - began, Fraction(int(answer.numerator), int(answer.denominator))))

    context = multiprocessing.get_context("fork")
    results = context.Queue()
    (process := context.Process(target=child)).start()
    found = results.get(timeout=600)
    process.join()
    return found


def main(words):
    sys.setrecursionlimit(10_000)
    print("| Game | chains | Peer | Lead |\n|---|---|---|---|")
    for rows in (LARGE, TABLE_TOP):
        leads = []
        for name, (ours, peer) in rows.items():
            if not words or any(word in name for word in words):
                (mine, answer), (theirs, expected) = timed(ours), timed(peer)
                assert answer == expected, name
                leads.append(theirs / mine)
                print(f"| {name} | {mine:.2g} | {theirs:.2g} | {theirs / mine:.2g}× |", flush=True)
        if leads:
            print(f"| Geometric mean | | | {statistics.geometric_mean(leads):.2g}× |")


if __name__ == "__main__":
    main(sys.argv[1:])
