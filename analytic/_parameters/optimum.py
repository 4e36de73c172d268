"""The value of a parameter at which a quantity is greatest or least."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any, NamedTuple

import sympy

from analytic._formula.algebraic import ZERO, Algebraic, between, shown_root
from analytic._parameters.dependence import read_dependence
from analytic._parameters.functions import OfInteger, OfReal
from analytic._parameters.pieces import Piece, pieces
from analytic._quantity.evidence import same
from analytic._quantity.family import SECONDS
from chains import ChainError, Document
from chains._base.errors import Undefined
from chains._documents.blocks import Line, joined
from chains._documents.document import Displayed
from chains._documents.formulas import formula_text
from chains._documents.values import maths

SHOWN_TIES = 6


@dataclass(frozen=True, repr=False)
class Optimum(Displayed):
    """An optimum has the best `value`, and `at`, the parameter's value there by name. If several are as good, `at` has
    the least and `ties` has them all. `attained` is False if the value is only approached, at an end of the range.

    >>> p = sympy.Symbol("p")
    >>> best = maximum(3 * p**2 * (1 - p), "p")
    >>> best.at["p"], best.value, best.ties, best.attained
    (2/3, 4/9, (2/3,), True)
    """

    value: sympy.Expr
    ties: tuple[sympy.Expr, ...]
    attained: bool
    _variable: sympy.Symbol
    _aim: str
    _admitted: Line
    _flat: tuple[str, ...] = ()

    @property
    def at(self) -> Mapping[str, sympy.Expr]:
        """Return the parameter's name, with its value at the optimum."""
        return {self._variable.name: self.ties[0]}

    def _document(self) -> Document:
        x, sign = maths(self._variable), " = " if self.attained else " → "
        places: list[Line] = [(x, sign, shown_root(tie)) for tie in self.ties[:SHOWN_TIES]]
        if self.ties[SHOWN_TIES:]:
            places.append(f"{len(self.ties) - SHOWN_TIES} more")
        where = joined(places, ", ", " and ")
        if not self.attained:
            opening = ("There is no ", self._aim, " for ", self._admitted, ": the value only tends to ")
            return Document([(opening, shown_root(self.value), ", as ", where, ".")])
        flat = [(" It is the same for every ", x, f" {stretch}.") for stretch in self._flat]
        return Document(
            [(f"The {self._aim} for ", self._admitted, " is ", shown_root(self.value), ", at ", where, ".", *flat)]
        )


def maximum(
    quantity: Any,
    parameter: str | sympy.Symbol,
    /,
    *,
    where: Any = None,
    integer: bool | None = None,
    seconds: float = SECONDS,
    **fixed: Any,
) -> Optimum:
    """Return the exact greatest value of a quantity, and where it is. The ends of the range count too.

    Args:
        quantity: Anything that `derive` takes, or an expression that holds a symbol.
        parameter: The name of the one to choose.
        where: The range, such as "1 <= k <= 20". By default a real parameter takes every value that makes a game.
        integer: Whether a function's argument, or a bare symbol, is a whole number.
        seconds: The time allowed for trying each value of a whole number.
        fixed: Values for the other parameters.

    >>> maximum(lambda k: k * (9 - k), "k", where="1 <= k <= 9")
    The maximum for 1 <= k <= 9 is 20, at k = 4 and k = 5.
    """
    return _optimum(read_dependence(quantity, parameter, where, integer, fixed), "maximum", seconds)


def minimum(
    quantity: Any,
    parameter: str | sympy.Symbol,
    /,
    *,
    where: Any = None,
    integer: bool | None = None,
    seconds: float = SECONDS,
    **fixed: Any,
) -> Optimum:
    """Return the exact least value of a quantity, and where it is. The ends of the range count too.

    Args:
        quantity, parameter, where, integer, seconds, fixed: As for `maximum`.

    >>> best = minimum(lambda p: 1 / p + 2 / (1 - p), "p")
    >>> best.at["p"], best.value
    (-1 + sqrt(2), 2*sqrt(2) + 3)
    """
    return _optimum(read_dependence(quantity, parameter, where, integer, fixed), "minimum", seconds)


def _optimum(quantity: OfReal | OfInteger, aim: str, seconds: float) -> Optimum:
    choose = max if aim == "maximum" else min
    if isinstance(quantity, OfInteger):
        values = quantity.table(seconds)
        if not values:
            raise ChainError(f"The range holds no value of {quantity.variable}.")
        value = choose(values.values())
        sizes = tuple(sympy.Integer(size) for size, other in values.items() if same(other, value))
        return Optimum(value, sizes, True, quantity.variable, aim, quantity.phrase(values))
    candidates = [candidate for piece in pieces(quantity) for candidate in _candidates(piece)]
    best = choose(candidate.value for candidate in candidates)
    winners = [candidate for candidate in candidates if candidate.value == best]
    winners = [candidate for candidate in winners if candidate.attained] or winners
    ties = tuple(dict.fromkeys(candidate.place.expr for candidate in winners))
    if set(ties) <= {0, 1} and (wider := quantity.wider_range()) is not None:
        anywhere = _optimum(replace(quantity, condition=wider, is_guessed=False), aim, seconds)
        if anywhere.attained and anywhere.value != best.expr:
            raise quantity.doubt(f"the {aim} lies outside 0 to 1, at {formula_text(anywhere.ties[0])}")
    flat = tuple(candidate.stretch for candidate in winners if candidate.stretch)
    return Optimum(best.expr, ties, winners[0].attained, quantity.variable, aim, quantity.phrase(), flat)


class _Extended(NamedTuple):
    """An extended real is a number, or for an `infinity` of 1 or -1, that infinity. They sort as tuples."""

    infinity: int
    number: Algebraic = ZERO

    @classmethod
    def of(cls, expr: sympy.Expr, at: Mapping[sympy.Symbol, Algebraic] = MappingProxyType({})) -> "_Extended":
        return cls(int(sympy.sign(expr))) if expr in (sympy.oo, -sympy.oo) else cls(0, Algebraic.of(expr, at))

    @property
    def expr(self) -> sympy.Expr:
        return self.infinity * sympy.oo if self.infinity else self.number.expr


class _Candidate(NamedTuple):
    """A candidate is a place that may be the optimum. `stretch` describes any interval on which the value is flat."""

    place: _Extended
    value: _Extended
    attained: bool = True
    stretch: str = ""


def _candidates(piece: Piece) -> Iterator[_Candidate]:
    """Yield the limit at the lower end, the stationary points, and the limit at the upper end, in that order."""
    cell, x = piece.cell, piece.x

    def at(point: Algebraic, stretch: str = "") -> _Candidate:
        return _Candidate(_Extended(0, point), _Extended.of(piece.expr, {x: point}), True, stretch)

    if cell.is_point:
        yield at(cell.sample)
    elif (stationary := piece.zeros(piece.expr.diff(x))) is None:
        yield at(cell.sample, str(cell))
    else:
        yield _limit(piece, -1, stationary[0] if stationary else cell.high)
        yield from map(at, stationary)
        yield _limit(piece, 1, stationary[-1] if stationary else cell.low)


def _limit(piece: Piece, side: int, inner: Algebraic | None) -> _Candidate:
    """Return the limit at the cell's lower (-1) or upper (1) end. The function is monotonic from `inner` to there."""
    x, end = piece.x, piece.cell.high if side > 0 else piece.cell.low
    if end is None:
        return _Candidate(_Extended(side), _Extended.of(sympy.limit(piece.expr, x, side * sympy.oo)), False)
    with suppress(Undefined):
        return _Candidate(_Extended(0, end), _Extended(0, piece.at(end)), False)
    if not piece.is_rational:
        value = _Extended.of(sympy.limit(piece.expr, x, end.expr, "-" if side > 0 else "+"))
        return _Candidate(_Extended(0, end), value, False)
    near = between(inner, end) if side > 0 else between(end, inner)
    rising = Algebraic.of(piece.expr.diff(x), {x: near}) > ZERO
    return _Candidate(_Extended(0, end), _Extended(side if rising else -side), False)
