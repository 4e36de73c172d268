"""An identity, case by case: where each applies, and what the identity says there."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import sympy

from analytic._certificates.views import SympyFacts, tree_of
from analytic._checker.normal_form import normal
from analytic._checker.steps import Step
from analytic._proof_text.cases import Case, cases_of
from analytic._proof_text.conditions import forced, size
from analytic._proof_text.notation import Notation
from analytic._proof_text.reasons import Reasons
from analytic._proof_text.samples import Piece, Written
from analytic._proof_text.simplify import evident, unsigned
from analytic._proof_text.unevaluated import bracketed, plus, times, written
from chains._documents.blocks import Block, Equation, Line, Strong, joined
from chains._documents.ordering import ordered_terms
from chains._documents.values import maths, prose
from chains._documents.width import set_width
from chains._expressions.to_sympy import as_sympy
from chains._expressions.tree import ONE, ZERO, Expr, Mul, Name, product_of

CASES_IN_TEXT = 3
WIDEST_TERM = 62
"""In letters."""
LONGEST_IN_TEXT = 330
"""In characters. Cases that are longer go to the appendix."""


def algebra(identity: Step, notation: Notation, subject: str) -> Iterator[Block]:
    """Yield the check of the equation that `subject` names, as "(3)" does. Many or long cases go to the appendix."""
    cases = cases_of(identity)
    is_brief = all(size(as_sympy(case.stated.parts[1])) <= LONGEST_IN_TEXT for case in cases)
    if (is_brief or not cases[1:]) and len(cases) <= (1 if notation.short else CASES_IN_TEXT):
        yield from worked(cases, notation, subject)
    else:
        place = notation.routine(f"the check of {subject}", worked(cases, notation, subject))
        yield f"That is routine algebra, in each of {len(cases)} cases: see {place}."


def worked(cases: Sequence[Case], notation: Notation, subject: str) -> Iterator[Block]:
    """Yield the working of every case, the general ones first."""
    if not cases:
        yield f"There is nothing to check, since {subject} never applies."
    shown = sorted((ShownCase(case, notation) for case in cases), key=lambda case: len(case.case.values))
    for number, case in enumerate(shown, 1):
        if cases[1:]:
            opening: Line = (Strong(f"Case {number}:"), " ", case.where() or "the rest", f". Here {subject}")
        elif where := case.where():
            opening = prose("Here {}, so {}", where, subject)
        else:
            opening = f"With the formula put in, {subject}"
        yield from case.blocks(opening)


class ShownCase:
    """A case in the letters of the page. A quotient has a letter of its own, and a named value is put in if known."""

    def __init__(self, case: Case, notation: Notation) -> None:
        self.notation, self.game = notation, notation.game
        named = [x for x in self.game.variables if x.name in self.game.words.values and x.name in case.stated.names]
        known = forced(case.known, named)
        case = case.at({x.name: tree_of(value) for x, value in known.items()})
        case = self._about_the_state(case)
        letters = notation.spare("mqlst", len(case.split))
        quotients = {name: Name(letter.name) for name, letter in zip(sorted(case.split), letters, strict=True)}
        case = case.at(quotients)
        self.quotients = [letter for letter in letters if any(letter.name in v.names for v in case.values.values())]
        self.case = replace(case, facts=case.facts.for_all(*(letter.name for letter in letters)))

    def _about_the_state(self, case: Case) -> Case:
        """Return the case with n put for x rather than x for n, where a variable x is equal to a parameter n."""
        for parameter, x in product(self.game.parameters, self.game.variables):
            value = sympy.expand(as_sympy(case.values.get(parameter.name, ZERO)))
            if (slope := value.coeff(x)) in (1, -1) and not (value - slope * x).has(x) and not case.split:
                case = case.at({x.name: tree_of(sympy.expand(x + slope * (parameter - value)))})
                case = replace(case, values={name: v for name, v in case.values.items() if name != parameter.name})
        return case

    def where(self) -> Line:
        """Return the words for where the case applies, which are empty if that is everywhere."""
        values = [sympy.Eq(sympy.Symbol(x), as_sympy(normal(value))) for x, value in self.case.values.items()]
        rest = self.notation.plainly(SympyFacts(self.case.facts), sympy.And(*map(as_sympy, self.case.conditions)))
        parts = [maths(self.game.worded(part)) for part in (*values, rest) if self.notation.shorthand.shows(part)]
        whole = prose(", with {} whole", joined([*map(maths, self.quotients)], last=" and ")) if self.quotients else ()
        return (joined(parts, last=" and "), whole) if parts else ()

    def blocks(self, opening: Line) -> Iterator[Block]:
        stated, facts = self.case.stated, self.case.known
        left, *terms = self.case.sides()
        if [left] != ([term for term in terms if term != 0] or [0]):
            yield from ((opening, " says"), self._equation(stated, facts))
            if covered := [
                maths(self.game.worded(self.notation.plainly(facts, as_sympy(c)))) for c in self.case.covers
            ]:
                yield prose(
                    "This covers {} too, since the term that should then be left out equals 0.",
                    joined(covered, last=" or "),
                )
            yield from Reasons(self.case, self.notation).blocks()
        else:
            yield opening, prose(" has {} on both sides.", self._sympy(stated.parts[0], facts))

    def _equation(self, equality: Expr, facts: SympyFacts) -> Equation:
        left, terms = equality.parts[0], [term for term in _terms(equality) if self._sympy(term, facts) != 0]
        right = plus(piece for term in terms for piece in self._pieces(term, bool(terms[1:]), facts))
        if any(
            set_width(term.latex) > WIDEST_TERM for term in right.terms
        ):  # The parts of a plain formula can be named.
            right = sympy.Add(*(self.notation.neat(self._sympy(term, facts), facts) for term in terms))
        return self.notation.display(self._sympy(left, facts), right, where=facts)

    def _pieces(self, term: Expr, among_others: bool, facts: SympyFacts) -> list[Written]:
        """Typeset a term, multiplied out by one level if it would not fit on a line."""
        whole = self._term(term, among_others, facts)
        if set_width(whole.latex) <= WIDEST_TERM:
            return [whole]
        *scale, last = (self._sympy(part, facts) for part in (term.factors if isinstance(term, Mul) else [term]))
        return (
            [times(*scale, part) if scale else written(part) for part in ordered_terms(last)]
            if last.is_Add
            else [whole]
        )

    def _sympy(self, expr: Expr, facts: SympyFacts) -> sympy.Expr:
        return self.game.worded(unsigned(evident(facts, as_sympy(expr))))

    def _term(self, term: Expr, among_others: bool, facts: SympyFacts) -> Written:
        """Typeset a term, with a probability kept apart from what it multiplies."""
        while isinstance(term, Mul) and ONE in term.factors:
            term = product_of(factor for factor in term.factors if factor != ONE)
        factors: list[Piece] = [self._sympy(factor, facts) for factor in term.factors] if isinstance(term, Mul) else []
        if len(factors) == 2 and 1 not in factors and -1 not in factors:
            return times(*factors)
        value = self._sympy(term, facts)
        return bracketed(value) if value.is_Add and among_others else written(value)


def _terms(equality: Expr) -> list[Expr]:
    return [term for term in equality.parts[1].parts if as_sympy(term) != 0]
