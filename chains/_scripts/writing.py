"""Write the function that plays one turn of a loop, and reports what it collects and what it carries over."""

from __future__ import annotations

import ast
import copy
from collections import deque
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from chains._python import names
from chains._python.source import with_source
from chains._python.trees import at, called_name, code, compiled, leaves, rewritten
from chains._scripts import recorder
from chains._scripts.batches import Batch
from chains._scripts.copies import Copier, is_graph
from chains._scripts.limits import Limit, Unknown, Unread
from chains._scripts.modules import DRAW_NAMES
from chains._scripts.reach import MISSING, Unit, outer_names, quieted
from chains._scripts.samples import Sample
from chains._scripts.sites import Kind, root_of
from chains._scripts.turn import Slot, Turn
from chains._simulation.values.context import Unusable

_LIBRARY_METHODS = DRAW_NAMES.union(*map(dir, (list, dict, set, str, deque, np.ndarray)))


class Writer:
    """The writer of a turn's function. The functions that use the turn's variables are `nested` within it."""

    def __init__(self, turn: Turn) -> None:
        self.turn, self._roles = turn, turn.roles
        self._methods = {f"{name}_method_": unit for name, unit in self._plain_methods()}
        self.nested = self._sharing()

    def _plain_methods(self) -> Iterator[tuple[str, Unit]]:
        """Yield the methods that a call can be told to run by their name alone."""
        members = [item for kind in self._roles.reach.classes for base in kind.__mro__ for item in vars(base).items()]
        for unit in self.turn.units:
            name, parts = getattr(unit.node, "name", ""), ast.walk(unit.node)
            is_only = {id(member) for key, member in members if key == name} == {id(unit.function)}
            is_mangled = any(isinstance(part, ast.Attribute) and part.attr.startswith("__") for part in parts)
            if is_only and not (is_mangled or name.startswith("__") or name in _LIBRARY_METHODS):
                yield name, unit

    def _calling_nested(self, node: Any) -> Any:
        """Return the code with each call of a nested method made as that of a function."""
        for call in ast.walk(node := copy.deepcopy(node)):
            match call:
                case ast.Call(ast.Attribute(owner, name), given) if f"{name}_method_" in self.nested:
                    call.func, call.args = at(call, ast.Name(f"{name}_method_", ast.Load())), [owner, *given]
        return node

    def recording(self, node: Any, unit: Unit | None) -> Any:
        """Return the code with its sites made to record."""

        def change(part: ast.AST) -> Any:
            match part:
                case ast.Expr(ast.Call(_, [ast.Attribute(owner, name) as deck]) as call) if (
                    called_name(call) == "shuffle" and root_of(deck) in self.turn.decks and isinstance(owner, ast.Name)
                ):
                    fresh = code(f"{owner.id}.{name} = {owner.id}.{name}_at_first.copy()", part)
                    return at(part, ast.If(ast.Constant(True), [fresh, part], []))
            site = self._roles.site(part, unit)
            if site is None or (root := self._roles.meant(site.root, unit)) in self.turn.plain:
                return None
            if site.kind is Kind.PREPARE:
                return ast.Pass()
            holder = code(ast.unparse(site.holder), part).value
            given = {
                "HOLDER": holder,
                "KEYS": ast.Tuple(list(site.keys), ast.Load()),
                "VALUE": site.as_power()[0] if self.turn.power(root or "") > 1 else site.value,
            }
            if site.kind is Kind.ADD and not site.keys and type(self._roles.holders(root or "")[0][1]) is np.ndarray:
                return code("for place_, item_ in enumerate(VALUE): HOLDER.note((place_,), item_)", part, **given)
            template = "for item_ in VALUE: HOLDER.note(KEYS, item_)" if site.is_spread else "HOLDER.note(KEYS, VALUE)"
            return code(template, part, **given)

        return rewritten(node, change)

    def function(self) -> tuple[FunctionType, TurnCopier]:
        """Return `turn(item, owners, variables...)`, with the copier that holds its world."""
        loop, scope, copier = self.turn.loop, self._roles.scope, TurnCopier(self)
        namespace = {"__name__": "__main__", "frozen_": recorder.frozen}
        body = once([self.recording(self._calling_nested(node), None) for node in self._roles.game])
        if self.turn.item is not None:
            body.insert(0, at(loop.node, ast.Assign([self.turn.item], ast.Name("given_", ast.Load()))))
        nested = [self._nested(name, unit, copier, namespace) for name, unit in self.nested.items()]
        numbers = {id(owner): k for k, owner in enumerate(self.turn.owners)}

        def text(slot: Slot) -> str:
            return slot.root if slot.owner is None else f"owners_[{numbers[id(slot.owner)]}]{slot.root}"

        state = "".join(f"{text(slot)}, " for slot in self.turn.kept if not self.turn.run.is_one_game)
        lines = [f"out_ = {{('state', 0, 0): frozen_(({state}), owners_, [])}}" if state else "out_ = {}"]
        for k, channel in enumerate(self.turn.channels):
            holder = text(channel.slot)
            lines.append(f"out_[{k}, 'sum', 0] = {holder}" if channel.is_plain else f"{holder}.report(out_, {k})")
        given = {*self._roles.collected, *self.turn.reshuffled, *(slot.root for slot in self.turn.kept)}
        self.parameters = [name for name in self.turn.variables if name in given]
        node = code(f"def turn({', '.join(['given_', 'owners_', *self.parameters])}): pass", loop.node)
        unset = [code(f"if False: {n} = None", loop.node) for n in self.turn.variables if nested and n not in given]
        starts = [code(f"{name} = 0", loop.node) for name in self.parameters if name in self.turn.plain]
        node.name = loop.name
        node.body = [*unset, *starts, *nested, *body, *(code(line, loop.node) for line in (*lines, "return out_"))]
        node = rewritten(
            node,
            lambda p: ast.Pass() if isinstance(p, ast.Global | ast.Nonlocal) and not hasattr(p, "is_ours") else None,
        )
        for name in sorted(outer_names(node) - namespace.keys()):
            if (value := self.turn.values.get(name, scope.value(name))) is not MISSING:
                namespace[name] = copier.copy(value)
        return FunctionType(with_source(compiled(node, (), loop.filename), node), namespace), copier

    def _sharing(self) -> dict[str, Unit]:
        """Return the functions that use the turn's variables, which must be defined within it."""
        named = {n: u for n, value in self._roles.values.items() for u in self.turn.units if u.function is value}
        named |= self._methods
        sharing: dict[str, Unit] = {}
        for _ in range(len(named)):
            for name, unit in named.items():
                used = outer_names(unit.node) & unit.shared.keys()
                used |= {f"{part.attr}_method_" for part in ast.walk(unit.node) if isinstance(part, ast.Attribute)}
                if used & {*self.turn.variables, *sharing}:
                    sharing[name] = unit
        return sharing

    def _nested(self, name: str, unit: Unit, copier: Copier, namespace: dict[str, Any]) -> ast.stmt:
        if hidden := sorted(n for n in outer_names(unit.node) - unit.shared.keys() if unit.value(n) is not MISSING):
            raise Unread(f"`{hidden[0]}` means one thing in {name} and another in the loop. Rename one of them")
        node = self.recording(self._calling_nested(unit.node), unit)
        defaults = [*(unit.function.__defaults__ or ()), *(unit.function.__kwdefaults__ or {}).values()]
        namespace |= {f"{name}_default_{k}": copier.copy(value) for k, value in enumerate(defaults)}
        loads = iter([code(f"{name}_default_{k}", node).value for k in range(len(defaults))])
        node.args.defaults = [next(loads) for _ in node.args.defaults]
        node.args.kw_defaults = [old and next(loads) for old in node.args.kw_defaults]
        if isinstance(node, ast.Lambda):
            return code(f"{name} = VALUE", node, VALUE=node)
        if shared := sorted((set(names.assigned(node.body)) - set(names.local_names(node))) & {*self.turn.variables}):
            node.body.insert(0, declaration := code(f"nonlocal {', '.join(shared)}", node))
            declaration.is_ours = True
        for argument in ast.walk(node.args):
            argument.annotation = None  # type: ignore[attr-defined]
        node.name, node.decorator_list, node.returns = name, [], None
        return node


def once(body: list[ast.stmt]) -> list[ast.stmt]:
    """Return the statements in a loop of one turn, if a `continue` needs one."""
    if not any(leaves(node, ways=ast.Continue) for node in body):
        return body
    loop = code("for once_ in (0,): pass", body[0])
    loop.body = body
    return [loop]


class TurnCopier(Copier):
    """The maker of a turn's world, in which functions have no hooks and do not print."""

    def __init__(self, writer: Writer) -> None:
        super().__init__()
        self._writer, self._turn, self._run = writer, writer.turn, writer.turn.run
        self.records: tuple[type, ...] = ()

    def code(self, function: FunctionType) -> CodeType | None:
        if (node := self._run.definition(function)) is None:
            return None
        unit = self._turn.roles.reach.units.get(id(function))
        loud = self._run.loud_names
        node = self._writer.recording(unit.node, unit) if unit else quieted(node, lambda name: MISSING, loud)
        return with_source(compiled(node, function.__code__.co_freevars, function.__code__.co_filename), node)

    def global_value(self, name: str, original: dict[str, Any]) -> Any:
        turn = self._turn
        if original is not turn.roles.scope.module or name in turn.roles.scope.own_names:
            return self.copy(original[name])
        if name in turn.variables:
            return Unusable(f"a method uses the global `{name}`, which the trials change. Pass it as an argument")
        return self.copy(turn.values.get(name, original[name]))

    def copy(self, value: Any) -> Any:
        return super().copy(self._run.see(value))

    def _class(self, value: type) -> type:
        made: Any = super()._class(value)
        if "__missing__" in vars(made):
            made.missing = made.__missing__  # The interpreter calls no special method by name.
        members = [item for base in value.__mro__ for item in vars(base).items() if type(item[1]) is FunctionType]
        special = {name for name, member in members if name.startswith("__") and self._run.definition(member)}
        fields = list(getattr(value, "_fields", None) or getattr(value, "__dataclass_fields__", ()))
        if fields and special <= {"__init__", "__post_init__", "__repr__", "__str__"}:
            parts = "".join(f"({(k, name)!r}, self.{name}), " for k, name in enumerate(fields))
            node = code(f"def parts_(self): return ({parts})", self._turn.loop.node)
            made.parts_ = FunctionType(with_source(compiled(node, (), "<fields>"), node), {"__name__": "__main__"})
            self.records += (made,)
        return made

    def base(self, kind: type) -> type:
        return recorder.DictBase if kind is dict else super().base(kind)

    def instance(self, value: Any) -> Any:
        made = super().instance(value)
        if isinstance(made, recorder.DictBase):
            made.held = self.fill({}, value)
        return made

    def other(self, value: Any) -> Any:
        if isinstance(value, Limit | Sample | Unknown | Batch) and self._turn.item is None:
            reason = value._reason if isinstance(value, Unknown) else "it comes from earlier trials"
            return Unusable(
                f"a trial uses a value that is not known: {reason}. Give it a value, or make it in each trial"
            )
        if is_graph(value) and not value.is_multigraph():
            adjacent = {node: {other: dict(data) for other, data in near.items()} for node, near in value.adj.items()}
            graph = recorder.Graph(adjacent, {node: dict(data) for node, data in value.nodes.items()})
            graph.degree = recorder.View(dict(value.degree))
            return graph
        if isinstance(value, SimpleNamespace) or type(value).__name__ == "Namespace":
            made = self.keep(value, recorder.Fields())
            vars(made).update({key: self.copy(item) for key, item in vars(value).items() if not key.startswith("__")})
            return made
        if isinstance(value, ModuleType) and hasattr(value, "__script__"):
            made = self.keep(value, recorder.Fields())
            for key in self._turn.roles.reach.attributes & vars(value).keys():
                setattr(made, key, self.copy(vars(value)[key]))
            return made
        return value
