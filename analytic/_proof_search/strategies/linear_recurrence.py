"""A game of m steps with a finite memory, and other variables that change by polynomials, obeys a linear recurrence.

With r moves left, the unknown is P^r f, where f is its value at the end and P takes the mean over one move. The first
linear relation among f, Pf, P^2 f, ... is the recurrence, and its roots give the closed form.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, product

import sympy
from sympy.polys.matrices import DomainMatrix

from analytic._formula.hypergeometric import exponential
from analytic._proof_search.goal import Goal, Proposal
from chains._base.deadline import check_time
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import ONE, ZERO, Expr, If, Number

MEMORY_REACH = 8
"""A variable that stays within this of 0 is part of the memory."""
MAX_PHASES = 64
MAX_ORDER = 14
MAX_DEGREE = 12
MAX_STRIDE = 3
"""Fibonacci numbers are recognised at up to this multiple of the time."""

Phase = tuple[int, ...]
Function = dict[Phase, sympy.Expr]
"""A polynomial in the other variables for each setting of the memory."""


class _NotLinear(Exception):
    pass


def linear_recurrence(goal: Goal) -> Iterator[Proposal]:
    if (clock := goal.clock) is None:
        return
    try:
        operator = _Operator(goal)
        powers, polynomial = _first_relation(operator, r := sympy.Dummy("r"))
        delay, solutions = _solutions(polynomial, r)
    except _NotLinear:
        return
    table = sympy.Matrix(
        [[s.xreplace({r: at}) for s in solutions] for at in map(sympy.Integer, range(delay, len(powers)))]
    )
    inverse = DomainMatrix.from_Matrix(table).to_field().inv().to_Matrix() if solutions else table

    def closed(phase: Phase) -> sympy.Expr:
        values = [power[phase].xreplace({operator.total: 0}) for power in powers]
        by_power: dict[sympy.Expr, sympy.Expr] = defaultdict(lambda: sympy.S.Zero)
        for solution, weight in zip(
            solutions, inverse * sympy.Matrix(values[delay:]) if solutions else (), strict=True
        ):
            plain, power = solution.as_independent(sympy.fibonacci, as_Add=False)
            degree = sympy.Mul(*(part for part in sympy.Mul.make_args(plain) if part.is_polynomial(r)))
            by_power[power * plain / degree] += weight * degree
        late = sympy.Add(*(sympy.factor(weight) * power for power, weight in by_power.items()))
        early = ((sympy.factor(values[at]), sympy.Eq(r, at)) for at in range(1, delay))
        return sympy.Piecewise(*early, (late, True)).xreplace({r: clock.left})

    yield Proposal(operator.by_phase(closed), fits=False)


class _Operator:
    """The mean over one move. What has been charged is held in `total`, so that any moment is a mean at the end."""

    def __init__(self, goal: Goal) -> None:
        space, self.goal, self.total = goal.space, goal, sympy.Dummy("total")
        states = space.parameters.for_all(*space.game.variables).also(space.invariant)
        unclocked = (x for x in space.game.variables if goal.clock is None or x != goal.clock.variable)
        spans = {x: span for x in unclocked if (span := states.values_within(x, MEMORY_REACH))}
        self.memory, self.others = list(spans), [x for x in space.game.variables if x not in spans]
        settings = list(islice(product(*spans.values()), 4 * MAX_PHASES + 1))
        self.phases = [phase for phase in settings if not states.implies(~self._is_in(phase))]
        if len(settings) > 4 * MAX_PHASES or len(self.phases) > MAX_PHASES:
            raise _NotLinear
        self.moves = {phase: list(self._moves(phase)) for phase in self.phases}

    def _is_in(self, phase: Phase) -> sympy.Basic:
        return sympy.And(*map(sympy.Eq, self.memory, phase))

    def _polynomial(self, expr: Expr, phase: Phase, *indices: sympy.Symbol) -> sympy.Expr:
        value = as_sympy(expr.substituted({x.name: Number(v) for x, v in zip(self.memory, phase, strict=True)}))
        if value.has(sympy.Piecewise, sympy.Function, sympy.Min, sympy.Max, sympy.zoo, sympy.nan):
            raise _NotLinear
        if not value.is_rational_function() or not value.is_polynomial(*self.others, *indices):
            raise _NotLinear
        return value

    def _moves(self, phase: Phase) -> Iterator[tuple]:
        """Yield each move's chance, its ranges, the phase that it leads to, and the new values of the others."""
        space, cost = self.goal.space, self.goal.problem.cost
        for written, move in zip(space.inert.moves, space.moves, strict=True):
            indices = [index for index, _, _ in move.ranges]
            # A condition that only leaves out the moves of probability 0 makes no difference to a mean.
            is_idle = written.when == (written.probability > 0)
            chance = written.probability if is_idle else If(written.when, written.probability, ZERO)
            if (probability := self._polynomial(chance, phase, *indices)) == 0:
                continue
            to = {x: self._polynomial(written.to[x.name], phase, *indices) for x in space.game.variables}
            if (target := tuple(to.pop(x) for x in self.memory)) not in self.phases:
                raise _NotLinear
            if self.goal.unknown.order:
                charge = ONE if cost is None else written.costs.get(cost, ZERO)
                to[self.total] = self.total + self._polynomial(charge, phase, *indices)
            yield probability, move.ranges, tuple(map(int, target)), to

    @property
    def at_the_end(self) -> Function:
        unknown = self.goal.unknown
        return {p: self._polynomial(If(unknown.event, ONE, ZERO), p) * self.total**unknown.order for p in self.phases}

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

    def by_phase(self, value: Callable[[Phase], sympy.Expr]) -> sympy.Expr:
        places = defaultdict(list)
        for phase in self.phases:
            places[value(phase)].append(phase)
        *first, last = sorted(places, key=lambda formula: len(places[formula]))
        return sympy.Piecewise(*((formula, self._among(places[formula])) for formula in first), (last, True))

    def _among(self, phases: Sequence[Phase]) -> sympy.Basic:
        """Return the condition for these phases, by one variable if that is enough to tell them from the others."""
        for place, x in enumerate(self.memory):
            if [phase for phase in self.phases if phase[place] == phases[0][place]] == phases:
                return sympy.Eq(x, phases[0][place])
        return sympy.Or(*map(self._is_in, phases))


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


def _solutions(polynomial: sympy.Expr, r: sympy.Symbol) -> tuple[int, list[sympy.Expr]]:
    """Return how often 0 is a root, and the solutions of the recurrence from that time on, as functions of r."""
    delay, solutions = 0, []
    for factor, times in sympy.factor_list(polynomial)[1]:
        if factor == r:
            delay = times
        elif factor.has(r):
            solutions += [r**power * plain for plain in _plain_solutions(factor, r) for power in range(times)]
    return delay, solutions


def _plain_solutions(factor: sympy.Expr, r: sympy.Symbol) -> list[sympy.Expr]:
    """Return the solutions for a rational root, or for two that are multiples of a power of the golden ratio."""
    _, *rest = sympy.Poly(factor, r).monic().all_coeffs()
    if len(rest) == 1:
        return [exponential(sympy.factor(-rest[0]), r)]
    for stride in range(1, MAX_STRIDE + 1) if len(rest) == 2 else ():
        scale = sympy.factor(-rest[0] / sympy.lucas(stride))
        if sympy.cancel(rest[1] - (-1) ** stride * scale**2) == 0:
            return [exponential(scale, r) * sympy.fibonacci(stride * r + shift) for shift in (1, 2)]
    raise _NotLinear
