"""Sets, dicts and counters that are never changed."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass
from itertools import groupby, permutations, product
from operator import itemgetter
from typing import Any, NoReturn

from flint import fmpq

from chains._simulation.experiments.laws import ONE, Items, Outcomes, Undrawn, mixture, require
from chains._simulation.experiments.ledger import LEDGER, Unsolved


class Members(frozenset):
    """A set. Sets are only partly ordered, so they must not be sorted."""

    __slots__ = ()

    def __lt__(self, other: object) -> NoReturn:
        raise Unsolved

    __gt__ = __lt__


@dataclass(frozen=True, eq=False)
class Table:
    """A dict or a `Counter`. If the order of its keys is not known, `origin` is the variable that could keep it."""

    entries: Any
    origin: str | None = None

    @classmethod
    def of(cls, entries: dict, origin: str | None = None) -> Table:
        """Return the one table with these entries, so that equal ones are identical."""
        key: Any = cls, type(entries), origin, (tuple if origin is None else frozenset)(entries.items())
        return LEDGER.get().interned.setdefault(key, cls(entries, origin))

    def __eq__(self, other: object) -> bool:
        # A key is found by its identity, so two tables meet only if the game compares collections that hold them.
        return require(False, not isinstance(other, Table))

    __hash__ = object.__hash__


class Tally(Table, Undrawn):
    """A `Counter` of like dice or cards. The order in which the faces came is still to be drawn."""

    def outcomes(self, origin: str | None) -> Outcomes:
        return ((Table.of(self.entries, self.origin), ONE),)


def blank(tally: Any) -> Any:
    """Return a list or a dict of the same shape, with 0 for each whole number, and None for what is not added to."""
    if type(tally) is Items:
        return Items(0 if type(item) is int else None for item in tally)
    return Table.of(type(tally.entries)(dict(zip(tally.entries, blank(Items(tally.entries.values())), strict=True))))


def tallied(tally: Any, gains: Any) -> Any:
    """Return a list or a dict with what was added to its blank. That must be whole, since it is added in one go."""
    totals: Any = Items(tally) if type(tally) is Items else tally.entries.copy()
    for key, gain in enumerate(gains) if type(tally) is Items else gains.entries.items():
        if gain is not None:
            totals[key] += require(gain, type(gain) is int)
    return totals if type(tally) is Items else Table.of(totals, tally.origin)


def most_common(table: Any, n: int | None = None) -> Any:
    """Return the commonest faces with their counts. Ties go to the face that came first."""
    ranked = require(table, isinstance(table, Table) and type(table.entries) is Counter).entries.most_common()
    if table.origin is None:
        return Items(table.entries.most_common(n))
    groups, room = [], len(ranked) if n is None else max(n, 0)
    for _, tied in groupby(ranked, itemgetter(1)):
        groups.append((group := list(tied), taken := min(len(group), room)))
        room -= taken
    ledger, orders = LEDGER.get(), math.prod(math.perm(len(group), taken) for group, taken in groups)
    if orders > 1 and type(table) is not Tally:
        ledger.need_order(table.origin)
    ledger.spend(orders)
    rows = product(*(permutations(group, taken) for group, taken in groups))
    return mixture((Items(pair for part in row for pair in part), fmpq(1, orders)) for row in rows)
