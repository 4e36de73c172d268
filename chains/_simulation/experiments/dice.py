"""The draws of `random` and of numpy, as undrawn values."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from flint import fmpq

from chains._simulation.experiments.laws import ONE, Items, Law, bind, convolved, mixture, require
from chains._simulation.experiments.ledger import LEDGER
from chains._simulation.experiments.operators import SEQUENCES
from chains._simulation.experiments.pools import Hand, pool_of
from chains._simulation.experiments.uniforms import Uniform, rational
from chains._simulation.running import arrays, draws
from chains._simulation.running.draw_notes import LISTED_RANGES, described

Place = tuple[int, str]


@dataclass(frozen=True)
class Die:
    """A draw, whose function takes the place of the call before the library's arguments."""

    function: Callable[..., Any]
    is_numpy: bool = False


def integer(value: Any) -> int:
    return require(value, type(value) is int)


def _note(place: Place, options: Sequence | None, manner: str = "") -> None:
    ledger = LEDGER.get()
    if options is not None:
        ledger.hold(len(require(options, type(options) in SEQUENCES)))
        ledger.spend(len(options))
    seen = ledger.notes.setdefault(place, {})
    if len(seen) <= LISTED_RANGES:
        seen[described(options, manner)] = None


def _choice(place: Place, items: Any, weights: Any = None) -> Any:
    _note(place, items, "" if weights is None else "by weight")
    if weights is None:
        chance = fmpq(1, len(items))
        return mixture((item, chance) for item in items)
    exact = list(map(rational, require(weights, type(weights) in SEQUENCES)))
    total = require(sum(exact), min(exact) >= 0 and any(exact))
    return mixture((item, weight / total) for item, weight in zip(items, exact, strict=True) if weight)


def _sample(place: Place, population: Any, k: int) -> Any:
    count = len(population)
    _note(place, population, f"{k} of {count} without return" if k < count else f"{count} in any order")
    deck = tuple(Counter(require(population, 0 <= integer(k) <= count)).items())
    return Hand(deck, k, range(k), is_shuffled=True, is_cards=True) if k else Items()


def shuffled(items: Any, die: Any, place: Place) -> Any:
    """Return the list as it is after a statement that shuffles it."""
    LEDGER.get().draws += 1
    return _sample(place, items, len(require(items, die is _SHUFFLE and type(items) is Items)))


def _uniform(place: Place, a: Any = 0, b: Any = 1) -> Any:
    _note(place, None, f"between {a} and {b}")
    return require(Uniform(rational(a), rational(b)), a < b)


def _binomial(place: Place, n: int = 1, p: Any = 0.5) -> Any:
    chance = rational(p)
    _note(place, range(require(n, n >= 0 and 0 <= chance <= 1) + 1), "binomial")
    return convolved([(Law({0: ONE - chance, 1: chance}) if 0 < chance < 1 else int(chance), operator.index(n))])


def _sized(die: Any, size: Any) -> Any:
    """Return an array of the die, which for two sizes is one of rows."""
    for count in () if size is None else require(size[::-1], 0 < len(size) < 3) if type(size) is tuple else [size]:
        die = pool_of([(die, require(count, integer(count) > 0))], is_array=True)
    return die


def _integers(place: Place, low: int, high: int | None = None, size: Any = None, *, endpoint: bool = False) -> Any:
    return _sized(_choice(place, range(low + endpoint) if high is None else range(low, high + endpoint)), size)


def _numpy_choice(place: Place, a: Any, size: Any = None, **options: Any) -> Any:
    population, p = range(a) if type(a) is int else a, options.pop("p", None)
    if not require(options, options.keys() <= {"replace"}).get("replace", True):
        hand = _sample(place, require(population, p is None and size > 0), size)
        return replace(hand.with_faces(integer(face) for face, _ in hand.faces), is_array=True)
    require(None, p is None or sum(map(rational, p)) == 1)
    return _sized(bind(_choice(place, population, p), integer), size)


_SHUFFLE = Die(lambda *_: require(None, False))
_PYTHON: dict[str, Callable[..., Any]] = {
    "random": lambda place: _uniform(place),
    "uniform": lambda place, a, b: _uniform(place, a, b),
    "randint": lambda place, a, b: _choice(place, range(a, b + 1)),
    "randrange": lambda place, *bounds: _choice(place, range(*bounds)),
    "getrandbits": lambda place, k, /: _choice(place, range(1 << min(k, 60))),
    "choice": lambda place, seq: _choice(place, seq),
    "choices": lambda place, population, weights=None, *, k=1: pool_of(
        [(_choice(place, population, weights), operator.index(k))]
    ),
    "sample": _sample,
    "binomialvariate": _binomial,
}
_NUMPY: dict[str, Callable[..., Any]] = {
    "randint": lambda place, low, high=None, size=None: _integers(place, low, high, size),
    "integers": _integers,
    "choice": _numpy_choice,
    "random": lambda place, size=None: _sized(_uniform(place), size),
    "rand": lambda place, *size: _sized(_uniform(place), size or None),
    "uniform": lambda place, low=0, high=1, size=None: _sized(_uniform(place, low, high), size),
    "binomial": lambda place, n, p, size=None: _sized(_binomial(place, n, p), size),
}
DICE = {
    draws.shuffle: _SHUFFLE,
    **{draws.PYTHON[name]: Die(function) for name, function in _PYTHON.items()},
    **{(arrays.RANDOM_STATE | arrays.GENERATOR)[name]: Die(function, True) for name, function in _NUMPY.items()},
}
"""The draws, by the functions that stand for them in the machine."""
