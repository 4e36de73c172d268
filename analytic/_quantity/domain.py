"""The values of the parameters for which a quantity is asked."""

from __future__ import annotations

import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, islice, product
from typing import Any

import sympy
from sympy.logic.boolalg import Boolean

from analytic._checker.solver import Undecided
from analytic._quantity.examples import Example, example
from analytic._quantity.kinds import is_function
from analytic._quantity.landmarks import Landmarks
from analytic._quantity.portable import Portable
from analytic._quantity.where import of_point, range_as_text
from chains import ChainError
from chains._base.errors import TooLarge, Undefined
from chains._documents.blocks import Line
from chains._documents.values import maths
from chains._expressions.parameters import admits
from chains._expressions.reading import read_condition
from chains._numbers.convert import to_scalar, to_sympy
from chains._numbers.ratio import Ratio, Scalar, variable

Point = tuple[int, ...]

LONGEST_GAP = {1: 20_000, 2: 150}
"""How many empty shells end a sample of points, by the number of parameters."""
SHORT_GAP = 300
"""How many sizes are tried one by one before z3 is asked for the next."""
WHOLE_SHELL = 4000
"""A shell with more candidates than this is sampled."""
NEAR = 12
"""A range with no point this close to 0 has an origin of its own."""


@dataclass(frozen=True)
class Domain:
    """A domain is the range of some integer parameters, and of real ones that stay symbolic. It is given by a
    condition, and perhaps a user's `test`.

    `stated` is the test as a condition, where it is simple enough to be put so. It is only ever displayed.
    `defaulted` lists the integers that the user's own range left without a lower bound.
    `playable` holds, for each of a few sizes, the condition under which the game's probabilities are positive.
    Where `unsolved` holds, a move vanishes so that the game may not end, and it was never solved.
    """

    integers: tuple[sympy.Symbol, ...]
    reals: tuple[sympy.Symbol, ...] = ()
    condition: Boolean = sympy.true
    test: Portable | None = None
    stated: Boolean | None = sympy.true
    defaulted: tuple[sympy.Symbol, ...] = ()
    playable: tuple[Boolean, ...] = ()
    unsolved: Boolean = sympy.false

    @classmethod
    def of(cls, integers: Sequence[sympy.Symbol], reals: Sequence[sympy.Symbol], assume: Boolean, where: Any) -> Domain:
        """Return the range that `assume` and `where` admit. An integer with no lower bound runs from 1, if it may."""
        domain = cls(tuple(integers), tuple(reals), assume)
        where = range_as_text(where, domain.names or [real.name for real in reals])
        if is_function(where):
            domain = replace(domain, test=Portable(of_point(where, domain.names, [real.name for real in reals])))
        elif where is not None:
            domain = replace(domain, condition=assume & read_condition(where, [s.name for s in (*integers, *reals)]))
        has_range = domain.test is not None or domain.condition != sympy.true
        for symbol in reversed(integers):
            if domain._is_unbounded(symbol) and (narrowed := domain.under(symbol >= 1))._has_points():
                domain = replace(narrowed, defaulted=(symbol, *domain.defaulted)) if has_range else narrowed
        # In k <= a + b only the sum is bounded: a may fall as b rises, and b as a does.
        pairs = combinations(integers if has_range else (), 2)
        traded = {s for a, b in pairs if domain._is_unbounded(a, b) and domain._is_unbounded(b, a) for s in (a, b)}
        if traded and (narrowed := domain.under(sympy.And(*(s >= 1 for s in traded))))._has_points():
            domain = replace(narrowed, defaulted=tuple(s for s in integers if s in traded or s in domain.defaulted))
        return replace(domain, stated=domain._describe()) if domain.test else domain

    def within(self, where: Any) -> Domain:
        """Return the part of this range that a user's `where` admits."""
        if where is None:
            return self
        part, own = Domain.of(self.integers, self.reals, self.condition, where), self.test
        if (other := part.test) is None:
            part = self.under(with_symbols(part.condition, self.reals))
        else:
            part = replace(self, test=other if own is None else Portable(lambda *at: own(*at) and other(*at)))
            part = replace(part, stated=part._describe())
        with suppress(Undecided):
            if not part._has_points() or part._example(sympy.true) is None:
                raise ChainError("where: it leaves out every value for which the quantity is defined.")
        return part

    def under(self, condition: Boolean) -> Domain:
        """Return the part in which a further condition holds."""
        stated = self.stated & condition if self.test and self.stated is not None else self.stated
        return replace(self, condition=self.condition & condition, stated=stated)

    @property
    def remark(self) -> str:
        """Return what must be said beside any result for this range."""
        if not self.defaulted:
            return ""
        subject = "each" if self.defaulted[1:] else "it"
        names = " or ".join(symbol.name for symbol in self.defaulted)
        return f"Nothing bounds {names} from below, so {subject} is taken to start at 1."

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(symbol.name for symbol in self.integers)

    def named(self, point: Point) -> dict[str, int]:
        """Return the point's coordinates by name."""
        return dict(zip(self.names, point, strict=True))

    def values(self, point: Point) -> dict[str, Scalar]:
        return {**{real.name: variable(real) for real in self.reals}, **self.named(point)}

    def admits(self, point: Point, reals: Mapping[str, Scalar] | None = None) -> bool:
        try:
            inside = admits(self.condition, {**self.values(point), **(reals or {})})
            return inside and (self.test is None or bool(self.test(*point)))
        except (Undefined, TooLarge, ZeroDivisionError):
            return False

    def _example(self, condition: Boolean) -> Example | None:
        """Return values that meet both this condition and the domain's own. The domain's test is not asked."""
        return example(self.condition & condition, self.integers, self.reals)

    def may_break(self, condition: Boolean) -> bool:
        """Return whether the range may hold a value at which a strict inequality fails even as a weak one."""
        with suppress(Undecided):
            return self._example(~closed(condition)) is not None
        return True

    def _among(self, choices: Sequence[Sequence[int]]) -> Iterator[Point]:
        return filter(self.admits, islice(product(*choices), 5 * WHOLE_SHELL))

    @cached_property
    def _sizes(self) -> list[int]:
        """Return small numbers, and those at and beside the ones that the range mentions."""
        mentioned = Landmarks.of(self.condition, self.test).sizes()
        return sorted({1, 2, 3, 5, 8, *(size + step for size in mentioned[-8:] for step in (-1, 0, 1, 2))} - {-1})

    def _least(self, symbol: sympy.Symbol) -> sympy.Expr | None:
        """Return a lower bound that the condition gives in so many words, which saves asking z3."""
        bounds = [part for part in sympy.And.make_args(self.condition) if getattr(part, "gts", None) == symbol]
        lower = [bound.lts for bound in bounds if bound.lts.is_Rational]
        return max(lower, default=None)

    def _is_unbounded(self, symbol: sympy.Symbol, rising: sympy.Symbol | None = None) -> bool:
        """Tell whether the symbol was seen far below anything that the range mentions, while the others stayed put,
        apart from the `rising` one.

        So in k <= n it is k that is unbounded, and in -n <= k neither is. An undecided query narrows nothing.
        """
        if self._least(symbol) is not None:
            return False
        if self.test is None and not self.condition.has(symbol):
            return True
        near = 100 * self._sizes[-1]
        if self.test is None:
            others = [b for s in self.integers if s != symbol for b in (s >= -near, s == rising or s <= near)]
            with suppress(Undecided):
                return self._example(sympy.And(symbol < -(near**8), *others)) is not None
        far = range(-100 * near - 12, -100 * near)
        choices = {symbol: far, rising: [200 * near]}
        return any(self._among([choices.get(s, self._sizes) for s in self.integers]))

    def _has_points(self) -> bool:
        if any(self._among([self._sizes] * len(self.integers))):
            return True
        with suppress(Undecided):
            if self._example(sympy.true) is None:
                return False
        return any(self.shell(size) for size in range(NEAR)) or any(self.points())

    @cached_property
    def signed(self) -> bool:
        """Tell whether some integer may be negative."""
        least = {symbol: self._least(symbol) for symbol in self.integers}
        open_below = [symbol for symbol, bound in least.items() if bound is None or bound < 0]
        if not open_below:
            return False
        if self.test is None:
            with suppress(Undecided):
                return self._example(sympy.Or(*(symbol < 0 for symbol in open_below))) is not None
        negative = [-size for size in self._sizes if size]
        either = [*self._sizes, *negative]
        return any(any(self._among([negative if s == low else either for s in self.integers])) for low in open_below)

    @cached_property
    def origin(self) -> Point:
        """Return where the shells begin: at 0, or for a far-off range such as n >= 1000, at its nearest point."""
        zero = (0,) * len(self.integers)
        if any(self._shell_around(zero, size) for size in range(NEAR + 1)):
            return zero
        if self.test is None:
            with suppress(Undecided):
                return self._nearest() or zero
        either = [*self._sizes, *(-size for size in self._sizes if self.signed)]
        found = min(self._among([either] * len(zero)), key=lambda point: (size_of(point), point), default=zero)
        for axis in range(len(zero)):  # the test may mention 1000, and admit 997
            for _ in range(LONGEST_GAP[1]):
                nearer = moved(found, axis, found[axis] - (1 if found[axis] > 0 else -1))
                if not found[axis] or not self.admits(nearer):
                    break
                found = nearer
        return found

    def _nearest(self) -> Point | None:
        """Return the admitted point nearest to 0, by bisection on all the coordinates together and then on each."""
        within: Boolean = sympy.true
        if (best := self._example(within)) is None:
            return None
        for group in (self.integers, *((symbol,) for symbol in self.integers)):
            low = 0
            while low < (high := max(abs(best[symbol]) for symbol in group)):
                middle = (low + high) // 2
                if found := self._example(within & _box(group, middle)):
                    best = found
                else:
                    low = middle + 1
            within &= _box(group, high)
        return tuple(int(best[symbol]) for symbol in self.integers)

    @cached_property
    def typical_reals(self) -> dict[str, sympy.Rational]:
        """Return admitted values for the real parameters that are unlikely to be special, if any were found."""
        first = next(self.points(), None)
        for scale in (1, sympy.Rational(1, 5), sympy.Rational(5, 2), 9) if first is not None else ():
            values = {p.name: scale * sympy.Rational(2, 7 + 4 * i) for i, p in enumerate(self.reals)}
            if self.admits(first or (), {name: to_scalar(value) for name, value in values.items()}):
                return values
        return {}

    def size(self, point: Point) -> int:
        """Return the number of the point's shell."""
        return max((abs(c - o) for c, o in zip(point, self.origin, strict=True)), default=0)

    def shell(self, size: int) -> list[Point]:
        """Return the points whose farthest coordinate is this far from the origin, or a fixed sample of very many."""
        return self._shell_around(self.origin, size)

    def _shell_around(self, centre: Point, size: int) -> list[Point]:
        count, both_ways = len(self.integers), self.signed or any(centre)
        if not count:
            return [] if size else [()]
        if count == 1:  # a user's test may be asked about thousands of empty shells
            ends = dict.fromkeys([centre[0] - size, centre[0] + size] if both_ways else [size])
            return [(end,) for end in ends if self.admits((end,))]
        span = range(-size if both_ways else 0, size + 1)
        if count * len(span) ** (count - 1) <= WHOLE_SHELL:
            rests = list(product(span, repeat=count - 1))
        else:
            draw = random.Random(size)
            choices = [*span, *[0, 1, 2] * (size // 3)]  # flags and small counts are often all that is admitted
            rests = [tuple(draw.choices(choices, k=count - 1)) for _ in range(WHOLE_SHELL // count)]
        edges = {size, -size} if both_ways else {size}
        points = {(*rest[:i], edge, *rest[i:]) for rest in rests for i in range(count) for edge in edges}
        if any(centre):
            points = {tuple(c + d for c, d in zip(centre, point, strict=True)) for point in points}
        return sorted(filter(self.admits, points))

    def shells(self, begin: int = 0) -> Iterator[list[Point]]:
        """Yield a sample, from the origin outward. To miss no size, use `scan.sizes_in`."""
        size, last = begin, begin
        while size - last < LONGEST_GAP.get(len(self.integers), 30):
            if points := self.shell(size):
                last = size
                yield points
            elif size - last == NEAR and self._ends_before(size):
                return
            elif size - last == SHORT_GAP and len(self.integers) == 1 and self.test is None:
                with suppress(Undecided):
                    (centre,) = self.origin
                    nearest = [(self._next_by_z3(centre + sign * size, sign), sign) for sign in (1, -1)]
                    size = min((sign * (n - centre) for n, sign in nearest if n is not None), default=size + 1) - 1
                    last = max(last, size - SHORT_GAP)
            size += 1

    def _ends_before(self, size: int) -> bool:
        """Tell whether there is certainly no point in this shell or beyond."""
        outside = (sympy.Or(s <= c - size, s >= c + size) for s, c in zip(self.integers, self.origin, strict=True))
        with suppress(Undecided):
            return self._example(sympy.Or(*outside)) is None
        return False

    def points(self) -> Iterator[Point]:
        """Yield the points of the shells, smallest first."""
        return (point for shell in self.shells() for point in shell)

    def section(self, fixed: Mapping[str, Scalar]) -> Domain:
        """Return the range of the integers that are left when other parameters have these values."""
        parameters = (*self.integers, *self.reals)
        swaps = {s: to_sympy(fixed[s.name]) for s in parameters if s.name in fixed and type(fixed[s.name]) is not Ratio}
        free, test, names = tuple(s for s in self.integers if s not in swaps), self.test, self.names
        given = {s.name: int(value) for s, value in swaps.items() if s in self.integers}

        def narrowed(*point: int) -> Any:
            rest = iter(point)
            return test and test(*(given[name] if name in given else next(rest) for name in names))

        reals = tuple(s for s in self.reals if s not in swaps)
        return Domain(free, reals, self.condition.xreplace(swaps), test and Portable(narrowed), None)

    def _next_by_z3(self, begin: int, sign: int, guess: int | None = None) -> int | None:
        """Return the nearest value that meets the condition, from `begin` on in one direction, by bisection."""
        (n,), low = self.integers, sign * begin
        beyond = sign * n >= low
        if guess is not None and guess >= begin and self.admits((guess,)):
            high = guess
        elif found := self._example(beyond):
            high = sign * int(found[n])
        else:
            return None
        middle = high - 1  # the first answer is often the nearest
        while low < high:
            if found := self._example(beyond & (sign * n <= middle)):
                high = sign * int(found[n])
            else:
                low = middle + 1
            middle = (low + high) // 2
        return sign * high

    def _describe(self) -> Boolean | None:
        """Return bounds on each parameter and difference, if the test amounts to them nearby and at its constants."""
        sample = set(islice(self.points(), 400))
        size = max(map(self.size, sample), default=0) - 1
        if size < 3 or (2 * size) ** len(self.integers) > 10**6:
            return None
        back = size if self.signed or any(self.origin) else 0
        box = list(product(*(range(c - back, c + size + 1) for c in self.origin)))
        inside = [point for point in box if point in sample]
        if not inside:
            return None
        bounds: list[Boolean] = []
        for i, j in combinations(range(len(self.integers)), 2):
            for a, b in ((i, j), (j, i)):
                if (gap := min(point[a] - point[b] for point in inside)) >= 0:
                    low, high = self.integers[b], self.integers[a]
                    bounds.append(low < high if gap == 1 else low + gap <= high)
        larger = {bound.gts for bound in bounds}
        bounds += [s >= min(p[i] for p in inside) for i, s in enumerate(self.integers) if s not in larger]
        simple = Domain(self.integers, self.reals, sympy.And(*bounds))
        if self.integers[1:]:
            box += islice(product(self._sizes, repeat=len(self.integers)), WHOLE_SHELL)
        else:
            box += [(sign * size,) for size in self._sizes for sign in (1, -1)]
        return simple.condition if all(simple.admits(point) == self.admits(point) for point in box) else None

    def phrase(self) -> Line:
        if self.stated is None:
            return maths(self.condition), " where the given condition holds"
        if self.test is None:
            return maths(self.condition) if self.condition != sympy.true else "every value"
        on_reals = [part for part in sympy.And.make_args(self.condition) if part.has(*self.reals)]
        return maths(sympy.And(self.stated, *on_reals))

    def key(self, point: Point) -> Any:
        """Return a point as users see it, which is a plain int where there is one parameter."""
        return point[0] if len(point) == 1 else point

    def label(self, point: Point) -> str:
        return ", ".join(f"{name} = {value}" for name, value in self.named(point).items())


def with_symbols(condition: Boolean, symbols: Sequence[sympy.Symbol]) -> Boolean:
    """Return the condition in these symbols, which may carry assumptions, in place of plain ones of the same names."""
    return condition.xreplace({sympy.Symbol(symbol.name): symbol for symbol in symbols})


def size_of(point: Point) -> int:
    return max(map(abs, point), default=0)


def moved(point: Point, axis: int, value: int) -> Point:
    return *point[:axis], value, *point[axis + 1 :]


def closed(condition: Boolean) -> Boolean:
    """Return the condition with its strict inequalities made weak."""
    return condition.replace(sympy.Gt, sympy.Ge).replace(sympy.Lt, sympy.Le)


def _box(symbols: Sequence[sympy.Symbol], size: int) -> Boolean:
    return sympy.And(*(bound for symbol in symbols for bound in (symbol >= -size, symbol <= size)))
