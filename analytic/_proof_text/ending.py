"""Why the game ends: the states in play are finitely many, and from each some move leads nearer to the end."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, permutations, product

import sympy
from sympy.logic.boolalg import Boolean

from analytic._certificates.views import tree_of
from analytic._checker.check import Derivation
from analytic._checker.steps import ENDING
from analytic._proof_text.algebra import algebra
from analytic._proof_text.cases import identity_in
from analytic._proof_text.notation import FULL_DETAIL, Notation
from analytic._proof_text.simplify import evident, put
from analytic._proof_text.states import Bounds, states_in_play
from chains._display.rules import point
from chains._documents.blocks import Block, Heading, Items, Line, joined
from chains._documents.values import prose
from chains._expressions.to_sympy import as_sympy
from chains._rules.view import SympyMove

Rank = tuple[sympy.Expr, ...]
"""Compared in dictionary order. It is empty if some move always ends the game."""

MOST_RANKS = 40
LONGEST_RANK = 8
"""In operations. A longer rank is displayed once, and has a name."""


def why_it_ends(derivation: Derivation, notation: Notation) -> Iterator[Block]:
    """Yield the reason why the game ends, and why its linear equations have only one solution."""
    bounds = {sympy.Symbol(x): (as_sympy(a), as_sympy(b)) for x, (a, b) in derivation.certificate.bounds.items()}
    is_bounded = len(bounds) == len(notation.game.variables)
    measure = falling_measure(derivation, notation)
    notation.detail = FULL_DETAIL if measure is None else notation.detail
    where = joined([*states_in_play(notation)], last=" and ")
    yield Heading("The game ends")
    opening = (
        prose("While the game is in play, {}. ", where)
        if where
        else "Consider the states in play. " * (measure is None)
    )
    opening = opening, f"The probabilities sum to 1{reason}. " if (reason := _why_one(notation)) else ""
    if measure is not None:
        verb, amount = ("raises", -measure) if measure.could_extract_minus_sign() else ("lowers", measure)
        is_always = all(notation.making(move).implies(put(measure, move.to) < measure) for move in notation.space.moves)
        always = "" if is_always else " that does not end the game"
        yield (
            opening,
            prose(f"Every move{always} {verb} {{}}, so the game ends within a bounded number of moves.", amount),
        )
        return
    finite = "is a finite absorbing Markov chain" if is_bounded else "has a bounded length"
    is_mean = derivation.solution.problem.event is None or derivation.certificate.visits is not None
    moments = "a finite mean" if derivation.solution.problem.unknowns[-1].order < 2 else "finite moments"
    conclusion = f"the game {finite}: it ends with probability 1{f', and its length has {moments}' * is_mean}."
    if notation.short:
        yield opening, f"An end can be reached from each state in play, so {conclusion}"
        return
    first, rest = _progress(derivation, bounds, notation)
    closing = f"So an end can be reached from every state. Hence {conclusion}"
    yield from [(opening, first), *rest, closing] if rest else [(opening, first, " ", closing)]


def falling_measure(derivation: Derivation, notation: Notation) -> sympy.Expr | None:
    """Return a bounded variable, or a sum of them, or its negative, that each move lowers unless it ends the game."""
    game, space, bounds = notation.game, notation.space, derivation.certificate.bounds
    variables = [x for x in game.variables if x.name in bounds and x.name not in game.words.values]
    variables = [x for x in variables if x != notation.shorthand.flag]
    sums = [sympy.Add(*some) for count in (1, 2, 3) for some in combinations(variables, count)]
    for measure in (way * total for total in sums for way in (1, -1)):
        lowers = (put(space.until, move.to) | (put(measure, move.to) < measure) for move in space.moves)
        if all(notation.making(move).implies(test) for move, test in zip(space.moves, lowers, strict=True)):
            return measure
    return None


def _why_one(notation: Notation) -> str:
    """Return a clause on the identity that adds up a move's probabilities over its range, if it is a known one."""
    for move in notation.game.moves:
        for index, low, _ in move.ranges if not notation.game.moves[1:] else ():
            rows = [part for part in move.probability.atoms(sympy.binomial) if part.args[1].has(index)]
            powers = [part for part in move.probability.atoms(sympy.Pow) if part.exp.has(index)]
            others = move.probability.xreplace(dict.fromkeys([*rows, *powers], sympy.S.One))
            if low != 0 or others.has(index) or any(row.args[0].has(index) for row in rows):
                continue
            if len(rows) == 1 and rows[0].args[1] == index and powers:
                return ", by the binomial theorem"
            if len(rows) == 2 and not powers and not (rows[0].args[1] + rows[1].args[1]).has(index):
                return ", by Vandermonde's identity"
    return ""


def _progress(derivation: Derivation, bounds: Bounds, notation: Notation) -> tuple[Line, list[Block]]:
    checked = _from_zero(as_sympy(derivation.certificate.rank), notation)
    return plain_progress(bounds, notation, "ends the game", checked) or (
        "To measure progress, give each such state the rank",
        [*_on_average(derivation, notation)],
    )


def plain_progress(
    bounds: Bounds, notation: Notation, ending: Line, checked: sympy.Expr | None = None
) -> tuple[Line, list[Block]] | None:
    """Return a line and further blocks on the moves that lead nearer to the end, if some simple rank serves."""
    playing = notation.space.playing
    moves = [single for move in notation.space.moves for single in _ends_of(move)]
    ranks = _ranks(checked, bounds)
    rank = next((r for r in ranks if playing.implies(sympy.Or(*(_helps(m, r, notation) for m in moves)))), None)
    if (rank is None or any(part.has(sympy.Min) for part in rank)) and (line := _in_two_moves(moves, bounds, notation)):
        return line, []
    if rank is None:
        return None
    for move in moves[::-1]:
        others = [other for other in moves if other is not move]
        if others and playing.implies(sympy.Or(*(_helps(other, rank, notation) for other in others))):
            moves = others
    opening: Line = ()
    shown = point(map(notation.game.worded, rank), is_state=False) if rank else ""
    if rank[1:]:
        opening = prose("Rank the states by {}, as in a dictionary. ", shown)
    elif rank and not _is_plain(rank[0]):
        opening = prose("Call {} the rank of a state. ", shown)
    shown = "the rank" if opening else shown
    regions = _where_they_help(moves, rank, notation)
    lines, effects = zip(
        *(
            _what_it_does(move, where, rank, shown, ending, notation)
            for move, where in zip(moves, regions, strict=True)
        ),
        strict=True,
    )
    if not lines[1:]:
        return (opening, "From each such state, ", lines[0], "."), []
    if len({*effects}) == 1 and not opening:
        return prose("From each such state, some move of positive probability {}.", effects[0]), []
    items = Items([(line, ".") for line in dict.fromkeys(lines)])
    return (opening, "In each such state, at least one of the following applies:"), [items]


def _in_two_moves(moves: Sequence[SympyMove], bounds: Bounds, notation: Notation) -> Line:
    """Return a sentence on two moves that can always be made in turn, and together lower the one variable by 1."""
    playing, until = notation.space.playing, notation.space.until
    for (first, second), x in product(permutations(moves, 2), bounds if len(notation.game.variables) == 1 else ()):
        possible = [move.when & as_sympy(tree_of(move.probability) > 0) for move in (first, second)]
        if sympy.expand(put(second.to[x], first.to)) == x - 1 and playing.implies(
            possible[0] & put(possible[1] & ~until, first.to)
        ):
            return prose("From each such state, the game can move to {} and from there to {}.", first.to[x], x - 1)
    return ()


def _from_zero(rank: sympy.Expr, notation: Notation) -> sympy.Expr:
    """Return a plain rank with the constant under which it counts the distance to the end, if `until` names one."""
    varying = rank.as_independent(*notation.game.variables, as_Add=True)[1]
    for test in sorted(notation.space.until.atoms(sympy.Eq), key=str) if _is_plain(rank) else ():
        for distance in (test.lhs - test.rhs, test.rhs - test.lhs):
            if not (distance - varying).has(*notation.game.variables) and notation.space.playing.implies(distance > 0):
                return distance
    return rank


def _ranks(checked: sympy.Expr | None, bounds: Bounds) -> list[Rank]:
    """Return the ranks to try, the simplest first. The checked one comes last, unless it is plain."""
    if checked is not None and _is_plain(checked):
        return [(), (checked,)]
    distances = [d for x, (low, high) in bounds.items() if low != high for d in (x, _without_number(high) - x)]
    pairs = [(a, b) for a, b in permutations(distances, 2) if not (a + b).free_symbols.isdisjoint(bounds)]
    # A game that hops from side to side closes in on an end if we count the two sides in turn.
    zigzags = [
        (*(other for other in distances if not other.has(x)), sympy.Min(2 * (x - low) + odd, 2 * (high - x) + 1 - odd))[
            -2:
        ]
        for x, (low, high) in bounds.items()
        if not (high - low).is_number
        for odd in (0, 1)
    ]
    return [
        (),
        *((distance,) for distance in distances),
        *pairs[:MOST_RANKS],
        *zigzags,
        *(
            [(checked,)]
            if checked is not None and sympy.count_ops(checked) <= LONGEST_RANK and not checked.has(sympy.Piecewise)
            else []
        ),
    ]


def _is_plain(rank: sympy.Expr) -> bool:
    """Tell whether a rank is a sum of variables, with small coefficients."""
    terms = [term.as_coeff_Mul() for term in sympy.Add.make_args(rank)]
    return all(abs(number) <= 2 and rest.is_Atom for number, rest in terms)


def _without_number(bound: sympy.Expr) -> sympy.Expr:
    return bound if bound.is_number else bound.as_coeff_Add()[1]


def _ends_of(move: SympyMove) -> Iterator[SympyMove]:
    """Yield a move itself, or one over a range at its first and its last value."""
    if not move.ranges:
        yield move
    for index, low, high in move.ranges:
        for end in ({index: low}, {index: high}):
            to = {x: put(value, end) for x, value in move.to.items()}
            when = sympy.And(low <= high, put(move.when, end))
            if not (probability := put(move.probability, end)).has(sympy.nan):
                yield replace(move, to=to, probability=probability, when=when, ranges=())


def _lowers(move: SympyMove, rank: Sequence[sympy.Expr]) -> Boolean:
    if not rank:
        return sympy.false
    after = put(rank[0], move.to)
    return (after < rank[0]) | (sympy.Eq(after, rank[0]) & _lowers(move, rank[1:]))


def _helps(move: SympyMove, rank: Rank, notation: Notation) -> Boolean:
    is_possible = as_sympy(tree_of(move.probability) > 0)
    return sympy.And(move.when, is_possible, put(notation.space.until, move.to) | _lowers(move, rank))


def _where_they_help(moves: Sequence[SympyMove], rank: Rank, notation: Notation) -> list[Boolean]:
    """Return where each move helps. If the sides of an end will do for that, they are plainer than the whole truth."""
    playing, whole = notation.space.playing, [_helps(move, rank, notation) for move in moves]
    sides = [
        side
        for end in sorted(notation.space.until.atoms(sympy.Eq), key=str)
        for side in (end.lhs < end.rhs, end.lhs > end.rhs)
    ]
    plain = [
        next((side for side in sides if not playing.implies(~side) and playing.also(side).implies(helps)), helps)
        for helps in whole
    ]
    return plain if playing.implies(sympy.Or(*plain)) else whole


def _what_it_does(
    move: SympyMove, helps: Boolean, rank: Rank, shown: Line, ending: Line, notation: Notation
) -> tuple[Line, Line]:
    """Return a clause on when and how a move helps, and its last words."""
    game = notation.game
    facts = notation.space.playing.also(helps)
    if facts.implies(put(notation.space.until, move.to)):
        effect = ending
    elif not facts.implies(_lowers(move, rank)):
        effect = prose("{} or lowers {}", ending, shown)
    elif not rank[1:] and len(moved := rank[0].free_symbols & {*game.variables}) == 1 and _is_plain(rank[0]):
        effect = prose("lowers {}" if rank[0].coeff(*moved) > 0 else "raises {}", *moved)
    else:
        effect = prose("lowers {}", shown)
    chance = game.worded(evident(facts, move.probability))
    where = notation.plainly(notation.space.playing, helps)
    line = prose(
        "{}the move to {} has {} and {}",
        () if where == sympy.true else prose("if {}, ", game.worded(where)),
        point(game.state(map(facts.decided, move.to.values()))),
        prose("probability {}", chance) if chance.is_number else "positive probability",
        effect,
    )
    return line, effect


def _on_average(derivation: Derivation, notation: Notation) -> Iterator[Block]:
    rank, name = derivation.certificate.rank, notation.function("RWY", of_state=True)(*notation.game.variables)
    steps = (step for part in derivation.obligations if part.name == ENDING for step in part.steps)
    yield notation.define(name, notation.game.worded(notation.factored(notation.neat(as_sympy(rank)))))
    if identity := identity_in(steps, rank - 1):
        yield prose(
            "Count it as 0 once the game has ended. We check the equation that its mean after one move is {}.", name - 1
        )
        yield from algebra(identity, notation, "that equation")
    yield (
        f"In each state in play{', then,' if identity else ''} some move of positive probability ends the game or "
        "lowers the rank."
    )
