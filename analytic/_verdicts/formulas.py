"""Judge a claim about every size."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import sympy

from analytic._claims.reading import Claim
from analytic._derive.derive import find_formula
from analytic._formula.errors import NoClosedForm
from analytic._formula.formula import Formula
from analytic._quantity.domain import Domain
from analytic._quantity.evidence import FEWEST, summary
from analytic._quantity.family import Family
from analytic._verdicts.asymptotics import judge_growth
from analytic._verdicts.numbers import BEFORE, equal, judge_number
from analytic._verdicts.slips import formula_slips
from analytic._verdicts.verdict import Verdict
from analytic._verify.compare import CrossCheck, Miss, compare
from chains import ChainError
from chains._base.errors import TooLarge, Undefined
from chains._documents.formulas import formula_text
from chains._documents.names import shortened
from chains._expressions import tree
from chains._expressions.evaluate import value_at
from chains._expressions.parameters import described
from chains._expressions.spelling import text_of
from chains._expressions.to_sympy import as_sympy

HINT_SECONDS = 8.0
SIZES_FOR_SIDES = 24
"""How many sizes are tried where two sides are held against each other."""


@dataclass
class AtEverySize:
    """This judge holds the sides of a line against a whole family. `right` is the true formula, once it is known."""

    family: Family
    statistic: str | None = None
    right: Formula | None = None

    def within(self, conditions: Sequence[tree.Expr]) -> Self:
        """Return the judge of a claim that is made only where these conditions hold."""
        if not conditions:
            return self
        whole, condition = self.family, tree.all_of(conditions)
        domain = whole.domain.under(as_sympy(condition))
        if next(iter(domain.points()), None) is None:
            raise ChainError(f"The claim is made for {text_of(condition)}, but the puzzle has no such case.")
        part = whole.restricted(whole.function, domain)
        part.given = whole.given and list(filter(domain.admits, whole.given))
        if part.given == []:
            raise ChainError(f"The claim is made for {text_of(condition)}, but no term is given there.")
        return replace(self, family=part)

    def true_formula(self, seconds: float = math.inf) -> Formula:
        """Return the true formula, or raise NoClosedForm if it is not found in so many more seconds."""
        self.family.seconds = min(self.family.seconds, self.family.elapsed() + seconds)
        self.right = self.right or find_formula(self.family)
        return self.right

    def against_answer(self, side: Claim) -> Verdict:
        if side.margin is not None:
            raise self._of_one_size(side)
        if side.order:
            return self.by_growth(side)
        domain, comparison = self.family.domain, compare(side.expr, self.family)
        miss = comparison.miss
        if miss is None:
            if len(comparison.agreed) < FEWEST and self.family.limit:
                raise ChainError(f"Too few sizes could be solved to judge the formula: {self.family.limit}.")
            if comparison.covered != sympy.true:
                return self.beyond_reach(side, comparison)
            reason = f"It is equal to exact solves at {summary(domain, comparison.agreed)}."
            gaps = tuple(map(_gap, comparison.gaps))
            notes = tuple(filter(None, (domain.remark, comparison.caveat)))
            kind = "approximate" if side.approximate else "verified"
            return Verdict(kind, reason, side, formula=self.right, hints=gaps, notes=notes)
        if side.approximate:
            return self.by_growth(side)
        hints = tuple(formula_slips(side.expr, self.family, self.statistic))
        if side.expr.is_number and domain.names:
            hints += (f"It was judged as the answer for every {domain.names[0]}. If it is for one, give that value.",)
        with suppress(NoClosedForm):
            self.true_formula(HINT_SECONDS)
        return replace(self.missed(side, miss), hints=hints)

    def beyond_reach(self, side: Claim, comparison: CrossCheck) -> Verdict:
        """Judge a claim that agrees wherever it was tried, by the true formula at the named sizes that were not."""
        domain = self.family.domain
        solves = f"It is equal to exact solves at {summary(domain, comparison.agreed)}"
        with suppress(ChainError):
            right = self.true_formula()
            if comparison.untried and all(map(right._domain.admits, comparison.untried)):
                difference = sympy.expand_mul(side.expr - right._everywhere())
                notes = (f"This rests on the formula, which is {right.status}. {comparison.caveat}",)
                for point in sorted(comparison.untried, key=domain.size):
                    if not equal(excess := value_at(difference, domain.values(point)), sympy.S.Zero):
                        at = domain.named(point)
                        reason = f"At {described(at)} it is off by {shortened(formula_text(excess))}."
                        return Verdict("wrong", reason, side, counterexample=at, formula=right, notes=notes)
                kind = "approximate" if side.approximate else "verified"
                return Verdict(kind, f"{solves}, and to the true formula beyond.", side, formula=right, notes=notes)
        raise TooLarge(
            f"The claim can be neither verified nor refuted. {solves}. {comparison.caveat} Give it to `prove`, "
            f'or judge it for the rest, with where="{formula_text(comparison.covered)}".'
        )

    def missed(self, side: Claim, miss: Miss) -> Verdict:
        subject = f"At {described(miss.at)} it" if miss.at else "It"
        reason = f"{subject} {miss.gives()}, but the exact value is {formula_text(miss.exact)}."
        return Verdict("wrong", reason, side, miss.claimed, miss.exact, counterexample=miss.at, formula=self.right)

    def after_right_sides(self, side: Claim, before: Claim, equal: bool) -> tuple[Verdict, bool]:
        if side.expr.is_number and before.expr.is_number and not (side.order or before.order):
            return self.against_side(side, before), False
        if equal or side.approximate or before.order:
            return self.against_answer(side), True
        return self.against_side(side, before), False

    def against_side(self, side: Claim, before: Claim) -> Verdict:
        if before.order:
            raise ChainError("A side is not held against an O-term.")
        if side.expr.is_number and before.expr.is_number and not side.order:
            return judge_number(side, side.expr, before.expr, noun=BEFORE)
        domain = self.family.domain
        points = self.family.first_points(SIZES_FOR_SIDES * len(domain.names) or 1)
        for point in points:
            with suppress(Undefined):
                mine, theirs = (value_at(claim.expr, domain.values(point)) for claim in (side, before))
                if side.order or not equal(mine, theirs):
                    break
        else:
            return Verdict("verified", f"It is equal to {BEFORE} at {summary(domain, points)}.", side)
        if side.approximate:
            return judge_growth(side, before.expr, _growing(domain), BEFORE)
        gives = f"it gives {formula_text(mine)}, but {BEFORE} gives {formula_text(theirs)}"
        return Verdict("wrong", f"At {domain.label(point)} {gives}.", side)

    def refuse_numbers_for_one_size(self, sides: tuple[Claim, ...]) -> None:
        """Refuse a line such as "n H_n = 14.7", whose writer has a size in mind. A number may also be a limit, or the
        answer at all sizes.
        """
        for before, side in pairwise(sides):
            is_general = before.expr.free_symbols & set(self.family.domain.integers)
            if is_general and side.expr.is_number and not side.order and not self._holds(side, before):
                raise self._of_one_size(side)
        is_arithmetic = sides[0].expr.is_number and not sides[0].approximate
        if sides[1:] and is_arithmetic and compare(sides[0].expr, self.family).miss:
            raise self._of_one_size(sides[0])

    def _holds(self, side: Claim, before: Claim) -> bool:
        with suppress(ChainError):
            return bool(self.against_side(side, before))
        return False

    def _of_one_size(self, side: Claim) -> ChainError:
        names = ", ".join(self.family.domain.names)
        return ChainError(f"{shortened(side.text)} is a number, so it is about one size. Give a value to {names}.")

    def by_growth(self, side: Claim) -> Verdict:
        n = _growing(self.family.domain)
        try:
            right = self.true_formula()
        except NoClosedForm as failure:
            matter = "the O-term holds" if side.order else "the relative error tends to 0"
            failure.args = (f"Whether {matter} cannot be decided without a formula. {failure}",)
            raise
        bounds = sympy.And.make_args(right._domain.condition)
        if any(bound.has(n) for bound in set(bounds).difference(sympy.And.make_args(self.family.domain.condition))):
            raise TooLarge(f"The true formula is verified only for {right.range}. {right._caveat}")
        return replace(judge_growth(side, right.expr, n), formula=right)


def _growing(domain: Domain) -> sympy.Symbol:
    if len(domain.integers) != 1:
        raise ChainError("An approximate formula is judged as one parameter grows. Give values to the others.")
    return domain.integers[0]


def _gap(gap: Miss) -> str:
    """Return the hint for a formula in p that is right as a whole, and yet is 0/0 at one admitted value."""
    place = ", ".join(f"{symbol} = {formula_text(value)}" for symbol, value in gap.special) or described(gap.at)
    return f"It has no value at {place}, which needs a case of its own."
