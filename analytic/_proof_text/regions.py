"""The regions of the states in which a first-step equation has no cases, and its terms in each."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import sympy
from sympy.logic.boolalg import Boolean

from analytic._certificates.views import SympyFacts, tree_of
from analytic._proof_text.conditions import pinned, regions_of
from analytic._proof_text.notation import Notation
from analytic._proof_text.simplify import cancels, evident, has_value, put
from analytic._proof_text.unknowns import Sought
from chains._display.rules import point
from chains._documents.blocks import Line
from chains._expressions.to_sympy import as_sympy
from chains._numbers.sympy_functions import Remainder

MOST_REGIONS = 24

Term = tuple[sympy.Expr, sympy.Expr, sympy.Expr]
"""The probability of a move, what it adds, and the value of the formula after it."""


class Unsettled(Exception):
    """A formula has cases in a region, which this `test` cuts."""

    def __init__(self, test: Boolean) -> None:
        self.test = test


@dataclass(frozen=True)
class Region:
    """Where the `condition` holds, the variables have the `pins`, and the `terms` add up to the `value`.

    Each term is for a move to one of the `targets`. The `edges` are regions with other moves but the same working.
    """

    condition: Boolean
    facts: SympyFacts
    pins: Mapping[sympy.Symbol, sympy.Expr]
    value: sympy.Expr
    terms: Sequence[Term]
    targets: Sequence[Line]
    edges: Sequence["Region"] = ()

    def covers(self, other: "Region") -> bool:
        """Tell whether the working of this region is that of another, on putting in its values."""
        parts = [
            [put(part, other.pins) for part in term] for term in (*self.terms, (sympy.S.One, sympy.S.Zero, self.value))
        ]
        is_wider = all(sympy.expand(put(x - value, other.pins)) == 0 for x, value in self.pins.items())
        if not is_wider or not has_value(other.facts, *(x for term in parts for x in term)):
            return False
        theirs = [*other.terms, (sympy.S.One, sympy.S.Zero, other.value)]
        own, wanted = (
            Counter((sympy.factor(p), plain(g + v)) for p, g, v in each if sympy.factor(p) != 0)
            for each in (parts, theirs)
        )
        return own == wanted


def holds_at_end(sought: Sought, notation: Notation) -> bool:
    """Tell whether the formula also gives the right value in each state where a move ends the game."""
    if sought.checked is not None and sought.checked.function == sought.checked.formula:
        return True
    for move in notation.space.moves:
        facts, formula, at_end = notation.making(move), put(sought.formula, move.to), put(sought.at_end, move.to)
        if not all(agree(end, formula, at_end) for end in _pieces(facts, put(notation.space.until, move.to))):
            return False
    return True


def merged(regions: Sequence[Region], facts: SympyFacts) -> list[Region]:
    """Return the regions, each widened by those whose working it covers, if a plain condition describes them all."""
    cases, rest = [], [*regions]
    while rest:
        first, *rest = rest
        covered = [other for other in rest if first.covers(other)]
        union = sympy.Or(*(each.condition for each in (first, *covered)))
        tests = (test for each in (first, *covered) for test in sympy.And.make_args(each.condition))
        hull = sympy.And(*(test for test in dict.fromkeys(tests) if facts.also(union).implies(test)))
        if covered and facts.also(hull).implies(union):
            first, rest = (
                replace(first, condition=hull, edges=covered),
                [other for other in rest if other not in covered],
            )
        cases.append(first)
    return cases


def plain(expr: sympy.Expr) -> sympy.Expr:
    """Return an expression in factors, with harmonic numbers of neighbouring sizes written through one of them."""
    return sympy.factor(sympy.expand_func(expr) if expr.has(sympy.harmonic) else sympy.expand_power_exp(expr))


def regions_for(sought: Sought, notation: Notation, facts: SympyFacts) -> list[Region]:
    """Return regions in which the equation has no cases, the widest first. There are none unless it holds in each."""
    waiting, regions = [sympy.true], list[Region]()
    while waiting and len(waiting) + len(regions) <= MOST_REGIONS:
        condition = waiting.pop()
        try:
            region = _region(sought, notation, facts.also(condition), condition)
        except Unsettled as unsettled:
            halves = [condition & half for half in (~unsettled.test, unsettled.test)]
            if any(facts.implies(~half) for half in halves):
                return []
            waiting += halves
            continue
        if region is None:
            return []
        regions.append(region)
    return [] if waiting else sorted(regions, key=lambda region: len(region.pins))


def _region(sought: Sought, notation: Notation, facts: SympyFacts, condition: Boolean) -> Region | None:
    game, terms, targets = notation.game, [], []
    for move, gain in zip(game.moves, sought.gains, strict=True):
        if facts.implies(~move.when):
            continue
        if not facts.implies(move.when):
            raise Unsettled(move.when)
        chance = _settled(facts, move.probability)
        if facts.implies(~(possible := as_sympy(tree_of(chance) > 0))):
            continue
        target = {x: _settled(facts, value) for x, value in move.to.items()}
        parts = [_settled(facts.also(possible), part) for part in (gain, put(sought.function, target))]
        if not has_value(facts, chance, *parts):
            raise Unsettled(possible)
        terms.append((chance, *parts))
        targets.append(game.state(target.values()))
    value, pins = _settled(facts, sought.formula), pinned(facts, [*game.variables[::-1], *game.parameters])
    at = [tuple(put(part, pins) for part in term) for term in terms]
    if cancels(sympy.expand_func(sympy.Add(*(p * (gain + after) for p, gain, after in at)) - put(value, pins))):
        places = [point(put(part, pins) for part in target) for target in targets]
        return Region(condition, facts, pins, put(value, pins), [(p, gain, after) for p, gain, after in at], places)
    for chance, _, _ in terms:  # The equation may hold just because there are few states, on which some moves fail.
        if not facts.implies(possible := as_sympy(tree_of(chance) > 0)):
            raise Unsettled(possible)
    extremes = sympy.Tuple(*(value for move in game.moves for value in move.to.values())).atoms(sympy.Max, sympy.Min)
    for tie in sorted((sympy.Eq(*extreme.args[:2]) for extreme in extremes), key=str):
        if not facts.implies(tie) and not facts.implies(~tie):  # The tie may belong with the other argument.
            raise Unsettled(tie)
    return None


def _settled(facts: SympyFacts, expr: sympy.Expr) -> sympy.Expr:
    """Return the expression without cases. One branch serves for two if it agrees with the other where that applies."""
    expr = evident(facts, expr)
    if isinstance(expr, sympy.Piecewise):
        (first, test), *others = (case.args for case in expr.args)
        if facts.implies(test):
            return _settled(facts, first)
        rest = _settled(facts.also(~test), sympy.Piecewise(*others))
        failing = (
            way for way in sympy.Or.make_args(test) if not all(agree(part, rest, first) for part in _pieces(facts, way))
        )
        if (way := next(failing, None)) is None:
            return rest
        raise Unsettled(way)
    if isinstance(expr, Remainder):
        number, modulus = expr.args
        for laps in (0, 1, -1):
            if facts.implies((number >= laps * modulus) & (number < (laps + 1) * modulus)):
                return _settled(facts, number - laps * modulus)
        raise Unsettled(number < modulus if facts.implies(number >= 0) else number >= 0)
    if isinstance(expr, sympy.Min | sympy.Max | sympy.Abs):
        # A tie goes with the argument that varies, so that the other region is just an edge.
        steady, varying = sorted(
            [sympy.S.Zero, *expr.args][-2:], key=lambda part: (part.has(*facts.integers), sympy.count_ops(part))
        )
        raise Unsettled(varying <= steady if isinstance(expr, sympy.Min) else varying >= steady)
    if not expr.has(sympy.Piecewise, sympy.Min, sympy.Max, sympy.Abs, Remainder):
        return expr
    return expr.func(*(_settled(facts, part) for part in expr.args))


def _pieces(facts: SympyFacts, test: Boolean) -> Iterator[SympyFacts]:
    """Yield the facts under each way in which the test can hold, with each maximum and minimum settled."""
    for part in sympy.Or.make_args(test):
        choices = [extreme.args[0] >= extreme.args[1] for extreme in part.atoms(sympy.Max, sympy.Min)]
        for region in regions_of(facts.also(part), choices) if not facts.implies(~part) else ():
            there = facts.also(part, region)
            yield there.also(evident(there.without_hypotheses().also(region), part))


def agree(facts: SympyFacts, general: sympy.Expr, special: sympy.Expr) -> bool:
    """Tell whether a general formula has a value where the facts hold, and that value is the special one."""
    general = evident(facts, general)
    if not has_value(facts, general):
        return False
    pins = pinned(facts, sorted(general.free_symbols | special.free_symbols, key=str))
    gap = sympy.expand_func(put(general - evident(facts, special), pins))
    return cancels(gap) or (gap.is_rational_function() and facts.implies(sympy.Eq(gap, 0)))
