"""Lists of a few kinds of item, from which the game draws, or which it shuffles and deals.

Whatever has been seen of an evenly shuffled list, its next item is an even draw from those that are left.
"""

from __future__ import annotations

import ast
from dataclasses import replace
from typing import Any

from analytic._python_to_rules.algebra import Expr, constant, tidy
from analytic._python_to_rules.cells import CellsReader, is_tallied
from analytic._python_to_rules.census import FEW, is_positive
from analytic._python_to_rules.containers import Cells, Repeated, Urn
from analytic._python_to_rules.expressions import MAX_ITEMS, Failure, described
from analytic._python_to_rules.values import Sequential, Span, Unreadable, is_tuple
from chains._expressions import tree

MAX_WINDOW = 4


class UrnReader(CellsReader):
    """The reader of urns, and of the repeated lists that they are made of."""

    def urn_of(self, source: Any) -> Urn:
        """Return a new urn with the items of a list."""
        counts: dict[Any, Expr] = {}
        for item, count in self.tally(source):
            item = self.plain(item)
            counts[item] = tidy(counts.get(item, tree.ZERO) + count)
        if len(counts) > FEW:
            raise Unreadable(f"this list has more than {FEW} kinds of item")
        return self.made(Urn(counts))

    def held_as(self, value: Any, form: str) -> Any:
        return self.urn_of(value) if form == "urn" else super().held_as(value, form)

    def tally(self, value: Any) -> list[tuple[Any, Expr]]:
        if not isinstance(value, Urn):
            return super().tally(value)
        return [(item, count) for item, count in _whole(value).counts.items() if count != tree.ZERO]

    def guarded_items(self, value: Any) -> list[Any]:
        return self.untallied(self.tally(value)) if isinstance(value, Urn) else super().guarded_items(value)

    def items(self, value: Any) -> list[Any]:
        if isinstance(value, Urn) and value.is_shuffled:
            raise Sequential("a shuffled list is understood only if it is dealt item by item")
        return super().items(value)

    def length(self, value: Any) -> Expr:
        if isinstance(value, Urn):
            return tidy(tree.sum_of([value.dealt, *value.counts.values()]))
        return value.size if isinstance(value, Repeated) else super().length(value)

    def operate(self, operator: ast.operator, left: Any, right: Any) -> Any:
        if isinstance(operator, ast.Mult) and (isinstance(right, list | str | Cells | Urn) or is_tuple(right)):
            left, right = right, left
        if isinstance(operator, ast.Mult) and (isinstance(left, list | str | Urn) or is_tuple(left)):
            return self._repeated(left, right)
        if isinstance(operator, ast.Add) and _is_list(left) and _is_list(right) and {type(left), type(right)} != {list}:
            return self.urn_of([*self.guarded_items(left), *self.guarded_items(right)])
        return super().operate(operator, left, right)

    def _repeated(self, items: Any, factor: Any) -> Any:
        times = self.copies(factor)
        if not is_tallied(items) and (count := constant(times)) is not None and count * len(items) <= MAX_ITEMS:
            self.lists_read.add(id(items))
            return self.made(items * count) if isinstance(items, list) else items * count
        if not is_tallied(items) and len(items) == 1:
            if isinstance(items, str):
                return Repeated(items, times)
            return self.made(Cells("list" if isinstance(items, list) else "tuple", self.plain(items[0]), times))
        if not _is_list(items):
            raise Unreadable(f"copies of {described(items)} are understood only if it has one item")
        return self.made(Urn({item: tidy(count * times) for item, count in self.urn_of(items).counts.items()}))

    def shuffle(self, target: Any) -> None:
        if isinstance(target, list) or (isinstance(target, Cells) and target.form == "list"):
            self.hold_as(target, "urn")
        if not isinstance(target, Urn) and not (isinstance(target, Cells) and target.form == "bag"):
            raise Unreadable(f"shuffling {described(target)} is not understood")
        self.own(_whole(target) if isinstance(target, Urn) else target).is_shuffled = True

    def shuffled(self, source: Any) -> Any:
        """Return a new list of the same items, in an order of its own."""
        is_pool = isinstance(source, Span) and (constant(self.length(source)) is None or self.is_pool(source))
        is_bag = isinstance(source, Cells) and source.form == "bag"
        if not (is_pool or is_bag or _is_list(source) or is_tuple(source) or isinstance(source, str | Span)):
            raise Unreadable(f"a sample of {described(source)} is not understood")
        self.shuffle(copy := self.holding(source, "bag") if is_pool or is_bag else self.urn_of(source))
        return copy

    def sample(self, population: Any, k: Any) -> list:
        if (count := constant(self.number(k))) is None or count > 3:
            raise Sequential("a sample of this size is understood only in the function that is given to `exactly`")
        if count < 0:
            raise Failure
        rest = self.shuffled(population)
        return self.made([self.method(rest, "pop", [], {}) for _ in range(count)])

    def _taken(self, urn: Urn) -> Any:
        item = self.drawn_item(list(urn.counts.items()))
        self._add(urn, item, -1)
        return item

    def _add(self, urn: Urn, item: Any, count: Expr | int) -> None:
        self.own(urn).counts[item], urn.is_changed = tidy(urn.counts.get(item, tree.ZERO) + count), True

    def item(self, owner: Any, index: Any) -> Any:
        if not isinstance(owner, Urn):
            return super().item(owner, index)
        if not owner.is_shuffled:
            raise Unreadable("the order of this list is not followed. Shuffle it, or draw from it with `choice`")
        self.own(owner)
        place = self.number(index)
        if (ahead := constant(place - owner.dealt)) is None or ahead > MAX_WINDOW:
            if owner.source and len(cursors := place.names & self.variables.keys()) == 1:
                self.findings.note(("cursor", owner.source), self.variables[min(cursors)])
            raise Unreadable("a shuffled list is understood only if it is read from left to right")
        for _ in range(ahead + 1):
            owner.window, owner.dealt = (*owner.window, self._taken(owner)), tidy(owner.dealt + 1)
        if (missing := -ahead - len(owner.window)) > 0:
            if (kept := len(self.findings["window", owner.source]) + missing) <= MAX_WINDOW and owner.source:
                self.findings.note(("window", owner.source), *range(kept))
            raise Unreadable("a shuffled list is understood only if it is read from left to right")
        return owner.window[min(ahead, -1)]

    def sliced(self, owner: Any, start: Any, stop: Any) -> Any:
        if isinstance(owner, Urn) and owner.is_shuffled:
            raise Sequential("a slice of a shuffled list is understood only if it is dealt item by item")
        if isinstance(owner, Urn) and start is None and stop is None:
            return self.urn_of(owner)
        return super().sliced(owner, start, stop)

    def augmented(self, operator: ast.operator, old: Any, amount: Any) -> Any:
        if not isinstance(old, Urn):
            return super().augmented(operator, old, amount)
        return self.extended(operator, old, amount)

    def extended(self, operator: ast.operator, old: Any, amount: Any) -> Any:
        """Return a list after `+=`, which extends it in place. Any other operator is refused."""
        if not isinstance(operator, ast.Add):
            raise Unreadable("this change of a list is not understood")
        self.method(old, "extend", [amount], {})
        return old

    def method(self, owner: Any, name: str, args: list[Any], named: dict[str, Any]) -> Any:
        is_row = isinstance(owner, Cells) and owner.form == "list"
        if (isinstance(owner, list) and name in ("remove", "pop")) or (is_row and name in ("remove", "pop", "append")):
            self.hold_as(owner, "urn")
        if name == "count" and len(args) == 1 and (isinstance(owner, list | Urn) or is_tuple(owner)):
            return self.count_of(owner, lambda item: self.equal(item, args[0]))
        if not isinstance(owner, Urn) or named:
            return super().method(owner, name, args, named)
        _whole(owner)
        match name, args:
            case "pop", [] | [tree.Number(0 | -1)] if owner.is_shuffled:
                return self._taken(owner)
            case "copy", []:
                return self.made(replace(owner.copy(), is_shuffled=False))
            case "append" | "extend", [added]:
                for item, count in self.urn_of([added] if name == "append" else added).counts.items():
                    self._add(owner, item, count)
            case "remove", [wanted]:
                same = [item for item in owner.counts if self.holds(self.equal(item, wanted))]
                if len(same) > 1:
                    raise Unreadable("the list holds equal items of different types")
                if not same:
                    raise Failure
                self.path.require(is_positive(owner.counts[same[0]]))
                self._add(owner, same[0], -1)
            case _:
                raise Unreadable(f"`.{name}` depends on the order of a list that is held as counts. Shuffle it first")
        owner.is_shuffled = False
        return None


def _whole(urn: Urn) -> Urn:
    if urn.dealt != tree.ZERO:
        raise Unreadable("a shuffled list is used as a whole after some of it was read")
    return urn


def _is_list(value: Any) -> bool:
    return isinstance(value, list | Urn) or (isinstance(value, Cells) and value.form == "list")
