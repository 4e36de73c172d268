"""One query to z3, in a context of its own, so that threads share nothing and no query depends on an earlier one.

It uses the C interface. The Python classes free memory in __del__, where a KeyboardInterrupt would be lost.
"""

import ctypes
from collections.abc import Sequence
from typing import Any

import z3
from flint import fmpq

from chains._base.deadline import check_time

MAX_WORK = 600_000
"""In z3's own units, so that a busy machine decides the same queries."""
MAX_MILLISECONDS = 20_000
"""For the few loops in which z3 counts no work."""


class Undecided(Exception):
    """This says that z3 gave up. As an exception, it can be neither mistaken for an answer nor cached."""


def solve(script: str, unknowns: Sequence[str] = (), real: bool = False) -> list[fmpq | None] | None:
    """Return the values of the unknowns in a model of the script, where they are rational, or None if it has none."""
    check_time()
    try:
        config = z3.Z3_mk_config()
        context = z3.Z3_mk_context(config)
        try:
            z3.Z3_del_config(config)
            return _solve(context, script, unknowns, real)
        finally:
            z3.Z3_del_context(context)
    except ctypes.ArgumentError as error:  # ctypes wraps whatever is raised while it converts an argument
        if "KeyboardInterrupt" in str(error):
            raise KeyboardInterrupt from None
        raise


def _solve(context: Any, script: str, unknowns: Sequence[str], real: bool) -> list[fmpq | None] | None:
    def symbol(name: str) -> Any:
        return z3.Z3_mk_string_symbol(context, name)

    z3.Z3_set_error_handler(context, z3.z3_error_handler)
    solver = z3.Z3_mk_solver_for_logic(context, symbol("QF_NRA")) if real else z3.Z3_mk_simple_solver(context)
    z3.Z3_solver_inc_ref(context, solver)
    settings = z3.Z3_mk_params(context)
    z3.Z3_params_inc_ref(context, settings)
    z3.Z3_params_set_uint(context, settings, symbol("rlimit"), MAX_WORK)
    z3.Z3_params_set_uint(context, settings, symbol("timeout"), MAX_MILLISECONDS)
    z3.Z3_params_set_bool(context, settings, symbol("ctrl_c"), False)  # or z3 would take the signal for itself
    z3.Z3_solver_set_params(context, solver, settings)
    z3.Z3_solver_from_string(context, solver, script)
    outcome = z3.Z3_solver_check(context, solver)
    if outcome == z3.Z3_L_FALSE:
        return None
    if outcome != z3.Z3_L_TRUE:
        raise Undecided
    values = _model(context, solver) if unknowns else {}
    return [values.get(unknown, fmpq(0)) for unknown in unknowns]


def _model(context: Any, solver: Any) -> dict[str, fmpq | None]:
    model, values = z3.Z3_solver_get_model(context, solver), {}
    z3.Z3_model_inc_ref(context, model)
    for number in range(z3.Z3_model_get_num_consts(context, model)):
        unknown = z3.Z3_model_get_const_decl(context, model, number)
        value = z3.Z3_model_get_const_interp(context, model, unknown)
        rational = z3.Z3_get_ast_kind(context, value) == z3.Z3_NUMERAL_AST
        name = z3.Z3_get_symbol_string(context, z3.Z3_get_decl_name(context, unknown))
        values[name] = fmpq(z3.Z3_get_numeral_string(context, value)) if rational else None
    return values
