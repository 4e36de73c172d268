"""The exact answer where the odds are the same at every high level.

Out there, each moment is a sum of terms (polynomial in the level) z**level, where z is a root of the characteristic
polynomial. The first-step equations alone have many solutions. The right one has no root outside the unit circle; it
dies away in phases that drift off, and is bounded in those that have no drift. So it obeys a known recurrence in the
level, and that recurrence closes a finite system of the equations.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import sympy

from analytic._formula.balls import ends, precision
from analytic._formula.region import Region
from analytic._unbounded.levels import MAX_STATES
from analytic._unbounded.moment_problem import (
    END,
    START,
    MomentProblem,
    RewardedMove,
    Unplayable,
    Unsolved,
    closed_classes,
    reaching,
)
from analytic._unbounded.number_field import CONSTANT, Element, Inconsistent, Underdetermined, product, solution
from analytic._unbounded.pattern import Pattern, Phase, Rule
from analytic._unbounded.small_roots import Polynomial, Sample, small_roots
from chains._numbers.convert import polynomial_expr, to_scalar, to_sympy
from chains._numbers.ratio import Ratio, Scalar, divide, irreducibles, symbols_of, variable

USUAL_MARGIN = 400
MIXED = "Its total may gain and lose without end, so it has no mean."

_Z = sympy.Dummy("z")


@dataclass(frozen=True)
class Circuit:
    """A set of phases that lead to one another. A block is one period of levels."""

    pattern: Pattern
    phases: tuple[Phase, ...]

    def rules(self) -> Iterator[tuple[Phase, Rule]]:
        return ((phase, rule) for phase in self.phases for rule in self.pattern.rules[phase])

    def stays(self, rule: Rule) -> bool:
        return rule.jump is not None and rule.target in self.phases

    def blocks(self, phase: Phase, rule: Rule) -> int:
        return (phase.remainder + (rule.jump or 0)) // self.pattern.period

    @property
    def is_closed(self) -> bool:
        return all(self.stays(rule) for _, rule in self.rules())

    def rate(self, amount: Callable[[Phase, Rule], Scalar]) -> Scalar:
        """Return the average of an amount per move, in a closed circuit."""
        size, index = len(self.phases), self.phases.index
        balance: list[dict[int, Scalar]] = [{i: -1} for i in range(size)]
        for phase, rule in self.rules():
            row = balance[index(rule.target)]
            row[index(phase)] = row.get(index(phase), 0) + rule.chance.value
        shares = solution([*balance, {**dict.fromkeys(range(size), 1), CONSTANT: -1}], size)
        return sum(shares[index(phase)] * rule.chance.value * amount(phase, rule) for phase, rule in self.rules())

    @cached_property
    def drift(self) -> Scalar:
        """The mean number of blocks climbed in a move. It is negative for a circuit that is sure to be left."""
        return self.rate(self.blocks) if self.is_closed else -1

    def characteristic_factors(self) -> list[Polynomial]:
        """Factor the determinant of z**down (I - A(z)), where A(z) has each move's chance times z**blocks."""
        z, size, index = variable(_Z), len(self.phases), self.phases.index
        inside = [(phase, rule, self.blocks(phase, rule)) for phase, rule in self.rules() if self.stays(rule)]
        down = max([0, *(-blocks for *_, blocks in inside)])
        rows: list[list[Scalar]] = [[z**down if i == j else 0 for j in range(size)] for i in range(size)]
        for phase, rule, blocks in inside:
            rows[index(phase)][index(rule.target)] -= rule.chance.value * z ** (blocks + down)
        determinant: Scalar = 1
        for i, pivot in enumerate(rows):  # I - A(z) is an M-matrix, so only the last pivot can be 0
            determinant *= pivot[i]
            for row in rows[i + 1 :]:
                if factor := row[i] and divide(row[i], pivot[i]):
                    row[i:] = [a - factor * b for a, b in zip(row[i:], pivot[i:], strict=True)]
        if not determinant:
            raise Unsolved("At high levels it can be trapped within a few states.")
        if type(determinant) is not Ratio:
            return []
        symbols, factors = symbols_of(determinant.top), []
        for factor, power in irreducibles(determinant.top)[1]:
            leading, *lower = map(to_scalar, sympy.Poly(polynomial_expr(factor, symbols), _Z).all_coeffs())
            factors += [(*(divide(c, leading) for c in reversed(lower)), 1)] * power if lower else []
        return factors


def circuits(pattern: Pattern) -> list[Circuit]:
    import networkx as nx

    graph = nx.DiGraph()
    graph.add_nodes_from(pattern.rules)
    graph.add_edges_from((p, r.target) for p, rules in pattern.rules.items() for r in rules if r.jump is not None)
    components = nx.strongly_connected_components(graph)
    return [Circuit(pattern, tuple(phase for phase in pattern.rules if phase in part)) for part in components]


def homogeneous_moments(game: MomentProblem, pattern: Pattern, order: int, region: Region) -> list[sympy.Expr]:
    """Return the moments from 0 to the order."""
    return [region.settled(moment) for moment in _System(game, pattern, order, region).moments()]


class _System:
    def __init__(self, game: MomentProblem, pattern: Pattern, order: int, region: Region) -> None:
        self.game, self.pattern, self.order, self.region = game, pattern, order, region
        self.circuits = circuits(pattern)
        rules = [pair for circuit in self.circuits for pair in circuit.rules()]
        chances = {move.chance for state in (START, *self.states(1)) for move in game.row(state)}
        if any(self.sign(chance) < 0 for chance in chances):
            raise Unplayable
        self.drifts = {phase: self.sign(circuit.drift) for circuit in self.circuits for phase in circuit.phases}
        factors = [(factor, self._sample(c)) for c in self.circuits for factor in c.characteristic_factors()]
        self.roots = small_roots(factors, region)
        self.zero, self.one = self.roots.lifted(0), self.roots.lifted(1)
        self.reach = max([0, *(abs(rule.jump or 0) // pattern.period + 1 for _, rule in rules)])
        self.growth = max([1, *(len(rule.charge.top) for _, rule in rules)])
        self.recurrences = {drift: self._recurrence(drift) for drift in set(self.drifts.values())}
        self.settled = (order + 1) * (self.roots.zeros + self.reach)
        self.top = self.settled + self.reach + max(map(len, self.recurrences.values()), default=0)

    def sign(self, value: Scalar) -> int:
        return self.region.sign(to_sympy(value))

    def _sample(self, circuit: Circuit) -> Sample:
        """Return a rational value of the symbol at which the roots lie as they do in the region."""
        x, point = self.region.x, self.region.cell.sample
        if x is None or point.degree == 1:
            return {x: to_scalar(point.expr)} if x else {}
        # At an irrational critical value, the solution is the limit of that on the side where the game comes back.
        with precision(200):
            samples = [{x: to_scalar(end)} for end in ends(point.ball())]
        if type(circuit.drift) is not Ratio or self.sign(circuit.drift):
            return samples[0]
        sinking = [sample for sample in samples if to_sympy(circuit.drift.at(sample)) < 0]
        if not sinking:
            raise Unsolved(f"Its drift only touches 0, at an irrational value of {x}.")
        return sinking[0]

    def _recurrence(self, drift: int) -> list[Element]:
        """Return the recurrence in the level. Each order of moment solves once more, and so repeats the roots."""
        small = (self.order - (self.game.event is None)) * self.growth + 1
        units = {1: 0, 0: 1, -1: self.order * self.growth + 1}[drift]
        cycle = [-self.one, *[self.zero] * (self.roots.cycle - 1), self.one]
        recurrence = [self.one]
        for factor in [*[self.roots.factor] * small, *[cycle] * units]:
            recurrence = product(recurrence, factor, self.zero)
        return recurrence

    def state(self, phase: Phase, block: int) -> Hashable:
        base, period = self.pattern.base, self.pattern.period
        return self.pattern.state(phase, base + (phase.remainder - base) % period + block * period)

    def states(self, blocks: int) -> list[Hashable]:
        tail = [self.state(phase, block) for block in range(blocks) for phase in self.pattern.rules]
        return [*self.pattern.boundary, *tail]

    @property
    def margin(self) -> int:
        """The most that a path need climb before it turns, which is the square of the phases and jumps."""
        return (len(self.pattern.rules) * self.reach) ** 2

    def reaching(self, is_goal: Callable[[RewardedMove], object]) -> set[Hashable]:
        """Return the states that can reach such a move. A shorter margin will do if it leaves no state out."""
        blocks = self.top + self.reach
        found = reaching(self.game, [START, *self.states(blocks + min(self.margin, USUAL_MARGIN))], is_goal)
        if self.margin <= USUAL_MARGIN or found.issuperset(self.states(blocks)):
            return found
        if self.margin * len(self.pattern.rules) > MAX_STATES:
            raise Unsolved("It has too many phases to tell which of them can lead to what is asked about.")
        return reaching(self.game, [START, *self.states(blocks + self.margin)], is_goal)

    def moments(self) -> list[sympy.Expr]:
        is_whole = self.game.event is None
        self.live = self.reaching(lambda move: move.charge if is_whole else move.prize)
        tables = [
            dict.fromkeys([START, *self.states(self.top + self.reach)], self.one) if is_whole else self._solved([])
        ]
        while len(tables) <= self.order:
            if sign := self._endless_sign():
                return [self.roots.expr(tables[0][START]), *(sign**j * sympy.oo for j in range(1, self.order + 1))]
            try:
                tables.append(self._solved(tables))
            except Underdetermined:
                raise Unsolved(MIXED) from None
        return [self.roots.expr(table[START]) for table in tables]

    def _endless_sign(self) -> int:
        """Return the sign of the mean if that is infinite, and otherwise 0."""
        signs = set()
        for circuit in self.circuits:
            first = circuit.phases[0]
            counts = self.drifts[first] == 0 or (self.drifts[first] > 0 and self.game.event is None)
            if counts and self.state(first, self.settled) in self.live:
                signs |= self._signs_far_out(circuit)
        if self.game.event is None:
            signs |= self._signs_in_traps()
        if len(signs) > 1 or 0 in signs:
            raise Unsolved(MIXED)
        return signs.pop() if signs else 0

    def _signs_far_out(self, circuit: Circuit) -> set[int]:
        charges = [rule.charge.top for _, rule in circuit.rules() if any(rule.charge.top)]
        if not charges:
            return set()
        power = max(map(len, charges)) - 1
        return {self.sign(circuit.rate(lambda _, rule: rule.charge.top[power] if rule.charge.top[power:] else 0))}

    def _signs_in_traps(self) -> set[int]:
        """Return the signs of the charges in sets of states that the game never leaves, and keeps returning to."""
        free = self.reaching(lambda move: move.target is END or self._has_left(move.target))
        blocks, pattern = self.top + self.reach, self.pattern
        if free.issuperset(self.states(blocks)):
            return set()
        trapped = [state for state in self.states(blocks + self.margin) if state not in free]
        base = pattern.base or max(map(pattern.counter.level, trapped), default=0)  # a finite game has none
        low, middle = (base + pattern.period * count for count in (self.reach + 1, blocks))
        traps = closed_classes(self.game, trapped, pattern.counter.level, low, middle)
        return {self.sign(move.charge) for trap in traps for state in trap for move in self.game.row(state)} - {0}

    def _has_left(self, state: Hashable) -> bool:
        pattern = self.pattern
        return pattern.counter.level(state) >= pattern.base > 0 and self.drifts.get(pattern.phase(state), 0) > 0

    def _solved(self, lower: Sequence[dict[Hashable, Element]]) -> dict[Hashable, Element]:
        """Return the next moment from each state."""
        number = {state: i for i, state in enumerate(self.states(self.top + self.reach))}
        equations = [self._first_step(state, number, lower) for state in self.states(self.top)]
        for phase, drift in self.drifts.items():
            recurrence = self.recurrences[drift]
            for block in range(self.settled, self.top + self.reach - len(recurrence) + 1):
                equations.append({number[self.state(phase, block + i)]: c for i, c in enumerate(recurrence)})
        try:
            values = solution(equations, len(number), self.zero)
        except Inconsistent:
            raise Unsolved("Its equations have no solution of the kind that was sought.") from None
        opening = self._terms(START, number, lower)
        start = sum((c if i == CONSTANT else c * values[i] for i, c in opening.items()), self.zero)
        return {START: start, **dict(zip(number, values, strict=True))}

    def _first_step(self, state: Hashable, number: dict[Hashable, int], lower: Sequence[dict]) -> dict[int, Element]:
        terms = self._terms(state, number, lower) if state in self.live else {}
        return terms | {number[state]: terms.get(number[state], self.zero) + -self.one}

    def _terms(self, state: Hashable, number: dict[Hashable, int], lower: Sequence[dict]) -> dict[int, Element]:
        """Return the moment from a state, in terms of that from the next, by the binomial theorem."""
        order, terms = len(lower), {CONSTANT: self.zero}
        for target, chance, charge, prize in self.game.row(state):
            if target is END:
                terms[CONSTANT] += self.one * (chance * charge**order * (1 if self.game.event is None else prize))
                continue
            terms[number[target]] = terms.get(number[target], self.zero) + self.roots.lifted(chance)
            for i in range(order if charge else 0):
                terms[CONSTANT] += lower[i][target] * (math.comb(order, i) * chance * charge ** (order - i))
        return terms
