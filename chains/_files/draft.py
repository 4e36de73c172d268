"""Hold what any format says of a chain, and turn that into a model or a refusal that names the place."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from chains._base.errors import ChainError
from chains._choices.process import Choice, DecisionProcess
from chains._documents.formulas import formula_text
from chains._documents.names import listed, printable, quoted, shortened, state_name
from chains._files.cells import CellReader, is_close
from chains._files.grid import loosely
from chains._files.repair import repaired
from chains._files.source import REPAIR, START, WEIGHTS, Options
from chains._model.arguments import hashable
from chains._model.explore import Explored
from chains._model.listed import from_moves
from chains._model.model import Model
from chains._model.rows import UnbalancedRow
from chains._numbers.convert import is_negative, to_sympy
from chains._numbers.ratio import Ratio, Scalar
from chains._solvers.matrix import row_offsets


class DraftRow(NamedTuple):
    """A row holds a state's moves, as (target, probability, costs or None), and each probability as it was written."""

    place: str
    moves: list[tuple[Hashable, Scalar, dict[str, Scalar] | None]]
    texts: list[Any]

    def add(self, target: Hashable, chance: Scalar, costs: dict[str, Scalar] | None, text: Any) -> None:
        self.moves.append((target, chance, costs or None))
        self.texts.append(text)

    def with_chances(self, chances: Iterable[Scalar]) -> DraftRow:
        moves = [(target, new, costs) for (target, _, costs), new in zip(self.moves, chances, strict=True)]
        return self._replace(moves=moves)

    def renamed(self, names: Any) -> DraftRow:
        """Return the row with `names[target]` in place of each target."""
        return self._replace(moves=[(names[target], chance, costs) for target, chance, costs in self.moves])

    @property
    def total(self) -> Scalar:
        return sum(chance for _, chance, _ in self.moves)


@dataclass
class Draft:
    """A draft is a chain as read, unchecked. By default the first state starts, and the dead ends end the game."""

    cells: CellReader
    rows: dict[Hashable, DraftRow] = field(default_factory=dict)
    start: dict[Hashable, Scalar] = field(default_factory=dict)
    ends: set[Hashable] | None = None
    going_on: set[Hashable] | None = None
    labels: dict[str, list[Hashable]] = field(default_factory=dict)
    opening_costs: dict[str, Scalar] = field(default_factory=dict)  # names every cost, in order
    assumed_endings: tuple[Hashable, ...] = ()
    equally_likely: bool = False
    """No probabilities were given, and each move has the weight 1."""
    read_as: str = ""
    has_choices: bool = False
    """A player chooses, and the moves are in rows that are keyed by a Choice."""

    def describe(self, form: str, roles: Mapping[str, Any], skipped: Sequence[Hashable] = ()) -> None:
        parts = [f"{role} = {quoted(name)}" for role, name in roles.items() if name is not None]
        parts += ["a state's moves equally likely"] * (roles.get("probability", "") is None)
        self.read_as = f"Read as {form}{', with ' * bool(parts)}{', '.join(parts)}."
        self.read_as += f" Skipped: {listed(skipped)}." if skipped else ""

    def row(self, state: Hashable, place: str, action: Hashable = None) -> DraftRow:
        """Return the moves of a state, or of one action in it. They begin at this place if there are none yet."""
        row = self.rows.get(state) or self.rows.setdefault(state, DraftRow(place, [], []))
        self.has_choices |= action is not None
        return row if action is None else self.row(Choice(state, action), place)

    def dead_ends(self) -> set[Hashable]:
        """Return the states that cannot be left."""
        rows = [(key.state if type(key) is Choice else key, row) for key, row in self.rows.items()]
        return {state for state, _ in rows} - {s for s, row in rows if any(p and t != s for t, p, _ in row.moves)}

    def assume_endings(self, targets: Iterable[Hashable]) -> None:
        """End the game in those targets that have no row."""
        self.assumed_endings = tuple(state for state in dict.fromkeys(targets) if state not in self.rows)
        self.rows |= {state: DraftRow("", [], []) for state in self.assumed_endings}

    def renamed(self, names: Iterable[Hashable]) -> Draft:
        """Return the draft of a matrix with other names for its states, in order."""
        new = dict(zip(self.rows, names, strict=True))
        rows = {new[state]: row.renamed(new) for state, row in self.rows.items()}
        return replace(self, rows=rows, assumed_endings=tuple(new[state] for state in self.assumed_endings))

    def shares(self, start: Any) -> dict[Hashable, Any]:
        """Return the starting probability of each state, given a state, its name or a dict of such."""
        given = start.items() if isinstance(start, dict) else [(start, 1)]
        shares = {_state_called(name, self.rows): share for name, share in given}
        if len(shares) < len(given) or not shares:
            raise ChainError("the start must name each of its states once.")
        return shares

    def built(self, options: Options) -> Model | DecisionProcess:
        """Return the chain or the game. A choice is checked as one more state, numbered after the real ones."""
        if not self.has_choices:
            return self.chain(options)
        rows = dict(sorted(self.rows.items(), key=lambda item: type(item[0]) is Choice))
        choices: dict[Hashable, list[tuple[int, Hashable]]] = {key: [] for key in rows if type(key) is not Choice}
        for i, key in enumerate(rows):
            if type(key) is Choice:
                choices[key.state].append((i, key.action))
        model = replace(self, rows=rows, ends=None, has_choices=False).chain(options)
        each = [(i, *choice) for i, own in enumerate(choices.values()) for choice in own or [(i, None)]]
        owners, numbers, actions = zip(*each, strict=True)
        table = model.table.select(np.array(numbers), np.ones(len(model.table.targets), bool), np.arange(len(rows)))
        naming, size = replace(model.naming, states=tuple(choices)), len(choices)
        process = DecisionProcess(naming, table, row_offsets(np.array(owners), size), actions, np.zeros(size, bool))
        ends = self.dead_ends() if self.ends is None else self.ends
        return process.until(np.array([state in ends for state in choices]))

    def chain(self, options: Options) -> Model:
        if self.has_choices:
            raise ChainError("A player chooses among actions here, so this is a Game. Save it, and use chains.read.")
        if not self.rows:
            raise ChainError("there are no states.")
        start, opening = self.start or {next(iter(self.rows)): 1}, self.opening_costs
        if options.start is not None:
            own, start = start, self.shares(options.start)
            opening = opening if start == own else dict.fromkeys(opening, 0)  # as in Chain.starting_at
        return self.model(self.explored(start, options), opening, options)

    def model(self, explored: Explored, opening: dict[str, Scalar], options: Options) -> Model:
        if self.ends is not None:
            ended = np.array([state in self.ends for state in self.rows])
            explored = replace(explored, table=replace(explored.table, ended=ended))
        model = Model.of(explored, self.labels, opening)
        table = replace(model.table, costs={name: model.table.costs[name] for name in opening})
        going_on = None if self.going_on is None else frozenset(self.going_on)
        naming = replace(model.naming, read_as=self.read_as, going_on=going_on, assumed_endings=self.assumed_endings)
        naming = replace(naming, assumed_start=not self.start and options.start is None)
        return Model(naming, table, table)

    def explored(self, start: dict[Hashable, Any], options: Options) -> Explored:
        weights = options.weights or self.equally_likely
        rows = {state: self._played(state, row, options) for state, row in self.rows.items()}
        if options.weights and (mark := self.cells.mark_among_counts()):
            raise ChainError(
                f"{next(row.place for row in self.rows.values() if mark in row.texts)}: among counts, {quoted(mark)} "
                f"may be a footnote or a code. Write the count alone or, if a symbol is meant, 1*{mark}."
            )
        if not weights and self.cells.floats:
            rows = {state: self._digit_for_digit(row) for state, row in rows.items()}
        if not weights and options.repair:
            mended, _ = repaired((tuple(row.texts) for row in rows.values()), self.cells)
            rows |= {s: row.with_chances(new) for s, row in rows.items() if (new := mended.get(tuple(row.texts)))}
        try:
            return from_moves({state: row.moves for state, row in rows.items()}, start, weights)
        except UnbalancedRow as error:
            if options.in_memory and not self._is_transposed() and not self._leaks():
                raise
            raise self._imbalance(error.state, options) from None

    def _played(self, state: Hashable, row: DraftRow, options: Options) -> DraftRow:
        """Return the moves that count. An ending keeps its own only if all lead to itself, for `until` to play."""
        if self.ends and state in self.ends and any(target != state for target, _, _ in row.moves):
            return DraftRow(row.place, [], [])
        if row.moves and not any(chance for _, chance, _ in row.moves) and not options.in_memory:
            raise ChainError(
                f"{row.place}: every move from state {quoted(state)} has probability 0. "
                "If the game ends there, give it one move, to itself, with probability 1."
            )
        return row

    def _digit_for_digit(self, row: DraftRow) -> DraftRow:
        """Return the row with its long decimals as written, if they sum to 1 so and not as floats."""
        if row.total == 1:
            return row
        floats = self.cells.floats
        exact = row.with_chances(floats.get(text, move[1]) for text, move in zip(row.texts, row.moves, strict=True))
        return exact if exact.total == 1 else row

    def _imbalance(self, state: Hashable, options: Options) -> ChainError:
        row = self.rows[state]
        total = row.total
        gap = f"{_shown(total - 1)} too much" if is_negative(1 - total) else f"{_shown(1 - total)} is missing"
        return ChainError(
            f"{row.place}: the probabilities from state {quoted(state)} sum to {_shown(total)}, not 1: {gap}. "
            + self._advice(state, row, options)
        )

    def _advice(self, state: Hashable, row: DraftRow, options: Options) -> str:
        every = [] if options.in_memory else [tuple(other.texts) for other in self.rows.values()]
        mended, meanings = repaired(every, self.cells)
        if new := mended.get(tuple(row.texts)):
            if any(chance != meanings.get(old, old) for (_, old, _), chance in zip(row.moves, new, strict=True)):
                return f"They look rounded: give their exact values, or pass {REPAIR} to scale them to sum to 1."
            swaps = {
                printable(text): _shown(chance)
                for texts in (tuple(row.texts), *mended)
                for text, chance in zip(texts, mended[texts], strict=True)
                if chance == meanings.get(self.cells.chance(text))
            }
            example = shortened(", ".join(f"{fraction} for {text}" for text, fraction in swaps.items()))
            return f"They look rounded: write {example} throughout, or pass {REPAIR} to have that done."
        if self._is_transposed():
            return (
                "But the columns sum to 1. If a column holds the moves from its state, "
                "transpose the matrix, or swap `from` and `to`."
            )
        twins = [other for other in self.rows if other != state and loosely(other) == loosely(state)]
        if twins and row.total + sum(self.rows[twin].total for twin in twins) == 1:
            return f"The rest is under {quoted(twins[0])}. Spell the two alike."
        unrepaired = "That is more than rounding explains, so it is not repaired. " if options.repair else ""
        if self._leaks():
            return (
                f"{unrepaired}Correct them. If this is only the transient block Q, without the endings, add a state "
                "that ends the game, and move to it with what each row lacks of 1."
            )
        if type(row.total) is Ratio:
            return "Correct them. A word is read as a symbol; a list of moves needs the header from,to,probability."
        # Scaling would hide a slip, or a move that was left out.
        if self._at_most_one() or any(len(other.moves) > 1 and other.total == 1 for other in self.rows.values()):
            return f"{unrepaired}Correct them."
        return f"{unrepaired}Correct them or, if they are counts or weights, pass {WEIGHTS} to scale them to sum to 1."

    def _at_most_one(self) -> bool:
        return not any(is_negative(1 - row.total) for row in self.rows.values())

    def _leaks(self) -> bool:
        """Tell whether no state is absorbing, and some row lacks more than rounding explains."""
        absorbing = any(self.rows[state].total == 1 for state in self.dead_ends()) or self.assumed_endings
        totals = filter(None, (row.total for row in self.rows.values()))
        lacking = any(type(total) is Ratio or abs(total - 1) * 200 >= 1 for total in totals)
        return lacking and not absorbing and self._at_most_one()

    def balances_only_by_rows(self) -> bool:
        """Tell whether the numbers alone show that rows, and not columns, hold the moves."""
        rows = all(not row.total or is_close(row.total, 1) for row in self.rows.values())
        return rows and not self._is_transposed()

    def _is_transposed(self) -> bool:
        sums: dict[Hashable, Scalar] = {}
        for row in self.rows.values():
            for target, chance, _ in row.moves:
                sums[target] = sums.get(target, 0) + chance
        totals = [row.total for row in self.rows.values()]
        rounded = all(not total or is_close(total, 1) for total in totals)
        return all(not total or total == 1 or (is_close(total, 1) and not rounded) for total in sums.values())


def _shown(value: Scalar) -> str:
    return shortened(formula_text(to_sympy(value)), 200)


def _state_called(name: Any, states: Collection[Hashable]) -> Hashable:
    """Return the state that has this name, or is printed so. Spaces matter only if they tell two apart."""
    if hashable(name) and name in states:
        return name
    text = state_name(name)
    found = [state for state in states if "".join(state_name(state).split()) == "".join(text.split())]
    found = [state for state in found if state_name(state) == text] or found
    if len(found) != 1:
        problem = "names several states" if found else "is not a state"
        raise ChainError(f"the start {quoted(name)} {problem}. Pass {START} with one of {listed(states)}.")
    return found[0]
