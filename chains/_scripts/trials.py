"""Find the law of a turn from each state that it may carry over, and so what each of its channels collects."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, Iterator
from contextlib import AbstractContextManager, nullcontext
from fractions import Fraction
from typing import Any

import numpy as np

from chains._api.chain import Chain
from chains._base.deadline import check_time
from chains._base.errors import ChainError, TooLarge
from chains._base.limits import limits, limits_given
from chains._scripts.counts import Entry, Row, mapped, named_row, opened, terms_of
from chains._scripts.experiment import ONE, Experiment, Outcome
from chains._scripts.flat_turn import flat_turn
from chains._scripts.limits import Unread
from chains._scripts.recorder import Log, Recorder, from_any, frozen
from chains._scripts.roles import NotTrials
from chains._scripts.samples import Sample
from chains._scripts.turn import Slot, Turn
from chains._scripts.writing import Writer
from chains._simulation.checking.cpython import Dealer
from chains._simulation.checking.law import LONGEST_GAME
from chains._simulation.experiments.ledger import OverBudget, Unsolved
from chains._simulation.results import Counted, label_of
from chains._simulation.routes import by_experiments, read_game
from chains._simulation.running.world import World
from chains._simulation.values.exact_floats import ExactFloat

MAX_CARRIED, MAX_CELLS = 2000, 400
STATES_A_READING, FEW_GAMES, SCOUTING_WORK = 40, 3, 120
LEAST_CARRIED_TURNS = 1000
"""Fewer turns than this, if each depends on the last, are one game and no long run."""
Found = tuple[Experiment, list[list[Entry]]]


class ReadEarly(Exception):
    """A turn reads this attribute before it sets it."""


class Player:
    """A turn's function, with the copies that it is played on. `cells` are those of each channel that has some."""

    def __init__(self, turn: Turn) -> None:
        self.turn, self.may_be_flat = turn, False
        self._writer = Writer(turn)
        self.function, self._copier = self._writer.function()
        self.cells: dict[int, list[Hashable]] = {}
        self._owners = tuple(map(self._copier.copy, turn.owners))
        self._variables = {name: self._copier.copy(turn.values[name]) for name in turn.reshuffled}
        first = self._first_values = tuple(self._copier.copy(turn.value(slot)) for slot in turn.kept)
        self._start_from(first)
        self.first = label_of(frozen(first, self._owners, []), []) if first and not turn.run.is_one_game else None
        for slot in turn.scratch:
            if slot.owner is not None:
                fields = vars(self._copier.copy(slot.owner))
                del fields[slot.root[1:]]
        for slot, deck in turn.first_decks:
            self._set(Slot(f"{slot.root}_at_first", slot.owner), self._copier.copy(getattr(deck, "_items", deck)))

    def _set(self, slot: Slot, value: Any) -> None:
        if slot.owner is None:
            self._variables[slot.root] = value
        else:
            vars(self._copier.copy(slot.owner))[slot.root[1:]] = value

    def _start_from(self, values: tuple) -> None:
        for slot, value in zip(self.turn.kept, values, strict=True):
            self._set(slot, value)

    def _arguments(self, item: Any, recorders: Iterator[Any]) -> tuple:
        for channel, recorder in zip(self.turn.channels, recorders, strict=False):
            self._set(channel.slot, 0 if channel.is_plain else recorder)
        return item, self._owners, *(self._variables[name] for name in self._writer.parameters)

    def _call(self, states: list[Hashable]) -> tuple[Any, tuple]:
        """Return the function and the arguments that play a turn from any of these states."""
        recorders = [
            Recorder(c.is_sum, self.cells.get(k), self._copier.records) for k, c in enumerate(self.turn.channels)
        ]
        starts = []
        for state in states:
            if state is not None:
                self._start_from(self._thawed(state, []) if state != self.first else self._first_values)
            starts.append(self._arguments(0, iter(recorders)))
        return (from_any, (self.function, starts)) if states[1:] else (self.function, starts[0])

    def some_successors(self, state: Hashable) -> Iterator[Hashable]:
        """Yield states that a turn from this one leaves, as a few games in CPython show. That is far quicker."""
        (world := World()).changes_arguments = True
        dealer = Dealer(world, (*self._call([state]), {}))
        while not dealer.is_exhausted and dealer.work < SCOUTING_WORK:
            if (game := dealer.play(LONGEST_GAME)) is None or game.error or not game.chance:
                return
            if not _has_floats(after := dict(game.result)["state", 0, 0]):  # type: ignore[call-overload]
                yield after

    def chain(self, states: list[Hashable]) -> Chain:
        """Return the chain of a turn from any of these states. It is read again for as long as it needs more cells."""
        while True:
            try:
                model, self.reading = read_game(*self._call(states), {}, needs_joint_law=False)
            except ChainError as error:
                cause = error.__context__
                if isinstance(cause, AttributeError) and f".{cause.name}" in self.turn.attributes:
                    raise ReadEarly(f".{cause.name}", error) from None
                raise
            chain = Chain(model)
            missed = [(k, cell) for ending in chain.absorbing for (k, role, _), cell in ending if role == "missed"]  # type: ignore[attr-defined]
            if not missed:
                return chain
            if any(one in self.cells.get(k, ()) for k, cell in missed for one in cell):  # No float finds its fraction.
                raise Unread("a trial collects several floats that are rounded. Collect whole numbers, or one in each")
            for k, cell in dict.fromkeys(missed):
                cells = self.cells.setdefault(k, self._first_cells(k))
                cells += [one for one in cell if one not in cells]
                if len(cells) > MAX_CELLS:
                    raise TooLarge(f"A trial collects more than {MAX_CELLS} different results. Collect one in each.")

    def _first_cells(self, number: int) -> list[Hashable]:
        channel = self.turn.channels[number]
        if not channel.is_sum or not isinstance(old := channel.value, list | dict | np.ndarray) or len(old) > MAX_CELLS:
            return []
        keys = list(old) if isinstance(old, dict) else range(len(old))
        return [(key,) for key in keys if isinstance(old[key], int | float | np.number)]

    def logs(self, item: Any) -> list[tuple[int, tuple]]:
        """Return what a turn that reads this item collects, and in which channel. It makes no draw."""
        report = self.function(*self._arguments(item, iter(Log, None)))
        if self.first is not None and label_of(report.pop(("state", 0, 0)), []) != self.first:
            raise Unread("the loop over the results carries something from one to the next. Keep to sums and counts")
        return [(k, pair) for (k, _, _), log in report.items() for pair in log]

    def _thawed(self, state: Any, seen: list[Any]) -> Any:
        kind, held = state
        match kind:
            case "float":
                return ExactFloat(float.fromhex(held[1]), Fraction(held[0]))
            case "truth" | "plain":
                return bool(held) if kind == "truth" else held
            case "owner" | "seen":
                return (self._owners if kind == "owner" else seen)[held]
            case "tuple":
                return tuple(self._thawed(part, seen) for part in held)
            case "array":
                seen.append(np.array(self._thawed(held, [])))
                return seen[-1]
            case "other":
                raise Unread("a Counter or defaultdict is carried from turn to turn, and read. Use a plain dict")
        made = deque(maxlen=held[1]) if kind == "deque" else {"list": list, "set": set, "dict": dict}[kind]()
        seen.append(made)
        items = [self._thawed(part, seen) for part in (held[0] if kind == "deque" else held)]
        (made.extend if isinstance(made, list | deque) else made.update)(items)
        return made


def modest_limits() -> AbstractContextManager[None]:
    """Return the limits for a reading that seldom succeeds if it is large, so that a refusal comes soon."""
    return nullcontext() if limits_given() else limits(states=20_000, moves=200_000, bytes=100_000_000)


def experiment_of(player: Player, trials: int | None) -> Found:
    """Return the experiment, and for each channel its entries, whose items are pairs of keys and a value."""
    if (flat := _flat_experiment(player, trials, is_thrifty=True)) is not None:
        return flat
    try:
        return _recorded_experiment(player, trials)
    except TooLarge:
        if not player.may_be_flat or (flat := _flat_experiment(player, trials, is_thrifty=False)) is None:
            raise
        return flat


def _flat_experiment(player: Player, trials: int | None, is_thrifty: bool) -> Found | None:
    if (function := flat_turn(player.turn, player.function.__globals__)) is None:
        return None
    try:
        model, player.reading = by_experiments(function, (), {}, is_thrifty)
    except Unsolved as unsolved:
        player.may_be_flat = isinstance(unsolved, OverBudget)
        return None
    chain = Chain(model)
    outcomes = [Outcome(0, chain, ending, chance, 0) for ending, chance in chain.endings().items()]
    experiment = Experiment(outcomes, trials or 1)
    entries: list[list[Entry]] = [[] for _ in player.turn.channels]
    for outcome in outcomes:
        for k, given in enumerate(as_python(outcome.ending)):
            given = opened(experiment, outcome, k) if given is Counted.COST else given
            pairs: Any = [((), given)] if player.turn.channels[k].is_plain else given
            entries[k] += [Entry(outcome, {ONE: 1}, (tuple(keys), value)) for keys, value in pairs]
    return experiment, entries


def _outcomes(player: Player, trials: int | None) -> tuple[list[Outcome], list[dict[int, list[Hashable]]]]:
    """Return the outcomes of a turn from each state that can be carried over, and the cells that it had in each."""
    states, numbers, outcomes = [player.first], {player.first: 0}, []
    cells: list[dict[int, list[Hashable]]] = []

    def number(state: Hashable) -> int:
        if numbers.setdefault(state, len(states)) == len(states):
            states.append(state)
        if len(states) > 1 and trials is not None and trials < LEAST_CARRIED_TURNS:
            raise NotTrials(f"its {trials} turns depend on each other, and are too few for a long run")
        if len(states) > MAX_CARRIED:
            carried = ", ".join(dict.fromkeys(f"`{slot.root.lstrip('.')}`" for slot in player.turn.kept))
            raise Unread(
                f"what is carried from turn to turn ({carried}) takes more than {MAX_CARRIED:,} values, or has no "
                "bound. If each trial should start afresh, set it inside the loop"
            )
        return numbers[state]

    scouted = 1
    while (done := len(cells)) < len(states):
        # Objects cannot be in several states at once.
        size = 1 if player.turn.owners else STATES_A_READING
        while scouted < len(states):
            check_time()
            for games, after in enumerate(player.some_successors(states[scouted]), 1):
                number(after)
                if games >= FEW_GAMES and scouted + 1 < len(states):
                    break
            scouted += 1
        batch = states[done : done + size]
        with modest_limits() if player.first and not done else nullcontext():
            chain = player.chain(batch)
        cells += [{k: list(known) for k, known in player.cells.items()}] * len(batch)
        for ending, chance in chain.endings().items():
            parts = dict(ending)
            start = done + int(parts.get(("start", 0, 0), 0))
            outcomes.append(Outcome(start, chain, ending, chance * len(batch), number(parts.get(("state", 0, 0)))))
    return outcomes, cells


def _has_floats(state: Any) -> bool:
    return any(map(_has_floats, state)) if isinstance(state, tuple) else isinstance(state, float)


def _recorded_experiment(player: Player, trials: int | None) -> Found:
    outcomes, cells = _outcomes(player, trials)
    experiment = Experiment(outcomes, trials or 1)
    if trials is not None and 10 * experiment.settling_time() > trials:
        raise Unread("much of the run passes before it settles, so it has no long run. Start each trial afresh")
    entries: list[list[Entry]] = [[] for _ in player.turn.channels]
    early: list[tuple[int, Entry]] = []
    for outcome in outcomes:
        for k, entry in _entries(experiment, outcome, player, cells[outcome.start]):
            entries[k].append(entry) if outcome.start in experiment.shares else early.append((k, entry))
    for k, entry in early:
        is_sum = player.turn.channels[k].is_sum
        if (mark := _mark(entry, is_sum)) is None or mark not in (_mark(later, is_sum) for later in entries[k]):
            raise NotTrials("its first turns give results that later ones do not, so it has no long run")
    return experiment, entries


def _mark(entry: Entry, is_sum: bool) -> str | None:
    """Return the text of the keys that an entry adds to, or of what it appends, unless some of that is open."""
    keys, value = entry.item
    parts = keys if is_sum else (*keys, value)
    return repr(parts) if all(isinstance(part, int | float | str | None) for part in parts) else None


def _entries(experiment: Experiment, outcome: Outcome, player: Player, cells: dict) -> Iterator[tuple[int, Entry]]:
    found: dict[Any, dict[str, dict[Any, Any]]] = {}
    for name, label in outcome.ending:  # type: ignore[attr-defined]
        value = opened(experiment, outcome, name) if label is Counted.COST else as_python(label)
        found.setdefault(name[0], {}).setdefault(name[1], {})[name[2]] = value
    for k, parts in found.items():
        if k in ("start", "state"):
            continue
        keys = tuple(value for _, value in sorted(parts.get("key", {}).items()))
        for place, amount in parts.get("cell", {}).items():
            if type(amount) is not int or amount:
                cell, is_sum = as_python(cells[k][place]), player.turn.channels[k].is_sum
                yield k, Entry(outcome, {ONE: 1}, (cell, amount)) if is_sum else Entry(outcome, terms_of(amount), cell)
        if "sum" in parts and (type(amount := parts["sum"][0]) is not int or amount):
            yield k, Entry(outcome, {ONE: 1}, ((), amount))
        if "item" in parts:
            yield k, Entry(outcome, {ONE: 1}, (keys, Row(value for _, value in sorted(parts["item"].items()))))
        if named := sorted(parts.get("attribute", {}).items()):
            kind = named_row(tuple(name for (_, name), _ in named))
            yield k, Entry(outcome, {ONE: 1}, (keys, kind(value for _, value in named)))
        if "field" in parts or "value" in parts:
            fields = {key: value for (_, key), value in sorted(parts.get("field", {}).items())}
            yield k, Entry(outcome, {ONE: 1}, (keys, fields or parts["value"][0]))


def as_python(label: Any) -> Any:
    """Return a result with each fraction as a float that remembers it, so that it equals the script's own floats."""
    if type(label) is tuple:
        return Row(map(as_python, label))
    if isinstance(label, tuple):
        return {key: as_python(part) for key, part in label}
    return ExactFloat(float(label), label) if type(label) is Fraction else label


def read_through(player: Player, sample: Sample) -> list[list[Entry]]:
    """Return the entries that each channel gets from a loop over the results of earlier trials."""
    entries: list[list[Entry]] = [[] for _ in player.turn.channels]
    for entry in mapped(sample.entries, player.logs):
        entries[entry.item[0]].append(Entry(entry.outcome, entry.weight, entry.item[1]))
    return entries
