"""A chain with a few states after a number of steps: a linear recurrence in time, solved as a textbook does."""

from collections.abc import Sequence

import sympy

from analytic._checker.check import Derivation
from analytic._proof_text.clock import Clock, clock_of
from analytic._proof_text.notation import Argument, Notation
from analytic._proof_text.picture import drawn
from analytic._proof_text.short_cuts.groups import Group, asks_last_step, groups_of, within
from analytic._proof_text.short_cuts.recurrences import Recurrence, by_pascal, by_roots
from analytic._proof_text.simplify import cancels, put, with_positive_factors
from analytic._proof_text.unevaluated import over_range, plus, times
from analytic._proof_text.unknowns import meaning_of
from chains._display.rules import point
from chains._documents.blocks import Block, Items, Line, TextTable, joined
from chains._documents.values import maths, prose
from chains._expressions.to_sympy import as_sympy
from chains._rules.measure import total_named
from chains._rules.named_values import Word

MOST_UNKNOWNS, MOST_GROUPS, LONGEST_MEMORY = 3, 6, 3


def by_recurrence_in_time(derivation: Derivation, notation: Notation) -> Argument | None:
    """Return the whole proof of a probability or a mean, if the game is a small chain with a clock."""
    problem, clock = notation.problem, clock_of(notation, may_end_early=True)
    if clock is None or problem.given is not None or (problem.event is None and not notation.is_plain_mean):
        return None
    if len(groups := groups_of(clock, notation)) < 2:
        return None
    formula = as_sympy(derivation.formula)
    attempts = [_by_settled_law, _by_several if groups[2:] else _by_two]
    if asks_last_step(clock, notation):
        attempts = [_by_routes, _by_several]
    argument = next(filter(None, (attempt(groups, clock, formula, notation) for attempt in attempts)), None)
    if argument and asks_last_step(clock, notation) and notation.posed.costs:
        link = _total_as_length(clock, notation)
        return argument._replace(blocks=[link, *argument.blocks]) if link else None
    return argument


def _total_as_length(clock: Clock, notation: Notation) -> Line:
    """Return why a total tells how long the game lasted, if the moves that end it all add the same, or else nothing."""
    posed, last = notation.posed, sympy.expand(notation.game.start[clock.x] + 1 - clock.length)
    for move in notation.game.moves:
        ends = sympy.false if posed.game.until is None else put(posed.game.until, move.to)
        amount = clock.x - move.to[clock.x]
        if not notation.making(move).implies(ends & sympy.Eq(amount, last) | ~ends & sympy.Eq(amount, 1)):
            return ()
    return prose(
        "The last move adds {} to the {}, and each move before it adds 1. So we want the probability that the game "
        "takes exactly {} steps.",
        *(last, total_named(*posed.costs), clock.length),
    )


def _by_settled_law(groups: Sequence[Group], clock: Clock, formula: sympy.Expr, notation: Notation) -> Argument | None:
    """Return the proof of a mean total by linearity, if the law of the state stays the same after a few steps."""
    facts, t, laws = notation.space.parameters, clock.t, [sympy.eye(len(groups))[0, :]]
    while (
        len(laws) <= LONGEST_MEMORY + 1 and (later := (laws[-1] * _matrix(groups)).applyfunc(sympy.factor)) != laws[-1]
    ):
        laws.append(later)
    settling, gains = len(laws) - 1, sympy.Matrix([group.gain for group in groups])
    if (
        settling > LONGEST_MEMORY
        or len(groups) > MOST_GROUPS
        or gains.is_zero_matrix
        or not facts.implies(clock.length >= settling)
        or clock_of(notation) is None
    ):
        return None
    *early, steady = (notation.factored(sympy.factor((law * gains)[0])) for law in laws)
    if not cancels(notation.opening + sum(early) + (clock.length - settling) * steady - formula):
        return None
    header: list[Line] = [
        "the state",
        *(maths(sympy.Eq(t, time)) for time in range(settling)),
        maths(t >= settling),
        "next step adds",
    ]
    rows = [
        [
            within(group, clock, notation),
            *(maths(notation.factored(law[place])) for law in laws),
            maths(notation.factored(group.gain)),
        ]
        for place, group in enumerate(groups)
    ]
    means = [prose("{} if {}", mean, sympy.Eq(t, time)) for time, mean in enumerate(early)]
    later = f"From the {('first', 'second', 'third', 'fourth')[settling]} step on"
    idea = prose(
        "By linearity of expectation, we add up what each step adds on average, even though the steps are not "
        "independent. {}, the chain has forgotten its start, and every step adds the same on average: {}.",
        *(later, steady),
    )
    others = point([x for x in notation.game.variables if x != clock.x], False)
    blocks: list[Block] = [
        prose(
            "The game lasts {} steps, and what a step adds depends only on {}. Following the moves, we find the "
            "probability of each of its values after {} steps, and the mean of what the next step then adds:",
            *(clock.length, others, t),
        ),
        TextTable(header, rows),
        prose(
            "The probabilities for {} stay the same from then on, since one more step gives them back. So the next "
            "step adds, on average, {}. By linearity of expectation, the answer is",
            *(sympy.Eq(t, settling), joined([*means, prose("{} if {}", steady, t >= settling)], last=", and ")),
        ),
        notation.display(
            plus([notation.opening, *early, times(clock.length - settling, steady)]),
            notation.stated(formula),
            where=facts,
        ),
    ]
    return Argument(idea, blocks)


def _by_routes(groups: Sequence[Group], clock: Clock, formula: sympy.Expr, notation: Notation) -> Argument | None:
    """Return the proof of the chance of ending at a given step, if each way there lingers in just one state."""
    facts, routes, lines, terms = notation.space.parameters, [[0]], [], []
    for route in routes:
        routes += [[*route, to] for to in groups[route[-1]].chances if to != route[-1] and len(route) < MOST_GROUPS]
        if groups[route[-1]].final == 0:
            continue
        loops, stays = [place for place in route if place in groups[place].chances], clock.length - len(route)
        if (
            len(loops) != 1
            or groups[loops[0]].states[1:]
            or len({*route}) < len(route)
            or len(routes) > 3 * MOST_GROUPS
            or not facts.implies(stays >= 0)
        ):
            return None
        factors = []
        for place, to in zip(route, [*route[1:], None], strict=True):
            factors += [notation.factored(groups[place].chances[place]) ** stays] if place in loops else []
            factors.append(notation.factored(groups[place].final if to is None else groups[place].chances[to]))
        passed = joined([within(groups[place], clock, notation) for place in route], ", then ")
        lingering = prose(" while {}", within(groups[loops[0]], clock, notation)) if route[1:] else ()
        lines.append(
            prose(
                "First {}, and then the game ends. It stays put {} times{}, so the probability is {}.",
                passed,
                stays,
                lingering,
                times(*factors),
            )
        )
        terms.append(sympy.Mul(*factors))
    if not cancels(sum(terms) - formula) or len(routes[-1]) == MOST_GROUPS:
        return None
    idea = (
        "We list the ways in which the game can last just so long. Each is a sequence of moves, whose probabilities "
        "multiply, and the ways exclude each other, so they add."
    )
    blocks: list[Block] = [
        prose(
            "The game never comes back to a state that it has left. So it takes exactly {} steps only in {}:",
            clock.length,
            "these ways" if lines[1:] else "this way",
        ),
        Items(lines),
        "Adding these, the answer is" if lines[1:] else "That is,",
        notation.display(plus(map(sympy.powsimp, terms)), notation.stated(formula), where=facts),
    ]
    return Argument(idea, blocks)


def _matrix(groups: Sequence[Group]) -> sympy.Matrix:
    return sympy.Matrix([[group.chances.get(to, 0) for to in range(len(groups))] for group in groups])


def _by_two(groups: Sequence[Group], clock: Clock, formula: sympy.Expr, notation: Notation) -> Argument | None:
    """Return the proof by the chance of being in one of two groups."""
    facts, t, length = notation.space.parameters, clock.t, clock.length
    own = max(
        (0, 1),
        key=lambda n: (
            -len(groups[n].states) * (groups[1 - n].final != 0),
            groups[n].final != 0,
            groups[n].gain != 0,
            -n,
        ),
    )
    inside, outside = groups[own], groups[1 - own]
    stay, enter = (notation.factored(group.chances.get(own, sympy.S.Zero)) for group in (inside, outside))
    slope = with_positive_factors(facts, notation.neat(sympy.expand(stay - enter)))
    if slope == 0 or not facts.implies(sympy.Ne(slope, 1)):
        return None
    centre, first = notation.factored(sympy.factor(enter / (1 - slope))), sympy.Integer(own == 0)
    gap, p = notation.factored(sympy.factor(first - centre)), notation.function("uwP")
    notation.means(p(t), centre + gap * slope**t)
    during, chance = (
        facts.between(t, sympy.S.Zero, length),
        plus([centre, times(gap, slope**t)]),
    )
    blocks: list[Block] = [
        prose(
            "Let {} be the probability that {} after {} steps, so that {}. Condition on whether that is so. By the "
            "table, the probability that it is so one step later is",
            *(p(t), within(inside, clock, notation), t, notation.inline(p(0), first)),
        ),
        notation.display(
            p(t + 1),
            plus(
                [times(stay, p(t)) if stay != 0 else 0, times(enter, plus([sympy.S.One, -p(t)])) if enter != 0 else 0]
            ),
            plus([enter, times(slope, p(t))]),
            where=during,
        ),
        prose(
            "{}So each step multiplies {} by {}, and",
            *(
                prose("The fixed point of this recurrence is {}. ", centre) if centre != 0 else (),
                plus([p(t), -centre]),
                slope,
            ),
        ),
        notation.display(p(t), chance, where=during),
    ]
    if inside.gain == outside.gain == 0:
        value = (
            (notation.opening if notation.posed.final is None else 0)
            + outside.final
            + (inside.final - outside.final) * (centre + gap * slope**length)
        )
        sides = [
            plus(
                [
                    times(inside.final, p(length)),
                    times(outside.final, plus([sympy.S.One, -p(length)])) if outside.final != 0 else 0,
                ]
            )
        ]
        closing: Line = "So the answer is"
        if notation.problem.event is None:
            closing = prose(
                "The final value is {} in that case, and otherwise {}. So its mean is", inside.final, outside.final
            )
    else:
        extra, steady = inside.gain - outside.gain, outside.gain + (inside.gain - outside.gain) * centre
        parts = [
            notation.opening,
            notation.neat(sympy.factor(steady)) * length,
            notation.factored(sympy.factor(extra * gap / (1 - slope))) * (1 - slope**length),
        ]
        value = sympy.Add(*parts)
        sides = [
            plus([notation.opening, over_range(plus([outside.gain, times(extra, p(t))]), t, sympy.S.Zero, length - 1)]),
            plus(parts),
        ]
        closing = prose(
            "In that case the next step adds {} to the {} on average, and otherwise {}. By linearity of expectation, "
            "and the sum of a geometric series, the answer is",
            *(inside.gain, notation.total, outside.gain),
        )
    idea = prose(
        "All that matters is whether {}, so this is a Markov chain with two states. The probability of that obeys a "
        "linear recurrence in time, and its distance from the fixed point changes geometrically.",
        within(inside, clock, notation),
    )
    if not cancels(value - formula):
        return None
    names = {place: maths(Word("yes" if place == own else "no")) for place in (0, 1)}
    caption = prose("Whether {}.", within(inside, clock, notation))
    is_lumped = any(group.states[1:] for group in groups)
    picture = (
        drawn({place: group.chances for place, group in enumerate(groups)}, names, caption, start=0)
        if is_lumped
        else None
    )
    blocks += [closing, notation.display(*sides, notation.stated(formula), where=facts)]
    return Argument(idea, blocks, pictures=[picture] if picture else ())


def _by_several(groups: Sequence[Group], clock: Clock, formula: sympy.Expr, notation: Notation) -> Argument | None:
    """Return the proof by one recurrence of a higher order for the answer from the start."""
    facts, (m,) = notation.space.parameters, notation.spare("mkrs")
    live = [place for place, group in enumerate(groups) if {*group.chances} != {place} or group.gain != 0]
    if (
        not 2 <= len(live) <= MOST_UNKNOWNS
        or live[0]
        or any(group.gain != 0 for group in groups)
        or not clock.length.is_Symbol
    ):
        return None
    matrix, is_exact = (
        _matrix(groups),
        asks_last_step(clock, notation),
    )
    length = clock.length - int(is_exact)
    values = [sympy.Matrix([group.final for group in groups])]
    for _ in range(2 * MOST_UNKNOWNS + 8):
        values.append((matrix * values[-1]).expand())
    names = {place: notation.function("abcuvw") for place in live}
    for place, name in names.items():
        notation.means(
            name(m), sympy.Piecewise(*((value[place], sympy.Eq(m, time)) for time, value in enumerate(values)))
        )
    weights = [notation.factored(sympy.factor(-c)) for c in matrix.extract(live, live).charpoly().all_coeffs()[1:]]
    firsts, a, order = (
        [notation.factored(sympy.factor(value[0])) for value in values[: len(live) + 1]],
        names[0],
        len(live),
    )
    level = notation.factored(
        sympy.factor(firsts[-1] - sum(w * value for w, value in zip(weights, firsts[-2::-1], strict=True)))
    )
    if weights[-1] == 0 or (level != 0 and not facts.implies(sympy.Ne(sum(weights), 1))):
        return None
    centre = sympy.factor(level / (1 - sum(weights))) if level != 0 else level
    recurrence = Recurrence(a, m, weights, centre, firsts[:-1], length)
    if not (closing := by_roots(recurrence, formula, notation) or by_pascal(recurrence, formula, notation)):
        return None
    times_left = facts.for_all(m).also(m >= 0)
    notation.usual = times_left
    asked = meaning_of(notation.problem.unknowns[0], notation, is_direct=True)
    if notation.posed.countdown is not None:
        asked = f"the probability that the game ends {'at the step after them' if is_exact else 'within them'}"
    meanings = [prose("{} if {}", names[place](m), within(groups[place], clock, notation)) for place in live]
    settled = [
        prose(" If {}, it is {} whatever follows.", within(g, clock, notation), g.final)
        for n, g in enumerate(groups)
        if n not in live
    ]
    rows = [
        (
            names[place](m + 1),
            plus(
                times(p, names[to](m) if to in names else groups[to].final)
                for to, p in sorted(groups[place].chances.items())
                if to in names or groups[to].final != 0
            ),
        )
        for place in live
    ]
    blocks: list[Block] = [
        prose(
            "With {} more steps to take, consider {}. Call it {}.{} Conditioning on the next move gives",
            m,
            asked,
            joined(meanings, last=", and "),
            tuple(settled),
        ),
        notation.system(*rows),
        prose(
            "We want {}. Eliminating {} leaves",
            a(length),
            joined([maths(sympy.Symbol(names[place].__name__)) for place in live[1:]], last=" and "),
        ),
        notation.display(
            a(m + order), plus([*(times(w, a(m + order - back)) for back, w in enumerate(weights, 1) if w != 0), level])
        ),
        prose(
            "Directly, {}.",
            joined([notation.inline(a(time), value) for time, value in enumerate(firsts[:-1])], last=" and "),
        ),
    ]
    idea = (
        "We use first-step analysis, with the number of steps that remain as the variable. There are just a few "
        "kinds of state, so the answer obeys a linear recurrence with constant coefficients."
    )
    scaled = " Once it is scaled, that is the recurrence of the Fibonacci numbers." * formula.has(sympy.fibonacci)
    return Argument(idea + scaled, [*blocks, *closing])
