"""Cut the real line into points and open intervals, on each of which no condition changes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import sympy
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean, BooleanFunction

from analytic._formula.algebraic import ZERO, Algebraic, annihilator, between, real_roots
from chains._base.errors import Undefined


@dataclass(frozen=True)
class Interval:
    """The open interval between two numbers, or one point if they are the same. None stands for no bound."""

    low: Algebraic | None
    high: Algebraic | None

    @property
    def is_point(self) -> bool:
        return self.low is not None and self.low == self.high

    @property
    def sample(self) -> Algebraic:
        return self.low if self.low is not None and self.is_point else between(self.low, self.high)

    def contains(self, x: Algebraic) -> bool:
        return (self.low is None or self.low < x) and (self.high is None or x < self.high)

    def __str__(self) -> str:
        return f"from {self.low.expr if self.low else '-oo'} to {self.high.expr if self.high else 'oo'}"


def cells(cuts: Iterable[Algebraic]) -> list[Interval]:
    ends = [None, *(cut for cut in sorted(set(cuts)) for _ in range(2)), None]
    return [Interval(low, high) for low, high in pairwise(ends)]


def admitted_cells(x: sympy.Symbol, condition: Boolean, *exprs: sympy.Expr) -> list[Interval]:
    """Return the cells where the condition holds. In each, the expressions keep one case and meet no pole or branch."""
    parts = [part for whole in (condition, *exprs) for part in sympy.preorder_traversal(whole)]
    edges = {part.lhs - part.rhs for part in parts if isinstance(part, Relational)}
    edges |= {part.base for part in parts if part.is_Pow and not (part.exp.is_Integer and part.exp > 0)}
    cuts = [root for edge in edges if edge.has(x) for root in real_roots(annihilator(edge))]
    if x.is_nonnegative:  # sympy has dropped x > 0 from the condition
        signed = (
            cell for cell in cells([ZERO, *cuts]) if cell.sample > ZERO or (cell.sample == ZERO and not x.is_positive)
        )
        return [cell for cell in signed if holds(condition, x, cell.sample)]
    return [cell for cell in cells(cuts) if holds(condition, x, cell.sample)]


def covering(x: sympy.Symbol, admitted: Iterable[Interval]) -> Boolean:
    """Return the cells as a condition, with neighbours joined."""
    runs: list[list[Interval]] = []
    for cell in admitted:
        if runs and runs[-1][-1].high == cell.low and runs[-1][-1].is_point != cell.is_point:
            runs[-1].append(cell)
        else:
            runs.append([cell])
    return sympy.Or(*(_from_to(x, run[0], run[-1]) for run in runs))


def is_named_as_a_chance(x: sympy.Symbol) -> bool:
    """Return whether the name is one that custom keeps for probabilities, as p, q2, p_win and chance are."""
    return re.fullmatch(r"[pq]([\d_A-Z].*)?|prob.*|chance.*", x.name) is not None


def game_range(x: sympy.Symbol, playable: Sequence[Boolean]) -> Boolean | None:
    """Return the values at which a game's probabilities are positive, or None if the conditions do not settle them.

    There is one condition for each of a few sizes. A stretch of negative values that is cut off from the positive
    ones, as it is for the probability p^2 or w/(w + 1), is left out.
    """
    ranges, unsigned = set(), sympy.Symbol(x.name)
    for condition in playable:
        own = sympy.And(*(part for part in sympy.And.make_args(condition) if part.has(x))).xreplace({x: unsigned})
        if own.free_symbols - {unsigned}:
            return None
        signed = own & (unsigned > 0 if x.is_nonnegative else True)
        stretches = sympy.Or.make_args(covering(unsigned, admitted_cells(unsigned, signed)))
        positive = [part for part in stretches if admitted_cells(unsigned, part & (unsigned > 0))]
        ranges.add(sympy.Or(*(positive or stretches)))
    return ranges.pop().xreplace({unsigned: x}) if len(ranges) == 1 else None


def _from_to(x: sympy.Symbol, first: Interval, last: Interval) -> Boolean:
    if first == last and first.is_point:
        return sympy.Eq(x, first.sample.expr)
    above = True if first.low is None else (sympy.Ge if first.is_point else sympy.Gt)(x, first.low.expr)
    below = True if last.high is None else (sympy.Le if last.is_point else sympy.Lt)(x, last.high.expr)
    return sympy.And(above, below)


def holds(condition: Boolean, x: sympy.Symbol, value: Algebraic) -> bool:
    if isinstance(condition, sympy.And | sympy.Or):
        return (all if isinstance(condition, sympy.And) else any)(holds(part, x, value) for part in condition.args)
    if isinstance(condition, BooleanFunction):
        return bool(condition.func(*(holds(part, x, value) for part in condition.args)))
    if not isinstance(condition, Relational):
        return bool(condition)
    try:
        difference = Algebraic.of(condition.lhs - condition.rhs, {x: value})
    except Undefined:
        return False
    return bool(condition.func((difference > ZERO) - (difference < ZERO), 0))


def in_cases(expr: sympy.Expr, x: sympy.Symbol) -> sympy.Expr:
    """Write absolute values, least and greatest as cases, and bring all cases outermost."""
    expr = expr.replace(sympy.Abs, lambda u: sympy.Piecewise((u, u >= 0), (-u, True)))
    expr = expr.replace(
        lambda part: isinstance(part, sympy.Min | sympy.Max), lambda part: part.rewrite(sympy.Piecewise)
    )
    return sympy.piecewise_fold(expr) if expr.has(x) else expr


def case_at(expr: sympy.Expr, x: sympy.Symbol, value: Algebraic) -> sympy.Expr:
    if not isinstance(expr, sympy.Piecewise):
        return expr
    return next((case for case, condition in expr.args if holds(condition, x, value)), sympy.nan)
