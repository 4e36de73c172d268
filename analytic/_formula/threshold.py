"""The first argument at which a formula reaches a bound.

No size is passed over unless it is shown to fall short: by its exact value, by the real roots of a rational
function, or by an interval that encloses the formula over a whole range.
"""

import heapq
import math
from collections.abc import Iterator
from itertools import islice
from typing import Any

import sympy
from mpmath.ctx_iv import MPIntervalContext

from analytic._formula.section import Section
from analytic._quantity.scan import next_size
from chains import ChainError
from chains._base.deadline import OutOfTime, time_limit
from chains._base.errors import TooLarge
from chains._base.progress import Progress
from chains._documents.formulas import formula_text
from chains._documents.plain import line_text
from chains._expressions.parser import read_scalar
from chains._numbers.convert import to_sympy

SCANNED = 200
SECONDS = 20.0
MAX_BITS = 256


def first_reaching(section: Section, bound: Any, upward: bool) -> int:
    section.require_numbers()
    target, sign, n = to_sympy(read_scalar(bound)), 1 if upward else -1, section.variable
    if not target.is_number:
        raise ChainError(f"The bound must be a number, not {target}.")
    excess = sign * (section.expr - target)
    early, exceptional = list(islice(section.sizes(), SCANNED)), section.exceptional_sizes()
    size = early[0] if early else 0
    try:
        with time_limit(SECONDS), Progress("Searching") as progress:
            for size, certain in heapq.merge(_candidates(section, excess, early), ((s, False) for s in exceptional)):
                progress.update(f"{n} = {size}")
                if (certain and size not in exceptional) or sign * (section(size) - target) >= 0:
                    return size
        is_settled = _is_rational(excess, n) or len(early) < SCANNED or next_size(section.line, 2**MAX_BITS) is None
        whole = f" anywhere in its range, {line_text(section.domain.phrase())}"
        scope = whole if is_settled else f" for any {n} below 2^{MAX_BITS}, where the search had to stop"
    except (OutOfTime, TooLarge):
        scope = f" for any {n} below {size}, where the search had to stop"
    raise ChainError(f"The formula does not reach {formula_text(target)}{scope}.")


def _candidates(section: Section, excess: sympy.Expr, early: list[int]) -> Iterator[tuple[int, bool]]:
    """In order, every size that may have excess >= 0, and whether that is already certain."""
    n = section.variable
    yield from ((size, False) for size in early)
    if len(early) < SCANNED:
        return
    if _is_rational(excess, n):
        # The sign changes only at roots and poles, so the sizes just beyond each are enough.
        polynomial = sympy.Poly(sympy.Mul(*sympy.fraction(sympy.cancel(excess))), n)
        roots = [math.floor(low) for (low, _), _ in polynomial.intervals(eps=sympy.S.Half)] if polynomial else []
        starts, count = {max(root, early[-1]) for root in (*roots, early[-1])}, 4 + len(section.exceptions)
        after = {size for start in starts for size in islice(section.sizes(start), count)}
        yield from ((size, False) for size in sorted(after))
        return
    enclosure = _Enclosure(n)
    ranges = [(2**k, 2 ** (k + 1) - 1) for k in reversed(range(MAX_BITS))] + [(early[-1], 0)]
    least: int | None = early[-1] + 1
    with Progress("Searching") as progress:
        while ranges and least is not None:
            low, high = ranges.pop()
            low = max(low, least)
            progress.update(f"{n} = {low}")
            if low > high or (values := enclosure(excess, low, high)).b < 0:
                continue
            if low < high:
                ranges += [((low + high) // 2 + 1, high), (low, (low + high) // 2)]
            elif (least := next_size(section.line, low)) == low:
                yield low, bool(values.a >= 0)


def _is_rational(expr: sympy.Expr, n: sympy.Symbol) -> bool:
    is_plain = not expr.has(sympy.Sum) and all(atom.is_Rational or atom == n for atom in expr.atoms())
    return bool(is_plain and expr.is_rational_function(n))


class _Enclosure:
    """Interval arithmetic, rounded outward. Whatever it does not know is the whole line."""

    def __init__(self, variable: sympy.Symbol) -> None:
        self.variable, self.iv = variable, MPIntervalContext()
        self.anything = self.iv.mpf(["-inf", "inf"])

    def __call__(self, expr: sympy.Expr, low: int, high: int) -> Any:
        self.iv.prec = 64 + 3 * high.bit_length()
        self.range = self.iv.mpf([low, high])
        return self.of(expr)

    def of(self, expr: sympy.Expr) -> Any:
        iv = self.iv
        if expr.is_Rational or expr == self.variable:
            return iv.mpf(expr.p) / expr.q if expr.is_Rational else self.range
        if expr.is_Add or expr.is_Mul:
            return (sum if expr.is_Add else math.prod)(map(self.of, expr.args))
        if isinstance(expr, sympy.Piecewise):
            cases = [self.of(value) for value in self.possible_cases(expr)]
            return iv.mpf([min(case.a for case in cases), max(case.b for case in cases)])
        if isinstance(expr, sympy.floor):
            return self.of(expr.args[0]) + iv.mpf([-1, 0])
        if expr.is_Pow:
            return self.power(self.of(expr.base), expr.exp)
        if isinstance(expr, sympy.binomial):
            return self.of(expr.rewrite(sympy.factorial))
        if isinstance(expr, sympy.factorial | sympy.harmonic) and (x := self.of(expr.args[0])).a >= 2:
            return iv.exp(iv.loggamma(x + 1)) if isinstance(expr, sympy.factorial) else self.harmonic(x, *expr.args[1:])
        return self.anything

    def possible_cases(self, expr: sympy.Piecewise) -> Iterator[sympy.Expr]:
        for value, condition in expr.args:
            settled = condition.replace(lambda part: part.is_Relational, self.settled)
            if settled != sympy.false:
                yield value
            if settled == sympy.true:
                return

    def settled(self, relation: sympy.Rel) -> sympy.Basic:
        """True or false, if it is so throughout the range."""
        difference = self.of(relation.lhs - relation.rhs)
        if difference.a > 0 or difference.b < 0:
            return relation.func(1 if difference.a > 0 else -1, 0)
        return relation.func(0, 0) if difference.a == difference.b else relation

    def power(self, base: Any, exponent: sympy.Expr) -> Any:
        if exponent.is_Integer:
            return base ** int(exponent) if exponent > 0 or base.a > 0 or base.b < 0 else self.anything
        if not (base.a > 0 or base.b < 0):
            return self.anything
        size = self.iv.exp(self.of(exponent) * self.iv.log(abs(base)))
        return size if base.a > 0 else size * self.iv.mpf([-1, 1])

    def harmonic(self, x: Any, order: sympy.Integer = sympy.S.One) -> Any:
        iv, m = self.iv, int(order)

        def smooth(y: Any) -> Any:
            """Euler-Maclaurin, less a constant. The remainder lies between 0 and the next term."""
            integral = iv.log(y) if m == 1 else -(y ** (1 - m)) / (m - 1)
            return (
                integral
                + y**-m / 2
                - m * y ** (-m - 1) / 12
                + iv.mpf([0, 1]) * math.perm(m + 2, 3) * y ** (-m - 3) / 720
            )

        constant = iv.euler if m == 1 else self.of(sympy.harmonic(1000, m)) - smooth(iv.mpf(1000))
        return constant + iv.mpf([smooth(x.a).a, smooth(x.b).b])
