"""The check that a formula solves the first-step equations, in as few lines as school algebra allows."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sympy
from sympy.logic.boolalg import Boolean

from analytic._certificates.views import SympyFacts, tree_of
from analytic._proof_text.conditions import pinned, regions_of
from analytic._proof_text.long_formulas import WIDEST
from analytic._proof_text.notation import FULL_DETAIL, Notation
from analytic._proof_text.samples import Piece
from analytic._proof_text.simplify import cancels, evident, has_value, put, unsigned, with_positive_factors
from analytic._proof_text.unevaluated import gathered, minus, plus, times, written
from analytic._proof_text.unknowns import Sought
from chains._documents.blocks import Block, Items, Line, joined
from chains._documents.values import maths, prose
from chains._documents.width import set_width
from chains._expressions.to_sympy import as_sympy
from chains._numbers.sympy_functions import Remainder

MOST_REGIONS, MOST_CASES = 24, 8
WIDEST_ITEM = 45
"""In letters."""
LONGEST_CHECK = 150
"""In operations."""
_BEYOND = (sympy.Sum, sympy.binomial, sympy.factorial, sympy.floor, sympy.ceiling)

Term = tuple[sympy.Expr, sympy.Expr, sympy.Expr]
"""The probability of a move, what it adds, and the value of the formula after it."""


class Unsettled(Exception):
    """A formula has cases in a region, which this `test` cuts."""

    def __init__(self, test: Boolean) -> None:
        self.test = test


@dataclass(frozen=True)
class Region:
    """Where the `condition` holds, the variables have the `pins`, and the `terms` add up to the `value`."""

    condition: Boolean
    facts: SympyFacts
    pins: Mapping[sympy.Symbol, sympy.Expr]
    value: sympy.Expr
    terms: Sequence[Term]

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
            Counter((sympy.factor(p), _plain(g + v)) for p, g, v in each if sympy.factor(p) != 0)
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


def by_substitution(sought: Sought, equation: str, notation: Notation) -> list[Block]:
    """Return the check, which is empty unless it is short and needs no sums."""
    game, best = notation.game, None
    parts = [part for move in game.moves for part in (move.probability, *move.to.values())]
    if any(move.ranges for move in game.moves) or any(x.has(*_BEYOND) for x in (sought.formula, *parts, *sought.gains)):
        return []
    # The less that the check needs of the invariant, the less the page has to say of it.
    for detail in range(notation.detail, FULL_DETAIL + 1):
        if detail == notation.detail or notation.invariant(detail) != notation.invariant(detail - 1):
            regions = _regions(sought, notation, notation.states(detail))
            cases = _merged(regions, notation.states(detail))
            best = (cases, len(regions), detail) if cases and (best is None or len(cases) < len(best[0])) else best
            if len(cases) == 1:
                break
    if (
        best is None
        or len(best[0]) > MOST_CASES
        or any(sympy.count_ops(case.terms) > LONGEST_CHECK for case in best[0])
    ):
        return []
    widths = (
        set_width(term.latex)
        for case in best[0]
        for side in map(written, _values(case, notation))
        for term in side.terms or [side]
    )
    if not _suits_changes(best[0], notation) and max(widths) > WIDEST:
        return []
    cases, count, notation.detail = best
    has_edges = any(
        move.when != sympy.true or sympy.Tuple(*move.to.values()).has(sympy.Max, sympy.Min, Remainder)
        for move in game.moves
    )
    return _worded(cases, count > len(cases) and has_edges, sought, equation, notation)


def _merged(regions: Sequence[Region], facts: SympyFacts) -> list[Region]:
    """Return the regions, each widened by those whose working it covers, if a plain condition describes them all."""
    cases, rest = [], [*regions]
    while rest:
        first, *rest = rest
        covered = [other for other in rest if first.covers(other)]
        union = sympy.Or(*(each.condition for each in (first, *covered)))
        tests = (test for each in (first, *covered) for test in sympy.And.make_args(each.condition))
        hull = sympy.And(*(test for test in dict.fromkeys(tests) if facts.also(union).implies(test)))
        if covered and facts.also(hull).implies(union):
            first, rest = replace(first, condition=hull), [other for other in rest if other not in covered]
        cases.append(first)
    return cases


def _worded(cases: Sequence[Region], has_edges: bool, sought: Sought, equation: str, notation: Notation) -> list[Block]:
    """Return a display for each of the general cases, and a line for each special one."""
    is_by_change = _suits_changes(cases, notation)
    opening: Line = "We put in the formula. "
    subject = f"the right side of {equation}"
    if is_by_change:
        here = sought.name(*notation.game.variables)
        claim, subject = (
            prose("a step changes {} by {} on average", here, sympy.Integer(-notation.counts_steps)),
            "the mean change",
        )
        if any(gain != int(notation.counts_steps) for case in cases for _, gain, _ in case.terms):
            rest = "what a step adds" if sought.unknown.order == 1 else "the first term"
            claim, subject = prose("{}, plus the change in {}, has mean 0", rest, here), "that mean"
        opening = prose("Since the probabilities sum to 1, {} says that {}. ", equation, claim)
    blocks: list[Block] = []
    items: list[Line] = []
    for case in cases:
        sides, where = (
            (_changes if is_by_change else _values)(case, notation),
            _where(case, notation) if cases[1:] else (),
        )
        if is_by_change and not cases[1:]:
            *blocks, opening = _each_change(case, opening, notation)
            blocks += [(opening, f"So {subject} is"), notation.display(*sides, where=case.facts)]
        elif cases[1:] and sum(set_width(written(side).latex) for side in sides) < WIDEST_ITEM:
            items.append(prose("If {}, it is {}.", where, notation.inline(*sides, where=case.facts)))
        else:
            lead = prose("If {}, {}", where, "it" if blocks else subject) if where else subject[0].upper() + subject[1:]
            blocks += [(() if blocks else opening, lead, " is"), notation.display(*sides, where=case.facts)]
    edges = ["This holds at the edges too: the moves look different there, but they give the same terms."] * has_edges
    blocks = blocks or [(opening, "We work out ", subject, " in each case.")]
    return [*blocks, *([Items(items)] if items[1:] else items), *edges]


def _where(region: Region, notation: Notation) -> Line:
    playing = notation.space.playing
    fixed = [
        sympy.Eq(x, value)
        for x, value in region.pins.items()
        if value.is_number and not playing.implies(sympy.Eq(x, value))
    ]
    condition = sympy.And(*fixed, notation.plainly(playing.also(*fixed), region.condition))
    return maths(notation.game.worded(condition)) if notation.shorthand.shows(condition) else ()


def _suits_changes(cases: Sequence[Region], notation: Notation) -> bool:
    """Tell whether the changes in the formula are shorter than its values, as for a polynomial."""
    variables = notation.game.variables
    changes = [_plain(after - case.value) for case in cases for _, _, after in case.terms]
    is_smooth = all(case.value.is_polynomial(*variables) or case.value.has(sympy.harmonic) for case in cases)
    lengths = [sympy.count_ops(after) for case in cases for _, _, after in case.terms]
    return is_smooth and notation.shorthand.flag is None and sympy.count_ops(changes) < sum(lengths)


def _plain(expr: sympy.Expr) -> sympy.Expr:
    """Return an expression in factors, with harmonic numbers of neighbouring sizes written through one of them."""
    return sympy.factor(sympy.expand_func(expr) if expr.has(sympy.harmonic) else sympy.expand_power_exp(expr))


def _neat(expr: sympy.Expr, region: Region, notation: Notation) -> sympy.Expr:
    return notation.game.worded(unsigned(with_positive_factors(region.facts, notation.neat(expr, region.facts))))


def _each_change(region: Region, opening: Line, notation: Notation) -> list[Any]:
    """Return blocks on how each move changes the formula, and last a line that opens the next paragraph."""
    changes = [_neat(_plain(after - region.value), region, notation) for _, _, after in region.terms]
    if not region.value.has(sympy.harmonic):
        return [
            (
                opening,
                prose(
                    "The moves, in their order, change the formula by {}. ",
                    joined([*map(maths, changes)], last=" and "),
                ),
            )
        ]
    (m,), rows = (
        notation.spare("mkj"),
        [
            (plus([after, minus(region.value)]), change)
            for (_, _, after), change in zip(region.terms, changes, strict=True)
        ],
    )
    rule = notation.inline(sympy.harmonic(m) - sympy.harmonic(m - 1), 1 / m, where=region.facts.for_all(m).also(m >= 1))
    return [
        (opening, prose("Since {}, the moves, in their order, change the formula by", rule)),
        notation.system(*rows, where=region.facts),
        (),
    ]


def _changes(region: Region, notation: Notation) -> list[Piece]:
    shift = int(notation.counts_steps and all(gain == 1 for _, gain, _ in region.terms))
    changes = [
        (p, _neat(_plain(gain - shift + after - region.value), region, notation)) for p, gain, after in region.terms
    ]
    return [plus(times(p, change) for p, change in changes), sympy.Integer(-shift)]


def _values(region: Region, notation: Notation) -> list[Piece]:
    def neat(expr: sympy.Expr) -> sympy.Expr:
        return _neat(expr, region, notation)

    gains = {gain for _, gain, _ in region.terms}
    common = gains.pop() if len(gains) == 1 else sympy.S.Zero
    terms = [(p, [neat(gain - common), neat(after)]) for p, gain, after in region.terms if gain != common or after != 0]
    products = [neat(sympy.factor(p * sympy.Add(*parts))) for p, parts in terms]
    sides: list[Piece] = [plus([common, *(times(neat(p), plus(parts)) for p, parts in terms)])]
    if (
        products[1:]
        and all(not part.is_number for part in products)
        and set_width((whole := gathered(products, neat)).latex) <= WIDEST
    ):
        sides.append(plus([common, whole]))
    elif not all(p.is_number for p, _ in terms) and sympy.count_ops(products) <= sympy.count_ops(terms):
        sides.append(plus([common, *products]))
    return [*sides, neat(region.value)]


def _regions(sought: Sought, notation: Notation, facts: SympyFacts) -> list[Region]:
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
    game, terms = notation.game, []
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
    value, pins = _settled(facts, sought.formula), pinned(facts, [*game.variables[::-1], *game.parameters])
    at = [tuple(put(part, pins) for part in term) for term in terms]
    if cancels(sympy.expand_func(sympy.Add(*(p * (gain + after) for p, gain, after in at)) - put(value, pins))):
        return Region(condition, facts, pins, put(value, pins), [(p, gain, after) for p, gain, after in at])
    for chance, _, _ in terms:  # The equation may hold just because there are few states, on which some moves fail.
        if not facts.implies(possible := as_sympy(tree_of(chance) > 0)):
            raise Unsettled(possible)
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
