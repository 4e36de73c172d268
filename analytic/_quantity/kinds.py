"""The kinds of thing that `derive`, `prove`, `check` and the searches take, and what each one means.

`read_quantity` reduces them all to a few: a Question, an Answer, a formula, a function, terms, or a plain value.
A new kind that has an exact value needs only a case there that gives an Answer.
"""

from collections.abc import Callable, Collection, Sequence, Set
from dataclasses import dataclass
from typing import Any, Protocol, TypeGuard, runtime_checkable

import sympy

from chains import Chain, ChainError, Estimate, Game, Question, Strategy, Total, Unbounded
from chains._api.access import Puzzle, PuzzleTotal


@dataclass(frozen=True)
class Answer:
    """An answer is a quantity of one game, so it depends on no size. It is solved when `value` is called.

    If it is a mean, `total` is what it is the mean of. If a script estimates it, `estimate` tells how closely.
    """

    value: Callable[[], sympy.Expr]
    total: Total | None = None
    estimate: Estimate | None = None


@runtime_checkable
class ClosedForm(Protocol):
    """A closed form is a Formula, as seen from this layer, on which that class is built."""

    @property
    def _domain(self) -> Any: ...

    def _everywhere(self) -> sympy.Expr: ...

    def __call__(self, *arguments: Any, **named: Any) -> sympy.Expr: ...


def read_quantity(given: Any) -> Any:
    """Return what is meant: a game means its steps, a total its mean, and a strategy its value."""
    match given:
        case Chain() | Puzzle():
            return read_quantity(given.steps())
        case PuzzleTotal():
            return given.mean()
        case Total():
            return Answer(given.mean, given)
        case Estimate(reason=""):
            return Answer(lambda: given.value, estimate=given)
        case Estimate():
            raise ChainError(f"The number in line {given.line} has no exact value ({given.reason}).")
        case Sequence() if len(given) == 1 and isinstance(given[0], Estimate):
            return read_quantity(given[0])
        case Sequence() if type(given).__module__ == Estimate.__module__:
            raise ChainError(f"The script has {len(given)} estimates. Take one, as in estimates(...)[0].")
        case Strategy():
            return Answer(lambda: given.value)
        case Game():
            raise ChainError('A game with choices needs an aim, as in game.minimum() or game.maximum(event="win").')
    return given


def value_of(returned: Any) -> Any:
    """Return the exact value that a function's result means. A question that has no exact solve stays a Question."""
    quantity = read_quantity(returned)
    if isinstance(quantity, Answer):
        return quantity.value()
    return quantity() if isinstance(quantity, Question | ClosedForm) and not is_of_unbounded(quantity) else quantity


def is_of_unbounded(quantity: Any) -> TypeGuard[Question]:
    """Tell whether this is a question about an Unbounded game."""
    return isinstance(quantity, Question) and isinstance(quantity.rules, Unbounded)


def is_function(given: Any) -> bool:
    """Tell whether this is to be called. A sympy symbol can be called too, but is a value."""
    return callable(given) and not isinstance(given, sympy.Basic)


def is_terms(quantity: Any) -> bool:
    """Tell whether this lists the values, in order or by size."""
    return isinstance(quantity, Collection) and not isinstance(quantity, str | Set)
