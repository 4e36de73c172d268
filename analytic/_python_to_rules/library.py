"""Python's functions of collections, and loops over them, where the order of the items cannot matter."""

from __future__ import annotations

import ast
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from itertools import accumulate, groupby, pairwise
from typing import Any

from analytic._python_to_rules.algebra import Expr, constant, negated, tidy
from analytic._python_to_rules.cells import is_keyed, is_tallied, is_unordered
from analytic._python_to_rules.census import is_positive
from analytic._python_to_rules.containers import (
    MAPPINGS,
    SEQUENCES,
    AtLeast,
    Cells,
    History,
    Member,
    Numbered,
    Repeated,
    Slots,
    Urn,
)
from analytic._python_to_rules.deals import is_dealt
from analytic._python_to_rules.expressions import Failure
from analytic._python_to_rules.findings import position
from analytic._python_to_rules.histories import HistoryReader
from analytic._python_to_rules.templates import Own
from analytic._python_to_rules.values import DictValue, Guarded, Scope, Sequential, SetValue, Span, Unreadable
from chains._expressions import tree
from chains._python.origins import generator_of

UNROLLED = 4
"""A loop of more turns than this is a loop of the game, and is not read through."""
Turn = tuple[Any, Member | None, Expr]
"""What a loop's variable is given, the value of the pool that it stands for, and how many turns are like this one."""


class CollectionReader(HistoryReader):
    """The reader of all that is understood of collections."""

    def invoke(self, function: Any, args: list[Any], named: dict[str, Any], name: str) -> Any:
        if generator_of(function) and self.may_draw:
            match function.__name__, [*args, *(named[key] for key in named if key == "k")]:
                case "shuffle", [target] if not named:
                    return self.shuffle(target)
                case "sample", [population, k] if len(args) + len(named) == 2:
                    return self.sample(population, k)
        if isinstance(function, Own):
            return getattr(self, function.value)(*args)
        if function is accumulate or function is groupby:
            raise Sequential(f"`{name}` is understood only of one list, in a loop of a simulation")
        if any(function is one for one in (enumerate, zip, pairwise)):
            for source in args:
                self.require_counted(source)
        reader = _FUNCTIONS.get(id(function)) if not named and len(args) <= 1 else None
        if reader and (result := reader(self, *(args or [()]))) is not NotImplemented:
            return result
        return super().invoke(function, args, named, name)

    def places(self, source: Any, is_copied: Any = None) -> Expr:
        """Return the length of a list for a loop that looks each item up when it comes to it."""
        if _is_mapping(source):
            raise Unreadable("a loop over a dict is understood only if its turns do not draw or depend on each other")
        if isinstance(source, History):  # It may grow during the loop.
            self.items(source)
        if is_copied is not None and isinstance(source, Slots | Cells) and not is_dealt(source):
            raise Unreadable("a loop goes through a slice of a list that may change meanwhile. Loop over its places")
        return self.length(source)

    def require_counted(self, source: Any) -> None:
        """Have a list whose order matters read again, item by item."""
        if is_dealt(source) or isinstance(source, History):
            self.items(source)

    def turns(self, source: Any) -> list[Turn] | None:
        """Return the kinds of turn of a loop over a collection that is held as counts, and None for any other."""
        self.require_counted(source)
        if self.is_pool(source):
            return [(member, member, count) for member, count in self.classes()]
        if isinstance(source, Numbered):
            return [((member, source.cells[member]), member, count) for member, count in self.classes()]
        if is_keyed(source):
            times = [(member, count, self.times(source, source[member])) for member, count in self.classes()]
            return [(member, member, tidy(count * self.number(k))) for member, count, k in times if k != tree.ZERO]
        if is_tallied(source) and (not isinstance(source, list) or is_unordered(source)):
            return [(item, None, count) for item, count in self.tally(source) if self.may_be_positive(count)]
        return None

    def for_each(self, node: ast.For, source: Any, scope: Scope) -> None:
        if (turns := self.turns(source)) is None:
            return super().for_each(node, source, scope)

        def turn() -> Expr:
            given, member, count = turns[self.path.choose([tree.TRUE] * len(turns))]
            self.lists_read.add(id(source))
            with self.meeting(member):
                self.independent_turn(node, given, scope)
            return count

        with self.independent_turns(node, scope):
            if turns:  # All the kinds are read together, since none may look into a list that another adds to.
                self.apart(turn)
        return None

    def comprehension(self, node: ast.ListComp | ast.GeneratorExp | ast.SetComp, scope: Scope) -> Any:
        """Read a comprehension. One whose turns draw, or depend on each other, is read again as a loop of the game."""
        try:
            result = self._comprehension(node, scope)
        except Unreadable as error:
            if self.may_draw or isinstance(error, Sequential):
                self.findings.note("loops", position(node))
            raise
        return self.holding(result, "set") if isinstance(node, ast.SetComp) else result

    def _comprehension(self, node: Any, scope: Scope) -> Any:
        (loop, *inner), local = node.generators, Scope(scope.name, scope.function, {}, scope)
        source = self.source(loop.iter, scope)
        if inner or (turns := self.turns(source)) is None:
            is_range = isinstance(source, Span) and source.last is not None
            is_long = is_range and self.is_certain(self.length(source) > UNROLLED)
            with self.without_effects() if is_long and position(node) not in self.findings["loops"] else nullcontext():
                return self._as_cells(self.listed_from(node, source, local))
        kept: list[tuple[Any, Member | None, Expr]] = []
        for given, member, count in turns:
            with self.meeting(member), self.without_effects():
                self.assign(loop.target, given, local)
                if all(self.holds(self.value(test, local)) for test in loop.ifs):
                    item = self.value(node.elt, local)
                    is_own = member is not None and item == member
                    kept.append((item if is_own or not self.may_be_plain(item) else self.plain(item), member, count))
        met = self.members()
        is_of_members = isinstance(source, Numbered) or self.is_pool(source) or is_keyed(source)
        if is_of_members and all(item == member for item, member, _ in kept):
            bag = self.holding(source, "bag") if not isinstance(source, Numbered) else Cells("bag", tree.ONE)
            chosen = [member for _, member, _ in kept]
            others = {member.kind for member in chosen if member and member not in met}
            by_kind = {kind: bag.of_kind(kind) if kind in others else tree.ZERO for kind in self.kinds()}
            changed = {member: bag[member] if member in chosen else tree.ZERO for member in met}
            return self.made(Cells("bag", tree.ZERO, None, by_kind, changed))
        is_aligned = isinstance(source, Numbered) or (isinstance(source, Span) and source.first == tree.ZERO)
        if is_aligned and not loop.ifs and kept and all(self.may_be_plain(item) for item, _, _ in kept):
            by_kind = {member.kind: item for item, member, _ in kept if member and member not in met}
            changed = {member: item for item, member, _ in kept if member and member in met}
            size, default = tidy(tree.sum_of(self.kinds().values())), kept[-1][0]
            is_uniform = all(item == default for item, _, _ in kept)
            return self.made(
                Cells("list", default, size) if is_uniform else Cells("list", default, size, by_kind, changed)
            )
        return self.made([Guarded(item, times=count) for item, _, count in kept])

    def may_be_plain(self, item: Any) -> bool:
        is_constant = isinstance(item, Expr) and (tree.is_condition(item) or not item.names)
        return is_constant or isinstance(item, str | AtLeast | None)

    def _as_cells(self, items: list) -> Any:
        """Return a list that is one constant for each value of a range as the repeated list that it is."""
        match items:
            case [Guarded(tree.Number() | tree.Truth() | str() | None as item, (), [(_, first, last)], None)]:
                if self.is_certain(last - first + 1 >= 0):
                    return self.made(Cells("list", item, tidy(last - first + 1)))
        return items


def _any(reader: CollectionReader, items: Any, wanted: bool = True) -> Expr:
    if isinstance(items, History):
        raise Unreadable("`any` and `all` are not understood of a growing list. Ask with `in`")
    return is_positive(reader.count_of(items, lambda item: tree.Truth(reader.holds(item) == wanted)))


def _extreme(name: str) -> Callable[..., Any]:
    def extreme(reader: CollectionReader, items: Any) -> Any:
        if isinstance(items, History):
            return reader.extreme(items, name)
        if not is_tallied(items):
            return NotImplemented

        def rank(entry: tuple[Any, Expr]) -> tuple[Any, bool]:
            if isinstance(item := entry[0], AtLeast):
                return item.least, True
            return constant(reader.number(reader.plain(item))), False

        ranked = sorted(reader.tally(items), key=rank, reverse=name == "max")
        for item, count in ranked:
            if reader.holds(is_positive(count)):
                if name == "max" and not isinstance(item, AtLeast):  # A count with a lower bound may yet be above it.
                    for other, times in ranked:
                        if isinstance(other, AtLeast) and reader.holds(is_positive(times)):
                            return AtLeast(int(rank((item, count))[0]), other.source)
                return item
        raise Failure

    return extreme


def _copy(form: str) -> Callable[..., Any]:
    def copy(reader: CollectionReader, items: Any) -> Any:
        if isinstance(items, Cells) and items.form in SEQUENCES:
            return reader.made(replace(items.copy(), form=form))  # type: ignore[arg-type]
        if form == "list" and isinstance(items, History) and not items.is_text:
            return reader.carried(items, reader.made(items.copy()))
        if form == "list" and isinstance(items, Urn | Repeated):
            return reader.urn_of(items)
        is_range = isinstance(items, Span) and items.last is not None
        if form == "list" and (is_keyed(items) or (is_range and (reader.is_pool(items) or reader.length(items).names))):
            bag = reader.holding(items, "bag")
            bag.is_sorted = is_range or (items.is_sorted and items.is_uniform)
            return bag
        return NotImplemented

    return copy


def _set(form: str) -> Callable[..., Any]:
    def made(reader: CollectionReader, items: Any) -> Any:
        is_listed = isinstance(items, list | tuple | str) and not is_tallied(items)
        reader.lists_read.add(id(items))
        if is_listed and items and not any(isinstance(item, Member) for item in items):
            return SetValue(items) if form == "frozenset" else reader.made(SetValue(items))
        return reader.holding(items, form)

    return made


def _enumerate(reader: CollectionReader, items: Any) -> Any:
    if isinstance(items, Cells) and items.size is not None:
        if not reader.is_pool(span := Span(tree.ZERO, tidy(items.size - 1))):
            reader.take_as_pool(span.first, tidy(items.size - 1))
            raise Unreadable("the places of this list are not the values that are drawn")
        return Numbered(items.copy())
    return NotImplemented


def _is_mapping(value: Any) -> bool:
    return isinstance(value, DictValue) or (isinstance(value, Cells) and value.form in MAPPINGS)


def _counter(reader: CollectionReader, items: Any) -> Any:
    return NotImplemented if _is_mapping(items) else reader.holding(items, "Counter")


def _sorted(reader: CollectionReader, items: Any) -> Any:
    return reader.holding(items, "bag") if isinstance(items, Cells) and items.size is None else NotImplemented


_FUNCTIONS: dict[int, Callable[..., Any]] = {
    id(function): reader
    for function, reader in [
        *[(any, _any), (all, lambda reader, items: negated(_any(reader, items, False)))],
        *[(min, _extreme("min")), (max, _extreme("max")), (list, _copy("list")), (tuple, _copy("tuple"))],
        *[(set, _set("set")), (frozenset, _set("frozenset")), (enumerate, _enumerate), (sorted, _sorted)],
        (sum, lambda reader, items: reader.ask(items, "sum") if isinstance(items, History) else NotImplemented),
        (Counter, _counter),
        (dict, lambda reader, items: reader.made(Cells("dict", None)) if items == () else NotImplemented),
        (defaultdict, lambda reader, kind: reader.made(Cells("defaultdict", None)) if kind is int else NotImplemented),
    ]
}
