"""The check that a formula solves the first-step equations, in as few lines as school algebra allows."""

from collections.abc import Sequence
from typing import Any

import sympy

from analytic._proof_text.long_formulas import WIDEST
from analytic._proof_text.notation import FULL_DETAIL, Notation
from analytic._proof_text.regions import Region, merged, plain, regions_for
from analytic._proof_text.samples import Piece
from analytic._proof_text.simplify import unsigned, with_positive_factors
from analytic._proof_text.unevaluated import gathered, minus, plus, times, written
from analytic._proof_text.unknowns import Sought
from chains._documents.blocks import Block, Items, Line, joined
from chains._documents.values import maths, prose
from chains._documents.width import set_width
from chains._numbers.sympy_functions import Remainder

MOST_CASES, MOST_EDGES = 8, 3
WIDEST_ITEM = 45
"""In letters."""
LONGEST_CHECK = 150
"""In operations."""
_BEYOND = (sympy.Sum, sympy.binomial, sympy.factorial, sympy.floor, sympy.ceiling)


def by_substitution(sought: Sought, equation: str, notation: Notation, gain: Line = ()) -> list[Block]:
    """Return the check, which is empty unless it is short and needs no sums. `gain` has words for the gains."""
    game, best = notation.game, None
    parts = [part for move in game.moves for part in (move.probability, *move.to.values())]
    if any(move.ranges for move in game.moves) or any(x.has(*_BEYOND) for x in (sought.formula, *parts, *sought.gains)):
        return []
    # The less that the check needs of the invariant, the less the page has to say of it.
    for detail in range(notation.detail, FULL_DETAIL + 1):
        if detail == notation.detail or notation.invariant(detail) != notation.invariant(detail - 1):
            regions = regions_for(sought, notation, notation.states(detail))
            cases = merged(regions, notation.states(detail))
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
    return _worded(cases, count > len(cases) and has_edges, sought, equation, notation, gain)


def _worded(
    cases: Sequence[Region], has_edges: bool, sought: Sought, equation: str, notation: Notation, words: Line
) -> list[Block]:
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
            rest = words or ("what a step adds" if sought.unknown.order == 1 else "the first term")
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
    edges = _at_the_edges(cases, is_by_change, notation) if has_edges else []
    blocks = blocks or [(opening, "We work out ", subject, " in each case.")]
    return [*blocks, *([Items(items)] if items[1:] else items), *edges]


def _at_the_edges(cases: Sequence[Region], is_by_change: bool, notation: Notation) -> list[Block]:
    """Return a line of working for each edge if these are few and short, and otherwise a sentence for them all."""
    edges = [(edge, (_changes if is_by_change else _values)(edge, notation)) for case in cases for edge in case.edges]
    if len(edges) > MOST_EDGES or any(
        sum(set_width(written(x).latex) for x in sides) > WIDEST_ITEM for _, sides in edges
    ):
        return ["This holds at the edges too: the moves look different there, but they give the same terms."]
    items = [
        prose(
            "If {}, the moves lead to {}, and give {}.",
            *(
                _where(edge, notation),
                joined([*dict.fromkeys(edge.targets)], last=" and "),
                notation.inline(*sides, where=edge.facts),
            ),
        )
        for edge, sides in edges
    ]
    return ["The same holds at the edges.", Items(items)] if items[1:] else [("The same holds at the edge. ", *items)]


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
    changes = [plain(after - case.value) for case in cases for _, _, after in case.terms]
    is_smooth = all(case.value.is_polynomial(*variables) or case.value.has(sympy.harmonic) for case in cases)
    lengths = [sympy.count_ops(after) for case in cases for _, _, after in case.terms]
    return is_smooth and notation.shorthand.flag is None and sympy.count_ops(changes) < sum(lengths)


def _neat(expr: sympy.Expr, region: Region, notation: Notation) -> sympy.Expr:
    return notation.game.worded(unsigned(with_positive_factors(region.facts, notation.neat(expr, region.facts))))


def _each_change(region: Region, opening: Line, notation: Notation) -> list[Any]:
    """Return blocks on how each move changes the formula, and last a line that opens the next paragraph."""
    changes = [_neat(plain(after - region.value), region, notation) for _, _, after in region.terms]
    moves = joined(region.targets, last=" and ")
    if not region.value.has(sympy.harmonic):
        return [
            (
                opening,
                prose(
                    "The moves to {} change the formula by {}. ",
                    moves,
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
        (opening, prose("Recall that {}. The moves to {} change the formula by", rule, moves)),
        notation.system(*rows, where=region.facts),
        (),
    ]


def _changes(region: Region, notation: Notation) -> list[Piece]:
    shift = int(notation.counts_steps and all(gain == 1 for _, gain, _ in region.terms))
    changes = [
        (p, _neat(plain(gain - shift + after - region.value), region, notation)) for p, gain, after in region.terms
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
