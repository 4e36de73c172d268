"""The one cross-check: hold a formula against exact solves, at small sizes and then wherever trouble is likely."""

import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import sympy
from sympy.logic.boolalg import Boolean

from analytic._quantity.domain import Domain, Point
from analytic._quantity.evidence import agrees, same, verify
from analytic._quantity.family import Family
from analytic._quantity.landmarks import LARGE, Landmarks
from analytic._verify.distant import Stage, rays, rung, stages
from analytic._verify.special import Special, holds_at, specials, values_at
from chains import ChainError
from chains._base.deadline import OutOfTime, now
from chains._base.errors import TooLarge, Undefined
from chains._documents.formulas import formula_text
from chains._documents.names import shortened
from chains._expressions.evaluate import value_at
from chains._numbers.convert import to_scalar, to_sympy
from chains._numbers.ratio import Ratio, variable

EVERY_POINT = 24
"""This many of the smallest points are all tried; beyond them, a sample."""
SPECIAL_POINTS = 6
"""How many small points are solved at each special value."""
DISTANT_WORK, LANDMARK_WORK = 25.0, 6.0
"""Seconds of the processor's own time. The first is for points that nothing points to, and is divided by their size."""
NOISE = 0.002
"""A solve that is quicker than this says nothing of how the cost grows."""
CHEAP, RAY_WORK = 0.008, 2.0
"""Seconds for one solve that is cheap however its cost has grown, and for all those along one parameter."""
LONGEST_BITS, HIGHEST_DEGREE = 20_000, 64
"""A longer answer is not cheap to compare, or to keep."""


@dataclass(frozen=True)
class Miss:
    """A miss is a place at which a formula differs from the exact solve. `claimed` is None where the formula has no
    value. `special` is the special value that was being tried.
    """

    at: Mapping[str, Any]
    claimed: sympy.Expr | None
    exact: sympy.Expr
    special: Special = ()

    def gives(self, longest: int = sys.maxsize) -> str:
        """Return what the formula does there, as in "gives 4"."""
        return "has no value" if self.claimed is None else f"gives {shortened(formula_text(self.claimed), longest)}"


@dataclass(frozen=True)
class CrossCheck:
    """A cross-check is the outcome of holding a formula against exact solves. `gaps` are special values at which the
    game has an answer, but the formula has no value. `caveat` says, in a sentence, if something that is mentioned could
    not be tried. If the answer may well turn there, `covered` is the part of the range that the evidence covers, and
    `untried` has the points that were left.
    """

    agreed: list[Point]
    miss: Miss | None
    gaps: tuple[Miss, ...] = ()
    caveat: str = ""
    covered: Boolean = sympy.true
    untried: tuple[Point, ...] = ()


def compare(expr: sympy.Expr, family: Family, mentioned: Landmarks | None = None) -> CrossCheck:
    """Hold a formula against exact solves, up to the first miss. By default it has `mentioned` every number in it."""
    domain = family.domain
    agreed: list[Point] = []
    for shell in family.shells():
        if len(agreed) >= (EVERY_POINT if len(domain.integers) > 1 else 3):
            break
        for point in family.fetch(shell):
            if not agrees(expr, family, point):
                return CrossCheck(agreed, _miss(expr, family, point))
            agreed.append(point)
        if not set(shell) <= set(agreed):
            break
    if not agreed:
        raise ChainError(f"No size could be solved: {family.limit or 'none is in range'}.")
    further, failed = verify(expr, family, agreed) if domain.integers else ([], None)
    if failed is not None:
        return CrossCheck([*agreed, *further], _miss(expr, family, failed))
    return compare_beyond(expr, family, [*agreed, *further], Landmarks.of(expr) if mentioned is None else mentioned)


def compare_beyond(expr: sympy.Expr, family: Family, agreed: Sequence[Point], mentioned: Landmarks) -> CrossCheck:
    """Hold a formula that agrees at the small sizes against solves at special values and at distant sizes."""
    probe = _Probe(expr, family, list(agreed))
    miss = probe.at_special_values(agreed) or probe.at_known()
    if miss is None and family.domain.integers and family.given is None and not family.effort:
        landmarks = family.landmarks | mentioned
        named = landmarks.named_sizes(family.domain.reals, family.domain.condition)
        sizes = sorted(named.union(landmarks.sizes()))
        miss = probe.far_out(sizes, named) or probe.along_rays(sizes)
    elif miss is None and family.given:
        probe.past_the_list(mentioned.named_sizes((), family.domain.condition))
    untried = tuple(point for point in probe.untried if point not in probe.tried)
    covered = sympy.And(*probe.excluded, *_short_of(family.domain, [*probe.agreed, *probe.tried], untried))
    return CrossCheck(probe.agreed, miss, tuple(probe.gaps.values()), probe.caveat, covered, untried)


def _short_of(domain: Domain, tried: Sequence[Point], untried: Iterable[Point]) -> set[Boolean]:
    """Return bounds, each at the farthest value that was tried, that leave out the untried points."""
    bounds: set[Boolean] = set()
    for point in untried:
        if not domain.under(sympy.And(*bounds)).admits(point):
            continue
        axis = max(range(len(point)), key=lambda i: abs(point[i] - domain.origin[i]))
        sign, n = 1 if point[axis] > domain.origin[axis] else -1, domain.integers[axis]
        before = (sign * other[axis] for other in tried if sign * other[axis] < sign * point[axis])
        reach = max(before, default=sign * point[axis] - 1)
        bounds.add(n <= reach if sign > 0 else n >= -reach)
    return bounds


class _Probe:
    def __init__(self, expr: sympy.Expr, family: Family, agreed: list[Point]) -> None:
        self.expr, self.family, self.domain, self.agreed = expr, family, family.domain, agreed
        self.specials = specials(expr, family)
        self.gaps: dict[Special, Miss] = {}
        self.caveat = ""
        self.tried: set[Point] = set()
        self.untried: list[Point] = []
        self.excluded: list[Boolean] = []
        self.spent = 0.0
        self.costs: dict[int, float] = {}
        self.samples: dict[int, tuple[Point, Mapping[str, sympy.Expr]]] = {}

    def at_known(self) -> Miss | None:
        """Return the first miss among the points that were solved to try another formula."""
        for point in sorted(self.family.distant - set(self.agreed), key=self.domain.size):
            if not agrees(self.expr, self.family, point):
                return _miss(self.expr, self.family, point)
            self.agreed.append(point)
        return None

    def at_special_values(self, points: Sequence[Point]) -> Miss | None:
        for special in self.specials:
            admitted = [point for point in points if values_at(special, self.domain, point)]
            later = admitted[SPECIAL_POINTS:]
            for point in [*admitted[:SPECIAL_POINTS], *later[len(later) // 3 :][:1]]:
                try:
                    if miss := self._at_special(point, special, LANDMARK_WORK):
                        return miss
                except (OutOfTime, TooLarge):
                    if point == admitted[0]:
                        values = ", ".join(f"{p} = {value}" for p, value in special)
                        self.caveat = f"The time ran out before {values} was tried."
                        self.excluded.append(~holds_at(special))
                    break
        return None

    def _at_special(self, point: Point, special: Special, work: float) -> Miss | None:
        reals = values_at(special, self.domain, point)
        try:
            miss = reals and miss_there(self.expr, self.family, point, reals, work)
        except TooLarge:
            raise
        except (ChainError, ZeroDivisionError):  # the question has no answer there
            return None
        if miss and miss.claimed is None:
            self.gaps.setdefault(special, replace(miss, special=special))
        return replace(miss, special=special) if miss and miss.claimed is not None else None

    def far_out(self, sizes: Sequence[int], named: set[int]) -> Miss | None:
        """Climb while the next solves look affordable. Only what is mentioned is worth a long climb."""
        for point in self.agreed:
            self._note(point, {}, self.family.work.get(point, 0))
        ahead, has_given_up = stages(self.domain, sizes, max(self.costs), named), False
        for number, stage in enumerate(ahead):
            goals = () if has_given_up else (later for later in ahead[number:] if later.landmark is not None)
            goal = next(iter(goals), None)
            points = [point for point in stage.points or rung(self.domain, stage.size) if point not in self.agreed]
            try:
                if goal and points and not self._affordable(stage, goal, LANDMARK_WORK - self.spent):
                    self._give_up(ahead[number:], named, "are too costly to solve")
                    goal, has_given_up = None, True
                left = (DISTANT_WORK / max(stage.size, 64) if goal is None else LANDMARK_WORK) - self.spent
                if points and not goal and not self._affordable(stage, None, left):
                    break
                if miss := self._at_stage(stage, points, left):
                    return miss
            except (OutOfTime, TooLarge, MemoryError, RecursionError):
                self._give_up(ahead[number:], named, "are too costly to solve")
                break
            except Exception as error:  # the small sizes were fine, so this is no fault of the formula's
                self._give_up([stage], set(), f"give no answer ({str(error).rstrip('.')})")
        return None

    def past_the_list(self, named: set[int]) -> None:
        """Note as untried each named size beyond the end of a list of terms."""
        last = max(LARGE, *(self.domain.size(point) for point in self.agreed))
        beyond = [stage for stage in stages(self.domain, sorted(named), last) if stage.size > last + 2]
        self._give_up(beyond, named, "are not in the list")

    def along_rays(self, sizes: Sequence[int]) -> Miss | None:
        """Let each parameter grow geometrically, for as long as that hardly adds to the cost of a solve."""
        for ray in rays(self.domain, sizes):
            with suppress(Exception):  # nothing points to these sizes, so they need not have an answer
                if miss := self._along(ray):
                    return miss
        return None

    def _along(self, ray: Iterable[Point]) -> Miss | None:
        family, end = self.family, now() + RAY_WORK
        costs: dict[int, float] = {}
        for point in ray:
            size, reals = self.domain.size(point), {} if point in self.agreed else self._typical(point)
            solved = family.solve_aside(point, reals, end - now())
            began, is_new = now(), point not in self.agreed and point not in self.tried
            if is_new and (miss := miss_there(self.expr, family, point, reals, RAY_WORK)):
                if not (family.landmarks.uses_floats and _may_be_rounding(miss)):
                    return miss
                family.forget(point)
                return None
            self._agree(point, reals)
            if now() - began > 10 * CHEAP or now() > end or _is_long(solved.value):
                return None
            # A cost that grows like a square root of the size passes, and one that grows in proportion does not.
            earlier = max((s for s in costs if 4 * s <= size), default=min(costs, default=None))
            most, cost = math.inf if earlier is None else max(CHEAP, 2.5 * costs[earlier]), solved.seconds
            if most < cost < 25 * CHEAP and (is_new or cost > 4 * most):  # one timing may be a fluke
                cost = min(cost, family.work_of(point, reals, RAY_WORK))
            if cost > most:
                return None
            costs[size] = cost
        return None

    def _typical(self, point: Point) -> dict[str, sympy.Rational]:
        """Return numbers for the real parameters, since far out a solve with a symbol costs much more."""
        typical = self.domain.typical_reals if self.family.takes_reals else {}
        return typical if self.domain.admits(point, {k: to_scalar(v) for k, v in typical.items()}) else {}

    def _agree(self, point: Point, reals: Mapping[str, sympy.Expr]) -> None:
        self.tried.add(point)
        if not reals and point not in self.agreed:
            self.agreed.append(point)

    def _note(self, point: Point, reals: Mapping[str, sympy.Expr], work: float) -> None:
        size = self.domain.size(point)
        if work >= self.costs.get(size, 0):
            self.costs[size], self.samples[size] = work, (point, reals)

    def _affordable(self, stage: Stage, goal: Stage | None, left: float) -> bool:
        target = (goal or stage).size
        last = max((size for size in self.costs if size <= stage.size), default=None)
        if goal and last and _forecast(self.costs, stage.size, target) > left and self.costs[last] < left / 3:
            # That one solve may have met a first import, or fresh memory, so it is timed again before giving up.
            self.costs[last] = min(self.costs[last], self.family.work_of(*self.samples[last], left))
        return _forecast(self.costs, stage.size, target) <= left

    def _at_stage(self, stage: Stage, points: list[Point], work: float) -> Miss | None:
        for point in points:
            reals = self._typical(point)
            cost = self.family.solve_aside(point, reals, work).seconds
            self._note(point, reals, cost)
            self.spent += cost
            if miss := miss_there(self.expr, self.family, point, reals, work):
                return miss
            self._agree(point, reals)
            for special in self.specials if stage.landmark in point else ():
                if miss := self._at_special(point, special, work):
                    return miss
        return None

    def _give_up(self, left: Sequence[Stage], named: set[int], reason: str) -> None:
        marked = [stage for stage in left if stage.landmark is not None]
        turning = [stage for stage in marked if abs(stage.landmark or 0) in named]
        if marked and not self.untried and (turning or not self.caveat):
            number = (turning or marked)[0].landmark
            self.caveat = f"The number {number} is mentioned, but sizes around it {reason}, and were not tried."
        self.untried += [point for stage in turning for point in stage.points if point not in self.agreed]


def _is_long(value: Any) -> bool:
    scalar = 0 if isinstance(value, sympy.Basic) and value.is_infinite else to_scalar(value)
    if type(scalar) is Ratio:
        return max(scalar.top.total_degree(), scalar.bottom.total_degree()) > HIGHEST_DEGREE
    return max(abs(scalar.numerator), scalar.denominator).bit_length() > LONGEST_BITS


def _may_be_rounding(miss: Miss) -> bool:
    """Return whether a function that works in floats may have meant the formula's value."""
    if miss.claimed is None or not (miss.claimed.is_Rational and miss.exact.is_Rational):
        return False
    largest = max(abs(value) for value in (*miss.at.values(), miss.claimed))
    return bool(largest > 2**50 or abs(miss.claimed - miss.exact) * 10**13 < abs(miss.claimed))


def _forecast(costs: Mapping[int, float], size: int, goal: int) -> float:
    """Return the work of the next solve if cost grows exponentially, or of the goal's if it grows in proportion.

    A user's function cannot be interrupted, so the first must be affordable. Unless the second is, the climb is futile.
    """
    last = max((s for s in costs if s <= size), default=0)
    cost = costs.get(last, 0)
    earlier = max((s for s in costs if s <= 0.8 * last), default=None)
    if cost < NOISE or earlier is None or size == last:
        return cost
    rate = math.log(max(cost / max(costs[earlier], NOISE), 1)) / (last - earlier)
    is_growing = cost > min(costs.values()) * math.log(max(last, 8))
    return cost * max(math.exp(min(rate * (size - last), 50)), goal / last if is_growing else 1)


def miss_there(
    expr: sympy.Expr, family: Family, point: Point, reals: Mapping[str, sympy.Expr], work: float
) -> Miss | None:
    """Solve at one point, with values for some real parameters, and compare."""
    exact = family.solve_aside(point, reals, work).value
    if not reals:
        return None if agrees(expr, family, point) else _miss(expr, family, point)
    exact = exact if isinstance(exact, sympy.Basic) else to_sympy(to_scalar(exact))
    return miss_at(expr, {**family.domain.named(point), **reals}, exact)


def _miss(expr: sympy.Expr, family: Family, point: Point) -> Miss:
    domain = family.domain
    return Miss(domain.named(point), _claimed(expr, domain.values(point)), to_sympy(family.known[point]))


def miss_at(expr: sympy.Expr, at: Mapping[str, Any], exact: sympy.Expr) -> Miss | None:
    values = {s.name: variable(s) for s in expr.free_symbols} | {name: to_scalar(v) for name, v in at.items()}
    claimed = _claimed(expr, values)
    return None if claimed is not None and same(claimed, exact) else Miss(at, claimed, exact)


def _claimed(expr: sympy.Expr, values: Mapping[str, Any]) -> sympy.Expr | None:
    try:
        return expr if expr.is_infinite else value_at(expr, values)
    except Undefined:
        return None
