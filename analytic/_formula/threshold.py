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

from analytic._formula.enclosure import enclose_over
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
    """Yield, in order, every size that may have excess >= 0, and whether that is already certain."""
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
    ranges = [(2**k, 2 ** (k + 1) - 1) for k in reversed(range(MAX_BITS))] + [(early[-1], 0)]
    least: int | None = early[-1] + 1
    with Progress("Searching") as progress:
        while ranges and least is not None:
            low, high = ranges.pop()
            low = max(low, least)
            progress.update(f"{n} = {low}")
            if low > high or (values := enclose_over(excess, n, low, high)).high < 0:
                continue
            if low < high:
                ranges += [((low + high) // 2 + 1, high), (low, (low + high) // 2)]
            elif (least := next_size(section.line, low)) == low:
                yield low, bool(values.low >= 0)


def _is_rational(expr: sympy.Expr, n: sympy.Symbol) -> bool:
    is_plain = not expr.has(sympy.Sum) and all(atom.is_Rational or atom == n for atom in expr.atoms())
    return bool(is_plain and expr.is_rational_function(n))
