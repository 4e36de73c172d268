"""What the parts of one page share: its game, its letters, its ideas and its appendix."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property
from itertools import combinations, count
from typing import NamedTuple

import sympy
from sympy.logic.boolalg import Boolean
from sympy.polys.polyerrors import BasePolynomialError

from analytic._certificates.views import SympyFacts, SympySpace
from analytic._checker.check import Derivation
from analytic._checker.problem import Unknown
from analytic._checker.steps import Unchecked
from analytic._formula.textbook import textbook
from analytic._proof_text.conditions import conjuncts, is_linear, pinned, plainly, size
from analytic._proof_text.posed import Posed
from analytic._proof_text.samples import Piece, Written, confirm
from analytic._proof_text.series import UnevaluatedSum
from analytic._proof_text.sheet import Sheet
from analytic._proof_text.shorthand import flag_of, shorthand_for
from analytic._proof_text.simplify import in_factors, neat, unsigned, with_positive_factors
from analytic._proof_text.unevaluated import by_cases
from chains import ChainError, Question
from chains._api.access import sympy_rules_of
from chains._display.rules import point
from chains._documents.blocks import Block, Heading, Line, Math, Picture
from chains._documents.values import maths
from chains._documents.width import set_width
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import TRUE, Sum
from chains._rules.measure import total_named
from chains._rules.view import SympyMove, SympyRules

MOST_REGIONS, WIDEST_REGION = 4, 52
FULL_DETAIL, MOST_END_TESTS = 2, 10
BEYOND_US = (Unchecked, ChainError, BasePolynomialError, ArithmeticError, NotImplementedError, TypeError, ValueError)
"""What the checker and sympy raise for an expression that they cannot deal with."""


class Argument(NamedTuple):
    """An argument is the proof of a theorem, with its `idea` in a sentence or two.

    It may have its own words for what is `asked`, a `game` with no end to show in place of the one that was posed, and
    another form in which the formula is to be `stated`. One that `is_stateless` names no variable.
    """

    idea: Line
    blocks: list[Block]
    asked: Line = ()
    game: SympyRules | None = None
    stated: sympy.Expr | None = None
    is_stateless: bool = False
    remarks: Sequence[Block] = ()
    pictures: Sequence[Picture] = ()


class Notation(Sheet):
    """The notation of a page hands out numbers in the order of asking, so a page is built from its top down."""

    def __init__(
        self,
        derivations: Sequence[Derivation],
        question: Question,
        short: bool = False,
        samples: Sequence[Mapping[sympy.Symbol, sympy.Expr]] = (),
    ) -> None:
        """Choose letters that suit all the derivations, and serve the first. `samples` are admitted parameters."""
        self.samples, self.problem = samples, derivations[0].solution.problem
        self.posed, game = Posed.of(question), sympy_rules_of(question.rules)
        self.ideas: list[Line] = []
        self.visited: UnevaluatedSum | None = None
        """The sum over the visits, in the form that the page has given it."""
        self.game, self.space, self.short = game, SympySpace(derivations[0].solution.space, game), short
        self.appendix: list[Block] = []
        self._bounds = derivations[0].certificate.bounds
        self.derives_values = all(d.certificate.visits is None for d in derivations)
        self.needs_ending, self.detail = not self.derives_values, 0 if self.derives_values else FULL_DETAIL
        """Whether the argument so far rests on the game's ending, and on what `detail` of its invariant."""
        solutions = [
            tree
            for d in derivations
            for tree in (d.solution.answer, *d.certificate.values, d.certificate.visits)
            if tree is not None
        ]
        trees = [*solutions, *(d.formula for d in derivations)]
        taken = {
            *(symbol.name for symbol in (*game.parameters, *game.variables)),
            *(index.name for move in game.moves for index, _, _ in move.ranges),
            *(part.index for tree in trees for part in tree.walk() if isinstance(part, Sum)),
            *(symbol.name for tree in solutions for symbol in as_sympy(tree).atoms(sympy.Symbol)),
            *(word for words in game.words.values.values() for word in words),
        }
        taken |= {
            part.index for d in derivations for done in d.lemmas for part in done.value.walk() if isinstance(part, Sum)
        }
        flag = (
            None
            if derivations[1:] or self.posed.added or self.posed.final is not None
            else flag_of(game, derivations[0])
        )
        self.shorthand = shorthand_for(game, map(as_sympy, solutions), taken, flag)
        super().__init__(self.space.playing, taken | self.shorthand.names)
        self._appendices = count(1)
        for code, word in (pair for words in game.words.values.values() for pair in enumerate(words)):
            self.means(sympy.Symbol(word), sympy.Integer(code))

    def bounds(self, x: sympy.Symbol) -> list[sympy.Expr]:
        """Return the least and the greatest value of a variable in play, if it has both."""
        return [*map(as_sympy, self._bounds.get(x.name, ()))]

    def invariant(self, detail: int) -> list[Boolean]:
        """Return the bounds of the variables, then the plain inequalities of the invariant, and then all of it."""
        bounds = [(x, *self.bounds(x)) for x in self.game.variables if x.name in self._bounds]
        parts = [part for part in conjuncts(self.space.invariant) if detail > (not is_linear(part))]
        return [*(sympy.Eq(x, low) if low == high else (low <= x) & (x <= high) for x, low, high in bounds), *parts]

    def states(self, detail: int = FULL_DETAIL) -> SympyFacts:
        """Return what is known of a state in play, in this much detail."""
        return self.space.parameters.for_all(*self.game.variables).also(*self.invariant(detail), ~self.space.until)

    def always_applies(self, move: SympyMove) -> bool:
        """Tell whether a move has no range, and can be ruled out in play by its probability alone."""
        return not move.ranges and self.space.playing.implies(move.when | sympy.Eq(move.probability, 0))

    def making(self, move: SympyMove, facts: SympyFacts | None = None) -> SympyFacts:
        """Return what is known where a move applies in play, or under other facts, and of the indices of its ranges."""
        facts = facts or self.space.playing
        for limits in move.ranges:
            facts = facts.between(*limits)
        return facts.also(move.when)

    def chance(self, move: SympyMove) -> sympy.Expr:
        """Return the probability of a move, in factors unless that is longer."""
        chance = move.probability
        factored = self.factored(sympy.factor(chance)) if chance.is_rational_function() else chance
        return factored if size(factored) <= size(chance) + 2 else chance

    @property
    def plain_end(self) -> Boolean:
        """Return the shortest condition that ends the game, among the states that can occur, with = rather than >=."""
        until = sympy.to_nnf(self.space.until, False)
        tests = dict.fromkeys(
            form
            for test in sorted(until.atoms(sympy.Rel), key=str)
            for form in (sympy.Eq(*sorted(test.args, key=lambda side: side.is_number)), test)
        )
        options = (sympy.Or(*some) for count in (1, 2) for some in combinations([*tests][:MOST_END_TESTS], count))
        ends = sorted([until, *options], key=lambda end: (size(end), -len(end.atoms(sympy.Eq)), end != until))
        return next(end for end in ends if end == until or self.ends_just_when(end))

    @cached_property
    def fixed(self) -> dict[sympy.Symbol, sympy.Expr]:
        """Return the variables that equal one number throughout play, unless they all do."""
        pins = {x: value for x, value in pinned(self.space.playing, self.game.variables).items() if value.is_number}
        return pins if len(pins) < len(self.game.variables) else {}

    def in_play(self, values: Iterable[sympy.Expr]) -> list[sympy.Expr]:
        """Return a state that is made from one in play, as it is printed."""
        return self.game.state(value.xreplace(self.fixed) for value in values)

    @property
    def state(self) -> Math:
        return point(self.game.variables)

    @property
    def counts_down(self) -> bool:
        """Tell whether the unknown is the chance of a given number of further steps, which needs no other game."""
        is_of_steps = (
            self.posed.countdown is not None and self.posed.question.cost is None and not self.posed.question.measure
        )
        return is_of_steps and self.derives_values and self.problem.given is None

    @property
    def total(self) -> Line:
        """Return words for what is added up, which can follow "the"."""
        final = self.posed.final
        return total_named(self.problem.cost) if final is None else ("value of ", maths(self.game.worded(final)))

    @property
    def is_plain_mean(self) -> bool:
        return self.problem.unknowns == [Unknown(1, TRUE)]

    @property
    def counts_steps(self) -> bool:
        """Tell whether the question is the plain mean of a total to which every move adds 1."""
        return self.is_plain_mean and {*self.amounts} == {1} and self.opening == 0

    @property
    def opening(self) -> sympy.Expr:
        """Return what the total holds before the first step."""
        return self.game.opening_costs.get(self.problem.cost or "", sympy.S.Zero)

    @property
    def amounts(self) -> list[sympy.Expr]:
        """Return what each move adds to the total."""
        cost = self.problem.cost
        return [sympy.S.One if cost is None else move.costs.get(cost, sympy.S.Zero) for move in self.game.moves]

    def agree(self, *sides: Piece) -> bool:
        """Tell whether formulas in the parameters have exactly the same value at a few sample points."""
        try:
            return confirm(self.space.parameters, sides, self._meanings) > 0
        except ChainError:
            return False

    def stated(self, formula: sympy.Expr) -> sympy.Expr:
        """Return the formula as the theorem prints it, for printing only. No sum has a variable as its index."""
        clashing = sorted((formula.atoms(sympy.Symbol) - formula.free_symbols) & {*self.game.variables}, key=str)
        formula = formula.xreplace(dict(zip(clashing, self.spare("jil", len(clashing)), strict=True)))
        return textbook(unsigned(self.gathered(formula)))

    def apart_from_moves(self, formula: sympy.Expr) -> sympy.Expr:
        """Return the formula with another letter for an index that a move's range uses too."""
        shared = {index for move in self.game.moves for index, _, _ in move.ranges} & formula.atoms(sympy.Symbol)
        return formula.xreplace(dict(zip(sorted(shared, key=str), self.spare("ilr", len(shared)), strict=True)))

    def for_game(self, game: SympyRules) -> Notation:
        """Return the notation for the game as it was posed. Of its states, it knows only the bounds and the end."""
        other, parameters = copy(self), self.space.parameters
        other.game, other.space = game, copy(self.space)
        # A stop of our own may keep the variables within bounds that the game itself passes.
        bounds = (
            self.invariant(0)[: len(game.variables)]
            if self.posed.is_round and len(self._bounds) == len(self.game.variables)
            else ()
        )
        other.space.invariant, other.space.until = sympy.And(*bounds), sympy.false if game.until is None else game.until
        other.space.playing = parameters.for_all(*game.variables).also(*bounds, ~other.space.until)
        other.usual = other.space.playing
        return other

    def for_case(self, derivation: Derivation) -> Notation:
        """Return the notation for another derivation on this page. The numbers run on, and the letters are free."""
        other = copy(self)
        other.space, other._taken = SympySpace(derivation.solution.space, self.game), {*self._taken}
        other._bounds = derivation.certificate.bounds
        other.usual = other.space.playing
        return other

    def routine(self, title: str, blocks: Iterable[Block]) -> str:
        """Move the blocks to the appendix, and say where they are, as in "see ...". The short form has none."""
        if self.short:
            return "the full proof"
        blocks = [*blocks]  # they may have an appendix of their own
        name = f"Appendix {next(self._appendices)}"
        self.appendix += [Heading(f"{name}: {title}"), *blocks]
        return name

    def ends_just_when(self, condition: Boolean) -> bool:
        """Tell whether, among the states that can occur, the condition holds in just those that end the game."""
        states = self.space.parameters.for_all(*self.game.variables).also(self.space.invariant)
        return states.also(self.space.until).implies(condition) and states.also(condition).implies(self.space.until)

    def target(self, move: SympyMove) -> Math:
        return point(self.game.state(move.to.values()))

    def neat(self, expr: sympy.Expr, facts: SympyFacts | None = None) -> sympy.Expr:
        """Return the expression in its shortest form under the facts, or else for all admitted parameters."""
        return neat(facts or self.space.parameters, expr, next(iter(self.game.parameters), None))

    def factored(self, expr: sympy.Expr) -> sympy.Expr:
        """Return the expression in factors that are positive in play, or else where the first parameter is large."""
        product = in_factors(self.space.parameters, expr, next(iter(self.game.parameters), None))
        is_known = product.free_symbols <= self.usual.integers | self.usual.reals and product.is_rational_function()
        return unsigned(with_positive_factors(self.usual, product) if is_known and product.is_Mul else product)

    def gathered(self, formula: sympy.Expr) -> sympy.Expr:
        """Put a polynomial over one denominator. Other formulas have been put in their best form already."""
        return self.neat(formula) if formula.is_Add and formula.is_polynomial() else formula

    def plainly(self, facts: SympyFacts, condition: Boolean) -> Boolean:
        """Return a condition in its plainest form, with x + y > 0 rather than x > -y."""

        def balanced(test: sympy.Rel) -> sympy.Rel:
            moved = sum(term for term in sympy.Add.make_args(test.rhs) if -term in self.game.variables)
            return test.func(test.lhs - moved, test.rhs - moved) if moved != 0 else test

        return plainly(facts, condition, self.game).replace(lambda part: isinstance(part, sympy.Rel), balanced)

    def in_cases(self, facts: SympyFacts, regions: Sequence[Boolean], sides: Sequence[Written]) -> Written | None:
        """Return one value for each region as a list of cases, if there are just a few and they are short."""
        if not 1 < len(regions) <= MOST_REGIONS or any(set_width(side.latex) > WIDEST_REGION for side in sides):
            return None
        tests = (self.game.worded(self.plainly(facts, region)) for region in regions)
        return by_cases(sorted(zip(sides, tests, strict=True), key=lambda case: maths(case[1]).text))

    def with_plain_cases(self, facts: SympyFacts, expr: sympy.Expr) -> sympy.Expr:
        """Return the expression with each condition in its plainest form."""
        if expr.has(sympy.Piecewise) and not expr.has(sympy.Sum) and not isinstance(expr, sympy.Piecewise):
            return min(expr, self.with_plain_cases(facts, self._lifted(expr)), key=size)
        if not isinstance(expr, sympy.Piecewise):
            return expr
        cases: list[tuple[sympy.Expr, Boolean]] = []
        for value, test in expr.args:
            if facts.implies(test):
                return sympy.Piecewise(*cases, (value, True), evaluate=False) if cases else value
            cases.append((value, self.plainly(facts, test) if _is_knotty(test) else test))
            facts = facts.also(~test)
        return sympy.Piecewise(*cases, evaluate=False)

    def _lifted(self, expr: sympy.Expr) -> sympy.Piecewise:
        """Return the expression with its first list of cases on the outside, and each value in factors."""
        inner = min(expr.atoms(sympy.Piecewise), key=lambda part: (-size(part), str(part)))
        values = ((expr.xreplace({inner: value}), test) for value, test in inner.args)
        return sympy.Piecewise(
            *((min(value, self.factored(sympy.factor(value)), key=size), test) for value, test in values),
            evaluate=False,
        )


def _is_knotty(condition: Boolean) -> bool:
    is_nested = condition.has(sympy.And) and condition.has(sympy.Or)
    return is_nested or condition.has(sympy.Not) or any(not test.lhs.is_Symbol for test in condition.atoms(sympy.Rel))
