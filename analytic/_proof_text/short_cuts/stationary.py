"""A long-run average along a row of states, from the stationary law, where that has one of the usual shapes."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from itertools import chain

import sympy
from sympy.logic.boolalg import Boolean

from analytic._certificates.views import SympySpace, tree_of
from analytic._checker.check import Derivation
from analytic._checker.states import check_invariant
from analytic._proof_text.cases import claimed
from analytic._proof_text.clock import multiplied
from analytic._proof_text.conditions import forced, regions_of
from analytic._proof_text.ending import plain_progress
from analytic._proof_text.explicit import chances_of, made_from, without
from analytic._proof_text.notation import Argument, Notation
from analytic._proof_text.row import Row
from analytic._proof_text.series import UnevaluatedSum, summed
from analytic._proof_text.short_cuts.one_round import round_of
from analytic._proof_text.simplify import cancels, evident, has_value, put, quotient
from analytic._proof_text.unevaluated import indicator, over, over_range, plus, running_product, times
from chains._documents.blocks import Block, Items, Line, joined
from chains._documents.latex_printer import is_indicator
from chains._documents.values import maths, prose
from chains._expressions.to_sympy import as_sympy
from chains._rules.view import SympyRules

MOST_CASES = 5
_IDEA = (
    "In the long run, the share of the time spent in each state is given by the stationary law. We find that law "
    "by balancing the flows between the states, and then scale it so that it adds up to 1."
)

_KAC = (
    "By Kac's lemma, the mean time to return to a state is the reciprocal of its stationary probability. We find the "
    "stationary law by balancing the flows between the states."
)

Arrival = tuple[Boolean, sympy.Expr, sympy.Expr]
"""When a move can arrive at a state, its source, and its probability there."""


def by_stationary_law(derivation: Derivation, notation: Notation) -> Argument | None:
    """Return the whole proof for the game that never ends, if the rules are one round of such a game."""
    if (found := round_of(derivation, notation)) is None or (own := _endless(found[0], derivation, notation)) is None:
        return None
    (x, gain, why), formula, start = found, as_sympy(derivation.formula), own.game.start[found[0]]
    is_return = gain is None
    gain, average = (indicator(sympy.Eq(x, start)), 1 / formula) if gain is None else (gain, formula)
    low, high = map(as_sympy, derivation.certificate.bounds[x.name])
    row = UnevaluatedSum(sympy.S.One, x, low, high)
    arrivals = _arrivals(row, own)
    progress = plain_progress({x: (low, high)}, own, prose("reaches {}", start), sympy.Abs(x - start))
    if not progress:
        return None
    name, facts = own.function("wvu"), own.space.parameters
    scale, event = gain.args[0] if is_indicator(gain) and not gain.args[0][0].has(x) else (1, None)
    only = forced(row.inside(facts).also(event), [x]).get(x) if event is not None else None
    for weight in chain(_shapes(row, own), _survival(row, own), _visits(derivation, own)):
        own.means(name(x), weight)
        whole = _total(row.of(weight), own)
        counted = (
            _total(row.of(weight * gain), own) if only is None else (scale * evident(facts, put(weight, {x: only})), ())
        )
        if (
            not counted
            or not whole
            or not own.agree(counted[0] / whole[0], average)
            or not _is_positive(weight, row, own)
        ):
            continue
        if not (
            balance := _detailed_balance(weight, row, name, own)
            or _renewal(weight, row, name, own)
            or _balance(weight, row, arrivals, name, own)
        ):
            continue
        opening = prose(
            "The chain stays among the states {}. Consider those other than {}. ", (low <= x) & (x <= high), start
        )
        closing = prose(
            "So {} can be reached from every state. The chain therefore has just one stationary law, and {}.",
            start,
            "by Kac's lemma the mean time to return to a state is the reciprocal of its probability under that law"
            if is_return
            else "by the ergodic theorem a long-run average is a mean under that law",
        )
        top = over_range(times(name(x), gain), x, low, high) if only is None else times(scale, name(only))
        total = own.display(over_range(name(x), x, low, high), whole[0], where=facts, end=",")
        if (
            not cancels(counted[0] / whole[0] - average)
            and (counted[0] + whole[0]).atoms(sympy.Sum)
            and not average.has(sympy.Sum)
        ):
            continue
        share = [
            over(*(top, over_range(name(x), x, low, high))[:: -1 if is_return else 1]),
            (counted[0] / whole[0]) ** (-1 if is_return else 1),
        ]
        # A geometric law reads best in its ratio, whatever form the formula has.
        stated = (
            share[1]
            if own.shorthand.ratio and cancels(share[1] - formula) and has_value(facts, share[1])
            else own.stated(formula)
        )
        summing: list[Block] = ["These weights add up to", total] if whole[1] else []
        if counted[1]:
            summing += [(whole[1], "Also"), own.display(top, counted[0], where=facts, end=",")]
        blocks: list[Block] = [
            *(
                [(opening, progress[0]), *progress[1], closing]
                if progress[1]
                else [(opening, progress[0], " ", closing)]
            ),
            *[why] * bool(why),
            *balance,
            *summing,
            (
                counted[1] or whole[1],
                "Dividing the weights by their total makes them the stationary law, so the answer is",
            ),
            own.display(*share[: 1 + (not average.has(sympy.Sum))], stated, where=facts),
        ]
        if not is_return:
            return Argument(_IDEA, blocks, stated=stated)
        if f"`{notation.game.variables[1]}`" in notation.posed.question.rules.description:
            aim = prose(
                "The game ends at the first return to {}. So we follow {} alone, as a chain that never stops.", event, x
            )
            return Argument(_KAC, [aim, *blocks], stated=stated)
        asked = prose("the expected number of steps until the first return to {}", event)
        return Argument(_KAC, blocks, asked, SympyRules(replace(own.game.inert, until=None)), stated)
    return None


def _visits(derivation: Derivation, notation: Notation) -> Iterator[sympy.Expr]:
    """Yield the visits in one round, which are in proportion to the stationary law, if the proof has them."""
    if (flow := derivation.solution.flow) and flow.row.index == notation.game.variables[0].name:
        yield notation.neat(as_sympy(flow.visits))


def _detailed_balance(weight: sympy.Expr, row: UnevaluatedSum, name: type, notation: Notation) -> list[Block]:
    """Return the derivation of the weights from the flow between neighbours, if the game moves only between those."""
    x, line = row.index, Row(row.index, row.low, row.high, notation)
    below, above = line.facts.also(x < row.high), line.facts.also(x > row.low)
    steps = [sympy.expand(move.to[x] - x) for move in notation.game.moves]
    chances = [sympy.Piecewise((move.probability, move.when), (0, True)) for move in notation.game.moves]
    up, down = (
        evident(facts, sympy.Add(*(chance for chance, step in zip(chances, steps, strict=True) if step == way)))
        for facts, way in ((below, 1), (above, -1))
    )
    if (
        not {*steps} <= {-1, 0, 1}
        or (up + down).has(sympy.Piecewise)
        or evident(line.facts, line.at(weight, row.low)) != 1
    ):
        return []
    back, (i,) = sympy.factor(down.xreplace({x: x + 1})), notation.spare("ijl")
    if quotient(weight * up, weight.xreplace({x: x + 1}) * back) != 1:
        return []
    ratio = notation.factored(sympy.factor(up / back))
    factors = [running_product(line.at(ratio, i), i, row.low, x - 1, 1)] * ratio.has(x)
    return [
        prose(
            "The chain moves only between neighbours. So weights {} are stationary if the flow from {} to {} equals "
            "the flow back, which is detailed balance:",
            *(name(x), x, x + 1),
        ),
        notation.display(times(up, name(x)), times(back, name(x + 1)), where=below),
        prose("Starting from {}, this gives", sympy.Eq(name(row.low), 1)),
        notation.display(name(x), *factors, weight, where=line.facts),
    ]


def _onward(row: UnevaluatedSum, notation: Notation) -> sympy.Expr | None:
    """Return the chance of going up by one, if every other move leads back to the lowest state."""
    line = Row(row.index, row.low, row.high, notation)
    chances = line.chances(line.facts.also(row.index < row.high))
    is_renewal = {*chances} == {row.index + 1, row.low} and {*line.chances_at(row.high)} == {row.low}
    return notation.factored(sympy.factor(chances[row.index + 1])) if is_renewal else None


def _survival(row: UnevaluatedSum, notation: Notation) -> Iterator[sympy.Expr]:
    x = row.index
    if (up := _onward(row, notation)) is not None and (
        weight := multiplied(put(up, {x: x + row.low}), x, x)
    ) is not None:
        yield notation.factored(sympy.factor(put(weight, {x: x - row.low})))


def _renewal(weight: sympy.Expr, row: UnevaluatedSum, name: type, notation: Notation) -> list[Block]:
    """Return the derivation of the weights, if each state but the lowest is entered from the one below alone."""
    x, facts, (i,) = row.index, row.inside(notation.space.parameters), notation.spare("ijl")
    if (
        (up := _onward(row, notation)) is None
        or put(weight, {x: row.low}) != 1
        or quotient(put(weight, {x: x + 1}), weight * up) != 1
    ):
        return []
    factors = [running_product(put(up, {x: i}), i, row.low, x - 1, 1)] * up.has(x)
    return [
        prose(
            "The state {} can be entered only from {}. So weights {} in proportion to the stationary law satisfy",
            x + 1,
            x,
            name(x),
        ),
        notation.display(name(x + 1), times(up, name(x)), where=facts.also(x < row.high)),
        prose("Starting from {}, this gives", sympy.Eq(name(row.low), 1)),
        notation.display(name(x), *factors, weight, where=facts),
    ]


def _is_positive(weight: sympy.Expr, row: UnevaluatedSum, notation: Notation) -> bool:
    return notation.space.parameters.between(row.index, row.low, row.high).implies(as_sympy(tree_of(weight) > 0))


def _endless(x: sympy.Symbol, derivation: Derivation, notation: Notation) -> Notation | None:
    """Return the notation for the walk back to the start, without the variable that says whether it has set out."""
    game, moved, bounds = notation.game, notation.game.variables[1], derivation.certificate.bounds
    if x.name not in bounds:
        return None
    low, high = map(as_sympy, bounds[x.name])
    walk = replace(without(moved, game, sympy.Eq(x, game.start[x])).inert, opening_costs={})
    walk = replace(walk, moves=tuple(replace(move, costs={}) for move in walk.moves))
    facts, row = notation.space.parameters, (low <= x) & (x <= high)
    # The checker has seen the moves from every state of the row, and that they stay in it.
    if not facts.between(x, low, high).implies(put(notation.space.invariant, {moved: sympy.S.One})):
        return None
    own = copy(notation)
    own.game = SympyRules(walk)
    own.space = SympySpace(check_invariant(walk, facts.inert, tree_of(row)), own.game)
    own.usual = own.space.playing
    return own


def _arrivals(row: UnevaluatedSum, notation: Notation) -> list[Arrival]:
    """Run each move backward. The list is empty unless each is a shift, a reflection or a move from one state."""
    x, facts = row.index, notation.space.parameters.between(row.index, row.low, row.high)
    arrivals = []
    for move in notation.game.moves:
        target = move.to[x]
        slope = target.diff(x) if target.is_polynomial(x) else None
        if (only := forced(facts.also(move.when), [x]).get(x)) is not None:
            source, arrives = only, sympy.Eq(x, put(target, {x: only}))
        elif slope in (1, -1):
            source, arrives = sympy.expand(x + (x - target) / slope), sympy.true
        else:
            return []
        there = {x: source}
        when = sympy.And(arrives, row.low <= source, source <= row.high, put(move.when, there))
        arrivals.append((when, source, put(move.probability, there)))
    return arrivals


def _shapes(row: UnevaluatedSum, notation: Notation) -> Iterator[sympy.Expr]:
    """Yield weights that fit a small game: even but for the ends, geometric, or binomial."""
    x, sizes = row.index, [{p: v for p, v in s.items() if p not in notation.game.reals} for s in notation.samples]
    size = next((at for at in sizes if 3 <= put(row.high - row.low, at) <= 6), None)
    if size is None:
        return
    places = range(put(row.low, size), put(row.high, size) + 1)
    chances = [chances_of(made_from({**size, x: sympy.Integer(place)}, notation.game)) for place in places]
    matrix = sympy.Matrix([[moves.get((sympy.Integer(place),), 0) for moves in chances] for place in places])
    laws = (matrix - sympy.eye(len(places))).to_DM().to_field().nullspace().to_Matrix()
    if laws.rows != 1 or 0 in laws:
        return
    ends = [(sympy.factor(laws[end] / laws[1]), sympy.Eq(x, place)) for end, place in ((0, row.low), (-1, row.high))]
    yield sympy.Piecewise(*(end for end in ends if end[0] != 1), (1, True))
    ratio = sympy.factor(laws[1] / laws[0])
    yield ratio ** (x - row.low)
    yield sympy.binomial(row.high - row.low, x - row.low) * (ratio / (len(places) - 1)) ** (x - row.low)


def _balance(
    weight: sympy.Expr, row: UnevaluatedSum, arrivals: list[Arrival], name: type, notation: Notation
) -> list[Block]:
    """Return the check of the balance in each case, which is empty if it fails or has too many cases."""
    x, inside = row.index, notation.space.parameters.between(row.index, row.low, row.high)
    if not arrivals or not has_value(inside, weight):
        return []
    tests = {test for when, _, _ in arrivals for test in sympy.And.make_args(when)} | weight.atoms(sympy.Rel)
    cases = regions_of(inside, sorted(tests, key=str))
    lines = []
    cases.sort(key=lambda case: not inside.also(case).implies(sympy.Eq(x, row.low)))
    for case in cases if len(cases) <= MOST_CASES else ():
        facts = inside.also(case)
        at = forced(facts, [x])
        there = facts.at(at) if at else facts
        flows = [(put(source, at), put(chance, at)) for when, source, chance in arrivals if facts.implies(when)]
        values = [(chance, evident(there, put(weight, {x: source}))) for source, chance in flows]
        here = evident(there, put(weight, at))
        if not claimed(there, here, *(chance * value for chance, value in values)):
            return []
        sides = [
            plus(times(chance, name(source)) for source, chance in flows),
            plus(times(*pair) for pair in values) if values[1:] or 1 not in values[0] else here,
            here,
        ]
        where = notation.plainly(inside, case)
        lines.append(
            prose(
                "{} it is {}.",
                prose("If {},", where) if cases[1:] else "Everywhere",
                notation.inline(*sides, where=facts),
            )
        )
    guess = prose("Small cases suggest that the stationary law is in proportion to the weights")
    check = prose("To confirm this, we check that the weight which flows into {} in one step is {}:", x, name(x))
    return [guess, notation.define(name(x), weight), check, Items(lines)] if lines else []


def _total(series: UnevaluatedSum, notation: Notation) -> tuple[sympy.Expr, Line] | None:
    """Return a sum, in closed form and with the reason if it can. Special end terms are taken apart."""
    facts, x = notation.space.parameters, series.index
    for first, last in ((0, 0), (1, 0), (0, 1), (1, 1)):
        low, high = series.low + first, series.high - last
        term = evident(facts.between(x, low, high), series.term)
        parts = (
            None
            if term.has(sympy.Piecewise)
            else summed(facts, UnevaluatedSum(term, x, low, high), *notation.spare("mMr"))
        )
        if parts:
            ends = [evident(facts, put(series.term, {x: end})) for end in [series.low] * first + [series.high] * last]
            apart = prose(", besides {}", joined([*map(maths, ends)], last=" and ")) if ends else ()
            reason = prose("since {}{}. ", joined([part.reason for part in parts], ", and "), apart)
            total = sympy.Add(*ends, *(part.value for part in parts))
            return total if notation.shorthand.ratio and not ends else min(
                notation.neat(total), sympy.powsimp(sympy.expand_mul(total, deep=False)), key=sympy.count_ops
            ), reason
    return None if series.term.has(sympy.Piecewise) else (sympy.Sum(series.term, (x, series.low, series.high)), ())
