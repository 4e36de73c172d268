"""Every value of a parameter at which a quantity is as wanted."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from types import FunctionType
from typing import Any

import sympy

from analytic._formula.algebraic import ZERO, Algebraic, shown_root
from analytic._parameters.dependence import exact, read_dependence
from analytic._parameters.functions import OfInteger, OfReal
from analytic._parameters.pieces import Piece, pieces
from analytic._quantity.arguments import is_amount
from analytic._quantity.evidence import same
from analytic._quantity.family import SECONDS
from analytic._quantity.kinds import is_function, is_terms, read_quantity, value_of
from chains import ChainError, Document
from chains._base.deadline import OutOfTime, time_limit
from chains._base.errors import Undefined, place
from chains._documents.blocks import Line, joined
from chains._documents.formulas import formula_text
from chains._documents.values import maths

REAL_WORK = 1.0


class Roots(list):
    """The roots are a plain list of exact numbers, which Jupyter shows with their decimals and the range searched."""

    def __init__(self, roots: Iterable[sympy.Expr], variable: sympy.Symbol, admitted: Line) -> None:
        super().__init__(roots)
        self._variable, self._admitted = variable, admitted

    def _document(self) -> Document:
        if not self:
            return Document([("There is no solution with ", self._admitted, ".")])
        roots = joined([(maths(self._variable), " = ", shown_root(root)) for root in self], "; ")
        return Document([(roots, ". There is no other solution with ", self._admitted, ".")])

    def _repr_markdown_(self) -> str:
        return self._document().markdown()


def solve_for(
    quantity: Any,
    parameter: str | sympy.Symbol,
    /,
    equals: Any,
    *,
    where: Any = None,
    integer: bool | None = None,
    seconds: float = SECONDS,
    **fixed: Any,
) -> Roots:
    """Return every value of a parameter at which the quantity equals something, as a sorted list of exact numbers.

    Args:
        quantity: Anything that `derive` takes, or an expression that holds a symbol.
        parameter: The name of the one to find.
        equals: A number, or another quantity of the same parameter.
        where: The range, such as "0 < p < 1/2". By default a real parameter takes every value that makes a game.
        integer: Whether a function's argument, or a bare symbol, is a whole number.
        seconds: The time allowed for trying each value of a whole number.
        fixed: Values for the other parameters.

    >>> p = sympy.Symbol("p")
    >>> solve_for(3 * p**2 * (1 - p), "p", equals="3/8")
    [1/2, (1 + sqrt(5))/4]
    """
    if integer is None and isinstance(where, str) and is_amount(quantity, str(parameter), fixed):
        integer = False  # a fair fee is seldom whole
    read = read_dependence(quantity, parameter, where, integer, fixed)
    x, target = read.variable, _target(equals, read, where, fixed)
    if isinstance(read, OfInteger):
        assert isinstance(target, OfInteger)
        values = read.table(seconds)
        sizes = [size for size, value in values.items() if same(value, target(size))]
        sides = {bool(value > target(size)) for size, value in values.items()} if not sizes else set()
        if len(sides) > 1 and integer is None and isinstance(where, str) and isinstance(quantity, FunctionType):
            _refuse_roots_between(lambda: solve_for(quantity, x, equals, where=where, integer=False, **fixed), x)
        return Roots(map(sympy.Integer, sizes), x, read.phrase(values))
    assert isinstance(target, OfReal)
    difference = _difference(read, target)
    roots = [root for piece in pieces(difference) for root in _zeros(piece)]
    if not roots and difference.is_guessed and (wider := read.wider_range()) is not None:
        for root in (root for piece in pieces(replace(difference, condition=wider)) for root in _zeros(piece)):
            raise read.doubt(f"no solution lies from 0 to 1, though {formula_text(root.expr)} is one")
    return Roots((root.expr for root in roots), x, difference.phrase())


def _refuse_roots_between(as_real: Callable[[], Roots], x: sympy.Symbol) -> None:
    """Refuse if there is a real root, since a range alone is too little to say that the argument is whole."""
    roots: list[sympy.Expr] = []
    with suppress(ChainError, OutOfTime), time_limit(REAL_WORK):
        roots = as_real()
    if roots:
        raise ChainError(
            f"No whole {x} is a solution, though {formula_text(roots[0])} is one. Say whether {x} is whole, "
            "with integer=True or integer=False."
        )


def _target(equals: Any, read: OfReal | OfInteger, where: Any, fixed: dict[str, Any]) -> OfReal | OfInteger:
    is_integer = isinstance(read, OfInteger)
    with place("equals"):
        equals = read_quantity(equals)
        if not (is_function(equals) or is_terms(equals)):
            equals = exact(value_of(equals))
            if not equals.free_symbols:
                if isinstance(read, OfInteger):
                    return replace(read, at=lambda size: equals)
                return OfReal(read.variable, equals, sympy.true)
            fixed = {name: value for name, value in fixed.items() if equals.has(sympy.Symbol(name))}
        target = read_dependence(equals, read.variable, where, is_integer, fixed)
        if isinstance(target, OfInteger) != is_integer:
            raise ChainError(f"{read.variable} is a whole number on one side, and real on the other")
        return target


def _difference(left: OfReal, right: OfReal) -> OfReal:
    if right.expr.is_infinite:
        raise ChainError("`equals` must be finite. `maximum` finds where a quantity is infinite.")

    def afresh(value: sympy.Expr) -> sympy.Expr:
        first, second = (q.afresh(value) if q.afresh else q.expr.subs(q.variable, value) for q in (left, right))
        return first - second

    known = [
        side.condition
        for side in (left, right)
        if not side.is_guessed and (side is left or side.expr.free_symbols or side.afresh)
    ]
    condition = sympy.And(*known) if known else left.condition & right.condition
    either = afresh if left.afresh or right.afresh else None
    return OfReal(left.variable, left.expr - right.expr, condition, either, not known and left.is_guessed)


def _zeros(piece: Piece) -> list[Algebraic]:
    if piece.expr.is_infinite:
        return []
    if piece.cell.is_point:
        return [piece.cell.sample] if piece.at(piece.cell.sample) == ZERO else []
    roots = piece.zeros(piece.expr)
    if roots is None:
        raise Undefined(f"The two are equal for every {piece.x} {piece.cell}, so the solutions cannot be listed.")
    return roots
