"""From a function that plays one game to the model of that game."""

from __future__ import annotations

import math
import traceback
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from types import MethodType
from typing import Any

import numpy as np
import sympy

from chains._base.collector import collector_paused
from chains._base.deadline import OutOfTime
from chains._base.errors import ChainError, TooLarge
from chains._base.limits import limits
from chains._documents.names import printable, quoted, shortened
from chains._model.explore import Explored
from chains._model.model import Model
from chains._model.rows import Runs, weigh_rows
from chains._model.table import Table
from chains._numbers.ratio import Ratio, Scalar
from chains._simulation.checking.fit import check_fit
from chains._simulation.code.routine import Frame, Routine, failing_place
from chains._simulation.results import Counted, cost_name, is_number, parts_of
from chains._simulation.running.costs import Charging, arrivals
from chains._simulation.running.draw_notes import DrawNote, MergeNote, merges
from chains._simulation.running.graph import Ending, Graph
from chains._simulation.running.machine import Machine
from chains._simulation.running.orders import MAX_PERMUTED, Ordering, drawn_orders, trial_order
from chains._simulation.running.plan import Plan
from chains._simulation.running.positions import Position, line_of, variables_of
from chains._simulation.running.world import World
from chains._simulation.values.context import MACHINE, Oversize, Refusal, Restart, Unusable
from chains._simulation.values.domains import LongCount, Symmetry
from chains._simulation.values.functions import Function
from chains._totals.law import Law

ORDER_MOVES = 5000
"""About this many moves are spent on the other orders of sets, but a large game is still tried in one."""
NEEDED_ORDER_MOVES = 40_000
"""This many, and a few times the work of the game itself, are spent if only all orders can show the law."""
PLAIN_TRIAL_MOVES = 20_000
"""So many moves are spent to see whether the long counts of a column are costs, which only plain cells can be."""
NAMED_STATES = 2000
"""In a larger game, the states are named by their lines alone."""


@dataclass(frozen=True)
class SimulationSummary:
    """What was understood of a function."""

    name: str
    draws: tuple[DrawNote, ...]
    variables: tuple[str, ...]
    counters: tuple[str, ...]
    merged: tuple[MergeNote, ...] = ()
    reductions: tuple[str, ...] = ()


Exploration = tuple[Model, SimulationSummary, Graph, dict[Hashable, Charging]]


def read_simulation(
    play: Callable[..., Any],
    args: tuple,
    kwargs: dict[str, Any],
    symmetry: Symmetry | None = None,
    needs_joint_law: bool = True,
) -> tuple[Model, SimulationSummary]:
    world, plan = World(), Plan(symmetry)
    with _running(Machine(world, plan)):
        call = _call(world, play, args, kwargs)
    model, reading = _settled(world, plan, call, (play, args, kwargs))
    if needs_joint_law and any(_counters_in(state) > 1 for state in model.named(model.table.ended)):
        # The joint law of two costs is not known, so they go into the state if there is room.
        plan.hides_nothing = True
        try:
            return _settled(world, plan, call, (play, args, kwargs))
        except TooLarge:
            pass
    return model, reading


def _counters_in(label: Hashable) -> int:
    return sum(part is Counted.COST for part in parts_of(label).values())


def _call(world: World, play: Any, args: tuple, kwargs: dict[str, Any]) -> Frame:
    function = world.argument(play, getattr(play, "__name__", "the function"))
    args = tuple(world.argument(value, "an argument") for value in args)
    kwargs = {name: world.argument(value, name) for name, value in kwargs.items()}
    while type(function) in (MethodType, partial):
        if isinstance(function, partial):
            args, kwargs, function = (*function.args, *args), function.keywords | kwargs, function.func
        else:
            function, args = function.__func__, (function.__self__, *args)
    if type(function) is Unusable and callable(play):
        function._unsupported()
    if type(function) is not Function or function.routine.is_generator:
        raise ChainError(
            "`exactly` takes a function that plays one game and returns its result, as in exactly(play, 6), "
            f"and not {quoted(play)}."
        )
    try:
        return function.frame(args, kwargs)
    except TypeError as error:
        raise ChainError(f"{error}. Give its arguments after it, as in exactly(play, n=6).") from None


@collector_paused()  # The graph is gone before the collector wakes, and is never searched.
def _settled(world: World, plan: Plan, call: Frame, given: tuple[Any, tuple, dict]) -> tuple[Model, SimulationSummary]:
    model, reading, graph, chargings = _with_or_without_tokens(world, plan, call)
    check_fit(graph, chargings, given, reading.name)
    return model, reading


def _with_or_without_tokens(world: World, plan: Plan, call: Frame) -> Exploration:
    """Explore with tokens, and then without them if they may be the cause of a refusal."""
    symmetry, plain = plan.symmetry, Plan(Symmetry(least=math.inf))
    plain.hides_nothing = plan.hides_nothing
    try:
        try:
            return _restarted(world, plan, call)
        except LongCount:
            symmetry.counts_freely = symmetry.is_speculative = True
        with suppress(ChainError), limits(moves=PLAIN_TRIAL_MOVES):
            return _restarted(world, plain, call)
        return _restarted(world, plan, call)
    except ChainError as error:
        if not symmetry.in_use() or (isinstance(error, TooLarge) and not symmetry.is_speculative):
            raise
        with suppress(TooLarge):
            return _restarted(world, plain, call)
        raise


def _restarted(world: World, plan: Plan, call: Frame) -> Exploration:
    while True:
        plan.is_stale = False
        if plan.symmetry.has_changed:
            plan.start_afresh()
        with suppress(Restart):
            model, _, graph, _ = found = _explored(Machine(world, plan), call)
            if graph.machine.unordered_at is not None:
                _check_orders(graph, call, model, *graph.machine.unordered_at)
            return found


def _check_orders(graph: Graph, call: Frame, model: Model, routine: Routine, block: int) -> None:
    """Follow all orders if there is room. Trial orders only guard a law for which there is another reason."""
    first, law = graph.machine, _fingerprint(model)

    def agrees(ordering: Ordering, only_doubts: bool = False) -> bool:
        machine = Machine(first.world, first.plan, ordering)
        machine.orders_only_doubts = only_doubts
        return _fingerprint(_explored(machine, call)[0]) == law

    def agrees_in_all(moves: int, only_doubts: bool) -> bool | None:
        with suppress(TooLarge), limits(moves=moves):
            return agrees(drawn_orders(), only_doubts)
        return None

    is_sound = agrees_in_all(ORDER_MOVES + graph.moves, False) if first.largest_ordered <= MAX_PERMUTED else None
    if is_sound is None:
        trials = max(min(ORDER_MOVES // graph.moves, first.largest_ordered), 1)
        is_sound = all(agrees(trial_order(trial)) for trial in range(trials))
        if is_sound and first.needs_all_orders:
            is_sound = agrees_in_all(NEEDED_ORDER_MOVES + 4 * int(graph.work()), True)
    if not is_sound:
        depends = "may depend" if is_sound is None else "depends"
        raise ChainError(
            f"In {routine.name}, near line {routine.blocks[block].line}: the result {depends} on the order of a set, "
            "which Python does not fix. Use sorted() on it."
        )


def _fingerprint(model: Model) -> tuple:
    chances = {model.states[i]: chance for i, chance in model.analysis.resting_places().items()}
    return chances, [Law(model, cost).moment(order) for cost in sorted(model.costs) for order in (1, 2, 3)]


@contextmanager
def _running(machine: Machine) -> Iterator[None]:
    """Make this the current machine, and put whatever goes wrong in the user's terms."""
    token = MACHINE.set(machine)
    try:
        with np.errstate(divide="raise", invalid="raise", over="raise"):
            yield
    except (ChainError, OutOfTime):
        raise
    except (Refusal, Exception) as error:
        if machine.plan.is_stale:
            raise Restart from None
        machine.note_effect()  # CPython may end a loop before it comes to this turn.
        if (relation := _undecided_relation(error)) is not None:
            raise ChainError(
                f"{_where(machine, error)}the game asks whether {printable(str(relation))}, which depends on the value "
                "of a symbol. Give it a value, or take that test out: a symbol that is a chance is taken to lie "
                "between 0 and 1 anyway."
            ) from None
        if isinstance(error, TypeError) and machine.plan.drop_stand_ins():
            raise Restart from None
        problem = str(error) if isinstance(error, Refusal) else f"some games raise {type(error).__name__}: {error}"
        kind = TooLarge if isinstance(error, Oversize | RecursionError | MemoryError) else ChainError
        raise kind(f"{_where(machine, error)}{printable(problem).rstrip('.')}.") from None
    finally:
        MACHINE.reset(token)


def _undecided_relation(error: BaseException) -> sympy.Rel | None:
    """Return the inequality of which sympy could not tell the truth, if that is what raised the error."""
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    return frame.f_locals["self"] if frame.f_code is sympy.Rel.__bool__.__code__ else None


def _where(machine: Machine, error: BaseException) -> str:
    if place := failing_place(error.__traceback__):
        return f"In {place[0].name}, line {place[1]}: "
    if not machine.stack:
        return ""
    routine, block = machine.place()
    return f"In {routine.name}, line {routine.blocks[block].line}: "


def _explored(machine: Machine, call: Frame) -> Exploration:
    with _running(machine):
        graph = Graph(machine, call)
        graph.explore()
        machine.world.check_unchanged()
        labels = [state.label for state in graph.states if isinstance(state, Ending)]
        arriving = arrivals(graph)
        _refuse_endless(graph, arriving, call[0].name)
        if labels == [None]:
            raise ChainError(f"{call[0].name} returns nothing. Make it return the result of the game, not print it.")
        chargings = {key: Charging(graph, arriving, key) for key in _numeric_parts(labels)}
        counters = tuple(dict.fromkeys(name for charging in chargings.values() for name in charging.counters()))
        sample = {} if machine.ordering else graph.sample()
        varying = tuple(name for name, texts in sample.items() if len({*texts} - {"counted"}) > 1)
        model = _model(graph, {cost_name(key): charging for key, charging in chargings.items()}, varying)
        machine.signs.check_unequal(lambda: model.assumptions)
    merged, reductions = merges(graph.freezer), tuple(dict.fromkeys(machine.world.reductions))
    reading = SimulationSummary(call[0].name, machine.notes.draws(), varying, counters, merged, reductions)
    return model, reading, graph, chargings


def _numeric_parts(labels: list[Hashable]) -> list[Hashable]:
    return list({key: None for label in labels for key, part in parts_of(label).items() if is_number(part)})


def _refuse_endless(graph: Graph, arriving: list[list[tuple[int, Any]]], name: str) -> None:
    ending = [number for number, state in enumerate(graph.states) if isinstance(state, Ending)]
    reached = set(ending)
    for target in ending:
        for source, _ in arriving[target]:
            if source not in reached:
                reached.add(source)
                ending.append(source)
    stuck = [state for number, state in enumerate(graph.states) if number and number not in reached]
    if stuck and isinstance(state := stuck[0], tuple):
        values = ", ".join(f"{key} = {text}" for key, text in variables_of(state).items() if text != "counted")
        draws = "".join(f" Line {note.line} draws {note.outcomes}." for note in graph.machine.notes.draws()[:3])
        raise ChainError(
            f"In {name}, line {line_of(state)}: the game may never end, and then it has no result. It cannot end from "
            f"here{f' with {shortened(values, 200)}' if values else ''}.{draws} Check the condition that ends it."
        )


def _model(graph: Graph, chargings: dict[str, Charging], varying: tuple[str, ...]) -> Model:
    def name(number: int, state: tuple | Ending) -> Hashable:
        if isinstance(state, Ending):
            return state.label
        shown = ""
        if varying and len(graph.states) <= NAMED_STATES:
            shown = ", ".join(f"{key}={text}" for key, text in variables_of(state).items() if key in varying)
        return Position(number, line_of(state), shown)

    first, opening = 0, {}
    if len(graph.edges[0]) == 1:  # What happens before the first draw is no move.
        ((first, _, transfer),) = graph.edges[0]
        if transfer or not graph.edges[first]:
            opening = {cost: charging.charge(first, transfer) for cost, charging in chargings.items()}
    names, rows = tuple(map(name, count(first), graph.states[first:])), graph.edges[first:]
    moves: list[Any] = [edge for row in rows for edge in row]
    targets, chances, transfers = ([move[part] for move in moves] for part in range(3))
    offsets = np.cumsum([0, *map(len, rows)])
    weights, totals = weigh_rows(_runs(chances), offsets, names, normalise=False)
    costs = {cost: charging.cost(targets, transfers) for cost, charging in chargings.items()}
    table = Table(offsets, np.array(targets, np.int64) - first, weights, totals, np.diff(offsets) == 0, {0: 1}, costs)
    return Model.of(Explored(names, table), opening_costs=opening)


def _runs(chances: list[Scalar]) -> Runs:
    """Return the chances as whole numbers over others. Most moves share their chance, so each is taken apart once."""
    keys = list(map(id, chances))
    parts: dict[int, tuple[Any, int]] = {
        key: (chance, 1) if type(chance) is Ratio else (int(chance.numerator), int(chance.denominator))
        for key, chance in dict(zip(keys, chances, strict=True)).items()
    }
    firsts = np.flatnonzero(np.diff(keys, prepend=0)).tolist()
    return Runs(firsts, *([parts[keys[first]][side] for first in firsts] for side in (0, 1)))
