"""What the parts of one page share: its game, its letters, its ideas and its appendix."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from itertools import count
from typing import NamedTuple

import sympy
from sympy.logic.boolalg import Boolean

from analytic._certificates.views import SympyFacts, SympySpace
from analytic._checker.check import Derivation
from analytic._checker.problem import Unknown
from analytic._formula.textbook import textbook
from analytic._proof_text.conditions import plainly
from analytic._proof_text.samples import Piece, Written, confirm
from analytic._proof_text.series import UnevaluatedSum
from analytic._proof_text.sheet import Sheet
from analytic._proof_text.shorthand import flag_of, shorthand_for
from analytic._proof_text.simplify import in_factors, neat, unsigned
from analytic._proof_text.unevaluated import by_cases
from chains import ChainError
from chains._display.rules import point
from chains._documents.blocks import Block, Heading, Line, Math
from chains._documents.values import maths
from chains._documents.width import set_width
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import TRUE, Sum
from chains._rules.view import SympyMove, SympyRules

MOST_REGIONS, WIDEST_REGION = 4, 52


class Argument(NamedTuple):
    """An argument is the proof of a theorem, with its `idea` in a sentence or two.

    It has its own `game`, and words for what is `asked`, if it does not speak of the rewritten rules.
    """

    idea: Line
    blocks: list[Block]
    game: SympyRules | None = None
    asked: Line = ()
    remarks: Sequence[Block] = ()
    pictures: Sequence[Block] = ()


class Notation(Sheet):
    """The notation of a page hands out numbers in the order of asking, so a page is built from its top down."""

    def __init__(
        self,
        derivations: Sequence[Derivation],
        game: SympyRules,
        short: bool = False,
        samples: Sequence[Mapping[sympy.Symbol, sympy.Expr]] = (),
    ) -> None:
        """Choose letters that suit all the derivations, and serve the first. `samples` are admitted parameters."""
        self.samples, self.problem = samples, derivations[0].solution.problem
        self.ideas: list[Line] = []
        self.visited: UnevaluatedSum | None = None
        """The sum over the visits, in the form that the page has given it."""
        self.game, self.space, self.short = game, SympySpace(derivations[0].solution.space, game), short
        self.appendix: list[Block] = []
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
        flag = None if derivations[1:] else flag_of(game, derivations[0])
        self.shorthand = shorthand_for(game, map(as_sympy, solutions), taken, flag)
        super().__init__(self.space.playing, taken | self.shorthand.names)
        self._appendices = count(1)
        for code, word in (pair for words in game.words.values.values() for pair in enumerate(words)):
            self.means(sympy.Symbol(word), sympy.Integer(code))

    @property
    def state(self) -> Math:
        return point(self.game.variables)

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

    def for_case(self, derivation: Derivation) -> Notation:
        """Return the notation for another derivation on this page. The numbers run on, and the letters are free."""
        other = copy(self)
        other.space, other._taken = SympySpace(derivation.solution.space, self.game), {*self._taken}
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
        """Return the expression in factors that are positive where the first parameter is large."""
        return in_factors(self.space.parameters, expr, next(iter(self.game.parameters), None))

    def gathered(self, formula: sympy.Expr) -> sympy.Expr:
        """Put a polynomial over one denominator. Other formulas have been put in their best form already."""
        return self.neat(formula) if formula.is_Add and formula.is_polynomial() else formula

    def plainly(self, facts: SympyFacts, condition: Boolean) -> Boolean:
        return plainly(facts, condition, self.game)

    def in_cases(self, facts: SympyFacts, regions: Sequence[Boolean], sides: Sequence[Written]) -> Written | None:
        """Return one value for each region as a list of cases, if there are just a few and they are short."""
        if not 1 < len(regions) <= MOST_REGIONS or any(set_width(side.latex) > WIDEST_REGION for side in sides):
            return None
        tests = (self.game.worded(self.plainly(facts, region)) for region in regions)
        return by_cases(sorted(zip(sides, tests, strict=True), key=lambda case: maths(case[1]).text))

    def with_plain_cases(self, facts: SympyFacts, expr: sympy.Expr) -> sympy.Expr:
        """Return the expression with each condition in its plainest form."""
        if not isinstance(expr, sympy.Piecewise):
            return expr
        cases = [(value, self.plainly(facts, test) if _is_knotty(test) else test) for value, test in expr.args]
        return sympy.Piecewise(*cases, evaluate=False)


def _is_knotty(condition: Boolean) -> bool:
    return condition.has(sympy.Not) or any(not test.lhs.is_Symbol for test in condition.atoms(sympy.Rel))
