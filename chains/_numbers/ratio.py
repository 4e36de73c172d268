"""Rational functions in lowest terms, which flint lacks."""

from __future__ import annotations

import itertools
import math
from collections.abc import Hashable, Mapping
from functools import lru_cache
from typing import Any, TypeAlias, final

from flint import fmpq, fmpq_mpoly_ctx, fmpz, fmpz_mpoly_ctx

from chains._base.errors import TooLarge

MAX_POWER_SIZE = 10**9

Number: TypeAlias = int | fmpz | fmpq

FACTORED_TERMS = 1000
"""With several symbols, FLINT may take hours over more terms than this, and cannot be interrupted."""
FEW_TERMS, MANY_FACTORS, DENSE = 40, 8, 30
SHORT = 10
"""With fewer terms in two denominators, one gcd of the result costs less than two of its parts."""
# flint knows variables by name, so each symbol is given one for the life of the process.
_NAMES: dict[Hashable, str] = {}
_SYMBOLS: dict[str, Hashable] = {}
_SERIAL = itertools.count()


def rational_value(value: Scalar) -> Number:
    """Narrow the type of a scalar that is already known to hold no symbol."""
    assert type(value) is not Ratio
    return value


def divide(top: Scalar, bottom: Scalar) -> Scalar:
    return (top if type(top) is Ratio else fmpq(top)) / bottom


def variable(symbol: Hashable) -> Ratio:
    context = _context((symbol,))
    return Ratio(context.gen(0), context.constant(1))


def symbols_of(polynomial: Any) -> tuple[Any, ...]:
    return tuple(_SYMBOLS[name] for name in polynomial.context().names())


def irreducibles(polynomial: Any) -> tuple[fmpq, list[tuple[Any, int]]]:
    """Return the content, and the primitive factors with their powers. A huge one in several symbols may stay whole."""
    # Through fmpq_mpoly, since fmpz_mpoly.factor overflows when it sorts factors with large coefficients.
    context = polynomial.context()
    rational = fmpq_mpoly_ctx.get(context.names()).from_dict(polynomial.to_dict())
    several = sum(degree > 0 for degree in polynomial.degrees()) > 1
    if several and len(polynomial) > FACTORED_TERMS:
        content, factors = rational.factor_squarefree()
    else:
        content, factors = _factor_several(rational) if several and len(polynomial) > FEW_TERMS else rational.factor()
    return content, [(context.from_dict({m: c.p for m, c in f.terms()}), int(power)) for f, power in factors]


def _factor_several(polynomial: Any) -> tuple[fmpq, list[tuple[Any, int]]]:
    """Factor a polynomial in several symbols. FLINT factors along an axis and then tries every subset of those factors.
    Urns give many there, so the origin is then moved.
    """
    context, names = polynomial.context(), polynomial.context().names()
    axes = (polynomial.subs({other: 0 for other in names if other != name}) for name in names)
    sparse = math.prod(degree + 1 for degree in polynomial.degrees()) > DENSE * len(polynomial)
    if sparse or all(len(axis.factor()[1]) < MANY_FACTORS for axis in axes):
        return polynomial.factor()
    there, back = ([x + side * (101 + 36 * k * k) for k, x in enumerate(context.gens())] for side in (1, -1))
    content, factors = polynomial.compose(*there).factor()
    return content, [(factor.compose(*back), power) for factor, power in factors]


def _context(symbols: tuple[Hashable, ...]) -> Any:
    for symbol in symbols:
        if symbol not in _NAMES:  # in this order, threads that race agree on one name, which is already registered
            _SYMBOLS[name := f"x{next(_SERIAL)}"] = symbol
            _NAMES.setdefault(symbol, name)
    return fmpz_mpoly_ctx.get(tuple(_NAMES[symbol] for symbol in symbols))


@lru_cache(maxsize=1024)
def shared_context(*contexts: Any) -> Any:
    """Return the context that has the variables of all these."""
    return fmpz_mpoly_ctx.get(tuple(sorted({name for context in contexts for name in context.names()})))


def reduced(top: Any, bottom: Any) -> Scalar:
    """Return the quotient in lowest terms. A constant is an fmpq, so a Ratio is never 0 and always holds a symbol."""
    if not bottom.is_one():
        common = top.gcd(bottom)
        top, bottom = top / common, bottom / common
    return _coprime(top, bottom)


def _coprime(top: Any, bottom: Any) -> Scalar:
    if bottom.leading_coefficient() < 0:  # as when a context with another order of variables has been taken on
        top, bottom = -top, -bottom
    if top.is_constant() and bottom.is_constant():
        return fmpq(top.leading_coefficient(), bottom.leading_coefficient()) if top else fmpq(0)
    return Ratio(top, bottom)


def _unpickle(symbols: tuple[Hashable, ...], top: dict, bottom: dict) -> Ratio:
    context = _context(symbols)
    return Ratio(context.from_dict(top), context.from_dict(bottom))


@final
class Ratio:
    """A quotient of integer polynomials in any hashable symbols."""

    __slots__ = ("_hash", "_widened", "bottom", "top")

    def __init__(self, top: Any, bottom: Any) -> None:
        self.top, self.bottom = top, bottom
        self._hash: int | None = None
        self._widened = (top, bottom)

    def over(self, context: Any) -> tuple[Any, Any]:
        """Return the numerator and denominator in a context that has all their variables."""
        if self.top.context() is context:
            return self.top, self.bottom
        parts = self._widened  # Projecting is slow, and one probability meets the same context again and again.
        if parts[0].context() is not context:
            self._widened = parts = (self.top.project_to_context(context), self.bottom.project_to_context(context))
        return parts

    def _with(self, other: Scalar) -> tuple[Any, Any, Any, Any]:
        """Return the numerators and denominators of both, over the same variables."""
        if type(other) is not Ratio:
            return self.top, self.bottom, other.numerator, other.denominator
        mine, theirs = self.top.context(), other.top.context()
        if mine is theirs:
            return self.top, self.bottom, other.top, other.bottom
        both = shared_context(mine, theirs)
        return *self.over(both), *other.over(both)

    def __add__(self, other: Scalar) -> Scalar:
        if type(other) is int and not other:
            return self
        a, b, c, d = self._with(other)
        if b == d:
            return reduced(a + c, b)
        if type(other) is not Ratio or len(b) + len(d) < SHORT:
            return reduced(a * d + c * b, b * d)
        # By Henrici's rule, only what the denominators share can cancel.
        shared = b.gcd(d)
        b, rest = b / shared, d / shared
        top = a * rest + c * b
        common = top.gcd(shared)
        return _coprime(top / common, b * (d / common))

    def __mul__(self, other: Scalar) -> Scalar:
        if type(other) is int and other in (0, 1):
            return self if other else fmpq(0)
        a, b, c, d = self._with(other)
        if type(other) is not Ratio or len(b) + len(d) < SHORT:
            return reduced(a * c, b * d)
        left, right = a.gcd(d), c.gcd(b)
        return _coprime((a / left) * (c / right), (b / right) * (d / left))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Ratio:
        return Ratio(-self.top, self.bottom)

    def __sub__(self, other: Scalar) -> Scalar:
        return self + -other

    def __rsub__(self, other: Scalar) -> Scalar:
        return -self + other

    def __truediv__(self, other: Scalar) -> Scalar:
        if not other:
            raise ZeroDivisionError("division by zero")
        if type(other) is int and other == 1:
            return self
        a, b, c, d = self._with(other)
        return reduced(a * d, b * c)

    def __rtruediv__(self, other: Scalar) -> Scalar:
        return self**-1 * other

    def __pow__(self, exponent: int) -> Scalar:
        terms, degrees = max(len(self.top), len(self.bottom)), (self.top * self.bottom).degrees()
        dense = math.prod(int(degree) * abs(exponent) + 1 for degree in degrees)
        if dense * abs(exponent) > MAX_POWER_SIZE and terms > 1:
            raise TooLarge(f"this is past the limit of magnitude: a polynomial to the power {exponent}")
        top, bottom = (self.top, self.bottom) if exponent >= 0 else (self.bottom, self.top)
        return reduced(top ** abs(exponent), bottom ** abs(exponent))

    def __eq__(self, other: object) -> bool:
        if self is other:
            return True
        if not isinstance(other, Ratio | int | fmpz | fmpq):
            return NotImplemented
        a, b, c, d = self._with(other)
        return bool(a * d == c * b)

    def __hash__(self) -> int:
        if self._hash is None:
            # Only what does not depend on the context, whose order of variables also decides the signs of both parts.
            top, bottom = self.top.coeffs(), self.bottom.coeffs()
            degrees = zip(self.top.context().names(), self.top.degrees(), self.bottom.degrees(), strict=True)
            used = frozenset((name, above, below) for name, above, below in degrees if above or below)
            self._hash = hash((used, len(top), sum(map(abs, top)), sum(map(abs, bottom)), sum(top) * sum(bottom)))
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        top, bottom = ({tuple(map(int, m)): int(c) for m, c in p.terms()} for p in (self.top, self.bottom))
        return _unpickle, (symbols_of(self.top), top, bottom)

    def __repr__(self) -> str:
        return f"({self.top})/({self.bottom})"

    def at(self, values: Mapping[Any, Scalar]) -> Scalar:
        """Return the value with some symbols replaced."""
        point = [values[s] if s in values else variable(s) for s in symbols_of(self.top)]
        return divide(_value(self.top, point), _value(self.bottom, point))


Scalar: TypeAlias = Number | Ratio
"""They mix in arithmetic, but divide with `divide`: int / int is a float."""


def _value(polynomial: Any, point: list[Scalar]) -> Scalar:
    total: Scalar = 0
    for powers, term in polynomial.terms():
        for base, power in zip(point, powers, strict=True):
            term = term * base ** int(power)
        total += term
    return total


def balanced_sum(terms: list[Scalar]) -> Scalar:
    """Add the terms in pairs, so that long denominators meet only at the end."""
    while len(terms) > 1:
        terms = [sum(terms[i + 1 : i + 2], terms[i]) for i in range(0, len(terms), 2)]
    return terms[0] if terms else fmpq(0)
