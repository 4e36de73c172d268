"""Lists of a few kinds of item, from which the game draws."""

from __future__ import annotations

import ast
from typing import Any

from analytic._python_to_rules.algebra import Expr, compared, constant, tidy
from analytic._python_to_rules.cells import CellsReader, is_tallied
from analytic._python_to_rules.census import FEW, is_positive
from analytic._python_to_rules.containers import Cells, History, Place, Repeated, Tail, Urn
from analytic._python_to_rules.expressions import MAX_ITEMS, Failure
from analytic._python_to_rules.values import Guarded, Span, Unreadable, is_tuple
from chains._expressions import tree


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

    def length(self, value: Any) -> Expr:
        return tidy(tree.sum_of(value.counts.values())) if isinstance(value, Urn | Repeated) else super().length(value)

    def operate(self, operator: ast.operator, left: Any, right: Any) -> Any:
        if isinstance(operator, ast.Mult) and (isinstance(right, list | str | Cells | Urn) or is_tuple(right)):
            left, right = right, left
        if isinstance(operator, ast.Mult) and (isinstance(left, list | str | Urn) or is_tuple(left)):
            return self._repeated(left, right)
        if isinstance(operator, ast.Add) and is_list(left) and is_list(right) and {type(left), type(right)} != {list}:
            return self.urn_of([*self.guarded_items(left), *self.guarded_items(right)])
        if isinstance(operator, ast.Add) and {type(left), type(right)} in ({Repeated}, {Repeated, str}):
            letters = [Guarded(letter, times=count) for side in (left, right) for letter, count in self.tally(side)]
            return Repeated(self.urn_of(letters).counts)
        return super().operate(operator, left, right)

    def _repeated(self, items: Any, factor: Any) -> Any:
        times = self.copies(factor)
        if not is_tallied(items) and (count := constant(times)) is not None and count * len(items) <= MAX_ITEMS:
            self.lists_read.add(id(items))
            return self.made(items * count) if isinstance(items, list) else items * count
        if not is_tallied(items) and not isinstance(items, str) and len(items) == 1:
            return self.made(Cells("list" if isinstance(items, list) else "tuple", self.plain(items[0]), times))
        if is_tuple(items):
            raise Unreadable("copies of a tuple are understood only if it has one item")
        counts = {item: tidy(count * times) for item, count in self.urn_of(items).counts.items()}
        return Repeated(counts) if isinstance(items, str) else self.made(Urn(counts))

    def taken(self, urn: Urn) -> Any:
        item = self.weighted(urn.counts.items())
        self._add(urn, item, -1)
        return item

    def _add(self, urn: Urn, item: Any, count: Expr | int) -> None:
        self.own(urn).counts[item], urn.is_changed = tidy(urn.counts.get(item, tree.ZERO) + count), True

    def drawn(self, source: Any) -> Any:
        if isinstance(source, Span) and source.first == tree.ZERO and self.place in self.findings["places"]:
            self.path.has_drawn = True
            return Place(self.length(source))
        return super().drawn(source)

    def is_place(self, index: Any) -> bool:
        """Tell whether an index is a random place. If it is a number that was drawn, the reading begins again."""
        if isinstance(index, tree.Name) and index.name in self.path.indices and index.name in self.drawn_at:
            self.findings.note("places", self.drawn_at[index.name])
        return isinstance(index, Place)

    def _opened(self, urn: Urn, place: Place) -> Place:
        """Return what is at a random place. Whatever the order of the list, that is an even draw from it."""
        self.own(urn.whole()).is_shuffled = False
        if place.same is None and self.path.is_possible(is_whole := compared("==", place.size, self.length(urn))):
            self.path.require(is_whole)
            seen = [old.item for old in urn.opened]
            others = [(Place(place.size, item=item), tidy(n - seen.count(item))) for item, n in urn.counts.items()]
            place.same = self.weighted([*((old, tree.ONE) for old in urn.opened), *others])
            urn.opened += [] if place.same in urn.opened else [place.same]
        if place.same not in urn.opened:
            raise Unreadable("this place was not drawn evenly from the list as it now is")
        return place.same

    def item(self, owner: Any, index: Any) -> Any:
        if not isinstance(owner, Urn):
            return super().item(owner, index)
        if not self.is_place(index):
            raise Unreadable("the order of this list is not followed. Shuffle it, or draw from it with `choice`")
        return self._opened(owner, index).item

    def store(self, owner: Any, index: Any, value: Any) -> None:
        if not isinstance(owner, Urn) or not self.is_place(index):
            return super().store(owner, index, value)
        place, item = self._opened(owner, index), self.plain(value)
        self._add(owner, place.item, -1)
        self._add(owner, item, 1)
        place.item = item
        return None

    def sliced(self, owner: Any, start: Any, stop: Any) -> Any:
        if isinstance(owner, Urn) and start is None and stop is None:
            return self.urn_of(owner)
        return super().sliced(owner, start, stop)

    def augmented(self, operator: ast.operator, old: Any, amount: Any) -> Any:
        whole = old.history if isinstance(old, Tail) else old
        if not isinstance(old, Urn) and not (isinstance(whole, History) and not whole.is_text):
            return super().augmented(operator, old, amount)
        if not isinstance(operator, ast.Add):
            raise Unreadable("this change of a list is not understood")
        self.method(old, "extend", [amount], {})
        return old

    def method(self, owner: Any, name: str, args: list[Any], named: dict[str, Any]) -> Any:
        is_row = isinstance(owner, Cells) and owner.form == "list"
        if (isinstance(owner, list) and name in ("remove", "pop")) or (is_row and name in ("remove", "pop", "append")):
            self.hold_as(owner, "urn")
        if isinstance(owner, Cells) and (owner.form, name, len(args)) == ("bag", "pop", 1) and self.is_place(args[0]):
            if args[0].same or constant(args[0].size - self.length(owner)) != 0:
                raise Unreadable("this place was not drawn evenly from the list as it now is")
            args[0].same = args[0]
            self.method(owner, "remove", [member := self.drawn(owner)], {})
            return member
        if name == "count" and len(args) == 1 and (isinstance(owner, list | Urn) or is_tuple(owner)):
            return self.count_of(owner, lambda item: self.equal(item, args[0]))
        if not isinstance(owner, Urn) or named:
            return super().method(owner, name, args, named)
        owner.whole()
        match name, args:
            case "pop", [] | [tree.Number(0 | -1)] if owner.is_shuffled:
                return self.taken(owner)
            case "pop", [place] if self.is_place(place):
                self._add(owner, item := self._opened(owner, place).item, -1)
                owner.opened = []
                return item
            case "copy", []:
                return self.urn_of(owner)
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
        owner.is_shuffled, owner.opened = False, []
        return None


def is_list(value: Any) -> bool:
    return isinstance(value, list | Urn) or (isinstance(value, Cells) and value.form == "list")
