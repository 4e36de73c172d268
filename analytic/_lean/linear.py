"""Linear arithmetic, which Lean decides by itself. z3 tells beforehand what Lean will find."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any

import z3
from flint import fmpq, fmpq_mat

from analytic._checker.solver import MAX_WORK
from analytic._lean.terms import Stuck, Terms, operation
from chains._base.deadline import check_time
from chains._expressions.tree import (
    ONE,
    And,
    Call,
    Compare,
    Expr,
    If,
    Name,
    Neg,
    Not,
    Number,
    Or,
    Truth,
    all_of,
    sum_of,
)

_CONNECTIVES = {And: "and", Or: "or", Not: "not"}


class _NotLinear(Exception):
    pass


@lru_cache(maxsize=2**12)
def kind_of(terms: Terms, condition: Expr) -> str | None:
    """Return the type, Int or Rat, in which the whole condition is linear, if there is one."""
    for kind in ("Int", "Rat"):
        try:
            _smt(terms, condition, kind)
            return kind
        except _NotLinear:
            continue
    return None


def _smt(terms: Terms, expr: Expr, kind: str) -> str:
    def applied(head: str, *parts: Expr) -> str:
        return f"({head} {' '.join(_smt(terms, part, kind) for part in parts)})"

    match expr:
        case Truth(value):
            return str(value).lower()
        case And() | Or() | Not():
            return applied(_CONNECTIVES[type(expr)], *expr.parts)
        case Compare(relation, left, right) if all(map(terms.is_integer, expr.parts)) == (kind == "Int"):
            return applied({"==": "=", "!=": "distinct"}.get(relation, relation), left, right)
        case Number(int(value)):
            digits = str(abs(value)) if kind == "Int" else f"{abs(value)}.0"
            return digits if value >= 0 else f"(- {digits})"
        case Name(name) if terms.is_integer(expr) == (kind == "Int"):
            return _symbol(name)
        case Neg(operand):
            return applied("-", operand)
        case Call("whole" | "rational" as marker, (inner,)) if (marker == "whole") == (kind == "Int"):
            return _smt(terms, inner, kind)
        case Call("floor", (quotient,)) if kind == "Int":
            return applied("div", *quotient.parts)
        case Call("remainder") if kind == "Int":  # an unknown, of which the scope knows enough
            return _symbol(terms.as_int(expr))
        case Call("mod") | If() if kind == "Int":
            return applied("mod" if isinstance(expr, Call) else "ite", *expr.parts)
    match operation(expr):
        case sign, left, right if sign in "+-" or not right.names or (sign == "*" and not left.names):
            return applied(sign, left, right)
    raise _NotLinear


@lru_cache(maxsize=2**12)
def remainders(expr: Expr) -> tuple[Call, ...]:
    """Return the remainders within an expression, the inner ones first."""
    inner = tuple(found for part in expr.parts for found in remainders(part))
    return (*inner, expr) if isinstance(expr, Call) and expr.function == "remainder" else inner


def _symbol(name: str) -> str:
    return f"x{name.encode().hex()}"


class Arithmetic:
    """One z3 solver for all the linear questions of a file, since starting one takes far longer than a question.

    As in the checker, z3 is called through its C interface. `close` frees it.
    """

    def __init__(self, terms: Terms) -> None:
        config = z3.Z3_mk_config()
        context = self._context = z3.Z3_mk_context(config)
        z3.Z3_del_config(config)
        z3.Z3_set_error_handler(context, z3.z3_error_handler)
        self._terms, self._solver = terms, z3.Z3_mk_simple_solver(context)
        z3.Z3_solver_inc_ref(context, self._solver)
        settings = z3.Z3_mk_params(context)
        z3.Z3_params_inc_ref(context, settings)
        z3.Z3_params_set_uint(context, settings, self._name("rlimit"), MAX_WORK)
        z3.Z3_params_set_bool(context, settings, self._name("ctrl_c"), False)
        z3.Z3_params_set_bool(context, settings, self._name("core.minimize"), True)
        z3.Z3_solver_set_params(context, self._solver, settings)
        self._formula, self.model = cache(self._parsed), cache(self._model)
        self.premises, self.forced = cache(self._premises), cache(self._forced)

    def close(self) -> None:
        z3.Z3_del_context(self._context)

    def _name(self, name: str) -> Any:
        return z3.Z3_mk_string_symbol(self._context, name)

    def _parsed(self, condition: Expr) -> Any:
        kind = kind_of(self._terms, condition) or ""
        names = sorted(condition.names.union(map(self._terms.as_int, remainders(condition))))
        lines = [f"(declare-const {_symbol(name)} {'Real' if name in self._terms.reals else 'Int'})" for name in names]
        script = "".join([*lines, f"(assert {_smt(self._terms, condition, kind)})"])
        parsed = z3.Z3_parse_smtlib2_string(self._context, script, 0, None, None, 0, None, None)
        z3.Z3_ast_vector_inc_ref(self._context, parsed)
        return z3.Z3_ast_vector_get(self._context, parsed, 0)

    @contextmanager
    def _asking(self, conditions: Sequence[Expr], spare: Sequence[Expr] = ()) -> Iterator[bool]:
        """Yield whether all the conditions can hold. If not, z3 can tell which of the spare ones are to blame."""
        check_time()
        context, solver = self._context, self._solver
        z3.Z3_solver_push(context, solver)
        try:
            for condition in conditions:
                z3.Z3_solver_assert(context, solver, self._formula(condition))
            assumed = (z3.Ast * len(spare))(*map(self._formula, spare))
            if (outcome := z3.Z3_solver_check_assumptions(context, solver, len(spare), assumed)) == z3.Z3_L_UNDEF:
                raise Stuck("its linear arithmetic is too hard")
            yield outcome == z3.Z3_L_TRUE
        finally:
            z3.Z3_solver_pop(context, solver, 1)

    def _model(self, conditions: tuple[Expr, ...], names: tuple[str, ...] = ()) -> tuple[fmpq, ...] | None:
        """Return values of these names at which the linear conditions hold, or None if they never do."""
        context, values = self._context, []
        with self._asking(conditions) as is_possible:
            if not is_possible:
                return None
            found = z3.Z3_solver_get_model(context, self._solver)
            z3.Z3_model_inc_ref(context, found)
            for name in names:
                sort = (z3.Z3_mk_real_sort if name in self._terms.reals else z3.Z3_mk_int_sort)(context)
                unknown, value = z3.Z3_mk_const(context, self._name(_symbol(name)), sort), (z3.Ast * 1)()
                z3.Z3_model_eval(context, found, unknown, True, value)
                values.append(fmpq(z3.Z3_get_numeral_string(context, value[0])))
            z3.Z3_model_dec_ref(context, found)
        return tuple(values)

    def _premises(self, known: tuple[Expr, ...], goal: Expr) -> tuple[Expr, ...]:
        """Return a few of the known conditions from which the goal follows."""
        context = self._context
        with self._asking([~goal], known) as is_possible:
            if is_possible:
                return known
            core = z3.Z3_solver_get_unsat_core(context, self._solver)
            z3.Z3_ast_vector_inc_ref(context, core)
            used = {z3.Z3_ast_vector_get(context, core, i).value for i in range(z3.Z3_ast_vector_size(context, core))}
        return tuple(part for part in known if self._formula(part).value in used)

    def _forced(self, conditions: tuple[Expr, ...], names: tuple[str, ...]) -> dict[str, tuple[int, Expr]]:
        """Return the equations that the conditions force: for some names, d and d times the name, in the others."""
        points: list[Sequence[fmpq]] = []
        equations: dict[str, tuple[int, Expr]] = {}
        outside: tuple[Expr, ...] = ()
        while names and (point := self.model((*conditions, *outside), names)) is not None:
            points.append(point)
            if not (equations := dict(_hull(points, names))):
                break
            outside = (~all_of((times * Name(name)).equals(value) for name, (times, value) in equations.items()),)
        # Solving for another name may avoid a fraction, which could not stand in an exponent.
        for last in reversed(range(len(names) if equations else 0)):
            order = [*(place for place in range(len(names)) if place != last), last]
            other = dict(_hull([[point[i] for i in order] for point in points], tuple(names[i] for i in order)))
            if all(times == 1 for times, _ in other.values()):
                return other
        return equations


def _hull(points: list[Sequence[fmpq]], names: tuple[str, ...]) -> Iterator[tuple[str, tuple[int, Expr]]]:
    echelon, rank = fmpq_mat([[1, *point] for point in points]).rref()
    columns, rows = [ONE, *map(Name, names)], echelon.tolist()[:rank]
    pivots = [next(place for place, entry in enumerate(row) if entry) for row in rows]
    for place, name in enumerate(names, 1):
        if place not in pivots:
            weights, times = fmpq_mat([[row[place] for row in rows]]).numer_denom()
            parts = zip(weights.entries(), pivots, strict=True)
            yield name, (int(times), sum_of(Number(w) * columns[p] if p else Number(w) for w, p in parts if w))
