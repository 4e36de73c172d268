"""Choose the method for the moments of an unbounded game, and keep the evidence."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field

import sympy

from analytic._formula.errors import NoClosedForm
from analytic._formula.formula import Formula
from analytic._formula.growth import limit_within
from analytic._formula.region import Region, UnknownSign
from analytic._formula.series import NoExpansion
from analytic._quantity.domain import Domain
from analytic._quantity.evidence import summary
from analytic._quantity.family import Family
from analytic._unbounded import branching
from analytic._unbounded.asymptotic import varying
from analytic._unbounded.high_levels import HighLevels
from analytic._unbounded.homogeneous import MIXED, homogeneous_moments
from analytic._unbounded.levels import everything, find_counter, trace_of
from analytic._unbounded.moment_problem import MomentProblem, RewardedMove, Unsolved
from analytic._unbounded.pattern import Pattern, find_pattern
from analytic._unbounded.truncation import CutLimit, Cuts, by_doubling, by_extrapolation
from chains._base.deadline import OutOfTime, now, time_limit
from chains._base.errors import TooLarge
from chains._numbers.convert import to_sympy
from chains._numbers.ratio import Scalar

LOWEST_CUT, HIGHEST_START = 8, 256
"""The cuts start beyond every change, and are given up if that is higher than this."""

_LEVEL = sympy.Symbol("level")


def _finite(game: MomentProblem, failure: Unsolved) -> Pattern:
    """Return the pattern of a game whose high levels are not understood if it has none, or else raise the failure."""
    if (states := everything(game)) is None:
        raise failure
    counter = find_counter(game)
    return Pattern(counter, 1, {}, 0, tuple(sorted(states, key=counter.level)))


@dataclass
class Solver:
    """A solver plays the levels one by one up to the `depth`. `evidence` has a sentence for each kind of finding."""

    region: Region
    depth: int
    deadline: float
    find_formula: Callable[[Family], Formula]
    evidence: dict[str, str] = field(default_factory=dict)

    def sign(self, value: Scalar) -> int:
        return self.region.sign(to_sympy(value))

    def left(self) -> float:
        return self.deadline - now()

    def pattern(self, game: MomentProblem) -> Pattern:
        """Return the game's pattern, which has no rules if the game turns out to be finite."""
        try:
            pattern = find_pattern(game, find_counter(game), self.depth)
        except Unsolved as error:
            pattern = _finite(game, error)
        self._note(pattern)
        return pattern

    def _note(self, pattern: Pattern) -> None:
        if pattern.rules:
            self.evidence.setdefault(
                "pattern", f"The moves were shown to follow one pattern at every level from {pattern.base:,} on."
            )

    def moments(self, game: MomentProblem, order: int) -> list[sympy.Expr]:
        """Return the mean of total**j for each j up to the order, counted as 0 where the event fails."""
        litter = branching.offspring(game)
        try:
            if litter:
                return self._of_population(game, litter, order)
            pattern = find_pattern(game, find_counter(game), self.depth)
        except Unsolved as error:
            if not litter:
                with suppress(Unsolved):
                    return self._by_cuts(game, HighLevels.of(game, find_counter(game)), order)
            pattern = _finite(game, error)
        self._note(pattern)
        if pattern.is_homogeneous:
            return homogeneous_moments(game, pattern, order, self.region)
        return self._by_cuts(game, HighLevels.following(game, pattern), order)

    def _of_population(self, game: MomentProblem, litter: list[RewardedMove], order: int) -> list[sympy.Expr]:
        sizes = branching.established(game, litter)
        self.evidence.setdefault(
            "branching",
            f"The moves are those of a branching process at {len(sizes)} sizes, up to {sizes[-1]:,}, "
            "and the game was shown to treat all larger sizes alike.",
        )
        if walk := branching.in_turns(game, litter, sizes, is_charged=order > 0):
            return homogeneous_moments(walk, find_pattern(walk, find_counter(walk), self.depth), order, self.region)
        if game.event is None and branching.lasts_for_ever(game, litter, sizes, self.sign):
            return [sympy.S.One, *[sympy.oo] * order]
        raise Unsolved("The total does not add up over individuals.")

    def _by_cuts(self, game: MomentProblem, tail: HighLevels, order: int) -> list[sympy.Expr]:
        cuts = Cuts(game, tail.pattern)
        loses = order and any(self.sign(move.charge) < 0 for state in tail.states for move in game.row(state))
        if loses and self.moments(game.charging(self._absolute), order)[-1].is_infinite:
            raise Unsolved(MIXED)
        moments = [sympy.S.One] if game.event is None else []
        while len(moments) <= order:
            if moments and moments[-1].is_infinite:
                moments.append(sympy.oo)
            elif found := self._limit(cuts, tail, len(moments)):
                moments.append(found.value)
                self.evidence.setdefault(found.kind, found.evidence)
            else:
                raise Unsolved("Its moves vary with the level, and the limit of the cut games was not recognised.")
        if not tail.pattern:
            self.evidence["alike"] = "The game was shown to treat all high levels alike."
        return moments

    def _absolute(self, state: Hashable, move: RewardedMove) -> Scalar:
        trace = trace_of(state) if varying(move.charge) else None
        return (trace or self).sign(move.charge) * move.charge

    def _limit(self, cuts: Cuts, tail: HighLevels, order: int) -> CutLimit | None:
        lowest, found = max(LOWEST_CUT, 2 * tail.turned), None
        if tail.is_tame and lowest <= HIGHEST_START and cuts.moment(LOWEST_CUT, order).is_number:
            with suppress(OutOfTime, TooLarge), time_limit(self.left() / 2):
                rarity = tail.rarity(cuts, lowest)
                if tail.is_geometric(is_ending_counted=order == 0 or cuts.game.event is not None):
                    found = by_doubling(cuts, order, lowest, rarity)
                if found is None and cuts.pattern:
                    found = by_extrapolation(cuts, order, lowest, cuts.pattern.period, rarity)
        if found is None and tail.settled <= HIGHEST_START and (cuts.pattern or cuts.is_narrow()):
            return self._by_formula(cuts, max(tail.settled, 1), order)
        return found

    def _by_formula(self, cuts: Cuts, lowest: int, order: int) -> CutLimit | None:
        """Derive the cut game's answer as a formula in the level, and take its limit."""
        domain = Domain.of([_LEVEL], (), lowest <= _LEVEL, None)
        with suppress(NoClosedForm, NoExpansion, UnknownSign):
            formula = self.find_formula(Family(lambda top: cuts.moment(top, order), domain, max(self.left() / 2, 0.1)))
            limit = limit_within(formula.expr, _LEVEL, self.region)
            goes_on = formula._domain.admits((10**100,), {})
            if limit is not sympy.nan and goes_on and (cuts.pattern or not formula._caveat):
                solves = summary(domain, formula._verified)
                evidence = f"It is the limit of a formula that equals the game stopped past {solves}."
                return CutLimit(limit, "formula", evidence)
        return None
