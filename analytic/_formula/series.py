"""Asymptotic series in terms of the form n**(e n) base**n n**a (ln n)**b."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cmp_to_key
from typing import Any, NamedTuple

import sympy

from analytic._formula.region import NUMBERS, Region
from chains import ChainError
from chains._base.deadline import check_time
from chains._numbers.convert import to_scalar, to_sympy

ZERO, ONE = sympy.S.Zero, sympy.S.One


class Scale(NamedTuple):
    e: sympy.Expr = ZERO
    base: sympy.Expr = ONE
    a: sympy.Expr = ZERO
    b: sympy.Expr = ZERO

    def times(self, other: Scale) -> Scale:
        return Scale(self.e + other.e, plain_base(self.base * other.base), self.a + other.a, self.b + other.b)

    def power(self, k: sympy.Expr) -> Scale:
        return Scale(self.e * k, plain_base(self.base**k), self.a * k, self.b * k)

    def at(self, n: sympy.Expr) -> sympy.Expr:
        return n ** (self.e * n) * (self.base**n if self.base != 1 else 1) * n**self.a * sympy.log(n) ** self.b


def plain_base(base: sympy.Expr) -> sympy.Expr:
    return _plain_coefficient(sympy.radsimp(base) if base.is_number and not base.is_Rational else base)


def _plain_coefficient(c: sympy.Expr) -> sympy.Expr:
    """Put a coefficient in a form in which equal values cancel."""
    if c.is_Rational:
        return c
    return sympy.expand(c) if c.is_number else to_sympy(to_scalar(c))


@dataclass(frozen=True)
class SeriesContext:
    """The depth to which series are taken, and the region where the symbols lie."""

    depth: int
    region: Region

    def size(self, scale: Scale) -> Any:
        """Return a key by which rates of growth are compared."""
        return cmp_to_key(self._compare)(scale)

    def _compare(self, first: Scale, second: Scale) -> int:
        pairs = ((first.e, second.e), (first.base**2, second.base**2), (first.a, second.a), (first.b, second.b))
        return next(filter(None, (self.region.compare(*pair) for pair in pairs)), 0)


size = SeriesContext(0, NUMBERS).size
"""For scales that hold no symbols."""


class NoExpansion(ChainError):
    """The formula has a part whose behaviour at large arguments is not known here."""


@dataclass(frozen=True)
class Series:
    """A series has `terms` from the largest down. What is left out is of the order of `error`, if that is not None."""

    terms: tuple[tuple[Scale, sympy.Expr], ...]
    error: Scale | None
    setting: SeriesContext

    @classmethod
    def of(cls, terms: Mapping[Scale, sympy.Expr], setting: SeriesContext, *errors: Scale | None) -> Series:
        check_time()
        size = setting.size
        expanded = ((scale, _plain_coefficient(c)) for scale, c in terms.items())
        kept = sorted(((scale, c) for scale, c in expanded if c != 0), key=lambda term: size(term[0]), reverse=True)
        dropped = [scale for scale, _ in kept[2 * setting.depth :][:1]]
        error = max((scale for scale in (*errors, *dropped) if scale is not None), key=size, default=None)
        return cls(tuple(term for term in kept if error is None or size(term[0]) > size(error)), error, setting)

    def constant(self, value: sympy.Expr) -> Series:
        return Series.of({Scale(): sympy.S(value)}, self.setting)

    @property
    def order(self) -> Scale | None:
        return self.terms[0][0] if self.terms else self.error

    def __add__(self, other: Series) -> Series:
        terms = dict(self.terms)
        for scale, c in other.terms:
            terms[scale] = terms.get(scale, ZERO) + c
        return Series.of(terms, self.setting, self.error, other.error)

    def __mul__(self, other: Series) -> Series:
        terms: dict[Scale, sympy.Expr] = {}
        for mine, c in self.terms:
            for theirs, d in other.terms:
                scale = mine.times(theirs)
                terms[scale] = terms.get(scale, ZERO) + c * d
        pairs = ((self.error, other.order), (other.error, self.order))
        return Series.of(terms, self.setting, *(x.times(y) for x, y in pairs if x and y))

    def split(self) -> tuple[Scale, sympy.Expr, Series]:
        """Return the leading term, and the small u such that the series is that times 1 + u."""
        size = self.setting.size
        if not self.terms or (self.terms[1:] and size(self.terms[0][0]) == size(self.terms[1][0])):
            raise NoExpansion("The formula has no single leading term.")
        scale, c = self.terms[0]
        if not all(map(self.setting.region.sign, (c, scale.base))):
            raise NoExpansion("The formula's leading term cancels.")
        inverse = Series.of({scale.power(-ONE): plain_base(1 / c)}, self.setting)
        return scale, c, Series(self.terms[1:], self.error, self.setting) * inverse

    def composed(self, coefficient: Callable[[int], sympy.Expr]) -> Series:
        """Evaluate the power series with these coefficients at this small series."""
        total, power = self.constant(coefficient(0)), self.constant(ONE)
        for k in range(1, self.setting.depth + 1):
            power *= self
            total += power * self.constant(coefficient(k))
        return Series.of(dict(total.terms), self.setting, total.error, (power * self).order)

    def power(self, k: sympy.Expr) -> Series:
        if k.is_Integer and 0 < k <= 30:
            return self if k == 1 else self * self.power(k - 1)
        scale, c, rest = self.split()
        return Series.of({scale.power(k): c**k}, self.setting) * rest.composed(
            lambda j: sympy.expand_func(sympy.binomial(k, j))
        )

    def log(self) -> Series:
        scale, c, rest = self.split()
        if scale.b or any(self.setting.region.sign(part) < 0 for part in (scale.base, c)):
            raise NoExpansion("The formula holds a logarithm that cannot be expanded.")
        logs = {_N_LOG_N: scale.e, _N: sympy.log(scale.base), _LOG_N: scale.a, Scale(): sympy.log(c)}
        return Series.of(logs, self.setting) + rest.composed(lambda j: -((-ONE) ** j) / j if j else ZERO)

    def exp(self) -> Series:
        size = self.setting.size
        large = {scale: c for scale, c in self.terms if size(scale) >= size(Scale())}
        if large.keys() - {_N_LOG_N, _N, _LOG_N, Scale()} or (self.error and size(self.error) >= size(Scale())):
            raise NoExpansion("The formula grows or shrinks too fast to be expanded.")
        e, rate, a, c = (large.get(scale, ZERO) for scale in (_N_LOG_N, _N, _LOG_N, Scale()))
        leading = Series.of(
            {Scale(e, plain_base(sympy.exp(sympy.expand(rate))), a): sympy.exp(sympy.expand(c))}, self.setting
        )
        return leading * Series(self.terms[len(large) :], self.error, self.setting).composed(
            lambda j: 1 / sympy.factorial(j)
        )


_N, _LOG_N, _N_LOG_N = Scale(a=ONE), Scale(b=ONE), Scale(a=ONE, b=ONE)
