"""Lists, sets, bags and mappings over the pool, and what may be done with them without telling its values apart."""

from __future__ import annotations

import ast
from dataclasses import replace
from typing import Any

from analytic._python_to_rules.algebra import Expr, both, constant, negated, tidy
from analytic._python_to_rules.census import FEW, Census, is_positive
from analytic._python_to_rules.containers import (
    MAPPINGS,
    SEQUENCES,
    SETS,
    AtLeast,
    Cells,
    Member,
    Piece,
    Repeated,
    Slots,
    Successor,
    Table,
    Urn,
    Values,
)
from analytic._python_to_rules.expressions import Failure, described
from analytic._python_to_rules.values import DictValue, Guarded, SetValue, Span, Unreadable, is_tuple
from chains._expressions import tree

_SET_OPERATORS = {
    ast.BitOr: lambda a, b: a or b,
    ast.BitAnd: lambda a, b: a and b,
    ast.BitXor: lambda a, b: a != b,
    ast.Sub: lambda a, b: a and not b,
}
_SET_METHODS = {
    "union": ast.BitOr,
    "intersection": ast.BitAnd,
    "symmetric_difference": ast.BitXor,
    "difference": ast.Sub,
}


class CellsReader(Census):
    """The reader of collections that have an entry for each value of the pool."""

    def tally(self, value: Any) -> list[tuple[Any, Expr]]:
        """Return the items of a collection, in no order, each with how often it is there."""
        if isinstance(value, Cells) and value.form in SEQUENCES:
            counts = {entry: count for (entry,), count in self.entries(value)}
            counts[value.default] = tidy(counts.get(value.default, tree.ZERO) + self.unused(value))
            return [(item, count) for item, count in counts.items() if count != tree.ZERO]
        if isinstance(value, Values):
            return [(entry, count) for (entry,), count in self.entries(value.cells) if entry is not None]
        if isinstance(value, Urn | Repeated):
            counts = value.whole().counts if isinstance(value, Urn) else value.counts
            return [(item, count) for item, count in counts.items() if count != tree.ZERO]
        found = [item if isinstance(item, Guarded) else Guarded(item) for item in self.guarded_items(value)]
        for one in found:
            if one.ranges:
                self.take_as_pool(*one.ranges[0][1:])
                raise Unreadable("the items of this list cannot be counted by kind")
        kept = [one for one in found if self.holds(both(one.conditions))]
        return [(one.item, tree.ONE) if one.times is None else (self.plain(one.item), one.times) for one in kept]

    def count_of(self, value: Any, test: Any) -> Expr:
        return tidy(tree.sum_of(count for item, count in self.tally(value) if self.holds(test(item))))

    def times(self, cells: Cells, entry: Any) -> Any:
        """Return how often a value with this entry is met in a loop over a set, bag or mapping."""
        return tree.Number(int(entry is not None)) if cells.form in (*MAPPINGS, "permutation") else entry

    def holding(self, source: Any, form: Any) -> Cells:
        """Return a new set, bag or Counter of what a loop over the source would give."""
        if self.is_pool(source):
            bag = Cells("bag", tree.ONE)
        elif isinstance(source, Span) and source.last is not None:
            self.take_as_pool(source.first, source.last)
            raise Unreadable("this range is not that of the values that the other collections hold")
        elif is_keyed(source):
            bag = self.mapped(lambda entry: self.times(source, entry), "bag", source)
        else:
            bag = Cells("bag", tree.ZERO)
            if is_tallied(source):
                self.tally(source)  # It finds the pool, if this is a list of its values.
            for item in source if isinstance(source, SetValue) else self.items(source):
                key = self.member(item)
                bag.changed[key] = self.operate(ast.Add(), bag[key], tree.ONE)
        if form in SETS:
            return self.mapped(lambda times: tree.Number(int(self.holds(times))), form, bag)
        return self.mapped(lambda times: times if form == "bag" or self.holds(times) else None, form, bag)

    def length(self, value: Any) -> Expr:
        if isinstance(value, SetValue):
            value = self.holding(value, "set")
        if isinstance(value, Cells):
            if value.size is not None:
                return value.size
            entries = self.entries(value)
            return tidy(tree.sum_of(self.number(self.times(value, entry)) * count for (entry,), count in entries))
        if is_tallied(value):
            return self.count_of(value, lambda _: tree.TRUE)
        return super().length(value)

    def condition(self, value: Any) -> Expr:
        if isinstance(value, Cells) and value.size is None:
            there = [count for (entry,), count in self.entries(value) if self.holds(self.times(value, entry))]
            return is_positive(tree.sum_of(there))
        return is_positive(self.length(value)) if is_tallied(value) else super().condition(value)

    def contains(self, group: Any, item: Any) -> Expr:
        if is_keyed(group):
            return tree.FALSE if self.is_outside(item) else self.condition(self.times(group, group[self.member(item)]))
        if is_tallied(group):
            return is_positive(self.count_of(group, lambda entry: self.equal(entry, item)))
        return super().contains(group, item)

    def equal(self, left: Any, right: Any) -> Expr:
        if not isinstance(left, Cells):
            return self.equal(right, left) if isinstance(right, Cells) else super().equal(left, right)
        if isinstance(right, str | Expr | None):
            return tree.FALSE
        if left.form in SETS and isinstance(right, SetValue):
            right = self.holding(right, "set")
        if not isinstance(right, Cells) or not (
            left.form == right.form in SEQUENCES or {left.form, right.form} <= {*SETS}
        ):
            raise Unreadable(f"{described(left)} and {described(right)} cannot be compared by their counts")
        if left.size is not None and right.size is not None and constant(left.size - right.size) != 0:
            raise Unreadable("two lists are compared whose lengths are not plainly the same")
        pairs = self.entries(left, right)
        if left.size is not None:
            pairs.append(((left.default, right.default), self.unused(left)))
        return negated(is_positive(tree.sum_of(count for pair, count in pairs if not self.holds(self.equal(*pair)))))

    def key(self, cells: Cells, index: Any) -> Member:
        member, pool = self.member(index), self.findings.pool
        if cells.form in SEQUENCES and self.findings.is_settled:
            assert pool is not None and cells.size is not None
            if not self.is_certain((pool.first >= 0) & (pool.last < cells.size)):
                raise Unreadable("the values that are drawn are not plainly all places in this list")
        elif cells.form not in (*SEQUENCES, *MAPPINGS):
            raise Unreadable("the order of this collection is not followed. Draw from it with `choice` or `sample`")
        return member

    def item(self, owner: Any, index: Any) -> Any:
        if not isinstance(owner, Cells):
            return super().item(owner, index)
        if owner.is_sorted and owner.is_uniform and self.findings.pool:
            place = self.number(index)
            self.path.require((place >= 0) & (place < self.findings.pool.size))
            return tidy(self.findings.pool.first + place)
        if (entry := owner[self.key(owner, index)]) is not None or owner.form in SEQUENCES:
            return entry
        if owner.form == "dict":
            raise Failure
        if owner.form == "defaultdict":
            self.store(owner, index, tree.ZERO)
        return tree.ZERO

    def store(self, owner: Any, index: Any, value: Any) -> None:
        if isinstance(owner, Table):
            return self.enter(self.own(owner), index, value, self.plain)
        if isinstance(owner, Slots):
            self.own(owner)[self.place_of(owner, index)] = value
            return None
        if isinstance(owner, DictValue):
            self.hold_as(owner, "entries" if owner.keys else "dict")
        if isinstance(owner, list):
            is_alike = all(item == owner[0] and is_constant(item) for item in owner)
            self.hold_as(owner, "list" if is_alike else "entries")
        if not isinstance(owner, Cells) or owner.form == "tuple" or (value is None and owner.form in MAPPINGS):
            return super().store(owner, index, value)
        key = self.key(owner, index)
        self.own(owner).changed[key] = self.plain(value)
        return None

    def append(self, target: list, item: Any) -> None:
        if isinstance(target, Slots):
            raise Unreadable("a list grows whose entries also change, so it does not come down to a few numbers")
        super().append(target, item)

    def held_as(self, value: Any, form: str) -> Any:
        if form == "set":
            return self.holding(value, "set")
        if form == "entries" and isinstance(value, DictValue):
            return self.made(Table(tuple(map(self.plain, value.keys)), [*value.values]))
        if form == "entries" and len(self.items(value)) <= FEW:
            return self.made(Slots(value))
        if form == "dict" and not value.keys:
            return self.made(Cells("dict", None))
        if form == "list" and len(kinds := {self.plain(item) for item in self.items(value)}) == 1:
            if len(value) <= FEW:
                self.findings.short_lists.add(self.made_at(value))
            return self.made(Cells("list", kinds.pop(), tree.Number(len(value))))
        raise Unreadable("the entries of this collection are changed, and are not all alike at first")

    def sliced(self, owner: Any, start: Any, stop: Any) -> Any:
        if isinstance(owner, Cells) and owner.form in (*SEQUENCES, "bag") and start is None and stop is None:
            return self.made(replace(owner.whole().copy(), is_shuffled=False))
        if not isinstance(owner, Cells) or owner.size is None:
            return super().sliced(owner, start, stop)
        if start is None:
            return Piece(owner.copy(), self.key(owner, stop), is_before=True)
        if stop is None and isinstance(start, Successor):
            return Piece(owner.copy(), self.key(owner, start.member), is_before=False)
        pool = self.findings.pool
        if stop is None and isinstance(start, tree.Number) and start.value >= 0:
            is_clear = owner.is_uniform or (pool is not None and self.is_certain(start <= pool.first))
            if is_clear and self.is_certain(start <= owner.size):
                return self.guarded_items(replace(owner, size=tidy(owner.size - start)))
        raise Unreadable("this slice tells the places of a list apart")

    def operate(self, operator: ast.operator, left: Any, right: Any) -> Any:
        kind = type(operator)
        if kind is ast.Add and isinstance(left, Member) and right == tree.ONE:
            return Successor(left)
        if kind is ast.Add and isinstance(left, Piece):
            return self._joined(left, right)
        if kind is ast.Mult and isinstance(left, Cells) and left.form == "bag":
            copies = self.copies(right)
            return self.mapped(lambda times: self.plain(self.operate(operator, times, copies)), "bag", left)
        if kind is ast.Add and all(isinstance(side, Cells) and side.form == "bag" for side in (left, right)):
            return self.mapped(lambda *times: self.operate(operator, *times), "bag", left, right)
        if kind in _SET_OPERATORS and _is_set(left) and _is_set(right):
            form = left.form if isinstance(left, Cells) else "set" if self.made_at(left) else "frozenset"
            sides = [self.holding(side, form) for side in (left, right)]
            return self.mapped(
                lambda *there: tree.Number(int(_SET_OPERATORS[kind](*map(self.holds, there)))), form, *sides
            )
        return super().operate(operator, left, right)

    def copies(self, factor: Any) -> Expr:
        """Return the number of copies that a list is multiplied by."""
        if not isinstance(factor, Expr) or not self.setting.is_whole(times := self.number(factor)):
            raise Unreadable("the number of copies is not plainly a whole number")
        if times.names and not self.is_certain(times >= 0):
            raise Unreadable("the number of copies may be negative. Leave those sizes out with `where`")
        return times if times.names else tidy(tree.call("max", times, 0))

    def number(self, value: Any) -> Expr:
        return super().number(value.member if isinstance(value, Successor) else value)

    def _joined(self, left: Piece, right: Any) -> Any:
        """Return a list that is put together again, around one new entry."""
        is_alike = is_tuple(right) if left.cells.form == "tuple" else isinstance(right, list)
        if left.is_before and not left.middle and is_alike and len(self.items(right)) == 1:
            return replace(left, middle=(self.plain(right[0]),))
        is_rest = isinstance(right, Piece) and not right.is_before and left.member == right.member
        if left.middle and is_rest and vars(left.cells) == vars(right.cells):
            return self.made(replace(left.cells.copy(), changed=left.cells.changed | {left.member: left.middle[0]}))
        raise Unreadable("these slices do not put the list together again around one entry")

    def drawn(self, source: Any) -> Any:
        if isinstance(source, Cells) and source.form == "bag":
            return self.drawn_member(lambda member: self.number(source[member]))
        if isinstance(source, Repeated) or (is_tallied(source) and not isinstance(source, Values)):
            return self.plain(self.weighted(self.tally(source)))
        return super().drawn(source)

    def method(self, owner: Any, name: str, args: list[Any], named: dict[str, Any]) -> Any:
        if isinstance(owner, SetValue) and name in ("add", "remove", "discard", "update", "clear"):
            self.hold_as(owner, "set")
        if _is_set(owner) and name in _SET_METHODS and len(args) == 1 and not named:
            return self.operate(_SET_METHODS[name](), owner, self.holding(args[0], "set"))
        if not isinstance(owner, Cells) or named:
            return super().method(owner, name, args, named)
        match owner.form, name, args:
            case ("set", "add" | "discard", [item]):
                self._put(owner, item, tree.Number(int(name == "add")))
            case ("bag", "append", [item]):
                self._put(owner, item, self.operate(ast.Add(), owner[self.member(item)], tree.ONE))
            case ("set" | "bag", "remove", [item]):
                if not self.holds(self.contains(owner, item)):
                    raise Failure
                self._put(owner, item, self.operate(ast.Sub(), owner[self.member(item)], tree.ONE))
            case ("bag", "pop", [] | [tree.Number(0 | -1)]) if owner.is_shuffled:
                self.method(owner, "remove", [member := self.drawn(owner)], {})
                owner.is_shuffled = True
                return member
            case ("set", "update", [items]):
                self.replace_contents(owner, self.operate(ast.BitOr(), owner, self.holding(items, "set")))
            case ("set" | "bag", "clear", []):
                self.replace_contents(owner, Cells(owner.form, tree.ZERO))
            case (_, "copy", []) if owner.form not in ("tuple", "permutation"):
                return self.made(replace(owner.whole().copy(), is_shuffled=False))
            case ("bag", "count", [item]):
                return tree.ZERO if self.is_outside(item) else owner[self.member(item)]
            case ("list" | "tuple", "count", [item]):
                return self.count_of(owner, lambda entry: self.equal(entry, item))
            case ("dict" | "Counter" | "defaultdict", "get", [key, *default]) if len(default) <= 1:
                return next((entry for entry in (owner[self.member(key)], *default) if entry is not None), None)
            case ("dict" | "Counter" | "defaultdict", "values", []):
                return Values(owner)
            case _:
                raise Unreadable(f"`.{name}` is not understood of {described(owner)}, which is held as counts")
        return None

    def _put(self, cells: Cells, item: Any, times: Expr | AtLeast) -> None:
        key = self.member(item)
        self.own(cells).changed[key], cells.is_shuffled = times, False

    def replace_contents(self, cells: Cells, other: Cells) -> None:
        vars(self.own(cells)).update(vars(other.copy()))

    def augmented(self, operator: ast.operator, old: Any, amount: Any) -> Any:
        result = super().augmented(operator, old, amount)
        if isinstance(old, SetValue):
            self.hold_as(old, "set")
            raise Unreadable("a set is changed that was not made in the game")
        if not isinstance(old, Cells) or old.form in ("tuple", "frozenset"):
            return result
        if not isinstance(result, Cells):
            raise Unreadable("this change of a list is not understood")
        self.replace_contents(old, result)
        return old

    def guarded_items(self, value: Any) -> list[Any]:
        if is_tallied(value) and not isinstance(value, list):
            return self.made([Guarded(self.plain(item), times=count) for item, count in self.tally(value)])
        return super().guarded_items(value)


def is_constant(value: Any) -> bool:
    return isinstance(value, str | tree.Number | tree.Truth | None)


def _is_set(value: Any) -> bool:
    return isinstance(value, SetValue) or (isinstance(value, Cells) and value.form in SETS)


def is_keyed(value: Any) -> bool:
    """Tell whether a loop over this collection gives values of the pool."""
    return isinstance(value, Cells) and value.form not in SEQUENCES


def is_unordered(value: Any) -> bool:
    """Tell whether this is a list of which some item is there a number of times, at places that are not known."""
    return isinstance(value, list) and any(isinstance(item, Guarded) and item.times is not None for item in value)


def is_tallied(value: Any) -> bool:
    """Tell whether only the tally of a list's items is known, and not their order."""
    if isinstance(value, Cells):
        return value.form in SEQUENCES
    return isinstance(value, Values | Urn) or (isinstance(value, list) and any(isinstance(x, Guarded) for x in value))
