"""Find loops that compare every pair of a list's items for equality, to which the order of the list is nothing."""

import ast
import itertools
from collections.abc import Callable, Sequence
from typing import Any

from chains._python import names

Clause = ast.For | ast.comprehension
_PLAIN = (
    *(ast.If, ast.Assign, ast.AugAssign, ast.Continue, ast.Pass, ast.Constant, ast.IfExp, ast.BinOp, ast.operator),
    *(
        ast.BoolOp,
        ast.boolop,
        ast.UnaryOp,
        ast.unaryop,
        ast.Compare,
        ast.Eq,
        ast.NotEq,
        ast.Lt,
        ast.LtE,
        ast.Gt,
        ast.GtE,
    ),
)


def paired_list(
    loops: Sequence[Clause], body: Sequence[ast.AST], known: Callable[[ast.expr], Any]
) -> tuple[str, ast.expr | None] | None:
    """Return the name of the list, and the length that the loops take it to have, if they say."""
    match [part for loop in loops for part in (loop.target, loop.iter)]:
        case [ast.Tuple([ast.Name(a), ast.Name(b)]), ast.Call(callee, [ast.Name(name), ast.Constant(2)], [])]:
            is_blind = known(callee) is itertools.combinations and _only_compares(body, (a, b), {a, b, name})
            return (name, None) if is_blind else None
        case [ast.Name(i), ast.Call(one, outer, []), ast.Name(j), ast.Call(two, inner, [])] if outer and inner:
            if known(one) is not range or known(two) is not range or i == j or outer[2:] or inner[2:]:
                return None
        case _:
            return None
    parts = [part for top in body for part in ast.walk(top)]
    owner = next((part.value for part in parts if isinstance(part, ast.Subscript)), None)
    size = outer[-1] if ast.unparse(inner[-1]) == i else inner[-1]
    if not isinstance(owner, ast.Name) or {i, j} & names.mentioned([size]):
        return None
    name, n = owner.id, ast.unparse(size)
    is_fixed = isinstance(size, ast.Name | ast.Constant) or (n == f"len({name})" and known(size.func) is len)  # type: ignore[attr-defined]
    bounds = tuple(", ".join(map(ast.unparse, args)).removeprefix("0, ") for args in (outer, inner))
    covers_all = bounds in {(n, f"{i} + 1, {n}"), (f"{n} - 1", f"{i} + 1, {n}"), (n, i), (f"1, {n}", i), (n, n)}
    is_blind = _only_compares(body, (f"{name}[{i}]", f"{name}[{j}]"), {i, j, name}, (i, j))
    return (name, size) if is_fixed and covers_all and is_blind else None


def _only_compares(
    body: Sequence[ast.AST], items: tuple[str, str], hidden: set[str], places: tuple[str, ...] = ()
) -> bool:
    """Tell whether the code is plain arithmetic, and reads the hidden names only to ask if the items are equal, or
    which of their places comes first.
    """

    def fits(node: ast.AST) -> bool:
        match node:
            case ast.Compare(left, [operator], [right]):
                sides = {ast.unparse(left), ast.unparse(right)}
                if sides == {*places} or (sides == {*items} and isinstance(operator, ast.Eq | ast.NotEq)):
                    return True
            case ast.Name(name):
                return name not in hidden
        return isinstance(node, _PLAIN) and all(map(fits, ast.iter_child_nodes(node)))

    return all(map(fits, body))
