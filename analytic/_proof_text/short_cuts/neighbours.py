"""A total over the neighbouring pairs in a shuffled row of two kinds, by linearity and the symmetry of a shuffle."""

from collections.abc import Sequence
from itertools import product

import sympy

from analytic._checker.check import Derivation
from analytic._proof_text.conditions import pinned
from analytic._proof_text.notation import Argument, Notation
from analytic._proof_text.simplify import cancels, evident, put
from analytic._proof_text.unevaluated import over, plus, times
from chains._documents.blocks import Block, Line, TextTable
from chains._documents.values import maths, prose
from chains._expressions.to_sympy import as_sympy

Gains = dict[tuple[int, ...], sympy.Expr]
"""What is added for the kind of the first item, or for the kinds of two neighbours."""


def by_neighbours(derivation: Derivation, notation: Notation) -> Argument | None:
    """Return the whole proof of a mean, if the game deals a row, and what it adds depends on the last two items."""
    game, facts, formula = notation.game, notation.space.parameters, as_sympy(derivation.formula)
    if not notation.is_plain_mean or len(game.variables) != 3 or any(move.ranges for move in game.moves):
        return None
    for last in game.variables:
        counts = [x for x in game.variables if x != last]
        if notation.ends_just_when(sympy.Eq(sum(counts), 0)) and (gains := _gains(counts, last, notation)):
            break
    else:
        return None
    stock, first = [game.start[x] for x in counts], gains.get((0,), sympy.S.Zero)
    size, pairs = sum(stock), [pair for pair in product((0, 1), repeat=2) if gains[pair] != 0]
    chances = [times(over(stock[a], size), over(stock[b] - int(a == b), size - 1)) for a, b in pairs]
    each = sum(gains[a, b] * stock[a] * (stock[b] - int(a == b)) for a, b in pairs) / (size * (size - 1))
    if (
        gains.get((1,), 0) != first
        or not facts.implies(size >= 2)
        or not cancels(notation.opening + first + (size - 1) * each - formula)
    ):
        return None
    kinds, apart = ("first", "second"), notation.opening + first
    rows: list[list[Line]] = [
        [f"{kinds[a]} kind, then {kinds[b]}", chance, maths(gains[a, b])]
        for (a, b), chance in zip(pairs, chances, strict=True)
    ]
    idea = (
        "We use linearity of expectation over the pairs of neighbours. In a shuffled row, any two neighbours have the "
        "same law as the first two, so every pair adds the same on average."
    )
    blocks: list[Block] = [
        prose(
            "The moves deal {} items of one kind and {} of a second kind into a row, with every order equally likely. "
            "Here {} and {} count those that are left, and {} tells the kind of the last one dealt. So by the table, "
            "the {} is {}a sum over the {} pairs of neighbours. By symmetry, each pair has the same law as the first "
            "two items. The pairs that add something are these:",
            *(*stock, *counts, last, notation.total, prose("{} plus ", apart) if apart != 0 else (), size - 1),
        ),
        TextTable(["pair", "probability", "adds"], rows),
        "Means add, whether or not the terms are independent. So the answer is",
        notation.display(
            plus(
                [
                    apart,
                    times(
                        size - 1, plus(times(gains[pair], chance) for pair, chance in zip(pairs, chances, strict=True))
                    ),
                ]
            ),
            notation.stated(formula),
            where=facts,
        ),
    ]
    return Argument(idea, blocks)


def _gains(counts: Sequence[sympy.Symbol], last: sympy.Symbol, notation: Notation) -> Gains:
    """Return the gains, which are empty unless each move deals one item at random, or two if they are the first."""
    moves = []
    for move, amount in zip(notation.game.moves, notation.amounts, strict=True):
        facts = notation.making(move)
        before = pinned(facts, [last]).get(last)
        after = put(evident(facts, move.to[last]), {} if before is None else {last: before})
        taken = [sympy.expand(x - move.to[x]) for x in counts]
        if before is None or sorted(taken, key=str) not in ([0, 1], [0, 2], [1, 1]):
            return {}
        moves.append(
            (
                before,
                after,
                [kind for kind in (0, 1) for _ in range(taken[kind])],
                move.probability,
                put(amount, {last: before}),
            )
        )
    marks = {(after, dealt[0]) for _, after, dealt, _, _ in moves if not dealt[1:]}
    kind_of, gains = dict(marks), Gains()
    if len(marks) != 2 or len(kind_of) != 2 or notation.game.start[last] in kind_of:
        return {}
    for before, after, dealt, chance, amount in moves:
        if after not in kind_of or kind_of[after] not in dealt or (dealt[1:] and before in kind_of):
            return {}
        dealt.sort(key=lambda kind: kind == kind_of[after])
        fair = sympy.Mul(
            *((counts[kind] - dealt[:place].count(kind)) / (sum(counts) - place) for place, kind in enumerate(dealt))
        )
        seen = (*([kind_of[before]] if before in kind_of else []), *dealt)
        if not cancels(chance - fair) or amount.has(*counts) or gains.setdefault(seen, amount) != amount:
            return {}
    return gains if all(pair in gains for pair in product((0, 1), repeat=2)) else {}
