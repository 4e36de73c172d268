"""Rules as the user wrote them. They are played so, and rewritten as plain rules to be reasoned about."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from chains._documents.blocks import Line
from chains._expressions.tree import FALSE, ONE, ZERO, Call, Div, Expr, If, Name, Or, Pow, all_of, any_of
from chains._rules.explicit import Presume, with_probabilities
from chains._rules.named_values import NamedValues
from chains._rules.rewriting import Rewritten, has_no_move, with_clock
from chains._rules.symbolic import Move, SymbolicRules


@dataclass(frozen=True)
class Traps:
    """The `moves` and the `until` that rules had before they were given another end.

    `since` holds the ends that they had in between. Where `held` holds, the game now stays put.
    """

    moves: tuple[Move, ...]
    until: Expr | None
    since: Expr = FALSE
    held: Expr = FALSE

    def substituted(self, values: Mapping[str, Expr]) -> Traps:
        until = None if self.until is None else self.until.substituted(values)
        moves = tuple(move.substituted(values) for move in self.moves)
        return Traps(moves, until, self.since.substituted(values), self.held.substituted(values))


@dataclass(frozen=True)
class Written:
    """The rules as the user wrote them, which stop after `horizon` moves.

    In `game` a probability may be OTHERWISE, or with `weights` a weight.

    `presumed` holds conditions that seem true in every state. They make `plain` simpler, and never change the play.
    `rewritten` is there if the game was made from other rules, for the sake of a question.
    """

    game: SymbolicRules
    weights: bool = False
    words: NamedValues = field(default_factory=NamedValues)
    horizon: Expr | None = None
    traps: Traps | None = None
    presumed: frozenset[Expr] = frozenset()
    rewritten: Rewritten | None = None

    @classmethod
    def of(cls, rules: Rewritten) -> Written:
        return cls(rules.game, words=rules.words, rewritten=rules)

    @property
    def notes(self) -> tuple[Line, ...]:
        return () if self.rewritten is None else self.rewritten.notes

    @cached_property
    def plain(self) -> Rewritten:
        if self.rewritten is not None and self.rewritten.game is self.game and self.horizon is None:
            return self.rewritten
        return self._plain(self.presumed.__contains__)

    @cached_property
    def ending_at_traps(self) -> Rewritten | None:
        """Return plain rules that end at the old endings too, if those may be met and there is no horizon."""
        return self._ending_at_traps(self.presumed.__contains__)

    def presuming(self, holds: Presume) -> Written:
        """Return the rules presuming whatever would make their plain form simpler, and passes this test."""
        verdicts: dict[Expr, bool] = {}

        def presume(condition: Expr) -> bool:
            return verdicts[condition] if condition in verdicts else verdicts.setdefault(condition, holds(condition))

        self._plain(presume)
        self._ending_at_traps(presume)
        presumed = frozenset(filter(verdicts.get, verdicts))
        return replace(self, presumed=presumed) if presumed else self

    def _explicit(self, game: SymbolicRules, presume: Presume, traps: Expr = FALSE) -> Rewritten:
        source = replace(with_probabilities(game, self.weights, presume), traps=traps)
        return Rewritten(replace(game, moves=source.moves), self.words, source, self.notes)

    def _plain(self, presume: Presume) -> Rewritten:
        game, traps = self.game, self.traps
        if traps is not None and traps.held != FALSE and presume(self.end | ~traps.held):
            plain = self._explicit(replace(game, moves=traps.moves), presume, traps.held)
        else:
            plain = self._explicit(game, presume)
        return plain if self.horizon is None else with_clock(plain, self.horizon)

    def _ending_at_traps(self, presume: Presume) -> Rewritten | None:
        if (traps := self.traps) is None or self.horizon is not None:
            return None
        before = self._explicit(replace(self.game, moves=traps.moves, until=traps.until), presume)
        if (old := any_of([before.end, traps.since])) == FALSE or presume(self.end | ~old):
            return None
        return before.stopping_at(_either(self.end, traps.since)).noting(
            "The game would stay for ever where {}. Here it is ended there, which does not change the answer.", old
        )

    @property
    def end(self) -> Expr:
        return FALSE if self.game.until is None else self.game.until

    def ending_at(self, end: Expr) -> Written:
        """Return the game that ends just where this holds. As in a chain, any other ending becomes a trap."""
        game, moves = self.game, self.game.moves
        if game.until is None:  # Its loops are traps as they stand.
            held = has_no_move(game, self.weights)
        elif (held := any_of(part for part in _options(game.until) if part not in _options(end))) != FALSE:
            moves = tuple(_unless(held, move) for move in moves)
        if held != FALSE:
            moves = (*moves, Move({name: Name(name) for name in game.variables}, ONE, held, (), {}))
        if (traps := self.traps) is None:
            traps = Traps(game.moves, game.until, held=held)
        else:
            traps = replace(traps, since=any_of([traps.since, self.end]), held=any_of([traps.held, held]))
        return replace(self, game=replace(game, moves=moves, until=end, invariant=None), traps=traps)

    def substituted(self, values: Mapping[str, Expr]) -> Written:
        horizon = None if self.horizon is None else self.horizon.substituted(values)
        traps = self.traps and self.traps.substituted(values)
        return replace(self, game=self.game.substituted(values), horizon=horizon, traps=traps, presumed=frozenset())


def _options(condition: Expr) -> tuple[Expr, ...]:
    return condition.parts if isinstance(condition, Or) else (condition,)


def _either(first: Expr, second: Expr) -> Expr:
    return any_of(dict.fromkeys([*_options(first), *_options(second)]))


def _unless(held: Expr, move: Move) -> Move:
    """Return the move, barred where `held` holds.

    A range is worked out before `when`, so one that may have no value there is made empty.
    """
    ranges = tuple(
        (index, If(held, ONE, low), If(held, ZERO, high))
        if any(isinstance(part, Div | Pow | Call) for part in (low + high).walk())
        else (index, low, high)
        for index, low, high in move.ranges
    )
    return replace(move, when=all_of([~held, move.when]), ranges=ranges)
