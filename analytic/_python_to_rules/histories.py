"""Lists and strings that only grow. Each question that the code asks of one is answered item by item as it grows."""

from __future__ import annotations

import ast
from dataclasses import replace
from typing import Any

from analytic._python_to_rules.algebra import Expr, both, compared, constant, either, tidy
from analytic._python_to_rules.cells import is_constant
from analytic._python_to_rules.census import FEW, is_positive
from analytic._python_to_rules.containers import Cells, History, Member, Query, Repeated, Tail
from analytic._python_to_rules.deals import DealReader, is_dealt
from analytic._python_to_rules.expressions import Failure, described
from analytic._python_to_rules.number_types import NumberType, type_of
from analytic._python_to_rules.values import Scope, Unreadable, is_tuple
from chains._expressions import tree

_ABOVE = ast.Eq, ast.NotEq, ast.Gt, ast.LtE
"""The comparisons that tell a number from the next."""


class HistoryReader(DealReader):
    """The reader of histories and of their tails."""

    def answer(self, history: History, query: Query) -> Any:
        """Return the answer for a whole history. The reading begins again if none was kept of its earlier part."""
        if history.source is None:
            answer = self._first_answer(query)
        else:
            self.findings.note(("queries", history.source), query)
            answer = history.answers[query]
        for item in history.recent:
            if query.of_text and not isinstance(item, str):
                raise Unreadable(f"text is made of {described(item)}")
            for part in item if query.of_text else [item]:
                answer = self._next_answer(query, answer, part)
        return answer

    def ask(self, history: History, name: Any, argument: Any = None) -> Any:
        return self.answer(history, Query(name, argument, history.is_text))

    def _first_answer(self, query: Query) -> Any:
        if query.name in ("max", "min"):
            return next(reversed(self.findings["bound", query.name]), None)
        empty = {"tail": (), "members": Cells("bag", tree.ZERO), "longest": (tree.ZERO, tree.ZERO)}
        return empty.get(query.name, tree.ZERO)

    def _next_answer(self, query: Query, answer: Any, item: Any) -> Any:
        name, argument, _ = query
        match name:
            case "length" | "sum":
                return self.operate(ast.Add(), answer, tree.ONE if name == "length" else item)
            case "start":
                return tidy(tree.call("min", answer + 1, argument))
            case "count":
                return tidy(answer + int(self.holds(self.equal(item, argument))))
            case "run":
                return tidy(answer + 1) if self.holds(self.equal(item, argument)) else tree.ZERO
            case "longest":
                run = self._next_answer(query._replace(name="run"), answer[0], item)
                return run, answer[1] if run == tree.ZERO else tidy(tree.call("max", answer[1], run))
            case "tail":
                return (*answer, item)[-argument:]
            case "members":
                key, bag = self.member(item), answer.copy()
                bag.changed[key] = self.operate(ast.Add(), bag[key], tree.ONE)
                return bag
            case "max" | "min":
                return self._extreme(name, answer, item)
        matched = self.path.choose([compared("==", answer, tree.Number(k)) for k in range(len(argument) + 1)])
        if name == "finds" and matched == len(argument):
            return tree.Number(matched)
        seen = (*argument[:matched], item)
        for length in range(min(len(seen), len(argument)), 0, -1):
            if all(self.holds(self.equal(*pair)) for pair in zip(seen[-length:], argument, strict=False)):
                return tree.Number(length)
        return tree.ZERO

    def _extreme(self, name: str, answer: Any, item: Any) -> Expr:
        """Return the greatest or least so far. Before any item it is a bound of them all, if one can be found."""
        number, bounds = self.number(item), self.findings["bound", name]
        if type_of(item) != NumberType.INTEGER:
            raise Unreadable(f"`{name}` of a growing list is understood only for whole numbers")
        if not bounds:
            ends = {index: self.path.indices[index][name == "min"] for index in number.names & self.path.indices.keys()}
            bound = tidy(number.substituted(ends))
            self.findings.note(("bound", name), bound if self.is_fixed(bound) else None)
        if bounds[-1] is not None and not self.is_certain(
            number >= bounds[-1] if name == "max" else number <= bounds[-1]
        ):
            self.findings.note(("bound", name), None)
        return number if answer is None else tidy(tree.call(name, answer, number))

    def extreme(self, history: History, name: str) -> Expr:
        self.path.require(is_positive(self.ask(history, "length")))
        if (answer := self.ask(history, name)) is None:
            raise Failure
        return answer

    def held_as(self, value: Any, form: str) -> Any:
        if form == "draws":
            raise Unreadable(
                "this list is read from its start, which is understood only if one loop of alike draws makes it. "
                "Count as the list grows, or read its end, as in [-1]"
            )
        if form != "history":
            return super().held_as(value, form)
        return self.made(History(self.items(value)))

    def drawn(self, source: Any) -> Any:
        if isinstance(source, History):
            self.hold_as(source, "urn")
        return super().drawn(source)

    def holding(self, source: Any, form: Any) -> Cells:
        return super().holding(self.ask(source, "members") if isinstance(source, History) else source, form)

    def length(self, value: Any) -> Expr:
        return self.ask(value, "length") if isinstance(value, History) else super().length(value)

    def value(self, node: ast.expr, scope: Scope) -> Any:
        """Evaluate an expression. To compare a history's length with a small number, no greater length is kept."""
        match node:
            case ast.Compare(
                ast.Call(ast.Name() as function, [ast.Name() as row], []), [_], [ast.Constant(int(bound))]
            ):
                if self.value(function, scope) is len and isinstance(history := self.value(row, scope), History):
                    start = self.ask(history, "start", max(bound + isinstance(node.ops[0], _ABOVE), 0))
                    return self.tested(node.ops[0], start, self.adopt(bound))
        return super().value(node, scope)

    def condition(self, value: Any) -> Expr:
        return is_positive(self.ask(value, "start", 1)) if isinstance(value, History) else super().condition(value)

    def items(self, value: Any) -> list[Any]:
        if isinstance(value, Tail) and (length := constant(value.length)) is not None and 0 < length <= FEW:
            return list(self.ask(value.history, "tail", length))
        if isinstance(value, History):
            self.hold_as(value, "draws")
        return super().items(value)

    def listed(self, tail: Tail) -> Any:
        """Return a tail as a string or a list."""
        return "".join(self.items(tail)) if tail.history.is_text else self.made(self.items(tail))

    def item(self, owner: Any, index: Any) -> Any:
        if isinstance(owner, History):
            if self.is_place(index):
                self.hold_as(owner, "urn")
            index = self._from_the_end(owner, self.number(index))
            owner = Tail(owner, tidy(-index))
        return super().item(owner, index)

    def _from_the_end(self, history: History, place: Expr) -> Expr:
        """Return an index as a negative number. A list that is read further back is read again as one of draws."""
        if isinstance(place, tree.Number) and place.value < 0:
            return place
        back = constant(place - self.length(history))
        if back is not None and back < 0:
            self.path.require(place >= 0)  # Python would count a negative one from the end.
            return tree.Number(back)
        if history.source:
            self.follow(history.source, place)
        self.hold_as(history, "draws")
        raise Unreadable("only the last few items of a growing list are kept. Count from its end, as in [-1]")

    def sliced(self, owner: Any, start: Any, stop: Any) -> Any:
        if isinstance(owner, History):
            if stop is None and self.is_fixed(start) and self.is_certain(self.number(start) < 0):
                return Tail(owner.copy(), tidy(-start))
            self.hold_as(owner, "draws")
            raise Unreadable("only the last few items of a growing list are kept. Slice its end, as in [-3:]")
        return super().sliced(owner, start, stop)

    def _pattern(self, value: Any, is_text: bool) -> tuple | Repeated | None:
        """Return the items of a fixed string or list, if it is of the history's own type."""
        if is_text and isinstance(value, str):
            return tuple(value)
        if is_text and isinstance(value, Repeated) and len(value.counts) == 1:
            return value
        if not is_text and isinstance(value, Cells) and value.form == "list" and value.is_uniform:
            return Repeated({value.default: self.length(value)})
        if not is_text and isinstance(value, list) and all(is_constant(item) for item in self.items(value)):
            return tuple(value)
        return None

    def _matches(self, history: History, name: str, value: Any) -> Expr:
        """Return whether a history `ends` in a pattern, or `finds` it anywhere."""
        if (pattern := self._pattern(value, history.is_text)) is None:
            raise Unreadable(f"a growing list or string is searched for {described(value)}, which is no fixed pattern")
        if isinstance(pattern, Repeated):
            ((item, size),) = pattern.counts.items()
            run = self.ask(history, "run", item) if name == "ends" else self.ask(history, "longest", item)[1]
            return compared(">=", run, size)
        return compared("==", self.ask(history, name, pattern), tree.Number(len(pattern))) if pattern else tree.TRUE

    def equal(self, left: Any, right: Any) -> Expr:
        if not isinstance(left, Tail | History):
            return self.equal(right, left) if isinstance(right, Tail | History) else super().equal(left, right)
        history = left.history if isinstance(left, Tail) else left
        if self._pattern(right, history.is_text) is not None:
            if isinstance(left, History):
                return both([self._matches(left, "ends", right), self.equal(self.length(left), self.length(right))])
            if constant(left.length - self.length(right)) == 0:
                return self._matches(history, "ends", right)
        if isinstance(left, History):
            raise Unreadable(f"a growing list or string cannot be compared with {described(right)}")
        return self.equal(self.listed(left), right)

    def contains(self, group: Any, item: Any) -> Expr:
        if isinstance(group, Tail):
            group = self.listed(group)
        if not isinstance(group, History):
            return super().contains(group, item)
        if group.is_text or (is_constant(item) and not isinstance(item, tree.Number)):
            return self._matches(group, "finds", item if group.is_text else [item])
        return self.condition(self.method(group, "count", [item], {}))

    def operate(self, operator: ast.operator, left: Any, right: Any) -> Any:
        left, right = (self.listed(side) if isinstance(side, Tail) else side for side in (left, right))
        if isinstance(operator, ast.Add) and isinstance(left, str) and isinstance(right, str):
            return left + right
        is_extended = isinstance(left, History) and isinstance(right, str if left.is_text else list)
        if isinstance(operator, ast.Add) and is_extended:
            return self.made(replace(left, recent=[*left.recent, *self.items(right)]))
        return super().operate(operator, left, right)

    def method(self, owner: Any, name: str, args: list[Any], named: dict[str, Any]) -> Any:
        match owner, name, args:
            case _ if named:
                pass
            case "", "join", [History() as history]:
                return self.carried(history, replace(history.copy(), is_text=True))
            case "", "join", [Tail() as tail] if tail.history.is_text:
                return tail
            case str(), "join", [items] if not is_dealt(items) and all(
                isinstance(item, str) for item in self.items(items)
            ):
                return owner.join(self.items(items))
            case str(), "endswith" | "startswith" | "count", [str(part)]:
                return self.adopt(getattr(owner, name)(part))
            case Tail(), "count" | "endswith", _:
                return self.method(self.listed(owner), name, args, named)
            case History(is_text=True), "endswith", [ends]:
                return either([self._matches(owner, "ends", end) for end in (ends if is_tuple(ends) else [ends])])
            case History(is_text=False), "append" | "extend", [added]:
                items = [added] if name == "append" else self.items(added)
                self.own(owner).recent += items
                return None
            case History(), "index", _:
                self.hold_as(owner, "draws")
            case History(is_text=False), "remove" | "pop", _:
                self.hold_as(owner, "urn")
            case History(), "count", [item] if not owner.is_text or (isinstance(item, str) and len(item) == 1):
                if is_constant(item) or self.is_fixed(item):
                    return self.ask(owner, "count", item)
                key: Member = self.member(item)
                return self.ask(owner, "members")[key]
        return super().method(owner, name, args, named)
