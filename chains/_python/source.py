"""The syntax tree of a function, from a file, a notebook cell or a doctest."""

import __future__

import ast
import linecache
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any
from weakref import WeakKeyDictionary

from chains._base.errors import ChainError
from chains._base.quiet import warnings_ignored
from chains._documents.names import printable, shortened
from chains._python.functions import nested_code
from chains._python.names import Definition

_GIVEN: WeakKeyDictionary[CodeType, Definition] = WeakKeyDictionary()


def as_written(function: FunctionType) -> Definition:
    """Return the function's tree. Do not change it."""
    code = function.__code__
    if found := _GIVEN.get(code) or _find(_text(function), code):
        return found
    linecache.checkcache(code.co_filename)
    text = _text(function)
    if found := _find(text, code):
        return found
    if not text:
        raise ChainError(
            f"Python has not kept the source of {code.co_name}, so it cannot be read. "
            "Define it in a file or in a notebook cell without %%time."
        )
    raise ChainError(
        f"The source of {code.co_name} has changed since it was defined, or is not a plain `def` or `lambda`. "
        "Run its definition again, or reload its module."
    )


def with_source(code: CodeType, node: Definition) -> CodeType:
    """Return the code, which is from now on read as the tree that it was compiled from."""
    code = code.replace(co_consts=(*code.co_consts, object()))  # so that it equals no other code
    _GIVEN[code] = node
    return code


def excerpt(node: ast.AST) -> str:
    """Return the first line of a construct, for messages."""
    return shortened(printable(ast.unparse(node).partition("\n")[0]))


def _text(function: FunctionType) -> str:
    return "".join(linecache.getlines(function.__code__.co_filename, function.__globals__))


def _find(text: str, code: CodeType) -> Definition | None:
    found = [(top, node) for top, node in _definitions(text).get(code.co_firstlineno, ()) if _spans(node, code)]
    if not found:
        return None
    top, node = found[-1]
    # pytest rewrites the asserts of a test module, after which no source compiles to the same code.
    rewritten = "@pytest_ar" in code.co_names
    # A notebook compiles each statement alone, and a file is compiled whole.
    flags = code.co_flags & __future__.annotations.compiler_flag
    if rewritten or any(_essence(code) in _compiled(unit, flags) for unit in (top, text)):
        return node
    return None


@lru_cache(maxsize=32)
def _definitions(text: str) -> dict[int, list[tuple[ast.stmt, Definition]]]:
    """Return the functions in a text by first line, outermost first, each with its top-level statement."""
    found: dict[int, list[tuple[ast.stmt, Definition]]] = {}
    try:
        with warnings_ignored():
            statements = ast.parse(text).body
    except SyntaxError:
        return found
    for top in statements:
        for node in ast.walk(top):
            if isinstance(node, Definition):
                first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
                found.setdefault(first, []).append((top, node))
    return found


def _spans(node: Definition, code: CodeType) -> bool:
    if isinstance(node, ast.FunctionDef):
        return node.name == code.co_name
    body = node.body
    start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
    places = [((a, c), (b, d)) for a, b, c, d in code.co_positions() if d]
    return code.co_name == "<lambda>" and all(start <= first and last <= end for first, last in places)


@lru_cache(maxsize=64)
def _compiled(unit: ast.stmt | str, flags: int) -> frozenset[tuple]:
    source = unit if isinstance(unit, str) else ast.Module([unit], [])
    try:
        with warnings_ignored():
            module = compile(source, "", "exec", flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except SyntaxError:
        return frozenset()
    return frozenset(map(_essence, nested_code(module)))


def _constant(value: Any) -> Any:
    if isinstance(value, tuple | frozenset):
        return type(value)(map(_constant, value))
    return _essence(value) if isinstance(value, CodeType) else (type(value), value)


def _essence(code: CodeType) -> tuple:
    constants = tuple(map(_constant, code.co_consts))
    names = code.co_name, code.co_names, code.co_varnames, code.co_freevars, code.co_argcount, code.co_kwonlyargcount
    # Only their columns tell apart the lambdas of one line.
    place = tuple(code.co_positions()) if code.co_name == "<lambda>" else code.co_firstlineno
    return names, place, code.co_code, code.co_exceptiontable, constants
