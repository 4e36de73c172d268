"""The argument by visits: where the game spends its time, and what each visit adds."""

from collections.abc import Iterator

import sympy

from analytic._certificates.views import SympyRow
from analytic._checker.check import Derivation
from analytic._checker.flow import CheckedVisits
from analytic._proof_text.algebra import ShownCase, algebra
from analytic._proof_text.cases import cases_of
from analytic._proof_text.lemmas import written
from analytic._proof_text.notation import Notation
from analytic._proof_text.parts import folded
from analytic._proof_text.residues import classes_for
from analytic._proof_text.samples import confirm
from analytic._proof_text.series import UnevaluatedSum, summed, with_floors
from analytic._proof_text.unevaluated import indicator, long_equation, over_range, plus, times
from chains._documents.blocks import Block, Demonstration, Heading, Items, Line, joined
from chains._documents.values import equation, maths, prose
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import Expr, If, Name, Sum
from chains._rules.view import SympyMove

EVEN_CASES_IN_TEXT = 8


def flow_argument(
    derivation: Derivation, flow: CheckedVisits, notation: Notation, name: type, meaning: Line
) -> tuple[list[Block], str]:
    """Return the argument by visits and a reference to its result. `meaning` says what the unknown `name` is."""
    game, formula = notation.game, notation.neat(as_sympy(flow.visits))
    row = SympyRow.of(flow.row)
    x, visits, reward = row.index, notation.function("vwV"), notation.function("rcR")
    fixed = [
        maths(game.worded(sympy.Eq(variable, value)))
        for variable, value in row.others.items()
        if variable != notation.shorthand.flag
    ]
    in_play = ", if the game starts in play" if isinstance(flow.total, If) else ""
    confirm(row.facts(notation.space), as_sympy(flow.visits), formula)
    stated = notation.numbered(equation(visits(x), game.worded(formula), end="."))
    lemma = notation.lemma(
        prose(
            "The states in play are those with {}. Let {} be the expected number of visits to {}, "
            "counting the start as a visit. Then for each of these states{},",
            *(
                joined([maths(game.worded((row.low <= x) & (x <= row.high))), *fixed], last=" and "),
                visits(x),
                x,
                in_play,
            ),
        ),
        stated,
    )
    passing = _passing(flow, row, visits, notation, stated.reference)
    blocks: list[Block] = [
        Heading("Where the game spends its time"),
        lemma,
        Demonstration(passing or [*_balance(flow, row, visits, notation, stated.reference)]),
    ]
    even = " The game spreads itself evenly: every state is visited equally often." * (not formula.has(x))
    notation.ideas.append(
        "The game moves one way, so the chance that it reaches a state is the product of the chances along the way. "
        "By linearity of expectation, we add up what each state contributes, weighted by that chance."
        if passing
        else f"Count the expected visits to each state, by balancing the flow into it.{even} "
        "By linearity of expectation, the answer is the sum of what these visits contribute."
    )
    each = notation.neat(as_sympy(flow.reward), notation.space.playing)
    confirm(row.facts(notation.space), as_sympy(flow.reward), each)
    ending = "" if flow.unknown.order else " (the chance that it ends the game in that way)"
    blocks += [
        Heading("Adding up the visits"),
        prose(
            "Let {} be {}. Weighing each move by its probability, one visit to {} contributes on average{}",
            *(name(*game.variables), meaning, x, ending),
        ),
        equation(reward(x), game.worded(each), end="."),
    ]
    if not (share := notation.neat(formula * each)).has(x):
        blocks.append(prose("So every state holds the same share: {} = {}.", times(visits(x), reward(x)), share))
    totals = [over_range(times(visits(x), reward(x)), x, row.low, row.high)]
    if not formula.has(x) and each.has(x):
        totals.append(times(formula, over_range(maths(reward(x)), x, row.low, row.high)))
    checked = flow.total.otherwise if isinstance(flow.total, If) else flow.total
    is_renumbered = checked.parts[1:] != (flow.row.low, flow.row.high) or checked.parts[0] != flow.visits * flow.reward
    if not is_renumbered and (fold := _fold(derivation, row, formula, checked, notation)):
        blocks.append(fold[1])
        notation.ideas.append("The game is its own mirror image, which halves the work.")
        totals[1:] = [written(UnevaluatedSum(fold[0], x, row.low, row.high))]
    result = notation.numbered(equation(name(*game.state(game.start.values())), *totals, end="."))
    blocks += [f"Summing over the states{in_play},", result]
    if is_renumbered:
        mirrored = (flow.visits * flow.reward).substituted({x.name: flow.row.high - Name(x.name)})
        place = row.high - x if checked.parts[0] == mirrored else row.low + x
        blocks.append(prose("To number its terms from 0, we put {} in place of {}.", place, x))
    return blocks, result.reference


def _fold(
    derivation: Derivation, row: SympyRow, visits: sympy.Expr, total: Expr, notation: Notation
) -> tuple[sympy.Expr, Line] | None:
    """Return the term as a symmetry shortens it, and why, if the lemma on its sum can then be proved part by part."""
    if not isinstance(total, Sum) or total not in (done.lemma.sum for done in derivation.lemmas):
        return None
    if (fold := folded(derivation, row, visits, notation)) is None:
        return None
    series = UnevaluatedSum(sympy.expand_mul(visits * fold[0]), row.index, row.low, row.high)
    parts = summed(notation.space.parameters, series, *notation.spare("mMlr"))
    if not parts or classes_for([with_floors(p.value) for p in parts], notation.space.parameters.integers) is None:
        return None
    if not notation.agree(as_sympy(total), sympy.Add(*(with_floors(part.value) for part in parts))):
        return None
    notation.folded[total] = series.term
    return series.term, fold[1]


def _passing(flow: CheckedVisits, row: SympyRow, visits: type, notation: Notation, stated: str) -> list[Block]:
    """Return the proof by a product of chances, if the game starts at one end of the row and never stays or turns."""
    x, game, inside = row.index, notation.game, row.facts(notation.space)
    pairs = [(SympyMove.of(move), as_sympy(source)) for move, sources in flow.arrivals for source in sources]
    ways = {sympy.expand(x - source) for _, source in pairs}
    if ways not in ({1}, {-1}) or game.words.values or isinstance(flow.total, If):
        return []
    way, first = (1, row.low) if ways == {1} else (-1, row.high)
    if game.start[x] != first or any(move.ranges for move, _ in pairs):
        return []
    later = inside.also(sympy.Ne(x, first))
    if not all(later.implies(as_sympy(term.parts[0])) for term in flow.identity.goal.parts[1].parts[1:]):
        return []
    chance = notation.neat(sympy.Add(*(row.at(move.probability, source) for move, source in pairs)), later)
    return [
        prose(
            "The game visits {} at most once, and only straight after {}. So {} is the probability of getting there: "
            "{}, and after that",
            *(x, x - way, visits(x), sympy.Eq(visits(first), 1)),
        ),
        equation(visits(x), times(chance, visits(x - way)), end="."),
        f"Multiplying these factors together gives {stated}.",
    ]


def _balance(flow: CheckedVisits, row: SympyRow, visits: type, notation: Notation, stated: str) -> Iterator[Block]:
    x, game = row.index, notation.game
    inside = row.facts(notation.space)
    arrivals = [(SympyMove.of(move), [*map(as_sympy, sources)]) for move, sources in flow.arrivals]
    yield prose("A visit to {} is either the start of the game or an arrival. Run each move backward:", x)
    yield Items([*dict.fromkeys(_arrival(row, move, sources, notation) for move, sources in arrivals)])
    terms = [maths(indicator(game.worded(sympy.Eq(x, game.start[x]))))]
    pairs = [(move, source) for move, sources in arrivals for source in sources]
    for (move, source), term in zip(pairs, flow.identity.goal.parts[1].parts[1:], strict=True):
        arrives = notation.plainly(inside, as_sympy(term.parts[0]))
        if arrives != sympy.false:
            chance = row.at(move.probability, source)
            terms.append(times(indicator(game.worded(arrives)), game.worded(chance), visits(source)))
    yield (
        "Each visit to such a source leads here with the probability of its move. The brackets below say when the "
        "source is in play and the move does arrive:"
    )
    yield (balance := notation.numbered(long_equation(visits(x), terms, ".")))
    yield only_solution(stated)
    cases = cases_of(flow.identity)
    if flow.visits.names or len(cases) > EVEN_CASES_IN_TEXT or any(case.final.names for case in cases):
        yield from algebra(flow.identity, notation, balance.reference)
        return
    lines = []
    for case in cases:
        left, right = case.stated.parts
        where = ShownCase(case, notation).where()
        inflow = prose(
            "the right side is {}.",
            joined([*dict.fromkeys([plus(map(as_sympy, right.parts)), maths(as_sympy(left))])], " = "),
        )
        lines.append(prose("If {}, {}", where, inflow) if where else ("In every state, ", inflow))
    yield Items(lines)
    yield f"So {balance.reference} holds in every state in play."


def only_solution(stated: str) -> Line:
    return f"These equations have only one solution, so it is enough to check that {stated} satisfies them."


def _arrival(row: SympyRow, move: SympyMove, sources: list[sympy.Expr], notation: Notation) -> Line:
    if not sources:
        return prose("the move to {} never arrives at a state in play.", notation.target(move))
    origins = joined([maths(notation.game.worded(source, row.index.name)) for source in sources], last=" or ")
    x, (source,) = row.index, notation.spare("yxs")
    target = row.at(move.to[x], source)
    if x.name in notation.game.words.values:
        return prose("the move to {} can arrive only from {}.", notation.target(move), origins)
    if target == source:
        return prose("the move that stays put can arrive at {} only from {} itself.", x, x)
    return prose("the move from {} to {} can arrive at {} only if {} is {}.", source, target, x, source, origins)
