"""Stop the game when it passes a level, solve that exactly, and let the level grow.

A chance, or a moment of a total that is never negative, rises to the true value as the cut moves out.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from itertools import islice
from typing import NamedTuple

import sympy
from flint import arb

from analytic._formula.balls import ends, precision
from analytic._formula.enclosure import enclose
from analytic._unbounded.constants import FEWEST_DIGITS, MOST_DIGITS, agreeing_digits, recognised
from analytic._unbounded.levels import layers
from analytic._unbounded.moment_problem import END, START, MomentProblem, RewardedMove
from analytic._unbounded.pattern import Pattern
from chains import Chain
from chains._base.deadline import OutOfTime, check_time
from chains._base.errors import TooLarge
from chains._numbers.convert import to_sympy
from chains._numbers.ratio import Scalar

HIGHEST_CUT, ENOUGH_DIGITS = 2048, 120
MAX_STATES, MAX_MOVES = 2500, 60_000
"""Of a cut game with no pattern, whose exact solve takes about a second at this size."""
SHRINKING = sympy.Rational(1, 10**15)
"""The error must be at most this share of a change that was seen between lower cuts."""
PATIENCE = 200
"""Beyond this level, cuts that converge slowly are given up."""
NARROW = 8
NODES = 48
"""How many cuts an extrapolation uses."""


class Stop(Enum):
    WON = "ended in the event"
    LOST = "ended otherwise"
    CUT = "passed the level"


WON, LOST, CUT = Stop.WON, Stop.LOST, Stop.CUT


@dataclass(frozen=True)
class Cuts:
    """The truncations of a game at each level. With no pattern, a state's level is the fewest moves that reach it."""

    game: MomentProblem
    pattern: Pattern | None = None
    _chains: dict[int, Chain] = field(default_factory=dict)

    def chain(self, top: int) -> Chain:
        if top not in self._chains:
            is_inside = self._inside(top)

            def step(state: Hashable) -> list[tuple[Hashable, Scalar, dict[str, Scalar]]]:
                return [(where(move), move.chance, {"total": move.charge}) for move in self.game.row(state)]

            def where(move: RewardedMove) -> Hashable:
                if move.target is END:
                    return WON if move.prize else LOST
                return move.target if is_inside(move.target) else CUT

            self._chains[top] = Chain.explore(START, step, until=lambda state: type(state) is Stop)
        return self._chains[top]

    def _inside(self, top: int) -> Callable[[Hashable], bool]:
        if pattern := self.pattern:
            return lambda state: pattern.counter.level(state) <= top
        inside: set[Hashable] = set()
        moves = 0
        for state in (state for layer in islice(layers(self.game), top) for state in layer):
            inside.add(state)
            moves += len(self.game.row(state))
            if len(inside) > MAX_STATES or moves > MAX_MOVES:
                raise TooLarge("The cut game is too large.")
        return inside.__contains__

    def is_narrow(self) -> bool:
        """Tell whether the states multiply slowly enough for many cuts to be solved."""
        return all(len(layer) <= NARROW for layer in islice(layers(self.game), 4 * NARROW))

    def chance(self, top: int, stop: Stop) -> sympy.Expr:
        return self.chain(top).probability(lambda state: state is stop)

    def moment(self, top: int, order: int) -> sympy.Expr:
        chain = self.chain(top)
        if self.game.event is None:
            return chain.total("total").moment(order) if order else sympy.S.One
        chance = self.chance(top, WON)
        if not (order and chance):
            return chance
        return chance * chain.given(lambda state: state is WON).total("total").moment(order)

    def has_losses(self, top: int, order: int) -> bool:
        states = (state for state in self.chain(top).states if type(state) is not Stop)
        return bool(order) and any(
            to_sympy(move.charge).is_negative for state in states for move in self.game.row(state)
        )


class CutLimit(NamedTuple):
    """The limit of the cut games, with the kind of evidence for it and a sentence that gives that evidence."""

    value: sympy.Expr
    kind: str
    evidence: str


def by_doubling(cuts: Cuts, order: int, lowest: int, rarity: sympy.Expr) -> CutLimit | None:
    """Find the limit of cuts that converge geometrically. The distance between two stands for the later's error.

    That distance must be seen to shrink, since a sum may diverge however small its terms are. It must also be
    far below the `rarity`, which is the chance of getting beyond all changes, or the digits would miss what is there.
    """
    gap: sympy.Expr | None = None
    top, best, unsettled = lowest, None, sympy.oo
    with suppress(TooLarge, OutOfTime):
        while top <= HIGHEST_CUT:
            near, far = cuts.moment(top, order), cuts.moment(2 * top, order)
            if far.is_infinite or not cuts.chance(2 * top, CUT):
                return CutLimit(far, "solve", f"It is the exact solve of the game stopped past level {2 * top}.")
            if not (near.is_Rational and far.is_Rational):
                return None
            before, gap, top = gap, abs(far - near), 2 * top
            earlier, unsettled = unsettled, gap if cuts.pattern else max(gap, cuts.chance(top, CUT))
            is_small = before is not None and gap <= before * SHRINKING and unsettled <= rarity * SHRINKING
            if is_small and (gap or top > PATIENCE):
                best = far, gap, top
                if agreeing_digits(far, gap) >= ENOUGH_DIGITS:
                    break
            elif earlier and top > PATIENCE + 4 * lowest and unsettled > earlier / 1000:
                break
    return best and _named(cuts, order, *best, "")


def by_extrapolation(cuts: Cuts, order: int, lowest: int, period: int, rarity: sympy.Expr) -> CutLimit | None:
    """Find the limit of cuts that converge as a power, by Richardson's method on two sets that share no cut."""
    stride = math.lcm(2, period)
    tops = [stride * (lowest // stride + NODES + i) for i in range(2 * NODES)]
    values = [cuts.moment(top, order) for top in tops]
    if not all(value.is_Rational for value in values):
        return None
    for power in (1, 0.5):
        with precision(40 * NODES):
            nodes, balls = [arb(top) ** -power for top in tops], [enclose(value, {}) for value in values]
            rough, fine = (_at_zero(nodes[half::2], balls[half::2]) for half in (0, 1))
            shorter = _at_zero(nodes[9::2], balls[9::2])
            value, error = ends(fine)[0], ends(abs(fine - rough) + abs(fine - shorter))[1]
        if error <= SHRINKING * min(abs(values[-1] - values[0]), rarity) and (
            found := _named(cuts, order, value, error, tops[-1], ", and extrapolated")
        ):
            return found
    return None


def _at_zero(nodes: Sequence[arb], values: Sequence[arb]) -> arb:
    """Return the interpolating polynomial's value at 0, by Neville's scheme."""
    column = list(values)
    for gap in range(1, len(nodes)):
        check_time()
        column = [
            (nodes[i + gap] * column[i] - nodes[i] * column[i + 1]) / (nodes[i + gap] - nodes[i])
            for i in range(len(column) - 1)
        ]
    return column[0]


def _named(cuts: Cuts, order: int, value: sympy.Expr, error: sympy.Expr, top: int, how: str) -> CutLimit | None:
    if not (found := recognised(value, error)):
        return None
    constant, digits = found
    low = cuts.moment(top, order)
    with precision(8 * max(digits, MOST_DIGITS)):
        ball, high = enclose(constant, {}), enclose(low + cuts.chance(top, CUT), {})
        if (ball < enclose(low, {}) and not cuts.has_losses(top, order)) or (not order and ball > high):
            return None
    solves = f"exact solves of the game stopped past levels up to {top}{how}"
    if not error:
        return CutLimit(constant, "equal", f"It equals {solves}.")
    evidence = f"It agrees to {digits} digits with {solves}; at most half of them were used to find it."
    return CutLimit(constant, "digits", evidence)


def bounds_by_cuts(cuts: Cuts, order: int) -> tuple[sympy.Expr, sympy.Expr] | None:
    """Return bounds from the highest cut that there is time for. A stopped game might still have been won."""
    bounds, top = None, 2
    with suppress(TooLarge, OutOfTime):
        while top <= HIGHEST_CUT:
            low = cuts.moment(top, order)
            high = sympy.oo if order else low + cuts.chance(top, CUT)
            if not (low.is_Rational and (order or high.is_Rational)):
                return None
            bounds = _shortened(low, high)
            if not order and agreeing_digits(low, high - low) > FEWEST_DIGITS:
                break
            top += (top + 1) // 2
    return bounds


def _shortened(low: sympy.Rational, high: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
    """Round two bounds outward, since the exact values may have thousands of digits."""
    unit = sympy.Rational(1, 10 ** (ENOUGH_DIGITS // 2 + (agreeing_digits(sympy.S.One, low) if low else 0)))
    return sympy.floor(low / unit) * unit, sympy.ceiling(high / unit) * unit
