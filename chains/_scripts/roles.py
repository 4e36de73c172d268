"""Tell apart, in a loop's body, the game, the results that it collects, and the statements that only watch those."""

from __future__ import annotations

import ast
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from chains._python import names
from chains._python.trees import at, called_name, leaves, nodes_in, rewritten
from chains._scripts import restating
from chains._scripts.copies import is_own_object
from chains._scripts.limits import Unknown, is_number
from chains._scripts.reach import Reach, Scope, Unit, changed_roots, heap, is_aside, is_talk, quieted, set_attributes
from chains._scripts.samples import Sample
from chains._scripts.sites import Kind, Site, place, root_of, site_of, sites_in

MUTABLE = list | dict | set | deque | np.ndarray


class NotTrials(Exception):
    """The loop is to be run turn by turn."""


class Roles:
    """The reading of one loop. A root is a variable or an attribute's name.

    `collected` has the sites of each root that the `game` only adds to. The `watchers` read those or the loop's index,
    and set the roots in `watched`, which the game never reads.
    """

    def __init__(self, body: Sequence[ast.stmt], index: Sequence[str], scope: Scope, run: Any) -> None:
        self.scope, self._run, self._written = scope, run, body
        self.reach = Reach(body, scope, run)
        self.units = list(self.reach.units.values())
        self._body = [rewritten(node, lambda part: self._without_unused(part, index)) for node in body]
        self.index = set(index) & names.read_first(self._body, self.through)
        self.number = index[0] if len(index) == 1 and self.index else None
        shared = names.mentioned(body).union(*(unit.shared for unit in self.units))
        self.values = {name: run.see(scope.value(name)) for name in sorted(shared - set(index))}
        self.owners = [value for value in heap(self.values.values(), run.see).values() if is_own_object(value)]
        self._follow_arguments()
        self.collected = self._candidates()
        while unfit := self._split():
            if not unfit & self.collected.keys():
                raise NotTrials("its turns depend on the loop's variable or on the time")
            self.collected = {root: sites for root, sites in self.collected.items() if root not in unfit}

    def through(self, name: str) -> names.Definition | None:
        unit = self.reach.units.get(id(self.scope.value(name)))
        return unit.node if unit else None

    def _without_unused(self, node: ast.AST, index: Sequence[str]) -> ast.AST | None:
        """Take out what only seems to steer the game: the index as a seed or for printing, and a tally's own keys."""
        match node:
            case ast.Expr(ast.Call(_, [seed]) as call) if called_name(call) == "seed":
                terms = [seed.left, seed.right] if isinstance(getattr(seed, "op", None), ast.Add) else [seed]  # type: ignore[attr-defined]
                return ast.Pass() if {*map(ast.unparse, terms)} & {*index} else None
            case ast.For(_, ast.Name(name) | ast.Call(ast.Attribute(ast.Name(name), "keys"), [], [])) if (
                keys := self._fixed_keys(name)
            ):
                node.iter = at(node, ast.Tuple(list(map(ast.Constant, keys)), ast.Load()))
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "update"), [items], [])) if type(
                self.scope.value(name)
            ) is Counter and name not in names.assigned(self._written):
                return restating.counter_update(name, items)
            case ast.Assign(_, ast.Call() as call) if len(found := list(self.reach.callees(call))) == 1:
                ((unit, given),) = found
                numbers = {name for name in names.assigned([node]) if is_number(self.scope.value(name))}
                live = names.read_first(self._written, self.through) if numbers else numbers
                return restating.passed_counters(node, unit, given, numbers & live)
        if isinstance(node, ast.Call) and len(found := list(self.reach.callees(node))) == 1:
            ((unit, given),) = found
            unused = [value for name, value in given.items() if name not in names.mentioned(names.body_of(unit.node))]
            unused = [value for value in unused if set() < names.mentioned([value]) <= set(index)]
            node.args = [at(value, ast.Constant(0)) if value in unused else value for value in node.args]
            for keyword in node.keywords:
                keyword.value = at(node, ast.Constant(0)) if keyword.value in unused else keyword.value
        return None

    def _fixed_keys(self, name: str) -> list[Any]:
        """Return the keys of a dict whose items the loop only adds to, so that a turn may go through them."""
        tally, parts = self.scope.value(name), list(nodes_in(self._written))
        places = [place(part.target) for part in parts if isinstance(part, ast.AugAssign)]
        places += [place(part.value) for part in parts if isinstance(part, ast.Attribute) and part.attr == "append"]
        uses = sum(isinstance(part, ast.Name) and part.id == name for part in parts)
        is_added_to = uses == 1 + sum(bool(found and found[1] and root_of(found[0]) == name) for found in places)
        is_own = type(tally) is dict and not any(name in unit.shared for unit in self.units)
        return list(tally) if is_own and is_added_to and all(type(key) in (int, str, bool) for key in tally) else []

    def code(self) -> Iterator[tuple[Unit | None, Sequence[ast.AST]]]:
        yield None, self._body
        yield from ((unit, names.body_of(unit.node)) for unit in self.units)

    @staticmethod
    def meant(root: str, unit: Unit | None) -> str | None:
        """Return the loop's root that a root of this function stands for, if any."""
        return root if unit is None or root.startswith(".") else unit.shared.get(root)

    def _follow_arguments(self) -> None:
        """Let a parameter stand for a collection that was there before the loop, if that is all it is ever given."""
        self.passed: set[int] = set()
        for _ in range(3):
            given: dict[tuple[Unit, str], list[tuple[str | None, ast.expr]]] = defaultdict(list)
            for caller, nodes in self.code():
                for call in (part for part in nodes_in(nodes) if isinstance(part, ast.Call)):
                    for unit, arguments in self.reach.callees(call):
                        for name, value in arguments.items():
                            given[unit, name].append(
                                (self.meant(value.id, caller) if isinstance(value, ast.Name) else None, value)
                            )
            for (unit, name), ((root, value), *others) in given.items():
                is_one = root and all(other == root for other, _ in others) and root not in names.assigned(self._body)
                is_kept = name not in names.assigned(names.body_of(unit.node))
                if is_one and is_kept and isinstance(self.values.get(root or ""), MUTABLE):
                    unit.shared[name] = root or ""
                    self.passed |= {id(value), *(id(other) for _, other in others)}

    def holders(self, root: str) -> list[tuple[Any, Any]]:
        """Return each object that has this attribute, with its value, or for a variable None and its value."""
        if not root.startswith("."):
            return [(None, self.values.get(root))]
        return [
            (one, self._run.see(vars(one)[root[1:]])) for one in self.owners if root[1:] in getattr(one, "__dict__", ())
        ]

    def _candidates(self) -> dict[str, list[Site]]:
        found = defaultdict(list)
        for unit, nodes in self.code():
            for site in (site for top in nodes for site in sites_in(top, None if unit else self.number)):
                if (root := self.meant(site.root, unit)) and (root.startswith("printed_") or not self._run.is_one_game):
                    found[root].append(site)
        return {root: sites for root, sites in found.items() if self._can_collect(root, sites)}

    def _can_collect(self, root: str, sites: list[Site]) -> bool:
        kinds = {(site.kind, len(site.keys)) for site in sites if site.kind is not Kind.PREPARE}
        if len(kinds) != 1 or not self.holders(root):
            return False
        ((kind, depth),) = kinds
        if depth or kind in (Kind.APPEND, Kind.STORE):
            return all(isinstance(value, list | dict | np.ndarray | Sample) for _, value in self.holders(root))
        return all(is_number(value) or isinstance(value, Unknown | np.ndarray) for _, value in self.holders(root))

    def site(self, node: ast.AST, unit: Unit | None) -> Site | None:
        site = site_of(node, None if unit else self.number)
        return site if site and self.meant(site.root, unit) in self.collected else None

    def reads(self, nodes: Iterable[ast.AST], unit: Unit | None) -> set[str]:
        """Return the roots that the code mentions, other than to collect in them."""
        found: set[str | None] = set()
        for node in nodes:
            if site := self.site(node, unit):
                found |= self.reads(site.reads(), unit)
                continue
            if isinstance(node, ast.Name | ast.Attribute) and id(node) not in self.passed:
                found.add(self.meant(root_of(node), unit))
            found |= self.reads(ast.iter_child_nodes(node), unit)
        return {root for root in found if root}

    def _split(self) -> set[str]:
        """Find the game and its watchers, and return the roots that turn out to steer the game after all."""
        origins = {root: {root} for root in (*self.collected, *self.index)}
        origins |= {
            name: {name} for name, value in self.values.items() if is_aside(value) and name not in self.collected
        }
        for root, sites in self.collected.items():
            origins |= {name: {root} for site in sites for name in site.companions}
        self._origins, size = origins, -1
        while size < (size := sum(map(len, origins.values()))):
            self.watchers: list[ast.stmt] = []
            self.watched = {name for sites in self.collected.values() for site in sites for name in site.companions}
            self._unfit: set[str] = set()
            self.game = self._played(self._body, True)
        self.playing = Reach(self.game, self.scope, self._run).units.keys()
        for unit in self.units:
            if id(unit.function) in self.playing:
                self._unfit |= self._sources(self.reads(names.body_of(unit.node), unit), unit)
        if not self._unfit:
            self.collected = {root: sites for root, sites in self.collected.items() if root not in self.watched}
        return self._unfit

    def _sources(self, roots: set[str], unit: Unit | None = None) -> set[str]:
        found = {origin for root in roots for origin in self._origins.get(root, ())}
        return {root for root in found if not (unit and is_aside(self.values.get(root)))}

    def _played(self, body: Sequence[ast.stmt], is_top: bool) -> list[ast.stmt]:
        game = []
        for position, node in enumerate(body):
            reach = Reach([node], self.scope, self._run)
            units = [unit for unit in self.units if id(unit.function) in reach.units]
            roots = self.reads([node], None).union(*(self.reads(names.body_of(unit.node), unit) for unit in units))
            sources, is_quiet = self._sources(roots), is_talk(node, self.scope.value, self._run.loud_names)
            head = [getattr(node, field) for field in ("test", "iter", "target") if hasattr(node, field)]
            is_block = isinstance(node, ast.If | ast.For | ast.While) and not self.site(node, None)
            if not sources:
                game.append(quieted(node, self.scope.value, self._run.loud_names))
            elif is_block and not self._sources(self.reads(head, None)):
                game.append(block := rewritten(node, lambda part: None))
                block.body, block.orelse = self._played(node.body, False), self._played(node.orelse, False)  # type: ignore[attr-defined]
            elif is_quiet or not (
                reach.draws or leaves(node, ways=ast.Break | ast.Continue) or any(map(has_effects, units))
            ):
                written = {*names.assigned([node]), *changed_roots([node]), *set_attributes([node])}
                self._unfit |= written & sources & self.collected.keys()
                self._unfit |= {root for root in written & self.collected.keys() if self._is_also_collected(root, node)}
                for root in written:
                    self._origins.setdefault(root, set()).update(sources - {root})
                self.watched |= written
                later = {site.root for other in body[position + 1 :] for site in sites_in(other)}
                is_last = not any(Reach([other], self.scope, self._run).draws for other in body[position + 1 :])
                self.watchers += [node] if is_top and is_last and not later & sources else []
                game.append(at(node, ast.Pass()))
            else:
                self._unfit |= sources
        return game

    def _is_also_collected(self, root: str, watcher: ast.stmt) -> bool:
        return len(self.collected[root]) > sum(site.root == root for site in sites_in(watcher, self.number))


def has_effects(unit: Unit) -> bool:
    body = names.body_of(unit.node)
    own = set(names.local_names(unit.node)) - set(names.parameters(unit.node))
    return bool(set_attributes(body) or (changed_roots(body) | set(names.assigned(body))) - own)
