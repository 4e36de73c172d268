"""Take a loop for trials if it is one, and leave behind what its turns converge to."""

from __future__ import annotations

import ast
import itertools
import math
from collections.abc import Sequence, Sized
from contextlib import suppress
from contextvars import copy_context
from dataclasses import replace
from typing import Any

import numpy as np
import sympy

from chains._python import names
from chains._python.trees import code, leaves, nodes_in
from chains._scripts import numbering, orders
from chains._scripts.batches import Batch
from chains._scripts.counts import Entry, counts_in, terms_of
from chains._scripts.drift import Drift
from chains._scripts.experiment import ONE, Experiment
from chains._scripts.instrument import Loop
from chains._scripts.limits import (
    CLEAR_GAP,
    FOLLOWED,
    LEAST_TRIALS,
    MANY_TRIALS,
    Limit,
    Running,
    Unknown,
    Unread,
    is_number,
    no_limit,
    unread,
)
from chains._scripts.reach import Reach, Scope, is_aside
from chains._scripts.roles import MUTABLE, NotTrials, Roles
from chains._scripts.samples import ByTrial, Sample
from chains._scripts.sites import Kind, sites_in
from chains._scripts.tallies import OpenTally
from chains._scripts.trials import Player, ReadEarly, experiment_of, read_through
from chains._scripts.turn import Channel, Shuffled, Slot, Turn
from chains._simulation.results import WATCHER

_UNCOUNTED = "no count of its turns ends it"
_LAST = "it is a value from the last trial alone"


class Collector:
    """One execution of a loop. `updates` has the new value of each variable that it sets."""

    def __init__(self, run: Any, loop: Loop, scope: Scope) -> None:
        self.run, self.loop, self.scope = run, loop, scope
        self.updates: dict[str, Any] = {}

    def over_results(self, sample: Sample) -> None:
        sample.spend()
        roles = self._roles(())
        if roles.reach.draws or roles.watched:
            raise Unread("this loop over the results draws, or reads a running total. Keep to sums and counts")
        if sample.is_spent and sample.reads.keys() & {
            *roles.collected,
            *(id(roles.values.get(root)) for root in roles.collected),
        }:
            raise Unread("the generator's trials read what this loop adds up. Play and add up in one loop")
        player = Player(turn := Turn(roles, self.loop, self.run, self._on_classes(roles), self.loop.target))
        self._leave(turn, sample.experiment, sample.turns, read_through(player, sample), sample.is_moved)
        self.updates |= dict.fromkeys(names.assigned([self.loop.target] if self.loop.target else []), no_limit(_LAST))

    def over_items(self, items: Any, least: int) -> None:
        index = names.assigned([self.loop.target] if self.loop.target else [])
        roles, items = self._unnumbered(index, items) or (self._roles(index), items)
        if not isinstance(items, Sized) or len(items) < least:
            self.run.has_few_trials |= isinstance(items, Sized) and len(items) > 1 and bool(roles.collected)
            raise NotTrials("it has too few turns")
        live = names.read_first(self.loop.body, roles.through)
        carried = (roles.values.get(name) for name in names.assigned(self.loop.body) if name in live)
        if any(type(old) is Batch or (type(old) is np.ndarray and old.size >= MANY_TRIALS) for old in carried):
            raise NotTrials("its turns are the steps of trials that are played at once")
        is_storing = any(sites[0].kind is Kind.STORE for sites in roles.collected.values())
        if is_storing and type(items) is not range and len(np.unique(np.asarray(items))) < len(items):
            raise NotTrials("its turns depend on the loop's variable")
        if 1 < len(items) <= MANY_TRIALS and not self.run.has_games and self._holds_trials(roles, len(items)):
            raise NotTrials("it repeats an experiment")
        turn, experiment, entries = self._played(roles, len(items))
        self._leave(turn, experiment, len(items), entries)
        last = items[-1] if isinstance(items, Sequence | np.ndarray) and len(index) == 1 else no_limit(_LAST)
        self.updates = dict.fromkeys(index, last) | self.updates
        self._watch(roles)

    def over_items_until(self, numbers: Any, least: int) -> None:
        """Take a `for` loop over numbers that a count ends long before they run out. Its variable is one more count."""
        (index,), body = names.assigned([self.loop.node.target]), self.loop.body
        most = len(numbers) if type(numbers) is range else math.inf if numbers else 0
        is_set = index in names.assigned(body)
        if most < MANY_TRIALS or (is_set and index in names.read_first(body)):
            raise NotTrials("it may be left early")
        if not is_set:
            first, second = itertools.islice(numbers, 2)
            (self.scope.local if index in self.scope.own_names else self.scope.module)[index] = 2 * first - second
            self.loop = replace(self.loop, body=[code(f"{index} += {second - first}", body[0]), *body])
            if index not in self._roles(()).collected:
                raise NotTrials("its turns depend on the loop's variable")
        self.until(least, most)

    def until(self, least: int, most: float = math.inf) -> None:
        """Take a loop that stops when a count, which each turn raises by 0 or 1, reaches a bound in `most` turns."""
        roles, test = self._roles(()), self.loop.test
        assert test is not None
        counted = roles.reads([test], None) & roles.collected.keys()
        if not counted or Reach([test], self.scope, self.run).units or any(root.startswith(".") for root in counted):
            raise NotTrials(_UNCOUNTED)
        turn, experiment, entries = self._played(roles, None)
        left, comparison, right = _compared(test)
        counts = [(c, found) for c, found in zip(turn.channels, entries, strict=True) if c.slot.root in counted]
        if names.mentioned([test]) & {*turn.variables, *roles.watched} - counted or any(c.is_keyed for c, _ in counts):
            raise NotTrials(_UNCOUNTED)

        def gap(turns: int) -> Any:
            now = {c.slot.root: self._new(c, Sample(experiment, turns, found)) for c, found in counts}
            if not is_number(value := self.run.evaluate(ast.BinOp(left, ast.Sub(), right), self.scope, now)):
                raise NotTrials(_UNCOUNTED)
            return Limit.of(value)

        start, step = gap(0).value, gap(1) - gap(0)
        sign = -1 if step.value < 0 else 1
        start, step = sign * start, sign * step
        is_fixed = not step.slopes
        goal = -start / step.value if is_fixed and step.value else -start
        is_inclusive = isinstance(comparison, ast.LtE | ast.GtE)
        is_chance = step.is_whole and step.variance() == step.value * (1 - step.value) and len(experiment.shares) == 1
        is_right_way = isinstance(comparison, (ast.Lt | ast.LtE) if sign > 0 else (ast.Gt | ast.GtE))
        is_right_way |= isinstance(comparison, ast.NotEq) and bool(goal.is_integer)
        count = int(sympy.floor(goal) + 1 if is_inclusive else sympy.ceiling(goal))
        is_linear = gap(2).value - 2 * gap(1).value + gap(0).value == 0
        if not (step.value and is_right_way and is_linear and (is_fixed or is_chance)):
            raise NotTrials(_UNCOUNTED)
        if count < (MANY_TRIALS if len(experiment.shares) > 1 else least if is_fixed else LEAST_TRIALS):
            self.run.has_few_trials = True
            raise NotTrials("it has too few turns")
        turns: Any = count if is_fixed else count / step
        experiment.trials = int(sympy.ceiling(Limit.of(turns).value))
        if experiment.trials > most or not (is_fixed or most == math.inf or (most - turns).is_beyond(CLEAR_GAP)):
            raise NotTrials("it may be left early")
        if not is_fixed:
            turns.is_whole = True
        self._leave(turn, experiment, turns, entries)
        self._watch(roles)

    def _roles(self, index: Any) -> Roles:
        if any(map(leaves, self.loop.body)):
            raise NotTrials("it may be left early")
        return Roles(self.loop.body, index, self.scope, self.run)

    def _unnumbered(self, index: list[str], items: Any) -> tuple[Roles, range] | None:
        """Return the roles and the turns of the loop without its warm-up or its running means, if that is sound."""
        if type(items) is not range or len(index) != 1 or len(items) < 2:
            return None
        written = self.loop
        self.loop, relied_on = numbering.as_sums(written, items, self.scope)
        with suppress(NotTrials):
            if relied_on:
                roles = self._roles(index)
                if all(len(roles.collected.get(name, ())) == 1 for name in relied_on):
                    return roles, items
            elif settled := numbering.without_warm_up(written, items, self.scope):
                self.loop, items, start = settled
                roles = self._roles(index)
                # What is collected in the warm-up too would be counted short.
                late = [site for node in self.loop.body[start:] for site in sites_in(node)]
                is_collected = all(site.root in roles.collected for site in late)
                if is_collected and len(late) == sum(map(len, roles.collected.values())) and not roles.watched:
                    return roles, items
        self.loop = written
        return None

    def _holds_trials(self, roles: Roles, turns: int) -> bool:
        """Tell whether each turn seems to run an experiment of many more trials. It is only a choice of method."""
        numbers = [value for value in roles.values.values() if type(value) is int]
        has_loop = False
        for unit, nodes in roles.code():
            numbers += [value for value in (unit.function.__defaults__ or () if unit else ()) if type(value) is int]
            for node in nodes_in(nodes):
                if (isinstance(node, ast.Call) and not Reach([node.func], self.scope, self.run).draws) or getattr(
                    getattr(node, "func", None), "id", ""
                ) in self.run.loud_names:
                    numbers += [a.value for a in node.args if isinstance(a, ast.Constant) and type(a.value) is int]  # type: ignore[attr-defined]
                if isinstance(node, ast.For | ast.ListComp | ast.GeneratorExp):
                    has_loop |= Reach([node], self.scope, self.run).draws
        return has_loop and max(numbers, default=0) >= max(MANY_TRIALS, 2 * turns)

    @staticmethod
    def _on_classes(roles: Roles) -> set[str]:
        """Return the attributes that would be found on a class if an object lacked them."""
        return {f".{k}" for owner in roles.owners for k in getattr(owner, "__dict__", ()) if hasattr(type(owner), k)}

    def _played(self, roles: Roles, trials: int | None) -> tuple[Turn, Experiment, list[list[Entry]]]:
        if not roles.collected:
            raise NotTrials("it only reads running totals" if roles.watched else "it collects no result")
        read_early = self._on_classes(roles)
        while True:
            turn = Turn(roles, self.loop, self.run, read_early)
            player, drift = Player(turn), Drift()
            (context := copy_context()).run(WATCHER.set, drift.note)
            try:
                experiment, entries = context.run(experiment_of, player, trials)
            except ReadEarly as early:
                if early.args[0] in read_early:
                    raise early.args[1] from None
                read_early.add(early.args[0])
                continue
            experiment.reading = player.reading
            if self.run.is_gathering:
                experiment.siblings = self.run.siblings[self.loop.filename, self.loop.node.lineno]
                experiment.siblings.append(experiment)
            return turn, experiment, [drift.restored(k, found) for k, found in enumerate(entries)]

    def _set(self, slot: Slot, value: Any) -> None:
        old = self.scope.value(slot.root) if slot.owner is None else vars(slot.owner).get(slot.root[1:])
        if isinstance(old, MUTABLE | Sample) and self.run.see(old) is not value:
            self.run.replace(old, value)
        if slot.owner is None:
            self.updates[slot.root] = value
        else:
            vars(slot.owner)[slot.root[1:]] = value

    def _leave(self, turn: Turn, experiment: Experiment, turns: Any, entries: list, is_moved: bool = False) -> None:
        if experiment not in self.run.experiments:
            self.run.experiments.append(experiment)
        for slot in turn.scratch:
            (self.updates if slot.owner is None else vars(slot.owner))[slot.root.lstrip(".")] = no_limit(_LAST)
        decks = [(Slot(name), turn.values[name]) for name in turn.reshuffled] + turn.first_decks
        for slot, items in decks:
            self._set(slot, Shuffled.of(items))
        for slot in turn.kept if experiment.is_carried else ():
            if not self.run.holds_objects(turn.value(slot)):
                self._set(slot, no_limit(_LAST))
        for channel, found in zip(turn.channels, entries, strict=True):
            (pairs := Sample(experiment, turns, found)).is_moved = is_moved
            try:
                self._set(channel.slot, self._new(channel, pairs))
            except Unread as error:
                self._set(channel.slot, unread(str(error)))

    def _new(self, channel: Channel, pairs: Sample) -> Any:
        old, kind = channel.value, channel.kind
        if not any(entry.item[0] for entry in pairs.entries) and not channel.is_keyed:
            power = channel.power
            return _joined(old, kind, pairs.map(lambda pair: pair[1] ** power if power > 1 else pair[1], False))
        if isinstance(old, np.ndarray) and old.dtype.kind != "O" and not _fits(old.dtype, pairs):
            raise Unread("the array's type may not hold what is added to it. Make it an array of floats")
        if any(count.is_endless() for entry in pairs.entries for count in counts_in(entry.item[0])):
            is_tally = all(len(e.item[0]) == 1 and type(e.item[1]) is int and e.item[1] == 1 for e in pairs.entries)
            if not (is_tally and kind is Kind.ADD and isinstance(old, dict) and not any(old.values())):
                raise Unread("the tally's keys have no bound, so some games miss its places. Append to a list")
            return pairs.map(lambda pair: pair[0][0]).tally()
        size, ranks = (len(old), orders.ranks_in(old)) if isinstance(old, dict) else (None, [])
        for path, sample in pairs.by_key().items():
            old = self._stored(old, path, kind, sample)
        return orders.in_ranks(old, ranks) if isinstance(old, dict) and len(old) == size else old

    def _stored(self, old: Any, path: tuple, kind: Kind, sample: Sample) -> Any:
        old = self.run.see(old)
        if not path:
            return _joined(old, kind, sample)
        if isinstance(old, OpenTally):
            raise Unread("a tally that has no end is added to again. Use a new one for each experiment")
        old = self.run.widened(old)
        sample.experiment.has_drawn_keys |= isinstance(old, dict) and path[0] not in old
        is_missing = isinstance(old, dict) and path[0] not in old and not hasattr(old, "__missing__")
        inner = ({} if path[1:] else [] if kind is Kind.APPEND else 0) if is_missing else old[path[0]]
        new = self._stored(inner, path[1:], kind, sample)
        if not (isinstance(inner, np.ndarray) and inner.base is not None):
            if isinstance(inner, list) and new is not inner:
                self.run.replace(inner, new)
            old[path[0]] = new
        return old

    def _watch(self, roles: Roles) -> None:
        """Run the statements that watch the totals, as in the last turn."""
        appended = {site.root for node in self.loop.body for site in sites_in(node) if site.kind is Kind.APPEND}
        for root in roles.watched:
            for owner, old in roles.holders(root):
                value = old if is_aside(old) else Running() if root in appended else unread(FOLLOWED)
                if owner is None and root not in appended and root in names.assigned(self.loop.body):
                    self.updates[root] = value
                else:
                    self._set(Slot(root, owner), value)
        for node in roles.watchers:
            with suppress(Unread), self.run.output.unless_failed():
                self.updates |= self.run.execute(node, self.scope, self.updates)


def _fits(kind: np.dtype, pairs: Sample) -> bool:
    """Tell whether an array of this type keeps the totals as they are."""
    amounts = (factor for entry in pairs.entries for factor in terms_of(entry.item[1]).values())
    if kind.itemsize < 4 or kind.kind == "f":
        return kind.itemsize >= 4
    if not all(getattr(factor, "is_integer", False) for factor in amounts):
        return False
    totals = (Limit.of(sample.sum()).value for sample in pairs.by_key().values())
    return all(np.iinfo(kind).min <= total <= np.iinfo(kind).max for total in totals)


def _joined(old: Any, kind: Kind, sample: Sample) -> Any:
    """Return what a place holds once it has collected the sample."""
    if isinstance(old, Unknown):
        return old
    if kind is Kind.ADD:
        if isinstance(old, list | str | Sample):
            raise Unread("sequences are joined with +. Use append")
        return old + sample.sum() if sample.entries else old
    if kind in (Kind.MAX, Kind.MIN):
        end = sample.max() if kind is Kind.MAX else sample.min()
        if isinstance(end, Unknown):
            return end
        return (max if kind is Kind.MAX else min)(end, old, key=lambda value: Limit.of(value).value)
    if isinstance(old, Sample) or ((kind is Kind.APPEND or isinstance(old, dict)) and len(old)):
        raise Unread("the list holds other items besides those of these trials. Start it empty")
    if kind is Kind.STORE:
        return _filled(old, sample)
    sample.is_array = isinstance(old, np.ndarray)
    return sample if sample.entries else old


def _filled(old: Any, sample: Sample) -> Any:
    """Return a list or a dict that has one place for each turn. A turn that stores nothing leaves what was there."""
    entries, experiment, is_array = list(sample.entries), sample.experiment, isinstance(old, np.ndarray)
    if (entries and not sample.by_outcome()) or not (isinstance(old, dict) or len(old) == sample.turns):
        raise Unread("the list does not get just one result for each of its places. Append to an empty one")
    if isinstance(old, dict):
        return ByTrial(sample)
    if missing := set(experiment.outcomes) - sample.by_outcome().keys():
        if not is_number(old[0]) or (old.any() if is_array else old.count(old[0]) < len(old)):
            raise Unread("some places of the list keep their old values. Append to an empty one")
        entries += [Entry(outcome, {ONE: 1}, 0 if is_array else old[0]) for outcome in missing]
    filled = Sample(experiment, sample.turns, entries)
    return filled.astype(old.dtype) if is_array else filled


def _compared(test: ast.expr) -> tuple[ast.expr, ast.cmpop, ast.expr]:
    opposites = {ast.Gt: ast.LtE, ast.GtE: ast.Lt, ast.Lt: ast.GtE, ast.LtE: ast.Gt, ast.Eq: ast.NotEq}
    match test:
        case ast.Compare(left, [comparison], [right]):
            return left, comparison, right
        case ast.UnaryOp(ast.Not(), ast.Compare(left, [comparison], [right])) if type(comparison) in opposites:
            return left, opposites[type(comparison)](), right
        case ast.Name():
            return test, ast.NotEq(), ast.Constant(0)
    raise NotTrials(_UNCOUNTED)
