"""Moves that were read, as the arguments of `Rules`."""

import ast
import linecache
import re
import textwrap
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from analytic._python_to_rules.algebra import Expr, both, is_whole, tidy
from analytic._python_to_rules.legend import Legend
from analytic._python_to_rules.paths import PathMove, Setting
from analytic._python_to_rules.values import Closure, Unreadable
from chains import Rules
from chains._expressions import tree
from chains._expressions.spelling import text_of

TRUSTED = "That reading is trusted. It was compared with the function itself at several sizes."


def cost_key(name: str) -> tuple[str, str]:
    """Return the key of a cost among the effects of a move, beside the names of the state's variables."""
    return "cost", name


def written_rules(
    setting: Setting,
    start: Mapping[str, Expr],
    moves: Iterable[PathMove],
    until: Expr | None,
    opening_costs: Mapping[str, Expr],
    function: Closure,
    said: Legend,
) -> Rules:
    legend, reasons = said
    moves, setting.legend = gathered(moves), legend
    charged = {key for move in moves for key, value in move.effects.items() if value != tree.ZERO}
    for name in start:
        if not all(is_whole(value, setting.reals) for value in (start[name], *(move.effects[name] for move in moves))):
            raise Unreadable(f"`{name}` is part of the state, and is not plainly a whole number")
    if not moves:
        raise Unreadable("the game has no move")
    unbounded = [tree.Name(name) for name in setting.reals if name not in setting.assume.names]
    assume = both([setting.assume, *((p > 0) & (p < 1) for p in unbounded)])
    origin = f"These rules were read from the Python function {getattr(function.node, 'name', 'lambda')}."
    trust = " ".join(filter(None, [origin, reasons, TRUSTED]))
    posed = _posed(function)
    is_explained = all(name in posed for name in re.findall(r"`\w+`", legend))  # by the docstring, in its own words
    return Rules(
        parameters=dict.fromkeys(setting.integers, "integer") | dict.fromkeys(setting.reals, "real"),
        assume=text_of(assume),
        start={name: text_of(value) for name, value in start.items()},
        moves=[_written(move, charged) for move in moves],
        until=None if until is None else text_of(until),
        opening_costs={name: text_of(amount) for name, amount in opening_costs.items()},
        title=getattr(function.node, "name", "").replace("_", " ").strip().capitalize(),
        description="\n\n".join(filter(None, [posed, "" if is_explained else legend])),
        source=trust,
    )


def _posed(function: Closure) -> str:
    """Return what the game is: the function's docstring, or else its code, as it was typed if that is known."""
    node, code = function.node, ast.unparse(function.node)
    if isinstance(node, ast.FunctionDef) and (said := ast.get_docstring(node)):
        return said
    lines = linecache.getlines(function.scope.function.__code__.co_filename)
    typed = textwrap.dedent("".join(lines[node.lineno - 1 : node.end_lineno])).strip()
    with suppress(SyntaxError):
        code = typed if ast.unparse(ast.parse(typed)) == code else code
    return "The game is this Python function:\n\n" + "\n".join(
        f"    {line}" for line in code.splitlines() if line.strip()
    )


def gathered(moves: Iterable[PathMove]) -> list[PathMove]:
    """Add up like moves, but only if no negative chance can be hidden by that."""
    found: dict[Any, PathMove] = {}
    for number, move in enumerate(moves):
        is_plain = move.is_sure or (isinstance(move.probability, tree.Number) and move.probability.value > 0)
        key = (move.when, move.ranges, tuple(move.effects.items())) if is_plain else number
        if key in found:
            move = replace(move, probability=_added(found[key].probability, move.probability))
        if move.when != tree.FALSE:
            found[key] = move
    return list(found.values())


def _added(first: Expr, second: Expr) -> Expr:
    if isinstance(first, tree.Div) and isinstance(second, tree.Div) and first.bottom == second.bottom:
        return tidy((first.top + second.top) / first.bottom)
    return tidy(first + second)


def _written(move: PathMove, charged: set[Any]) -> dict[str, Any]:
    """Return a move. A cost of 0 is left out, if another move names that cost."""
    effects = [(k, v) for k, v in move.effects.items() if isinstance(k, str) or v != tree.ZERO or k not in charged]
    parts = {
        "for_each": {index: [text_of(first), text_of(last)] for index, first, last in move.ranges},
        "when": None if move.when == tree.TRUE else text_of(move.when),
        "to": {key: text_of(value) for key, value in effects if isinstance(key, str) and value != tree.Name(key)},
        "probability": text_of(move.probability),
        "costs": {key[1]: text_of(value) for key, value in effects if isinstance(key, tuple)},
    }
    return {key: part for key, part in parts.items() if part}
