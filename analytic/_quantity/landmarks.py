"""What rules, claims and Python functions mention: the places at which an answer may change its form."""

from __future__ import annotations

import dataclasses
import dis
import inspect
import numbers
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from types import CodeType, FunctionType, MethodType
from typing import Any

import numpy as np
import sympy
from flint import fmpz_poly

from analytic._quantity.bytecode import Constants, compared
from chains import Rules
from chains._api.access import conditions_of, plain_rules_of
from chains._expressions import tree
from chains._expressions.to_sympy import as_sympy
from chains._numbers.floats import recover
from chains._numbers.sympy_functions import Remainder
from chains._python.functions import closure_of, nested_code
from chains._python.origins import is_users
from chains._rules.symbolic import Move, SymbolicRules

MOST_PARTS = 3000
"""How many objects are looked into. A function may hold a large table."""
LONGEST_TABLE = 64
"""A longer container is data, such as a list of terms, rather than a set of thresholds."""
HIGHEST_DEGREE = 8
LARGE = 30
"""Every size up to this is solved anyway."""
MOST_COMBINED = 6


@dataclass(frozen=True)
class Landmarks:
    """Landmarks are the numbers and expressions that point to where an answer may change its form. `switches` are zero
    where a condition turns, as n - 1500 is for min(1000, n - 500). `odds` are the factors of the probabilities: where
    one is zero, a move vanishes. `levels` are the numbers that are sizes by their use, unlike a prize. `uses_floats` is
    said of Python code.
    """

    numbers: frozenset[sympy.Rational] = frozenset()
    switches: frozenset[sympy.Expr] = frozenset()
    odds: frozenset[sympy.Expr] = frozenset()
    levels: frozenset[sympy.Rational] = frozenset()
    uses_floats: bool = False

    @classmethod
    def of(cls, *sources: Any) -> Landmarks:
        """Return the landmarks of expressions, questions and functions, and of whatever they hold."""
        parts = list(_reachable(sources))
        exprs = [part for part in parts if isinstance(part, sympy.Basic)]
        constants = {number for expr in exprs for number in expr.atoms(sympy.Rational)}
        constants.update(filter(None, map(_constant, parts)))
        chances = [as_sympy(part.probability) for part in parts if isinstance(part, Move)]
        switches = frozenset(switch for expr in exprs for switch in switches_in(expr))
        odds = frozenset(factor for chance in chances for factor in sympy.Mul.make_args(sympy.factor_terms(chance)))
        functions = [part for part in parts if isinstance(part, FunctionType) and is_users(part.__module__)]
        code = [Constants.of(function) for function in functions if function.__name__ != "__eq__"]
        constants.update(sympy.Integer(number) for each in code for number in each.computed)
        watched = {symbol.name for expr in switches | odds for symbol in expr.free_symbols}
        held = [part for part in parts if isinstance(part, partial) or is_users(type(part).__module__)]
        turning = _reachable(compared(code, held, {symbol.name for expr in switches for symbol in expr.free_symbols}))
        levels = {number for number in map(_constant, turning) if number and number.is_Integer}
        levels.update(*(_levels_of(part, watched) for part in parts if isinstance(part, SymbolicRules)))
        return cls(frozenset(constants), switches, odds, frozenset(levels), any(each.uses_floats for each in code))

    def __or__(self, other: Landmarks) -> Landmarks:
        return Landmarks(*(getattr(self, part.name) | getattr(other, part.name) for part in dataclasses.fields(self)))

    def substituted(self, swaps: Mapping[sympy.Symbol, sympy.Expr]) -> Landmarks:
        switches, odds = (frozenset(expr.xreplace(swaps) for expr in part) for part in (self.switches, self.odds))
        return replace(self, switches=switches, odds=odds)

    def named_sizes(self, reals: Collection[sympy.Symbol], stated: sympy.Basic) -> set[int]:
        """Return the sizes at which the answer may well turn. The `stated` range changes no game, and is left out."""
        switches = {s for s in self.switches.difference(switches_in(stated)) if s.free_symbols.difference(reals)}
        odds = {factor for factor in self.odds if factor.free_symbols.difference(reals)}
        numbers = self.levels.union(*(switch.atoms(sympy.Rational) for switch in switches))
        return set(Landmarks(numbers, frozenset(switches | odds)).sizes())

    def sizes(self) -> list[int]:
        """Return the whole numbers that the landmarks point to, without their signs."""
        sizes = {abs(part) for number in self.numbers for part in (number.p, number.q, int(number))}
        # A game that starts at 1000 and ends at n + 300 changes at n = 700.
        for a, b in combinations(sorted(size for size in sizes if size > LARGE)[:MOST_COMBINED], 2):
            sizes.add(b - a)
        return sorted(sizes.union(*map(_zeros, self.switches)))


def switches_in(expr: sympy.Basic) -> Iterator[sympy.Expr]:
    for part in sympy.preorder_traversal(expr):
        if isinstance(part, sympy.Rel | sympy.Min | sympy.Max | sympy.binomial):
            pairs = combinations(part.args, 2)
            yield from (a - b for a, b in pairs if isinstance(a, sympy.Expr) and isinstance(b, sympy.Expr))
        elif isinstance(part, sympy.Abs | sympy.floor | sympy.ceiling):
            yield part.args[0]
        elif isinstance(part, Remainder | sympy.Mod):
            yield part.args[0] / part.args[1]
        elif isinstance(part, sympy.Sum):
            yield from (high - low for _, low, high in part.limits)
        elif isinstance(part, sympy.Pow) and part.base == 0:
            yield part.exp


def _levels_of(rules: SymbolicRules, watched: Collection[str]) -> Iterator[sympy.Rational]:
    """Yield the numbers that go into the variables on which a condition or a probability depends."""
    for values in (rules.start, *(move.to for move in rules.moves)):
        for name in filter(watched.__contains__, values):
            yield from as_sympy(values[name]).atoms(sympy.Rational)


def _zeros(switch: sympy.Expr) -> set[int]:
    """Return roughly where the switch is zero, along each of its symbols."""
    zeros = set()
    for symbol in switch.free_symbols if any(abs(c) > 2 or c.q > 2 for c in switch.atoms(sympy.Rational)) else ():
        along = switch.xreplace(dict.fromkeys(switch.free_symbols - {symbol}, sympy.S.One))
        if any(power.exp.is_Integer and power.exp > HIGHEST_DEGREE for power in along.atoms(sympy.Pow)):
            continue
        polynomial = sympy.numer(sympy.together(along)).as_poly(symbol)
        if polynomial is not None and polynomial.domain in (sympy.ZZ, sympy.QQ):
            whole = fmpz_poly([int(c) for c in reversed(polynomial.clear_denoms()[1].all_coeffs())])
            roots = (root.real.mid() for root, _ in whole.complex_roots() if root.imag == 0)
            zeros |= {abs(int(root.floor().mid().fmpq())) for root in roots}
    return zeros


def _constant(part: Any) -> sympy.Rational | None:
    if isinstance(part, float):
        part = recover(part) if abs(part) < sys.maxsize else None
    if isinstance(part, numbers.Rational) and not isinstance(part, bool):
        return sympy.Rational(int(part.numerator), int(part.denominator))
    return None


def _reachable(sources: Iterable[Any]) -> Iterator[Any]:
    seen: dict[int, Any] = {}  # holding each object keeps its id from being used again
    pending = list(sources)
    while pending and len(seen) < MOST_PARTS:
        part = pending.pop()
        if id(part) not in seen:
            seen[id(part)] = part
            yield part
            pending += _inside(part)


def _inside(part: Any) -> Iterable[Any]:
    if isinstance(part, sympy.Basic | str | numbers.Number):
        return ()
    if isinstance(part, Rules):
        return plain_rules_of(part), conditions_of(part)
    if isinstance(part, tree.Expr):
        return [as_sympy(part)]
    if isinstance(part, Mapping | list | tuple | set | frozenset):
        if len(part) > LONGEST_TABLE:
            return ()
        return [*part, *part.values()] if isinstance(part, Mapping) else part
    if isinstance(part, np.ndarray):
        return part.ravel().tolist() if part.size <= LONGEST_TABLE else ()
    if isinstance(part, range):
        return part.start, part.stop
    if isinstance(part, partial):
        return part.func, part.args, part.keywords
    if isinstance(part, MethodType):
        return part.__func__, part.__self__
    if isinstance(part, FunctionType):
        return _inside_function(part)
    if isinstance(part, CodeType):
        # From Python 3.14 on, a small integer is part of its instruction, and is not among the constants.
        return [*part.co_consts, *(step.arg for step in dis.get_instructions(part) if step.opname == "LOAD_SMALL_INT")]
    if isinstance(part, type):
        return list(vars(part).values()) if is_users(part.__module__) else ()
    attributes = getattr(part, "__dict__", {})
    if "__wrapped__" in attributes:  # as under functools.cache
        return [attributes["__wrapped__"]]
    if dataclasses.is_dataclass(part):
        return [type(part), *(getattr(part, field.name, None) for field in dataclasses.fields(part))]
    return [type(part), *attributes.values()] if is_users(type(part).__module__) else ()


def _inside_function(function: FunctionType) -> list[Any]:
    """Return what a function closes over, and if it is the user's own, its constants, defaults and globals too."""
    held = [*closure_of(function).values()]
    if not is_users(function.__module__):
        return held
    used = [function.__globals__.get(name) for name in _global_names(function.__code__)]
    own = [value for value in used if not inspect.ismodule(value)]
    return [*held, *own, function.__code__, function.__defaults__, function.__kwdefaults__]


def _global_names(code: CodeType) -> set[str]:
    steps = (step for inner in nested_code(code) for step in dis.get_instructions(inner))
    return {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
