"""A game of m steps with a finite memory, and other variables that change by polynomials, obeys a linear recurrence.

With r moves left, the unknown is P^r f, where f is its value at the end and P takes the mean over one move. The first
linear relation among f, Pf, P^2 f, ... is the recurrence, and its roots give the closed form. Where they are
irrational, Fibonacci numbers or sums along Pascal's triangle stand in for their powers.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product

import sympy
from sympy.polys.matrices import DomainMatrix
from sympy.polys.matrices.exceptions import DMNonInvertibleMatrixError

from analytic._certificates.views import SympyFacts, SympySpace
from analytic._checker.states import unrolled
from analytic._formula.hypergeometric import exponential
from analytic._formula.tidy import tidy
from analytic._proof_search.clock import Clock, find_clock
from analytic._proof_search.diagonals import Diagonal
from analytic._proof_search.goal import Goal, Proposal
from chains._base.deadline import check_time
from chains._expressions.evaluate import value_at
from chains._expressions.meaning import Values
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import ONE, ZERO, Call, Expr, If, Number
from chains._numbers.convert import to_scalar
from chains._numbers.ratio import variable
from chains._numbers.sympy_functions import Remainder
from chains._rules.view import SympyMove

MEMORY_REACH = 8
"""A variable that stays within this of 0 is part of the memory. So is a remainder that is read of any other."""
MAX_PHASES = 64
MAX_ORDER = 14
MAX_DEGREE = 12
MAX_STRIDE = 3
"""Fibonacci numbers are recognised at up to this multiple of the time."""
MAX_LEAD = 2
"""Sums along Pascal's triangle may start this far ahead of the time, if that lets the answer do with fewer."""

Phase = tuple[int, ...]
WON, LOST = (-MEMORY_REACH - 1,), (-MEMORY_REACH - 2,)
Function = dict[Phase, sympy.Expr]
"""A polynomial in the other variables for each setting of the memory."""


class _NotLinear(Exception):
    pass


def linear_recurrence(goal: Goal) -> Iterator[Proposal]:
    if (clock := goal.clock or find_clock(goal.space, may_end_early=True)) is None:
        return
    try:
        operator = _Operator(goal, clock)
        powers, polynomial = _first_relation(operator, r := sympy.Symbol("_left"))
        bases = [_solutions(polynomial, r, goal.fresh_index(), lead) for lead in range(MAX_LEAD + 1)]
    except _NotLinear:
        return
    delay, order = bases[0][0], len(bases[0][1])
    if operator.moduli and any(solution.has(sympy.Sum) for solution in bases[0][1]):
        return  # Complex roots would give sums that are longer than the one over the values of the count.
    while len(powers) < delay + order:
        powers.append(operator(powers[-1]))
    values = {phase: [power[phase].xreplace({operator.total: 0}) for power in powers] for phase in operator.live}
    try:
        options = [_closed_forms(values, delay, basis, r) for basis in dict.fromkeys(basis for _, basis in bases)]
    except DMNonInvertibleMatrixError:  # A linear factor that a sum brings is there already.
        return
    first = tuple(x.xreplace(goal.space.game.start) for x in operator.memory)
    closed = min(options, key=lambda forms: len(forms.get(first, sympy.S.Zero).atoms(sympy.Sum)))
    yield Proposal(_with_tidy_bases(operator.by_phase(closed), goal).xreplace({r: clock.left}), fits=False)


def _with_tidy_bases(value: sympy.Expr, goal: Goal) -> sympy.Expr:
    """Return the value with p/(1 - p) for -p/(p - 1), and so on, wherever that is raised to a varying power."""
    domain = goal.samples.domain
    typical = domain.values(next(domain.points())) | {x: to_scalar(v) for x, v in domain.typical_reals.items()}
    powers = (p for p in value.atoms(sympy.Pow) if p.exp.free_symbols and p.base.free_symbols)
    return value.xreplace({power: tidy(power.base, typical) ** power.exp for power in powers})


def _closed_forms(
    values: Mapping[Phase, Sequence[sympy.Expr]], delay: int, solutions: Sequence[sympy.Expr], r: sympy.Symbol
) -> Function:
    """Return for each phase the combination of the solutions that takes its values, from the time `delay` on."""
    times = range(delay, delay + len(solutions))
    table = sympy.Matrix([[value_at(s, _at_time(s, r, time)) for s in solutions] for time in times])
    inverse = DomainMatrix.from_Matrix(table).to_field().inv().to_Matrix() if solutions else table

    def closed(known: Sequence[sympy.Expr]) -> sympy.Expr:
        by_power: dict[sympy.Expr, sympy.Expr] = defaultdict(lambda: sympy.S.Zero)
        weights = inverse * sympy.Matrix(known[delay:]) if solutions else ()
        for solution, weight in zip(solutions, weights, strict=True):
            degree = sympy.Mul(*(part for part in sympy.Mul.make_args(solution) if part.is_polynomial(r)))
            by_power[solution / degree] += weight * degree
        late = sympy.Add(*(sympy.factor(weight) * power for power, weight in by_power.items()))
        early = ((sympy.factor(known[time]), sympy.Eq(r, time)) for time in range(1, delay))
        return sympy.Piecewise(*early, (late, True))

    return {phase: closed(known) for phase, known in values.items()}


def _at_time(solution: sympy.Expr, r: sympy.Symbol, time: int) -> Values:
    return {x.name: time if x == r else variable(x) for x in solution.free_symbols}


class _Operator:
    """The mean over one move. What has been charged is held in `total`, so that any moment is a mean at the end.

    A phase that ends the game before its time leads to one of two that never change, as the event holds or not.
    """

    def __init__(self, goal: Goal, clock: Clock) -> None:
        space, self.goal, self.total = goal.space, goal, sympy.Dummy("total")
        states = space.parameters.for_all(*space.game.variables).also(space.invariant)
        unclocked = (x for x in space.game.variables if x != clock.variable)
        spans = {x: span for x in unclocked if (span := states.values_within(x, MEMORY_REACH))}
        self.bounded, self.others = list(spans), [x for x in space.game.variables if x not in spans]
        self.moduli = _moduli(space, goal.unknown.event, self.others)
        spans |= {Remainder(x, modulus): list(range(modulus)) for x, modulus in self.moduli.items()}
        self.memory = list(spans)
        settings = list(islice(product(*spans.values()), 4 * MAX_PHASES + 1))
        self.phases = [phase for phase in settings if not states.implies(~self._is_in(phase))]
        if len(settings) > 4 * MAX_PHASES or len(self.phases) > MAX_PHASES:
            raise _NotLinear
        early, on_time = states.also(clock.left >= 1), states.also(sympy.Eq(clock.left, 0))
        self.live = [p for p in self.phases if goal.clock or not self._holds(early, p, space.until)]
        event = as_sympy(goal.unknown.event)
        self.counts = {phase: self._holds(on_time, phase, event) for phase in self.phases} | {WON: True, LOST: False}
        self.moves = {phase: list(self._moves(phase)) for phase in self.live}
        for phase in self.counts.keys() - self.live:
            counts = self.counts[phase] if phase in (WON, LOST) else self._holds(early, phase, event)
            self.moves[phase] = [(sympy.S.One, (), WON if counts else LOST, {})]
        if goal.clock:
            del self.counts[WON], self.counts[LOST], self.moves[WON], self.moves[LOST]

    def _holds(self, facts: SympyFacts, phase: Phase, condition: sympy.Basic) -> bool:
        """Tell whether a condition holds in a phase, which must settle it."""
        there = facts.also(self._is_in(phase))
        if (holds := there.implies(condition)) or there.implies(~condition):
            return holds
        raise _NotLinear

    def _is_in(self, phase: Phase) -> sympy.Basic:
        return sympy.And(*map(sympy.Eq, self.memory, phase))

    def _polynomial(self, expr: Expr, phase: Phase, *indices: sympy.Symbol) -> sympy.Expr:
        known = {x.name: Number(v) for x, v in zip([*self.bounded, *self.moduli], phase, strict=True)}

        def settled(part: Expr) -> Expr:
            is_known = _modulus(part) is not None and part.names <= known.keys()
            return part.substituted(known) if is_known else part.mapped(settled)

        value = as_sympy(settled(expr).substituted({x.name: known[x.name] for x in self.bounded}))
        if value.has(sympy.Piecewise, sympy.Function, sympy.Min, sympy.Max, sympy.zoo, sympy.nan):
            raise _NotLinear
        if not value.is_rational_function() or not value.is_polynomial(*self.others, *indices):
            raise _NotLinear
        return value

    def _moves(self, phase: Phase) -> Iterator[tuple]:
        """Yield each move's chance, its ranges, the phase that it leads to, and the new values of the others."""
        space, cost = self.goal.space, self.goal.problem.cost
        residues = dict(zip(self.moduli, map(sympy.Integer, phase[len(self.bounded) :]), strict=True))
        for written in (single for move in space.inert.moves for single in (unrolled(move) if phase else [move])):
            ranges = SympyMove.of(written).ranges
            indices = [index for index, _, _ in ranges]
            # A condition that only leaves out the moves of probability 0 makes no difference to a mean.
            is_idle = written.when == (written.probability > 0)
            chance = written.probability if is_idle else If(written.when, written.probability, ZERO)
            if (probability := self._polynomial(chance, phase, *indices)) == 0:
                continue
            to = {x: self._polynomial(written.to[x.name], phase, *indices) for x in space.game.variables}
            remainders = (to[x].xreplace(residues) % modulus for x, modulus in self.moduli.items())
            if (target := (*(to.pop(x) for x in self.bounded), *remainders)) not in self.phases:
                raise _NotLinear
            if self.goal.unknown.order:
                charge = ONE if cost is None else written.costs.get(cost, ZERO)
                to[self.total] = self.total + self._polynomial(charge, phase, *indices)
            yield probability, ranges, tuple(map(int, target)), to

    @property
    def at_the_end(self) -> Function:
        return {phase: int(counts) * self.total**self.goal.unknown.order for phase, counts in self.counts.items()}

    def __call__(self, function: Function) -> Function:
        means = {}
        for phase, moves in self.moves.items():
            check_time()
            terms = [(chance * function[target].xreplace(to), ranges) for chance, ranges, target, to in moves]
            means[phase] = sympy.expand(sum(sympy.summation(t, *ranges) if ranges else t for t, ranges in terms))
        return means

    def coefficients(self, function: Function) -> dict[tuple[Phase, tuple[int, ...]], sympy.Expr]:
        try:
            polynomials = {phase: sympy.Poly(value, self.total, *self.others) for phase, value in function.items()}
        except sympy.PolynomialError:
            raise _NotLinear from None
        if any(polynomial.total_degree() > MAX_DEGREE for polynomial in polynomials.values()):
            raise _NotLinear
        return {(phase, powers): c for phase, polynomial in polynomials.items() for powers, c in polynomial.terms()}

    def by_phase(self, values: Function) -> sympy.Expr:
        places = defaultdict(list)
        for phase, value in values.items():
            places[value].append(phase)
        *first, last = sorted(places, key=lambda formula: len(places[formula]))
        return sympy.Piecewise(*((formula, self._among(places[formula])) for formula in first), (last, True))

    def _among(self, phases: Sequence[Phase]) -> sympy.Basic:
        """Return the condition for these phases, by one variable if that is enough to tell them from the others."""
        for place, x in enumerate(self.memory):
            if [phase for phase in self.live if phase[place] == phases[0][place]] == phases:
                return sympy.Eq(x, phases[0][place])
        return sympy.Or(*map(self._is_in, phases))


def _modulus(expr: Expr) -> int | None:
    """Return the divisor of a remainder by a small number, or None for any other expression."""
    match expr:
        case Call("mod", (_, Number(divisor))) if divisor in range(2, MAX_PHASES + 1):
            return int(divisor)
    return None


def _moduli(space: SympySpace, event: Expr, variables: Sequence[sympy.Symbol]) -> dict[sympy.Symbol, int]:
    """Return for each of the variables whose remainders are read the modulus that settles them all."""
    read = [event, space.inert.until]
    for move in space.inert.moves:
        read += [move.when, move.probability, *move.to.values(), *move.costs.values()]
    remainders = {part: divisor for expr in read for part in expr.walk() if (divisor := _modulus(part))}
    moduli = {x: math.lcm(*(d for part, d in remainders.items() if x.name in part.names)) for x in variables}
    if math.prod(moduli.values()) > MAX_PHASES:
        raise _NotLinear
    return {x: modulus for x, modulus in moduli.items() if modulus > 1}


def _first_relation(operator: _Operator, z: sympy.Symbol) -> tuple[list[Function], sympy.Expr]:
    """Return the independent functions f, Pf, ..., and the polynomial in z = P that gives the next through them."""
    powers = [operator.at_the_end]
    columns = [operator.coefficients(powers[0])]
    while len(powers) <= MAX_ORDER:
        columns.append(operator.coefficients(following := operator(powers[-1])))
        keys = dict.fromkeys(key for column in columns for key in column)
        rows = dict.fromkeys(tuple(column.get(key, 0) for column in columns) for key in keys)
        if relations := DomainMatrix.from_Matrix(sympy.Matrix(list(rows))).to_field().nullspace().to_Matrix().tolist():
            return powers, sympy.numer(sympy.together(sum(c * z**i for i, c in enumerate(relations[-1]))))
        powers.append(following)
    raise _NotLinear


def _solutions(
    polynomial: sympy.Expr, r: sympy.Symbol, index: sympy.Symbol, lead: int
) -> tuple[int, tuple[sympy.Expr, ...]]:
    """Return how often 0 is a root, and the solutions of the recurrence from that time on, as functions of r."""
    factors = {factor: times for factor, times in sympy.factor_list(polynomial)[1] if factor.has(r)}
    delay, solutions = factors.pop(r, 0), []
    for factor, times in factors.items():
        coefficients = sympy.Poly(factor, r).monic().all_coeffs()
        plain = _plain_solutions(coefficients, r) or _diagonal_solutions(coefficients, r, index, lead)
        solutions += [r**power * solution for solution in plain for power in range(times)]
    return delay, tuple(solutions)


def _plain_solutions(coefficients: Sequence[sympy.Expr], r: sympy.Symbol) -> list[sympy.Expr]:
    """Return the solutions for a rational root, or for two that are multiples of a power of the golden ratio."""
    _, *rest = coefficients
    if len(rest) == 1:
        return [exponential(sympy.factor(-rest[0]), r)]
    for stride in range(1, MAX_STRIDE + 1) if len(rest) == 2 else ():
        scale = sympy.factor(-rest[0] / sympy.lucas(stride))
        if sympy.cancel(rest[1] - (-1) ** stride * scale**2) == 0:
            return [exponential(scale, r) * sympy.fibonacci(stride * r + shift) for shift in (1, 2)]
    return []


def _diagonal_solutions(
    coefficients: Sequence[sympy.Expr], r: sympy.Symbol, index: sympy.Symbol, lead: int
) -> list[sympy.Expr]:
    """Return the solutions for z^(s + 1) - a z^s - b, if the polynomial is that, perhaps without a linear factor."""
    if any(coefficients[2:-1]) and coefficients[-2] != 0:
        root = coefficients[-1] / coefficients[-2]
        coefficients = [sympy.cancel(c - root * d) for c, d in zip([*coefficients, 0], [0, *coefficients], strict=True)]
    _, a, *middle, b = (sympy.factor(-c) for c in coefficients)
    if a == 0 or any(middle):
        raise _NotLinear
    line = Diagonal(r + lead, len(middle) + 1, sympy.factor(b / a ** (len(middle) + 2)), index)
    return [exponential(a, r) * sympy.Sum(line.term(rows), (index, 0, r + lead)) for rows in range(line.slope + 1)]
