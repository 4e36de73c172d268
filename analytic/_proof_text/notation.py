"""What the parts of one page share: its letters, the numbers of its equations and lemmas, and its appendix."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import sympy
from sympy.logic.boolalg import Boolean

from analytic._certificates.views import SympyFacts, SympySpace
from analytic._checker.check import Derivation
from analytic._formula.textbook import textbook
from analytic._proof_text.conditions import needed, plainly
from analytic._proof_text.shorthand import flag_of, shorthand_for
from analytic._proof_text.simplify import in_factors, neat
from chains import ChainError
from chains._display.rules import point
from chains._documents.blocks import Block, Equation, Heading, Line, Math, Statement
from chains._documents.values import prose
from chains._expressions.evaluate import value_at
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import Sum
from chains._numbers.convert import to_scalar
from chains._rules.view import SympyMove, SympyRules


class Argument(NamedTuple):
    """An argument is the proof of a theorem, with its `idea` in a sentence or two.

    It has an `endless` game if it speaks of that, and not of the one round that was checked.
    """

    idea: Line
    blocks: list[Block]
    endless: SympyRules | None = None


class Notation:
    """The notation of a page hands out numbers in the order of asking, so a page is built from its top down."""

    def __init__(
        self,
        derivations: Sequence[Derivation],
        game: SympyRules,
        short: bool = False,
        samples: Sequence[Mapping[sympy.Symbol, sympy.Expr]] = (),
    ) -> None:
        """Choose letters that suit all the derivations, and serve the first. `samples` are admitted parameters."""
        self.samples = samples
        self.ideas: list[Line] = []
        self.folded: dict[Sum, sympy.Expr] = {}
        """For a sum in the answer, a shorter term that the page has shown to give the same total."""
        self.game, self.space, self.short = game, SympySpace(derivations[0].solution.space, game), short
        self.appendix: list[Block] = []
        solutions = [
            tree
            for d in derivations
            for tree in (d.solution.answer, *d.certificate.values, d.certificate.visits)
            if tree is not None
        ]
        trees = [*solutions, *(d.formula for d in derivations)]
        self._taken = {
            *(symbol.name for symbol in (*game.parameters, *game.variables)),
            *(index.name for move in game.moves for index, _, _ in move.ranges),
            *(part.index for tree in trees for part in tree.walk() if isinstance(part, Sum)),
            *(symbol.name for tree in solutions for symbol in as_sympy(tree).atoms(sympy.Symbol)),
            *(word for words in game.words.values.values() for word in words),
        }
        self._taken |= {
            part.index for d in derivations for done in d.lemmas for part in done.value.walk() if isinstance(part, Sum)
        }
        flag = None if derivations[1:] else flag_of(game, derivations[0])
        self.shorthand = shorthand_for(game, map(as_sympy, solutions), self._taken, flag)
        self._taken |= self.shorthand.names
        self._equations, self._lemmas, self._appendices = count(1), count(1), count(1)

    @property
    def state(self) -> Math:
        return point(self.game.variables)

    def agree(self, *sides: sympy.Expr) -> bool:
        """Tell whether formulas in the parameters have exactly the same value at each of the samples."""
        places = [{x.name: to_scalar(value) for x, value in sample.items()} for sample in self.samples]
        try:
            return all(len({value_at(side, place) for side in sides}) == 1 for place in places)
        except ChainError:
            return False

    def stated(self, formula: sympy.Expr) -> sympy.Expr:
        """Return the formula as the theorem prints it, which is a form for printing only."""
        return textbook(self.gathered(formula))

    def scope(self) -> Line:
        """Return the opening of a statement about all admitted parameters."""
        facts = self.space.parameters
        assumed = sympy.And(*needed(facts.without_hypotheses(), facts.hypotheses))
        return prose("For {},", assumed) if assumed != sympy.true else "We have"

    def apart_from_moves(self, formula: sympy.Expr) -> sympy.Expr:
        """Return the formula with another letter for an index that a move's range uses too."""
        shared = {index for move in self.game.moves for index, _, _ in move.ranges} & formula.atoms(sympy.Symbol)
        return formula.xreplace(dict(zip(sorted(shared, key=str), self.spare("ilr", len(shared)), strict=True)))

    def for_case(self, derivation: Derivation) -> Notation:
        """Return the notation for another derivation on this page. The numbers run on, and the letters are free."""
        other = copy(self)
        other.space, other._taken = SympySpace(derivation.solution.space, self.game), {*self._taken}
        return other

    def spare(self, choices: str, number: int = 1) -> list[sympy.Symbol]:
        """Return letters for use within one paragraph, which clash with none of the user's names."""
        names = [*choices, *(f"{choices[0]}{i}" for i in range(1, len(self._taken) + number + 1))]
        return [sympy.Symbol(name) for name in names if name not in self._taken][:number]

    def letter(self, choices: str) -> str:
        """Return a letter that keeps its meaning to the end of the page."""
        self._taken.add(name := self.spare(choices)[0].name)
        return name

    def function(self, choices: str) -> type[sympy.Function]:
        return sympy.Function(self.letter(choices))

    def numbered(self, equation: Equation) -> Equation:
        return replace(equation, number=next(self._equations))

    def lemma(self, *blocks: Block) -> Statement:
        return Statement(blocks, next(self._lemmas))

    def routine(self, title: str, blocks: Iterable[Block]) -> str:
        """Move the blocks to the appendix, and say where they are, as in "see ...". The short form has none."""
        if self.short:
            return "the full proof"
        blocks = [*blocks]  # they may have an appendix of their own
        name = f"Appendix {next(self._appendices)}"
        self.appendix += [Heading(f"{name}: {title}"), *blocks]
        return name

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

    def with_plain_cases(self, facts: SympyFacts, expr: sympy.Expr) -> sympy.Expr:
        """Return the expression with each condition in its plainest form."""
        if not isinstance(expr, sympy.Piecewise):
            return expr
        cases = [(value, self.plainly(facts, test) if _is_knotty(test) else test) for value, test in expr.args]
        return sympy.Piecewise(*cases, evaluate=False)


def _is_knotty(condition: Boolean) -> bool:
    return condition.has(sympy.Not) or any(not test.lhs.is_Symbol for test in condition.atoms(sympy.Rel))
