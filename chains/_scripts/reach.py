"""The code and the objects that a turn of a loop can reach, and what that code reads and changes."""

from __future__ import annotations

import ast
import builtins
import functools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from types import FunctionType, MethodType
from typing import Any

from chains._python import names
from chains._python.functions import closure_of, defaults_of
from chains._python.names import Definition
from chains._python.trees import called_name, nodes_in, rewritten
from chains._scripts.copies import is_own_class, is_own_object
from chains._scripts.limits import Lack, Unknown
from chains._scripts.modules import DRAW_NAMES, is_draw, is_voice
from chains._scripts.sites import place, root_of
from chains._simulation.running.library import CHANGING_METHODS

MISSING: Any = type("Missing", (), {})()
_CHANGE_ARGUMENT = {"shuffle", "heappush", "heappop", "heapify", "insort"}


@dataclass(frozen=True)
class Scope:
    """The variables around a loop. Those that are not among `own_names` are global."""

    own_names: frozenset[str]
    local: dict[str, Any]
    module: dict[str, Any]

    def value(self, name: str) -> Any:
        return (self.local if name in self.own_names else self.module).get(name, MISSING)


@dataclass(eq=False)
class Unit:
    """A function of the script, without its printing. `shared` has the loop's name for each shared variable."""

    function: FunctionType
    node: Definition
    shared: dict[str, str]

    def value(self, name: str) -> Any:
        if name in names.local_names(self.node):
            return MISSING
        return (self.function.__globals__ | closure_of(self.function)).get(name, MISSING)


def outer_names(node: Definition) -> set[str]:
    return names.mentioned(names.body_of(node)) - set(names.local_names(node))


def parts(value: Any) -> Iterable[Any]:
    """Return the objects that an object holds."""
    own = [type(value), *getattr(value, "__dict__", {}).values()] if is_own_object(value) else []
    if isinstance(value, dict):
        return [*own, *dict.keys(value), *dict.values(value), getattr(value, "default_factory", None)]
    return [*own, *value] if isinstance(value, list | tuple | set | frozenset | deque) else own


def heap(values: Iterable[Any], see: Callable[[Any], Any]) -> dict[int, Any]:
    """Return all the objects that the values hold, by id."""
    found, pending = {}, list(values)[::-1]
    while pending:
        value = see(pending.pop())
        if not isinstance(value, int | float | str | None) and id(value) not in found:
            found[id(value)] = value
            pending += list(parts(value))[::-1]
    return found


class Reach:
    """All that some statements can run. Methods are matched by name, so it may hold too much, but never too little."""

    def __init__(self, body: Sequence[ast.AST], scope: Scope, run: Any) -> None:
        self.scope, self._run = scope, run
        self.units: dict[int, Unit] = {}
        self.draws = False
        self.attributes: set[str] = set()
        self.classes: dict[type, bool] = {}
        self._body = body
        self._read(body, scope.value, names.mentioned(body))
        size = -1
        while size < (size := len(self.units) + len(self.classes)):
            for kind, is_made in list(self.classes.items()):
                for name, member in [item for base in kind.__mro__[:-1] for item in vars(base).items()]:
                    is_special = name.startswith("__") and name not in ("__str__", "__repr__")
                    if name in self.attributes or (is_made if name.endswith("init__") else is_special):
                        self._meet([member])

    def roots(self) -> set[str]:
        """Return the outer variables, and the attributes, that the code may read."""
        variables = names.read_first(self._body).union(*(outer_names(u.node) for u in self.units.values()))
        return variables | {f".{name}" for name in self.attributes}

    def _read(self, nodes: Sequence[ast.AST], lookup: Callable[[str], Any], outer: set[str]) -> None:
        for node in nodes_in(nodes):
            if isinstance(node, ast.Attribute):
                self.attributes.add(node.attr)
                self.draws |= node.attr in DRAW_NAMES
                if isinstance(node.value, ast.Name) and hasattr(module := lookup(node.value.id), "__script__"):
                    self._meet([getattr(module, node.attr, None)])
            self.draws |= isinstance(node, ast.ImportFrom) and "random" in (node.module or "")
        self._meet(values := [lookup(name) for name in sorted(outer)])
        self.classes |= {value: True for value in values if is_own_class(value)}

    def _meet(self, values: Iterable[Any]) -> None:
        for value in heap(values, self._run.see).values():
            self.draws |= is_draw(value)
            if is_own_class(value):
                self.classes.setdefault(value, False)
            elif isinstance(value, MethodType):
                self._meet([value.__func__, value.__self__])
            elif isinstance(value, functools.partial):
                self._meet([value.func, *value.args, *value.keywords.values()])
            elif isinstance(value, property):
                self._meet([value.fget, value.fset])
            elif isinstance(value, FunctionType):
                self._add(value)
            elif not isinstance(value, Unknown) and callable(inner := getattr(value, "__wrapped__", None)):
                self._meet([inner])

    def _add(self, function: FunctionType) -> None:
        if id(function) in self.units or (written := self._run.definition(function)) is None:
            return
        unit = self.units[id(function)] = Unit(function, written, {})
        unit.node = quieted(written, unit.value, self._run.loud_names)
        closure, scope = closure_of(function), self.scope
        for name in outer_names(unit.node):
            if name in function.__code__.co_freevars:
                is_shared = name in scope.own_names and closure.get(name, MISSING) is scope.value(name)
            else:
                is_shared = name not in scope.own_names and function.__globals__ is scope.module
            unit.shared |= {name: name} if is_shared else {}
        self._read(names.body_of(unit.node), unit.value, outer_names(unit.node))
        self._meet(defaults_of(function).values())

    def callees(self, call: ast.Call) -> Iterator[tuple[Unit, dict[str, ast.expr]]]:
        """Yield each function that a call may run, with the arguments of its parameters."""
        for unit in self.units.values():
            if getattr(unit.node, "name", "") == called_name(call):
                given = names.parameters(unit.node)
                is_bound = isinstance(call.func, ast.Attribute) and given[:1] in (["self"], ["cls"])
                named = {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
                yield unit, dict(zip(given[is_bound:], call.args, strict=False)) | named


def resolved(node: ast.expr, lookup: Callable[[str], Any]) -> Any:
    """Return what a name, or a module's attribute, stands for."""
    match node:
        case ast.Name(name):
            return vars(builtins).get(name, MISSING) if (value := lookup(name)) is MISSING else value
        case ast.Attribute(owner, name) if not is_own_object(value := resolved(owner, lookup)):
            return getattr(value, name, MISSING)
        case ast.Call(function) if is_aside(value := resolved(function, lookup)):
            return value
    return MISSING


def is_aside(value: Any) -> bool:
    return type(value) is Unknown and value._lack is Lack.ASIDE


def is_loud(node: ast.AST, loud_names: set[str]) -> bool:
    """Tell whether evaluating the expression may draw or change something."""
    calls = (called_name(part) for part in ast.walk(node) if isinstance(part, ast.Call))
    has_walrus = any(isinstance(part, ast.NamedExpr) for part in ast.walk(node))
    return has_walrus or any(name in loud_names or name in DRAW_NAMES | CHANGING_METHODS | {"next"} for name in calls)


def loud_definitions(tree: ast.AST) -> Iterator[str]:
    """Yield the names of the functions that may draw or change something, so that printing them is no mere talk."""
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            called = [ast.unparse(part.func) for part in ast.walk(node) if isinstance(part, ast.Call)]
            calls_own = any(n.startswith("self.") or (n.isidentifier() and not hasattr(builtins, n)) for n in called)
            declares = any(isinstance(part, ast.Global | ast.Nonlocal) for part in ast.walk(node))
            if calls_own or declares or is_loud(node, set()) or changed_roots([node]) or set_attributes([node]):
                yield node.name
        elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda):
            yield from names.assigned(node.targets)


def is_talk(node: ast.AST, lookup: Callable[[str], Any], loud_names: set[str]) -> bool:
    """Tell whether the statement only prints, plots, waits or seeds afresh."""
    match node:
        case ast.Expr(ast.Call(function, args, keywords) as call):
            if called_name(call) == "seed":
                is_fresh = not args or ast.unparse(args[0]) == "None" or is_aside(resolved(args[0], lookup))
                return is_fresh and not keywords
            value = resolved(function, lookup)
            return (is_voice(value) or is_aside(value)) and not any(is_loud(p, loud_names) for p in (*args, *keywords))
    return False


def quieted(node: Any, lookup: Callable[[str], Any], loud_names: set[str]) -> Any:
    def change(part: ast.AST) -> Any:
        match part:
            case ast.Call(function, [items, *_]) if getattr(resolved(function, lookup), "__name__", "") == "progress":
                return items
            case ast.If(ast.Name(), body, []) if all(is_talk(line, lookup, loud_names) for line in body):
                return ast.Pass()
        return ast.Pass() if is_talk(part, lookup, loud_names) else None

    return rewritten(node, change)


def changed_places(nodes: Iterable[ast.AST]) -> Iterator[tuple[ast.expr, str]]:
    """Yield each expression whose object may be changed in place, with the name of the method that does it."""
    for node in nodes_in(nodes):
        match node:
            case ast.Subscript(owner, _, ast.Store() | ast.Del()) | ast.AugAssign(owner):
                yield owner, ""
            case ast.Call(_, [owner, *_]) if called_name(node) in _CHANGE_ARGUMENT:
                yield owner, called_name(node)
            case ast.Call(ast.Attribute(owner, method)) if method in CHANGING_METHODS:
                yield owner, method


def changed_roots(nodes: Iterable[ast.AST], but: str | None = None) -> set[str]:
    return {root_of(found[0]) for owner, how in changed_places(nodes) if how != but and (found := place(owner))}


def set_attributes(nodes: Iterable[ast.AST]) -> set[str]:
    parts = nodes_in(nodes)
    return {root_of(part) for part in parts if isinstance(part, ast.Attribute) and not isinstance(part.ctx, ast.Load)}


def carries(body: Sequence[ast.stmt]) -> bool:
    """Tell whether the text of a loop shows that one turn leaves something to the next."""
    changed = {*names.assigned(body), *changed_roots(body), *set_attributes(body)}
    return any(root.startswith(".") for root in changed) or bool(changed & names.read_first(body))
