"""A quantity as a function of one real number, or of one whole number."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import islice

import sympy
from sympy.logic.boolalg import Boolean

from analytic._formula.cells import admitted_cells, covering, is_named_as_a_chance
from analytic._formula.formula import Formula
from analytic._quantity.domain import Domain
from analytic._quantity.scan import sizes_in
from chains import ChainError
from chains._base.deadline import OutOfTime, time_limit
from chains._base.errors import TooLarge, place
from chains._base.progress import Progress
from chains._documents.blocks import Line
from chains._documents.values import maths

MAX_SIZES = 100_000


@dataclass(frozen=True)
class OfReal:
    """A quantity of one real parameter is an expression in it, under a condition. `afresh` solves the game again at a
    number, since a move may vanish there and leave `expr` wrong. If `is_guessed`, nothing says what the variable stands
    for, and it is taken to run from 0 to 1.
    """

    variable: sympy.Symbol
    expr: sympy.Expr
    condition: Boolean
    afresh: Callable[[sympy.Expr], sympy.Expr] | None = None
    is_guessed: bool = False

    def wider_range(self) -> Boolean | None:
        """Return what the range may be if the guess is in doubt, as it is for a weight, or a total with a fee."""
        x = self.variable
        if not self.is_guessed:
            return None
        is_quadratic = self.expr.is_polynomial(x) and sympy.degree(self.expr, x) <= 2
        if is_quadratic and not all(0 <= self.expr.subs(x, sympy.Rational(k, 2)) <= 1 for k in range(3)):
            return sympy.true
        return None if is_named_as_a_chance(x) else x >= 0

    def doubt(self, finding: str) -> ChainError:
        x = self.variable
        return ChainError(
            f"Nothing says whether {x} is a probability, and {finding}. Give its range, as in "
            f'where="0 <= {x} <= 1" or where="{x} > 0", with integer=False for a function.'
        )

    def phrase(self) -> Line:
        admitted = covering(self.variable, admitted_cells(self.variable, self.condition))
        return ("real ", maths(self.variable)) if admitted == sympy.true else maths(admitted)


@dataclass(frozen=True)
class OfInteger:
    """A quantity of one whole number is solved at each value. `formula` is the quantity itself, if that is one. `among`
    is the range that the user gave, if any.
    """

    domain: Domain
    at: Callable[[int], sympy.Expr]
    formula: Formula | None = None
    among: range | None = None

    @property
    def variable(self) -> sympy.Symbol:
        return self.domain.integers[0]

    def __call__(self, size: int) -> sympy.Expr:
        with place(f"At {self.variable} = {size}"):
            value = self.at(size)
        refuse_other_symbols(value, self.variable.name)
        return value

    def phrase(self, sizes: Collection[int]) -> Line:
        """Describe the range, of which these are all the sizes."""
        if sizes and max(sizes) - min(sizes) + 1 == len(sizes) > 1:
            return maths((self.variable >= min(sizes)) & (self.variable <= max(sizes)))
        return self.domain.phrase() if self.domain.stated is not None else f"the {len(sizes)} values in range"

    def table(self, seconds: float) -> dict[int, sympy.Expr]:
        """Return every value, in order of the argument."""
        n, values = self.variable, {}
        endless = any(self.domain.admits((sign * (10**30 + i),)) for sign in (1, -1) for i in range(60))
        candidates = sizes_in(self.domain) if self.among is None else self.among
        try:
            with time_limit(seconds):
                admitted = (size for size in candidates if self.domain.admits((size,)))
                sizes = [] if endless else sorted(islice(admitted, MAX_SIZES + 1))
        except OutOfTime:
            raise TooLarge(f"The time ran out in listing the values of {n}. Give `where` as a range.") from None
        if endless or len(sizes) > MAX_SIZES:
            raise ChainError(
                f"{n} is a whole number, so each of its values is tried, up to {MAX_SIZES:,} of them. Bound it, as in "
                f'where="1 <= {n} <= 50". If it is the real argument of a function, add integer=False.'
            )
        try:
            with time_limit(seconds), Progress("Solving") as progress:
                for size in sizes:
                    progress.update(f"{n} = {size}")
                    values[size] = self(size)
        except OutOfTime:
            raise TooLarge(f"The time ran out at {n} = {size}. Narrow `where`, or raise `seconds`.") from None
        return values


def several(names: list[str]) -> ChainError:
    return ChainError(
        f"The quantity depends on {' and '.join(names)}, and only one parameter is found at a time. "
        f"Give the others values, as in {names[-1]}=..."
    )


def refuse_other_symbols(value: sympy.Expr, name: str) -> None:
    if others := sorted({symbol.name for symbol in value.free_symbols} - {name}):
        raise several([name, *others])
