"""Write factorials and harmonic numbers through their neighbours in sympy, by the checker's own recurrences."""

from collections.abc import Sequence

import sympy

from analytic._certificates.views import tree_of
from analytic._checker.laws import MAX_SHIFT, recurrence
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import Call


def gap(first: sympy.Expr, second: sympy.Expr, reach: int) -> int:
    """Return the difference of the arguments of two values of a sequence, or 0 if it is no number within reach."""
    distance = sympy.expand(first.args[0] - second.args[0])
    return int(distance) if distance.is_Integer and abs(distance) <= reach and first.args[1:] == second.args[1:] else 0


def through(member: sympy.Expr, lower: sympy.Expr) -> sympy.Expr:
    """Write a value of a sequence through another that is a fixed number of places lower."""
    old = tree_of(member)
    new = recurrence(old, tree_of(lower.args[0])) if isinstance(old, Call) else None
    return member if new is None else as_sympy(new)


def through_lowest(members: Sequence[sympy.Expr], reach: int = MAX_SHIFT) -> dict[sympy.Expr, sympy.Expr]:
    """Write each value of a sequence through the lowest of them that is within reach."""
    lowest = {member: max(members, key=lambda other: gap(member, other, reach)) for member in members}
    return {member: through(member, low) for member, low in lowest.items() if gap(member, low, reach) > 0}
