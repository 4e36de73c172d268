"""A probability from the few sequences of moves that lead to the event, as in a tree diagram, and Bayes' rule."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import sympy

from analytic._certificates.views import SympyFacts
from analytic._checker.check import Derivation
from analytic._checker.steps import Unchecked
from analytic._proof_text.clock import by_factorials, multiplied
from analytic._proof_text.notation import Argument, Notation
from analytic._proof_text.samples import Piece
from analytic._proof_text.simplify import cancels, evident, has_value, put
from analytic._proof_text.unevaluated import over, plus, running_product, times
from analytic._proof_text.unknowns import event_of
from chains._display.rules import point
from chains._documents.blocks import Block, Items, Line, joined
from chains._documents.values import prose
from chains._expressions.to_sympy import as_sympy
from chains._rules.view import SympyMove

MOST_BRANCHES, LONGEST_BRANCH = 6, 5

State = Mapping[sympy.Symbol, sympy.Expr]


class Leg(NamedTuple):
    """A leg is one move, or a run of one move, to a `state`. Its `chance` is None if the product has no plain form."""

    state: State
    words: Line
    shown: Piece
    chance: sympy.Expr | None
    in_factorials: sympy.Expr | None = None


def by_tree(derivation: Derivation, notation: Notation) -> Argument | None:
    """Return the whole proof of a probability, perhaps a conditional one, if few sequences of moves bear on it."""
    problem, facts, formula, values = (
        notation.problem,
        notation.space.parameters,
        as_sympy(derivation.formula),
        derivation.solution.values,
    )
    if problem.event is None or notation.posed.added is not None or notation.shorthand.flag:
        return None
    if not facts.implies(~put(notation.space.until, notation.game.start)):
        return None
    # The first unknown is the chance of the condition, or of the event. No branch is followed on which that is 0.
    worth = (
        as_sympy(values[0].function)
        if values
        else sympy.Piecewise((as_sympy(problem.unknowns[0].at_the_end), notation.space.until), (1, True))
    )
    lost: list[State] = []
    branches = [*_branches((), worth, lost, notation)]
    sure = [legs[-1].state for legs in branches if not facts.implies(put(notation.space.until, legs[-1].state))]
    wanted = [
        legs
        for legs in branches
        if problem.given is None or _decided(put(as_sympy(problem.event), legs[-1].state), facts)
    ]
    products = {id(legs): times(*(leg.shown for leg in legs)) for legs in branches}
    value: Piece = plus(products[id(legs)] for legs in wanted)
    if problem.given is not None:
        value = over(value, plus(products.values()))
    if any(leg.chance is None for legs in branches for leg in legs):
        is_right = not branches[1:] and notation.agree(value, formula)
    else:
        top, whole = (sum(sympy.prod(leg.chance for leg in legs) for legs in some) for some in (wanted, branches))
        is_right = cancels(top - formula * (1 if problem.given is None else whole))
    if not wanted or not is_right or (problem.given is not None and not branches[1:]):
        return None
    lines = [
        prose(
            "it goes {}. This has probability {}.",
            joined(
                [(leg.words, prose(" (probability {})", leg.shown) if legs[1:] else ()) for leg in legs], ", and then "
            ),
            products[id(legs)],
        )
        for legs in branches
    ]
    lines = [(f"Way {number}: ", line) for number, line in enumerate(lines, 1)]
    idea: Line = (
        "Few sequences of moves lead to the event, and a tree diagram lists them. We multiply along each, and add."
    )
    closing: Line = "These exclude each other, so the answer is"
    if problem.given is not None:
        idea = prose(
            "We use Bayes' rule. There are just {} ways to end with {}. The answer is the probability of those that "
            "have {}, divided by the probability of them all.",
            *(
                str(len(branches)),
                event_of(problem.unknowns[0], notation),
                notation.game.worded(as_sympy(problem.event)),
            ),
        )
        ways = joined([f"way {branches.index(legs) + 1}" for legs in wanted], last=" and ")
        closing = prose(
            "Of these, {} only in {}. So by Bayes' rule the answer is",
            notation.game.worded(as_sympy(problem.event)),
            ways,
        )
    opening = prose(
        "The game can end with {} only if it first goes" if sure else "The game can end with {} only if it goes",
        event_of(problem.unknowns[0], notation),
    )
    blocks: list[Block] = [(opening, " in one of these ways:"), Items(lines), closing]
    if not branches[1:]:
        idea = (
            "Only one sequence of moves leads to the event. So by the multiplication rule, we multiply their "
            "probabilities."
        )
        blocks = [
            (
                opening,
                " ",
                joined([leg.words for leg in branches[0]], ", then "),
                ". The answer is the product of the probabilities of these moves:",
            )
        ]
    names = [
        joined([*dict.fromkeys(point(notation.game.state(s.values())) for s in some)], last=" or ")
        for some in (lost, sure)
    ]
    fates = [
        *[
            prose(
                "From {}, no sequence of moves leads to an end with {}.",
                names[0],
                event_of(problem.unknowns[0], notation),
            )
        ]
        * bool(lost),
        *[
            prose(
                "From {}, the game is sure to end, and only ends with {} can be reached.",
                names[1],
                event_of(problem.unknowns[0], notation),
            )
        ]
        * bool(sure),
    ]
    if lost and not sure:
        idea = prose("Once the game is at {}, it can no longer end as we want. {}", names[0], idea)
    if sure:
        idea = "The outcome is settled early, although the game goes on. ", idea
    return Argument(idea, [*[joined(fates, " ")] * bool(fates), *blocks, *_closing(value, branches, formula, notation)])


def _closing(value: Piece, branches: Sequence[Sequence[Leg]], formula: sympy.Expr, notation: Notation) -> list[Block]:
    """Return the last display, by way of factorials if a long product becomes binomial coefficients."""
    facts, stated = notation.space.parameters, notation.stated(formula)
    factors = [leg.in_factorials if leg.chance is None else leg.chance for leg in branches[0]]
    if branches[1:] or None in factors or not formula.has(sympy.binomial) or not has_value(facts, *factors):
        return [notation.display(value, stated, where=facts)]
    return [
        notation.display(value, sympy.Mul(*factors), stated, where=facts, end=","),
        "as we see on writing the binomial coefficients in factorials.",
    ]


def _decided(condition: sympy.Basic, facts: SympyFacts) -> bool:
    if (holds := facts.implies(condition)) or facts.implies(~condition):
        return holds
    raise Unchecked("the tree depends on the parameters")


def _branches(
    legs: tuple[Leg, ...], worth: sympy.Expr, lost: list[State], notation: Notation
) -> Iterator[tuple[Leg, ...]]:
    """Yield the ways to go on from some legs to an end that is worth something, or raise Unchecked if there are many.

    A branch also stops where the event is sure. The states in play that are worth nothing are added to `lost`.
    """
    game, facts = notation.game, notation.space.parameters
    state, found = legs[-1].state if legs else game.start, 0
    is_sure = notation.derives_values and notation.problem.given is None and evident(facts, put(worth, state)) == 1
    if (is_sure or _decided(put(notation.space.until, state), facts)) and legs:
        yield legs
        return
    if (
        len(legs) > LONGEST_BRANCH
        or any(move.ranges for move in game.moves)
        or any(leg.state == state for leg in legs[:-1])
    ):
        raise Unchecked("the tree is too large")
    moves = [move for move in game.moves if _decided(put(move.when, state), facts)]
    onward = [*filter(None, (_run(move, state, worth, notation) for move in moves))][:1]
    for move in () if onward else moves:
        target = {x: evident(facts, put(value, state)) for x, value in move.to.items()}
        chance = notation.factored(evident(facts, put(move.probability, state)))
        if chance != 0 and evident(facts, put(worth, target)) != 0:
            onward.append(Leg(target, ("to ", point(game.state(target.values()))), chance, chance))
        elif chance != 0 and not facts.implies(put(notation.space.until, target)):
            lost.append(target)
    for leg in onward:
        for branch in _branches((*legs, leg), worth, lost, notation):
            if (found := found + 1) > MOST_BRANCHES:
                raise Unchecked("the tree is too large")
            yield branch


def _run(move: SympyMove, state: State, worth: sympy.Expr, notation: Notation) -> Leg | None:
    """Return a move made over and over to the end of the game, if no other move on the way is worth anything."""
    game, facts, (i,) = notation.game, notation.space.parameters, notation.spare("ijl")
    path = {x: state[x] + i * sympy.expand(put(value, state) - state[x]) for x, value in move.to.items()}
    until = put(notation.space.until, path)
    gaps = [sympy.expand(test.lhs - test.rhs) for test in sorted(until.atoms(sympy.Rel), key=str)]
    for length in (
        sympy.expand(i - gap / gap.diff(i)) for gap in gaps if gap.is_polynomial() and gap.diff(i) in (1, -1)
    ):
        along = facts.between(i, sympy.S.Zero, length - 1)
        keeps_on = sympy.And(*(sympy.Eq(put(move.to[x], path), put(path[x], {i: i + 1})) for x in path))
        others = [other for other in game.moves if other is not move and not along.implies(~put(other.when, path))]
        if (
            not length.is_number
            and facts.implies((length >= 1) & put(until, {i: length}))
            and along.implies(put(move.when, path) & ~until & keeps_on)
            and all(evident(along, put(put(worth, other.to), path)) == 0 for other in others)
        ):
            chance, end = (
                notation.factored(evident(along, put(move.probability, path))),
                {x: put(at, {i: length}) for x, at in path.items()},
            )
            words = prose("on to {} by making the same move {} times", point(game.state(end.values())), length)
            if not chance.has(i):
                return Leg(end, words, chance**length, chance**length)
            words = (
                words,
                prose(
                    ". After {} such moves the state is {}, and the next has probability {}",
                    i,
                    point(game.state(path.values())),
                    chance,
                ),
            )
            return Leg(
                end,
                words,
                running_product(chance, i, sympy.S.Zero, length - 1, 1),
                multiplied(chance, i, length),
                by_factorials(chance, i, length),
            )
    return None
