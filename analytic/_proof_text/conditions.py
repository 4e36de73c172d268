"""Conditions in their plainest form. Each simplification is shown to be equivalent under the facts."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product

import sympy
from sympy.logic.boolalg import Boolean

from analytic._certificates.views import SympyFacts, tree_of
from analytic._checker.normal_form import factored
from analytic._proof_text.simplify import evident
from chains._documents.formulas import formula_text
from chains._expressions.to_sympy import as_sympy
from chains._rules.view import SympyRules

_RELATIONS, _LEVELS = (sympy.Eq, sympy.Lt, sympy.Gt), range(5)


def size(expr: sympy.Basic) -> int:
    return len(formula_text(expr))


def conjuncts(condition: Boolean) -> list[Boolean]:
    return sorted(set(sympy.And.make_args(sympy.to_nnf(condition, False))) - {sympy.true}, key=formula_text)


def is_linear(condition: Boolean) -> bool:
    """Tell whether a condition is one inequality or equation between linear expressions."""
    gap = condition.lhs - condition.rhs if isinstance(condition, sympy.Rel) else None
    return gap is not None and gap.is_polynomial() is True and (gap.is_number or sympy.total_degree(gap) == 1)


def plainly(facts: SympyFacts, condition: Boolean, game: SympyRules) -> Boolean:
    """Return a condition without negations, factors of known sign or needless parts, and solved where it can be."""
    if condition.has(sympy.Min, sympy.Max, sympy.binomial):
        condition = evident(facts, condition)
    condition = sympy.to_nnf(condition, False)
    if facts.implies(condition):
        return sympy.true
    if facts.implies(~condition):
        return sympy.false
    if isinstance(condition, sympy.And):
        parts = needed(facts, condition.args)
        for number, part in enumerate(parts):
            if isinstance(part, sympy.Eq) and part.lhs.is_Symbol and part.rhs.is_number:
                continue
            parts[number] = plainly(facts.also(*parts[:number], *parts[number + 1 :]), part, game)
        simple = sympy.And(*needed(facts, parts))
    elif isinstance(condition, sympy.Or):
        parts = [~part for part in needed(facts, [~part for part in condition.args])]
        simple = sympy.Or(*(plainly(facts, part, game) for part in parts))
    elif (spread := _first_equivalent(facts, condition, _without_extreme(condition))) != condition:
        return plainly(facts, spread, game)
    else:
        simple = _first_equivalent(facts, condition, _solved_forms(facts, condition, game))
    if isinstance(simple, sympy.Rel) and simple.lhs.is_Symbol:
        return simple
    if simple.has(sympy.Or) and simple.has(sympy.And):
        simple = _first_equivalent(facts, simple, _hull(facts, simple, game))
    if isinstance(simple, sympy.And) and all(isinstance(part, sympy.Eq) for part in simple.args):
        return simple
    landmarks = dict.fromkeys([*game.start.values(), sympy.S.Zero, sympy.S.One, *game.parameters])
    variables = [x for x in game.variables if simple.has(x)]
    options = product(variables, landmarks, _RELATIONS)
    if len(simple.free_symbols) == 1:
        options = product([*simple.free_symbols], [*landmarks, *map(sympy.Integer, (2, 3, 4))], _RELATIONS)
    return _first_equivalent(facts, simple, (relation(x, landmark) for x, landmark, relation in options))


def needed(facts: SympyFacts, conditions: Iterable[Boolean]) -> list[Boolean]:
    """Return the conditions that the facts and the others do not imply. Short equalities are the last to go."""
    parts = sorted(set(conditions), key=lambda part: (not isinstance(part, sympy.Eq), size(part), str(part)))
    for part in parts[::-1]:
        others = [other for other in parts if other != part]
        if facts.also(*others).implies(part):
            parts = others
    return parts


def _first_equivalent(facts: SympyFacts, condition: Boolean, options: Iterable[Boolean]) -> Boolean:
    if not (options := [*options]):
        return condition
    # Most options fail at one of two points, which is far cheaper to see than to prove.
    inert, tree = facts.inert, tree_of(condition)
    holds, fails = inert.counterexample(~tree) or {}, inert.counterexample(tree) or {}
    for option in options:
        if option == condition:
            break
        if inert.fails_at(tree_of(option), holds) or inert.fails_at(~tree_of(option), fails):
            continue
        if facts.also(condition).implies(option) and facts.also(option).implies(condition):
            return option
    return condition


def _hull(facts: SympyFacts, condition: Boolean, game: SympyRules) -> Iterator[Boolean]:
    """Yield the bounds that a condition puts on the variables and on what the end compares, if these are shorter."""
    sides = [] if game.until is None else [side for test in game.until.atoms(sympy.Rel) for side in test.args]
    forms = sorted({form for form in (*game.variables, *sides) if form.free_symbols & condition.free_symbols}, key=str)
    inside, bounds = facts.also(condition), []
    for form in forms:
        low = next((level for level in _LEVELS[::-1] if inside.implies(form >= level)), None)
        high = next((level for level in _LEVELS if inside.implies(form <= level)), None)
        if low is not None and low == high:
            bounds.append(sympy.Eq(form, low))
        else:
            bounds += [*([] if low is None else [form > low - 1]), *([] if high is None else [form < high + 1])]
    if size(hull := sympy.And(*needed(facts, bounds))) < size(condition):
        yield hull


def _without_extreme(test: Boolean) -> Iterator[Boolean]:
    """Yield guesses at what a comparison with a minimum or maximum says of its arguments."""
    extremes = sorted(test.atoms(sympy.Min, sympy.Max), key=str) if isinstance(test, sympy.Rel) else []
    for extreme, sign, join in product(extremes[:1], ("<", ">", "<=", ">="), (sympy.And, sympy.Or)):
        yield join(*(sympy.Rel(*(side.xreplace({extreme: x}) for side in test.args), sign) for x in extreme.args))


def _solved_forms(facts: SympyFacts, test: Boolean, game: SympyRules) -> Iterator[Boolean]:
    """Yield guesses at what a comparison says of one variable, the plainest first."""
    if not isinstance(test, sympy.Rel):
        return
    for binomial in sorted(test.atoms(sympy.binomial), key=str):
        if isinstance(inside := binomial.args[0] >= binomial.args[1], sympy.Rel):
            yield from _solved_forms(facts, inside, game)
    factors = [as_sympy(factor) for factor, _ in factored(tree_of(test.lhs - test.rhs))[1]]
    unsigned = [factor for factor in factors if not facts.implies(factor > 0) and not facts.implies(factor < 0)]
    if len(unsigned) != 1:
        return
    for x in (*game.variables, *sorted(unsigned[0].free_symbols, key=str)):
        rest, term = unsigned[0].as_independent(x, as_Add=True)
        slope = term / x
        if slope.is_Number and slope != 0 and (abs(slope) == 1 or rest.is_number):
            edge = -rest / slope
            if x in facts.integers and edge.is_number:
                edge = sympy.floor(edge)
            places = sorted([edge, edge - 1, edge + 1], key=size) if x in facts.integers else [edge]
            yield from (sympy.Eq(x, place) for place in places)
            yield from (sympy.Rel(x, place, sign) for place in places for sign in ("<", ">", "<=", ">="))
            yield sympy.Ne(x, edge)
            return


def forced(facts: SympyFacts, variables: Sequence[sympy.Symbol]) -> dict[sympy.Symbol, sympy.Expr]:
    """Return the variables to which the facts leave one value, where a hypothesis names that value or a neighbour."""
    tests = sorted({test for fact in facts.hypotheses for test in fact.atoms(sympy.Rel)}, key=formula_text)
    values = {}
    for x in variables:
        edges = [b for test in tests for a, b in (test.args, test.args[::-1]) if a == x and not b.has(*variables)]
        places = dict.fromkeys(edge + step for step in (0, 1, -1) for edge in edges)
        if (place := next((place for place in places if facts.implies(sympy.Eq(x, place))), None)) is not None:
            values[x] = place
    return values


def pinned(facts: SympyFacts, variables: Sequence[sympy.Symbol]) -> dict[sympy.Symbol, sympy.Expr]:
    """Return the variables that the facts tie to the others by a linear equation. The earlier ones are preferred."""
    tests = sorted({test for fact in facts.hypotheses for test in fact.atoms(sympy.Rel)}, key=formula_text)
    point, pins = facts.counterexample(sympy.false), dict[sympy.Symbol, sympy.Expr]()
    for gap in [*variables, *(test.lhs - test.rhs for test in tests)]:
        gap = sympy.expand(gap.xreplace(pins))
        x = next((x for x in variables if gap.is_polynomial() and gap.diff(x) in (1, -1)), None)
        if x is not None and (level := gap.xreplace(point)).is_Integer and facts.implies(sympy.Eq(gap, level)):
            value = sympy.expand(x - (gap - level) / gap.diff(x))
            pins = {**{y: sympy.expand(other.xreplace({x: value})) for y, other in pins.items()}, x: value}
    return pins


def regions_of(facts: SympyFacts, tests: Iterable[Boolean]) -> list[Boolean]:
    """Return the regions into which the tests cut the facts, so that each test is settled in each."""
    regions: list[Boolean] = [sympy.true]
    for test in dict.fromkeys(tests):
        halves = (region & half for region in regions for half in (test, ~test))
        regions = [region for region in halves if not facts.implies(~region)]
    return regions
