"""Lists in random order, which are dealt as they are read from left to right.

Whatever has been seen of an evenly shuffled list, its next item is an even draw from those that are left. The next of
a list of independent draws is one more draw. And the next of a shuffled range is equally likely to have any rank among
those before it.
"""

from __future__ import annotations

import ast
from dataclasses import replace
from functools import cmp_to_key
from types import FunctionType, ModuleType
from typing import Any, NoReturn

from analytic._python_to_rules.algebra import Expr, compared, constant, linear, negated, tidy
from analytic._python_to_rules.containers import Cells, Draws, History, Member, Place, Ranked, Repeated, Row, Urn
from analytic._python_to_rules.expressions import Failure, described
from analytic._python_to_rules.findings import position
from analytic._python_to_rules.number_types import Typed
from analytic._python_to_rules.urns import UrnReader, is_list
from analytic._python_to_rules.values import Closure, Scope, Sequential, Span, Unreadable, is_tuple, rebuilt
from chains._expressions import tree
from chains._python import names as python_names
from chains._python.origins import GENERATORS

MAX_WINDOW = 4
FROM_THE_LEFT = "a list in random order is understood only if it is read once, from left to right"


class _Top(Sequential):
    """The first items of a list are asked for, and their number varies."""


def is_dealt(value: Any) -> bool:
    return isinstance(value, Row) and value.is_shuffled


class DealReader(UrnReader):
    """The reader of shuffles, samples and lists of independent draws."""

    has_sampled = False

    def shuffle(self, target: Any) -> None:
        if not isinstance(target, Urn) and not (isinstance(target, Cells) and target.form == "bag"):
            if is_list(target) or isinstance(target, History):
                self.hold_as(target, "urn")
            raise Unreadable(f"shuffling {described(target)} is not understood")
        self.own(target.whole()).is_shuffled = True
        if isinstance(target, Urn):
            target.opened = []
            return
        target.is_sorted = False
        if self.findings["permutations"] and self._is_range(target):
            target.form, target.default, target.is_shuffled = "permutation", (), False
        elif self.findings["ordered"] and self._is_range(target):
            if self.path.ranks is not None or not self.is_certain(self.length(target) > 0):
                raise Unreadable("values are compared by size, which is understood for one shuffled range with items")
            self.path.ranks = {(first := Ranked(object())): tree.ZERO}
            target.is_ranked, target.dealt, target.window = True, tree.ONE, (first,)

    def _is_range(self, bag: Cells) -> bool:
        return bag.is_uniform and bag.default == tree.ONE and not self.findings.has_labels

    def _image(self, permutation: Cells, index: Any) -> Member:
        """Return where a random permutation takes a value. The first time, that is any value not yet found."""
        key, pool = self.member(index), self.findings.pool
        if pool is None or pool.first != tree.ZERO:
            raise Unreadable("a permutation is understood only if its values are its places, from 0 on")
        if "asked" in permutation[key]:  # The answer was not kept, so a proof must show that this cannot happen.
            raise Failure
        self.own(permutation).changed[key] = ("asked", *permutation[key])
        image = self.drawn_member(lambda member: tree.Number(int("found" not in permutation[member])))
        permutation.changed[image] = (*permutation[image], "found")
        return image

    def shuffled(self, source: Any) -> Any:
        """Return a new list of the same items, in an order of its own."""
        if isinstance(source, History):
            self.hold_as(source, "urn")
        is_pool = isinstance(source, Span) and (constant(self.length(source)) is None or self.is_pool(source))
        is_bag = isinstance(source, Cells) and source.form == "bag"
        if not (is_pool or is_bag or is_list(source) or is_tuple(source) or isinstance(source, str | Repeated | Span)):
            raise Unreadable(f"a sample of {described(source)} is not understood")
        self.shuffle(copy := self.holding(source, "bag") if is_pool or is_bag else self.urn_of(source))
        return copy

    def sample(self, population: Any, k: Any) -> Any:
        count = constant(self.number(k))
        if count is None or count > 3:
            if constant(self.number(k) - self.length(population)) == 0:
                return self.shuffled(population)
            raise Sequential("a sample of this size is understood only in the function that is given to `exactly`")
        if count < 0:
            raise Failure
        if isinstance(population, Span) and population.last is not None:
            is_fixed = self.is_fixed(population.first + population.last)
            if self.findings["ordered"] or self.findings["numbered"] or not is_fixed:
                return self.made(self._numbers(population.first, population.last, count))
            self.has_sampled = True
        rest = self.shuffled(population)
        return self.made([self.method(rest, "pop", [], {}) for _ in range(count)])

    def _numbers(self, first: Expr, last: Expr, count: int) -> list[Expr]:
        """Draw different numbers. Each is drawn from a shorter range, and steps over those that are taken."""
        drawn: list[Expr] = []
        rising: list[Expr] = []
        for taken in range(count):
            number: Expr = self.path.index(self.wanted_name, first, tidy(last - taken))
            below = 0
            while below < taken and self.holds(self.related(">=", number, rising[below])):
                number, below = tidy(number + 1), below + 1
            drawn.append(number)
            rising.insert(below, number)
        return drawn

    def successes(self, trial: Closure, turns: Span) -> Expr:
        """Return the sum of alike trials as one draw. If they are not plainly such, it is read again as a loop."""
        moves = [(result, path.move({})) for path, result in self.each_path(lambda: self._outcome(trial), nested=True)]
        chances = [[move for result, move in moves if result == tree.Number(k)] for k in (1, 0)]
        # A negative chance, which a proof must see, could be hidden in a sum.
        is_clear = all(len(some) == 1 or (some and all(move.is_sure for move in some)) for some in chances)
        if (
            not is_clear
            or sum(map(len, chances)) < len(moves)
            or any(m.ranges or m.when != tree.TRUE for _, m in moves)
        ):
            self.findings.note("no trials", position(trial.node)[1:])
            raise Unreadable("the terms of this sum are not alike trials")
        success, failure = (tidy(tree.sum_of(move.probability for move in some)) for some in chances)
        return self.path.binomial("successes", self.length(turns), success, failure)

    def _outcome(self, trial: Closure) -> Any:
        try:
            result = self.apply(trial, [], {})
            return self.number(self.plain(result)) if isinstance(result, Expr) and not self._added else None
        except Unreadable:
            return None

    def undrawn(self, element: Closure, turns: Any) -> Draws:
        """Return a list of independent draws, none of which is made until it is read."""
        assert isinstance(element.node, ast.Lambda) and isinstance(turns, Span)
        scope, known = element.scope, {}
        for name in sorted(python_names.mentioned([element.node]) - set(python_names.assigned([element.node.body]))):
            if scope.holder(name):
                known[name] = self._frozen(name, self.value(ast.Name(name), scope))
        home = scope.name, scope.function
        return self._checked(Draws(element.node.body, home, known, self.length(turns), is_shuffled=True))

    def _checked(self, draws: Draws) -> Draws:
        """Return a new list of draws. Every way of making one is tried, since an item may never be read."""
        for path, item in self.each_path(lambda: self._drawn_item(draws), nested=True):
            self.check_unchanged()
            if isinstance(item, Failure) or path.conditions:
                raise Unreadable("a draw of this list may raise an error, or is made in several ways")
        return self.made(draws)

    def _frozen(self, name: str, value: Any) -> Any:
        """Return a value that will be the same whenever a draw is made."""
        if type(value) is list or is_tuple(value):
            parts = [self._frozen(name, part) for part in self.items(value)]
            return parts if isinstance(value, list) else rebuilt(value, parts)
        ends = [value.first, value.last] if isinstance(value, Span) else [getattr(value, "value", value)]
        is_number = isinstance(value, Expr | Typed | Span) and all(
            not isinstance(end, Expr) or end.names <= {*self.setting.integers, *self.setting.reals} for end in ends
        )
        if is_number or isinstance(value, (str, ModuleType, FunctionType, *GENERATORS)):
            return value
        raise Unreadable(f"the draws of this list depend on `{name}`, which may change before they are read")

    def _drawn_item(self, draws: Draws) -> Any:
        place, item = self.place, self.value(draws.element, Scope(*draws.home, dict(draws.known)))
        self.place = place
        if draws.is_text and not (isinstance(item, str) and len(item) == 1):
            raise Unreadable("this text is not made of single characters")
        if not isinstance(item, Expr | Typed | Member):
            return self.plain(item)
        return self.plain(item) if isinstance(item, Expr) and tree.is_condition(item) else item

    def _next(self, row: Row) -> Any:
        if isinstance(row, Urn):
            return self.taken(row)
        if isinstance(row, Cells) and not row.is_ranked:
            member = self.method(rest := self.made(row.rest()), "pop", [], {})
            row.changed = rest.changed
            return member
        self.path.require(row.dealt < self.length(row))
        if isinstance(row, Draws):
            return self._drawn_item(row)
        assert self.path.ranks is not None
        above, ranks, is_above = self.path.index("rank", tree.ZERO, row.dealt), {}, False
        # From the top down, each comparison cuts what is left of the range of the new rank.
        for old in sorted(
            self.path.ranks, key=cmp_to_key(lambda a, b: -1 if self.holds(self.related(">", a, b)) else 1)
        ):
            is_above = is_above or self.holds(self.related("<=", above, self.path.ranks[old]))
            ranks[old] = tidy(self.path.ranks[old] + int(is_above))
        self.path.ranks = ranks | {(new := Ranked(object())): above}
        return new

    def item(self, owner: Any, index: Any) -> Any:
        if isinstance(owner, Cells) and owner.form == "permutation":
            return self._image(owner, index)
        if not is_dealt(owner) or self.is_place(index):
            return super().item(owner, index)
        self.own(owner)
        if isinstance(index, Member):
            self.refuse_order(owner)
        place = self.number(index)
        ahead, is_from_the_end = constant(place - owner.dealt), (constant(place) or 0) < 0
        if ahead is None or ahead > MAX_WINDOW or is_from_the_end:
            if owner.source:
                self.follow(owner.source[0], place)
            if owner.dealt == tree.ZERO and not isinstance(owner, Draws):  # One look at any place is an even draw.
                self.path.require((-self.length(owner) <= place) & (place < self.length(owner)))
                owner.is_shuffled = False
                return self.drawn(owner)
            self.refuse_order(owner)
        for _ in range(ahead + 1):
            owner.window, owner.dealt = (*owner.window, self._next(owner)), tidy(owner.dealt + 1)
        if (missing := -ahead - len(owner.window)) > 0:
            if (kept := len(self.findings["window", owner.source]) + missing) <= MAX_WINDOW and owner.source:
                self.findings.note(("window", owner.source), *range(kept))
            raise Unreadable(FROM_THE_LEFT)
        return owner.window[min(ahead, -1)]

    def refuse_order(self, row: Row) -> NoReturn:
        """Refuse a list that is not read from the left, unless it may be a permutation that is looked up by value."""
        if isinstance(row, Cells):
            self.findings.note("permutations", True)
        raise Unreadable(FROM_THE_LEFT)

    def follow(self, name: str, place: Expr) -> None:
        """Begin again, to keep how far a list has come by the variable with which the code indexes it."""
        form = linear(place, min(cursors)) if len(cursors := place.names & self.variables.keys()) == 1 else None
        if form and (stride := constant(form[0])):
            self.findings.note(("cursor", name), (self.variables[min(cursors)], stride))

    def sliced(self, owner: Any, start: Any, stop: Any) -> Any:
        if not is_dealt(owner) or (start is None and stop is None):
            return super().sliced(owner, start, stop)
        self.own(owner)
        first = tree.ZERO if start is None else self.number(start)
        width = None if stop is None else constant(self.number(stop) - first)
        is_text = isinstance(owner, Draws) and owner.is_text
        if width is None or not 0 <= width <= MAX_WINDOW:
            raise (Sequential if is_text else _Top)(FROM_THE_LEFT)
        if not self.is_certain(first >= 0):
            raise Unreadable(FROM_THE_LEFT)
        places = [tidy(first + k) for k in range(width)]
        items = [self.item(owner, k) for k in places if self.holds(self.related("<", k, self.length(owner)))]
        return "".join(items) if is_text else self.made(items)

    def value(self, node: ast.expr, scope: Scope) -> Any:
        try:
            return super().value(node, scope)
        except Sequential as error:
            called = getattr(node, "func", None)
            is_call = getattr(called, "attr", getattr(called, "id", None)) in ("sample", "choices", "index")
            if is_call or (isinstance(error, _Top) and isinstance(node, ast.Subscript)):
                self.findings.note("loops", position(node))
            raise

    def items(self, value: Any) -> list[Any]:
        if is_dealt(value):
            raise Sequential(FROM_THE_LEFT)
        return super().items(value)

    def length(self, value: Any) -> Expr:
        if isinstance(value, Draws):
            return value.size
        if not is_dealt(value):
            return super().length(value)
        rest = super().length(value.rest())
        return rest if isinstance(value, Cells) and value.is_ranked else tidy(value.dealt + rest)

    def method(self, owner: Any, name: str, args: list[Any], named: dict[str, Any]) -> Any:
        match owner, name, args:
            case "", "join", [Draws(is_shuffled=True) as draws] if not named:
                # The text is dealt on its own, so the list that it was made of can be read no more.
                text, self.own(draws).is_shuffled = replace(draws.whole(), is_text=True), False
                return self._checked(text)
            case _, "index", [_] if is_dealt(owner) and not (isinstance(owner, Draws) and owner.is_text):
                raise Sequential(FROM_THE_LEFT)
        return super().method(owner, name, args, named)

    def number(self, value: Any) -> Expr:
        if isinstance(value, Member) and self.has_sampled:
            self.findings.note("numbered", True)
        if isinstance(value, Place):
            raise Unreadable("a random place in a list whose order is not followed is also used as a number")
        if isinstance(value, Ranked):
            raise Unreadable("an item of a shuffled range is computed with. Only their order is followed")
        return super().number(value)

    def related(self, relation: str, left: Any, right: Any) -> Expr:
        if isinstance(left, Member) or isinstance(right, Member):
            self.findings.note("ordered", True)
        if not isinstance(left, Ranked) and not isinstance(right, Ranked):
            return super().related(relation, left, right)
        test = compared(relation, *(heights := self._heights(left, right)))
        if self.is_certain(test) or self.is_certain(negated(test)):
            return tree.Truth(self.is_certain(test))
        return super().related(relation, *heights)

    def _heights(self, *values: Any) -> list[Expr]:
        """Return numbers that compare as these values do: items of the shuffled range, or numbers outside it."""
        ranks, pool = self.path.ranks or {}, self.findings.pool
        assert pool is not None
        if all(isinstance(value, Ranked) and value in ranks for value in values):
            return [self.path.pinned(tidy(-ranks[value])) for value in values]
        other = next((value for value in values if not isinstance(value, Ranked)), None)
        self.note_holder(other)
        if not isinstance(other, Expr) or not self.is_outside(other):
            raise Unreadable("an item of a shuffled range is compared with what is neither an item nor outside it")
        return [pool.first if isinstance(value, Ranked) else other for value in values]

    def equal(self, left: Any, right: Any) -> Expr:
        if isinstance(left, Ranked) or isinstance(right, Ranked):
            return tree.FALSE if left is None or right is None else self.related("==", left, right)
        return super().equal(left, right)
