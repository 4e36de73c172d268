"""Propose the proof of one case of an unbounded game: a level, its drift, and values made of powers of it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

import sympy
from flint import fmpq

from analytic._certificates.views import tree_of
from analytic._checker.facts import Facts
from analytic._checker.normal_form import normal
from analytic._checker.problem import Problem
from analytic._checker.states import StateSpace, end_condition
from analytic._checker.steps import FIRST_STEP, Unchecked, obligation
from analytic._checker.unbounded import Drift, ParameterCase, check_drift, check_space
from analytic._unbounded.levels import MAX_PHASES, find_counter, layers
from analytic._unbounded.moment_problem import MomentProblem
from analytic._unbounded.number_field import CONSTANT, Inconsistent, Underdetermined, solution
from chains import ChainError
from chains._expressions.meaning import Values, evaluator
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import ONE, ZERO, Compare, Expr, If, Name, Number, all_of, call, product_of, sum_of
from chains._numbers.convert import to_scalar, to_sympy
from chains._numbers.ratio import Scalar, variable

SAMPLED_MOVES, FAR = 24, 1000
LAYER = 4
"""So many of the lowest levels may have values that follow no formula."""
SMALL, LARGE = Number(fmpq(1, 10**6)), 1000

Phase = tuple[int, ...]


@dataclass(frozen=True)
class Frame:
    """A frame gives the state as a phase and a distance from the edge, which is `sign` times (counter - `edge`)."""

    counter: str
    sign: int
    edge: Expr
    ranges: Mapping[str, range]

    @classmethod
    def of(cls, problem: Problem, sample: MomentProblem, parameters: Values) -> Frame:
        """Read a frame from the first states of one game. The edge moves with what `until` compares the counter to."""
        names = problem.rules.variables
        met: list[Any] = [state for layer in islice(layers(sample), SAMPLED_MOVES) for state in layer]
        met += [move.target for state in met for move in sample.moves(state)]
        states = [dict(zip(names, state if names[1:] else [state], strict=True)) for state in met]
        if not states:
            raise Unchecked("the smallest game is over at once")
        axis = find_counter(sample).axis
        counter = names[axis if isinstance(axis, int) else 0]
        values = [state[counter] for state in states]
        sign = 1 if max(values) - values[0] >= values[0] - min(values) else -1
        tests = [part for part in end_condition(problem.rules).walk() if isinstance(part, Compare)]
        offsets = [normal(Name(counter) + s * (test.left - test.right)) for test in tests for s in (1, -1)]
        anchor = next((offset for offset in offsets if offset.names.isdisjoint(names)), ZERO)
        edge = normal(anchor + Number(sign * min(sign * value for value in values) - evaluator(anchor)(parameters)))
        others = {name: [state[name] for state in states] for name in names if name != counter}
        return cls(counter, sign, edge, {name: range(min(seen), max(seen) + 1) for name, seen in others.items()})

    @property
    def distance(self) -> Expr:
        return tree_of(as_sympy(self.sign * (Name(self.counter) - self.edge)))

    @property
    def invariant(self) -> Expr:
        within = ((Name(name) >= span[0]) & (Name(name) <= span[-1]) for name, span in self.ranges.items())
        return all_of([Name(self.counter) >= self.edge if self.sign > 0 else Name(self.counter) <= self.edge, *within])

    def phases(self) -> list[Phase]:
        phases = list(islice(product(*self.ranges.values()), MAX_PHASES + 1))
        if len(phases) > MAX_PHASES:
            raise Unchecked("it has more than one unbounded counter, or too many phases")
        return phases

    def state(self, distance: int, phase: Phase, parameters: Values) -> dict[str, Scalar]:
        place = evaluator(self.edge)(parameters) + self.sign * distance
        return {**parameters, self.counter: place, **dict(zip(self.ranges, phase, strict=True))}

    def by_phase(self, values: Mapping[Phase, Expr]) -> Expr:
        *first, (_, chosen) = values.items()
        for phase, value in first:
            here = all_of(Name(name).equals(part) for name, part in zip(self.ranges, phase, strict=True))
            chosen = chosen if len(set(values.values())) == 1 else If(here, value, chosen)
        return chosen


def proposals(problem: Problem, parameters: Facts, condition: Expr, frame: Frame) -> Iterator[ParameterCase]:
    """Yield proofs of one case, each with a drift that has been checked."""
    facts = parameters.also(condition)
    space = check_space(problem, facts, frame.invariant)
    with obligation(FIRST_STEP):
        fitting = _Fitting(problem, space, frame, _symbols(facts, condition))
        drifts = list(fitting.drifts())
    for drift in drifts:
        with suppress(Unchecked):
            check_drift(space, drift)
            for layer in range(LAYER + 1):
                with suppress(Inconsistent, Underdetermined, ChainError):
                    yield ParameterCase(condition, frame.invariant, drift, fitting.values(drift, layer))
                    break


def _symbols(facts: Facts, condition: Expr) -> dict[str, Scalar]:
    """Return each parameter as a symbol, or as the one value that it may have."""
    values: dict[str, Scalar] = {name: variable(sympy.Symbol(name)) for name in facts.names}
    numbers = {ZERO, ONE, *(part for part in condition.walk() if isinstance(part, Number))}
    return values | {
        x: number.value for x in facts.reals for number in numbers if facts.implies(Name(x).equals(number))
    }


@dataclass(frozen=True)
class _Fitting:
    problem: Problem
    space: StateSpace
    frame: Frame
    parameters: Values

    def is_over(self, distance: int, phase: Phase) -> bool:
        return evaluator(self.space.until)(self.frame.state(distance, phase, self.parameters))

    def moves(self, distance: int, phase: Phase) -> Iterator[tuple[int, Scalar, int, Phase]]:
        """Yield each move's number, its chance, and the distance and phase to which it leads."""
        here = self.frame.state(distance, phase, self.parameters)
        for number, move in enumerate(self.space.moves):
            if evaluator(move.when)(here) and (chance := evaluator(move.probability)(here)):
                parts = (self.frame.distance, *map(Name, self.frame.ranges))
                after = [to_sympy(evaluator(part.substituted(move.to))(here)) for part in parts]
                if not all(part.is_Integer for part in after):
                    raise Unchecked("its jumps depend on the parameters")
                yield number, chance, int(after[0]), tuple(map(int, after[1:]))

    def playing_far_out(self) -> list[Phase]:
        return [phase for phase in self.frame.phases() if not self.is_over(FAR, phase)]

    def drifts(self) -> Iterator[Drift]:
        """Yield drifts whose level is the distance, corrected in each phase so that its mean step is the same."""
        phases, until = self.playing_far_out(), self.space.until
        whole = sorted(self.space.parameters.integers)
        reach = sum_of([Number(LARGE), *(call("abs", Name(name)) for name in whole)])
        chances = [tree_of(to_sympy(chance)) for phase in phases for _, chance, *_ in self.moves(FAR, phase)]
        margins = [*dict.fromkeys(chances), SMALL]
        with suppress(Inconsistent, Underdetermined, ValueError):
            mean, shifts = self._mean_step(phases)
            level = self.frame.distance
            spread: Expr = ZERO
            if any(shifts.values()):
                trees = {phase: tree_of(to_sympy(shift)) for phase, shift in shifts.items()}
                spread = normal(sum_of(call("abs", shift) for shift in trees.values()))
                level = level + self.frame.by_phase(trees) + spread
            step, further = tree_of(to_sympy(mean)), reach if spread == ZERO else reach + 2 * spread
            yield from (Drift("returns", level, margin, further) for margin in (normal(-step), SMALL))
            yield from (Drift("escapes", level, margin, further) for margin in (step, SMALL))
            if opening := self._opening_phases(phases):
                # A round of a queue starts at the edge, from which it cannot fall, so its first phase is set higher.
                lift = self.frame.by_phase({phase: further if phase in opening else ZERO for phase in phases})
                yield from (Drift("returns", level + lift, m, 2 * further) for m in (normal(-step), SMALL))
            yield Drift("escapes", call("max", level, 1), SMALL, further)  # for other odds beside the edge
            yield from (Drift("ends", level, margin, further) for margin in margins)
        yield from (Drift("returns", If(until, ZERO, ONE), margin, reach) for margin in margins)

    def _opening_phases(self, phases: Sequence[Phase]) -> set[Phase]:
        """Return the phases to which no move leads."""
        return set(phases) - {following for phase in phases for *_, following in self.moves(FAR, phase)}

    def _mean_step(self, phases: Sequence[Phase]) -> tuple[Scalar, dict[Phase, Scalar]]:
        """Solve Poisson's equation. The first phase has no shift, so unknown 0 is the mean step."""
        equations = []
        for phase in phases:
            row: dict[int, Scalar] = {0: -1, CONSTANT: 0}
            for _, chance, distance, following in self.moves(FAR, phase):
                row[CONSTANT] += chance * (distance - FAR)
                for other, share in ((following, chance), (phase, -chance)):
                    if unknown := phases.index(other):
                        row[unknown] = row.get(unknown, 0) + share
            equations.append(row)
        mean, *shifts = solution(equations, len(phases))
        return mean, dict(zip(phases, [0, *shifts], strict=True))

    def bases(self) -> list[Scalar]:
        """Return the rational roots of the characteristic polynomial that are within the unit circle."""
        phases, z = self.playing_far_out(), sympy.Dummy()
        matrix = sympy.eye(len(phases))
        for phase in phases:
            for _, chance, distance, following in self.moves(FAR, phase):
                if following in phases and 2 * distance > FAR:
                    matrix[phases.index(phase), phases.index(following)] -= to_sympy(chance) * z ** (distance - FAR)
        factors = sympy.factor_list(sympy.numer(sympy.together(matrix.det())))[1]
        lines = [sympy.Poly(factor, z).all_coeffs() for factor, _ in factors if sympy.degree(factor, z) == 1]
        roots = [to_scalar(-low / high) for high, low in lines if low != 0]
        return [root for root in roots if self._is_small(tree_of(to_sympy(root)))]

    def _is_small(self, root: Expr) -> bool:
        return self.space.parameters.implies((root > -1) & (root < 1))

    def values(self, drift: Drift, layer: int) -> tuple[Expr, ...]:
        bases = self.bases() if drift.fate == "escapes" else [1, *self.bases()]
        found: list[Expr] = []
        for unknown in self.problem.unknowns:
            terms = list(product(bases, range(2 * unknown.order + 2 if unknown.order else 1)))
            found.append(self._fitted(found, terms, layer))
        return tuple(found)

    def _fitted(self, earlier: Sequence[Expr], terms: list[tuple[Scalar, int]], layer: int) -> Expr:
        """Fit a sum of multiples of distance**power base**distance in each phase to the equations near the edge."""
        frame, unknowns, phases = self.frame, self.problem.unknowns, self.playing_far_out()
        unknown, until = unknowns[len(earlier)], self.space.until
        functions = [If(until, before.at_the_end, value) for before, value in zip(unknowns, earlier, strict=False)]
        near = [(d, phase) for d in range(layer) for phase in frame.phases() if not self.is_over(d, phase)]

        def value(distance: int, phase: Phase) -> dict[int, Scalar]:
            if self.is_over(distance, phase):
                return {CONSTANT: evaluator(unknown.at_the_end)(frame.state(distance, phase, self.parameters))}
            if (distance, phase) in near:
                return {near.index((distance, phase)): 1}
            if phase not in phases:
                raise Inconsistent
            first = len(near) + phases.index(phase) * len(terms)
            return {first + i: distance**power * base**distance for i, (base, power) in enumerate(terms)}

        equations = []
        for place in product(range(layer + len(terms) + 8), frame.phases()):
            if not self.is_over(*place):
                row, here = {i: -c for i, c in value(*place).items()}, frame.state(*place, self.parameters)
                for number, chance, distance, phase in self.moves(*place):
                    gain = evaluator(self.problem.gain(unknown, functions, self.space.moves[number]))(here)
                    for i, c in [(CONSTANT, gain), *value(distance, phase).items()]:
                        row[i] = row.get(i, 0) + chance * c
                equations.append(row)
        solved = solution(equations, len(near) + len(phases) * len(terms))
        far = iter(solved[len(near) :])
        formula = frame.by_phase({phase: self._written(terms, list(islice(far, len(terms)))) for phase in phases})
        for (distance, phase), special in zip(near, solved, strict=False):
            parts = (Name(name).equals(part) for name, part in zip(frame.ranges, phase, strict=True))
            formula = If(all_of([frame.distance.equals(distance), *parts]), tree_of(to_sympy(special)), formula)
        return formula

    def _written(self, terms: Sequence[tuple[Scalar, int]], coefficients: Sequence[Scalar]) -> Expr:
        distance, parts = as_sympy(self.frame.distance), []
        for base in dict.fromkeys(base for base, _ in terms):
            pairs = zip(terms, coefficients, strict=True)
            polynomial = sympy.factor(sum(to_sympy(c) * distance**power for (b, power), c in pairs if b == base))
            if polynomial != 0:
                power = ONE if base == 1 else tree_of(to_sympy(base)) ** self.frame.distance
                parts.append(product_of([_over_a_divisor(polynomial), power]))
        return sum_of(parts)


def _over_a_divisor(polynomial: sympy.Expr) -> Expr:
    top, bottom = sympy.fraction(polynomial)
    return tree_of(top) if bottom == 1 else tree_of(top) / tree_of(bottom)
