"""Which variables an expression reads, and how often. An undrawn value may be read only once."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterator

from chains._python import names

FACE = "<face>"
"""This names an item of a list, where the code gives it no name."""


def read_twice(node: ast.AST) -> set[str]:
    """Return the names that one evaluation may read more than once."""
    return {name for name, count in Counter(reads(node)).items() if count > 1}


def read_in(node: ast.AST) -> set[str]:
    return set(reads(node))


def read_lazily(node: ast.AST) -> set[str]:
    """Return the names that an iterator may read between its items, and so would see change."""
    lazy = [part for part in ast.walk(node) if isinstance(part, ast.GeneratorExp)]
    return read_in(node) if lazy or names.mentioned([node]) & {"map", "filter"} else set()


def reads(node: ast.AST) -> Iterator[str]:
    """Yield each name once for each time that it is read, and twice if that may be any number of times."""
    match node:
        case ast.Name(name):
            yield name
        case ast.ListComp() | ast.GeneratorExp() | ast.SetComp() | ast.DictComp():
            first, *others = node.generators
            yield from reads(first.iter)
            rest = ast.ListComp(item_in(node), others) if others else item_in(node)
            inner = {name for part in (rest, *first.ifs) for name in reads(part)} - names.mentioned([first.target])
            yield from 2 * [*inner]
        case ast.BinOp() if (rows := row_by_row(node)) is not None:
            yield from reads(rows)
        case ast.Subscript(matrix, ast.Tuple() as column):
            yield from (*reads(matrix), *2 * [*reads(column)])
        case ast.keyword("key", function):
            yield from 2 * [*reads(function)]
        case ast.Call(ast.Name("map" | "filter") as name, [function, items], []):
            yield from (name.id, *2 * [*reads(function)], *reads(items))
        case ast.Lambda(_, body):
            yield from (name for name in reads(body) if name not in names.parameters(node))
        case _:
            for part in ast.iter_child_nodes(node):
                yield from reads(part)


def row_by_row(node: ast.BinOp) -> ast.expr | None:
    """Return `a.sum(axis=1) - a.min(axis=1)` and its like as a list over the rows of `a`, which reads that once."""
    sides, matrices = [], set()
    for side in (node.left, node.right):
        match side:
            case ast.Call(ast.Attribute(ast.Name(matrix), "sum" | "min" | "max" as summary), args, keywords) if [
                ast.unparse(part) for part in (*args, *keywords)
            ] in (["1"], ["axis=1"]):
                sides.append(ast.Call(ast.Attribute(ast.Name(FACE), summary), [], []))
                matrices.add(matrix)
    if len(sides) < 2 or len(matrices) > 1:
        return None
    rows = ast.Call(ast.Attribute(ast.Name(matrices.pop()), "<rows>"), [], [])
    return ast.ListComp(ast.BinOp(sides[0], node.op, sides[1]), [ast.comprehension(ast.Name(FACE), rows, [], 0)])


def item_in(node: names.Comprehension) -> ast.expr:
    return ast.Tuple([node.key, node.value], ast.Load()) if isinstance(node, ast.DictComp) else node.elt
