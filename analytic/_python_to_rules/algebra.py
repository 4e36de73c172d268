"""Arithmetic on trees that folds constants and gathers polynomials, and cancels a denominator only when asked."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import Any

import sympy

from chains._expressions import tree
from chains._expressions.from_sympy import as_tree
from chains._expressions.meaning import evaluator
from chains._expressions.spelling import text_of
from chains._expressions.to_sympy import as_sympy

Expr = tree.Expr
_MIRRORED = str.maketrans("<>", "><")
_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}


def is_polynomial(expr: Expr) -> bool:
    return all(isinstance(part, tree.Add | tree.Neg | tree.Mul | tree.Name | tree.Number) for part in expr.walk())


@lru_cache(maxsize=4096)
def tidy(expr: Expr) -> Expr:
    if not expr.names:
        value = evaluator(expr)({})
        return tree.Truth(value) if tree.is_condition(expr) else tree.Number(value)
    if is_polynomial(expr):
        return min(expr, as_tree(sympy.expand(as_sympy(expr))), key=lambda form: len(text_of(form)))
    match expr:
        case tree.Add(terms):
            plain = tidy(tree.sum_of(term for term in terms if is_polynomial(term)))
            return tree.sum_of([plain, *(tidy(term) for term in terms if not is_polynomial(term))])
        case tree.Mul(factors):
            return tree.product_of(map(tidy, factors))
        case tree.Div(top, tree.Number(1)):
            return tidy(top)
        case tree.Compare(relation, left, right):
            return compared(relation, tidy(left), tidy(right))
        case tree.And(parts):
            return both(map(tidy, parts))
        case tree.Or(parts):
            return either(map(tidy, parts))
        case tree.If(condition, then, otherwise) if isinstance(decided := tidy(condition), tree.Truth):
            return tidy(then if decided.value else otherwise)
    return expr.mapped(tidy) if expr.parts else expr


def cancelled(expr: Expr) -> Expr:
    """Return a quotient of polynomials in lowest terms. It may then have a value where it had none."""
    return as_tree(sympy.factor(as_sympy(expr)))


def constant(expr: Expr) -> Any:
    """Return the value of an expression, or None if that depends on anything."""
    return folded.value if isinstance(folded := tidy(expr), tree.Number) else None


def division(expr: Expr, by: int) -> tuple[Expr, int] | None:
    """Return the quotient and the remainder of a polynomial in integers, if its form shows them."""
    if not is_polynomial(expr) or not is_whole(expr, ()):
        return None
    rest = constant(expr.substituted(dict.fromkeys(expr.names, tree.ZERO))) % by
    quotient = as_tree(sympy.expand(as_sympy(expr - rest) / by))
    return (quotient, rest) if is_whole(quotient, ()) else None


def compared(relation: str, left: Expr, right: Expr) -> Expr:
    if isinstance(left, tree.Number) and right.names:
        return compared(relation.translate(_MIRRORED), right, left)
    gap = constant(left - right)
    return tree.Compare(relation, left, right) if gap is None else tree.Truth(bool(tree.RELATIONS[relation](gap, 0)))


def negated(condition: Expr) -> Expr:
    match condition:
        case tree.Truth(holds):
            return tree.Truth(not holds)
        case tree.Compare(relation, left, right):
            return tree.Compare(_OPPOSITES[relation], left, right)
        case tree.And(parts):
            return either(map(negated, parts))
        case tree.Or(parts):
            return both(map(negated, parts))
    return tree.Not(condition)


def both(conditions: Iterable[Expr]) -> Expr:
    parts = [part for each in conditions for part in (each.parts if isinstance(each, tree.And) else [each])]
    return tree.FALSE if tree.FALSE in parts else tree.all_of(dict.fromkeys(parts))


def either(conditions: Iterable[Expr]) -> Expr:
    parts = [part for each in conditions for part in (each.parts if isinstance(each, tree.Or) else [each])]
    return tree.TRUE if tree.TRUE in parts else tree.any_of(dict.fromkeys(parts))


def any_path(paths: Iterable[Sequence[Expr]]) -> Expr:
    """Return the condition that some path is taken. Two in a row that differ only in their last outcome are one."""
    merged: list[list[Expr]] = []
    for path in map(list, paths):
        while merged and path and merged[-1] == [*path[:-1], negated(path[-1])]:
            path = merged.pop()[:-1]
        merged.append(path)
    return either(map(both, merged))


def linear(expr: Expr, name: str) -> tuple[Expr, Expr] | None:
    """Return the a and b, both free of the name, for which the expression is a*name + b."""
    if name not in expr.names:
        return tree.ZERO, expr
    match expr:
        case tree.Name():
            return tree.ONE, tree.ZERO
        case tree.Neg(operand) if form := linear(operand, name):
            return tidy(-form[0]), tidy(-form[1])
        case tree.Div(top, bottom) if name not in bottom.names and (form := linear(top, name)):
            return tidy(form[0] / bottom), tree.ZERO if form[1] == tree.ZERO else tidy(form[1] / bottom)
        case tree.Add(terms) if all(forms := [linear(term, name) for term in terms]):
            slope, rest = (tidy(tree.sum_of(form[side] for form in forms if form)) for side in (0, 1))
            return slope, rest
        case tree.Mul(factors):
            inner, *others = sorted(factors, key=lambda factor: name not in factor.names)
            scale = tree.product_of(others)
            if name not in scale.names and (form := linear(inner, name)):
                return tidy(scale * form[0]), tree.ZERO if form[1] == tree.ZERO else tidy(scale * form[1])
    return None


def is_whole(expr: Expr, reals: Collection[str]) -> bool:
    """Tell whether the form of an expression shows it to be an integer."""
    match expr:
        case tree.Number(value):
            return isinstance(value, int)
        case tree.Name(name):
            return name not in reals
        case tree.Call("floor" | "ceil"):
            return True
        case tree.If(_, then, otherwise):
            return is_whole(then, reals) and is_whole(otherwise, reals)
        case tree.Pow(base, tree.Number(int(power))):
            return power >= 0 and is_whole(base, reals)
    return isinstance(expr, tree.Add | tree.Neg | tree.Mul | tree.Call) and all(is_whole(p, reals) for p in expr.parts)
