"""The exact law of what a simulation returns."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from fractions import Fraction
from operator import itemgetter
from typing import Any

import sympy

from chains._api.chain import Chain
from chains._api.total import Total
from chains._base.errors import ChainError
from chains._display.simulations import chances_summary, reading_summary
from chains._documents.document import Document
from chains._documents.names import listed, quoted
from chains._simulation.results import WHOLE, Fields, asked_label, cost_name, counted_values, is_number, part_of
from chains._simulation.routes import read_game
from chains._simulation.simulation import SimulationSummary
from chains._simulation.values.context import UNSET, Refusal
from chains._simulation.values.exact_floats import ExactFloat


def exactly(play: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Result:
    """Return the exact law of what `play(*args, **kwargs)` returns, found by following every outcome of its draws.

    The function is read, and never called. What cannot be read for sure is refused, with its line.

    Args:
        play: A function that plays one game, and draws with `random` or `numpy.random`.
        args, kwargs: Its arguments. A probability may be a sympy symbol.

    >>> import random
    >>> def collect(n):
    ...     seen, rolls = set(), 0
    ...     while len(seen) < n:
    ...         seen.add(random.randint(1, n))
    ...         rolls += 1
    ...     return rolls
    >>> rolls = exactly(collect, 6)
    >>> rolls.mean(), rolls.pmf(6)
    (147/10, 5/324)
    """
    model, reading = read_game(play, args, kwargs)
    return Result(Chain(model), reading, call=(play, args, kwargs))


_UNMET = "the condition is not met"


def _if_met(condition: Callable[[Any], Any], play: Callable[..., Any], args: tuple, kwargs: dict[str, Any]) -> Any:
    result = play(*args, **kwargs)
    is_unmet = isinstance(result, str) and result == _UNMET
    return result if not is_unmet and condition(result) else _UNMET


def _itself(value: Any) -> Any:
    return value


def _returned(label: Hashable) -> Any:
    """Return what the function returned at an ending, as far as that is known."""
    if isinstance(label, tuple):
        return {k: _returned(v) for k, v in label} if isinstance(label, Fields) else tuple(map(_returned, label))
    if isinstance(label, Fraction):
        return ExactFloat(float(label), label)
    return UNSET if label is WHOLE else label


class Result(Total[Chain]):
    """A result is the Total of what a simulation returns. It shows the draws and the variables that were understood.

    True counts as 1. Of a result that is no number, ask `pmf(label)`, or take a part of it with `[index]`.

    >>> import random
    >>> def duel():
    ...     shots = 1
    ...     while random.random() < 2 / 3:
    ...         shots += 1
    ...     return "Ann" if shots % 2 else "Bob", shots
    >>> result = exactly(duel)
    >>> result.pmf(("Bob", 2)), result[0].pmf("Ann"), result[1].mean()
    (2/9, 3/5, 3)
    """

    __iter__ = None  # which `__getitem__` would otherwise supply

    def __init__(self, chain: Chain, reading: SimulationSummary, key: Hashable = WHOLE, call: Any = None) -> None:
        self._chain, self._reading, self._key, self._call = chain, reading, key, call
        self._labels = {ending: part_of(ending, key) for ending in chain.absorbing}
        self._is_number = all(map(is_number, self._labels.values()))
        if self._is_number:
            super().__init__(chain, self.name)

    def __reduce__(self) -> tuple[Any, ...]:
        return Result, (self._chain, self._reading, self._key)

    def _refuse_labels(self) -> None:
        labels = list(dict.fromkeys(label for label in self._labels.values() if not is_number(label)))
        hint = ", or take one part, as in result[0].mean()" if isinstance(labels[0], tuple) else ""
        raise ChainError(
            f"{self._reading.name} returns {listed(labels, 3)}, which is not a number. "
            f"Ask for the chance of a result with pmf(...){hint}."
        )

    def __getattr__(self, name: str) -> Any:
        if name in ("_law", "_reward"):  # which only a number has
            self._refuse_labels()
        raise AttributeError(f"'Result' object has no attribute {name!r}", name=name, obj=self)

    @property
    def name(self) -> str:
        """Return the name of the chain's cost: "result", or "result[0]" for a part."""
        return cost_name(self._key)

    def __getitem__(self, key: Hashable) -> Result:
        """Return the result that is one item of a returned tuple, list or dict."""
        if self._key is not WHOLE:
            raise ChainError("Only the top-level items of a result can be taken. Return a flat tuple.")
        return Result(self._chain, self._reading, key, self._call)

    def pmf(self, t: Any) -> sympy.Expr:
        """Return the probability that the result is `t`: a number, or a label or tuple that the function returns."""
        if self._is_number:
            return super().pmf(t)
        sought, chain = asked_label(t), self._chain
        matches = {ending: counted_values(label, sought) for ending, label in self._labels.items()}
        chance = chain.probability({ending for ending, values in matches.items() if values == {}})
        for ending, values in matches.items():
            if not values:
                continue
            if len(values) > 1:
                raise ChainError(
                    f"{quoted(t)} asks about two counters at once, and they have too many values for that. "
                    "Ask about one, as in result[0].pmf(3), or return just what you want to know."
                )
            ((key, value),) = values.items()
            cost = self.name if key is WHOLE else cost_name(key)
            chance += chain.probability({ending}) * chain.given({ending}).total(cost).pmf(value)
        return sympy.factor(chance) if chance.free_symbols else chance

    def given(self, condition: Result | Callable[[Any], Any]) -> Result:
        """Return the law of this result in the games that meet a condition.

        Args:
            condition: Another part of the same result, which must be true, or a function of all that is returned.

        >>> import random
        >>> def until_odd_or_six():
        ...     rolls = 1
        ...     while (face := random.randint(1, 6)) in (2, 4):
        ...         rolls += 1
        ...     return face == 6, rolls
        >>> result = exactly(until_odd_or_six)
        >>> result[1].given(result[0]).mean(), result[1].given(lambda both: both[1] > 2).mean()
        (3/2, 7/2)
        """
        if isinstance(condition, Result) and condition._reading is self._reading:
            condition = _itself if condition._key is WHOLE else itemgetter(condition._key)
        if not callable(condition):
            raise ChainError("A condition is another part of the same result, or a function of what is returned.")
        chain = self._chain
        call: Any = self._call and (_if_met, (condition, *self._call), {})
        try:
            met = {ending for ending in chain.absorbing if ending != _UNMET and condition(_returned(ending))}
        except Refusal:  # The condition reads a counter, so the game must keep more of that.
            if call is None:
                raise ChainError("This condition reads a counter. Return its truth from the game itself.") from None
            chain = Chain(read_game(*call)[0])
            met = set(chain.absorbing) - {_UNMET}
        if not met:
            raise ChainError("No game meets the condition.")
        return Result(chain.given(met), self._reading, self._key, call)

    def _endings_with(self, value: Any) -> tuple[Hashable, ...] | None:
        """Return the endings at which the result is this value, or None if a counter decides that."""
        matches = {ending: counted_values(label, asked_label(value)) for ending, label in self._labels.items()}
        return None if any(matches.values()) else tuple(ending for ending, values in matches.items() if values == {})

    def _document(self) -> Document:
        law = super()._document().blocks if self._is_number else chances_summary(self._chain._model, self._labels)
        return Document([*law, *reading_summary(self._reading)])
