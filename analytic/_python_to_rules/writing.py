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

_ORIGIN = "The theorem is about the model as it is shown, which was read from the author's Python program."
_TITLE = re.compile(r"([^\n]{1,70}[^\s.?!:])\n\s*\n(?=\S)")
"""A docstring's first line is its title if it stands alone and is not a sentence."""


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
    name = getattr(function.node, "name", "")
    moves, setting.legend = gathered(moves), said.meanings
    charged = {key for move in moves for key, value in move.effects.items() if value != tree.ZERO}
    for x in start:
        if not all(is_whole(value, setting.reals) for value in (start[x], *(move.effects[x] for move in moves))):
            raise Unreadable(f"`{x}` is part of the state, and is not plainly a whole number")
    if not moves:
        raise Unreadable("the game has no move")
    unbounded = [tree.Name(name) for name in setting.reals if name not in setting.assume.names]
    assume = both([setting.assume, *((p > 0) & (p < 1) for p in unbounded)])
    for x in start:
        if all(move.effects[x] == tidy(tree.Name(x) + 1) for move in moves):
            said = said._replace(
                meanings=said.meanings.replace(f"`{x}` is the number of rounds", f"`{x}` is the number of steps")
            )
    title, posed = name.replace("_", " ").strip().capitalize(), _posed(function)
    if headed := _TITLE.match(posed):
        title, posed = headed[1], posed[headed.end() :]
    return Rules(
        parameters=dict.fromkeys(setting.integers, "integer") | dict.fromkeys(setting.reals, "real"),
        assume=text_of(assume),
        start={name: text_of(value) for name, value in start.items()},
        moves=[_written(move, charged) for move in moves],
        until=None if until is None else text_of(until),
        opening_costs={name: text_of(amount) for name, amount in opening_costs.items()},
        title=title,
        description=_explained(posed, said),
        source=_ORIGIN,
    )


def _explained(posed: str, said: Legend) -> str:
    """Return the game as it is posed, and then what the counts are that it does not define, and why they will do."""
    counts = re.findall(r"`\w+`", said.meanings)
    # A count has the name of its collection, and only the count is to be printed as a letter.
    posed = re.sub(r"\b(set|list|tuple|dict|dictionary|string)(\s+)`(\w+)`", r"\1\2“\3”", posed)
    is_explained = bool(counts) and all(name in posed for name in counts)
    return "\n\n".join(filter(None, [posed, "" if is_explained else " ".join(filter(None, said[::-1]))]))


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
