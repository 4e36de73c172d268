"""The first-step equations, and the values that solve them."""

from collections.abc import Iterator, Mapping

import sympy

from analytic._certificates.views import SympyFacts, tree_of
from analytic._checker.check import Derivation
from analytic._checker.problem import Unknown
from analytic._checker.states import Share, if_applies
from analytic._checker.values import CheckedValue
from analytic._proof_text.algebra import worked
from analytic._proof_text.cases import claimed
from analytic._proof_text.conditions import forced, regions_of
from analytic._proof_text.flow import flow_argument
from analytic._proof_text.idea import by_first_step
from analytic._proof_text.lattice import lattice_argument
from analytic._proof_text.lemmas import by_telescoping
from analytic._proof_text.notation import Notation
from analytic._proof_text.row import Row
from analytic._proof_text.samples import Written
from analytic._proof_text.short_cuts.differences import by_passages
from analytic._proof_text.short_cuts.first_step import Derived, FirstStep
from analytic._proof_text.short_cuts.inclusion_exclusion import term_by_term
from analytic._proof_text.short_cuts.jumps import by_subtraction
from analytic._proof_text.short_cuts.ruin import by_recurrence
from analytic._proof_text.short_cuts.vanishing import by_vanishing
from analytic._proof_text.simplify import cancels, evident, has_value, put
from analytic._proof_text.stretches import in_stretches
from analytic._proof_text.sum_laws import with_sum_laws
from analytic._proof_text.unevaluated import indicator, over_range, plus, times
from chains._documents.blocks import Block, Heading, Line, joined
from chains._documents.values import maths, prose
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import TRUE, Expr, Name, Sum, sum_of
from chains._rules.measure import total_named

LONGEST_CHAIN = 40
"""In operations. A longer check is worked out step by step."""
DERIVATIONS = (by_passages, by_recurrence, by_subtraction, by_vanishing)
"""The ways to find the solution of a finite game's equations. Any other is stated, and then checked."""
_TITLES = ("The probability", "The mean", "The second moment", "A higher moment")
_UNIQUE = "For a finite absorbing chain these equations have only one solution"
_BY_INCLUSION = (
    "The wait for the last of several things is, by inclusion and exclusion, an alternating sum of waits for the first "
    "of some of them. We check that sum by first-step analysis."
)
_LETTERS = ("uwU", "hgE", "gwM")


class EquationsText:
    """The text on the first-step equations. `sources` gathers the references to those that give the unknowns.

    `enough` says why it is enough to exhibit a solution.
    """

    def __init__(self, derivation: Derivation, notation: Notation, enough: str = _UNIQUE) -> None:
        solution, self.enough = derivation.solution, enough
        self.derivation, self.solution, self.notation, self.game = derivation, solution, notation, notation.game
        self.unknowns = solution.problem.unknowns
        self.names = [notation.function(_LETTERS[min(unknown.order, 2)], of_state=True) for unknown in self.unknowns]
        self.places = [Name(f"unknown {number}") for number in range(len(self.names))]
        self.sources: list[str] = []
        self.is_finished = False
        """Whether a derivation has gone straight to the answer."""
        self._shown: list[sympy.Expr] = []

    def _named(self, expr: Expr, state: Mapping[sympy.Symbol, sympy.Expr]) -> sympy.Expr:
        """Return the expression with the unknown functions, at this state, in their places."""
        pairs = zip(self.places, self.names, strict=True)
        return self.game.worded(as_sympy(expr)).xreplace(
            {as_sympy(place): name(*self.game.state(state.values())) for place, name in pairs}
        )

    def answer(self) -> sympy.Expr:
        """Return the answer in terms of the unknowns at the start."""
        return self._named(self.solution.problem.answer(self.places), self.game.start)

    def answer_as_shown(self) -> sympy.Expr | None:
        """Return the answer by the formulas as the lemmas state them, if they give every unknown at the start."""
        space = self.notation.space
        in_play = space.parameters.implies(~put(space.until, self.game.start))
        holds = in_play or all(solved.function == solved.formula for solved in self.solution.values)
        if len(self._shown) < len(self.unknowns) or self.game.words.values or not holds:
            return None
        values = (evident(space.parameters, formula.xreplace(self.game.start)) for formula in self._shown)
        return as_sympy(self.solution.problem.answer(self.places)).xreplace(
            dict(zip(map(as_sympy, self.places), values, strict=True))
        )

    def blocks(self) -> Iterator[Block]:
        for number, solved in enumerate(self.solution.values):
            yield from self._value(number, solved)
        flow, boundary = self.solution.flow, self.solution.boundary
        if by_visits := flow or boundary:  # Such an unknown is only ever written at the start.
            arguments = (sympy.Symbol(f"#{x}") for x in self.game.variables)
            self.notation.means(self.names[-1](*arguments), as_sympy(by_visits.total))
        if flow:
            blocks, source = flow_argument(
                self.derivation, flow, self.notation, self.names[-1], self._meaning(flow.unknown)
            )
            self.sources.append(source)
            yield from blocks
        if boundary:
            blocks, source = lattice_argument(boundary, self.notation, self.names[-1], self._meaning(boundary.unknown))
            self.sources.append(source)
            yield from blocks

    def _event(self, unknown: Unknown) -> sympy.Basic:
        return self.game.worded(sympy.to_nnf(as_sympy(unknown.event), False))

    def _meaning(self, unknown: Unknown) -> Line:
        if not unknown.order:
            return prose("the probability that the game ends with {}", self._event(unknown))
        cost = self.solution.problem.cost
        power = {1: "", 2: "square of the ", 3: "cube of the "}.get(unknown.order, f"{unknown.order}th power of the ")
        total = total_named(cost)
        text = f"the expected {power}{total} still to come"
        if unknown.event == TRUE:
            return text
        return text, prose(", counted as 0 unless the game ends with {}", self._event(unknown))

    def _value(self, number: int, solved: CheckedValue) -> Iterator[Block]:
        unknown, notation, problem, name = solved.unknown, self.notation, self.solution.problem, self.names[number]
        here = name(*self.game.variables)
        notation.means(here, as_sympy(solved.function))
        formula = notation.with_plain_cases(notation.space.playing, as_sympy(solved.formula))
        self._shown.append(notation.neat(self.game.worded(formula)))
        may_vanish = any((move.probability > 0) in move.when.walk() for move in self.solution.space.moves)
        yield Heading(_TITLES[min(unknown.order, 3)])
        yield prose(
            "Let {} be {}, from the state {}. Once the game has ended, it is {}. {}Conditioning on the next move "
            "gives, "
            "in each state in play{},",
            *(here, self._meaning(unknown), notation.state),
            "0" if unknown.order else prose("1 if {}, and otherwise 0", self._event(unknown)),
            _how_moves_add(unknown),
            " (leaving out any term of probability 0)" * may_vanish,
        )
        yield (first_step := notation.display(here, self._by_regions(number), numbered=True))
        functions = [other.function for other in self.solution.values[:number]]
        gains = [as_sympy(problem.gain(unknown, functions, move)) for move in problem.rules.moves]
        row = Row.of(self.derivation, notation)
        step = FirstStep(notation, solved, name, self._shown[-1], gains, first_step.reference, row)
        attempts = (derive(step) for derive in DERIVATIONS if self.enough == _UNIQUE)
        derived = next(filter(None, attempts), None) or self._guessed(number, step)
        if number == 0:
            notation.ideas.append(derived.idea)
        self.is_finished = not step.results
        self.sources += [result.reference for result in step.results]
        yield from derived.blocks

    def _by_regions(self, number: int) -> Written:
        """Return the right side of the first-step equation: in cases, if a few sets of moves apply in turn."""
        playing = self.notation.space.playing
        regions = regions_of(playing, [move.when for move in self.game.moves if not move.ranges])
        sides = [self._right_side(number, playing.also(region)) for region in regions]
        return self.notation.in_cases(playing, regions, sides) or self._right_side(number, playing)

    def _right_side(self, number: int, facts: SympyFacts) -> Written:
        """Return the right side of a first-step equation. What every move adds alike comes first, by itself."""
        problem, unknown, name = self.solution.problem, self.unknowns[number], self.names[number]
        pairs = zip(self.game.moves, problem.rules.moves, strict=True)
        gains = [self._named(problem.gain(unknown, self.places[:number], inert), move.to) for move, inert in pairs]
        common = gains[0] if len({*gains}) == 1 and gains[0].free_symbols <= {*self.game.parameters} else sympy.S.Zero
        terms = []
        for move, gain in zip(self.game.moves, gains, strict=True):
            after = name(*self.game.state(move.to.values()))
            if unknown.order and self.notation.shorthand.ends(move):
                after = sympy.S.Zero
            if (gain != common or after != 0) and (move.ranges or not facts.implies(~move.when)):
                when = sympy.true if not move.ranges and facts.implies(move.when) else move.when
                applies, chance = indicator(self.game.worded(when)), self.game.worded(move.probability)
                terms.append(times(applies, chance, plus([gain - common, after])))
                for limits in reversed(move.ranges):
                    terms[-1] = over_range(terms[-1], *limits)
        return plus([common, *terms])

    def _guessed(self, number: int, step: FirstStep) -> Derived:
        """Return the formula, and the check that it solves the equations."""
        solved, notation, stated = step.solved, self.notation, step.result()
        blocks: list[Block] = [
            _why_guessed(step.formula, self.notation),
            stated,
            (
                self.enough,
                f", so it is enough to check that {stated.reference} satisfies them. ",
                self._at_the_end(solved, stated.reference),
            ),
        ]
        if checked := term_by_term(self.derivation, solved, notation, stated.reference):
            return Derived(_BY_INCLUSION, [*blocks, *checked])
        counts_steps = self.solution.problem.cost is None
        idea = by_first_step(step.formula, solved.unknown, counts_steps, notation.state)
        if checked := self._by_substitution(step) or self._with_standard_sums(number, solved, step.equation):
            return Derived(idea, [*blocks, *checked])
        steps = [each for part in self.derivation.obligations for each in part.steps]
        for share in solved.shares:
            if share.partial is not None:
                total = self._over_range(number, share)
                blocks.append(prose("Take first the sum over {}.", sympy.Symbol(total.index)))
                blocks += by_telescoping(total, share.partial, steps, notation.space.playing, notation)
        return Derived(idea, [*blocks, *with_sum_laws(solved.identity, notation, step.equation)])

    def _by_substitution(self, step: FirstStep) -> list[Block]:
        """Return the check as one chain of equalities, if the formula is a quotient of polynomials with no cases."""
        notation, formula, playing = self.notation, step.formula, self.notation.space.playing
        if any(move.ranges or move.when != sympy.true for move in self.game.moves) or self.game.words.values:
            return []
        common, terms = step.gains[0] if len({*step.gains}) == 1 else sympy.S.Zero, []
        for move, gain in zip(self.game.moves, step.gains, strict=True):
            made = playing.also(as_sympy(tree_of(move.probability) > 0))
            after = evident(made, put(as_sympy(step.solved.function), move.to))
            terms.append((move.probability, [evident(made, gain) - common, after]))
        values = [chance * sympy.Add(*parts) for chance, parts in terms]
        if not all(part.is_rational_function() and has_value(playing, part) for part in (formula, *values)):
            return []
        if not cancels(common + sympy.Add(*values) - formula) or sympy.count_ops(values) > LONGEST_CHAIN:
            return []
        put_in = plus([common, *(times(chance, plus(parts)) for chance, parts in terms if any(parts))])
        multiplied = plus([common, *(notation.neat(sympy.factor(value), playing) for value in values)])
        sides = [put_in, *[multiplied] * any(not chance.is_number for chance, _ in terms), formula]
        return [f"With the formula put in, the right side of {step.equation} is", notation.display(*sides)]

    def _at_the_end(self, solved: CheckedValue, stated: str) -> Line:
        if self.notation.shorthand.flag and solved.unknown.order:  # the equation has no term for a move to the end
            return ""
        if solved.function != solved.formula:
            return f"Where a move ends the game, we use the value at the end in place of {stated}."
        space, game = self.notation.space, self.game
        states = space.parameters.for_all(*game.variables).also(space.invariant)
        ends = [states.also(end) for end in sympy.Or.make_args(sympy.to_nnf(space.until, False))]
        pinned = [forced(end, game.variables) for end in ends if not end.implies(sympy.false)]
        places = [maths(game.worded(sympy.And(*(sympy.Eq(*pair) for pair in values.items())))) for values in pinned]
        if not pinned or not all(pinned):
            return f"In each state where a move ends the game, {stated} also gives the value at the end."
        final = as_sympy(solved.unknown.at_the_end)
        finals = [game.worded(self.notation.neat(final.xreplace(values))) for values in pinned]
        pairs = sorted(set(zip(finals, places, strict=True)), key=lambda pair: pair[1].text)
        lines = [prose("{} at {}", *pair) for pair in pairs]
        return prose("It has the right value at the end: {}.", joined(lines, last=" and "))

    def _over_range(self, number: int, share: Share) -> Sum:
        """Return the sum over one move's range, with the formula put in."""
        functions, move = [solved.function for solved in self.solution.values], share.move
        gain = self.solution.problem.gain(self.unknowns[number], functions[:number], move)
        term = if_applies(move, move.probability * sum_of([gain, functions[number].substituted(move.to)]))
        return Sum(term, *move.ranges[0])

    def _with_standard_sums(self, number: int, solved: CheckedValue, subject: str) -> list[Block]:
        """Return the check of the equation, if it has sums over ranges and standard identities evaluate them all."""
        playing, blocks, terms = self.notation.space.playing, [], []
        for share in solved.shares:
            if not share.move.ranges:
                terms.append(evident(playing, as_sympy(share.value)))
            elif found := in_stretches(playing, self._over_range(number, share), self.notation):
                blocks += found[0]
                terms += found[1]
            else:
                return []
        formula = self.notation.neat(as_sympy(solved.formula))
        case = claimed(playing, formula, *terms) if blocks and not self.game.words.values else None
        return [*blocks, *worked([case], self.notation, subject)] if case else []


def _how_moves_add(unknown: Unknown) -> str:
    if unknown.order > 1:
        return (
            "Before that, the total is what the next move adds plus the rest; we multiply out the power of this sum. "
        )
    if unknown.order and unknown.event != TRUE:
        return "What a move adds counts only with the probability that the game goes on to end in that way. "
    return ""


def _why_guessed(formula: sympy.Expr, notation: Notation) -> Line:
    """Return the opening of a sentence on how one might come upon the formula."""
    variables = notation.game.variables
    if formula.has(*variables) and formula.is_polynomial(*variables):
        degree = sympy.total_degree(sympy.numer(sympy.together(formula)), *variables)
        shape = {1: "a linear function", 2: "a quadratic", 3: "a cubic"}.get(degree, "a polynomial")
        return f"Trying {shape} of the state, and comparing coefficients, leads to"
    return "Solving these equations in small cases suggests that" if notation.game.parameters else "We claim that"
