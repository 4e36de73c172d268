"""Find the rows of a lattice along which moves count, and the potential that moves all other gains to them."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import combinations, combinations_with_replacement

import sympy
from sympy.logic.boolalg import Boolean

from analytic._certificates.views import SympyFacts, SympyRow, SympySpace, tree_of
from analytic._checker.boundary import amount_of, carried
from analytic._checker.certificate import Exit
from analytic._checker.facts import Facts
from analytic._checker.identities import branching
from analytic._checker.laws import definition
from analytic._checker.steps import Unchecked
from analytic._proof_search.clock import final_value
from analytic._proof_search.goal import Goal
from analytic._proof_search.gosper import vanishing
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import ONE, TRUE, ZERO, Expr, If, Sum
from chains._rules.symbolic import Move

POTENTIAL_DEGREE = 2
MAX_ROWS = 3

Others = Mapping[sympy.Symbol, sympy.Expr]
"""The variables that, in play, follow from the two that span the lattice."""


def expanded_inside(expr: sympy.Expr) -> sympy.Expr:
    expr = expr.replace(sympy.binomial, lambda n, k: sympy.binomial(n.expand(), k.expand(), evaluate=False))
    return expr.replace(sympy.factorial, lambda n: sympy.factorial(n.expand()))


def comparison_forms(condition: Boolean) -> list[sympy.Expr]:
    """Return expressions of which one is 0 wherever a comparison in the condition may turn."""
    tests = sorted(condition.atoms(sympy.Rel), key=str)
    return list(dict.fromkeys(form for test in tests for form in _pieces(test.lhs - test.rhs)))


def _pieces(form: sympy.Expr) -> Iterator[sympy.Expr]:
    """Yield the factors of a form, for each way in which its minima, maxima and absolute values may fall."""
    if choices := sorted(form.atoms(sympy.Min, sympy.Max, sympy.Abs), key=str):
        choice = choices[0]
        for option in (choice.args[0], -choice.args[0]) if isinstance(choice, sympy.Abs) else choice.args:
            yield from _pieces(form.xreplace({choice: option}))
    elif form.free_symbols and form.is_polynomial() and sympy.total_degree(form) > 1:
        yield from (sympy.expand(factor) for factor, _ in sympy.factor_list(form)[1])
    else:
        yield sympy.expand(form)


def find_boundary(goal: Goal, visits: Expr) -> tuple[tuple[tuple[Exit, ...], ...], Expr | None, bool]:
    """Return the exits, the potential, and whether each move counts the mean amount of its state.

    Linearity over the steps needs no potential, and suits gains that have cases, as a distance or a return does.
    """
    has_conditions = any(move.when != TRUE for move in goal.problem.rules.moves)
    if any(branching(gain) is not None or (has_conditions and gain != ZERO) for gain in goal.gains):
        for is_averaged in (False, True):
            with suppress(Unchecked):
                exits = _exits(goal, visits, None, is_averaged)
                if not is_averaged or any(exits):
                    return exits, None, is_averaged
    potential = _potential(goal)
    exits = _exits(goal, visits, potential, False)
    if not goal.unknown.order and _bulk(exits):
        with suppress(Unchecked):  # With the potential 1, it is the other endings that are summed.
            if _bulk(others := _exits(goal, visits, ONE, False)) < _bulk(exits):
                return others, ONE, False
    return exits, potential, False


def _bulk(exits: tuple[tuple[Exit, ...], ...]) -> int:
    """Return the size of the terms with cases that must be summed, which are the hard ones."""
    summed = (part.term for rows in exits for part in rows if part.row.low != part.row.high)
    return sum(len([*term.walk()]) for term in summed if _has_cases(term))


def _potential(goal: Goal) -> Expr | None:
    """Return a function that accounts for what is gained away from the boundary, if anything is."""
    space, gains = goal.space, goal.gains
    goes_on = [space.inert.playing.also(m.when, ~space.inert.until.substituted(m.to)) for m in space.inert.moves]
    if all(facts.implies(gain.equals(0)) for facts, gain in zip(goes_on, gains, strict=True)):
        return None
    variables = list(space.game.variables)
    is_mean = goal.unknown.order == 1 and goal.problem.given is None
    if is_mean and (final := final_value(space, goal.problem)) is not None:
        return -final
    picks = [p for d in range(1, POTENTIAL_DEGREE + 1) for p in combinations_with_replacement(variables, d)]
    unknowns = [sympy.Dummy() for _ in picks]
    guess = sympy.Add(*(u * sympy.Mul(*pick) for u, pick in zip(unknowns, picks, strict=True)))
    after = (
        m.probability * (as_sympy(gain) + guess.xreplace(m.to)) for m, gain in zip(space.moves, gains, strict=True)
    )
    error = (sympy.Add(*after) - guess).xreplace(goal.dependent)
    is_plain = not error.has(sympy.Piecewise) and error.is_rational_function(*variables)
    if not is_plain or (solution := vanishing(error, variables, unknowns)) is None:
        raise Unchecked("the visits are known, but what is gained at each cannot be moved to the boundary")
    return tree_of(sympy.factor(guess.xreplace(solution)))


def _exits(goal: Goal, visits: Expr, potential: Expr | None, is_averaged: bool) -> tuple[tuple[Exit, ...], ...]:
    space = goal.space

    def exits(move: Move) -> Iterator[Exit]:
        amount = amount_of(space.inert, goal.problem, goal.earlier, move, potential, is_averaged)
        in_play = ~space.inert.until.substituted(space.game.inert.start)
        made = space.inert.playing.also(in_play, move.when, move.probability.differs(0))
        for row in _rows(space, SympyFacts(made.also(amount.differs(0))), as_sympy(amount), move, goal.dependent):
            inert = row.inert
            along = space.inert.parameters.also(in_play).between(inert.index, inert.low, inert.high)
            term = _without_settled_cases(along, carried(space.inert, visits, move, amount).substituted(inert.others))
            yield Exit(inert, term if _has_cases(term) else tree_of(expanded_inside(sympy.powsimp(as_sympy(term)))))

    return tuple(tuple(exits(move)) for move in space.inert.moves)


def _has_cases(expr: Expr) -> bool:
    return any(isinstance(part, If) for part in expr.walk())


def _without_settled_cases(facts: Facts, expr: Expr) -> Expr:
    if isinstance(expr, Sum):
        return expr
    if branching(expr) is expr and (cases := definition(facts, expr)) is not None:  # a minimum, or the like
        settled = _without_settled_cases(facts, cases)
        return expr if _has_cases(settled) else settled
    if not isinstance(expr, If):
        return expr.mapped(lambda part: _without_settled_cases(facts, part))
    if facts.implies(expr.condition):
        return _without_settled_cases(facts, expr.then)
    if facts.implies(~expr.condition):
        return _without_settled_cases(facts, expr.otherwise)
    return If(expr.condition, _without_settled_cases(facts.also(expr.condition), expr.then), expr.otherwise)


def _rows(space: SympySpace, region: SympyFacts, amount: sympy.Expr, move: Move, others: Others) -> Iterator[SympyRow]:
    """Yield the fewest rows that hold the states in which a move adds something."""
    free = [x for x in space.game.variables if x not in others]
    if len(free) != 2:
        raise Unchecked("visits can be summed only over states that one or two variables number")
    tests = [as_sympy(space.inert.until.substituted(move.to)), amount, *(other.when for other in space.game.moves)]
    for kink in sorted(amount.atoms(sympy.Abs, sympy.Min, sympy.Max), key=str):
        tests += [sympy.Eq(kink.args[0], other, evaluate=False) for other in kink.args[1:] or [0]]
    forms = [form for test in tests for form in comparison_forms(test.xreplace(others))]
    lines = list(dict.fromkeys((x, root + c) for form in forms for x, root in _roots(form, free) for c in (0, 1, -1)))
    lines = [line for line in lines if not region.implies(sympy.Ne(*line))]
    groups = (group for count in range(MAX_ROWS + 1) for group in combinations(lines, count))
    cover = next((group for group in groups if region.implies(sympy.Or(*(sympy.Eq(*line) for line in group)))), None)
    if cover is None:
        raise Unchecked("the visits are known, but the states that count do not lie on a few straight lines")
    limits = [*forms, *(form for fact in space.playing.hypotheses for form in comparison_forms(fact.xreplace(others)))]
    for x, value in cover:
        (index,) = (other for other in free if other != x)
        facts = region.also(sympy.Eq(x, value))
        roots = [root for form in limits for _, root in _roots(form.xreplace({x: value}), [index], exact=False)]
        ends = list(dict.fromkeys(root + c for root in roots for c in (0, 1, -1)))
        low, high = _tightest(facts, index, ends, -1), _tightest(facts, index, ends, 1)
        if (only := next((end for end in ends if facts.implies(sympy.Eq(index, end))), None)) is not None:
            low = high = only
        yield SympyRow(index, low, high, {x: value, **{y: rest.xreplace({x: value}) for y, rest in others.items()}})
        region = region.also(sympy.Ne(x, value))


def _roots(
    form: sympy.Expr, variables: list[sympy.Symbol], exact: bool = True
) -> list[tuple[sympy.Symbol, sympy.Expr]]:
    """Return a variable, and its value where the form is 0. Unless `exact`, the value may be rounded down."""
    form = sympy.expand(form)
    for x in variables:
        slope = form.coeff(x)
        if slope.is_Integer and slope != 0 and not (root := sympy.expand(x - form / slope)).has(x):
            if all(c.is_Integer for c in root.as_coefficients_dict().values()):
                return [(x, root)]
            if not exact:
                return [(x, sympy.floor(root))]
    return []


def _tightest(facts: SympyFacts, index: sympy.Symbol, ends: list[sympy.Expr], side: int) -> sympy.Expr:
    best = None
    for end in ends:
        if facts.implies(side * index <= side * end) and (best is None or facts.implies(side * end < side * best)):
            best = end
    if best is None:
        raise Unchecked(f"the visits are known, but no limits were found for {index} along the boundary")
    return best
