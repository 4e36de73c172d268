"""A second route to a law: run the function itself, once for every way that its draws can fall."""

import itertools
import linecache
import math
import random
import textwrap
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

CELLS = 4
"""random() gives the middle of one of so many cells, which is exact for thresholds that are quarters."""
_NUMBERS = itertools.count()


class Odometer(random.Random):
    def _randbelow(self, n):
        if self.passed == len(self.forks):
            self.forks.append([0, n])
        self.passed += 1
        return self.forks[self.passed - 1][0]

    def random(self):
        return (self._randbelow(CELLS) + 0.5) / CELLS

    def getrandbits(self, k):
        return self._randbelow(2**k)


class Arrays:
    """These are numpy's draws with numpy's types, made by an odometer."""

    def __init__(self, odometer):
        self.odometer = odometer

    def integers(self, low, high=None, size=None):
        return self.choice(np.arange(low, high), size)

    def choice(self, items, size):
        if type(size) is tuple:
            return self.choice(items, math.prod(size)).reshape(size)
        return (
            self.odometer.choice(list(items))
            if size is None
            else np.array([self.choice(items, None) for _ in range(size)])
        )

    def random(self, size):
        return np.array([self.odometer.random() for _ in range(size)])

    def permutation(self, count):
        return np.array(self.odometer.sample(range(count), count))


def _define(source):
    """As a notebook does: the text is kept only in the line cache."""
    source, name = textwrap.dedent(source), f"<cell {next(_NUMBERS)}>"
    linecache.cache[name] = (len(source), None, source.splitlines(True), name)
    space = {"__name__": "cell"}
    exec("import random, math, itertools, copy, heapq, collections, functools, numpy as np", space)
    exec(compile(source, name, "exec"), space)
    return space["play"]


def _enumerate(source, most_games=10**6):
    """Return the law, or None if there are too many games."""
    play, odometer, law = _define(source), Odometer(), Counter()
    play.__globals__.update(random=odometer, rng=Arrays(odometer), print=lambda *shown, **style: None)
    odometer.forks = []
    for _ in range(most_games):
        odometer.passed, chance = 0, Fraction(1)
        with np.errstate(all="ignore"):
            result = play()
        for _, options in odometer.forks:
            chance /= options
        law[result] += chance
        while odometer.forks and odometer.forks[-1][0] + 1 == odometer.forks[-1][1]:
            odometer.forks.pop()
        if not odometer.forks:
            return law
        odometer.forks[-1][0] += 1
    return None


@pytest.fixture(scope="session")
def define():
    return _define


@pytest.fixture(scope="session")
def enumerated():
    return _enumerate
