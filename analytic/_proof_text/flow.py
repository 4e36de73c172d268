"""The argument by visits: where the game spends its time, and what each visit adds."""

from collections.abc import Iterator

import sympy

from analytic._certificates.views import SympyFacts, SympyRow
from analytic._checker.check import Derivation
from analytic._checker.flow import CheckedVisits
from analytic._proof_text.algebra import ShownCase, algebra
from analytic._proof_text.cases import cases_of
from analytic._proof_text.conditions import regions_of
from analytic._proof_text.increments import grows_plainly
from analytic._proof_text.notation import Notation
from analytic._proof_text.parts import folded
from analytic._proof_text.series import UnevaluatedSum
from analytic._proof_text.simplify import put
from analytic._proof_text.unevaluated import indicator, over_range, plus, times, written
from chains._documents.blocks import Block, Heading, Items, Line, joined
from chains._documents.values import maths, prose
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import If, Name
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
    inside = row.facts(notation.space)
    notation.means(visits(x), as_sympy(flow.visits))
    opening = prose(
        "For each state {} in play, let {} be the expected number of visits to it{}, counting the start as a visit{}. ",
        *(x, visits(x), prose(" with {}", joined(fixed, last=" and ")) if fixed else (), in_play),
    )
    blocks: list[Block] = [
        Heading("Where the game spends its time"),
        *_balance(opening, flow, visits, notation, formula),
    ]
    even = " Every state in play turns out to be visited equally often, on average." * (not formula.has(x))
    notation.ideas.append(
        f"We find the expected number of visits to each state, by balancing the flow into it.{even} "
        "By linearity of expectation, the answer is the sum of what these visits contribute."
    )
    each = notation.neat(as_sympy(flow.reward), notation.space.playing)
    notation.means(reward(x), as_sympy(flow.reward))
    checked = flow.total.otherwise if isinstance(flow.total, If) else flow.total
    is_renumbered = checked.parts[1:] != (flow.row.low, flow.row.high) or checked.parts[0] != flow.visits * flow.reward
    opening = prose("Let {} be {}, from the state {}. ", name(*game.variables), meaning, notation.state)
    totals = [over_range(times(visits(x), reward(x)), x, row.low, row.high)]
    fold = None if is_renumbered or isinstance(flow.total, If) else folded(derivation, row, formula, notation)
    series = UnevaluatedSum(sympy.expand_mul(formula * (fold[0] if fold else each)), x, row.low, row.high)
    if not is_renumbered and not isinstance(flow.total, If) and grows_plainly(series, derivation, notation):
        notation.visited = series
    if fold and notation.visited:
        _, shorter, reason = fold
        notation.ideas.append("The game is its own mirror image, which halves the work.")
        blocks += [Heading("Adding up the visits"), *reason, notation.define(reward(x), shorter)]
        totals.append(series.shown)
    else:
        ending = "" if flow.unknown.order else " (the chance that it ends the game in that way)"
        counted = prose("Weighing each move by its probability, one visit to {} contributes on average{}", x, ending)
        blocks += [
            Heading("Adding up the visits"),
            (opening, counted),
            notation.display(reward(x), game.worded(each), where=inside),
        ]
        if not (share := notation.neat(formula * each)).has(x):
            same = notation.inline(times(visits(x), reward(x)), share, where=inside)
            blocks.append(prose("So every state holds the same share: {}.", same))
        elif not formula.has(x):
            totals.append(times(formula, over_range(reward(x), x, row.low, row.high)))
    begun = notation.space.parameters.also(~put(notation.space.until, game.start))
    if fold and notation.visited:  # the rest of the page does not need the unknown
        total = prose("Over all the visits, the expected {} from the first step on is", notation.total)
        return [*blocks, total, notation.display(*totals, where=begun)], ""
    result = notation.display(name(*game.state(game.start.values())), *totals, where=begun, numbered=True)
    blocks += [f"Multiplying by the visits and summing over the states{in_play},", result]
    if is_renumbered:
        mirrored = (flow.visits * flow.reward).substituted({x.name: flow.row.high - Name(x.name)})
        place = row.high - x if checked.parts[0] == mirrored else row.low + x
        blocks.append(prose("To number its terms from 0, we put {} in place of {}.", place, x))
    return blocks, result.reference


def _balance(
    opening: Line, flow: CheckedVisits, visits: type, notation: Notation, formula: sympy.Expr
) -> Iterator[Block]:
    row, game = SympyRow.of(flow.row), notation.game
    x = row.index
    inside = row.facts(notation.space)
    arrivals = [(SympyMove.of(move), [*map(as_sympy, sources)]) for move, sources in flow.arrivals]
    yield opening, "A visit is either the start or an arrival, so we run each move backward:"
    pairs = [(move, source) for move, sources in arrivals for source in sources]
    inflow = [(sympy.Eq(x, game.start[x]), written(sympy.S.One))]
    tests = [notation.plainly(inside, as_sympy(term.parts[0])) for term in flow.identity.goal.parts[1].parts[1:]]
    lines: list[Line] = []
    for move, sources in arrivals:
        own = {test for (other, _), test in zip(pairs, tests, strict=True) if other is move}
        is_told = len(own) == 1 and own.isdisjoint([sympy.true, sympy.false])
        when = (
            prose(
                " {} a possible source in play just when {}.",
                "Each is" if sources[1:] else "That is",
                game.worded(*own),
            )
            if is_told
            else ()
        )
        lines.append((_arrival(row, move, sources, notation), when))
    yield Items([*dict.fromkeys(lines)])
    for (move, source), arrives in zip(pairs, tests, strict=True):
        if arrives != sympy.false:
            inflow.append((arrives, times(game.worded(row.at(move.probability, source)), visits(source))))
    regions = regions_of(inside, [when for when, _ in inflow])
    sides = [plus(term for when, term in inflow if inside.also(region).implies(when)) for region in regions]
    right = notation.in_cases(inside, regions, sides)
    yield (
        "Each visit to such a source, if it is in play, leads here with the probability of its move. So for each "
        "state in play, with 1 for the start,"
    )
    right = right or plus(times(indicator(game.worded(when)), term) for when, term in inflow)
    yield (balance := notation.display(visits(x), right, where=inside, numbered=True))
    yield from only_solution(visits(x), game.worded(formula), inside, notation)
    cases = cases_of(flow.identity)
    if flow.visits.names or len(cases) > EVEN_CASES_IN_TEXT or any(case.final.names for case in cases):
        yield from algebra(flow.identity, notation, balance.reference)
        return
    lines = []
    for case in cases:
        value, terms = as_sympy(case.stated.parts[0]), plus(map(as_sympy, case.stated.parts[1].parts))
        where = ShownCase(case, notation).where()
        lines.append(
            prose(
                "{}, the right side is {}.",
                ("If ", where) if where else "In every state",
                notation.inline(terms, value),
            )
        )
    yield joined(lines, " ")


def only_solution(visits: sympy.Expr, formula: sympy.Expr, where: SympyFacts, notation: Notation) -> Iterator[Block]:
    yield "Solving these equations in small cases suggests that, in every state in play,"
    yield notation.display(visits, formula, where=where)
    yield "For a finite absorbing chain they have only one solution, so it is enough to check that this satisfies them."


def _arrival(row: SympyRow, move: SympyMove, sources: list[sympy.Expr], notation: Notation) -> Line:
    if not sources:
        return prose("The move to {} never arrives at a state in play.", notation.target(move))
    origins = joined([maths(notation.game.worded(source, row.index.name)) for source in sources], last=" or ")
    x, (source,) = row.index, notation.spare("yxs")
    target = row.at(move.to[x], source)
    if x.name in notation.game.words.values:
        return prose("The move to {} can arrive only from {}.", notation.target(move), origins)
    if target == source:
        return prose("The move that stays put can arrive at {} only from {} itself.", x, x)
    return prose("The move from {} to {} can arrive at {} only if {} is {}.", source, target, x, source, origins)
