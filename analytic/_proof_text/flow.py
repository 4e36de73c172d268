"""The argument by visits: where the game spends its time, and what each visit adds."""

from collections.abc import Iterator

import sympy

from analytic._certificates.views import SympyRow
from analytic._checker.flow import CheckedVisits
from analytic._proof_text.algebra import ShownCase, algebra
from analytic._proof_text.cases import cases_of
from analytic._proof_text.notation import Notation
from analytic._proof_text.unevaluated import indicator, long_equation, over_range, plus, times
from chains._documents.blocks import Block, Demonstration, Heading, Items, Line, joined
from chains._documents.values import equation, maths, prose
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import If, Name
from chains._rules.view import SympyMove

EVEN_CASES_IN_TEXT = 8


def flow_argument(flow: CheckedVisits, notation: Notation, name: type, meaning: Line) -> tuple[list[Block], str]:
    """Return the argument by visits and a reference to its result. `meaning` says what the unknown `name` is."""
    game, formula = notation.game, notation.neat(as_sympy(flow.visits))
    row = SympyRow.of(flow.row)
    x, visits, reward = row.index, notation.function("vwV"), notation.function("rcR")
    fixed = [maths(game.worded(sympy.Eq(variable, value))) for variable, value in row.others.items()]
    in_play = ", if the game starts in play" if isinstance(flow.total, If) else ""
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
    blocks: list[Block] = [
        Heading("Where the game spends its time"),
        lemma,
        Demonstration([*_balance(flow, row, visits, notation, stated.reference)]),
    ]
    even = " It turns out to spread itself evenly: every state is visited equally often." * (not formula.has(x))
    notation.ideas.append(
        f"Count how often the game visits each state on average, by balancing the flow into it.{even} "
        "By linearity of expectation, the answer is the sum of what these visits contribute."
    )
    each = notation.neat(as_sympy(flow.reward), notation.space.playing)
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
    result = notation.numbered(equation(name(*game.state(game.start.values())), *totals, end="."))
    blocks += [f"Summing over the states{in_play},", result]
    checked = flow.total.otherwise if isinstance(flow.total, If) else flow.total
    if checked.parts[1:] != (flow.row.low, flow.row.high) or checked.parts[0] != flow.visits * flow.reward:
        mirrored = (flow.visits * flow.reward).substituted({x.name: flow.row.high - Name(x.name)})
        place = row.high - x if checked.parts[0] == mirrored else row.low + x
        blocks.append(prose("To number its terms from 0, we put {} in place of {}.", place, x))
    return blocks, result.reference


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
