"""The draws of `random`. The machine is the first argument of each, and the others are the library's."""

from __future__ import annotations

import math
import operator
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from chains._numbers.ratio import Ratio, Scalar
from chains._simulation.running import prelude
from chains._simulation.values.aggregates import binomial_law
from chains._simulation.values.cards import FEW_CARDS, Card, DealtArray, Pack, face
from chains._simulation.values.context import MACHINE, Oversize, refuse
from chains._simulation.values.crowds import BagColumn, Crowd
from chains._simulation.values.dealt_tokens import token_pack
from chains._simulation.values.dict_columns import DictColumn
from chains._simulation.values.domains import distinct
from chains._simulation.values.exact_floats import scalar
from chains._simulation.values.history import BAG, History
from chains._simulation.values.list_columns import ListColumn
from chains._simulation.values.merged_cards import templates
from chains._simulation.values.uniform import Interval, Uniform

MAX_CARDS = 100_000

Machine = Any
"""It runs the draws, and so cannot be named here."""


@dataclass(frozen=True)
class Draw:
    function: Callable[..., Any]

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return MACHINE.get().call_unpaused(self, args, kwargs)


class Deferred(NamedTuple):
    """The rest of a draw that takes several steps, as a call of a function of the prelude."""

    function: Callable[..., Any]
    args: tuple


def from_range(m: Machine, numbers: range) -> int:
    if not numbers:
        raise ValueError("the range to draw from is empty")
    if m.is_exploring_anew:
        m.check_outcomes((numbers[-1] - numbers[0]) // numbers.step)
        m.note(numbers)
    return m.among(numbers)


def _randint(m: Machine, a: int, b: int) -> int:
    return from_range(m, range(a, b + 1))


def randrange(m: Machine, start: int, stop: int | None = None, step: int = 1) -> int:
    return from_range(m, range(start) if stop is None else range(start, stop, step))


def _getrandbits(m: Machine, k: int) -> int:
    return from_range(m, range(1 << k))


def choice(m: Machine, seq: Any) -> Any:
    if type(seq) is History:  # as in an urn, whose order does not matter
        m.is_in_step = False
        if isinstance(bag := seq._summary(BAG), DictColumn):
            m.note(None, "one of the list")
            return bag._drawn()
        seq = seq._bag()
    if type(seq := m.crowd(seq, 1)) in (BagColumn, Crowd) and seq:
        m.note(None, "one of the list")
        return seq._drawn()
    if type(seq) is ListColumn:
        seq = seq._in_any_order()
    if not len(seq):
        raise IndexError("there is nothing to choose from")
    if m.is_exploring_anew:
        m.note(seq)
    return face(m.among(seq))


def weighted_choice(m: Machine, items: Sequence, weights: Sequence) -> Any:
    if len(weights) != len(items):
        raise ValueError("there are not as many weights as things to choose from")
    if m.is_exploring_anew:
        m.note(items, "by weight")
    return face(items[m.weighted(exact_weights(m, weights))])


def exact_weights(m: Machine, weights: Any) -> list[Scalar]:
    exact = [scalar(weight, "a weight") for weight in m.items(weights)]
    if not any(exact):
        raise ValueError("the weights are all zero")
    return exact


def _choices(m: Machine, population: Sequence, weights: Any = None, *, cum_weights: Any = None, k: int = 1) -> Any:
    if cum_weights is not None:
        if weights is not None:
            raise TypeError("both weights and cum_weights are given")
        weights = [high - low for low, high in pairwise([0, *m.items(cum_weights)])]
    draw, args = (CHOICE, (population,)) if weights is None else (WEIGHTED, (population, tuple(m.items(weights))))
    return [draw.function(m, *args)] if k == 1 else Deferred(prelude.drawn, (draw, args, k))


def face_down(m: Machine, items: Sequence, count: int) -> list[Card]:
    if not 0 <= count <= len(items):
        raise ValueError("the sample is larger than the population, or negative")
    if len(items) > MAX_CARDS and (count > MAX_CARDS or len(set(map(id, items))) > MAX_CARDS):
        raise Oversize(f"it shuffles or samples more than {MAX_CARDS:,} items. Try the game with fewer")
    if m.deals_at_once:
        return m.sample(items, count)
    m.has_cards, dealing, numbers = True, m.plan.dealing(m.place()), distinct(items)
    is_known = type(numbers) is range and numbers in dealing.told_apart
    pack = (is_known and token_pack(dealing, numbers or (), m.place())) or Pack.of(dealing, items)
    m.turns += len(items) if pack.values else count  # A card takes as long as a turn of a loop.
    if len(pack.values) >= m.plan.symmetry.least_cards:
        pack = token_pack(dealing, items, m.place()) or pack
        if type(numbers) is range:
            dealing.told_apart.add(numbers)
    m.note(items, f"{count} of {len(items)} without return" if count < len(items) else f"{count} in any order")
    m.put_off(cards := [Card(pack) for _ in range(count)])
    return cards


def _sample(m: Machine, population: Any, k: int, *, counts: Any = None) -> list[Card]:
    if isinstance(population, set | frozenset | dict | np.ndarray):
        raise TypeError("the population must be a sequence")
    if counts is None and type(population := m.crowd(population, k)) in (BagColumn, Crowd):
        m.note(None, f"{k} of the list without return")
        return population._sample(k)
    items = population if type(population) is range and len(population) <= MAX_CARDS else m.items(population)
    if counts is not None:
        items = [item for item, count in zip(items, m.items(counts), strict=True) for _ in range(count)]
    return face_down(m, items, operator.index(k))


def shuffle(m: Machine, x: Any) -> Deferred | None:
    if type(m.own(x)) is np.ndarray and x.ndim == 1:
        return Deferred(prelude.shuffled_in_place, (x, face_down(m, list(range(len(x))), len(x))))
    if type(x) is History or type(x) is DealtArray:
        x._unsupported()
    if not isinstance(x, list | deque):
        refuse(f"only a list or a flat array can be shuffled, not this {type(x).__name__}")
    items = _gathered(m, x)
    if len(x) > FEW_CARDS and all(type(item) in m.world.classes for item in x) and m.are_unaliased(items):
        items = templates(items, m.world.constants)
    for position, card in enumerate(face_down(m, items, len(x))):
        x[position] = card
    return None


def _gathered(m: Machine, cards: Sequence) -> list:
    """Return the values in a list. Cards that are the whole rest of a pack, and nowhere else, are not turned."""
    down = [card for card in cards if type(card) is Card and card.is_down]
    if down and all(card.pack is down[0].pack for card in down):
        pack = down[0].pack
        if not pack.dealing.replaces and len(down) == sum(pack.counts) and m.are_unaliased(down):
            rest = [value for value, count in zip(pack.values, pack.counts, strict=True) for _ in range(count)]
            return [face(card) for card in cards if type(card) is not Card or not card.is_down] + rest
    return m.items(cards)


def unit(m: Machine) -> Uniform | float:
    if m.is_exploring_anew:
        m.note(None, "between 0 and 1")
    return m.unit() if m.deals_at_once else Uniform(_interval(m))


def uniform(m: Machine, a: Any, b: Any) -> Any:
    low, high = scalar(a, "a bound"), scalar(b, "a bound")
    m.note(None, f"between {a} and {b}")
    if low == high:
        return a
    return a + (b - a) * m.unit() if m.deals_at_once else Uniform(_interval(m), high - low, low)


def _interval(m: Machine) -> Interval:
    m.put_off([interval := Interval()])
    return interval


def binomial(m: Machine, n: int = 1, p: Any = 0.5) -> int:
    count, chance = operator.index(n), scalar(p, "the probability")
    if count < 0 or (type(chance) is not Ratio and not 0 <= chance <= 1):
        raise ValueError("n is negative, or p is not between 0 and 1")
    m.note(range(count + 1), "binomial")
    m.check_outcomes(count * count)
    return m.weighted(lambda: binomial_law(count, chance))


def hypergeometric(m: Machine, good: int, bad: int, count: int) -> int:
    m.note(range(max(count - bad, 0), min(good, count) + 1), "hypergeometric")
    return m.weighted(lambda: [math.comb(good, k) * math.comb(bad, count - k) for k in range(count + 1)])


def seed(m: Machine, *args: Any, **kwargs: Any) -> None:
    if any(seed is not None for seed in (*args, *kwargs.values())):
        refuse("the generator is seeded inside the game, so every game is the same. Seed it outside the function")


MIXING = choice, _sample, shuffle
CHOICE, WEIGHTED = Draw(choice), Draw(weighted_choice)
UNNOTED = Draw(lambda m, items, weights: items[m.weighted(exact_weights(m, weights))])
PYTHON: dict[str, Callable[..., Any]] = {
    "random": unit,
    "uniform": uniform,
    "randint": _randint,
    "randrange": randrange,
    "seed": seed,
    "choice": choice,
    "choices": _choices,
    "sample": _sample,
    "shuffle": shuffle,
    "getrandbits": _getrandbits,
    "binomialvariate": binomial,
}
