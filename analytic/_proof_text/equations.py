"""The first-step equations, and the values that solve them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import sympy
from sympy.logic.boolalg import Boolean

from analytic._certificates.views import SympyFacts
from analytic._checker.check import Derivation
from analytic._checker.states import Share, if_applies
from analytic._checker.steps import Unchecked
from analytic._checker.values import CheckedValue
from analytic._proof_text.algebra import worked
from analytic._proof_text.cases import claimed
from analytic._proof_text.conditions import pinned, regions_of
from analytic._proof_text.ending import falling_measure
from analytic._proof_text.flow import flow_argument
from analytic._proof_text.idea import by_first_step
from analytic._proof_text.known_laws import by_known_law
from analytic._proof_text.lattice import lattice_argument
from analytic._proof_text.lemmas import by_telescoping
from analytic._proof_text.long_formulas import WIDEST, width
from analytic._proof_text.notation import FULL_DETAIL, Notation
from analytic._proof_text.regions import agree, holds_at_end
from analytic._proof_text.row import Row
from analytic._proof_text.samples import Written
from analytic._proof_text.short_cuts.differences import by_passages
from analytic._proof_text.short_cuts.first_step import Derived, FirstStep
from analytic._proof_text.short_cuts.inclusion_exclusion import term_by_term
from analytic._proof_text.short_cuts.jumps import by_common_ratio, by_subtraction
from analytic._proof_text.short_cuts.one_state import by_one_equation
from analytic._proof_text.short_cuts.ruin import by_recurrence
from analytic._proof_text.short_cuts.vanishing import by_vanishing
from analytic._proof_text.simplify import evident, has_value, put
from analytic._proof_text.stretches import in_stretches
from analytic._proof_text.substitution import by_substitution
from analytic._proof_text.sum_laws import with_sum_laws
from analytic._proof_text.unevaluated import indicator, over_range, plus, times
from analytic._proof_text.unknowns import (
    Sought,
    as_checked,
    how_moves_add,
    meaning_of,
    name_for,
    of_final_value,
    once_ended,
    title_for,
)
from chains import ChainError
from chains._display.rules import point
from chains._documents.blocks import Block, Heading, Line, joined
from chains._documents.values import maths, prose
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import Name, Sum, sum_of
from chains._rules.view import SympyRules

FEW_TERMS = 4
FARTHEST_PAST = 4
DERIVATIONS = (by_one_equation, by_passages, by_recurrence, by_subtraction, by_common_ratio, by_vanishing)
"""The ways to find the solution of a finite game's equations. Any other is stated, and then checked."""

_BY_INCLUSION = (
    "The wait for the last of several things is, by inclusion and exclusion, an alternating sum of waits for the first "
    "of some of them. We check that sum by first-step analysis."
)


class EquationsText:
    """The text on the first-step equations. `sources` gathers the references to those that give the unknowns.

    `enough` says why it is enough to exhibit a solution, if the game is not finite. If the text `is_direct`, its
    unknowns are the moments of a final value.
    """

    def __init__(self, derivation: Derivation, notation: Notation, enough: str = "", is_direct: bool = False) -> None:
        solution, self.enough, self.is_direct = derivation.solution, enough, is_direct
        self.derivation, self.solution, self.notation, self.game = derivation, solution, notation, notation.game
        self.sought = [*(of_final_value if is_direct else as_checked)(solution, notation)]
        by_visits = solution.problem.unknowns[len(solution.values) :]
        self.names = [*(each.name for each in self.sought), *(name_for(unknown, notation) for unknown in by_visits)]
        self.sources: list[str] = []
        self.is_finished = False
        """Whether a derivation has gone straight to the answer."""
        self._shown: list[sympy.Expr] = []

    def _answer_from(self, values: Sequence[sympy.Expr]) -> sympy.Expr:
        if self.is_direct:
            return values[1] - values[0] ** 2 if values[1:] else values[0]
        places = [Name(f"unknown {number}") for number in range(len(values))]
        return as_sympy(self.solution.problem.answer(places)).xreplace(
            dict(zip(map(as_sympy, places), values, strict=True))
        )

    def answer(self) -> sympy.Expr:
        """Return the answer in terms of the unknowns at the start."""
        return self._answer_from([name(*self.game.state(self.game.start.values())) for name in self.names])

    def answer_as_shown(self) -> sympy.Expr | None:
        """Return the answer by the formulas as the page states them, if they give every unknown at the start."""
        facts, start = self.notation.space.parameters, self.game.start
        values = [evident(facts, put(each.formula, start)) for each in self.sought]
        ended = facts.also(put(self.notation.space.until, start))
        holds = ended.implies(sympy.false) or all(
            has_value(ended, value) and ended.implies(sympy.Eq(value, put(each.at_end, start)))
            for value, each in zip(values, self.sought, strict=True)
        )
        if len(values) < len(self.names) or not holds:
            return None
        return self._answer_from([evident(facts, put(shown, start)) for shown in self._shown])

    def blocks(self) -> Iterator[Block]:
        for number, sought in enumerate(self.sought):
            yield from self._value(number, sought)
        flow, boundary = self.solution.flow, self.solution.boundary
        if by_visits := flow or boundary:  # Such an unknown is only ever written at the start.
            arguments = (sympy.Symbol(f"#{x}") for x in self.game.variables)
            self.notation.means(self.names[-1](*arguments), as_sympy(by_visits.total))
            meaning = meaning_of(by_visits.unknown, self.notation)
            if flow:
                blocks, source = flow_argument(self.derivation, flow, self.notation, self.names[-1], meaning)
            elif boundary:
                blocks, source = lattice_argument(boundary, self.notation, self.names[-1], meaning)
            self.sources.append(source)
            yield from blocks

    def _value(self, number: int, sought: Sought) -> Iterator[Block]:
        notation, here = self.notation, sought.name(*self.game.variables)
        notation.means(here, sought.function)
        self._shown.append(self._by_variables(notation.neat(sought.formula, notation.space.playing)))
        may_vanish = any((move.probability > 0) in move.when.walk() for move in self.solution.space.moves)
        yield Heading(title_for(sought.unknown, notation))
        yield prose(
            "Let {} be {}, from the state {}. {} {}Conditioning on the next move gives, in each state in play{}{},",
            *(
                here,
                sought.meaning,
                point(notation.posed.game.variables) if notation.counts_down else notation.state,
            ),
            *(once_ended(sought, notation), "" if self.is_direct else how_moves_add(sought.unknown, notation)),
            prose(" and for {}", sympy.Gt(notation.posed.countdown, 0)) if notation.counts_down else (),
            " (leaving out any term of probability 0)" * (may_vanish and not number),
        )
        yield (
            first_step := notation.display(
                sought.name(*notation.in_play(self.game.variables)), self._by_regions(sought), numbered=True
            )
        )
        row = Row.of(self.derivation, notation)
        step = FirstStep(notation, sought, self.game.worded(self._shown[-1]), first_step.reference, row)
        attempts = (derive(step) for derive in DERIVATIONS if not self.enough)
        derived = next(filter(None, attempts), None) or self._guessed(number, step)
        if number == (notation.problem.given is not None):
            notation.ideas.append(derived.idea)
        notation.needs_ending |= derived.needs_ending
        self.is_finished = not step.results
        self.sources += [result.reference for result in step.results]
        yield from derived.blocks

    def _by_variables(self, formula: sympy.Expr) -> sympy.Expr:
        """Return a long polynomial as a sum of products, one for each variable that its terms end with."""
        variables, groups = self.game.variables, dict[int, sympy.Expr]()
        terms = sympy.Add.make_args(sympy.expand(formula)) if formula.is_polynomial() else ()
        for term in terms if len(terms) > FEW_TERMS else ():
            last = max((place for place, x in enumerate(variables) if term.has(x)), default=-1)
            groups[last] = groups.get(last, 0) + term
        grouped = sympy.Add(*(self.notation.factored(sympy.factor(group)) for group in groups.values()))
        return min(formula, grouped, key=sympy.count_ops) if groups else formula

    def _by_regions(self, sought: Sought) -> Written:
        """Return the right side of the first-step equation: in cases, if a few sets of moves apply in turn."""
        playing = self.notation.space.playing
        regions = regions_of(playing, [move.when for move in self.game.moves if not move.ranges])
        sides = [self._right_side(sought, playing.also(region)) for region in regions]
        return self.notation.in_cases(playing, regions, sides) or self._right_side(sought, playing)

    def _right_side(self, sought: Sought, facts: SympyFacts) -> Written:
        """Return the right side of a first-step equation. What every move adds alike comes first, by itself."""
        gains = sought.named
        common = _common(sought, self.game)
        terms = []
        for move, gain in zip(self.game.moves, gains, strict=True):
            after = sought.name(*self.notation.in_play(move.to.values()))
            if sought.at_end == 0 and self.notation.shorthand.ends(move):
                after = sympy.S.Zero
            if (gain != common or after != 0) and (move.ranges or not facts.implies(~move.when)):
                when = sympy.true if not move.ranges and facts.implies(move.when) else move.when
                applies, chance = indicator(self.game.worded(when)), self.game.worded(self.notation.chance(move))
                terms.append(times(applies, chance, plus([gain - common, after])))
                for limits in reversed(move.ranges):
                    terms[-1] = over_range(terms[-1], *limits)
        return plus([common, *terms])

    def _guessed(self, number: int, step: FirstStep) -> Derived:
        """Return the formula, and the check that it solves the equations."""
        sought, notation, solved = step.sought, self.notation, step.sought.checked
        opening, stated = _why_guessed(step, self.derivation), step.result()
        measure = None if self.enough else falling_measure(self.derivation, notation)
        enough = self.enough or (
            "For a finite absorbing chain these equations have only one solution"
            if measure is None
            else "By induction, these equations determine every value"
        )
        blocks: list[Block] = [
            opening,
            stated,
            (
                enough,
                f", so it is enough to check that {stated.reference} satisfies them. ",
                self._at_the_end(sought, stated.reference),
            ),
        ]
        idea = by_first_step(step, holds_at_end(sought, notation))
        if checked := by_known_law(sought, step.equation, notation) or by_substitution(sought, step.equation, notation):
            return Derived(idea, [*blocks, *checked])
        if solved is None:
            raise Unchecked("the check needs the checker's own working")
        notation.detail = FULL_DETAIL
        if checked := term_by_term(self.derivation, solved, notation, stated.reference):
            return Derived(_BY_INCLUSION, [*blocks, *checked])
        if any(move.ranges for move in self.game.moves) and (common := _common(sought, self.game)) != 0:
            blocks.append(
                prose("Since the probabilities sum to 1, we may count the {} within each term of the sum.", common)
            )
        if checked := self._with_standard_sums(number, solved, step.equation):
            return Derived(idea, [*blocks, *checked])
        steps = [each for part in self.derivation.obligations for each in part.steps]
        for share in solved.shares:
            if share.partial is not None:
                total = self._over_range(number, share)
                blocks.append(prose("Take first the sum over {}.", sympy.Symbol(total.index)))
                blocks += by_telescoping(total, share.partial, steps, notation.space.playing, notation)
        return Derived(idea, [*blocks, *with_sum_laws(solved.identity, notation, step.equation)])

    def _at_the_end(self, sought: Sought, stated: str) -> Line:
        """Return a sentence on the value of the formula where the game ends."""
        space, game = self.notation.space, self.game
        if self.notation.shorthand.flag and sought.at_end == 0:  # the equation has no term for a move to the end
            return ""
        states = space.parameters.for_all(*game.variables).also(space.invariant)
        ends = [states.also(end) for end in sympy.Or.make_args(sympy.to_nnf(space.until, False))]
        ends = [each for end in ends for each in _one_by_one(end, space.until) if not each.implies(sympy.false)]
        if not holds_at_end(sought, self.notation):
            return self._at_each_end(sought, stated, states)
        pins = [pinned(end, game.variables) for end in ends]
        places = [sympy.And(*(sympy.Eq(*pair, evaluate=False) for pair in values.items())) for values in pins]
        if not pins or not all(
            at and agree(end, sought.formula, sought.at_end) for at, end in zip(pins, ends, strict=True)
        ):
            return self._where_moves_end(sought, stated)
        finals = [self.notation.neat(put(sought.at_end, values), end) for values, end in zip(pins, ends, strict=True)]
        lines = {
            maths(game.worded(at)).text: prose("{} at {}", game.worded(final), game.worded(at))
            for final, at in zip(finals, places, strict=True)
        }
        return prose(
            "It has the right value at the end: {}.", joined([lines[at] for at in sorted(lines)], last=" and ")
        )

    def _where_moves_end(self, sought: Sought, stated: str) -> Line:
        """Return a sentence that names the ends which a move can reach, if each move has at most one."""
        notation, game, lines = self.notation, self.game, {}
        for move in game.moves:
            if not (ending := notation.making(move).also(put(notation.space.until, move.to))).implies(sympy.false):
                pins = pinned(ending, game.variables)
                end = {x: evident(ending, put(value, pins)) for x, value in move.to.items()}
                if move.ranges or any(value.has(*game.variables) for value in end.values()):
                    return f"In each end state that a move can reach, {stated} gives the right value."
                place, value = point(game.state(end.values())), notation.neat(put(sought.at_end, end), ending)
                lines[place.text] = prose("{} at {}", game.worded(value), place)
        listed = joined([*lines.values()], last=" and ")
        return (
            prose("In each end state that a move can reach, {} gives the right value: {}.", stated, listed)
            if lines
            else ()
        )

    def _at_each_end(self, sought: Sought, stated: str, states: SympyFacts) -> Line:
        """Return sentences on the ends where the formula holds, and on the value that takes its place at the others."""
        right, others = [], dict[Line, list[Line]]()
        for way in sympy.Or.make_args(self.notation.plain_end):
            end = states.also(way)
            beside = end.also(*(sympy.Eq(*pin) for pin in self.notation.fixed.items()))
            value = self.game.worded(self.notation.neat(sought.at_end, end))
            if not beside.implies(sympy.false) and agree(beside, sought.formula, sought.at_end):
                right.append(maths(self.game.worded(way)))
            elif not end.implies(sympy.false):
                words = "the value at the end" if value.has(sympy.Piecewise) else prose("the value {}", value)
                others.setdefault(words, []).append(maths(self.game.worded(way)))
        ended = (
            prose("If {}, the game has ended, and we use {} in place of {}.", joined(ways, last=" or "), words, stated)
            for words, ways in others.items()
        )
        return joined(
            [*[prose("It has the right value if {}.", joined(right, last=" or "))] * bool(right), *ended], " "
        )

    def _over_range(self, number: int, share: Share) -> Sum:
        """Return the sum over one move's range, with the formula put in."""
        functions, move = [solved.function for solved in self.solution.values], share.move
        gain = self.solution.problem.gain(self.sought[number].unknown, functions[:number], move)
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


def _one_by_one(end: SympyFacts, until: Boolean) -> list[SympyFacts]:
    """Return the facts of an end such as x >= n apart for x = n, n + 1 and so on, if play can pass it only a little."""
    if not isinstance(until, sympy.Ge | sympy.Le | sympy.Gt | sympy.Lt):
        return [end]
    places = [sympy.Eq(until.gts - until.lts, past) for past in range(FARTHEST_PAST)]
    return [end.also(place) for place in places] if end.implies(sympy.Or(*places)) else [end]


def _common(sought: Sought, game: SympyRules) -> sympy.Expr:
    """Return what every move adds alike, which is 0 if they differ."""
    first, *others = {*sought.named}
    return first if not others and first.free_symbols <= {*game.parameters, *game.variables} else sympy.S.Zero


def _why_guessed(step: FirstStep, derivation: Derivation) -> Line:
    """Return the opening of a sentence on how one might come upon the formula."""
    formula, notation = step.formula, step.notation
    variables = [x for x in notation.game.variables if x != notation.shorthand.flag and x not in notation.fixed]
    if (
        len(variables) == 1
        and (measure := falling_measure(derivation, notation)) is not None
        and formula.has(*variables)
    ):
        (x,), way = variables, measure.coeff(variables[0])
        edge = as_sympy(derivation.certificate.bounds[x.name][way != 1])
        places = [{**notation.game.start, x: edge + way * shift} for shift in range(3)]
        with suppress(ChainError):
            values = [notation.factored(sympy.factor(put(formula, place).doit())) for place in places]
            if way in (1, -1) and edge.is_number and all(width(value) < WIDEST / 5 for value in values):
                firsts = [
                    maths(sympy.Eq(step.name(*notation.game.state(at.values())), v, evaluate=False))
                    for at, v in zip(places, values, strict=True)
                ]
                return prose("The first values are {}, which suggests that", joined(firsts, last=" and "))
    if formula.has(*variables) and formula.is_polynomial(*variables):
        degree = sympy.total_degree(sympy.numer(sympy.together(formula)), *variables)
        shape = {1: "a linear function of", 2: "a quadratic in", 3: "a cubic in"}.get(degree, "a polynomial in")
        return f"Trying {shape} the state, and comparing coefficients, leads to"
    return "Solving these equations in small cases suggests that" if notation.game.parameters else "We claim that"
