"""Evaluate the trees of Rules on the stand-in for a high level."""

import math
import operator
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any

from analytic._unbounded.asymptotic import Asymptotic, Trace, first_asymptotic
from chains._base.errors import Undefined
from chains._expressions import tree
from chains._expressions.meaning import evaluator
from chains._numbers.convert import to_scalar
from chains._numbers.ratio import Ratio
from chains._rules.play import Play
from chains._rules.symbolic import OTHERWISE

_OPERATIONS: dict[Any, Callable[..., Any]] = {
    tree.Add: lambda *terms: sum(terms),
    tree.Mul: lambda *factors: math.prod(factors),
    tree.Div: operator.truediv,
    tree.Neg: operator.neg,
    tree.Pow: operator.pow,
    "mod": operator.mod,
    "floor": math.floor,
    "ceil": math.ceil,
    **tree.RELATIONS,
    "abs": abs,
    "min": min,
    "max": max,
}


def _value(expr: tree.Expr, values: Mapping[str, Any], trace: Trace) -> Any:
    if first_asymptotic(values[name] for name in expr.names) is None:
        result = evaluator(expr)({name: to_scalar(values[name]) for name in expr.names})
        return result if isinstance(result, bool) else trace.number(result)
    match expr:
        case tree.Name(name):
            return values[name]
        case tree.If(condition, then, otherwise):
            return _value(then if _value(condition, values, trace) else otherwise, values, trace)
        case tree.And(parts) | tree.Or(parts):
            return (any if isinstance(expr, tree.Or) else all)(_value(part, values, trace) for part in parts)
        case tree.Not(condition):
            return not _value(condition, values, trace)
        case tree.Sum():
            trace.fail("has a sum that depends on the level")
    arguments = [_value(part, values, trace) for part in expr.parts]
    if first_asymptotic(arguments) is None:
        plain = iter(tree.Number(to_scalar(argument)) for argument in arguments)
        return _value(expr.mapped(lambda _: next(plain)), {}, trace)
    kind = (
        expr.relation
        if isinstance(expr, tree.Compare)
        else expr.function
        if isinstance(expr, tree.Call)
        else type(expr)
    )
    if kind == "undefined":
        raise Undefined("it has no value there")
    return _OPERATIONS[kind](*arguments) if kind in _OPERATIONS else trace.unknown(kind, *arguments)


def _at(play: Play, state: Any) -> dict[str, Any]:
    return {**play.parameters, **dict(zip(play.names, state if play.names[1:] else [state], strict=True))}


def expression(play: Play, expr: tree.Expr) -> Callable[[Hashable, Trace], Any]:
    return lambda state, trace: _value(expr, _at(play, state), trace)


def moves(play: Play, state: Hashable, trace: Trace) -> Iterator[tuple]:
    """Yield the moves of a state, in the order in which they are played."""
    rest: Any = 1
    for move in sorted(play.game.moves, key=lambda move: move.probability == OTHERWISE):
        for values in _cases(move.ranges, _at(play, state), trace):
            if not _value(move.when, values, trace):
                continue
            if move.probability != OTHERWISE:
                rest -= (chance := _value(move.probability, values, trace))
            else:
                chance = trace.unknown(OTHERWISE) if trace.loops else rest
            if type(chance) in (Asymptotic, Ratio) or chance:
                costs = {name: _value(amount, values, trace) for name, amount in move.costs.items()}
                yield play.wrap([_value(part, values, trace) for part in move.to.values()]), chance, costs


def _cases(ranges: Sequence[Any], values: dict[str, Any], trace: Trace) -> Iterator[dict[str, Any]]:
    if not ranges:
        yield values
        return
    (name, low, high), *inner = ranges
    for index in trace.indices(_value(low, values, trace), _value(high, values, trace) + 1):
        yield from _cases(inner, {**values, name: index}, trace)
