"""Equations evaluated exactly at sample points before they are printed, since the page's algebra is not trusted."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from random import Random
from typing import Any, TypeAlias

import sympy
from flint import fmpq
from sympy.core.function import AppliedUndef

from analytic._certificates.views import SympyFacts
from chains import ChainError
from chains._documents.blocks import Math
from chains._documents.values import maths
from chains._expressions.evaluate import evaluator, value_at
from chains._expressions.parameters import described
from chains._expressions.tree import FALSE
from chains._numbers.convert import to_scalar, to_sympy
from chains._numbers.ratio import Scalar

POINTS, TRIES, LARGEST = 3, 120, 200
_WHOLE = (0, 1, 1, 2, 2, 3, 4, 5, 6, 7, -1)
_REAL = (fmpq(1, 3), fmpq(2, 7), fmpq(1, 2), fmpq(4, 5), fmpq(5, 2))


@dataclass(frozen=True, kw_only=True)
class Written(Math):
    """A formula that is set just as it was put together, and still has a `value` at a sample point."""

    value: Callable[[Sample], Any] = field(compare=False)


Piece: TypeAlias = sympy.Expr | Written
Meanings: TypeAlias = Mapping[str, tuple[Sequence[sympy.Symbol], Piece]]
"""What each of the page's own letters stands for, with its arguments if it is a function."""


@dataclass(frozen=True)
class Sample:
    """A sample is a point at which to evaluate the formulas of a page."""

    point: Mapping[str, Scalar]
    meanings: Meanings

    def at(self, values: Mapping[sympy.Symbol, sympy.Expr | int]) -> Sample:
        return Sample({**self.point, **{x.name: to_scalar(value) for x, value in values.items()}}, self.meanings)

    def of(self, piece: Piece) -> Any:
        if isinstance(piece, Written):
            return piece.value(self)
        calls = {call: sympy.Symbol(f"#{number}") for number, call in enumerate(piece.atoms(AppliedUndef))}
        values = {place: self._meaning(type(call).__name__, call.args) for call, place in calls.items()}
        values |= {x: self._meaning(x.name, ()) for x in piece.free_symbols if x.name not in self.point}
        return value_at(piece.xreplace(calls), self.at(values).point)

    def _meaning(self, name: str, arguments: Sequence[sympy.Expr]) -> Any:
        if name not in self.meanings:
            raise ChainError(f"{name} has no value.")
        variables, value = self.meanings[name]
        return self.at(dict(zip(variables, map(self.of, arguments), strict=True))).of(value)


def confirm(facts: SympyFacts, sides: Sequence[Piece], meanings: Meanings) -> int:
    """Return at how many small points, where the facts hold, the sides are equal. Raise ChainError if they differ."""
    agreed = 0
    for point in _points(facts):
        try:
            values = {Sample(point, meanings).of(side) for side in sides}
        except (ChainError, ZeroDivisionError):
            continue
        if values - {*filter(lambda value: value.is_Rational, values)}:
            continue
        if len(values) > 1:
            text = " = ".join((side if isinstance(side, Written) else maths(side)).text for side in sides)
            raise ChainError(
                f"The theorem is proved, but its page cannot be written: {text} fails at {described(point)}. "
                "This is a fault in analytic-chains; please report it."
            )
        if (agreed := agreed + 1) == POINTS:
            break
    return agreed


def _points(facts: SympyFacts) -> Iterator[dict[str, Scalar]]:
    known, random = facts.inert, Random(0)
    tests, names = [*map(evaluator, known.hypotheses)], sorted(known.integers | known.reals)
    for _ in range(TRIES if names else 1):
        point = {x: random.choice(_REAL if x in known.reals else _WHOLE) for x in names}
        with suppress(ChainError):
            if all(test(point) for test in tests):
                yield point
    # Chance seldom meets a narrow range, but z3 finds a point in it.
    if (found := known.counterexample(FALSE)) and all(abs(to_sympy(value)) <= LARGEST for value in found.values()):
        yield {**dict.fromkeys(names, 1), **found}
