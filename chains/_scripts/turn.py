"""Write the function that plays one turn of a loop, and reports what it collects and what it carries over."""

from __future__ import annotations

import ast
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from chains._python import names
from chains._python.source import with_source
from chains._scripts import recorder
from chains._scripts.batches import Batch
from chains._scripts.copies import Copier, compiled, is_graph, is_own_object
from chains._scripts.limits import Lack, Limit, Unknown, Unread
from chains._scripts.reach import (
    MISSING,
    Unit,
    at,
    called_name,
    changed_roots,
    code,
    heap,
    outer_names,
    quieted,
    read_first,
    rewritten,
    set_attributes,
)
from chains._scripts.roles import Roles, leaves
from chains._scripts.samples import Sample
from chains._scripts.sites import Kind, Site, place, root_of
from chains._simulation.values.context import Unusable

MUTABLE = list | dict | set | deque | np.ndarray
_BLIND_TO_ORDER = {"len", "choice", "sample", "shuffle", "permutation", "sorted", "sum", "set"}


class Shuffled(Unknown):
    """A list whose `_items` are known, but not their order."""

    _items: Any

    @staticmethod
    def of(items: Any) -> Shuffled:
        shuffled = Shuffled(Lack.UNREAD, "it reads a list that a single shuffle has left in some order")
        shuffled._items = items._items if isinstance(items, Shuffled) else items.copy()
        return shuffled


@dataclass(frozen=True, eq=False)
class Slot:
    """A variable, or an attribute of one object."""

    root: str
    owner: Any = None


@dataclass(frozen=True)
class Channel:
    """A place in which results are collected. One that `is_plain` is a number that starts each turn at 0."""

    slot: Slot
    kind: Kind
    is_keyed: bool
    is_plain: bool
    value: Any
    power: int = 1
    """The power of each result that is added. It is taken afterwards, so that a counter stays out of the state."""

    @property
    def is_sum(self) -> bool:
        return self.kind is Kind.ADD and self.power == 1


class Turn:
    """One turn. `kept` has the slots that it may read as an earlier turn left them, and `scratch` those it sets anew.

    An attribute that the turn sets is taken for scratch, and is missing at the start, until it is among `read_early`.
    """

    def __init__(self, roles: Roles, loop: Any, run: Any, read_early: set[str], item: ast.expr | None = None) -> None:
        self.roles, self.run, self.loop, self._item = roles, run, loop, item
        self.units = [unit for unit in roles.units if id(unit.function) in roles.playing]
        self._code = [(None, roles.game), *((unit, names.body_of(unit.node)) for unit in self.units)]
        self.channels = [self._channel(root, *holder) for root in roles.collected for holder in roles.holders(root)]
        self._plain = {channel.slot.root for channel in self.channels if channel.is_plain}
        assigned, attributes = self._roots(names.assigned), self._roots(set_attributes)
        changed, rearranged = self._roots(changed_roots), self._roots(lambda nodes: changed_roots(nodes, "shuffle"))
        self._refuse_aliases(changed - assigned - attributes)
        live = read_first(roles.game, roles.through) - set(names.assigned([item] if item else []))
        self.values = {name: self._ordered(name, value) for name, value in roles.values.items() if name in live}
        self.values = {name: value for name, value in self.values.items() if value is not MISSING}
        self.reshuffled = {
            name for name in changed - rearranged - assigned if self._is_shuffled_first(name, roles.game)
        }
        self.reshuffled &= self.values.keys()
        self.decks = {
            root
            for root in changed - rearranged - attributes - read_early
            if roles.holders(root) and root.startswith(".")
        }
        changing = self._changing(assigned | changed | attributes)
        self.owners = [v for v in heap((self.values[n] for n in changing), run.see).values() if is_own_object(v)]
        self.owners = [owner for owner in self.owners if not isinstance(owner, tuple)]
        if any(isinstance(owner, MUTABLE) or hasattr(owner, "__slots__") for owner in self.owners):
            raise Unread("it changes an object with slots, or of a subclass of a container. Use a plain class")
        slots = [Slot(f".{name}", owner) for owner in self.owners for name in vars(owner)]
        slots = [slot for slot in slots if slot.root not in roles.collected]
        self.scratch = [slot for slot in slots if slot.root in (attributes | self.decks) - read_early]
        self.kept = [Slot(name) for name in changing if name not in self.reshuffled]
        slots = [slot for slot in slots if slot.root not in (attributes | self.decks) - read_early]
        self.kept += [slot for slot in slots if slot.root in attributes or self._can_change(self.value(slot))]
        self.first_decks = [(slot, self.value(slot)) for slot in self.scratch if slot.root in self.decks]
        self.attributes = attributes | self.decks
        self.variables = sorted({*changing, *assigned, *(r for r in roles.collected if not r.startswith("."))})
        self.scratch += [Slot(name) for name in assigned - {*changing, *roles.collected}]

    def _refuse_aliases(self, reused: set[str]) -> None:
        """Refuse to collect a list that later turns change, since all the results would then be that one list."""
        kept = [
            (unit, site.value)
            for unit, nodes in self._code
            for node in (part for top in nodes for part in ast.walk(top))
            if (site := self.roles.site(node, unit)) and site.kind in (Kind.APPEND, Kind.STORE) and not site.is_spread
        ]
        for unit, value in kept:
            match value:
                case ast.Tuple(parts) | ast.List(parts) | ast.Dict(_, parts):
                    kept += [(unit, part) for part in parts]
                case ast.Call():
                    for callee, _ in self.roles.reach.callees(value):
                        returned = [(callee, p.value) for p in ast.walk(callee.node) if isinstance(p, ast.Return)]
                        kept += [pair for pair in returned if pair not in kept]  # type: ignore[misc]
                case ast.Name() | ast.Attribute() if (root := self.roles.meant(root_of(value), unit)) in reused:
                    if any(isinstance(held, MUTABLE | Shuffled) for _, held in self.roles.holders(root or "")):
                        raise Unread(f"every trial keeps the same `{ast.unparse(value)}`, and changes it. Keep a copy")

    def _can_change(self, value: Any) -> bool:
        return any(isinstance(part, MUTABLE) for part in heap([value], self.run.see).values()) and not is_own_object(
            value
        )

    def _roots(self, find: Any) -> set[str]:
        found = (self.roles.meant(root, unit) for unit, nodes in self._code for root in find(nodes))
        return {root for root in found if root and root not in self.roles.collected}

    def _channel(self, root: str, owner: Any, value: Any) -> Channel:
        sites = [site for site in self.roles.collected[root] if site.kind is not Kind.PREPARE]
        kind, is_keyed = sites[0].kind, bool(sites[0].keys)
        # A counter that is added only in some games is a cost only if the other games give no number at all.
        last = [site for node in self.roles.game if isinstance(node, ast.If) for site in self._sites_under(node)]
        is_picked = any(site.root == root and not isinstance(site.value, ast.Constant) for site in last)
        power = self._power(root)
        is_sum = kind is Kind.ADD and not is_keyed and power == 1
        is_plain = is_sum and not isinstance(value, np.ndarray) and not is_picked and self._item is None
        return Channel(Slot(root, owner), kind, is_keyed, is_plain, value, power)

    def _power(self, root: str) -> int:
        sites = self.roles.collected[root]
        outermost = {site.root for node in self.roles.game if (site := self.roles.site(node, None))}
        is_last = len(sites) == 1 and root in outermost
        is_array = any(isinstance(value, np.ndarray) for _, value in self.roles.holders(root))
        return sites[0].as_power()[1] if is_last and not sites[0].keys and not is_array else 1

    def _sites_under(self, node: ast.If) -> list[Site]:
        branches = [*node.body, *node.orelse]
        found = [site for part in branches if (site := self.roles.site(part, None))]
        return found + [site for part in branches if isinstance(part, ast.If) for site in self._sites_under(part)]

    def _ordered(self, name: str, value: Any) -> Any:
        """Return a shuffled list in its old order, if the turn cannot tell."""
        if type(value) is not Shuffled:
            return value
        uses = [p for unit, nodes in self._code for top in nodes for p in ast.walk(top) if self._is(p, name, unit)]
        calls = [p for _, nodes in self._code for top in nodes for p in ast.walk(top) if isinstance(p, ast.Call)]
        blind = [call.args[0] for call in calls if call.args and called_name(call) in _BLIND_TO_ORDER]
        return (
            value._items
            if all(use in blind for use in uses) or self._is_shuffled_first(name, self.roles.game)
            else value
        )

    def _is(self, node: ast.AST, root: str, unit: Unit | None) -> bool:
        return isinstance(node, ast.Name) and self.roles.meant(node.id, unit) == root

    def _is_shuffled_first(self, root: str, body: Sequence[ast.stmt], unit: Unit | None = None, depth: int = 0) -> bool:
        """Tell whether the list is sure to be shuffled before anything else is done with it."""
        users = {getattr(other.node, "name", "") for other in self.units if root in other.shared.values()}
        for _ in self.units:
            users |= {getattr(u.node, "name", "") for u in self.units if users & outer_names(u.node)}
        for node in body:
            calls = [part for part in ast.walk(node) if isinstance(part, ast.Call) and called_name(part) in users]
            uses = [part for part in ast.walk(node) if self._is(part, root, unit)]
            match node:
                case ast.Expr(ast.Call(_, [deck]) as call) if called_name(call) == "shuffle" and uses == [deck]:
                    return True
            if calls or uses:
                if len(calls) != 1 or depth > 5 or not all(use in calls[0].args for use in uses):
                    return False
                head = getattr(node, "test", None) or getattr(node, "value", node)
                callees = [callee for callee, _ in self.roles.reach.callees(calls[0])]
                is_sure = isinstance(head, ast.expr) and calls[0] in ast.walk(head)
                is_sure &= not any(isinstance(part, ast.BoolOp | ast.IfExp) for part in ast.walk(head))
                return is_sure and all(
                    self._is_shuffled_first(root, names.body_of(c.node), c, depth + 1) for c in callees
                )
        return False

    def _changing(self, written: set[str]) -> list[str]:
        """Return the variables whose old value the turn may read, and which it may set or change in place."""
        values = {name: value for name, value in self.values.items() if name not in self.roles.collected}
        heaps = {name: heap([value], self.run.see) for name, value in values.items()}
        loose = {k for k, v in heap([c.value for c in self.channels], self.run.see).items() if isinstance(v, MUTABLE)}
        written = written | {root for root in self.roles.collected if root.startswith(".")}
        # An item that a loop's variable stands for may be changed through that variable.
        for node in (p for _, nodes in self._code for top in nodes for p in ast.walk(top)):
            match node:
                case ast.For(ast.Name(name), source) | ast.Assign([ast.Name(name)], source) if name in written:
                    if (found := place(source)) and name in changed_roots(self.roles.game):
                        written |= (
                            {root_of(found[0])} if isinstance(self.values.get(root_of(found[0])), MUTABLE) else set()
                        )
        for name, objects in heaps.items():
            held = [
                item
                for value in objects.values()
                if is_own_object(value)
                for item in getattr(value, "__dict__", {}).items()
            ]
            through_owners = heap([item for key, item in held if f".{key}" in self.roles.collected], self.run.see)
            if loose & objects.keys() - through_owners.keys():
                raise Unread(f"`{name}` holds the results under a second name, and the trials read it. Use one name")
            if any(f".{key}" in written for key, _ in held) or (held and any(root.startswith(".") for root in written)):
                written |= {name}
        touched = {
            k
            for name in written & heaps.keys()
            for k, v in heaps[name].items()
            if isinstance(v, MUTABLE) or is_own_object(v)
        }
        return [n for n in values if (n in written or touched & heaps[n].keys()) and not isinstance(values[n], Unknown)]

    def value(self, slot: Slot) -> Any:
        return self.values[slot.root] if slot.owner is None else self.run.see(vars(slot.owner)[slot.root[1:]])

    def recording(self, node: Any, unit: Unit | None) -> Any:
        """Return the code with its sites made to record."""

        def change(part: ast.AST) -> Any:
            match part:
                case ast.Expr(ast.Call(_, [ast.Attribute(owner, name) as deck]) as call) if (
                    called_name(call) == "shuffle" and root_of(deck) in self.decks and isinstance(owner, ast.Name)
                ):
                    fresh = code(f"{owner.id}.{name} = {owner.id}.{name}_at_first.copy()", part)
                    return at(part, ast.If(ast.Constant(True), [fresh, part], []))
            site = self.roles.site(part, unit)
            if site is None or (root := self.roles.meant(site.root, unit)) in self._plain:
                return None
            if site.kind is Kind.PREPARE:
                return ast.Pass()
            holder = code(ast.unparse(site.holder), part).value
            given = {
                "HOLDER": holder,
                "KEYS": ast.Tuple(list(site.keys), ast.Load()),
                "VALUE": site.as_power()[0] if self._power(root or "") > 1 else site.value,
            }
            if site.kind is Kind.ADD and not site.keys and isinstance(self.roles.holders(root or "")[0][1], np.ndarray):
                return code("for place_, item_ in enumerate(VALUE): HOLDER.note((place_,), item_)", part, **given)
            template = "for item_ in VALUE: HOLDER.note(KEYS, item_)" if site.is_spread else "HOLDER.note(KEYS, VALUE)"
            return code(template, part, **given)

        return rewritten(node, change)

    def function(self) -> tuple[FunctionType, TurnCopier]:
        """Return `turn(item, owners, variables...)`, with the copier that holds its world."""
        loop, scope, copier = self.loop, self.roles.scope, TurnCopier(self)
        namespace = {"__name__": "__main__", "frozen_": recorder.frozen}
        body = once([self.recording(node, None) for node in self.roles.game])
        if self._item is not None:
            body.insert(0, at(loop.node, ast.Assign([self._item], ast.Name("given_", ast.Load()))))
        nested = [self._nested(name, unit, copier, namespace) for name, unit in self._sharing().items()]
        numbers = {id(owner): k for k, owner in enumerate(self.owners)}

        def text(slot: Slot) -> str:
            return slot.root if slot.owner is None else f"owners_[{numbers[id(slot.owner)]}]{slot.root}"

        state = "".join(f"{text(slot)}, " for slot in self.kept if not self.run.is_one_game)
        lines = [f"out_ = {{('state', 0, 0): frozen_(({state}), owners_, [])}}" if state else "out_ = {}"]
        for k, channel in enumerate(self.channels):
            holder = text(channel.slot)
            lines.append(f"out_[{k}, 'sum', 0] = {holder}" if channel.is_plain else f"{holder}.report(out_, {k})")
        self.parameters = [
            n
            for n in self.variables
            if n in self.roles.collected or n in self.reshuffled or any(slot.root == n for slot in self.kept)
        ]
        node = code(f"def turn({', '.join(['given_', 'owners_', *self.parameters])}): pass", loop.node)
        unset = [
            code(f"if False: {name} = None", loop.node)
            for name in self.variables
            if nested and name not in self.parameters
        ]
        starts = [code(f"{name} = 0", loop.node) for name in self.parameters if name in self._plain]
        node.name = loop.name
        node.body = [*unset, *starts, *nested, *body, *(code(line, loop.node) for line in (*lines, "return out_"))]
        node = rewritten(
            node,
            lambda p: ast.Pass() if isinstance(p, ast.Global | ast.Nonlocal) and not hasattr(p, "is_ours") else None,
        )
        for name in sorted(outer_names(node) - namespace.keys()):
            if (value := self.values.get(name, scope.value(name))) is not MISSING:
                namespace[name] = copier.copy(value)
        return FunctionType(with_source(compiled(node, (), loop.filename), node), namespace), copier

    def _sharing(self) -> dict[str, Unit]:
        """Return the functions that use the turn's variables, which must be defined within it."""
        named = {n: u for n, value in self.roles.values.items() for u in self.units if u.function is value}
        sharing: dict[str, Unit] = {}
        for _ in range(len(named)):
            for name, unit in named.items():
                if outer_names(unit.node) & unit.shared.keys() & {*self.variables, *sharing}:
                    sharing[name] = unit
        return sharing

    def _nested(self, name: str, unit: Unit, copier: Copier, namespace: dict[str, Any]) -> ast.stmt:
        if hidden := sorted(n for n in outer_names(unit.node) - unit.shared.keys() if unit.value(n) is not MISSING):
            raise Unread(f"`{hidden[0]}` means one thing in {name} and another in the loop. Rename one of them")
        node = self.recording(unit.node, unit)
        defaults = [*(unit.function.__defaults__ or ()), *(unit.function.__kwdefaults__ or {}).values()]
        namespace |= {f"{name}_default_{k}": copier.copy(value) for k, value in enumerate(defaults)}
        loads = iter([code(f"{name}_default_{k}", node).value for k in range(len(defaults))])
        node.args.defaults = [next(loads) for _ in node.args.defaults]
        node.args.kw_defaults = [old and next(loads) for old in node.args.kw_defaults]
        if isinstance(node, ast.Lambda):
            return code(f"{name} = VALUE", node, VALUE=node)
        if shared := sorted((set(names.assigned(node.body)) - set(names.local_names(node))) & {*self.variables}):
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

    def __init__(self, turn: Turn) -> None:
        super().__init__()
        self._turn, self._run = turn, turn.run

    def code(self, function: FunctionType) -> CodeType | None:
        if (node := self._run.definition(function)) is None:
            return None
        unit = self._turn.roles.reach.units.get(id(function))
        node = (
            self._turn.recording(unit.node, unit) if unit else quieted(node, lambda name: MISSING, self._run.loud_names)
        )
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
        return made

    def base(self, kind: type) -> type:
        return recorder.DictBase if kind is dict else super().base(kind)

    def instance(self, value: Any) -> Any:
        made = super().instance(value)
        if isinstance(made, recorder.DictBase):
            made.held = self.fill({}, value)
        return made

    def other(self, value: Any) -> Any:
        if isinstance(value, Limit | Sample | Unknown | Batch) and self._turn._item is None:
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
