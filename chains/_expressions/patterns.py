"""The general terms that a few written terms suggest. They are only proposals: `dots.py` tries each on every term."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product

import sympy

from chains._expressions.from_sympy import as_tree
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import ONE, Add, Call, Div, Expr, Mul, Name, Neg, Number, Pow

MOST_PROPOSALS = 30
_FIRST_INDICES = range(-2, 12)


@dataclass(frozen=True)
class GeneralTerm:
    """A general term, and the value of its index at the last term before the dots."""

    term: Expr
    position: int


def is_linear(expr: Expr) -> bool:
    """Tell whether it is like n, 2n - 1 or 7, and not like 1/2 or 2*3, whose numbers may each run their own course."""
    match expr:
        case Number() | Name():
            return True
        case Mul((Number(), Name())):
            return True
        case Add() | Neg():
            return all(map(is_linear, expr.parts))
    return False


def shape(expr: Expr) -> Expr:
    """Return the expression with every linear part replaced by 1."""
    return ONE if is_linear(expr) else expr.mapped(shape)


def from_neighbours(first: Expr, second: Expr, index: Name) -> Iterator[Expr]:
    """Yield terms that are `first` where the index is 0, and `second` where it is 1."""
    yield from islice(_generalised(first, second, index), MOST_PROPOSALS)
    start, k = as_sympy(first), as_sympy(index)
    if start != 0:
        ratio = sympy.factor(as_sympy(second) / start)
        yield as_tree(start * ratio**k)
        yield as_tree(start * (k + 1) * (ratio / 2) ** k)  # as in a mean waiting time


def _generalised(first: Expr, second: Expr, index: Name) -> Iterator[Expr]:
    if first == second:
        yield first
    elif isinstance(first, Neg) != isinstance(second, Neg) and not (is_linear(first) and first.names):
        sizes = [part.operand if isinstance(part, Neg) else part for part in (first, second)]
        sign = Number(-1) ** (index + 1 if isinstance(first, Neg) else index)
        yield from (sign * term for term in _generalised(sizes[0], sizes[1], index))
    elif is_linear(first) and is_linear(second):
        yield from _progressions(as_sympy(first), as_sympy(second), as_sympy(index))
    elif isinstance(second, Pow) and second.base == first:
        yield from _generalised(first**1, second, index)
    elif _alike(first, second):
        choices = [list(_generalised(a, b, index)) for a, b in zip(first.parts, second.parts, strict=True)]
        yield from (_rebuilt(first, parts) for parts in islice(product(*choices), MOST_PROPOSALS))


def _progressions(first: sympy.Expr, second: sympy.Expr, k: sympy.Expr) -> Iterator[Expr]:
    """Yield arithmetic progressions, and for whole numbers also geometric ones, squares and cubes."""
    yield as_tree(sympy.expand(first + (second - first) * k))
    if first.is_Integer and second.is_Integer and first > 0 and second > 0:
        yield as_tree(first * (second / first) ** k)
        for power in (2, 3):
            (low, is_whole), (high, is_whole_too) = (sympy.integer_nthroot(n, power) for n in (first, second))
            if is_whole and is_whole_too:
                yield as_tree((low + (high - low) * k) ** power)


def from_ends(first: Expr, last: Expr, index: Name) -> Iterator[Expr]:
    """Yield terms that are `first` at index 0, and in which each part that differs from `last` counts by ones."""
    if first == last:
        yield first
    elif is_linear(first) and is_linear(last):
        yield from (as_tree(as_sympy(first) + step * as_sympy(index)) for step in (1, -1))
    elif _alike(first, last):
        choices = [list(from_ends(a, b, index)) for a, b in zip(first.parts, last.parts, strict=True)]
        yield from (_rebuilt(first, parts) for parts in islice(product(*choices), MOST_PROPOSALS))


def from_general_term(last: Expr, index: Name) -> Iterator[GeneralTerm]:
    """Yield the readings in which the last term is itself the general one, as 2^n is."""
    for name in sorted(last.names):
        yield from (GeneralTerm(last.substituted({name: index}), position) for position in _FIRST_INDICES)


def _alike(first: Expr, second: Expr) -> bool:
    if isinstance(first, Call) and isinstance(second, Call) and first.function != second.function:
        return False
    is_plain = isinstance(first, Add | Neg | Mul | Div | Pow | Call)
    return is_plain and type(first) is type(second) and len(first.parts) == len(second.parts)


def _rebuilt(model: Expr, parts: tuple[Expr, ...]) -> Expr:
    remaining = iter(parts)
    return model.mapped(lambda _: next(remaining))
