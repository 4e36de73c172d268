"""The unknown functions of the state as a page states them: what each means, and its formula."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import comb

import sympy

from analytic._checker.check import Solution
from analytic._checker.problem import Unknown
from analytic._checker.steps import Unchecked
from analytic._checker.values import CheckedValue
from analytic._proof_text.notation import Notation
from analytic._proof_text.simplify import evident, put
from analytic._proof_text.unevaluated import plus, times
from chains._documents.blocks import Line
from chains._documents.values import prose
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import TRUE, Name
from chains._rules.measure import total_named

_LETTERS = ("uwU", "hgfF", "gwM")
_POWERS = {1: "", 2: "square of the ", 3: "cube of the "}


@dataclass(frozen=True)
class Sought:
    """The function `name` is `formula` in play and `at_end` after it. `function` is whichever of these applies.

    Each move adds one of the `gains`, which `named` gives in terms of the earlier unknowns. It is `checked` as it
    stands, unless the page has made it from the checker's unknowns.
    """

    unknown: Unknown
    name: type
    meaning: Line
    formula: sympy.Expr
    at_end: sympy.Expr
    function: sympy.Expr
    gains: Sequence[sympy.Expr]
    named: Sequence[sympy.Expr]
    checked: CheckedValue | None


def name_for(unknown: Unknown, notation: Notation) -> type:
    return notation.function(_LETTERS[min(unknown.order, 2)], of_state=True)


def title_for(unknown: Unknown, notation: Notation) -> str:
    if unknown.event == notation.problem.given and not unknown.order:
        return "The chance of the condition"
    return ("The probability", "The mean", "The second moment", "A higher moment")[min(unknown.order, 3)]


def event_of(unknown: Unknown, notation: Notation) -> sympy.Basic:
    return notation.game.worded(sympy.to_nnf(as_sympy(unknown.event), False))


def meaning_of(unknown: Unknown, notation: Notation, is_direct: bool = False) -> Line:
    """Return words for an unknown. If it `is_direct`, it is about a final value, and not about the change in it."""
    posed, power = notation.posed, _POWERS.get(unknown.order, f"{unknown.order}th power of the ")
    if notation.counts_down:
        how = "exactly" if posed.question.statistic == "pmf" else "at most"
        return prose(
            f"the probability that the number of steps still to come is {how} {{}}",
            posed.countdown,
        )
    if not unknown.order:
        return prose("the probability that the game ends with {}", event_of(unknown, notation))
    if posed.final is None and notation.opening != 0:
        text: Line = f"the expected {power}amount that the moves still to come add to the {notation.total}"
    elif posed.final is None:
        text = f"the expected {power}{total_named(notation.problem.cost)} still to come"
    else:
        words = "final value of {}" if is_direct else "change in {} from now to the end"
        text = prose(f"the expected {power}{words}", notation.game.worded(posed.final))
    if unknown.event == TRUE:
        return text
    return text, prose(", counted as 0 unless the game ends with {}", event_of(unknown, notation))


def as_checked(solution: Solution, notation: Notation) -> Iterator[Sought]:
    """Yield the unknowns for which the checker has a formula."""
    problem, game = solution.problem, notation.game
    places, names = [Name(f"unknown {number}") for number in range(len(solution.values))], []
    for number, solved in enumerate(solution.values):
        unknown, functions = solved.unknown, [other.function for other in solution.values[:number]]
        names.append(name_for(unknown, notation))
        named = []
        for move, inert in zip(game.moves, problem.rules.moves, strict=True):
            after = [
                sympy.S.Zero
                if other.unknown.order and notation.shorthand.ends(move)
                else name(*notation.in_play(move.to.values()))
                for other, name in zip(solution.values, names, strict=False)
            ]
            gain = game.worded(as_sympy(problem.gain(unknown, places[:number], inert)))
            named.append(gain.xreplace(dict(zip(map(as_sympy, places), after, strict=False))))
        gains = [as_sympy(problem.gain(unknown, functions, move)) for move in problem.rules.moves]
        if problem.cost is None and unknown.order and number == 1:
            # Every move adds 1, so the equation of the first unknown gives the mean of what the moves add to this one.
            pair = names[0](*notation.in_play(game.variables)), as_sympy(solution.values[0].formula)
            named, gains = ([2 * value - 1 if problem.given is None else value] * len(gains) for value in pair)
        formula = notation.with_plain_cases(notation.space.playing, as_sympy(solved.formula))
        values = _by_phase(formula, notation), as_sympy(unknown.at_the_end), as_sympy(solved.function)
        yield Sought(unknown, names[-1], meaning_of(unknown, notation), *values, gains, named, solved)


def of_final_value(solution: Solution, notation: Notation) -> Iterator[Sought]:
    """Yield the moments of a final value that the answer needs. The checker has those of the change in it."""
    problem, final, values = solution.problem, notation.posed.final, solution.values
    if final is None or len(values) < len(problem.unknowns) or problem.given is not None:
        raise Unchecked("the question is not about the moments of a final value")
    changes, nothing = (
        [sympy.S.One, *(as_sympy(solved.formula) for solved in values)],
        [sympy.S.Zero] * len(problem.rules.moves),
    )
    for unknown in problem.unknowns if problem.is_variance else problem.unknowns[-1:]:
        order = unknown.order
        whole = sympy.Add(*(comb(order, j) * final ** (order - j) * changes[j] for j in range(order + 1)))
        formula = _shortest(evident(notation.space.playing, whole), notation)
        function = sympy.Piecewise((final**order, notation.space.until), (formula, True), evaluate=False)
        meaning = meaning_of(unknown, notation, is_direct=True)
        yield Sought(
            unknown, name_for(unknown, notation), meaning, formula, final**order, function, nothing, nothing, None
        )


def _shortest(formula: sympy.Expr, notation: Notation) -> sympy.Expr:
    """Return a formula in factors, or by the powers of the variables with each coefficient in factors."""
    if formula.has(sympy.Piecewise, sympy.Sum):
        return formula
    moves = notation.game.moves
    varying = [x for x in notation.game.variables if formula.is_polynomial(x) and len({m.to[x] for m in moves}) > 1]
    parts = sympy.Poly(formula, *varying).as_dict() if varying else {}
    collected = sympy.Add(
        *(
            notation.factored(sympy.factor(scale))
            * sympy.Mul(*(x**power for x, power in zip(varying, powers, strict=True)))
            for powers, scale in parts.items()
        )
    )
    forms = [formula, notation.factored(sympy.factor(formula)), *[collected] * bool(parts)]
    return min(forms, key=sympy.count_ops)


def _by_phase(formula: sympy.Expr, notation: Notation) -> sympy.Expr:
    """Return the formula in cases, if it is a curve that was fitted through the three values of a variable."""
    playing = notation.space.playing
    for x in notation.game.variables if formula.is_rational_function() else ():
        if sympy.numer(sympy.together(formula)).as_poly(x).degree() == 2 and playing.values_within(x, 2) == [0, 1, 2]:
            values = [notation.neat(sympy.factor(put(formula, {x: sympy.Integer(code)}))) for code in range(3)]
            return sympy.Piecewise(
                *((value, sympy.Eq(x, code)) for code, value in enumerate(values[:2])), (values[2], True)
            )
    return formula


def once_ended(sought: Sought, notation: Notation) -> Line:
    """Return a sentence on the value of an unknown once the game has ended."""
    unknown, left, game = sought.unknown, notation.posed.countdown, notation.game
    if notation.counts_down:
        if notation.posed.question.statistic == "pmf":
            return prose(
                "At an end it is 1 if {}, and otherwise 0. In any other state it is 0 if {}.", *[sympy.Eq(left, 0)] * 2
            )
        return prose("At an end it is 1, and in any other state it is 0 if {}.", sympy.Eq(left, 0))
    if not unknown.order:
        return prose("Once the game has ended, it is 1 if {}, and otherwise 0.", event_of(unknown, notation))
    return prose("Once the game has ended, it is {}.", game.worded(sought.at_end))


def how_moves_add(unknown: Unknown, notation: Notation) -> Line:
    """Return a sentence on what a move adds to an unknown, where that is more than its amount."""
    if unknown == Unknown(2, TRUE) and notation.problem.cost is None:
        (steps,) = notation.spare("TNS")
        square = notation.inline(steps**2, plus([2 * steps - 1, (steps - 1) ** 2]), where=notation.usual.for_all(steps))
        return prose("If {} steps are to come, then {} come after the next, and {}. ", steps, steps - 1, square)
    if unknown.order > 1:
        return "Otherwise the total is what the next move adds plus the rest; we multiply out the power of this sum. "
    if unknown.order == 1 and unknown.event != TRUE and notation.problem.cost is None:
        (steps,), (mark,) = notation.spare("TNS"), notation.spare("IJK")
        split = notation.inline(
            times(steps, mark), plus([mark, times(steps - 1, mark)]), where=notation.usual.for_all(steps, mark)
        )
        return prose(
            "Suppose that {} steps are to come, and let {} be 1 if the game ends in that way, and otherwise 0. We "
            "want the mean of {}. Its first term comes from the next step, and has the mean that we have just found. ",
            *(steps, mark, split),
        )
    if unknown.order and unknown.event != TRUE:
        return "What a move adds counts only with the probability that the game goes on to end in that way. "
    return ""
