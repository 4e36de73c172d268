"""Weights and "otherwise", rewritten as probabilities.

Nothing here is trusted by a proof: the checker is given the rules as written too, and compares the two.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import sympy

from chains._expressions.from_sympy import as_tree
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import (
    FALSE,
    ONE,
    ZERO,
    Call,
    Compare,
    Div,
    Expr,
    If,
    Not,
    Number,
    Sum,
    all_of,
    any_of,
    conjuncts,
    sum_of,
)
from chains._rules.symbolic import OTHERWISE, Move, Range, Source, SymbolicRules

UNROLLED_TERMS = 200

Presume = Callable[[Expr], bool]
"""Whether to take it that a condition holds in every state, which makes the rules simpler."""


def with_probabilities(game: SymbolicRules, weights: bool, presume: Presume) -> Source:
    """Return the rules beside moves with explicit probabilities, which play alike unless something is presumed."""
    totals: dict[Expr, Expr] = {}

    def explicit(move: Move) -> Move:
        if not weights and move.probability != OTHERWISE:
            return move
        indices = {index for index, _, _ in move.ranges}
        known = [part for part in conjuncts(move.when) if part.names.isdisjoint(indices)]

        def holds(condition: Expr) -> bool:
            elsewhere = [FALSE if game.until is None else game.until, *map(Not, known)]
            return condition.names <= {*game.parameters, *game.variables} and presume(any_of([*elsewhere, condition]))

        total = sum_of(_share(other, known, holds) for other in game.moves if other.probability != OTHERWISE)
        if not weights:
            return replace(move, probability=_tidied(1 - total))
        total = totals[all_of(known)] = _tidied(total)
        may_vanish = total == ZERO or not total.names.isdisjoint(game.variables)
        if game.until is None and may_vanish and (total.names.isdisjoint(game.reals) or not holds(total.differs(0))):
            move = replace(move, when=all_of([move.when, total.differs(0)]))  # With no weight left, the game ends.
        return replace(move, probability=_divided(move.probability, total))

    moves = tuple(map(explicit, game.moves))
    return Source(game, moves, _by_cases(totals) if weights else None)


def _divided(weight: Expr, total: Expr) -> Expr:
    if not total.names:
        return ZERO if total == ZERO else _tidied(weight / total)
    return weight.top / (weight.bottom * total) if isinstance(weight, Div) else weight / total


def _by_cases(totals: dict[Expr, Expr]) -> Expr:
    """Return one expression that has the given value under each condition."""
    *cases, (_, value) = totals.items()
    for condition, total in reversed(cases):
        value = value if total == value else If(condition, total, value)
    return value


def _share(move: Move, known: list[Expr], holds: Presume) -> Expr:
    """Return the probability or weight of all that the move stands for, in a state where the known conditions hold."""
    open_parts = [part for part in conjuncts(move.when) if part not in known]
    if any(_excludes(fact, part) for fact in known for part in open_parts):
        return ZERO
    term = If(all_of(open_parts), move.probability, ZERO) if open_parts else move.probability
    return _summed(term, move.ranges, holds)


def _excludes(fact: Expr, other: Expr) -> bool:
    match fact, other:
        case Compare("==", left, Number(first)), Compare("==", same, Number(second)) if left == same:
            return first != second
    return Not(fact) == other or Not(other) == fact or ~as_sympy(fact) == as_sympy(other)


def _summed(term: Expr, ranges: Sequence[Range], holds: Presume) -> Expr:
    if not ranges:
        return term
    (index, low, high), *inner = ranges
    values = few_values(low, high)
    if values is not None and (inner or not values or (index in term.names and not _is_plain(term))):
        cases = ({index: Number(value)} for value in values)
        return sum_of(
            _summed(term.substituted(at), [(i, a.substituted(at), b.substituted(at)) for i, a, b in inner], holds)
            for at in cases
        )
    total = Sum(_summed(term, inner, holds), index, low, high)
    if values is not None:
        return sum_of(total.at(Number(value)) for value in values) if (closed := _closed(total)) == total else closed
    # A closed form need not be 0 where the range is empty.
    closed = _closed(total)
    is_right = (low <= high) | (high.equals(low - ONE) & closed.equals(0))
    return closed if holds(is_right) else If(low <= high, _tidied(closed), ZERO)


def few_values(low: Expr, high: Expr) -> range | None:
    """Return the values of a range between two numbers, if they are few enough to list."""
    ends = [as_sympy(end) for end in (low, high) if not end.names]
    if len(ends) == 2 and all(end.is_Integer for end in ends) and ends[1] - ends[0] < UNROLLED_TERMS:
        return range(int(ends[0]), int(ends[1]) + 1)
    return None


def _closed(total: Sum) -> Expr:
    if total.index not in total.term.names:
        return total.term * (total.high - total.low + 1)
    if _is_plain(total.term) and (term := as_sympy(total.term)).is_polynomial(index := sympy.Symbol(total.index)):
        return as_tree(sympy.summation(sympy.expand(term), (index, as_sympy(total.low), as_sympy(total.high))))
    return total


def _is_plain(expr: Expr) -> bool:
    return not any(isinstance(part, If | Sum | Call) for part in expr.walk())


def _tidied(expr: Expr) -> Expr:
    if not _is_plain(expr) or (value := as_sympy(expr)).has(sympy.nan, sympy.zoo):
        return expr
    return as_tree(min(value, sympy.factor(value), key=sympy.count_ops))
