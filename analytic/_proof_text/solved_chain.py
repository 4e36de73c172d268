"""The page of a proof about one fixed chain, in the chain's own names."""

import re
from collections.abc import Hashable, Sequence

import sympy

from analytic._certificates.solve import Solve
from analytic._certificates.views import SympyFacts
from analytic._checker.facts import Facts
from analytic._formula.formula import Formula
from analytic._proof_text.sheet import Sheet
from analytic._proof_text.system import MOST_LISTED, System, solved
from analytic._proof_text.unevaluated import minus, plus, times
from chains import Document
from chains._documents.blocks import Block, Demonstration, Line, Math, SmallPrint, Statement, Strong, joined
from chains._documents.names import counted, listed, state_name
from chains._documents.values import maths, prose
from chains._rules.measure import total_named

_PLAIN = re.compile(r"[A-Za-z0-9 ,.:/()+-]+")


def write_up_solve(solve: Solve, formula: Formula, short: bool) -> Document:
    chain, condition, reals = solve.chain, formula._domain.condition, {x.name for x in formula._domain.reals}
    sheet = Sheet(SympyFacts(Facts(frozenset(), frozenset(reals))).also(condition), reals)
    total, is_variance = total_named(solve.cost), bool(solve.values[1:])
    asked = f"the expected {total}"
    meaning = f"{asked} still to come"
    if solve.goals is not None:
        goals = "one of " * bool(solve.goals[1:]) + (listed(solve.goals) or "no state")
        asked = meaning = f"the probability that the game ends at {goals}"
    elif is_variance:
        asked = f"the variance of the {total}"
    systems = [first := _system(solve, sheet.letter("hgE" if solve.goals is None else "uwU"), None, sheet.usual)]
    is_direct = len(chain.start) == 1 and not is_variance and solve.opening == 0
    argument = solved(first, meaning, formula.expr if is_direct else None, sheet)
    if is_variance:
        systems.append(_system(solve, sheet.letter("gwM"), first, sheet.usual))
        square = "the expected square of that total, which is what the next move adds plus the rest"
        argument.blocks.extend(solved(systems[1], square, None, sheet, is_first=False).blocks)
    if not is_direct:
        mean, *second = (plus(times(p, each.unknown(s)) for s, p in chain.start.items()) for each in systems)
        answer = plus([*second, minus(times(mean, mean))] if second else [solve.opening, mean])
        reason = "A variance is the second moment less the square of the mean, so" if second else "So from the start,"
        argument.blocks.extend([f"{reason} the answer is", sheet.display(answer, formula.expr)])
    starts = [(first.names[s], prose(" with probability {}", p) if p != 1 else ()) for s, p in chain.start.items()]
    lettered = [
        prose("{} for “{}”", name, state_name(s)) for s, name in first.names.items() if name.text != state_name(s)
    ]
    scope: Line = "In this game" if condition is sympy.true else ("For ", maths(condition))
    blocks: list[Block] = [
        prose(
            "The game is a Markov chain with {}. It starts at {}, and ends at {}.",
            *(counted(len(chain.states), "state"), joined(starts), listed(chain.absorbing)),
        ),
        *([prose("We write {}.", joined(lettered[:MOST_LISTED], last=" and "))] if lettered else []),
        *argument.pictures,
        Statement([(scope, f", {asked} is"), sheet.display(formula.expr)]),
        (Strong("Idea."), " ", argument.idea),
        Demonstration(argument.blocks),
    ]
    if not short:
        blocks.append(
            SmallPrint("Prepared with the program analytic-chains, which put the values into every equation.")
        )
    return Document(blocks, asked[0].upper() + asked[1:])


def _system(solve: Solve, letter: str, means: System | None, facts: SympyFacts) -> System:
    """Return the equations of the first unknown, or those of the second moment if the `means` are given."""
    chain, ends, gains = solve.chain, {*solve.chain.absorbing}, {}
    moves: dict[Hashable, dict[Hashable, sympy.Expr]] = {}
    for state in dict.fromkeys([*chain.start, *chain.states]):
        made, moves[state] = [] if state in ends else solve.moves(state), {}
        for target, chance, _ in made:
            moves[state][target] = moves[state].get(target, 0) + chance
        gains[state] = sympy.Add(*(chance * amount ** (2 if means else 1) for _, chance, amount in made)).factor()
        if means:
            crossed = (times(2 * p * a, means.unknown(to)) for to, p, a in made if a != 0 and means.moves[to])
            gains[state] = plus([gains[state], *crossed])
    return System(letter, _names([*moves]), moves, gains, solve.values[means is not None], facts)


def _names(states: Sequence[Hashable]) -> dict[Hashable, Math]:
    """Return each state's own name, or a numbered letter if that name would not stay plain text within a formula."""
    names = zip(states, map(state_name, states), strict=True)
    return {
        state: Math(rf"\text{{{name}}}", name) if _PLAIN.fullmatch(name) else Math(f"s_{{{number}}}", f"s{number}")
        for number, (state, name) in enumerate(names, 1)
    }
