"""A walk between two ends with fixed odds, whose first-step equations are a recurrence with constant coefficients."""

import sympy

from analytic._certificates.views import SympyFacts
from analytic._proof_text.row import Row
from analytic._proof_text.short_cuts.first_step import Derived, FirstStep
from analytic._proof_text.simplify import cancels, evident, put
from analytic._proof_text.unevaluated import plus, times
from chains._documents.blocks import Block, Line
from chains._documents.values import prose

HIGHEST_DEGREE = 3


def by_recurrence(step: FirstStep) -> Derived | None:
    """Return the derivation of an unknown, if the game is a walk like the gambler's ruin."""
    if (row := step.row) is None or {*(chances := row.chances(row.facts))} - {row.x} != {row.x + 1, row.x - 1}:
        return None
    x, notation, up = row.x, step.notation, chances[row.x + 1]
    odds, reward = notation.factored(sympy.factor(chances[x - 1] / up)), row.mean(step.gains, row.facts)
    if reward is None or odds.has(x) or not row.facts.implies((up > 0) & (odds > 0)):
        return None
    cases: list[tuple[SympyFacts, dict, sympy.Basic]] = [(row.facts, {}, sympy.true)]
    if odds != 1 and not row.facts.implies(sympy.Ne(odds, 1)):
        fair = notation.plainly(row.facts, sympy.Eq(up, chances[x - 1]))
        if not isinstance(fair, sympy.Eq) or not fair.lhs.is_Symbol or fair.has(x):
            return None
        cases = [(row.facts.also(~fair), {}, ~fair), (row.facts.also(fair), {fair.lhs: fair.rhs}, fair)]
    source = sympy.factor(reward / up)
    solutions = [_solution(step, row, put(odds, at), put(source, at), facts, at) for facts, at, _ in cases]
    if None in solutions:
        return None
    h = step.name
    rise, fall = plus([h(x + 1), -h(x)]), plus([h(x), -h(x - 1)])
    blocks: list[Block] = [
        prose(
            "Since the probabilities sum to 1, {} rearranges{} to a relation between neighbouring differences:",
            *(step.equation, prose(", on dividing by {},", up) if up.has(x) else ()),
        ),
        notation.display(rise, plus([times(odds, fall) if odds != 1 else fall, notation.neat(-source)])),
    ]
    lines = [*filter(None, solutions)]
    if cases[1:]:
        blocks += [(prose("Suppose that {}. ", case[2]), line) for case, line in zip(cases, lines, strict=True)]
    blocks.append("Taking the two cases together," if cases[1:] else (lines[0], " So"))
    idea = (
        "We use first-step analysis. Conditioning on the next move shows that the differences between the answers "
        f"from neighbouring states form {_progression(odds, source)}, and the values at the two ends then fix the "
        f"solution."
    )
    if (odds, source) == (1, 0):
        idea = (
            "The game is fair: a step up is as likely as a step down. So by first-step analysis the answer from a "
            "state is the average of those from its two neighbours, and the answers lie on a straight line."
        )
    return Derived(idea, [*blocks, step.result()], needs_ending=step.sought.unknown.order > 0)


def _progression(odds: sympy.Expr, source: sympy.Expr) -> str:
    if source == 0:
        return "a geometric progression"
    return "an arithmetic progression" if odds == 1 and source.is_number else "a sequence with a simple recurrence"


def _solution(
    step: FirstStep, row: Row, odds: sympy.Expr, source: sympy.Expr, facts: SympyFacts, at: dict
) -> Line | None:
    """Return the sentences that solve the recurrence where the facts hold, if they reach the formula."""
    x, notation, h = row.x, step.notation, step.name
    if not source.is_polynomial(x) or sympy.degree(source, x) > HIGHEST_DEGREE:
        return None
    particular, free = _particular(x, odds, source), x if odds == 1 else odds**x
    ends = row.low - 1, row.high + 1
    values = [evident(facts, row.at(step.sought.at_end, end)) for end in ends]
    (low, high), (u, v) = ([row.at(part, end) for end in ends] for part in (free, particular))
    slope = (values[1] - v - values[0] + u) / (high - low)
    level = values[0] - u - slope * low
    if any(value.has(sympy.Piecewise) for value in values) or not cancels(
        level + slope * free + particular - put(evident(facts, step.formula), at)
    ):
        return None
    a, b = notation.spare("ABCDEF", 2)
    for letter, value in ((a, level), (b, slope)):
        notation.means(letter, value)
    general = notation.inline(h(x), plus([a, times(b, free), particular]), where=facts)
    shape = "are all equal" if odds == 1 else prose("form a geometric progression with ratio {}", odds)
    if source == 0:
        opening = prose("The differences {}, so {} for some constants {} and {}. ", shape, general, a, b)
    elif odds == 1 and source.is_number:
        opening = prose(
            "The differences change by {} each time, just as those of {} do. So {} has equal differences, and {} for "
            "some constants {} and {}. ",
            *(-source, particular, plus([h(x), -particular]), general, a, b),
        )
    else:
        opening = prose(
            "Trying a polynomial of degree {}, we find that {} satisfies this. If we subtract it from {}, the "
            "differences of what is left {}. So {} for some constants {} and {}. ",
            *(sympy.degree(particular, x), particular, h(x), shape, general, a, b),
        )
    given = [notation.inline(h(end), value, where=facts) for end, value in zip(ends, values, strict=True)]
    found = [notation.inline(c, notation.factored(sympy.factor(v)), where=facts) for c, v in ((a, level), (b, slope))]
    return opening, prose("The end values {} and {} give {} and {}.", *given, *found)


def _particular(x: sympy.Symbol, odds: sympy.Expr, source: sympy.Expr) -> sympy.Expr:
    """Return a polynomial whose difference at x is the odds times the one before, less the source."""
    found, rest = sympy.S.Zero, source
    while (rest := sympy.expand(rest)) != 0:
        power = x ** (sympy.degree(rest, x) + 1 + (odds == 1))
        image = sympy.expand(power.subs(x, x + 1) - power - odds * (power - power.subs(x, x - 1)))
        multiple = -sympy.factor(sympy.LC(rest, x) / sympy.LC(image, x))
        found, rest = found + multiple * power, sympy.cancel(rest + multiple * image)
    return found
