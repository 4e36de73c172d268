"""Read a question, a function, a formula or an answer as a function of one parameter."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import sympy
from sympy.logic.boolalg import Boolean

from analytic._derive.derive import from_solves
from analytic._formula.algebraic import Algebraic
from analytic._formula.cells import admitted_cells, game_range
from analytic._formula.formula import Formula
from analytic._formula.section import substituted
from analytic._parameters.functions import OfInteger, OfReal, refuse_other_symbols, several
from analytic._quantity.arguments import called, real_arguments
from analytic._quantity.domain import Domain, Point, closed
from analytic._quantity.evidence import same
from analytic._quantity.family import Family, playable
from analytic._quantity.kinds import Answer, is_function, is_of_unbounded, is_terms, read_quantity
from analytic._quantity.where import argument_names, range_as_text
from analytic._unbounded.recognise import is_unbounded
from chains import ChainError, Question
from chains._base.errors import place, refuse_unknown, unknown_name
from chains._documents.formulas import formula_text
from chains._documents.names import quoted
from chains._expressions.parser import read_scalar
from chains._expressions.reading import plain, read_condition
from chains._model.watch import watching_models
from chains._numbers.convert import to_sympy
from chains._numbers.floats import recover

Fixed = Mapping[str, sympy.Expr]
Afresh = Callable[[Any], sympy.Expr]


def read_dependence(
    quantity: Any, parameter: Any, where: Any, integer: bool | None, given: Mapping[str, Any]
) -> OfReal | OfInteger:
    """Return the quantity as a function of one parameter, which may be None where only one has no value. `integer`
    settles its kind where nothing declares it.
    """
    read = _read(quantity, parameter, where, integer, given)
    return replace(read, among=where) if isinstance(read, OfInteger) and isinstance(where, range) else read


def _read(
    quantity: Any, parameter: Any, where: Any, integer: bool | None, given: Mapping[str, Any]
) -> OfReal | OfInteger:
    quantity = read_quantity(quantity)
    quantity = quantity.value() if isinstance(quantity, Answer) else quantity
    fixed = {name: _number(name, value) for name, value in given.items()}
    if isinstance(quantity, Question):
        return _of_question(quantity, parameter, where, fixed)
    if isinstance(quantity, Formula):
        return _of_formula(quantity, parameter, where, fixed)
    if is_terms(quantity):
        return _of_terms(quantity, parameter, where, fixed)
    if is_function(quantity):
        return _of_function(quantity, parameter, where, integer, fixed)
    if not isinstance(quantity, sympy.Expr):
        raise ChainError(f"Give a question, a function, a formula or an answer with a symbol, not {quoted(quantity)}.")
    expr = exact(quantity)
    x = _variable(parameter, sorted(symbol.name for symbol in expr.free_symbols), fixed)
    refuse_unknown("parameter", fixed, [symbol.name for symbol in expr.free_symbols])
    expr, declared = substituted(expr, fixed), next(s for s in quantity.free_symbols if s.name == x.name)
    if declared.is_integer if integer is None else integer:
        return _of_integer_formula(Formula(expr, "proved", _domain(x, sympy.true, where, fixed), (), (), {}))
    return _of_real(x, expr, _stated(x, where, fixed), ())


def exact(value: Any) -> sympy.Expr:
    """Return a user's value as sympy, with plain symbols."""
    if is_of_unbounded(value):
        value = from_solves(value).expr
    if isinstance(value, float) and abs(value) == float("inf"):
        return sympy.S(value)
    if isinstance(value, float) and value == value and recover(value) is None:
        raise ChainError(f"{value!r} is a float that stands for no simple fraction. Use Fraction, or give it as text.")
    if isinstance(value, sympy.Expr):
        return plain(value, [symbol.name for symbol in value.free_symbols])
    return to_sympy(read_scalar(value))


def _number(name: str, value: Any) -> sympy.Expr:
    with place(f"The parameter {name}"):
        return exact(value)


def _variable(parameter: Any, names: list[str], fixed: Fixed) -> sympy.Symbol:
    """Return the one parameter that is left without a value."""
    if isinstance(parameter, list | tuple | set) and len(parameter) == 1:
        (parameter,) = parameter
    if isinstance(parameter, list | tuple | set):
        raise several(sorted(map(str, parameter)))
    free = [name for name in names if name not in fixed]
    if parameter is not None and str(parameter) in fixed:
        raise ChainError(f"{parameter} is the parameter to be found, so give it no value.")
    if parameter is not None and str(parameter) not in names:
        raise unknown_name("parameter", str(parameter), names)
    if not free:
        raise ChainError("The quantity has no parameter left to be found.")
    if len(free) > 1:
        raise several(sorted(free, key=lambda name: name != str(parameter)))
    return sympy.Symbol(free[0])


def _stated(x: sympy.Symbol, where: Any, fixed: Fixed) -> Boolean:
    if where is None:
        return sympy.true
    if is_function(where):
        raise ChainError(f'{x} is real, so give its range as text, as in where="0 < {x} < 1/2".')
    where = range_as_text(where, [x.name])
    with place("where"):
        return _at(read_condition(where, [x.name, *fixed]), fixed)


def _at(condition: Boolean, fixed: Fixed) -> Boolean:
    return condition.xreplace({s: fixed[s.name] for s in condition.free_symbols if s.name in fixed})


def _of_real(
    x: sympy.Symbol, expr: sympy.Expr, stated: Boolean, games: Sequence[Boolean], afresh: Afresh | None = None
) -> OfReal:
    """Return the quantity on its range. `games` has the conditions under which there is a game, at a few sizes."""
    game = game_range(x, games)
    if stated.has(x):
        return OfReal(x, expr, stated & closed(games[0] if len({*games}) == 1 else sympy.true), afresh)
    if game is None:
        return OfReal(x, expr, stated & (x >= 0) & (x <= 1), afresh, is_guessed=True)
    return OfReal(x, expr, stated & closed(game), afresh)


def _domain(n: sympy.Symbol, assume: Boolean, where: Any, fixed: Fixed) -> Domain:
    if is_function(where):
        return Domain.of([n], (), assume, where)
    return Domain.of([n], (), assume & _stated(n, where, fixed), None)


def _of_question(question: Question, parameter: Any, where: Any, fixed: Fixed) -> OfReal | OfInteger:
    kinds = question.rules.parameters
    refuse_unknown("parameter", fixed, kinds)
    x, question = _variable(parameter, list(kinds), fixed), question.subs(**fixed)

    unbounded = is_unbounded(question)

    def at(value: Any) -> sympy.Expr:
        values = {x.name: value}
        return exact(from_solves(question.subs(**values)).expr if unbounded else question(**values))

    game = getattr(question.rules, "_symbolic", None)
    assume = game.assume if game else sympy.true
    if kinds[x.name] == "integer":
        return OfInteger(_domain(x, assume, where, fixed), at)
    if unbounded:
        return _of_formula(from_solves(question), x, where, {})
    game = plain(question.rules().assumptions, [x.name])
    return _of_real(x, exact(from_solves(question).expr), assume & _stated(x, where, fixed), [game], at)


def _of_formula(formula: Formula, parameter: Any, where: Any, fixed: Fixed) -> OfReal | OfInteger:
    domain, names = formula._domain, [symbol.name for symbol in formula.parameters]
    refuse_unknown("parameter", fixed, names)
    x, assume = _variable(parameter, names, fixed), _at(domain.condition, fixed)
    if x.name not in domain.names:
        formula._bind((), fixed)
        expr = exact(substituted(formula._everywhere(), fixed))
        real = next(real for real in domain.reals if real.name == x.name)
        signs = x > 0 if real.is_positive else x >= 0 if real.is_nonnegative else sympy.true
        games = [plain(_at(condition, fixed), [x.name]) & signs for condition in domain.playable]
        read = _of_real(x, expr, plain(assume, [x.name]) & _stated(x, where, fixed), games)
        return replace(read, condition=read.condition & plain(sympy.to_nnf(~_at(domain.unsolved, fixed)), [x.name]))
    section = formula._section(fixed)
    narrowed = _domain(x, assume, where, fixed)
    if domain.test:
        inner = narrowed
        narrowed = Domain.of([x], (), inner.condition, lambda size, /: section.admits(size) and inner.admits((size,)))
    exceptions: dict[Point, sympy.Expr] = {(size,): section(size) for size in section.exceptional_sizes()}
    return _of_integer_formula(replace(formula, expr=section.expr, _domain=narrowed, _exceptions=exceptions))


def _of_terms(terms: Any, parameter: Any, where: Any, fixed: Fixed) -> OfInteger:
    family = Family.of(terms, where)
    n, sizes = _variable(parameter, [*family.domain.names], fixed), {size for (size,) in family.given or ()}
    if not sizes:
        raise ChainError("No term is given in that range.")
    domain = Domain.of([n], (), (n >= min(sizes)) & (n <= max(sizes)), lambda n: n in sizes)
    return OfInteger(domain, lambda size: substituted(exact(family.function(size)), fixed))


def _of_integer_formula(formula: Formula) -> OfInteger:
    return OfInteger(formula._domain, formula, formula)


def _of_function(
    function: Callable[..., Any], parameter: Any, where: Any, integer: bool | None, fixed: Fixed
) -> OfReal | OfInteger:
    arguments = argument_names(function)
    passed = {name: int(v) if v.is_Integer else v for name, v in fixed.items() if name in arguments}
    if parameter is not None and not isinstance(parameter, list | tuple | set) and passed.keys() == set(arguments):
        others = {name: value for name, value in fixed.items() if name not in passed}
        with watching_models() as models:
            answer = exact(called(function, {name: passed[name] for name in arguments}))
        read = read_dependence(answer, parameter, where, integer, others)
        if isinstance(read, OfInteger):
            return read
        return _of_real(read.variable, read.expr, _stated(read.variable, where, fixed), _playable(models, others))
    is_symbol = isinstance(parameter, str | sympy.Symbol) and str(parameter) not in arguments
    x = _variable(parameter, [*arguments, str(parameter)] if is_symbol else arguments, fixed)

    def at(value: Any) -> sympy.Expr:
        answer = exact(called(function, {name: passed.get(name, value) for name in arguments}))
        refuse_unknown("parameter", fixed, [*arguments, *(symbol.name for symbol in answer.free_symbols)])
        return substituted(answer, fixed)

    is_probability = x.name in arguments and not isinstance(where, range) and x.name in real_arguments(function)
    is_guessed = integer is None and not is_probability
    if integer or (is_guessed and where is not None and not _is_a_chance(x, where, fixed)):
        if is_probability and where is None:
            raise ChainError(f"{x} is used as a probability, so it is no whole number. Use `solve_for` to find it.")
        return OfInteger(_domain(x, sympy.true, where, fixed), at)
    stated = _stated(x, where, fixed)
    with watching_models() as models:
        expr = _on_a_symbol(at, x)
    read = _of_real(x, expr, stated, _playable(models, fixed), at)
    if is_guessed and where is None and not admitted_cells(x, read.condition & (x > 0) & (x < 1)):
        return OfInteger(_domain(x, sympy.true, where, fixed), at)  # as n is, in a probability of 1/n
    _compare_with_numbers(read, at)
    return read


def _playable(models: Sequence[Any], fixed: Fixed) -> list[Boolean]:
    condition = _at(playable(models), fixed)
    return [plain(condition, [symbol.name for symbol in condition.free_symbols])] if models else []


def _is_a_chance(x: sympy.Symbol, where: Any, fixed: Fixed) -> bool:
    """Return whether the range lies within 0 to 1, or says nothing of x."""
    if is_function(where) or isinstance(where, range):
        return False
    condition = _stated(x, where, fixed)
    if not condition.has(x):
        return True
    if condition.atoms(sympy.Function) or any(power.exp.has(x) for power in condition.atoms(sympy.Pow)):
        return False
    zero, one = (Algebraic.rational(sympy.S(end)) for end in (0, 1))
    return all(c.low and c.high and zero <= c.low and c.high <= one for c in admitted_cells(x, condition))


def _advice(x: sympy.Symbol) -> str:
    return f'If {x} is a whole number, give its range, as in where="1 <= {x} <= 20".'


def _on_a_symbol(at: Afresh, x: sympy.Symbol) -> sympy.Expr:
    try:
        expr = at(x)
    except (TypeError, ChainError) as error:
        raise ChainError(f"The function cannot take {x} as a symbol: {str(error).rstrip('.')}. {_advice(x)}") from error
    refuse_other_symbols(expr, x.name)
    return expr


def _compare_with_numbers(read: OfReal, at: Afresh) -> None:
    """Try the result at numbers too, since Python compares a symbol with a number without complaint."""
    x = read.variable
    for sample in [cell.sample.expr for cell in admitted_cells(x, read.condition) if not cell.is_point]:
        try:
            value, expected = at(sample), substituted(read.expr, {x.name: sample})
        except (ChainError, ZeroDivisionError):
            continue
        if not same(value, expected):
            raise ChainError(
                f"The function treats the symbol {x} and {x} = {formula_text(sample)} unlike. {_advice(x)}"
            )
