"""Hold a law that was found without a graph to games that CPython plays."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from fractions import Fraction
from itertools import accumulate
from typing import Any

from chains._base.deadline import check_time
from chains._simulation.checking.cpython import Dealer
from chains._simulation.results import parts_of
from chains._simulation.running.world import World
from chains._simulation.values.exact_floats import fraction

LEAST_WORK, MOST_WORK, SHARE = 150, 10_000, 0.05
"""The games make about this many draws, and between those bounds this share of the work that the law took."""
LONGEST_GAME = 20_000
"""One game is played to its end if it makes no more draws than this."""
ROUNDING, FAIR = 1e-11, 0.02
"""No game is played twice, so games are a fair sample only while those before them have a chance below FAIR."""
SURPRISE = 23
"""A law is not believed if it gives a count among the games a chance below exp(-SURPRISE), or about 1e-10."""


def fits(chances: Mapping[Hashable, float], call: tuple[Callable[..., Any], tuple, dict], work: int) -> bool:
    """Tell whether a law allows the games: none fails, and no result or range of results comes too often.

    The games are all different, so the chances of those with one result add up to no more than its own. Whatever the
    law lacks of 1 may belong to any result.
    """
    dealer, played = Dealer(World(), call), defaultdict[Hashable, float](float)
    missing, covered, sample = max(1 - math.fsum(chances.values()), 0) + ROUNDING, 0.0, []
    while not dealer.is_exhausted and dealer.work < min(LEAST_WORK + SHARE * work, MOST_WORK):
        check_time()
        if (game := dealer.play(LONGEST_GAME)) is None or game.error is not None:
            return False
        result = _exact(game.result)
        played[result] += game.chance
        if result not in chances and missing < 2 * ROUNDING:
            return False
        if covered < FAIR:
            sample.append(result)
            bias = covered
        covered += game.chance
    if any(seen > chances.get(result, 0) + missing for result, seen in played.items()):
        return False
    return all(_surprise(count, len(sample), p + missing + bias) < SURPRISE for count, p in _events(chances, sample))


def _events(chances: Mapping[Hashable, float], sample: list[Hashable]) -> Iterator[tuple[int, float]]:
    """Yield the count and the chance of each result in the sample, and of both tails of each number in them."""
    for result, count in Counter(sample).items():
        yield count, chances.get(result, 0)
    for key, part in parts_of(sample[0]).items():
        if not isinstance(part, int | Fraction):
            continue
        law = sorted((value, p) for label, p in chances.items() for value in _numbers([label], key))
        values, seen = [value for value, _ in law], sorted(_numbers(sample, key))
        below, above = ([0, *accumulate(p for _, p in order)] for order in (law, law[::-1]))
        for value in set(seen):
            yield bisect_right(seen, value), below[bisect_right(values, value)]
            yield len(seen) - bisect_left(seen, value), above[len(law) - bisect_left(values, value)]


def _numbers(labels: list[Hashable], key: Hashable) -> list[Any]:
    return [part for label in labels if isinstance(part := parts_of(label).get(key), int | Fraction)]


def _surprise(count: int, games: int, chance: float) -> float:
    """Return Chernoff's exponent for the chance that an event comes at least so often."""
    share = count / games
    if share <= chance:
        return 0
    return count * math.log(share / chance) + (games - count) * math.log((1 - share) / (1 - chance) or 1)


def _exact(result: Any) -> Hashable:
    if type(result) is tuple:
        return tuple(map(_exact, result))
    return fraction(result) if isinstance(result, float) else result
