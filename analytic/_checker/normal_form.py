"""An expression as a quotient of polynomials in lowest terms. What is not arithmetic is an atom, normal inside.

Wherever an expression has a value, its normal form has the same. Nothing is known here of any function.
"""

import math
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from flint import fmpq, fmpz_mpoly_ctx

from chains._base.errors import ChainError, Undefined
from chains._expressions.meaning import evaluator
from chains._expressions.spelling import text_of
from chains._expressions.tree import (
    FALSE,
    NO_VALUE,
    ONE,
    TRUE,
    ZERO,
    Add,
    And,
    Compare,
    Div,
    Expr,
    If,
    Mul,
    Name,
    Neg,
    Not,
    Number,
    Or,
    Pow,
    Sum,
    Truth,
    all_of,
    any_of,
    fresh_name,
    is_condition,
    product_of,
    sum_of,
)
from chains._numbers.ratio import Ratio, Scalar, divide, irreducibles

MAX_EXPANDED = 1000
"""A higher power is an atom."""


@lru_cache(maxsize=2**15)
def normal(expr: Expr) -> Expr:
    """Return the normal form, in which expressions that cancel to each other are equal.

    >>> n = Name("n")
    >>> text_of(normal((n * n - 1) / (2 * n + 2))), normal(n + 1 > n)
    ('(n - 1)/2', Truth(value=True))
    """
    if is_condition(expr):
        return _condition(expr)
    atoms, value = _fraction(expr)
    if type(value) is not Ratio:
        return Number(value)
    top, bottom = _polynomial(value.top, atoms), _polynomial(value.bottom, atoms)
    return top if bottom == ONE else top / bottom


def numerator(expr: Expr) -> Expr:
    form = normal(expr)
    return form.top if isinstance(form, Div) else form


def constant(expr: Expr) -> int | None:
    """Return the whole number that the expression cancels to, if it does."""
    form = normal(expr)
    return form.value if isinstance(form, Number) and isinstance(form.value, int) else None


@lru_cache(maxsize=2**14)
def factored(expr: Expr) -> tuple[fmpq, tuple[tuple[Expr, int], ...]]:
    """Return a number, and polynomials with their powers, whose product is the normal form."""
    atoms, value = _fraction(expr)
    if type(value) is not Ratio:
        return fmpq(value), ()
    (above, tops), (below, bottoms) = irreducibles(value.top), irreducibles(value.bottom)
    factors = [*tops, *((factor, -power) for factor, power in bottoms)]
    return above / below, tuple((_polynomial(factor, atoms), power) for factor, power in factors)


def _condition(expr: Expr) -> Expr:
    match expr:
        case Compare(relation, left, right):
            return _evaluated(Compare(relation, normal(left - right), ZERO))
        case And(parts):
            return FALSE if FALSE in map(normal, parts) else all_of(map(normal, parts))
        case Or(parts):
            return TRUE if TRUE in map(normal, parts) else any_of(map(normal, parts))
        case Not(part):
            return _evaluated(Not(normal(part)))
    return expr


def _evaluated(expr: Expr) -> Expr:
    try:
        value = expr if expr.names else evaluator(expr)({})
    except Undefined:
        return expr if is_condition(expr) else NO_VALUE
    except ChainError:  # too large, or irrational
        return expr
    return value if isinstance(value, Expr) else Truth(value) if isinstance(value, bool) else Number(value)


def _is_arithmetic(expr: Expr) -> bool:
    if isinstance(expr, Pow):
        power = expr.exponent.value if isinstance(expr.exponent, Number) else None
        return isinstance(power, int) and abs(power) <= MAX_EXPANDED and not isinstance(expr.base, Number)
    return isinstance(expr, Add | Neg | Mul | Div)


@lru_cache(maxsize=2**15)
def _with_normal_atoms(expr: Expr) -> Expr:
    match expr:
        case Number() | Name():
            return expr
        case Add() | Neg() | Mul() | Div():
            return expr.mapped(_with_normal_atoms)
        case If(condition, then, otherwise) if isinstance(decided := normal(condition), Truth):
            return _with_normal_atoms(then if decided.value else otherwise)
        case Sum(term, index, low, high):
            name = fresh_name(f"#{nesting(term)}", term.names - {index})
            return _evaluated(Sum(normal(expr.at(Name(name))), name, normal(low), normal(high)))
    return _evaluated(expr.mapped(normal))


def nesting(expr: Expr) -> int:
    return isinstance(expr, Sum) + max(map(nesting, expr.parts), default=0)


def _atoms(expr: Expr) -> Iterator[Expr]:
    if _is_arithmetic(expr):
        for part in expr.parts:
            yield from _atoms(part)
    elif not isinstance(expr, Number):
        yield expr


def _fraction(expr: Expr) -> tuple[list[Expr], Scalar]:
    """Return the atoms, and a rational function whose variables stand for them in that order."""
    expr = _with_normal_atoms(expr)
    atoms = sorted(set(_atoms(expr)), key=text_of)
    context = fmpz_mpoly_ctx.get(("x", max(len(atoms), 1)))
    variables = [Ratio(generator, context.constant(1)) for generator in context.gens()]
    try:
        return atoms, _value(expr, dict(zip(atoms, variables, strict=False)))
    except ZeroDivisionError:
        return [NO_VALUE], variables[0]


def _value(expr: Expr, atoms: Mapping[Expr, Ratio]) -> Scalar:
    if isinstance(expr, Number) or expr in atoms:
        return expr.value if isinstance(expr, Number) else atoms[expr]
    parts: list[Any] = [_value(part, atoms) for part in expr.parts]
    match expr:
        case Add():
            return sum(parts)
        case Mul():
            return math.prod(parts)
        case Neg():
            return -parts[0]
        case Div():
            return divide(*parts)
    return divide(parts[0], 1) ** parts[1]


def _polynomial(polynomial: Any, atoms: list[Expr]) -> Expr:
    """Return a sum of products, each of a whole number, if that is not 1, and of atoms or their powers."""
    terms = []
    for powers, coefficient in polynomial.terms():
        factors = (
            atom if power == 1 else atom ** int(power) for atom, power in zip(atoms, powers, strict=False) if power
        )
        terms.append(product_of([Number(coefficient), *factors]))
    return sum_of(terms)
