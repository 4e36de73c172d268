"""Short cuts in adding up visits: moves that mirror each other, and a total that is the sum of other totals."""

from collections.abc import Iterator
from itertools import combinations, product

import sympy

from analytic._certificates.views import SympyFacts, SympyRow
from analytic._checker.check import Derivation
from analytic._proof_text.notation import Notation
from analytic._proof_text.samples import Written
from analytic._proof_text.simplify import cancels, put
from analytic._proof_text.unevaluated import plus, times
from chains._documents.blocks import Block, Line, Strong
from chains._documents.values import prose
from chains._expressions.to_sympy import as_sympy
from chains._rules.measure import total_named
from chains._rules.view import SympyMove

_TURNED = " To see that in the table, put the mirror image into the row of the first move, and use"


def _is_plain_mean(notation: Notation) -> bool:
    is_plain = all(move.when == sympy.true and not move.ranges for move in notation.game.moves)
    return is_plain and notation.is_plain_mean and not notation.game.variables[1:]


def _amount(move: SympyMove, cost: str | None) -> sympy.Expr:
    return sympy.S.One if cost is None else move.costs.get(cost, sympy.S.Zero)


def folded(
    derivation: Derivation, row: SympyRow, visits: sympy.Expr, notation: Notation
) -> tuple[sympy.Expr, Written, list[Block]] | None:
    """Return a shorter reward with the same sum, as it is shown too, and why, if two moves are mirror images."""
    x, cost, facts = row.index, derivation.solution.problem.cost, row.facts(notation.space)
    mirror = {x: row.low + row.high - x}
    if not _is_plain_mean(notation) or not cancels(visits - put(visits, mirror)):
        return None
    for move, image in combinations(notation.game.moves, 2):
        pairs = [
            (image.to[x], row.low + row.high - put(move.to[x], mirror)),
            (image.probability, put(move.probability, mirror)),
            (_amount(image, cost), put(_amount(move, cost), mirror)),
        ]
        if _amount(image, cost).has(x) and all(facts.implies(sympy.Eq(*pair, evaluate=False)) for pair in pairs):
            kept = [
                (m.probability * (2 if m is move else 1), _amount(m, cost))
                for m in notation.game.moves
                if m is not image
            ]
            mirroring = prose(
                "The two moves to {} and to {} are mirror images: from {}, the second has the same probability, and "
                "adds as much to the {}, as the first does from {}.",
                *(notation.target(move), notation.target(image), x, total_named(cost), mirror[x]),
            )
            halving = prose(
                "The states {} and {} are visited equally often, on average. So the two moves have the same total "
                "over all the states, and we may count the first one twice instead. Counted in this way, a visit to "
                "{} contributes, on average,",
                *(x, mirror[x], x),
            )
            reason: list[Block] = [(mirroring, " ", halving)]
            if floors := [*_turned_floors(*pairs[2], facts, notation)]:
                reason = [(mirroring, _TURNED), notation.system(*floors), halving]
            return sympy.Add(*(p * amount for p, amount in kept)), plus(times(*pair) for pair in kept), reason
    return None


def _turned_floors(
    amount: sympy.Expr, mirrored: sympy.Expr, facts: SympyFacts, notation: Notation
) -> Iterator[tuple[sympy.Expr, Written]]:
    """Yield each floor in the mirror image of an amount, and its value in terms of a floor in the amount itself."""
    for own, other in product(*(sorted(side.atoms(sympy.floor), key=str) for side in (mirrored, amount))):
        whole = sympy.expand(own.args[0] + other.args[0]).as_coeff_Add()[1]
        if not whole.has(*notation.game.variables) and facts.implies(sympy.Eq(own + other, whole)):
            yield own, plus([whole, -other])


def split_total(derivation: Derivation, notation: Notation) -> list[Block]:
    """Return a remark on the two costs that make up this one, where all states are visited equally often.

    One of them must add the same at every visit, so that its mean is plain. The other is then the rest.
    """
    game, flow, cost = notation.game, derivation.solution.flow, derivation.solution.problem.cost
    if flow is None or cost is None or not _is_plain_mean(notation) or flow.row.index in flow.visits.names:
        return []
    row, formula = SympyRow.of(flow.row), as_sympy(derivation.formula)
    if not notation.space.parameters.implies(~put(notation.space.until, game.start)):
        return []
    visits, states = as_sympy(flow.visits), row.high - row.low + 1
    rates = {name: sympy.expand(sum(m.probability * _amount(m, name) for m in game.moves)) for name in game.costs}
    means = {
        name: notation.neat(rate * visits * states)
        for name, rate in rates.items()
        if rate != 0 and not rate.has(row.index) and game.opening_costs.get(name, 0) == 0
    }

    tables, facts = [game.opening_costs, *(move.costs for move in game.moves)], notation.space.parameters

    def adding(name: str) -> Line:
        amounts = {_amount(move, name) for move in game.moves}
        if amounts == {0, 1}:
            return prose("adds 1 to the {} with probability {}", total_named(name), rates[name])
        return prose("adds {} to the {}{}", rates[name], total_named(name), " on average" * (len(amounts) > 1))

    for steady, rest in ((a, b) for a in means for b in game.costs if len({a, b, cost}) == 3 and b not in means):
        if all(sympy.expand(t.get(cost, 0) - t.get(steady, 0) - t.get(rest, 0)) == 0 for t in tables):
            others = notation.stated(notation.neat(sympy.expand(formula - means[steady])))
            first = times(rates[steady] * visits, states)
            opening = prose(
                " The {} is the {} plus the {}. Each of the {} states in play is visited {} times on average, and "
                "a visit {}. So the expected {} is {}, and the expected {} is the rest:",
                *map(total_named, (cost, steady, rest)),
                *(states, visits, adding(steady), total_named(steady), first, total_named(rest)),
            )
            also = [
                prose(
                    "Likewise a visit {}, so the expected {} is {}. So in the mean, the {} is the {} plus {} times "
                    "the {}.",
                    *(
                        adding(name),
                        total_named(name),
                        notation.inline(times(rates[name], visits, states), means[name], where=facts),
                        *(total_named(cost), total_named(rest), ratio, total_named(name)),
                    ),
                )
                for name in means
                if (ratio := sympy.cancel(rates[steady] / rates[name])).is_number and name != steady
            ]
            split = notation.display(notation.stated(formula), plus([first, others]), where=facts)
            return [(Strong("How the total splits."), opening), split, *also[:1]]
    return []
