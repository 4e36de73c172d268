"""The values of the pool, counted by kind.

The code may only compare such values with each other, and use them as keys. Renaming them then changes nothing, so a
draw is one of the few that the path has met, or else any other of some kind.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from analytic._python_to_rules.algebra import Expr, compared, constant, tidy
from analytic._python_to_rules.calls import Calls
from analytic._python_to_rules.containers import SEQUENCES, AtLeast, Cells, Member
from analytic._python_to_rules.expressions import Failure, described
from analytic._python_to_rules.findings import Pool
from analytic._python_to_rules.number_types import Typed
from analytic._python_to_rules.values import Scope, Span, Unreadable, is_tuple, rebuilt
from chains._expressions import tree
from chains._expressions.spelling import text_of

FEW = 12
"""The most outcomes of a draw that are followed one by one."""


class Census(Calls):
    """The reader of the pool's values, and of the entries that collections have for them."""

    drawn_labels: tuple[str, ...] = ()

    def is_pool(self, span: Any) -> bool:
        pool = self.findings.pool
        if pool and pool.labels:
            return self._labels(span) == pool.labels
        if not isinstance(span, Span) or span.last is None or pool is None:
            return False
        if constant(span.first - pool.first) != 0 or constant(span.last - pool.last) != 0:
            return False
        self.take_as_pool(pool.first, pool.last)
        return True

    def _labels(self, source: Any) -> tuple[str, ...]:
        """Return in order the items of a string or a short list, if they are labels that all differ."""
        if not (isinstance(source, str | list) or is_tuple(source)) or not all(isinstance(x, str) for x in source):
            return ()
        return tuple(sorted(self.items(source))) if len(set(source)) == len(source) else ()

    def take_as_pool(self, first: Expr, last: Expr) -> None:
        """Treat the values of this range alike, if no other range is treated so."""
        if not self.findings.is_settled and self.is_fixed(first + last):
            if self.setting.is_possible([last - first + 1 < 0]):
                ends = f"from {text_of(first)} to {text_of(last)}"
                raise Unreadable(f"the values {ends} may run backwards. Leave those sizes out with `where`")
            self.findings.settle(Pool(first, last))

    def kinds(self) -> dict[Any, Expr]:
        """Return how many values there are of each kind."""
        pool = self.findings.pool
        return self.path.kinds or {(): tree.ZERO if pool is None else pool.size}

    def members(self) -> list[Member]:
        """Return the values that this path has met."""
        met = {member.identity for member in self.path.members}
        return [*self.path.members, *(Member((), value) for value in self.findings["landmarks"] if value not in met)]

    def classes(self) -> list[tuple[Member, Expr]]:
        """Return each value that was met, and one that stands for the others of each kind, with their number."""
        met = self.members()
        others = [
            (Member(kind, object()), tidy(count - sum(member.kind == kind for member in met)))
            for kind, count in self.kinds().items()
        ]
        return [*((member, tree.ONE) for member in met), *(one for one in others if self.may_be_positive(one[1]))]

    def may_be_positive(self, count: Expr) -> bool:
        return self.path.is_possible(compared(">", count, tree.ZERO))

    @contextmanager
    def meeting(self, member: Member | None) -> Iterator[None]:
        """Let a value stand for its class for a while. It cannot be used afterwards."""
        if member is None or member in self.members():
            yield
            return
        (met := self.path.members).append(member)
        try:
            yield
        finally:
            met.remove(member)

    def weighted(self, options: Iterable[tuple[Any, Expr]]) -> Any:
        """Draw one of some things, each of which is there a number of times."""
        if not (options := [option for option in options if self.may_be_positive(option[1])]):
            raise Failure
        return options[self.path.pick([count for _, count in options])][0]

    def drawn_member(self, weight: Callable[[Member], Expr]) -> Member:
        member = self.weighted((member, tidy(count * weight(member))) for member, count in self.classes())
        if member not in self.members():
            self.path.members.append(member)
        return member

    def drawn(self, source: Any) -> Any:
        self.drawn_labels = self._labels(source) or self.drawn_labels
        return self.drawn_member(lambda _: tree.ONE) if self.is_pool(source) else super().drawn(source)

    def is_outside(self, value: Any) -> bool:
        """Tell whether this is certainly no value of the pool."""
        if (pool := self.findings.pool) and pool.labels:
            return isinstance(value, str | Expr | None) and value not in pool.labels
        if not self.is_fixed(value) or pool is None or not self.findings.is_settled:
            return isinstance(value, str | None)
        number = self.number(value)
        return self.is_certain((number < pool.first) | (number > pool.last))

    def member(self, value: Any) -> Member:
        """Return a value that is used as a key. If it was read as a number, the reading begins again."""
        if isinstance(value, Member):
            if value not in self.members():
                raise Unreadable("a value is used outside the loop that gave it")
            return value
        if (pool := self.findings.pool) and pool.labels:
            if not isinstance(value, str) or value not in pool.labels:
                raise Unreadable(f"a key is not one of the labels that are drawn, {', '.join(map(repr, pool.labels))}")
            return self.written_member(tree.Number(pool.labels.index(value)))
        if isinstance(value, str) and value in self.drawn_labels and not self.findings.is_settled:
            self.findings.settle(Pool(tree.ZERO, tree.Number(len(self.drawn_labels) - 1), self.drawn_labels))
        is_number = isinstance(value, Expr) and not tree.is_condition(value)
        if is_number and self.path.visited and constant(value - self.path.visited[0]) == 0:
            return self.path.visited[1]
        if is_number and self.is_fixed(value):
            return self.written_member(value)
        if isinstance(value, Expr):
            for name in value.names & self.variables.keys():
                self._meet_key(self.variables[name], tidy(value - tree.Name(name)))
        if isinstance(value, tree.Name):
            if value.name in self.variables and self.findings.is_settled:
                self.note_holder(value)
            elif ends := self.ranges.get(value.name) or next(reversed(self.ranges.values()), None):
                self.take_as_pool(*ends)
        what = text_of(value) if isinstance(value, Expr) else described(value)
        raise Unreadable(f"the key, {what}, is not drawn evenly from one fixed range, so the entries are not alike")

    def note_holder(self, value: Any) -> None:
        """Begin again if this is a variable of the code, to keep it as a value of the pool and not as a number."""
        if isinstance(value, tree.Name) and self.variables.get(value.name) not in (None, *self.turn_counts):
            self.findings.note("holders", self.variables[value.name])

    def _meet_key(self, variable: str, offset: Expr) -> None:
        """Begin again if a key is the count of a loop's turns plus an offset, to read the loop as one over the pool."""
        if variable in self.turn_counts and self.is_fixed(offset):
            loop, span = self.turn_counts[variable]
            self.take_as_pool(tidy(span.first + offset), tidy(span.last + offset))
            self.findings.note(("key", loop), (self.findings["key", loop] or [offset])[0])

    def written_member(self, value: Expr) -> Member:
        if (pool := self.findings.pool) is None:
            self.findings.settle(Pool(value, tidy(value + FEW)), is_settled=False)
        met = self.members()
        written = [(member, member.identity) for member in met if isinstance(member.identity, Expr)]
        same = [member for member, other in written if constant(other - value) == 0]
        if self.findings.is_settled:  # This holds on each path anew, since another may have known more of the sizes.
            apart = [value.differs(other) for member, other in written if member not in same]
            if not self.is_certain(tree.all_of([pool.first <= value, value <= pool.last, *apart])):
                raise Unreadable(
                    f"for some sizes, {text_of(value)} is not a further one of the values that are drawn. "
                    "Leave those out with `where`"
                )
        if same:
            return same[0]
        # If it may have been drawn or visited, it is followed from the start.
        if self.path.kinds or len(written) < len(met) or self.findings["visited"]:
            self.findings.note("landmarks", value)
        self.path.members.append(Member((), value))
        return self.path.members[-1]

    def number(self, value: Any) -> Expr:
        if isinstance(value, AtLeast):
            self.findings.refine(value.source)
        if isinstance(value, Member):
            raise Unreadable("this tells apart the values that a collection holds, so it does not come down to counts")
        return super().number(value)

    def operate(self, operator: Any, left: Any, right: Any) -> Any:
        if isinstance(right, AtLeast) and isinstance(operator, ast.Add):
            left, right = right, left
        if isinstance(left, AtLeast) and isinstance(operator, ast.Add) and isinstance(right, Expr):
            more = constant(self.number(right))
            if isinstance(more, int) and more >= 0:
                return AtLeast(left.least + more, left.source)
        return super().operate(operator, left, right)

    def related(self, relation: str, left: Any, right: Any) -> Expr:
        for count, other, is_left in ((left, right, True), (right, left, False)):
            if isinstance(count, AtLeast) and isinstance(other, tree.Number):
                least, more = (
                    tree.Number(max(count.least, int(other.value) + 1) if k else count.least) for k in (0, 1)
                )
                answers = {compared(relation, *((end, other) if is_left else (other, end))) for end in (least, more)}
                if len(answers) == 1 and (other.value <= count.least or relation not in ("==", "!=")):
                    return answers.pop()
        return super().related(relation, left, right)

    def equal(self, left: Any, right: Any) -> Expr:
        if isinstance(left, Member) or isinstance(right, Member):
            if self.is_outside(left) or self.is_outside(right):
                return tree.FALSE
            return tree.Truth(self.member(left) == self.member(right))
        if isinstance(left, AtLeast) or isinstance(right, AtLeast):
            is_no_number = isinstance(left, str | None) or isinstance(right, str | None)
            return tree.FALSE if is_no_number else self.related("==", left, right)
        return super().equal(left, right)

    def condition(self, value: Any) -> Expr:
        if isinstance(value, AtLeast | Member):
            empty = "" if isinstance(value, Member) and self.findings.has_labels else tree.ZERO
            return tree.Truth(self.equal(value, empty) == tree.FALSE)
        return super().condition(value)

    def plain(self, value: Any) -> Any:
        """Return an item as a constant, by following each case of a condition or of a draw of few outcomes."""
        if isinstance(value, str | None | AtLeast):
            return value
        if is_tuple(value):
            return rebuilt(value, [self.plain(part) for part in value])
        if isinstance(value, Typed):
            return Typed(self.plain(value.value), value.type)
        if isinstance(value, Expr):
            if tree.is_condition(value):
                return tree.Truth(self.holds(value))
            for name in sorted(value.names & self.path.indices.keys()):
                first, last = (constant(end) for end in self.path.indices[name][:2])
                if first is not None and last is not None and last - first < FEW:
                    cases = (k for k in range(first, last) if self.holds(self.equal(tree.Name(name), tree.Number(k))))
                    value = value.substituted({name: tree.Number(next(cases, last))})
            if not value.names:
                return tidy(value)
        raise Unreadable("the items of this collection are not of a few fixed kinds")

    def value(self, node: ast.expr, scope: Scope) -> Any:
        if isinstance(result := super().value(node, scope), Cells):
            self._check_current(result)
        return result

    def _check_current(self, *collections: Cells) -> None:
        for cells in collections:
            if not (cells.changed.keys() <= {*self.members()} and cells.by_kind.keys() <= self.kinds().keys()):
                raise Unreadable("a collection from outside the game singles out some of the values that are drawn")

    def entries(self, *collections: Cells) -> list[tuple[tuple, Expr]]:
        """Return each combination of entries that these collections have for a value, and for how many values."""
        counts: dict[tuple, Expr] = {}
        self._check_current(*collections)

        def count(entry: tuple, number: Expr) -> None:
            counts[entry] = tidy(counts.get(entry, tree.ZERO) + number)

        for kind, number in self.kinds().items():
            count(tuple(cells.of_kind(kind) for cells in collections), number)
        for member in dict.fromkeys(member for cells in collections for member in cells.changed):
            count(tuple(cells.of_kind(member.kind) for cells in collections), tree.Number(-1))
            count(tuple(cells[member] for cells in collections), tree.ONE)
        return [(entry, number) for entry, number in counts.items() if number != tree.ZERO]

    def unused(self, cells: Cells) -> Expr:
        """Return how many entries of a list are for no value of the pool."""
        assert cells.form in SEQUENCES and cells.size is not None
        return tidy(cells.size - tree.sum_of(self.kinds().values()))

    def mapped(self, function: Callable[..., Any], form: Any, *collections: Cells) -> Cells:
        """Return the collection whose entry for each value is a function of those of the others."""
        kinds = dict.fromkeys(kind for cells in collections for kind in cells.by_kind)
        members = dict.fromkeys(member for cells in collections for member in cells.changed)
        return self.made(
            Cells(
                form,
                function(*(cells.default for cells in collections)),
                collections[0].size if form in SEQUENCES else None,
                {kind: function(*(cells.of_kind(kind) for cells in collections)) for kind in kinds},
                {member: function(*(cells[member] for cells in collections)) for member in members},
            )
        )


def is_positive(count: Expr) -> Expr:
    """Return the condition that a number is above 0, written with no minus sign."""
    count = tidy(count)
    terms = count.terms if isinstance(count, tree.Add) else (count,)
    taken = [term for term in terms if text_of(term).startswith("-")]
    less, more = tidy(-tree.sum_of(taken)), tidy(tree.sum_of(term for term in terms if term not in taken))
    return compared("<", less, more)
