"""The first-step equations, and the values that solve them."""

from collections.abc import Iterator, Mapping

import sympy

from analytic._checker.check import Derivation
from analytic._checker.problem import Unknown
from analytic._checker.states import Share, if_applies
from analytic._checker.values import CheckedValue
from analytic._proof_text.algebra import worked
from analytic._proof_text.cases import claimed
from analytic._proof_text.conditions import forced
from analytic._proof_text.differences import by_differences
from analytic._proof_text.flow import flow_argument
from analytic._proof_text.idea import by_first_step
from analytic._proof_text.inclusion_exclusion import term_by_term
from analytic._proof_text.lattice import lattice_argument
from analytic._proof_text.lemmas import by_telescoping
from analytic._proof_text.notation import Notation
from analytic._proof_text.samples import confirm
from analytic._proof_text.simplify import evident, put
from analytic._proof_text.stretches import in_stretches
from analytic._proof_text.sum_laws import with_sum_laws
from analytic._proof_text.unevaluated import bracketed, indicator, long_equation, over_range, plus, times
from chains._documents.blocks import Block, Demonstration, Heading, Line, Math, joined
from chains._documents.values import equation, maths, prose
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import TRUE, Expr, Name, Sum, sum_of
from chains._rules.measure import total_named
from chains._rules.view import SympyMove

_TITLES = ("The probability", "The mean", "The second moment", "A higher moment")
_UNIQUE = "These equations have only one solution"
_LETTERS = ("uwU", "hgE", "gwM")


class EquationsText:
    """The text on the first-step equations. `sources` gathers the references to those that give the unknowns.

    `enough` says why it is enough to exhibit a solution.
    """

    def __init__(self, derivation: Derivation, notation: Notation, enough: str = _UNIQUE) -> None:
        solution, self.enough = derivation.solution, enough
        self.derivation, self.solution, self.notation, self.game = derivation, solution, notation, notation.game
        self.unknowns = solution.problem.unknowns
        self.names = [notation.function(_LETTERS[min(unknown.order, 2)]) for unknown in self.unknowns]
        self.places = [Name(f"unknown {number}") for number in range(len(self.names))]
        self.sources: list[str] = []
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
        if flow := self.solution.flow:
            blocks, source = flow_argument(
                self.derivation, flow, self.notation, self.names[-1], self._meaning(flow.unknown)
            )
            self.sources.append(source)
            yield from blocks
        if boundary := self.solution.boundary:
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
        unknown, notation = solved.unknown, self.notation
        here = self.names[number](*self.game.variables)
        formula = notation.with_plain_cases(notation.space.playing, as_sympy(solved.formula))
        confirm(notation.space.playing, as_sympy(solved.formula), notation.neat(formula))
        formula = notation.neat(self.game.worded(formula))
        stated = notation.numbered(equation(here, notation.apart_from_moves(formula), end="."))
        self.sources.append(stated.reference)
        self._shown.append(formula)
        yield Heading(f"{_TITLES[min(unknown.order, 3)]}, by the first step")
        yield notation.lemma(
            prose(
                "Let {} be {}, from the state {}. In each state in play,", here, self._meaning(unknown), notation.state
            ),
            stated,
        )
        yield Demonstration([*self._proof(number, solved, stated.reference)])

    def _proof(self, number: int, solved: CheckedValue, stated: str) -> Iterator[Block]:
        unknown, problem, name = solved.unknown, self.solution.problem, self.names[number]
        here = name(*self.game.variables)
        yield prose(
            "Once the game has ended, {} is {}. {}In a state in play, conditioning on the next move gives",
            here,
            "0" if unknown.order else prose("1 if {}, and otherwise 0", self._event(unknown)),
            _how_moves_add(unknown),
        )
        gains = [problem.gain(unknown, self.places[:number], move) for move in problem.rules.moves]
        pairs = zip(self.game.moves, gains, strict=True)
        terms = [self._term(move, self._named(gain, move.to), name) for move, gain in pairs]
        yield (first_step := self.notation.numbered(long_equation(here, terms, ".")))
        if any((move.probability > 0) in move.when.walk() for move in self.solution.space.moves):
            yield "A term with probability 0 is left out, since it may name a state that cannot occur."
        if derived := by_differences(self.derivation, solved, self.notation, name, stated):
            self.notation.ideas.append(
                "The game moves one place at a time, as a birth-and-death chain. So its total splits into the passages "
                "from each state to the next, and first-step analysis gives the mean of each passage."
            )
            yield from derived
            return
        yield (
            self.enough,
            f", so it is enough to check that {stated} satisfies them. ",
            self._at_the_end(solved, stated),
        )
        checked = term_by_term(self.derivation, solved, self.notation, stated)
        if checked:
            self.notation.ideas.append(
                "The wait for the last of several things is, by inclusion and exclusion, an alternating sum of waits "
                "for the first of some of them. We check that sum by first-step analysis."
            )
        elif not self.notation.ideas:
            is_sole = (not self.unknowns[1:] and unknown.event == TRUE) or not unknown.order
            self.notation.ideas.append(
                by_first_step(self._shown[-1] if is_sole else None, unknown.order, problem.cost is None)
            )
        if checked := checked or self._with_standard_sums(number, solved, first_step.reference):
            yield from checked
        else:
            steps = [step for part in self.derivation.obligations for step in part.steps]
            for share in solved.shares:
                if share.partial is not None:
                    total = self._over_range(number, share)
                    yield prose("Take first the sum over {}.", sympy.Symbol(total.index))
                    yield from by_telescoping(total, share.partial, steps, self.notation.space.playing, self.notation)
            yield from with_sum_laws(solved.identity, self.notation, first_step.reference)

    def _at_the_end(self, solved: CheckedValue, stated: str) -> Line:
        if solved.function != solved.formula:
            return f"Where a move ends the game, we use the value at the end in place of {stated}."
        space, game = self.notation.space, self.game
        if self.notation.shorthand.flag:
            return f"{stated} also gives the value at the end."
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
        return prose(
            "In the only states where the game can end, {} gives the right values: {}.",
            stated,
            joined(lines, last=" and "),
        )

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

    def _term(self, move: SympyMove, added: sympy.Expr, name: type) -> Math:
        after = plus([added, name(*self.game.state(move.to.values()))])
        applies = indicator(self.game.worded(move.when))
        term = times(applies, self.game.worded(move.probability), bracketed(after) if added != 0 else after)
        for limits in reversed(move.ranges):
            term = over_range(term, *limits)
        return term


def _how_moves_add(unknown: Unknown) -> str:
    if unknown.order > 1:
        return (
            "Before that, the total is what the next move adds plus the rest; we multiply out the power of this sum. "
        )
    if unknown.order and unknown.event != TRUE:
        return "What a move adds counts only with the probability that the game goes on to end in that way. "
    return ""
