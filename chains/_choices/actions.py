"""The building of a decision process by following every action."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import chain, islice
from operator import itemgetter
from typing import Any

import numpy as np

from chains._base.errors import ChainError, TooLarge, placed
from chains._base.limits import Limits, limits_in_force
from chains._base.progress import Progress
from chains._choices.process import Choice, DecisionProcess
from chains._documents.names import quoted
from chains._model.explore import Explorer, Until, start_shares
from chains._model.guard import Guard
from chains._model.naming import Naming
from chains._model.rows import weigh_rows
from chains._model.table import Table
from chains._solvers.matrix import entry_rows

Actions = Callable[[Any], Mapping[Any, Any]]

LEAST_REPEATED = 4
"""A shorter list of moves is read again in less time than it is looked up."""
FIRST_CREDIT, CHECK_EVERY_REPEATS = 600, 64
SIMPLE = 10**5
"""A float that equals a fraction with a smaller denominator is read as that fraction."""
_CHANCE = itemgetter(1)
_MOVES = "a list of moves, such as [(next_state, probability)]"


def explore_actions(
    start: Any, actions: Actions, until: Until | None, weights: bool, opponent: Until | None, max_states: int | None
) -> DecisionProcess:
    """Return the decision process of a game. The explorer of chains walks all of a state's moves at once, while `step`
    notes where each action's moves end. A list of moves that has been met before is not walked again.
    """
    walk = Explorer()
    shares = {walk.number(state): share for state, share in start_shares(start, weights)}
    made, names, bounds, firsts = walk.targets, list[Hashable](), [0], [0]
    repeats, met = dict[int, int](), _MetLists()  # the row of each choice that has none of its own

    def step(state: Hashable) -> Iterator[Any]:
        offered = _offered(state, actions, until)
        for action, moves in offered.items():
            names.append(action)
            if type(moves) is not list:
                moves = _as_moves(state, moves)
            if met.credit <= 0 or type(moves) is not list or len(moves) < LEAST_REPEATED:
                yield from moves
            elif (row := met.find(moves)) is None:
                yield from moves
                if met.wanted:
                    met.keep(met.wanted, moves, len(bounds) - 1)
            else:
                repeats[len(names) - 1] = row
                if not len(repeats) % CHECK_EVERY_REPEATS:
                    guard.check(walk.states, len(made) + met.repeated)
                continue
            if len(made) == bounds[-1]:
                raise ChainError(
                    f"From state {quoted(state)} it has no move with a positive probability. "
                    "Leave the action out, or let it move to a state in which the game is over."
                )
            bounds.append(len(made))
        if not offered:
            names.append(None)
            bounds.append(len(made))
        firsts.append(len(names))

    with Progress("Exploring") as progress:
        guard = _ActionGuard(limits_in_force(max_states), progress, actions, until)
        try:
            walk.run(step, None, None, guard)
        except ChainError as error:
            if isinstance(error, TooLarge) or len(names) < len(bounds) + len(repeats):  # it arose outside any action
                raise
            raise placed(error, f"The action {quoted(names[-1])}") from None
        guard.check(walk.states, len(made) + met.repeated)
    states = tuple(walk.states)
    groups, offsets, targets = (np.fromiter(part, np.int64, len(part)) for part in (firsts, bounds, made))
    walked = np.ones(len(names), bool)
    walked[list(repeats)] = False
    row_weights, totals = weigh_rows(walk.runs, offsets, _Choices(states, groups, names, walked), weights)
    ended = offsets[1:] == offsets[:-1]
    costs = {name: ledger.close(len(targets)) for name, ledger in walk.ledgers.items()}
    table = Table(offsets, targets, row_weights, totals, ended, shares, costs)
    rows = np.cumsum(walked) - 1
    rows[~walked] = list(repeats.values())
    opposed = np.zeros(len(states), bool)
    if opponent is not None:
        playing = np.flatnonzero(~ended[rows[groups[:-1]]])
        opposed[playing] = [bool(opponent(states[i])) for i in playing.tolist()]
    return DecisionProcess(Naming(states), table, groups, tuple(names), opposed, rows if repeats else None)


def _offered(state: Hashable, actions: Actions, until: Until | None) -> Mapping[Any, Any]:
    offered = {} if until is not None and until(state) else actions(state)
    if type(offered) is not dict and not isinstance(offered, Mapping):
        raise ChainError(
            f"actions({quoted(state)}) gave {quoted(offered)}. It must return a dict that gives each action "
            f"{_MOVES}, or {{}} where the game is over."
        )
    return offered


def _as_moves(state: Hashable, moves: Any) -> Iterable[Any]:
    if isinstance(moves, Mapping):
        return list(moves.items())
    if type(moves) is tuple:
        return list(moves)
    if isinstance(moves, Iterable) and not isinstance(moves, str):
        return moves
    raise ChainError(f"From state {quoted(state)} it gives {quoted(moves)}, but must give {_MOVES}.")


class _MetLists:
    """Lists of moves met so far, by their lengths and their first and last targets.

    Looking for one costs `credit`, which only repeats restore, so that little is sought or kept in vain.
    """

    def __init__(self) -> None:
        self.credit, self.repeated = FIRST_CREDIT, 0
        self._lists: dict[tuple, tuple[list[tuple], list[type] | None, int] | None] = {}
        self.wanted: tuple | None = None
        """The key of the list that was last not found, if it is worth keeping: one like it came, or many do repeat."""

    def find(self, moves: list[Any]) -> int | None:
        """Return the row of an equal list."""
        self.wanted = None
        try:
            key = len(moves), moves[0][0], moves[-1][0]
            if key not in self._lists:
                self._lists[key] = None
                self.wanted = key if self.credit > FIRST_CREDIT else None
            elif (kept := self._lists[key]) and kept[0] == moves and (not kept[1] or kept[1] == _kinds(moves)):
                self.credit += len(moves)
                self.repeated += len(moves)
                return kept[2]
            else:
                self.wanted = key
        except (LookupError, TypeError, ValueError):  # The explorer says what is wrong with a bad move.
            return None
        self.credit -= 1
        return None

    def keep(self, key: tuple, moves: list[Any], row: int) -> None:
        """Keep a copy of moves that the explorer has accepted, since the game may change its own list or dicts."""
        if {*map(type, moves)} == {tuple}:
            copy = [(*move[:2], dict(move[2])) if len(move) > 2 and move[2] is not None else move for move in moves]
            # A float is read as the simple fraction near it, and so may differ from the long one that it equals.
            simple = all(type(p) in (int, Fraction) and p.denominator < SIMPLE for p in map(_CHANCE, moves))
            self._lists[key] = (copy, None if simple else _kinds(moves), row)


def _kinds(moves: list[Any]) -> list[type]:
    return [*map(type, map(_CHANCE, moves))]


class _ActionGuard(Guard):
    """A guard that looks ahead through `actions` itself, since the explorer's `step` keeps notes."""

    def __init__(self, limits: Limits, progress: Progress, actions: Actions, until: Until | None) -> None:
        super().__init__(limits, progress)
        self._actions, self._until = actions, until

    def look_ahead(self, states: Sequence[Hashable], done: int, moves: int, count: object) -> None:
        super().look_ahead(states, done, moves, self._count)

    def _count(self, state: Hashable, most: int) -> int:
        offered = _offered(state, self._actions, self._until)
        return sum(1 for _ in islice(chain.from_iterable(_as_moves(state, m) for m in offered.values()), most))


class _Choices(Sequence[Any]):
    """The names of the rows, each of which is made only when a message needs it."""

    def __init__(
        self, states: Sequence[Hashable], groups: np.ndarray, actions: list[Hashable], walked: np.ndarray
    ) -> None:
        self._states, self._groups, self._actions, self._walked = states, groups, actions, walked

    def __len__(self) -> int:
        return int(self._walked.sum())

    def __getitem__(self, row: Any) -> Any:
        choice = np.flatnonzero(self._walked)[row]
        return Choice(self._states[entry_rows(self._groups)[choice]], self._actions[choice])
