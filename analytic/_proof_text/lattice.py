"""The argument by visits to the points of a lattice, and their sum along its boundary."""

from collections.abc import Iterator

import sympy

from analytic._checker.boundary import Boundary, Stretch
from analytic._proof_text.algebra import algebra
from analytic._proof_text.conditions import forced
from analytic._proof_text.final_value import settled
from analytic._proof_text.flow import only_solution
from analytic._proof_text.notation import Notation
from analytic._proof_text.reduction import without_factorials
from analytic._proof_text.simplify import evident
from analytic._proof_text.unevaluated import indicator, plus, times, written
from chains._display.rules import point
from chains._documents.blocks import Block, Heading, Line, joined
from chains._documents.values import prose
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import Expr, If, Name, Sum


def lattice_argument(boundary: Boundary, notation: Notation, name: type, meaning: Line) -> tuple[list[Block], str]:
    """Return the argument on a lattice and a reference to its result. `meaning` says what the unknown `name` is."""
    notation.ideas.append(
        "The game is a path in a lattice. Counting paths gives the chance that it passes through each point, and by "
        "linearity of expectation we add up what the points contribute."
    )
    game, visits = notation.game, notation.function("vwV", of_state=True)
    here = visits(*game.variables)
    over = notation.space.until.xreplace(game.start)
    in_play = "" if notation.space.parameters.implies(~over) else ", if the game starts in play"
    notation.means(here, as_sympy(boundary.visits))
    opening = prose(
        "Let {} be the expected number of visits to {}, counting the start as a visit{}. ",
        here,
        notation.state,
        in_play,
    )
    blocks: list[Block] = [Heading("Where the game passes"), *_balance(opening, boundary, visits, notation)]
    counted, more = _what_is_counted(boundary, notation, name)
    blocks += [
        Heading("Adding up along the boundary"),
        (prose("Let {} be {}, from the state {}. ", name(*game.variables), meaning, notation.state), counted),
        *more,
    ]
    if boundary.stretches:
        counting = "Only the following moves count"
        if boundary.is_averaged and boundary.potential is None:
            counting = "The mean amount is 0 except for the following moves"
        blocks += [
            "The expected number of times that a move is made from a state is the visits there times its probability. "
            f"{counting}.",
            *(block for stretch in boundary.stretches for block in _stretch(stretch, notation, visits)),
        ]
    else:
        blocks.append("No move counts anything.")
    start = name(*game.state(game.start.values()))
    total, covered = settled(notation, boundary.total)
    result = notation.display(start, game.worded(total), where=notation.space.parameters, numbered=True)
    return [
        *blocks,
        ((covered, " ") if covered else (), *map(_renumbering, boundary.stretches), "In all,"),
        result,
    ], result.reference


def _by_cases(visits: sympy.Expr, notation: Notation) -> sympy.Expr:
    """Return the visits with their cases outermost, and worked out where the first of them is a single state."""
    others, cases = visits.as_independent(sympy.Piecewise, as_Add=False)
    if not isinstance(cases, sympy.Piecewise):
        return visits
    (value, test), *rest = (case.args for case in cases.args)
    state = forced(notation.space.playing.also(test), notation.game.variables)
    first = (others * value).xreplace(state)
    return sympy.Piecewise((first, test), *((others * value, test) for value, test in rest), evaluate=False)


def _renumbering(stretch: Stretch) -> Line:
    row = stretch.exit.row
    total = stretch.total.then if isinstance(stretch.total, If) else stretch.total
    if not isinstance(total, Sum) or (
        (total.low, total.high) == (row.low, row.high) and total.term == stretch.exit.term
    ):
        return ()
    x = Name(row.index)
    place = row.high - x if total.term == stretch.exit.term.substituted({row.index: row.high - x}) else row.low + x
    return prose("We replace the index {} by {}. ", as_sympy(x), as_sympy(place))


def _balance(opening: Line, boundary: Boundary, visits: type, notation: Notation) -> Iterator[Block]:
    game, playing = notation.game, notation.space.playing
    start, *inflow = boundary.identity.goal.parts[1].parts
    terms = [written(indicator(game.worded(notation.plainly(playing, as_sympy(start.parts[0])))))]
    for move, term in zip(notation.space.moves, inflow, strict=True):
        if isinstance(term, If) and (arrives := notation.plainly(playing, as_sympy(term.condition))) != sympy.false:
            source = {x: sympy.expand(2 * x - move.to[x]) for x in game.variables}
            applies = indicator(game.worded(arrives))
            chance = game.worded(move.probability.xreplace(source))
            terms.append(times(applies, chance, visits(*game.state(source.values()))))
    yield (
        opening,
        (
            "A visit is either the start of the game or an arrival. A move that does not end the game shifts the "
            "state by "
            "fixed amounts, so it can arrive from one state only. It does so as often, on average, as that state is "
            "visited, times the probability of the move. The first bracket below marks the start, and the others say "
            "when "
            "such an arrival is possible (a binomial coefficient will count as 0 outside Pascal's triangle):"
        ),
    )
    here = visits(*game.variables)
    yield (balance := notation.display(here, plus(terms), numbered=True))
    yield from only_solution(here, game.worded(_by_cases(as_sympy(boundary.visits), notation)), playing, notation)
    yield from algebra(boundary.identity, notation, balance.reference)


def _what_is_counted(boundary: Boundary, notation: Notation, name: type) -> tuple[Line, list[Block]]:
    """Return a sentence on what is summed along the boundary, and the blocks that justify it."""
    game = notation.game
    if boundary.potential is None or boundary.drift is None:
        if boundary.is_averaged:
            return (
                "By linearity, at the start it is a sum over the states: the expected visits to each, times the mean "
                "amount that a step from there adds. So we may let each move add that mean amount, in place of its own."
            ), []
        if boundary.unknown.order:
            return "At the start, it is the expected sum of what the moves add.", []
        return "At the start, it is the expected number of moves that end the game in that way.", []
    potential = notation.function("fgF", of_state=True)(*game.variables)
    sentence = prose(
        "The function {} satisfies the same first-step equations as {}: in each state in play, it is the mean of what "
        "the next move adds plus its own next value.",
        *(sympy.Eq(potential, game.worded(as_sympy(boundary.potential))), name(*game.variables)),
    )
    return sentence, [
        *algebra(boundary.drift, notation, "that equation"),
        prose(
            "So on average no move changes {}, and this difference is at the start what it is expected to be at the "
            "end. We therefore take the value of {} at the start, and count that difference at the move that ends the "
            "game.",
            *(name(*game.variables) - potential, potential),
        ),
    ]


def _stretch(stretch: Stretch, notation: Notation, visits: type) -> Iterator[Block]:
    game, row = notation.game, stretch.exit.row
    x, low, high = sympy.Symbol(row.index), as_sympy(row.low), as_sympy(row.high)
    only = {row.index: row.low} if low == high else {}
    place = {y.name: Name(y.name).substituted(row.others).substituted(only) for y in game.variables}
    along = notation.space.parameters.between(x, low, high)

    def there(expr: Expr) -> sympy.Expr:
        return evident(along, as_sympy(expr.substituted(place)))

    term = there(stretch.exit.term)
    provisos = [] if low == high else [prose("for {}", (low <= x) & (x <= high))]
    if isinstance(term, sympy.Piecewise) and term.args[1].args == (0, sympy.true):
        term, test = term.args[0].args
        provisos.append(prose("which is made only if {}", game.worded(notation.plainly(along, test))))
        along = along.also(test)
    source, target = (game.state(map(there, state)) for state in (map(Name, place), stretch.move.to.values()))
    chance, amount = game.worded(sympy.factor(there(stretch.move.probability))), game.worded(there(stretch.amount))
    short = without_factorials(along, term)
    yield prose(
        "The move from {} to {}{} has probability {}{}. "
        + ("It contributes" if short == term else "With the factorials cancelled, it contributes"),
        *(point(source), point(target), (", ", joined(provisos), ",") if provisos else (), chance),
        () if amount == 1 else prose(" and adds {}", amount),
    )
    yield notation.display(times(visits(*source), chance, amount), game.worded(term), game.worded(short), where=along)
