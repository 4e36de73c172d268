"""What a game's collections carry from one move to the next: a few counts, and a shape."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any

from analytic._python_to_rules import legend
from analytic._python_to_rules.algebra import Expr, constant, tidy
from analytic._python_to_rules.cells import is_constant, is_unordered
from analytic._python_to_rules.containers import (
    SEQUENCES,
    AtLeast,
    Cells,
    Container,
    Draws,
    History,
    Kind,
    Member,
    Query,
    Ranked,
    Repeated,
    Row,
    Slots,
    Table,
    Tail,
    Urn,
)
from analytic._python_to_rules.legend import Counted
from analytic._python_to_rules.library import CollectionReader
from analytic._python_to_rules.number_types import Typed
from analytic._python_to_rules.paths import Path
from analytic._python_to_rules.values import SetValue, Unreadable
from chains._expressions import tree

MAX_KINDS = 8


@dataclass(frozen=True)
class Population:
    """The pool as a move begins: the values that variables hold, and the count of each kind, with known `facts`."""

    members: tuple[Member, ...] = ()
    kinds: dict[Kind, Expr] = field(default_factory=dict)
    facts: tuple[Expr, ...] = ()
    ranks: dict[Ranked, Expr] | None = None

    def begin(self, path: Path) -> None:
        path.members, path.kinds, path.ranks = list(self.members), self.kinds, self.ranks
        path.known += self.facts


def is_summarised(value: Any) -> bool:
    return isinstance(value, Container | Member | AtLeast | Ranked)


class Memory:
    """The collections and values of the pool that some variables hold, as the next move will find them.

    `variable` makes a number part of the state, and returns what stands for it. `general` has each variable's new
    value, and two memories of the same `shape` differ only in those numbers. `derived` has each of the `numbers`
    that follows from the counts.
    """

    def __init__(
        self,
        reader: CollectionReader,
        held: dict[str, Any],
        variable: Callable[[Counted, Any], Any],
        numbers: dict[str, tuple[Expr, Expr]],
    ) -> None:
        self._reader, self._findings, self._variable, self._numbers = reader, reader.findings, variable, numbers
        self._names = list(held)
        self._cells: dict[str, Cells] = {}
        self._facts: list[Expr] = []
        self.derived: dict[str, Expr] = {}
        self._ranks: dict[Ranked, Expr] = {}
        self._deck: tuple[Expr, Expr] | None = None
        firsts = {name: next(first for first in held if held[first] is value) for name, value in held.items()}
        folded = {name: self._folded(name, value) for name, value in held.items() if firsts[name] == name}
        self._kinds = self._counted_kinds()
        self._members = {member: self._carried(member, member.identity) for member in self._landmarks()}
        # A rank is kept by how far its deck is dealt, so the decks come first.
        ordered = sorted(folded.items(), key=lambda pair: isinstance(pair[1], Ranked))
        general = {name: reader.carried(held[name], self._general(name, value)) for name, value in ordered}
        ranks = self._ranks if self._ranks or self._deck else None
        self.general = {name: general[first] for name, first in firsts.items()}
        members = tuple(self._members.values())
        self.shape: Hashable = tuple(firsts.items()), _shape((*general.values(), self.derived, ranks)), members
        self._facts += [count >= sum(member.kind == kind for member in members) for kind, count in self._kinds.items()]
        self.population = Population(members, self._kinds, tuple(map(tidy, self._facts)), ranks)

    def _landmarks(self) -> list[Member]:
        return [self._reader.written_member(value) for value in self._findings["landmarks"]]

    def _folded(self, name: str, value: Any) -> Any:
        """Return the value with the answers of its history brought up to date, and note its entries for the pool."""
        if isinstance(value, History):
            answers = {query: self._reader.answer(value, query) for query in self._findings["queries", name]}
            for answer in answers.values():
                if isinstance(answer, Cells):
                    self._cells[name] = answer
            return replace(value, recent=[], source=name, answers=answers)
        if isinstance(value, Cells):
            if not value.is_uniform:
                self._findings.note("tracked", name)
            if name in self._findings["tracked"]:
                self._cells[name] = value.rest()
        return value

    def _capped(self, name: str, entry: Any) -> Any:
        cap, is_saturated = self._findings.cap(name)
        least = entry.least if isinstance(entry, AtLeast) else entry.value if isinstance(entry, tree.Number) else None
        if isinstance(entry, AtLeast) and entry.least < cap:
            self._findings.refine(entry.source)
        if least is None or least < cap or (entry == tree.Number(cap) and not is_saturated):
            return entry
        if not is_saturated:
            self._findings.saturate(name)
        return AtLeast(cap, name)

    def _kind(self, entries: tuple) -> Kind:
        return tuple((name, self._capped(name, entry)) for name, entry in zip(self._cells, entries, strict=True))

    def _counted_kinds(self) -> dict[Kind, Expr]:
        """Make the count of each kind a variable, but for one kind that has the rest."""
        if not self._cells:
            return {}
        reader, counts = self._reader, dict[Kind, Expr]()
        for entries, count in reader.entries(*self._cells.values()):
            if reader.may_be_positive(count):
                kind = self._kind(entries)
                counts[kind] = tidy(counts.get(kind, tree.ZERO) + count)
        self._findings.note(topic := ("kinds", *self._cells), *counts)
        if len(kinds := self._findings[topic]) > MAX_KINDS:
            raise Unreadable(f"the entries of `{min(self._cells)}` are of more than {MAX_KINDS} kinds")
        if not kinds or (pool := self._findings.pool) is None:
            return {}
        rest = next((kind for kind in kinds if all(entry in legend.NOTHING for _, entry in kind)), kinds[0])
        forms = {name: "deck" if cells.is_shuffled else cells.form for name, cells in self._cells.items()}
        general = {
            kind: self._variable(legend.counted_kind(kind, forms, len(kinds) == 2), counts.get(kind, tree.ZERO))
            for kind in kinds
            if kind != rest
        }
        reader.reasons["alike"] = legend.ALIKE
        return general | {rest: tidy(pool.size - tree.sum_of(general.values()))}

    def _carried(self, member: Member, identity: Hashable) -> Member:
        kind = self._kind(tuple(cells[member] for cells in self._cells.values()))
        if self._kinds and kind not in self._kinds:
            self._findings.note(("kinds", *self._cells), kind)
        return Member(kind, identity)

    def _general(self, name: str, value: Any) -> Any:
        match value:
            case Member():
                member = self._reader.member(value)
                if not self._cells and self._findings.pool:
                    self._reader.reasons.setdefault("alike", legend.ALIKE)
                return self._members.setdefault(member, self._carried(member, len(self._members)))
            case AtLeast(_, source):
                self._findings.refine(source)
            case Cells() if value.size is not None and not self._reader.is_fixed(value.size):
                raise Unreadable(f"the length of `{name}` depends on the game")
            case Cells() if name in self._cells:
                by_kind = {kind: dict(kind)[name] for kind in self._kinds}
                is_used = not by_kind or (value.form in SEQUENCES and self._reader.unused(value) != tree.ZERO)
                default = value.default if is_used else next(iter(by_kind.values()))
                is_dealt = value.is_shuffled and not value.is_ranked and self._findings["cursor", name]
                left = [self._reader.number(by_kind[kind]) * n for kind, n in self._kinds.items() if is_dealt]
                return self._row(name, value, replace(value, default=default, by_kind=by_kind, changed={}), left)
            case Cells() | Draws():
                return self._row(name, value, value.copy(), [])
            case Ranked():
                return self._ranked(Counted(name, legend.called(name), name), value)
            case Slots():
                return Slots(self._part(name, legend.counted_entry(name, k), part) for k, part in enumerate(value))
            case Table():
                parts = [self._part(name, legend.counted_entry(name, k), part) for k, part in value.items()]
                return Table(value.keys, parts)
            case Repeated(counts) if all(map(self._reader.is_fixed, counts.values())):
                return value
            case Urn():
                return self._urn(name, value)
            case History():
                answers = {query: self._answer(name, query, answer) for query, answer in value.answers.items()}
                return replace(value, answers=answers)
        raise Unreadable(f"`{name}` is kept from one move to the next, and does not come down to counts")

    def _answer(self, name: str, query: Query, answer: Any) -> Any:
        if isinstance(answer, Cells):
            return self._general(name, answer)
        if query.name in ("tail", "longest"):
            return tuple(
                self._part(name, legend.counted_answer(name, query, k), part) for k, part in enumerate(answer, 1)
            )
        if query.name == "length" and (cursor := self._cursor(name, answer)):
            return cursor[1]
        return self._part(name, legend.counted_answer(name, query, 0), answer)

    def _part(self, name: str, counted: Counted, value: Any) -> Any:
        """Return what stands for one item of a collection."""
        if isinstance(value, Expr | Typed):
            return self._variable(counted, value)
        if isinstance(value, Ranked):
            return self._ranked(counted, value)
        return self._general(name, value) if isinstance(value, Member | AtLeast) else self._reader.plain(value)

    def _ranked(self, holder: Counted, item: Ranked) -> Ranked:
        """Keep the rank of an item. It needs no variable if it is always the greatest so far, or always the least."""
        path, name = self._reader.path, holder.identity
        if item not in (path.ranks or {}):
            raise Unreadable(f"{holder.meaning} is an item of an earlier shuffle")
        rank = path.pinned((path.ranks or {})[item])
        ends = {"top": (tree.ZERO, tree.ZERO)} | ({"bottom": tuple(n - 1 for n in self._deck)} if self._deck else {})
        end = next((end for end in ends if end not in self._findings["not at", name]), None)
        if end and constant(rank - ends[end][0]) != 0:
            self._findings.note(("not at", name), end)
        self._ranks[kept := Ranked(name)] = tidy(
            ends[end][1] if end else self._variable(legend.counted_rank(holder), rank)
        )
        self._reader.reasons["ranks"] = legend.ORDER_ALONE
        return kept

    def _urn(self, name: str, urn: Urn) -> Urn:
        findings, counts = self._findings, urn.counts
        if urn.is_changed or not all(map(self._reader.is_fixed, counts.values())):
            findings.note("changed", name)
        if name in findings["changed"]:
            findings.note(("items", name), *counts)
            counts = {
                item: self._variable(legend.counted_items(name, item, urn.is_shuffled), counts.get(item, tree.ZERO))
                for item in findings["items", name]
            }
            self._facts += [count >= 0 for count in counts.values()]
        left = [*counts.values()] if name in findings["changed"] else []
        return self._row(name, urn, Urn(dict(counts), is_shuffled=urn.is_shuffled), left)

    def _cursor(self, name: str, place: Expr) -> tuple[str, Expr, Any] | None:
        """Return the variable with which the code indexes a list, a place in terms of it, and that place's lead."""
        for cursor, stride in self._findings["cursor", name]:
            if cursor in self._numbers:
                now, general = self._numbers[cursor]
                if (lead := constant(place - now * stride)) is not None:
                    return cursor, tidy(general * stride + lead), lead
        return None

    def _row(self, name: str, row: Row, kept: Any, left: list[Expr]) -> Any:
        """Give what is kept of a list its place and its last items. Those that are `left` add up to its rest."""
        reader, dealt, lead = self._reader, row.dealt, None
        if isinstance(row, Draws) and not reader.is_fixed(row.size):
            raise Unreadable(f"the length of `{name}` depends on the game")
        if row.is_shuffled and (found := self._cursor(name, dealt)):
            cursor, dealt, lead = found
            followers = [pair for other in self._names for pair in self._findings["cursor", other] if pair[0] == cursor]
            # The counts may tell the place.
            if left and followers == [(cursor, 1)] and reader.is_fixed(size := reader.length(row)):
                dealt = tidy(size - tree.sum_of(left))
                self.derived[cursor] = tidy(dealt - lead)
        elif dealt.names:
            reader.refuse_order(row)
        if isinstance(row, Cells) and row.is_ranked:
            self._deck = row.dealt, dealt
        if isinstance(row, Draws):
            reader.reasons[f"draws of {name}"] = legend.independent(name)
        window = row.window[max(len(row.window) - len(self._findings["window", (name, lead)]), 0) :]
        if not isinstance(row, Urn):
            window = tuple(
                self._part(name, legend.counted_last(name, len(window) - k), x) for k, x in enumerate(window)
            )
        return replace(kept, dealt=dealt, window=window, source=(name, lead))


def _shape(value: Any) -> Any:
    if isinstance(value, Container) and not isinstance(value, Slots):
        return type(value), _shape(vars(value))
    if isinstance(value, dict):
        return frozenset((key, _shape(part)) for key, part in value.items())
    return tuple(map(_shape, value)) if isinstance(value, list | tuple) else value


def thawed(reader: CollectionReader, variables: dict[str, Any]) -> dict[str, Any]:
    """Return the variables with a copy of each collection, which this path may change."""
    copies = {
        id(value): reader.carried(value, reader.made(value.copy()))
        for value in variables.values()
        if isinstance(value, Container)
    }
    return {name: copies.get(id(value), value) for name, value in variables.items()}


def settled(reader: CollectionReader, name: str, value: Any, grows: bool) -> Any:
    """Return a variable's value in the form in which it is kept from move to move."""
    if isinstance(value, Tail):
        value = reader.listed(value)
        return History(value) if grows and isinstance(value, list) else settled(reader, name, value, grows)
    if grows and isinstance(value, str):
        return History([value], is_text=True)
    if grows and isinstance(value, list):
        reader.hold_as(value, "history")
    if is_unordered(value):
        reader.hold_as(value, "urn")
    if isinstance(value, SetValue) and not all(is_constant(item) or reader.is_fixed(item) for item in value):
        reader.hold_as(value, "set")
    if name in reader.findings["holders"] and isinstance(value, Expr) and not reader.is_outside(value):
        return reader.member(value)
    return value
