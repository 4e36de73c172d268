"""A tree as sympy, for the search, the display and public values. Wherever the tree has a value, the two agree."""

from contextlib import suppress
from functools import lru_cache
from typing import Any

import sympy

from chains._base.errors import ChainError, Undefined
from chains._expressions import forms, tree
from chains._expressions.evaluate import value_at
from chains._expressions.from_sympy import CONSTANTS
from chains._expressions.meaning import NotRational, evaluator
from chains._expressions.tree import Expr
from chains._numbers.convert import to_scalar, to_sympy
from chains._numbers.functions import FUNCTIONS
from chains._numbers.limits import MAX_ARGUMENT, too_large
from chains._numbers.sympy_functions import SYMPY_CLASSES

_CONNECTIVES = {tree.And: sympy.And, tree.Or: sympy.Or, tree.Not: sympy.Not}


def as_sympy(expr: Expr) -> Any:
    """Convert a tree, to symbols without assumptions. A part with no value anywhere is nan, or False in a condition.

    >>> as_sympy(tree.call("max", tree.Name("n") - 1 + 1, 3))
    Max(3, n)
    """
    return _converted(expr, False)


def folded(expr: Expr) -> Expr:
    """Return a node that the parser has just made, as a number if it is rational. Refuse it if it has no value."""
    if isinstance(expr, tree.Number):
        return expr
    numbers = all(isinstance(part.operand if isinstance(part, tree.Neg) else part, tree.Number) for part in expr.parts)
    if numbers and isinstance(expr, tree.Add | tree.Neg | tree.Mul | tree.Div):
        return tree.Number(evaluator.__wrapped__(expr)({}))
    value = _node(expr, False)
    unreal = sympy.zoo, sympy.nan, sympy.oo, -sympy.oo, sympy.I
    # sympy takes a division into each branch of an `if`, even one that is never chosen.
    if isinstance(value, sympy.Expr) and value.has(*unreal) and _node(expr, True).has(*unreal):
        raise Undefined("this has no real value")
    if expr.names or not value.is_Rational:
        return expr
    with suppress(NotRational):
        return tree.Number(evaluator(expr)({}))
    return tree.Number(to_scalar(value))  # such as sqrt(4)


@lru_cache(maxsize=8192)
def _converted(expr: Expr, sealed: bool) -> Any:
    """Convert a part of a tree. It is `sealed` if it lies where sympy would mishandle a Piecewise."""
    try:
        return _node(expr, sealed)
    except (ValueError, TypeError, ArithmeticError) as error:
        if isinstance(error, ChainError) and not isinstance(error, Undefined):
            raise
        return sympy.false if tree.is_condition(expr) else sympy.nan


def _node(expr: Expr, sealed: bool) -> Any:
    def inner(part: Expr) -> Any:
        return _converted(part, sealed)

    match expr:
        case tree.Number(value):
            return sympy.Rational.from_coprime_ints(int(value.numerator), int(value.denominator))
        case tree.Name(name):
            return sympy.Symbol(name)
        case tree.Truth(holds):
            return sympy.true if holds else sympy.false
        case tree.Add(terms):
            return sympy.Add(*map(inner, terms))
        case tree.Neg(operand):
            return -inner(operand)
        case tree.Mul(factors):
            return sympy.Mul(*map(inner, factors))
        case tree.Div(top, bottom):
            inverses = [forms.power(inner(factor), sympy.S.NegativeOne) for factor in _factors(bottom)]
            return sympy.Mul(*map(inner, _factors(top)), *inverses)
        case tree.Pow(base, exponent):
            return forms.power(inner(base), inner(exponent))
        case tree.Compare(relation, left, right):
            sides = _converted(left, True), _converted(right, True)
            return sympy.Rel(*sides, relation, evaluate=not any(side.has(sympy.Sum) for side in sides))
        case tree.And() | tree.Or() | tree.Not():
            return _CONNECTIVES[type(expr)](*map(inner, expr.parts))
        case tree.If():
            return forms.Conditional(*map(inner, expr.parts)) if sealed else _piecewise(expr)
        case tree.Sum():
            return _summation(expr, sealed)
        case tree.Call(function, arguments):
            return _application(function, [*map(inner, arguments)])
    raise NotImplementedError(type(expr))


def _factors(expr: Expr) -> tuple[Expr, ...]:
    return expr.factors if isinstance(expr, tree.Mul) else (expr,)


def _piecewise(expr: Expr) -> sympy.Expr:
    cases = []
    while isinstance(expr, tree.If):
        cases.append((as_sympy(expr.then), as_sympy(expr.condition)))
        expr = expr.otherwise
    return sympy.Piecewise(*cases) if expr == tree.NO_VALUE else sympy.Piecewise(*cases, (as_sympy(expr), True))


def _summation(expr: tree.Sum, sealed: bool) -> sympy.Expr:
    """Convert a sum. One without variables is added up at once, since sympy would later try to do so in floats."""
    if not expr.names:
        with suppress(NotRational):
            return to_sympy(evaluator(expr)({}))
    if expr.index in (taken := expr.names | {part.index for part in expr.term.walk() if isinstance(part, tree.Sum)}):
        # Neither a reader nor sympy's `xreplace` can tell an index from another use of its name.
        index = tree.fresh_name(expr.index, taken)
        expr = tree.Sum(expr.at(tree.Name(index)), index, expr.low, expr.high)
    term = _converted(expr.term, sealed or any(map(_would_be_rebuilt, expr.term.walk())))
    if term is sympy.nan:
        return _converted(tree.If(expr.high < expr.low, tree.ZERO, tree.NO_VALUE), sealed)
    if term == 0:  # sympy's reasoning about the sign of such a sum is wrong, at random
        return term
    total = sympy.Sum(term, (sympy.Symbol(expr.index), _converted(expr.low, True), _converted(expr.high, True)))
    return total if total.free_symbols else value_at(total, {})


def _would_be_rebuilt(part: Expr) -> bool:
    """Tell whether sympy would evaluate this part afresh as it lifts a Piecewise to the top of a sum's term."""
    if isinstance(part, tree.Call | tree.Pow):
        return any(isinstance(inner, tree.If) for inner in part.walk())
    return isinstance(part, tree.Sum)


def _application(function: str, arguments: list[sympy.Expr]) -> sympy.Expr:
    if function in CONSTANTS:
        return CONSTANTS[function]
    if function == "root_powers":
        x = sympy.Dummy("x")
        return sympy.RootSum(sympy.Poly(arguments[:0:-1], x), sympy.Lambda(x, x ** arguments[0]), auto=False)
    if FUNCTIONS[function].is_counting:
        return _counting(SYMPY_CLASSES[function], arguments)
    if function in ("min", "max"):
        if any(argument.has(sympy.Min, sympy.Max) for argument in arguments):
            return (forms.Min if function == "min" else forms.Max)(*arguments)
        return SYMPY_CLASSES[function](*arguments, evaluate=all(argument.is_Rational for argument in arguments))
    if function == "ln":
        return forms.logarithm(*arguments)
    if function in ("floor", "ceil", "abs") and _misleads_sympy(arguments[0]):
        return SYMPY_CLASSES[function](*arguments, evaluate=False)
    return SYMPY_CLASSES[function](*arguments)


def _misleads_sympy(value: sympy.Expr) -> bool:
    """Tell whether it holds a sum, which sympy reads otherwise when empty, or an exponent it takes as complex."""
    return value.has(sympy.Sum) or any(not power.exp.is_number for power in value.atoms(sympy.Pow))


def _counting(function: Any, arguments: list[sympy.Expr]) -> sympy.Expr:
    """Apply a function of whole numbers, whose value grows with its arguments."""
    numbers = [argument for argument in arguments if argument.is_number]
    if not all(number.is_Integer for number in numbers):
        raise Undefined("this function takes whole numbers")
    if any(abs(number) > MAX_ARGUMENT for number in numbers):
        raise too_large(f"an argument above {MAX_ARGUMENT:,}")
    value = function(*arguments, evaluate=False)  # sympy would make C(n, 1) n, which it is not below 0
    return value_at(value, {}) if len(numbers) == len(arguments) else value
