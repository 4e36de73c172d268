"""What one turn of a loop collects, what it carries over, and what it sets anew."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from chains._python import names
from chains._python.trees import called_name, nodes_in
from chains._scripts.copies import is_own_object
from chains._scripts.limits import Lack, Unknown, Unread
from chains._scripts.reach import MISSING, Unit, changed_roots, heap, outer_names, set_attributes
from chains._scripts.roles import MUTABLE, Roles
from chains._scripts.sites import Kind, Site, place, root_of

_ALIASED = "every trial keeps the same `{}`, and changes it. Keep a copy"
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
        self.roles, self.run, self.loop, self.item = roles, run, loop, item
        self.units = [unit for unit in roles.units if id(unit.function) in roles.playing]
        self._code = [(None, roles.game), *((unit, names.body_of(unit.node)) for unit in self.units)]
        self.channels = [self._channel(root, *holder) for root in roles.collected for holder in roles.holders(root)]
        self.plain = {channel.slot.root for channel in self.channels if channel.is_plain}
        assigned, attributes = self._roots(names.assigned), self._roots(set_attributes)
        changed, rearranged = self._roots(changed_roots), self._roots(lambda nodes: changed_roots(nodes, "shuffle"))
        self._refuse_aliases(changed, assigned | attributes)
        live = names.read_first(roles.game, roles.through) - set(names.assigned([item] if item else []))
        for method in (unit for unit in self.units if not any(unit.function is v for v in roles.values.values())):
            read = names.read_first(names.body_of(method.node), roles.through)
            live |= read & method.shared.keys() & (assigned | changed)
        self.values = {name: self._ordered(name, value) for name, value in roles.values.items() if name in live}
        self.values = {name: value for name, value in self.values.items() if value is not MISSING}
        shuffled = changed - rearranged - assigned - attributes
        self.reshuffled = {name for name in shuffled & self.values.keys() if self._is_shuffled_first(name, roles.game)}
        self.decks = {root for root in shuffled - read_early if root.startswith(".") and roles.holders(root)}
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

    def _refuse_aliases(self, changed: set[str], assigned: set[str]) -> None:
        """Refuse to collect a list that later turns change, since all the results would then be that one list."""
        reused, changes_objects = changed - assigned, any(root.startswith(".") for root in changed | assigned)
        kept = [
            (unit, site.value)
            for unit, nodes in self._code
            for node in nodes_in(nodes)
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
                        raise Unread(_ALIASED.format(ast.unparse(value)))
                case ast.Name(name) if changes_objects and (root := self.roles.meant(name, unit)) not in assigned:
                    if is_own_object(held := self.roles.values.get(root or "")) and not isinstance(held, tuple):
                        raise Unread(_ALIASED.format(name))

    def _can_change(self, value: Any) -> bool:
        return not is_own_object(value) and any(isinstance(v, MUTABLE) for v in heap([value], self.run.see).values())

    def _roots(self, find: Any) -> set[str]:
        found = (self.roles.meant(root, unit) for unit, nodes in self._code for root in find(nodes))
        return {root for root in found if root and root not in self.roles.collected}

    def _channel(self, root: str, owner: Any, value: Any) -> Channel:
        sites = [site for site in self.roles.collected[root] if site.kind is not Kind.PREPARE]
        kind, is_keyed = sites[0].kind, bool(sites[0].keys)
        # A counter that is added only in some games is a cost only if the other games give no number at all.
        last = [site for node in self.roles.game if isinstance(node, ast.If) for site in self._sites_under(node)]
        is_picked = any(site.root == root and not isinstance(site.value, ast.Constant) for site in last)
        power = self.power(root)
        is_sum = kind is Kind.ADD and not is_keyed and power == 1
        is_plain = is_sum and not isinstance(value, np.ndarray) and not is_picked and self.item is None
        return Channel(Slot(root, owner), kind, is_keyed, is_plain, value, power)

    def power(self, root: str) -> int:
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
        uses = [p for unit, nodes in self._code for p in nodes_in(nodes) if self._is(p, name, unit)]
        calls = [p for _, nodes in self._code for p in nodes_in(nodes) if isinstance(p, ast.Call)]
        blind = [call.args[0] for call in calls if call.args and called_name(call) in _BLIND_TO_ORDER]
        is_blind = all(use in blind for use in uses) or self._is_shuffled_first(name, self.roles.game)
        return value._items if is_blind else value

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
        for node in (p for _, nodes in self._code for p in nodes_in(nodes)):
            match node:
                case ast.For(ast.Name(name), source) | ast.Assign([ast.Name(name)], source) if name in written:
                    root = root_of(found[0]) if (found := place(source)) else ""
                    if isinstance(self.values.get(root), MUTABLE) and name in changed_roots(self.roles.game):
                        written |= {root}
        for name, objects in heaps.items():
            owners = filter(is_own_object, objects.values())
            held = [item for owner in owners for item in getattr(owner, "__dict__", {}).items()]
            through_owners = heap([item for key, item in held if f".{key}" in self.roles.collected], self.run.see)
            if loose & objects.keys() - through_owners.keys():
                raise Unread(f"`{name}` holds the results under a second name, and the trials read it. Use one name")
            if any(f".{key}" in written for key, _ in held) or (held and any(root.startswith(".") for root in written)):
                written |= {name}
        reached = (item for name in written & heaps.keys() for item in heaps[name].items())
        touched = {key for key, value in reached if isinstance(value, MUTABLE) or is_own_object(value)}
        return [n for n in values if (n in written or touched & heaps[n].keys()) and not isinstance(values[n], Unknown)]

    def value(self, slot: Slot) -> Any:
        return self.values[slot.root] if slot.owner is None else self.run.see(vars(slot.owner)[slot.root[1:]])
