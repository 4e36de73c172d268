"""Code that the reader writes, from a line of Python with gaps."""

import ast
from enum import Enum
from typing import Any


class Own(Enum):
    """What such code calls. Each value is the name of a method of the reader."""

    SHUFFLED, UNDRAWN, PLACES, SUCCESSES = "shuffled", "undrawn", "places", "successes"


_FUNCTIONS = {function.__name__: function for function in (len, min, range, set)} | Own.__members__


class _Filling(ast.NodeTransformer):
    def __init__(self, gaps: dict[str, Any]) -> None:
        self._gaps = gaps

    def visit(self, node: ast.AST) -> Any:
        if not isinstance(node, ast.Name):
            for place in node._attributes:  # It is given that of the user's code later.
                delattr(node, place)
            return self.generic_visit(node)
        gap = self._gaps[node.id]
        if isinstance(gap, ast.Name) and not hasattr(gap, "lineno"):
            return ast.Name(gap.id, node.ctx)
        return gap if isinstance(gap, ast.AST) else ast.Constant(gap)


def code(text: str, **gaps: Any) -> list[Any]:
    """Return statements in which each name is replaced by the code or the value that is given for it."""
    return _Filling(_FUNCTIONS | gaps).visit(ast.parse(text)).body


def term(text: str, **gaps: Any) -> ast.expr:
    return code(text, **gaps)[0].value


def named(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def placed(node: Any, model: ast.AST) -> Any:
    return ast.fix_missing_locations(ast.copy_location(node, model))
